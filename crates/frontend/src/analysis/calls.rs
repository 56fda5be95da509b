//! What a call does to its arguments and to the rest of memory.

use rustc_hash::FxHashMap;

use super::{Facts, accesses, scalars};
use crate::model::{
    Attributes, Callee, ExprKind, Procedure, Program, Stmt, StmtKind, SymbolId, Unit,
};

/// What a procedure does with one argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Use {
    /// It may write what the argument names, or points to.
    pub writes: bool,
    /// It sets all of that before it reads any.
    pub defines: bool,
    /// It may go beyond the one element that it is given.
    pub is_array: bool,
    /// It takes a C++ reference.
    pub is_reference: bool,
}

impl Use {
    const UNKNOWN: Self = Self {
        writes: true,
        defines: false,
        is_array: true,
        is_reference: true,
    };
}

/// A procedure that changes nothing but its arguments.
#[derive(Clone, Debug)]
struct Summary {
    parameters: Vec<(String, Use)>,
    reads_outside: bool,
}

/// The procedures of the file, by name. `None` is one that may have other effects.
#[derive(Default)]
pub struct Summaries(FxHashMap<String, Option<Summary>>);

impl Summaries {
    /// Summarises those of the `wanted` procedures whose callees come before them in the list.
    pub fn of(unit: &Unit, program: &Program, wanted: &[usize]) -> Self {
        let mut summaries = Self::default();
        for procedure in wanted.iter().map(|&index| &program.procedures[index]) {
            let summary = summarise(
                Facts {
                    unit,
                    calls: &summaries,
                },
                procedure,
            );
            // Overloads share a name, so each must be as harmless as any.
            let reads_only =
                |summary: &Summary| summary.parameters.iter().all(|(_, found)| !found.writes);
            let merged = match summaries.0.remove(&procedure.name) {
                None => summary,
                Some(other) => other
                    .zip(summary)
                    .filter(|(one, other)| reads_only(one) && reads_only(other))
                    .map(|(one, other)| Summary {
                        parameters: Vec::new(),
                        reads_outside: one.reads_outside || other.reads_outside,
                    }),
            };
            summaries.0.insert(procedure.name.clone(), merged);
        }
        summaries
    }

    fn summary(&self, callee: &Callee) -> Option<&Summary> {
        self.0
            .get(&callee.name)?
            .as_ref()
            .filter(|_| !callee.is_on_object)
    }

    /// Whether it changes nothing but its arguments.
    pub fn is_pure(&self, callee: &Callee) -> bool {
        callee.is_intrinsic || callee.is_pure || self.summary(callee).is_some()
    }

    /// Whether it may read variables that are not its arguments.
    pub fn reads_outside(&self, callee: &Callee) -> bool {
        !callee.is_intrinsic
            && self
                .summary(callee)
                .is_none_or(|summary| summary.reads_outside)
    }

    /// What it does with the argument at `position`, or of that `keyword`.
    pub fn use_of(&self, callee: &Callee, position: usize, keyword: Option<&str>) -> Use {
        let read_only = Use {
            writes: false,
            is_reference: false,
            ..Use::UNKNOWN
        };
        let Some(summary) = self.summary(callee) else {
            let only_reads = callee.is_intrinsic || (callee.is_pure && callee.is_function);
            let is_array = !callee.is_intrinsic && !callee.is_elemental;
            return Use {
                is_array,
                ..if only_reads { read_only } else { Use::UNKNOWN }
            };
        };
        let found = match keyword {
            Some(keyword) => summary.parameters.iter().find(|(name, _)| name == keyword),
            None => summary.parameters.get(position),
        };
        found.map_or(read_only, |&(_, found)| found)
    }
}

