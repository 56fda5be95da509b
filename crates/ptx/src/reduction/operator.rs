//! The operators and types that a reduction can have.

use crate::ir::{Kind, low_bits};

/// An associative and commutative operator. The logical ones are the bitwise ones on 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operator {
    /// `+`.
    Add,
    /// `*`.
    Multiply,
    /// `*` of complex numbers by the textbook formula.
    MultiplyComplex,
    /// `*` of complex numbers through libgcc, which recovers infinities as C's Annex G asks.
    MultiplyComplexChecked,
    /// `min`.
    Min,
    /// `max`.
    Max,
    /// `&`, `&&` and `.and.`.
    And,
    /// `|`, `||` and `.or.`.
    Or,
    /// `^`, `.neqv.` and `.eqv.`, which is `^` with the opposite value.
    Xor,
}

/// An operator on one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reduction {
    /// The operator.
    pub operator: Operator,
    /// How the type is read. Integers are unsigned unless the sign matters.
    pub kind: Kind,
    /// The width of the whole value: 8 to 128.
    pub bits: u32,
}

/// The bits of 1.0 in a float of 32 or 64 bits.
pub fn float_one(bits: u32) -> u64 {
    match bits {
        32 => 1f32.to_bits().into(),
        _ => 1f64.to_bits(),
    }
}

impl Reduction {
    /// The value that changes no other. A sum's is -0, and NaN loses every `min` and `max`.
    pub fn identity(self) -> u128 {
        let (ones, sign) = (u128::MAX >> (128 - self.bits), 1 << (self.bits - 1));
        let one = |bits| float_one(bits).into();
        match (self.operator, self.kind) {
            (Operator::MultiplyComplex | Operator::MultiplyComplexChecked, _) => one(self.bits / 2),
            (Operator::Multiply, Kind::Float) => one(self.bits),
            (Operator::Multiply, _) => 1,
            (Operator::Add, Kind::Float) | (Operator::Max, Kind::Signed) => sign,
            (Operator::Min | Operator::Max, Kind::Float) | (Operator::Min, Kind::Signed) => {
                ones ^ sign
            }
            (Operator::Min | Operator::And, _) => ones,
            (Operator::Add | Operator::Max | Operator::Or | Operator::Xor, _) => 0,
        }
    }

    /// The mask of the value's bits within its first word.
    pub fn mask(self) -> u64 {
        low_bits(self.bits)
    }
}

/// What happens to an accumulator: one reduction, or the same one on each of its two halves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Update {
    /// What happens to each part.
    pub reduction: Reduction,
    /// 1 or 2.
    pub parts: u32,
}

impl Update {
    /// The accumulator that no update has changed.
    pub fn identity(self) -> u128 {
        let part = |index| self.reduction.identity() << (index * self.reduction.bits);
        (0..self.parts).map(part).sum()
    }
}
