//! Managed memory, which the host and every GPU reach at one address.

use std::ptr;

use cudarc::driver::sys::{CUcontext, CUdevice, CUmemAttach_flags, CUstream};
use parking_lot::Mutex;

use super::context::Context;
use super::driver::{Driver, call};
use crate::address::{HostAddr, HostRange};
use crate::backend::Handle;
use crate::error::{Error, Result};

/// To `cuMemPrefetchAsync`, the host.
const CPU: CUdevice = -1;

/// The contexts that own the memory. They are held for good, since it outlives `acc_shutdown`.
static OWNERS: Mutex<Vec<(u32, Context)>> = Mutex::new(Vec::new());

fn in_owner<T>(gpu: u32, work: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
    let driver = Driver::loaded().ok_or(Error::DriverGone)?;
    let mut owners = OWNERS.lock();
    let index = (owners.iter().position(|&(number, _)| number == gpu)).unwrap_or(owners.len());
    if index == owners.len() {
        let context = Context::new(driver, gpu as CUdevice);
        context.acquire()?;
        owners.push((gpu, context));
    }
    let _entered = owners[index].1.enter()?;
    work(driver)
}

/// Allocates in the context of the GPU with this number, without starting it as a device.
pub fn allocate(gpu: u32, bytes: usize) -> Result<HostAddr> {
    const FOR_ALL: u32 = CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32;
    let mut start = 0;
    // SAFETY: the argument is a place for the result.
    in_owner(gpu, |driver| unsafe {
        call!(driver, cuMemAllocManaged(&mut start, bytes, FOR_ALL))
    })?;
    Ok(HostAddr(start as usize))
}

/// Frees a whole allocation.
pub fn free(gpu: u32, start: HostAddr) -> Result {
    // SAFETY: the driver checks that this is one of its allocations.
    in_owner(gpu, |driver| unsafe {
        call!(driver, cuMemFree_v2(start.0 as u64))
    })
}

/// Queues a move of `host`'s pages to a GPU, or else to the host, on a stream of `context`.
///
/// It only saves page faults, and not every system can do it, so a failure is passed over.
pub fn prefetch(host: HostRange, to: Option<CUdevice>, context: Handle, stream: Handle) {
    let Some(driver) = Driver::loaded() else {
        return;
    };
    let (start, stream) = (host.start().0 as u64, stream.0 as CUstream);
    // SAFETY: the handles are the driver's, and it checks that the range is managed memory.
    unsafe {
        if (driver.cuCtxPushCurrent_v2)(context.0 as CUcontext).is_ok() {
            let _ = (driver.cuMemPrefetchAsync)(start, host.len(), to.unwrap_or(CPU), stream);
            let _ = (driver.cuCtxPopCurrent_v2)(&mut ptr::null_mut());
        }
    }
}
