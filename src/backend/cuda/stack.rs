//! Spares the driver a question about each scalar of a launch: they are on the stack, which is pageable.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::address::HostRange;
use crate::host::stack::holds;

static SOME_STACK_IS_PINNED: AtomicBool = AtomicBool::new(false);

/// Whether `host` can be taken for pageable without asking.
pub fn is_pageable(host: HostRange) -> bool {
    !SOME_STACK_IS_PINNED.load(Ordering::Relaxed) && holds(host)
}

/// Notes that `host` is pinned. If it is on the stack, then from now on the driver is always asked.
pub fn note_pinned(host: HostRange) {
    if holds(host) {
        SOME_STACK_IS_PINNED.store(true, Ordering::Relaxed);
    }
}
