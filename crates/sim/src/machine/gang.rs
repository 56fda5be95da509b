//! A gang: its warps in turn, its barriers and its shared variables.

use acc_ptx::ir::Modifier;

use super::execute::{Runner, Stop};
use super::shuffled::{Shuffled, scramble};
use super::state::{Arrivals, BARRIERS, Device, Plan, State};
use super::warp::{Strand, Wait, Warp};
use crate::check::Clock;
use crate::fault::{Cause, Fault};
use crate::lanes::{self, Mask, WARP};
use crate::memory::{Memory, Overlay, value_of};
use crate::routine::{Action, Barrier, Control};

/// The steps that a gang takes in one turn, and that a warp does.
const GANG_TURN: u64 = 60_000;
const WARP_TURN: u64 = 2_000;

/// Why a gang is not running.
pub enum Pause {
    TurnIsOver,
    /// Its next step needs memory that is not frozen.
    WantsDevice,
    Done,
    Failed(Box<Fault>),
}

/// One block of threads.
pub struct Gang<'a> {
    plan: &'a Plan<'a>,
    /// In the order in which they run. They exist only from its first turn to its last.
    warps: Vec<Warp<'a>>,
    /// The index of the warp whose turn is next.
    turn: usize,
    pub state: State,
    pub pause: Pause,
}

fn barrier_of<'a>(strand: &Strand<'a>) -> Option<&'a Barrier> {
    match &strand.frame.step().action {
        Action::Control(Control::Barrier(barrier)) => Some(barrier),
        _ => None,
    }
}

impl<'a> Gang<'a> {
    pub fn new(plan: &'a Plan<'a>, number: u32, overlay: Overlay) -> Self {
        Self {
            plan,
            warps: Vec::new(),
            turn: 0,
            state: State {
                number,
                overlay,
                shared: Vec::new(),
                barriers: Default::default(),
                clock: Clock::default(),
                recent_segments: Default::default(),
                steps: 0,
                lane_instructions: 0,
            },
            pause: Pause::TurnIsOver,
        }
    }

    fn start(&mut self, memory: &Memory) {
        let (plan, threads) = (self.plan, self.plan.launch.threads());
        let seed = plan
            .settings
            .seed
            .wrapping_mul(2 * u64::from(self.state.number) + 1);
        for number in Shuffled::new(threads.div_ceil(WARP) as u32, seed) {
            let lanes = (threads - number as usize * WARP).min(WARP);
            let rows = memory.spare_rows.lock().pop().unwrap_or_default();
            let mut warp = Warp::new(number, Mask::MAX >> (WARP - lanes), plan.kernel, rows);
            for parameter in &plan.kernel.parameters {
                if let Some(slot) = parameter.slot {
                    let value = value_of(&plan.parameters[parameter.offset..][..parameter.bytes]);
                    warp.rows[slot as usize] = [value; WARP];
                }
            }
            self.warps.push(warp);
        }
    }

    /// Takes one turn, and gives its steps.
    pub fn run(&mut self, mut device: Device<'_>) -> u64 {
        if self.warps.is_empty() {
            self.start(device.memory());
        }
        let start = self.state.steps;
        self.pause = self.take_turn(&mut device);
        if let Pause::Done = self.pause {
            let rows = std::mem::take(&mut self.warps)
                .into_iter()
                .map(|warp| warp.rows);
            device.memory().spare_rows.lock().extend(rows);
            self.state.shared.clear();
        }
        self.state.steps - start
    }

    /// The steps of its next turn, and of each warp's turn within that.
    fn turn_lengths(&self) -> (u64, u64) {
        let settings = self.plan.settings;
        let Some(interleaving) = settings.interleaving else {
            return (GANG_TURN, WARP_TURN);
        };
        let moment = u64::from(self.state.number) << 32 | self.state.steps;
        let steps =
            1 + scramble(scramble(settings.seed) ^ moment) % interleaving.longest_turn.max(1);
        (steps, steps)
    }

