//! Remembers the scalars on the stack that the driver has said are pageable.
//!
//! Asking costs a twentieth of a launch for each scalar, and a loop passes the same ones each time.

use std::hash::BuildHasher;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxBuildHasher;

use crate::address::{HostRange, SCALAR_SIZE};
use crate::error::Result;
use crate::host::stack;
use crate::observe::Call;

const SLOTS: usize = 4096;

/// Hashes of a scalar's address with the place that passed it, since other functions reuse the address.
static PAGEABLE: [AtomicU64; SLOTS] = [const { AtomicU64::new(0) }; SLOTS];

/// What `is_pinned` says of `host`, unless it has said no of the same local scalar before.
#[inline]
pub fn ask_once(host: HostRange, is_pinned: impl FnOnce() -> Result<bool>) -> Result<bool> {
    if host.len() > SCALAR_SIZE {
        return is_pinned();
    }
    let key = FxBuildHasher.hash_one((host.start(), Call::current().caller));
    let slot = &PAGEABLE[key as usize % SLOTS];
    if slot.load(Relaxed) == key {
        return Ok(false);
    }
    let answer = is_pinned()?;
    if !answer && stack::holds(host) {
        slot.store(key, Relaxed);
    }
    Ok(answer)
}
