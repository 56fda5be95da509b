//! How long launches and copies take on their device, which only the device can say, and only later.
//!
//! A reader that wants a time leaves a [`Ticket`] as the event starts. A device with a clock takes
//! it, and calls [`report`] once the work is done. If nothing takes it, the host's clock is used.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::switches::Reader;
use super::timed::Ticket;
use super::{profile, thread_number, trace};

thread_local! {
    static REQUEST: Cell<Option<Ticket>> = const { Cell::new(None) };
}

pub(super) fn request(ticket: Ticket) {
    REQUEST.set(Some(Ticket {
        thread: thread_number(),
        ..ticket
    }));
}

/// Takes over the timing of the launch or copy that this thread is making, if it is wanted.
#[inline]
pub fn take_request() -> Option<Ticket> {
    super::is_on().then(|| REQUEST.take())?
}

/// Hands in when the work of `ticket` began, by the host's clock, and how long it took.
pub fn report(ticket: &Ticket, began: Instant, elapsed: Duration) {
    if Reader::Profile.is_on() {
        profile::add_time(ticket, elapsed);
    }
    if Reader::Trace.is_on() {
        trace::device_work(ticket, began, elapsed);
    }
}
