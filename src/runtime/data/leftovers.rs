//! Data that a function left mapped as it returned, whose place on the stack is now another variable's.
//!
//! Such a mapping is removed only once a later variable overlaps it, since until then the program
//! may be using its copy by the device's address.

use std::sync::atomic::Ordering::Relaxed;

use crate::address::HostRange;
use crate::descriptor::Descriptor;
use crate::host::frames::Frame;
use crate::host::stack;
use crate::ids::QueueId;
use crate::observe::{Action, Call};
use crate::runtime::Device;
use crate::runtime::clause::{Clause, Data};
use crate::runtime::table::{Mapping, Role};

/// Notes whose variables these are, if they are on the stack and the program must release them.
pub fn note_owners(device: &Device, mapped: impl Iterator<Item = HostRange>) {
    let mut last: Option<(HostRange, Frame)> = None;
    for host in mapped.filter(|&host| stack::holds(host)) {
        let is_unowned = |mapping: &Mapping| mapping.dynamic > 0 && mapping.frame.is_none();
        let Some(role) = device
            .read_table()
            .overlapping(host)
            .filter(|found| is_unowned(found))
            .map(|found| found.role)
        else {
            continue;
        };
        device.has_mapped_stack.store(true, Relaxed);
        if role == Role::Descriptor {
            continue;
        }
        let known = last
            .filter(|(other, frame)| other.start() <= host.start() && frame.is_above(host.start()));
        last = known.or_else(|| Some((host, Frame::around(host.start())?)));
        if let Ok(Some(mapping)) = device.write_table().find_mut(host) {
            mapping.frame = last.map(|(_, frame)| Box::new(frame));
        }
    }
}

/// Removes the leftovers that the variables of `clauses` overlap. No lock may be held.
#[inline]
pub fn make_way_for(device: &Device, clauses: &[Clause]) {
    if !device.has_mapped_stack.load(Relaxed) {
        return;
    }
    let mut descriptor: Option<HostRange> = None;
    for clause in clauses {
        match *clause {
            Clause::Data(Data {
                host,
                is_descriptor,
                ..
            }) => {
                descriptor = is_descriptor.then_some(host).or(descriptor);
                make_way(device, host, is_descriptor);
            }
            Clause::Pointer(pointer)
                if descriptor.is_none_or(|around| !around.contains(pointer.slot)) =>
            {
                make_way(device, pointer.slot, false);
            }
            _ => {}
        }
    }
}

/// Removes the leftovers that the variable at `host` overlaps. No lock may be held.
#[inline]
pub fn make_way_for_variable(device: &Device, host: HostRange) {
    if device.has_mapped_stack.load(Relaxed) {
        make_way(device, host, false);
    }
}

fn make_way(device: &Device, host: HostRange, is_descriptor: bool) {
    if !stack::holds(host) {
        return;
    }
    // The unwinder takes the loader's lock, so it is not called under the table's.
    let table = device.read_table();
    let unheld = table
        .all_overlapping(host)
        .filter(|mapping| mapping.structured == 0);
    let suspects: smallvec::SmallVec<[_; 4]> = unheld
        .map(|mapping| {
            (
                mapping.host,
                mapping.role,
                mapping.frame.as_deref().copied(),
            )
        })
        .collect();
    drop(table);
    for (mapped, role, frame) in suspects {
        let is_gone = if role == Role::Descriptor {
            // Inlined functions share a frame, but an array needs no old descriptor: each construct passes it.
            mapped != host || !is_descriptor && Descriptor::recognise(host).is_none()
        } else {
            let shared_byte = mapped.start().max(host.start());
            frame.is_some_and(|frame| frame.has_lost(shared_byte, Call::current().caller))
        };
        if is_gone {
            remove(device, mapped);
        }
    }
}

#[cold]
fn remove(device: &Device, host: HostRange) {
    let removed = device.write_table().remove(host.start());
    let Some((mapping, storage)) = removed else {
        return;
    };
    device.instant(QueueId::Sync, Action::Delete(mapping.host, mapping.device));
    if let Some(block) = storage.map(|storage| storage.block) {
        device.instant(QueueId::Sync, Action::Free(block.start, block.capacity));
        device.pool.release(block, device.queues.fence_all());
    }
}
