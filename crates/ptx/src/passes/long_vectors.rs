//! Has only the first warp of a longer vector call a routine that was compiled for lanes.
//!
//! A routine exchanges values within one warp. GCC means to give its callers only 32 lanes, but
//! overlooks the call if one to a plain function comes first. So the routine is made to share its
//! loops among 32 lanes, and no others call it. A barrier needs every warp, so a kernel that calls a
//! routine with both a barrier and a `vector` loop is marked as unable to run.

use rustc_hash::FxHashSet;

use crate::analysis::effects::Effects;
use crate::analysis::idioms::{WORKERS, shared_call};
use crate::analysis::listing::Site;
use crate::context::Context;
use crate::edit::{self, Builder};
use crate::facts::Fault;
use crate::ir::{Comparison, Function, Guard, Op, Opcode, Operand, Special, Type};

const WARP: u32 = 32;

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    if context.module.is_kernel(function.symbol) {
        context.shape.vector_length > WARP && narrow_calls(context, function)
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

fn narrow_calls(context: &mut Context, kernel: &mut Function) -> bool {
    let mut calls = FxHashSet::default();
    for (block, data) in &kernel.blocks {
        for (position, call) in data.instructions.iter().enumerate() {
            let Some((levels, _)) = shared_call(&data.instructions[position..]) else {
                continue;
            };
            let effects = context.summaries.of_call(call);
            if effects.has_vector_loop && effects.has_barrier {
                context.facts.fault = Some(Fault::TooManyLanes);
                context.decline(
                    "it calls a routine for 32 lanes, and cannot run without vector_length(32)",
                );
                return false;
            }
            if effects.has_vector_loop || levels & WORKERS == 0 {
                calls.insert(Site { block, position });
            }
        }
    }
    edit::rewrite(kernel, |builder, site, mut instruction| {
        if calls.contains(&site) {
            instruction.guard = Some(first_warp(builder));
        }
        builder.keep(instruction);
    });
    !calls.is_empty()
}

fn first_warp(builder: &mut Builder) -> Guard {
    let lane = builder.value(
        Opcode::new(Op::Mov, Type::U32),
        &[Operand::Special(Special::TidX)],
    );
    Guard {
        register: builder.value(
            Opcode::compare(Comparison::Lt, Type::U32),
            &[lane.into(), Operand::Immediate(WARP.into())],
        ),
        runs_on: true,
    }
}
