//! Small items that a kernel only reads travel as its parameter, which saves the launch a copy.
//!
//! The optimiser finds them, and lets the kernel take a null address to mean "in the parameter".

mod groups;
mod scalars;

use std::ops::Range;

use smallvec::SmallVec;

use super::arguments::Arguments;
use super::clause::{Clause, Data, IfAbsent, PerClause, Pointer};
use super::table;
use super::work::Work;
use crate::address::{DeviceAddr, HostAddr, HostRange, POINTER_SIZE};
use crate::error::{Error, Result};
use acc_ptx::{ByValue, KernelFacts, ScalarArgument};
use groups::Group;

/// Stands for a null address that the program itself gives, so that a load through it still faults.
const NOWHERE: usize = 16;

/// The parameter of one launch.
#[derive(Default)]
pub struct Values {
    /// Its bytes.
    pub bytes: SmallVec<[u8; 2048]>,
    /// How many of the array's addresses it starts with.
    addresses: usize,
    /// The pointers in it that are yet to be translated.
    pointers: SmallVec<[Pending; 32]>,
    /// The scalars that decide the lengths of the kernel's loops, as far as the host knows them.
    scalars: SmallVec<[(ScalarArgument, i64); 8]>,
}

struct Pending {
    /// The clause that finds its target.
    slot: usize,
    bias: usize,
    /// Its places in the parameter.
    offsets: [Option<usize>; 2],
}

/// Where the section that a pointer leads to starts, unless the pointer is null.
fn target_of(pointer: Pointer) -> Option<HostAddr> {
    let value = pointer.slot.read_pointer();
    (!value.is_null()).then(|| value + pointer.bias)
}

/// Host bytes that a clause needs on the device.
struct Need {
    start: usize,
    end: usize,
    /// The clause, unless it only points to them.
    owner: Option<usize>,
}

impl Need {
    fn of(host: HostRange, owner: Option<usize>) -> Self {
        let Range { start, end } = table::addresses(host);
        Self { start, end, owner }
    }
}

/// Marks each clause whose bytes another could need on the device: by naming them, by pointing
/// into them, or as a structure that has them as a member. A group's own pointers do not count.
fn mark_shared(clauses: &[Clause], groups: &[Group], is_shared: &mut [bool]) {
    let (mut is_inner, mut is_reference) = (
        PerClause::from_slice(is_shared),
        PerClause::from_slice(is_shared),
    );
    for group in groups {
        group.inner.inspect(|&(slot, _)| is_inner[slot] = true);
        group
            .reference
            .inspect(|&(slot, _)| is_reference[slot] = true);
    }
    let mut needs: SmallVec<[Need; 160]> = SmallVec::new();
    for (slot, clause) in clauses.iter().enumerate() {
        if let Some(host) = clause.host().filter(|_| !is_inner[slot]) {
            needs.push(Need::of(host, Some(slot)));
        }
        match *clause {
            Clause::Pointer(pointer) | Clause::Attach(pointer) => {
                if let Some(target) = target_of(pointer).filter(|_| !is_reference[slot]) {
                    needs.push(Need::of(HostRange::empty(target), None));
                }
            }
            Clause::Structure { members, .. } => is_shared[slot + 1..][..members].fill(true),
            _ => {}
        }
    }
    mark_overlapping(&mut needs, is_shared);
}

/// Marks the owner of each need that overlaps another. Comparing all pairs would cost a kernel
/// with dozens of scalars more than its launch.
fn mark_overlapping(needs: &mut [Need], is_shared: &mut [bool]) {
    needs.sort_unstable_by_key(|need| need.start);
    let (mut furthest_end, mut furthest_owner) = (0, None);
    for need in needs {
        if need.start < furthest_end {
            for slot in [need.owner, furthest_owner].into_iter().flatten() {
                is_shared[slot] = true;
            }
        }
        if need.end > furthest_end {
            (furthest_end, furthest_owner) = (need.end, need.owner);
        }
    }
}

/// The bytes that a clause would upload whole, if that is all that it would do.
fn source_of(clause: &Clause) -> Option<HostRange> {
    match *clause {
        // The kernel does not change the item, so `copy` has nothing to bring back.
        Clause::Data(Data {
            host,
            if_absent: IfAbsent::Create,
            copy_in: true,
            is_descriptor: false,
            ..
        }) => Some(host),
        Clause::Pointer(pointer) => Some(pointer.slot),
        _ => None,
    }
}

/// The clause that finds a pointer's target, without mapping the pointer.
fn lookup_of(pointer: Pointer) -> Clause {
    target_of(pointer).map_or(Clause::Value(pointer.bias), Clause::Address)
}

