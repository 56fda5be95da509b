//! What a running warp can reach beyond itself: its launch, its device and its gang.

use crate::check::{Checker, Clock};
use crate::launch::{Launch, Settings};
use crate::memory::{Memory, Overlay, Segment};
use crate::program::Program;
use crate::routine::Routine;

/// The barriers of a gang.
pub const BARRIERS: usize = 16;

/// What all gangs of a launch share, and none changes.
pub struct Plan<'a> {
    pub program: &'a Program,
    pub launch: &'a Launch<'a>,
    pub settings: &'a Settings<'a>,
    pub kernel: &'a Routine,
    pub parameters: Vec<u8>,
}

/// The device, as a running gang has it.
pub enum Device<'a> {
    Frozen(&'a Memory),
    Alone {
        memory: &'a mut Memory,
        output: &'a mut Vec<u8>,
        checker: Option<&'a mut Checker>,
    },
}

impl Device<'_> {
    #[inline(always)]
    pub fn memory(&self) -> &Memory {
        match self {
            Self::Frozen(memory) => memory,
            Self::Alone { memory, .. } => memory,
        }
    }
}

/// Who has come to one barrier.
#[derive(Clone, Copy, Default)]
pub struct Arrivals {
    /// A bit for each warp.
    pub warps: u32,
    /// The threads that it waits for, if not all.
    pub expected: Option<u32>,
}

/// What the warps of a gang share.
pub struct State {
    pub number: u32,
    pub overlay: Overlay,
    /// Its copy of each shared variable that it has used.
    pub shared: Vec<Option<Segment>>,
    pub barriers: [Arrivals; BARRIERS],
    pub clock: Clock,
    /// The keys of segments that it has used, by a few bits of their addresses.
    pub recent_segments: [u32; 32],
    pub steps: u64,
    pub lane_instructions: u64,
}
