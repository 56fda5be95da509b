//! The two events that the driver does not survive: `fork` and `exit`.

use std::hint::cold_path;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};
use crate::host::{exit, float};

static IS_STARTING: AtomicBool = AtomicBool::new(false);
static FORKED: AtomicBool = AtomicBool::new(false);
static FORKED_WHILE_STARTING: AtomicBool = AtomicBool::new(false);

extern "C" fn note_fork() {
    FORKED.store(true, Ordering::Relaxed);
    FORKED_WHILE_STARTING.store(IS_STARTING.load(Ordering::Relaxed), Ordering::Relaxed);
}

/// Runs the driver's one `start`, has the driver outlast the program's exit handlers, and from then
/// on takes note of `fork` and `exit`.
pub fn watch<T>(start: impl FnOnce() -> T) -> T {
    IS_STARTING.store(true, Ordering::SeqCst);
    // SAFETY: the handler only stores flags, and the library is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(note_fork)) };
    let started = exit::postpone_handlers_of("libcuda.so", || float::with_defaults(start));
    exit::watch();
    IS_STARTING.store(false, Ordering::SeqCst);
    started
}

#[inline]
fn refuse_if(forked: &AtomicBool) -> Result {
    if forked.load(Ordering::Relaxed) {
        cold_path();
        Err(Error::Forked)
    } else {
        Ok(())
    }
}

/// Fails in a process that was forked after the driver was loaded, where any call to it may hang.
#[inline]
pub fn refuse_after_fork() -> Result {
    refuse_if(&FORKED)
}

/// Fails in a process that was forked while another thread was starting the driver. There even a
/// count of the GPUs would wait for that thread for ever.
#[inline]
pub fn refuse_after_fork_during_start() -> Result {
    refuse_if(&FORKED_WHILE_STARTING)
}
