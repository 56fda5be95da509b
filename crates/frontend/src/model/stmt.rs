//! Statements.

use super::{Expr, ExprKind, Operator, SymbolId, Variables};
use crate::directive::{Directive, Kind};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub exprs: Vec<Expr>,
    pub blocks: Vec<Block>,
    /// Its own for a directive or construct, and for a loop its `loop` directive.
    pub directive: Option<Box<Directive>>,
    /// Its text, without a loop's directive. For one that was made, the place that it stands for.
    pub span: Span,
    pub is_made: bool,
    /// For a loop or construct: what it writes that may be read after it. See `analysis::liveness`.
    pub live_out: Variables,
}

/// What a statement is, with its expressions in round brackets and its blocks in square ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StmtKind {
    /// An assignment or a call: (it)
    Evaluate,
    /// C's declaration of these variables: (an assignment for each that has a value, and sizes)
    Declare(Vec<SymbolId>),
    /// One that does nothing when it is reached.
    Inert,
    /// Of Fortran's specification part.
    Specification,
    /// Input, output or `stop`, whose order matters: (what it reads)
    Output,
    /// (what it allocates, without bounds), and then what else it reads
    Allocate(usize),
    /// (what it frees)
    Deallocate(usize),
    /// One that the model does not know: (the variables in it) \[bodies...\]
    Opaque,
    Label(String),
    /// (what it reads)
    Jump(Jump),
    /// (first, limit, step) \[body\]
    Loop(Counter),
    /// Any other loop: (its header's expressions) \[body\]
    Repeat {
        name: Option<String>,
        declares: Vec<SymbolId>,
    },
    /// (conditions...) \[an arm for each, then perhaps `else`\]
    Branch,
    /// `where`, laid out as a branch.
    Where,
    /// `select case` with a block for each case, or `switch` with labels in one: (selector)
    Select,
    /// A block with these variables of its own: (selectors) \[body\]
    Scope(Vec<SymbolId>),
    /// `associate`, with a name for each expression: (selectors) \[body\]
    Associate(Vec<SymbolId>),
    /// A directive that stands alone.
    Directive,
    /// A directive and what it governs: \[body\]
    Construct,
    /// An OpenMP construct that starts threads: (the variables in its clauses) \[body\]
    Threads,
    /// Generated lines, with `{}` for each expression.
    Verbatim(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Jump {
    /// `break` or `exit`, with the name of the construct.
    Break(Option<String>),
    /// `continue` or `cycle`.
    Continue(Option<String>),
    /// To one of these labels, or with none to the end of a `switch`.
    Goto(Vec<String>),
    Return,
}

/// How a loop counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counter {
    pub index: SymbolId,
    /// Whether the index takes the limit's value.
    pub is_inclusive: bool,
    /// Whether it counts up. Only Fortran can leave that to run time.
    pub is_ascending: Option<bool>,
    /// Whether the header declares the index.
    pub declares_index: bool,
    pub name: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub stmts: Vec<Stmt>,
    /// The text of its statements.
    pub span: Span,
    /// Whether it stands where the syntax takes just one statement.
    pub is_bare: bool,
}

/// A view of a statement that is a counted loop.
#[derive(Clone, Copy)]
pub struct Loop<'a> {
    pub stmt: &'a Stmt,
    pub counter: &'a Counter,
    pub first: &'a Expr,
    pub limit: &'a Expr,
    pub step: &'a Expr,
    pub body: &'a [Stmt],
}

impl From<Vec<Stmt>> for Block {
    fn from(stmts: Vec<Stmt>) -> Self {
        Self {
            stmts,
            ..Self::default()
        }
    }
}

impl Block {
    /// Puts in each statement's place what `change` gives for it.
    pub fn replace_each(&mut self, change: impl FnMut(Stmt) -> Vec<Stmt>) {
        self.stmts = std::mem::take(&mut self.stmts)
            .into_iter()
            .flat_map(change)
            .collect();
    }

    /// The same at every depth, children first.
    pub fn replace_all(&mut self, change: &mut impl FnMut(Stmt) -> Vec<Stmt>) {
        self.replace_each(|mut stmt| {
            stmt.blocks
                .iter_mut()
                .for_each(|block| block.replace_all(change));
            change(stmt)
        });
    }

    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        self.stmts.iter().for_each(|stmt| stmt.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Stmt)) {
        self.stmts.iter_mut().for_each(|stmt| stmt.walk_mut(visit));
    }

    pub fn any(&self, test: &impl Fn(&Stmt) -> bool) -> bool {
        self.stmts.iter().any(|stmt| stmt.any(test))
    }

    /// How many statements the specification part has, if it is the body of a Fortran procedure.
    pub fn specification_length(&self) -> usize {
        let specifies = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Specification => true,
            StmtKind::Verbatim(text) => text.starts_with("external "),
            _ => matches!(stmt.directive_kind(), Some(Kind::Declare | Kind::Routine)),
        };
        let is_executed = |stmt: &Stmt| !specifies(stmt) && stmt.kind != StmtKind::Inert;
        let end = self
            .stmts
            .iter()
            .position(is_executed)
            .unwrap_or(self.stmts.len());
        self.stmts[..end]
            .iter()
            .rposition(specifies)
            .map_or(0, |last| last + 1)
    }

    /// Its one statement that does anything, looking through braces.
    pub fn sole(&self) -> Option<&Stmt> {
        let mut active = self
            .stmts
            .iter()
            .filter(|stmt| stmt.kind != StmtKind::Inert);
        let sole = active.next().filter(|_| active.next().is_none())?;
        if sole.is_braces() {
            sole.blocks[0].sole()
        } else {
            Some(sole)
        }
    }

    pub fn sole_mut(&mut self) -> Option<&mut Stmt> {
        self.sole()?;
        let sole = self
            .stmts
            .iter_mut()
            .find(|stmt| stmt.kind != StmtKind::Inert)?;
        if sole.is_braces() {
            sole.blocks[0].sole_mut()
        } else {
            Some(sole)
        }
    }
}

