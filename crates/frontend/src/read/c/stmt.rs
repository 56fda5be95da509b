//! Reads C's and C++'s statements, and places the directives among them.

use tree_sitter::Node;

use super::Reader;
use crate::cursor::Cursor;
use crate::directive::parse::Parsed;
use crate::directive::{Directive, Kind, Name};
use crate::model::{Attributes, Block, Counter, Expr, ExprKind, Jump, Operator, Stmt, StmtKind};
use crate::read::snippet::named_children;
use crate::read::{self, Failure, Result};
use crate::source::Span;

/// The label of each case of a `switch`.
const CASE: &str = "case";

enum Pragma<'a> {
    /// With whether GCC takes its spelling.
    OpenAcc(Directive, bool),
    /// What follows `omp`.
    OpenMp(Cursor<'a>),
    Other,
}

impl<'a> Reader<'a> {
    fn pragma(&mut self, span: Span) -> Result<Pragma<'a>> {
        let mut rest = Cursor::new(self.source, span);
        rest.eat("# pragma");
        if rest.eat_words("omp") {
            return Ok(Pragma::OpenMp(rest));
        }
        if !rest.eat_words("acc") {
            return Ok(Pragma::Other);
        }
        match read::directive(rest, span, self)? {
            (Parsed::Begin(directive), is_plain) => Ok(Pragma::OpenAcc(directive, is_plain)),
            (Parsed::End { .. }, _) => Ok(Pragma::Other),
        }
    }

    fn standalone(&mut self, directive: Directive, is_plain: bool) -> Stmt {
        if directive.kind == Kind::Routine {
            let level = read::routine_level(&directive);
            match directive.arguments.first() {
                Some(name) => drop(
                    self.unit
                        .routines
                        .insert(self.source[name.span].to_owned(), level),
                ),
                None => self.next_routine = Some(level),
            }
        }
        let stmt = Stmt::read(StmtKind::Directive, vec![], vec![], directive.span).with(directive);
        self.spelled(stmt, is_plain)
    }

    fn spelled(&self, mut stmt: Stmt, is_plain: bool) -> Stmt {
        if is_plain {
            read::keep_spelling(self.unit, &mut stmt);
        }
        stmt
    }

    /// Reads a pragma that is in no function that was understood.
    pub(super) fn outer_directive(&mut self, span: Span) -> Result<Option<Stmt>> {
        Ok(match self.pragma(span)? {
            Pragma::OpenAcc(directive, is_plain)
                if matches!(directive.kind, Kind::Declare | Kind::Routine) =>
            {
                Some(self.standalone(directive, is_plain))
            }
            Pragma::OpenAcc(directive, _) => {
                self.warn_of_unread(&directive);
                None
            }
            _ => None,
        })
    }

    fn warn_of_unread(&mut self, directive: &Directive) {
        if !matches!(directive.kind, Kind::Loop | Kind::Atomic | Kind::Cache) {
            let text = "acc-rs cannot read the code around this directive, so GCC gets it as it is";
            self.messages.warn(directive.span, text);
        }
    }

    /// A statement that is left as it is, with any directives in it.
    fn opaque(&mut self, span: Span) -> Result<Stmt> {
        self.pass_directives(span.end)?;
        Ok(Stmt::read(
            StmtKind::Opaque,
            vec![self.unparsed_span(span)],
            vec![],
            span,
        ))
    }

    fn pass_directives(&mut self, end: usize) -> Result<()> {
        while let Some(span) = self.pragmas.pop_front_if(|span| span.start < end) {
            if let Pragma::OpenAcc(directive, _) = self.pragma(span)? {
                self.warn_of_unread(&directive);
            }
        }
        Ok(())
    }

    /// Adds the directives before `end` to `stmts`, and then `node`, which starts there.
    fn directed(
        &mut self,
        node: Option<Node<'_>>,
        end: usize,
        stmts: &mut Vec<Stmt>,
    ) -> Result<()> {
        while let Some(span) = self.pragmas.pop_front_if(|span| span.start < end) {
            let stmt = match (self.pragma(span)?, node) {
                (Pragma::OpenAcc(directive, is_plain), _)
                    if !directive.kind.is_construct() && directive.kind != Kind::Loop =>
                {
                    self.standalone(directive, is_plain)
                }
                (Pragma::OpenAcc(..), None) => {
                    return Err(Failure::Refused(
                        span,
                        "nothing follows for this directive to govern".to_owned(),
                    ));
                }
                (Pragma::OpenAcc(directive, is_plain), Some(node)) => {
                    stmts.push(self.governed(directive, is_plain, node)?);
                    return Ok(());
                }
                // They would come between a loop and a directive that it is given.
                _ if self.regions > 0 => continue,
                (Pragma::OpenMp(rest), Some(node))
                    if self.has_openmp && rest.clone().eat_words("parallel") =>
                {
                    let (exprs, body) = (
                        self.unparsed_span(rest.span).operands,
                        self.bare_block(node)?,
                    );
                    stmts.push(Stmt::read(
                        StmtKind::Threads,
                        exprs,
                        vec![body],
                        span.to(self.span(node)),
                    ));
                    return Ok(());
                }
                (Pragma::OpenMp(rest), Some(node))
                    if self.has_openmp && governs_statement(rest) =>
                {
                    let body = self.bare_block(node)?;
                    stmts.push(Stmt::read(
                        StmtKind::Opaque,
                        vec![],
                        vec![body],
                        span.to(self.span(node)),
                    ));
                    return Ok(());
                }
                _ => Stmt::read(StmtKind::Inert, vec![], vec![], span),
            };
            stmts.push(stmt);
        }
        let Some(node) = node else { return Ok(()) };
        let (label, inner) = match (node.kind(), &named_children(node)[..]) {
            ("labeled_statement", [label, inner @ ..]) => (self.text(*label), inner.to_vec()),
            ("case_statement", children) => (
                CASE,
                children[usize::from(node.child_by_field_name("value").is_some())..].to_vec(),
            ),
            _ => {
                stmts.push(self.statement(node)?);
                return Ok(());
            }
        };
        let colon = node
            .children(&mut node.walk())
            .find(|child| child.kind() == ":");
        let span = self.span(node).to(self.span(colon.unwrap_or(node)));
        stmts.push(Stmt::read(
            StmtKind::Label(label.to_owned()),
            vec![],
            vec![],
            span,
        ));
        self.deeper(node, |reader| {
            inner
                .into_iter()
                .try_for_each(|inner| reader.directed(Some(inner), reader.span(inner).start, stmts))
        })
    }

    fn governed(&mut self, directive: Directive, is_plain: bool, node: Node<'_>) -> Result<Stmt> {
        let span = directive.span.to(self.span(node));
        if node.has_error() && directive.kind.is_compute() {
            self.warn_of_unread(&directive);
            return self.opaque(span);
        }
        let is_region = usize::from(directive.kind.is_compute() || directive.kind == Kind::Loop);
        self.regions += is_region;
        if directive.is_combined || directive.kind == Kind::Loop {
            let tiles = directive
                .clause(Name::Tile)
                .map(|tile| tile.arguments.len());
            let nest = std::iter::successors(Some(node), |outer| inner_loop(*outer));
            let nest = nest.take(tiles.unwrap_or(directive.depth()));
            self.directed_loops = nest.map(|it| self.span(it).start).collect();
        }
        let mut body = self.bare_block(node)?;
        self.regions -= is_region;
        if directive.kind != Kind::Loop {
            let is_braced = directive.is_combined && node.kind() == "compound_statement";
            let stmt = read::construct(directive, body, span)?;
            return Ok(self.spelled(stmt, is_plain && !is_braced));
        }
        let Some(mut governed) = body.sole_mut().map(Stmt::take) else {
            return Err(Failure::Refused(
                span,
                "a loop must follow this directive".to_owned(),
            ));
        };
        if governed.kind == StmtKind::Opaque && node.has_error() {
            return self.opaque(span);
        }
        read::direct_loop(&mut governed, directive)?;
        Ok(self.spelled(governed, is_plain))
    }

    /// The body of a statement, with the directives before it.
    pub(super) fn bare_block(&mut self, node: Node<'_>) -> Result<Block> {
        let (mut span, mut stmts) = (self.span(node), Vec::new());
        span.start = self
            .pragmas
            .front()
            .map_or(span.start, |first| first.start.min(span.start));
        self.deeper(node, |reader| {
            reader.directed(Some(node), reader.span(node).start, &mut stmts)
        })?;
        Ok(Block {
            stmts,
            span,
            is_bare: true,
        })
    }

    pub(super) fn statement(&mut self, node: Node<'_>) -> Result<Stmt> {
        // The grammar leaves the semicolon of `enum { A };` outside.
        let semicolon = node
            .next_sibling()
            .filter(|next| next.kind() == ";" && !next.is_named());
        let span = self.span(node).to(self.span(semicolon.unwrap_or(node)));
        let field = |name| node.child_by_field_name(name);
        let children = named_children(node);
        let is_whole = !children.iter().any(Node::is_error);
        let (kind, exprs) = match (node.kind(), field("body")) {
            ("compound_statement", _) => return self.in_scope(|reader| reader.compound(node)),
            ("if_statement", _) if is_whole => return self.in_scope(|reader| reader.branch(node)),
            ("for_statement", Some(body)) if is_whole && let Some(walk) = self.walk_of(node) => {
                return self.in_scope(|reader| reader.counted_walk(node, &walk, body));
            }
            ("for_statement", Some(body)) if is_whole => {
                return self.in_scope(|reader| reader.for_loop(node, body));
            }
            ("while_statement" | "do_statement" | "switch_statement", Some(body)) if is_whole => {
                let exprs = field("condition")
                    .map(|condition| self.expr(condition))
                    .into_iter()
                    .collect();
                let mut body = self.bare_block(body)?;
                if node.kind() != "switch_statement" {
                    return Ok(Stmt::read(
                        StmtKind::Repeat {
                            name: None,
                            declares: vec![],
                        },
                        exprs,
                        vec![body],
                        span,
                    ));
                }
                leave_switch(&mut body);
                return Ok(Stmt::read(StmtKind::Select, exprs, vec![body], span));
            }
            ("for_range_loop", Some(body))
                if is_whole && let Some(range) = self.indexed_range(node) =>
            {
                return self.in_scope(|reader| reader.range_loop(node, range, body));
            }
            ("for_range_loop" | "try_statement", Some(body)) if is_whole => {
                let header = self.unparsed_span(Span::new(span.start, self.span(body).start));
                let (declares, body) = self.in_scope(|reader| {
                    let ((declares, _), _) = reader.declaration(node, Attributes::OVERLAID);
                    Ok((declares, reader.bare_block(body)?))
                })?;
                self.pass_directives(span.end)?;
                let kind = if node.kind() == "try_statement" {
                    StmtKind::Opaque
                } else {
                    StmtKind::Repeat {
                        name: None,
                        declares,
                    }
                };
                return Ok(Stmt::read(kind, vec![header], vec![body], span));
            }
            _ if node.has_error() => return self.opaque(span),
            ("expression_statement" | "attributed_statement", _)
                if children
                    .iter()
                    .all(|child| child.kind().starts_with("attribute")) =>
            {
                (StmtKind::Inert, vec![])
            }
            ("expression_statement", _) => (StmtKind::Evaluate, vec![self.expr(children[0])]),
            (
                "declaration" | "type_definition" | "alias_declaration" | "struct_specifier"
                | "enum_specifier",
                _,
            ) => {
                let ((variables, exprs), _) = self.declaration(node, Attributes::empty());
                (StmtKind::Declare(variables), exprs)
            }
            ("return_statement", _) => (
                StmtKind::Jump(Jump::Return),
                children.into_iter().map(|value| self.expr(value)).collect(),
            ),
            ("break_statement", _) => (StmtKind::Jump(Jump::Break(None)), vec![]),
            ("continue_statement", _) => (StmtKind::Jump(Jump::Continue(None)), vec![]),
            ("goto_statement", _) => {
                let labels = children
                    .into_iter()
                    .map(|label| self.text(label).to_owned());
                (StmtKind::Jump(Jump::Goto(labels.collect())), vec![])
            }
            _ => return self.opaque(span),
        };
        self.pass_directives(span.end)?;
        Ok(Stmt::read(kind, exprs, vec![], span))
    }

    fn compound(&mut self, node: Node<'_>) -> Result<Stmt> {
        let (span, mut stmts) = (self.span(node), Vec::new());
        if node
            .child(node.child_count().saturating_sub(1))
            .is_none_or(|last| last.is_missing())
        {
            return self.opaque(span);
        }
        for child in named_children(node) {
            self.deeper(child, |reader| {
                reader.directed(Some(child), reader.span(child).start, &mut stmts)
            })?;
        }
        self.directed(None, span.end, &mut stmts)?;
        let body = Block {
            span: Span::new(span.start + 1, span.end - 1),
            ..stmts.into()
        };
        Ok(Stmt::read(
            StmtKind::Scope(vec![]),
            vec![],
            vec![body],
            span,
        ))
    }

    /// An `if`, with each `else if` after it.
    fn branch(&mut self, mut node: Node<'_>) -> Result<Stmt> {
        let (span, mut conditions, mut arms) = (self.span(node), Vec::new(), Vec::new());
        loop {
            let (Some(condition), Some(arm)) = (
                node.child_by_field_name("condition"),
                node.child_by_field_name("consequence"),
            ) else {
                return self.opaque(span);
            };
            conditions.push(self.expr(condition));
            arms.push(self.bare_block(arm)?);
            let Some(other) = node
                .child_by_field_name("alternative")
                .and_then(|clause| named_children(clause).pop())
            else {
                break;
            };
            let is_directed = self
                .pragmas
                .front()
                .is_some_and(|next| next.start < self.span(other).start);
            if other.kind() != "if_statement" || is_directed {
                arms.push(self.bare_block(other)?);
                break;
            }
            node = other;
        }
        Ok(Stmt::read(StmtKind::Branch, conditions, arms, span))
    }

    fn for_loop(&mut self, node: Node<'_>, body: Node<'_>) -> Result<Stmt> {
        let (mut header, mut declared) = (Vec::new(), Vec::new());
        for part in
            ["initializer", "condition", "update"].map(|name| node.child_by_field_name(name))
        {
            match part {
                Some(part) if part.kind() == "declaration" => {
                    (declared, header) = self.declaration(part, Attributes::empty()).0
                }
                _ => header.extend(part.map(|part| self.expr(part))),
            }
        }
        let (kind, exprs) = match counting(&header)
            .filter(|(counter, _)| self.unit.is_scalar(counter.index) && declared.len() < 2)
        {
            Some((counter, exprs)) => (
                StmtKind::Loop(Counter {
                    declares_index: !declared.is_empty(),
                    ..counter
                }),
                exprs,
            ),
            None => (
                StmtKind::Repeat {
                    name: None,
                    declares: declared,
                },
                header,
            ),
        };
        Ok(Stmt::read(
            kind,
            exprs,
            vec![self.bare_block(body)?],
            self.span(node),
        ))
    }
}

