//! Pinned host memory, whose copies overlap with the program.

use std::sync::LazyLock;

use super::selection::{self, started_devices};
use crate::address::{DeviceAddr, HostAddr, HostRange, PAGE_SIZE};
use crate::backend::{Backend, Cpu};
use crate::error::{Error, Result, unless_device_gone};

/// Apart from the host device's heap, since this memory outlives `acc_shutdown`.
static HEAP: LazyLock<Cpu> = LazyLock::new(Cpu::host);

/// `acc_malloc_host`: null for no bytes, and when the host has too few.
pub fn allocate(len: usize) -> Result<HostAddr> {
    // Whole pages, since pinning works on those.
    let pages = len
        .checked_next_multiple_of(PAGE_SIZE)
        .filter(|&pages| pages > 0);
    let Some(host) = pages.and_then(|pages| HEAP.allocate_range(pages).ok()) else {
        return Ok(HostAddr::NULL);
    };
    pin(host).map(|()| host.start())
}

/// `acc_free_host`.
pub fn free(start: HostAddr) -> Result {
    if start.is_null() {
        return Ok(());
    }
    unpin(start)?;
    HEAP.free(DeviceAddr(start.0))
        .map_err(|_| Error::NotHostAllocation(start))
}

/// `acc_pin_host`. Memory that cannot be pinned still works, through staging.
pub fn pin(host: HostRange) -> Result {
    let device = selection::current()?;
    if !host.is_empty() && device.backend.pin(host)? {
        device.allocations.lock().pinned.insert(host.start());
    }
    Ok(())
}

/// `acc_unpin_host`. Every device sees the memory as pinned and may be copying, so it waits for all.
pub fn unpin(start: HostAddr) -> Result {
    let Some(owner) =
        started_devices()?.find(|device| device.allocations.lock().pinned.remove(&start))
    else {
        return Ok(());
    };
    let waited =
        started_devices()?.try_for_each(|device| device.queues.wait_for_all(device.backend));
    unless_device_gone(waited.and_then(|()| owner.backend.unpin(start)))
}
