//! The profile of `ACC_RS_PROFILE`: counts and times while the program runs, and a report at exit.

mod advice;
mod figures;
mod report;
mod row;
mod tally;
#[cfg(test)]
mod tests;
mod traffic;

use std::collections::BTreeSet;
use std::mem;
use std::time::{Duration, Instant};

use acc_ptx::Remark;
use parking_lot::Mutex;

use self::tally::Tally;
use super::per_device::PerDevice;
use super::switches::Reader;
use super::timed::TimedCall;
use super::{Action, Record, mappings, output};
use crate::ids::{DeviceId, DeviceKind};

static TALLIES: PerDevice<Tally> = PerDevice::new();
static DRIVER_START: Mutex<Duration> = Mutex::new(Duration::ZERO);
static HOST_REASONS: Mutex<Vec<String>> = Mutex::new(Vec::new());
static REMARKS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Notes that `device` has started, and what it is called.
pub fn note_device(device: DeviceId, name: &str) {
    if Reader::Profile.is_on() {
        TALLIES.with(device, |tally| tally.name = Some(name.to_owned()));
    }
}

/// Notes what one launch on a simulated device ran.
pub fn note_simulated(device: DeviceId, lane_instructions: u64, elapsed: Duration) {
    if Reader::Profile.is_on() {
        TALLIES.with(device, |tally| {
            tally.simulated.0 += lane_instructions;
            tally.simulated.1 += elapsed;
        });
    }
}

/// Notes why a thread runs on the host, as a clause that can follow "because".
pub fn note_host_fallback(reason: &str) {
    if Reader::Profile.is_on() {
        let mut reasons = HOST_REASONS.lock();
        if !reasons.iter().any(|known| known == reason) {
            reasons.push(reason.to_owned());
        }
    }
}

/// Notes what the optimiser left undone in an image, and why.
pub fn note_remarks(remarks: &[Remark]) {
    if Reader::Profile.is_on() {
        REMARKS.lock().extend(remarks.iter().map(Remark::to_string));
    }
}

/// Counts a launch or a copy. Returns how many calls to time it for, or 0 to leave it untimed.
pub(super) fn count(record: &Record<'_>, call: &TimedCall, times_all: bool) -> u32 {
    TALLIES.with(call.device, |tally| tally.count(record, call, times_all))
}

pub(super) fn add_time(call: &TimedCall, elapsed: Duration) {
    TALLIES.with(call.device, |tally| {
        tally.row(call).add_time(elapsed, call.weight);
    });
}

/// Runs `start`, which starts the CUDA driver before there is any device, and notes its time.
pub fn time_driver_start<T>(start: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let value = start();
    *DRIVER_START.lock() = began.elapsed();
    value
}

/// Whether [`add_span`] has a use for the event.
pub(super) fn wants_time(record: &Record<'_>) -> bool {
    use Action::{Allocate, Init, Load, Shutdown, Wait};
    matches!(
        record.event.action,
        Init | Load | Allocate(_) | Wait(_) | Shutdown
    )
}

pub(super) fn add_span(record: &Record<'_>, elapsed: Duration) {
    if !wants_time(record) {
        return;
    }
    TALLIES.with(record.event.device, |tally| match record.event.action {
        Action::Init => {
            let compiling = mem::take(&mut tally.compiling_since_shutdown);
            tally.overheads.start_up += elapsed.saturating_sub(compiling);
        }
        Action::Load => {
            tally.overheads.compilation += elapsed;
            tally.compiling_since_shutdown += elapsed;
        }
        Action::Allocate(_) => tally.overheads.allocation += elapsed,
        Action::Wait(_) => tally.overheads.waits += elapsed,
        _ => (tally.bytes_in_use, tally.compiling_since_shutdown) = (0, Duration::ZERO),
    });
}

pub(super) fn add_instant(record: &Record<'_>) {
    let device = record.event.device;
    match record.event.action {
        Action::Alloc(_, bytes) => TALLIES.with(device, |tally| {
            tally.bytes_in_use += bytes as u64;
            tally.peak_bytes = tally.peak_bytes.max(tally.bytes_in_use);
        }),
        Action::Free(_, bytes) => TALLIES.with(device, |tally| {
            tally.bytes_in_use = tally.bytes_in_use.saturating_sub(bytes as u64);
        }),
        // A small array travels with the scalars, so it is counted and has no time of its own.
        Action::Upload(copy) | Action::Download(copy) if copy.array().is_some() => {
            if let Some(call) = TimedCall::of(record) {
                count(record, &call, true);
            }
        }
        _ => {}
    }
}

pub(super) fn finish() {
    let figures = |device: DeviceId| {
        let mut tally = TALLIES.with(device, mem::take);
        if device.kind == DeviceKind::Cuda {
            tally.overheads.start_up += mem::take(&mut *DRIVER_START.lock());
        }
        figures::Figures::new(device, tally, mappings::leftovers(device))
    };
    let devices: Vec<_> = TALLIES.devices().into_iter().map(figures).collect();
    output::say(report::write(&devices, &HOST_REASONS.lock()) + &report::remarks(&REMARKS.lock()));
}
