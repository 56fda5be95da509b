//! Says of any address whether it is in the managed heap, with no lock: each `free` of the process asks.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use crate::address::HostAddr;

/// The heap is made of aligned pieces of this size, which is that of a GPU's largest page.
pub const GRANULE: usize = 2 << 20;

const ADDRESS_BITS: u32 = 48;
const PER_LEAF: usize = 1 << 14;
const LEAVES: usize = (1 << ADDRESS_BITS) / GRANULE / PER_LEAF;

/// What is known of one piece of the address space.
#[derive(Default)]
pub struct Granule {
    /// The size of the blocks in it, or of the block that it is part of. 0 outside the heap.
    block_size: AtomicUsize,
    /// One more than the number of the device that it was last sent to, or 0.
    sent_to: AtomicU32,
}

type Leaf = OnceLock<Box<[Granule]>>;

/// Unset in a program that has no managed memory.
static TREE: OnceLock<Box<[Leaf]>> = OnceLock::new();

fn defaults<T: Default>(len: usize) -> Box<[T]> {
    (0..len).map(|_| T::default()).collect()
}

/// Whether there has ever been managed memory.
#[inline]
pub fn is_in_use() -> bool {
    TREE.get().is_some()
}

/// The granule of the heap that has `address`.
#[inline]
pub fn at(address: HostAddr) -> Option<&'static Granule> {
    let index = address.0 / GRANULE;
    let granule = &TREE.get()?.get(index / PER_LEAF)?.get()?[index % PER_LEAF];
    (granule.block_size() != 0).then_some(granule)
}

/// Records that the `len` bytes from `start` hold blocks of a size, or with 0 that they leave the heap.
pub fn assign(start: HostAddr, len: usize, block_size: usize) {
    let tree = TREE.get_or_init(|| defaults(LEAVES));
    for index in start.0 / GRANULE..(start.0 + len) / GRANULE {
        let granule = &tree[index / PER_LEAF].get_or_init(|| defaults(PER_LEAF))[index % PER_LEAF];
        granule.sent_to.store(0, Ordering::Relaxed);
        granule.block_size.store(block_size, Ordering::Release);
    }
}

impl Granule {
    /// The size of its blocks.
    #[inline]
    pub fn block_size(&self) -> usize {
        self.block_size.load(Ordering::Acquire)
    }

    /// Notes that it is sent to a device, or else to the host, and says whether that is a change.
    pub fn send_to(&self, device: Option<u32>) -> bool {
        let place = device.map_or(0, |number| number + 1);
        self.sent_to.swap(place, Ordering::Relaxed) != place
    }
}
