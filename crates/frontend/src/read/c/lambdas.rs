//! Notes what a lambda mentions and calls. Its text stays unread.

use tree_sitter::Node;

use super::Reader;
use super::declaration::last_name;
use crate::model::{Expr, Lambda};
use crate::read::snippet::named_children;

impl Reader<'_> {
    pub(super) fn lambda(&mut self, node: Node<'_>) -> Expr {
        let expr = self.unparsed(node);
        let (mut calls, mut pending) = (Vec::new(), vec![node]);
        let mut inner = Vec::new();
        while let Some(part) = pending.pop() {
            if let Some(function) = part.child_by_field_name("function") {
                let named = function.child_by_field_name("field").unwrap_or(function);
                calls.push(self.text(last_name(named)).to_owned());
            }
            inner.extend((part.kind() == "lambda_expression").then_some(part));
            pending.extend(named_children(part));
        }
        for part in inner {
            let span = self.span(part);
            let is_directed = (self.pragmas.iter())
                .take_while(|pragma| pragma.start < span.end)
                .any(|pragma| pragma.start > span.start);
            if is_directed || self.program.lambdas.iter().any(|known| known.span == span) {
                continue;
            }
            let lambda = Lambda {
                span,
                attributes_at: self.place_for_attributes(part),
                variable: None,
                mentions: expr.operands.iter().filter_map(Expr::root).collect(),
                calls: std::mem::take(&mut calls),
            };
            self.program.lambdas.push(lambda);
        }
        expr
    }

    /// `None` if the lambda is given itself to call, since then it cannot be inlined.
    fn place_for_attributes(&self, lambda: Node<'_>) -> Option<usize> {
        let body = lambda.child_by_field_name("body")?;
        let Some(declarator) = lambda.child_by_field_name("declarator") else {
            return Some(self.span(body).start);
        };
        let parameters = declarator.child_by_field_name("parameters");
        let is_recursive = parameters
            .map_or(vec![], named_children)
            .into_iter()
            .any(|it| {
                let name = self.text(it).rsplit(['&', ' ']).next().unwrap_or_default();
                self.text(body)
                    .replace(' ', "")
                    .contains(&format!("{name}({name}"))
            });
        let result = named_children(declarator)
            .into_iter()
            .find(|child| child.kind() == "trailing_return_type");
        (!is_recursive).then(|| self.span(result.unwrap_or(body)).start)
    }
}
