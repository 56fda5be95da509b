//! A region's arguments: its array of addresses, followed by its `firstprivate` values.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Device;
use super::clause::Clause;
use super::pool::Block;
use super::work::Work;
use crate::address::{DeviceAddr, POINTER_SIZE};
use crate::error::Result;

const SLOT_SIZE: usize = 1024;
const SLOTS: usize = 128;

/// Bytes that are put together for one copy. For ordinary constructs they stay off the heap.
///
/// It is made empty and then resized, since `smallvec!` would copy all of its room on return.
pub type Bytes = SmallVec<[u8; 4096]>;

/// What a region is given.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    /// The construct's clauses.
    pub clauses: &'a [Clause],
    /// The address for each, apart from the `firstprivate` ones.
    pub addresses: &'a [DeviceAddr],
}

/// The size and alignment of the arguments of a construct with these clauses.
pub fn layout(clauses: &[Clause]) -> (usize, usize) {
    clauses.iter().fold(
        (clauses.len() * POINTER_SIZE, POINTER_SIZE),
        |(size, widest), clause| match *clause {
            Clause::Private { host, alignment } => (
                size.next_multiple_of(alignment).saturating_add(host.len()),
                widest.max(alignment),
            ),
            _ => (size, widest),
        },
    )
}

/// Whether arguments of this layout can use an [`ArgumentCache`].
pub fn fit_a_cache((size, alignment): (usize, usize)) -> bool {
    size <= SLOT_SIZE && alignment <= crate::backend::ALLOCATION_ALIGNMENT
}

impl Arguments<'_> {
    /// Gives the arguments memory of their own, for a graph that may launch with them at any time.
    pub fn place_for_good(self, device: &Device) -> Result<DeviceAddr> {
        let (size, alignment) = layout(self.clauses);
        let mut bytes = vec![0; size.max(alignment)];
        let base = device.pool.allocate(device, bytes.len(), None)?.start;
        self.write(base, &mut bytes);
        device.backend.write_now(base, &bytes).map(|()| base)
    }

    /// Their array of addresses, when they are at `base` on the device.
    pub fn addresses_at(self, base: DeviceAddr) -> impl Iterator<Item = DeviceAddr> {
        let mut end = self.clauses.len() * POINTER_SIZE;
        let pairs = self.clauses.iter().zip(self.addresses);
        pairs.map(move |(clause, &address)| match *clause {
            Clause::Private { host, alignment } => {
                let start = end.next_multiple_of(alignment);
                end = start + host.len();
                base + start
            }
            _ => address,
        })
    }

    /// Fills `bytes` with the arguments as they must be at `base` on the device.
    pub fn write(self, base: DeviceAddr, bytes: &mut [u8]) {
        for (index, (clause, address)) in
            self.clauses.iter().zip(self.addresses_at(base)).enumerate()
        {
            if let Clause::Private { host, .. } = *clause {
                host.read(&mut bytes[address - base..][..host.len()]);
            }
            bytes[index * POINTER_SIZE..][..POINTER_SIZE].copy_from_slice(&address.0.to_ne_bytes());
        }
    }
}

/// Arguments that stay on the device, so that a launch that repeats an earlier one copies nothing.
///
/// Kernels never write their arguments, and a cache serves one lane, so replacing a slot is ordered
/// behind the kernels that read it.
pub struct ArgumentCache {
    /// The device's slots.
    pub block: Block,
    /// What each slot holds, once the lane has caught up.
    contents: Box<[u8]>,
    /// For each slot in use, a hash of its arguments and their size.
    keys: Vec<(u64, usize)>,
    evictions: usize,
}

impl ArgumentCache {
    /// Takes a cache of the work's lane, which must be given back once the launch is queued.
    pub fn take(work: &mut Work) -> Result<Self> {
        let spare = work.lane().argument_caches.lock().pop();
        spare.map(Ok).unwrap_or_else(|| {
            Ok(Self {
                block: work
                    .device
                    .pool
                    .allocate(work.device, SLOTS * SLOT_SIZE, None)?,
                contents: vec![0; SLOTS * SLOT_SIZE].into(),
                keys: Vec::with_capacity(SLOTS),
                evictions: 0,
            })
        })
    }

    /// Returns the cache to the work's lane.
    pub fn give_back(self, work: &mut Work) {
        work.lane().argument_caches.lock().push(self);
    }

    /// Sees to it that the device has the arguments, and says where.
    pub fn place(&mut self, work: &mut Work, arguments: Arguments<'_>) -> Result<DeviceAddr> {
        if arguments.clauses.is_empty() {
            return Ok(self.block.start);
        }
        let mut bytes = Bytes::new();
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
            work.upload_bytes(base, &bytes)?;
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
