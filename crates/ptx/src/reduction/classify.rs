//! Proves which reduction a traced update performs, from the terms that it stores.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use super::operator::{Operator, Reduction, Update, float_one};
use super::term::{Operation, Relation, Term, Terms};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Kind, low_bits};

/// What one path leaves in the accumulator.
pub struct Outcome<'p> {
    /// When the path is taken.
    pub conditions: &'p [(Term, bool)],
    /// The new value: one word, or two for 128 bits.
    pub words: Vec<Term>,
    /// Whether the path calls libgcc to multiply.
    pub calls_libgcc: bool,
}

/// The update of an accumulator of `bits` bits that every outcome agrees on.
pub fn classify(terms: &mut Terms, bits: u32, outcomes: &[Outcome]) -> Option<Update> {
    let mut algebra = Algebra::new(terms, bits);
    let mut updates = outcomes
        .iter()
        .map(|outcome| algebra.update(&outcome.words));
    let first = updates.next()?;
    let Some(mut update) = first.filter(|_| updates.all(|other| other == first)) else {
        return algebra.wide_extreme(outcomes);
    };
    // Only a complex product branches on the accumulator, to choose between equal formulas.
    let mut conditions = outcomes.iter().flat_map(|outcome| outcome.conditions);
    if update.reduction.operator != Operator::MultiplyComplex {
        return conditions
            .all(|(condition, _)| !terms.uses_old(*condition))
            .then_some(update);
    }
    if outcomes.iter().any(|outcome| outcome.calls_libgcc) {
        update.reduction.operator = Operator::MultiplyComplexChecked;
    }
    Some(update)
}

/// Whether two values of an accumulator are equal, once `-ffast-math` has dropped `+ 0` and `* 1`.
pub fn are_equal(terms: &mut Terms, update: Update, values: [Term; 2]) -> bool {
    let Reduction {
        operator,
        kind,
        bits,
    } = update.reduction;
    let is_complex = matches!(
        operator,
        Operator::MultiplyComplex | Operator::MultiplyComplexChecked
    );
    let (parts, bits) = if is_complex {
        (2, bits / 2)
    } else {
        (update.parts, bits)
    };
    let mut algebra = Algebra {
        folds_units: true,
        ..Algebra::new(terms, bits)
    };
    (0..parts).all(|part| {
        let [left, right] = values.map(|value| {
            let number = algebra.terms.field(value, part * bits, bits);
            algebra.polynomial(number, kind, bits)
        });
        left.is_some() && left == right
    })
}

struct Algebra<'t> {
    /// Whether the floats 0 and 1 count as numbers, and not as unknowns.
    folds_units: bool,
    terms: &'t mut Terms,
    bits: u32,
    old: [Term; 2],
    polynomials: FxHashMap<(Term, Kind, u32), Option<Polynomial<Term>>>,
}

impl<'t> Algebra<'t> {
    fn new(terms: &'t mut Terms, bits: u32) -> Self {
        let old = [0, 1].map(|word| terms.make(Operation::Old(word), &[]));
        Self {
            folds_units: false,
            terms,
            bits,
            old,
            polynomials: FxHashMap::default(),
        }
    }

    fn update(&mut self, words: &[Term]) -> Option<Update> {
        let whole = |reduction| Update {
            reduction,
            parts: 1,
        };
        match *words {
            [new] => {
                let old = self.terms.field(self.old[0], 0, self.bits);
                self.scalar(old, new, self.bits).map(whole).or_else(|| {
                    let mut halves = |of| [0, 32].map(|shift| self.terms.field(of, shift, 32));
                    let (old, new) = (halves(old), halves(new));
                    self.pair(old, new, 32).filter(|_| self.bits == 64)
                })
            }
            [low, high] => self
                .pair(self.old, [low, high], 64)
                .or_else(|| self.wide_ring(low, high).map(whole)),
            _ => None,
        }
    }

