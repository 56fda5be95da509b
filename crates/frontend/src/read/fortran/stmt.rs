//! Reads Fortran's statements.

use super::Reader;
use super::line::{Keyword, Statement, digits};
use super::names::{Effects, Scope};
use crate::cursor::Cursor;
use crate::directive::parse::Operands;
use crate::model::{Attributes, Block, Expr, ExprKind, Jump, Stmt, StmtKind, Type};
use crate::read::{MOST_NESTED_STATEMENTS, Result, check_depth};
use crate::source::Span;

impl<'a> Reader<'a> {
    /// The statements that `read` adds to a list.
    pub(super) fn block_of(
        &mut self,
        read: impl FnOnce(&mut Self, &mut Vec<Stmt>) -> Result<()>,
    ) -> Result<Block> {
        let (start, mut stmts) = (self.position, Vec::new());
        self.state.depth += 1;
        check_depth(
            self.state.depth,
            MOST_NESTED_STATEMENTS,
            "statements",
            Span::at(start),
        )?;
        read(self, &mut stmts)?;
        self.state.depth -= 1;
        Ok(Block {
            span: Span::new(start, self.position),
            ..stmts.into()
        })
    }

    /// Reads up to the line that closes the list, and takes that line's label.
    pub(super) fn block(&mut self) -> Result<Block> {
        self.block_of(|reader, stmts| {
            while reader.state.reached.is_none() && !reader.is_at_end_directive()? {
                if reader.next_statement()?.closes() {
                    reader.label(stmts);
                    break;
                }
                reader.statement(stmts)?;
            }
            Ok(())
        })
    }

