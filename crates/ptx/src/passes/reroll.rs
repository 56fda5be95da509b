//! Undoes GCC's unrolling of a `vector` loop whose body has no branches.
//!
//! Lanes with iterations left over run ahead of their neighbours, which tears the warp's accesses apart. Needs a
//! proof that the unrolled body, and each way through the copies before it, does just what the last copy does
//! when it is repeated. That GCC has counted those iterations rightly is taken as given.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::analysis::graph;
use crate::analysis::straight_runs::{Run, Terms, can_run};
use crate::analysis::unrolled::{self, Unrolled};
use crate::context::Context;
use crate::edit;
use crate::ir::{Block, Function, Instruction, Op, Register, Terminator};

/// The most copies that GCC makes of a body.
const MOST_COPIES: usize = 8;
const LANES: u64 = 32;

/// Runs the pass.
pub fn run(_: &mut Context, function: &mut Function) -> bool {
    let mut loops = unrolled::loops(function);
    loops.retain(|each| Proof::new(function, each).and_then(Proof::holds).is_some());
    for each in &loops {
        let body = std::mem::take(&mut function.blocks[each.rest].instructions);
        function.blocks[each.header].instructions = body;
        function.blocks[each.direct].terminator = Terminator::Jump(each.header);
    }
    !loops.is_empty() && edit::remove_unreachable(function)
}

struct Proof<'f> {
    function: &'f Function,
    unrolled: &'f Unrolled,
    terms: Terms,
    /// The registers that later code may read.
    live: FxHashSet<Register>,
    /// The blocks between `direct` and `rest`.
    copies: BTreeSet<Block>,
}

impl<'f> Proof<'f> {
    fn new(function: &'f Function, unrolled: &'f Unrolled) -> Option<Self> {
        let &Unrolled {
            direct,
            rest,
            header,
            goes_on,
            ..
        } = unrolled;
        let ways = function.blocks[direct].terminator.successors();
        let copies = graph::reached(function, ways.filter(|&it| it != header), Some(rest));
        let is_one_block = (function.blocks[header].terminator.successors()).any(|it| it == header);
        (is_one_block && copies.len() <= 3 * MOST_COPIES).then_some(())?;
        let mut live = FxHashSet::from_iter(function.result.into_iter().chain([goes_on.register]));
        for (block, data) in function
            .blocks
            .iter()
            .filter(|(it, _)| !copies.contains(it))
        {
            let mut set = FxHashSet::default();
            for each in &data.instructions {
                live.extend(each.reads().filter(|it| !set.contains(it)));
                set.extend(
                    each.results
                        .iter()
                        .filter(|_| each.guard.is_none())
                        .copied(),
                );
            }
            let guard = data.terminator.guard().filter(|_| block != direct);
            live.extend(guard.map(|it| it.register).filter(|it| !set.contains(it)));
        }
        let terms = Terms::default();
        Some(Self {
            function,
            unrolled,
            terms,
            live,
            copies,
        })
    }

    fn code(&self, block: Block) -> &'f [Instruction] {
        &self.function.blocks[block].instructions
    }

    fn after(&mut self, mut run: Run, block: Block) -> Option<Run> {
        let code = self.code(block);
        run.pass(&mut self.terms, code).map(|()| run)
    }

    fn holds(mut self) -> Option<()> {
        let &Unrolled {
            direct,
            rest,
            header,
            ..
        } = self.unrolled;
        self.gains()?;
        let whole = self.after(Run::default(), header)?;
        let copies = self.repeats(Run::default(), &whole)?;
        // The copies before the loop may rely on the constants with which it starts.
        let ending = self.code(direct).rsplit(|each| !can_run(each)).next()?;
        let mut start = Run::default();
        start.pass(&mut self.terms, ending)?;
        let first = self.function.blocks[direct]
            .terminator
            .successors()
            .filter(|&it| it != header);
        let mut waiting = Vec::from_iter(first.map(|block| (block, start.clone())));
        let mut counts = Vec::new();
        for _ in 0..MOST_COPIES * self.copies.len() + 1 {
            let Some((block, run)) = waiting.pop() else {
                break;
            };
            let run = self.after(run, block)?;
            let end = self.function.blocks[block].terminator;
            if block == rest {
                counts.push(self.repeats(start.clone(), &run)?);
            } else {
                end.successors().next()?;
                waiting.extend(end.successors().map(|next| (next, run.clone())));
            }
        }
        counts.sort_unstable();
        let is_entered_only_there = self.function.blocks.iter().all(|(block, data)| {
            block == direct
                || self.copies.contains(&block)
                || !(data.terminator.successors()).any(|it| it == rest || self.copies.contains(&it))
        });
        (waiting.is_empty() && is_entered_only_there && counts.into_iter().eq(1..copies))
            .then_some(())
    }

    /// Whether the loop is the lanes', or has calls that would each be inlined. Any other is better unrolled.
    fn gains(&mut self) -> Option<()> {
        let once = self.after(Run::default(), self.unrolled.rest)?;
        let is_of_lanes = once.written().any(|register| {
            let [old, new] =
                [&Run::default(), &once].map(|it| it.value(&mut self.terms, register.into()));
            old.term == new.term && new.plus != 0 && new.plus % LANES == 0
        });
        (is_of_lanes || once.effects.iter().any(|(opcode, _)| opcode.op == Op::Call)).then_some(())
    }

    /// How often the last copy must follow `run` for that to equal `goal`.
    fn repeats(&mut self, mut run: Run, goal: &Run) -> Option<usize> {
        for count in 1..=MOST_COPIES {
            run = self.after(run, self.unrolled.rest)?;
            let mut written = run
                .written()
                .chain(goal.written())
                .filter(|it| self.live.contains(it));
            let terms = &mut self.terms;
            if run.effects == goal.effects
                && written.all(|it| run.value(terms, it.into()) == goal.value(terms, it.into()))
            {
                return Some(count);
            }
        }
        None
    }
}
