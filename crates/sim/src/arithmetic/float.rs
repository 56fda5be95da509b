//! Floating-point arithmetic. An approximate instruction gives the nearest value to the exact one.

use std::num::FpCategory;
use std::ops::{Add, Div, Mul, Sub};

use acc_ptx::ir::{Modifier, Op, Opcode, Rounding};

use super::operands::{Compute, Operands};

/// `f32` or `f64`.
pub trait Float:
    'static
    + Copy
    + PartialOrd
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    const SIGN: u64;
    const EXPONENT: u64;
    fn read(bits: u64) -> Self;
    /// Its bits as a result.
    fn bits(self) -> u64;
    fn nearest(value: f64) -> Self;
    fn fused(self, factor: Self, term: Self) -> Self;
    fn category(self) -> FpCategory;

    /// The bits of a value, with a subnormal one made a zero of its sign.
    #[inline(always)]
    fn flush(bits: u64) -> u64 {
        if bits & Self::EXPONENT == 0 {
            bits & Self::SIGN
        } else {
            bits
        }
    }
}

impl Float for f32 {
    const SIGN: u64 = 1 << 31;
    const EXPONENT: u64 = 0xff << 23;

    #[inline(always)]
    fn read(bits: u64) -> Self {
        Self::from_bits(bits as u32)
    }

    /// Single precision has one NaN as a result.
    #[inline(always)]
    fn bits(self) -> u64 {
        if self.is_nan() {
            0x7fff_ffff
        } else {
            self.to_bits().into()
        }
    }

    fn nearest(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn fused(self, factor: Self, term: Self) -> Self {
        libm::fmaf(self, factor, term)
    }

    fn category(self) -> FpCategory {
        self.classify()
    }
}

impl Float for f64 {
    const SIGN: u64 = 1 << 63;
    const EXPONENT: u64 = 0x7ff << 52;

    #[inline(always)]
    fn read(bits: u64) -> Self {
        Self::from_bits(bits)
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        self.to_bits()
    }

    fn nearest(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn fused(self, factor: Self, term: Self) -> Self {
        libm::fma(self, factor, term)
    }

    fn category(self) -> FpCategory {
        self.classify()
    }
}

/// A value within 0 and 1, where NaN counts as 0.
pub fn saturate(value: f64) -> f64 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

/// Applies `function` to values, with the opcode's `.ftz` and `.sat`.
fn map<F: Float, const N: usize>(
    opcode: Opcode,
    operands: Operands<'_>,
    function: impl Fn([F; N]) -> F + Send + Sync + 'static,
) -> Option<Compute> {
    let (flushes, saturates) = (opcode.has(Modifier::Ftz), opcode.has(Modifier::Sat));
    if !flushes && !saturates {
        return operands.map(move |bits| function(bits.map(F::read)).bits());
    }
    let flush = move |bits| if flushes { F::flush(bits) } else { bits };
    let function: Box<dyn Fn([F; N]) -> F + Send + Sync> = Box::new(function);
    qualified(
        operands,
        Box::new(move |bits: [u64; N]| {
            let result = function(bits.map(flush).map(F::read));
            flush(
                if saturates {
                    F::nearest(saturate(result.into()))
                } else {
                    result
                }
                .bits(),
            )
        }),
    )
}

/// One loop for all the rare forms, which keeps the library small.
fn qualified<const N: usize>(
    operands: Operands<'_>,
    function: Box<dyn Fn([u64; N]) -> u64 + Send + Sync>,
) -> Option<Compute> {
    operands.map(function)
}

pub fn compute<F: Float>(opcode: Opcode, operands: Operands<'_>) -> Option<Compute> {
    if opcode
        .rounding
        .is_some_and(|rounding| rounding != Rounding::Rn)
    {
        return None;
    }
    let through = |function: fn(f64) -> f64| {
        map(opcode, operands, move |[a]: [F; 1]| {
            F::nearest(function(a.into()))
        })
    };
    let flushes = opcode.has(Modifier::Ftz);
    let flush = move |bits| if flushes { F::flush(bits) } else { bits };
    match opcode.op {
        Op::Add => map(opcode, operands, |[a, b]: [F; 2]| a + b),
        Op::Sub => map(opcode, operands, |[a, b]: [F; 2]| a - b),
        Op::Mul => map(opcode, operands, |[a, b]: [F; 2]| a * b),
        Op::Div => map(opcode, operands, |[a, b]: [F; 2]| a / b),
        Op::Fma | Op::Mad => map(opcode, operands, |[a, b, c]: [F; 3]| a.fused(b, c)),
        Op::Min => map(opcode, operands, |[a, b]: [F; 2]| extreme(a, b, false)),
        Op::Max => map(opcode, operands, |[a, b]: [F; 2]| extreme(a, b, true)),
        Op::Neg => operands.map(move |[a]| flush(a) ^ F::SIGN),
        Op::Abs => operands.map(move |[a]| flush(a) & !F::SIGN),
        Op::Copysign => operands.map(|[sign, a]| sign & F::SIGN | a & !F::SIGN),
        // Double precision has bits enough that rounding these twice does no harm.
        Op::Rcp => through(|a| 1.0 / a),
        Op::Sqrt => through(libm::sqrt),
        Op::Rsqrt => through(|a| 1.0 / libm::sqrt(a)),
        Op::Sin => through(libm::sin),
        Op::Cos => through(libm::cos),
        Op::Lg2 => through(libm::log2),
        Op::Ex2 => through(libm::exp2),
        Op::Tanh => through(libm::tanh),
        Op::Testp => {
            use FpCategory::{Infinite, Nan, Normal, Subnormal, Zero};
            let accepted: &[FpCategory] = match opcode.modifiers.iter().next()? {
                Modifier::Finite => &[Zero, Subnormal, Normal],
                Modifier::Infinite => &[Infinite],
                Modifier::Number => &[Zero, Subnormal, Normal, Infinite],
                Modifier::NotANumber => &[Nan],
                Modifier::Normal => &[Zero, Normal],
                Modifier::Subnormal => &[Subnormal],
                _ => return None,
            };
            operands.map(move |[a]| accepted.contains(&F::read(a).category()).into())
        }
        _ => None,
    }
}

/// The greater or the lesser. A NaN loses to a number, and -0 is less than +0.
#[inline(always)]
fn extreme<F: Float>(a: F, b: F, is_greater: bool) -> F {
    let is_a = match a.partial_cmp(&b) {
        None => b.category() == FpCategory::Nan,
        Some(order) if order.is_eq() => (a.bits() & F::SIGN == 0) == is_greater,
        Some(order) => order.is_gt() == is_greater,
    };
    if is_a { a } else { b }
}