    fn label(&mut self, stmts: &mut Vec<Stmt>) -> Option<&'a str> {
        let (label, statement) = self.peek()?;
        let span = Span::new(self.position, statement.whole.span.start);
        stmts.push(Stmt::read(
            StmtKind::Label(label?.to_owned()),
            vec![],
            vec![],
            span,
        ));
        self.position = span.end;
        label
    }

    pub(super) fn statement(&mut self, stmts: &mut Vec<Stmt>) -> Result<()> {
        let label = self.label(stmts);
        let statement = self.next_statement()?;
        let follows_specification = stmts
            .iter()
            .rev()
            .find(|stmt| stmt.directive.is_none())
            .is_none_or(|last| matches!(last.kind, StmtKind::Specification | StmtKind::Inert));
        let defines_function = || {
            let name = statement
                .whole
                .clone()
                .word()
                .unwrap_or_default()
                .to_ascii_lowercase();
            self.names
                .entry(&name)
                .is_some_and(|entry| entry.has("STATEMENT-PROC"))
        };
        stmts.push(match statement.keyword {
            Keyword::Assignment if follows_specification && defines_function() => {
                self.statement_function(statement.whole)
            }
            _ => self.action(statement)?,
        });
        if label.is_some() && label == self.state.terminals.last().copied() {
            self.state.reached = label;
        }
        Ok(())
    }

    /// What stands on each side of the `=` in `whole`.
    fn sides(&mut self, whole: Cursor<'_>) -> [Expr; 2] {
        let target = whole.split('=')[0];
        let mut value = Cursor::new(self.source, Span::new(target.span.end, whole.span.end));
        value.eat("=");
        [target, value].map(|side| self.expression(side.span))
    }

    /// Notes what a statement function reads beside its arguments, and whether it may change anything.
    fn statement_function(&mut self, whole: Cursor<'_>) -> Stmt {
        let [head, value] = self.sides(whole);
        let mut effects = Effects::None;
        value.walk(&mut |part| {
            let found = match &part.kind {
                &ExprKind::Variable(symbol)
                    if !head.mentions(symbol) && !self.unit.has(symbol, Attributes::CONSTANT) =>
                {
                    self.unit.symbols[symbol]
                        .attributes
                        .insert(Attributes::CAPTURED);
                    match self.unit.is_scalar(symbol) && !self.unit.has(symbol, Attributes::TARGET)
                    {
                        true => Effects::ReadsScalars,
                        false => Effects::Reads,
                    }
                }
                ExprKind::Call(callee) if callee.is_intrinsic => Effects::None,
                ExprKind::Call(callee) if callee.reads_only_scalars => Effects::ReadsScalars,
                ExprKind::Call(callee) if callee.is_pure => Effects::Reads,
                ExprKind::Call(_) | ExprKind::Unparsed => Effects::Any,
                _ => Effects::None,
            };
            effects = effects.max(found);
        });
        if let (ExprKind::Call(callee), Some(scope)) = (&head.kind, self.names.scopes.last_mut()) {
            scope
                .statement_functions
                .insert(callee.name.clone(), effects);
        }
        self.finish(StmtKind::Specification, vec![])
    }

    /// A statement of one line, which reads the variables in `text`.
    fn simple(&mut self, kind: StmtKind, text: Cursor<'_>) -> Stmt {
        let exprs = self.variables_in(text.span);
        self.finish(kind, exprs)
    }

    fn finish(&mut self, kind: StmtKind, exprs: Vec<Expr>) -> Stmt {
        Stmt::read(kind, exprs, vec![], self.advance())
    }

    pub(super) fn action(&mut self, statement: Statement<'a>) -> Result<Stmt> {
        let Statement {
            whole, mut rest, ..
        } = statement;
        let name = || Some(rest.text().to_ascii_lowercase()).filter(|name| !name.is_empty());
        Ok(match statement.keyword {
            Keyword::OpenAcc => self.openacc(rest)?,
            Keyword::OpenMp => self.openmp(rest)?,
            Keyword::Do => self.do_loop(statement)?,
            Keyword::If => self.branch(StmtKind::Branch, rest)?,
            Keyword::Where => self.branch(StmtKind::Where, rest)?,
            Keyword::Forall => self.forall(rest)?,
            Keyword::SelectCase | Keyword::SelectType => self.select(statement)?,
            Keyword::Block | Keyword::Associate | Keyword::Critical => self.scope(statement)?,
            Keyword::Interface => self.interface()?,
            Keyword::Type => self.skip_to("end type")?,
            Keyword::Assignment => {
                let operands = self.sides(whole).into();
                let assignment = Expr::read(ExprKind::Assign(None), operands, whole.span);
                self.finish(StmtKind::Evaluate, vec![assignment])
            }
            Keyword::Call => {
                let call = self.subroutine_call(rest);
                self.finish(StmtKind::Evaluate, vec![call])
            }
            Keyword::Allocate | Keyword::Deallocate => self.allocation(statement),
            Keyword::Goto => self.goto(rest),
            Keyword::Exit => self.finish(StmtKind::Jump(Jump::Break(name())), vec![]),
            Keyword::Cycle => self.finish(StmtKind::Jump(Jump::Continue(name())), vec![]),
            Keyword::Return => self.simple(StmtKind::Jump(Jump::Return), rest),
            Keyword::Output => {
                for mut control in rest.bracket('(').map_or(vec![], |list| list.split(',')) {
                    if ["err =", "end =", "eor ="]
                        .iter()
                        .any(|keyword| control.eat(keyword))
                    {
                        self.state
                            .targets
                            .extend(digits(&mut control).map(str::to_owned));
                    }
                }
                self.simple(StmtKind::Output, statement.rest)
            }
            // It would come between a loop and a directive that it is given.
            Keyword::Inert if self.state.regions > 0 && whole.text().starts_with('!') => {
                Stmt::made(StmtKind::Inert, vec![], vec![], self.advance())
            }
            Keyword::Inert => self.finish(StmtKind::Inert, vec![]),
            Keyword::Specification => self.finish(StmtKind::Specification, vec![]),
            Keyword::PointerAssignment | Keyword::Other => self.simple(StmtKind::Opaque, whole),
            _ => return Err(self.not_understood()),
        })
    }

    /// Any statement that jumps to labels, among the numbers in `rest`.
    fn goto(&mut self, rest: Cursor<'_>) -> Stmt {
        let labels: Vec<_> = rest
            .words()
            .filter_map(|mut word| digits(&mut word))
            .map(str::to_owned)
            .collect();
        self.state.targets.extend(labels.clone());
        self.simple(StmtKind::Jump(Jump::Goto(labels)), rest)
    }

    fn allocation(&mut self, mut statement: Statement<'_>) -> Stmt {
        let list = statement.rest.bracket('(').unwrap_or(statement.rest);
        let after_type = list.split(':').pop().unwrap_or(list);
        let (mut objects, mut others) = (Vec::new(), Vec::new());
        for item in after_type.split(',') {
            if item.split('=').len() > 1 {
                others.extend(self.variables_in(item.span));
                continue;
            }
            let mut object = self.expression(item.span);
            if object.kind == ExprKind::Element {
                others.extend(object.operands.drain(1..));
                object = object.operands.remove(0);
            }
            objects.push(object);
        }
        let kind = match statement.keyword {
            Keyword::Allocate => StmtKind::Allocate(objects.len()),
            _ => StmtKind::Deallocate(objects.len()),
        };
        objects.append(&mut others);
        self.finish(kind, objects)
    }

    /// Passes the line that ends a construct, and gives the span from `start` to there.
    pub(super) fn end(&mut self, start: usize) -> Result<Span> {
        if self.next_statement()?.keyword != Keyword::End {
            return Err(self.misplaced_end());
        }
        Ok(Span::new(start, self.advance().end))
    }

    fn condition(&mut self, rest: &mut Cursor<'_>) -> Option<Expr> {
        rest.bracket('(').map(|inside| self.expression(inside.span))
    }

    /// The one statement that is the rest of the line, and starts at `rest`.
    pub(super) fn bare_block(&mut self, rest: Cursor<'a>) -> Result<Block> {
        self.position = rest.span.start;
        let block = self.block_of(|reader, stmts| {
            stmts.push(match digits(&mut rest.clone()) {
                Some(_) => reader.goto(rest),
                None => reader.action(Statement::new(rest))?,
            });
            Ok(())
        })?;
        Ok(Block {
            is_bare: true,
            ..block
        })
    }

    /// `if` or `where`.
    fn branch(&mut self, kind: StmtKind, mut rest: Cursor<'a>) -> Result<Stmt> {
        let start = self.position;
        let mut conditions = vec![self.condition(&mut rest).ok_or(self.not_understood())?];
        if !rest.is_done() && !rest.text().eq_ignore_ascii_case("then") {
            let arm = self.bare_block(rest)?;
            // No arm of an arithmetic `if` can be a block.
            let is_arithmetic = digits(&mut rest).is_some();
            let arm = Block {
                is_bare: !is_arithmetic,
                ..arm
            };
            return Ok(Stmt::read(
                kind,
                conditions,
                vec![arm],
                Span::new(start, self.position),
            ));
        }
        let mut arms = Vec::new();
        loop {
            self.advance();
            arms.push(self.block()?);
            let mut next = self.next_statement()?;
            match next.keyword {
                Keyword::ElseIf => conditions.extend(self.condition(&mut next.rest)),
                Keyword::Else => {}
                _ => return Ok(Stmt::read(kind, conditions, arms, self.end(start)?)),
            }
        }
    }

    fn select(&mut self, mut statement: Statement<'a>) -> Result<Stmt> {
        let start = self.position;
        let inside = statement.rest.bracket('(').ok_or(self.not_understood())?;
        self.names.scopes.push(Scope::default());
        let selectors = match statement.keyword {
            Keyword::SelectCase => vec![self.expression(inside.span)],
            _ => {
                // Its type or rank changes from one arm to the next.
                let selectors = self.variables_in(inside.span);
                let name = inside.clone().word().unwrap_or_default();
                let symbol = self.names.associate(self.unit, name, &Expr::absent());
                self.unit.symbols[symbol].of = Type::Unknown;
                selectors
            }
        };
        self.advance();
        let mut arms = vec![self.block()?];
        while self.next_statement()?.keyword == Keyword::Case {
            self.advance();
            arms.push(self.block()?);
        }
        self.names.scopes.pop();
        let kind = if statement.keyword == Keyword::SelectCase {
            StmtKind::Select
        } else {
            StmtKind::Opaque
        };
        Ok(Stmt::read(kind, selectors, arms, self.end(start)?))
    }

    /// `block`, `associate` or `critical`.
    fn scope(&mut self, mut statement: Statement<'a>) -> Result<Stmt> {
        let start = self.advance().start;
        let pairs = statement
            .rest
            .bracket('(')
            .map_or(vec![], |list| list.split(','));
        let named: Vec<_> = (pairs.into_iter())
            .filter_map(|mut pair| {
                Some((
                    pair.word()?,
                    pair.eat("=>").then(|| self.expression(pair.span))?,
                ))
            })
            .collect();
        let entries = (statement.keyword == Keyword::Block)
            .then(|| self.block_entries())
            .flatten();
        self.names.scopes.push(Scope {
            entries,
            ..Scope::default()
        });
        let names =
            (named.iter()).map(|(name, selector)| self.names.associate(self.unit, name, selector));
        let names: Vec<_> = names.collect();
        let body = self.block()?;
        let own = self
            .names
            .scopes
            .pop()
            .unwrap_or_default()
            .symbols
            .into_values();
        let mut own: Vec<_> = own
            .filter(|&symbol| !self.unit.has(symbol, Attributes::STATIC))
            .collect();
        own.sort_unstable();
        let kind = match statement.keyword {
            // `exit` may leave a construct that has a name.
            _ if statement.name.is_some() || statement.keyword == Keyword::Critical => {
                StmtKind::Opaque
            }
            Keyword::Block => StmtKind::Scope(own),
            _ => StmtKind::Associate(names),
        };
        let selectors: Vec<_> = named.into_iter().map(|(_, selector)| selector).collect();
        // In a region, `passes::associations` may do away with the names.
        if self.state.regions == 0 || kind == StmtKind::Opaque {
            self.unit.note_second_names(&selectors);
        }
        Ok(Stmt::read(kind, selectors, vec![body], self.end(start)?))
    }

    /// The dump's symbols for the `block` whose declarations come next.
    fn block_entries(&mut self) -> Option<&'a super::dump::Entries<'a>> {
        let lines = &self.source.lines[self.source.line_index(self.position)..];
        let statements = lines
            .iter()
            .map(|line| Statement::new(Cursor::new(self.source, line.span)));
        let declarations: String = (statements
            .take_while(|next| next.keyword == Keyword::Specification))
        .map(|statement| statement.whole.text().to_ascii_lowercase())
        .collect();
        // The dump has other constructs among them, whose variables are not declared.
        let found = self.state.blocks.iter().position(|entries| {
            let declared = entries.iter().filter(|(name, entry)| {
                entry.has("VARIABLE") && entry.module().is_none() && !name.starts_with('_')
            });
            let mut declared = declared.peekable();
            declared.peek().is_some()
                && declared
                    .all(|(name, entry)| declarations.contains(name) && !entry.has("ASSOCIATE-VAR"))
        })?;
        let (entries, later) = self.state.blocks[found..].split_first()?;
        self.state.blocks = later;
        Some(entries)
    }

    fn skip_to(&mut self, last: &str) -> Result<Stmt> {
        let start = self.position;
        while !self.next_statement()?.whole.eat(last) {
            self.advance();
        }
        Ok(Stmt::read(
            StmtKind::Specification,
            vec![],
            vec![],
            Span::new(start, self.advance().end),
        ))
    }
}
