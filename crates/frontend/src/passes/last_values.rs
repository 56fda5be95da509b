//! Gives the scalars and indexes that are read after a parallel nest the values that the serial nest leaves.

use super::{Context, collapse};
use crate::analysis::{jumps, scalars};
use crate::library;
use crate::model::{Attributes, Expr, Loop, Operator, Stmt, SymbolId, Type, Variables};

/// Whether [`keep`] can do its work for these scalars.
pub fn can_keep(context: &Context<'_>, outer: Loop<'_>, wanted: &Variables) -> bool {
    let nest = collapse::rectangle(context.facts(), outer);
    let Some(innermost) = nest.last() else {
        return wanted.is_empty();
    };
    let definite = scalars::flow(context.facts(), innermost.body).definite;
    wanted.iter().all(|symbol| {
        nest.iter().any(|counted| counted.counter.index == *symbol)
            || (definite.contains(symbol) && !jumps::is_anchored(outer.stmt))
    })
}

/// Makes the last iteration save `wanted` in new variables, which join `saved`. Gives the statements to follow the nest.
pub fn keep(
    context: &mut Context<'_>,
    stmt: &mut Stmt,
    wanted: &Variables,
    saved: &mut Vec<SymbolId>,
) -> Vec<Stmt> {
    let Some(outer) = stmt.as_loop() else {
        return Vec::new();
    };
    let (nest, place) = (collapse::rectangle(context.facts(), outer), stmt.span);
    let when_all_run = |loops: &[Loop<'_>], then: Stmt| match library::all(
        loops.iter().map(|counted| counted.runs()),
    ) {
        Some(all_run) => Stmt::when(all_run, vec![then], place),
        None => then,
    };
    let (mut after, mut saves) = (Vec::new(), Vec::new());
    for &symbol in wanted {
        let variable = Expr::variable(symbol);
        let Some(depth) = nest
            .iter()
            .position(|counted| counted.counter.index == symbol)
        else {
            let copy = context.unit.temporary_like(&variable);
            context.unit.symbols[copy]
                .attributes
                .insert(Attributes::LAST_VALUE);
            saved.push(copy);
            saves.push(Stmt::assign(Expr::variable(copy), variable.clone(), place));
            after.push(when_all_run(
                &nest,
                Stmt::assign(variable, Expr::variable(copy), place),
            ));
            continue;
        };
        let counted = nest[depth];
        let Type::Integer(bytes) = context.unit.symbols[symbol].of else {
            continue;
        };
        let [end, start] = [counted.value_after(counted.trips()), counted.first.clone()]
            .map(|value| library::convert(context.unit, value, bytes));
        after.push(when_all_run(
            &nest[..depth],
            Stmt::assign(
                variable,
                library::choose(context.unit, counted.runs(), end, start),
                place,
            ),
        ));
    }
    let is_last = |counted: &Loop<'_>| {
        counted
            .ordinal()
            .apply(Operator::Add, Expr::integer(1))
            .apply(Operator::Equal, counted.trips())
    };
    if let Some(is_last) = library::all(nest.iter().map(is_last)).filter(|_| !saves.is_empty()) {
        let depth = nest.len();
        stmt.live_out.extend(saved.iter().copied());
        collapse::body_at(stmt, depth)
            .stmts
            .push(Stmt::when(is_last, saves, place));
    }
    after
}
