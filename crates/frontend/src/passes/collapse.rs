//! Reshapes perfect nests of loops, and guards against the two ways in which GCC's `collapse` goes wrong.

use crate::analysis::{Facts, scalars};
use crate::library;
use crate::model::{Block, Expr, ExprKind, Jump, Loop, Operator, Stmt, StmtKind, Type, Unit};

/// The loops from `outer` inwards that are each all of the one before, with bounds that the nest leaves alone.
pub fn rectangle<'a>(facts: Facts<'_>, outer: Loop<'a>) -> Vec<Loop<'a>> {
    let mut changing = scalars::flow(facts, std::slice::from_ref(outer.stmt)).written;
    changing.extend(outer.nest().map(|counted| counted.counter.index));
    outer.stmt.walk_exprs(&mut |expr| {
        if matches!(expr.kind, ExprKind::Assign(_)) && expr.base().is_selection() {
            changing.extend(expr.base().root().filter(|&root| {
                !matches!(facts.unit.symbols[root].of.scalar(), Type::Record(_))
                    && !matches!(facts.unit.symbols[root].of.element(), Type::Record(_))
            }));
        }
    });
    let is_steady = |bound: &Expr| !bound.has_effects() && !bound.reads_any(&changing);
    outer
        .nest()
        .take_while(|counted| counted.stmt.exprs.iter().all(is_steady))
        .collect()
}

/// How many iterations of the whole nest come before the present one.
pub fn ordinal(unit: &Unit, nest: &[Loop<'_>]) -> Expr {
    nest.iter().fold(Expr::integer(0), |before, counted| {
        let whole = if before.as_integer() == Some(0) {
            before
        } else {
            before.apply(Operator::Multiply, library::widen(unit, counted.trips()))
        };
        whole.apply(Operator::Add, library::widen(unit, counted.ordinal()))
    })
}

/// The loop at `position` in the nest of `outer`, which is itself at 0.
pub fn loop_at(outer: &mut Stmt, position: usize) -> &mut Stmt {
    (0..position).fold(outer, |stmt, _| {
        stmt.blocks[0].sole_mut().expect("the nest is that deep")
    })
}

/// The body of the first `depth` loops of the nest.
pub fn body_at(outer: &mut Stmt, depth: usize) -> &mut Block {
    &mut loop_at(outer, depth - 1).blocks[0]
}

/// Moves the loop at `from` inwards to `to`. Directives and notes stay at their depths.
pub fn sink(outer: &mut Stmt, from: usize, to: usize) {
    for position in from..to {
        let upper = loop_at(outer, position);
        let mut lower = loop_at(upper, 1).take();
        upper.blocks[0].stmts = std::mem::take(&mut lower.blocks[0].stmts);
        std::mem::swap(&mut upper.directive, &mut lower.directive);
        lower.live_out.extend(upper.live_out.iter().copied());
        upper.live_out.clone_from(&lower.live_out);
        lower.blocks[0].stmts = vec![upper.take()];
        *upper = lower;
    }
}

/// Makes the first `depth` loops fit for `collapse`, and gives the number to write in that clause.
///
/// GCC multiplies the loops' lengths in the type of the widest index. Two negative lengths would give
/// iterations that do not exist, and a product of 2^31 would wrap.
pub fn prepare(unit: &mut Unit, outer: &mut Stmt, depth: usize) -> usize {
    let (mut total, mut is_wide) = (Some(1i64), false);
    for position in 0..depth {
        let stmt = loop_at(outer, position);
        if position + 1 < depth {
            let inner = loop_at(stmt, 1).take();
            stmt.blocks[0].stmts = vec![inner];
        }
        let Some(counted) = stmt.as_loop() else {
            continue;
        };
        let (of, trips) = (
            unit.symbols[counted.counter.index].of.clone(),
            counted.trips().as_integer(),
        );
        is_wide |= of == Type::Integer(8);
        total = total
            .zip(trips)
            .and_then(|(total, trips)| total.checked_mul(trips.max(0)));
        if trips > Some(0) || stmt.exprs.iter().any(Expr::has_effects) {
            continue;
        }
        let beyond = if counted.counter.is_inclusive {
            counted.step.clone()
        } else {
            Expr::integer(0)
        };
        let none = counted.first.clone().apply(Operator::Subtract, beyond);
        let limit = match (of, counted.counter.is_ascending) {
            _ if !unit.is_fortran() => {
                library::choose(unit, counted.runs(), counted.limit.clone(), none)
            }
            // gfortran would put a call that stood twice in a `block`, between the loops.
            (Type::Integer(bytes), Some(is_ascending)) => {
                let ends =
                    [counted.limit.clone(), none].map(|end| library::convert(unit, end, bytes));
                Expr::made(
                    ExprKind::Operation(if is_ascending {
                        Operator::Max
                    } else {
                        Operator::Min
                    }),
                    ends,
                )
            }
            _ => continue,
        };
        stmt.exprs[1].replace(limit);
    }
    if is_wide || total.is_some_and(|total| i32::try_from(total).is_ok()) {
        return depth;
    }
    // One more loop, of one iteration, brings an index of 64 bits. Innermost, it costs no division.
    let (index, place) = (unit.temporary_integer(8), outer.span);
    let once = |body| Stmt::counting(index, Expr::integer(0), Expr::integer(0), body, place);
    let names_loop = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Jump(Jump::Continue(Some(_))));
    if outer.any(&names_loop) {
        let directive = outer.directive.take();
        let live_out = outer.live_out.clone();
        *outer = Stmt {
            directive,
            live_out,
            ..once(vec![outer.take()])
        };
    } else {
        let body = body_at(outer, depth);
        body.stmts = vec![once(std::mem::take(&mut body.stmts))];
    }
    depth + 1
}
