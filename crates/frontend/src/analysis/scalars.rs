//! Which scalars a piece of code reads before it sets them, may set, and is sure to set.

use super::Facts;
use crate::directive::Name;
use crate::model::{
    Attributes, Expr, ExprKind, Jump, Operator, Stmt, StmtKind, SymbolId, Variables,
};

#[derive(Clone, Default)]
pub struct Flow {
    /// It may read the value that they had before it.
    pub exposed: Variables,
    pub written: Variables,
    /// It sets them on every path to its end.
    pub definite: Variables,
    /// Whether it calls something that may read any variable which is not local.
    pub reads_outside: bool,
}

struct Walker<'a> {
    facts: Facts<'a>,
    /// Its `definite` is what has been set on every path to the present place.
    flow: Flow,
    /// How much of that had been set at each jump so far. A jump's target can count on no more.
    at_jumps: usize,
}

pub fn flow(facts: Facts<'_>, stmts: &[Stmt]) -> Flow {
    let mut walker = Walker::new(facts);
    stmts.iter().for_each(|stmt| walker.stmt(stmt));
    walker.flow.definite.truncate(walker.at_jumps);
    walker.flow
}

pub fn flow_of_exprs<'a>(facts: Facts<'_>, exprs: impl IntoIterator<Item = &'a Expr>) -> Flow {
    let mut walker = Walker::new(facts);
    exprs.into_iter().for_each(|expr| walker.expr(expr));
    walker.flow
}

impl<'a> Walker<'a> {
    fn new(facts: Facts<'a>) -> Self {
        Self {
            facts,
            flow: Flow::default(),
            at_jumps: usize::MAX,
        }
    }

    fn scalar(&self, expr: &Expr) -> Option<SymbolId> {
        expr.as_variable()
            .filter(|&symbol| self.facts.unit.is_scalar(symbol))
    }

    fn define(&mut self, symbol: SymbolId) {
        self.flow.written.insert(symbol);
        self.flow.definite.insert(symbol);
    }

    /// Walks code that may not run, and gives what it would be sure to set.
    fn perhaps(&mut self, walk: impl FnOnce(&mut Self)) -> Variables {
        let before = self.flow.definite.len();
        walk(self);
        self.at_jumps = if self.at_jumps == usize::MAX {
            usize::MAX
        } else {
            self.at_jumps.min(before)
        };
        self.flow
            .definite
            .split_off(before.min(self.flow.definite.len()))
    }

    fn may_write(&mut self, expr: &Expr) {
        self.expr(expr);
        let is_variable = |&symbol: &SymbolId| !self.facts.unit.has(symbol, Attributes::CONSTANT);
        self.flow
            .written
            .extend(self.scalar(expr).filter(is_variable));
    }

    fn expr(&mut self, expr: &Expr) {
        match (&expr.kind, &expr.operands[..]) {
            (ExprKind::Variable(symbol), _) => {
                if self.facts.unit.is_scalar(*symbol) && !self.flow.definite.contains(symbol) {
                    self.flow.exposed.insert(*symbol);
                }
            }
            (ExprKind::Assign(operator), [target, value]) => {
                self.expr(value);
                if operator.is_some() || self.scalar(target).is_none() {
                    self.expr(target);
                }
                self.scalar(target)
                    .into_iter()
                    .for_each(|symbol| self.define(symbol));
            }
            (
                ExprKind::Operation(Operator::And | Operator::Or) | ExprKind::Conditional,
                [first, rest @ ..],
            ) => {
                self.expr(first);
                rest.iter()
                    .for_each(|operand| drop(self.perhaps(|walker| walker.expr(operand))));
            }
            (ExprKind::Call(callee), arguments) => {
                self.flow.reads_outside |= self.facts.calls.reads_outside(callee);
                let mut defined = Vec::new();
                for (argument, found) in
                    arguments_of(self.facts, expr).skip(callee.is_inquiry.into())
                {
                    let passed = match argument.bare().kind {
                        ExprKind::AddressOf => argument.bare().base(),
                        _ if found.is_reference
                            && argument.kind != ExprKind::Parentheses
                            && !self.is_pointer(argument) =>
                        {
                            argument
                        }
                        _ => {
                            self.expr(argument);
                            continue;
                        }
                    };
                    match self.scalar(passed) {
                        Some(symbol) if found.defines => defined.push(symbol),
                        _ if found.writes => self.may_write(passed),
                        _ => self.expr(passed),
                    }
                }
                if callee.is_inquiry {
                    arguments
                        .iter()
                        .take(1)
                        .flat_map(|first| &first.operands)
                        .for_each(|part| self.expr(part));
                }
                defined.into_iter().for_each(|symbol| self.define(symbol));
            }
            (ExprKind::AddressOf | ExprKind::Unparsed, operands) => {
                self.flow.reads_outside |= expr.kind == ExprKind::Unparsed;
                operands.iter().for_each(|operand| self.may_write(operand));
            }
            (_, operands) => operands.iter().for_each(|operand| self.expr(operand)),
        }
    }

