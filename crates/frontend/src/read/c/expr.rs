//! Reads C's and C++'s expressions.

use tree_sitter::Node;

use super::declaration::last_name;
use super::{Meaning, Reader, library, outline};
use crate::cursor::{Cursor, is_word};
use crate::directive::parse::Operands;
use crate::model::{Attributes, Callee, Entity, Expr, ExprKind, Operator, Type};
use crate::read::snippet::named_children;
use crate::read::{MOST_NESTED_OPERATIONS, check_depth};
use crate::source::Span;

impl Operands for Reader<'_> {
    fn expression(&mut self, span: Span) -> Expr {
        let mut text = String::new();
        outline::push_for_parser(&mut text, &self.source[span]);
        let snippet = self.grammar.parse(["int x=(", &text, ");"], span.start);
        let root = snippet.tree.root_node();
        let value = (root.named_child(0).filter(|_| !root.has_error())).and_then(|declaration| {
            declaration
                .child_by_field_name("declarator")?
                .child_by_field_name("value")?
                .named_child(0)
        });
        let outer = std::mem::replace(&mut self.placing, snippet.placing);
        let expr = value.map(|value| self.expr(value));
        self.placing = outer;
        expr.unwrap_or_else(|| self.unparsed_span(span))
    }

    /// Sections are not C, so the grammar reads only what is inside their brackets.
    fn item(&mut self, span: Span) -> Expr {
        let mut rest = Cursor::new(self.source, span);
        let mut item = match rest.bracket('(') {
            Some(inside) => {
                let inner = self.expression(inside.span);
                Expr::read(
                    ExprKind::Parentheses,
                    vec![inner],
                    self.span_up_to(span, rest),
                )
            }
            None => match rest.take_while(|next| is_word(next) || next == ':') {
                Some(name) => self.name(name.span),
                None => return self.expression(span),
            },
        };
        while !rest.is_done() {
            let mut operands = vec![item];
            let kind = if let Some(inside) = rest.bracket('[') {
                operands.push(self.subscript(inside));
                ExprKind::Element
            } else {
                match (rest.eat("."), rest.eat("->"), rest.word()) {
                    (true, false, Some(name)) => ExprKind::Member(name.to_owned()),
                    (false, true, Some(name)) => ExprKind::Arrow(name.to_owned()),
                    _ => return self.unparsed_span(span),
                }
            };
            item = Expr::read(kind, operands, self.span_up_to(span, rest));
        }
        item
    }
}

fn number(text: &str) -> ExprKind {
    let digits = text.to_ascii_lowercase().replace('\'', "");
    let digits = digits.trim_end_matches(['u', 'l']);
    let value = match digits.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16),
        None => i64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    value.map_or(
        ExprKind::Literal(Type::Real(if digits.ends_with('f') { 4 } else { 8 })),
        ExprKind::Integer,
    )
}

