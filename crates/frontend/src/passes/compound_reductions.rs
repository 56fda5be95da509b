//! Rewrites reductions on anything but a plain scalar, which is all that GCC reduces.
//!
//! A member, an element, a reference or a `std::complex` is reduced in a scalar that is loaded before and stored after.
//! The updates of an array become atomic. Where neither is possible, the loop keeps its order.

use super::regions::{self, Around, Prelude};
use super::{Context, schedule};
use crate::analysis::reductions::{self, is_same};
use crate::analysis::scalars;
use crate::directive::{Clause, Directive, Kind, Name};
use crate::model::{
    Attributes, Block, Declaration, Expr, ExprKind, Operator, Procedure, Stmt, SymbolId, Type,
    Unit, Variables,
};
use crate::write::text;

/// The member by which GCC's `std::complex` gives its value in the type that GCC can reduce.
const PLAIN_COMPLEX: &str = "__rep()";

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    regions::replace(&mut procedure.body, &mut |region, around| {
        in_region(context, region, around)
    });
}

fn is_plain(unit: &Unit, item: &Expr) -> bool {
    item.as_variable().is_some_and(|symbol| {
        let entity = &unit.symbols[symbol];
        entity.of.shape().is_none()
            && !unit.has(symbol, Attributes::INDIRECT | Attributes::IN_NAMELIST)
            && !is_class(unit, item)
    }) || item.root().is_none()
}

fn is_class(unit: &Unit, item: &Expr) -> bool {
    unit.is_complex_class(item) && matches!(unit.type_of(item), Type::Complex(_))
}

fn is_array(unit: &Unit, item: &Expr) -> bool {
    unit.type_of(item).shape().is_some()
        || item.any(&|part| matches!(part.kind, ExprKind::Range | ExprKind::Slice))
}

fn in_region(context: &mut Context<'_>, mut region: Stmt, around: &Around) -> Stmt {
    if region.own().kind == Kind::Serial {
        region.walk_mut(&mut |stmt| {
            stmt.directive.iter_mut().for_each(|own| {
                drop(own.take_items(|clause, item| {
                    clause.name == Name::Reduction && !is_plain(context.unit, item)
                }))
            });
        });
        return region;
    }
    reduce_arrays(context, &mut region, around);
    let is_kernels = region.own().kind == Kind::Kernels;
    let mut prelude = Prelude::default();
    let mut outermost = items_of(context.unit, region.own());
    if !is_kernels {
        for_outer_loops(&mut region.blocks[0], &mut |stmt| {
            outermost.extend(items_of_loop(context, stmt, true))
        });
    }
    let (mut loads, mut stores) = (Vec::new(), Vec::new());
    let declared = region.declared();
    let changing = &declared | &scalars::flow(context.facts(), &region.blocks[0].stmts).written;
    let moves = |item: &Expr| {
        item.reads_any(if item.is_selection() {
            &changing
        } else {
            &declared
        })
    };
    // Each gang would load and store it for itself.
    if let Some(item) = outermost.iter().find(|&item| {
        moves(item) && !is_kernels && item.root().is_some_and(|root| !declared.contains(&root))
    }) {
        let text = format!(
            "the reduction on `{}` is made in order, as its place changes in the region",
            text(context.unit, item)
        );
        context.messages.report(region.span, text);
        region.own_mut().take(|name| name == Name::NumGangs);
        region.blocks[0].replace_each(|stmt| vec![schedule::in_order(stmt)]);
    }
    for item in outermost.iter().filter(|item| !moves(item)) {
        if let Some([load, store]) =
            through_scalar(context.unit, &mut region, item, &mut prelude.variables)
        {
            loads.push(load);
            stores.push(store);
        }
    }
    let scalars = prelude.variables.clone();
    in_loops(
        context,
        &mut region.blocks[0],
        (is_kernels, is_kernels),
        &declared,
        &mut prelude.variables,
    );
    if is_kernels {
        let body = &mut region.blocks[0].stmts;
        *body = [loads, std::mem::take(body), stores].concat();
        return prelude.before([region]);
    }
    if scalars.is_empty() {
        return prelude.before([region]);
    }
    let held = vec![Clause::new(
        Name::Create,
        scalars
            .iter()
            .copied()
            .map(Expr::variable)
            .collect::<Vec<_>>(),
    )];
    let named: Variables = region
        .own()
        .items()
        .filter_map(|(_, item)| item.root())
        .collect();
    let enclosed = regions::enclose(context, region, held, |context, region| {
        let on_one_thread = |stmts: Vec<Stmt>| {
            let shared = region
                .own()
                .clauses
                .iter()
                .filter(|clause| matches!(clause.name, Name::If | Name::Async))
                .cloned();
            let mut directive =
                Directive::new(Kind::Parallel, Vec::from_iter(shared), region.own().span);
            directive
                .clauses
                .push(Clause::new(Name::NumGangs, [Expr::integer(1)]));
            let references = outermost
                .iter()
                .filter_map(Expr::as_variable)
                .collect::<Variables>();
            for symbol in references.into_iter().filter(|&symbol| {
                !around.names(symbol)
                    && !named.contains(&symbol)
                    && !context.unit.has(symbol, Attributes::UNNAMEABLE)
            }) {
                directive.add(Name::Copy, Expr::variable(symbol));
            }
            Stmt::construct(directive, stmts)
        };
        vec![on_one_thread(loads), region.clone(), on_one_thread(stores)]
    });
    prelude.before([enclosed])
}