fn summarise(facts: Facts<'_>, procedure: &Procedure) -> Option<Summary> {
    let unit = facts.unit;
    let survey = accesses::survey(facts, &procedure.body.stmts);
    let flow = scalars::flow(facts, &procedure.body.stmts);
    let is_own =
        |symbol: &SymbolId| procedure.locals.contains(symbol) || survey.locals.contains(symbol);
    let is_result = |symbol: &SymbolId| unit.name(*symbol) == procedure.name;
    let is_outside = |access: &&accesses::Access| match access.root {
        Some(root) if procedure.parameters.contains(&root) => access.follows_member(),
        Some(root) => !is_own(&root) || access.follows_pointer(),
        None => true,
    };
    let has_effects = survey.obstacle.is_some()
        || procedure.body.any(&|stmt| stmt.kind == StmtKind::Construct)
        || flow
            .written
            .iter()
            .any(|symbol| !is_own(symbol) && !is_result(symbol))
        || survey
            .accesses
            .iter()
            .filter(is_outside)
            .any(|access| access.is_write);
    let is_constant =
        |symbol: &SymbolId| unit.has(*symbol, Attributes::CONSTANT | Attributes::READ_ONLY);
    let reads_outside = survey.reads_outside.is_some()
        || flow
            .exposed
            .iter()
            .any(|symbol| !is_own(symbol) && !is_constant(symbol))
        || survey
            .accesses
            .iter()
            .filter(is_outside)
            .any(|access| !access.root.as_ref().is_some_and(is_constant));
    // A pointer that is moved or passed on may reach any element.
    let wanders =
        !survey.escaped.is_empty() || survey.accesses.iter().any(|access| access.root.is_none());
    let parameter = |&symbol: &SymbolId| {
        let mut accesses = survey
            .accesses
            .iter()
            .filter(|access| access.root == Some(symbol));
        let is_shared = unit.has(symbol, Attributes::CALLERS | Attributes::INDIRECT);
        let entity = &unit.symbols[symbol];
        let is_scalar = is_shared && unit.is_scalar(symbol);
        let found = Use {
            writes: (is_scalar && flow.written.contains(&symbol))
                || accesses
                    .clone()
                    .any(|access| access.is_write && (is_shared || access.follows_pointer())),
            defines: is_scalar
                && !flow.exposed.contains(&symbol)
                && (flow.definite.contains(&symbol) || unit.has(symbol, Attributes::INTENT_OUT)),
            is_array: entity.of.shape().is_some()
                || (entity.of.is_pointer() && wanders)
                || accesses.any(|access| !access.is_at_pointer()),
            is_reference: is_shared,
        };
        (entity.name.clone(), found)
    };
    (!has_effects).then(|| Summary {
        parameters: procedure.parameters.iter().map(parameter).collect(),
        reads_outside,
    })
}

/// The procedures that compute constructs and routines call, directly or not, with callees first.
pub fn device_procedures(unit: &Unit, program: &Program) -> Vec<usize> {
    let mut by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    let mut pending = Vec::new();
    for (index, procedure) in program.procedures.iter().enumerate() {
        by_name.entry(&procedure.name).or_default().push(index);
    }
    let callees = |stmt: &Stmt| {
        let mut found = Vec::new();
        stmt.walk_exprs(&mut |expr| {
            if let ExprKind::Call(callee) = &expr.kind {
                let names = [&callee.name].into_iter().chain(&callee.specifics);
                found.extend(
                    names
                        .filter_map(|name| by_name.get(&**name))
                        .flatten()
                        .map(|&index| (index, false)),
                );
            }
        });
        found
    };
    for (index, procedure) in program.procedures.iter().enumerate() {
        if unit.routines.contains_key(&procedure.name) {
            pending.push((index, false));
        }
        procedure.body.walk(&mut |stmt| {
            if stmt.is_compute() {
                pending.extend(callees(stmt));
            }
        });
    }
    let (mut is_seen, mut order) = (vec![false; program.procedures.len()], Vec::new());
    while let Some((index, is_finished)) = pending.pop() {
        if is_finished {
            order.push(index);
        } else if !std::mem::replace(&mut is_seen[index], true) {
            pending.push((index, true));
            pending.extend(
                program.procedures[index]
                    .body
                    .stmts
                    .iter()
                    .flat_map(callees),
            );
        }
    }
    order
}
