//! Reads Fortran: here its program units, and in `stmt` what they hold.

pub mod concurrent;
mod constructs;
mod dump;
mod expr;
pub mod extensions;
pub mod form;
pub mod line;
mod loops;
pub mod modules;
mod names;
mod specification;
mod stmt;
pub mod target_loops;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::dump::{Dump, Entries};
use self::line::{Keyword, Statement};
use self::modules::ModuleFacts;
use self::names::{Names, Scope};
use super::snippet::Grammar;
use super::{Failure, Result};
use crate::Options;
use crate::cursor::Cursor;
use crate::model::{Attributes, Block, Procedure, ProcedureKind, Program, Unit};
use crate::source::{Source, Span};

struct Reader<'a> {
    unit: &'a mut Unit,
    source: &'a Source,
    dump: &'a Dump<'a>,
    grammar: Grammar,
    names: Names<'a>,
    program: Program,
    /// Where the next statement, or its label, starts.
    position: usize,
    /// One that was met inside an expression.
    failure: Option<Failure>,
    state: ProcedureState<'a>,
    /// Where the specification part of the present module ends.
    module_end: Option<usize>,
    runs_concurrent: bool,
}

#[derive(Default)]
struct ProcedureState<'a> {
    depth: usize,
    /// How many compute constructs and directed loops are open.
    regions: usize,
    /// Whether device code may call the procedure, which therefore can have no region.
    is_routine: bool,
    /// The symbols of the `block` constructs that are yet to come.
    blocks: &'a [Entries<'a>],
    /// The labels that something jumps to.
    targets: FxHashSet<String>,
    /// The label at which each open `do` ends, from the outermost.
    terminals: Vec<&'a str>,
    /// The label of the statement just read, if it ends the innermost of those.
    reached: Option<&'a str>,
    /// The same label for each such loop, by where the loop starts.
    labelled_loops: FxHashMap<usize, &'a str>,
}

/// Reads the statements that [`form::join`] left in the unit.
pub fn read(unit: &mut Unit, options: &Options) -> Result<Program> {
    let (symbols, modules) = (&options.symbols, ModuleFacts::read(&options.modules));
    let (source, mut dump) = (Rc::clone(&unit.source), dump::parse(symbols));
    unit.records = std::mem::take(&mut dump.records);
    unit.routines.clone_from(&modules.routines);
    while symbols.contains(&unit.prefix) {
        unit.prefix.push('t');
    }
    let mut reader = Reader {
        unit,
        source: &source,
        dump: &dump,
        grammar: Grammar::new(tree_sitter_fortran::LANGUAGE),
        names: Names {
            scopes: Vec::new(),
            modules,
        },
        program: Program::default(),
        position: 0,
        failure: None,
        state: ProcedureState::default(),
        module_end: None,
        runs_concurrent: options.runs_concurrent,
    };
    while reader.peek().is_some() {
        reader.program_unit()?;
    }
    reader.failure.map_or(Ok(reader.program), Err)
}

impl<'a> Reader<'a> {
    /// What is left of the present line, with its newline.
    fn rest_of_line(&self) -> Span {
        Span::new(self.position, self.source.line_at(self.position).span.end)
    }

    /// The next statement and its label.
    fn peek(&self) -> Option<(Option<&'a str>, Statement<'a>)> {
        (self.position < self.source.text.len()).then(|| {
            let mut rest = Cursor::new(self.source, self.rest_of_line());
            (line::digits(&mut rest), Statement::new(rest))
        })
    }

