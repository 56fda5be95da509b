//! Writes the test that chooses between a nest's parallel and ordered versions.

use itertools::Itertools;

use crate::analysis::dependence::Guard;
use crate::analysis::{accesses, extents};
use crate::directive::{Directive, Kind};
use crate::library::{self, Function};
use crate::model::{Attributes, Expr, ExprKind, Operator, Stmt, Type};
use crate::passes::{Context, regions};
use crate::write::text;

/// The condition that all `guards` hold for `nest`, unless there are none.
pub fn test(
    context: &Context<'_>,
    nest: &Stmt,
    guards: &[Guard],
    region: &Directive,
) -> Option<Expr> {
    guards.first()?;
    let (unit, survey) = (
        &*context.unit,
        accesses::survey(context.facts(), std::slice::from_ref(nest)),
    );
    let queue = library::queue(unit, region);
    // A `parallel` construct takes its scalars from the host, unless a clause says otherwise.
    let is_on_device = |symbol| match region.kind {
        Kind::Kernels => regions::may_be_present(unit, symbol),
        _ => unit.has(symbol, Attributes::MAPPED | Attributes::DECLARED),
    };
    let as_in_kernel = |mut value: Expr| {
        // The pass that splits `kernels` does this for all that the host evaluates.
        if region.kind != Kind::Kernels {
            regions::read_through(unit, &mut value, &queue, &is_on_device);
        }
        value
    };
    let address = |base: &Expr| match unit.type_of(base) {
        Type::Pointer(_) => base.clone(),
        Type::Array { .. } => Expr::made(
            ExprKind::AddressOf,
            [base.clone().element([Expr::integer(0)])],
        ),
        _ => Expr::made(ExprKind::AddressOf, [base.clone()]),
    };
    let bytes = |base: &Expr| {
        let extents::Bounds { first, end } =
            extents::bounds(unit, &survey, base, regions::is_cheap);
        let size = Expr::template("(long)sizeof *({})", [address(base)]);
        let [first, end] =
            [first, end].map(|bound| as_in_kernel(bound).apply(Operator::Multiply, size.clone()));
        [address(base), first, end]
    };
    let tests = guards.iter().map(|guard| match guard {
        Guard::Holds(condition) => as_in_kernel(condition.clone()),
        Guard::Apart { bases, .. } if unit.is_fortran() => Function::ArraysApart
            .call(bases.clone())
            .apply(Operator::NotEqual, Expr::integer(0)),
        Guard::Apart {
            bases,
            may_be_equal,
        } => {
            let apart = Function::Apart.call(bases.each_ref().map(bytes).concat());
            let same = Expr::template(
                "((const volatile void *)({}) == (const volatile void *)({}))",
                bases.each_ref().map(address),
            );
            if *may_be_equal {
                same.apply(Operator::Or, apart)
            } else {
                apart
            }
        }
    });
    library::all(tests.unique_by(|test| text(unit, test)))
}