impl Reader<'_> {
    fn span_up_to(&self, whole: Span, rest: Cursor<'_>) -> Span {
        self.source.trimmed(Span::new(whole.start, rest.span.start))
    }

    fn subscript(&mut self, inside: Cursor<'_>) -> Expr {
        let Some((start, length)) = inside.split_at_colon() else {
            return self.expression(inside.span);
        };
        let parts = [start, length].map(|part| {
            if part.is_done() {
                Expr::absent()
            } else {
                self.expression(part.span)
            }
        });
        Expr::read(ExprKind::Slice, parts.into(), inside.span)
    }

    pub(super) fn unparsed(&mut self, node: Node<'_>) -> Expr {
        self.unparsed_span(self.span(node))
    }

    pub(super) fn unparsed_span(&mut self, span: Span) -> Expr {
        let words: Vec<_> = Cursor::new(self.source, span).words().collect();
        let known = words.into_iter().filter(|word| {
            let before = self.source.text[..word.span.start].trim_end();
            !before.ends_with(['.', ':'])
                && !before.ends_with("->")
                && (matches!(self.meaning(word.text()), Some(Meaning::Variable(_)))
                    || self.own_member(word.text()).is_some())
        });
        let spans: Vec<_> = known.map(|word| word.span).collect();
        let operands: Vec<_> = spans.into_iter().map(|span| self.name(span)).collect();
        operands
            .iter()
            .for_each(|operand| self.note_address_taken(operand));
        Expr::read(ExprKind::Unparsed, operands, span)
    }

    /// `this`, if `name` is one of its members and nothing in the function hides that.
    fn own_member(&self, name: &str) -> Option<crate::model::SymbolId> {
        let is_hidden = self.scopes[1..]
            .iter()
            .any(|scope| scope.contains_key(name));
        (self.this).filter(|&this| {
            !is_hidden
                && self
                    .unit
                    .member(self.unit.symbols[this].of.element(), name)
                    .is_some()
        })
    }

    fn name(&mut self, span: Span) -> Expr {
        let name = &self.source[span];
        if let Some(this) = self.own_member(name) {
            let this = Expr::read(ExprKind::Variable(this), vec![], Span::at(span.start));
            return Expr::read(ExprKind::Arrow(name.to_owned()), vec![this], span);
        }
        let symbol = match (self.meaning(name), self.this) {
            (_, Some(this)) if name == "this" => this,
            (Some(Meaning::Variable(symbol)), _) => *symbol,
            (Some(_), _) => return Expr::read(ExprKind::Other, vec![], span),
            // It is from a system header, or named with its namespace: perhaps a variable that has another name too.
            (None, _) => {
                let mut entity = match self.scopes[0].get(name.rsplit(':').next().unwrap_or(name)) {
                    Some(Meaning::Variable(plain)) => self.unit.symbols[*plain].clone(),
                    _ => Entity::new(String::new(), Type::Unknown, Attributes::UNNAMEABLE),
                };
                entity.name = self.unit.text(span);
                entity
                    .attributes
                    .insert(Attributes::STATIC | Attributes::OVERLAID);
                let symbol = self.unit.symbols.push(entity);
                self.scopes[0].insert(name.to_owned(), Meaning::Variable(symbol));
                symbol
            }
        };
        Expr::read(ExprKind::Variable(symbol), vec![], span)
    }

    pub(super) fn note_address_taken(&mut self, object: &Expr) {
        if let Some(root) = object.root().filter(|&root| {
            object.as_variable().is_some() || !self.unit.symbols[root].of.is_pointer()
        }) {
            self.unit.symbols[root]
                .attributes
                .insert(Attributes::TARGET | Attributes::ASSIGNED);
        }
    }

    pub(super) fn expr(&mut self, node: Node<'_>) -> Expr {
        self.node(node, 0)
    }

    fn node(&mut self, node: Node<'_>, depth: usize) -> Expr {
        let span = self.span(node);
        if let Err(failure) = check_depth(depth, MOST_NESTED_OPERATIONS, "operations", span) {
            self.failure.get_or_insert(failure);
            return Expr::read(ExprKind::Unparsed, vec![], span);
        }
        let mut children = named_children(node);
        let sign = node
            .child_by_field_name("operator")
            .map_or("", |operator| operator.kind());
        let text = self.text(node);
        let kind = match (node.kind(), children.len()) {
            _ if node.is_error() || node.is_missing() => return self.unparsed(node),
            ("number_literal", _)
                if text.starts_with(|first: char| first.is_alphabetic() || first == '_') =>
            {
                return self.name(span);
            }
            ("identifier" | "qualified_identifier" | "this", _) => return self.name(span),
            ("number_literal", _) => number(text),
            ("true" | "false", _) => ExprKind::Literal(Type::Logical(1)),
            ("char_literal", _) => ExprKind::Literal(Type::Integer(1)),
            ("sizeof_expression" | "alignof_expression" | "offsetof_expression", _) => {
                ExprKind::Literal(Type::Integer(8))
            }
            ("string_literal" | "concatenated_string" | "raw_string_literal" | "null", _) => {
                ExprKind::Literal(Type::Character)
            }
            ("parenthesized_expression" | "extension_expression" | "condition_clause", 1) => {
                ExprKind::Parentheses
            }
            ("initializer_list" | "argument_list" | "comma_expression", _) => ExprKind::Other,
            ("conditional_expression", 3) => ExprKind::Conditional,
            ("binary_expression" | "unary_expression", _) => {
                ExprKind::Operation(Operator::parse(sign, false))
            }
            ("pointer_expression", _) if sign == "*" => ExprKind::Deref,
            ("pointer_expression", _) => ExprKind::AddressOf,
            ("assignment_expression", 2) => ExprKind::Assign(
                sign.strip_suffix('=')
                    .filter(|rest| !rest.is_empty())
                    .map(|rest| Operator::parse(rest, false)),
            ),
            ("update_expression", 1) => ExprKind::Assign(Some(Operator::parse(&sign[..1], false))),
            ("subscript_expression", 2) => {
                if children[1].kind() == "subscript_argument_list" {
                    children.splice(1.., named_children(children[1]));
                }
                ExprKind::Element
            }
            ("field_expression", 2) => {
                let name = children
                    .pop()
                    .map_or("", |name| self.text(last_name(name)))
                    .to_owned();
                if sign == "->" {
                    ExprKind::Arrow(name)
                } else {
                    ExprKind::Member(name)
                }
            }
            ("cast_expression", 2) => ExprKind::Cast(self.described_type(children.remove(0))),
            ("lambda_expression", _) => return self.lambda(node),
            ("call_expression", 2) => return self.call(children[0], children[1], depth),
            _ => return self.unparsed(node),
        };
        if matches!(kind, ExprKind::Literal(_) | ExprKind::Integer(_)) {
            children.clear();
        }
        let mut operands: Vec<_> = children
            .into_iter()
            .map(|child| self.node(child, depth + 1))
            .collect();
        match kind {
            ExprKind::AddressOf => self.note_address_taken(&operands[0]),
            ExprKind::Assign(_) => {
                operands.resize(2, Expr::integer(1));
                if let Some(symbol) = operands[0].as_variable() {
                    self.unit.symbols[symbol]
                        .attributes
                        .insert(Attributes::ASSIGNED);
                }
            }
            // `(T) *p` and `(T) &x` are casts, and an operator of a class is a call.
            ExprKind::Operation(_)
                if operands.iter().any(|operand| self.hides_operation(operand)) =>
            {
                return Expr::read(ExprKind::Unparsed, operands, span);
            }
            _ => {}
        }
        Expr::read(kind, operands, span)
    }

    fn hides_operation(&self, operand: &Expr) -> bool {
        let is_type = operand.kind == ExprKind::Parentheses
            && matches!(
                self.meaning(&self.source[operand.base().span]),
                Some(Meaning::Type(..))
            );
        is_type
            || (operand.root().is_some() && matches!(self.unit.type_of(operand), Type::Record(_)))
    }

    /// Whether `function` can only be a method that is defined in the class of `object`.
    fn is_plain_method(&self, object: &Expr, function: Node<'_>, name: &str) -> bool {
        let of = self.unit.type_of(object);
        // A class may give `->` a meaning of its own.
        let is_dot = (function.child_by_field_name("operator")).is_some_and(|it| it.kind() == ".");
        let of = if is_dot { &of } else { of.element() };
        matches!(of, Type::Record(class)
            if self.plain_methods.get(&(class.clone(), name.to_owned())) == Some(&true))
    }

    fn call(&mut self, function: Node<'_>, list: Node<'_>, depth: usize) -> Expr {
        let span = self.span(function).to(self.span(list));
        let mut operands: Vec<_> = named_children(list)
            .into_iter()
            .map(|child| self.node(child, depth + 1))
            .collect();
        let named = match function.kind() {
            "parenthesized_expression" => function.named_child(0).unwrap_or(function),
            "field_expression" => function.child_by_field_name("field").unwrap_or(function),
            _ => function,
        };
        let name = self.text(last_name(named));
        let is_member = function.kind() == "field_expression";
        let converts_to = match self.meaning(name) {
            Some(Meaning::Type(of, _)) => Some(of.clone()),
            _ if name.ends_with("_cast") => {
                let target = function
                    .child_by_field_name("arguments")
                    .and_then(|list| list.named_child(0));
                target.map(|target| self.described_type(target))
            }
            _ => library::standard_type(name),
        };
        if let Some(of) = converts_to.filter(|of| operands.len() == 1 && of.is_scalar()) {
            return Expr::read(ExprKind::Cast(of), operands, span);
        }
        let is_method = is_member
            || (self.this.is_some()
                && function.kind() == "identifier"
                && self.methods.contains(name));
        // What is called may be an object, or a pointer to a function.
        let is_value = matches!(self.meaning(name), Some(Meaning::Variable(_)))
            || (function.kind() == "identifier" && self.own_member(name).is_some())
            || matches!(
                named.kind(),
                "subscript_expression" | "pointer_expression" | "lambda_expression"
            );
        let standard = library::standard_function(name).filter(|_| !is_method && !is_value);
        let mut callee = match (self.meaning(name), standard) {
            (None, Some(standard)) => standard,
            (meaning, standard) => Callee {
                name: name.to_owned(),
                result: Some(match meaning {
                    Some(Meaning::Function(result)) => result.clone(),
                    _ => Type::Unknown,
                }),
                is_function: true,
                takes_values: !is_method
                    && matches!(meaning, Some(Meaning::Function(_)))
                    && self.takes_values.get(name) == Some(&true),
                // Programs declare the maths that they use, and define their own `max`.
                ..standard
                    .filter(|standard| standard.result.is_some())
                    .unwrap_or_default()
            },
        };
        if is_member || is_value {
            let mut object = self.node(function, depth + 1);
            // In `a.table(i)` it is the member that is called, and in `a.method(i)` the object that has it.
            if is_member && object.is_selection() && self.unit.entity(&object).is_none() {
                object = object.operands.remove(0);
                callee.is_resolved = self.is_plain_method(&object, function, name);
            }
            if name == "size" && self.unit.type_of(&object).shape().is_some() {
                (callee.is_intrinsic, callee.is_inquiry, callee.result) =
                    (true, true, Some(Type::Integer(8)));
            }
            callee.is_on_object = true;
            operands.insert(0, object);
        } else if let Some(this) = self.this.filter(|_| self.methods.contains(name)) {
            callee.is_on_object = true;
            callee.is_resolved = function.kind() == "identifier"
                && self.is_plain_method(&Expr::variable(this), function, name);
            operands.insert(
                0,
                Expr::read(ExprKind::Variable(this), vec![], Span::at(span.start)),
            );
        }
        Expr::read(ExprKind::Call(callee.into()), operands, span)
    }
}