fn for_outer_loops(block: &mut Block, visit: &mut impl FnMut(&Stmt)) {
    for stmt in &mut block.stmts {
        if stmt.repeats() && stmt.directive.is_some() {
            visit(stmt);
        } else {
            stmt.blocks
                .iter_mut()
                .for_each(|inner| for_outer_loops(inner, visit));
        }
    }
}

fn items_of(unit: &Unit, directive: &Directive) -> Vec<Expr> {
    let reduced = directive
        .items()
        .filter(|(clause, item)| clause.name == Name::Reduction && !is_plain(unit, item));
    reduced.map(|(_, item)| item.clone()).collect()
}

/// What the loop's clauses reduce, and what else it only updates, at one place in all iterations.
fn items_of_loop(context: &Context<'_>, stmt: &Stmt, is_declared: bool) -> Vec<Expr> {
    let unit = &*context.unit;
    let mut items = stmt
        .directive
        .as_deref()
        .map_or(vec![], |own| items_of(unit, own));
    if stmt
        .directive
        .as_ref()
        .is_some_and(|own| own.has(Name::Seq))
    {
        return items;
    }
    let is_declared = stmt
        .directive
        .as_ref()
        .is_some_and(|own| (is_declared && !own.has(Name::Auto)) || own.has(Name::Independent));
    let mut changing = stmt.declared();
    changing.extend(scalars::flow(context.facts(), std::slice::from_ref(stmt)).written);
    stmt.walk(&mut |inner| {
        changing.extend(
            inner
                .directive
                .iter()
                .flat_map(|own| own.listed(Name::Private)),
        )
    });
    let mut tried = Variables::default();
    stmt.walk(&mut |inner| {
        let Some(update) = reductions::update(unit, inner) else { return };
        let (target, Some(root)) = (update.target.bare(), update.target.root()) else { return };
        let has_steady_place = !target.reads_any(&changing) && !target.operands.iter().skip(1).any(|subscript| !regions::is_cheap(subscript));
        let is_unshared = target.as_variable().is_some_and(|it| unit.is_scalar(it)) || !unit.may_be_aliased(target) && (unit.is_fortran() || matches!(unit.symbols[root].of, Type::Record(_)) && target.base().as_variable().is_some());
        if is_plain(unit, target) || is_array(unit, target) || !has_steady_place || !(is_declared || is_unshared) || items.iter().any(|item| is_same(unit, item, target)) {
            return;
        }
        // Other members of a structure are other variables, but another element may be the same one.
        let is_other_member = |other: &Expr| matches!((&other.kind, &target.kind), (ExprKind::Member(one), ExprKind::Member(own)) | (ExprKind::Arrow(one), ExprKind::Arrow(own)) if one != own);
        let is_own_part = |other: &Expr| other.root() == Some(root) && !other.any(&|part| is_other_member(part) && is_same(unit, part.base(), target.base()));
        let mut is_one_place = !tried.contains(&root);
        stmt.walk(&mut |other| is_one_place &= !other.exprs.iter().any(|expr| expr.any_reference(&|found| is_own_part(found) && !is_same(unit, found, target))));
        if is_one_place && reductions::operator_of(unit, &stmt.blocks[0].stmts, &is_own_part).is_some() {
            items.push(target.clone());
        } else if !matches!(target.kind, ExprKind::Member(_) | ExprKind::Arrow(_)) {
            tried.insert(root);
        }
    });
    items
}

