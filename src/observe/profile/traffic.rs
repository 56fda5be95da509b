//! Counts the copies that data clauses make of each array.

use rustc_hash::FxHashMap;

use crate::address::HostAddr;
use crate::observe::{Action, Place, Record};

/// Copies of smaller arrays cost little more than a launch.
const SMALLEST_ARRAY: usize = 4096;

/// How many arrays are followed.
const MOST_ARRAYS: usize = 4096;

/// How often each place's clauses have copied each array. An `update` is meant to repeat, and is
/// left out.
#[derive(Default)]
pub struct Traffic(pub FxHashMap<(Place, HostAddr, usize), Trips>);

/// The copies of one array from one place.
#[derive(Default)]
pub struct Trips {
    pub uploads: u64,
    pub downloads: u64,
}

impl Traffic {
    #[inline]
    pub fn follow(&mut self, record: &Record<'_>) {
        let (copy, uploads, downloads) = match record.event.action {
            Action::Upload(copy) => (copy, 1, 0),
            Action::Download(copy) => (copy, 0, 1),
            _ => return,
        };
        let (Some(host), Some(_), SMALLEST_ARRAY..) = (copy.host, record.construct, copy.bytes)
        else {
            return;
        };
        let array = (record.place, host, copy.bytes);
        if self.0.len() < MOST_ARRAYS || self.0.contains_key(&array) {
            let trips = self.0.entry(array).or_default();
            trips.uploads += uploads;
            trips.downloads += downloads;
        }
    }
}
