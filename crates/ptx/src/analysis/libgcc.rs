//! The multiplications in libgcc that GCC calls in a reduction. Each stores through its first argument.

use super::listing::Listing;
use crate::ir::{Instruction, Type};

/// One of those functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    /// `(a + bi)(c + di)`, given the four parts of this width.
    Complex(u32),
    /// The product of two 128-bit integers, given their addresses.
    Wide,
}

impl Product {
    /// The one that an instruction calls.
    pub fn called_by(listing: &Listing, instruction: &Instruction) -> Option<Self> {
        match listing.module.name(instruction.callee()?) {
            "__mulsc3" => Some(Self::Complex(32)),
            "__muldc3" => Some(Self::Complex(64)),
            "__multi3" => Some(Self::Wide),
            _ => None,
        }
    }

    /// The type of each half of a factor or of the result.
    pub fn half(self) -> Type {
        match self {
            Self::Complex(32) => Type::F32,
            Self::Complex(_) => Type::F64,
            Self::Wide => Type::U64,
        }
    }

    /// How many of its first arguments are addresses.
    pub fn pointers(self) -> usize {
        if self == Self::Wide { 3 } else { 1 }
    }
}
