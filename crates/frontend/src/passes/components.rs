//! Brings to the device the allocatable components that a Fortran region uses and that no clause names.
//!
//! GCC would copy only their parent, with the host's addresses in it. Each gets a pointer of its own,
//! which is found or copied as any array is. This follows the analysis, which knows more of the component.

use super::Context;
use super::regions::{self, Around, Prelude, range};
use super::views::{self, Views};
use crate::analysis::reductions::is_same;
use crate::analysis::{accesses, scalars};
use crate::directive::{Directive, Name};
use crate::library::{self, Function};
use crate::model::{
    Attributes, Expr, ExprKind, Operator, Procedure, Stmt, SymbolId, Unit, Variables,
};
use crate::write::text;

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    if context.unit.is_fortran() && !context.options.has_managed_memory {
        regions::replace(&mut procedure.body, &mut |region, around| {
            in_region(context, region, around)
        });
    }
}

/// Whether `expr` is a component whose elements lie side by side, outside its parent.
fn is_separate(unit: &Unit, expr: &Expr) -> bool {
    let is_packed = |attributes: Attributes| {
        attributes.contains(Attributes::ALLOCATABLE)
            || attributes.contains(Attributes::INDIRECT | Attributes::CONTIGUOUS)
    };
    matches!(expr.kind, ExprKind::Member(_))
        && unit.rank(expr.base()) == Some(0)
        && unit.entity(expr).is_some_and(|member| {
            member.of.shape().is_some()
                && member.of.scalar().is_arithmetic()
                && is_packed(member.attributes)
        })
}

/// Whether the host can reach the parent of `component` even if the region never does.
fn is_within_reach(unit: &Unit, component: &Expr, is_sure: bool) -> bool {
    let may_be_missing = |part: &Expr| {
        let flags = Attributes::OPTIONAL | Attributes::INDIRECT | Attributes::ALLOCATABLE;
        part.kind == ExprKind::Element
            || unit
                .entity(part)
                .is_some_and(|found| found.attributes.intersects(flags))
    };
    is_sure || !component.base().any(&may_be_missing)
}

/// Whether the user has taken charge of `component`, by naming it or by vouching that its parent is present.
fn is_managed(unit: &Unit, component: &Expr, directive: &Directive, around: &Around) -> bool {
    let Some(root) = component.root() else {
        return true;
    };
    directive.has(Name::Default)
        || unit.has(root, Attributes::DECLARED)
        || (directive.items().chain(around.items())).any(|(clause, item)| {
            item.root() == Some(root)
                && (item.any(&|part| is_same(unit, part, component))
                    || !matches!(
                        clause.name,
                        Name::Copy | Name::Copyin | Name::Copyout | Name::Create
                    ))
        })
}

/// All of `view`, or an element of the part that the program has made present.
fn implied_section(unit: &Unit, view: SymbolId, queue: &Expr) -> Expr {
    let whole = Expr::variable(view);
    let bound = |dimension: i64, is_last: i64| {
        let lower = library::bound("lbound", whole.clone(), dimension as usize);
        let which = [
            whole.clone(),
            Expr::integer(dimension),
            Expr::integer(is_last),
            queue.clone(),
        ];
        lower.apply(Operator::Add, Function::ImpliedBound.call(which))
    };
    let rank = unit.symbols[view].of.extents().len() as i64;
    whole
        .clone()
        .element((0..rank).map(|dimension| range(bound(dimension, 0), bound(dimension, 1))))
}

fn in_region(context: &mut Context<'_>, mut region: Stmt, around: &Around) -> Stmt {
    let (unit, whole) = (&*context.unit, std::slice::from_ref(&region));
    let survey = accesses::survey(context.facts(), whole);
    let mut changing: Variables = scalars::flow(context.facts(), whole).written;
    region.walk(&mut |stmt| {
        changing.extend(stmt.as_loop().map(|counted| counted.counter.index));
        changing.extend(
            stmt.directive
                .iter()
                .flat_map(|own| own.listed(Name::Private)),
        );
    });
    changing.extend(&survey.locals);

    let writes_any = survey.may_write_anywhere();
    // Each with whether the region writes it.
    let mut found: Vec<(Expr, bool)> = Vec::new();
    for access in &survey.accesses {
        let reference = access.reference.bare();
        let component = match reference.kind {
            ExprKind::Element => reference.base(),
            _ => reference,
        };
        let is_written = access.is_write || writes_any;
        if let Some(known) = found
            .iter_mut()
            .find(|(other, _)| is_same(unit, other, component))
        {
            known.1 |= is_written;
        } else if is_separate(unit, component)
            && !component.reads_any(&changing)
            && !component.has_effects()
            && is_within_reach(unit, component, access.context.conditions.is_empty())
            && !is_managed(unit, component, region.own(), around)
        {
            found.push((component.clone(), is_written));
        }
    }
    if found.is_empty() {
        return region;
    }

    let (unit, place) = (&mut *context.unit, region.own().span);
    let prelude = Prelude::of(unit, region.own_mut());
    let (mut views, queue) = (
        Views::new(unit, prelude, place),
        library::queue(unit, region.own()),
    );
    for (component, is_written) in found {
        let view = views.of_host(unit, &component);
        views::rename(unit, &mut region, &component, view);
        let name = if is_written { Name::Copy } else { Name::Copyin };
        region
            .own_mut()
            .add(name, implied_section(unit, view, &queue));
        let line = format!(
            "implied: {}({})",
            <&str>::from(name),
            text(unit, &component)
        );
        context.messages.report(place, line);
    }
    Stmt::scope(vec![], views.around(vec![region]), place)
}
