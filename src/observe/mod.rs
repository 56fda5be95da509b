//! One stream of events, and its readers. Any lock that the runtime holds while it emits is reentrant.

mod call;
mod check;
mod event;
mod mappings;
mod notify;
mod nsight;
mod output;
mod per_device;
mod profile;
mod readers;
mod record;
mod source;
mod switches;
pub mod timed;
pub mod timing;
pub mod tools;
mod trace;
mod units;

use std::hint::cold_path;

use crate::host::float;

pub use call::Call;
pub use check::{POISON, is_checking};
pub use event::{Action, Construct, Event, Launch, Transfer};
pub use output::{say_plainly, warn};
pub use profile::{
    note_device, note_host_fallback, note_remarks, note_simulated, time_driver_start,
};
pub use readers::{fatal, start};
pub use record::Record;
pub use source::{Place, Source, readable, variable_name};
pub use switches::is_on;
pub use units::{Bytes, counted};

/// Runs `work` between the start and the end of `event`.
#[inline(always)]
pub fn span<T>(event: Event<'_>, work: impl FnOnce() -> T) -> T {
    let mut open = None;
    if is_on() && switches::want(&event.action) {
        cold_path();
        open = Some(float::with_defaults(|| readers::begin(event)));
    }
    let value = work();
    if let Some(open) = &mut open {
        cold_path();
        float::with_defaults(|| readers::end(open));
    }
    value
}

/// Emits an event that takes no time.
#[inline]
pub fn instant(event: Event<'_>) {
    if is_on() && switches::want(&event.action) {
        float::with_defaults(|| readers::instant(event));
    }
}
