//! Has the library carry out the data clauses that GCC rejects, drops or gets wrong.
//!
//! These are sections with gaps, the rows of a pointer to pointers, `zero:`, pointers with no extent,
//! `update` of a `declare` variable, and `async` on a `data` construct.

use super::Context;
use super::gaps::{has_stride, may_have_gaps};
use super::lookups::first_element;
use super::pointers::{self, Request};
use super::regions::{self, Prelude};
use crate::analysis::extents::Bounds;
use crate::directive::{Clause, Directive, Kind, Name};
use crate::library::{self, Function};
use crate::model::{Attributes, Expr, ExprKind, Operator, Procedure, Shape, Stmt, Type, Unit};
use crate::protocol::{
    COMPUTE, COPY_IN, COPY_OUT, DEEPEST_ROWS, ENTER, EXIT, FINALIZE, FOLLOWED, IF_PRESENT,
    REQUIRED, UPDATE, ZERO,
};
use crate::write::text;

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    procedure
        .body
        .replace_all(&mut |stmt| match stmt.directive_kind() {
            Some(kind)
                if kind.is_compute()
                    || matches!(
                        kind,
                        Kind::Data | Kind::EnterData | Kind::ExitData | Kind::Update
                    ) =>
            {
                vec![rewrite(context, stmt)]
            }
            _ => vec![stmt],
        });
}

/// The pointer that a C item starts from, and each section that is taken through a pointer after it.
fn levels<'a>(unit: &Unit, item: &'a Expr) -> (&'a Expr, Vec<&'a Expr>) {
    if item.kind != ExprKind::Element || item.subscripts()[0].kind != ExprKind::Slice {
        return (item, Vec::new());
    }
    let (start, mut found) = levels(unit, item.base());
    if found.is_empty() || unit.type_of(item.base()).is_pointer() {
        found.push(item);
    }
    (start, found)
}

fn needs_library(unit: &Unit, kind: Kind, clause: &Clause, item: &Expr) -> bool {
    let is_dropped = kind == Kind::Update && is_dropped_by_gcc(unit, item);
    let is_special = clause.has_modifier("zero") || is_dropped;
    if !clause.name.moves_data() {
        return false;
    }
    if !unit.is_fortran() {
        let (start, levels) = levels(unit, item);
        return levels.len() > 1
            || (is_special
                && !(is_dropped && !levels.is_empty() && unit.type_of(start).is_pointer()));
    }
    let array = if item.kind == ExprKind::Element {
        item.base()
    } else {
        item
    };
    let is_loose = unit.type_of(array).shape() == Some(Shape::Assumed);
    // GCC attaches a component or a pointer as it maps it, and may copy gaps in that are never copied out.
    let is_attached = kind != Kind::Update
        && (array.is_selection() && unit.rank(array.base()) == Some(0)
            || unit.entity(array).is_some_and(|entity| {
                entity
                    .attributes
                    .intersects(Attributes::INDIRECT | Attributes::DECLARED)
            }));
    let writes_gaps = matches!(
        clause.name,
        Name::Copy | Name::Copyout | Name::Host | Name::Device
    );
    (is_special && unit.type_of(item).scalar().is_arithmetic())
        || (may_have_gaps(unit, item)
            && clause.name != Name::NoCreate
            && (has_stride(item)
                || (!is_attached && (is_loose || writes_gaps || array.is_selection()))))
}

/// Whether GCC would leave `item` out of an `update`.
fn is_dropped_by_gcc(unit: &Unit, item: &Expr) -> bool {
    item.root().is_some_and(|root| {
        unit.has(root, Attributes::DECLARED)
            && !unit.has(root, Attributes::ALLOCATABLE | Attributes::INDIRECT)
    })
}

fn action(directive: &Directive, clause: &Clause) -> i32 {
    let flag = |is_set: bool, flag: i32| if is_set { flag } else { 0 };
    let what = match clause.name {
        Name::Copy => COPY_IN | COPY_OUT,
        Name::Copyin | Name::Device => COPY_IN,
        Name::Copyout | Name::Host => COPY_OUT,
        Name::Present => REQUIRED,
        Name::NoCreate => IF_PRESENT,
        _ => 0,
    };
    let when = match directive.kind {
        Kind::EnterData => ENTER,
        Kind::ExitData => EXIT | flag(directive.has(Name::Finalize), FINALIZE),
        Kind::Update => {
            UPDATE
                | if directive.has(Name::IfPresent) {
                    IF_PRESENT
                } else {
                    REQUIRED
                }
        }
        kind => flag(kind.is_compute(), COMPUTE),
    };
    what | when | flag(clause.has_modifier("zero"), ZERO)
}

