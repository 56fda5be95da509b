//! The requests that a thread has made for its next construct.

use std::cell::Cell;
use std::ffi::CStr;
use std::mem::ManuallyDrop;

use super::{Intent, Level};
use crate::address::HostAddr;
use crate::runtime::clause::Pointer;
use crate::runtime::data::Section;

/// A clause's data.
pub enum Request {
    /// Elements, perhaps with gaps between them.
    Section(Section),
    /// An array of pointers, and what they point to.
    Rows(Vec<Level>),
    /// A pointer in a structure, which is to be attached.
    Attach(Pointer),
    /// A pointer with no extent, which the other requests must make present.
    Check(HostAddr, &'static CStr),
}

crate::sync::thread_local! {
    // No destructor, so it still works in exit handlers. It is empty between constructs.
    static GATHERED: ManuallyDrop<Cell<Vec<(Request, Intent)>>> = const { ManuallyDrop::new(Cell::new(Vec::new())) };
}

/// Adds a request.
pub fn gather(request: Request, intent: Intent) {
    GATHERED.with(|gathered| {
        let mut all = gathered.take();
        all.push((request, intent));
        gathered.set(all);
    });
}

/// Takes all of them.
pub fn take() -> Vec<(Request, Intent)> {
    GATHERED.with(|gathered| gathered.take())
}
