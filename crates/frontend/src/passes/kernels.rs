//! Splits each `kernels` region into a `parallel` construct for each nest, and for each run of other statements.
//!
//! Branches and ordered loops around the nests run on the host, which reads the device's values for them.
//! One `data` construct holds what the kernels share, so nothing is copied twice, and the kernels follow
//! each other on one queue, so the host waits only for the last.

use super::Context;
use super::regions::{self, Around};
use crate::analysis::{accesses, jumps, scalars};
use crate::directive::{Clause, Directive, Kind, Level, Name};
use crate::library;
use crate::model::{
    Attributes, Block, Expr, ExprKind, Jump, Procedure, Stmt, StmtKind, SymbolId, Type, Unit,
    Variables,
};
use crate::protocol::OWN_QUEUE;

pub fn run(context: &mut Context<'_>, procedure: &mut Procedure) {
    regions::replace(
        &mut procedure.body,
        &mut |region, around| match region.own().kind {
            Kind::Kernels => split(context, region, around),
            _ => region,
        },
    );
}

fn is_parallel_loop(stmt: &Stmt) -> bool {
    stmt.repeats()
        && stmt
            .directive
            .as_ref()
            .is_some_and(|own| !own.levels().is_empty())
}

/// Which statements the host runs.
struct Division<'a> {
    context: &'a Context<'a>,
    /// The scalars that only the host writes.
    on_host: Variables,
    /// Those that kernels write for others to read.
    on_device: Variables,
    /// Whether the host would have to do something that it cannot.
    is_impossible: bool,
}

impl Division<'_> {
    /// Whether the host can evaluate `expr`, by fetching single values.
    fn can_evaluate(&self, expr: &Expr) -> bool {
        let (unit, facts) = (&*self.context.unit, self.context.facts());
        !expr.any(&|part| match &part.kind {
            ExprKind::Call(callee) if callee.is_library || callee.is_inquiry => false,
            ExprKind::Call(callee) => {
                !facts.calls.is_pure(callee)
                    || facts.calls.reads_outside(callee)
                    || part.operands.iter().any(|argument| {
                        unit.type_of(argument).shape().is_some()
                            || unit.type_of(argument).is_pointer()
                            || (unit.is_fortran()
                                && unit.rank(argument) != Some(0)
                                && !argument.is_made)
                    })
            }
            ExprKind::Assign(_) => !part
                .base()
                .as_variable()
                .is_some_and(|symbol| self.on_host.contains(&symbol)),
            kind => *kind == ExprKind::Unparsed,
        })
    }

    /// Whether the host runs `stmt` itself, leaving its kernels to the device.
    fn is_for_host(&self, stmt: &Stmt) -> bool {
        let needs_no_wait =
            |expr: &Expr| regions::is_cheap(expr) && !expr.reads_any(&self.on_device);
        match &stmt.kind {
            _ if is_parallel_loop(stmt) => false,
            StmtKind::Inert
            | StmtKind::Specification
            | StmtKind::Declare(_)
            | StmtKind::Jump(_)
            | StmtKind::Label(_) => true,
            StmtKind::Evaluate => stmt.as_assignment().is_some_and(|(target, _, value)| {
                let is_pointer = self.context.unit.type_of(target).is_pointer();
                target
                    .as_variable()
                    .is_some_and(|symbol| self.on_host.contains(&symbol))
                    && (needs_no_wait(value) || (is_pointer && !value.has_effects()))
            }),
            _ if stmt.any(&is_parallel_loop) || jumps::leaves(stmt) => true,
            StmtKind::Branch | StmtKind::Scope(_) => {
                stmt.exprs.iter().all(needs_no_wait)
                    && stmt.children().all(|child| self.is_for_host(child))
            }
            _ => false,
        }
    }

    /// Notes what the kernels in `stmts` write, and whether the host can do the rest.
    fn survey(&mut self, stmts: &[Stmt]) {
        for stmt in stmts {
            if !self.is_for_host(stmt) {
                self.on_device.extend(kept_writes(self.context, stmt));
                self.is_impossible |= stmt.any(&|inner| matches!(inner.kind, StmtKind::Label(_)))
                    && !stmt.repeats()
                    && stmt.kind != StmtKind::Select;
                continue;
            }
            let index = stmt.as_loop().map(|counted| counted.counter.index);
            self.is_impossible |= !stmt.exprs.iter().all(|expr| self.can_evaluate(expr))
                || index.is_some_and(|index| !self.on_host.contains(&index))
                || matches!(
                    stmt.kind,
                    StmtKind::Opaque
                        | StmtKind::Construct
                        | StmtKind::Where
                        | StmtKind::Threads
                        | StmtKind::Jump(Jump::Return)
                );
            stmt.blocks
                .iter()
                .for_each(|block| self.survey(&block.stmts));
        }
    }
}

