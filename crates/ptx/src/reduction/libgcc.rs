//! The multiplications in libgcc that GCC calls in a reduction. Each stores through its first argument.

use super::term::{Operation, Term, Terms};
use crate::analysis::listing::Listing;
use crate::ir::{Instruction, Modifier, Op, Opcode, Type};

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

    /// The halves of the result, given those of both factors.
    pub fn result(self, terms: &mut Terms, [a, b, c, d]: [Term; 4]) -> [Term; 2] {
        use Operation::{Add, Multiply, Negate, Opaque};
        let of = self.half();
        let [ac, bd, ad, bc] =
            [[a, c], [b, d], [a, d], [b, c]].map(|pair| terms.make(Multiply(of), &pair));
        let crossed = terms.make(Add(of), &[ad, bc]);
        if self == Self::Wide {
            let carried = terms.make(Opaque(Opcode::new(Op::Mul, of).with(Modifier::Hi)), &[a, c]);
            return [ac, terms.make(Add(of), &[crossed, carried])];
        }
        let minus_bd = terms.make(Negate(of), &[bd]);
        [terms.make(Add(of), &[ac, minus_bd]), crossed]
    }
}
