//! The mappings that are alive, and where each was made, for the reports at exit.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use super::per_device::PerDevice;
use super::record::NamedBytes;
use super::units::counted;
use super::{Action, Bytes, Construct, Place, Record};
use crate::address::{HostAddr, HostRange};
use crate::ids::DeviceId;

#[derive(Default)]
struct Mappings {
    alive: FxHashMap<HostAddr, (HostRange, Place)>,
    places: FxHashSet<Place>,
}

static MAPPINGS: PerDevice<Mappings> = PerDevice::new();

pub fn follow(record: &Record<'_>) {
    // These end with their scope or with the program, so nothing is owed for them.
    let is_structured = matches!(
        record.construct,
        Some(Construct::Compute | Construct::Data | Construct::Declare)
    );
    let device = record.event.device;
    match record.event.action {
        Action::Create(host, _) if !is_structured => MAPPINGS.with(device, |mappings| {
            mappings.alive.insert(host.start(), (host, record.place));
            if mappings.places.insert(record.place) {
                record.place.remember();
            }
        }),
        Action::Delete(host, _) => MAPPINGS.with(device, |mappings| {
            mappings.alive.remove(&host.start());
        }),
        Action::Shutdown => MAPPINGS.with(device, |mappings| mappings.alive.clear()),
        _ => {}
    }
}

/// The mappings that one place in the program has left on a device.
pub struct Leftover {
    pub place: Place,
    count: u64,
    bytes: usize,
    largest: HostRange,
}

impl fmt::Display for Leftover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let largest = NamedBytes(self.largest.start(), self.largest.len());
        if self.count == 1 {
            return largest.fmt(f);
        }
        let (bytes, count) = (Bytes::of(self.bytes), counted(self.count, "mapping"));
        write!(f, "{bytes} in {count} (the largest is {largest})")
    }
}

pub fn devices() -> Vec<DeviceId> {
    MAPPINGS.devices()
}

/// What `enter data` and the routines have left on `device`, largest first.
pub fn leftovers(device: DeviceId) -> Vec<Leftover> {
    let mut by_place = BTreeMap::new();
    MAPPINGS.with(device, |mappings| {
        for &(host, place) in mappings.alive.values() {
            let leftover = by_place.entry(place).or_insert(Leftover {
                place,
                count: 0,
                bytes: 0,
                largest: host,
            });
            leftover.count += 1;
            leftover.bytes += host.len();
            if host.len() > leftover.largest.len() {
                leftover.largest = host;
            }
        }
    });
    let mut leftovers: Vec<_> = by_place.into_values().collect();
    leftovers.sort_by_key(|leftover| Reverse(leftover.bytes));
    leftovers
}
