//! The data checker of `ACC_RS_CHECK`: finds data that was never written, never updated or never released.
//!
//! It reads the host's data as each copy ends, so the runtime waits for each while it is on.

mod poison;
mod shadow;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::per_device::PerDevice;
use super::record::NamedBytes;
use super::switches::Reader;
use super::units::counted;
use super::{Action, Place, Record, Transfer, mappings, warn};
use crate::address::{HostAddr, HostRange};
use shadow::{Change, Parts, Shadow};

pub use poison::POISON;

/// A mapping as the checker follows it.
struct Watched {
    host: HostRange,
    created: Place,
    last_copy: Place,
    shadow: Shadow,
    uploaded: Parts,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Finding {
    Unwritten,
    Stale,
    Leak,
}

static WATCHED: PerDevice<BTreeMap<HostAddr, Watched>> = PerDevice::new();
static REPORTED: Mutex<BTreeSet<(Finding, Place)>> = Mutex::new(BTreeSet::new());
static LEAKS_ARE_EXCUSED: AtomicBool = AtomicBool::new(false);

/// Whether the checker is on, so that new mappings need [`POISON`] and regions must say what they use.
#[inline]
pub fn is_checking() -> bool {
    Reader::Check.is_on()
}

pub(super) fn follow(record: &Record<'_>) {
    let &Record { event, place, .. } = record;
    WATCHED.with(event.device, |watched| match event.action {
        Action::Create(host, _) => {
            place.remember();
            let mapping = Watched {
                host,
                created: place,
                last_copy: place,
                shadow: Shadow::new(host),
                uploaded: Parts::default(),
            };
            watched.insert(host.start(), mapping);
        }
        Action::Delete(host, _) => drop(watched.remove(&host.start())),
        Action::Shutdown => watched.clear(),
        Action::Upload(copy) | Action::Download(copy) => {
            let Some(mapping) = copy.host.and_then(|host| holder(watched, host)) else {
                return;
            };
            let Some(copied) = mapping.part(copy) else {
                return;
            };
            mapping.last_copy = place;
            let bytes = mapping.shadow.refresh(copied);
            if let Action::Upload(_) = event.action {
                let offset = copied.start() - mapping.host.start();
                mapping.uploaded.add(offset, copied.len());
            } else if let Some(unwritten) = poison::find(bytes, copy.device) {
                mapping.report_unwritten(record, copied, unwritten);
            }
        }
        Action::Attach(slot) => {
            if let Some(mapping) =
                holder(watched, slot.start()).filter(|held| held.host.contains(slot))
            {
                mapping.shadow.refresh(slot);
            }
        }
        Action::Use(used) if !REPORTED.lock().contains(&(Finding::Stale, place)) => {
            if let Some(mapping) = holder(watched, used.start()) {
                mapping.report_if_stale(record, used);
            }
        }
        _ => {}
    });
}

fn holder(watched: &mut BTreeMap<HostAddr, Watched>, address: HostAddr) -> Option<&mut Watched> {
    let (_, mapping) = watched.range_mut(..=address).next_back()?;
    (address < mapping.host.end()).then_some(mapping)
}

fn is_first(finding: Finding, place: Place) -> bool {
    REPORTED.lock().insert((finding, place))
}

impl Watched {
    /// The host's end of `copy`, if all of it lies in this mapping.
    fn part(&self, copy: Transfer) -> Option<HostRange> {
        let offset = copy.host? - self.host.start();
        (copy.bytes <= self.host.len() - offset).then(|| self.host.part(offset, copy.bytes))
    }

    fn report_unwritten(&self, record: &Record<'_>, copied: HostRange, found: poison::Found) {
        if is_first(Finding::Unwritten, record.place) {
            let offset = copied.start() - self.host.start() + found.first;
            let cause = match self.uploaded.contains(offset) {
                true => "They were uploaded, so their values came from other data that nothing had written. \
                         Look for a `create` or `copyout` of what they are computed from."
                    .to_owned(),
                false => format!(
                    "{} made the device's copy without uploading it. \
                     Use `copy` or `copyin` there, or download only what the device writes.",
                    self.created
                ),
            };
            warn(format_args!(
                "{} downloads bytes that nothing wrote on {}\n\
                 Of {}, {} never written, the first at offset {}.\n\
                 {cause}",
                record.place,
                record.event.device,
                NamedBytes(copied.start(), copied.len()),
                counted(found.bytes as u64, "byte") + " were",
                found.first,
            ));
        }
    }

    fn report_if_stale(&self, record: &Record<'_>, used: HostRange) {
        // A pointer reaches a region as an empty range, and may be used for the whole mapping.
        let is_section = !used.is_empty() && self.host.contains(used);
        let used = if is_section { used } else { self.host };
        let &Record { event, place, .. } = record;
        let (device, data) = (event.device, NamedBytes(self.host.start(), self.host.len()));
        let change = self.shadow.first_change(used);
        match change.filter(|_| is_first(Finding::Stale, place)) {
            Some(Change::Written(offset)) => warn(format_args!(
                "{place} uses data on {device} that the host has changed\n\
                 The host changed {data}, first at offset {offset}, after {} last copied it.\n\
                 Add `update device` before the region, unless the device's values are the ones that you want.",
                self.last_copy,
            )),
            Some(Change::Freed) => warn(format_args!(
                "{place} uses data on {device} that the host has freed\n\
                 The host freed {data}, which {} mapped.\n\
                 Add `exit data` before freeing it, or the next allocation there will seem present.",
                self.created,
            )),
            None => {}
        }
    }
}

/// A program that an error cuts short had no chance to release its data.
pub(super) fn excuse_leaks() {
    LEAKS_ARE_EXCUSED.store(true, Relaxed);
}

pub(super) fn finish() {
    if LEAKS_ARE_EXCUSED.load(Relaxed) {
        return;
    }
    for device in mappings::devices() {
        for leftover in mappings::leftovers(device) {
            if is_first(Finding::Leak, leftover.place) {
                warn(format_args!(
                    "{} mapped data on {device} that was never released\n\
                     At exit it still held {leftover}. \
                     Each `enter data` needs its own `exit data`, or one with `finalize`.",
                    leftover.place
                ));
            }
        }
    }
}