    /// An update of one number.
    fn scalar(&mut self, old: Term, new: Term, bits: u32) -> Option<Reduction> {
        let ring = [Kind::Unsigned, Kind::Float].into_iter().find_map(|kind| {
            let operator = self.ring_operator(old, new, kind, bits)?;
            Some(Reduction {
                operator,
                kind,
                bits,
            })
        });
        // No combiner takes half-precision numbers.
        ring.or_else(|| self.chain(old, new, bits))
            .filter(|found| found.kind != Kind::Float || bits >= 32)
    }

    /// Whether `new` is `old + v` or `old * v`, in the arithmetic of `kind` and `bits`.
    fn ring_operator(&mut self, old: Term, new: Term, kind: Kind, bits: u32) -> Option<Operator> {
        let (factor, addend) = self.polynomial(new, kind, bits)?.divide(&old);
        let zero = Polynomial::constant(0);
        match (factor == Polynomial::constant(1), addend == zero) {
            _ if factor == zero || !self.is_invariant(&factor) || !self.is_invariant(&addend) => {
                None
            }
            (true, false) => Some(Operator::Add),
            (false, true) => Some(Operator::Multiply),
            _ => None,
        }
    }

    fn is_invariant(&self, polynomial: &Polynomial<Term>) -> bool {
        polynomial
            .unknowns()
            .all(|&unknown| !self.terms.uses_old(unknown))
    }

    /// The lowest `bits` bits of a term as a polynomial, which holds up to rounding for floats.
    fn polynomial(&mut self, term: Term, kind: Kind, bits: u32) -> Option<Polynomial<Term>> {
        if let Some(known) = self.polynomials.get(&(term, kind, bits)) {
            return known.clone();
        }
        let (operation, operands) = self.terms.get(term);
        let operands = operands.to_vec();
        let fits = |of_kind, of_bits| {
            of_kind == kind && (of_bits == bits || of_bits > bits && kind != Kind::Float)
        };
        let folds_units = self.folds_units && kind == Kind::Float;
        let one = float_one(bits);
        let mut operand = |position: usize| self.polynomial(*operands.get(position)?, kind, bits);
        let polynomial = match operation {
            Operation::Constant(value) if folds_units && (value == 0 || value == one) => {
                Some(Polynomial::constant((value == one).into()))
            }
            Operation::Add(of) if fits(of.kind(), of.bits()) => {
                operand(0).zip(operand(1)).and_then(|(a, b)| a.plus(&b))
            }
            Operation::Multiply(of) if fits(of.kind(), of.bits()) => {
                operand(0).zip(operand(1)).and_then(|(a, b)| a.times(&b))
            }
            Operation::Negate(of) if fits(of.kind(), of.bits()) => {
                operand(0).and_then(|a| a.negated())
            }
            Operation::Field {
                shift: 0,
                bits: kept,
            }
            | Operation::SignExtend(kept)
                if kept >= bits =>
            {
                operand(0)
            }
            _ => Some(Polynomial::unknown(self.terms.field(term, 0, bits))),
        };
        self.polynomials
            .insert((term, kind, bits), polynomial.clone());
        polynomial
    }

