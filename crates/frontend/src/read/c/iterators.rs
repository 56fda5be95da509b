//! Reads a directed loop that ends by `!=`, or that moves an iterator, as one that counts its iterations.
//!
//! GCC takes neither. The directive vouches that the count is known at the start, and makes the variable private.

use tree_sitter::Node;

use super::{Meaning, Reader};
use crate::cursor::Cursor;
use crate::library;
use crate::model::{Attributes, Expr, ExprKind, Operator, Stmt, StmtKind};
use crate::read::Result;
use crate::read::snippet::named_children;
use crate::source::Span;

/// The header of such a loop.
pub struct Walk<'t> {
    start: Node<'t>,
    name: Node<'t>,
    first: Node<'t>,
    limit: Node<'t>,
    comparison: Operator,
    /// `Add` or `Subtract`.
    direction: Operator,
    /// `None` for one.
    step: Option<Node<'t>>,
}

/// Whether evaluating `node` again changes nothing.
fn is_repeatable(reader: &Reader<'_>, node: Node<'_>) -> bool {
    const ASKS: [&str; 9] = [
        "begin", "end", "cbegin", "cend", "rbegin", "rend", "size", "data", "get",
    ];
    let is_plain = match node.child_by_field_name("function") {
        Some(function) => (reader.text(function).rsplit(['.', '>', ':']).next())
            .is_some_and(|name| ASKS.contains(&name)),
        None => !matches!(node.kind(), "assignment_expression" | "update_expression"),
    };
    is_plain && (named_children(node).into_iter()).all(|child| is_repeatable(reader, child))
}

