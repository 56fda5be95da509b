//! A function's control flow as its first thread sees it, and the budget that keeps analysis linear.

use std::cell::{Cell, OnceCell};
use std::ops::Deref;

use smallvec::{SmallVec, smallvec};

use super::escape;
use super::listing::Listing;
use super::origin::Origins;
use crate::ir::{Op, Terminator};

/// Steps of analysis for each instruction. A kernel with 50 reductions needs about a third of it.
const STEPS_PER_INSTRUCTION: usize = 256;

/// Indices of steps.
pub type Indices = SmallVec<[usize; 2]>;

/// A listing with what is known of its control and data flow.
pub struct Flow<'f> {
    listing: &'f Listing<'f>,
    /// Where its values come from.
    pub origins: Origins<'f>,
    /// Whether an address in its frame reaches code or memory that is not followed.
    pub frame_escapes: bool,
    predecessors: OnceCell<Vec<Indices>>,
    steps_left: Cell<usize>,
}

impl<'f> Deref for Flow<'f> {
    type Target = Listing<'f>;

    fn deref(&self) -> &Listing<'f> {
        self.listing
    }
}

impl<'f> Flow<'f> {
    /// Analyses a function.
    pub fn new(listing: &'f Listing<'f>) -> Self {
        let mut origins = Origins::new(listing);
        let frame_escapes = escape::frame_escapes(listing, &origins);
        origins.slots_are_exposed |= frame_escapes;
        Self {
            listing,
            origins,
            frame_escapes,
            predecessors: OnceCell::new(),
            steps_left: Cell::new(listing.steps.len().saturating_mul(STEPS_PER_INSTRUCTION)),
        }
    }

    /// Pays for some analysis; `None` once the function's budget is spent.
    pub fn spend(&self, steps: usize) -> Option<()> {
        let left = self.steps_left.get().checked_sub(steps);
        self.steps_left.set(left.unwrap_or(0));
        left.map(drop)
    }

    /// What may run after a step. Branches that only idle threads take are left out.
    pub fn successors(&self, index: usize) -> Indices {
        let step = self.at(index);
        match self.end(index) {
            Some(Terminator::Branch {
                guard,
                taken,
                otherwise,
                ..
            }) if taken == otherwise || self.idle_test(guard.register).is_some() => {
                smallvec![self.start(if guard.runs_on { otherwise } else { taken })]
            }
            Some(end) => end.successors().map(|block| self.start(block)).collect(),
            None if matches!(step.op(), Op::Trap | Op::Exit) && step.guard.is_none() => {
                Indices::new()
            }
            None => smallvec![index + 1],
        }
    }

    /// What may run just before a step.
    pub fn predecessors(&self, index: usize) -> &[usize] {
        let all = self.predecessors.get_or_init(|| {
            let mut all = vec![Indices::new(); self.steps.len()];
            for before in 0..self.steps.len() {
                for next in self.successors(before) {
                    all[next].push(before);
                }
            }
            all
        });
        &all[index]
    }
}
