//! `setp` and `set`.

use acc_ptx::ir::{Comparison, Modifier, Op, Opcode, Type};

use super::float::Float;
use super::operands::{Compute, Operands, Width};

/// The four ways in which two values can stand, as bits of a set.
const LESS: u64 = 1;
const EQUAL: u64 = 2;
const GREATER: u64 = 4;
const UNORDERED: u64 = 8;

fn accepted(comparison: Comparison) -> u64 {
    match comparison {
        Comparison::Eq => EQUAL,
        Comparison::Ne => LESS | GREATER,
        Comparison::Lt => LESS,
        Comparison::Le => LESS | EQUAL,
        Comparison::Gt => GREATER,
        Comparison::Ge => GREATER | EQUAL,
        Comparison::Equ => UNORDERED | EQUAL,
        Comparison::Neu => UNORDERED | LESS | GREATER,
        Comparison::Ltu => UNORDERED | LESS,
        Comparison::Leu => UNORDERED | LESS | EQUAL,
        Comparison::Gtu => UNORDERED | GREATER,
        Comparison::Geu => UNORDERED | GREATER | EQUAL,
        Comparison::Num => LESS | EQUAL | GREATER,
        Comparison::Nan => UNORDERED,
    }
}

#[inline(always)]
fn relation<T: PartialOrd>(a: T, b: T) -> u64 {
    let ordered =
        (u64::from(a < b) * LESS) | (u64::from(a == b) * EQUAL) | (u64::from(a > b) * GREATER);
    if ordered == 0 { UNORDERED } else { ordered }
}

/// The second result of `setp` `is_opposite`.
pub fn compute(opcode: Opcode, is_opposite: bool, operands: Operands<'_>) -> Option<Compute> {
    let width = Width::of(opcode.ty);
    match opcode.ty {
        Type::F16 => None,
        Type::F32 if opcode.has(Modifier::Ftz) => {
            let read = |bits| f32::read(f32::flush(bits));
            by(opcode, is_opposite, operands, move |a, b| {
                relation(read(a), read(b))
            })
        }
        Type::F32 => by(opcode, is_opposite, operands, |a, b| {
            relation(f32::read(a), f32::read(b))
        }),
        Type::F64 => by(opcode, is_opposite, operands, |a, b| {
            relation(f64::read(a), f64::read(b))
        }),
        _ => by(opcode, is_opposite, operands, move |a, b| {
            relation(width.rank(a), width.rank(b))
        }),
    }
}

fn by(
    opcode: Opcode,
    is_opposite: bool,
    operands: Operands<'_>,
    relation: impl Fn(u64, u64) -> u64 + Send + Sync + 'static,
) -> Option<Compute> {
    let accepted = accepted(opcode.comparison?);
    let accepted = if is_opposite { !accepted } else { accepted };
    let truth = match (opcode.op, opcode.to) {
        (Op::Set, Type::F32) => 1f32.bits(),
        _ => u64::MAX,
    };
    let holds = move |a, b| relation(a, b) & accepted != 0;
    if operands.from.len() == 2 {
        return operands.map(move |[a, b]| if holds(a, b) { truth } else { 0 });
    }
    let combine: fn(bool, bool) -> bool = if opcode.has(Modifier::And) {
        |a, b| a & b
    } else if opcode.has(Modifier::Or) {
        |a, b| a | b
    } else {
        |a, b| a ^ b
    };
    operands.map(move |[a, b, c]| {
        if combine(holds(a, b), c & 1 != 0) {
            truth
        } else {
            0
        }
    })
}