impl Reader<'_> {
    pub(super) fn walk_of<'t>(&self, node: Node<'t>) -> Option<Walk<'t>> {
        (self.directed_loops.contains(&self.span(node).start)).then_some(())?;
        let field = |node: Node<'t>, name| node.child_by_field_name(name);
        let sign = |node| field(node, "operator").map_or("", |operator| operator.kind());
        let (start, test, update) = (
            field(node, "initializer")?,
            field(node, "condition")?,
            field(node, "update")?,
        );
        let (name, first) = match (start.kind(), &named_children(start)[..]) {
            ("declaration", [before @ .., only])
                if before.iter().all(|it| !it.kind().ends_with("declarator")) =>
            {
                let mut name = field(*only, "declarator")?;
                while let Some(inner) = field(name, "declarator") {
                    name = inner;
                }
                (name, field(*only, "value")?)
            }
            ("assignment_expression", &[name, first])
                if sign(start) == "=" && !self.is_read_after(node, name) =>
            {
                (name, first)
            }
            _ => return None,
        };
        let is_variable = |node| self.text(node) == self.text(name);
        let comparison = Operator::parse(sign(test), false);
        let (comparison, limit) = match (field(test, "left")?, field(test, "right")?) {
            (left, right) if is_variable(left) => (comparison, right),
            (left, right) if is_variable(right) => (comparison.mirrored()?, left),
            _ => return None,
        };
        let (moved, step) = match (sign(update), &named_children(update)[..]) {
            ("++" | "--", &[moved]) => (moved, None),
            ("+=" | "-=", &[moved, step]) => (moved, Some(step)),
            _ => return None,
        };
        let direction = Operator::parse(&sign(update)[..1], false);
        let is_iterator = self.text(first).contains("begin") || self.text(limit).contains("end(");
        let is_wanted = match (comparison, direction) {
            (Operator::NotEqual, _) => true,
            (Operator::Less, Operator::Add) | (Operator::Greater, Operator::Subtract) => {
                is_iterator
                    && self.unit.language == crate::Language::Cxx
                    && self.text(first).contains('(')
            }
            _ => false,
        };
        let is_steady = [first, limit]
            .into_iter()
            .chain(step)
            .all(|it| is_repeatable(self, it));
        let is_plain = name.kind() == "identifier" && !first.kind().ends_with("_list");
        (is_wanted && is_steady && is_plain && is_variable(moved)).then_some(Walk {
            start,
            name,
            first,
            limit,
            comparison,
            direction,
            step,
        })
    }

    /// Whether the function may read the value that `walk` leaves in the variable `name`.
    fn is_read_after(&self, walk: Node<'_>, name: Node<'_>) -> bool {
        let mut around = std::iter::successors(Some(walk), Node::parent);
        let function = around.find(|node| node.kind() == "function_definition");
        let rest = Span::new(self.span(walk).end, self.span(function.unwrap_or(walk)).end);
        let mut words = Cursor::new(self.source, rest).words();
        let is_next_read = words
            .find(|word| word.text() == self.text(name))
            .is_some_and(|word| {
                let after = self.source.text[word.span.end..].trim_start();
                !after.starts_with('=') || after.starts_with("==")
            });
        let outlives = Attributes::STATIC | Attributes::TARGET | Attributes::INDIRECT;
        is_next_read
            || !matches!(self.meaning(self.text(name)), Some(Meaning::Variable(symbol)) if !self.unit.has(*symbol, outlives))
    }

    pub(super) fn counted_walk(
        &mut self,
        node: Node<'_>,
        walk: &Walk<'_>,
        body: Node<'_>,
    ) -> Result<Stmt> {
        let (place, index) = (self.span(node), self.unit.temporary_integer(8));
        self.unit.symbols[index].shown_as = Some(self.text(walk.name).to_owned());
        let (first, limit) = (self.bound(walk.first), self.bound(walk.limit));
        let step = walk.step.map_or(Expr::integer(1), |step| self.expr(step));
        let (from, to) = match walk.direction {
            Operator::Add => (first.clone(), limit),
            _ => (limit, first.clone()),
        };
        let distance = Expr::made(ExprKind::Operation(Operator::Subtract), [to, from]);
        let mut length = library::widen(self.unit, distance);
        let stride = library::widen(self.unit, step.clone());
        if walk.step.is_some() {
            if walk.comparison != Operator::NotEqual {
                let rounding = stride.clone().apply(Operator::Subtract, Expr::integer(1));
                length = length.apply(Operator::Add, rounding);
            }
            length = length.apply(Operator::Divide, stride);
        }
        let moved = Expr::variable(index).apply(Operator::Multiply, step);
        let value = Expr::made(ExprKind::Operation(walk.direction), [first, moved]);

        let (variables, mut target) = if walk.start.kind() == "declaration" {
            let ((variables, _), _) = self.declaration(walk.start, Attributes::empty());
            (variables, self.expr(walk.name))
        } else {
            let mut own = self.expr(walk.name);
            let variables = self.shadow(&mut own);
            (variables, own)
        };
        // The variable is written with all of its declaration.
        if walk.start.kind() == "declaration" {
            target.span = self.span(walk.start).to(self.span(walk.name));
        }
        let setting = Expr::made(ExprKind::Assign(None), [target, value]);
        let mut stmts = Vec::new();
        if walk.start.kind() != "declaration" {
            let name = self.text(walk.name);
            let declaration = format!("__typeof__({name}) {name};");
            stmts.push(Stmt::verbatim(declaration, vec![], place));
        }
        let kind = StmtKind::Declare(variables);
        stmts.push(Stmt::made(kind, vec![setting], vec![], place));
        stmts.extend(self.bare_block(body)?.stmts);
        let last = length.apply(Operator::Subtract, Expr::integer(1));
        Ok(Stmt::counting(index, Expr::integer(0), last, stmts, place))
    }

    /// Makes `variable` a new one of the same name and type.
    fn shadow(&mut self, variable: &mut Expr) -> Vec<crate::model::SymbolId> {
        let Some(mut entity) = self.unit.entity(variable).cloned() else {
            return vec![];
        };
        entity.attributes = Attributes::empty();
        let symbol = self.declare(entity);
        *variable = Expr::read(ExprKind::Variable(symbol), vec![], variable.span);
        vec![symbol]
    }

    /// A bound, in which `begin` and the like only ask about their container.
    fn bound(&mut self, node: Node<'_>) -> Expr {
        let mut bound = self.expr(node);
        bound.rewrite(&mut |part| {
            if let ExprKind::Call(callee) = &mut part.kind
                && !self.declarations.contains_key(&callee.name)
            {
                let callee = std::rc::Rc::make_mut(callee);
                (callee.is_intrinsic, callee.is_inquiry) = (true, true);
            }
            false
        });
        bound
    }
}
