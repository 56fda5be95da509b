//! What a loop's length and clauses say about its levels.

use crate::directive::{Clause, Kind, Level, Name};
use crate::model::{ExprKind, Loop, Stmt, Unit};

/// A loop with fewer iterations than this leaves most of a warp idle.
const FEWEST_FOR_LANES: i64 = 16;

/// Whether `loops` are known to have too few iterations, all together, to fill a warp.
pub fn are_few<'a>(loops: impl IntoIterator<Item = Loop<'a>>) -> bool {
    let total = (loops.into_iter()).try_fold(1i64, |total, counted| {
        total.checked_mul(counted.trips().as_integer()?)
    });
    total.is_some_and(|total| total < FEWEST_FOR_LANES)
}

pub fn is_short(outer: Loop<'_>) -> bool {
    are_few(outer.nest())
}

fn is_schedule(name: Name) -> bool {
    name.is_for_loops() && !name.lists_variables()
}

pub fn make_sequential(stmt: &mut Stmt) {
    if let Some(directive) = stmt
        .directive
        .as_deref_mut()
        .filter(|directive| directive.kind == Kind::Loop && !directive.has(Name::Seq))
    {
        directive.take(is_schedule);
        directive.clauses.insert(0, Clause::new(Name::Seq, []));
    }
}

/// `stmt`, with every loop in it in order.
pub fn in_order(mut stmt: Stmt) -> Stmt {
    stmt.walk_mut(&mut |inner| {
        make_sequential(inner);
        inner
            .directive
            .iter_mut()
            .filter(|own| own.kind == Kind::Loop)
            .for_each(|own| drop(own.take(|name| name == Name::Collapse)));
    });
    stmt
}

pub fn levels_of(stmt: &Stmt) -> Vec<Level> {
    stmt.directive
        .as_ref()
        .map_or(vec![], |directive| directive.levels())
}

/// The coarsest level that the loops and routines inside `stmt` have been given.
pub fn coarsest_inside(unit: &Unit, stmt: &Stmt) -> Level {
    let mut coarsest = coarsest_called(unit, stmt);
    stmt.blocks[0]
        .walk(&mut |inner| coarsest = levels_of(inner).into_iter().fold(coarsest, Level::min));
    coarsest
}

/// The coarsest level of the routines that `stmt` calls.
pub fn coarsest_called(unit: &Unit, stmt: &Stmt) -> Level {
    let mut coarsest = Level::Seq;
    stmt.walk_exprs(&mut |expr| {
        if let ExprKind::Call(callee) = &expr.kind {
            let names = [&callee.name].into_iter().chain(&callee.specifics);
            coarsest = names
                .filter_map(|name| unit.routines.get(name))
                .copied()
                .fold(coarsest, Level::min);
        }
    });
    coarsest
}

/// PGI's compilers spread one level over several loops of a nest. GCC cannot, so the levels are chosen anew.
pub fn forget_repeated_levels(nest: &mut Stmt) {
    let repeats = |stmt: &Stmt| {
        let finest = levels_of(stmt).last().copied();
        finest.is_some()
            && stmt.blocks[0].any(&|inner| {
                levels_of(inner)
                    .first()
                    .is_some_and(|&level| Some(level) <= finest)
            })
    };
    if nest.any(&repeats) {
        nest.walk_mut(&mut |stmt| {
            stmt.directive.iter_mut().for_each(|own| {
                drop(own.take(|name| Level::PARALLEL.iter().any(|level| level.clause() == name)))
            });
        });
    }
}
