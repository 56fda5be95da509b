//! Serves `use_device` of a Fortran allocatable or component, which GCC rejects, by a pointer to the device's copy.

use super::Context;
use super::regions::{Prelude, range};
use crate::analysis::reductions::is_same;
use crate::directive::{Kind, Name};
use crate::library::{self, Function};
use crate::model::{
    Attributes, Declaration, Expr, ExprKind, Procedure, Stmt, StmtKind, Type, Unit,
};
use crate::protocol::{IF_PRESENT, REQUIRED};

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    if context.unit.is_fortran() {
        procedure
            .body
            .replace_all(&mut |stmt| match stmt.directive_kind() {
                Some(Kind::HostData) => rewrite(context.unit, stmt),
                _ => vec![stmt],
            });
    }
}

fn rewrite(unit: &mut Unit, mut stmt: Stmt) -> Vec<Stmt> {
    let directive = stmt.own_mut();
    let place = directive.span;
    // The address of a section is within the copy of its array.
    for item in directive
        .clauses
        .iter_mut()
        .filter(|clause| clause.name == Name::UseDevice)
        .flat_map(|clause| &mut clause.arguments)
    {
        if item.kind == ExprKind::Element {
            *item = item.base().clone();
        }
    }
    let taken = directive.take_items(|_, item| {
        unit.entity(item).is_some_and(|entity| {
            entity.of.scalar().is_arithmetic()
                && (item.is_selection() || entity.attributes.contains(Attributes::ALLOCATABLE))
        })
    });
    if taken.is_empty() {
        return vec![stmt];
    }
    let mut prelude = Prelude::of(unit, directive);
    let how = [
        Expr::integer(
            if directive.has(Name::IfPresent) {
                IF_PRESENT
            } else {
                REQUIRED
            }
            .into(),
        ),
        library::queue(unit, directive),
    ];
    let (convert, null) = (unit.fresh_name(), unit.fresh_name());
    for item in taken.into_iter().flat_map(|clause| clause.arguments) {
        let (of, attributes) = unit
            .entity(&item)
            .map_or((Type::Unknown, Attributes::empty()), |entity| {
                (entity.of.clone(), entity.attributes)
            });
        let rank = of.extents().len();
        let variable = unit.temporary(of, Declaration::OfItsType);
        unit.symbols[variable].attributes.insert(if rank > 0 {
            Attributes::INDIRECT | Attributes::CONTIGUOUS
        } else {
            Attributes::INDIRECT
        });
        let (pointer, address) = (
            Expr::variable(variable),
            Function::DeviceAddress.call([&[item.clone()][..], &how].concat()),
        );
        let mut aim = vec![match rank {
            0 => Stmt::verbatim(
                format!("call {convert}(transfer({{}}, {null}), {{}})"),
                vec![address, pointer.clone()],
                place,
            ),
            _ => Stmt::verbatim(
                format!(
                    "call {convert}(transfer({{}}, {null}), {{}}, max(0, ubound({{}}) - lbound({{}}) + 1))"
                ),
                vec![address, pointer.clone(), item.clone(), item.clone()],
                place,
            ),
        }];
        let lower = |dimension| {
            range(
                Expr::intrinsic(
                    "lbound",
                    None,
                    [item.clone(), Expr::integer(dimension as i64)],
                ),
                Expr::absent(),
            )
        };
        aim.extend((rank > 0).then(|| {
            Stmt::verbatim(
                "{} => {}",
                vec![
                    pointer.clone().element((1..=rank).map(lower)),
                    pointer.clone(),
                ],
                place,
            )
        }));
        let tests = [
            (Attributes::ALLOCATABLE, "allocated"),
            (Attributes::INDIRECT, "associated"),
        ];
        if let Some((_, test)) = tests
            .into_iter()
            .find(|(attribute, _)| attributes.contains(*attribute))
        {
            let none = Stmt::verbatim("nullify({})", vec![pointer.clone()], place);
            aim = vec![Stmt::made(
                StmtKind::Branch,
                vec![Expr::intrinsic(test, None, [item.clone()])],
                vec![aim, vec![none]],
                place,
            )];
        }
        prelude.variables.push(variable);
        prelude.stmts.extend(aim);
        let mut rename = |expr: &mut Expr| {
            let asks_status =
                matches!(&expr.kind, ExprKind::Call(callee) if callee.name == "allocated");
            let is_item = expr.kind != ExprKind::Parentheses && is_same(unit, expr, &item);
            if is_item {
                expr.replace(pointer.clone());
            }
            is_item || asks_status
        };
        stmt.blocks[0].walk_mut(&mut |inner| {
            let listed = inner
                .directive
                .iter_mut()
                .flat_map(|own| &mut own.clauses)
                .flat_map(|clause| &mut clause.arguments);
            inner
                .exprs
                .iter_mut()
                .chain(listed)
                .for_each(|expr| expr.rewrite(&mut rename));
        });
    }
    let rest = if stmt.own().items().next().is_some() {
        vec![stmt]
    } else {
        stmt.blocks.remove(0).stmts
    };
    let opening = format!(
        "block\nuse, intrinsic :: iso_c_binding, only: {convert} => c_f_pointer, {null} => c_null_ptr"
    );
    vec![
        Stmt::verbatim(opening, vec![], place),
        prelude.before(rest),
        Stmt::verbatim("end block", vec![], place),
    ]
}
