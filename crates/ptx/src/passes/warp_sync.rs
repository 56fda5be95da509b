//! Makes PTX from before version 6.0, which GCC 11 writes, wait for the lanes of a warp.
//!
//! That code counts on lanes meeting again by themselves after a branch. Since Volta they need not,
//! and it then traps or shuffles stale values. Where they do meet, the waits change nothing.

use crate::analysis::idioms::{ALL_LANES, lane_barrier};
use crate::analysis::old_code::{FIRST_VERSION, is_check};
use crate::context::Context;
use crate::edit;
use crate::ir::{Function, Instruction, Modifier, Op, Operand};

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
