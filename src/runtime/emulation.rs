//! Warns where an emulated device follows a host pointer, on which a GPU would fault.

use std::collections::BTreeSet;

use parking_lot::Mutex;

use super::Device;
use super::clause::{Clause, Data};
use crate::address::{DeviceAddr, HostAddr, POINTER_SIZE};
use crate::host::files::LoadedFile;
use crate::host::pages;
use crate::observe::{Call, Place, variable_name, warn};

/// A region that runs as host code can follow a host pointer, which would fault on a GPU.
pub fn warn_of_host_pointers(device: &Device, clauses: &[Clause]) {
    static WARNED: Mutex<BTreeSet<Place>> = Mutex::new(BTreeSet::new());
    let place = Place::of(Call::current());
    let mut pointers = clauses
        .iter()
        .filter_map(|clause| untranslated(device, clause));
    if let Some(pointer) = pointers.find(|&pointer| is_host_pointer(device, pointer))
        && WARNED.lock().insert(place)
    {
        let target = variable_name(pointer).map_or(String::new(), |name| format!(" to {name}"));
        warn(format_args!(
            "{place} gives a region the host pointer {pointer}{target}\n\
             An emulated device can follow it, and a GPU may fault. \
             Name its data in a clause, such as present(p[0:n]) or copy(p[0:n])."
        ));
    }
}

/// The word that `clause` hands to the region as the host has it, if it is as wide as a pointer.
fn untranslated(device: &Device, clause: &Clause) -> Option<HostAddr> {
    let is_present = |address| device.read_table().at_or_ending_at(address).is_some();
    match *clause {
        Clause::Address(address) => (!is_present(address)).then_some(address),
        // GCC passes a pointer that no clause names as it does any other scalar.
        Clause::Private { host, .. }
        | Clause::Data(Data {
            host,
            copy_in: true,
            copy_out: false,
            is_descriptor: false,
            ..
        }) if host.len() == POINTER_SIZE && !is_present(host.start()) => Some(host.read_pointer()),
        _ => None,
    }
}

fn is_host_pointer(device: &Device, word: HostAddr) -> bool {
    let starts_a_mapping = || {
        let table = device.read_table();
        table
            .at_or_ending_at(word)
            .is_some_and(|mapping| mapping.host.start() == word)
    };
    // Static data may lie at addresses so low that a count could pass for one of them.
    pages::are_mapped(word, 1)
        && !super::managed::holds(word)
        && !device.pool.owns(DeviceAddr(word.0))
        && (LoadedFile::around(word).is_none() || starts_a_mapping())
}
