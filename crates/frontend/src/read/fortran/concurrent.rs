//! The forms of `do concurrent`, of which older versions of gfortran take only the plainest.

use itertools::Itertools;

use super::form;
use super::line::{Keyword, Statement, digits};
use crate::Form;
use crate::cursor::Cursor;
use crate::source::{Source, Span};
use crate::write::{self, Piece};

/// The parts of a `do concurrent` statement.
pub struct Concurrent<'a> {
    /// What is in its brackets.
    pub controls: Cursor<'a>,
    /// What follows them.
    pub locality: Cursor<'a>,
}

impl<'a> Concurrent<'a> {
    pub fn of(statement: Statement<'a>) -> Option<Self> {
        let mut rest = statement.rest;
        digits(&mut rest);
        rest.eat(",");
        (statement.keyword == Keyword::Do && rest.eat("concurrent")).then_some(())?;
        let controls = rest.bracket('(')?;
        Some(Self {
            controls,
            locality: rest,
        })
    }

    /// The controls after the type of the indexes, if one is given.
    fn after_type(&self) -> Option<Cursor<'a>> {
        split_type(self.controls).map(|(_, rest)| rest)
    }

    /// Whether it has a type or locality, which most versions of gfortran reject.
    pub fn is_recent(&self) -> bool {
        !self.locality.is_done() || self.after_type().is_some()
    }
}

/// Splits `integer(kind) :: controls` into any kind and the controls.
pub fn split_type(mut list: Cursor<'_>) -> Option<(Option<Cursor<'_>>, Cursor<'_>)> {
    list.word()?;
    let kind = list.bracket('(');
    list.eat("::").then_some((kind, list))
}

/// A statement without its label.
pub fn statement_at(source: &Source, line: Span) -> Statement<'_> {
    let mut rest = Cursor::new(source, line);
    digits(&mut rest);
    Statement::new(rest)
}

/// `typed` with the same symbols, and only such `do concurrent` statements as every gfortran takes.
pub fn with_plain_concurrent(typed: &Source, form: Form, has_openmp: bool) -> String {
    let form::Statements { source, as_typed } = form::join(typed, form, has_openmp);
    // For each open loop that `end do` ends, whether its indexes are given by `associate`.
    let (mut pieces, mut open) = (Vec::new(), Vec::new());
    for line in source.lines.iter().map(|line| line.span) {
        let statement = statement_at(&source, line);
        let mut add = |text: String| pieces.push(Piece::Text(text + "\n", line.start));
        let found = Concurrent::of(statement).filter(Concurrent::is_recent);
        let typed_controls = found.as_ref().and_then(Concurrent::after_type);
        if statement.keyword == Keyword::Do && digits(&mut statement.rest.clone()).is_none() {
            open.push(typed_controls.is_some());
        }
        match (found, typed_controls) {
            (Some(_), Some(controls)) => {
                let indexes = controls.split(',').into_iter().filter_map(|mut control| {
                    control
                        .word()
                        .filter(|_| !control.clone().eat("==") && control.eat("="))
                });
                add(format!(
                    "associate ({})",
                    indexes.map(|name| format!("{name} => 0")).join(", ")
                ));
                add(source[Span::new(line.start, statement.rest.span.start)].to_owned());
            }
            (Some(found), None) => {
                add(source[Span::new(line.start, found.controls.span.end)].to_owned() + ")")
            }
            _ if statement.keyword == Keyword::End
                && statement.whole.clone().eat("end do")
                && open.pop() == Some(true) =>
            {
                add(format!("{}end associate", &source[line]));
            }
            _ => pieces.push(Piece::Copied(line)),
        }
    }
    write::assemble_fortran(typed, &source, &as_typed, form, &pieces)
}