    fn next_statement(&self) -> Result<Statement<'a>> {
        self.peek()
            .map(|(_, statement)| statement)
            .ok_or(self.not_understood())
    }

    /// Passes the next statement, and gives its span.
    fn advance(&mut self) -> Span {
        let span = self.rest_of_line();
        self.position = span.end;
        span
    }

    fn not_understood(&self) -> Failure {
        Failure::NotUnderstood(Span::at(self.position))
    }

    /// Passes the first line of a program unit, and gives its name as the dump has it.
    fn header(&mut self) -> Result<(String, ProcedureKind)> {
        let statement = self.next_statement()?;
        let mut rest = statement.whole;
        let (name, kind) = match (statement.procedure_name(), self.names.scopes.last()) {
            _ if statement.keyword == Keyword::Assignment => {
                return Ok(("MAIN__".to_owned(), ProcedureKind::Main));
            }
            (Some(name), Some(host)) if !host.is_module => (name, ProcedureKind::Internal),
            (Some(name), host) if host.is_some() || !rest.clone().eat("module") => {
                (name, ProcedureKind::Ordinary)
            }
            (_, Some(_)) => return Err(self.not_understood()),
            _ if rest.eat("program") => (rest.text(), ProcedureKind::Main),
            _ if rest.eat("module") || rest.eat("block data") => {
                (rest.text(), ProcedureKind::Module)
            }
            _ if rest.eat("submodule") && rest.bracket('(').is_some() => {
                (rest.text(), ProcedureKind::Module)
            }
            _ => return Ok(("MAIN__".to_owned(), ProcedureKind::Main)),
        };
        self.advance();
        Ok((name.to_ascii_lowercase(), kind))
    }

    fn program_unit(&mut self) -> Result<()> {
        // A `routine` directive just before a procedure is for that procedure.
        let mut before = Vec::new();
        while matches!(
            self.next_statement()?.keyword,
            Keyword::OpenAcc | Keyword::OpenMp
        ) {
            let mut block = self.block_of(|reader, stmts| reader.statement(stmts))?;
            before.append(&mut block.stmts);
            self.program.declarations.push(block);
            if self.peek().is_none_or(|(_, next)| next.closes()) {
                return Ok(());
            }
        }
        let is_module = self.names.scopes.is_empty() && self.next_statement()?.whole.eat("module");
        let (name, kind) = self.header()?;
        let host = self
            .names
            .scopes
            .last()
            .and_then(|scope| scope.unit.clone())
            .unwrap_or_default();
        let dump = self.dump;
        let namespace = dump
            .namespaces
            .get(&*host)
            .and_then(|inside| inside.get(&*name));
        self.names.scopes.push(Scope {
            entries: namespace.map(|namespace| &namespace.entries),
            unit: Some(name.clone()),
            is_module: kind == ProcedureKind::Module,
            ..Scope::default()
        });
        self.state = ProcedureState {
            blocks: namespace.map_or(&[], |namespace| &namespace.blocks),
            is_routine: self.unit.routines.contains_key(&name)
                || !before.iter().all(|stmt| stmt.directive.is_none())
                || (self.names.entry(&name))
                    .is_some_and(|entry| entry.has("PURE") || entry.has("ELEMENTAL")),
            ..ProcedureState::default()
        };
        let mut body = self.block()?;
        body.stmts.splice(..0, before);
        if self.names.scopes.len() == 1 {
            self.module_end = is_module.then_some(body.span.end);
        }
        self.settle_labels(&mut body, false);
        self.settle_specification(&name, kind, &mut body);
        self.note_declarations(&name, kind, &body);
        let arguments = self.names.entry(&name).map_or("", |entry| entry.arguments);
        let parameters = (arguments.split_whitespace())
            .filter_map(|argument| self.names.variable(self.unit, argument))
            .collect();
        let has_contains = self.next_statement()?.keyword == Keyword::Contains;
        if has_contains {
            self.advance();
            while self.next_statement()?.keyword != Keyword::EndUnit {
                self.program_unit()?;
            }
        }
        if self.next_statement()?.keyword != Keyword::EndUnit {
            return Err(self.misplaced_end());
        }
        let end = self.advance().start;
        let own = self
            .names
            .scopes
            .pop()
            .unwrap_or_default()
            .symbols
            .into_values();
        let mut locals: Vec<_> = own
            .filter(|&symbol| !self.unit.has(symbol, Attributes::STATIC))
            .collect();
        locals.sort_unstable();
        self.program.procedures.push(Procedure {
            name,
            kind,
            parameters,
            locals: locals.into_iter().collect(),
            body,
            declared_at: Vec::new(),
            end,
            has_contains,
            module_end: self.module_end,
            outlined: Block {
                span: Span::at(end),
                ..Block::default()
            },
        });
        Ok(())
    }
}
