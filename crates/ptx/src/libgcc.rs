//! The multiplications in libgcc that GCC calls in a reduction. Each stores through its first argument.

use super::syntax::{Instruction, Kind, Opcode, Type};
use super::term::{Operation, Term, Terms};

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
    pub fn called_by(instruction: &Instruction) -> Option<Self> {
        match instruction
            .target()
            .filter(|_| instruction.name() == "call")?
        {
            "__mulsc3" => Some(Self::Complex(32)),
            "__muldc3" => Some(Self::Complex(64)),
            "__multi3" => Some(Self::Wide),
            _ => None,
        }
    }

    /// The type of each half of a factor or of the result.
    pub fn half(self) -> Type {
        match self {
            Self::Complex(bits) => Type {
                kind: Kind::Float,
                bits,
            },
            Self::Wide => Type {
                kind: Kind::Unsigned,
                bits: 64,
            },
        }
    }

    /// How many arguments it takes.
    pub fn arity(self) -> usize {
        if self == Self::Wide { 3 } else { 5 }
    }

    /// The halves of the result, given those of both factors.
    pub fn result(self, terms: &mut Terms, [a, b, c, d]: [Term; 4]) -> [Term; 2] {
        use Operation::{Add, Multiply, Negate, Opaque};
        let of = self.half();
        let [ac, bd, ad, bc] =
            [[a, c], [b, d], [a, d], [b, c]].map(|pair| terms.make(Multiply(of), &pair));
        let crossed = terms.make(Add(of), &[ad, bc]);
        if self == Self::Wide {
            let carried = terms.make(Opaque(Opcode("mul.hi.u64")), &[a, c]);
            return [ac, terms.make(Add(of), &[crossed, carried])];
        }
        let minus_bd = terms.make(Negate(of), &[bd]);
        [terms.make(Add(of), &[ac, minus_bd]), crossed]
    }
}
