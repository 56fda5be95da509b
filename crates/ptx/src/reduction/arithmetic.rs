//! The meaning of the instructions that only compute, as terms.

use super::term::{Operation, Relation, Term, Terms};
use crate::ir::{Comparison, Kind, Modifier, Op, Opcode, Rounding, Type, low_bits};

impl Terms {
    /// What an instruction without side effects makes of its operands.
    pub fn result_of(&mut self, opcode: Opcode, values: &[Term]) -> Term {
        self.compute(opcode, values)
            .unwrap_or_else(|| self.make(Operation::Opaque(opcode), values))
    }

    /// A value of type `from`, widened to 64 bits.
    pub fn extend(&mut self, value: Term, from: Type) -> Term {
        match from.kind() {
            Kind::Signed => self.make(Operation::SignExtend(from.bits()), &[value]),
            _ => value,
        }
    }

    /// The result of an instruction that has an [`Operation`] of its own.
    fn compute(&mut self, opcode: Opcode, values: &[Term]) -> Option<Term> {
        use Operation::{Add, And, Max, Min, Multiply, Negate, Or, Pack, Select, Xor};
        let of = opcode.ty;
        // Signs matter neither to sums nor to the low half of products.
        let ring = if of.is_float() {
            of
        } else {
            Type::new(Kind::Unsigned, of.bits())?
        };
        // Other modifiers round differently, saturate or flush subnormal numbers.
        let plain = opcode.modifiers.iter().all(|each| each == Modifier::Lo)
            && matches!(opcode.rounding, None | Some(Rounding::Rn));
        Some(match (opcode.op, values) {
            (Op::Setp, &[left, right]) => self.compare(opcode, of, left, right)?,
            (Op::Set, &[left, right]) if !opcode.to.is_float() => {
                let test = self.compare(opcode, of, left, right)?;
                let operands = [test, self.constant(low_bits(32)), self.constant(0)];
                self.make(Select, &operands)
            }
            _ if !plain => return None,
            (Op::Mov, &[value]) => value,
            (Op::Pack, [_, _]) if of.bits() == 64 => self.make(Pack, values),
            (Op::Cvt, &[value]) if !of.is_float() && !opcode.to.is_float() => {
                let (to, value) = (opcode.to, self.extend(value, of));
                let value = self.field(value, 0, to.bits());
                self.extend(value, to)
            }
            (Op::Add, [_, _]) => self.make(Add(ring), values),
            (Op::Neg, [_]) => self.make(Negate(ring), values),
            (Op::Sub, &[left, right]) => {
                let negative = self.make(Negate(ring), &[right]);
                self.make(Add(ring), &[left, negative])
            }
            (Op::Mul, [_, _]) => self.make(Multiply(ring), values),
            (Op::Mad | Op::Fma, &[left, right, addend]) => {
                let product = self.make(Multiply(ring), &[left, right]);
                self.make(Add(ring), &[product, addend])
            }
            (Op::Min, [_, _]) => self.make(Min(of), values),
            (Op::Max, [_, _]) => self.make(Max(of), values),
            (Op::And, [_, _]) => self.make(And, values),
            (Op::Xor, [_, _]) => self.make(Xor, values),
            (Op::Or, &[left, right]) => {
                let upper_half = |terms: &mut Self, low, high| match terms.get(high) {
                    (Pack, &[zero, half]) if terms.value(zero) == Some(0) => {
                        (terms.field(low, 0, 32) == low).then(|| terms.make(Pack, &[low, half]))
                    }
                    _ => None,
                };
                let packed =
                    upper_half(self, left, right).or_else(|| upper_half(self, right, left));
                packed.unwrap_or_else(|| self.make(Or, values))
            }
            (Op::Not, &[value]) => {
                let ones = self.constant(low_bits(of.bits()));
                self.make(Xor, &[value, ones])
            }
            (Op::Shl, &[value, by]) if of.bits() == 64 && self.value(by) == Some(32) => {
                let halves = [self.constant(0), self.field(value, 0, 32)];
                self.make(Pack, &halves)
            }
            (Op::Shl, &[value, by]) => {
                let factor = self
                    .value(by)
                    .filter(|by| *by < of.bits().into())
                    .map(|by| 1 << by)?;
                let factor = self.constant(factor);
                self.make(Multiply(ring), &[value, factor])
            }
            (Op::Shr, &[value, by]) if of.kind() == Kind::Unsigned => {
                let by = u32::try_from(self.value(by)?)
                    .ok()
                    .filter(|by| *by < of.bits())?;
                self.field(value, by, of.bits() - by)
            }
            (Op::Selp, &[yes, no, condition]) => self.make(Select, &[condition, yes, no]),
            _ => return None,
        })
    }

    fn compare(&mut self, opcode: Opcode, of: Type, left: Term, right: Term) -> Option<Term> {
        let less = Relation::Less(of.kind());
        let (relation, operands, negated) = match opcode.comparison? {
            _ if of.is_float() => return None,
            Comparison::Eq => (Relation::Equal, [left, right], false),
            Comparison::Ne => (Relation::Equal, [left, right], true),
            Comparison::Lt => (less, [left, right], false),
            Comparison::Ge => (less, [left, right], true),
            Comparison::Gt => (less, [right, left], false),
            Comparison::Le => (less, [right, left], true),
            _ => return None,
        };
        let operands = if relation == less {
            operands.map(|each| self.extend(each, of))
        } else {
            operands
        };
        let test = self.make(Operation::Compare(relation), &operands);
        Some(if negated { self.not(test) } else { test })
    }
}
