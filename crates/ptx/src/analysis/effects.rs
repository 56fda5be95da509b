//! What a function, with all that it calls, knows of the threads around it.

use std::ops::BitOr;

use cranelift_entity::SecondaryMap;

use super::idioms::LANES;
use crate::ir::{Function, Instruction, Modifier, Module, Op, Operand, Space, Special, Symbol};

/// The ways in which code depends on other threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// It reads the index of its gang or worker, or their number.
    pub knows_its_place: bool,
    /// It uses shared memory or a barrier, which belong to a whole block of threads.
    pub uses_block: bool,
    /// It tells lanes apart, or exchanges values with them.
    pub uses_lanes: bool,
    /// It may wait for what another thread writes.
    pub may_wait: bool,
    /// It shares a loop among lanes. This and the next are never assumed of code that is unseen.
    pub has_vector_loop: bool,
    /// It waits at a barrier for other warps.
    pub has_barrier: bool,
}

impl Effects {
    /// At least those of any function in this text, found without parsing it.
    pub fn of_text(ptx: &str) -> Self {
        let has = |words: &[&str]| words.iter().any(|word| ptx.contains(word));
        Self {
            knows_its_place: has(&["ctaid", "tid.y"]),
            uses_block: has(&[".shared", "bar.sync", "barrier."]),
            uses_lanes: true,
            may_wait: true,
            ..Self::default()
        }
    }

    /// Those of a function, apart from what it calls.
    pub fn of_own_code(module: &Module, function: &Function) -> Self {
        let each = function
            .instructions()
            .map(|each| Self::of(module, function, each));
        each.fold(Self::default(), BitOr::bitor)
    }

    /// Those of one instruction, apart from what it calls.
    pub fn of(module: &Module, function: &Function, instruction: &Instruction) -> Self {
        use Special::*;
        let opcode = instruction.opcode;
        let is_warp_barrier = opcode.has(Modifier::Warp);
        let is_ordered = [Modifier::Volatile, Modifier::Relaxed, Modifier::Acquire];
        let has_barrier = matches!(opcode.op, Op::Bar | Op::Barrier) && !is_warp_barrier;
        let mut effects = Self {
            knows_its_place: false,
            has_barrier,
            uses_block: has_barrier,
            uses_lanes: matches!(opcode.op, Op::Shfl | Op::Vote | Op::Activemask)
                || is_warp_barrier,
            may_wait: opcode.op == Op::Atom
                || opcode.is_fence()
                || opcode.op == Op::Ld && is_ordered.iter().any(|&each| opcode.has(each)),
            has_vector_loop: opcode.op == Op::Forked
                && instruction.sources[0] == Operand::Immediate(LANES),
        };
        for source in &instruction.sources {
            let variable = match *source {
                Operand::Special(CtaidX | NctaidX | TidY | NtidY) => {
                    effects.knows_its_place = true;
                    continue;
                }
                Operand::Special(_) => {
                    effects.uses_lanes = true;
                    continue;
                }
                Operand::Symbol(symbol) => module.variable(symbol),
                Operand::Local(local) => Some(&function.locals[local]),
                _ => continue,
            };
            effects.uses_block |= variable.is_some_and(|each| each.space == Space::Shared);
        }
        effects
    }
}

impl BitOr for Effects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            knows_its_place: self.knows_its_place || other.knows_its_place,
            uses_block: self.uses_block || other.uses_block,
            uses_lanes: self.uses_lanes || other.uses_lanes,
            may_wait: self.may_wait || other.may_wait,
            has_vector_loop: self.has_vector_loop || other.has_vector_loop,
            has_barrier: self.has_barrier || other.has_barrier,
        }
    }
}

/// The effects of the functions of one module, as far as they are known yet.
pub struct Summaries {
    known: SecondaryMap<Symbol, Option<Effects>>,
    unseen: Effects,
}

impl Summaries {
    /// Summaries in which any function that is not recorded has the effects `unseen`.
    pub fn new(mut unseen: Effects) -> Self {
        (unseen.has_vector_loop, unseen.has_barrier) = (false, false);
        let known = SecondaryMap::new();
        Self { known, unseen }
    }

    /// Records a function's effects.
    pub fn set(&mut self, function: Symbol, effects: Effects) {
        self.known[function] = Some(effects);
    }

    /// The effects of the routine that one instruction calls.
    pub fn of_call(&self, call: &Instruction) -> Effects {
        (call.callee().and_then(|it| self.known[it])).unwrap_or(self.unseen)
    }

    /// The effects of the routines that a function calls.
    pub fn of_callees(&self, function: &Function) -> Effects {
        let calls = function.instructions().filter(|each| each.op() == Op::Call);
        let each = calls.map(|call| self.of_call(call));
        each.fold(Effects::default(), BitOr::bitor)
    }

    /// All the effects of a function.
    pub fn of(&self, module: &Module, function: &Function) -> Effects {
        Effects::of_own_code(module, function) | self.of_callees(function)
    }
}