/// The statement that is all of the body of the loop `outer`.
fn inner_loop(outer: Node<'_>) -> Option<Node<'_>> {
    let body = outer.child_by_field_name("body")?;
    match (body.kind(), &named_children(body)[..]) {
        ("compound_statement", &[only]) => Some(only),
        _ => Some(body),
    }
}

/// Whether an OpenMP directive governs the next statement, so that nothing may come between them.
fn governs_statement(mut rest: Cursor<'_>) -> bool {
    let names = [
        "for", "single", "master", "masked", "critical", "section", "sections", "task", "ordered",
        "simd",
    ];
    names.iter().any(|name| rest.eat_words(name))
}

/// Makes each `break` that leaves a `switch` a jump that stays inside the loop around it.
fn leave_switch(block: &mut Block) {
    for stmt in block.stmts.iter_mut().filter(|stmt| !stmt.repeats()) {
        if stmt.kind == StmtKind::Jump(Jump::Break(None)) {
            stmt.kind = StmtKind::Jump(Jump::Goto(vec![]));
        }
        stmt.blocks.iter_mut().for_each(leave_switch);
    }
}

/// The counter, first value, limit and step of a `for` loop in OpenACC's canonical form.
fn counting(header: &[Expr]) -> Option<(Counter, Vec<Expr>)> {
    let [start, test, update] = header else {
        return None;
    };
    let (ExprKind::Assign(None), [index, first]) = (&start.kind, &start.operands[..]) else {
        return None;
    };
    let index = index.as_variable()?;
    let is_index = |expr: &Expr| expr.as_variable() == Some(index);
    let (comparison, limit) = match (&test.bare().kind, &test.bare().operands[..]) {
        (ExprKind::Operation(operator), [left, right]) if is_index(left) => (*operator, right),
        (ExprKind::Operation(operator), [left, right]) if is_index(right) => {
            (operator.mirrored()?, left)
        }
        _ => return None,
    };
    let (ExprKind::Assign(compound), [target, value]) = (&update.kind, &update.operands[..]) else {
        return None;
    };
    let (operator, amount) = match (compound, &value.bare().kind, &value.bare().operands[..]) {
        (Some(operator), ..) => (*operator, value),
        (None, ExprKind::Operation(operator), [left, right]) if is_index(left) => {
            (*operator, right)
        }
        (None, ExprKind::Operation(Operator::Add), [left, right]) if is_index(right) => {
            (Operator::Add, left)
        }
        _ => return None,
    };
    let step = match operator {
        Operator::Add => amount.clone(),
        Operator::Subtract => Expr::integer(0).apply(operator, amount.clone()),
        _ => return None,
    };
    let is_ascending = match comparison {
        Operator::Less | Operator::LessOrEqual => true,
        Operator::Greater | Operator::GreaterOrEqual => false,
        _ => return None,
    };
    let counter = Counter {
        index,
        is_inclusive: matches!(comparison, Operator::LessOrEqual | Operator::GreaterOrEqual),
        is_ascending: Some(is_ascending),
        declares_index: false,
        name: None,
    };
    let heads_for_limit = step
        .as_integer()
        .is_none_or(|step| step != 0 && (step > 0) == is_ascending);
    (is_index(target) && heads_for_limit)
        .then(|| (counter, vec![first.clone(), limit.clone(), step]))
}
