//! The counts and times of one device, as they add up.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::row::Row;
use super::traffic::Traffic;
use crate::ids::DeviceKind;
use crate::observe::timed::{Activity, TimedCall};
use crate::observe::{Place, Record};

/// What the runtime spends the program's time on, other than kernels and copies.
#[derive(Default)]
pub struct Overheads {
    pub start_up: Duration,
    pub compilation: Duration,
    pub allocation: Duration,
    pub waits: Duration,
}

/// All that is known about one device.
#[derive(Default)]
pub struct Tally {
    pub name: Option<String>,
    /// Copies are kept apart by their size's logarithm, so that one is timed only for its like.
    pub rows: FxHashMap<(Activity, Place, u32), Row>,
    pub overheads: Overheads,
    /// A device compiles as it starts, and that time must not be counted twice.
    pub compiling_since_shutdown: Duration,
    pub bytes_in_use: u64,
    pub peak_bytes: u64,
    pub traffic: Traffic,
    /// On a simulated device, the instructions that lanes ran, and how long that took.
    pub simulated: (u64, Duration),
}

impl Tally {
    pub fn row(&mut self, call: &TimedCall) -> &mut Row {
        let key = (call.activity, call.place, call.bytes.leading_zeros());
        self.rows.entry(key).or_insert_with(|| {
            call.place.remember();
            Row::default()
        })
    }

    pub fn count(&mut self, record: &Record<'_>, call: &TimedCall, times_all: bool) -> u32 {
        self.traffic.follow(record);
        // The host's clock is cheap enough to read every time.
        let times_all = times_all || call.device.kind != DeviceKind::Cuda;
        self.row(call).count(call, times_all)
    }
}
