//! Which elements of a C array or pointer a piece of code uses.

use itertools::Itertools;

use super::accesses::{Access, Range, Step, Subscript, Survey};
use super::affine::{extreme, facts_of, sign_of};
use super::aliases;
use super::polynomial::Polynomial;
use super::reductions::is_same;
use crate::library;
use crate::model::{Expr, Operator, Unit};

/// No more candidates for an end are compared at run time.
const MOST_CANDIDATES: usize = 16;

/// The subscripts from `first` up to `end`. They are equal where that is not known, and reversed where there are none.
pub struct Bounds {
    pub first: Expr,
    pub end: Expr,
}

impl Bounds {
    pub fn is_unknown(&self) -> bool {
        self.first.as_integer().is_some() && self.first.as_integer() == self.end.as_integer()
    }

    pub fn unknown() -> Self {
        Self {
            first: Expr::integer(0),
            end: Expr::integer(0),
        }
    }
}

/// The accesses that stay within `base`.
pub fn accesses_within<'a>(
    unit: &'a Unit,
    survey: &'a Survey,
    base: &'a Expr,
) -> impl Iterator<Item = &'a Access> {
    (survey.accesses.iter())
        .filter(move |access| aliases::base_of(access).is_some_and(|own| is_same(unit, &own, base)))
}

/// An end of the subscripts, and the polynomials that are not negative where its loops run.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Candidate {
    value: Polynomial,
    facts: Vec<Polynomial>,
}

impl Candidate {
    fn is_within(&self, other: &Self, is_greatest: bool) -> bool {
        let inwards = if is_greatest {
            &other.value - &self.value
        } else {
            &self.value - &other.value
        };
        inwards.is_nonnegative(&self.facts)
            && other
                .facts
                .iter()
                .all(|fact| fact.is_nonnegative(&self.facts))
    }
}

/// The bounds of the first subscript of `base` in the surveyed code. `can_use` says whether they may use an expression.
pub fn bounds(
    unit: &Unit,
    survey: &Survey,
    base: &Expr,
    can_use: impl Fn(&Expr) -> bool,
) -> Bounds {
    let is_hidden = survey
        .escaped
        .iter()
        .any(|pointer| is_same(unit, pointer, base));
    let mut signs = Vec::new();
    let mut end = |is_greatest| {
        (!is_hidden)
            .then(|| end(unit, survey, base, is_greatest, &mut signs))
            .flatten()
    };
    let (Some(first), Some(last)) = (end(false), end(true)) else {
        return Bounds::unknown();
    };
    let mut ends = [first, last.apply(Operator::Add, Expr::integer(1))];
    match all_hold(unit, survey, &signs) {
        None => return Bounds::unknown(),
        Some(None) => {}
        Some(Some(condition)) => {
            ends = ends.map(|end| library::choose(unit, condition.clone(), end, Expr::integer(0)))
        }
    }
    let [first, end] = ends;
    if can_use(&first) && can_use(&end) {
        Bounds { first, end }
    } else {
        Bounds::unknown()
    }
}

/// The condition that none of `polynomials` is negative, unless there are none.
fn all_hold(unit: &Unit, survey: &Survey, polynomials: &[Polynomial]) -> Option<Option<Expr>> {
    let holds = |polynomial| {
        Some(
            survey
                .atoms
                .expr(unit, polynomial)?
                .apply(Operator::GreaterOrEqual, Expr::integer(0)),
        )
    };
    Some(library::all(
        polynomials
            .iter()
            .unique()
            .map(holds)
            .collect::<Option<Vec<_>>>()?,
    ))
}

fn end(
    unit: &Unit,
    survey: &Survey,
    base: &Expr,
    is_greatest: bool,
    signs: &mut Vec<Polynomial>,
) -> Option<Expr> {
    let (mut sure, mut filtered) = (Vec::<Candidate>::new(), Vec::new());
    for access in accesses_within(unit, survey, base) {
        let subscript = match access.split().1.first() {
            Some(Step::Subscript(Subscript::At(value))) => value.clone(),
            Some(Step::Subscript(_)) => return None,
            _ if unit.type_of(base).shape().is_some() => return None,
            _ => 0.into(),
        };
        let ranges = &access.context.ranges;
        let facts = facts_of(&survey.atoms, ranges);
        let limit = |range: &Range, is_upper: bool| {
            Some(range.ends.as_ref()?[usize::from(is_upper)].clone())
        };
        let value = extreme(&subscript, ranges, is_greatest, limit, |factor| {
            sign_of(&survey.atoms, factor, &facts, signs)
        })?;
        let new = Candidate { value, facts };
        // Its condition may be what keeps it inside the array.
        if access.context.is_filtered && !survey.atoms.is_invariant(&subscript) {
            filtered.push(new);
        } else if !sure.iter().any(|old| new.is_within(old, is_greatest)) {
            sure.retain(|old| !old.is_within(&new, is_greatest));
            sure.push(new);
        }
        (sure.len() <= MOST_CANDIDATES).then_some(())?;
    }
    filtered
        .iter()
        .all(|new| sure.iter().any(|old| new.is_within(old, is_greatest)))
        .then_some(())?;
    let none = Expr::template(
        if is_greatest {
            "(-(1L << 50))"
        } else {
            "(1L << 50)"
        },
        [],
    );
    let each = sure.iter().map(|candidate| {
        let value = survey.atoms.expr(unit, &candidate.value)?;
        Some(match all_hold(unit, survey, &candidate.facts)? {
            Some(runs) => library::choose(unit, runs, value, none.clone()),
            None => value,
        })
    });
    let comparison = if is_greatest { '>' } else { '<' };
    let (one, other) = (format!("{}a", unit.prefix), format!("{}b", unit.prefix));
    let pattern = format!(
        "__extension__ ({{ long {one} = {{}}, {other} = {{}}; {one} {comparison} {other} ? {one} : {other}; }})"
    );
    each.collect::<Option<Vec<_>>>()?
        .into_iter()
        .reduce(|left, right| Expr::template(&pattern, [left, right]))
}
