//! Questions about the present table, which threads ask side by side.

use super::leftovers;
use super::managed::is_in_place;
use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::error::{Error, Result};
use crate::observe::Call;
use crate::runtime::table::Table;
use crate::runtime::work::Work;
use crate::runtime::{Device, selection};

/// Reads the table once no other thread is moving `host`.
#[inline]
fn read<T>(device: &Device, host: HostRange, question: impl FnOnce(&Table) -> T) -> T {
    question(&device.settled_table(Device::read_table, [host].into_iter()))
}

/// As `read`, for a question that touches no data. A callback does not wait, since the other
/// thread's callback may be asking about what this thread is moving.
#[inline]
fn ask<T>(device: &Device, host: HostRange, question: impl FnOnce(&Table) -> T) -> T {
    let awaited = [host].into_iter().filter(|_| !Call::is_nested());
    question(&device.settled_table(Device::read_table, awaited))
}

/// `acc_is_present`.
pub fn is_present(host: HostRange) -> Result<bool> {
    let device = selection::ready()?;
    if device.shares_memory() || is_in_place(device, host) {
        return Ok(!host.start().is_null());
    }
    leftovers::make_way_for_variable(device, host);
    Ok(ask(device, host, |table| table.holds(host)))
}

/// `acc_deviceptr`: null if the address is not present.
pub fn device_address(address: HostAddr) -> Result<DeviceAddr> {
    match copy_of(selection::current()?, HostRange::empty(address)) {
        Err(Error::NotPresent(_)) => Ok(DeviceAddr::NULL),
        found => found,
    }
}

/// `acc_hostptr`: null if no host data has its copy there.
pub fn host_address(address: DeviceAddr) -> Result<HostAddr> {
    let device = selection::ready()?;
    if device.shares_memory() || is_in_place(device, HostRange::empty(HostAddr(address.0))) {
        return Ok(HostAddr(address.0));
    }
    Ok(device
        .read_table()
        .mapped_to(address, 1)
        .map_or(HostAddr::NULL, |(host, copy)| {
            host.start() + (address - copy)
        }))
}

/// `use_device`: the device's address, or with `if_present` the host's if there is no other.
pub fn use_device(address: HostAddr, if_present: bool) -> Result<DeviceAddr> {
    let (device, host) = (selection::current()?, HostRange::empty(address));
    match ask(device, host, |table| {
        table
            .at_or_ending_at(address)
            .map(|mapping| mapping.translate(address))
    }) {
        Some(copy) => Ok(copy),
        None if if_present || device.shares_memory() || is_in_place(device, host) => {
            Ok(DeviceAddr(address.0))
        }
        None => Err(Error::NotPresent(host)),
    }
}

/// Where the copy of `host` is.
pub fn copy_of(device: &Device, host: HostRange) -> Result<DeviceAddr> {
    if device.shares_memory() || is_in_place(device, host) {
        return Ok(DeviceAddr(host.start().0));
    }
    ask(device, host, |table| {
        Ok(table
            .find(host)?
            .ok_or(Error::NotPresent(host))?
            .translate(host.start()))
    })
}

/// Where the copy of `host` is, which `work` is about to use.
pub(super) fn use_copy(work: &mut Work, host: HostRange) -> Result<DeviceAddr> {
    let (copy, filling) = read(work.device, host, |table| {
        let mapping = table.find(host)?.ok_or(Error::NotPresent(host))?;
        Ok::<_, Error>((
            mapping.translate(host.start()),
            work.note_use(table, mapping.backing),
        ))
    })?;
    filling.map_or(Ok(()), |fence| work.follow_fence(fence))?;
    Ok(copy)
}

/// Notes that `work` is about to use device memory, which may be the copy of host data.
pub fn note_use_of_copy(work: &mut Work, address: DeviceAddr) -> Result {
    let mapped = work.device.read_table().mapped_to(address, 1);
    mapped.map_or(Ok(()), |(host, _)| use_copy(work, host).map(drop))
}
