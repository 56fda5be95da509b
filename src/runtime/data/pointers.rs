//! Aims the device's copies of pointers at device memory, and back at the host's.

use smallvec::{SmallVec, smallvec};

use super::release::Release;
use crate::address::{DeviceAddr, HostAddr, HostRange, POINTER_SIZE};
use crate::descriptor::Descriptor;
use crate::error::Result;
use crate::runtime::clause::{Clause, Data, Pointer};
use crate::runtime::managed;
use crate::runtime::table::{Attachment, Backing, Mapping, Role, Table};
use crate::runtime::work::Work;

/// Holds a Fortran descriptor of any rank.
type DescriptorBytes = SmallVec<[u8; 512]>;

/// A new value for a pointer on the device.
#[derive(Clone, Copy)]
pub struct Patch {
    /// Where the pointer is.
    at: DeviceAddr,
    value: DeviceAddr,
    /// The descriptor around it, whose bounds go with it, and how far in the pointer is.
    descriptor: Option<(HostRange, usize)>,
}

impl Patch {
    /// The first byte that it changes.
    pub fn start(&self) -> DeviceAddr {
        self.at - self.descriptor.map_or(0, |(_, offset)| offset)
    }

    /// Applies it to bytes that stand for the device's from `start` on.
    pub fn write(&self, bytes: &mut [u8]) {
        if let Some((descriptor, _)) = self.descriptor {
            descriptor.read(&mut bytes[..descriptor.len()]);
        }
        bytes[self.at - self.start()..][..POINTER_SIZE]
            .copy_from_slice(&self.value.0.to_ne_bytes());
    }

    /// Queues it as a copy of its own.
    pub fn send(&self, work: &mut Work) -> Result {
        let mut bytes: DescriptorBytes =
            smallvec![0; self.descriptor.map_or(POINTER_SIZE, |(host, _)| host.len())];
        self.write(&mut bytes);
        work.upload_bytes(self.start(), &bytes)
    }
}

/// What became of a pointer that is present.
pub struct Attached {
    /// Where the host's pointer is.
    pub slot: HostRange,
    /// Where the device's is.
    pub copy: DeviceAddr,
    /// The change to it, unless it is right already.
    pub patch: Option<Patch>,
    /// How to undo the attachment, if one was counted.
    pub release: Option<Release>,
    /// What holds the pointer and its target.
    pub backings: [Option<Backing>; 2],
}

/// The descriptor that the pointer of clause `index` belongs to. GCC lists it first, with at most
/// the array's data between them, but from GCC 14 on a component's goes with its siblings'.
fn descriptor_of(clauses: &[Clause], index: usize, slot: HostRange) -> Option<HostRange> {
    let is_component = matches!(clauses[index], Clause::Attach(_));
    clauses[..index]
        .iter()
        .rev()
        .take(if is_component { index } else { 2 })
        .find_map(|clause| match clause {
            Clause::Data(data) if data.is_descriptor && data.host.contains(slot) => Some(data.host),
            Clause::Descriptor(host) if host.contains(slot) => Some(*host),
            _ => None,
        })
}

/// The attachment of this very pointer, and not of one that only overlaps it.
fn attachment_of(table: &Table, slot: HostRange) -> Option<Attachment> {
    let found = table.attachments.at(slot.start().0)?;
    (found.slot == slot.start()).then_some(*found)
}

/// What `data`, the clause at `index`, is to the program.
pub fn role_of(clauses: &[Clause], index: usize, data: Data) -> Role {
    let is_inside = |clause: &Clause| matches!(clause, Clause::Pointer(pointer) if data.host.contains(pointer.slot));
    match data.is_descriptor {
        false => Role::Data,
        true if clauses[index..].iter().take(3).any(is_inside) => Role::Descriptor,
        true => Role::Component,
    }
}

/// Marks the descriptors of components that `enter data` and `exit data` pass as plain data.
pub fn mark_descriptors(clauses: &mut [Clause]) {
    for index in 0..clauses.len() {
        let Clause::Data(
            data @ Data {
                copy_in: false,
                copy_out: false,
                ..
            },
        ) = clauses[index]
        else {
            continue;
        };
        let is_whole =
            || Descriptor::recognise(data.host).is_some_and(|found| found.host == data.host);
        let is_descriptor = clauses.iter().any(|other| match *other {
            Clause::Data(other) => other.is_descriptor && other.host == data.host,
            Clause::Detach { slot, .. } => slot.start() == data.host.start() && is_whole(),
            _ => false,
        });
        clauses[index] = Clause::Data(Data {
            is_descriptor,
            ..data
        });
    }
}

