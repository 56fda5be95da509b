//! Reads a range-based `for` in a region as a loop over the elements' indexes, which GCC can share among threads.

use tree_sitter::Node;

use super::Reader;
use crate::library;
use crate::model::{Attributes, Callee, Expr, ExprKind, Operator, Shape, Stmt, StmtKind, Type};
use crate::read::Result;
use crate::read::snippet::named_children;
use crate::write::text;

impl Reader<'_> {
    /// What the loop runs over, if that takes subscripts: as its type shows, or as a `loop` directive demands.
    pub(super) fn indexed_range(&mut self, node: Node<'_>) -> Option<Expr> {
        (self.regions > 0 && node.child_by_field_name("initializer").is_none()).then_some(())?;
        let range = self.expr(node.child_by_field_name("right")?);
        let is_directed = self.directed_loops.contains(&self.span(node).start);
        let is_array = self.unit.type_of(&range).shape().is_some();
        let is_hidden = |symbol| {
            let declarator = node.child_by_field_name("declarator");
            declarator.is_some_and(|it| {
                self.text(it).trim_start_matches(['&', '*', ' ']) == self.unit.name(symbol)
            })
        };
        let is_steady = range.root().is_some()
            && !range.has_effects()
            && !range.any(&|part| part.as_variable().is_some_and(is_hidden));
        (is_steady && (is_array || is_directed)).then_some(range)
    }

    pub(super) fn range_loop(
        &mut self,
        node: Node<'_>,
        range: Expr,
        body: Node<'_>,
    ) -> Result<Stmt> {
        let (place, index) = (self.span(node), self.unit.temporary_integer(8));
        let name = text(self.unit, &range);
        self.unit.symbols[index].shown_as = Some(format!("the elements of {name}"));
        let length = match self.unit.type_of(&range).shape() {
            Some(Shape::Deferred) | None => {
                let size = Callee {
                    name: "size".to_owned(),
                    result: Some(Type::Integer(8)),
                    is_intrinsic: true,
                    is_inquiry: true,
                    is_function: true,
                    is_on_object: true,
                    ..Callee::default()
                };
                Expr::made(ExprKind::Call(size.into()), [range.clone()])
            }
            Some(_) => Expr::template(format!("(sizeof ({name}) / sizeof *({name}))"), []),
        };
        let element = range.element([Expr::variable(index)]);
        let ((variables, exprs), _) = self.declaration_of(node, Attributes::empty(), Some(element));
        let mut operands = exprs.into_iter().last().map_or(vec![], |it| it.operands);
        // The variable is written with all of its declaration.
        let declarator = node.child_by_field_name("declarator").unwrap_or(node);
        let declaration = self.span(named_children(node)[0]).to(self.span(declarator));
        operands
            .iter_mut()
            .take(1)
            .for_each(|it| it.span = declaration);
        let value = Expr::made(ExprKind::Assign(None), operands);
        let mut stmts = vec![Stmt::made(
            StmtKind::Declare(variables),
            vec![value],
            vec![],
            place,
        )];
        stmts.extend(self.bare_block(body)?.stmts);
        let last = library::widen(self.unit, length).apply(Operator::Subtract, Expr::integer(1));
        Ok(Stmt::counting(index, Expr::integer(0), last, stmts, place))
    }
}
