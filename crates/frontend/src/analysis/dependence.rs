//! Decides whether two iterations of a loop can touch the same memory, with at least one writing it.
//!
//! Subscripts are compared by their ranges, as Blume and Eigenmann's range test does, so strides may
//! be unknown. What holds only for some values is returned as a test to make at run time.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::accesses::{Access, Atoms, Range, Step, Subscript, Survey};
use super::affine::{extreme, facts_of, sign_of};
use super::aliases;
use super::polynomial::Polynomial;
use crate::library;
use crate::model::{Attributes, Expr, Operator, Unit};
use crate::write::text;

/// No more tests are made before one loop.
const MOST_GUARDS: usize = 64;
/// No more pairs of accesses to one array are compared.
const MOST_PAIRS: usize = 20_000;

/// What must hold at run time for a loop's iterations to be independent.
#[derive(Clone, Debug)]
pub enum Guard {
    Holds(Expr),
    /// The parts of two arrays that the loop uses do not overlap.
    Apart {
        bases: [Expr; 2],
        /// Whether it is as good if they are the same array.
        may_be_equal: bool,
    },
}

/// Two accesses that may touch the same memory. The first writes.
pub struct Conflict<'a> {
    pub accesses: [&'a Access; 2],
    /// Whether they reach it through different names.
    pub is_alias: bool,
}

/// Any one of several sets of polynomials, none of which may be negative. No set means "never".
type Ways = Vec<Vec<Polynomial>>;

/// One subscript, and the ranges around it. The first is the loop's own.
#[derive(Clone, Copy)]
struct Side<'a> {
    value: &'a Polynomial,
    ranges: &'a [Range],
}

struct Comparison<'a> {
    atoms: &'a Atoms,
    facts: Vec<Polynomial>,
}

