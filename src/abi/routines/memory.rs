//! Device memory that the program manages itself.

use std::ffi::{c_int, c_void};

use crate::abi::decode::{host, on_device, queue};
use crate::abi::export::export;
use crate::address::DeviceAddr;
use crate::error::Result;
use crate::ids::QueueId;
use crate::runtime::{memcpy, memory};

export!(
    /// Allocates device memory. Gives null for no bytes, and when the device has too few.
    fn acc_malloc(bytes: usize) -> *mut c_void {
        memory::allocate(bytes).map(DeviceAddr::as_ptr)
    }

    /// Frees what acc_malloc gave. A null pointer is passed over.
    fn acc_free(data_dev: *mut c_void) {
        memory::free(DeviceAddr::of(data_dev))
    }

    /// Copies from host memory to device memory.
    fn acc_memcpy_to_device(data_dev_dest: *mut c_void, data_host_src: *mut c_void, bytes: usize) {
        memcpy::copy_to_device(
            on_device(data_dev_dest, bytes),
            host(data_host_src, bytes)?,
            QueueId::Sync,
        )
    }

    /// As acc_memcpy_to_device, on a queue.
    fn acc_memcpy_to_device_async(
        data_dev_dest: *mut c_void,
        data_host_src: *mut c_void,
        bytes: usize,
        async_arg: c_int,
    ) {
        memcpy::copy_to_device(
            on_device(data_dev_dest, bytes),
            host(data_host_src, bytes)?,
            queue(async_arg)?,
        )
    }

    /// Copies from device memory to host memory.
    fn acc_memcpy_from_device(
        data_host_dest: *mut c_void,
        data_dev_src: *mut c_void,
        bytes: usize,
    ) {
        memcpy::copy_from_device(
            host(data_host_dest, bytes)?,
            on_device(data_dev_src, bytes),
            QueueId::Sync,
        )
    }

    /// As acc_memcpy_from_device, on a queue.
    fn acc_memcpy_from_device_async(
        data_host_dest: *mut c_void,
        data_dev_src: *mut c_void,
        bytes: usize,
        async_arg: c_int,
    ) {
        memcpy::copy_from_device(
            host(data_host_dest, bytes)?,
            on_device(data_dev_src, bytes),
            queue(async_arg)?,
        )
    }

    /// Copies within this thread's device.
    fn acc_memcpy_device(data_dev_dest: *mut c_void, data_dev_src: *mut c_void, bytes: usize) {
        memcpy::copy_within_device(
            on_device(data_dev_dest, bytes),
            on_device(data_dev_src, bytes),
            QueueId::Sync,
        )
    }

    /// As acc_memcpy_device, on a queue.
    fn acc_memcpy_device_async(
        data_dev_dest: *mut c_void,
        data_dev_src: *mut c_void,
        bytes: usize,
        async_arg: c_int,
    ) {
        memcpy::copy_within_device(
            on_device(data_dev_dest, bytes),
            on_device(data_dev_src, bytes),
            queue(async_arg)?,
        )
    }

    /// Copies between the copies that two devices have of host data. A queue is the source's.
    fn acc_memcpy_d2d(
        data_arg_dest: *mut c_void,
        data_arg_src: *mut c_void,
        bytes: usize,
        dev_num_dest: c_int,
        dev_num_src: c_int,
    ) {
        copy_between(
            (data_arg_dest, dev_num_dest),
            (data_arg_src, dev_num_src),
            bytes,
            QueueId::Sync,
        )
    }

    /// As acc_memcpy_d2d, on a queue.
    fn acc_memcpy_d2d_async(
        data_arg_dest: *mut c_void,
        data_arg_src: *mut c_void,
        bytes: usize,
        dev_num_dest: c_int,
        dev_num_src: c_int,
        async_arg: c_int,
    ) {
        copy_between(
            (data_arg_dest, dev_num_dest),
            (data_arg_src, dev_num_src),
            bytes,
            queue(async_arg)?,
        )
    }
);

/// Each end is host data and the number of a device.
///
/// # Safety
/// As for [`host`], for both ends.
pub unsafe fn copy_between(
    to: (*mut c_void, c_int),
    from: (*mut c_void, c_int),
    bytes: usize,
    queue: QueueId,
) -> Result {
    // SAFETY: the caller's promise.
    let (to_data, from_data) = unsafe { (host(to.0, bytes)?, host(from.0, bytes)?) };
    memcpy::copy_between_devices((to_data, to.1.into()), (from_data, from.1.into()), queue)
}