    /// An update in which the accumulator passes through one bitwise operator, `min` or `max`.
    fn chain(&mut self, old: Term, new: Term, bits: u32) -> Option<Reduction> {
        let (mut term, mut found) = (new, None);
        let (mut zero_extended, mut is_logical) = (false, false);
        // `.eqv.` and `.neqv.` may be comparisons, of a `logical` that is 0 or 1.
        let mut compares = false;
        while term != old {
            let (operation, operands) = self.terms.get(term);
            let mut dependent = operands
                .iter()
                .filter(|&&operand| self.terms.uses_old(operand));
            let next = dependent
                .next()
                .copied()
                .filter(|_| dependent.next().is_none())?;
            let link = match operation {
                Operation::And => Some((Operator::And, Kind::Unsigned)),
                Operation::Or => Some((Operator::Or, Kind::Unsigned)),
                Operation::Xor => Some((Operator::Xor, Kind::Unsigned)),
                Operation::Compare(Relation::Equal) => {
                    compares = true;
                    Some((Operator::Xor, Kind::Unsigned))
                }
                // GCC widens only what is too narrow for an instruction.
                Operation::Min(of) | Operation::Max(of)
                    if of.bits() == bits || bits < 32 && of.bits() > bits =>
                {
                    zero_extended = of.bits() > bits;
                    let is_min = matches!(operation, Operation::Min(_));
                    Some((
                        if is_min { Operator::Min } else { Operator::Max },
                        of.kind(),
                    ))
                }
                Operation::SignExtend(kept) if kept >= bits => {
                    zero_extended &= kept > bits;
                    None
                }
                Operation::Field {
                    shift: 0,
                    bits: kept,
                } if kept >= bits => None,
                Operation::Field { shift: 0, bits: 1 } => {
                    is_logical = true;
                    if self.terms.field(next, 0, bits) == old {
                        break;
                    }
                    None
                }
                _ => return None,
            };
            if link.is_some() && found.is_some() && link != found {
                return None;
            }
            (term, found) = (next, found.or(link));
        }
        let (operator, kind) = found?;
        let is_bitwise = matches!(operator, Operator::And | Operator::Or | Operator::Xor);
        // Only GCC's own reductions update fewer than 32 bits, so there the type needs no evidence.
        let is_sound = (is_bitwise || !is_logical) && (!compares || is_logical || bits < 32);
        let kind = if zero_extended { Kind::Unsigned } else { kind };
        is_sound.then_some(Reduction {
            operator,
            kind,
            bits,
        })
    }

    /// An update of the two parts of a complex number, or a bitwise one of 128 bits.
    fn pair(&mut self, old: [Term; 2], new: [Term; 2], bits: u32) -> Option<Update> {
        let [first, second] = [0, 1].map(|part| self.scalar(old[part], new[part], bits));
        // The high word of a truth value is known to be zero, and `||` then leaves that half alone.
        let second =
            second.or(first.filter(|low| low.operator == Operator::Or && new[1] == old[1]));
        if let Some(reduction) = first.filter(|_| first == second) {
            // The carry of a 128-bit sum may be hidden in a branch.
            let has_carry = (reduction.operator, reduction.kind) == (Operator::Add, Kind::Unsigned);
            return (!has_carry).then_some(Update {
                reduction,
                parts: 2,
            });
        }
        let mut coefficients = |part| {
            let (of_real, rest) = self.polynomial(part, Kind::Float, bits)?.divide(&old[0]);
            let (of_imaginary, rest) = rest.divide(&old[1]);
            let is_linear = self.is_invariant(&of_real) && self.is_invariant(&of_imaginary);
            (is_linear && rest == Polynomial::constant(0)).then_some((of_real, of_imaginary))
        };
        let ((a, minus_b), (b, same_a)) = (coefficients(new[0])?, coefficients(new[1])?);
        let reduction = Reduction {
            operator: Operator::MultiplyComplex,
            kind: Kind::Float,
            bits: 2 * bits,
        };
        (a == same_a && b.negated()? == minus_b).then_some(Update {
            reduction,
            parts: 1,
        })
    }

    /// A sum or product of 128-bit integers. Only GCC's own reductions have that width, so it is
    /// enough to tell the operators apart: the carries between the words are not checked.
    fn wide_ring(&mut self, low: Term, high: Term) -> Option<Reduction> {
        let operator = self.ring_operator(self.old[0], low, Kind::Unsigned, 64)?;
        let mut factor = |word, old| {
            Some(
                self.polynomial(word, Kind::Unsigned, 64)?
                    .divide(&self.old[old])
                    .0,
            )
        };
        (factor(low, 0)? == factor(high, 1)?).then_some(Reduction {
            operator,
            kind: Kind::Unsigned,
            bits: 128,
        })
    }

