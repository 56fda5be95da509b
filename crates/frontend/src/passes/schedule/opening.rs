//! Finds a parallel loop to be the outermost of a nest in `kernels`, moving loops inwards if need be.

use super::levels::{coarsest_inside, is_short, levels_of};
use super::nest::Scheduler;
use crate::analysis::jumps;
use crate::directive::{Kind, Level, Name};
use crate::model::{Loop, Stmt, SymbolId};
use crate::passes::{collapse, last_values};

impl Scheduler<'_, '_> {
    /// Makes the outermost loop of a nest in `kernels` a parallel one, or says why it is not.
    pub(super) fn open(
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
}
