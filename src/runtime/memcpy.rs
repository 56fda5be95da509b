//! The `acc_memcpy` routines, which copy by device addresses.

use super::bounds::check_bounds;
use super::work::Work;
use super::{Device, data, lifecycle, selection};
use crate::address::{DeviceAddr, DeviceRange, HostRange};
use crate::backend::Loan;
use crate::error::{Error, Result};
use crate::ids::QueueId;

/// A queue that no program can name, which stands for the copies that other devices send.
const PEER_QUEUE: QueueId = QueueId::Numbered(u32::MAX);

/// Runs one copy on `queue`, once its `ends` on the device are known to be good for it.
fn copy<const N: usize>(
    ends: [DeviceRange; N],
    queue: QueueId,
    run: impl FnOnce(&mut Work) -> Result,
) -> Result {
    if ends[0].bytes() == 0 {
        return Ok(());
    }
    let device = selection::current()?;
    for end in ends {
        if end.start().is_null() {
            return Err(Error::NullPointer("the device address"));
        }
        check_bounds(device, end.start(), end.bytes())?;
    }
    let _loans = ends.map(|end| end.on_host(device.id).map(Loan::new));
    let mut work = Work::begin(device, queue)?;
    for end in ends {
        data::note_use_of_copy(&mut work, end.start())?;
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
pub fn copy_to_device(to: DeviceRange, from: HostRange, queue: QueueId) -> Result {
    copy([to], queue, |work| {
        refuse_device_memory(work.device, from).and_then(|()| work.upload(to.start(), from))
    })
}

/// `acc_memcpy_from_device`.
pub fn copy_from_device(to: HostRange, from: DeviceRange, queue: QueueId) -> Result {
    copy([from], queue, |work| {
        refuse_device_memory(work.device, to).and_then(|()| work.download(to, from.start()))
    })
}

/// `acc_memcpy_device`.
pub fn copy_within_device(to: DeviceRange, from: DeviceRange, queue: QueueId) -> Result {
    copy([to, from], queue, |work| {
        let (bytes, to, from) = (to.bytes(), to.start(), from.start());
        let backend = work.device.backend;
        if to == from {
            Ok(())
        } else {
            work.channel().stream.copy(backend, to, from, bytes)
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
        lifecycle::make_ready(device)?;
        Ok::<_, Error>((device, data::copy_of(device, host)?))
    };
    let ((target, there), (source, here)) = (locate(to, target)?, locate(from, source)?);
    if (target.id, there) == (source.id, here) {
        return Ok(());
    }
    let _loans = source.shares_memory().then(|| [to, from].map(Loan::new));
    let mut work = Work::begin(source, queue)?;
    data::note_use_of_copy(&mut work, here)?;
    work.channel()
        .stream
        .copy(target.backend, there, here, to.len())?;
    if target.id == source.id {
        data::note_use_of_copy(&mut work, there)?;
    } else if queue != QueueId::Sync {
        // The target's pool cannot see this queue, so a queue that it does see waits for the copy.
        let mut shadow = Work::begin(target, PEER_QUEUE)?;
        data::note_use_of_copy(&mut shadow, there)?;
        shadow.follow(work.channel())?;
        shadow.finish()?;
    }
    work.finish().map(drop)
}
