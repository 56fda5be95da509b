//! Makes the device follow `allocate` and `deallocate` of a Fortran variable that is in a `declare` directive.

use super::Context;
use crate::directive::{Clause, Directive, Kind, Name};
use crate::model::{Attributes, Block, Expr, Jump, Procedure, ProcedureKind, Stmt, StmtKind};
use crate::source::Span;

fn directive(kind: Kind, items: Vec<Expr>, place: Span) -> Option<Stmt> {
    let clauses = match kind {
        Kind::EnterData => vec![Clause::new(Name::Create, items.clone())],
        _ => vec![
            Clause::new(Name::Delete, items.clone()),
            Clause::new(Name::Finalize, []),
        ],
    };
    (!items.is_empty()).then(|| Stmt::standalone(Directive::new(kind, clauses, place)))
}

/// An assignment to a whole variable on the host may allocate it too.
fn follow_assignments(block: &mut Block, follows: &impl Fn(&Expr) -> bool) {
    block.replace_each(|mut stmt| {
        let is_on_host = !stmt.is_compute() && !stmt.directive_kind().is_some_and(Kind::is_openmp);
        if is_on_host
            && !matches!(
                stmt.kind,
                StmtKind::Where | StmtKind::Opaque | StmtKind::Threads
            )
        {
            stmt.blocks
                .iter_mut()
                .for_each(|inner| follow_assignments(inner, follows));
        }
        let target = stmt
            .as_assignment()
            .map(|(target, ..)| target.clone())
            .filter(follows);
        let after = directive(Kind::EnterData, Vec::from_iter(target), stmt.span);
        [stmt].into_iter().chain(after).collect()
    });
}

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    let unit = &*context.unit;
    if procedure.kind == ProcedureKind::Module || unit.routines.contains_key(&procedure.name) {
        return;
    }
    let follows = |item: &Expr| {
        item.as_variable().is_some_and(|symbol| {
            unit.symbols[symbol]
                .attributes
                .contains(Attributes::DECLARED | Attributes::ALLOCATABLE)
        })
    };
    // GCC would map a procedure's own as it begins, before they are allocated.
    let mut own = Vec::new();
    procedure.body.replace_each(|mut stmt| {
        if stmt.directive_kind() != Some(Kind::Declare) {
            return vec![stmt];
        }
        own.extend(
            stmt.own_mut()
                .take_items(|_, item| {
                    follows(item)
                        && !item
                            .root()
                            .is_some_and(|root| unit.has(root, Attributes::ARGUMENT))
                })
                .into_iter()
                .flat_map(|clause| clause.arguments),
        );
        if stmt.own().clauses.is_empty() {
            vec![]
        } else {
            vec![stmt]
        }
    });
    own.retain(|item| {
        procedure.kind != ProcedureKind::Main
            && item
                .root()
                .is_some_and(|root| procedure.locals.contains(&root))
    });
    follow_assignments(&mut procedure.body, &follows);
    procedure.body.replace_all(&mut |stmt| {
        let listed = |count: usize| {
            stmt.exprs[..count]
                .iter()
                .filter(|item| follows(item))
                .cloned()
                .collect()
        };
        let (before, after) = match stmt.kind {
            StmtKind::Allocate(count) => {
                (None, directive(Kind::EnterData, listed(count), stmt.span))
            }
            StmtKind::Deallocate(count) => {
                (directive(Kind::ExitData, listed(count), stmt.span), None)
            }
            StmtKind::Jump(Jump::Return) => {
                (directive(Kind::ExitData, own.clone(), stmt.span), None)
            }
            _ => (None, None),
        };
        before.into_iter().chain([stmt]).chain(after).collect()
    });
    procedure.body.stmts.extend(directive(
        Kind::ExitData,
        own,
        Span::at(procedure.body.span.end),
    ));
}
