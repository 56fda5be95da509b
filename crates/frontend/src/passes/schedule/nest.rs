//! Gives each loop of one nest its levels, with lanes on the index that walks through memory.

use itertools::Itertools;

use crate::analysis::dependence::Guard;
use crate::analysis::verdict::{self, Verdict};
use crate::analysis::{jumps, scalars, work_arrays};
use crate::directive::{Clause, Directive, Kind, Level, Name};
use crate::message::Messages;
use crate::model::{Expr, ExprKind, Loop, Stmt, SymbolId, Unit, Variables};
use crate::passes::{Context, collapse, last_values, regions};

/// A loop with fewer iterations than this leaves most of a warp idle.
const FEWEST_FOR_LANES: i64 = 16;

/// What is the same for all the loops of a nest.
pub struct Setting<'a> {
    region: &'a Directive,
    /// The variables whose values the host cannot know before the nest starts.
    changing: Variables,
    /// The arrays that each iteration may fill for itself. The host can know where they are, but not what they hold.
    filled: Variables,
    /// Whether the nest has its kernel to itself. Otherwise other loops may count on which gang has which iteration.
    is_alone: bool,
}

pub struct Plan {
    pub nest: Stmt,
    /// Whether its outermost loop is parallel.
    pub is_parallel: bool,
    /// What must hold for it to be right.
    pub guards: Vec<Guard>,
    /// The statements that give scalars their last values, and the variables that those use.
    pub after: Vec<Stmt>,
    pub saved: Vec<SymbolId>,
    pub report: Messages,
}

/// What the loops around a loop leave to it.
#[derive(Clone, Default)]
struct Outside {
    free: Vec<Level>,
    /// The arrays of which each of their iterations has a copy, which lanes cannot share.
    private: Variables,
    /// The scalars that all their iterations set to one constant, and so share.
    flags: Variables,
    reductions: Vec<Clause>,
    is_parallel: bool,
}

struct Scheduler<'a, 'b> {
    setting: &'a Setting<'a>,
    context: &'a mut Context<'b>,
    may_test: bool,
    /// The scalars whose last values are seen to.
    kept: Variables,
    /// The indexes of the loops for which they are. A loop further in leaves its values to the code after it.
    keepers: Variables,
    /// Whether every gang runs the code here.
    is_redundant: bool,
    guards: Vec<Guard>,
    report: Messages,
}

pub fn is_short(outer: Loop<'_>) -> bool {
    let total = outer.nest().try_fold(1i64, |total, counted| {
        total.checked_mul(counted.trips().as_integer()?)
    });
    total.is_some_and(|total| total < FEWEST_FOR_LANES)
}

/// What the report calls a loop.
pub fn title(unit: &Unit, stmt: &Stmt) -> String {
    stmt.as_loop().map_or("loop".to_owned(), |counted| {
        format!("loop over {}", unit.shown_name(counted.counter.index))
    })
}

fn is_schedule(name: Name) -> bool {
    name.is_for_loops() && !name.lists_variables()
}

fn make_sequential(stmt: &mut Stmt) {
    if let Some(directive) = stmt
        .directive
        .as_deref_mut()
        .filter(|directive| directive.kind == Kind::Loop && !directive.has(Name::Seq))
    {
        directive.take(is_schedule);
        directive.clauses.insert(0, Clause::new(Name::Seq, []));
    }
}

/// `stmt`, with every loop in it in order.
pub fn in_order(mut stmt: Stmt) -> Stmt {
    stmt.walk_mut(&mut |inner| {
        make_sequential(inner);
        inner
            .directive
            .iter_mut()
            .filter(|own| own.kind == Kind::Loop)
            .for_each(|own| drop(own.take(|name| name == Name::Collapse)));
    });
    stmt
}

fn levels_of(stmt: &Stmt) -> Vec<Level> {
    stmt.directive
        .as_ref()
        .map_or(vec![], |directive| directive.levels())
}

/// The coarsest level that the loops and routines inside `stmt` have been given.
fn coarsest_inside(unit: &Unit, stmt: &Stmt) -> Level {
    let mut coarsest = Level::Seq;
    stmt.blocks[0]
        .walk(&mut |inner| coarsest = levels_of(inner).into_iter().fold(coarsest, Level::min));
    stmt.walk_exprs(&mut |expr| {
        if let ExprKind::Call(callee) = &expr.kind {
            let names = [&callee.name].into_iter().chain(&callee.specifics);
            coarsest = names
                .filter_map(|name| unit.routines.get(name))
                .copied()
                .fold(coarsest, Level::min);
        }
    });
    coarsest
}

