//! A warp: its registers and stacks, and the strands into which its lanes have parted.

use std::ptr;

use smallvec::SmallVec;

use crate::lanes::{Mask, Registers, Row, WARP};
use crate::routine::{Pc, Routine, Step};
use crate::site::Site;

/// A call that is under way.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub routine: &'a Routine,
    /// The step that is next, or in a caller the call.
    pub pc: Pc,
    /// The row of its first register. Lanes in different calls use their own parts of the same rows.
    pub base: usize,
}

impl<'a> Frame<'a> {
    pub fn step(&self) -> &'a Step {
        &self.routine.steps[self.pc as usize]
    }

    #[inline(always)]
    pub fn registers<'r>(&self, rows: &'r mut [Row]) -> Registers<'r>
    where
        'a: 'r,
    {
        Registers {
            rows: &mut rows[self.base..],
            constants: &self.routine.constants,
        }
    }

    fn is_at(&self, other: &Self) -> bool {
        self.pc == other.pc && ptr::eq(self.routine, other.routine)
    }
}

/// What a strand waits for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    Nothing,
    /// It has waited, and may now take its step.
    Released,
    /// It spins on memory, so the others go first.
    Polling,
    /// These lanes, to come to the same step or to any that only meets.
    Lanes {
        members: Mask,
        only_meets: bool,
    },
    /// All lanes that can still come.
    Stragglers,
    /// The gang's barrier of this number.
    Barrier(u32),
}

/// Lanes that are at the same step of the same calls.
#[derive(Clone)]
pub struct Strand<'a> {
    pub lanes: Mask,
    pub frame: Frame<'a>,
    pub callers: SmallVec<[Frame<'a>; 2]>,
    pub wait: Wait,
}

impl<'a> Strand<'a> {
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = &Frame<'a>> {
        self.callers.iter().chain([&self.frame])
    }

    /// The innermost place in the user's source.
    pub fn site(&self) -> Site {
        let mut sites = self.frames().rev().map(|frame| frame.step().site);
        sites.find(|site| site.is_known()).unwrap_or_default()
    }

    fn is_in_same_call(&self, other: &Self) -> bool {
        ptr::eq(self.frame.routine, other.frame.routine)
            && self.callers.len() == other.callers.len()
            && (self.callers.iter().zip(&other.callers)).all(|(a, b)| a.is_at(b))
    }

    fn is_ready(&self) -> bool {
        matches!(self.wait, Wait::Nothing | Wait::Released)
    }

    fn is_before(&self, other: &Self) -> bool {
        let pc = |frame: &Frame<'_>| frame.pc;
        self.frames().map(pc).lt(other.frames().map(pc))
    }
}

/// Thirty-two threads.
pub struct Warp<'a> {
    /// Its number in the gang.
    pub number: u32,
    pub rows: Vec<Row>,
    pub stacks: [Vec<u8>; WARP],
    /// The lanes that have not ended.
    pub live: Mask,
    /// All strands but the one that is running.
    pub strands: Vec<Strand<'a>>,
    /// The barrier at which the gang has counted it.
    pub arrived: Option<u32>,
    /// Whether it has made no call since its last barrier.
    pub has_just_passed_barrier: bool,
    /// How many times in a row it has looked at memory for other threads' writes, and changed none.
    pub idle_polls: u32,
}

impl<'a> Warp<'a> {
    pub fn new(number: u32, live: Mask, kernel: &'a Routine, mut rows: Vec<Row>) -> Self {
        rows.clear();
        rows.resize(kernel.registers, [0; WARP]);
        let start = Strand {
            lanes: live,
            frame: Frame {
                routine: kernel,
                pc: 0,
                base: 0,
            },
            callers: SmallVec::new(),
            wait: Wait::Nothing,
        };
        Self {
            number,
            rows,
            stacks: Default::default(),
            live,
            strands: vec![start],
            arrived: None,
            has_just_passed_barrier: false,
            idle_polls: 0,
        }
    }

    /// Sets a strand aside. It joins one that is at the same step, and will take that step anew.
    pub fn park(&mut self, strand: Strand<'a>) {
        let can_join = |other: &&mut Strand<'a>| {
            other.frame.pc == strand.frame.pc
                && other.is_in_same_call(&strand)
                && (other.wait == strand.wait
                    || other.wait == Wait::Polling
                    || strand.wait == Wait::Polling)
        };
        match self.strands.iter_mut().find(can_join) {
            Some(other) => other.lanes |= strand.lanes,
            None => self.strands.push(strand),
        }
    }

    /// Takes the strand to run next.
    pub fn next(&mut self) -> Option<Strand<'a>> {
        if self
            .strands
            .iter()
            .any(|each| matches!(each.wait, Wait::Lanes { .. }))
        {
            self.release_complete();
        }
        let index = self.earliest().or_else(|| {
            let waking = [
                (Wait::Polling, Wait::Nothing),
                (Wait::Stragglers, Wait::Released),
            ];
            waking.into_iter().find_map(|(from, to)| {
                let sleepers = self.strands.iter_mut().filter(|each| each.wait == from);
                sleepers.for_each(|each| each.wait = to);
                let index = self.earliest()?;
                // Later ones may yet be joined by the earliest.
                for (at, each) in self.strands.iter_mut().enumerate() {
                    if at != index && to == Wait::Released && each.wait == to {
                        each.wait = from;
                    }
                }
                Some(index)
            })
        })?;
        Some(self.strands.swap_remove(index))
    }

    fn earliest(&self) -> Option<usize> {
        let ready = self
            .strands
            .iter()
            .enumerate()
            .filter(|(_, each)| each.is_ready());
        let earlier = |best: (usize, _), next: (usize, _)| {
            if Strand::is_before(next.1, best.1) {
                next
            } else {
                best
            }
        };
        ready.reduce(earlier).map(|(index, _)| index)
    }

    fn release_complete(&mut self) {
        for index in 0..self.strands.len() {
            let Strand { lanes, wait, .. } = self.strands[index];
            let Wait::Lanes {
                members,
                only_meets,
            } = wait
            else {
                continue;
            };
            let alike = self
                .strands
                .iter()
                .filter(|each| only_meets && each.wait == wait);
            if members & self.live & !alike.fold(lanes, |all, each| all | each.lanes) == 0 {
                self.strands[index].wait = Wait::Released;
                let alike = self
                    .strands
                    .iter_mut()
                    .filter(|each| only_meets && each.wait == wait);
                alike.for_each(|each| each.wait = Wait::Released);
            }
        }
    }

    /// The step at which `running` must let another strand of its call go first, or join it.
    pub fn limit(&self, running: &Strand<'a>) -> Pc {
        let rivals = self
            .strands
            .iter()
            .filter(|each| each.is_ready() && each.is_in_same_call(running));
        rivals.map(|each| each.frame.pc).min().unwrap_or(Pc::MAX)
    }
}