/// Loads and stores each item around the outermost loop that reduces it.
fn in_loops(
    context: &mut Context<'_>,
    block: &mut Block,
    (is_kernels, finds_more): (bool, bool),
    declared: &Variables,
    variables: &mut Vec<SymbolId>,
) {
    block.replace_each(|mut stmt| {
        let needs_stand_in = |inner: &Stmt| {
            let target = inner
                .as_assignment()
                .and_then(|(target, ..)| target.as_variable());
            target.is_some_and(|it| context.unit.has(it, Attributes::IRREDUCIBLE))
        };
        let items = match &stmt.directive {
            _ if stmt.repeats() && (finds_more || stmt.any(&needs_stand_in)) => {
                items_of_loop(context, &stmt, false)
            }
            Some(_) if stmt.repeats() => items_of_loop(context, &stmt, !is_kernels),
            Some(own) => items_of(context.unit, own),
            None => Vec::new(),
        };
        // C declares a scalar by its item's text, which may not be in scope outside the region.
        let (mut own, place) = (Vec::new(), stmt.span);
        let moves: Vec<_> = (items.iter())
            .filter_map(|item| {
                let is_inner = !context.unit.is_fortran() && item.reads_any(declared);
                let scope = if is_inner { &mut own } else { &mut *variables };
                through_scalar(context.unit, &mut stmt, item, scope)
            })
            .collect();
        let finds_more = finds_more && !stmt.repeats();
        stmt.blocks.iter_mut().for_each(|inner| {
            in_loops(
                context,
                inner,
                (is_kernels, finds_more),
                declared,
                variables,
            )
        });
        let (loads, stores): (Vec<_>, Vec<_>) =
            moves.into_iter().map(|[load, store]| (load, store)).unzip();
        let stmts = [loads, vec![stmt], stores].concat();
        if own.is_empty() {
            stmts
        } else {
            vec![Stmt::scope(own, stmts, place)]
        }
    });
}

/// Puts a new scalar in the place of `item` throughout `stmt`, and gives the load and the store.
fn through_scalar(
    unit: &mut Unit,
    stmt: &mut Stmt,
    item: &Expr,
    variables: &mut Vec<SymbolId>,
) -> Option<[Stmt; 2]> {
    stmt.any(&|inner| {
        inner
            .exprs
            .iter()
            .any(|expr| expr.any(&|part| is_same(unit, part, item)))
            || inner.directive.as_deref().is_some_and(|own| {
                items_of(unit, own)
                    .iter()
                    .any(|other| is_same(unit, other, item))
            })
    })
    .then_some(())?;
    let mut value = item.clone();
    if is_class(unit, item) {
        value = Expr::template(format!("({{}}).{PLAIN_COMPLEX}"), [value]);
        stmt.walk_mut(&mut |inner| update_plainly(unit, inner, item));
    }
    let scalar = unit.temporary(unit.type_of(item), Declaration::Like(value.clone()));
    unit.symbols[scalar].shown_as = Some(text(unit, item));
    variables.push(scalar);
    let mut replace = |expr: &mut Expr| {
        let is_item = expr.kind != ExprKind::Parentheses && is_same(unit, expr, item);
        if is_item {
            expr.replace(Expr::variable(scalar));
        }
        is_item
    };
    stmt.rewrite_exprs(&mut replace);
    stmt.walk_mut(&mut |inner| {
        let clauses = inner
            .directive
            .iter_mut()
            .flat_map(|own| &mut own.clauses)
            .filter(|clause| clause.name == Name::Reduction);
        clauses
            .flat_map(|clause| &mut clause.arguments)
            .for_each(|listed| _ = replace(listed));
    });
    let scalar = Expr::variable(scalar);
    Some([
        Stmt::assign(scalar.clone(), value, stmt.span),
        Stmt::assign(item.clone(), scalar, stmt.span),
    ])
}

