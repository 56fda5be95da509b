//! Gives C++ regions a way to their objects that GCC can map.
//!
//! A member that is a reference holds a host address, and an object of which a member is present by itself cannot be
//! copied whole. So the members get local references, each of which is found or copied alone.
//! GCC crashes on a section of a member that is reached through a reference, so that reference becomes a pointer.
//! Both name the storage that the source did.

use indexmap::IndexMap;

use super::Context;
use super::regions::{self, Around, slice};
use crate::Language;
use crate::analysis::accesses;
use crate::analysis::reductions::is_same;
use crate::directive::{Kind, Name};
use crate::model::{
    Attributes, Entity, Expr, ExprKind, Procedure, Stmt, SymbolId, Type, Unit, Variables,
};

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    if context.unit.language != Language::Cxx {
        return;
    }
    regions::replace(&mut procedure.body, &mut |region, around| {
        let (unit, mut region, mut declarations) = (&*context.unit, region, Vec::new());
        let is_object = |&symbol: &SymbolId| {
            unit.name(symbol) == "this"
                || ((unit.symbols[symbol].of.is_pointer()
                    || unit.has(symbol, Attributes::INDIRECT))
                    && names_part(unit, &region, around, symbol))
        };
        for object in region
            .variables()
            .into_iter()
            .filter(is_object)
            .collect::<Vec<_>>()
        {
            declarations.extend(name_members(context, &mut region, around, object));
        }
        preceded(region, declarations)
    });
    regions::replace(&mut procedure.body, &mut |region, _| {
        point_at_untyped(context.unit, region)
    });
    procedure
        .body
        .replace_all(&mut |stmt| vec![point_at_structures(context.unit, stmt)]);
}

/// Applies [`Expr::rewrite`] to the expressions of `stmt`, and to those of its directives.
pub fn rewrite(stmt: &mut Stmt, visit: &mut impl FnMut(&mut Expr) -> bool) {
    stmt.walk_mut(&mut |inner| {
        let clauses = inner.directive.iter_mut().flat_map(|own| &mut own.clauses);
        let listed = clauses.flat_map(|clause| &mut clause.arguments);
        (inner.exprs.iter_mut().chain(listed)).for_each(|expr| expr.rewrite(visit));
    });
}

/// The member of `object` that `expr` is.
fn own_member<'a>(unit: &'a Unit, expr: &Expr, object: SymbolId) -> Option<&'a Entity> {
    (matches!(expr.kind, ExprKind::Arrow(_) | ExprKind::Member(_))
        && expr.base().as_variable() == Some(object))
    .then(|| unit.entity(expr))?
}

/// Whether `member` is an object inside its parent, of a class whose methods put it on the device.
fn maps_itself(unit: &Unit, member: &Entity) -> bool {
    let is_mapped_this = |entity: &Entity| {
        entity.name == "this"
            && entity.attributes.contains(Attributes::MAPPED)
            && entity.of.element() == member.of.scalar()
    };
    matches!(member.of.scalar(), Type::Record(_))
        && !member.attributes.contains(Attributes::INDIRECT)
        && unit.symbols.values().any(is_mapped_this)
}

/// Whether `item` is a member, or a section of one, that is known to lie in the structure at its root.
fn is_inside(unit: &Unit, item: &Expr) -> bool {
    let mut parts = std::iter::successors(Some(item), |it| it.is_selection().then(|| it.base()));
    let is_member = |part: &Expr| matches!(part.kind, ExprKind::Member(_) | ExprKind::Arrow(_));
    let leads_out = |member: &Entity| {
        member.of.is_pointer() || member.attributes.contains(Attributes::INDIRECT)
    };
    parts.clone().any(is_member)
        && parts
            .all(|it| !is_member(it) || unit.entity(it).is_some_and(|member| !leads_out(member)))
}

/// Whether an object that is a member of `this` may be present while the rest is not.
fn is_in_parts(unit: &Unit, region: &Stmt, object: SymbolId) -> bool {
    let Type::Record(class) = unit.symbols[object].of.element() else {
        return false;
    };
    let is_object = |member: &Entity| {
        matches!(member.of, Type::Record(_)) && !member.attributes.contains(Attributes::INDIRECT)
    };
    let mut members = unit.records.get(class).into_iter().flatten();
    members.any(|member| maps_itself(unit, member))
        || region.own().items().any(|(clause, item)| {
            clause.name.maps() && own_member(unit, item, object).is_some_and(is_object)
        })
}

