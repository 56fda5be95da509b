//! Writes the directive of a parallel loop: its levels, its private variables and its reductions.

use super::nest::{Outside, Scheduler};
use crate::analysis::scalars;
use crate::analysis::verdict::Verdict;
use crate::directive::{Clause, Directive, Kind, Level, Name};
use crate::model::{Attributes, Expr, Stmt, Variables};
use crate::passes::collapse;

impl Scheduler<'_, '_> {
    /// Repeats on `stmt` the reductions outside it of the variables that it writes.
    pub(super) fn inherit_reductions(&self, stmt: &mut Stmt, outside: &Outside) {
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

    /// Gathers the clauses of the chain on its first loop, with its levels and what its iterations need.
    pub(super) fn write_directive(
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
                && !unit.has(symbol, Attributes::UNNAMEABLE)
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
}
