//! What the passes share for working on regions and the data constructs around them.

use super::Context;
use crate::directive::{Clause, Directive, Kind, Name};
use crate::library;
use crate::model::{Attributes, Block, Expr, ExprKind, Stmt, SymbolId, Type, Unit};

/// The directives whose data clauses are in force: `declare`, and the `data` constructs around a place.
#[derive(Default)]
pub struct Around(Vec<Directive>);

impl Around {
    /// What they list, from the innermost.
    pub fn items(&self) -> impl Iterator<Item = (&Clause, &Expr)> {
        self.0.iter().rev().flat_map(Directive::items)
    }

    /// The innermost data clause that names `symbol`, and how.
    pub fn item(&self, symbol: SymbolId) -> Option<(&Clause, &Expr)> {
        self.items()
            .filter(|(clause, _)| !matches!(clause.name, Name::Attach | Name::Link))
            .find(|(_, item)| item.root() == Some(symbol))
    }

    /// Whether a `data` construct is sure to have made all of `symbol` present.
    pub fn holds_whole(&self, symbol: SymbolId) -> bool {
        let is_sure =
            |directive: &&Directive| directive.kind == Kind::Data && !directive.has(Name::If);
        (self.0.iter().filter(is_sure).flat_map(Directive::items)).any(|(clause, item)| {
            matches!(
                clause.name,
                Name::Copy | Name::Copyin | Name::Copyout | Name::Create
            ) && item.as_variable() == Some(symbol)
        })
    }

    pub fn names(&self, symbol: SymbolId) -> bool {
        self.item(symbol).is_some()
    }
}

/// Puts in the place of each compute construct in `block` what `change` gives for it.
pub fn replace(block: &mut Block, change: &mut impl FnMut(Stmt, &Around) -> Stmt) {
    fn visit(
        block: &mut Block,
        around: &mut Around,
        change: &mut impl FnMut(Stmt, &Around) -> Stmt,
    ) {
        let outer = around.0.len();
        for stmt in &mut block.stmts {
            let before = around.0.len();
            match stmt.directive.as_deref() {
                Some(directive) if directive.kind.is_compute() => {
                    *stmt = change(stmt.take(), around);
                    continue;
                }
                Some(directive) if matches!(directive.kind, Kind::Data | Kind::Declare) => {
                    around.0.push(directive.clone())
                }
                _ => {}
            }
            stmt.blocks
                .iter_mut()
                .for_each(|block| visit(block, around, change));
            if stmt.directive_kind() != Some(Kind::Declare) {
                around.0.truncate(before);
            }
        }
        around.0.truncate(outer);
    }
    visit(block, &mut Around::default(), change);
}

impl Stmt {
    /// The directive of a construct, or of a statement that is one.
    pub(super) fn own(&self) -> &Directive {
        self.directive
            .as_ref()
            .expect("it was chosen for its directive")
    }

    pub(super) fn own_mut(&mut self) -> &mut Directive {
        self.directive
            .as_mut()
            .expect("it was chosen for its directive")
    }
}

/// Statements that come before a directive, and the variables that they set.
#[derive(Default)]
pub struct Prelude {
    pub variables: Vec<SymbolId>,
    pub stmts: Vec<Stmt>,
}

impl Prelude {
    /// Makes `directive` fit to be repeated: `if` and `async` are evaluated here, and `wait` is carried out.
    pub fn of(unit: &mut Unit, directive: &mut Directive) -> Self {
        let (mut prelude, place) = (Self::default(), directive.span);
        for clause in &mut directive.clauses {
            let is_settled = |value: &&mut Expr| {
                value.as_integer().is_some()
                    || value.as_variable().is_some_and(|symbol| {
                        unit.has(symbol, Attributes::GENERATED | Attributes::CONSTANT)
                    })
            };
            let Some(value) = clause
                .arguments
                .first_mut()
                .filter(|value| !is_settled(value))
            else {
                continue;
            };
            let (of, converted) = match clause.name {
                Name::If if unit.is_fortran() => (Type::Logical(4), value.clone()),
                Name::If => (Type::Logical(4), Expr::template("!!({})", [value.clone()])),
                Name::Async => (Type::Integer(4), library::convert(unit, value.clone(), 4)),
                _ => continue,
            };
            let variable = unit.temporary(of, crate::model::Declaration::OfItsType);
            *value = Expr::variable(variable);
            prelude.variables.push(variable);
            prelude
                .stmts
                .push(Stmt::assign(value.clone(), converted, place));
        }
        for wait in directive.take(|name| name == Name::Wait) {
            let mut alone = Directive::new(
                Kind::Wait,
                Vec::from_iter(directive.clause(Name::Async).cloned()),
                place,
            );
            alone.arguments = wait.arguments;
            prelude.stmts.push(Stmt::standalone(alone));
        }
        prelude
    }

    /// These statements and then `rest`, as one.
    pub fn before(mut self, rest: impl IntoIterator<Item = Stmt>) -> Stmt {
        self.stmts.extend(rest);
        match &mut self.stmts[..] {
            [only] if self.variables.is_empty() => only.take(),
            stmts => {
                let place = stmts.first().map(|first| first.span).unwrap_or_default();
                Stmt::scope(self.variables, self.stmts, place)
            }
        }
    }
}