/// Whether the code of `region` would still need `object`, if each member had a name of its own.
fn needs_whole(unit: &Unit, region: &Stmt, object: SymbolId) -> bool {
    let (mut uses, mut members, mut moves_pointer) = (0, 0, false);
    region.walk_exprs(&mut |expr| {
        uses += usize::from(expr.kind == ExprKind::Variable(object));
        // No reference can be bound to a bit-field.
        members += usize::from(
            own_member(unit, expr, object)
                .is_some_and(|member| !member.attributes.contains(Attributes::OVERLAID)),
        );
        moves_pointer |= matches!(expr.kind, ExprKind::Assign(_) | ExprKind::AddressOf)
            && own_member(unit, expr.base().bare(), object).is_some_and(|it| it.of.is_pointer());
    });
    uses > members || moves_pointer
}

/// Whether a clause in force names storage inside `object`, of which GCC then maps no more.
fn names_part(unit: &Unit, region: &Stmt, around: &Around, object: SymbolId) -> bool {
    let mut items = region.own().items().chain(around.items());
    items.any(|(clause, item)| {
        clause.name.maps() && item.root() == Some(object) && is_inside(unit, item)
    })
}

/// Gives the declarations of the names by which `region` now reaches members of `object`.
fn name_members(
    context: &mut Context<'_>,
    region: &mut Stmt,
    around: &Around,
    object: SymbolId,
) -> Vec<Stmt> {
    let unit = &mut *context.unit;
    let is_in_parts = unit.name(object) == "this" && is_in_parts(unit, region, object);
    let takes_all = (is_in_parts || names_part(unit, region, around, object))
        && !needs_whole(unit, region, object);
    let (place, mut locals) = (region.own().span, IndexMap::<String, SymbolId>::new());
    let taken: Vec<_> = (region.declared().iter())
        .map(|&symbol| unit.name(symbol).to_owned())
        .collect();
    let mut stmts = Vec::new();
    rewrite(region, &mut |expr| {
        let Some(mut member) = own_member(unit, expr, object).cloned().filter(|member| {
            !member.attributes.contains(Attributes::OVERLAID)
                && (takes_all || member.attributes.contains(Attributes::INDIRECT))
        }) else {
            return false;
        };
        let name = member.name.clone();
        let local = *locals.entry(name.clone()).or_insert_with(|| {
            // `this->n` may stand beside another `n`.
            if taken.contains(&name) || unit.text(expr.span) != name {
                member.name = unit.fresh_name();
                member.shown_as = Some(name.clone());
            }
            let is_reference =
                !member.of.is_pointer() || member.attributes.contains(Attributes::INDIRECT);
            member.attributes.set(Attributes::INDIRECT, is_reference);
            member.attributes.insert(Attributes::MAPPED);
            let sign = if is_reference { "&" } else { "" };
            let declaration = format!("__typeof__({{}}) {sign}{} = {{}};", member.name);
            let whole = Expr::made(expr.kind.clone(), [Expr::variable(object)]);
            stmts.push(Stmt::verbatim(declaration, vec![whole; 2], place));
            if matches!(member.of, Type::Record(_)) {
                // A reference alone does not instantiate a template, and GCC maps only a complete class.
                stmts.push(Stmt::verbatim(
                    format!("(void)sizeof {};", member.name),
                    vec![],
                    place,
                ));
            }
            unit.symbols.push(member)
        });
        if unit.text(expr.span) == unit.name(local) {
            *expr = Expr::read(ExprKind::Variable(local), vec![], expr.span);
        } else {
            expr.replace(Expr::variable(local));
        }
        true
    });

    let survey = accesses::survey(context.facts(), std::slice::from_ref(region));
    let (unit, directive) = (&*context.unit, region.own_mut());
    for &local in locals.values() {
        let of = &unit.symbols[local].of;
        // Unlike other numbers, members are not private to the region.
        let needs_clause =
            of.is_arithmetic() || (!of.is_pointer() && directive.defaults_to("none"));
        if needs_clause && !directive.names(local) {
            let is_written = (survey.accesses.iter())
                .any(|access| access.is_write && access.root.is_none_or(|root| root == local));
            directive.add(Name::copying(is_written), Expr::variable(local));
        }
    }
    let names_whole = |item: &Expr| {
        regions::first_section(item)
            .map_or(item, Expr::base)
            .as_variable()
            == Some(object)
    };
    if is_in_parts && !takes_all && !directive.items().any(|(_, item)| names_whole(item)) {
        // If only a part is present, this stops the program. A search for `this` would settle for the part.
        let whole = slice(Expr::variable(object), Expr::integer(0), Expr::integer(1));
        directive.add(Name::Copy, whole);
    }
    stmts
}

