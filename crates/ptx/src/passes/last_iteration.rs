//! Lets only the first gang store in code that all gangs run alike after their loop, if that code updates memory.
//!
//! GCC can split the last iteration off a loop in `kernels`, and have every gang run it, so that
//! `a(n) = a(n) + 1` counts many times. Such gangs race. The code uses nothing that differs among them,
//! so its result is now that of one outcome of the race: the one in which they all keep step.

use std::collections::BTreeSet;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

use crate::analysis::effects::Effects;
use crate::analysis::graph;
use crate::context::Context;
use crate::edit;
use crate::ir::{
    Block, Comparison, Function, Guard, Instruction, Op, Opcode, Operand, Register, Special, Type,
};

const GANG: Operand = Operand::Special(Special::CtaidX);

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    // A frame or shared memory could carry a gang's own values out of the loop. GCC's `kernels` have neither.
    let is_plain = || {
        function.locals.is_empty()
            && !function.instructions().any(|each| each.opcode.is_mark())
            && !Effects::of_own_code(&context.module, function).uses_block
    };
    let tail = (context.module.is_kernel(function.symbol) && is_plain()).then(|| tail(function));
    let Some(tail) = tail.flatten().filter(|it| updates_memory(function, it)) else {
        return false;
    };
    edit::rewrite(function, |builder, site, mut instruction| {
        if instruction.op() == Op::St && tail.contains(&site.block) {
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

/// The blocks that follow the gangs' loop, if all gangs do the same in them, and only by plain stores.
fn tail(function: &Function) -> Option<BTreeSet<Block>> {
    let mut own = EntitySet::<Register>::new();
    let is_own = |own: &EntitySet<Register>, each: &Instruction| {
        each.sources.contains(&GANG) || each.reads().any(|it| own.contains(it))
    };
    let (parting, data) = function.blocks.iter().find(|(_, data)| {
        for each in &data.instructions {
            if is_own(&own, each) {
                each.results.iter().for_each(|&it| _ = own.insert(it));
            }
        }
        (data.terminator.guard()).is_some_and(|guard| own.contains(guard.register))
    })?;
    let meeting = graph::post_dominators(function, &graph::predecessors(function))[parting]?;
    let apart = graph::reached(function, data.terminator.successors(), Some(meeting));
    for each in (apart.iter()).flat_map(|&block| &function.blocks[block].instructions) {
        each.results.iter().for_each(|&it| _ = own.insert(it));
    }
    let tail = graph::reached(function, [meeting], None);
    let is_alike = |&block: &Block| {
        let data = &function.blocks[block];
        let is_harmless = |each: &Instruction| match each.op() {
            Op::St => each.guard.is_none(),
            op => !matches!(op, Op::Atom | Op::Red | Op::Call),
        };
        !(data.terminator.guard()).is_some_and(|guard| own.contains(guard.register))
            && (data.instructions.iter()).all(|each| is_harmless(each) && !is_own(&own, each))
    };
    tail.iter().all(is_alike).then_some(tail)
}

/// Whether these blocks store to an address from which they have loaded.
fn updates_memory(function: &Function, blocks: &BTreeSet<Block>) -> bool {
    let mut loaded = FxHashSet::default();
    let mut instructions = (blocks.iter()).flat_map(|&block| &function.blocks[block].instructions);
    instructions.any(|each| {
        loaded.extend(each.address().filter(|_| each.op() == Op::Ld));
        each.op() == Op::St && each.address().is_some_and(|it| loaded.contains(&it))
    })
}
