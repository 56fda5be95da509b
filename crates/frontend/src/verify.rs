//! Checks what the passes and the writer assume of the model. It runs after each pass in tests.

use crate::model::{Attributes, Declaration, Expr, Stmt, StmtKind, SymbolId, Unit};

/// The first statement in `stmts` that is not well formed, and what is wrong with it.
pub fn fault(unit: &Unit, stmts: &[Stmt]) -> Option<String> {
    stmts.iter().find_map(|stmt| {
        let own = shape(stmt).or_else(|| declarations(unit, stmt));
        let own = own.map(|text| format!("{}: {text}", unit.source.place(stmt.span.start)));
        own.or_else(|| stmt.blocks.iter().find_map(|it| fault(unit, &it.stmts)))
    })
}

fn shape(stmt: &Stmt) -> Option<String> {
    let (exprs, blocks) = (stmt.exprs.len(), stmt.blocks.len());
    let has_directive = stmt.directive.is_some();
    let is_right = match &stmt.kind {
        StmtKind::Evaluate => (exprs, blocks) == (1, 0),
        StmtKind::Loop(_) => (exprs, blocks) == (3, 1),
        StmtKind::Repeat { .. } | StmtKind::Scope(_) | StmtKind::Threads => blocks == 1,
        StmtKind::Associate(names) => (exprs, blocks) == (names.len(), 1),
        StmtKind::Branch | StmtKind::Where => exprs > 0 && blocks >= exprs,
        StmtKind::Directive => has_directive && blocks == 0,
        StmtKind::Construct => has_directive && blocks == 1,
        _ => true,
    };
    (!is_right).then(|| {
        format!(
            "{:?} has {exprs} expressions and {blocks} blocks",
            stmt.kind
        )
    })
}

/// C declares a temporary by an expression, whose variables must exist by then.
fn declarations(unit: &Unit, stmt: &Stmt) -> Option<String> {
    let StmtKind::Scope(variables) = &stmt.kind else {
        return None;
    };
    let model = |variable: SymbolId| -> Option<&Expr> {
        match unit.symbols[variable].declaration.as_ref()? {
            Declaration::Like(model) if !unit.is_fortran() => Some(model),
            _ => None,
        }
    };
    let is_early = |&&variable: &&SymbolId| {
        let mut later = stmt.children().flat_map(Stmt::declared);
        model(variable).is_some_and(|model| {
            later.any(|it| model.mentions(it) && !unit.has(it, Attributes::STATIC))
        })
    };
    let early = variables.iter().find(is_early)?;
    Some(format!(
        "`{}` is declared by a variable that comes later",
        unit.name(*early)
    ))
}
