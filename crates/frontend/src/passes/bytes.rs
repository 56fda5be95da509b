//! Maps as bytes the objects of a C++ class that has a static member, which GCC refuses to map.
//!
//! A static member is not in the object, so the same storage moves. A region casts the bytes back to their class.

use super::Context;
use super::objects::{preceded, rewrite};
use super::regions::slice;
use crate::directive::{Clause, Kind, Name};
use crate::model::{
    Attributes, Entity, Expr, ExprKind, Procedure, Stmt, SymbolId, Type, Unit, Variables,
};

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    if !context.unit.unmappable.is_empty() {
        (procedure.body).replace_all(&mut |stmt| vec![respell(context.unit, stmt)]);
    }
}

fn is_unmappable(unit: &Unit, of: &Type) -> bool {
    matches!(of.scalar(), Type::Record(name) if unit.unmappable.contains(name))
}

/// The variable that `item` names whole, or of which it is a section.
fn variable_of(item: &Expr) -> Option<SymbolId> {
    match item.kind {
        ExprKind::Element => item.base().as_variable(),
        _ => item.as_variable(),
    }
}

/// Names in a clause each such object that `region` would have GCC map unasked.
fn add_implied(unit: &Unit, region: &mut Stmt) {
    let mut own = region.declared();
    region.walk(&mut |stmt| {
        let items = stmt.directive.iter().flat_map(|own| own.items());
        own.extend(items.filter_map(|(_, item)| item.root()));
    });
    for symbol in region.variables().difference(&own) {
        let entity = &unit.symbols[*symbol];
        let is_left = Attributes::DECLARED | Attributes::UNNAMEABLE | Attributes::CONSTANT;
        if is_unmappable(unit, &entity.of) && !entity.attributes.intersects(is_left) {
            let name = match region.own().defaults_to("present") {
                true => Name::Present,
                false => Name::copying(!entity.attributes.contains(Attributes::READ_ONLY)),
            };
            region.own_mut().add(name, Expr::variable(*symbol));
        }
    }
}

/// GCC maps the last item first. It cannot see that the bytes are the object, and a newer one
/// would map a member pointer by itself before them.
fn put_last(clauses: &mut [Clause], is_object: impl Fn(&Expr) -> bool) {
    let Some(last) = clauses.iter().rposition(|clause| clause.name.moves_data()) else {
        return;
    };
    for clause in clauses.iter_mut().filter(|clause| clause.name.moves_data()) {
        clause.arguments.sort_by_key(&is_object);
    }
    clauses[..=last]
        .sort_by_key(|clause| clause.name.moves_data() && clause.arguments.iter().any(&is_object));
}

fn respell(unit: &mut Unit, mut stmt: Stmt) -> Stmt {
    if stmt
        .directive_kind()
        .is_none_or(|kind| kind == Kind::Declare)
    {
        return stmt;
    }
    if stmt.is_compute() {
        add_implied(unit, &mut stmt);
    }
    let (place, mut declarations, mut casts) = (stmt.own().span, Vec::new(), Vec::new());
    // A cast of a pointer cannot be assigned to.
    let mut moved = Variables::default();
    if stmt.is_compute() {
        stmt.walk_exprs(&mut |expr| {
            if matches!(expr.kind, ExprKind::Assign(_) | ExprKind::AddressOf) {
                moved.extend(
                    expr.base()
                        .as_variable()
                        .filter(|&it| unit.symbols[it].of.is_pointer()),
                );
            }
        });
    }
    let as_bytes = |unit: &Unit, item: &Expr| {
        variable_of(item)
            .filter(|it| !moved.contains(it) && is_unmappable(unit, &unit.type_of(item)))
    };
    put_last(&mut stmt.own_mut().clauses, |item| {
        as_bytes(unit, item).is_some()
    });
    let clauses = (stmt.own_mut().clauses.iter_mut()).filter(|clause| clause.name.moves_data());
    for item in clauses.flat_map(|clause| &mut clause.arguments) {
        let Some(variable) = as_bytes(unit, item) else {
            continue;
        };
        let is_section = item.kind == ExprKind::Element;
        let (class, bytes, name) = (unit.fresh_name(), unit.fresh_name(), unit.name(variable));
        let first = if is_section {
            format!("{name}[0]")
        } else {
            name.to_owned()
        };
        let declaration = format!(
            "typedef __typeof__({first}) {class}; \
             char (*{bytes})[sizeof ({class})] = (char (*)[sizeof ({class})])__builtin_addressof({first});"
        );
        declarations.push(Stmt::verbatim(declaration, vec![], place));
        let of = Type::Pointer(Type::Unknown.into());
        let bytes = Expr::variable(unit.symbols.push(Entity::new(
            bytes,
            of,
            Attributes::GENERATED,
        )));
        let star = if is_section { "" } else { "*" };
        casts.push((
            variable,
            Expr::template(format!("({star}({class} *){{}})"), [bytes.clone()]),
        ));
        item.replace(match is_section {
            true => bytes.element(item.subscripts().to_vec()),
            false => slice(bytes, Expr::integer(0), Expr::integer(1)),
        });
    }
    for (variable, cast) in casts
        .iter()
        .filter(|_| stmt.is_compute())
        .collect::<Vec<_>>()
    {
        for inner in &mut stmt.blocks[0].stmts {
            rewrite(inner, &mut |expr| cast_back(expr, *variable, cast));
        }
    }
    preceded(stmt, declarations)
}

fn cast_back(expr: &mut Expr, variable: SymbolId, cast: &Expr) -> bool {
    let is_it = |expr: &Expr| expr.kind == ExprKind::Variable(variable);
    if is_it(expr) {
        expr.replace(cast.clone());
        return true;
    }
    // The source leaves out `this->`.
    let is_implied =
        !expr.is_made && (expr.operands.first()).is_some_and(|it| is_it(it) && it.span.is_empty());
    if is_implied {
        (expr.operands[1..].iter_mut())
            .for_each(|it| it.rewrite(&mut |it| cast_back(it, variable, cast)));
        expr.replace_with(|member| Expr::template("{}->{}", [cast.clone(), member]));
    }
    is_implied
}