impl Comparison<'_> {
    fn bounds(
        &self,
        value: &Polynomial,
        ranges: &[Range],
        conditions: &mut Vec<Polynomial>,
    ) -> Option<[Polynomial; 2]> {
        let limit = |range: &Range, is_upper| {
            if is_upper {
                range.high.clone()
            } else {
                range.low.clone()
            }
        };
        let mut bound = |is_greatest| {
            extreme(value, ranges, is_greatest, limit, |factor| {
                sign_of(self.atoms, factor, &self.facts, conditions)
            })
        };
        Some([bound(false)?, bound(true)?])
    }

    /// The conditions that are left to test, or `None` if one is false.
    fn settle(&self, conditions: impl IntoIterator<Item = Polynomial>) -> Option<Vec<Polynomial>> {
        let open = conditions
            .into_iter()
            .filter(|condition| !condition.is_nonnegative(&self.facts))
            .unique();
        let is_possible = |condition: &Polynomial| {
            self.atoms.is_invariant(condition)
                && !(&-condition - &1.into()).is_nonnegative(&self.facts)
        };
        open.map(|condition| is_possible(&condition).then_some(condition))
            .collect()
    }

    /// The conditions under which `step` exceeds the distance between any values of the two sides.
    fn exceeds_spread(&self, step: &Polynomial, sides: [Side<'_>; 2]) -> Option<Vec<Polynomial>> {
        let mut conditions = Vec::new();
        let [low, high] = self.bounds(sides[0].value, sides[0].ranges, &mut conditions)?;
        let [other_low, other_high] =
            self.bounds(sides[1].value, sides[1].ranges, &mut conditions)?;
        let size = if sign_of(self.atoms, step, &self.facts, &mut Vec::new())? {
            step.clone()
        } else {
            -step
        };
        let spreads = [&high - &other_low, &other_high - &low];
        self.settle(
            conditions
                .into_iter()
                .chain(spreads.map(|spread| &(&size - &spread) - &1.into())),
        )
    }

    /// Each iteration moves both by the same step, which takes them past all that the inner loops reach.
    fn by_stride(&self, [one, other]: [Side<'_>; 2]) -> Option<Vec<Polynomial>> {
        let own = &one.ranges[0];
        let ((factor, rest), (other_factor, other_rest)) =
            (one.value.split(own.index)?, other.value.split(own.index)?);
        (factor == other_factor && self.atoms.is_invariant(&factor)).then_some(())?;
        let step = &factor * &own.stride.into();
        if let (Some(step), Some(distance)) =
            (step.as_constant(), (&rest - &other_rest).as_constant())
            && self.atoms.is_invariant(&rest)
            && (distance
                .checked_rem(step)
                .map_or(distance != 0, |remainder| remainder != 0))
        {
            return Some(vec![]);
        }
        let inner = |value, side: Side<'_>| self.inner_side(value, side);
        let sides = [inner(&rest, one)?, inner(&other_rest, other)?];
        self.exceeds_spread(
            &step,
            sides
                .each_ref()
                .map(|(value, ranges)| Side { value, ranges }),
        )
    }

    /// `value` with the inner loops' ranges, unless a bound that matters brings back the loop's own index.
    fn inner_side(&self, value: &Polynomial, side: Side<'_>) -> Option<(Polynomial, Vec<Range>)> {
        let bounds = self.bounds(value, &side.ranges[1..], &mut Vec::new())?;
        // In a triangle, the inner loops reach no further than they do over the whole of the outer one.
        let is_own = bounds
            .iter()
            .any(|bound| bound.mentions(side.ranges[0].index));
        Some((value.clone(), side.ranges[usize::from(!is_own)..].to_vec()))
    }

    /// An inner loop's step exceeds all else, as in `a[j*n + i]` for the loop over `i`. Then the rest must differ.
    fn by_inner_stride(&self, sides: [Side<'_>; 2], depth: usize) -> Option<Vec<Polynomial>> {
        let parts = |side: Side<'_>| -> Vec<_> {
            let inner = side.ranges[1..]
                .iter()
                .filter(|range| side.value.mentions(range.index));
            inner
                .filter_map(|range| side.value.split(range.index))
                .collect()
        };
        let pairs = parts(sides[0])
            .into_iter()
            .cartesian_product(parts(sides[1]));
        let ways = pairs
            .filter(|(one, other)| depth > 0 && one.0 == other.0 && self.atoms.is_invariant(&one.0))
            .filter_map(|((step, rest), (_, other_rest))| {
                let rests = [
                    Side {
                        value: &rest,
                        ..sides[0]
                    },
                    Side {
                        value: &other_rest,
                        ..sides[1]
                    },
                ];
                let apart = self
                    .by_stride(rests)
                    .or_else(|| self.by_inner_stride(rests, depth - 1))?;
                Some([self.exceeds_spread(&step, rests)?, apart].concat())
            });
        ways.min_by_key(Vec::len)
    }

    /// All that one reaches lies below all that the other does.
    fn by_extent(&self, sides: [Side<'_>; 2]) -> Ways {
        let mut conditions = Vec::new();
        let [Some([low, high]), Some([other_low, other_high])] =
            sides.map(|side| self.bounds(side.value, side.ranges, &mut conditions))
        else {
            return Ways::new();
        };
        let gaps = [&other_low - &high, &low - &other_high];
        gaps.into_iter()
            .filter_map(|gap| self.settle(conditions.iter().cloned().chain([&gap - &1.into()])))
            .collect()
    }

    fn dimension(&self, sides: [Side<'_>; 2]) -> Ways {
        let strides = [self.by_stride(sides), self.by_inner_stride(sides, 3)];
        let mut ways: Ways = strides.into_iter().flatten().collect();
        // At a known distance, the extents are apart only in a loop too short to be worth a test.
        let is_known_distance = (sides[0].value - sides[1].value).as_constant().is_some();
        ways.extend(
            self.by_extent(sides)
                .into_iter()
                .filter(|way| way.is_empty() || !is_known_distance),
        );
        ways
    }
}

/// The ways in which two accesses within one object can be independent.
fn within_object(atoms: &Atoms, one: &Access, other: &Access) -> Ways {
    let ranges = [&one.context.ranges, &other.context.ranges];
    let comparison = Comparison {
        atoms,
        facts: facts_of(atoms, ranges.into_iter().flatten()),
    };
    let mut ways = Ways::new();
    for steps in one.split().1.iter().zip(other.split().1) {
        match steps {
            (Step::Member(name, is_overlaid), Step::Member(other_name, _))
                if name != other_name =>
            {
                ways.extend((!is_overlaid).then(Vec::new));
                break;
            }
            (
                Step::Subscript(Subscript::At(value)),
                Step::Subscript(Subscript::At(other_value)),
            ) => {
                ways.extend(comparison.dimension([
                    Side {
                        value,
                        ranges: ranges[0],
                    },
                    Side {
                        value: other_value,
                        ranges: ranges[1],
                    },
                ]));
            }
            (Step::Member(..), Step::Member(..)) | (Step::Subscript(_), Step::Subscript(_)) => {}
            _ => break,
        }
        if ways.iter().any(Vec::is_empty) {
            break;
        }
    }
    ways
}

/// Whether each iteration reaches the same object by the access.
fn has_steady_base(atoms: &Atoms, access: &Access) -> bool {
    let is_steady = |step: &Step| match step {
        Step::Subscript(Subscript::At(value)) => atoms.is_invariant(value),
        Step::Subscript(_) => false,
        _ => true,
    };
    access.root.is_some() && access.split().0.iter().all(is_steady)
}

fn condition(unit: &Unit, atoms: &Atoms, ways: &Ways) -> Option<Expr> {
    let holds = |polynomial| {
        Some(
            atoms
                .expr(unit, polynomial)?
                .apply(Operator::GreaterOrEqual, Expr::integer(0)),
        )
    };
    let each = ways
        .iter()
        .unique()
        .filter_map(|way| library::all(way.iter().map(holds).collect::<Option<Vec<_>>>()?));
    each.reduce(|one, other| one.apply(Operator::Or, other))
}

fn add(unit: &Unit, guards: &mut Vec<(String, Guard)>, new: Guard) {
    let key = match &new {
        Guard::Holds(condition) => text(unit, condition),
        Guard::Apart { bases, .. } => bases.iter().map(|base| text(unit, base)).sorted().join(" "),
    };
    match (guards.iter_mut().find(|(known, _)| *known == key), new) {
        (
            Some((_, Guard::Apart { may_be_equal, .. })),
            Guard::Apart {
                may_be_equal: also, ..
            },
        ) => *may_be_equal &= also,
        (Some(_), _) => {}
        (None, new) => guards.push((key, new)),
    }
}

/// Compares the accesses of one loop for which `is_shared` holds. `can_test` says whether a guard may use an expression.
pub fn guards<'a>(
    unit: &Unit,
    survey: &'a Survey,
    is_shared: impl Fn(&Access) -> bool,
    can_test: impl Fn(&Expr) -> bool,
) -> Result<Vec<Guard>, Conflict<'a>> {
    let mut seen = FxHashSet::default();
    let distinct: Vec<_> = (survey.accesses.iter())
        .filter(|access| !access.is_private && is_shared(access))
        .filter(|access| {
            seen.insert((
                access.root,
                &access.steps,
                &access.context.ranges,
                access.is_write,
                access.is_atomic,
            ))
        })
        .collect();
    let by_root = distinct
        .iter()
        .copied()
        .into_group_map_by(|access| access.root);
    let reachable: Vec<_> = distinct
        .iter()
        .copied()
        .filter(|access| aliases::is_reachable(unit, access))
        .collect();
    let indirect: Vec<_> = (reachable.iter().copied())
        .filter(|access| {
            access.follows_pointer()
                || access
                    .attributes
                    .intersects(Attributes::OVERLAID | Attributes::TARGET)
        })
        .collect();
    let (mut guards, mut pairs) = (Vec::new(), 0);
    for &write in distinct.iter().filter(|access| access.is_write) {
        let strangers = match write.root {
            None => &distinct,
            _ if indirect.iter().any(|&found| std::ptr::eq(found, write)) => &reachable,
            _ => &indirect,
        };
        let strangers = strangers.iter().filter(|other| other.root != write.root);
        for &other in by_root[&write.root]
            .iter()
            .chain(strangers)
            .filter(|other| !(write.is_atomic && other.is_atomic))
        {
            let are_steady =
                has_steady_base(&survey.atoms, write) && has_steady_base(&survey.atoms, other);
            let is_alias =
                !(are_steady && write.root == other.root && write.split().0 == other.split().0);
            if is_alias && !aliases::may_meet(unit, write, other) {
                continue;
            }
            let conflict = Conflict {
                accesses: [write, other],
                is_alias,
            };
            pairs += 1;
            if pairs > MOST_PAIRS || guards.len() > MOST_GUARDS || !are_steady {
                return Err(conflict);
            }
            let ways = within_object(&survey.atoms, write, other);
            let is_independent = ways.iter().any(Vec::is_empty);
            let guard = match aliases::base_of(write).zip(aliases::base_of(other)) {
                _ if !is_alias && is_independent => continue,
                _ if !is_alias => condition(unit, &survey.atoms, &ways)
                    .filter(&can_test)
                    .map(Guard::Holds),
                bases => bases
                    .filter(|(one, other)| can_test(one) && can_test(other))
                    .map(|(one, other)| Guard::Apart {
                        may_be_equal: is_independent
                            && !unit.is_fortran()
                            && is_plain_element(unit, write, &one)
                            && is_plain_element(unit, conflict.accesses[1], &other)
                            && write.of == conflict.accesses[1].of,
                        bases: [one, other],
                    }),
            };
            add(unit, &mut guards, guard.ok_or(conflict)?);
        }
    }
    Ok(guards.into_iter().map(|(_, guard)| guard).collect())
}

/// Whether the access is one subscript of `base`, which holds numbers.
fn is_plain_element(unit: &Unit, access: &Access, base: &Expr) -> bool {
    let of = unit.type_of(base);
    access.split().1.len() == 1
        && of.element().is_arithmetic()
        && *of.element() != crate::model::Type::Generic
}
