//! Computes a counter that a loop nest steps, such as `k = k + 1`, from the nest's indexes.
//!
//! The counter then no longer ties each iteration to the one before. Its step is constant and is
//! taken once in every iteration of a rectangular nest, so the formula gives the same values.

use super::{Context, collapse, regions};
use crate::analysis::{jumps, reductions, scalars};
use crate::directive::{Kind, Name};
use crate::library;
use crate::model::{Attributes, Block, Expr, Loop, Operator, Procedure, Stmt, SymbolId, Type};

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    regions::replace(&mut procedure.body, &mut |mut region, _| {
        let mut variables = Vec::new();
        if region.own().kind == Kind::Kernels {
            visit(context, &mut region.blocks[0], &mut variables);
        }
        regions::Prelude {
            variables,
            stmts: Vec::new(),
        }
        .before([region])
    });
}

fn visit(context: &mut Context<'_>, block: &mut Block, starts: &mut Vec<SymbolId>) {
    block.replace_each(|mut stmt| {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let counters = stmt
            .as_loop()
            .map_or(vec![], |outer| counters(context, outer));
        for (counter, step) in counters {
            let start = context.unit.temporary_like(&Expr::variable(counter));
            let Some(outer) = stmt.as_loop() else {
                continue;
            };
            let nest = collapse::rectangle(context.facts(), outer);
            let Type::Integer(bytes) = context.unit.symbols[counter].of else {
                continue;
            };
            let wide = |value| library::widen(context.unit, value);
            let value = |count: Expr| {
                let distance = count.apply(Operator::Multiply, step.clone());
                Expr::variable(start).apply(
                    Operator::Add,
                    library::convert(context.unit, distance, bytes),
                )
            };
            let (target, place) = (Expr::variable(counter), stmt.span);
            let total = nest.iter().fold(Expr::integer(1), |total, counted| {
                total.apply(Operator::Multiply, wide(counted.trips()))
            });
            let first = Stmt::assign(
                target.clone(),
                value(collapse::ordinal(context.unit, &nest)),
                place,
            );
            before.push(Stmt::assign(Expr::variable(start), target.clone(), place));
            after.push(Stmt::assign(target.clone(), Expr::variable(start), place));
            after.extend(
                library::all(nest.iter().map(|counted| counted.runs())).map(|runs| {
                    Stmt::when(runs, vec![Stmt::assign(target, value(total), place)], place)
                }),
            );
            let depth = nest.len();
            collapse::body_at(&mut stmt, depth).stmts.insert(0, first);
            starts.push(start);
        }
        stmt.blocks
            .iter_mut()
            .for_each(|block| visit(context, block, starts));
        before.into_iter().chain([stmt]).chain(after).collect()
    });
}

/// The integers that the innermost body of the nest steps once, each with its step.
fn counters(context: &Context<'_>, outer: Loop<'_>) -> Vec<(SymbolId, Expr)> {
    let (unit, facts) = (&*context.unit, context.facts());
    let nest = collapse::rectangle(facts, outer);
    let Some(body) = nest
        .last()
        .map(|inner| &inner.stmt.blocks[0])
        .filter(|_| !jumps::is_anchored(outer.stmt))
    else {
        return Vec::new();
    };
    let body = match &body.stmts[..] {
        [only] if only.is_braces() => &only.blocks[0].stmts,
        _ => &body.stmts,
    };
    let (whole, flow) = (
        scalars::flow(facts, std::slice::from_ref(outer.stmt)),
        scalars::flow(facts, body),
    );
    let (writes, declared): (Vec<_>, _) = (
        body.iter()
            .map(|stmt| scalars::flow(facts, std::slice::from_ref(stmt)).written)
            .collect(),
        outer.stmt.declared(),
    );
    let mut found = Vec::new();
    for &symbol in flow
        .written
        .iter()
        .filter(|&symbol| flow.exposed.contains(symbol) && !declared.contains(symbol))
    {
        let mut writers = body
            .iter()
            .zip(&writes)
            .filter(|(_, written)| written.contains(&symbol));
        let (Some((writer, _)), None) = (writers.next(), writers.next()) else {
            continue;
        };
        let is_counter = |expr: &Expr| expr.as_variable() == Some(symbol);
        let mut steps = Vec::new();
        if let Some(update) = reductions::update(unit, writer)
            .filter(|update| is_counter(update.target) && update.operator == Operator::Add)
        {
            steps.push(update.operand);
        } else if let Some((target, _, value)) = writer
            .as_assignment()
            .filter(|(target, ..)| !is_counter(target))
        {
            // As in `a[k++] = x`, which takes the step whatever the values are.
            [target, value]
                .iter()
                .for_each(|side| unconditional_steps(side, symbol, &mut steps));
        }
        let is_steady = |step: &Expr| {
            regions::is_cheap(step)
                && !whole
                    .written
                    .iter()
                    .chain(&declared)
                    .any(|&changing| step.mentions(changing))
        };
        let is_given = nest.iter().any(|counted| {
            counted
                .stmt
                .directive
                .as_ref()
                .is_some_and(|own| own.names(symbol) || own.has(Name::Seq))
        });
        let is_reduction = reductions::operator_of(unit, body, &is_counter).is_some();
        if let [step] = &steps[..]
            && is_steady(step)
            && !is_given
            && !is_reduction
            && matches!(unit.symbols[symbol].of, Type::Integer(4 | 8))
            && !unit.has(symbol, Attributes::CAPTURED)
        {
            found.push((symbol, step.clone()));
        }
    }
    found
}

/// Adds the amount of each change to `symbol` in `expr`, and two of them for a change that is not a plain step.
fn unconditional_steps(expr: &Expr, symbol: SymbolId, steps: &mut Vec<Expr>) {
    use crate::model::ExprKind::{AddressOf, Assign, Call, Conditional, Operation, Unparsed};
    match &expr.kind {
        Assign(Some(Operator::Add)) if expr.base().as_variable() == Some(symbol) => {
            steps.push(expr.operands[1].clone())
        }
        Assign(_)
        | Conditional
        | Operation(Operator::And | Operator::Or)
        | Call(_)
        | AddressOf
        | Unparsed
            if expr.mentions(symbol) =>
        {
            steps.extend([expr.clone(), expr.clone()]);
        }
        _ => expr
            .operands
            .iter()
            .for_each(|operand| unconditional_steps(operand, symbol, steps)),
    }
}
