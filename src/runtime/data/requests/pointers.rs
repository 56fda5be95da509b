//! Pointers to which no clause gives an extent.

use std::ffi::CStr;
use std::ops::Range;

use super::gathered::gather;
use super::rows::pointer_slots;
use super::{Intent, Request};
use crate::address::{DeviceAddr, HostAddr, HostRange, POINTER_SIZE};
use crate::error::{Error, Result};
use crate::ids::QueueId;
use crate::runtime::clause::Pointer;
use crate::runtime::data::{lookup, managed};
use crate::runtime::waits::{self, Waits};
use crate::runtime::work::Work;
use crate::runtime::{Device, bounds, selection};

/// What a region uses of a pointer's target.
#[derive(Clone, Copy)]
pub enum Reach {
    /// These bytes.
    Known(HostRange),
    /// Any of the object at this address.
    Unknown(HostAddr),
    /// None of it, since the loops are empty.
    Nothing(HostAddr),
}

impl Reach {
    fn start(self) -> HostAddr {
        match self {
            Self::Known(host) => host.start(),
            Self::Unknown(start) | Self::Nothing(start) => start,
        }
    }

    /// The pointers that it holds, if the next construct is to bring them to the device.
    pub fn absent_pointers(self) -> Result<Vec<HostRange>> {
        let device = selection::current()?;
        Ok(match self {
            Self::Known(host)
                if !device.shares_memory()
                    && self.mapping(device).is_none()
                    && !is_within_reach(device, host.start())? =>
            {
                pointer_slots(host).collect()
            }
            _ => Vec::new(),
        })
    }

    /// The mapping that it is in, or partly in: a known reach may be more than the region uses.
    fn mapping(self, device: &Device) -> Option<HostRange> {
        let host = if let Self::Known(host) = self {
            host
        } else {
            HostRange::empty(self.start())
        };
        device
            .read_table()
            .overlapping(host)
            .map(|mapping| mapping.host)
    }
}

/// Whether a kernel can use `address` as it is.
fn is_within_reach(device: &'static Device, address: HostAddr) -> Result<bool> {
    Ok(
        bounds::check_bounds(device, DeviceAddr(address.0), 0).is_ok()
            || device.backend.is_pinned(HostRange::empty(address))?,
    )
}

/// Reads the device's copy of `host` into `bytes`, after the work on `queue`, and says whether there is one.
pub fn read_copy(host: HostRange, bytes: &mut [u8], queue: QueueId) -> Result<bool> {
    let device = selection::current()?;
    if device.shares_memory() {
        return Ok(false);
    }
    if managed::is_in_place(device, host) {
        waits::wait_on_current(&Waits::All, QueueId::Sync)?;
    }
    if !device.read_table().holds(host) {
        return Ok(false);
    }
    let mut work = Work::begin(device, queue)?;
    let copy = lookup::use_copy(&mut work, host)?;
    work.download_bytes(bytes, copy)?;
    work.finish().map(|_| true)
}

/// Whether the device's copy of the pointer at `slot` is attached, or has a value that the program gave it.
fn is_aimed(device: &Device, slot: HostRange, queue: QueueId) -> Result<bool> {
    let mut copy = [0; POINTER_SIZE];
    let is_attached = device.read_table().attachments_in(slot).next().is_some();
    Ok(is_attached
        || (read_copy(slot, &mut copy, queue)?
            && usize::from_ne_bytes(copy) != slot.read_pointer().0))
}

/// Asks for a pointer's target to be present in the next construct, and gives an address in what will be.
pub fn ask_for_target(
    slot: Option<HostRange>,
    reach: Reach,
    intent: Intent,
    queue: QueueId,
    name: &'static CStr,
) -> Result<HostAddr> {
    let (device, start) = (selection::current()?, reach.start());
    if device.shares_memory() || slot.map_or(Ok(false), |slot| is_aimed(device, slot, queue))? {
        return Ok(start);
    }
    let mapping = reach.mapping(device);
    let found = mapping.map_or(start, |mapping| mapping.start().max(start));

    match reach {
        _ if mapping.is_some() => {}
        Reach::Nothing(_) => return Ok(start),
        _ if intent.skips_absent || is_within_reach(device, start)? => return Ok(start),
        _ if intent.is_required && intent.is_followed => {
            return Err(Error::TargetNotPresent(name.to_string_lossy().into_owned()));
        }
        Reach::Known(host) if !intent.is_required => gather(Request::Section(host.into()), intent),
        _ if intent.is_followed => gather(Request::Check(start, name), intent),
        _ => {}
    }
    if let Some(slot) = slot {
        let bias = found.0.wrapping_sub(slot.read_pointer().0);
        gather(Request::Attach(Pointer { slot, bias }), intent);
    }
    Ok(found)
}

/// Whether two reaches are sure not to overlap. An unknown one is taken for all of its mapping or allocation.
pub fn are_apart(reaches: [Reach; 2]) -> Result<bool> {
    let addresses = |reach: Reach| -> Result<Option<Range<usize>>> {
        let of = |host: HostRange| host.start().0..host.end().0;
        Ok(match reach {
            Reach::Known(host) => Some(of(host)),
            Reach::Nothing(_) => Some(0..0),
            Reach::Unknown(start) => {
                let device = selection::current()?;
                match reach.mapping(device) {
                    Some(mapping) => Some(of(mapping)),
                    None => device.backend.device_allocation(DeviceAddr(start.0))?,
                }
            }
        })
    };
    let both = addresses(reaches[0])?.zip(addresses(reaches[1])?);
    Ok(both.is_some_and(|(one, other)| one.end <= other.start || other.end <= one.start))
}

/// The bytes from `start` to the end of the mapping that holds it.
pub fn bytes_present_from(start: HostAddr) -> Result<usize> {
    Ok(Reach::Unknown(start)
        .mapping(selection::current()?)
        .map_or(0, |mapping| mapping.end() - start))
}

/// How far into `host` the first present byte is, if some of it is present and some is not.
pub fn offset_of_part(host: HostRange) -> Result<Option<usize>> {
    let part = Reach::Known(host).mapping(selection::current()?);
    Ok(part
        .filter(|part| !part.contains(host))
        .map(|part| part.start().max(host.start()) - host.start()))
}
