//! Works out what memory a construct needs, so that it can be found before the table is changed.

use std::ops::Range;

use smallvec::SmallVec;

use super::Lifetime;
use crate::address::{DeviceAddr, HostAddr};
use crate::backend::ALLOCATION_ALIGNMENT;
use crate::error::Result;
use crate::runtime::argument_cache::fit_a_cache;
use crate::runtime::block::Block;
use crate::runtime::bounds::has_exact_bounds;
use crate::runtime::clause::{Clause, Data, IfAbsent};
use crate::runtime::queues::ChannelId;
use crate::runtime::table::Table;
use crate::runtime::{Device, arguments};

/// Items up to this size travel together, in one copy for each construct.
pub const SMALL_ITEM: usize = 1024;

/// Enough for any vector load, whatever alignment GCC states for an array section.
const LEAST_ALIGNMENT: usize = 16;

/// Clauses whose data is allocated together: the members of a structure, or one clause alone.
#[derive(Clone)]
pub struct Group<'a> {
    clauses: &'a [Clause],
    lifetime: Lifetime,
    /// The members' places among the clauses.
    pub indices: Range<usize>,
    /// The structure's place among the clauses, and its start.
    pub structure: Option<(usize, HostAddr)>,
    alignment: usize,
}

/// The memory that a group needs.
#[derive(Clone, Copy)]
pub struct Footprint {
    /// The first byte of its first member.
    pub start: HostAddr,
    /// The distance from there to the end of its last.
    pub len: usize,
    alignment: usize,
    /// How far `start` is past a multiple of the alignment.
    skew: usize,
    /// Whether it goes in the construct's packet, rather than in a block of its own.
    pub is_packed: bool,
}

/// Splits the clauses that name data into groups.
pub fn groups(clauses: &[Clause], lifetime: Lifetime) -> impl Iterator<Item = Group<'_>> {
    let may_name_data = |clause: &Clause| {
        matches!(
            clause,
            Clause::Data(_) | Clause::Pointer(_) | Clause::Structure { .. }
        )
    };
    let mut next = 0;
    std::iter::from_fn(move || {
        next += clauses[next..].iter().position(may_name_data)?;
        let (indices, structure, alignment) = match clauses[next] {
            Clause::Structure {
                base,
                members,
                alignment,
            } => (next + 1..next + 1 + members, Some((next, base)), alignment),
            _ => (next..next + 1, None, 1),
        };
        next = indices.end;
        Some(Group {
            clauses,
            lifetime,
            indices,
            structure,
            alignment,
        })
    })
}

impl Group<'_> {
    /// The data of each member that has some, with the member's place among the clauses.
    pub fn members(&self) -> impl Iterator<Item = (usize, Data)> + Clone {
        self.indices
            .clone()
            .filter_map(|index| match self.clauses[index] {
                Clause::Data(data) => Some((index, data)),
                // Such a pointer is often on the stack, so only a construct that ends may map it.
                Clause::Pointer(pointer) if self.lifetime.is_remembered() => Some((
                    index,
                    Data {
                        is_descriptor: true,
                        ..Data::copy_in(pointer.slot)
                    },
                )),
                _ => None,
            })
    }

    /// The memory to allocate, if no member is present and some are to be created.
    #[inline]
    pub fn footprint(&self, table: &Table) -> Option<Footprint> {
        let members = self.members().map(|(_, data)| data);
        let created = members
            .clone()
            .filter(|data| data.if_absent == IfAbsent::Create);
        let start = created.clone().map(|data| data.host.start()).min()?;
        if members
            .clone()
            .any(|data| table.overlapping(data.host).is_some())
        {
            return None;
        }
        let len = created.clone().map(|data| data.host.end()).max()? - start;
        let alignment = created
            .clone()
            .fold(self.alignment.max(LEAST_ALIGNMENT), |widest, data| {
                widest.max(data.alignment)
            });
        Some(Footprint {
            start,
            len,
            alignment,
            skew: self
                .structure
                .map_or(0, |(_, base)| (start - base) % alignment),
            is_packed: len <= SMALL_ITEM
                && created.clone().any(|data| data.copy_in)
                && !has_exact_bounds(),
        })
    }
}

