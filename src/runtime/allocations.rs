//! The memory that the program has had allocated or pinned through one device.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::block::Block;
use super::range_map::{Extent, RangeMap};
use crate::address::HostAddr;
use crate::backend::Backend;
use crate::error::Result;

/// What the program has asked one device for.
#[derive(Default)]
pub struct Allocations {
    pub blocks: RangeMap<Allocation>,
    /// The host memory that was pinned through this device.
    pub pinned: FxHashSet<HostAddr>,
}

/// A block of which the program may use `len` bytes. The driver knows only the pool's larger bounds.
pub struct Allocation {
    pub block: Block,
    pub len: usize,
}

impl Extent for Allocation {
    fn extent(&self) -> Range<usize> {
        self.block.start.0..self.block.start.0 + self.len
    }
}

impl Allocations {
    pub fn unpin_all(self, backend: &dyn Backend) -> Result {
        self.pinned
            .into_iter()
            .try_for_each(|start| backend.unpin(start))
    }
}
