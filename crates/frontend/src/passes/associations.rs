//! Writes the selectors of an `associate` construct in a region in the place of their names.
//!
//! The analyses then see which storage each access reaches. A name and its selector are the same
//! storage, with the same bounds, as long as the selector is no section and its subscripts stay as they are.

use super::Context;
use super::regions::{self, Prelude};
use super::views::Views;
use crate::analysis::{Facts, accesses, scalars};
use crate::directive::{Kind, Name};
use crate::library;
use crate::model::{Attributes, Expr, ExprKind, Procedure, Stmt, StmtKind, SymbolId};

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    regions::replace(&mut procedure.body, &mut |mut region, _| {
        region.blocks[0].replace_all(&mut |stmt| match stmt.kind.clone() {
            StmtKind::Associate(names) if can_substitute(context.facts(), &stmt, &names) => {
                substitute(stmt, &names)
            }
            _ => vec![stmt],
        });
        with_values(context, region)
    });
    procedure.body.walk(&mut |stmt| {
        if matches!(stmt.kind, StmtKind::Associate(_)) {
            context.unit.note_second_names(&stmt.exprs);
        }
    });
}

/// Gives the region variables in the place of the scalars that are named outside it, whose addresses GCC takes for their values.
fn with_values(context: &mut Context<'_>, mut region: Stmt) -> Stmt {
    let is_scalar_name = |&symbol: &SymbolId| {
        context.unit.has(symbol, Attributes::SECOND_NAME)
            && context.unit.symbols[symbol].of.is_arithmetic()
    };
    let mut names = &region.variables() - &region.declared();
    names.retain(is_scalar_name);
    if names.is_empty() {
        return region;
    }
    let survey = accesses::survey(context.facts(), std::slice::from_ref(&region));
    let (unit, place) = (&mut *context.unit, region.span);
    let prelude = Prelude::of(unit, region.own_mut());
    let queue = library::queue(unit, region.own());
    let mut views = Views::new(unit, prelude, place);
    for name in names {
        let old = Expr::variable(name);
        let is_written = (survey.accesses.iter())
            .any(|it| it.is_write && !it.is_private && it.root == Some(name));
        let is_reduced = region.any(&|it| {
            it.directive
                .iter()
                .any(|own| own.listed(Name::Reduction).any(|it| it == name))
        });
        let is_mapped =
            (region.own().items()).any(|(clause, item)| clause.name.maps() && item.mentions(name));
        let is_shared = is_reduced || is_mapped || region.own().kind == Kind::Kernels;
        let new = if is_written && is_shared {
            views.of_host(unit, &old)
        } else {
            let value = if is_shared {
                library::current(unit, old.clone(), queue.clone())
            } else {
                old.clone()
            };
            let copy = unit.temporary_like(&old);
            (region.own_mut()).take_items(|clause, item| clause.name.maps() && item.mentions(name));
            views.prelude.variables.push(copy);
            views
                .prelude
                .stmts
                .push(Stmt::assign(Expr::variable(copy), value, place));
            copy
        };
        unit.symbols[new].shown_as = Some(unit.name(name).to_owned());
        region.rename(name, new);
    }
    Stmt::scope(vec![], views.around(vec![region]), place)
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
