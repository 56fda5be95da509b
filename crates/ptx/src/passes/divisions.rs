//! Computes a remainder from the quotient of the same operands, as each level of `collapse` needs both.
//!
//! A division is dozens of instructions, and the driver does not share them between the two.

use crate::context::Context;
use crate::edit::{self, Builder};
use crate::ir::{Function, Instruction, Modifier, Op, Opcode, Operand, Register};

/// The most quotients that are remembered, which keeps the time linear.
const MOST_KNOWN: usize = 8;

/// A quotient in a register that nothing else sets.
struct Quotient {
    opcode: Opcode,
    operands: [Operand; 2],
    value: Register,
}

/// Runs the pass.
pub fn run(_: &mut Context, function: &mut Function) -> bool {
    let has = |op| {
        function
            .instructions()
            .any(|each| each.op() == op && operands(each).is_some())
    };
    if !has(Op::Rem) || !has(Op::Div) {
        return false;
    }
    let mut known = Vec::new();
    edit::rewrite(function, |builder, site, instruction| {
        if site.position == 0 {
            known.clear();
        }
        let results = instruction.results.clone();
        match operands(&instruction) {
            Some(operands) => replace(builder, &instruction, operands, &mut known),
            None => builder.keep(instruction),
        }
        known.retain(|it| {
            !results
                .iter()
                .any(|&each| it.operands.contains(&each.into()))
        });
    });
    true
}

/// Those of an integer division or remainder by a variable. The driver has better ways with a constant.
fn operands(instruction: &Instruction) -> Option<[Operand; 2]> {
    let divides =
        matches!(instruction.op(), Op::Div | Op::Rem) && !instruction.opcode.ty.is_float();
    match instruction.sources[..] {
        [left, right @ Operand::Register(_)] if divides && instruction.guard.is_none() => {
            Some([left, right])
        }
        _ => None,
    }
}

fn replace(
    builder: &mut Builder,
    instruction: &Instruction,
    operands: [Operand; 2],
    known: &mut Vec<Quotient>,
) {
    let (ty, result) = (instruction.opcode.ty, instruction.results[0]);
    let opcode = Opcode::new(Op::Div, ty);
    let earlier = known
        .iter()
        .find(|it| (it.opcode, it.operands) == (opcode, operands));
    let quotient = earlier.map(|it| it.value).unwrap_or_else(|| {
        let value = builder.value(opcode, &operands);
        known.insert(
            0,
            Quotient {
                opcode,
                operands,
                value,
            },
        );
        known.truncate(MOST_KNOWN);
        value
    });
    if instruction.op() == Op::Div {
        return builder.copy(result, quotient.into());
    }
    let product = builder.value(
        Opcode::new(Op::Mul, ty).with(Modifier::Lo),
        &[quotient.into(), operands[1]],
    );
    builder.emit(
        Opcode::new(Op::Sub, ty),
        &[result],
        &[operands[0], product.into()],
    );
}
