//! Runs one warp for a turn, a step at a time.

use std::mem;

use acc_ptx::ir::Special;

use super::collective;
use super::state::{BARRIERS, Device, Plan, State};
use super::warp::{Frame, Strand, Wait, Warp};
use crate::fault::{Cause, Fault};
use crate::lanes::{self, Mask, Slot, Source, WARP, each};
use crate::program::Callee;
use crate::routine::{Action, Collective, Control, Pc};

/// The most local memory that a GPU gives a thread.
const STACK_BYTES: u64 = 512 << 10;
/// More calls than this cannot fit in that, and their registers would take the host's memory.
const DEEPEST_CALLS: usize = 16 << 10;
/// After this many polls that changed nothing, other threads go first.
const PATIENCE: u32 = 8;
/// What `%clock` gains with each step. A high rate shortens loops that wait for it.
const CYCLES_PER_STEP: u64 = 1024;

/// Why a warp's turn ended.
pub enum Stop {
    /// All its lanes wait or have ended.
    Blocked,
    TurnIsOver,
    Polling,
    WantsDevice,
    Failed(Box<Fault>),
}

/// Why a step was not taken.
pub enum Refusal {
    /// The gang's other warps must go first.
    GivesWay,
    WantsDevice,
    /// It fails in this lane.
    Fault(usize, Box<Cause>),
}

pub type Taken<T = ()> = Result<T, Refusal>;

pub fn fail(lane: usize, cause: Cause) -> Refusal {
    Refusal::Fault(lane, Box::new(cause))
}

/// A warp, with all that it can reach.
pub struct Runner<'r, 'a, 'd> {
    pub plan: &'a Plan<'a>,
    pub gang: &'r mut State,
    pub warp: &'r mut Warp<'a>,
    pub device: &'r mut Device<'d>,
    /// The gang's count of steps at which the turn ends.
    pub end: u64,
}

impl Plan<'_> {
    pub(super) fn fault(
        &self,
        cause: Cause,
        block: u32,
        thread: u32,
        strand: &Strand<'_>,
    ) -> Box<Fault> {
        Box::new(Fault {
            cause,
            thread: self.launch.thread(self.launch.gang(block, thread), thread),
            location: self.program.location(strand.site()),
            calls: strand
                .frames()
                .map(|frame| frame.routine.name.clone())
                .collect(),
        })
    }
}

impl<'a> Runner<'_, 'a, '_> {
    pub fn run(mut self) -> Stop {
        while let Some(mut strand) = self.warp.next() {
            let taken = self.advance(&mut strand);
            let stop = match taken {
                Err(Refusal::Fault(lane, cause)) => {
                    let thread = self.thread(lane);
                    return Stop::Failed(self.plan.fault(
                        *cause,
                        self.gang.number,
                        thread,
                        &strand,
                    ));
                }
                Err(Refusal::GivesWay) => Some(Stop::TurnIsOver),
                Err(Refusal::WantsDevice) => Some(Stop::WantsDevice),
                Ok(()) if strand.wait == Wait::Polling => Some(Stop::Polling),
                Ok(()) => (self.gang.steps >= self.end).then_some(Stop::TurnIsOver),
            };
            if strand.lanes != 0 {
                self.warp.park(strand);
            }
            if let Some(stop) = stop {
                return stop;
            }
        }
        Stop::Blocked
    }

    /// The number of a lane's thread in the gang.
    pub fn thread(&self, lane: usize) -> u32 {
        self.warp.number * WARP as u32 + lane as u32
    }

    /// Runs a strand until it must wait, or another may have to go first.
    fn advance(&mut self, strand: &mut Strand<'a>) -> Taken {
        let mut limit = self.warp.limit(strand);
        let mut width = u64::from(strand.lanes.count_ones());
        loop {
            let step = strand.frame.step();
            let mut registers = strand.frame.registers(&mut self.warp.rows);
            let mask = match step.guard {
                None => strand.lanes,
                Some((predicate, true)) => registers.holds(predicate, strand.lanes),
                Some((predicate, false)) => {
                    strand.lanes & !registers.holds(predicate, strand.lanes)
                }
            };
            self.gang.steps += 1;
            self.gang.lane_instructions += width;
            let target = match step.action {
                _ if mask == 0 => None,
                Action::Compute(ref compute) => {
                    compute(&mut registers, mask);
                    None
                }
                Action::Jump(to) => {
                    // Most only stand for running on into the next block.
                    self.gang.lane_instructions -= width;
                    Some(to)
                }
                Action::Branch(predicate, yes, no) => {
                    let ayes = registers.holds(predicate, mask);
                    if ayes == mask || yes == no {
                        Some(yes)
                    } else if ayes == 0 {
                        Some(no)
                    } else {
                        let (later, lanes) = if yes > no {
                            (yes, ayes)
                        } else {
                            (no, mask & !ayes)
                        };
                        self.split(strand, lanes, later);
                        (limit, width) = (limit.min(later), strand.lanes.count_ones().into());
                        Some(yes.min(no))
                    }
                }
                Action::Control(ref control) => {
                    if mask != strand.lanes {
                        self.split(strand, strand.lanes & !mask, strand.frame.pc + 1);
                    }
                    self.control(strand, control)?;
                    if strand.lanes == 0
                        || strand.wait != Wait::Nothing
                        || !self.warp.strands.is_empty()
                    {
                        return Ok(());
                    }
                    continue;
                }
                ref action => {
                    self.act(strand, action, mask)?;
                    if self.gang.steps >= self.end && self.plan.settings.interleaving.is_some() {
                        strand.frame.pc += 1;
                        return Ok(());
                    }
                    None
                }
            };
            let Some(target) = target else {
                strand.frame.pc += 1;
                continue;
            };
            let goes_back = target <= mem::replace(&mut strand.frame.pc, target);
            if goes_back && self.warp.idle_polls >= PATIENCE {
                (strand.wait, self.warp.idle_polls) = (Wait::Polling, 0);
                return Ok(());
            }
            if target >= limit || goes_back && self.gang.steps >= self.end {
                return Ok(());
            }
        }
    }

