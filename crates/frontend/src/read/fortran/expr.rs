//! Reads Fortran's expressions.

use tree_sitter::Node;

use super::Reader;
use crate::cursor::{Cursor, is_word};
use crate::directive::parse::Operands;
use crate::model::{Callee, Expr, ExprKind, Operator, Type};
use crate::read::snippet::{Placing, named_children};
use crate::read::{MOST_NESTED_OPERATIONS, check_depth};
use crate::source::Span;

impl Operands for Reader<'_> {
    fn expression(&mut self, span: Span) -> Expr {
        let text = &self.source[span];
        if !text.is_empty() && text.chars().all(is_word) {
            return self.word(span);
        }
        let snippet = self
            .grammar
            .parse(["program p\nx=", text, "\nend\n"], span.start);
        let root = snippet.tree.root_node();
        let value = (root.named_child(0))
            .and_then(|program| program.named_child(1)?.child_by_field_name("right"))
            .filter(|&value| !root.has_error() && snippet.placing.span(value) == span);
        match value {
            Some(value) => self.node(value, snippet.placing, 0),
            None => self.unparsed(span),
        }
    }

    fn item(&mut self, span: Span) -> Expr {
        self.expression(span)
    }
}

impl Reader<'_> {
    /// The variables that `span` names.
    pub(super) fn variables_in(&mut self, span: Span) -> Vec<Expr> {
        let words = Cursor::new(self.source, span).words();
        let is_member = |word: &Cursor<'_>| {
            self.source.text[..word.span.start]
                .trim_end()
                .ends_with('%')
        };
        let spans: Vec<_> = words
            .filter(|word| !is_member(word))
            .map(|word| word.span)
            .collect();
        let exprs = spans.into_iter().map(|span| self.word(span));
        exprs.filter(|expr| expr.as_variable().is_some()).collect()
    }

    pub(super) fn unparsed(&mut self, span: Span) -> Expr {
        Expr::read(ExprKind::Unparsed, self.variables_in(span), span)
    }

    /// A name or a number.
    fn word(&mut self, span: Span) -> Expr {
        let text = self.source[span].to_ascii_lowercase();
        if text.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            let digits = text.split('_').next().unwrap_or_default();
            let kind = digits
                .parse()
                .map_or(ExprKind::Literal(Type::Real(8)), ExprKind::Integer);
            return Expr::read(kind, vec![], span);
        }
        match self.names.variable(self.unit, &text) {
            Some(symbol) => Expr {
                // The index of `do concurrent` has a new name.
                is_made: self.unit.name(symbol) != text,
                ..Expr::read(ExprKind::Variable(symbol), vec![], span)
            },
            None => Expr::read(ExprKind::Other, vec![], span),
        }
    }

    fn node(&mut self, node: Node<'_>, placing: Placing, depth: usize) -> Expr {
        let span = placing.span(node);
        if let Err(failure) = check_depth(depth, MOST_NESTED_OPERATIONS, "operations", span) {
            self.failure.get_or_insert(failure);
            return Expr::read(ExprKind::Unparsed, vec![], span);
        }
        let children = named_children(node);
        let text = |node| self.source[placing.span(node)].to_ascii_lowercase();
        let (kind, operands) = match (node.kind(), &children[..]) {
            ("identifier", _) => return self.word(span),
            ("number_literal", _) if text(node).contains(['"', '\'']) => (ExprKind::Other, &[][..]),
            ("number_literal", _) => return self.word(span),
            ("boolean_literal", _) => (ExprKind::Literal(Type::Logical(4)), &[][..]),
            ("string_literal", _) => (ExprKind::Literal(Type::Character), &[][..]),
            ("complex_literal", _) => (ExprKind::Literal(Type::Complex(8)), &[][..]),
            ("parenthesized_expression", [_]) => (ExprKind::Parentheses, &children[..]),
            ("keyword_argument", [name, _]) => (ExprKind::Keyword(text(*name)), &children[1..]),
            ("derived_type_member_expression", [_, name]) => {
                (ExprKind::Member(text(*name)), &children[..1])
            }
            ("call_expression", &[base, list]) => return self.applied(base, list, placing, depth),
            ("extent_specifier", _) => return self.range(node, placing, depth),
            (
                "math_expression"
                | "logical_expression"
                | "relational_expression"
                | "unary_expression",
                _,
            ) if let Some(operator) = node
                .child_by_field_name("operator")
                .filter(|found| !found.is_named()) =>
            {
                (
                    ExprKind::Operation(Operator::parse(&text(operator), true)),
                    &children[..],
                )
            }
            ("concatenation_expression" | "array_literal" | "assumed_size", _) => {
                (ExprKind::Other, &children[..])
            }
            _ => return self.unparsed(span),
        };
        let operands: Vec<_> = operands
            .iter()
            .map(|&child| self.node(child, placing, depth + 1))
            .collect();
        // An operator on a derived type is a call that the model cannot see.
        let is_record = |operand: &Expr| {
            operand.root().is_some()
                && matches!(self.unit.type_of(operand).scalar(), Type::Record(_))
        };
        if matches!(kind, ExprKind::Operation(_)) && operands.iter().any(is_record) {
            return Expr::read(ExprKind::Call(Callee::default().into()), operands, span);
        }
        Expr::read(kind, operands, span)
    }

    fn range(&mut self, node: Node<'_>, placing: Placing, depth: usize) -> Expr {
        let (mut parts, mut position) = (vec![Expr::absent(); 3], 0);
        for child in node.children(&mut node.walk()) {
            match parts.get_mut(position) {
                Some(part) if child.is_named() => *part = self.node(child, placing, depth + 1),
                _ => position += child.byte_range().len(),
            }
        }
        Expr::read(ExprKind::Range, parts, placing.span(node))
    }

    /// Something with a list in brackets after it: an element, a section or a call.
    fn applied(&mut self, base: Node<'_>, list: Node<'_>, placing: Placing, depth: usize) -> Expr {
        let span = placing.span(base).to(placing.span(list));
        let base = self.node(base, placing, depth + 1);
        let read = |child| self.node(child, placing, depth + 1);
        let mut operands: Vec<_> = named_children(list).into_iter().map(read).collect();
        let is_data = match self.unit.type_of(&base) {
            Type::Array { .. } | Type::Character => true,
            _ => base.as_variable().is_some(),
        };
        if is_data {
            operands.insert(0, base);
            return Expr::read(ExprKind::Element, operands, span);
        }
        self.call(base, operands, span, true)
    }

    /// A call of `procedure`, which is a name or a binding of an object.
    pub(super) fn call(
        &mut self,
        procedure: Expr,
        mut arguments: Vec<Expr>,
        span: Span,
        is_function: bool,
    ) -> Expr {
        let mut callee = Callee::default();
        if procedure.operands.is_empty() {
            let name = self.source[procedure.span].to_ascii_lowercase();
            callee = self.names.callee(self.unit, &name, &arguments, is_function);
        } else {
            callee.result = Some(Type::Unknown);
            arguments.insert(0, procedure);
        }
        Expr::read(ExprKind::Call(callee.into()), arguments, span)
    }

    /// What follows `call`.
    pub(super) fn subroutine_call(&mut self, rest: Cursor<'_>) -> Expr {
        let mut expr = self.expression(rest.span);
        match &mut expr.kind {
            ExprKind::Call(callee) if !callee.name.is_empty() => {
                *callee = self
                    .names
                    .callee(self.unit, &callee.name, &expr.operands, false)
                    .into();
                expr
            }
            ExprKind::Other | ExprKind::Member(_) => self.call(expr, vec![], rest.span, false),
            _ => expr,
        }
    }
}
