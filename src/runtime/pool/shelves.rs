//! The pool's stock: large blocks are whole allocations, and small ones are cut from slabs of one size.
//!
//! Blocks are never split or joined, so whatever is idle can go back to the device, and a
//! long run of mixed sizes cannot fragment it.

use std::ops::Range;

use rustc_hash::FxHashMap;
use slab::Slab as Arena;

use crate::address::DeviceAddr;
use crate::backend::ALLOCATION_ALIGNMENT;
use crate::runtime::block::Block;
use crate::runtime::range_map::RangeMap;

/// The driver hands out memory in pages of this size.
const PAGE: usize = 2 << 20;
const LARGEST_IN_SLAB: usize = PAGE / 8;
const SMALLEST: usize = 16;

/// How much larger than a request its block may be.
#[derive(Clone, Copy, Debug)]
pub enum Fit {
    /// Its size class is at most a quarter more, and an idle block an eighth more than that.
    Loose = 8,
    /// A sixteenth of those.
    Tight = 128,
}

/// The capacity that serves a request. For a large one it is at most a page more.
pub fn size_class(bytes: usize, fit: Fit) -> Option<usize> {
    let power = bytes.max(SMALLEST).checked_next_power_of_two()?;
    if power <= 1024 {
        Some(power)
    } else {
        bytes.checked_next_multiple_of((power / fit as usize).clamp(ALLOCATION_ALIGNMENT, PAGE))
    }
}

/// What to ask of the device for a block of `capacity`.
pub fn allocation_size(capacity: usize) -> usize {
    if capacity <= LARGEST_IN_SLAB {
        PAGE
    } else {
        capacity
    }
}

struct Slab {
    start: DeviceAddr,
    capacity: usize,
    /// The blocks that have ever been cut from it.
    cut: usize,
    returned: Vec<DeviceAddr>,
}

impl Slab {
    fn in_use(&self) -> usize {
        self.cut - self.returned.len()
    }

    fn is_full(&self) -> bool {
        self.in_use() == PAGE / self.capacity
    }
}

/// All the memory that a pool has from its device.
#[derive(Default)]
pub struct Shelves {
    allocations: RangeMap<Range<usize>>,
    reserved_bytes: usize,
    idle_bytes: usize,
    /// Idle whole allocations by capacity, each with the time of its return.
    idle: Vec<(Block, u64)>,
    clock: u64,
    slabs: Arena<Slab>,
    /// The slabs that are not full, by the capacity of their blocks.
    open_slabs: FxHashMap<usize, Vec<u32>>,
}

impl Shelves {
    /// Adds an allocation of `reserved` bytes, and takes a block of `capacity` from it.
    pub fn stock(&mut self, start: DeviceAddr, reserved: usize, capacity: usize) -> Block {
        self.allocations.insert(start.0..start.0 + reserved);
        self.reserved_bytes += reserved;
        if reserved == capacity {
            return Block {
                start,
                capacity,
                slab: None,
            };
        }
        let key = self.slabs.insert(Slab {
            start,
            capacity,
            cut: 1,
            returned: Vec::new(),
        }) as u32;
        self.open_slabs.entry(capacity).or_default().push(key);
        Block {
            start,
            capacity,
            slab: Some(key),
        }
    }

    /// An idle block of `capacity`, or of as much more as `fit` allows.
    pub fn take(&mut self, capacity: usize, fit: Fit) -> Option<Block> {
        if capacity <= LARGEST_IN_SLAB {
            return self.cut(capacity);
        }
        let index = self
            .idle
            .partition_point(|(block, _)| block.capacity < capacity);
        self.idle
            .get(index)
            .filter(|(block, _)| block.capacity - capacity <= capacity / fit as usize)?;
        Some(self.remove_idle(index))
    }

    fn remove_idle(&mut self, index: usize) -> Block {
        let (block, _) = self.idle.remove(index);
        self.idle_bytes -= block.capacity;
        block
    }

    fn cut(&mut self, capacity: usize) -> Option<Block> {
        let open = self.open_slabs.get_mut(&capacity)?;
        let key = *open.last()?;
        let slab = &mut self.slabs[key as usize];
        if slab.in_use() == 0 {
            self.idle_bytes -= PAGE;
        }
        let start = slab.returned.pop().unwrap_or_else(|| {
            slab.cut += 1;
            slab.start + (slab.cut - 1) * capacity
        });
        if slab.is_full() {
            open.pop();
        }
        Some(Block {
            start,
            capacity,
            slab: Some(key),
        })
    }