impl Stmt {
    pub fn read(kind: StmtKind, exprs: Vec<Expr>, blocks: Vec<Block>, span: Span) -> Self {
        Self {
            kind,
            exprs,
            blocks,
            directive: None,
            span,
            is_made: false,
            live_out: Variables::default(),
        }
    }

    pub fn made(kind: StmtKind, exprs: Vec<Expr>, blocks: Vec<Vec<Self>>, place: Span) -> Self {
        let blocks = blocks.into_iter().map(Block::from).collect();
        Self {
            is_made: true,
            ..Self::read(kind, exprs, blocks, Span::at(place.start))
        }
    }

    pub fn evaluate(expr: Expr, place: Span) -> Self {
        Self::made(StmtKind::Evaluate, vec![expr], vec![], place)
    }

    pub fn verbatim(text: impl Into<String>, exprs: Vec<Expr>, place: Span) -> Self {
        Self::made(StmtKind::Verbatim(text.into()), exprs, vec![], place)
    }

    pub fn assign(target: Expr, value: Expr, place: Span) -> Self {
        Self::evaluate(Expr::made(ExprKind::Assign(None), [target, value]), place)
    }

    pub fn when(condition: Expr, body: Vec<Self>, place: Span) -> Self {
        Self::made(StmtKind::Branch, vec![condition], vec![body], place)
    }

    pub fn scope(variables: Vec<SymbolId>, body: Vec<Self>, place: Span) -> Self {
        Self::made(StmtKind::Scope(variables), vec![], vec![body], place)
    }

    /// A loop from `first` to `last`, in steps of one. `index` is a temporary, which the writer declares.
    pub fn counting(
        index: SymbolId,
        first: Expr,
        last: Expr,
        body: Vec<Self>,
        place: Span,
    ) -> Self {
        let counter = Counter {
            index,
            is_inclusive: true,
            is_ascending: Some(true),
            declares_index: true,
            name: None,
        };
        let header = vec![first, last, Expr::integer(1)];
        Self::made(StmtKind::Loop(counter), header, vec![body], place)
    }

    pub fn standalone(directive: Directive) -> Self {
        Self::made(StmtKind::Directive, vec![], vec![], directive.span).with(directive)
    }

    pub fn construct(directive: Directive, body: Vec<Self>) -> Self {
        Self::made(StmtKind::Construct, vec![], vec![body], directive.span).with(directive)
    }

    pub fn with(self, directive: Directive) -> Self {
        let directive = Some(Box::new(directive));
        Self { directive, ..self }
    }

    /// Moves it out, and leaves a statement that does nothing.
    pub fn take(&mut self) -> Self {
        let nothing = Self::made(StmtKind::Inert, vec![], vec![], self.span);
        std::mem::replace(self, nothing)
    }

    pub fn directive_kind(&self) -> Option<Kind> {
        self.directive.as_ref().map(|directive| directive.kind)
    }

    pub fn is_compute(&self) -> bool {
        self.directive_kind().is_some_and(Kind::is_compute)
    }

    /// Whether it only groups statements.
    pub fn is_braces(&self) -> bool {
        matches!(&self.kind, StmtKind::Scope(variables) if variables.is_empty())
            && self.exprs.is_empty()
    }

    pub fn repeats(&self) -> bool {
        matches!(self.kind, StmtKind::Loop(_) | StmtKind::Repeat { .. })
    }