/// PGI's compilers spread one level over several loops of a nest. GCC cannot, so the levels are chosen anew.
fn forget_repeated_levels(nest: &mut Stmt) {
    let repeats = |stmt: &Stmt| {
        let finest = levels_of(stmt).last().copied();
        finest.is_some()
            && stmt.blocks[0].any(&|inner| {
                levels_of(inner)
                    .first()
                    .is_some_and(|&level| Some(level) <= finest)
            })
    };
    if nest.any(&repeats) {
        nest.walk_mut(&mut |stmt| {
            stmt.directive.iter_mut().for_each(|own| {
                drop(own.take(|name| Level::PARALLEL.iter().any(|level| level.clause() == name)))
            });
        });
    }
}

impl<'a> Setting<'a> {
    pub fn new(context: &Context<'_>, region: &'a Directive, nest: &Stmt, is_alone: bool) -> Self {
        let (mut changing, mut filled) = (nest.declared(), Variables::default());
        changing.extend(scalars::flow(context.facts(), std::slice::from_ref(nest)).written);
        nest.walk_exprs(&mut |expr| {
            let array = matches!(expr.kind, ExprKind::Assign(_)).then(|| expr.base().root());
            filled.extend(
                array
                    .flatten()
                    .filter(|&array| work_arrays::is_candidate(context.unit, array)),
            );
        });
        nest.walk(&mut |stmt| {
            changing.extend(
                stmt.directive
                    .iter()
                    .flat_map(|own| own.listed(Name::Private)),
            )
        });
        Self {
            region,
            changing,
            filled,
            is_alone,
        }
    }

    pub fn schedule(&self, context: &mut Context<'_>, original: &Stmt, may_test: bool) -> Plan {
        let mut nest = original.clone();
        forget_repeated_levels(&mut nest);
        let mut scheduler = Scheduler {
            setting: self,
            context,
            may_test,
            kept: Variables::default(),
            keepers: Variables::default(),
            is_redundant: false,
            guards: Vec::new(),
            report: Messages::default(),
        };
        let (mut after, mut saved) = (Vec::new(), Vec::new());
        let is_kernels = self.region.kind == Kind::Kernels;
        let opening = if is_kernels {
            scheduler.open(&mut nest, &mut after, &mut saved)
        } else {
            Ok(())
        };
        if let Err(reason) = &opening {
            scheduler.report_order(&nest, reason);
        } else {
            let given = self
                .region
                .listed(Name::Private)
                .chain(self.region.listed(Name::Firstprivate));
            let outside = Outside {
                free: Level::PARALLEL.into(),
                private: given
                    .filter(|&symbol| !scheduler.context.unit.is_scalar(symbol))
                    .collect(),
                reductions: self
                    .region
                    .clauses
                    .iter()
                    .filter(|clause| clause.name == Name::Reduction)
                    .cloned()
                    .collect(),
                ..Outside::default()
            };
            scheduler.place(&mut nest, &outside);
        }
        let is_parallel = opening.is_ok() && !levels_of(&nest).is_empty();
        Plan {
            nest,
            is_parallel,
            guards: scheduler.guards,
            after,
            saved,
            report: scheduler.report,
        }
    }
}

impl Scheduler<'_, '_> {
    fn unit(&self) -> &Unit {
        self.context.unit
    }

    fn judge(&self, counted: Loop<'_>) -> Verdict {
        let can_test = |expr: &Expr| {
            self.may_test
                && regions::is_cheap(expr)
                && !expr.reads_any(&self.setting.changing)
                && (expr.as_variable().is_some() || !expr.reads_any(&self.setting.filled))
        };
        verdict::judge(self.context.facts(), counted, can_test)
    }

    /// Whether the user vouches for the loop.
    fn is_declared(&self, stmt: &Stmt) -> bool {
        stmt.directive.as_ref().is_some_and(|own| {
            own.has(Name::Independent)
                || (self.setting.region.kind != Kind::Kernels && !own.has(Name::Auto))
        })
    }

