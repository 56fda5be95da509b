//! Lets a Fortran routine use a named constant that is an array, for which GCC demands a `declare` that it then rejects.
//!
//! The routine uses a variable with the same value instead, which `declare` puts on the device. It
//! goes in the routine's module where there is one, since a pure procedure can keep no variable.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Context;
use crate::directive::{Clause, Directive, Kind, Name};
use crate::model::{
    Attributes, Block, Declaration, Expr, ExprKind, Procedure, Stmt, SymbolId, Unit,
};
use crate::source::Span;
use crate::write::type_name;

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    let unit = &mut *context.unit;
    if !unit.is_fortran() || !unit.routines.contains_key(&procedure.name) {
        return;
    }
    let mut copies = IndexMap::new();
    procedure.body.walk_mut(&mut |stmt| {
        stmt.exprs
            .iter_mut()
            .for_each(|expr| substitute(unit, expr, &mut copies))
    });
    let (place, access) = (
        procedure.body.span,
        procedure.module_end.map_or("", |_| ", private"),
    );
    let declare = |(constant, copy): (SymbolId, SymbolId)| {
        let (entity, name) = (&unit.symbols[constant], unit.name(copy));
        let bounds = entity
            .of
            .extents()
            .iter()
            .map(|extent| {
                [&extent.lower, &extent.upper]
                    .into_iter()
                    .flatten()
                    .join(":")
            })
            .join(", ");
        let (of, value) = (type_name(unit, entity.of.scalar()), &entity.value);
        let shape = entity
            .of
            .extents()
            .iter()
            .map(|extent| {
                format!(
                    "1 + ({})",
                    [&extent.upper, &extent.lower]
                        .into_iter()
                        .flatten()
                        .join(") - (")
                )
            })
            .join(", ");
        let text = format!("{of}{access} :: {name}({bounds}) = reshape({value}, [{shape}])");
        let directive = Directive::new(
            Kind::Declare,
            [Clause::new(Name::Copyin, [Expr::variable(copy)])],
            place,
        );
        [
            Stmt::verbatim(text, vec![], place),
            Stmt::standalone(directive),
        ]
    };
    let stmts: Vec<_> = copies.into_iter().flat_map(declare).collect();
    let at = procedure.body.specification_length();
    match procedure.module_end {
        Some(end) => context.additions.push(Block {
            span: Span::at(end),
            ..stmts.into()
        }),
        None => drop(procedure.body.stmts.splice(at..at, stmts)),
    }
}

fn substitute(unit: &mut Unit, expr: &mut Expr, copies: &mut IndexMap<SymbolId, SymbolId>) {
    let is_variable = |part: &Expr| {
        part.as_variable()
            .is_some_and(|symbol| !unit.has(symbol, Attributes::CONSTANT))
    };
    // GCC works these out as it compiles, and may need to.
    let is_folded = match &expr.kind {
        ExprKind::Call(callee) => {
            callee.is_inquiry || (callee.is_intrinsic && !expr.any(&is_variable))
        }
        kind => *kind == ExprKind::Element && !expr.any(&is_variable) && unit.rank(expr) == Some(0),
    };
    if let ExprKind::Variable(constant) = expr.kind {
        let entity = &unit.symbols[constant];
        if entity.of.shape().is_some()
            && entity.of.scalar().is_arithmetic()
            && unit.has(constant, Attributes::CONSTANT)
            && entity.value.starts_with("(/")
        {
            let of = entity.of.clone();
            expr.replace(Expr::variable(
                *copies
                    .entry(constant)
                    .or_insert_with(|| unit.temporary(of, Declaration::OfItsType)),
            ));
        }
    } else if !is_folded {
        expr.operands
            .iter_mut()
            .for_each(|operand| substitute(unit, operand, copies));
    }
}