    /// Sends some of a strand's lanes to another step.
    fn split(&mut self, strand: &mut Strand<'a>, lanes: Mask, to: Pc) {
        let mut other = strand.clone();
        (other.lanes, other.frame.pc, other.wait) = (lanes, to, Wait::Nothing);
        strand.lanes &= !lanes;
        self.warp.park(other);
    }

    fn act(&mut self, strand: &Strand<'a>, action: &Action, mask: Mask) -> Taken {
        match *action {
            Action::Load(ref access, to, sign) => return self.load(strand, access, to, sign, mask),
            Action::Store(ref access, from) => return self.store(strand, access, from, mask),
            Action::Atomic(ref access, update, operands, to) => {
                return self.update(strand, access, update, operands, to, mask);
            }
            Action::Reserve(to, bytes, align) => {
                return self.reserve(strand, to, bytes, align, mask);
            }
            Action::Special(to, special) => self.special(strand, to, special, mask),
            Action::ActiveMask(to) => {
                strand
                    .frame
                    .registers(&mut self.warp.rows)
                    .set(to, mask, |_| mask.into());
            }
            Action::Compute(_) | Action::Jump(_) | Action::Branch(..) | Action::Control(_) => {
                unreachable!("`advance` takes these itself")
            }
        }
        Ok(())
    }

    fn special(&mut self, strand: &Strand<'a>, to: Slot, special: Special, mask: Mask) {
        let (launch, start) = (self.plan.launch, self.thread(0));
        let width = launch.vector_length;
        let is_in_one_row = width.is_multiple_of(WARP as u32);
        let mut registers = strand.frame.registers(&mut self.warp.rows);
        let mut by_lane =
            |value: &dyn Fn(u32) -> u32| registers.set(to, mask, |lane| value(lane as u32).into());
        let uniform = match special {
            Special::TidX if is_in_one_row => {
                let first = u64::from(start % width);
                return registers.set(to, mask, |lane| first + lane as u64);
            }
            Special::TidY if is_in_one_row => start / width,
            Special::TidX => return by_lane(&|lane| (start + lane) % width),
            Special::TidY => return by_lane(&|lane| (start + lane) / width),
            Special::Laneid => return by_lane(&|lane| lane),
            Special::LanemaskEq => return by_lane(&|lane| 1 << lane),
            Special::LanemaskLt => return by_lane(&|lane| !(Mask::MAX << lane)),
            Special::LanemaskLe => return by_lane(&|lane| !(Mask::MAX << lane << 1)),
            Special::LanemaskGt => return by_lane(&|lane| Mask::MAX << lane << 1),
            Special::LanemaskGe => return by_lane(&|lane| Mask::MAX << lane),
            Special::Clock | Special::Clock64 | Special::Globaltimer => {
                return registers.set(to, mask, |_| self.gang.steps * CYCLES_PER_STEP);
            }
            Special::NtidX => width,
            Special::NtidY => launch.workers,
            Special::CtaidX => self.gang.number,
            Special::NctaidX => launch.gangs,
            Special::NtidZ | Special::NctaidY | Special::NctaidZ | Special::Nsmid => 1,
            Special::TidZ | Special::CtaidY | Special::CtaidZ | Special::Smid | Special::Gridid => {
                0
            }
            Special::DynamicSmemSize | Special::TotalSmemSize => 0,
            Special::Warpid => self.warp.number,
            Special::Nwarpid => 64,
        };
        registers.set(to, mask, |_| uniform.into());
    }

    fn reserve(
        &mut self,
        strand: &Strand<'a>,
        to: Slot,
        bytes: Source,
        align: u32,
        mask: Mask,
    ) -> Taken {
        let mut registers = strand.frame.registers(&mut self.warp.rows);
        let top = strand.frame.routine.stack_top;
        for lane in each(mask) {
            let start = registers.row(top)[lane]
                .min(STACK_BYTES)
                .next_multiple_of(align.max(1).into());
            let end = start.saturating_add(registers.read(bytes)[lane]);
            if end > STACK_BYTES {
                return Err(fail(lane, Cause::StackOverflow));
            }
            (registers.row(to)[lane], registers.row(top)[lane]) = (start, end);
            let stack = &mut self.warp.stacks[lane];
            stack.resize(stack.len().max(end as usize), 0);
        }
        Ok(())
    }

