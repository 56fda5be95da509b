//! Device memory that the program manages itself: `acc_malloc` and the `acc_memcpy` routines.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::pool::Block;
use super::range_map::{Extent, RangeMap};
use super::selection::{self, started_devices};
use super::work::Work;
use super::{Device, data};
use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::backend::{ALLOCATION_ALIGNMENT, Backend};
use crate::error::{Error, Result, unless_device_gone};
use crate::ids::QueueId;
use crate::observe::Action;

/// A queue that no program can name, which stands for the copies that other devices send.
const PEER_QUEUE: QueueId = QueueId::Numbered(u32::MAX);

/// What the program has asked one device for.
#[derive(Default)]
pub(super) struct Allocations {
    blocks: RangeMap<Allocation>,
    /// The host memory that was pinned through this device.
    pub pinned: FxHashSet<HostAddr>,
}

/// A block of which the program may use `len` bytes. The driver knows only the pool's larger bounds.
struct Allocation {
    block: Block,
    len: usize,
}

impl Extent for Allocation {
    fn extent(&self) -> Range<usize> {
        self.block.start.0..self.block.start.0 + self.len
    }
}

impl Allocations {
    pub fn unpin_all(self, backend: &dyn Backend) -> Result {
        self.pinned
            .into_iter()
            .try_for_each(|start| backend.unpin(start))
    }
}

/// `acc_malloc`: null for no bytes, and when the device has too few.
pub fn allocate(len: usize) -> Result<DeviceAddr> {
    if len == 0 {
        return Ok(DeviceAddr::NULL);
    }
    let device = selection::current()?;
    let block = match device
        .pool
        .allocate(device, len.max(ALLOCATION_ALIGNMENT), None)
    {
        Err(Error::OutOfMemory(_)) => return Ok(DeviceAddr::NULL),
        allocated => allocated?,
    };
    device
        .allocations
        .lock()
        .blocks
        .insert(Allocation { block, len });
    device.instant(QueueId::Sync, Action::Alloc(block.start, len));
    device.pool.trim(device)?;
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
        return unless_device_gone(device.pool.trim(device));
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

/// The allocation around `address`, if the program made it without us, as by `cudaMalloc`.
fn foreign_allocation(device: &Device, address: DeviceAddr) -> Result<Option<Range<usize>>> {
    if device.pool.owns(address) {
        return Ok(None);
    }
    device.backend.device_allocation(address)
}

/// Fails unless the bytes lie inside one piece of the device's memory.
pub(super) fn check_bounds(device: &Device, start: DeviceAddr, bytes: usize) -> Result {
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
    if is_allocated || is_mapped() || foreign_allocation(device, start)?.is_some_and(holds) {
        return Ok(());
    }
    Err(Error::OutOfBounds { start, bytes })
}

/// Runs one copy of `bytes` on `queue`, once each device address is known to be good for it.
fn copy(
    ends: &[DeviceAddr],
    bytes: usize,
    queue: QueueId,
    run: impl FnOnce(&mut Work) -> Result,
) -> Result {
    if bytes == 0 {
        return Ok(());
    }
    let device = selection::current()?;
    for &end in ends {
        if end.is_null() {
            return Err(Error::NullPointer("the device address"));
        }
        check_bounds(device, end, bytes)?;
    }
    let mut work = Work::begin(device, queue)?;
    for &end in ends {
        data::note_use_of_copy(&mut work, end)?;
    }
    run(&mut work)?;
    work.finish().map(drop)
}

fn refuse_device_memory(device: &Device, host: HostRange) -> Result {
    if !device.shares_memory() && device.pool.owns(DeviceAddr(host.start().0)) {
        return Err(Error::NotHostMemory(host.start()));
    }
    Ok(())
}

/// `acc_memcpy_to_device`.
pub fn copy_to_device(to: DeviceAddr, from: HostRange, queue: QueueId) -> Result {
    copy(&[to], from.len(), queue, |work| {
        refuse_device_memory(work.device, from).and_then(|()| work.upload(to, from))
    })
}

/// `acc_memcpy_from_device`.
pub fn copy_from_device(to: HostRange, from: DeviceAddr, queue: QueueId) -> Result {
    copy(&[from], to.len(), queue, |work| {
        refuse_device_memory(work.device, to).and_then(|()| work.download(to, from))
    })
}

/// `acc_memcpy_device`.
pub fn copy_within_device(
    to: DeviceAddr,
    from: DeviceAddr,
    bytes: usize,
    queue: QueueId,
) -> Result {
    copy(&[to, from], bytes, queue, |work| {
        let backend = work.device.backend;
        if to == from {
            Ok(())
        } else {
            work.lane().stream.copy(backend, to, from, bytes)
        }
    })
}

/// `acc_memcpy_d2d`: between the copies that two devices have of host data, on a queue of the source.
pub fn copy_between_devices(
    (to, target): (HostRange, i64),
    (from, source): (HostRange, i64),
    queue: QueueId,
) -> Result {
    if to.is_empty() {
        return Ok(());
    }
    let device_type = selection::device_type()?;
    let locate = |host: HostRange, number| {
        let device = selection::named(device_type, number)?;
        device.make_ready()?;
        Ok::<_, Error>((device, data::copy_of(device, host)?))
    };
    let ((target, there), (source, here)) = (locate(to, target)?, locate(from, source)?);
    if (target.id, there) == (source.id, here) {
        return Ok(());
    }
    let mut work = Work::begin(source, queue)?;
    data::note_use_of_copy(&mut work, here)?;
    work.lane()
        .stream
        .copy(target.backend, there, here, to.len())?;
    if target.id == source.id {
        data::note_use_of_copy(&mut work, there)?;
    } else if queue != QueueId::Sync {
        // The target's pool cannot see this queue, so a queue that it does see waits for the copy.
        let mut shadow = Work::begin(target, PEER_QUEUE)?;
        data::note_use_of_copy(&mut shadow, there)?;
        shadow.follow(work.lane())?;
        shadow.finish()?;
    }
    work.finish().map(drop)
}

/// `acc_clear_freelists`: gives the device all that the pool holds and nothing uses.
pub fn release_unused() -> Result {
    let device = selection::chosen()?;
    unless_device_gone(
        device
            .admit()
            .and_then(|()| device.pool.release_unused(device)),
    )
}
