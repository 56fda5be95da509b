//! Serves `use_device` of a Fortran allocatable or component, which GCC rejects, by a pointer to the device's copy.

use super::Context;
use super::regions::Prelude;
use super::views::{self, Views};
use crate::directive::{Kind, Name};
use crate::library::{self, Function};
use crate::model::{Attributes, Expr, ExprKind, Procedure, Stmt, Unit};
use crate::protocol::{IF_PRESENT, REQUIRED};

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    if context.unit.is_fortran() {
        procedure
            .body
            .replace_all(&mut |stmt| match stmt.directive_kind() {
                Some(Kind::HostData) => rewrite(context.unit, stmt),
                _ => vec![stmt],
            });
    }
}

fn rewrite(unit: &mut Unit, mut stmt: Stmt) -> Vec<Stmt> {
    let directive = stmt.own_mut();
    let place = directive.span;
    // The address of a section is within the copy of its array.
    for item in directive
        .clauses
        .iter_mut()
        .filter(|clause| clause.name == Name::UseDevice)
        .flat_map(|clause| &mut clause.arguments)
    {
        if item.kind == ExprKind::Element {
            *item = item.base().clone();
        }
    }
    let taken = directive.take_items(|_, item| {
        unit.entity(item).is_some_and(|entity| {
            entity.of.scalar().is_arithmetic()
                && (item.is_selection() || entity.attributes.contains(Attributes::ALLOCATABLE))
        })
    });
    if taken.is_empty() {
        return vec![stmt];
    }
    let prelude = Prelude::of(unit, directive);
    let action = if directive.has(Name::IfPresent) {
        IF_PRESENT
    } else {
        REQUIRED
    };
    let queue = library::queue(unit, directive);
    let mut views = Views::new(unit, prelude, place);
    for item in taken.into_iter().flat_map(|clause| clause.arguments) {
        let arguments = [item.clone(), Expr::integer(action.into()), queue.clone()];
        let view = views.add(unit, &item, Function::DeviceAddress.call(arguments));
        views::rename(unit, &mut stmt, &item, view);
    }
    let has_items = stmt.own().items().next().is_some();
    views.around(if has_items {
        vec![stmt]
    } else {
        stmt.blocks.remove(0).stmts
    })
}
