//! Turns `init`, `shutdown` and `set`, which GCC ignores or rejects, into calls.

use super::Context;
use crate::directive::{Kind, Name};
use crate::library::{self, Function};
use crate::model::{Expr, Procedure, Stmt};

/// The names of device types, and their numbers in `openacc.h`.
const TYPES: [(&str, i64); 9] = [
    ("default", 1),
    ("host", 2),
    ("multicore", 2),
    ("not_host", 4),
    ("nvidia", 5),
    ("tesla", 5),
    ("gpu", 5),
    ("radeon", 8),
    ("*", 1),
];
const CURRENT_TYPE: i64 = -1;
const NO_NUMBER: i64 = -1;

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    procedure.body.replace_all(&mut |stmt| {
        let function = match stmt.directive_kind() {
            Some(Kind::Init) => Function::Init,
            Some(Kind::Shutdown) => Function::Shutdown,
            Some(Kind::Set) => Function::SetDevice,
            _ => return vec![stmt],
        };
        let (directive, unit) = (stmt.own(), &*context.unit);
        let value = |name| {
            directive
                .value(name)
                .map(|value| library::convert(unit, value.clone(), 4))
        };
        let mut types = Vec::new();
        for word in directive
            .clause(Name::DeviceType)
            .iter()
            .flat_map(|clause| &clause.modifiers)
        {
            match TYPES
                .iter()
                .find(|(name, _)| *name == word.trim_start_matches("acc_device_"))
            {
                Some(&(_, number)) => types.push(number),
                None => context.messages.error(
                    stmt.span,
                    format!("`{word}` is no type of device: write `nvidia` or `host`"),
                ),
            }
        }
        if types.is_empty() && (function != Function::SetDevice || directive.has(Name::DeviceNum)) {
            types.push(CURRENT_TYPE);
        }
        let number = value(Name::DeviceNum).unwrap_or(Expr::integer(NO_NUMBER));
        let mut calls: Vec<_> = types
            .into_iter()
            .map(|of| function.statement([number.clone(), Expr::integer(of)], stmt.span))
            .collect();
        calls.extend(
            value(Name::DefaultAsync)
                .map(|queue| Function::SetDefaultQueue.statement([queue], stmt.span)),
        );
        match directive.value(Name::If) {
            Some(condition) => vec![Stmt::when(condition.clone(), calls, stmt.span)],
            None => calls,
        }
    });
}
