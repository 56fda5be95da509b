//! Switches the readers on, hands each event to those that are on, and ends their output at exit.

use std::sync::Once;
use std::time::Instant;

use super::record::{Record, Scope};
use super::switches::{Reader, is_forked_child, is_on};
use super::timed::TimedCall;
use super::{Action, Event, check, mappings, notify, nsight, profile, timing, tools, trace};
use crate::config::settings;
use crate::error::ErrorCode;
use crate::host::float;
use crate::ids::DeviceId;

/// Switches on the readers that the environment asks for. Only the first call does anything.
#[inline]
pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let settings = settings();
        [
            (Reader::Profile, settings.profile),
            (Reader::Notify, settings.notify != 0),
            (Reader::Check, settings.check),
            (Reader::Nsight, settings.nsight),
            (
                Reader::Trace,
                settings.trace.as_deref().is_some_and(trace::open),
            ),
        ]
        .into_iter()
        .filter(|&(_, is_wanted)| is_wanted)
        .for_each(|(reader, _)| reader.switch_on());
    });
}

/// An event that has started and not yet ended.
pub(super) struct Open<'a> {
    record: Record<'a>,
    outer: Option<Scope>,
    /// Read only where it is needed, since a clock costs as much as all the rest.
    began: Option<Instant>,
    tool_info: tools::ToolInfo,
}

/// Tools come first here and last at the end, so that their time is not counted as the event's.
pub(super) fn begin(event: Event<'_>) -> Open<'_> {
    let record = Record::of(event);
    let outer = record.enter();
    let mut tool_info = tools::ToolInfo::default();
    if Reader::Tools.is_on() {
        tools::begin(&record, &mut tool_info);
    }
    if Reader::Notify.is_on() {
        notify::log(&record);
    }
    if Reader::Nsight.is_on() {
        nsight::begin(&record);
    }
    let mut needs_clock = Reader::Trace.is_on();
    if Reader::Profile.is_on() || Reader::Trace.is_on() {
        match TimedCall::of(&record) {
            Some(mut call) => {
                if Reader::Profile.is_on() {
                    call.weight = profile::count(&record, &call, Reader::Trace.is_on());
                }
                if call.weight > 0 {
                    timing::request(call);
                    needs_clock = true;
                }
            }
            None => needs_clock |= profile::wants_time(&record),
        }
    }
    Open {
        record,
        outer,
        began: needs_clock.then(Instant::now),
        tool_info,
    }
}

pub(super) fn end(open: &mut Open<'_>) {
    let record = &open.record;
    if let Some(began) = open.began {
        let elapsed = began.elapsed();
        // A device with no clock of its own leaves the request, and has done the work by now.
        if let Some(call) = TimedCall::of(record).and_then(|_| timing::take_request()) {
            timing::report(&call, began, elapsed);
        }
        if Reader::Profile.is_on() {
            profile::add_span(record, elapsed);
        }
        if Reader::Trace.is_on() {
            trace::span(record, began, elapsed);
        }
    }
    if Reader::Nsight.is_on() {
        nsight::end();
    }
    follow_data(record);
    if Reader::Tools.is_on() {
        tools::end(record, &mut open.tool_info);
    }
    if let Some(outer) = open.outer {
        outer.restore();
    }
}

pub(super) fn instant(event: Event<'_>) {
    // Scalars are logged and counted together, as they travel.
    let is_scalar = matches!(event.action, Action::Upload(item) | Action::Download(item) if item.array().is_none());
    if is_scalar && !Reader::Tools.is_on() && !Reader::Check.is_on() {
        return;
    }
    let record = Record::of(event);
    if Reader::Notify.is_on() && !is_scalar {
        notify::log(&record);
    }
    if Reader::Profile.is_on() {
        profile::add_instant(&record);
    }
    follow_data(&record);
    if Reader::Tools.is_on() {
        tools::instant(&record);
    }
}

fn follow_data(record: &Record<'_>) {
    if Reader::Profile.is_on() || Reader::Check.is_on() {
        mappings::follow(record);
    }
    if Reader::Check.is_on() {
        check::follow(record);
    }
}

/// Tells the readers of an error that is about to end the process. No lock may be held.
pub fn fatal(code: ErrorCode, device: Option<DeviceId>, message: &str) {
    if !is_on() || is_forked_child() {
        return;
    }
    check::excuse_leaks();
    if Reader::Trace.is_on() {
        float::with_defaults(|| trace::error(message));
    }
    if Reader::Tools.is_on() {
        tools::error(code, device, message);
    }
}

/// A destructor and not an exit handler, so that it follows the program's handlers and static
/// destructors, whose work belongs in the reports.
#[used]
#[unsafe(link_section = ".fini_array")]
static FINISH: extern "C" fn() = {
    extern "C" fn finish() {
        if !is_on() || is_forked_child() {
            return;
        }
        float::with_defaults(|| {
            if Reader::Trace.is_on() {
                trace::finish();
            }
            if Reader::Check.is_on() {
                check::finish();
            }
            if Reader::Profile.is_on() {
                profile::finish();
            }
        });
    }
    finish
};
