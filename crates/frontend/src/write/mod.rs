//! Writes the model back as source, copying all the text that no pass changed.

mod c;
mod declarations;
mod expr;
mod fortran;
mod stmt;

pub use c::assemble as assemble_c;
use declarations::declaration;

pub use expr::{directive_text, text, type_name};
pub use fortran::assemble as assemble_fortran;

use crate::model::{Block, Program, Unit};
use crate::source::{LineKind, Span};

/// A part of the output.
pub enum Piece {
    Copied(Span),
    /// Generated text that stands for this place. In Fortran it ends a line only with a newline.
    Text(String, usize),
    /// A directive, from its `acc` or `omp` on.
    Directive(String, usize),
}

struct Writer<'a> {
    unit: &'a Unit,
    pieces: Vec<Piece>,
    /// Where the text copied last ends.
    copied_to: usize,
    /// Whether the indexes of the loops that were made are in scope.
    has_indexes: bool,
}

/// The whole file, or `None` if it is as it was read.
pub fn write(unit: &Unit, program: &mut Program) -> Option<Vec<Piece>> {
    declarations::declare_library(unit, program);
    let bodies = program
        .procedures
        .iter()
        .flat_map(|procedure| [&procedure.body, &procedure.outlined]);
    let mut blocks: Vec<&Block> = program.declarations.iter().chain(bodies).collect();
    blocks.sort_by_key(|block| (block.span.start, block.span.end));
    let mut writer = Writer {
        unit,
        pieces: Vec::new(),
        copied_to: 0,
        has_indexes: false,
    };
    let mut position = 0;
    for block in blocks {
        writer.copy(Span::new(position, block.span.start.max(position)));
        writer.block(block);
        position = block.span.end.max(position);
    }
    let whole = Span::new(0, unit.source.text.len());
    writer.copy(Span::new(position, whole.end));
    let pieces = add_attributes(writer.pieces, program);
    (!matches!(pieces[..], [Piece::Copied(span)] if span == whole)).then_some(pieces)
}

fn add_attributes(pieces: Vec<Piece>, program: &Program) -> Vec<Piece> {
    let mut marked = Vec::new();
    for mut piece in pieces {
        for (&at, name) in &program.attributes {
            if let Piece::Copied(rest) = &mut piece
                && (rest.start..rest.end).contains(&at)
            {
                marked.push(Piece::Copied(Span::new(rest.start, at)));
                marked.push(Piece::Text(format!("__attribute__((__{name}__))"), at));
                rest.start = at;
            }
        }
        marked.push(piece);
    }
    marked
}

impl Writer<'_> {
    fn copy(&mut self, span: Span) {
        if span.is_empty() {
            return;
        }
        let source = &self.unit.source;
        let is_blank = |gap: Span| {
            let mut lines = source.lines[source.line_index(gap.start)..]
                .iter()
                .take_while(|line| line.span.start < gap.end);
            lines.all(|line| {
                let part = Span::new(line.span.start.max(gap.start), line.span.end.min(gap.end));
                line.kind == LineKind::Marker || source[part].trim_ascii().is_empty()
            })
        };
        match self.pieces.last_mut() {
            Some(Piece::Copied(last))
                if self.copied_to <= span.start
                    && is_blank(Span::new(self.copied_to, span.start)) =>
            {
                last.end = span.end;
            }
            _ => self.pieces.push(Piece::Copied(span)),
        }
        self.copied_to = span.end;
    }

    fn line(&mut self, text: &str, place: Span) {
        self.pieces
            .push(Piece::Text(format!("{text}\n"), place.start));
    }
}
