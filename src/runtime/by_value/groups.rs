//! The clauses that Fortran gives one small item: a descriptor with the pointer inside it, and a dummy
//! argument with the pointer to it. They go by value together or not at all.

use acc_ptx::{ByValue, KernelFacts};

use crate::address::POINTER_SIZE;
use crate::runtime::clause::{Clause, Data, IfAbsent, Pointer};

/// The size of a descriptor of the highest rank.
const LARGEST: usize = 400;

/// A group of which the kernel reads nothing but through its parameter.
#[derive(Clone, Copy)]
pub struct Group<'a> {
    /// The item's clause, and its place.
    pub data: (usize, Data),
    /// Those of the pointer inside it.
    pub inner: Option<(usize, Pointer)>,
    /// Those of the pointer to it.
    pub reference: Option<(usize, Pointer)>,
    /// Where the kernel looks for it: by its own slot, and by the pointer to it.
    pub copies: [Option<&'a ByValue>; 2],
}

impl<'a> Group<'a> {
    /// The group that starts with the clause at `slot`, if it is one that the kernel lets go by value.
    pub fn at(facts: &'a KernelFacts, clauses: &[Clause], slot: usize) -> Option<Self> {
        let Clause::Data(
            data @ Data {
                if_absent: IfAbsent::Create,
                copy_in: true,
                host,
                ..
            },
        ) = clauses[slot]
        else {
            return None;
        };
        (host.len() <= LARGEST).then_some(())?;
        let pointer_at = |slot: usize| match clauses.get(slot)? {
            Clause::Pointer(pointer) => Some((slot, *pointer)),
            _ => None,
        };
        // From GCC 14 on, the array's data comes between a descriptor and its pointer.
        let inner = match data.is_descriptor {
            true => Some(pointer_at(slot + 1).or_else(|| pointer_at(slot + 2))?),
            false => None,
        };
        let reference =
            pointer_at(inner.map_or(slot, |(last, _)| last) + 1).filter(|(_, pointer)| {
                pointer.bias == 0 && pointer.slot.read_pointer() == host.start()
            });
        inner.or(reference)?;

        let used = facts.used_slots.as_ref()?;
        let is_used = |slot: usize| used.binary_search(&slot).is_ok();
        let item = |slot, is_behind, room| {
            let found = facts
                .by_value
                .binary_search_by_key(&(slot, is_behind), |it| (it.slot, it.is_behind));
            Some(&facts.by_value[found.ok()?]).filter(|item| item.bytes <= room)
        };
        if inner.is_some_and(|(slot, pointer)| {
            is_used(slot) || pointer.slot != host.part(0, POINTER_SIZE.min(host.len()))
        }) {
            return None;
        }
        let mut copies = [None; 2];
        if is_used(slot) {
            copies[0] = Some(item(slot, false, host.len())?);
        }
        if let Some((slot, _)) = reference.filter(|&(slot, _)| is_used(slot)) {
            item(slot, false, POINTER_SIZE)?;
            copies[1] = Some(item(slot, true, host.len())?);
        }
        Some(Self {
            data: (slot, data),
            inner,
            reference,
            copies,
        })
    }
}