/// The scalars that `stmt` writes, and that something may read afterwards.
fn kept_writes(context: &Context<'_>, stmt: &Stmt) -> Variables {
    let mut written = scalars::flow(context.facts(), std::slice::from_ref(stmt)).written;
    let (mut own, reduced) = (
        stmt.declared(),
        Variables::from_iter(
            stmt.directive
                .iter()
                .flat_map(|own| own.listed(Name::Reduction)),
        ),
    );
    if is_parallel_loop(stmt) {
        stmt.walk(&mut |inner| own.extend(inner.as_loop().map(|counted| counted.counter.index)));
        own.extend(stmt.own().listed(Name::Firstprivate));
    }
    written.retain(|symbol| {
        !own.contains(symbol)
            && (!stmt.repeats() || stmt.live_out.contains(symbol) || reduced.contains(symbol))
    });
    written
}

/// The scalars that stay with the host and those that kernels share, unless the region must be one kernel.
fn divide(context: &Context<'_>, region: &Stmt, around: &Around) -> Option<(Variables, Variables)> {
    let (unit, body) = (&*context.unit, &region.blocks[0]);
    let mut indexes = Variables::default();
    body.walk(&mut |stmt| indexes.extend(stmt.as_loop().map(|counted| counted.counter.index)));
    let mut on_host = scalars::flow(context.facts(), &body.stmts).written;
    on_host.retain(|&symbol| {
        let is_named = around.names(symbol) || region.own().names(symbol);
        unit.symbols[symbol].of.is_pointer()
            || (!is_named && (!regions::may_be_present(unit, symbol) || indexes.contains(&symbol)))
    });
    let mut division = Division {
        context,
        on_host,
        on_device: Variables::default(),
        is_impossible: false,
    };
    loop {
        let before = (division.on_host.len(), division.on_device.len());
        division.is_impossible = false;
        division.survey(&body.stmts);
        let on_device = &division.on_device;
        division
            .on_host
            .retain(|symbol| !on_device.contains(symbol));
        if before == (division.on_host.len(), division.on_device.len()) {
            return (!division.is_impossible).then_some((division.on_host, division.on_device));
        }
    }
}

fn can_name(unit: &Unit, symbol: SymbolId) -> bool {
    !unit.has(
        symbol,
        Attributes::UNNAMEABLE
            | Attributes::CONSTANT
            | Attributes::DECLARED
            | Attributes::POLYMORPHIC,
    )
}

/// The clauses for the arrays and structures of the region that have none.
fn implied_arrays(context: &Context<'_>, region: &Stmt, around: &Around) -> Vec<Clause> {
    let (unit, directive) = (&*context.unit, region.own());
    let survey = accesses::survey(context.facts(), &region.blocks[0].stmts);
    let mut is_written = indexmap::IndexMap::<SymbolId, bool>::new();
    let writes_any = survey.may_write_anywhere();
    for access in survey.accesses.iter().filter(|access| !access.is_private) {
        access
            .root
            .into_iter()
            .for_each(|root| *is_written.entry(root).or_default() |= access.is_write || writes_any);
    }
    let needs_clause = |&(symbol, _): &(SymbolId, bool)| {
        let of = &unit.symbols[symbol].of;
        let is_aggregate =
            matches!(of, Type::Record(_)) || (of.shape().is_some() && !unit.has_open_end(symbol));
        let is_implied = if is_aggregate {
            !directive.has(Name::Default)
        } else {
            of.is_arithmetic() && !directive.defaults_to("none")
        };
        is_implied && can_name(unit, symbol) && !around.names(symbol) && !directive.names(symbol)
    };
    let clause =
        |(symbol, is_written)| Clause::new(Name::copying(is_written), [Expr::variable(symbol)]);
    is_written
        .into_iter()
        .filter(needs_clause)
        .map(clause)
        .collect()
}

/// Chooses the ordered version of a nest whose test needs the library, which device code cannot call.
fn fail_guard(unit: &Unit, stmt: &mut Stmt) {
    let asks_library =
        |part: &Expr| matches!(&part.kind, ExprKind::Call(callee) if callee.is_library);
    if stmt.kind == StmtKind::Branch && stmt.exprs.iter().any(|test| test.any(&asks_library)) {
        stmt.exprs = vec![library::truth(unit, false)];
    }
}

