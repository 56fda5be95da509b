//! Gives each directive the one spelling that GCC takes, with the meaning that NVIDIA's compilers give it.

use super::Context;
use super::regions::{range, slice};
use crate::analysis::reductions::is_same;
use crate::analysis::scalars;
use crate::directive::{Clause, Directive, Kind, Name};
use crate::library;
use crate::model::{
    Attributes, Block, Expr, ExprKind, Operator, Procedure, Shape, Stmt, SymbolId, Unit, Variables,
};
use crate::write::text;

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    in_block(context, &mut procedure.body);
}

pub fn in_block(context: &mut Context<'_>, block: &mut Block) {
    visit(context, block, &mut Vec::new(), None);
}

/// `indexes` are those of the loops around the block, and `default` is from a `data` construct around it.
fn visit(
    context: &mut Context<'_>,
    block: &mut Block,
    indexes: &mut Vec<SymbolId>,
    default: Option<&Clause>,
) {
    block.replace_each(|mut stmt| {
        let outer = indexes.len();
        indexes.extend(stmt.as_loop().map(|counted| counted.counter.index));
        let mut own_default = None;
        if let Some(directive) = &mut stmt.directive {
            respell(context.unit, directive, indexes);
            match directive.kind {
                Kind::Data => own_default = directive.take(|name| name == Name::Default).pop(),
                kind if kind.is_compute() && !directive.has(Name::Default) => {
                    directive.clauses.extend(default.cloned())
                }
                _ => {}
            }
        }
        drop_pointless_private(context, &mut stmt, indexes);
        for block in &mut stmt.blocks {
            visit(context, block, indexes, own_default.as_ref().or(default));
        }
        indexes.truncate(outer);
        separate(context.unit, stmt)
    });
}

fn respell(unit: &Unit, directive: &mut Directive, indexes: &[SymbolId]) {
    let kind = directive.kind;
    // GCC's own tiling misses points. Whole nests on gangs and lanes do as well.
    if let Some(tile) = directive.take(|name| name == Name::Tile).pop() {
        directive.take(|name| name == Name::Collapse);
        directive.clauses.push(Clause::new(
            Name::Collapse,
            [Expr::integer(tile.arguments.len() as i64)],
        ));
    }
    if let Some(own) = directive.take(|name| name == Name::OnSelf).pop() {
        let stays = own
            .arguments
            .into_iter()
            .next()
            .unwrap_or(library::truth(unit, true));
        let conditions = directive
            .take(|name| name == Name::If)
            .into_iter()
            .flat_map(|clause| clause.arguments);
        let leaves = library::all(
            conditions.chain([Expr::made(ExprKind::Operation(Operator::Not), [stays])]),
        );
        directive
            .clauses
            .push(Clause::new(Name::If, Vec::from_iter(leaves)));
    }
    if kind == Kind::Atomic {
        directive.take(|name| name == Name::If);
    }
    let queues = |arguments: &mut Vec<Expr>| {
        arguments.iter_mut().for_each(|argument| {
            while matches!(argument.kind, ExprKind::Keyword(_))
                || (argument.kind == ExprKind::Other && argument.operands.len() == 2)
            {
                *argument = argument.operands.pop().unwrap_or_else(Expr::absent);
            }
        });
    };
    if kind == Kind::Wait {
        queues(&mut directive.arguments);
    }
    for clause in &mut directive.clauses {
        match clause.name {
            Name::Wait => queues(&mut clause.arguments),
            Name::Reduction | Name::Default | Name::DeviceType => {}
            _ => clause
                .modifiers
                .retain(|modifier| modifier == "zero" || modifier.starts_with("always")),
        }
        if clause.name.moves_data() || clause.name == Name::Private {
            clause
                .arguments
                .iter_mut()
                .for_each(|item| complete(unit, item, indexes, kind));
        }
    }
    // A named constant has no storage of its own. Where it is used, GCC makes it some.
    directive.take_items(|_, item| {
        item.root().is_some_and(|root| {
            unit.has(root, Attributes::CONSTANT)
                && (unit.is_fortran() || unit.symbols[root].of.is_scalar())
        })
    });
    merge_repeats(unit, directive);
}

