//! Writes the selectors of an `associate` construct in a region in the place of their names.
//!
//! The analyses then see which storage each access reaches. A name and its selector are the same
//! storage, with the same bounds, as long as the selector is no section and its subscripts stay as they are.

use super::{Context, regions};
use crate::analysis::{Facts, accesses, scalars};
use crate::model::{Attributes, Expr, ExprKind, Procedure, Stmt, StmtKind, SymbolId};

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    regions::replace(&mut procedure.body, &mut |mut region, _| {
        region.blocks[0].replace_all(&mut |stmt| match stmt.kind.clone() {
            StmtKind::Associate(names) if can_substitute(context.facts(), &stmt, &names) => {
                substitute(stmt, &names)
            }
            _ => vec![stmt],
        });
        region
    });
    procedure.body.walk(&mut |stmt| {
        if matches!(stmt.kind, StmtKind::Associate(_)) {
            context.unit.note_second_names(&stmt.exprs);
        }
    });
}

fn can_substitute(facts: Facts<'_>, construct: &Stmt, names: &[SymbolId]) -> bool {
    let (unit, whole) = (facts.unit, std::slice::from_ref(construct));
    let written = scalars::flow(facts, whole).written;
    let inner: Vec<_> = construct.children().flat_map(Stmt::declared).collect();
    let is_hidden = |symbol| inner.iter().any(|&it| unit.name(it) == unit.name(symbol));
    let may_change = |symbol| {
        let is_own = unit.is_scalar(symbol) && !unit.has(symbol, Attributes::TARGET);
        let is_fixed = unit.has(symbol, Attributes::CONSTANT | Attributes::INTENT_IN)
            && !unit.has(symbol, Attributes::INDIRECT);
        !is_fixed && (!is_own || written.contains(&symbol))
    };
    let is_steady = |selector: &Expr| {
        let is_whole_array = match selector.kind {
            ExprKind::Member(_) => unit.rank(selector.base()) == Some(0),
            _ => !selector.is_selection(),
        };
        let moves = |part: &Expr| {
            part.kind == ExprKind::Element
                && (part.subscripts().iter())
                    .any(|it| it.any(&|leaf| leaf.as_variable().is_some_and(may_change)))
        };
        selector.root().is_some()
            && selector.kind != ExprKind::Parentheses
            && (is_whole_array || unit.rank(selector) == Some(0))
            && !selector.has_effects()
            && !selector.any(&|part| moves(part) || part.as_variable().is_some_and(is_hidden))
    };
    let needs_name = |stmt: &Stmt| {
        let mut clauses = stmt.directive.iter().flat_map(|own| &own.clauses);
        let is_named = |item: &Expr| names.iter().any(|&name| item.mentions(name));
        clauses.any(|clause| clause.arguments.iter().any(is_named))
            || (stmt.as_loop()).is_some_and(|counted| names.contains(&counted.counter.index))
    };
    construct.exprs.iter().all(is_steady)
        && !construct.any(&needs_name)
        && accesses::survey(facts, whole).obstacle.is_none()
}

fn substitute(mut construct: Stmt, names: &[SymbolId]) -> Vec<Stmt> {
    let selectors = std::mem::take(&mut construct.exprs);
    construct.rewrite_exprs(&mut |expr| {
        let found = (names.iter()).position(|&name| expr.kind == ExprKind::Variable(name));
        found.is_some_and(|position| {
            // With no parentheses, which would make a value of an argument.
            let selector = selectors[position].clone();
            expr.replace(Expr::made(selector.kind, selector.operands));
            true
        })
    });
    construct.blocks.remove(0).stmts
}
