//! Makes cheaper the integer divisions by a variable, of which each level of `collapse` has two.
//!
//! A remainder comes from the quotient of the same operands, as the driver shares nothing between
//! the two. A division of 64 bits is slow, so it is made only where an operand needs more than 32.
//! Otherwise the quotient comes from the divisor's reciprocal, which is set wherever the divisor is.

use std::collections::BTreeMap;

use crate::context::Context;
use crate::edit::{self, Builder};
use crate::ir::{
    Comparison, Function, Guard, Instruction, Modifier, Op, Opcode, Operand, Register, Symbol, Type,
};

/// The most quotients that are remembered, which keeps the time linear.
const MOST_KNOWN: usize = 8;

const QUOTIENT: &str = "__acc_rs_inline_quotient";
const QUOTIENT_TEXT: &str = include_str!("../../../../kernels/quotient.ptx");

/// A quotient in a register that nothing else sets.
struct Quotient {
    opcode: Opcode,
    operands: [Operand; 2],
    value: Register,
}

/// For each divisor of 64 bits, the register that holds `u32::MAX` divided by its low half.
type Reciprocals = BTreeMap<Register, Register>;

/// What the divisions of 64 bits use.
struct Wide {
    reciprocals: Reciprocals,
    /// Our function for large unsigned operands.
    unsigned: Option<Symbol>,
}

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    let divisions = || function.instructions().filter(|it| operands(it).is_some());
    let has = |op| divisions().any(|each| each.op() == op);
    let of_64_bits = divisions().filter(|each| each.opcode.ty.bits() == 64);
    let divisors: Vec<_> = of_64_bits
        .filter_map(|it| it.sources[1].register())
        .collect();
    if divisors.is_empty() && !(has(Op::Rem) && has(Op::Div)) {
        return false;
    }
    let is_unsigned = |each: &Instruction| each.opcode.ty == Type::U64;
    let mut wide = Wide {
        reciprocals: Reciprocals::new(),
        unsigned: (divisions().any(is_unsigned) && context.has_bounded_stack(function))
            .then(|| context.import_text(QUOTIENT, || QUOTIENT_TEXT.into()))
            .flatten(),
    };
    for divisor in divisors {
        let new = || function.add_register(Type::U32);
        wide.reciprocals.entry(divisor).or_insert_with(new);
    }
    let mut known = Vec::new();
    edit::rewrite(function, |builder, site, instruction| {
        if site.position == 0 {
            known.clear();
        }
        let results = instruction.results.clone();
        match operands(&instruction) {
            Some(operands) => replace(builder, &instruction, operands, &mut known, &wide),
            None => builder.keep(instruction),
        }
        for &result in &results {
            for each in set_reciprocal(result, &wide.reciprocals) {
                builder.keep(each);
            }
            known.retain(|it| !it.operands.contains(&result.into()));
        }
    });
    let parameters = function.parameters.iter().filter_map(|it| it.register());
    let first: Vec<_> = parameters
        .flat_map(|it| set_reciprocal(it, &wide.reciprocals))
        .collect();
    function.blocks[Function::ENTRY]
        .instructions
        .splice(..0, first);
    true
}

/// What must follow where `register` is set. A division by 0 does not trap.
fn set_reciprocal(
    register: Register,
    reciprocals: &Reciprocals,
) -> impl Iterator<Item = Instruction> + use<> {
    reciprocals
        .get(&register)
        .copied()
        .into_iter()
        .flat_map(move |to| {
            let most = Operand::Immediate(u32::MAX.into());
            [
                Instruction::new(
                    Opcode::convert(Type::U32, Type::U64),
                    &[to],
                    &[register.into()],
                ),
                Instruction::new(Opcode::new(Op::Div, Type::U32), &[to], &[most, to.into()]),
            ]
        })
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
    wide: &Wide,
) {
    let (ty, result) = (instruction.opcode.ty, instruction.results[0]);
    let opcode = Opcode::new(Op::Div, ty);
    let earlier = known
        .iter()
        .find(|it| (it.opcode, it.operands) == (opcode, operands));
    let quotient = earlier.map(|it| it.value).unwrap_or_else(|| {
        let value = match operands[1]
            .register()
            .and_then(|it| wide.reciprocals.get(&it))
        {
            Some(&reciprocal) => divide_wide(builder, opcode, operands, reciprocal, wide.unsigned),
            None => builder.value(opcode, &operands),
        };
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

/// Gives the quotient. Operands with no high bits are not negative, so the sign does not matter for them.
///
/// The reciprocal is short of `2^32 / divisor` by at most 1, so the estimate is too.
fn divide_wide(
    builder: &mut Builder,
    opcode: Opcode,
    operands: [Operand; 2],
    reciprocal: Register,
    unsigned: Option<Symbol>,
) -> Register {
    let mut value = |opcode, sources: &[Operand]| Operand::from(builder.value(opcode, sources));
    let narrow = |op| Opcode::new(op, Type::U32);
    let [dividend, divisor] =
        operands.map(|it| value(Opcode::convert(Type::U32, Type::U64), &[it]));
    let estimate = value(
        narrow(Op::Mul).with(Modifier::Hi),
        &[dividend, reciprocal.into()],
    );
    let taken = value(narrow(Op::Mul).with(Modifier::Lo), &[estimate, divisor]);
    let rest = value(narrow(Op::Sub), &[dividend, taken]);
    let is_short = value(Opcode::compare(Comparison::Ge, Type::U32), &[rest, divisor]);
    let next = value(narrow(Op::Add), &[estimate, Operand::Immediate(1)]);
    let exact = value(narrow(Op::Selp), &[next, estimate, is_short]);
    let either = value(Opcode::new(Op::Or, Type::B64), &operands);

    let quotient = builder.value(Opcode::convert(Type::U64, Type::U32), &[exact]);
    let is_wide = builder.value(
        Opcode::compare(Comparison::Gt, Type::U64),
        &[either, Operand::Immediate(u32::MAX.into())],
    );
    builder.guard = Some(Guard {
        register: is_wide,
        runs_on: true,
    });
    match unsigned.filter(|_| opcode.ty == Type::U64) {
        Some(own) => {
            let sources = [Operand::Symbol(own), operands[0], operands[1]];
            builder.emit(Opcode::new(Op::Call, Type::B32), &[quotient], &sources);
        }
        None => builder.emit(opcode, &[quotient], &operands),
    }
    builder.guard = None;
    quotient
}