/// Writes out the extent that NVIDIA's compilers give `item`.
fn complete(unit: &Unit, item: &mut Expr, indexes: &[SymbolId], kind: Kind) {
    if let Some(symbol) = item.as_variable() {
        let entity = &unit.symbols[symbol];
        let length = entity
            .declared_length
            .clone()
            .or((entity.name == "this" && !unit.is_fortran()).then(|| Expr::integer(1)));
        if let Some(length) = length {
            *item = slice(item.clone(), Expr::integer(0), length);
        }
        return;
    }
    let mut array = &*item;
    let mut subscripts = Vec::new();
    while array.kind == ExprKind::Element && (subscripts.is_empty() || !unit.is_fortran()) {
        subscripts.splice(..0, array.subscripts().iter().cloned());
        array = array.base();
    }
    let is_element =
        |subscript: &Expr| !matches!(subscript.kind, ExprKind::Range | ExprKind::Slice);
    let of = unit.type_of(array);
    if subscripts.is_empty()
        || !subscripts.iter().all(is_element)
        || !unit.type_of(item).is_arithmetic()
    {
        return;
    }
    // One past the end cannot be an element in C, and the whole array is the likelier meaning in Fortran.
    let mut dimension = &of;
    let is_declared_end = subscripts.iter().enumerate().all(|(position, subscript)| {
        let extent = dimension
            .extents()
            .get(if unit.is_fortran() { position } else { 0 })
            .cloned();
        dimension = if unit.is_fortran() {
            dimension
        } else {
            dimension.element()
        };
        let end = subscript.as_integer().map_or_else(
            || text(unit, subscript).to_ascii_lowercase(),
            |value| (value - i64::from(!unit.is_fortran())).to_string(),
        );
        extent.and_then(|extent| extent.upper) == Some(end)
    });
    let is_counted = subscripts
        .iter()
        .any(|subscript| indexes.iter().any(|&index| subscript.mentions(index)));
    let is_literal = subscripts
        .iter()
        .all(|subscript| subscript.as_integer().is_some());
    let is_in_bounds = is_literal
        && (of.shape() == Some(Shape::Fixed)
            || subscripts
                .iter()
                .all(|subscript| subscript.as_integer() < Some(2)));
    let may_be_element = matches!(kind, Kind::Update | Kind::EnterData | Kind::ExitData);
    if is_counted || (!is_declared_end && (is_in_bounds || (may_be_element && is_literal))) {
        return;
    }
    if unit.is_fortran() && (is_declared_end || kind != Kind::Update) {
        *item = array.clone().element(
            subscripts
                .into_iter()
                .map(|last| range(Expr::absent(), last)),
        );
    } else if !unit.is_fortran() {
        *item = subscripts.into_iter().fold(array.clone(), |whole, length| {
            slice(whole, Expr::integer(0), length)
        });
    }
}

/// Keeps one clause for a variable that has several, which does all that they would.
fn merge_repeats(unit: &Unit, directive: &mut Directive) {
    let merges = |name: Name| name.maps() || name == Name::Delete;
    let mut seen: Vec<(Name, Expr)> = Vec::new();
    let mut by_root = rustc_hash::FxHashMap::<_, Vec<usize>>::default();
    let mut renamed = Vec::new();
    let is_update = directive.kind == Kind::Update;
    directive.take_items(|clause, item| {
        let same_root = by_root.entry(item.root()).or_default();
        let is_repeat = |&&earlier: &&usize| {
            let (name, other) = &seen[earlier];
            let is_whole =
                |item: &Expr| item.as_variable().is_some() && unit.type_of(item).shape().is_some();
            (*name == clause.name || (merges(*name) && merges(clause.name)))
                && (is_same(unit, item, other)
                    || (!is_update && is_whole(other) && item.kind == ExprKind::Element))
        };
        let Some(&earlier) = same_root.iter().find(is_repeat) else {
            same_root.push(seen.len());
            seen.push((clause.name, item.clone()));
            return false;
        };
        let rank = |name| {
            [
                Name::NoCreate,
                Name::Present,
                Name::Delete,
                Name::Create,
                Name::Copyin,
                Name::Copyout,
                Name::Copy,
            ]
            .iter()
            .position(|&known| known == name)
        };
        let merged = match (seen[earlier].0, clause.name) {
            (Name::Copyin, Name::Copyout) | (Name::Copyout, Name::Copyin) => Name::Copy,
            (one, other) => std::cmp::max_by_key(other, one, |&name| rank(name)),
        };
        if merged != std::mem::replace(&mut seen[earlier].0, merged) {
            renamed.push(earlier);
        }
        true
    });
    for (name, item) in renamed.into_iter().map(|index| &seen[index]) {
        directive.take_items(|clause, other| merges(clause.name) && is_same(unit, item, other));
        directive.add(*name, item.clone());
    }
    // A private copy is all that a region sees of a variable.
    let reduced: Vec<_> = directive
        .listed(Name::Reduction)
        .chain(directive.listed(Name::Firstprivate))
        .collect();
    directive.take_items(|clause, item| {
        clause.name == Name::Private && item.root().is_some_and(|root| reduced.contains(&root))
    });
}

