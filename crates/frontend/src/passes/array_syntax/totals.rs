//! Writes as loops the intrinsics that combine elements, such as `sum`, `maxval` and `matmul`.

use std::mem::discriminant;

use super::nest::{Elements, Nest};
use super::shapes::{self, shape_of};
use crate::library;
use crate::model::{Declaration, Expr, ExprKind, Operator, Stmt, Type, Unit};

/// The loops of a total, and its factors or its one term, each with the indexes that select its element.
struct Terms<'e> {
    loops: Nest,
    factors: Vec<(Nest, &'e Expr)>,
    mask: Option<&'e Expr>,
}

impl Elements<'_> {
    /// A variable that gets the element of the total `call` at `outer`, which is empty where that is one value.
    pub fn total(&mut self, outer: &Nest, name: &str, call: &Expr) -> Option<Expr> {
        let Terms {
            loops,
            factors,
            mask,
        } = terms(self.unit, outer, name, call)?;
        let of = self.unit.type_of(call).scalar().clone();
        let is_exact =
            |(_, factor): &(Nest, &Expr)| exact_type(self.unit, factor).as_ref() == Some(&of);
        let declaration = match name == "count" || factors.iter().all(is_exact) {
            true => Declaration::OfItsType,
            false => Declaration::KindOf(call.clone()),
        };
        let is_alike = |(_, factor): &(Nest, &Expr)| {
            discriminant(self.unit.type_of(factor).scalar()) == discriminant(&of)
        };
        let is_visible =
            matches!(declaration, Declaration::OfItsType) || !call.reads_any(self.declared);
        (of.is_arithmetic() && is_visible && factors[1..].iter().all(is_alike)).then_some(())?;
        let variable = self.unit.temporary(of.clone(), declaration);
        self.unit.symbols[variable].shown_as = Some(name.to_owned());
        let (operator, start) = arithmetic(self.unit, name, &of, self.unit.name(variable))?;
        let (result, place) = (Expr::variable(variable), self.place);
        let body = self.with_prelude(|elements| {
            let each = factors.iter().map(|(nest, it)| elements.of(nest, it));
            let each: Vec<_> = each.collect::<Option<_>>()?;
            let term =
                (each.into_iter()).reduce(|one, other| one.apply(Operator::Multiply, other))?;
            let (term, mask) = match mask {
                _ if name == "count" => (Expr::integer(1), Some(term)),
                Some(mask) => (term, Some(elements.of(&factors[0].0, mask)?)),
                None => (term, None),
            };
            let sum = Expr::made(ExprKind::Operation(operator), [result.clone(), term]);
            let step = Stmt::assign(result.clone(), sum, place);
            Some(
                mask.into_iter()
                    .fold(step, |step, mask| Stmt::when(mask, vec![step], place)),
            )
        })?;
        self.before.push(Stmt::assign(result.clone(), start, place));
        self.before.push(loops.around(body, place));
        self.temporaries.push(variable);
        Some(result)
    }
}

fn terms<'e>(unit: &mut Unit, outer: &Nest, name: &str, call: &'e Expr) -> Option<Terms<'e>> {
    let first = call.argument(0, "")?;
    let mut shape = shape_of(unit, first)?;
    let is_logical = |it: &&Expr| matches!(unit.type_of(it).scalar(), Type::Logical(_));
    let (dim, mask) = match name {
        "matmul" | "dot_product" => {
            let (second, rows) = (call.argument(1, "")?, shape.len() - 1);
            let loops = Nest::over(unit, shape.split_off(rows), name)?;
            let (before, after) = outer.0.split_at_checked(rows)?;
            let nests = [[before, &loops.0], [&loops.0, after]].map(|parts| Nest(parts.concat()));
            let factors = nests.into_iter().zip([first, second]).collect();
            return Some(Terms {
                loops,
                factors,
                mask: None,
            });
        }
        _ => match call.argument(1, "dim") {
            Some(mask) if is_logical(&mask) => (None, Some(mask)),
            dim => (dim, call.argument(2, "mask")),
        },
    };
    // Any other argument gives the result's kind.
    let known = 1 + dim
        .iter()
        .chain(mask.iter().filter(|it| is_logical(it)))
        .count();
    (call.operands.len() == known).then_some(())?;
    let mut position = 0;
    if let Some(dim) = dim {
        position = shapes::dimension(dim, shape.len().min(outer.0.len() + 1))?;
        shape = vec![shape.remove(position)];
    }
    let (loops, mut nest) = (Nest::over(unit, shape, name)?, outer.clone());
    nest.0.splice(position..position, loops.0.clone());
    Some(Terms {
        loops,
        factors: vec![(nest, first)],
        mask,
    })
}

/// The operator of a total and its value for no elements, in a variable of that `own_name` and type.
fn arithmetic(unit: &Unit, name: &str, of: &Type, own_name: &str) -> Option<(Operator, Expr)> {
    let huge = |pattern| Expr::template(pattern, [Expr::template(own_name, [])]);
    Some(match (name, of) {
        ("any", _) => (Operator::Or, library::truth(unit, false)),
        ("all", _) => (Operator::And, library::truth(unit, true)),
        // The first factor of a complex `dot_product` is conjugated.
        (_, Type::Logical(_)) | ("dot_product", Type::Complex(_)) => return None,
        ("sum" | "count" | "dot_product" | "matmul", _) => (Operator::Add, Expr::template("0", [])),
        ("product", _) => (Operator::Multiply, Expr::template("1", [])),
        ("maxval", Type::Integer(_)) => (Operator::Max, huge("-huge({}) - 1")),
        ("maxval", _) => (Operator::Max, huge("-huge({})")),
        ("minval", _) => (Operator::Min, huge("huge({})")),
        _ => return None,
    })
}

/// The type of the elements of `expr`, where the model is sure of its kind.
fn exact_type(unit: &Unit, expr: &Expr) -> Option<Type> {
    let of = unit.type_of(expr).scalar().clone();
    let has_own_type = |part: &Expr| match &part.kind {
        ExprKind::Call(callee) => {
            let has_result = callee
                .result
                .as_ref()
                .is_some_and(|it| it.shape().is_none());
            callee.is_intrinsic && !callee.is_inquiry && has_result
        }
        ExprKind::Literal(Type::Real(_) | Type::Complex(_)) => {
            !expr.any_reference(&|reference| *unit.type_of(reference).scalar() == of)
        }
        _ => false,
    };
    (of.is_arithmetic() && (matches!(of, Type::Logical(_)) || !expr.any(&has_own_type)))
        .then_some(of)
}
