//! Polynomials over unknown integers, and proofs that they are not negative.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

use itertools::Itertools;

/// An unknown: a loop's index, or a value that the loops do not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atom(u32);
cranelift_entity::entity_impl!(Atom);

/// Larger factors are those of hash functions, which count on overflow.
const LARGEST_FACTOR: i128 = 1 << 31;
const MOST_TERMS: usize = 48;
const HIGHEST_DEGREE: usize = 8;

/// A sum of products of atoms, each with a coefficient that is not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(BTreeMap<Vec<Atom>, i128>);

impl From<i64> for Polynomial {
    fn from(value: i64) -> Self {
        Self::of([(vec![], value.into())])
    }
}

impl From<Atom> for Polynomial {
    fn from(atom: Atom) -> Self {
        Self::of([(vec![atom], 1)])
    }
}

impl Polynomial {
    fn of(terms: impl IntoIterator<Item = (Vec<Atom>, i128)>) -> Self {
        let mut sum = BTreeMap::new();
        for (atoms, coefficient) in terms {
            let total: &mut i128 = sum.entry(atoms).or_default();
            *total = total.saturating_add(coefficient);
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Self(sum)
    }

    pub fn terms(&self) -> impl Iterator<Item = (&[Atom], i128)> {
        self.0
            .iter()
            .map(|(atoms, coefficient)| (&atoms[..], *coefficient))
    }

    /// Itself, unless it is too large to reason about.
    pub fn tame(self) -> Option<Self> {
        let is_tame = |(atoms, coefficient): (&[Atom], i128)| {
            atoms.len() <= HIGHEST_DEGREE
                && coefficient.abs()
                    < if atoms.is_empty() {
                        LARGEST_FACTOR << 16
                    } else {
                        LARGEST_FACTOR >> 1
                    }
        };
        (self.0.len() <= MOST_TERMS && self.terms().all(is_tame)).then_some(self)
    }

    pub fn as_constant(&self) -> Option<i128> {
        (self.atoms().next().is_none()).then(|| self.0.values().sum())
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0.keys().flatten().copied()
    }

    pub fn mentions(&self, atom: Atom) -> bool {
        self.atoms().any(|found| found == atom)
    }

    /// The factor of `atom` and the rest, unless `atom` is raised to a power.
    pub fn split(&self, atom: Atom) -> Option<(Self, Self)> {
        let (mut factor, mut rest) = (Vec::new(), Vec::new());
        for (atoms, coefficient) in self.terms() {
            let others: Vec<_> = atoms
                .iter()
                .copied()
                .filter(|&other| other != atom)
                .collect();
            match atoms.len() - others.len() {
                0 => rest.push((others, coefficient)),
                1 => factor.push((others, coefficient)),
                _ => return None,
            }
        }
        Some((Self::of(factor), Self::of(rest)))
    }

    fn substitute(&self, atom: Atom, value: &Self) -> Option<Self> {
        let mut sum = Self::default();
        for (atoms, coefficient) in self.terms() {
            let others: Vec<_> = atoms
                .iter()
                .copied()
                .filter(|&other| other != atom)
                .collect();
            let power = atoms.len() - others.len();
            let term = (0..power).try_fold(Self::of([(others, coefficient)]), |term, _| {
                (&term * value).tame()
            })?;
            sum = &sum + &term;
        }
        sum.tame()
    }

    /// Whether it is surely at least zero, given that each of `facts` is.
    ///
    /// A fact `x - rest` lets `x` be written as `rest` plus an unknown that is not negative. If that
    /// leaves only such unknowns, and no negative coefficient, the polynomial is not negative.
    pub fn is_nonnegative(&self, facts: &[Self]) -> bool {
        if let Some(value) = self.as_constant() {
            return value >= 0;
        }
        [false, true].into_iter().any(|prefers_last| {
            let (mut goal, mut facts, mut nonnegative) = (self.clone(), facts.to_vec(), Vec::new());
            while let Some(fact) = facts.pop() {
                let unit_factor = |atom: Atom| {
                    let (factor, rest) = fact.split(atom)?;
                    Some((
                        atom,
                        factor.as_constant().filter(|sign| sign.abs() == 1)?,
                        rest,
                    ))
                };
                let mut choices = fact
                    .atoms()
                    .filter(|&atom| goal.mentions(atom) && !nonnegative.contains(&atom))
                    .filter_map(unit_factor);
                let Some((atom, sign, rest)) = (if prefers_last {
                    choices.last()
                } else {
                    choices.next()
                }) else {
                    continue;
                };
                // From here on `atom` stands for the fact's own value.
                let value = &Self::of([(vec![], sign)]) * &(&Self::from(atom) - &rest);
                let Some(new) = goal.substitute(atom, &value) else {
                    return false;
                };
                goal = new;
                facts = facts
                    .iter()
                    .filter_map(|other| other.substitute(atom, &value))
                    .collect();
                nonnegative.push(atom);
            }
            goal.terms().all(|(atoms, coefficient)| {
                coefficient > 0 && atoms.iter().all(|atom| nonnegative.contains(atom))
            })
        })
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;

    fn add(self, other: Self) -> Polynomial {
        Polynomial::of(self.0.clone().into_iter().chain(other.0.clone()))
    }
}

impl Neg for &Polynomial {
    type Output = Polynomial;

    fn neg(self) -> Polynomial {
        Polynomial::of(
            self.terms()
                .map(|(atoms, coefficient)| (atoms.to_vec(), coefficient.saturating_neg())),
        )
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;

    fn sub(self, other: Self) -> Polynomial {
        self.add(&-other)
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;

    fn mul(self, other: Self) -> Polynomial {
        let pairs = self.0.iter().cartesian_product(&other.0);
        Polynomial::of(pairs.map(|((left, one), (right, another))| {
            (
                left.iter().merge(right).copied().collect(),
                one.saturating_mul(*another),
            )
        }))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn polynomial(degree: usize) -> impl Strategy<Value = Polynomial> {
        let atoms = prop::collection::vec((0..3u32).prop_map(Atom), 0..=degree)
            .prop_map(|atoms| atoms.into_iter().sorted().collect());
        prop::collection::vec((atoms, -2..3i128), 1..4).prop_map(Polynomial::of)
    }

    fn value(polynomial: &Polynomial, point: &[i128]) -> i128 {
        let product = |atoms: &[Atom]| {
            atoms
                .iter()
                .map(|atom| point[atom.0 as usize])
                .product::<i128>()
        };
        polynomial
            .terms()
            .map(|(atoms, coefficient)| coefficient * product(atoms))
            .sum()
    }

    #[test]
    fn a_product_of_positive_extents_is_at_least_each() {
        let [n, m] = [Atom(0), Atom(1)].map(Polynomial::from);
        let facts = [&n - &1.into(), &m - &1.into()];
        assert!((&(&n * &m) - &n).is_nonnegative(&facts));
        assert!(!(&n - &m).is_nonnegative(&facts));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(3000) })]

        #[test]
        fn what_is_proved_holds_wherever_the_facts_do(goal in polynomial(2), facts in prop::collection::vec(polynomial(1), 0..4)) {
            if goal.is_nonnegative(&facts) {
                for point in std::iter::repeat_n(-3..4, 3).multi_cartesian_product() {
                    prop_assert!(value(&goal, &point) >= 0 || facts.iter().any(|fact| value(fact, &point) < 0));
                }
            }
        }
    }
}
