//! The report's line for each loop.

use itertools::Itertools;

use super::nest::Scheduler;
use crate::analysis::dependence::Guard;
use crate::analysis::verdict::Verdict;
use crate::directive::Level;
use crate::model::{Stmt, Unit};

/// What the report calls a loop.
pub fn title(unit: &Unit, stmt: &Stmt) -> String {
    stmt.as_loop().map_or("loop".to_owned(), |counted| {
        format!("loop over {}", unit.shown_name(counted.counter.index))
    })
}

impl Scheduler<'_, '_> {
    pub(super) fn report_order(&mut self, stmt: &Stmt, reason: &str) {
        self.report.report(
            stmt.span,
            format!("{}: in order, {reason}", title(self.context.unit, stmt)),
        );
    }

    pub(super) fn report_parallel(&mut self, stmt: &Stmt, chain: &[Verdict], levels: &[Level]) {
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
