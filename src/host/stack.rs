//! The calling thread's stack.

use std::cell::Cell;
use std::{mem, ptr};

use crate::address::{HostAddr, HostRange};

/// The ends of this thread's stack, or null twice if the system does not tell.
fn bounds() -> (HostAddr, HostAddr) {
    thread_local!(static BOUNDS: Cell<Option<(HostAddr, HostAddr)>> = const { Cell::new(None) });
    BOUNDS.get().unwrap_or_else(|| {
        let (mut start, mut len) = (ptr::null_mut(), 0);
        // SAFETY: the attributes are read and destroyed only once they have been filled in.
        unsafe {
            let mut attributes = mem::zeroed();
            if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
                libc::pthread_attr_getstack(&attributes, &mut start, &mut len);
                libc::pthread_attr_destroy(&mut attributes);
            }
        }
        let bounds = (HostAddr::of(start), HostAddr::of(start) + len);
        BOUNDS.set(Some(bounds));
        bounds
    })
}

/// Whether `host` is in a live frame. With no limit set, the lower bound reaches down to the heap.
pub fn holds(host: HostRange) -> bool {
    let (start, end) = bounds();
    let here = HostAddr::of(&raw const host);
    start <= here && here <= host.start() && host.end() <= end
}
