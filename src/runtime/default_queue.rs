//! The queue of `async` with no argument, which each thread chooses for itself.

use std::cell::Cell;

use crate::ids::QueueId;

thread_local!(static CHOSEN: Cell<QueueId> = const { Cell::new(QueueId::Unnumbered) });

/// This thread's default queue.
pub fn get() -> QueueId {
    CHOSEN.get()
}

/// `acc_set_default_async`.
pub fn set(queue: QueueId) {
    CHOSEN.set(queue);
}
