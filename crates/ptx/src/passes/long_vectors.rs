//! Has only the first warp of a longer vector call a routine with a `vector` loop.
//!
//! A routine exchanges values within one warp. GCC means to give its callers only 32 lanes, but
//! overlooks the call if one to a plain function comes first. So the routine is made to share its
//! loop among 32 lanes, and no others call it. The barriers of a `worker` or `gang` routine need every
//! warp, so a kernel that calls one is marked as unable to run.

use crate::analysis::effects::Effects;
use crate::analysis::idioms::after_call_by_workers;
use crate::context::Context;
use crate::edit;
use crate::ir::{
    BlockData, Comparison, Function, Guard, Instruction, Op, Opcode, Operand, Special, Type,
};

const WARP: u32 = 32;

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    if context.module.is_kernel(function.symbol) {
        narrow_calls(context, function)
    } else {
        Effects::of_own_code(&context.module, function).has_vector_loop && count_one_warp(function)
    }
}

fn count_one_warp(routine: &mut Function) -> bool {
    let instructions = (routine.blocks.values_mut()).flat_map(|block| &mut block.instructions);
    let sources = instructions.flat_map(|each| &mut each.sources);
    let mut is_changed = false;
    for length in sources.filter(|it| **it == Operand::Special(Special::NtidX)) {
        (*length, is_changed) = (Operand::Immediate(WARP.into()), true);
    }
    is_changed
}

fn narrow_calls(context: &mut Context, function: &mut Function) -> bool {
    let summaries = &context.summaries;
    let is_narrow = |each: &Instruction| {
        each.op() == Op::Call && each.guard.is_none() && summaries.of_call(each).has_vector_loop
    };
    if context.shape.vector_length <= WARP || !function.instructions().any(is_narrow) {
        return false;
    }
    let needs_all = |block: &BlockData| {
        let all = &block.instructions;
        (0..all.len()).any(|at| is_narrow(&all[at]) && after_call_by_workers(&all[at..]).is_some())
    };
    if function.blocks.values().any(needs_all) {
        context.facts.is_too_wide = true;
        return false;
    }
    edit::rewrite(function, |builder, _, mut instruction| {
        if is_narrow(&instruction) {
            let lane = builder.value(
                Opcode::new(Op::Mov, Type::U32),
                &[Operand::Special(Special::TidX)],
            );
            instruction.guard = Some(Guard {
                register: builder.value(
                    Opcode::compare(Comparison::Lt, Type::U32),
                    &[lane.into(), Operand::Immediate(WARP.into())],
                ),
                runs_on: true,
            });
        }
        builder.keep(instruction);
    });
    true
}