    fn is_pointer(&self, expr: &Expr) -> bool {
        self.scalar(expr)
            .is_some_and(|symbol| self.facts.unit.symbols[symbol].of.is_pointer())
    }

    fn arms(&mut self, stmt: &Stmt) -> Vec<Variables> {
        let blocks = stmt.blocks.iter();
        blocks
            .map(|block| {
                self.perhaps(|walker| block.stmts.iter().for_each(|stmt| walker.stmt(stmt)))
            })
            .collect()
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let Some(directive) = &stmt.directive else {
            return self.undirected(stmt);
        };
        for clause in directive
            .clauses
            .iter()
            .filter(|clause| clause.name != Name::Private)
        {
            let is_read = |argument: &&Expr| {
                clause.name != Name::Reduction || argument.as_variable().is_none()
            };
            clause
                .arguments
                .iter()
                .filter(is_read)
                .for_each(|argument| self.expr(argument));
        }
        directive
            .arguments
            .iter()
            .for_each(|argument| self.expr(argument));
        // What happens to a private copy does not happen to the variable.
        let is_unseen = |symbol: &SymbolId| !self.flow.definite.contains(symbol);
        let private: Vec<_> = (directive.listed(Name::Private).filter(is_unseen))
            .map(|symbol| {
                (
                    symbol,
                    self.flow.exposed.contains(&symbol),
                    self.flow.written.contains(&symbol),
                )
            })
            .collect();
        if stmt.kind == StmtKind::Construct {
            self.arms(stmt);
        } else {
            self.undirected(stmt);
        }
        for (symbol, was_exposed, was_written) in private {
            if !was_exposed {
                self.flow.exposed.shift_remove(&symbol);
            }
            if !was_written && !self.flow.definite.contains(&symbol) {
                self.flow.written.shift_remove(&symbol);
            }
        }
    }

