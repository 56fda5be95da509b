//! Device memory that the program manages itself, by `acc_malloc` and `acc_free`.

use super::allocations::Allocation;
use super::bounds::{foreign_allocation, has_exact_bounds};
use super::range_map::Extent;
use super::selection::{self, started_devices};
use crate::address::DeviceAddr;
use crate::backend::ALLOCATION_ALIGNMENT;
use crate::error::{Error, Result, unless_device_gone};
use crate::ids::QueueId;
use crate::observe::Action;

/// `acc_malloc`: null for no bytes, and when the device has too few.
pub fn allocate(len: usize) -> Result<DeviceAddr> {
    if len == 0 {
        return Ok(DeviceAddr::NULL);
    }
    let device = selection::current()?;
    let least = if has_exact_bounds() {
        1
    } else {
        ALLOCATION_ALIGNMENT
    };
    let block = match device.pool.allocate(len.max(least), None) {
        Err(Error::OutOfMemory(_)) => return Ok(DeviceAddr::NULL),
        allocated => allocated?,
    };
    device
        .allocations
        .lock()
        .blocks
        .insert(Allocation { block, len });
    device.instant(QueueId::Sync, Action::Alloc(block.start, len));
    device.pool.trim()?;
    Ok(block.start)
}

/// `acc_free`.
pub fn free(start: DeviceAddr) -> Result {
    if start.is_null() {
        return Ok(());
    }
    for device in started_devices()? {
        let len = device
            .allocations
            .lock()
            .blocks
            .at(start.0)
            .map_or(1, |found| found.extent().end - start.0);
        if let Some((host, mapped)) = device.read_table().mapped_to(start, len) {
            return Err(Error::DeviceMemoryMapped {
                device: mapped,
                host,
            });
        }
        let Some(Allocation { block, len }) = device.allocations.lock().blocks.remove(start.0)
        else {
            continue;
        };
        device.instant(QueueId::Sync, Action::Free(start, len));
        device.pool.release(block, device.queues.fence_all());
        return unless_device_gone(device.pool.trim());
    }
    unless_device_gone(free_foreign(start))
}

/// libgomp hands any address to the driver, and programs free memory from `cudaMalloc` that way.
fn free_foreign(start: DeviceAddr) -> Result {
    let device = selection::current()?;
    let is_ours = started_devices()?.any(|device| device.pool.owns(start));
    match foreign_allocation(device, start)? {
        Some(found) if found.start == start.0 && !is_ours => device.backend.free(start),
        _ => Err(Error::NotAllocated(start)),
    }
}

/// `acc_clear_freelists`: gives the device all that the pool holds and nothing uses.
pub fn release_unused() -> Result {
    let device = selection::chosen()?;
    unless_device_gone(device.admit().and_then(|()| device.pool.release_unused()))
}
