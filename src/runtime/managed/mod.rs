//! The heap behind `malloc`, `new` and `allocate` in a program that was linked with `-gpu=managed`.
//!
//! Small blocks are cut from granules that each hold one size, and large ones are runs of granules.
//! Its records are all outside the blocks, so allocating and freeing never pull a page from a GPU.

pub(super) mod granules;
mod source;

use std::collections::VecDeque;
use std::ops::Range;

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use self::granules::GRANULE;
use crate::address::HostAddr;
use crate::backend::cuda;

/// What `malloc` promises.
const LEAST_ALIGNMENT: usize = 16;
/// Sizes go up in this many steps to each doubling, which bounds the waste in a block.
const STEPS: usize = 4;
const LARGEST_SMALL: usize = GRANULE / 2;
/// Idle large blocks are kept up to this many bytes, or to as many as are in use if that is more.
const LEAST_IDLE_LIMIT: usize = 1 << 30;
const MOST_IDLE_BLOCKS: usize = 256;

/// The free blocks of one small size.
struct Shelf {
    freed: Vec<HostAddr>,
    /// The part of the newest granule that is yet to be handed out.
    fresh: Range<usize>,
}

/// The large blocks.
struct Large {
    /// Those that are kept for reuse, with their sizes, the oldest first.
    idle: VecDeque<(HostAddr, usize)>,
    bytes_in_use: usize,
}

static SHELVES: [CachePadded<Mutex<Shelf>>; shelf_of(LARGEST_SMALL) + 1] = [const {
    CachePadded::new(Mutex::new(Shelf {
        freed: Vec::new(),
        fresh: 0..0,
    }))
}; _];
static LARGE: Mutex<Large> = Mutex::new(Large {
    idle: VecDeque::new(),
    bytes_in_use: 0,
});

/// The size of the block for a request. Its blocks are aligned, since it is a multiple of `alignment`.
fn block_size_for(bytes: usize, alignment: usize) -> Option<usize> {
    let size = bytes
        .max(1)
        .checked_next_multiple_of(alignment.max(LEAST_ALIGNMENT))?;
    if size > LARGEST_SMALL {
        return size.checked_next_multiple_of(GRANULE);
    }
    Some(size.next_multiple_of((1 << size.ilog2()) / STEPS))
}

const fn shelf_of(block_size: usize) -> usize {
    let doubling = block_size.ilog2() as usize;
    STEPS * doubling + block_size / ((1 << doubling) / STEPS) % STEPS
}

/// Allocates managed memory. `None` means that the host's own allocator should serve the request:
/// the thread has no GPU, or the process is a fork's child, or no managed memory is to be had.
pub fn allocate(bytes: usize, alignment: usize) -> Option<HostAddr> {
    if cuda::refuse_after_fork().is_err() || alignment > GRANULE || !alignment.is_power_of_two() {
        return None;
    }
    // A program that runs on the host then takes no lock of ours.
    if !granules::is_in_use() {
        source::device()?;
    }
    match block_size_for(bytes, alignment)? {
        size @ ..=LARGEST_SMALL => allocate_small(size),
        size => allocate_large(size),
    }
}

fn allocate_small(size: usize) -> Option<HostAddr> {
    let mut shelf = SHELVES[shelf_of(size)].lock();
    if let Some(block) = shelf.freed.pop() {
        return Some(block);
    }
    if shelf.fresh.len() < size {
        let start = source::take(source::device()?, GRANULE, size)?.0;
        shelf.fresh = start..start + GRANULE;
    }
    shelf.fresh.start += size;
    Some(HostAddr(shelf.fresh.start - size))
}

fn allocate_large(size: usize) -> Option<HostAddr> {
    let mut large = LARGE.lock();
    let fits = |&(_, idle): &(_, usize)| size <= idle && idle - size <= size / STEPS;
    let reused = (large.idle.iter().rposition(fits)).and_then(|index| large.idle.remove(index));
    let (start, size) = match reused {
        Some((start, size)) => {
            granules::assign(start, size, size);
            (start, size)
        }
        None => (source::take(source::device()?, size, size)?, size),
    };
    large.bytes_in_use += size;
    Some(start)
}

/// The size of the block that has `address`, if it is managed.
#[inline]
pub fn block_size(address: HostAddr) -> Option<usize> {
    granules::at(address).map(granules::Granule::block_size)
}

/// Whether `address` is in the managed heap.
#[inline]
pub fn holds(address: HostAddr) -> bool {
    granules::at(address).is_some()
}

/// Frees a block, and says whether it was one of this heap's.
#[inline]
pub fn free(start: HostAddr) -> bool {
    match block_size(start) {
        None => return false,
        // Another thread may have held a lock at the fork.
        Some(_) if cuda::refuse_after_fork().is_err() => {}
        Some(size @ ..=LARGEST_SMALL) => SHELVES[shelf_of(size)].lock().freed.push(start),
        Some(size) => free_large(start, size),
    }
    true
}

fn free_large(start: HostAddr, size: usize) {
    let mut large = LARGE.lock();
    large.idle.push_back((start, size));
    // The block still counts as in use, so that the one array of a loop is kept whatever its size.
    let limit = large.bytes_in_use.max(LEAST_IDLE_LIMIT);
    large.bytes_in_use -= size;
    let mut idle: usize = large.idle.iter().map(|&(_, size)| size).sum();
    while (idle > limit || large.idle.len() > MOST_IDLE_BLOCKS)
        && let Some((oldest, size)) = large.idle.pop_front()
    {
        source::give_back(oldest, size);
        idle -= size;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_block_fits_its_request_and_its_shelf(bytes in 0..3 * GRANULE, shift in 0..20, alignment in 0..22) {
            let (bytes, alignment) = (bytes >> shift, 1_usize << alignment);
            let size = block_size_for(bytes, alignment).unwrap();
            prop_assert!(size >= bytes && size.is_multiple_of(alignment));
            if size < LARGEST_SMALL {
                let next = block_size_for(size + 1, 1).unwrap();
                prop_assert!(shelf_of(size) < shelf_of(next));
                prop_assert_eq!(block_size_for(size, 1), Some(size));
            }
        }
    }
}