impl Values {
    /// Takes from `clauses` the items that can go by value, and leaves clauses that map nothing.
    pub fn take(&mut self, work: &Work, facts: &KernelFacts, clauses: &mut [Clause]) -> Result {
        self.bytes.resize(facts.value_bytes, 0);
        self.addresses = facts.addresses;
        let items = || facts.by_value.iter().filter(|item| !item.is_behind);
        let mut groups: SmallVec<[Group; 16]> = SmallVec::new();
        groups.extend((0..clauses.len()).filter_map(|slot| Group::at(facts, clauses, slot)));
        let mut is_shared = PerClause::from_elem(false, clauses.len());
        if !(groups.is_empty() && facts.by_value.is_empty()) {
            mark_shared(clauses, &groups, &mut is_shared);
        }

        let table = work.device.read_table();
        let is_absent = |host: HostRange| {
            table.overlapping(host).is_none() && table.links.at(host.start().0).is_none()
        };
        for scalar in facts.gang_loops.scalars() {
            let value = scalars::read(clauses, scalar, is_absent);
            self.scalars.extend(value.map(|value| (scalar, value)));
        }
        groups.retain(
            |&mut Group {
                 data: (slot, data),
                 inner,
                 reference,
                 ..
             }| {
                let reference_is_free =
                    reference.is_none_or(|(slot, it)| !is_shared[slot] && is_absent(it.slot));
                let is_free = !is_shared[slot] && is_absent(data.host) && reference_is_free;
                // Without the rest of their group, these need an address.
                is_shared[slot] = true;
                inner.inspect(|&(slot, _)| is_shared[slot] = true);
                is_free
            },
        );
        let mut chosen = PerClause::new();
        for item in items() {
            if let Some(host) = clauses.get(item.slot).and_then(source_of)
                && item.bytes <= host.len()
                && !is_shared[item.slot]
                && is_absent(host)
            {
                chosen.push((item, host));
            }
        }
        drop(table);

        for item in items() {
            if let Some(clause @ (Clause::Value(0) | Clause::Address(HostAddr::NULL))) =
                clauses.get_mut(item.slot)
            {
                *clause = Clause::Value(NOWHERE);
            }
        }
        for group in &groups {
            if work.can_read_now(group.data.1)? {
                self.take_group(group, clauses);
            }
        }
        for &(item, host) in &chosen {
            let clause = &mut clauses[item.slot];
            match *clause {
                Clause::Pointer(pointer) if item.bytes == POINTER_SIZE => {
                    *clause = lookup_of(pointer);
                    self.pointers.push(Pending {
                        slot: item.slot,
                        bias: pointer.bias,
                        offsets: [Some(item.offset), None],
                    });
                }
                Clause::Data(data) if work.can_read_now(data)? => {
                    self.copy(item, host);
                    *clause = Clause::Value(0);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn copy(&mut self, item: &ByValue, host: HostRange) {
        host.part(0, item.bytes)
            .read(&mut self.bytes[item.offset..][..item.bytes]);
    }

    /// The pointer to the item stays null in the parameter, which sends the kernel to the copy there.
    fn take_group(&mut self, group: &Group, clauses: &mut [Clause]) {
        let (slot, data) = group.data;
        group
            .copies
            .iter()
            .flatten()
            .for_each(|item| self.copy(item, data.host));
        clauses[slot] = Clause::Value(0);
        if let Some((slot, pointer)) = group.inner {
            clauses[slot] = lookup_of(pointer);
            let offsets = group.copies.map(|item| {
                item.filter(|it| it.bytes >= POINTER_SIZE)
                    .map(|it| it.offset)
            });
            self.pointers.push(Pending {
                slot,
                bias: pointer.bias,
                offsets,
            });
        }
        group
            .reference
            .inspect(|&(slot, _)| clauses[slot] = Clause::Value(0));
    }

    fn put(&mut self, offset: usize, address: DeviceAddr) {
        self.bytes[offset..][..POINTER_SIZE].copy_from_slice(&address.0.to_ne_bytes());
    }

    /// Moves the pointers, now that their targets have addresses, from `addresses` to the parameter.
    pub fn take_pointers(&mut self, addresses: &mut [DeviceAddr]) {
        while let Some(Pending {
            slot,
            bias,
            offsets,
        }) = self.pointers.pop()
        {
            let value = std::mem::take(&mut addresses[slot]) - bias;
            offsets
                .into_iter()
                .flatten()
                .for_each(|offset| self.put(offset, value));
        }
    }

    /// Supplies the items that the kernel takes only by value, and that have an address nonetheless.
    pub fn take_required(
        &mut self,
        work: &mut Work,
        facts: &KernelFacts,
        arguments: Arguments<'_>,
    ) -> Result {
        for item in facts.by_value.iter().filter(|item| item.is_required) {
            match arguments.clauses.get(item.slot) {
                None | Some(Clause::Value(0 | NOWHERE)) => {}
                Some(&Clause::Private { host, .. }) => self.copy(item, host),
                Some(_) if arguments.addresses[item.slot].is_null() => {}
                Some(_) if work.is_captured() => return Err(Error::CapturedStride),
                Some(_) => work.download_bytes(
                    &mut self.bytes[item.offset..][..item.bytes],
                    arguments.addresses[item.slot],
                )?,
            }
        }
        Ok(())
    }

    /// Starts the parameter with the array of addresses, as that is when it lies at `base`.
    pub fn take_addresses(&mut self, arguments: Arguments<'_>, base: DeviceAddr) {
        for (slot, address) in arguments
            .addresses_at(base)
            .take(self.addresses)
            .enumerate()
        {
            self.put(slot * POINTER_SIZE, address);
        }
    }

    /// The value that the kernel will read for a signed integer, if the host has it.
    pub fn integer(&self, scalar: ScalarArgument) -> Option<i64> {
        let found = self.scalars.iter().find(|(known, _)| *known == scalar);
        found.map(|&(_, value)| value)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn marks_what_comparing_all_pairs_would(spans in prop::collection::vec((0..200usize, 1..24usize), 0..12)) {
            let need = |(slot, &(start, len))| Need { start, end: start + len, owner: Some(slot) };
            let mut needs: Vec<_> = spans.iter().enumerate().map(need).collect();
            let mut is_shared = vec![false; spans.len()];
            mark_overlapping(&mut needs, &mut is_shared);
            for (slot, &(start, len)) in spans.iter().enumerate() {
                let overlaps = |&&(other, other_len): &&(usize, usize)| other < start + len && start < other + other_len;
                prop_assert_eq!(is_shared[slot], spans.iter().filter(overlaps).count() > 1);
            }
        }
    }
}