/// The arguments of `acc_rs_rows` that describe a C item.
fn rows(unit: &Unit, item: &Expr) -> Result<Vec<Expr>, String> {
    let (start, levels) = levels(unit, item);
    if levels.is_empty() {
        let whole = [
            Expr::made(ExprKind::AddressOf, [item.clone()]),
            Expr::integer(1),
            Expr::integer(0),
            Expr::integer(1),
        ];
        return Ok([
            &whole[..],
            &vec![Expr::integer(0); 2 * DEEPEST_ROWS - 2],
            &[Expr::template("sizeof ({})", [item.clone()])],
        ]
        .concat());
    }
    if levels.len() > DEEPEST_ROWS {
        return Err(format!(
            "has more than {DEEPEST_ROWS} levels of pointers. Map the outer levels in a loop"
        ));
    }
    let (mut arguments, mut element) = (
        vec![start.clone(), Expr::integer(levels.len() as i64)],
        start.clone(),
    );
    for level in &levels {
        let [first, length] = [0, 1].map(|part| level.subscripts()[0].operands[part].clone());
        let first = if first.is_absent() {
            Expr::integer(0)
        } else {
            first
        };
        let length = match length.is_absent() {
            false => length,
            true if unit.type_of(level.base()).is_pointer() => {
                return Err("needs a length for each pointer, as in `rows[0:m][0:n]`".to_owned());
            }
            true => Expr::template(
                "(sizeof ({}) / sizeof *({}) - ({}))",
                [element.clone(), element.clone(), first.clone()],
            ),
        };
        arguments.extend([first, length]);
        element = element.element([Expr::integer(0)]);
    }
    arguments.resize(2 + 2 * DEEPEST_ROWS, Expr::integer(0));
    arguments.push(Expr::template("sizeof ({})", [element]));
    Ok(arguments)
}

/// A bare pointer that leaves the device, or is updated, stands for all that is present from there on.
fn give_extents(unit: &Unit, directive: &mut Directive) {
    let items = directive
        .clauses
        .iter_mut()
        .filter(|clause| clause.name.moves_data())
        .flat_map(|clause| &mut clause.arguments);
    let is_sized = |item: &&mut Expr| {
        let has_copy = item.root().is_some_and(|root| {
            item.as_variable().is_some()
                && unit.has(root, Attributes::DECLARED | Attributes::ENTERED)
        });
        pointers::is_bare(unit, item) && *unit.type_of(item).element() != Type::Unknown && !has_copy
    };
    for item in items.filter(is_sized) {
        let length =
            Function::Extent.call([item.clone(), Expr::template("sizeof *({})", [item.clone()])]);
        *item = regions::slice(item.clone(), Expr::integer(0), length);
    }
}

