//! Lets a Fortran routine use a named constant that is an array, for which GCC demands a `declare` that it then rejects.
//!
//! The routine names the constant's value in brackets instead. GCC compiles that for the device by itself.

use super::Context;
use crate::model::{
    Attributes, Declaration, Expr, ExprKind, Operator, Procedure, Stmt, StmtKind, SymbolId, Unit,
};

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    let unit = &mut *context.unit;
    if !unit.is_fortran() || !unit.routines.contains_key(&procedure.name) {
        return;
    }
    let start = procedure.specification_length();
    let mut body = Stmt::scope(
        vec![],
        procedure.body.stmts.split_off(start),
        procedure.body.span,
    );
    let mut names = indexmap::IndexMap::new();
    body.walk_mut(&mut |stmt| {
        stmt.exprs
            .iter_mut()
            .for_each(|expr| substitute(unit, expr, &mut names))
    });
    let mut stmts = body.blocks.remove(0).stmts;
    if let Some(place) = stmts
        .first()
        .map(|first| first.span)
        .filter(|_| !names.is_empty())
    {
        let values = names
            .keys()
            .map(|&constant| Expr::template("({})", [Expr::variable(constant)]))
            .collect();
        stmts = vec![Stmt::made(
            StmtKind::Associate(names.into_values().collect()),
            values,
            vec![stmts],
            place,
        )];
    }
    procedure.body.stmts.append(&mut stmts);
}

fn substitute(
    unit: &mut Unit,
    expr: &mut Expr,
    names: &mut indexmap::IndexMap<SymbolId, SymbolId>,
) {
    let is_variable = |part: &Expr| {
        part.as_variable()
            .is_some_and(|symbol| !unit.has(symbol, Attributes::CONSTANT))
    };
    let is_element = expr.kind == ExprKind::Element;
    let array = if is_element { expr.base() } else { &*expr };
    let constant = array.as_variable().filter(|&symbol| {
        array.kind != ExprKind::Parentheses
            && unit.has(symbol, Attributes::CONSTANT)
            && unit.symbols[symbol].of.shape().is_some()
    });
    let Some(constant) = constant else {
        // GCC works out an inquiry, and a call on constants alone, as it compiles.
        if !matches!(&expr.kind, ExprKind::Call(callee) if callee.is_inquiry || (callee.is_intrinsic && !expr.any(&is_variable)))
        {
            expr.operands
                .iter_mut()
                .for_each(|operand| substitute(unit, operand, names));
        }
        return;
    };
    if is_element && !expr.any(&is_variable) && unit.rank(expr) == Some(0) {
        return;
    }
    let of = unit.symbols[constant].of.clone();
    let name = Expr::variable(
        *names
            .entry(constant)
            .or_insert_with(|| unit.temporary(of.clone(), Declaration::OfItsType)),
    );
    if !is_element {
        expr.replace(name);
        return;
    }
    expr.operands[0].replace(name);
    // The value of an expression has bounds that start at one.
    for (subscript, extent) in expr.operands[1..].iter_mut().zip(of.extents()) {
        substitute(unit, subscript, names);
        let shift = extent
            .lower
            .as_ref()
            .and_then(|lower| lower.parse::<i64>().ok())
            .map_or(0, |lower| 1 - lower);
        let bounds = if subscript.kind == ExprKind::Range {
            &mut subscript.operands[..2]
        } else {
            std::slice::from_mut(subscript)
        };
        for bound in bounds
            .iter_mut()
            .filter(|bound| shift != 0 && !bound.is_absent())
        {
            bound.replace_with(|old| old.apply(Operator::Add, Expr::integer(shift)));
        }
    }
}
