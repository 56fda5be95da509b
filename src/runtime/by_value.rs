//! Small items that a kernel only reads travel as its parameter, which saves the launch a copy.
//!
//! The optimiser finds them, and lets the kernel take a null address to mean "in the parameter".

use std::ops::Range;

use smallvec::SmallVec;

use super::clause::{Clause, Data, IfAbsent, PerClause, Pointer};
use super::table;
use super::work::Work;
use crate::address::{DeviceAddr, HostAddr, HostRange, POINTER_SIZE};
use crate::error::Result;
use acc_ptx::{ByValue, KernelFacts, ScalarArgument};

/// Stands for a null address that the program itself gives, so that a load through it still faults.
const NOWHERE: usize = 16;

/// The parameter of one launch.
#[derive(Default)]
pub struct Values<'a> {
    /// Its bytes.
    pub bytes: SmallVec<[u8; 1024]>,
    /// The items in it, each with its bias if it is a pointer that is yet to be translated.
    items: PerClause<(&'a ByValue, Option<usize>)>,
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
/// into them, or as a structure that has them as a member.
fn mark_shared(clauses: &[Clause], is_shared: &mut [bool]) {
    let mut needs: SmallVec<[Need; 160]> = SmallVec::new();
    for (slot, clause) in clauses.iter().enumerate() {
        if let Some(host) = clause.host() {
            needs.push(Need::of(host, Some(slot)));
        }
        match *clause {
            Clause::Pointer(pointer) | Clause::Attach(pointer) => {
                if let Some(target) = target_of(pointer) {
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

impl<'a> Values<'a> {
    /// Takes from `clauses` the items that can go by value, and leaves clauses that map nothing.
    pub fn take(&mut self, work: &Work, facts: &'a KernelFacts, clauses: &mut [Clause]) -> Result {
        if facts.by_value.is_empty() {
            return Ok(());
        }
        self.bytes.resize(facts.value_bytes, 0);
        let mut is_shared = PerClause::from_elem(false, clauses.len());
        mark_shared(clauses, &mut is_shared);
        let mut chosen = PerClause::new();
        let table = work.device.read_table();
        for item in &facts.by_value {
            if let Some(host) = clauses.get(item.slot).and_then(source_of)
                && item.bytes <= host.len()
                && !is_shared[item.slot]
                && table.overlapping(host).is_none()
                && table.links.at(host.start().0).is_none()
            {
                chosen.push((item, host));
            }
        }
        drop(table);
        for item in &facts.by_value {
            if let Some(clause @ (Clause::Value(0) | Clause::Address(HostAddr::NULL))) =
                clauses.get_mut(item.slot)
            {
                *clause = Clause::Value(NOWHERE);
            }
        }
        for &(item, host) in &chosen {
            let clause = &mut clauses[item.slot];
            let bias = match *clause {
                Clause::Pointer(pointer) if item.bytes == POINTER_SIZE => {
                    *clause =
                        target_of(pointer).map_or(Clause::Value(pointer.bias), Clause::Address);
                    Some(pointer.bias)
                }
                Clause::Data(data) if work.can_read_now(data)? => {
                    host.part(0, item.bytes)
                        .read(&mut self.bytes[item.offset..][..item.bytes]);
                    *clause = Clause::Value(0);
                    None
                }
                _ => continue,
            };
            self.items.push((item, bias));
        }
        Ok(())
    }

    /// Moves the pointers, now that their targets have addresses, from `addresses` to the parameter.
    pub fn take_pointers(&mut self, addresses: &mut [DeviceAddr]) {
        for &(item, bias) in &self.items {
            if let Some(bias) = bias {
                let value = std::mem::take(&mut addresses[item.slot]) - bias;
                self.bytes[item.offset..][..POINTER_SIZE].copy_from_slice(&value.0.to_ne_bytes());
            }
        }
    }

    /// The value that the kernel will read for a signed integer, if it is in the parameter.
    pub fn integer(&self, scalar: ScalarArgument) -> Option<i64> {
        let (item, _) = self
            .items
            .iter()
            .find(|(item, _)| item.slot == scalar.slot && scalar.bytes <= item.bytes)?;
        let mut word = [0; 8];
        word.get_mut(8usize.checked_sub(scalar.bytes)?..)?
            .copy_from_slice(&self.bytes[item.offset..][..scalar.bytes]);
        i64::from_le_bytes(word).checked_shr(8 * (8 - scalar.bytes as u32))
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
