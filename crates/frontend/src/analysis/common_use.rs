//! Tells the arrays that all iterations of `do concurrent` work in from those of which each has its own part.
//!
//! Fortran allows both, and says nothing of which is meant. The first kind must not be shared by iterations
//! that run at once.

use rustc_hash::FxHashSet;

use super::accesses::{Access, Range, Step, Subscript, Survey};
use super::polynomial::Polynomial;
use super::{Facts, scalars};
use crate::model::{Expr, ExprKind, Loop, Operator, StmtKind, SymbolId, Variables};

/// Whose elements an access is to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Iteration,
    All,
    /// A procedure chooses them, and is told the iteration.
    Unclear,
}

/// The variables that the iterations write at the same places, and read.
pub fn variables(facts: Facts<'_>, counted: Loop<'_>, survey: &Survey) -> Variables {
    let own = values_of_an_iteration(facts, counted);
    let mut changing = scalars::flow(facts, counted.body).written;
    changing.extend(counted.nest().map(|it| it.counter.index));
    changing.extend(&own);
    let (mut handed_over, mut for_one) = (FxHashSet::default(), FxHashSet::default());
    counted.stmt.blocks[0].walk(&mut |stmt| {
        let arms = stmt.exprs.iter().zip(&stmt.blocks);
        for (condition, arm) in arms.filter(|_| stmt.kind == StmtKind::Branch) {
            if picks_one(condition, counted.counter.index, &changing) {
                for inner in &arm.stmts {
                    inner.walk_exprs(&mut |part| _ = for_one.insert(part.span));
                }
            }
        }
        for expr in &stmt.exprs {
            expr.walk(&mut |call| {
                let is_procedure = matches!(&call.kind, ExprKind::Call(it) if !it.is_intrinsic);
                if is_procedure && call.reads_any(&own) {
                    call.walk(&mut |part| _ = handed_over.insert(part.span));
                }
            });
        }
    });
    let roots = |is_write, owners: &[Owner]| -> Variables {
        let shared = (survey.accesses.iter()).filter(|it| !it.is_private && !it.is_atomic);
        let owner = |access: &Access| match for_one.contains(&access.reference.span)
            || is_own_place(access, &own)
        {
            true => Owner::Iteration,
            false if handed_over.contains(&access.reference.span) => Owner::Unclear,
            false => Owner::All,
        };
        let chosen = shared.filter(|it| it.is_write == is_write && owners.contains(&owner(it)));
        chosen.filter_map(|it| it.root).collect()
    };
    let read = roots(false, &[Owner::Iteration, Owner::All, Owner::Unclear]);
    let filled_by_calls = &roots(true, &[Owner::Unclear]) & &roots(false, &[Owner::All]);
    &(&roots(true, &[Owner::All]) & &read) | &filled_by_calls
}

/// Whether a condition holds for just one value of `index`.
fn picks_one(condition: &Expr, index: SymbolId, changing: &Variables) -> bool {
    let (kind, operands) = (&condition.bare().kind, &condition.bare().operands);
    match kind {
        ExprKind::Operation(Operator::And) => {
            operands.iter().any(|it| picks_one(it, index, changing))
        }
        ExprKind::Operation(Operator::Equal) => {
            operands.iter().any(|it| it.as_variable() == Some(index))
                && !operands.iter().all(|it| it.reads_any(changing))
        }
        _ => false,
    }
}

fn is_own_place(access: &Access, own: &Variables) -> bool {
    let Some((outer, inner)) = access.context.ranges.split_first() else {
        return true;
    };
    let has_fixed_end = |range: &Range| {
        let mut ends = [&range.low, &range.high].into_iter().flatten();
        ends.any(|end| !end.mentions(outer.index))
    };
    let moves =
        |at: &Polynomial| (inner.iter()).any(|it| at.mentions(it.index) && !has_fixed_end(it));
    // Sections that start alike overlap, wherever they end.
    let starts_on_its_own = |subscript: &Expr| match subscript.kind {
        ExprKind::Range => subscript.operands[0].reads_any(own),
        _ => subscript.reads_any(own),
    };
    let seems_own = (access.reference)
        .any(&|part| part.is_selection() && part.subscripts().iter().any(starts_on_its_own));
    access.steps.iter().any(|step| match step {
        Step::Subscript(Subscript::At(at)) => at.mentions(outer.index) || seems_own && moves(at),
        Step::Subscript(Subscript::Unknown) => seems_own,
        _ => false,
    })
}

/// The index of a loop, and the variables whose values are computed from it.
fn values_of_an_iteration(facts: Facts<'_>, counted: Loop<'_>) -> Variables {
    let (mut own, mut known) = (Variables::from_iter([counted.counter.index]), 0);
    while std::mem::replace(&mut known, own.len()) < own.len() {
        counted.stmt.blocks[0].walk(&mut |stmt| match stmt.as_loop() {
            Some(inner) if inner.first.reads_any(&own) => _ = own.insert(inner.counter.index),
            None if stmt.exprs.iter().any(|expr| expr.reads_any(&own)) => {
                own.extend(scalars::flow_of_exprs(facts, &stmt.exprs).written);
                own.extend(stmt.as_assignment().and_then(|(target, ..)| target.root()));
            }
            _ => {}
        });
    }
    own
}
