//! Symbolic values. Equal expressions are one [`Term`], and simple ones are folded as they are made.
//!
//! A term stands for a 64-bit word, with zeros above the width of the operation that made it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::origin::Location;
use crate::ir::{Kind, Opcode, Operand, Type, low_bits, sign_extend};

/// The deepest expression that is built, which bounds every recursion over terms.
const DEPTH_LIMIT: u32 = 48;

/// An index into [`Terms`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(usize);

/// A comparison. The others are these with their operands swapped or their result negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// `a == b`.
    Equal,
    /// `a < b`, of this kind of integer.
    Less(Kind),
}

/// How a term is computed from its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// These bits.
    Constant(u64),
    /// This 64-bit word of the accumulator, before the update.
    Old(usize),
    /// What a location held when the trace began.
    Input(Location),
    /// A special register, or the address of a variable.
    Name(Operand),
    /// The address of GCC's broadcast buffer.
    BroadcastBuffer,
    /// The address of the stack frame plus this offset.
    Frame(i64),
    /// What memory held at the operand plus this offset.
    Load(i64),
    /// A run of the operand's bits.
    Field {
        /// The first of them.
        shift: u32,
        /// Their number.
        bits: u32,
    },
    /// The operand's lowest bits, this many, sign-extended.
    SignExtend(u32),
    /// A low and a high half of 32 bits.
    Pack,
    /// A comparison of integers.
    Compare(Relation),
    /// The second operand where the first is true, otherwise the third.
    Select,
    /// The sum.
    Add(Type),
    /// The negative.
    Negate(Type),
    /// The product; for integers, its low half.
    Multiply(Type),
    /// The smaller.
    Min(Type),
    /// The larger.
    Max(Type),
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Any other instruction without side effects.
    Opaque(Opcode),
}

type Operands = SmallVec<[Term; 3]>;

struct Node {
    operation: Operation,
    operands: Operands,
    /// No bit at or above this is set.
    width: u32,
    depth: u32,
    uses_old: bool,
}

/// The terms of one trace.
#[derive(Default)]
pub struct Terms {
    nodes: Vec<Node>,
    known: FxHashMap<(Operation, Operands), Term>,
}

impl Terms {
    /// How a term is computed.
    pub fn get(&self, term: Term) -> (Operation, &[Term]) {
        let node = &self.nodes[term.0];
        (node.operation, &node.operands)
    }

    /// Whether a term depends on the accumulator.
    pub fn uses_old(&self, term: Term) -> bool {
        self.nodes[term.0].uses_old
    }

    /// Whether a term is past the size that analysis takes on.
    pub fn is_too_deep(&self, term: Term) -> bool {
        self.nodes[term.0].depth > DEPTH_LIMIT
    }

