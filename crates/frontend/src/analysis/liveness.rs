//! Finds, for each loop and compute construct, which of the variables it writes may be read after it.

use rustc_hash::FxHashSet;

use super::{Facts, scalars, work_arrays};
use crate::directive::Kind;
use crate::model::{Attributes, Block, Jump, Procedure, ProcedureKind, Stmt, StmtKind, SymbolId};

type Live = FxHashSet<SymbolId>;

struct Walker<'a> {
    facts: Facts<'a>,
    /// The scalars that regions write. No others are followed.
    tracked: Live,
    /// Those of them that code outside the procedure can read.
    visible: Live,
    /// Those that may be read at any time: through a pointer, or after a label.
    always: Live,
    at_labels: Live,
}

/// Fills in `live_out` for the loops and compute constructs of `procedure`.
pub fn annotate(facts: Facts<'_>, procedure: &mut Procedure) {
    let unit = facts.unit;
    let mut tracked = Live::default();
    procedure.body.walk(&mut |stmt| {
        if stmt.is_compute() || (stmt.directive.is_some() && stmt.repeats()) {
            tracked.extend(scalars::flow(facts, std::slice::from_ref(stmt)).written);
        }
    });
    let with = |attributes| {
        tracked
            .iter()
            .copied()
            .filter(|&symbol| unit.has(symbol, attributes))
            .collect::<Live>()
    };
    let is_foreign = |symbol: &SymbolId| {
        unit.has(*symbol, Attributes::CALLERS | Attributes::CAPTURED)
            || (unit.has(*symbol, Attributes::STATIC)
                && !(procedure.kind == ProcedureKind::Main && procedure.locals.contains(symbol)))
    };
    let mut walker = Walker {
        facts,
        visible: tracked.iter().copied().filter(is_foreign).collect(),
        always: with(Attributes::TARGET | Attributes::MAPPED | Attributes::IN_NAMELIST),
        at_labels: Live::default(),
        tracked,
    };
    loop {
        let at_end = if procedure.kind == ProcedureKind::Main {
            Live::default()
        } else {
            walker.visible.clone()
        };
        walker.block(&mut procedure.body, at_end, &Live::default());
        if walker.at_labels.is_subset(&walker.always) {
            break;
        }
        walker.always.extend(&walker.at_labels);
    }
    work_arrays::annotate(facts, procedure);
}

impl Walker<'_> {
    /// Gives what is live before `block`. `at_jumps` is what is live where `break` and `continue` go.
    fn block(&mut self, block: &mut Block, mut live: Live, at_jumps: &Live) -> Live {
        for stmt in block.stmts.iter_mut().rev() {
            live = self.stmt(stmt, live, at_jumps);
        }
        live
    }

    fn add_reads(&self, live: &mut Live, flow: &scalars::Flow) {
        live.extend(
            flow.exposed
                .iter()
                .filter(|symbol| self.tracked.contains(symbol)),
        );
        if flow.reads_outside {
            live.extend(&self.visible);
        }
    }

    fn stmt(&mut self, stmt: &mut Stmt, mut live: Live, at_jumps: &Live) -> Live {
        if stmt.blocks.is_empty() || stmt.repeats() || stmt.is_compute() {
            let flow = scalars::flow(self.facts, std::slice::from_ref(stmt));
            if !stmt.blocks.is_empty() {
                let is_live =
                    |symbol: &&SymbolId| live.contains(symbol) || self.always.contains(symbol);
                stmt.live_out = flow.written.iter().filter(is_live).copied().collect();
                let mut at_end = live.clone();
                // Any other construct works on copies of its scalars.
                if stmt.is_compute() && stmt.directive_kind() != Some(Kind::Kernels) {
                    at_end.clear();
                }
                if stmt.repeats() {
                    let mut again = scalars::flow(self.facts, &stmt.blocks[0].stmts);
                    again
                        .exposed
                        .extend(scalars::flow_of_exprs(self.facts, &stmt.exprs).exposed);
                    self.add_reads(&mut at_end, &again);
                }
                let inner_jumps = &at_end | at_jumps;
                self.block(&mut stmt.blocks[0], at_end, &inner_jumps);
            }
            flow.definite
                .iter()
                .for_each(|symbol| _ = live.remove(symbol));
            self.add_reads(&mut live, &flow);
            if stmt.any(&|inner| inner.kind == StmtKind::Jump(Jump::Return)) {
                live.extend(&self.visible);
            }
            if stmt.any(&|inner| matches!(inner.kind, StmtKind::Jump(_))) {
                live.extend(at_jumps);
            }
            if matches!(stmt.kind, StmtKind::Label(_)) {
                self.at_labels.extend(&live);
            }
            return live;
        }
        // A `switch` is left by a jump to its end.
        let at_jumps = if stmt.kind == StmtKind::Select || stmt.kind == StmtKind::Opaque {
            &(&live | at_jumps)
        } else {
            at_jumps
        };
        let always_enters = matches!(
            stmt.kind,
            StmtKind::Scope(_) | StmtKind::Associate(_) | StmtKind::Construct
        );
        let mut before = if always_enters {
            Live::default()
        } else {
            live.clone()
        };
        for block in &mut stmt.blocks {
            before.extend(self.block(block, live.clone(), at_jumps));
        }
        let clauses = stmt
            .directive
            .iter()
            .flat_map(|directive| &directive.clauses)
            .flat_map(|clause| &clause.arguments);
        self.add_reads(
            &mut before,
            &scalars::flow_of_exprs(self.facts, stmt.exprs.iter().chain(clauses)),
        );
        before
    }
}