fn split(context: &mut Context<'_>, mut region: Stmt, around: &Around) -> Stmt {
    let mut implied = implied_arrays(context, &region, around);
    let is_one_nest = region.blocks[0].sole().is_some_and(is_parallel_loop);
    let has_nests = region.blocks[0].any(&is_parallel_loop);
    let division = (has_nests && !is_one_nest)
        .then(|| divide(context, &region, around))
        .flatten();
    let place = region.own().span;
    if has_nests && !is_one_nest && division.is_none() {
        context.messages.warn(place, "the loops of this region run on one thread, since the code around them cannot run on the host");
        region.blocks[0].walk_mut(&mut |stmt| fail_guard(context.unit, stmt));
        region.blocks[0].replace_each(|stmt| vec![super::schedule::in_order(stmt)]);
    }
    let is_one_kernel = division.is_none();
    let (on_host, on_device) = division.unwrap_or_else(|| {
        let mut written = region.blocks[0].sole().map_or_else(
            || scalars::flow(context.facts(), &region.blocks[0].stmts).written,
            |sole| kept_writes(context, sole),
        );
        written.retain(|symbol| {
            is_one_nest
                || region.live_out.contains(symbol)
                || regions::may_be_present(context.unit, *symbol)
        });
        (Variables::default(), written)
    });
    let (unit, declared) = (&*context.unit, region.declared());
    let is_lost = |&&symbol: &&SymbolId| {
        unit.symbols[symbol].of.is_pointer()
            && region.live_out.contains(&symbol)
            && !declared.contains(&symbol)
    };
    for &pointer in on_device.iter().filter(is_lost) {
        let text = format!(
            "the host's `{}` keeps its value, as the one that this region gives it is an address on the device",
            unit.name(pointer)
        );
        context.messages.warn(place, text);
    }
    let is_unlisted = |&&symbol: &&SymbolId| {
        can_name(unit, symbol)
            && unit.symbols[symbol].of.is_arithmetic()
            && !around.names(symbol)
            && !region.own().names(symbol)
            && !declared.contains(&symbol)
    };
    // What the passes made for the region starts with no value, and has none to give back.
    let name = |symbol| {
        if unit.has(symbol, Attributes::GENERATED) && !is_one_kernel {
            Name::Create
        } else {
            Name::Copy
        }
    };
    implied.extend(
        on_device
            .iter()
            .filter(is_unlisted)
            .map(|&symbol| Clause::new(name(symbol), [Expr::variable(symbol)])),
    );
    for clause in &implied {
        if let Some(symbol) = clause.arguments[0]
            .as_variable()
            .filter(|&symbol| !unit.has(symbol, Attributes::GENERATED))
        {
            context.messages.report(
                place,
                format!(
                    "implied: {}({})",
                    <&str>::from(clause.name),
                    unit.name(symbol)
                ),
            );
        }
    }
    if is_one_kernel {
        let body = std::mem::take(&mut region.blocks[0].stmts);
        let mut directive = region.own().clone();
        directive.clauses.extend(implied);
        let splitter = Splitter {
            context,
            directive,
            on_host,
            on_device,
            around,
        };
        return splitter.kernel(body);
    }
    let named: Variables = region
        .own()
        .items()
        .filter_map(|(_, item)| item.root())
        .collect();
    regions::enclose(context, region, implied, |context, mut region| {
        let mut directive = region.own().clone();
        let is_synchronous = !directive.has(Name::Async);
        let queue = Clause::new(Name::Async, [Expr::integer(OWN_QUEUE.into())]);
        directive
            .clauses
            .extend(is_synchronous.then(|| queue.clone()));
        let on_device = on_device
            .into_iter()
            .chain(
                named
                    .into_iter()
                    .filter(|&symbol| context.unit.symbols[symbol].of.is_arithmetic()),
            )
            .collect();
        Splitter {
            context,
            directive,
            on_host,
            on_device,
            around,
        }
        .block(&mut region.blocks[0]);
        let mut stmts = region.blocks.remove(0).stmts;
        if is_synchronous {
            // Synchronous work follows what the program has queued before.
            stmts.insert(
                0,
                Stmt::standalone(Directive::new(Kind::Wait, [queue.clone()], place)),
            );
            stmts.push(Stmt::standalone(Directive {
                arguments: queue.arguments,
                ..Directive::new(Kind::Wait, [], place)
            }));
        }
        stmts
    })
}

struct Splitter<'a> {
    context: &'a Context<'a>,
    /// What each kernel gets of the region's.
    directive: Directive,
    on_host: Variables,
    on_device: Variables,
    around: &'a Around,
}

