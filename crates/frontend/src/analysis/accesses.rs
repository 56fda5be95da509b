//! Lists the reads and writes of memory in a piece of code, with their subscripts as polynomials.

use rustc_hash::FxHashMap;

pub use super::affine::{Atoms, Range};
use super::affine::{Integers, part_of};
use super::polynomial::Polynomial;
use super::{Facts, scalars};
use crate::directive::{Kind, Name};
use crate::model::{
    Attributes, Block, Expr, ExprKind, Jump, Operator, Stmt, StmtKind, SymbolId, Type, Variables,
};
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subscript {
    At(Polynomial),
    /// Every element.
    All,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// With whether other members may share its storage.
    Member(String, bool),
    Subscript(Subscript),
    /// Through a pointer.
    Follow,
}

/// Storage, as the way to it from a variable.
#[derive(Clone, Debug)]
pub struct AccessPath {
    /// `None` where it could be anywhere.
    pub root: Option<SymbolId>,
    pub steps: Vec<Step>,
    pub of: Type,
    /// The last pointer on the way, if it is one that generated code can name.
    pub pointer: Option<Expr>,
    /// Those of that pointer, or else of the variable.
    pub attributes: Attributes,
}

#[derive(Clone, Debug)]
pub struct Access {
    pub place: AccessPath,
    pub reference: Expr,
    pub is_write: bool,
    /// It is the target of `atomic update` or `atomic write`.
    pub is_atomic: bool,
    /// It is to a copy that a declaration or a clause in the code gives.
    pub is_private: bool,
    pub context: Context,
}

/// When a place in the code is reached.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// The loops around it, from the outermost, and then its sections.
    pub ranges: Vec<Range>,
    /// A number for each condition that it is under.
    pub conditions: Vec<usize>,
    /// Whether a condition leaves out values of an index that `ranges` has.
    pub is_filtered: bool,
}

pub struct Survey {
    /// In the order of their execution.
    pub accesses: Vec<Access>,
    pub atoms: Atoms,
    /// The variables that are declared in the code.
    pub locals: Variables,
    /// Each pointer whose value goes where its use cannot be seen.
    pub escaped: Vec<Expr>,
    /// The first thing with effects that are not among the accesses, and a phrase for it.
    pub obstacle: Option<(Span, String)>,
    /// A procedure that is called, and may read variables that are not its arguments.
    pub reads_outside: Option<String>,
    /// Whether those may be other than plain scalars.
    pub reads_memory_outside: bool,
}

impl Survey {
    /// Whether the code may write through a name whose storage is not known.
    pub fn may_write_anywhere(&self) -> bool {
        self.obstacle.is_some()
            || (self.accesses.iter()).any(|access| access.is_write && access.root.is_none())
    }
}

impl std::ops::Deref for Access {
    type Target = AccessPath;

    fn deref(&self) -> &AccessPath {
        &self.place
    }
}

impl AccessPath {
    pub fn follows_pointer(&self) -> bool {
        self.steps.contains(&Step::Follow)
    }

    /// Whether it follows a pointer other than the variable itself.
    pub fn follows_member(&self) -> bool {
        self.steps.iter().skip(1).any(|step| *step == Step::Follow)
    }

    /// Whether it stays within the one element that its variable points to.
    pub fn is_at_pointer(&self) -> bool {
        !matches!(&self.steps[..], [Step::Follow, Step::Subscript(first), ..] if *first != Subscript::At(0.into()))
    }

    /// The steps up to the last pointer, and those after it.
    pub fn split(&self) -> (&[Step], &[Step]) {
        self.steps.split_at(
            self.steps
                .iter()
                .rposition(|step| *step == Step::Follow)
                .map_or(0, |last| last + 1),
        )
    }
}

pub(super) struct Walker<'a> {
    pub facts: Facts<'a>,
    pub integers: Integers<'a>,
    /// Where some of the changing pointers and references point.
    pub pointers: FxHashMap<SymbolId, AccessPath>,
    pub locals: Variables,
    /// The ranges of the sections in the reference being read.
    pub sections: Vec<Range>,
    private: Vec<SymbolId>,
    context: Context,
    /// The index of each loop around this place, and its range with no condition applied.
    loops: Vec<(SymbolId, Range)>,
    conditions: usize,
    is_declaring: bool,
    is_atomic: bool,
    place_of_statement: Span,
    found: Survey,
}

