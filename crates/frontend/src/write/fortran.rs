//! Joins the pieces of Fortran: each unchanged statement as it was typed, and the rest in the same form.

use std::fmt::Write;

use itertools::Itertools;

use super::Piece;
use crate::Form;
use crate::source::{LineKind, Origin, Source, Span};

struct Assembler<'a> {
    typed: &'a Source,
    form: Form,
    text: String,
    /// The line that GCC will take the next one for.
    next: Option<Origin>,
    /// The statement being put together, and where it starts.
    open: Option<(String, Origin)>,
}

/// `statements` is what the pieces refer to, and `as_typed` finds its lines in `typed`.
pub fn assemble(
    typed: &Source,
    statements: &Source,
    as_typed: &[Option<Span>],
    form: Form,
    pieces: &[Piece],
) -> String {
    let mut assembler = Assembler {
        typed,
        form,
        text: String::new(),
        next: None,
        open: None,
    };
    for piece in pieces {
        match piece {
            Piece::Text(text, at) => assembler.add(text, statements.line_at(*at).origin),
            Piece::Directive(text, at) => {
                assembler.close();
                assembler.add(&format!("!${text}\n"), statements.line_at(*at).origin);
            }
            Piece::Copied(span) => {
                let first = statements.line_index(span.start);
                let lines = statements.lines[first..].iter().zip(&as_typed[first..]);
                for (line, as_typed) in lines.take_while(|(line, _)| line.span.start < span.end) {
                    let part =
                        Span::new(line.span.start.max(span.start), line.span.end.min(span.end));
                    match as_typed.filter(|_| part == line.span) {
                        Some(lines) => assembler.copy(lines),
                        None => assembler.add(&statements[part], line.origin),
                    }
                }
            }
        }
    }
    assembler.close();
    assembler.text
}

impl Assembler<'_> {
    fn push_line(&mut self, text: &str, origin: Origin) {
        if self.next != Some(origin) {
            let _ = writeln!(
                self.text,
                "# {} \"{}\"",
                origin.line, self.typed.files[origin.file]
            );
        }
        self.text.extend([text.trim_end_matches('\n'), "\n"]);
        self.next = Some(Origin {
            line: origin.line + 1,
            ..origin
        });
    }

    fn copy(&mut self, span: Span) {
        self.close();
        let typed = self.typed;
        let lines = typed.lines[typed.line_index(span.start)..]
            .iter()
            .take_while(|line| line.span.start < span.end);
        for line in lines.filter(|line| line.kind != LineKind::Marker) {
            self.push_line(&typed[line.span], line.origin);
        }
    }

    fn add(&mut self, text: &str, origin: Origin) {
        for part in text.split_inclusive('\n') {
            // Only a label can be waiting, and it stays on a statement of its own if a label follows.
            if self.open.as_ref().is_some_and(|(open, _)| is_label(open))
                && part.starts_with(|first: char| first.is_ascii_digit() || first == '!')
            {
                self.close();
            }
            self.open
                .get_or_insert((String::new(), origin))
                .0
                .push_str(part);
            if part.ends_with('\n') {
                self.close();
            }
        }
    }

    fn close(&mut self) {
        let Some((mut statement, origin)) = self.open.take() else {
            return;
        };
        if is_label(&statement) {
            statement += " continue";
        }
        let statement = statement.trim_ascii();
        let Form::Fixed { last_column } = self.form else {
            return self.push_line(statement, origin);
        };
        let sentinel = statement.get(..5).filter(|start| start.starts_with('!'));
        let (field, body) = statement.split_at(
            sentinel.map_or(
                statement
                    .find(|next: char| !next.is_ascii_digit())
                    .unwrap_or(0),
                str::len,
            ),
        );
        let width = last_column.map_or(usize::MAX, |last| last.saturating_sub(6).max(1));
        for (index, part) in body
            .trim_ascii()
            .chars()
            .chunks(width)
            .into_iter()
            .enumerate()
        {
            let part: String = part.collect();
            let line = match index {
                0 => format!("{field:<5} {part}"),
                _ => format!("{:<5}&{part}", sentinel.unwrap_or_default()),
            };
            self.push_line(&line, origin);
        }
    }
}

fn is_label(text: &str) -> bool {
    let text = text.trim_ascii();
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