impl Splitter<'_> {
    /// Whether the device may have another value of the scalar than the host.
    fn is_on_device(&self, symbol: SymbolId) -> bool {
        !self.on_host.contains(&symbol)
            && (self.on_device.contains(&symbol)
                || regions::may_be_present(self.context.unit, symbol))
    }

    fn block(&self, block: &mut Block) {
        let division = Division {
            context: self.context,
            on_host: self.on_host.clone(),
            on_device: self.on_device.clone(),
            is_impossible: false,
        };
        let (unit, mut run) = (&*self.context.unit, Vec::new());
        let queue = library::queue(unit, &self.directive);
        let is_on_device = |symbol| self.is_on_device(symbol);
        for mut stmt in std::mem::take(&mut block.stmts) {
            let is_for_host = division.is_for_host(&stmt);
            if !run.is_empty() && (is_for_host || is_parallel_loop(&stmt)) {
                block.stmts.push(self.kernel(std::mem::take(&mut run)));
            }
            if is_for_host {
                stmt.exprs
                    .iter_mut()
                    .for_each(|expr| regions::read_through(unit, expr, &queue, &is_on_device));
                stmt.blocks.iter_mut().for_each(|inner| self.block(inner));
                block.stmts.push(stmt);
            } else if is_parallel_loop(&stmt) {
                block.stmts.push(self.kernel(vec![stmt]));
            } else {
                run.push(stmt);
            }
        }
        block
            .stmts
            .extend((!run.is_empty()).then(|| self.kernel(run)));
    }

    /// Whether the device can have no other values than the host's for the bounds of the loops that `nest` collapses.
    fn has_host_bounds(&self, nest: &Stmt) -> bool {
        fn is_hosts(expr: &Expr, is_on_device: &impl Fn(SymbolId) -> bool) -> bool {
            match &expr.kind {
                ExprKind::Call(callee) if callee.is_inquiry => true,
                ExprKind::Variable(symbol) => !is_on_device(*symbol),
                _ => {
                    !expr.is_selection()
                        && expr
                            .operands
                            .iter()
                            .all(|operand| is_hosts(operand, is_on_device))
                }
            }
        }
        let loops = nest
            .as_loop()
            .into_iter()
            .flat_map(|outer| outer.nest().take(nest.own().depth()));
        loops
            .flat_map(|counted| &counted.stmt.exprs)
            .all(|bound| is_hosts(bound, &|symbol| self.is_on_device(symbol)))
    }

    fn kernel(&self, stmts: Vec<Stmt>) -> Stmt {
        let unit = &*self.context.unit;
        let place = stmts
            .first()
            .map_or(self.directive.span, |first| first.span);
        let mut kernel = Stmt::construct(
            Directive::new(Kind::Parallel, self.directive.clauses.clone(), place),
            stmts,
        );
        let (used, declared) = (kernel.variables(), kernel.declared());
        let flow = scalars::flow(self.context.facts(), &kernel.blocks[0].stmts);
        let nest = kernel.blocks[0]
            .sole_mut()
            .filter(|sole| is_parallel_loop(sole));
        let is_nest = nest.is_some();
        let mut indexes = Variables::default();
        nest.iter().for_each(|nest| {
            nest.walk(&mut |stmt| {
                indexes.extend(stmt.as_loop().map(|counted| counted.counter.index))
            })
        });
        let has_host_bounds = nest.as_ref().is_some_and(|nest| self.has_host_bounds(nest));
        let own_copies = nest.map_or(vec![], |nest| {
            nest.own_mut().take(|name| name == Name::Firstprivate)
        });
        let directive = kernel.own_mut();
        directive.take_items(|_, item| {
            regions::is_lookup(item)
                && !item
                    .root()
                    .is_some_and(|root| used.contains(&root) || unit.name(root) == "this")
        });
        directive.take_items(|clause, item| {
            clause.name.maps()
                && own_copies.iter().any(|own| {
                    own.arguments
                        .iter()
                        .any(|copy| copy.as_variable() == item.as_variable())
                })
        });
        directive.clauses.extend(own_copies);
        // gfortran evaluates the bounds of a combined construct on the host.
        directive.is_combined = is_nest && (!unit.is_fortran() || has_host_bounds);
        if !is_nest {
            directive.take(|name| {
                name == Name::Reduction
                    || Level::PARALLEL
                        .iter()
                        .any(|level| level.size_clause() == name)
            });
            directive
                .clauses
                .push(Clause::new(Name::NumGangs, [Expr::integer(1)]));
        }
        for &symbol in flow.exposed.iter().chain(&flow.written) {
            let is_free = can_name(unit, symbol)
                && !directive.names(symbol)
                && !declared.contains(&symbol)
                && !self.around.names(symbol);
            let is_scratch = !flow.exposed.contains(&symbol);
            let name = match () {
                () if is_scratch && indexes.contains(&symbol) => continue,
                () if is_scratch && is_free && !is_nest && unit.symbols[symbol].of.is_pointer() => {
                    Name::Private
                }
                () if !is_free || !unit.symbols[symbol].of.is_arithmetic() => continue,
                () if self.on_device.contains(&symbol) => Name::Copy,
                () if self.on_host.contains(&symbol) || flow.written.contains(&symbol) => continue,
                () if regions::may_be_present(unit, symbol)
                    && !unit.has(symbol, Attributes::OPTIONAL)
                    && !directive.defaults_to("none") =>
                {
                    Name::Copyin
                }
                () => continue,
            };
            directive.add(name, Expr::variable(symbol));
        }
        kernel
    }
}