/// The attach action for clause `index`. It does nothing if the pointer is not present.
pub fn attach(table: &mut Table, clauses: &[Clause], index: usize) -> Option<Attached> {
    let (Clause::Pointer(Pointer { slot, bias }) | Clause::Attach(Pointer { slot, bias })) =
        clauses[index]
    else {
        return None;
    };
    let owner = table.find(slot).ok()??;
    let pointee = slot.read_pointer();
    // For Fortran's `attach` clause GCC passes the pointer alone, although the bounds go with it.
    let unnamed = || {
        let is_bare = matches!(clauses[index], Clause::Attach(_)) && !pointee.is_null();
        is_bare
            .then(|| Descriptor::recognise(owner.host.rest_from(slot.start())))?
            .map(|found| found.host)
    };
    let descriptor = descriptor_of(clauses, index, slot)
        .filter(|&descriptor| owner.host.contains(descriptor))
        .or_else(unnamed);
    // `attach` names a whole array, of which a section may be present.
    let section = || {
        let named = descriptor.filter(|_| matches!(clauses[index], Clause::Attach(_)))?;
        let end = pointee.0.checked_add(Descriptor::read(named)?.reach()?)?;
        table.meeting(pointee..HostAddr(end))
    };
    let target = table
        .overlapping(HostRange::empty(pointee + bias))
        .or_else(section)
        .filter(|_| !pointee.is_null());
    let mut attached = Attached {
        slot,
        copy: owner.translate(slot.start()),
        patch: None,
        release: None,
        backings: [Some(owner.backing), target.map(|target| target.backing)],
    };
    let before = attachment_of(table, slot);
    let value = match target {
        Some(target) => target.translate(pointee),
        None if managed::holds(pointee + bias) => DeviceAddr(pointee.0),
        // The pointer was nullified or its array unmapped since, and its copy must not say otherwise.
        None if before.is_some() && (descriptor.is_some() || pointee.is_null()) => {
            DeviceAddr(pointee.0)
        }
        None => {
            // It is not counted, so that one detach undoes the attach of a target that comes later.
            let clears = pointee.is_null() && matches!(clauses[index], Clause::Attach(_));
            attached.patch = clears.then_some(Patch {
                at: attached.copy,
                value: DeviceAddr(0),
                descriptor: None,
            });
            return Some(attached);
        }
    };
    let hash = descriptor
        .map(HostRange::fingerprint)
        .or(before.and_then(|before| before.descriptor));
    if owner.backing == Backing::Image && attached.copy.0 == slot.start().0 {
        if !table.shared_pointers.contains(&slot) {
            table.shared_pointers.push(slot);
        }
    } else if before.is_none_or(|before| (before.value, before.descriptor) != (value, hash)) {
        let descriptor =
            descriptor.map(|descriptor| (descriptor, slot.start() - descriptor.start()));
        attached.patch = Some(Patch {
            at: attached.copy,
            value,
            descriptor,
        });
    }
    let count = before.map_or(0, |before| before.count).saturating_add(1);
    table.attach(Attachment {
        slot: slot.start(),
        count,
        pointee,
        bias,
        value,
        descriptor: hash,
    });
    attached.release = Some(Release::Detach {
        slot,
        finalize: false,
        is_implicit: matches!(clauses[index], Clause::Pointer(_)),
    });
    Some(attached)
}

/// Completes an upload of `host`, which left its attached pointers out. Those that the host has
/// changed since are aimed at the copy of their new target, or else given the host's value.
pub fn follow_the_host(work: &mut Work, host: HostRange) -> Result {
    let mut table = work.device.write_table();
    let slots = table.attachments_in(host).filter_map(|attachment| {
        let offset = attachment.slot.0.checked_sub(host.start().0)?;
        let slot =
            (offset + POINTER_SIZE <= host.len()).then(|| host.part(offset, POINTER_SIZE))?;
        (slot.read_pointer() != attachment.pointee).then_some((slot, *attachment))
    });
    let mut patches = Vec::new();
    for (slot, before) in Vec::from_iter(slots) {
        let pointee = slot.read_pointer();
        let translate = |address: HostAddr, bias: usize| {
            Some(
                table
                    .overlapping(HostRange::empty(address + bias))?
                    .translate(address),
            )
        };
        let (at, value) = (
            translate(slot.start(), 0),
            translate(pointee, before.bias).unwrap_or(DeviceAddr(pointee.0)),
        );
        table.attach(Attachment {
            pointee,
            value,
            ..before
        });
        let at = at.filter(|_| !table.shared_pointers.contains(&slot));
        patches.extend(at.map(|at| Patch {
            at,
            value,
            descriptor: None,
        }));
    }
    drop(table);
    patches.iter().try_for_each(|patch| patch.send(work))
}

/// The detach action. Gives the change that restores the host's value, once the counter reaches zero.
///
/// A `declare` variable is never copied back with its array, and kernels on other queues may be
/// reading it, so an implicit detach leaves it as it is.
pub fn detach(
    table: &mut Table,
    slot: HostRange,
    finalize: bool,
    is_implicit: bool,
) -> Option<Patch> {
    let attachment = table
        .attachments
        .overlapping_mut(slot.start().0..slot.end().0)
        .filter(|found| found.slot == slot.start())?;
    attachment.count = if finalize { 0 } else { attachment.count - 1 };
    if attachment.count > 0 {
        return None;
    }
    table.attachments.remove(slot.start().0);
    let owner = table.find(slot).ok()??;
    let patch = || Patch {
        at: owner.translate(slot.start()),
        value: DeviceAddr(slot.read_pointer().0),
        descriptor: None,
    };
    (!is_implicit || owner.backing != Backing::Image).then(patch)
}

/// The change that aims a `declare link` variable's pointer at `mapping`, if it is part of one.
pub fn link_to(table: &Table, mapping: &Mapping) -> Option<Patch> {
    let link = table.links.at(mapping.host.start().0)?;
    Some(Patch {
        at: link.pointer,
        value: mapping.translate(link.host.start()),
        descriptor: None,
    })
}