    pub fn as_loop(&self) -> Option<Loop<'_>> {
        match (&self.kind, &self.exprs[..]) {
            (StmtKind::Loop(counter), [first, limit, step]) => Some(Loop {
                stmt: self,
                counter,
                first,
                limit,
                step,
                body: &self.blocks[0].stmts,
            }),
            _ => None,
        }
    }

    /// The target, the operator of a compound assignment, and the value.
    pub fn as_assignment(&self) -> Option<(&Expr, Option<Operator>, &Expr)> {
        let expr = self
            .exprs
            .first()
            .filter(|_| self.kind == StmtKind::Evaluate)?
            .bare();
        match (&expr.kind, &expr.operands[..]) {
            (ExprKind::Assign(operator), [target, value]) => Some((target, *operator, value)),
            _ => None,
        }
    }

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.blocks.iter().flat_map(|block| &block.stmts)
    }

    /// Visits itself and all below it, parents first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.blocks.iter().for_each(|block| block.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        self.blocks
            .iter_mut()
            .for_each(|block| block.walk_mut(visit));
    }

    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    /// Visits each expression in it and below it, apart from those of directives.
    pub fn walk_exprs<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.walk(&mut |stmt| stmt.exprs.iter().for_each(|expr| expr.walk(visit)));
    }

    /// Applies [`Expr::rewrite`] to the same expressions.
    pub fn rewrite_exprs(&mut self, visit: &mut impl FnMut(&mut Expr) -> bool) {
        self.walk_mut(&mut |stmt| stmt.exprs.iter_mut().for_each(|expr| expr.rewrite(visit)));
    }

    /// Puts one variable in the place of another, in its clauses and as an index too.
    pub fn rename(&mut self, old: SymbolId, new: SymbolId) {
        self.walk_mut(&mut |stmt| {
            let clauses = stmt.directive.iter_mut().flat_map(|own| &mut own.clauses);
            let items = clauses.flat_map(|clause| &mut clause.arguments);
            (items.chain(&mut stmt.exprs)).for_each(|expr| expr.rename(old, new));
            if let StmtKind::Loop(counter) = &mut stmt.kind
                && counter.index == old
            {
                (counter.index, stmt.is_made) = (new, true);
            }
        });
    }

    /// The variables that it names, loop indexes among them.
    pub fn variables(&self) -> Variables {
        let mut found = Variables::default();
        self.walk(&mut |stmt| found.extend(stmt.as_loop().map(|counted| counted.counter.index)));
        self.walk_exprs(&mut |expr| found.extend(expr.as_variable()));
        found
    }

    /// The variables that are declared in it.
    pub fn declared(&self) -> Variables {
        let mut found = Variables::default();
        self.walk(&mut |stmt| match &stmt.kind {
            StmtKind::Declare(variables)
            | StmtKind::Scope(variables)
            | StmtKind::Associate(variables)
            | StmtKind::Repeat {
                declares: variables,
                ..
            } => {
                found.extend(variables);
            }
            StmtKind::Loop(counter) if counter.declares_index => found.extend([counter.index]),
            _ => {}
        });
        found
    }
}

impl<'a> Loop<'a> {
    pub fn index(self) -> Expr {
        Expr::variable(self.counter.index)
    }

    /// The loop that is all of its body.
    pub fn inner(self) -> Option<Self> {
        self.stmt.blocks[0].sole()?.as_loop()
    }

    /// It and the loops that are each all of the body of the one before.
    pub fn nest(self) -> impl Iterator<Item = Loop<'a>> {
        std::iter::successors(Some(self), |outer| outer.inner())
    }

    /// The condition that it has at least one iteration.
    pub fn runs(self) -> Expr {
        let operator = match (self.counter.is_ascending, self.counter.is_inclusive) {
            (Some(true), true) => Operator::LessOrEqual,
            (Some(true), false) => Operator::Less,
            (Some(false), true) => Operator::GreaterOrEqual,
            (Some(false), false) => Operator::Greater,
            (None, _) => return self.trips().apply(Operator::Greater, Expr::integer(0)),
        };
        self.first.clone().apply(operator, self.limit.clone())
    }

    /// The number of its iterations, if it `runs`.
    pub fn trips(self) -> Expr {
        let (first, limit, step) = (self.first.clone(), self.limit.clone(), self.step.clone());
        // C's unsigned types must not see a negative number.
        let (distance, stride) = match self.counter.is_ascending {
            Some(false) => (
                first.apply(Operator::Subtract, limit),
                Expr::integer(0).apply(Operator::Subtract, step),
            ),
            _ => (limit.apply(Operator::Subtract, first), step),
        };
        let rounding = (stride.clone()).apply(
            Operator::Subtract,
            Expr::integer((!self.counter.is_inclusive).into()),
        );
        distance
            .apply(Operator::Add, rounding)
            .apply(Operator::Divide, stride)
    }

    /// How many iterations come before the present one.
    pub fn ordinal(self) -> Expr {
        let (index, first, step) = (self.index(), self.first.clone(), self.step.clone());
        match self.counter.is_ascending {
            Some(false) => (first.apply(Operator::Subtract, index)).apply(
                Operator::Divide,
                Expr::integer(0).apply(Operator::Subtract, step),
            ),
            _ => index
                .apply(Operator::Subtract, first)
                .apply(Operator::Divide, step),
        }
    }

    /// The index's value after `count` iterations.
    pub fn value_after(self, count: Expr) -> Expr {
        (self.first.clone()).apply(
            Operator::Add,
            count.apply(Operator::Multiply, self.step.clone()),
        )
    }
}

impl Stmt {
    /// What is between its braces, or else itself.
    pub fn into_body(mut self) -> Block {
        match self.kind {
            StmtKind::Scope(_) => self.blocks.remove(0),
            _ => Block {
                span: self.span,
                ..vec![self].into()
            },
        }
    }
}
