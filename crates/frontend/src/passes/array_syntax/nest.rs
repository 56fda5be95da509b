//! Loops over an array's shape, and what an array statement does in each of their iterations.

use super::shapes::{self, Axis, axes, ranked_part};
use crate::analysis::reductions;
use crate::library;
use crate::model::{
    Block, Expr, ExprKind, Operator, Stmt, StmtKind, SymbolId, Type, Unit, Variables,
};
use crate::source::Span;

/// A dimension of a nest, and the subscript along it that an iteration stands for.
#[derive(Clone)]
pub struct Dimension {
    pub axis: Axis,
    pub index: Expr,
}

#[derive(Clone, Default)]
pub struct Nest(pub Vec<Dimension>);

/// Writes the elements of array expressions.
pub struct Elements<'a> {
    pub unit: &'a mut Unit,
    /// The variables that the region declares, which are unknown where the temporaries are declared.
    pub declared: &'a Variables,
    pub place: Span,
    /// What must run before the elements that were asked for are used.
    pub before: Vec<Stmt>,
    /// The scalars that those statements set.
    pub temporaries: Vec<SymbolId>,
}

impl Nest {
    pub fn over(unit: &mut Unit, shape: Vec<Axis>, name: &str) -> Option<Self> {
        let is_steady = |Axis(parts): &Axis| {
            parts[2].as_integer().is_some_and(|step| step != 0)
                && !parts.iter().any(Expr::has_effects)
        };
        shape.iter().all(is_steady).then_some(())?;
        let dimension = |(position, axis): (usize, Axis)| {
            let is_wide = (axis.0.iter()).any(|part| unit.type_of(part) == Type::Integer(8));
            let index = unit.temporary_integer(if is_wide { 8 } else { 4 });
            unit.symbols[index].shown_as = Some(format!("dimension {} of {name}", position + 1));
            let index = Expr::variable(index);
            Dimension { axis, index }
        };
        Some(Self(shape.into_iter().enumerate().map(dimension).collect()))
    }

    /// The loops of a nest that [`Self::over`] made.
    pub fn around(&self, body: Vec<Stmt>, place: Span) -> Stmt {
        let wrap = |body, Dimension { axis, index }: &Dimension| {
            let [first, last, step] = axis.0.clone();
            let index = index.as_variable().expect("it is as it was made");
            let mut stmt = Stmt::counting(index, first, last, body, place);
            if let StmtKind::Loop(counter) = &mut stmt.kind {
                counter.is_ascending = step.as_integer().map(|step| step > 0);
            }
            stmt.exprs[2] = step;
            vec![stmt]
        };
        self.0.iter().fold(body, wrap).remove(0)
    }
}

impl<'a> Elements<'a> {
    pub fn new(unit: &'a mut Unit, declared: &'a Variables, place: Span) -> Self {
        Self {
            unit,
            declared,
            place,
            before: Vec::new(),
            temporaries: Vec::new(),
        }
    }

    /// The element of `expr` that the indexes of `nest` select.
    pub fn of(&mut self, nest: &Nest, expr: &Expr) -> Option<Expr> {
        let mut element = expr.clone();
        if self.unit.rank(expr)? == 0 {
            let is_impure = |part: &Expr| matches!(&part.kind, ExprKind::Call(callee) if !callee.is_pure && !callee.is_intrinsic);
            return (!expr.any(&is_impure)).then_some(element);
        }
        if let Some(name) = shapes::transformation(expr) {
            element.replace(self.transformed(nest, name, expr)?);
            return Some(element);
        }
        if expr.root().is_none() || expr.kind == ExprKind::Parentheses {
            let is_elemental =
                !matches!(&expr.kind, ExprKind::Call(callee) if !callee.is_elemental);
            let operands = expr.operands.iter().map(|operand| self.of(nest, operand));
            element.operands = operands.collect::<Option<_>>()?;
            return is_elemental.then_some(element);
        }
        let section = ranked_part(self.unit, &mut element)?;
        let own = axes(self.unit, section);
        (own.len() == nest.0.len()).then_some(())?;
        for ((position, own), Dimension { axis, index }) in own.into_iter().zip(&nest.0) {
            let (Axis([first, _, step]), Axis([start, _, stride])) = (&own, axis);
            let subscript = match step.as_integer() == stride.as_integer() {
                true if reductions::is_same(self.unit, first, start) => index.clone(),
                true => {
                    let distance = index.clone().apply(Operator::Subtract, start.clone());
                    first.clone().apply(Operator::Add, distance)
                }
                false => own.after(axis.steps_to(index.clone())),
            };
            section.operands[position].replace(subscript);
        }
        Some(element)
    }

    /// The same for a call of `name`, which rearranges or combines the elements of its first argument.
    fn transformed(&mut self, nest: &Nest, name: &str, call: &Expr) -> Option<Expr> {
        let (mut moved, rank) = (nest.clone(), nest.0.len());
        match name {
            "transpose" => moved.0.reverse(),
            "spread" => drop(
                moved
                    .0
                    .remove(shapes::dimension(call.argument(1, "dim")?, rank)?),
            ),
            "cshift" => {
                let shift = call.argument(1, "shift")?;
                (self.unit.rank(shift)? == 0).then_some(())?;
                let (shift, first) = (self.of(nest, shift)?, Expr::integer(1));
                let position = shapes::dimension(call.argument(2, "dim").unwrap_or(&first), rank)?;
                let Dimension { axis, index } = &mut moved.0[position];
                let steps = axis.steps_to(index.clone()).apply(Operator::Add, shift);
                let length = axis.steps_to(axis.0[1].clone()).apply(Operator::Add, first);
                let both = [steps, length].map(|it| library::widen(self.unit, it));
                *index = axis.after(Expr::intrinsic("modulo", None, both));
            }
            _ => return self.total(nest, name, call),
        }
        self.of(&moved, call.argument(0, "")?)
    }

    /// What `write` gives, after what its elements need.
    pub fn with_prelude(
        &mut self,
        write: impl FnOnce(&mut Self) -> Option<Stmt>,
    ) -> Option<Vec<Stmt>> {
        let outer = std::mem::take(&mut self.before);
        let last = write(self);
        let mut stmts = std::mem::replace(&mut self.before, outer);
        stmts.push(last?);
        Some(stmts)
    }

    /// What an assignment or a `where` does to one element.
    pub fn statement(&mut self, nest: &Nest, stmt: &Stmt) -> Option<Vec<Stmt>> {
        self.with_prelude(|elements| {
            if let Some((target, _, value)) = stmt.as_assignment() {
                (elements.unit.type_of(target).scalar().is_arithmetic()).then_some(())?;
                let (target, value) = (elements.of(nest, target)?, elements.of(nest, value)?);
                return Some(Stmt::assign(target, value, stmt.span));
            }
            (stmt.kind == StmtKind::Where).then_some(())?;
            let masks = stmt.exprs.iter().map(|mask| elements.of(nest, mask));
            let masks = masks.collect::<Option<_>>()?;
            let arm = |block: &Block| {
                let each = block.stmts.iter().map(|it| elements.statement(nest, it));
                Some(each.collect::<Option<Vec<_>>>()?.concat())
            };
            let arms = stmt.blocks.iter().map(arm).collect::<Option<_>>()?;
            Some(Stmt::made(StmtKind::Branch, masks, arms, stmt.span))
        })
    }
}