    /// Makes a block idle. One from before the pool was last cleared is dropped.
    pub fn put(&mut self, block: Block) {
        let Some(key) = block.slab else {
            if self.owns(block.start) {
                self.clock += 1;
                let index = self
                    .idle
                    .partition_point(|(other, _)| other.capacity < block.capacity);
                self.idle.insert(index, (block, self.clock));
                self.idle_bytes += block.capacity;
            }
            return;
        };
        let Some(slab) = self
            .slabs
            .get_mut(key as usize)
            .filter(|slab| block.start - slab.start < PAGE)
        else {
            return;
        };
        if slab.is_full() {
            self.open_slabs.entry(slab.capacity).or_default().push(key);
        }
        slab.returned.push(block.start);
        if slab.in_use() == 0 {
            self.idle_bytes += PAGE;
        }
    }

    /// Forgets an idle allocation, the longest unused first, if more than `limit` bytes are idle.
    pub fn take_surplus(&mut self, limit: usize) -> Option<Range<usize>> {
        if self.idle_bytes <= limit {
            return None;
        }
        let start = match (0..self.idle.len()).min_by_key(|&index| self.idle[index].1) {
            Some(oldest) => self.remove_idle(oldest).start,
            None => self.remove_empty_slab()?,
        };
        let surplus = self.allocations.remove(start.0)?;
        self.reserved_bytes -= surplus.len();
        Some(surplus)
    }

    fn remove_empty_slab(&mut self) -> Option<DeviceAddr> {
        let (key, _) = self.slabs.iter().find(|(_, slab)| slab.in_use() == 0)?;
        let slab = self.slabs.remove(key);
        self.open_slabs
            .get_mut(&slab.capacity)?
            .retain(|&open| open as usize != key);
        self.idle_bytes -= PAGE;
        Some(slab.start)
    }

    /// The start of every allocation.
    pub fn allocations(&self) -> impl Iterator<Item = DeviceAddr> {
        self.allocations
            .iter()
            .map(|allocation| DeviceAddr(allocation.start))
    }

    /// Whether `address` is in an allocation.
    pub fn owns(&self, address: DeviceAddr) -> bool {
        self.allocations.at(address.0).is_some()
    }

    /// The size of all allocations.
    pub fn reserved_bytes(&self) -> usize {
        self.reserved_bytes
    }

    /// The size of the allocations of which nothing is in use.
    pub fn idle_bytes(&self) -> usize {
        self.idle_bytes
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(2), ..ProptestConfig::default() })]

        #[test]
        fn blocks_are_aligned_and_apart_and_all_memory_goes_back(
            steps in prop::collection::vec((0..24u32, any::<usize>(), any::<bool>()), 0..400),
        ) {
            let (mut shelves, mut next, mut held) = (Shelves::default(), DeviceAddr(PAGE), Vec::<Block>::new());
            for (magnitude, random, releases) in steps {
                if releases && !held.is_empty() {
                    shelves.put(held.swap_remove(random % held.len()));
                    continue;
                }
                let bytes = 1 + random % (1 << magnitude);
                let fit = if random % 3 == 0 { Fit::Tight } else { Fit::Loose };
                let capacity = size_class(bytes, fit).unwrap();
                let block = shelves.take(capacity, fit).unwrap_or_else(|| {
                    next = next + 8 * PAGE;
                    shelves.stock(next, allocation_size(capacity), capacity)
                });
                prop_assert!(block.capacity >= bytes && block.capacity <= (2 * bytes).max(SMALLEST));
                prop_assert!(block.start.0.is_multiple_of(bytes.next_power_of_two().min(256)));
                prop_assert!(held.iter().all(|other| other.start + other.capacity <= block.start || block.start + block.capacity <= other.start));
                held.push(block);
            }
            held.into_iter().for_each(|block| shelves.put(block));
            prop_assert_eq!(shelves.idle_bytes(), shelves.reserved_bytes());
            while shelves.take_surplus(0).is_some() {}
            prop_assert_eq!((shelves.reserved_bytes(), shelves.allocations().count()), (0, 0));
        }
    }
}