/// Whether `item` has no extent, and only finds a pointer's target on the device.
pub fn is_lookup(item: &Expr) -> bool {
    let section = item
        .operands
        .get(1)
        .filter(|section| item.kind == ExprKind::Element && section.kind == ExprKind::Slice);
    section.is_some_and(|section| section.operands[1].as_integer() == Some(0))
}

/// For an item that is a variable with subscripts and no member, the part with its first brackets.
pub fn first_section(item: &Expr) -> Option<&Expr> {
    (item.kind == ExprKind::Element).then_some(())?;
    if item.base().as_variable().is_some() {
        Some(item)
    } else {
        first_section(item.base())
    }
}

/// `pointer[start:length]`.
pub fn slice(pointer: Expr, start: Expr, length: Expr) -> Expr {
    pointer.element([Expr::made(ExprKind::Slice, [start, length])])
}

/// `lower:upper` in Fortran.
pub fn range(lower: Expr, upper: Expr) -> Expr {
    Expr::made(ExprKind::Range, [lower, upper, Expr::absent()])
}

/// Moves the data clauses of `region` to a `data` construct, around what `build` then makes of it.
pub fn enclose(
    context: &mut Context<'_>,
    mut region: Stmt,
    implied: Vec<Clause>,
    build: impl FnOnce(&mut Context<'_>, Stmt) -> Vec<Stmt>,
) -> Stmt {
    let directive = region.own_mut();
    let prelude = Prelude::of(context.unit, directive);
    let mut data = Directive::new(Kind::Data, [], directive.span);
    let is_bare_pointer =
        |item: &Expr| context.unit.type_of(item).is_pointer() && item.kind != ExprKind::Element;
    data.clauses = directive.take_items(|clause, item| {
        (clause.name.maps()
            && !is_lookup(item)
            && !(clause.name == Name::Present && is_bare_pointer(item)))
            || clause.name == Name::Attach
    });
    data.clauses.extend(implied);
    if data.clauses.is_empty() {
        return prelude.before(build(context, region));
    }
    data.clauses.extend(
        [Name::If, Name::Async]
            .into_iter()
            .filter_map(|name| directive.clause(name).cloned()),
    );
    prelude.before([Stmt::construct(data, build(context, region))])
}

/// Whether the device may have a copy of the scalar, with a value of its own.
pub fn may_be_present(unit: &Unit, symbol: SymbolId) -> bool {
    let outside =
        Attributes::STATIC | Attributes::CALLERS | Attributes::TARGET | Attributes::INDIRECT;
    let is_fixed = unit.has(symbol, Attributes::CONSTANT | Attributes::GENERATED)
        || (unit.has(symbol, Attributes::READ_ONLY) && !unit.has(symbol, Attributes::INDIRECT));
    unit.symbols[symbol].of.is_arithmetic()
        && !is_fixed
        && unit.has(symbol, outside | Attributes::MAPPED)
}

/// Whether the host can work out `expr` from single values, with no effect and no array element.
pub fn is_cheap(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Call(callee) if callee.is_inquiry => !expr.has_effects(),
        ExprKind::Call(callee) if !callee.is_intrinsic => false,
        ExprKind::Element | ExprKind::Deref | ExprKind::Assign(_) | ExprKind::Unparsed => false,
        _ => expr.operands.iter().all(is_cheap),
    }
}

/// Makes `expr` read on the host what a kernel would: the device's copy of each value for which `is_on_device` holds.
pub fn read_through(
    unit: &Unit,
    expr: &mut Expr,
    queue: &Expr,
    is_on_device: &impl Fn(SymbolId) -> bool,
) {
    match &expr.kind {
        ExprKind::Call(callee) if callee.is_inquiry || (callee.is_library && unit.is_fortran()) => {
            return;
        }
        ExprKind::Call(callee) if callee.name == "transfer" && expr.is_made => return,
        ExprKind::AddressOf => return,
        ExprKind::Template(pattern)
            if pattern.contains("__typeof__") || pattern.contains("sizeof") =>
        {
            return;
        }
        _ => {}
    }
    let skipped = usize::from(matches!(expr.kind, ExprKind::Assign(_)));
    let Some(root) = expr.root().filter(|_| expr.kind != ExprKind::Parentheses) else {
        return expr
            .operands
            .iter_mut()
            .skip(skipped)
            .for_each(|operand| read_through(unit, operand, queue, is_on_device));
    };
    let is_value =
        unit.type_of(expr).is_arithmetic() && (!unit.is_fortran() || unit.rank(expr) == Some(0));
    let is_bit_field = unit.entity(expr).is_some_and(|member| {
        expr.is_selection() && member.attributes.contains(Attributes::OVERLAID)
    });
    let is_fetched = is_value
        && !is_bit_field
        && !unit.has(root, Attributes::CONSTANT)
        && (expr.is_selection() || is_on_device(root));
    let mut part = &mut *expr;
    while part.is_selection() {
        part.operands[1..]
            .iter_mut()
            .for_each(|subscript| read_through(unit, subscript, queue, is_on_device));
        part = &mut part.operands[0];
    }
    if is_fetched {
        expr.replace_with(|value| library::current(unit, value, queue.clone()));
    }
}
