//! Runs the runtime's own code under shuttle, on a device that puts work off, in many orders of threads.
//!
//! `INTERLEAVINGS` sets the executions for each test and scheduler, and `INTERLEAVINGS_SEED` the seed.

mod lazy_device;
mod program;
mod tests;

use std::env;

use shuttle::rand::{Rng, thread_rng};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Config, FailurePersistence, Runner, thread};

use self::lazy_device::LazyDevice;
use crate::ids::{DeviceId, DeviceKind, DeviceType};
use crate::runtime::{Device, platform, selection};

const QUICK_EXECUTIONS: u64 = 150;
/// PCT favours the faults that need at most this many orderings between threads.
const DEPTH: usize = 3;

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.trim().parse().expect(name))
}

/// Runs `scenario` many times, each on a new device, which must hold nothing once it is shut down.
fn explore(scenario: fn(LazyDevice)) {
    // The registry of images is the whole process's.
    static ONE_AT_A_TIME: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let execution = move || {
        let backend = LazyDevice::new();
        let id = DeviceId {
            kind: DeviceKind::Emulated,
            number: 0,
        };
        platform::STAND_IN.set(Some(Box::leak(Box::new(Device::new(id, backend)))));
        scenario(backend);
        selection::shut_down(DeviceType::Nvidia).unwrap();
        backend.assert_holds_nothing();
    };
    let mut config = Config::new();
    config.stack_size = 1 << 20;
    config.failure_persistence = FailurePersistence::None;
    config.silence_warnings = true;
    let seed = setting("INTERLEAVINGS_SEED", 1);
    let count = setting("INTERLEAVINGS", QUICK_EXECUTIONS) as usize;
    Runner::new(RandomScheduler::new_from_seed(seed, count), config.clone()).run(execution);
    Runner::new(PctScheduler::new_from_seed(seed, DEPTH, count), config).run(execution);
}

/// Runs `body` on `count` threads, each given its number.
fn side_by_side(count: u8, body: impl Fn(u8) + Sync) {
    thread::scope(|scope| {
        for number in 0..count {
            let body = &body;
            scope.spawn(move || body(number));
        }
    });
}

/// A choice that is part of the schedule, and so is the same for the same seed.
fn one_of<T: Copy>(choices: &[T]) -> T {
    choices[thread_rng().gen_range(0..choices.len())]
}
