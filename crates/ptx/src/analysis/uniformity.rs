//! Finds the registers that would hold one value in all 32 lanes, if all ran what they safely can of
//! the code that GCC leaves to lane 0.
//!
//! Every register is taken to be uniform until one of its definitions is found not to be.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::graph::{self, Predecessors};
use super::idioms::{is_lane_broadcast, is_warp_check};
use super::listing::Listing;
use super::origin::{Origin, Origins};
use crate::ir::{Block, Guard, Instruction, Op, Operand, Register, Space, Special, Terminator};

/// The most rounds over a function, which keeps the time linear. GCC's code needs three or four.
const MOST_ROUNDS: usize = 24;

/// The first block of code that only lane 0 runs.
pub struct Lone {
    /// The block that branches around it, which all lanes run.
    pub before: Block,
    /// The block itself.
    pub block: Block,
    /// The guard that holds for lane 0.
    pub first_lane: Guard,
    /// For each instruction up to the first that cannot take a guard, whether all lanes can run it.
    pub is_for_all: Vec<bool>,
}

/// The uniform registers of a kernel whose workers are each one warp.
pub struct Uniformity {
    varying: EntitySet<Register>,
    /// The code of lane 0 in which some instruction is for all.
    pub lone: Vec<Lone>,
}

impl Uniformity {
    /// Analyses a kernel, unless that takes too long.
    pub fn of(listing: &Listing) -> Option<Self> {
        let function = listing.function;
        let predecessors = graph::predecessors(function);
        let has_own_memory = function.instructions().any(|each| {
            each.op() == Op::Alloca
                || each
                    .sources
                    .iter()
                    .any(|it| matches!(it, Operand::Local(_)))
        });
        let mut search = Search {
            listing,
            origins: has_own_memory.then(|| Origins::new(listing)),
            meetings: graph::post_dominators(function, &predecessors),
            predecessors,
            varying: EntitySet::with_capacity(function.registers.len()),
            divergent: EntitySet::with_capacity(function.blocks.len()),
            divergent_branches: EntitySet::new(),
            visitors: SecondaryMap::new(),
            has_changed: false,
        };
        for _ in 0..MOST_ROUNDS {
            let lone = function
                .blocks
                .keys()
                .filter_map(|block| search.visit(block));
            let lone = lone.collect();
            if !std::mem::take(&mut search.has_changed) {
                let varying = search.varying;
                return Some(Self { varying, lone });
            }
        }
        None
    }

    /// Whether all lanes have the same value in a register.
    pub fn is_uniform(&self, register: Register) -> bool {
        !self.varying.contains(register)
    }
}

struct Search<'f> {
    listing: &'f Listing<'f>,
    /// Only where lanes have memory of their own, in which one address holds different values.
    origins: Option<Origins<'f>>,
    predecessors: Predecessors,
    meetings: SecondaryMap<Block, Option<Block>>,
    varying: EntitySet<Register>,
    /// The blocks that some lanes may run without the others.
    divergent: EntitySet<Block>,
    divergent_branches: EntitySet<Block>,
    /// The last such branch from which each block was reached.
    visitors: SecondaryMap<Block, Option<Block>>,
    has_changed: bool,
}

impl Search<'_> {
    fn visit(&mut self, block: Block) -> Option<Lone> {
        let data = &self.listing.function.blocks[block];
        let mut lone = self.as_lone(block);
        let (mut may_load, mut is_open) = (true, true);
        for instruction in &data.instructions {
            let is_uniform = match &mut lone {
                Some(lone) if is_open => {
                    let is_load = may_load && self.is_shared_load(instruction);
                    let does_nothing = instruction.opcode.is_pure() || instruction.opcode.is_mark();
                    let is_for_all = (does_nothing || is_load) && self.is_uniform(instruction);
                    may_load &= does_nothing || is_plain_load(instruction);
                    is_open = is_for_all
                        || instruction.guard.is_none()
                            && (does_nothing || instruction.opcode.accesses_memory());
                    lone.is_for_all.extend(is_open.then_some(is_for_all));
                    is_for_all
                }
                _ if self.divergent.contains(block) => false,
                _ => {
                    is_lane_broadcast(instruction)
                        || is_warp_check(instruction)
                        || instruction.opcode.is_pure() && self.is_uniform(instruction)
                }
            };
            for &register in instruction.results.iter().filter(|_| !is_uniform) {
                self.has_changed |= self.varying.insert(register);
            }
        }
        if let Terminator::Branch {
            guard,
            is_uniform: false,
            ..
        } = data.terminator
            && self.varying.contains(guard.register)
        {
            self.diverge_after(block);
        }
        lone.filter(|lone| lone.is_for_all.contains(&true))
    }

    fn as_lone(&self, block: Block) -> Option<Lone> {
        let [before] = self.predecessors[block][..] else {
            return None;
        };
        match self.listing.function.blocks[before].terminator {
            Terminator::Branch {
                guard, otherwise, ..
            } if otherwise == block
                && guard.runs_on
                && !self.divergent.contains(before)
                && self.listing.idle_test(guard.register) == Some(Special::TidX) =>
            {
                Some(Lone {
                    before,
                    block,
                    first_lane: Guard {
                        runs_on: false,
                        ..guard
                    },
                    is_for_all: Vec::new(),
                })
            }
            _ => None,
        }
    }

    /// Marks what lies between a branch and its meeting point.
    fn diverge_after(&mut self, branch: Block) {
        if !self.divergent_branches.insert(branch) {
            return;
        }
        let blocks = &self.listing.function.blocks;
        let mut waiting = Vec::from_iter(blocks[branch].terminator.successors());
        while let Some(block) = waiting.pop() {
            if Some(block) != self.meetings[branch]
                && self.visitors[block].replace(branch) != Some(branch)
            {
                self.has_changed |= self.divergent.insert(block);
                waiting.extend(blocks[block].terminator.successors());
            }
        }
    }

    fn is_uniform(&self, instruction: &Instruction) -> bool {
        use Special::*;
        let is_same_for_all = |source: &Operand| match source {
            Operand::Special(special) => matches!(special, TidY | NtidX | NtidY | CtaidX | NctaidX),
            Operand::Local(_) => false,
            _ => true,
        };
        let mut registers = instruction
            .reads()
            .chain(instruction.results.iter().copied());
        instruction.sources.iter().all(is_same_for_all)
            && registers.all(|each| !self.varying.contains(each))
    }

    /// Whether an instruction loads from memory that is the same for all lanes.
    fn is_shared_load(&self, instruction: &Instruction) -> bool {
        let is_outside_frames = |origins: &Origins| {
            let (base, space) = (instruction.sources[0], instruction.opcode.space);
            let origin = origins.only(base);
            matches!(space, Space::Global | Space::Shared | Space::Const)
                || origin == Origin::Array
                || origins.argument_slot(origin).is_some()
                || self.listing.variable_behind(base).is_some()
        };
        is_plain_load(instruction) && self.origins.as_ref().is_none_or(is_outside_frames)
    }
}

fn is_plain_load(instruction: &Instruction) -> bool {
    instruction.op() == Op::Ld && instruction.opcode.modifiers.is_empty()
}