    fn take_turn(&mut self, device: &mut Device<'_>) -> Pause {
        let (gang_turn, warp_turn) = self.turn_lengths();
        let end = self.state.steps + gang_turn;
        // How many warps in a row did nothing, and how many nothing but poll.
        let (mut stuck, mut idle) = (0, 0);
        while stuck < self.warps.len() {
            if self.state.steps >= end || idle == self.warps.len() || self.state.overlay.is_full() {
                return Pause::TurnIsOver;
            }
            let (warp, before) = (&mut self.warps[self.turn], self.state.steps);
            let mut stop = Stop::Blocked;
            if warp.live != 0 && warp.arrived.is_none() {
                let runner = Runner {
                    plan: self.plan,
                    gang: &mut self.state,
                    warp,
                    device,
                    end: before + warp_turn,
                };
                stop = runner.run();
            }
            let has_run = self.state.steps != before;
            stuck = if has_run { 0 } else { stuck + 1 };
            idle = if has_run && !matches!(stop, Stop::Polling) {
                0
            } else {
                idle + 1
            };
            match stop {
                Stop::WantsDevice => return Pause::WantsDevice,
                Stop::Failed(fault) => return Pause::Failed(fault),
                _ if has_run => self.pass_barriers(),
                _ => {}
            }
            self.turn = (self.turn + 1) % self.warps.len();
        }
        let waiting = self
            .warps
            .iter()
            .flat_map(|warp| warp.strands.iter().map(move |each| (warp, each)));
        // One that has a line tells the user most.
        let waiting = waiting.min_by_key(|(_, strand)| !strand.site().is_known());
        waiting.map_or(Pause::Done, |(warp, strand)| {
            let thread = warp.number * WARP as u32 + lanes::first(strand.lanes) as u32;
            Pause::Failed(
                self.plan
                    .fault(Cause::Deadlock, self.state.number, thread, strand),
            )
        })
    }

    /// Counts the warp that has just run at its barrier, and opens each barrier that is complete.
    fn pass_barriers(&mut self) {
        let warp = &mut self.warps[self.turn];
        if let Some(&Strand {
            wait: wait @ Wait::Barrier(number),
            ..
        }) = warp.strands.first()
            && warp.strands.iter().all(|each| each.wait == wait)
        {
            self.state.barriers[number as usize].warps |= 1 << warp.number;
            warp.arrived = Some(number);
        }
        for number in 0..BARRIERS {
            let Arrivals { warps, expected } = self.state.barriers[number];
            let has_come = |warp: &Warp<'_>| warp.live == 0 || warps >> warp.number & 1 != 0;
            let is_complete = warps != 0
                && match expected {
                    Some(threads) if (threads as usize) < self.plan.launch.threads() => {
                        warps.count_ones() * WARP as u32 >= threads
                    }
                    _ => self.warps.iter().rev().all(has_come),
                };
            if is_complete {
                self.state.barriers[number] = Arrivals::default();
                self.state.clock.pass_barrier(warps);
                self.open(number as u32);
            }
        }
    }

    fn open(&mut self, number: u32) {
        let (mut threads, mut ayes) = (0, 0);
        for warp in self
            .warps
            .iter_mut()
            .filter(|warp| warp.arrived == Some(number))
        {
            for strand in &warp.strands {
                if let Some((_, _, predicate)) = barrier_of(strand).and_then(|each| each.reduction)
                {
                    let registers = strand.frame.registers(&mut warp.rows);
                    threads += strand.lanes.count_ones();
                    ayes += registers.holds(predicate, strand.lanes).count_ones();
                }
            }
        }
        for warp in self
            .warps
            .iter_mut()
            .filter(|warp| warp.arrived == Some(number))
        {
            (warp.arrived, warp.has_just_passed_barrier) = (None, true);
            for strand in &mut warp.strands {
                if let Some((mode, to, _)) = barrier_of(strand).and_then(|each| each.reduction) {
                    let result = match mode {
                        Modifier::And => (ayes == threads).into(),
                        Modifier::Or => (ayes != 0).into(),
                        _ => ayes.into(),
                    };
                    strand
                        .frame
                        .registers(&mut warp.rows)
                        .set(to, strand.lanes, |_| result);
                }
                strand.wait = Wait::Nothing;
                strand.frame.pc += 1;
            }
        }
    }
}
