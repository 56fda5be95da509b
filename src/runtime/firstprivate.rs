//! Gives a region the host's value of a `firstprivate` variable that is also present.
//!
//! GCC passes `firstprivate` as it does `copyin`, which must find the device's copy. The kernel's
//! code tells them apart, as long as the region has a loop. Where it does not, the region gets the
//! host's value if that has changed since it was last copied.

use acc_ptx::PrivateItem;

use super::Device;
use super::clause::{Clause, Data, IfAbsent};
use super::images::RegionKernel;
use super::table::{Backing, Table};
use crate::address::{HostRange, SCALAR_SIZE};
use crate::image;

/// Turns clauses that stand for `firstprivate` variables into private ones, where `copyin` would not do.
#[inline]
pub fn set_apart(device: &Device, function: &RegionKernel, clauses: &mut [Clause]) {
    if !clauses
        .iter()
        .any(|clause| only_copied_in(clause).is_some())
    {
        return;
    }
    for item in function.private_items() {
        let Some(data) = clauses.get(item.slot).and_then(only_copied_in) else {
            continue;
        };
        let host = image::whole_of(data.host, item);
        let table = device.read_table();
        let is_wanted = match table.overlapping(host) {
            Some(_) => !is_written_as_copyin(clauses, item.slot) && is_private(&table, host, item),
            None => host != data.host,
        };
        if is_wanted {
            let alignment = data.alignment;
            clauses[item.slot] = Clause::Private { host, alignment };
        }
    }
}

fn only_copied_in(clause: &Clause) -> Option<Data> {
    match *clause {
        Clause::Data(data) if data.if_absent == IfAbsent::Create && !data.is_descriptor => {
            (data.copy_in && !data.copy_out).then_some(data)
        }
        _ => None,
    }
}

/// Whether the clause is for a structure's member, or is followed by the pointer to a dummy argument.
fn is_written_as_copyin(clauses: &[Clause], slot: usize) -> bool {
    let has_as_member = |(index, clause): (usize, &Clause)| matches!(clause, Clause::Structure { members, .. } if slot <= index + members);
    matches!(clauses.get(slot + 1), Some(Clause::Pointer(_)))
        || clauses[..slot].iter().enumerate().any(has_as_member)
}

fn is_private(table: &Table, host: HostRange, item: &PrivateItem) -> bool {
    let Ok(Some(mapping)) = table.find(host) else {
        // `copyin` of data that is partly present is an error, so the program did not mean that.
        return true;
    };
    // GCC makes a `declare` variable `firstprivate` too, and an attached pointer is of use only as such.
    if mapping.backing == Backing::Image || table.attachments_in(host).next().is_some() {
        return false;
    }
    let (is_whole, is_scalar) = (item.bytes >= host.len(), host.len() <= SCALAR_SIZE);
    if is_whole && item.is_put_aside && (item.precedes_fork || !is_scalar) {
        return true;
    }
    let is_likely = is_whole && is_scalar || item.is_put_aside && item.precedes_fork;
    is_likely && mapping.host == host && mapping.last_copied.differs_from(host)
}
