//! Which elements of a C array or pointer a piece of code uses.

use itertools::Itertools;

use super::accesses::{Access, Range, Step, Subscript, Survey};
use super::affine::{extreme, facts_of, sign_of};
use super::aliases;
use super::polynomial::Polynomial;
use super::reductions::is_same;
use crate::library;
use crate::model::{Expr, ExprKind, Operator, Unit};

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

/// The bounds of the slowest subscript of `base` in the surveyed code. `can_use` says whether they may use an expression.
pub fn bounds(
    unit: &Unit,
    survey: &Survey,
    base: &Expr,
    can_use: impl Fn(&Expr) -> bool,
) -> Bounds {
    let is_hidden = (survey.escaped.iter()).any(|pointer| is_same(unit, pointer, base));
    if is_hidden {
        return Bounds::unknown();
    }
    let accesses: Vec<_> = accesses_within(unit, survey, base).collect();
    bounds_of(
        unit,
        survey,
        &accesses,
        unit.type_of(base).shape().is_some(),
        can_use,
    )
}

/// Whether `pointer` is `base` with so many subscripts, as `rows[i]` is `rows` with one.
fn is_row_of(unit: &Unit, pointer: &Expr, base: &Expr, depth: usize) -> bool {
    let pointer = pointer.bare();
    match depth {
        0 => is_same(unit, pointer, base),
        _ => {
            matches!(pointer.kind, ExprKind::Element | ExprKind::Deref)
                && is_row_of(unit, pointer.base(), base, depth - 1)
        }
    }
}

/// The accesses to the rows that `base` leads to through `depth` subscripts.
pub fn accesses_to_rows<'a>(
    unit: &Unit,
    survey: &'a Survey,
    base: &Expr,
    depth: usize,
) -> Vec<&'a Access> {
    let is_to_row = |access: &&Access| {
        (access.pointer.as_ref()).is_some_and(|pointer| is_row_of(unit, pointer, base, depth))
    };
    survey.accesses.iter().filter(is_to_row).collect()
}

/// Bounds that hold for each of those rows. They are unknown if the rows may differ in length, as a triangle's do.
pub fn row_bounds(
    unit: &Unit,
    survey: &Survey,
    base: &Expr,
    depth: usize,
    can_use: impl Fn(&Expr) -> bool,
) -> Bounds {
    let is_rectangular = |access: &&Access| {
        let (way, within) = access.split();
        let mentions = |steps: &[Step], range: &Range| {
            steps.iter().any(|step| match step {
                Step::Subscript(Subscript::At(at)) => at.mentions(range.index),
                step => matches!(step, Step::Subscript(_)),
            })
        };
        let is_steady = |range: &Range| {
            range
                .ends
                .iter()
                .flatten()
                .all(|end| survey.atoms.is_invariant(end))
        };
        (access.context.ranges.iter())
            .all(|range| is_steady(range) && !(mentions(way, range) && mentions(within, range)))
    };
    let accesses = accesses_to_rows(unit, survey, base, depth);
    if !accesses.iter().all(is_rectangular)
        || (survey.escaped.iter()).any(|pointer| is_row_of(unit, pointer, base, depth))
    {
        return Bounds::unknown();
    }
    bounds_of(unit, survey, &accesses, false, can_use)
}

fn bounds_of(
    unit: &Unit,
    survey: &Survey,
    accesses: &[&Access],
    is_array: bool,
    can_use: impl Fn(&Expr) -> bool,
) -> Bounds {
    let mut signs = Vec::new();
    let mut end = |is_greatest| end(unit, survey, accesses, is_array, is_greatest, &mut signs);
    let (Some(first), Some(last)) = (end(false), end(true)) else {
        return Bounds::unknown();
    };
    let mut ends = [first, last.apply(Operator::Add, Expr::integer(1))];
    match all_hold(unit, survey, &signs) {
        None => return Bounds::unknown(),
        Some(None) => {}
        Some(Some(condition)) => {
            ends = ends.map(|end| {
                library::choose(
                    unit,
                    condition.clone(),
                    end,
                    library::convert(unit, Expr::integer(0), 8),
                )
            })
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
    accesses: &[&Access],
    is_array: bool,
    is_greatest: bool,
    signs: &mut Vec<Polynomial>,
) -> Option<Expr> {
    let (mut sure, mut filtered) = (Vec::<Candidate>::new(), Vec::new());
    for access in accesses {
        let steps = access.split().1;
        let subscript = match if unit.is_fortran() {
            steps.last()
        } else {
            steps.first()
        } {
            Some(Step::Subscript(Subscript::At(value))) => value.clone(),
            Some(Step::Subscript(_)) => return None,
            _ if is_array => return None,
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
    let far = if unit.is_fortran() {
        "(2_8**50)"
    } else {
        "(1L << 50)"
    };
    let none = Expr::template(
        if is_greatest {
            format!("(-{far})")
        } else {
            far.to_owned()
        },
        [],
    );
    let each = sure.iter().map(|candidate| {
        let value = library::convert(unit, survey.atoms.expr(unit, &candidate.value)?, 8);
        Some(match all_hold(unit, survey, &candidate.facts)? {
            Some(runs) => library::choose(unit, runs, value, none.clone()),
            None => value,
        })
    });
    let comparison = if is_greatest { '>' } else { '<' };
    let (one, other) = (format!("{}a", unit.prefix), format!("{}b", unit.prefix));
    let pattern = match unit.is_fortran() {
        true => format!("{}({{}}, {{}})", if is_greatest { "max" } else { "min" }),
        false => format!(
            "__extension__ ({{ long {one} = {{}}, {other} = {{}}; {one} {comparison} {other} ? {one} : {other}; }})"
        ),
    };
    each.collect::<Option<Vec<_>>>()?
        .into_iter()
        .reduce(|left, right| Expr::template(&pattern, [left, right]))
}
