//! Whether device addresses that the program gives lie inside memory that it may use.

use std::ops::Range;

use super::Device;
use super::range_map::Extent;
use crate::address::{DeviceAddr, HostAddr};
use crate::config::settings;
use crate::error::{Error, Result};

/// Whether each piece of data needs an allocation of just its size, whose bounds the simulator checks.
#[inline]
pub fn has_exact_bounds() -> bool {
    settings().simulate.is_some()
}

/// The allocation around `address`, if the program made it without us, as by `cudaMalloc`.
pub fn foreign_allocation(device: &Device, address: DeviceAddr) -> Result<Option<Range<usize>>> {
    if device.pool.owns(address) {
        return Ok(None);
    }
    device.backend.device_allocation(address)
}

/// Fails unless the bytes lie inside one piece of the device's memory.
pub fn check_bounds(device: &Device, start: DeviceAddr, bytes: usize) -> Result {
    let holds = |extent: Range<usize>| bytes <= extent.end - start.0;
    let is_allocated = device
        .allocations
        .lock()
        .blocks
        .at(start.0)
        .is_some_and(|found| holds(found.extent()));
    let is_mapped = || {
        device
            .read_table()
            .mapped_to(start, 1)
            .is_some_and(|(host, copy)| holds(copy.0..copy.0 + host.len()))
    };
    let is_managed = || super::managed::holds(HostAddr(start.0));
    if is_allocated
        || is_mapped()
        || is_managed()
        || foreign_allocation(device, start)?.is_some_and(holds)
    {
        return Ok(());
    }
    Err(Error::OutOfBounds { start, bytes })
}
