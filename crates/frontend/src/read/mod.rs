//! Reads source into the model.

pub mod c;
pub mod fortran;
mod snippet;

use crate::cursor::Cursor;
use crate::directive::parse::{self, Operands, Parsed};
use crate::directive::{Directive, Kind, Level, Name};
use crate::model::{Block, Stmt, StmtKind, Unit};
use crate::source::Span;
use crate::write;

/// The deepest that statements may nest.
pub const MOST_NESTED_STATEMENTS: usize = 200;
/// The deepest that an expression may be. Each term of a long sum is one level.
pub const MOST_NESTED_OPERATIONS: usize = 5000;

/// Why a file is not rewritten.
pub enum Failure {
    /// It is wrong, and the build must stop.
    Refused(Span, String),
    /// Its structure was not understood, so it goes to GCC as it is.
    NotUnderstood(Span),
}

type Result<T> = std::result::Result<T, Failure>;

fn check_depth(depth: usize, limit: usize, what: &str, span: Span) -> Result<()> {
    if depth > limit {
        let text = format!("{what} nest more than {limit} deep, which is acc-rs's limit");
        return Err(Failure::Refused(span, text));
    }
    Ok(())
}

/// Reads the directive that fills `span`. Its text is kept only if [`keep_spelling`] is called.
fn directive(rest: Cursor<'_>, span: Span, operands: &mut impl Operands) -> Result<(Parsed, bool)> {
    parse::parse(rest, span, operands).map_err(|text| Failure::Refused(span, text))
}

/// Notes that GCC takes the directive of `stmt` as it was typed.
fn keep_spelling(unit: &Unit, stmt: &mut Stmt) {
    let as_read = write::directive_text(unit, stmt);
    stmt.directive
        .iter_mut()
        .for_each(|directive| directive.as_read.clone_from(&as_read));
}

/// Gives `stmt` a `loop` directive.
fn direct_loop(stmt: &mut Stmt, mut directive: Directive) -> Result<()> {
    if !stmt.repeats() {
        return Err(Failure::Refused(
            directive.span,
            "a loop must follow this directive".to_owned(),
        ));
    }
    // `do concurrent` has one already.
    if let Some(mut implied) = stmt.directive.take() {
        implied.take(|name| directive.has(name) && !name.lists_variables());
        if directive.has(Name::Seq) || directive.has(Name::Auto) {
            implied.take(|name| name == Name::Independent);
        }
        directive.is_concurrent = implied.is_concurrent;
        directive.shared = implied.shared;
        directive.clauses.extend(implied.clauses);
    }
    stmt.directive = Some(directive.into());
    Ok(())
}

/// The construct that `directive` makes of `body`. A combined one gives its loop a directive.
fn construct(mut directive: Directive, mut body: Block, span: Span) -> Result<Stmt> {
    if directive.is_combined {
        let place = body.sole().map_or(span, |first| first.span);
        let mut own = Directive::new(Kind::Loop, directive.take(Name::is_for_loops), place);
        match body.sole_mut() {
            Some(first) if first.repeats() => direct_loop(first, own)?,
            // NVIDIA's compilers take an array assignment for the loop.
            Some(first) if first.as_assignment().is_some() || first.kind == StmtKind::Where => {
                directive
                    .clauses
                    .extend(own.take(|name| name.lists_variables()));
                directive.is_combined = false;
            }
            _ => {
                return Err(Failure::Refused(
                    span,
                    "a loop must follow this directive".to_owned(),
                ));
            }
        }
    }
    Ok(Stmt::read(StmtKind::Construct, vec![], vec![body], span).with(directive))
}

/// The level that a `routine` directive gives.
fn routine_level(directive: &Directive) -> Level {
    directive.levels().first().copied().unwrap_or(Level::Seq)
}