/// If `stmt` updates the `std::complex` `item`, has it compute with GCC's own complex type.
fn update_plainly(unit: &Unit, stmt: &mut Stmt, item: &Expr) {
    let Some(update) = reductions::update(unit, stmt).filter(|it| is_same(unit, it.target, item))
    else {
        return;
    };
    let class = format!("__decltype(acc_rs_value({}))", text(unit, item));
    let operand = Expr::template(format!("{class}({{}}).{PLAIN_COMPLEX}"), [update.operand]);
    let plain = Expr::made(
        ExprKind::Assign(Some(update.operator)),
        [item.clone(), operand],
    );
    *stmt = Stmt::evaluate(plain, stmt.span);
}

fn reduce_arrays(context: &mut Context<'_>, region: &mut Stmt, around: &Around) {
    let unit = &*context.unit;
    let mut own = region.declared();
    region.walk(&mut |stmt| {
        own.extend(
            stmt.directive
                .iter()
                .flat_map(|found| found.listed(Name::Private)),
        )
    });
    let mut mapped = Vec::new();
    region.walk_mut(&mut |stmt| {
        let Some(directive) = &mut stmt.directive else {
            return;
        };
        for clause in directive
            .take_items(|clause, item| clause.name == Name::Reduction && is_array(unit, item))
        {
            let (item, operator) = (&clause.arguments[0], clause.operator(unit.is_fortran()));
            let Some(root) = item.root() else { continue };
            let is_element = |expr: &Expr| expr.root() == Some(root);
            let is_atomic = matches!(
                unit.type_of(item).scalar(),
                Type::Integer(4 | 8) | Type::Real(4 | 8) | Type::Logical(4)
            ) && (unit.is_fortran()
                || !matches!(
                    operator,
                    Operator::Max | Operator::Min | Operator::And | Operator::Or
                ));
            let mut atomic = stmt.blocks[0].clone();
            if !own.contains(&root) && is_atomic && make_atomic(unit, &mut atomic, &is_element) {
                stmt.blocks[0] = atomic;
            } else {
                context.messages.report(
                    stmt.span,
                    format!(
                        "the reduction on `{}` is made in order, as its updates cannot be atomic",
                        text(unit, item)
                    ),
                );
                *stmt = schedule::in_order(stmt.take());
            }
            mapped.extend((!own.contains(&root)).then(|| (root, item.clone())));
        }
    });
    for (root, item) in mapped {
        if !around.names(root) && !region.own().names(root) {
            region.own_mut().add(Name::Copy, item);
        }
    }
}

/// Makes each update of the array in `block` atomic, and says whether nothing else there uses it.
fn make_atomic(unit: &Unit, block: &mut Block, is_element: &impl Fn(&Expr) -> bool) -> bool {
    block
        .stmts
        .iter_mut()
        .filter(|stmt| stmt.directive_kind() != Some(Kind::Atomic))
        .all(|stmt| {
            if !stmt.exprs.iter().any(|expr| expr.any_reference(is_element)) || stmt.repeats() {
                return stmt
                    .blocks
                    .iter_mut()
                    .all(|inner| make_atomic(unit, inner, is_element));
            }
            let Some(update) = reductions::update(unit, stmt) else {
                return false;
            };
            if !is_element(update.target)
                || is_array(unit, update.target)
                || update.operand.any_reference(is_element)
            {
                return false;
            }
            let target = update.target.clone();
            let plain = match unit.is_fortran() {
                true => Expr::made(
                    ExprKind::Assign(None),
                    [
                        target.clone(),
                        Expr::made(
                            ExprKind::Operation(update.operator),
                            [target, update.operand],
                        ),
                    ],
                ),
                false => Expr::made(
                    ExprKind::Assign(Some(update.operator)),
                    [target, update.operand],
                ),
            };
            let place = stmt.span;
            *stmt = Stmt::construct(
                Directive::new(Kind::Atomic, [Clause::new(Name::Update, [])], place),
                vec![Stmt::evaluate(plain, place)],
            );
            true
        })
}
