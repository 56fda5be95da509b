//! Lets only the first gang store in code that all gangs run alike after their loop, if that code updates memory.
//!
//! GCC can split the last iteration off a loop in `kernels`, and have every gang run it, so that
//! `a(n) = a(n) + 1` counts many times. Such gangs race. The code uses nothing that differs among them,
//! so its result is now that of one outcome of the race: the one in which they all keep step.
//! Where that cannot be shown, the kernel gets one gang.

use rustc_hash::FxHashSet;

use crate::analysis::effects::Effects;
use crate::analysis::gang_tails::{self, GANG, Tail};
use crate::analysis::listing::Listing;
use crate::context::Context;
use crate::edit;
use crate::ir::{
    Comparison, Function, Guard, Instruction, Linkage, Op, Opcode, Operand, ParameterType, Type,
};

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    // GCC's `kernels` use neither workers nor lanes.
    if !context.module.is_kernel(function.symbol)
        || function.forks()
        || Effects::of_own_code(&context.module, function).uses_block
    {
        return false;
    }
    let listing = Listing::new(&context.module, function);
    let Some(tail) = gang_tails::find(&listing).filter(|it| races(&listing, it)) else {
        return false;
    };
    if !tail.is_alike || !code(&listing, &tail).all(|each| can_be_left_to_one(&listing, each)) {
        context.facts.needs_one_gang = true;
        context
            .decline("it gets one gang, since all would update the same memory after their loop");
        return false;
    }
    edit::rewrite(function, |builder, site, mut instruction| {
        if instruction.op() == Op::St && tail.blocks.contains(&site.block) {
            let gang = builder.value(Opcode::new(Op::Mov, Type::U32), &[GANG]);
            let is_first = Opcode::compare(Comparison::Eq, Type::U32);
            instruction.guard = Some(Guard {
                register: builder.value(is_first, &[gang.into(), Operand::Immediate(0)]),
                runs_on: true,
            });
        }
        builder.keep(instruction);
    });
    true
}

fn code<'f>(listing: &Listing<'f>, tail: &Tail) -> impl Iterator<Item = &'f Instruction> {
    let blocks = &listing.function.blocks;
    (tail.blocks.iter()).flat_map(|&block| &blocks[block].instructions)
}

/// Whether the tail stores to an address from which it has loaded, and holds no lock.
fn races(listing: &Listing, tail: &Tail) -> bool {
    let mut loaded = FxHashSet::default();
    let mut shared = code(listing, tail).filter(|each| listing.slot(each).is_none());
    shared.any(|each| {
        loaded.extend(each.address().filter(|_| each.op() == Op::Ld));
        each.op() == Op::St && each.address().is_some_and(|it| loaded.contains(&it))
    }) && !code(listing, tail).any(|each| each.op() == Op::Atom)
}

/// Whether an instruction has no effect but a plain store. The frame could hold a gang's own values.
fn can_be_left_to_one(listing: &Listing, instruction: &Instruction) -> bool {
    let is_maths = |callee| {
        let is_number = |it: &ParameterType| matches!(it, ParameterType::Scalar(ty) if ty.bits() < 64 || ty.is_float());
        let signature = listing.module.signature(callee);
        listing.module.symbols[callee].linkage == Linkage::Extern
            && signature.is_some_and(|it| {
                it.result.is_some_and(Type::is_float) && it.parameters.iter().all(is_number)
            })
    };
    listing.slot(instruction).is_none()
        && match instruction.op() {
            Op::St => instruction.guard.is_none(),
            Op::Call => instruction.callee().is_some_and(is_maths),
            op => op != Op::Red,
        }
}
