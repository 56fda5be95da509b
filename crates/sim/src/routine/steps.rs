//! The steps of a lowered function.

use acc_ptx::ir::{Modifier, Special};

use crate::arithmetic::Compute;
use crate::arithmetic::atomic::Update;
use crate::fault::Cause;
use crate::lanes::{Row, Slot, Source};
use crate::site::Site;

/// The index of a step.
pub type Pc = u32;

/// Where a parameter is at the start of a call.
#[derive(Clone, Copy)]
pub struct Parameter {
    /// The register of a scalar.
    pub slot: Option<Slot>,
    /// Its place among a kernel's parameters.
    pub offset: usize,
    pub bytes: usize,
}

/// A lowered function.
pub struct Routine {
    pub name: String,
    /// They are ordered so that lanes meet again if the earliest always goes first.
    pub steps: Vec<Step>,
    pub constants: Vec<Row>,
    pub registers: usize,
    pub parameters: Vec<Parameter>,
    pub result: Option<Slot>,
    /// The register that holds where the thread's stack ends.
    pub stack_top: Slot,
    pub is_library: bool,
    /// Whether it asks which gang it is in, as any that shares out a loop must.
    pub tells_gangs_apart: bool,
}

/// One action, in the lanes where its guard holds.
pub struct Step {
    pub action: Action,
    /// A predicate, and the value on which the action is taken.
    pub guard: Option<(Source, bool)>,
    pub site: Site,
}

/// Where a load, store or atomic operation goes.
#[derive(Clone, Copy)]
pub struct Access {
    pub base: Source,
    /// What makes a generic address of the base.
    pub offset: u64,
    pub bytes: u8,
    pub align: u8,
    /// Whether it must see other gangs' writes, and they its own, at once.
    pub is_volatile: bool,
    /// Whether it is part of an atomic operation, and so races with no other such.
    pub is_atomic: bool,
    /// Whether it loads the bits around a bit field, only to store them again.
    pub keeps_bits: bool,
}

impl Access {
    #[inline(always)]
    pub fn address(&self, base: u64) -> u64 {
        base.wrapping_add(self.offset)
    }
}

/// What a step does.
pub enum Action {
    Compute(Compute),
    Special(Slot, Special),
    /// The bit of the sign, if there is one to extend, comes last.
    Load(Access, Slot, u64),
    Store(Access, Source),
    Atomic(Access, Update, [Source; 2], Option<Slot>),
    /// Takes bytes of this size and alignment from the stack, and gives their local address.
    Reserve(Slot, Source, u32),
    ActiveMask(Slot),
    Jump(Pc),
    /// Lanes go to the first step where the predicate is true, and elsewhere to the second.
    Branch(Source, Pc, Pc),
    Control(Control),
}

/// An action that may leave its lanes elsewhere than at the next step, or make them wait.
pub enum Control {
    /// An action of several lanes. Without a mask of members, it takes all that can come.
    Together(Collective, Option<Source>),
    Barrier(Barrier),
    Call(Source, Box<[Source]>, Option<Slot>),
    Return,
    Exit,
    Sleep,
    Fail(Box<Cause>),
}

/// What lanes of one warp do together.
pub enum Collective {
    Meet,
    Shuffle {
        mode: Modifier,
        to: Slot,
        in_range: Option<Slot>,
        /// The value, the lane or distance, and the bounds.
        from: [Source; 3],
    },
    Vote(Modifier, Slot, Source),
}

/// A barrier of a gang.
pub struct Barrier {
    pub number: Source,
    /// How many threads it waits for, if not for all.
    pub threads: Option<Source>,
    /// Whether the warp goes on without waiting.
    pub only_arrives: bool,
    /// How the threads' predicates are combined, where the result goes, and the predicate.
    pub reduction: Option<(Modifier, Slot, Source)>,
}