    /// The bits of a term, where it is a constant.
    pub fn value(&self, term: Term) -> Option<u64> {
        match self.get(term).0 {
            Operation::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    fn width(&self, term: Term) -> u32 {
        self.nodes[term.0].width
    }

    /// A constant.
    pub fn constant(&mut self, bits: u64) -> Term {
        self.make(Operation::Constant(bits), &[])
    }

    /// `bits` bits of a term, from bit `shift` on.
    pub fn field(&mut self, term: Term, shift: u32, bits: u32) -> Term {
        self.make(Operation::Field { shift, bits }, &[term])
    }

    /// The opposite of a predicate.
    pub fn not(&mut self, predicate: Term) -> Term {
        let one = self.constant(1);
        self.make(Operation::Xor, &[predicate, one])
    }

    /// The term for an operation, in its simplest form.
    pub fn make(&mut self, operation: Operation, operands: &[Term]) -> Term {
        use Operation::{Add, And, Compare, Max, Min, Multiply, Or, Xor};
        let mut operands = Operands::from_slice(operands);
        if let Add(_) | Multiply(_) | Min(_) | Max(_) | And | Or | Xor | Compare(Relation::Equal) =
            operation
        {
            operands.sort_by_key(|&operand| (self.value(operand).is_some(), operand));
        }
        self.fold(operation, &operands)
            .unwrap_or_else(|| self.intern(operation, operands))
    }

    fn intern(&mut self, operation: Operation, operands: Operands) -> Term {
        use Operation::{
            Add, And, Compare, Constant, Field, Max, Min, Multiply, Negate, Old, Or, Select, Xor,
        };
        let widths = operands.iter().map(|&operand| self.width(operand));
        let width = match operation {
            Constant(bits) => 64 - bits.leading_zeros(),
            Field { bits, .. } => bits,
            Add(of) | Negate(of) | Multiply(of) | Min(of) | Max(of) => of.bits(),
            Compare(_) => 1,
            And => widths.min().unwrap_or(64),
            Or | Xor | Select => widths.max().unwrap_or(64),
            _ => 64,
        };
        let depth = 1 + operands
            .iter()
            .map(|operand| self.nodes[operand.0].depth)
            .max()
            .unwrap_or(0);
        let uses_old =
            matches!(operation, Old(_)) || operands.iter().any(|&each| self.uses_old(each));
        *self
            .known
            .entry((operation, operands.clone()))
            .or_insert_with(|| {
                self.nodes.push(Node {
                    operation,
                    operands,
                    width,
                    depth,
                    uses_old,
                });
                Term(self.nodes.len() - 1)
            })
    }

    fn fold(&mut self, operation: Operation, operands: &[Term]) -> Option<Term> {
        use Operation::{Compare, Field, Negate, Pack, Select, SignExtend};
        match (operation, operands) {
            (Field { shift, bits }, &[of]) => self.fold_field(of, shift, bits),
            (SignExtend(bits), &[of]) => match self.value(of) {
                Some(value) => Some(self.constant(sign_extend(value, bits).cast_unsigned())),
                None => (bits >= 64 || self.width(of) < bits).then_some(of),
            },
            // `set` gives -1 for true, which GCC then negates.
            (Negate(of), &[value]) if of.kind() != Kind::Float => {
                self.as_all_ones_test(value, of.bits())
            }
            (Pack, &[low, high]) => self.fold_pack(low, high),
            (Select, &[condition, yes, no]) => {
                match (self.value(condition), self.value(yes), self.value(no)) {
                    (Some(condition), ..) => Some(if condition == 0 { no } else { yes }),
                    (_, Some(1), Some(0)) => Some(condition),
                    (_, Some(0), Some(1)) => Some(self.not(condition)),
                    _ => None,
                }
            }
            (Compare(Relation::Equal), &[left, right]) if left == right => Some(self.constant(1)),
            (_, &[left, right]) => self.fold_with_constant(operation, left, self.value(right)?),
            _ => None,
        }
    }

    /// The predicate, where a term is `bits` ones if that holds and zero if not.
    fn as_all_ones_test(&self, term: Term, bits: u32) -> Option<Term> {
        match self.get(term) {
            (Operation::SignExtend(from), &[narrow]) => {
                self.as_all_ones_test(narrow, from).filter(|_| bits == 64)
            }
            (Operation::Select, &[test, yes, no]) => {
                (self.value(yes)? == low_bits(bits) && self.value(no)? == 0).then_some(test)
            }
            _ => None,
        }
    }

    fn fold_field(&mut self, of: Term, shift: u32, bits: u32) -> Option<Term> {
        if shift == 0 && self.width(of) <= bits {
            return Some(of);
        }
        match self.get(of) {
            (Operation::Constant(value), _) => {
                Some(self.constant(value.unbounded_shr(shift) & low_bits(bits)))
            }
            (
                Operation::Field {
                    shift: first,
                    bits: had,
                },
                &[inner],
            ) if shift < had => Some(self.field(inner, first + shift, bits.min(had - shift))),
            (Operation::SignExtend(from), &[inner]) if shift + bits <= from => {
                Some(self.field(inner, shift, bits))
            }
            (Operation::Pack, &[low, _]) if shift + bits <= 32 => {
                Some(self.field(low, shift, bits))
            }
            (Operation::Pack, &[_, high]) if shift >= 32 => {
                Some(self.field(high, shift - 32, bits))
            }
            _ if shift + bits > 64 && shift < 64 => Some(self.field(of, shift, 64 - shift)),
            _ => None,
        }
    }

    fn fold_pack(&mut self, low: Term, high: Term) -> Option<Term> {
        match (self.get(low), self.get(high)) {
            ((Operation::Constant(low), _), (Operation::Constant(high), _)) => {
                Some(self.constant(low | high << 32))
            }
            (
                (Operation::Field { shift: 0, bits: 32 }, &[whole]),
                (
                    Operation::Field {
                        shift: 32,
                        bits: 32,
                    },
                    &[same],
                ),
            ) if whole == same => Some(whole),
            _ => None,
        }
    }

    fn fold_with_constant(&mut self, operation: Operation, left: Term, right: u64) -> Option<Term> {
        use Operation::{Add, And, Compare, Constant, Frame, Multiply, Or, Xor};
        let integer = |of: Type| of.kind() != Kind::Float;
        Some(match (operation, self.get(left)) {
            (Compare(Relation::Equal), (Constant(left), _)) => {
                self.constant((left == right).into())
            }
            (Compare(Relation::Equal), _) if right <= 1 && self.width(left) <= 1 => {
                if right == 1 {
                    left
                } else {
                    self.not(left)
                }
            }
            (And, (Constant(left), _)) => self.constant(left & right),
            (Or, (Constant(left), _)) => self.constant(left | right),
            (And, _) if right == low_bits(right.count_ones()) && right != 0 => {
                self.field(left, 0, right.count_ones())
            }
            (Xor, (Constant(left), _)) => self.constant(left ^ right),
            (Xor, (Xor, &[inner, same])) if self.value(same) == Some(right) => inner,
            (Add(of), (Frame(offset), _)) if of.bits() == 64 => self.make(
                Frame(offset + i64::from(i32::try_from(right.cast_signed()).ok()?)),
                &[],
            ),
            (Or | Xor, _) if right == 0 => left,
            (Add(of), _) if right == 0 && integer(of) => left,
            (Multiply(of), _) if right == 1 && integer(of) => left,
            _ => return None,
        })
    }

    /// A term with `value` in the place of the accumulator.
    pub fn substitute_old(&mut self, term: Term, value: Term) -> Term {
        let mut rebuilt = FxHashMap::default();
        for part in self.parts(term) {
            let (operation, operands) = self.get(part);
            let operands: Operands = operands.iter().map(|operand| rebuilt[operand]).collect();
            let new = if let Operation::Old(_) = operation {
                value
            } else {
                self.make(operation, &operands)
            };
            rebuilt.insert(part, new);
        }
        rebuilt[&term]
    }

    /// A term and all that it is computed from, each after its operands.
    pub fn parts(&self, term: Term) -> Vec<Term> {
        let mut waiting = std::collections::BTreeSet::from([term]);
        let mut parts = Vec::new();
        while let Some(latest) = waiting.pop_last() {
            waiting.extend(self.get(latest).1);
            parts.push(latest);
        }
        parts.reverse();
        parts
    }
}
