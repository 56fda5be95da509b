//! Finds the shape of an array expression, as a triplet for each of its dimensions.

use crate::library;
use crate::model::{Expr, ExprKind, Extent, Operator, Unit};
use crate::passes::regions::range;

/// One dimension of a section: its first subscript, its last, and the step.
#[derive(Clone)]
pub struct Axis(pub [Expr; 3]);

impl Axis {
    /// How many steps lie between its start and `index`.
    pub fn steps_to(&self, index: Expr) -> Expr {
        let [first, _, step] = self.0.clone();
        let distance = index.apply(Operator::Subtract, first);
        distance.apply(Operator::Divide, step)
    }

    /// Its subscript after so many steps.
    pub fn after(&self, steps: Expr) -> Expr {
        let [first, _, step] = self.0.clone();
        first.apply(Operator::Add, steps.apply(Operator::Multiply, step))
    }
}

/// The part of `reference` that has a rank, with a subscript for each of its array's dimensions.
pub fn ranked_part<'e>(unit: &Unit, reference: &'e mut Expr) -> Option<&'e mut Expr> {
    let is_inherited = match reference.kind {
        ExprKind::Element => reference
            .subscripts()
            .iter()
            .all(|subscript| unit.rank(subscript) == Some(0)),
        _ => reference.is_selection() && unit.entity(reference)?.of.shape().is_none(),
    };
    match reference.kind {
        ExprKind::Element if is_inherited => {
            return ranked_part(unit, reference.operands[0].operands.first_mut()?);
        }
        _ if is_inherited => return ranked_part(unit, &mut reference.operands[0]),
        ExprKind::Element => {}
        _ => {
            let rank = unit.type_of(reference).extents().len();
            reference.replace_with(|whole| {
                whole.element(vec![range(Expr::absent(), Expr::absent()); rank])
            });
        }
    }
    let is_array = unit.type_of(reference.base()).shape().is_some();
    let is_regular =
        |subscript: &Expr| subscript.kind == ExprKind::Range || unit.rank(subscript) == Some(0);
    (is_array && reference.subscripts().iter().all(is_regular)).then_some(reference)
}

/// The axes of `section`, each with the position of its subscript.
pub fn axes(unit: &Unit, section: &Expr) -> Vec<(usize, Axis)> {
    let of = unit.type_of(section.base());
    let ranges = section
        .subscripts()
        .iter()
        .enumerate()
        .filter(|(_, subscript)| subscript.kind == ExprKind::Range);
    let axis = |(position, triplet): (usize, &Expr)| {
        let Extent { lower, upper } = of.extents().get(position).cloned().unwrap_or_default();
        let given =
            |part: usize| Some(triplet.operands[part].clone()).filter(|given| !given.is_absent());
        let bound = |part: usize, declared: Option<String>, inquiry: &str| {
            let asked = || library::bound(inquiry, section.base().clone(), position);
            given(part)
                .or_else(|| Some(Expr::integer(declared?.parse().ok()?)))
                .unwrap_or_else(asked)
        };
        (
            position + 1,
            Axis([
                bound(0, lower, "lbound"),
                bound(1, upper, "ubound"),
                given(2).unwrap_or(Expr::integer(1)),
            ]),
        )
    };
    ranges.map(axis).collect()
}

/// The name of the intrinsic that `expr` calls, if that works on whole arrays.
pub fn transformation(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Call(callee) if callee.is_intrinsic && !callee.is_elemental => Some(&callee.name),
        _ => None,
    }
}

/// The position, from 0, of the dimension that the constant `dim` names among so many.
pub fn dimension(dim: &Expr, rank: usize) -> Option<usize> {
    let position = usize::try_from(dim.as_integer()?.checked_sub(1)?).ok()?;
    (position < rank).then_some(position)
}

/// The axes of the first array in `expr`.
pub fn shape_of(unit: &Unit, expr: &Expr) -> Option<Vec<Axis>> {
    if expr.root().is_some() && expr.kind != ExprKind::Parentheses {
        let mut reference = expr.clone();
        let axes = axes(unit, ranked_part(unit, &mut reference)?);
        return Some(axes.into_iter().map(|(_, axis)| axis).collect());
    }
    let Some(name) = transformation(expr) else {
        let mut operands = expr.operands.iter();
        return shape_of(unit, operands.find(|it| unit.rank(it) > Some(0))?);
    };
    let first = expr.argument(0, "")?;
    let mut shape = match unit.rank(first)? {
        0 => Vec::new(),
        _ => shape_of(unit, first)?,
    };
    match name {
        "cshift" => {}
        "transpose" => shape.reverse(),
        "spread" => {
            let copies = expr.argument(2, "ncopies")?.clone();
            let position = dimension(expr.argument(1, "dim")?, shape.len() + 1)?;
            shape.insert(position, Axis([Expr::integer(1), copies, Expr::integer(1)]));
        }
        "matmul" => {
            shape.pop();
            shape.extend(
                shape_of(unit, expr.argument(1, "matrix_b")?)?
                    .into_iter()
                    .skip(1),
            );
        }
        "sum" | "product" | "maxval" | "minval" | "count" | "any" | "all" => {
            shape.remove(dimension(expr.argument(1, "dim")?, shape.len())?);
        }
        _ => return None,
    }
    Some(shape)
}