    fn undirected(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Loop(counter) => {
                stmt.exprs.iter().for_each(|expr| self.expr(expr));
                self.define(counter.index);
                self.loop_body(stmt);
            }
            StmtKind::Repeat { .. } => {
                // Of a `for` with three parts, only the first is sure to run.
                let (start, rest) = stmt.exprs.split_at(usize::from(stmt.exprs.len() == 3));
                start.iter().for_each(|expr| self.expr(expr));
                rest.iter()
                    .for_each(|expr| drop(self.perhaps(|walker| walker.expr(expr))));
                self.loop_body(stmt);
            }
            StmtKind::Branch | StmtKind::Where | StmtKind::Select => {
                stmt.exprs.iter().take(1).for_each(|first| self.expr(first));
                stmt.exprs
                    .iter()
                    .skip(1)
                    .for_each(|other| drop(self.perhaps(|walker| walker.expr(other))));
                if stmt.kind == StmtKind::Select && !self.facts.unit.is_fortran() {
                    self.note_jump();
                }
                let arms = self.arms(stmt);
                if stmt.kind == StmtKind::Branch && arms.len() > stmt.exprs.len() {
                    let in_all = arms[0]
                        .iter()
                        .filter(|symbol| arms.iter().all(|arm| arm.contains(*symbol)));
                    self.flow.definite.extend(in_all);
                }
            }
            StmtKind::Label(_) => self.flow.definite.truncate(self.at_jumps),
            StmtKind::Jump(_) => {
                stmt.exprs.iter().for_each(|expr| self.expr(expr));
                self.note_jump();
            }
            // What gets a second name may be written through it.
            StmtKind::Associate(names) => {
                for (&name, selector) in names.iter().zip(&stmt.exprs) {
                    let may_change = |expr: &Expr| {
                        matches!(expr.kind, ExprKind::Assign(_)) && expr.base().root() == Some(name)
                            || matches!(&expr.kind, ExprKind::Call(callee) if !callee.is_intrinsic)
                                && expr.mentions(name)
                    };
                    if stmt.any(&|inner| {
                        matches!(inner.kind, StmtKind::Opaque | StmtKind::Associate(_))
                            && inner.exprs.iter().any(|expr| expr.mentions(name))
                            || inner.exprs.iter().any(|expr| expr.any(&may_change))
                    }) {
                        self.may_write(selector);
                    } else {
                        self.expr(selector);
                    }
                }
                stmt.children().for_each(|child| self.stmt(child));
            }
            StmtKind::Declare(_) => {
                for expr in &stmt.exprs {
                    let binds = |name| {
                        self.facts.unit.has(name, Attributes::INDIRECT)
                            && !self.facts.unit.has(name, Attributes::READ_ONLY)
                    };
                    match &expr.operands[..] {
                        [name, value] if name.as_variable().is_some_and(binds) => {
                            self.may_write(value)
                        }
                        _ => self.expr(expr),
                    }
                }
                stmt.children().for_each(|child| self.stmt(child));
            }
            StmtKind::Opaque => {
                stmt.exprs.iter().for_each(|expr| self.may_write(expr));
                self.arms(stmt);
            }
            _ => {
                stmt.exprs.iter().for_each(|expr| self.expr(expr));
                stmt.children().for_each(|child| self.stmt(child));
            }
        }
    }

    fn note_jump(&mut self) {
        self.at_jumps = self.at_jumps.min(self.flow.definite.len());
    }

    /// A jump that stays in the loop says nothing about what follows it.
    fn loop_body(&mut self, stmt: &Stmt) {
        let before = self.at_jumps;
        self.arms(stmt);
        if !stmt.any(&|inner| {
            matches!(
                inner.kind,
                StmtKind::Jump(
                    Jump::Goto(_) | Jump::Return | Jump::Break(Some(_)) | Jump::Continue(Some(_))
                )
            )
        }) {
            self.at_jumps = before;
        }
    }
}

/// Each argument of a call, without its keyword, and what the procedure does with it.
pub fn arguments_of<'a>(
    facts: Facts<'a>,
    call: &'a Expr,
) -> impl Iterator<Item = (&'a Expr, super::effects::Use)> {
    call.operands
        .iter()
        .enumerate()
        .filter_map(move |(position, argument)| {
            let ExprKind::Call(callee) = &call.kind else {
                return None;
            };
            let (keyword, value) = match &argument.kind {
                ExprKind::Keyword(keyword) => (Some(keyword.as_str()), argument.base()),
                _ => (None, argument),
            };
            let mut found = facts.calls.use_of(callee, position, keyword);
            found.is_reference = match facts.unit.language {
                crate::Language::C => false,
                crate::Language::Cxx => found.is_reference && !callee.takes_values,
                crate::Language::Fortran => true,
            };
            Some((value, found))
        })
}
