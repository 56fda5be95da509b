//! Lets one block of threads hold several gangs, each a warp or a single thread.
//!
//! A multiprocessor takes only half as many blocks as it could run warps, and a kernel with `gang`
//! loops alone works on one lane in 32. Gangs are independent, so they may share a block if they use
//! nothing that belongs to one. They may share a warp if, besides, none can wait for another.

use crate::analysis::effects::Effects;
use crate::analysis::idioms::{ALL_LANES, is_lane_barrier, is_warp_check, is_whole_warp_broadcast};
use crate::analysis::listing::Listing;
use crate::context::Context;
use crate::edit::{self, Builder};
use crate::facts::Packing;
use crate::ir::Special::{CtaidX, NctaidX, NtidX, NtidY, TidX, TidY};
use crate::ir::{Function, Instruction, Modifier, Op, Opcode, Operand, Special, Terminator, Type};
use crate::options::Shape;

const ONE_WARP: Shape = Shape {
    workers: 1,
    vector_length: 32,
};

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    if context.shape != ONE_WARP || !context.lanes_rejoin {
        return false;
    }
    let knows_its_gang = function
        .instructions()
        .any(|each| special(each) == Some(CtaidX));
    let forks = function.forks();
    let obstacle = obstacle_to_warps(context, function);
    let for_threads = || obstacle.or_else(|| obstacle_to_threads(context, function));
    let packing = match (if forks { obstacle } else { for_threads() }, forks) {
        (None, false) => Packing::Threads,
        _ if !knows_its_gang => return false,
        (None, true) => Packing::Warps,
        (Some(reason), _) => {
            context.decline(reason);
            if obstacle.is_some() {
                return false;
            }
            Packing::Warps
        }
    };
    edit::rewrite(function, |builder, _, instruction| {
        renumber(builder, instruction, packing)
    });
    for block in function
        .blocks
        .values_mut()
        .filter(|_| packing == Packing::Threads)
    {
        if let Terminator::Branch { is_uniform, .. } = &mut block.terminator {
            *is_uniform = false;
        }
    }
    context.facts.packing = packing;
    true
}

fn special(instruction: &Instruction) -> Option<Special> {
    instruction.sources.iter().find_map(|each| match *each {
        Operand::Special(special) => Some(special),
        _ => None,
    })
}

fn obstacle_to_warps(context: &Context, function: &Function) -> Option<&'static str> {
    let is_odd = |each: &Instruction| {
        special(each).is_some() && each.opcode != Opcode::new(Op::Mov, Type::U32)
    };
    if context.summaries.of(&context.module, function).uses_block {
        Some("its gangs use shared memory or a barrier")
    } else if context.summaries.of_callees(function).knows_its_place
        || function.instructions().any(is_odd)
    {
        Some("a routine or inline assembly may ask for the number of its gang")
    } else {
        None
    }
}

/// What keeps lane 0 from running as a gang by itself, in a kernel that never forks.
fn obstacle_to_threads(context: &Context, function: &Function) -> Option<&'static str> {
    let listing = Listing::new(&context.module, function);
    let read = function.read_registers();
    let mut effects = context.summaries.of_callees(function);
    for (index, step) in listing.numbered() {
        let is_gccs = is_whole_warp_broadcast(step) || is_lane_barrier(step) || is_warp_check(step);
        let is_idle_test = || {
            let test = listing.at(index + 1);
            test.results
                .first()
                .is_some_and(|&it| listing.idle_test(it) == Some(TidX))
                && test.sources[0] == step.results[0].into()
        };
        let is_unseen = step.op() == Op::Atom && !read.contains(step.results[0]);
        if !(is_gccs || is_unseen || special(step) == Some(TidX) && is_idle_test()) {
            effects = effects | Effects::of(&context.module, function, step);
        }
    }
    if effects.may_wait {
        Some(
            "its gangs get a warp each, since one may wait for another, as in a lock or a library's call",
        )
    } else if effects.uses_lanes {
        Some("its gangs get a warp each, since it tells lanes apart")
    } else {
        None
    }
}

fn renumber(builder: &mut Builder, instruction: Instruction, packing: Packing) {
    let is_alone = packing == Packing::Threads;
    let (index, count) = if is_alone {
        (TidX, NtidX)
    } else {
        (TidY, NtidY)
    };
    let mut read = |special| {
        builder
            .value(
                Opcode::new(Op::Mov, Type::U32),
                &[Operand::Special(special)],
            )
            .into()
    };
    let (op, sources) = match special(&instruction) {
        Some(CtaidX) => (Op::Mad, vec![read(CtaidX), read(count), read(index)]),
        Some(NctaidX) => (Op::Mul, vec![read(NctaidX), read(count)]),
        Some(TidY) => return builder.copy(instruction.results[0], Operand::Immediate(0)),
        Some(NtidY) => return builder.copy(instruction.results[0], Operand::Immediate(1)),
        _ if !is_alone => return builder.keep(instruction),
        Some(TidX) => return builder.copy(instruction.results[0], Operand::Immediate(0)),
        _ if is_warp_check(&instruction) => return builder.copy(instruction.results[0], ALL_LANES),
        _ if is_whole_warp_broadcast(&instruction) || is_lane_barrier(&instruction) => return,
        _ => return builder.keep(instruction),
    };
    builder.emit(
        Opcode::new(op, Type::U32).with(Modifier::Lo),
        &instruction.results,
        &sources,
    );
}
