//! Polynomials with integer coefficients: the normal form in which sums and products are compared.

use std::collections::BTreeMap;

/// The most products in a polynomial, and the most factors in a product.
const SIZE_LIMIT: usize = 16;

/// A sum of products of unknowns. Arithmetic gives `None` past a small size, and on overflow.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Polynomial<T>(BTreeMap<Vec<T>, i64>);

impl<T: Ord + Clone> Polynomial<T> {
    /// A constant.
    pub fn constant(value: i64) -> Self {
        Self(
            (value != 0)
                .then(|| (Vec::new(), value))
                .into_iter()
                .collect(),
        )
    }

    /// One unknown.
    pub fn unknown(unknown: T) -> Self {
        Self(BTreeMap::from([(vec![unknown], 1)]))
    }

    fn sum(products: impl Iterator<Item = Option<(Vec<T>, i64)>>) -> Option<Self> {
        let mut sum = BTreeMap::new();
        for product in products {
            let (mut factors, coefficient) =
                product.filter(|(factors, _)| factors.len() <= SIZE_LIMIT)?;
            factors.sort();
            let total: &mut i64 = sum.entry(factors).or_default();
            *total = total.checked_add(coefficient)?;
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        (sum.len() <= SIZE_LIMIT).then_some(Self(sum))
    }

    /// Each product's factors and coefficient.
    pub fn products(&self) -> impl Iterator<Item = (&[T], i64)> {
        self.0
            .iter()
            .map(|(factors, coefficient)| (factors.as_slice(), *coefficient))
    }

    /// The unknowns, some of them more than once.
    pub fn unknowns(&self) -> impl Iterator<Item = &T> {
        self.0.keys().flatten()
    }

    /// The sum.
    pub fn plus(&self, other: &Self) -> Option<Self> {
        Self::sum(self.0.clone().into_iter().chain(other.0.clone()).map(Some))
    }

    /// The negative.
    pub fn negated(&self) -> Option<Self> {
        self.times(&Self::constant(-1))
    }

    /// The product.
    pub fn times(&self, other: &Self) -> Option<Self> {
        Self::sum(self.products().flat_map(|(left, a)| {
            other
                .products()
                .map(move |(right, b)| Some(([left, right].concat(), a.checked_mul(b)?)))
        }))
    }

    /// `(q, r)` such that this is `q * unknown + r`, and `r` is free of `unknown`.
    pub fn divide(&self, unknown: &T) -> (Self, Self) {
        let (mut quotient, mut rest) = (BTreeMap::new(), BTreeMap::new());
        for (mut factors, coefficient) in self.0.clone() {
            match factors.iter().position(|factor| factor == unknown) {
                Some(position) => {
                    factors.remove(position);
                    quotient.insert(factors, coefficient)
                }
                None => rest.insert(factors, coefficient),
            };
        }
        (Self(quotient), Self(rest))
    }

    /// Its value, given that of each unknown.
    pub fn evaluate(&self, mut value: impl FnMut(&T) -> Option<i64>) -> Option<i64> {
        self.products()
            .try_fold(0i64, |sum, (factors, coefficient)| {
                let product = factors.iter().try_fold(coefficient, |product, each| {
                    product.checked_mul(value(each)?)
                });
                sum.checked_add(product?)
            })
    }
}
