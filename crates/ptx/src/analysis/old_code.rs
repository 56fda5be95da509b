//! Recognises PTX from before version 6.0, and the places where its lanes are meant to meet.

use crate::ir::{Function, Instruction, Modifier, Module, Op, Operand};

/// The first version that can synchronise a warp.
pub const FIRST_VERSION: (u32, u32) = (6, 0);

/// Whether, after the pass `warp_sync`, the other lanes wait at the end of all code that lane 0 runs alone.
///
/// Only GCC's check marks those places, and not every build of GCC writes it.
pub fn lanes_will_rejoin(module: &Module, functions: &[Function]) -> bool {
    let blocks = functions.iter().flat_map(|each| each.blocks.values());
    let tails =
        blocks.flat_map(|each| (0..each.instructions.len()).map(|at| &each.instructions[at..]));
    let mut votes = tails.filter(|tail| is_ballot(&tail[0])).peekable();
    votes.peek().is_some()
        && votes.all(is_check)
        && !module
            .unparsed
            .iter()
            .any(|each| each.text.contains("vote.ballot"))
}

fn is_ballot(instruction: &Instruction) -> bool {
    instruction.op() == Op::Vote && instruction.opcode.has(Modifier::Ballot)
}

/// Whether `instructions` start with GCC's check that the warp is whole: a vote, a test and a trap.
///
/// GCC 12's test takes two instructions. Without the trap, the vote is how hand-written code learns
/// which lanes are there.
pub fn is_check(instructions: &[Instruction]) -> bool {
    let vote = &instructions[0];
    is_ballot(vote)
        && vote.guard.is_none()
        && vote.sources[..] == [Operand::Immediate(1)]
        && instructions
            .iter()
            .take(4)
            .any(|each| each.op() == Op::Trap)
}
