//! Makes the copy of preprocessed C or C++ that tree-sitter parses.
//!
//! Every offset is kept. Directives are taken out and placed by position, since the grammar has no
//! room for one between a loop and its body. System headers are left out, since they are most of
//! the text and hold no directive.

use std::borrow::Cow;

use crate::cursor::{Cursor, is_word};
use crate::source::{LineKind, Source, Span};

pub struct Outline {
    pub text: String,
    /// The `#pragma` lines.
    pub pragmas: Vec<Span>,
}

const TYPE_KEYWORDS: [&str; 12] = [
    "void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "bool",
    "_Bool", "auto",
];

pub fn outline(source: &Source) -> Outline {
    let (mut text, mut pragmas) = (String::with_capacity(source.text.len()), Vec::new());
    for line in &source.lines {
        let mut cursor = Cursor::new(source, line.span);
        if line.kind == LineKind::User && !cursor.eat("#") {
            push_for_parser(&mut text, &source[line.span]);
            continue;
        }
        if line.kind == LineKind::User && cursor.eat_words("pragma") {
            pragmas.push(line.span);
        }
        text.extend(std::iter::repeat_n(' ', line.span.end - line.span.start));
    }
    Outline { text, pragmas }
}

/// Blanks the stars of `new double *[n]`, which the grammar does not have.
fn without_new_pointers(line: &str) -> Cow<'_, str> {
    let mut result = Cow::Borrowed(line);
    for (start, word) in line.match_indices("new ") {
        let rest = &line[start + word.len()..];
        let after_type = rest.trim_start_matches(|next| is_word(next) || " :<>,".contains(next));
        let after_stars = after_type.trim_start_matches(['*', ' ']);
        if !line[..start].ends_with(is_word)
            && after_type.len() < rest.len()
            && after_type.starts_with('*')
            && after_stars.starts_with('[')
        {
            let stars = line.len() - after_type.len()..line.len() - after_stars.len();
            result
                .to_mut()
                .replace_range(stars.clone(), &" ".repeat(stars.len()));
        }
    }
    result
}

/// Adds `line`, with words of the same length in place of those that the grammar would misread.
pub fn push_for_parser(text: &mut String, line: &str) {
    let line = &*without_new_pointers(line);
    let mut rest = line;
    while let Some(start) = rest.find(is_word) {
        let length = rest[start..]
            .find(|next| !is_word(next))
            .unwrap_or(rest.len() - start);
        let (before, word, after) = (
            &rest[..start],
            &rest[start..start + length],
            &rest[start + length..],
        );
        text.push_str(before);
        let after_bracket = after.trim_start().strip_prefix(')').map(str::trim_start);
        // Macros leave `(a) - (b)`, which would be taken for a cast. A number cannot be.
        let is_operand = before.trim_end().ends_with('(')
            && after_bracket.is_some_and(|next| next.starts_with(['+', '-', '*', '&']))
            && !TYPE_KEYWORDS.contains(&word)
            && !word.ends_with("_t");
        match word {
            "_Complex" => text.push_str("volatile"),
            "__complex__" => text.push_str("volatile   "),
            "__real__" | "__imag__" => text.push_str("~       "),
            "0iF" => text.push_str("00F"),
            _ if is_operand => text.extend(std::iter::repeat_n('0', word.len())),
            _ => text.push_str(word),
        }
        rest = after;
    }
    text.push_str(rest);
}
