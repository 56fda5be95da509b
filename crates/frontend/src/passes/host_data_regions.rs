//! Takes compute constructs out of a `host_data` construct whose variables they use, which GCC refuses.
//!
//! A kernel reaches the device's copy by the host's name as well as by the device's address. The
//! other statements get that address from a new pointer in C, and from a `host_data` each in Fortran.

use super::Context;
use super::regions::Prelude;
use crate::analysis::jumps;
use crate::directive::{Directive, Kind, Name};
use crate::model::{Block, Expr, ExprKind, Procedure, Stmt, SymbolId, Unit, Variables};

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    procedure
        .body
        .replace_all(&mut |stmt| match stmt.directive_kind() {
            Some(Kind::HostData) => vec![opened(context.unit, &stmt).unwrap_or(stmt)],
            _ => vec![stmt],
        });
}

fn opened(unit: &mut Unit, construct: &Stmt) -> Option<Stmt> {
    let (mut directive, place) = (construct.own().clone(), construct.span);
    let listed: Variables = directive.items().filter_map(|(_, it)| it.root()).collect();
    let is_at = |stmt: &Stmt, it| stmt.own().listed(Name::Deviceptr).any(|own| own == it);
    let uses = |stmt: &Stmt, as_address| {
        stmt.is_compute()
            && (stmt.variables().intersection(&listed)).any(|&it| is_at(stmt, it) == as_address)
    };
    (construct.any(&|it| uses(it, false)) && !construct.any(&|it| uses(it, true))).then_some(())?;
    let (mut prelude, mut body) = (
        Prelude::of(unit, &mut directive),
        construct.blocks[0].clone(),
    );
    directive.as_read = None;
    if unit.is_fortran() {
        distribute(&mut body, &directive, &listed).then_some(())?;
    } else {
        let mut copies = Vec::new();
        for &symbol in &listed {
            let (of, old) = (&unit.symbols[symbol].of, Expr::variable(symbol));
            (of.is_pointer() || of.shape().is_some()).then_some(())?;
            let address = unit.temporary_like(&old);
            rename_on_host(&mut body, symbol, address);
            prelude.variables.push(address);
            copies.push(Stmt::assign(Expr::variable(address), old, place));
        }
        prelude.stmts.push(Stmt::construct(directive, copies));
    }
    Some(prelude.before([Stmt::scope(vec![], body.stmts, place)]))
}

fn rename_on_host(block: &mut Block, old: SymbolId, new: SymbolId) {
    for stmt in block.stmts.iter_mut().filter(|stmt| !stmt.is_compute()) {
        stmt.exprs.iter_mut().for_each(|expr| expr.rename(old, new));
        (stmt.blocks.iter_mut()).for_each(|inner| rename_on_host(inner, old, new));
    }
}

/// Puts `directive` on each statement of the host's that uses `listed`, and says whether each can have it.
fn distribute(block: &mut Block, directive: &Directive, listed: &Variables) -> bool {
    let mentions = |expr: &Expr| {
        expr.any(&|it| matches!(it.kind, ExprKind::Variable(own) if listed.contains(&own)))
    };
    let mut on_host = block.stmts.iter_mut().filter(|stmt| !stmt.is_compute());
    on_host.all(|stmt| {
        if stmt.any(&Stmt::is_compute) {
            let mut blocks = stmt.blocks.iter_mut();
            return !stmt.exprs.iter().any(mentions)
                && blocks.all(|it| distribute(it, directive, listed));
        } else if stmt.variables().is_disjoint(listed) {
            return true;
        }
        let stays = !jumps::leaves(stmt);
        *stmt = Stmt::construct(directive.clone(), vec![stmt.take()]);
        stays
    })
}
