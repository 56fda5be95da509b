//! Regions' arguments that stay on the device, so that a launch that repeats an earlier one copies nothing.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::arguments::{Arguments, GatheredBytes, layout};
use super::block::Block;
use crate::address::{DeviceAddr, POINTER_SIZE};
use crate::error::Result;

const SLOT_SIZE: usize = 1024;

const SLOTS: usize = 128;

/// Whether arguments of this layout can use an [`ArgumentCache`].
pub fn fit_a_cache((size, alignment): (usize, usize)) -> bool {
    size <= SLOT_SIZE && alignment <= crate::backend::ALLOCATION_ALIGNMENT
}

/// A block of slots, each with the arguments of one launch.
///
/// Kernels never write their arguments, and a cache serves one channel, so replacing a slot is ordered
/// behind the kernels that read it.
pub struct ArgumentCache {
    /// The device's slots.
    pub block: Block,
    /// What each slot holds, once the channel has caught up.
    contents: Box<[u8]>,
    /// For each slot in use, a hash of its arguments and their size.
    keys: Vec<(u64, usize)>,
    evictions: usize,
}

impl ArgumentCache {
    /// The bytes of device memory that a cache needs.
    pub const SIZE: usize = SLOTS * SLOT_SIZE;

    /// An empty cache in `block`.
    pub fn new(block: Block) -> Self {
        Self {
            block,
            contents: vec![0; Self::SIZE].into(),
            keys: Vec::with_capacity(SLOTS),
            evictions: 0,
        }
    }

    /// Gives the device's address of the arguments, and has them uploaded unless they are there.
    pub fn place(
        &mut self,
        arguments: Arguments<'_>,
        upload: impl FnOnce(DeviceAddr, &[u8]) -> Result,
    ) -> Result<DeviceAddr> {
        if arguments.clauses.is_empty() {
            return Ok(self.block.start);
        }
        let mut bytes = GatheredBytes::new();
        bytes.resize(layout(arguments.clauses).0, 0);
        arguments.write(DeviceAddr::NULL, &mut bytes);
        let key = (FxBuildHasher.hash_one(&*bytes), bytes.len());
        let known = self.keys.iter().position(|&held| held == key);
        let slot = known.unwrap_or_else(|| self.claim(key));
        let base = self.block.start + slot * SLOT_SIZE;
        // Only the addresses of `firstprivate` values depend on the slot.
        if bytes.len() > arguments.clauses.len() * POINTER_SIZE {
            arguments.write(base, &mut bytes);
        }
        let held = &mut self.contents[slot * SLOT_SIZE..][..bytes.len()];
        if known.is_none() || *held != *bytes {
            upload(base, &bytes)?;
            held.copy_from_slice(&bytes);
        }
        Ok(base)
    }

    /// Gives `key` a free slot, or else one at random. Replacing the oldest would make every launch
    /// miss in a loop of more kernels than there are slots.
    fn claim(&mut self, key: (u64, usize)) -> usize {
        if self.keys.len() < SLOTS {
            self.keys.push(key);
            return self.keys.len() - 1;
        }
        self.evictions += 1;
        let slot = FxBuildHasher.hash_one((key, self.evictions)) as usize % SLOTS;
        self.keys[slot] = key;
        slot
    }
}
