//! Finds the updates of a function, and decides what becomes of each of their instructions.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::flow::Flow;
use crate::analysis::listing::Site;
use crate::ir::{Instruction, Kind, Op, Space};
use crate::reduction::operator::{Operator, Reduction, Update};
use crate::reduction::{combiner, locked_section, retry_loop};

/// The one sum that an atomic instruction gets right only for most values.
pub const FLOAT_SUM: Reduction = Reduction {
    operator: Operator::Add,
    kind: Kind::Float,
    bits: 32,
};

/// What an instruction is to its update.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The compare-and-swap of a reduction.
    Attempt,
    /// The same, where one atomic instruction on global memory does all that a combiner would.
    DirectAttempt,
    /// The compare-and-swap of an `atomic` construct.
    AtomicAttempt,
    /// The load of its first guess.
    Guess,
    /// Takes the lock.
    Acquire,
    /// Loads or stores the locked accumulator, at this offset in it.
    Access(i32),
    /// A fence under the lock.
    Fence,
    /// Gives the lock back.
    Release,
}

/// The changes to one function.
#[derive(Default)]
pub struct Plan {
    /// The instructions to replace.
    pub changes: BTreeMap<Site, (Role, Update)>,
    /// How many reductions they belong to.
    pub reductions: usize,
    /// Whether a reduction remains in which threads take turns.
    pub serialises: bool,
}

impl Plan {
    /// Plans a function. `atomics` is the architecture for `atomic` constructs, if they are to change.
    pub fn of(flow: &Flow, atomics: Option<u32>, keeps_combiners: bool) -> Self {
        // A section that kept the lock could race with one that did not, so it is all or none.
        let mut plan = Self::of_locked_sections(flow).unwrap_or_else(|| Self {
            serialises: true,
            ..Self::default()
        });
        // With lanes, one of them makes a gang's update, so a combiner would find no others to merge with.
        plan.add_retry_loops(flow, atomics, flow.function.forks() && !keeps_combiners);
        plan
    }

    fn has(&self, flow: &Flow, index: usize) -> bool {
        self.changes.contains_key(&flow.site(index))
    }

    fn of_locked_sections(flow: &Flow) -> Option<Self> {
        let (mut plan, mut releases) = (Self::default(), BTreeSet::new());
        for (acquire, _) in flow
            .numbered()
            .filter(|(_, each)| locked_section::acquires(flow, each))
        {
            let section = locked_section::recognise(flow, acquire)?;
            let mut accesses = section.accesses.keys().map(|&index| flow.at(index));
            accesses
                .all(|each| each.elements() == 1 && has_generic_address(each))
                .then_some(())?;
            let roles = [(acquire, Role::Acquire), (section.release, Role::Release)]
                .into_iter()
                .chain(section.fences.iter().map(|&index| (index, Role::Fence)))
                .chain(
                    section
                        .accesses
                        .iter()
                        .map(|(&index, &at)| (index, Role::Access(at as i32))),
                );
            // GCC may peel attempts off the loop that spins, and each leads to the same section.
            for (index, role) in roles {
                let change = (role, section.update);
                (*plan.changes.entry(flow.site(index)).or_insert(change) == change).then_some(())?;
            }
            releases.insert(section.release);
        }
        plan.reductions = releases.len();
        let mut lock_users = flow
            .numbered()
            .filter(|(_, each)| locked_section::uses_lock(flow, each));
        lock_users
            .all(|(index, _)| plan.has(flow, index))
            .then_some(plan)
    }

    fn add_retry_loops(&mut self, flow: &Flow, atomics: Option<u32>, may_be_direct: bool) {
        let mut left = BTreeSet::new();
        for (index, instruction) in flow.numbered() {
            if !instruction.is_cas()
                || locked_section::uses_lock(flow, instruction)
                || self.has(flow, index)
            {
                continue;
            }
            let Some(found) = retry_loop::recognise(flow, index) else {
                continue;
            };
            let is_reduction = found.loads.is_empty();
            // Two instructions would not be one atomic update.
            let is_one_instruction = |update: Update| {
                let is_native =
                    |sm| combiner::is_native(update.reduction, sm) || update.reduction == FLOAT_SUM;
                update.parts == 1 && atomics.is_some_and(is_native)
            };
            let update = found.update.filter(|&update| {
                (is_reduction || is_one_instruction(update))
                    && found
                        .attempts
                        .iter()
                        .all(|&each| has_generic_address(flow.at(each)))
            });
            let Some(update) = update else {
                left.extend(found.attempts.into_iter().filter(|_| is_reduction));
                continue;
            };
            let is_native = |sm| update.parts == 1 && combiner::is_native(update.reduction, sm);
            let is_to_argument = |&each: &usize| {
                let address = flow.origins.only(flow.at(each).sources[0]);
                (flow.origins.argument_slot(address))
                    .or(flow.origins.slot_behind(address))
                    .is_some()
            };
            let role = if !is_reduction {
                Role::AtomicAttempt
            } else if may_be_direct
                && atomics.is_some_and(is_native)
                && found.attempts.iter().all(is_to_argument)
            {
                Role::DirectAttempt
            } else {
                Role::Attempt
            };
            let roles = found.attempts.iter().map(|&each| (each, role));
            let roles = roles.chain(found.loads.iter().map(|&each| (each, Role::Guess)));
            self.changes
                .extend(roles.map(|(each, role)| (flow.site(each), (role, update))));
            self.reductions += usize::from(is_reduction);
        }
        self.serialises |= left.iter().any(|&index| !self.has(flow, index));
    }
}

/// Whether the address of an access can be made generic.
fn has_generic_address(access: &Instruction) -> bool {
    debug_assert!(matches!(access.op(), Op::Ld | Op::St | Op::Atom));
    match access.opcode.space {
        Space::Generic => access.sources[0].register().is_some(),
        space => matches!(space, Space::Global | Space::Shared),
    }
}
