//! `acc_map_data` and `acc_unmap_data`, for copies in memory that the program allocated.

use super::{leftovers, pointers};
use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::error::{Error, Result};
use crate::ids::QueueId;
use crate::observe::Action;
use crate::runtime::table::{Backing, Mapping};
use crate::runtime::work::Work;
use crate::runtime::{Device, bounds, selection};

/// `acc_map_data`: makes `host` present in memory that the program allocated.
pub fn map(host: HostRange, copy: DeviceAddr) -> Result {
    let device = selection::current()?;
    if copy.is_null() {
        return Err(Error::NullPointer("the device address"));
    }
    if host.is_empty() {
        return Err(Error::TooFew {
            what: "the number of bytes",
            value: 0,
            least: 1,
        });
    }
    if device.shares_memory() {
        return if copy.0 == host.start().0 {
            Ok(())
        } else {
            Err(Error::SharedMemory)
        };
    }
    leftovers::make_way_for_variable(device, host);
    let in_bounds = bounds::check_bounds(device, copy, host.len());
    let mut table = device.settled_table(Device::write_table, [host].into_iter());
    if table.overlapping(host).is_some() {
        return Err(Error::AlreadyPresent(host));
    }
    if let Some((host, device)) = table.mapped_to(copy, host.len()) {
        return Err(Error::DeviceMemoryMapped { device, host });
    }
    in_bounds?;
    let mut mapping = Mapping::new(host, copy, Backing::Program);
    mapping.dynamic = 1;
    let link = pointers::link_to(&table, &mapping);
    table.insert(mapping, false);
    drop(table);
    leftovers::note_owners(device, [host].into_iter());
    device.instant(QueueId::Sync, Action::Create(host, copy));
    let mut work = Work::begin(device, QueueId::Sync)?;
    link.map_or(Ok(()), |patch| patch.send(&mut work))?;
    work.finish().map(drop)
}

/// `acc_unmap_data`: undoes `map`, and leaves the memory to the program.
pub fn unmap(start: HostAddr) -> Result {
    let device = selection::ready()?;
    if device.shares_memory() {
        return Ok(());
    }
    let byte = HostRange::empty(start);
    let mut table = device.settled_table(Device::write_table, [byte].into_iter());
    let found = table
        .overlapping(byte)
        .filter(|mapping| mapping.backing == Backing::Program && mapping.host.start() == start);
    let &Mapping {
        host,
        device: copy,
        structured,
        ..
    } = found.ok_or(Error::NotMappedByProgram(start))?;
    if structured > 0 {
        return Err(Error::InUse(host));
    }
    table.remove(start);
    drop(table);
    device.instant(QueueId::Sync, Action::Delete(host, copy));
    Ok(())
}
