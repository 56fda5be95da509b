//! How long launches and copies take on their device, which only the device can say, and only later.
//!
//! A reader that wants a time leaves a [`TimedCall`] on the thread as the event starts. A device with a clock takes
//! it, and calls [`report`] once the work is done. If nothing takes it, the host's clock is used.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::switches::Reader;
use super::timed::TimedCall;
use super::{profile, trace};
use crate::host::thread::thread_number;

thread_local! {
    static REQUEST: Cell<Option<TimedCall>> = const { Cell::new(None) };
}

pub(super) fn request(call: TimedCall) {
    REQUEST.set(Some(TimedCall {
        thread: thread_number(),
        ..call
    }));
}

/// Takes over the timing of the launch or copy that this thread is making, if it is wanted.
#[inline]
pub fn take_request() -> Option<TimedCall> {
    super::is_on().then(|| REQUEST.take())?
}

/// Hands in when the work of `call` began, by the host's clock, and how long it took.
pub fn report(call: &TimedCall, began: Instant, elapsed: Duration) {
    if Reader::Profile.is_on() {
        profile::add_time(call, elapsed);
    }
    if Reader::Trace.is_on() {
        trace::device_work(call, began, elapsed);
    }
}