    fn control(&mut self, strand: &mut Strand<'a>, control: &Control) -> Taken {
        let is_released = mem::replace(&mut strand.wait, Wait::Nothing) == Wait::Released;
        let (lanes, live, leader) = (strand.lanes, self.warp.live, lanes::first(strand.lanes));
        let mut registers = strand.frame.registers(&mut self.warp.rows);
        match *control {
            Control::Together(ref action, members) => {
                let members = members.map(|members| registers.read(members)[leader] as Mask);
                let only_meets = matches!(action, Collective::Meet);
                let expected = members.unwrap_or(live) & live;
                if !is_released && expected & !lanes != 0 {
                    strand.wait = members.map_or(Wait::Stragglers, |members| Wait::Lanes {
                        members,
                        only_meets,
                    });
                    return Ok(());
                }
                collective::perform(action, &mut registers, lanes);
                if only_meets && expected == live {
                    self.gang.clock.meet(self.warp.number);
                }
                strand.frame.pc += 1;
            }
            Control::Barrier(ref barrier) => {
                let number = registers.read(barrier.number)[leader] as u32 % BARRIERS as u32;
                let arrivals = &mut self.gang.barriers[number as usize];
                arrivals.expected = barrier
                    .threads
                    .map(|threads| registers.read(threads)[leader] as u32);
                if barrier.only_arrives {
                    arrivals.warps |= 1 << self.warp.number;
                    strand.frame.pc += 1;
                    // The gang must see this arrival before the warp can come again.
                    (strand.wait, self.end) = (Wait::Polling, 0);
                } else {
                    strand.wait = Wait::Barrier(number);
                }
            }
            Control::Call(target, ref arguments, result) => {
                // GCC's routines may overwrite a broadcast with no barrier to say that all have read it.
                // That works where warps leave a barrier nearly in step, as a GPU's do.
                if mem::take(&mut self.warp.has_just_passed_barrier) {
                    return Err(Refusal::GivesWay);
                }
                let targets = registers.read(target);
                let address = targets[leader];
                let others = each(lanes).filter(|&lane| targets[lane] != address);
                let others = others.fold(0, |mask, lane| mask | 1 << lane);
                if others != 0 {
                    self.split(strand, others, strand.frame.pc);
                }
                self.call(strand, address, arguments, result)?;
            }
            Control::Return if !strand.callers.is_empty() => self.leave(strand),
            Control::Return | Control::Exit => (self.warp.live, strand.lanes) = (live & !lanes, 0),
            Control::Sleep => {
                self.warp.idle_polls = PATIENCE;
                strand.frame.pc += 1;
            }
            Control::Fail(ref cause) => return Err(Refusal::Fault(leader, cause.clone())),
        }
        Ok(())
    }

    fn call(
        &mut self,
        strand: &mut Strand<'a>,
        address: u64,
        arguments: &[Source],
        result: Option<Slot>,
    ) -> Taken {
        let (caller, leader) = (strand.frame, lanes::first(strand.lanes));
        let routine = match self
            .plan
            .program
            .callee(address)
            .map_err(|cause| fail(leader, cause))?
        {
            Callee::Routine(routine) => routine,
            Callee::Builtin(builtin) => {
                self.builtin(strand, builtin, arguments, result)?;
                strand.frame.pc += 1;
                return Ok(());
            }
        };
        if strand.callers.len() == DEEPEST_CALLS {
            return Err(fail(leader, Cause::StackOverflow));
        }
        let base = caller.base + caller.routine.registers;
        if self.warp.rows.len() < base + routine.registers {
            self.warp.rows.resize(base + routine.registers, [0; WARP]);
        }
        let (outer, inner) = self.warp.rows.split_at_mut(base);
        let outer = caller.registers(outer);
        let top = (
            Some(routine.stack_top),
            Source::Register(caller.routine.stack_top),
        );
        let places = routine.parameters.iter().map(|parameter| parameter.slot);
        for (to, from) in places.zip(arguments.iter().copied()).chain([top]) {
            if let Some(to) = to {
                let (to, from) = (&mut inner[to as usize], outer.read(from));
                each(strand.lanes).for_each(|lane| to[lane] = from[lane]);
            }
        }
        strand.callers.push(caller);
        strand.frame = Frame {
            routine,
            pc: 0,
            base,
        };
        Ok(())
    }

    fn leave(&mut self, strand: &mut Strand<'a>) {
        let Some(caller) = strand.callers.pop() else {
            return;
        };
        let callee = mem::replace(&mut strand.frame, caller);
        if let Action::Control(Control::Call(_, _, Some(to))) = caller.step().action
            && let Some(from) = callee.routine.result
        {
            let (rows, from) = (&mut self.warp.rows, callee.base + from as usize);
            each(strand.lanes)
                .for_each(|lane| rows[caller.base + to as usize][lane] = rows[from][lane]);
        }
        strand.frame.pc += 1;
    }
}