    /// `min` or `max` of 128-bit integers, shown for each way in which the two pairs of words can compare.
    fn wide_extreme(&self, outcomes: &[Outcome]) -> Option<Update> {
        use Ordering::{Equal, Greater, Less};
        let mut kind = Kind::Unsigned;
        let mut operators = vec![Operator::Min, Operator::Max];
        for order in [Less, Equal, Greater]
            .into_iter()
            .flat_map(|high| [Less, Equal, Greater].map(|low| [low, high]))
        {
            let mut holds = |&(condition, value): &(Term, bool)| {
                Some((self.decide(condition, order, &mut kind)? != 0) == value)
            };
            let mut taken = None;
            for outcome in outcomes {
                if outcome
                    .conditions
                    .iter()
                    .map(&mut holds)
                    .collect::<Option<Vec<_>>>()?
                    .iter()
                    .all(|each| *each)
                {
                    taken = Some(outcome);
                }
            }
            let words: [Term; 2] = taken?.words.as_slice().try_into().ok()?;
            for word in [0, 1] {
                let mut chosen = words[word];
                while let (Operation::Select, &[condition, yes, no]) = self.terms.get(chosen) {
                    chosen = if self.decide(condition, order, &mut kind)? != 0 {
                        yes
                    } else {
                        no
                    };
                }
                let keeps_old = chosen == self.old[word];
                if !keeps_old && self.terms.uses_old(chosen) {
                    return None;
                }
                let old_is_less = order[1].then(order[0]) == Less;
                operators.retain(|&operator| {
                    order[word] == Equal
                        || keeps_old == (old_is_less == (operator == Operator::Min))
                });
            }
        }
        Some(Update {
            reduction: Reduction {
                operator: *operators.first()?,
                kind,
                bits: 128,
            },
            parts: 1,
        })
    }

    /// The value of a condition when each word of the accumulator compares to the other operand as
    /// in `order`. Notes in `kind` whether the high words are compared with their signs.
    fn decide(&self, condition: Term, order: [Ordering; 2], kind: &mut Kind) -> Option<u64> {
        let mut values = FxHashMap::<Term, u64>::default();
        for part in self.terms.parts(condition) {
            let (operation, operands) = self.terms.get(part);
            let known: Option<Vec<u64>> = operands
                .iter()
                .map(|operand| values.get(operand).copied())
                .collect();
            let value = match (operation, known.as_deref()) {
                (Operation::Constant(bits), _) => bits,
                (Operation::And, Some(&[a, b])) => a & b,
                (Operation::Or, Some(&[a, b])) => a | b,
                (Operation::Xor, Some(&[a, b])) => a ^ b,
                (Operation::Select, Some(&[test, yes, no])) => {
                    if test != 0 {
                        yes
                    } else {
                        no
                    }
                }
                (Operation::Field { shift: 0, bits }, Some(&[a])) => a & low_bits(bits),
                (Operation::Compare(Relation::Equal), Some(&[a, b])) => (a == b).into(),
                (Operation::Compare(relation), None) => {
                    let side = operands
                        .iter()
                        .position(|operand| self.old.contains(operand))?;
                    let word = usize::from(operands[side] == self.old[1]);
                    let order = if side == 0 {
                        order[word]
                    } else {
                        order[word].reverse()
                    };
                    match relation {
                        _ if self.terms.uses_old(*operands.get(1 - side)?) => return None,
                        Relation::Equal => order.is_eq().into(),
                        Relation::Less(of) => {
                            *kind = if word == 1 { of } else { *kind };
                            order.is_lt().into()
                        }
                    }
                }
                _ => continue,
            };
            values.insert(part, value);
        }
        values.get(&condition).copied()
    }
}