/// A private scalar that the code never sets, such as an outer loop's index, is meant to keep its value.
fn drop_pointless_private(context: &Context<'_>, stmt: &mut Stmt, indexes: &[SymbolId]) {
    if !stmt
        .directive
        .as_ref()
        .is_some_and(|directive| directive.has(Name::Private))
    {
        return;
    }
    let (unit, flow) = (
        &*context.unit,
        scalars::flow(context.facts(), &stmt.blocks[0].stmts),
    );
    let own = stmt.as_loop().map(|counted| counted.counter.index);
    let is_pointless = |symbol: SymbolId| {
        let is_unset = flow.exposed.contains(&symbol) && !flow.written.contains(&symbol);
        Some(symbol) != own
            && unit.is_scalar(symbol)
            && (is_unset || (indexes.contains(&symbol) && !flow.written.contains(&symbol)))
    };
    stmt.own_mut().take_items(|clause, item| {
        clause.name == Name::Private && item.as_variable().is_some_and(is_pointless)
    });
}

/// Takes out each whole structure that is named beside its members, where GCC rejects that.
fn take_parents(unit: &Unit, directive: &mut Directive) -> Option<Vec<Clause>> {
    let has_member = |item: &Expr| {
        item.any(&|part| matches!(part.kind, ExprKind::Member(_)) && part.root() == item.root())
    };
    // A pointer is attached before its `data` construct starts, so its structure must be there already.
    let has_arrow = |root| {
        (directive.items()).any(|(_, item)| {
            item.root() == Some(root)
                && item.kind == ExprKind::Element
                && matches!(item.base().kind, ExprKind::Arrow(_))
        })
    };
    let pointee = |item: &Expr| item.base().as_variable();
    let pointed: Variables = (directive.items())
        .filter(|(_, item)| directive.kind == Kind::Data && item.kind == ExprKind::Element)
        .filter_map(|(_, item)| pointee(item).filter(|&root| has_arrow(root)))
        .collect();
    let (mut parents, mut with_members) = (Variables::default(), Variables::default());
    let is_listed = |name: Name| name.moves_data() || name == Name::Attach || name == Name::Detach;
    for (_, item) in directive
        .items()
        .filter(|(clause, _)| is_listed(clause.name))
    {
        match item.as_variable() {
            // C's compiler takes them if the structure comes first, but not on a compute construct.
            Some(whole)
                if unit.is_fortran()
                    || directive.kind.is_compute()
                    || with_members.contains(&whole) =>
            {
                parents.extend([whole])
            }
            _ => with_members.extend(item.root().filter(|_| has_member(item))),
        }
    }
    let is_parent = |symbol| parents.contains(&symbol) && with_members.contains(&symbol);
    let can_split = directive.kind != Kind::Declare && directive.kind != Kind::HostData;
    let taken = directive.take_items(|clause, item| {
        let is_pointed = item.kind == ExprKind::Element
            && pointee(item).is_some_and(|root| pointed.contains(&root));
        can_split
            && is_listed(clause.name)
            && (is_pointed || item.as_variable().is_some_and(is_parent))
    });
    (!taken.is_empty()).then_some(taken)
}

