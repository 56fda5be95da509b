//! Sums, products and quotients of integers.

use acc_ptx::ir::{Modifier, Op, Opcode};

use super::operands::{Compute, Operands, Width};

pub fn compute(opcode: Opcode, is_carry: bool, operands: Operands<'_>) -> Option<Compute> {
    let (width, bits) = (Width::of(opcode.ty), opcode.ty.bits());
    if opcode.has(Modifier::Cc) || matches!(opcode.op, Op::Addc | Op::Subc | Op::Madc) {
        return with_carry(opcode, is_carry, operands);
    }
    let wide = move |a, b| width.extend(a).wrapping_mul(width.extend(b));
    let high = move |a, b| high_half(width, bits, a, b);
    let (is_high, is_wide) = (opcode.has(Modifier::Hi), opcode.has(Modifier::Wide));
    match opcode.op {
        Op::Add if opcode.has(Modifier::Sat) => {
            operands.map(move |[a, b]| width.clamp(width.exact(a) + width.exact(b)))
        }
        Op::Sub if opcode.has(Modifier::Sat) => {
            operands.map(move |[a, b]| width.clamp(width.exact(a) - width.exact(b)))
        }
        _ if opcode.has(Modifier::Sat) => None,
        Op::Add => operands.map(|[a, b]| a.wrapping_add(b)),
        Op::Sub => operands.map(|[a, b]| a.wrapping_sub(b)),
        Op::Neg => operands.map(|[a]| a.wrapping_neg()),
        Op::Abs => operands.map(move |[a]| width.extend(a).cast_signed().unsigned_abs()),
        Op::Min => operands.map(move |[a, b]| if width.rank(a) < width.rank(b) { a } else { b }),
        Op::Max => operands.map(move |[a, b]| if width.rank(a) > width.rank(b) { a } else { b }),
        Op::Mul if is_high => operands.map(move |[a, b]| high(a, b)),
        Op::Mul if is_wide => operands.map(move |[a, b]| wide(a, b)),
        Op::Mul => operands.map(|[a, b]| a.wrapping_mul(b)),
        Op::Mad if is_high => operands.map(move |[a, b, c]| high(a, b).wrapping_add(c)),
        Op::Mad if is_wide => operands.map(move |[a, b, c]| wide(a, b).wrapping_add(c)),
        Op::Mad => operands.map(|[a, b, c]| a.wrapping_mul(b).wrapping_add(c)),
        Op::Div => operands.map(move |[a, b]| divide(width, a, b).0),
        Op::Rem => operands.map(move |[a, b]| divide(width, a, b).1),
        _ => None,
    }
}

fn high_half(width: Width, bits: u32, a: u64, b: u64) -> u64 {
    (width.exact(a).wrapping_mul(width.exact(b)) >> bits) as u64
}

/// The quotient and remainder. The manual leaves those by zero open, and they do not trap.
#[inline]
fn divide(width: Width, a: u64, b: u64) -> (u64, u64) {
    let (a, b) = (width.extend(a), width.extend(b));
    if b == 0 {
        (u64::MAX, u64::MAX)
    } else if (a | b) >> 32 == 0 {
        // Many processors divide 32 bits several times faster.
        ((a as u32 / b as u32).into(), (a as u32 % b as u32).into())
    } else if width.sign == 0 {
        (a / b, a % b)
    } else {
        let (a, b) = (a.cast_signed(), b.cast_signed());
        (a.wrapping_div(b) as u64, a.wrapping_rem(b) as u64)
    }
}

fn with_carry(opcode: Opcode, is_carry: bool, operands: Operands<'_>) -> Option<Compute> {
    let (width, bits) = (Width::of(opcode.ty), opcode.ty.bits());
    let is_difference = matches!(opcode.op, Op::Sub | Op::Subc);
    let sum = move |a: u64, b: u64, carry: u64| {
        let [a, b, carry] = [a & width.mask, b & width.mask, carry & 1].map(i128::from);
        let exact = if is_difference {
            a - b - carry
        } else {
            a + b + carry
        };
        (if is_carry { exact >> bits } else { exact }) as u64
    };
    let is_high = opcode.has(Modifier::Hi);
    let product = move |a: u64, b| {
        if is_high {
            high_half(width, bits, a, b)
        } else {
            a.wrapping_mul(b)
        }
    };
    match opcode.op {
        Op::Add | Op::Sub => operands.map(move |[a, b]| sum(a, b, 0)),
        Op::Addc | Op::Subc => operands.map(move |[a, b, carry]| sum(a, b, carry)),
        Op::Mad => operands.map(move |[a, b, c]| sum(product(a, b), c, 0)),
        Op::Madc => operands.map(move |[a, b, c, carry]| sum(product(a, b), c, carry)),
        _ => None,
    }
}
