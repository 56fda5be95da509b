//! Which readers are on.

use std::process;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{Action, Construct};

/// Something that reads the stream.
#[derive(Clone, Copy)]
pub(super) enum Reader {
    Tools,
    Profile,
    Notify,
    Trace,
    Nsight,
    Check,
}

/// One bit for each reader that is on.
static READERS: AtomicU32 = AtomicU32::new(0);

/// The process that switched the readers on. A forked child must not repeat its reports.
static OWNER: AtomicU32 = AtomicU32::new(0);

impl Reader {
    pub(super) fn switch_on(self) {
        OWNER.store(process::id(), Relaxed);
        READERS.fetch_or(1 << self as u32, Relaxed);
    }

    #[inline]
    pub(super) fn is_on(self) -> bool {
        READERS.load(Relaxed) & (1 << self as u32) != 0
    }
}

/// Whether anything reads the stream.
#[inline]
pub fn is_on() -> bool {
    READERS.load(Relaxed) != 0
}

/// The profile must cost little beside a short launch, so if it is the only reader, the events that it
/// would ignore are not emitted.
#[inline]
pub(super) fn want(action: &Action<'_>) -> bool {
    READERS.load(Relaxed) != 1 << Reader::Profile as u32
        || !matches!(
            action,
            Action::EnterData(Construct::Compute)
                | Action::ExitData(Construct::Compute)
                | Action::Update
        )
}

pub(super) fn is_forked_child() -> bool {
    OWNER.load(Relaxed) != process::id()
}
