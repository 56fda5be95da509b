//! Makes PTX from before version 6.0, which GCC 11 writes, wait for the lanes of a warp.
//!
//! That code counts on lanes meeting again by themselves after a branch. Since Volta they need not,
//! and it then traps or shuffles stale values. Where they do meet, the waits change nothing.

use crate::analysis::idioms::{ALL_LANES, lane_barrier};
use crate::context::Context;
use crate::edit;
use crate::ir::{Function, Instruction, Modifier, Module, Op, Operand};

/// The first version that can synchronise a warp.
pub const FIRST_VERSION: (u32, u32) = (6, 0);

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    if !context.is_old {
        return false;
    }
    let mut is_changed = false;
    for block in function.blocks.values_mut() {
        for at in 0..block.instructions.len() {
            if is_whole_warp_shuffle(&block.instructions[at]) || is_check(&block.instructions[at..])
            {
                let instruction = &mut block.instructions[at];
                instruction.opcode = instruction.opcode.with(Modifier::Sync);
                instruction.sources.push(ALL_LANES);
                is_changed = true;
            }
        }
    }
    edit::rewrite(function, |builder, _, instruction| {
        if instruction.op() == Op::Bar
            && instruction.opcode.has(Modifier::Sync)
            && instruction.guard.is_none()
        {
            builder.keep(lane_barrier());
            is_changed = true;
        }
        builder.keep(instruction);
    });
    if is_changed {
        context.module.version = context.module.version.max(FIRST_VERSION);
    }
    is_changed
}

/// Whether, after this pass, the other lanes wait at the end of all code that lane 0 runs alone.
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

fn is_whole_warp_shuffle(instruction: &Instruction) -> bool {
    let opcode = instruction.opcode;
    opcode.op == Op::Shfl
        && (opcode.has(Modifier::Idx) || opcode.has(Modifier::Down))
        && instruction.guard.is_none()
        && matches!(
            instruction.sources[..],
            [_, Operand::Immediate(_), Operand::Immediate(31)]
        )
}

/// Whether `instructions` start with GCC's check that the warp is whole: a vote, a test and a trap.
///
/// GCC 12's test takes two instructions. Without the trap, the vote is how hand-written code learns
/// which lanes are there.
fn is_check(instructions: &[Instruction]) -> bool {
    let vote = &instructions[0];
    is_ballot(vote)
        && vote.guard.is_none()
        && vote.sources[..] == [Operand::Immediate(1)]
        && instructions
            .iter()
            .take(4)
            .any(|each| each.op() == Op::Trap)
}
