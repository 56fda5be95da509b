//! A function's control flow as its first thread sees it, and the budget that keeps analysis linear.

use std::cell::Cell;

use smallvec::{SmallVec, smallvec};

use super::escape;
use super::origin::Origins;
use super::syntax::{Function, Instruction};

/// Steps of analysis for each instruction. A kernel with 50 reductions needs about a third of it.
const STEPS_PER_INSTRUCTION: usize = 256;

/// Indices of instructions.
pub type Indices = SmallVec<[usize; 2]>;

/// A function with what is known of its control and data flow.
pub struct Flow<'f, 'a> {
    /// The function.
    pub function: &'f Function<'a>,
    /// Where its values come from.
    pub origins: Origins<'f, 'a>,
    /// Whether an address in its frame reaches code or memory that is not followed.
    pub frame_escapes: bool,
    predecessors: Vec<Indices>,
    steps_left: Cell<usize>,
}

impl<'f, 'a> Flow<'f, 'a> {
    /// Analyses `function`.
    pub fn new(function: &'f Function<'a>) -> Self {
        let count = function.instructions.len();
        let mut origins = Origins::new(function);
        let frame_escapes = escape::frame_escapes(function, &origins);
        origins.slots_are_exposed |= frame_escapes;
        let mut flow = Self {
            function,
            origins,
            frame_escapes,
            predecessors: vec![Indices::new(); count],
            steps_left: Cell::new(count.saturating_mul(STEPS_PER_INSTRUCTION)),
        };
        for index in 0..count {
            for next in flow.successors(index) {
                flow.predecessors[next].push(index);
            }
        }
        flow
    }

    /// The instruction at `index`, which came from this function.
    pub fn at(&self, index: usize) -> &'f Instruction<'a> {
        &self.function.instructions[index]
    }

    /// Each instruction with its index.
    pub fn instructions(&self) -> impl Iterator<Item = (usize, &'f Instruction<'a>)> + use<'f, 'a> {
        self.function.instructions.iter().enumerate()
    }

    /// Pays for some analysis; `None` once the function's budget is spent.
    pub fn spend(&self, steps: usize) -> Option<()> {
        let left = self.steps_left.get().checked_sub(steps);
        self.steps_left.set(left.unwrap_or(0));
        left.map(drop)
    }

    /// Where a branch leads.
    pub fn branch_target(&self, branch: &Instruction) -> Option<usize> {
        self.function.labels.get(branch.target()?).copied()
    }

    /// What may run after an instruction. Branches that only idle threads take are left out.
    pub fn successors(&self, index: usize) -> Indices {
        let instruction = self.at(index);
        let runs = match instruction.guard {
            None => Some(true),
            Some(guard) => self
                .origins
                .is_idle_thread_test(guard.register)
                .then_some(!guard.runs_on),
        };
        let mut next: Indices = match instruction.name() {
            _ if runs == Some(false) => Indices::new(),
            "bra" => self.branch_target(instruction).into_iter().collect(),
            "ret" | "exit" | "trap" => Indices::new(),
            _ => smallvec![index + 1],
        };
        if runs != Some(true) && !next.contains(&(index + 1)) {
            next.push(index + 1);
        }
        next.retain(|next| *next < self.function.instructions.len());
        next
    }

    /// What may run just before an instruction.
    pub fn predecessors(&self, index: usize) -> &[usize] {
        &self.predecessors[index]
    }
}
