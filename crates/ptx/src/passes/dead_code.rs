//! Removes the broadcasts and the arithmetic whose results nothing reads.
//!
//! The driver would remove the arithmetic, but never a shuffle, nor what only a shuffle reads.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;

use crate::analysis::graph;
use crate::analysis::idioms::is_whole_warp_broadcast;
use crate::analysis::listing::Site;
use crate::context::Context;
use crate::edit;
use crate::ir::{Block, Function, Instruction, Register, Terminator};

/// The most bits for the registers that are live at the start of each block.
const MOST_BITS: usize = 1 << 27;
/// The most visits to a block on average, which keeps the time linear.
const MOST_VISITS: usize = 32;

/// A set of registers.
#[derive(Clone, Default, PartialEq)]
struct Live(Vec<u64>);

impl Live {
    fn has(&self, register: Register) -> bool {
        self.0[register.index() / 64] >> (register.index() % 64) & 1 == 1
    }

    fn set(&mut self, register: Register, is_live: bool) {
        let (word, bit) = (&mut self.0[register.index() / 64], register.index() % 64);
        *word = *word & !(1 << bit) | u64::from(is_live) << bit;
    }

    /// Goes back over an instruction, and says whether it is needed.
    fn pass(&mut self, instruction: &Instruction) -> bool {
        let only_computes = instruction.opcode.is_pure() || is_whole_warp_broadcast(instruction);
        if only_computes && !instruction.results.iter().any(|&each| self.has(each)) {
            return false;
        }
        if instruction.guard.is_none() {
            instruction
                .results
                .iter()
                .for_each(|&each| self.set(each, false));
        }
        instruction.reads().for_each(|each| self.set(each, true));
        true
    }
}

/// Runs the pass.
pub fn run(_: &mut Context, function: &mut Function) -> bool {
    if !function.instructions().any(is_whole_warp_broadcast) {
        return false;
    }
    let Some(starts) = live_at_starts(function) else {
        return false;
    };
    let mut dead = FxHashSet::default();
    for (block, data) in &function.blocks {
        let mut live = live_at_end(function, &starts, block);
        let instructions = data.instructions.iter().enumerate().rev();
        dead.extend(
            instructions
                .filter(|(_, each)| !live.pass(each))
                .map(|(position, _)| Site { block, position }),
        );
    }
    !dead.is_empty() && edit::remove(function, |site, _| dead.contains(&site))
}

fn live_at_end(function: &Function, starts: &SecondaryMap<Block, Live>, block: Block) -> Live {
    let mut live = Live(vec![0; function.registers.len().div_ceil(64)]);
    let end = function.blocks[block].terminator;
    for next in end.successors() {
        live.0
            .iter_mut()
            .zip(&starts[next].0)
            .for_each(|(word, more)| *word |= more);
    }
    let read = if end == Terminator::Return {
        function.result
    } else {
        end.guard().map(|it| it.register)
    };
    read.into_iter().for_each(|each| live.set(each, true));
    live
}

fn live_at_starts(function: &Function) -> Option<SecondaryMap<Block, Live>> {
    let count = function.blocks.len();
    (count.saturating_mul(function.registers.len()) <= MOST_BITS).then_some(())?;
    let (predecessors, mut starts) = (
        graph::predecessors(function),
        SecondaryMap::<Block, Live>::new(),
    );
    let mut is_stale = vec![true; count];
    for _ in 0..MOST_VISITS {
        for block in function.blocks.keys().rev() {
            if !std::mem::take(&mut is_stale[block.index()]) {
                continue;
            }
            let mut live = live_at_end(function, &starts, block);
            function.blocks[block]
                .instructions
                .iter()
                .rev()
                .for_each(|each| _ = live.pass(each));
            if starts[block] != live {
                starts[block] = live;
                predecessors[block]
                    .iter()
                    .for_each(|each| is_stale[each.index()] = true);
            }
        }
        if !is_stale.contains(&true) {
            return Some(starts);
        }
    }
    None
}
