//! Gives a region the host's value of a `firstprivate` variable that is also present.
//!
//! GCC passes `firstprivate` as it does `copyin`, which must find the device's copy. The kernel's
//! code tells them apart, as long as the region has a loop. Where it does not, the region gets the
//! host's value if that has changed since it was last copied.

use std::collections::BTreeSet;

use acc_ptx::PrivateItem;
use parking_lot::Mutex;

use super::clause::{Clause, Data, IfAbsent};
use super::images::RegionKernel;
use super::table::{Backing, Table};
use super::work::Work;
use crate::address::{HostRange, POINTER_SIZE, SCALAR_SIZE};
use crate::backend::After;
use crate::error::Result;
use crate::observe::{self, Call, Place, variable_name};

/// Turns clauses that stand for `firstprivate` variables into private ones, where `copyin` would not do.
///
/// # Safety
/// `clauses` must be those that the kernel was compiled for.
#[inline]
pub unsafe fn set_apart(
    work: &mut Work,
    function: &RegionKernel,
    clauses: &mut [Clause],
) -> Result {
    if !clauses
        .iter()
        .any(|clause| only_copied_in(clause).is_some())
    {
        return Ok(());
    }
    for item in function.private_items() {
        let Some(data) = clauses.get(item.slot).and_then(only_copied_in) else {
            continue;
        };
        // SAFETY: the caller's promise.
        let host = unsafe { whole_of(data.host, item) };
        let table = work.device.read_table();
        // Only for `firstprivate` does GCC name less than the kernel reads.
        let is_cut_short = host != data.host;
        let is_wanted = match table.overlapping(host) {
            Some(_) if is_written_as_copyin(clauses, item.slot) => false,
            Some(_) => is_private(&table, host, item, is_cut_short),
            None => is_cut_short,
        };
        drop(table);
        if is_wanted {
            if observe::is_checking() {
                warn_if_it_matters(work, host)?;
            }
            let alignment = data.alignment;
            clauses[item.slot] = Clause::Private { host, alignment };
        }
    }
    Ok(())
}

/// Tells the checker's user of a variable for which `copyin` would have found another value.
#[cold]
fn warn_if_it_matters(work: &mut Work, host: HostRange) -> Result {
    static WARNED: Mutex<BTreeSet<Place>> = Mutex::new(BTreeSet::new());
    let table = work.device.read_table();
    let Some(copy) = table
        .find(host)
        .ok()
        .flatten()
        .map(|mapping| mapping.translate(host.start()))
        .filter(|_| !work.is_captured())
    else {
        return Ok(());
    };
    drop(table);
    let (mut on_device, place) = (vec![0; host.len()], Place::of(Call::current()));
    // Straight from the stream, since this is no copy of the program's.
    work.stream()
        .download_bytes(&mut on_device, copy, After::Anything)?;
    if host.with_bytes(|bytes| bytes != on_device) && WARNED.lock().insert(place) {
        let name = variable_name(host.start()).unwrap_or_else(|| host.to_string());
        observe::warn(format_args!(
            "{place} gets the host's value of {name}, and the copy on {} has another\n\
             The region reads it as it would a `firstprivate` variable. Name it in `present` if you want the device's value.",
            work.device.id
        ));
    }
    Ok(())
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

fn is_private(table: &Table, host: HostRange, item: &PrivateItem, is_cut_short: bool) -> bool {
    let Ok(Some(mapping)) = table.find(host) else {
        // `copyin` of data that is partly present is an error, so the program did not mean that.
        return true;
    };
    // GCC makes a `declare` variable `firstprivate` too, and an attached pointer is of use only as such.
    if mapping.backing == Backing::Image || table.attachments_in(host).next().is_some() {
        return false;
    }
    let (is_whole, is_scalar) = (item.bytes >= host.len(), host.len() <= SCALAR_SIZE);
    if is_cut_short && item.precedes_fork
        || is_whole && item.is_put_aside && (item.precedes_fork || !is_scalar)
    {
        return true;
    }
    let is_likely = is_whole && is_scalar || item.is_put_aside && item.precedes_fork;
    is_likely && mapping.host == host && mapping.last_copied.differs_from(host)
}

/// All of a `firstprivate` variable. gfortran gives a dummy array the size of a pointer.
///
/// # Safety
/// `item` must be what the kernel reads of `host`.
unsafe fn whole_of(host: HostRange, item: &PrivateItem) -> HostRange {
    let is_cut_short = host.len() == POINTER_SIZE && item.extent > POINTER_SIZE;
    // SAFETY: the region reads that far as it starts, and would do so in this very memory on the host.
    let whole = unsafe { HostRange::new(host.start(), item.extent) };
    whole.filter(|_| is_cut_short).unwrap_or(host)
}
