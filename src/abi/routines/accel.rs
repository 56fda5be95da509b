//! The extensions that source written for NVIDIA's compilers calls, and pinned host memory.

use std::ffi::{c_char, c_int, c_void};

use super::devices;
use crate::abi::boundary::ERROR_ROUTINE;
use crate::abi::decode::host;
use crate::abi::export::export;
use crate::abi::types::acc_device_t;
use crate::address::HostAddr;
use crate::observe::say_plainly;
use crate::runtime::{dump, host_memory, memory, selection};

export!(
    /// As acc_set_device_type: 0 is the host.
    fn acc_set_device(dev_type: c_int) {
        devices::set_type(dev_type.into())
    }

    /// As acc_get_device_type.
    fn acc_get_device() -> acc_device_t {
        devices::current_type()
    }

    /// The memory of this thread's device, in bytes.
    fn acc_get_memory() -> usize {
        Ok(selection::chosen()?.description()?.memory)
    }

    /// Its free memory, in bytes. Call acc_clear_freelists first to count what the pool keeps idle.
    fn acc_get_free_memory() -> usize {
        selection::current()?.free_memory()
    }

    /// Prints the present table of this thread's device on standard error.
    fn acc_present_dump() {
        let lines = dump(selection::current()?, usize::MAX);
        say_plainly(lines.join(
            "
",
        ));
        Ok(())
    }

    /// Gives the device back all the memory that the pool keeps for reuse.
    fn acc_clear_freelists() {
        memory::release_unused()
    }

    /// Sets a function that is given the message of an error before the process ends.
    fn acc_set_error_routine(routine: Option<unsafe extern "C" fn(message: *mut c_char)>) {
        ERROR_ROUTINE.store(routine);
        Ok(())
    }

    /// Allocates pinned host memory, whose asynchronous copies overlap with the program.
    /// Gives null for no bytes, and when the host has too few.
    fn acc_malloc_host(bytes: usize) -> *mut c_void {
        host_memory::allocate(bytes).map(HostAddr::as_ptr)
    }

    /// Frees what acc_malloc_host gave, once the queues are done. A null pointer is passed over.
    fn acc_free_host(data_host: *mut c_void) {
        host_memory::free(HostAddr::of(data_host))
    }

    /// Pins memory of the program's. If the system refuses, its copies still work, without overlap.
    fn acc_pin_host(data_host: *mut c_void, bytes: usize) {
        host_memory::pin(host(data_host, bytes)?)
    }

    /// Undoes acc_pin_host, once the queues are done. It must come before the memory is freed.
    fn acc_unpin_host(data_host: *mut c_void) {
        host_memory::unpin(HostAddr::of(data_host))
    }
);