/// Makes directives of their own of the clauses that GCC does not take where they are.
fn separate(unit: &Unit, mut stmt: Stmt) -> Vec<Stmt> {
    let Some(directive) = stmt.directive.as_deref_mut() else {
        return vec![stmt];
    };
    let (kind, place) = (directive.kind, directive.span);
    let lists_nothing = directive.items().next().is_none();
    match kind {
        // It is only a hint, which GCC does not use.
        Kind::Cache => return vec![],
        Kind::Declare | Kind::Update | Kind::EnterData | Kind::ExitData if lists_nothing => {
            return vec![];
        }
        Kind::Wait if let Some(mut condition) = directive.take(|name| name == Name::If).pop() => {
            return vec![Stmt::when(condition.arguments.remove(0), vec![stmt], place)];
        }
        _ => {}
    }
    let shared: Vec<_> = (directive
        .clauses
        .iter()
        .filter(|clause| {
            matches!(
                clause.name,
                Name::If | Name::Async | Name::IfPresent | Name::Finalize
            )
        })
        .cloned())
    .collect();
    let alone = |kind, clauses: Vec<Clause>| {
        (!clauses.is_empty()).then(|| {
            Stmt::standalone(Directive::new(
                kind,
                [clauses, shared.clone()].concat(),
                place,
            ))
        })
    };
    if let Some(parents) = take_parents(unit, directive) {
        let around = |clauses: Vec<Clause>, inner| {
            Stmt::construct(
                Directive::new(Kind::Data, [clauses, shared.clone()].concat(), place),
                inner,
            )
        };
        if kind.is_compute() {
            let roots: Vec<_> = parents
                .iter()
                .filter_map(|clause| clause.arguments[0].root())
                .collect();
            let members = directive.take_items(|clause, item| {
                clause.name.is_data() && item.root().is_some_and(|root| roots.contains(&root))
            });
            return vec![around(parents, vec![around(members, separate(unit, stmt))])];
        }
        let members = separate(unit, stmt);
        return match kind {
            Kind::Data => vec![around(parents, members)],
            Kind::ExitData => members.into_iter().chain(alone(kind, parents)).collect(),
            _ => alone(kind, parents).into_iter().chain(members).collect(),
        };
    }
    if kind.is_construct() {
        // PGI's `updatein` and `updateout`, and the `always` of OpenACC 3.4.
        let mut updates =
            [Name::Device, Name::Host].map(|name| directive.take(|other| other == name));
        for clause in directive
            .clauses
            .iter_mut()
            .filter(|clause| clause.name.maps())
        {
            let ways = [
                (Name::Device, Name::Copyout, "alwaysin"),
                (Name::Host, Name::Copyin, "alwaysout"),
            ];
            for (found, (name, other_way, modifier)) in updates.iter_mut().zip(ways) {
                if clause.has_modifier(modifier)
                    || (clause.has_modifier("always") && clause.name != other_way)
                {
                    found.extend([
                        Clause::new(name, clause.arguments.clone()),
                        Clause::new(Name::IfPresent, []),
                    ]);
                }
            }
            clause.modifiers.retain(|modifier| modifier == "zero");
        }
        let [before, after] = updates.map(|clauses| alone(Kind::Update, clauses));
        return before.into_iter().chain([stmt]).chain(after).collect();
    }
    // gfortran takes one section of an array in each directive.
    let mut stmts = Vec::new();
    let repeats_root = |directive: &mut Directive| {
        let mut roots = Vec::new();
        directive.take_items(|_, item| {
            let root = item
                .operands
                .first()
                .unwrap_or(item)
                .as_variable()
                .filter(|_| matches!(item.kind, ExprKind::Element | ExprKind::Variable(_)));
            let is_repeat = root.is_some() && roots.contains(&root);
            roots.push(root);
            is_repeat
        })
    };
    if unit.is_fortran() && matches!(kind, Kind::Update | Kind::EnterData | Kind::ExitData) {
        stmts.extend(
            repeats_root(directive)
                .into_iter()
                .filter_map(|clause| alone(kind, vec![clause])),
        );
    }
    stmts.insert(0, stmt);
    stmts
}
