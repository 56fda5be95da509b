//! Which Fortran sections may have gaps between their elements.

use crate::model::{Attributes, Expr, ExprKind, Shape, Unit};

/// Whether the elements of a Fortran item may not lie side by side.
pub fn may_have_gaps(unit: &Unit, item: &Expr) -> bool {
    let (array, subscripts) = if item.kind == ExprKind::Element {
        (item.base(), item.subscripts())
    } else {
        (item, &[][..])
    };
    let (Some(entity), Some(1..)) = (unit.entity(array), unit.rank(item)) else {
        return false;
    };
    let is_range = |subscript: &Expr| subscript.kind == ExprKind::Range;
    let is_whole =
        |subscript: &Expr| is_range(subscript) && subscript.operands.iter().all(Expr::is_absent);
    let is_loose = entity.of.shape() == Some(Shape::Assumed)
        && !entity.attributes.contains(Attributes::CONTIGUOUS);
    let is_of_component = array.is_selection() && unit.rank(array.base()) > Some(0);
    let has_holes = subscripts
        .iter()
        .rposition(is_range)
        .is_some_and(|last| !subscripts[..last].iter().all(is_whole));
    let is_describable = entity.of.scalar().is_arithmetic()
        && !item
            .root()
            .is_some_and(|root| unit.has(root, Attributes::OPTIONAL | Attributes::UNNAMEABLE));
    is_describable && (is_loose || is_of_component || has_holes || has_stride(item))
}

/// Whether any of its subscripts has a stride.
pub fn has_stride(item: &Expr) -> bool {
    item.any(&|part| part.kind == ExprKind::Range && !part.operands[2].is_absent())
}
