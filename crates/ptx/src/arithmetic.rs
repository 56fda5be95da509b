//! The meaning of the instructions that only compute, as terms.

use super::syntax::{Kind, Opcode, Type, low_bits};
use super::term::{Operation, Relation, Term, Terms};

impl<'a> Terms<'a> {
    /// What an instruction without side effects makes of operands of type `of`.
    pub fn result_of(&mut self, opcode: Opcode<'a>, of: Type, values: &[Term]) -> Term {
        self.compute(opcode, of, values)
            .unwrap_or_else(|| self.make(Operation::Opaque(opcode), values))
    }

    /// A value of type `from`, widened to 64 bits.
    pub fn extend(&mut self, value: Term, from: Type) -> Term {
        match from.kind {
            Kind::Signed => self.make(Operation::SignExtend(from.bits), &[value]),
            _ => value,
        }
    }

    /// The result of an instruction that has an [`Operation`] of its own.
    fn compute(&mut self, opcode: Opcode<'a>, of: Type, values: &[Term]) -> Option<Term> {
        use Operation::{Add, And, Max, Min, Multiply, Negate, Or, Pack, Select, Xor};
        // Signs matter neither to sums nor to the low half of products.
        let ring = Type {
            kind: if of.kind == Kind::Float {
                Kind::Float
            } else {
                Kind::Unsigned
            },
            ..of
        };
        // Other modifiers round differently, saturate or flush subnormal numbers.
        let plain = matches!(opcode.modifiers()[..], [] | ["rn" | "lo"]);
        Some(match (opcode.name(), values) {
            ("setp", &[left, right]) => self.compare(opcode, of, left, right)?,
            ("set", &[left, right]) => {
                opcode.types().next().filter(|to| to.kind != Kind::Float)?;
                let test = self.compare(opcode, of, left, right)?;
                let operands = [test, self.constant(low_bits(32)), self.constant(0)];
                self.make(Select, &operands)
            }
            ("vadd", &[a, b, c]) if opcode.0 == "vadd.u32.u32.u32.add" => {
                let partial = self.make(Add(ring), &[a, b]);
                self.make(Add(ring), &[partial, c])
            }
            _ if !plain => return None,
            ("mov", &[value]) => value,
            ("cvt", &[value]) if opcode.types().all(|each| each.kind != Kind::Float) => {
                let (to, value) = (opcode.types().next()?, self.extend(value, of));
                let value = self.field(value, 0, to.bits);
                self.extend(value, to)
            }
            ("add", [_, _]) => self.make(Add(ring), values),
            ("neg", [_]) => self.make(Negate(ring), values),
            ("sub", &[left, right]) => {
                let negative = self.make(Negate(ring), &[right]);
                self.make(Add(ring), &[left, negative])
            }
            ("mul", [_, _]) => self.make(Multiply(ring), values),
            ("mad" | "fma", &[left, right, addend]) => {
                let product = self.make(Multiply(ring), &[left, right]);
                self.make(Add(ring), &[product, addend])
            }
            ("min", [_, _]) => self.make(Min(of), values),
            ("max", [_, _]) => self.make(Max(of), values),
            ("and", [_, _]) => self.make(And, values),
            ("xor", [_, _]) => self.make(Xor, values),
            ("or", &[left, right]) => {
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
            ("not", &[value]) => {
                let ones = self.constant(low_bits(of.bits));
                self.make(Xor, &[value, ones])
            }
            ("shl", &[value, by]) if of.bits == 64 && self.value(by) == Some(32) => {
                let halves = [self.constant(0), self.field(value, 0, 32)];
                self.make(Pack, &halves)
            }
            ("shl", &[value, by]) => {
                let factor = self
                    .value(by)
                    .filter(|by| *by < of.bits.into())
                    .map(|by| 1 << by)?;
                let factor = self.constant(factor);
                self.make(Multiply(ring), &[value, factor])
            }
            ("shr", &[value, by]) if of.kind == Kind::Unsigned => {
                let by = u32::try_from(self.value(by)?)
                    .ok()
                    .filter(|by| *by < of.bits)?;
                self.field(value, by, of.bits - by)
            }
            ("selp", &[yes, no, condition]) => self.make(Select, &[condition, yes, no]),
            _ => return None,
        })
    }

    fn compare(&mut self, opcode: Opcode, of: Type, left: Term, right: Term) -> Option<Term> {
        let less = Relation::Less(of.kind);
        let (relation, operands, negated) = match opcode.modifiers()[..] {
            _ if of.kind == Kind::Float => return None,
            ["eq"] => (Relation::Equal, [left, right], false),
            ["ne"] => (Relation::Equal, [left, right], true),
            ["lt" | "lo"] => (less, [left, right], false),
            ["ge" | "hs"] => (less, [left, right], true),
            ["gt" | "hi"] => (less, [right, left], false),
            ["le" | "ls"] => (less, [right, left], true),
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