fn rewrite(context: &mut Context<'_>, mut stmt: Stmt) -> Stmt {
    let unit = &mut *context.unit;
    let directive = stmt.own_mut();
    let (kind, place) = (directive.kind, directive.span);
    if matches!(kind, Kind::ExitData | Kind::Update) {
        give_extents(unit, directive);
    }
    let special = directive.take_items(|clause, item| needs_library(unit, kind, clause, item));
    let targets = directive
        .take_items(|clause, item| kind == Kind::Data && is_pointers_target(unit, clause, item));
    directive
        .clauses
        .iter_mut()
        .for_each(|clause| clause.modifiers.retain(|modifier| modifier != "zero"));
    let is_queued = kind == Kind::Data && (directive.has(Name::Async) || directive.has(Name::Wait));
    // A whole variable of a derived type cannot be passed to the library, which must then infer it.
    let is_lost =
        |(_, item): (_, &Expr)| item.as_variable().is_some() && is_dropped_by_gcc(unit, item);
    let is_whole_update = kind == Kind::Update
        && directive.items().next().is_some()
        && !directive.items().any(is_lost);
    if special.is_empty() && targets.is_empty() && !is_queued && !is_whole_update {
        return stmt;
    }
    let is_repeated = !special.is_empty() || kind != Kind::Update;
    let mut prelude = if is_repeated {
        Prelude::of(unit, directive)
    } else {
        Prelude::default()
    };
    let (queue, is_held) = (
        library::queue(unit, directive),
        kind.is_construct() && !(special.is_empty() && targets.is_empty()),
    );
    for clause in special {
        let (item, how) = (
            &clause.arguments[0],
            [
                Expr::integer(action(directive, &clause).into()),
                queue.clone(),
            ],
        );
        let (function, what) = match unit.is_fortran() {
            true => (Function::Section, Ok(vec![item.clone()])),
            false => (Function::Rows, rows(unit, item)),
        };
        match what {
            Ok(what) => prelude
                .stmts
                .push(function.statement([what, how.into()].concat(), place)),
            Err(problem) => context
                .messages
                .error(place, format!("`{}` {problem}", text(unit, item))),
        }
        if kind.is_compute() {
            let (name, lookup) = lookup(unit, item);
            directive.add(name, lookup);
        }
    }
    // Even beside managed memory, a section may be of the stack.
    let is_wanted = |clause: &&Clause| {
        !context.options.has_managed_memory || !pointers::is_bare(unit, &clause.arguments[0])
    };
    for clause in targets.iter().filter(is_wanted) {
        let calls = target_request(unit, directive, clause)
            .map(|request| request.call(unit, queue.clone(), place));
        prelude
            .stmts
            .extend(calls.map(|call| Stmt::evaluate(call, place)));
    }
    prelude
        .stmts
        .extend(is_held.then(|| Function::Begin.statement([queue.clone()], place)));
    let end = is_held.then(|| Function::End.statement([], place));
    let has_items = directive.items().next().is_some();
    if kind == Kind::Data && has_items && !directive.take(|name| name == Name::Async).is_empty() {
        prelude
            .stmts
            .push(Function::DataQueue.statement([queue], place));
    }
    prelude
        .stmts
        .extend(is_whole_update.then(|| Function::WholeUpdate.statement([], place)));
    let rest = match kind {
        _ if has_items || kind.is_compute() => vec![stmt],
        Kind::Data => stmt.blocks.remove(0).stmts,
        _ => Vec::new(),
    };
    prelude.before(rest.into_iter().chain(end))
}

/// The clause by which a kernel finds an item that the library has mapped.
fn lookup(unit: &Unit, item: &Expr) -> (Name, Expr) {
    let (start, levels) = levels(unit, item);
    match levels.first() {
        Some(first) if unit.type_of(start).is_pointer() => (
            Name::Present,
            regions::slice(
                start.clone(),
                first_element(unit, first).subscripts()[0].base().clone(),
                Expr::integer(0),
            ),
        ),
        Some(first) => (Name::NoCreate, first_element(unit, first)),
        None if item.is_selection() && unit.is_fortran() && item.kind != ExprKind::Element => {
            (Name::NoCreate, first_element(unit, item.base()))
        }
        None => (Name::NoCreate, first_element(unit, item)),
    }
}

/// Whether an item of a `data` construct is a bare pointer in `present`, or a section like `p->a[0:n]`, on which GCC crashes.
fn is_pointers_target(unit: &Unit, clause: &Clause, item: &Expr) -> bool {
    let (start, levels) = levels(unit, item);
    let is_through_pointer = start.any(&|part| matches!(part.kind, ExprKind::Arrow(_)));
    match levels[..] {
        _ if item
            .root()
            .is_some_and(|root| unit.has(root, Attributes::DECLARED)) =>
        {
            false
        }
        [] => clause.name == Name::Present && pointers::is_bare(unit, item),
        [level] => {
            clause.name.maps()
                && is_through_pointer
                && unit.type_of(start).is_pointer()
                && !level.subscripts()[0].operands[1].is_absent()
        }
        _ => false,
    }
}

/// What to ask the library for such an item, unless its target has no size.
fn target_request(unit: &Unit, directive: &Directive, clause: &Clause) -> Option<Request> {
    let (pointer, levels) = levels(unit, &clause.arguments[0]);
    let bounds = match levels.first() {
        None if *unit.type_of(pointer).element() == Type::Unknown => return None,
        None => Bounds::unknown(),
        Some(level) => {
            let first = first_element(unit, level).subscripts()[0].base().clone();
            let end = first
                .clone()
                .apply(Operator::Add, level.subscripts()[0].operands[1].clone());
            Bounds { first, end }
        }
    };
    let is_checked = if clause.name == Name::Present {
        FOLLOWED
    } else {
        0
    };
    Some(Request {
        pointer: pointer.clone(),
        bounds,
        action: action(directive, clause) | is_checked,
    })
}
