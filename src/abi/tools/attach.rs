//! Finds each tool's `acc_register_library`, and calls those that nothing else has.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ffi::{CStr, c_void};
use std::mem;
use std::path::Path;
use std::sync::Once;

use super::lookup::{file_of, open, routine_beside, symbol};
use super::routines::{Lookup, Register, acc_prof_lookup, acc_prof_register, acc_prof_unregister};
use crate::address::HostAddr;
use crate::config::settings;
use crate::host::symbols::Libraries;
use crate::observe::tools::REGISTRY;
use crate::observe::warn;

const ENTRY_POINT: &CStr = c"acc_register_library";

static ATTACHED: Once = Once::new();

thread_local! {
    static IS_ATTACHING: Cell<bool> = const { Cell::new(false) };
}

/// Attaches the tools in the program and in `ACC_PROFLIB`. Only the first call does anything.
///
/// Says whether that is done, which it is not yet in a tool's own call.
#[inline]
pub fn attach() -> bool {
    // A tool may call the runtime while it attaches.
    if !ATTACHED.is_completed() && !IS_ATTACHING.replace(true) {
        ATTACHED.call_once(attach_all);
    }
    ATTACHED.is_completed()
}

#[cold]
fn attach_all() {
    // A tool that has registered was attached by the program itself or by libgomp's constructor.
    let mut attached: BTreeSet<_> = REGISTRY.read().tools();
    let any_has_registered = !attached.is_empty();
    let mut entry_points = Vec::new();
    for path in &settings().proflib {
        // libgomp loads all of these or none, and a tool's callbacks may be in another file.
        let is_done = any_has_registered && open(path, libc::RTLD_NOLOAD).is_ok();
        match open(path, 0).map(entry_point_in) {
            Ok(Some(entry_point)) if is_done => drop(attached.insert(file_of(entry_point))),
            Ok(Some(entry_point)) => entry_points.push(entry_point),
            Ok(None) => warn_unusable(path, "it does not define acc_register_library"),
            Err(why) => warn_unusable(path, &why),
        }
    }
    let linked = [Libraries::EVERYWHERE, Libraries::AFTER_US].map(entry_point_in);
    for entry_point in linked.into_iter().flatten().chain(entry_points) {
        if attached.insert(file_of(entry_point)) {
            type EntryPoint = unsafe extern "C" fn(Register, Register, Lookup);
            // SAFETY: the specification gives a function of this name this type.
            unsafe {
                let entry_point = mem::transmute::<*mut c_void, EntryPoint>(entry_point.as_ptr());
                entry_point(acc_prof_register, acc_prof_unregister, acc_prof_lookup);
            }
        }
    }
}

fn warn_unusable(path: &Path, why: &str) {
    warn(format_args!(
        "cannot use the tool {path:?} (ACC_PROFLIB): {why}\nThe program goes on without it."
    ));
}

/// A tool's entry point. Runtimes define the name too, and are known by what else they define.
fn entry_point_in(library: Libraries) -> Option<HostAddr> {
    let entry_point = symbol(library, ENTRY_POINT)?;
    routine_beside(entry_point, c"GOACC_parallel_keyed")
        .is_none()
        .then_some(entry_point)
}