impl Footprint {
    /// The room for a compute construct's arguments.
    pub fn of_arguments(clauses: &[Clause]) -> Self {
        let (len, alignment) = arguments::layout(clauses);
        Self {
            start: HostAddr::NULL,
            len,
            alignment,
            skew: 0,
            is_packed: true,
        }
    }

    /// The bytes that are sure to hold it.
    pub fn room(&self) -> usize {
        let is_aligned_already = !self.is_packed && self.alignment <= ALLOCATION_ALIGNMENT;
        let padding = if is_aligned_already {
            0
        } else {
            self.alignment - 1
        };
        self.len
            .saturating_add(self.skew + padding)
            .max(if has_exact_bounds() {
                1
            } else {
                self.alignment
            })
    }

    /// Where it starts, in room that begins at `free`.
    pub fn place_at(&self, free: DeviceAddr) -> DeviceAddr {
        DeviceAddr(free.0.next_multiple_of(self.alignment) + self.skew)
    }
}

/// The blocks that a construct needs, and those that have been found for it.
#[derive(Default)]
pub struct Reserve {
    /// The size of the packet, or 0 for none.
    pub packet: usize,
    /// Whether the packet holds a compute construct's arguments.
    pub packs_arguments: bool,
    missing: SmallVec<[usize; 32]>,
    found: SmallVec<[(usize, Block); 32]>,
}

impl Reserve {
    /// Takes from the pool what `clauses` need given `table`, and says whether all was at hand.
    pub fn cover(
        &mut self,
        device: &Device,
        table: &Table,
        clauses: &[Clause],
        lifetime: Lifetime,
        channel: Option<ChannelId>,
    ) -> bool {
        self.missing.clear();
        self.packet = 0;
        let mut needs_copy = false;
        for footprint in groups(clauses, lifetime).filter_map(|group| group.footprint(table)) {
            if footprint.is_packed {
                needs_copy |= self.packet > 0 || !matches!(footprint.len, 4 | 8);
                self.packet += footprint.room();
            } else {
                self.missing.push(footprint.room())
            }
        }
        // One word, such as a reduction's variable, needs no copy at all if it travels alone.
        self.packs_arguments = lifetime == Lifetime::Compute
            && (needs_copy || !fit_a_cache(arguments::layout(clauses)));
        if self.packs_arguments {
            self.packet = self
                .packet
                .saturating_add(Footprint::of_arguments(clauses).room());
        }
        if self.packet > 0 {
            self.missing.push(self.packet);
        }
        // What an earlier try found is still good, unless another thread has changed the table since.
        for (size, _) in &self.found {
            if let Some(index) = self.missing.iter().position(|wanted| wanted == size) {
                self.missing.swap_remove(index);
            }
        }
        let Self { missing, found, .. } = self;
        missing.retain(|&mut size| {
            device
                .pool
                .take(size, channel)
                .map(|block| found.push((size, block)))
                .is_none()
        });
        missing.is_empty()
    }

    /// Gets what `cover` lacked, which may call the device or wait. The caller holds no lock.
    pub fn allocate_missing(&mut self, device: &Device, channel: Option<ChannelId>) -> Result {
        for &size in &self.missing {
            self.found
                .push((size, device.pool.allocate(size, channel)?));
        }
        Ok(())
    }

    /// Whether it has no memory left, so that all data still to come must be present.
    pub fn is_spent(&self) -> bool {
        self.packet == 0 && self.found.is_empty()
    }

    /// Hands over a block that `cover` found.
    pub fn take(&mut self, size: usize) -> Block {
        let index = self.found.iter().position(|(found, _)| *found == size);
        self.found
            .swap_remove(index.expect("the table has only grown since it was surveyed"))
            .1
    }

    /// Gives back what was not needed, because two clauses named the same data.
    pub fn release_rest(&mut self, device: &Device) {
        for (_, block) in self.found.drain(..) {
            device.pool.release(block, device.queues.fence_all());
        }
    }
}