    /// The verdict on a loop that may be parallel, or else the reason for its order.
    fn decide(&self, stmt: &Stmt, is_declared: bool) -> Result<Verdict, String> {
        if stmt
            .directive
            .as_ref()
            .is_some_and(|own| own.has(Name::Seq))
        {
            return Err("as `seq` says".to_owned());
        }
        let Some(counted) = stmt.as_loop() else {
            return Err("as its iterations cannot be counted before it starts".to_owned());
        };
        let mut verdict = self.judge(counted);
        verdict
            .last_values
            .extend(Some(counted.counter.index).filter(|index| stmt.live_out.contains(index)));
        let is_keeper = self.keepers.contains(&counted.counter.index);
        let lost = verdict
            .last_values
            .iter()
            .find(|symbol| !(is_keeper && self.kept.contains(*symbol)));
        let lost = lost.map(|&symbol| {
            format!(
                "`{}`, whose last value is read after it",
                self.unit().name(symbol)
            )
        });
        match verdict.obstacle.clone().or(lost) {
            _ if is_declared
                && !(jumps::ends_early(stmt) && self.setting.region.kind == Kind::Kernels) =>
            {
                verdict.obstacle =
                    verdict
                        .obstacle
                        .or(verdict.guards.drain(..).next().map(|_| String::new()));
                Ok(verdict)
            }
            Some(obstacle) => Err(format!(
                "because of {obstacle}. If its iterations are independent, put `loop independent` before it"
            )),
            None => Ok(verdict),
        }
    }

    /// Makes the outermost loop of a nest in `kernels` a parallel one, or says why it is not.
    fn open(
        &mut self,
        nest: &mut Stmt,
        after: &mut Vec<Stmt>,
        saved: &mut Vec<SymbolId>,
    ) -> Result<(), String> {
        let Some(outer) = nest.as_loop() else {
            return self.decide(nest, false).map(drop);
        };
        let rectangle = collapse::rectangle(self.context.facts(), outer);
        self.keepers = rectangle
            .iter()
            .map(|counted| counted.counter.index)
            .collect();
        let mut wanted = self.judge(outer).last_values;
        wanted.extend(Some(outer.counter.index).filter(|index| nest.live_out.contains(index)));
        wanted.extend(
            outer
                .nest()
                .map(|counted| counted.counter.index)
                .filter(|index| {
                    nest.live_out.contains(index) && !self.setting.region.names(*index)
                }),
        );
        if last_values::can_keep(self.context, outer, &wanted) {
            self.kept = wanted;
        } else if self.is_declared(nest) {
            let keepable = |&symbol: &SymbolId| {
                last_values::can_keep(self.context, outer, &[symbol].into_iter().collect())
            };
            self.kept = wanted.into_iter().filter(keepable).collect();
        }
        let mut candidate = nest.clone();
        let mut kept_saves = Vec::new();
        let restores = last_values::keep(
            self.context,
            &mut candidate,
            &self.kept.clone(),
            &mut kept_saves,
        );
        let decision = self.decide(nest, self.is_declared(nest));
        if decision.is_ok()
            && coarsest_inside(self.unit(), nest) == Level::Gang
            && levels_of(nest).is_empty()
        {
            return Err("as a loop inside it has the gangs".to_owned());
        }
        if let Err(reason) = decision {
            let depth = self.movable_depth(nest).ok_or(reason.clone())?;
            let mut moved = nest.clone();
            moved.walk_mut(&mut |stmt| {
                drop(stmt.directive.take_if(|own| {
                    own.kind == Kind::Loop && own.items().next().is_none() && !own.has(Name::Seq)
                }))
            });
            if !kept_saves.is_empty() {
                return Err(reason);
            }
            self.sink_past_parallel_loops(&mut moved, depth)
                .ok_or(reason)?;
            candidate = moved;
        }
        (*nest, *after, *saved) = (candidate, restores, kept_saves);
        Ok(())
    }

    /// Moves the first of `depth` loops inwards, past at least one. Only a loop that is parallel may overtake it.
    fn sink_past_parallel_loops(&mut self, nest: &mut Stmt, depth: usize) -> Option<()> {
        for position in 0..depth - 1 {
            let mut moved = nest.clone();
            collapse::sink(&mut moved, position, position + 1);
            let Ok(verdict) = self.decide(collapse::loop_at(&mut moved, position), false) else {
                return (position > 0).then_some(());
            };
            // The loop that ends up outermost brings its own tests when it is placed.
            self.guards
                .extend(verdict.guards.into_iter().filter(|_| position > 0));
            *nest = moved;
        }
        Some(())
    }

