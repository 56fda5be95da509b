//! What the optimiser gives back.

use std::fmt;

use crate::analysis::gang_loops::GangLoops;

/// What became of an image.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Optimized {
    /// For each object, the text to load in its place, or `None` where nothing changed.
    pub objects: Vec<Option<String>>,
    /// The kernels that were understood, in the order of their definitions.
    pub kernels: Vec<KernelFacts>,
    /// What could not be done, and why.
    pub remarks: Vec<Remark>,
}

/// Says why a pass left a function as it was, although there was something to gain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// The function's name, or the number of an object that could not be read.
    pub function: String,
    /// The pass.
    pub pass: String,
    /// Why.
    pub reason: String,
}

impl fmt::Display for Remark {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{}: {}: {}",
            self.function, self.pass, self.reason
        )
    }
}

/// The most threads in a block of packed gangs.
pub const PACKED_BLOCK: u32 = 128;

/// How a kernel's gangs lie in a block of threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Packing {
    /// A block is one gang, as GCC has it.
    #[default]
    Blocks,
    /// Each row of 32 threads is a gang, and a block may have any number of rows.
    Warps,
    /// Each thread is a gang, and a block is one row of any length.
    Threads,
}

/// A way in which GCC has compiled a kernel wrongly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Its vector is longer than a `worker` or `gang` routine that it calls can serve.
    TooManyLanes,
    /// It reduces integers of 128 bits across lanes, and loses all but 32 bits on the way.
    WideReduction,
}

/// An item that a kernel reads from its second parameter when the item's address is null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByValue {
    /// The index of its address in the array.
    pub slot: usize,
    /// Whether it is not that slot's item, but what the item points to.
    pub is_behind: bool,
    /// Where it is in the parameter.
    pub offset: usize,
    /// How far into it the kernel reads.
    pub bytes: usize,
    /// Whether the kernel reads the parameter whatever the address is, so the value must be put there.
    pub is_required: bool,
}

/// What the optimiser learnt of a kernel. It holds for the optimised text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelFacts {
    /// The kernel's name in the PTX.
    pub name: String,
    /// Whether it may need more registers than GCC's code did.
    pub is_changed: bool,
    /// How many updates of reductions were rewritten. Gangs, workers and long vectors have one each.
    pub rewritten_reductions: usize,
    /// Whether an update remains in which threads take turns.
    pub serialises: bool,
    /// Why it must not be launched.
    pub fault: Option<Fault>,
    /// Whether several gangs would race in it.
    pub needs_one_gang: bool,
    /// Whether it traps where a loop's step is too large for its gangs.
    pub checks_steps: bool,
    /// Whether it can reach none of the program's data. GCC may then leave its clauses' addresses unset.
    pub needs_no_data: bool,
    /// The loops that its gangs share.
    pub gang_loops: GangLoops,
    /// Whether each gang has much to do before them.
    pub starts_slowly: bool,
    /// How it must be launched.
    pub packing: Packing,
    /// The items that it only reads, in slot order.
    pub by_value: Vec<ByValue>,
    /// The slots of its array that it reads, in order, unless that is not known.
    pub used_slots: Option<Vec<usize>>,
    /// How many of the array's first addresses it takes from the start of its second parameter.
    pub addresses: usize,
    /// The size of that parameter, which also holds the items; 0 if it has none.
    pub value_bytes: usize,
}
