//! Gives each loop of one nest its levels, with lanes on the index that walks through memory.

use itertools::Itertools;

use super::levels::{
    are_few, coarsest_inside, forget_repeated_levels, is_short, levels_of, make_sequential,
};
use crate::analysis::dependence::Guard;
use crate::analysis::verdict::Verdict;
use crate::analysis::{jumps, scalars, work_arrays};
use crate::directive::{Clause, Directive, Kind, Level, Name};
use crate::message::Messages;
use crate::model::{Expr, ExprKind, Stmt, SymbolId, Unit, Variables};
use crate::passes::{Context, collapse};

/// What is the same for all the loops of a nest.
pub struct Setting<'a> {
    pub(super) region: &'a Directive,
    /// The variables whose values the host cannot know before the nest starts.
    pub(super) changing: Variables,
    /// The arrays that each iteration may fill for itself. The host can know where they are, but not what they hold.
    pub(super) filled: Variables,
    /// Whether the nest has its kernel to itself. Otherwise other loops may count on which gang has which iteration.
    pub(super) is_alone: bool,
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
pub(super) struct Outside {
    pub(super) free: Vec<Level>,
    /// The arrays of which each of their iterations has a copy, which lanes cannot share.
    pub(super) private: Variables,
    /// The scalars that all their iterations set to one constant, and so share.
    pub(super) flags: Variables,
    pub(super) reductions: Vec<Clause>,
    pub(super) is_parallel: bool,
}

pub(super) struct Scheduler<'a, 'b> {
    pub(super) setting: &'a Setting<'a>,
    pub(super) context: &'a mut Context<'b>,
    pub(super) may_test: bool,
    /// The scalars whose last values are seen to.
    pub(super) kept: Variables,
    /// The indexes of the loops for which they are. A loop further in leaves its values to the code after it.
    pub(super) keepers: Variables,
    /// Whether every gang runs the code here.
    pub(super) is_redundant: bool,
    pub(super) guards: Vec<Guard>,
    pub(super) report: Messages,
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
    pub(super) fn unit(&self) -> &Unit {
        self.context.unit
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
        let asks_its_place = |part: &Expr| matches!(&part.kind, ExprKind::Call(callee) if callee.name.starts_with("goacc_parlevel"));
        levels_of(stmt).contains(&Level::Gang)
            && is_safe
            && !stmt.any(&|inner| inner.exprs.iter().any(|it| it.any(&asks_its_place)))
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
        let is_few = (stmt.as_loop()).is_some_and(|outer| are_few(outer.nest().take(depth)));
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
}
