//! Joins the pieces of C or C++, with line markers that keep each on the user's line.

use std::fmt::Write;

use super::Piece;
use crate::source::{Origin, Source};

/// Columns further right are not kept, so that a file on one line does not grow with its square.
const LAST_KEPT_COLUMN: usize = 200;

pub fn assemble(source: &Source, pieces: &[Piece]) -> String {
    let mut text = String::with_capacity(source.text.len());
    let mark = |text: &mut String, at: usize, flags: &str| {
        let Origin { file, line } = source.line_at(at).origin;
        if !text.ends_with('\n') {
            text.push('\n');
        }
        let _ = writeln!(text, "# {line} \"{}\"{flags}", source.files[file]);
    };
    for piece in pieces {
        match piece {
            Piece::Copied(span) => {
                if span.start > 0 {
                    mark(&mut text, span.start, "");
                    let column = span.start - source.line_at(span.start).span.start;
                    text.extend(std::iter::repeat_n(' ', column.min(LAST_KEPT_COLUMN)));
                }
                text += &source[*span];
            }
            // Marked as a system header, in which GCC warns of nothing.
            Piece::Text(generated, at) => {
                mark(&mut text, *at, " 3");
                text += generated;
            }
            Piece::Directive(directive, at) => {
                mark(&mut text, *at, "");
                let _ = writeln!(text, "#pragma {directive}");
            }
        }
    }
    text
}