/// Whether `item` is a section of a member whose type is not known, as that of a template's parameter is not.
fn is_untyped(unit: &Unit, item: &Expr) -> bool {
    matches!(&item.operands[..], [member, section] if section.kind == ExprKind::Slice
        && matches!(member.kind, ExprKind::Member(_) | ExprKind::Arrow(_))
        && unit.entity(member).is_none()
        && regions::is_cheap(member))
}

/// Reaches each such member by a pointer to its first element, which serves for a pointer and for an array.
fn point_at_untyped(unit: &mut Unit, mut region: Stmt) -> Stmt {
    let (place, mut stmts) = (region.own().span, Vec::new());
    let listed = region
        .own()
        .items()
        .filter(|(clause, _)| clause.name.maps());
    let untyped = listed.filter(|(_, item)| is_untyped(unit, item));
    for member in untyped
        .map(|(_, item)| item.base().clone())
        .collect::<Vec<_>>()
    {
        let name = unit.fresh_name();
        let declaration = format!("__typeof__(&({{}})[0]) {name} = {{}};");
        stmts.push(Stmt::verbatim(declaration, vec![member.clone(); 2], place));
        let of = Type::Pointer(Type::Unknown.into());
        let pointer = unit.symbols.push(Entity::new(name, of, Attributes::MAPPED));
        rewrite(&mut region, &mut |expr| {
            if expr.kind == ExprKind::Element && is_same(unit, expr.base(), &member) {
                expr.operands[0].replace(Expr::variable(pointer));
            }
            false
        });
    }
    preceded(region, stmts)
}

/// `stmt`, in a scope that starts with `declarations`.
pub fn preceded(stmt: Stmt, mut declarations: Vec<Stmt>) -> Stmt {
    let Some(place) = declarations.first().map(|first| first.span) else {
        return stmt;
    };
    declarations.push(stmt);
    Stmt::scope(vec![], declarations, place)
}

/// The reference of whose structure `item` is a member, or a part of one.
fn through_reference(unit: &Unit, item: &Expr) -> Option<SymbolId> {
    item.root().filter(|&root| {
        item.as_variable().is_none()
            && unit.has(root, Attributes::INDIRECT)
            && item.any(&|part| {
                matches!(part.kind, ExprKind::Member(_)) && part.base().as_variable() == Some(root)
            })
    })
}

fn point_at_structures(unit: &mut Unit, mut stmt: Stmt) -> Stmt {
    let Some(directive) = (stmt.directive.as_deref()).filter(|own| own.kind != Kind::Declare)
    else {
        return stmt;
    };
    let listed = (directive.items()).filter(|(clause, _)| clause.name.moves_data());
    let references: Variables = listed
        .filter(|(_, item)| {
            !is_untyped(unit, item) && (directive.kind.is_compute() || !is_inside(unit, item))
        })
        .filter_map(|(_, item)| through_reference(unit, item))
        .collect();
    let (place, mut stmts) = (directive.span, Vec::new());
    for &reference in &references {
        let (name, target) = (unit.fresh_name(), &unit.symbols[reference]);
        let declaration = format!(
            "__typeof__({0}) *{name} = __builtin_addressof({0});",
            target.name
        );
        let of = Type::Pointer(target.of.clone().into());
        let pointer = unit.symbols.push(Entity {
            declared_length: Some(Expr::integer(1)),
            ..Entity::new(name, of, Attributes::MAPPED | Attributes::GENERATED)
        });
        stmts.push(Stmt::verbatim(declaration, vec![], place));
        let pointer = || Expr::variable(pointer);
        let clauses = stmt.own_mut().clauses.iter_mut();
        for item in clauses.flat_map(|clause| &mut clause.arguments) {
            if item.as_variable() == Some(reference) {
                item.replace(pointer());
            }
        }
        let mut follow = |expr: &mut Expr| {
            let new = match &expr.kind {
                // A lambda's list of captures has the old name.
                ExprKind::Unparsed => return true,
                ExprKind::Member(name) if expr.base().as_variable() == Some(reference) => {
                    Expr::made(ExprKind::Arrow(name.clone()), [pointer()])
                }
                ExprKind::Variable(symbol) if *symbol == reference => {
                    Expr::made(ExprKind::Deref, [pointer()])
                }
                _ => return false,
            };
            expr.replace(new);
            true
        };
        if stmt.is_compute() {
            rewrite(&mut stmt, &mut follow);
        } else {
            let clauses = stmt.own_mut().clauses.iter_mut();
            (clauses.flat_map(|clause| &mut clause.arguments))
                .for_each(|it| it.rewrite(&mut follow));
        }
    }
    preceded(stmt, stmts)
}