    /// How many loops a plain rectangular nest has, if that is more than one and they may change places.
    fn movable_depth(&self, nest: &Stmt) -> Option<usize> {
        let loops = collapse::rectangle(self.context.facts(), nest.as_loop()?);
        let is_plain = |counted: &Loop<'_>| {
            counted.stmt.directive.as_ref().is_none_or(|own| {
                own.levels().is_empty() && own.items().next().is_none() && !own.has(Name::Seq)
            })
        };
        (loops.len() > 1
            && loops.iter().all(is_plain)
            && !jumps::is_anchored(nest)
            && !is_short(loops[1]))
        .then_some(loops.len())
    }

    fn report_order(&mut self, stmt: &Stmt, reason: &str) {
        self.report.report(
            stmt.span,
            format!("{}: in order, {reason}", title(self.context.unit, stmt)),
        );
    }

    fn place_inside(&mut self, stmt: &mut Stmt, outside: &Outside) {
        for child in stmt.blocks.iter_mut().flat_map(|block| &mut block.stmts) {
            if child.repeats() {
                self.place(child, outside)
            } else {
                self.place_inside(child, outside)
            }
        }
    }

    /// Whether a loop inside a parallel one can have lanes. They cannot write what the outer iteration has to itself.
    fn decide_inside(&self, stmt: &Stmt, outside: &Outside) -> Result<Verdict, String> {
        let verdict = self.decide(stmt, self.is_declared(stmt))?;
        let shared = verdict
            .written
            .iter()
            .find(|array| outside.private.contains(*array) && !verdict.private.contains(*array));
        let shared = shared.or(verdict
            .flags
            .iter()
            .find(|flag| !outside.flags.contains(*flag)));
        match shared {
            _ if !levels_of(stmt).is_empty() || !outside.is_parallel => Ok(verdict),
            Some(&array) => Err(format!(
                "as it writes `{}`, which is private to an outer iteration",
                self.unit().name(array)
            )),
            None => Ok(verdict),
        }
    }

    /// Whether lanes would do better on a loop in `stmts` than on the one around them, which has this `contiguity`.
    fn wants_lanes(&self, stmts: &[Stmt], outside: &Outside, contiguity: i64) -> bool {
        stmts.iter().any(|stmt| {
            let is_better = stmt
                .as_loop()
                .filter(|counted| !is_short(*counted))
                .is_some_and(|counted| {
                    let best = || {
                        counted
                            .nest()
                            .map(|inner| self.judge(inner).contiguity)
                            .max()
                            .unwrap_or(0)
                    };
                    let suffices = |inner: i64| {
                        if self.is_declared(stmt) {
                            inner >= contiguity
                        } else {
                            inner > contiguity && contiguity <= 0
                        }
                    };
                    self.decide_inside(stmt, outside).is_ok() && suffices(best())
                });
            is_better
                || stmt
                    .blocks
                    .iter()
                    .any(|block| self.wants_lanes(&block.stmts, outside, contiguity))
        })
    }

    /// The verdicts on the loops that are to be collapsed with `stmt`, itself first.
    fn chain(&self, stmt: &Stmt, first: Verdict, outside: &Outside) -> Vec<Verdict> {
        let mut chain = vec![first];
        let Some(outer) = stmt.as_loop() else {
            return chain;
        };
        let (given, levels) = (
            stmt.directive.as_ref().map_or(1, |own| own.depth()),
            levels_of(stmt),
        );
        let may_extend = (self.setting.is_alone || outside.is_parallel)
            && coarsest_inside(self.unit(), stmt) == Level::Seq
            && (levels.is_empty()
                || levels.contains(&Level::Vector)
                || self.may_add_lanes(stmt, &chain[0], outside));
        let (mut given, mut is_declared) = (given, self.is_declared(stmt));
        let rectangle = collapse::rectangle(self.context.facts(), outer);
        // What the user collapsed may have bounds that only GCC can follow.
        let asked = outer.nest().take(given).take_while(|inner| {
            !outer.nest().take(given).any(|other| {
                inner
                    .stmt
                    .exprs
                    .iter()
                    .any(|bound| bound.mentions(other.counter.index))
            })
        });
        let loops: Vec<_> = asked.collect();
        for inner in (if loops.len() > rectangle.len() {
            loops
        } else {
            rectangle
        })
        .into_iter()
        .skip(1)
        {
            if chain.len() >= given {
                is_declared = self.is_declared(inner.stmt);
                given = chain.len() + inner.stmt.directive.as_ref().map_or(1, |own| own.depth());
                if !may_extend {
                    break;
                }
            }
            let Ok(verdict) = self.decide(inner.stmt, is_declared) else {
                break;
            };
            let is_private = |symbol: &SymbolId| {
                chain[0].private.contains(symbol)
                    || stmt
                        .directive
                        .as_ref()
                        .is_some_and(|own| own.listed(Name::Private).any(|other| other == *symbol))
            };
            // One copy of it would have served all the inner iterations.
            let shares = verdict
                .written
                .iter()
                .chain(&verdict.flags)
                .chain(verdict.reductions.iter().map(|(symbol, _)| symbol))
                .any(|symbol| is_private(symbol) && !verdict.private.contains(symbol));
            if shares && (inner.stmt.directive.is_some() || !is_declared) {
                break;
            }
            chain.push(verdict);
        }
        chain
    }

    /// Whether a loop that the user gave only gangs may have lanes too.
    fn may_add_lanes(&self, stmt: &Stmt, verdict: &Verdict, outside: &Outside) -> bool {
        let region = self.setting.region;
        let is_static = |own: &Directive| {
            own.clause(Name::Gang).is_some_and(|gang| {
                gang.arguments.iter().any(
                    |argument| matches!(&argument.kind, ExprKind::Keyword(word) if word != "num"),
                )
            })
        };
        // With a set number of gangs, a program may count on the order within each.
        let is_safe = verdict.obstacle.is_none()
            || (!region.has(Name::NumGangs) && !verdict.is_opaque && verdict.carried.is_empty());
        levels_of(stmt).contains(&Level::Gang)
            && is_safe
            && self.setting.is_alone
            && region
                .value(Name::VectorLength)
                .is_none_or(|length| length.as_integer() != Some(1))
            && !stmt.directive.as_deref().is_some_and(is_static)
            && verdict
                .written
                .iter()
                .all(|array| !outside.private.contains(array) || verdict.private.contains(array))
    }

    fn place(&mut self, stmt: &mut Stmt, outside: &Outside) {
        let is_considered = stmt.directive.is_some()
            || outside.is_parallel
            || (self.setting.is_alone && !self.is_redundant);
        let coarsest = coarsest_inside(self.unit(), stmt);
        let available: Vec<_> = outside
            .free
            .iter()
            .copied()
            .filter(|&level| level < coarsest)
            .collect();
        let decision = match stmt.as_loop() {
            // GCC may know a form of loop that the model does not.
            None if self.is_declared(stmt) && self.setting.region.kind != Kind::Kernels => return,
            _ if !is_considered => Err("as it has no `loop` directive".to_owned()),
            _ if available.is_empty() && levels_of(stmt).is_empty() => {
                Err("within each thread".to_owned())
            }
            _ => self.decide_inside(stmt, outside),
        };
        match decision {
            Ok(verdict) => self.place_parallel(stmt, verdict, outside, available),
            Err(reason) => self.place_ordered(stmt, &reason, outside),
        }
    }

    fn place_ordered(&mut self, stmt: &mut Stmt, reason: &str, outside: &Outside) {
        self.report_order(stmt, reason);
        make_sequential(stmt);
        let mut inside = outside.clone();
        if stmt.directive.is_some() {
            self.inherit_reductions(stmt, outside);
            inside.private.extend(
                stmt.own()
                    .listed(Name::Private)
                    .filter(|&symbol| !self.unit().is_scalar(symbol)),
            );
        }
        // In `parallel`, each gang runs an ordered loop whole, so only what the user asks for is shared out inside it.
        let was_redundant = self.is_redundant;
        self.is_redundant |= !outside.is_parallel;
        self.place_inside(stmt, &inside);
        self.is_redundant = was_redundant;
    }

    /// Repeats on `stmt` the reductions outside it of the variables that it writes.
    fn inherit_reductions(&self, stmt: &mut Stmt, outside: &Outside) {
        let written = scalars::flow(self.context.facts(), &stmt.blocks[0].stmts).written;
        for clause in &outside.reductions {
            for item in &clause.arguments {
                if item
                    .as_variable()
                    .is_some_and(|symbol| written.contains(&symbol) && !stmt.own().names(symbol))
                {
                    stmt.own_mut().clauses.push(Clause {
                        arguments: vec![item.clone()],
                        ..clause.clone()
                    });
                }
            }
        }
    }

    fn place_parallel(
        &mut self,
        stmt: &mut Stmt,
        verdict: Verdict,
        outside: &Outside,
        available: Vec<Level>,
    ) {
        let (given, is_declared) = (levels_of(stmt), self.is_declared(stmt));
        let adds_lanes = self.may_add_lanes(stmt, &verdict, outside);
        let mut chain = self.chain(stmt, verdict, outside);
        let depth = chain.len();
        let mut inside = Outside {
            is_parallel: true,
            flags: chain[depth - 1].flags.clone(),
            ..outside.clone()
        };
        let private = stmt
            .as_loop()
            .into_iter()
            .flat_map(|outer| outer.nest().take(depth))
            .flat_map(|counted| {
                counted
                    .stmt
                    .directive
                    .iter()
                    .flat_map(|own| own.listed(Name::Private))
            });
        let private = private.chain(stmt.declared()).chain(
            chain
                .iter()
                .flat_map(|verdict| verdict.private.iter().copied()),
        );
        inside
            .private
            .extend(private.filter(|&symbol| !self.unit().is_scalar(symbol)));

        let best = chain
            .iter()
            .position_max_by_key(|verdict| verdict.contiguity)
            .unwrap_or(0);
        let is_few = stmt.as_loop().is_some_and(|outer| {
            outer
                .nest()
                .take(depth)
                .try_fold(1i64, |total, counted| {
                    total.checked_mul(counted.trips().as_integer()?)
                })
                .is_some_and(|total| total < FEWEST_FOR_LANES)
        });
        let contiguity = if is_few {
            i64::MIN
        } else {
            chain[best].contiguity
        };
        let body = &collapse::body_at(stmt, depth).stmts;
        let keeps_lanes = given.contains(&Level::Vector)
            || !available.contains(&Level::Vector)
            || !self.wants_lanes(body, &inside, contiguity);
        let has_workers = self.setting.region.has(Name::NumWorkers);
        let levels: Vec<_> = match (&given[..], &available[..]) {
            ([], [Level::Vector]) if !keeps_lanes => {
                return self.place_ordered(stmt, "as the lanes go to a loop inside it", outside);
            }
            ([], [Level::Worker, ..]) if !keeps_lanes && !is_declared => {
                return self.place_ordered(stmt, "as the lanes go to a loop inside it", outside);
            }
            ([], _) => {
                let takes = |&level: &Level| match level {
                    Level::Gang => true,
                    Level::Worker => {
                        has_workers
                            || (available[0] == Level::Worker
                                && (depth > 1 || !keeps_lanes || available.len() == 1))
                    }
                    _ => keeps_lanes,
                };
                available.iter().copied().filter(takes).collect()
            }
            _ if adds_lanes && keeps_lanes && available.contains(&Level::Vector) => given
                .iter()
                .copied()
                .chain([Level::Vector])
                .unique()
                .collect(),
            _ => given.clone(),
        };
        self.write_directive(stmt, &mut chain, &levels, outside);
        let is_movable =
            self.setting.is_alone && !jumps::is_anchored(stmt) && levels.contains(&Level::Vector);
        if is_movable && chain[best].contiguity > chain[depth - 1].contiguity {
            collapse::sink(stmt, best, depth - 1);
        }
        self.report_parallel(stmt, &chain, &levels);
        self.guards
            .extend(chain.into_iter().flat_map(|verdict| verdict.guards));

        inside
            .free
            .retain(|level| levels.last().is_some_and(|finest| level > finest));
        inside.reductions = stmt
            .own()
            .clauses
            .iter()
            .filter(|clause| clause.name == Name::Reduction)
            .cloned()
            .collect();
        self.place_inside(collapse::loop_at(stmt, depth - 1), &inside);
        if depth > 1 || stmt.own().has(Name::Collapse) {
            let count = if depth > 1 {
                collapse::prepare(self.context.unit, stmt, depth)
            } else {
                1
            };
            stmt.own_mut().take(|name| name == Name::Collapse);
            stmt.own_mut().clauses.extend(
                (count > 1).then(|| Clause::new(Name::Collapse, [Expr::integer(count as i64)])),
            );
        }
    }

    /// Gathers the clauses of the chain on its first loop, with its levels and what its iterations need.
    fn write_directive(
        &mut self,
        stmt: &mut Stmt,
        chain: &mut [Verdict],
        levels: &[Level],
        outside: &Outside,
    ) {
        let (unit, region, place) = (&*self.context.unit, self.setting.region, stmt.span);
        let mut own = *stmt
            .directive
            .take()
            .unwrap_or_else(|| Directive::new(Kind::Loop, [], place).into());
        for position in 1..chain.len() {
            if let Some(mut inner) = collapse::loop_at(stmt, position).directive.take() {
                let new =
                    inner.take_items(|_, item| !item.root().is_some_and(|root| own.names(root)));
                own.clauses.extend(new);
            }
        }
        if region.kind == Kind::Kernels || own.has(Name::Auto) {
            own.take(|name| matches!(name, Name::Auto | Name::Independent));
        }
        let missing: Vec<_> = levels
            .iter()
            .filter(|level| !own.has(level.clause()))
            .map(|level| Clause::new(level.clause(), []))
            .collect();
        let position = own
            .clauses
            .iter()
            .rposition(|clause| matches!(clause.name, Name::Gang | Name::Worker))
            .map_or(0, |last| last + 1);
        own.clauses.splice(position..position, missing);

        let indexes: Variables = stmt
            .as_loop()
            .into_iter()
            .flat_map(|outer| outer.nest().take(chain.len()))
            .map(|counted| counted.counter.index)
            .collect();
        let (first, last) = (&chain[0], &chain[chain.len() - 1]);
        let kept = first
            .last_values
            .iter()
            .chain(&last.last_values)
            .filter(|symbol| self.kept.contains(*symbol));
        for &symbol in first.private.iter().chain(&last.private).chain(kept) {
            if !own.names(symbol)
                && !indexes.contains(&symbol)
                && !unit.has(symbol, crate::model::Attributes::UNNAMEABLE)
            {
                own.add(Name::Private, Expr::variable(symbol));
            }
        }
        for &(symbol, operator) in &first.reductions {
            let is_gangs_own = levels.contains(&Level::Gang)
                && region
                    .listed(Name::Firstprivate)
                    .chain(region.listed(Name::Private))
                    .any(|other| other == symbol);
            let is_inherited = outside
                .reductions
                .iter()
                .flat_map(|clause| &clause.arguments)
                .any(|item| item.as_variable() == Some(symbol));
            if !own.names(symbol) && !is_gangs_own && !is_inherited {
                own.clauses.push(Clause::reduction(
                    operator,
                    Expr::variable(symbol),
                    unit.is_fortran(),
                ));
                self.report.report(
                    place,
                    format!(
                        "implied: reduction({}:{})",
                        operator.spelling(unit.is_fortran()),
                        unit.shown_name(symbol)
                    ),
                );
            }
        }
        // The user says that no iteration needs another's value, so each thread may start from the first.
        if region.kind == Kind::Kernels && !outside.is_parallel {
            for &symbol in first
                .carried
                .iter()
                .filter(|&&symbol| !own.names(symbol))
                .collect::<Vec<_>>()
            {
                own.add(Name::Firstprivate, Expr::variable(symbol));
            }
        }
        stmt.directive = Some(own.into());
        self.inherit_reductions(stmt, outside);
    }

    fn report_parallel(&mut self, stmt: &Stmt, chain: &[Verdict], levels: &[Level]) {
        let unit = &*self.context.unit;
        let names = levels
            .iter()
            .map(|level| <&str>::from(level.clause()))
            .join(", ");
        let loops: Vec<_> = stmt
            .as_loop()
            .into_iter()
            .flat_map(|outer| outer.nest().take(chain.len()))
            .collect();
        let tests = chain
            .iter()
            .flat_map(|verdict| &verdict.guards)
            .map(|guard| match guard {
                Guard::Holds(_) => "its subscripts stay apart".to_owned(),
                Guard::Apart { bases, .. } => format!(
                    "`{}` do not overlap",
                    bases
                        .iter()
                        .map(|base| crate::write::text(unit, base))
                        .format("` and `")
                ),
            });
        let tests = tests.unique().join(", and ");
        let tested = if tests.is_empty() {
            tests
        } else {
            format!(", if a test at run time finds that {tests}")
        };
        for (position, counted) in loops.iter().enumerate() {
            let with = match position {
                0 => tested.clone(),
                _ => format!(", collapsed with the {}", title(unit, stmt)),
            };
            self.report.report(
                counted.stmt.span,
                format!("{}: parallel ({names}){with}", title(unit, counted.stmt)),
            );
        }
    }
}