pub fn survey<'a>(facts: Facts<'a>, stmts: &'a [Stmt]) -> Survey {
    let locals: Variables = stmts.iter().flat_map(Stmt::declared).collect();
    let mut integers = Integers {
        unit: facts.unit,
        atoms: Atoms::default(),
        changing: locals.clone(),
        changing_parts: Default::default(),
        values: FxHashMap::default(),
    };
    integers
        .changing
        .extend(scalars::flow(facts, stmts).written);
    for stmt in stmts {
        stmt.walk(&mut |stmt| {
            integers.changing.extend(
                stmt.directive
                    .iter()
                    .flat_map(|found| found.listed(Name::Private)),
            )
        });
        stmt.walk_exprs(&mut |expr| match &expr.kind {
            ExprKind::Assign(_) => integers.changing_parts.extend(part_of(expr.base())),
            ExprKind::Call(_) => {
                let written = scalars::arguments_of(facts, expr).filter(|(argument, found)| {
                    found.writes
                        && argument
                            .as_variable()
                            .is_none_or(|symbol| !facts.unit.is_scalar(symbol))
                });
                written.for_each(|(argument, _)| {
                    argument.walk(&mut |part| {
                        integers.changing_parts.extend(part_of(part).filter(|_| {
                            part.root() == argument.root() || argument.root().is_none()
                        }))
                    })
                });
            }
            _ => {}
        });
    }
    let mut walker = Walker {
        facts,
        integers,
        pointers: FxHashMap::default(),
        locals,
        sections: Vec::new(),
        private: Vec::new(),
        context: Context::default(),
        loops: Vec::new(),
        conditions: 0,
        is_declaring: false,
        is_atomic: false,
        place_of_statement: Span::default(),
        found: Survey {
            accesses: Vec::new(),
            atoms: Atoms::default(),
            locals: Variables::default(),
            escaped: Vec::new(),
            obstacle: None,
            reads_outside: None,
            reads_memory_outside: false,
        },
    };
    walker.stmts(stmts);
    Survey {
        atoms: walker.integers.atoms,
        locals: walker.locals,
        ..walker.found
    }
}

