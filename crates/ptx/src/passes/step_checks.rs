//! Stops a kernel whose loop's step, times its threads, overflows the 32 bits in which GCC shares the loop out.
//!
//! The runtime launches few enough gangs for any step that it knows. This is for one that only the
//! device knows. Where nothing overflows, nothing changes.

use crate::analysis::flow::Flow;
use crate::analysis::gang_loops;
use crate::analysis::listing::Listing;
use crate::context::Context;
use crate::edit::{self, Builder};
use crate::ir::{Comparison, Function, Guard, Instruction, Modifier, Op, Opcode, Operand, Type};

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    if !context.facts.gang_loops.has_open_step() {
        return false;
    }
    let listing = Listing::new(&context.module, function);
    let sites = gang_loops::arithmetic(&Flow::new(&listing));
    edit::rewrite(function, |builder, site, instruction| {
        if sites.contains(&site)
            && instruction.guard.is_none()
            && let Some(exact) = exact_result(builder, &instruction)
        {
            context.facts.checks_steps = true;
            trap_unless_it_fits(builder, exact);
        }
        builder.keep(instruction);
    });
    context.facts.checks_steps
}

/// The product that an instruction forms, in 64 bits. For the division, it is the sum that it divides.
fn exact_result(builder: &mut Builder, instruction: &Instruction) -> Option<Operand> {
    let opcode = instruction.opcode;
    let is_narrow = matches!(opcode.ty, Type::U32 | Type::S32 | Type::B32);
    (is_narrow && opcode.modifiers.iter().all(|it| it == Modifier::Lo)).then_some(())?;
    let mut value = |opcode, sources: &[Operand]| Operand::from(builder.value(opcode, sources));
    let wide = |op| Opcode::new(op, Type::S32).with(Modifier::Wide);
    match (opcode.op, &instruction.sources[..]) {
        (Op::Mul | Op::Mad, &[left, right, ..]) => Some(value(wide(Op::Mul), &[left, right])),
        (Op::Shl, &[left, Operand::Immediate(by @ ..31)]) => {
            Some(value(wide(Op::Mul), &[left, Operand::Immediate(1 << by)]))
        }
        (Op::Div, &[dividend, divisor]) if opcode.ty == Type::S32 => {
            let last = value(Opcode::new(Op::Sub, Type::S32), &[dividend, divisor]);
            let last = value(Opcode::convert(Type::S64, Type::S32), &[last]);
            Some(value(
                wide(Op::Mad),
                &[divisor, Operand::Immediate(1), last],
            ))
        }
        _ => None,
    }
}

fn trap_unless_it_fits(builder: &mut Builder, exact: Operand) {
    let low = builder.value(Opcode::convert(Type::U32, Type::U64), &[exact]);
    let kept = builder.value(Opcode::convert(Type::S64, Type::S32), &[low.into()]);
    let differs = Opcode::compare(Comparison::Ne, Type::S64);
    builder.guard = Some(Guard {
        register: builder.value(differs, &[exact, kept.into()]),
        runs_on: true,
    });
    builder.emit(Opcode::new(Op::Trap, Type::B32), &[], &[]);
    builder.guard = None;
}
