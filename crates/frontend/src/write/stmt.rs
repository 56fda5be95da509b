//! Writes statements.

use itertools::Itertools;

use super::expr::{combined_loop, fill, is_as_read, placed, term};
use super::{Piece, Writer, declaration, directive_text, text};
use crate::directive::{Kind, Name};
use crate::model::{Attributes, Block, ExprKind, Stmt, StmtKind, SymbolId};
use crate::source::Span;

impl Writer<'_> {
    /// One of two texts: that for C, or that for Fortran.
    fn syntax<'t>(&self, c: &'t str, fortran: &'t str) -> &'t str {
        if self.unit.is_fortran() { fortran } else { c }
    }

    pub(super) fn block(&mut self, block: &Block) {
        self.group(block, block.is_bare, block.span);
    }

    /// Writes `block`, as one statement if it `is_bare`.
    fn group(&mut self, block: &Block, is_bare: bool, place: Span) {
        let is_one = match &block.stmts[..] {
            [only] if self.unit.is_fortran() => !only.is_made && only.directive.is_none(),
            [only] => match only.kind {
                StmtKind::Directive | StmtKind::Inert | StmtKind::Verbatim(_) => {
                    !only.is_made && only.directive.is_none()
                }
                // It could take an `else` that is not its own.
                StmtKind::Branch => !only.is_made,
                _ => true,
            },
            [labels @ .., last] => {
                !last.is_made
                    && labels.iter().all(|stmt| {
                        !stmt.is_made && matches!(stmt.kind, StmtKind::Label(_) | StmtKind::Inert)
                    })
            }
            [] => false,
        };
        let needs_group = is_bare && !is_one;
        if needs_group {
            self.line(self.syntax("{", " then"), place);
        }
        block.stmts.iter().for_each(|stmt| self.stmt(stmt));
        if needs_group {
            self.line(self.syntax("}", "end if"), place);
        }
    }

    fn scope(&mut self, variables: &[SymbolId], place: Span, body: impl FnOnce(&mut Self)) {
        let is_needed = !variables.is_empty() || !self.unit.is_fortran();
        if is_needed {
            self.line(self.syntax("{", "block"), place);
        }
        for &variable in variables {
            self.line(&declaration(self.unit, variable), place);
        }
        body(self);
        if is_needed {
            self.line(self.syntax("}", "end block"), place);
        }
    }

    /// Writes `stmt`, in a scope for the indexes of the loops made in it, which can have none between them.
    fn stmt(&mut self, stmt: &Stmt) {
        let starts_scope = !self.has_indexes
            && (stmt.is_compute()
                || (stmt.repeats() && (stmt.is_made || stmt.directive.is_some())));
        if !starts_scope {
            return self.directed(stmt);
        }
        let mut indexes = Vec::new();
        stmt.walk(&mut |inner| {
            let counters = inner
                .as_loop()
                .map(|counted| counted.counter)
                .filter(|counter| counter.declares_index);
            indexes.extend(counters.map(|counter| counter.index));
        });
        let indexes: Vec<_> = indexes
            .into_iter()
            .filter(|&index| self.unit.has(index, Attributes::GENERATED))
            .unique()
            .collect();
        self.has_indexes = true;
        if indexes.is_empty() {
            self.directed(stmt);
        } else {
            self.scope(&indexes, stmt.span, |writer| writer.directed(stmt));
        }
        self.has_indexes = false;
    }

    fn directed(&mut self, stmt: &Stmt) {
        let (Some(directive), Some(written)) = (&stmt.directive, directive_text(self.unit, stmt))
        else {
            return self.plain(stmt);
        };
        let is_as_read = directive.as_read.as_ref() == Some(&written);
        if is_as_read {
            self.copy(directive.span);
        } else {
            let written = format!("{} {written}", directive.kind.sentinel());
            self.pieces
                .push(Piece::Directive(written, directive.span.start));
        }
        let combined = combined_loop(stmt);
        match (&stmt.kind, combined) {
            (StmtKind::Directive, _) => return,
            (StmtKind::Construct, Some(inner)) => self.plain(inner),
            (StmtKind::Construct, None) => {
                self.group(&stmt.blocks[0], !self.unit.is_fortran(), directive.span)
            }
            _ => return self.plain(stmt),
        }
        let is_atomic = matches!(directive.kind, Kind::Atomic | Kind::AtomicForThreads);
        let needs_end = combined.is_none() && (!is_atomic || directive.has(Name::Capture));
        if is_as_read {
            self.copy(Span::new(stmt.blocks[0].span.end, stmt.span.end));
        } else if needs_end && self.unit.is_fortran() {
            let kind: &str = directive.kind.into();
            let place = stmt.span.end.saturating_sub(1).max(stmt.span.start);
            let written = format!("{} end {kind}", directive.kind.sentinel());
            self.pieces.push(Piece::Directive(written, place));
        }
    }

    /// Writes `stmt` without its directive.
    fn plain(&mut self, stmt: &Stmt) {
        if stmt.is_made {
            return self.made(stmt);
        }
        let mut changed = placed(&stmt.exprs, stmt.span)
            .filter(|expr| !is_as_read(expr))
            .peekable();
        let mut position = stmt.span.start;
        for block in stmt.blocks.iter().map(Some).chain([None]) {
            let end = block.map_or(stmt.span.end, |block| block.span.start);
            while let Some(expr) = changed.next_if(|expr| expr.span.start < end) {
                self.copy(Span::new(position, expr.span.start));
                let is_in_header = expr.is_made && stmt.repeats();
                let written = if is_in_header {
                    term(self.unit, expr)
                } else {
                    text(self.unit, expr)
                };
                self.pieces.push(Piece::Text(written, expr.span.start));
                position = expr.span.end;
            }
            self.copy(Span::new(position, end));
            if let Some(block) = block {
                self.block(block);
                position = block.span.end;
            }
        }
    }

    fn made(&mut self, stmt: &Stmt) {
        let (unit, place) = (self.unit, stmt.span);
        let texts: Vec<_> = stmt.exprs.iter().map(|expr| text(unit, expr)).collect();
        let named = |name: &Option<String>| {
            name.as_ref().map_or(Default::default(), |name| {
                (format!("{name}: "), format!("end do {name}"))
            })
        };
        let (open, close): (String, String) = match (&stmt.kind, &texts[..]) {
            (StmtKind::Scope(variables), _) => {
                return self.scope(variables, place, |writer| writer.block(&stmt.blocks[0]));
            }
            (StmtKind::Branch, _) => return self.branch(stmt, &texts),
            (StmtKind::Verbatim(pattern), _) => {
                return self.line(&fill(unit, pattern, &stmt.exprs), place);
            }
            (StmtKind::Evaluate | StmtKind::Declare(_), [text]) => {
                let call = if matches!(stmt.exprs[0].kind, ExprKind::Call(_)) {
                    self.syntax("", "call ")
                } else {
                    ""
                };
                return self.line(&format!("{call}{text}{}", self.syntax(";", "")), place);
            }
            (StmtKind::Loop(counter), [first, last, _]) if !unit.is_fortran() => {
                let index = unit.name(counter.index);
                (
                    format!("for ({index} = {first}; {index} <= ({last}); {index}++) {{"),
                    "}".to_owned(),
                )
            }
            (StmtKind::Loop(counter), [first, last, step]) => {
                let (name, end) = named(&counter.name);
                let step = if step == "1" {
                    String::new()
                } else {
                    format!(", {step}")
                };
                (
                    format!(
                        "{name}do {} = {first}, {last}{step}",
                        unit.name(counter.index)
                    ),
                    end,
                )
            }
            (StmtKind::Repeat { name, .. }, _) => {
                let (name, end) = named(name);
                (
                    format!(
                        "{name}do{}",
                        texts
                            .iter()
                            .map(|condition| format!(" while {condition}"))
                            .join("")
                    ),
                    end,
                )
            }
            _ => return,
        };
        self.line(&open, place);
        self.block(&stmt.blocks[0]);
        self.line(if close.is_empty() { "end do" } else { &close }, place);
    }

    fn branch(&mut self, stmt: &Stmt, conditions: &[String]) {
        for (index, arm) in stmt.blocks.iter().enumerate() {
            let other = if index == 0 {
                ""
            } else {
                self.syntax("} else ", "else ")
            };
            let opening = match conditions.get(index) {
                Some(condition) => format!("{other}if ({condition}) {}", self.syntax("{", "then")),
                None => format!("{other}{}", self.syntax("{", "")),
            };
            self.line(&opening, stmt.span);
            self.block(arm);
        }
        self.line(self.syntax("}", "end if"), stmt.span);
    }
}
