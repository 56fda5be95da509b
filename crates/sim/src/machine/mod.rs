//! Runs a launch, in rounds that make its result the same on any number of cores.
//!
//! In a round, memory is frozen while the resident gangs run side by side, each keeping its writes
//! to itself. Then each in turn commits them, and runs on alone if it had stopped for an atomic
//! operation or the like. So gangs that race lose each other's updates, as they do on a GPU.

mod access;
mod array;
mod builtin;
mod collective;
mod execute;
mod gang;
mod printf;
mod shuffled;
mod state;
mod warp;

use std::thread;

use parking_lot::Mutex;

use self::gang::{Gang, Pause};
use self::shuffled::Shuffled;
use self::state::{Device, Plan};
use crate::check::{Checker, Finding};
use crate::fault::Fault;
use crate::lanes::WARP;
use crate::launch::{Launch, Settings};
use crate::memory::{Memory, window};
use crate::program::{Callee, Program};

/// The warps of the gangs that are under way at once, unless that would be too few gangs.
const RESIDENT_WARPS: usize = 64;
const FEWEST_RESIDENT_GANGS: usize = 16;
/// While gangs end within a round of fewer steps than this, the next round takes twice as many gangs.
const STEPS_OF_A_ROUND: u64 = 400_000;
const MOST_DOUBLINGS: u32 = 5;
/// A round uses more cores only if it looks set to take this many steps, which pays for threads.
const STEPS_WORTH_THREADS: u64 = 30_000;

/// What came of a launch.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// What stopped it, if it failed.
    pub fault: Option<Fault>,
    /// What it printed.
    pub output: Vec<u8>,
    /// What the checker found.
    pub findings: Vec<Finding>,
    /// The instructions that its lanes ran.
    pub lane_instructions: u64,
}

impl Program {
    /// Runs a kernel to its end, in the memory that the program was linked into.
    ///
    /// The thread must round to nearest and keep subnormal numbers, as Rust requires.
    pub fn run(
        &self,
        launch: &Launch<'_>,
        memory: &mut Memory,
        settings: &Settings<'_>,
    ) -> Outcome {
        let mut outcome = Outcome::default();
        let kernel = match self.callee(window::FUNCTIONS + launch.kernel.0 as u64) {
            Ok(Callee::Routine(kernel)) => kernel,
            Ok(Callee::Builtin(_)) => unreachable!("every kernel has a definition"),
            Err(cause) => {
                outcome.fault = Some(Fault {
                    cause,
                    thread: launch.thread(0, 0),
                    location: None,
                    calls: vec![self.name(launch.kernel).to_owned()],
                });
                return outcome;
            }
        };
        let mut parameters = Vec::new();
        for (index, parameter) in kernel.parameters.iter().enumerate() {
            parameters.resize(parameter.offset, 0);
            parameters.extend(launch.parameters.get(index).copied().unwrap_or_default());
            parameters.resize(parameter.offset + parameter.bytes, 0);
        }
        let plan = Plan {
            program: self,
            launch,
            settings,
            kernel,
            parameters,
        };
        let is_checked = memory.is_checked() && launch.finds_races;
        let mut checker = is_checked
            .then(|| Checker::new(memory.number_gangs(launch.gangs * launch.gangs_per_block())));
        outcome.fault = plan
            .run(memory, checker.as_mut(), &mut outcome)
            .err()
            .map(|fault| *fault);
        if let Some(checker) = checker {
            outcome.findings = checker.findings(self, launch, kernel);
        }
        outcome
    }
}

impl Plan<'_> {
    fn run(
        &self,
        memory: &mut Memory,
        mut checker: Option<&mut Checker>,
        outcome: &mut Outcome,
    ) -> Result<(), Box<Fault>> {
        let warps = self.launch.threads().div_ceil(WARP).max(1);
        let interleaving = self.settings.interleaving;
        let usually_resident = match interleaving {
            Some(interleaving) => interleaving.resident_gangs.max(1),
            None => (RESIDENT_WARPS / warps).max(FEWEST_RESIDENT_GANGS),
        };
        let mut waiting = Shuffled::new(self.launch.gangs, self.settings.seed);
        // The checker must see each write as it is made.
        let freezes = self.launch.gangs > 1 && checker.is_none() && interleaving.is_none();
        let (mut resident, mut doublings) = (Vec::new(), 0);
        loop {
            let room = (usually_resident << doublings).saturating_sub(resident.len());
            resident.extend(waiting.by_ref().take(room).map(|number| {
                Gang::new(
                    self,
                    number,
                    memory.spare_overlays.pop().unwrap_or_default(),
                )
            }));
            if resident.is_empty() {
                return Ok(());
            }
            if freezes {
                self.run_frozen(&mut resident, memory);
                // A gang that has not ended keeps its registers, so there must be few such.
                let have_ended = resident
                    .iter()
                    .all(|gang| matches!(gang.pause, Pause::Done));
                let steps: u64 = resident.iter().map(|gang| gang.state.steps).sum();
                doublings = match have_ended {
                    true => MOST_DOUBLINGS.min(doublings + u32::from(steps < STEPS_OF_A_ROUND)),
                    false => 0,
                };
            }
            for gang in &mut resident {
                gang.state.overlay.commit(&mut memory.segments);
                if !freezes || matches!(gang.pause, Pause::WantsDevice) {
                    gang.run(Device::Alone {
                        memory,
                        output: &mut outcome.output,
                        checker: checker.as_deref_mut(),
                    });
                }
                outcome.lane_instructions += std::mem::take(&mut gang.state.lane_instructions);
                if let Pause::Failed(fault) = &gang.pause {
                    return Err(fault.clone());
                }
            }
            let ended = resident.extract_if(.., |gang| matches!(gang.pause, Pause::Done));
            memory
                .spare_overlays
                .extend(ended.map(|gang| gang.state.overlay));
        }
    }

    fn run_frozen(&self, gangs: &mut [Gang<'_>], memory: &Memory) {
        let Some((first, rest)) = gangs.split_first_mut() else {
            return;
        };
        let steps = first.run(Device::Frozen(memory));
        let is_long = steps * rest.len() as u64 >= STEPS_WORTH_THREADS;
        let cores = if is_long {
            self.settings.cores.min(rest.len())
        } else {
            1
        };
        let rest = Mutex::new(rest.iter_mut());
        let next = || rest.lock().next();
        let work = || {
            while let Some(gang) = next() {
                gang.run(Device::Frozen(memory));
            }
        };
        thread::scope(|scope| {
            for _ in 1..cores {
                // Where no thread can be started, this one does the work.
                let _ = thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
    }
}