impl Walker<'_> {
    fn obstacle(&mut self, phrase: impl Into<String>) {
        self.found
            .obstacle
            .get_or_insert((self.place_of_statement, phrase.into()));
    }

    pub(super) fn record(&mut self, mut place: AccessPath, reference: &Expr, is_write: bool) {
        let unit = self.facts.unit;
        let mut context = self.context.clone();
        context.ranges.append(&mut self.sections);
        if is_write {
            self.forget_written(&place);
        }
        let is_own = place
            .root
            .is_some_and(|root| self.locals.contains(&root) || self.private.contains(&root));
        let is_plain_value = place.steps.is_empty()
            && place.root.is_some_and(|root| {
                unit.is_scalar(root)
                    || (!unit.is_fortran()
                        && !is_write
                        && place.of.shape().is_none()
                        && unit.has(root, Attributes::OVERLAID))
            });
        if is_plain_value
            || place.root.is_some_and(|root| {
                unit.has(root, Attributes::CONSTANT) && !place.follows_pointer()
            })
        {
            return;
        }
        if unit.is_fortran() {
            place.steps.extend(
                place
                    .of
                    .extents()
                    .iter()
                    .map(|_| Step::Subscript(Subscript::All)),
            );
        }
        let is_associated = unit.is_fortran() && place.attributes.contains(Attributes::OVERLAID);
        if is_own && (place.follows_pointer() || is_associated) {
            (place.root, place.pointer) = (None, None);
            place.steps.insert(0, Step::Follow);
        }
        let mut reference = reference.clone();
        if reference.span.is_empty() {
            reference = Expr::made(ExprKind::Parentheses, [reference]);
            reference.span = self.place_of_statement;
        }
        self.found.accesses.push(Access {
            is_private: is_own && place.root.is_some(),
            place,
            reference,
            is_write,
            is_atomic: self.is_atomic && is_write,
            context,
        });
    }

    fn access(&mut self, reference: &Expr, reads: bool, writes: bool) {
        let outer = std::mem::take(&mut self.sections);
        let place = self.place(reference);
        if reads && writes {
            let sections = self.sections.clone();
            self.record(place.clone(), reference, false);
            self.sections = sections;
        }
        self.record(place, reference, writes);
        self.sections = outer;
    }

    /// Walks code that runs only where `condition` has the value `holds`.
    fn under(&mut self, condition: Option<(&Expr, bool)>, walk: impl FnOnce(&mut Self)) {
        let outer = (
            self.context.clone(),
            self.integers.values.clone(),
            self.pointers.clone(),
        );
        self.assume(condition);
        walk(self);
        let (context, values, pointers) = outer;
        self.context = context;
        self.integers
            .values
            .retain(|symbol, value| values.get(symbol) == Some(value));
        self.pointers.retain(|symbol, place| {
            pointers
                .get(symbol)
                .is_some_and(|old| (old.root, &old.steps) == (place.root, &place.steps))
        });
    }

    fn assume(&mut self, condition: Option<(&Expr, bool)>) {
        self.conditions += 1;
        self.context.conditions.push(self.conditions);
        let is_exact = condition.is_some_and(|(test, holds)| {
            self.integers.narrow(&mut self.context.ranges, test, holds)
        });
        self.context.is_filtered |= !is_exact;
    }

    fn forget(&mut self, symbols: impl IntoIterator<Item = SymbolId>) {
        for symbol in symbols {
            self.integers.values.remove(&symbol);
            self.pointers.remove(&symbol);
        }
    }

    /// Forgets the scalars that a write through a pointer or a reference may have changed.
    fn forget_written(&mut self, place: &AccessPath) {
        let unit = self.facts.unit;
        if place.steps.is_empty() {
            self.forget(place.root.filter(|&root| unit.is_scalar(root)));
        }
        let is_own = |root: SymbolId| self.locals.contains(&root) || self.private.contains(&root);
        let is_hidden = place.root.is_none_or(|root| {
            is_own(root)
                && (place.follows_pointer() || place.attributes.contains(Attributes::OVERLAID))
        });
        if is_hidden {
            let is_reachable = |symbol: &SymbolId| {
                unit.has(*symbol, Attributes::TARGET | Attributes::CAPTURED)
                    && !self.loops.iter().any(|(index, _)| index == symbol)
            };
            let reachable: Vec<_> = (self.integers.values.keys().chain(self.pointers.keys()))
                .copied()
                .filter(is_reachable)
                .collect();
            self.forget(reachable);
        }
    }

    /// Records what evaluating `expr` does.
    pub(super) fn value(&mut self, expr: &Expr) {
        let unit = self.facts.unit;
        match (&expr.kind, &expr.operands[..]) {
            (ExprKind::Assign(operator), [target, value]) => {
                self.assignment(target, *operator, value)
            }
            (ExprKind::Call(_), _) => self.call(expr),
            (ExprKind::Conditional, [condition, one, other]) => {
                self.test(condition);
                self.under(Some((condition, true)), |walker| walker.value(one));
                self.under(Some((condition, false)), |walker| walker.value(other));
            }
            (ExprKind::Operation(operator @ (Operator::And | Operator::Or)), [left, right]) => {
                self.test(left);
                self.under(Some((left, *operator == Operator::And)), |walker| {
                    walker.test(right)
                });
            }
            (ExprKind::Operation(operator), operands) if operator.gives_truth() => {
                operands.iter().for_each(|operand| self.test(operand))
            }
            (ExprKind::AddressOf, [object]) => {
                self.forget(object.as_variable());
                let mut place = self.place(object);
                place.blur(usize::MAX);
                self.found.escaped.extend(place.pointer);
            }
            (ExprKind::Unparsed, operands) => {
                self.obstacle(format!(
                    "`{:.40}`, which acc-rs cannot read",
                    unit.text(expr.span).trim()
                ));
                self.forget(operands.iter().filter_map(Expr::as_variable));
                for operand in operands {
                    self.access(operand, true, true);
                    self.found
                        .escaped
                        .extend(unit.type_of(operand).is_pointer().then(|| operand.clone()));
                }
            }
            _ if expr.is_selection() || matches!(expr.kind, ExprKind::Variable(_)) => {
                self.access(expr, true, false);
                self.found
                    .escaped
                    .extend(unit.type_of(expr).is_pointer().then(|| expr.clone()));
            }
            (_, operands) => operands.iter().for_each(|operand| self.value(operand)),
        }
    }

    /// As `value`, where a pointer is only compared.
    fn test(&mut self, expr: &Expr) {
        if expr.root().is_some() {
            self.access(expr, true, false)
        } else {
            self.value(expr)
        }
    }

    fn assignment(&mut self, target: &Expr, operator: Option<Operator>, value: &Expr) {
        let unit = self.facts.unit;
        let variable = target.as_variable();
        let is_binding = |symbol: &SymbolId| {
            !unit.is_fortran()
                && unit.has(*symbol, Attributes::INDIRECT)
                && self.locals.contains(symbol)
                && !self.pointers.contains_key(symbol)
                && self.is_declaring
        };
        if let Some(reference) = variable.filter(is_binding) {
            let place = self.place(value);
            self.pointers.insert(reference, place);
            return;
        }
        let Some(symbol) = variable.filter(|&symbol| unit.is_scalar(symbol)) else {
            let was_atomic = std::mem::take(&mut self.is_atomic);
            let is_own_value =
                |part: &Expr| was_atomic && super::reductions::is_same(unit, part, target);
            let mut others = value.clone();
            others.rewrite(&mut |part| {
                is_own_value(part) && {
                    part.replace(Expr::integer(0));
                    true
                }
            });
            self.value(&others);
            self.is_atomic = was_atomic;
            return self.access(target, operator.is_some() && !was_atomic, true);
        };
        if unit.symbols[symbol].of.is_pointer() && operator.is_none() {
            let place = self.kept_pointee(value);
            self.pointers.insert(symbol, place);
            return;
        }
        self.value(value);
        let whole = operator.map(|operator| Expr::variable(symbol).apply(operator, value.clone()));
        let known = self
            .integers
            .converted(whole.as_ref().unwrap_or(value), &unit.symbols[symbol].of);
        self.forget([symbol]);
        self.integers
            .values
            .extend(known.map(|known| (symbol, known)));
    }

    fn call(&mut self, call: &Expr) {
        let (facts, ExprKind::Call(callee)) = (self.facts, &call.kind) else {
            return;
        };
        let name = if callee.name.is_empty() {
            facts.unit.text(call.span)
        } else {
            callee.name.clone()
        };
        if !facts.calls.is_pure(callee) {
            self.obstacle(format!(
                "the call of `{name:.40}`, whose effects are not known"
            ));
        } else if facts.calls.reads_outside(callee) {
            self.found.reads_outside = Some(name);
            self.found.reads_memory_outside |= !callee.reads_only_scalars;
        }
        let mut changed = Vec::new();
        for (position, (argument, found)) in scalars::arguments_of(facts, call).enumerate() {
            let of = facts.unit.type_of(argument);
            let mut place = match () {
                () if callee.is_inquiry && position == 0 => {
                    argument
                        .operands
                        .iter()
                        .skip(1)
                        .for_each(|subscript| self.value(subscript));
                    continue;
                }
                () if !facts.unit.is_fortran() && (of.is_pointer() || of.shape().is_some()) => {
                    self.kept_pointee(argument)
                }
                () if found.is_reference && argument.root().is_some() => self.place(argument),
                () => {
                    self.value(argument);
                    continue;
                }
            };
            if found.is_array && !facts.unit.is_fortran() {
                place.blur(1);
            } else if found.is_array && facts.unit.rank(argument) == Some(0) {
                // A procedure that takes an array goes on from the element that it is given.
                place.blur(usize::MAX);
            }
            changed.extend(
                place
                    .root
                    .filter(|_| found.writes && place.steps.is_empty()),
            );
            let sections = self.sections.clone();
            self.under(None, |walker| {
                walker.context.is_filtered = walker.context.conditions.len() > 1;
                walker.record(place.clone(), argument, false);
                if found.writes {
                    walker.sections = sections;
                    walker.record(place, argument, true);
                }
            });
        }
        self.forget(changed);
    }

    fn stmts(&mut self, stmts: &[Stmt]) {
        for stmt in stmts {
            self.stmt(stmt);
            if super::jumps::leaves(stmt) {
                let skips_rest = stmt.kind == StmtKind::Branch
                    && matches!(&stmt.blocks[..], [arm] if arm.sole().is_some_and(|sole| matches!(sole.kind, StmtKind::Jump(Jump::Continue(None)))));
                self.assume(skips_rest.then(|| (&stmt.exprs[0], false)));
            }
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        self.place_of_statement = stmt.span;
        let outer = self.private.len();
        if let Some(directive) = &stmt.directive {
            self.private.extend(
                directive.listed(Name::Private).chain(
                    directive
                        .listed(Name::Firstprivate)
                        .filter(|&symbol| !self.facts.unit.is_scalar(symbol)),
                ),
            );
            self.is_atomic = directive.kind == Kind::Atomic
                && !directive.has(Name::Capture)
                && !directive.has(Name::Read);
        }
        match &stmt.kind {
            StmtKind::Loop(_) | StmtKind::Repeat { .. } => self.repetition(stmt),
            StmtKind::Branch => self.branch(&stmt.exprs, &stmt.blocks),
            StmtKind::Label(_) => {
                self.integers
                    .values
                    .retain(|symbol, _| self.loops.iter().any(|(index, _)| index == symbol));
                self.pointers.clear();
                self.context.ranges = self.loops.iter().map(|(_, range)| range.clone()).collect();
                // A jump to here may have passed over any code that had a condition.
                self.context.conditions.clear();
                self.assume(None);
            }
            StmtKind::Allocate(_) | StmtKind::Deallocate(_) => self.obstacle("an allocation"),
            StmtKind::Select
            | StmtKind::Where
            | StmtKind::Opaque
            | StmtKind::Threads
            | StmtKind::Output => {
                match stmt.kind {
                    StmtKind::Opaque | StmtKind::Threads => {
                        self.obstacle("a statement that acc-rs cannot read")
                    }
                    StmtKind::Output => self.obstacle("its input, output or `stop`"),
                    _ => {}
                }
                for expr in &stmt.exprs {
                    if stmt.kind == StmtKind::Opaque && expr.root().is_some() {
                        self.access(expr, true, true)
                    } else {
                        self.value(expr)
                    }
                }
                stmt.blocks
                    .iter()
                    .for_each(|block| self.under(None, |walker| walker.stmts(&block.stmts)));
            }
            _ => {
                if let StmtKind::Declare(variables) = &stmt.kind
                    && variables
                        .iter()
                        .any(|&variable| self.facts.unit.has(variable, Attributes::CONSTRUCTED))
                {
                    self.obstacle("a constructor, whose effects are not known");
                }
                self.is_declaring = matches!(stmt.kind, StmtKind::Declare(_));
                stmt.exprs.iter().for_each(|expr| self.value(expr));
                self.is_declaring = false;
                stmt.blocks
                    .iter()
                    .for_each(|block| self.stmts(&block.stmts));
            }
        }
        self.is_atomic &= stmt.directive.is_none();
        let private = self.private.split_off(outer);
        self.forget(private);
    }

    fn branch(&mut self, conditions: &[Expr], arms: &[Block]) {
        self.under(Some((&Expr::integer(1), true)), |walker| {
            walker.context.conditions.pop();
            for (position, arm) in arms.iter().enumerate() {
                let condition = conditions.get(position);
                condition.inspect(|condition| walker.test(condition));
                match condition {
                    Some(condition) => {
                        walker.under(Some((condition, true)), |walker| walker.stmts(&arm.stmts));
                        walker.assume(Some((condition, false)));
                    }
                    None => walker.stmts(&arm.stmts),
                }
            }
        });
    }

    fn repetition(&mut self, stmt: &Stmt) {
        let written = scalars::flow(self.facts, std::slice::from_ref(stmt)).written;
        let private = stmt
            .directive
            .iter()
            .flat_map(|directive| directive.listed(Name::Private));
        let written: Vec<_> = written.into_iter().chain(private).collect();
        let Some(counted) = stmt.as_loop() else {
            self.forget(written.clone());
            self.under(None, |walker| {
                for expr in &stmt.exprs {
                    walker.test(expr);
                    walker.forget(written.clone());
                }
                walker.stmts(&stmt.blocks[0].stmts);
            });
            return self.forget(written);
        };
        self.forget(written.clone());
        let outer = self.context.clone();
        let mut range = self.integers.range_of(counted);
        range.is_dense &= !super::jumps::ends_early(stmt);
        let index = counted.counter.index;
        let is_steady = !scalars::flow(self.facts, counted.body)
            .written
            .contains(&index)
            && self.facts.unit.symbols[index].of != Type::Integer(1);
        self.integers
            .values
            .extend(is_steady.then(|| (index, range.index.into())));
        self.loops.push((index, range.clone()));
        // Each thread evaluates the bounds, so they count as read by every iteration.
        self.context.ranges.push(range);
        stmt.exprs.iter().for_each(|expr| self.value(expr));
        self.context.is_filtered |=
            stmt.any(&|inner| matches!(inner.kind, StmtKind::Jump(Jump::Break(_) | Jump::Goto(_))));
        self.stmts(counted.body);
        self.loops.pop();
        self.context = outer;
        self.forget(written);
    }
}
