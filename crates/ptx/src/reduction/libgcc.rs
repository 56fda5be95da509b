//! What the multiplications in libgcc compute, as terms.

use super::term::{Operation, Term, Terms};
use crate::analysis::libgcc::Product;
use crate::ir::{Modifier, Op, Opcode};

impl Product {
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
