//! The figures of one kernel or copy, and the choice of which of its calls to time.
//!
//! Timing a call on a GPU costs about as much as a short launch. So every call is counted, the
//! first ones and the long ones are all timed, and the rest are sampled.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use crate::ids::Geometry;
use crate::observe::timed::TimedCall;

/// How many calls are timed before sampling begins.
const FIRST_CALLS: u64 = 16;
/// The device time between two samples, against which the cost of one is about a hundredth.
const SAMPLING_PERIOD: Duration = Duration::from_millis(1);
/// The widest mean gap between samples, in calls.
const WIDEST_GAP: u32 = 256;
/// The mean gap while the first calls are still in their queue.
const BLIND_GAP: u32 = 32;

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub calls: u64,
    pub bytes: u64,
    /// The launch with the most gangs.
    pub geometry: Geometry,
    pub geometry_varies: bool,
    pub times: Times,
    /// The calls since the last timed one, and how many more are to pass before the next.
    untimed: u32,
    to_skip: u32,
}

/// What the timed calls say about all of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub samples: u64,
    pub shortest: Duration,
    pub longest: Duration,
    /// The calls that the samples stand for, and their time.
    calls: u64,
    total: Duration,
}

impl Times {
    pub fn mean(&self) -> Option<Duration> {
        (self.calls > 0).then(|| self.total.div_f64(self.calls as f64))
    }

    fn add(&mut self, other: Self) {
        if other.samples > 0 && (self.samples == 0 || other.shortest < self.shortest) {
            self.shortest = other.shortest;
        }
        self.longest = self.longest.max(other.longest);
        self.samples += other.samples;
        self.calls += other.calls;
        self.total += other.total;
    }
}

impl Row {
    /// Counts a call. Returns how many calls to time it for, or 0 to leave it untimed.
    pub fn count(&mut self, call: &TimedCall, times_all: bool) -> u32 {
        self.add_geometry(call.geometry);
        self.calls += 1;
        self.bytes += call.bytes as u64;
        self.untimed += 1;
        if self.to_skip > 0 {
            self.to_skip -= 1;
            return 0;
        }
        if !times_all && self.calls >= FIRST_CALLS {
            self.to_skip = self.calls_to_skip();
        }
        std::mem::take(&mut self.untimed)
    }

    fn add_geometry(&mut self, geometry: Geometry) {
        self.geometry_varies |= self.calls > 0 && geometry != self.geometry;
        if geometry.gangs >= self.geometry.gangs {
            self.geometry = geometry;
        }
    }

    /// The gaps are irregular, so that they cannot fall in step with a loop of the program's.
    fn calls_to_skip(&self) -> u32 {
        let mean_gap = self.times.mean().map_or(BLIND_GAP, |mean| {
            (SAMPLING_PERIOD.div_duration_f64(mean) as u32).clamp(1, WIDEST_GAP)
        });
        let random = BuildHasherDefault::<DefaultHasher>::new().hash_one(self.calls);
        random as u32 % (2 * mean_gap - 1)
    }

    pub fn add_time(&mut self, elapsed: Duration, weight: u32) {
        self.times.add(Times {
            samples: 1,
            shortest: elapsed,
            longest: elapsed,
            calls: weight.into(),
            total: elapsed * weight,
        });
    }

    /// Whether some of its calls were timed and others not.
    pub fn is_sampled(&self) -> bool {
        (1..self.calls).contains(&self.times.samples)
    }

    /// The time of all calls, which is an estimate unless each was timed.
    pub fn total(&self) -> Duration {
        match self.times.calls {
            0 => Duration::ZERO,
            timed => self.times.total.mul_f64(self.calls as f64 / timed as f64),
        }
    }

    /// Adds copies of another size, or from other code on the same line.
    pub fn merge(&mut self, other: &Self) {
        let total = self.total() + other.total();
        self.add_geometry(other.geometry);
        self.geometry_varies |= other.geometry_varies;
        self.calls += other.calls;
        self.bytes += other.bytes;
        self.times.add(other.times);
        if self.times.samples > 0 {
            (self.times.calls, self.times.total) = (self.calls, total);
        }
    }
}
