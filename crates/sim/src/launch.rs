//! What the caller says about a launch.

use acc_ptx::Packing;

use crate::fault::Thread;
use crate::lanes::WARP;
use crate::program::Kernel;
use crate::site::Location;

/// How a launch is run.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// Chooses the order of gangs and warps. With 0 they go in the order of their numbers.
    pub seed: u64,
    /// The most threads of the host to use.
    pub cores: usize,
    /// The bytes that kernels may hold from `malloc`.
    pub heap_bytes: usize,
    /// Makes gangs take short turns, where they would each run as far as they can.
    pub interleaving: Option<Interleaving>,
    /// Whether the statement at a place is under an `atomic` directive. The checker asks, since
    /// GCC makes plain loads and stores of `atomic read` and `atomic write`.
    pub is_atomic: &'a (dyn Fn(&Location) -> bool + Sync),
}

impl Default for Settings<'_> {
    fn default() -> Self {
        Self {
            seed: 0,
            cores: 1,
            heap_bytes: 8 << 20,
            interleaving: None,
            is_atomic: &|_| false,
        }
    }
}

/// Short turns, in which gangs contend for locks and atomic variables as they do on a GPU.
///
/// That is slow and uses one core. It is meant for testing code that synchronises gangs.
#[derive(Clone, Copy, Debug)]
pub struct Interleaving {
    /// How many gangs are under way at once.
    pub resident_gangs: usize,
    /// A turn ends at the first access to memory after at most this many steps. The seed chooses how many.
    pub longest_turn: u64,
}

/// One run of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// What runs.
    pub kernel: Kernel,
    /// The blocks of the grid.
    pub gangs: u32,
    /// The rows of a block.
    pub workers: u32,
    /// The threads of a row.
    pub vector_length: u32,
    /// How the program's gangs lie in those blocks. Faults and races are told in terms of them.
    pub packing: Packing,
    /// The bytes of each parameter. What is missing is zero.
    pub parameters: &'a [&'a [u8]],
    /// Whether to look for races, where memory is checked.
    pub finds_races: bool,
}

impl Launch<'_> {
    pub(crate) fn threads(&self) -> usize {
        self.workers as usize * self.vector_length as usize
    }

    /// How many of the program's gangs a block holds.
    pub(crate) fn gangs_per_block(&self) -> u32 {
        match self.packing {
            Packing::Blocks => 1,
            Packing::Warps => self.workers,
            Packing::Threads => self.vector_length,
        }
    }

    /// The program's gang to which a thread of a block belongs.
    #[inline(always)]
    pub(crate) fn gang(&self, block: u32, thread: u32) -> u32 {
        match self.packing {
            Packing::Blocks => block,
            Packing::Warps => block * self.workers + thread / WARP as u32,
            Packing::Threads => block * self.vector_length + thread,
        }
    }

    /// What the program calls a thread, given its gang and its number in its block.
    pub(crate) fn thread(&self, gang: u32, thread: u32) -> Thread {
        let width = self.vector_length.max(1);
        let (worker, lane) = match self.packing {
            Packing::Blocks => (thread / width, thread % width),
            Packing::Warps => (0, thread % width),
            Packing::Threads => (0, 0),
        };
        Thread { gang, worker, lane }
    }
}
