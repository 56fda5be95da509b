//! The specification's tool interface: tells the registered callbacks of each event.

mod callback;
mod event_type;
mod registry;

use std::sync::Once;

use smallvec::SmallVec;

use super::switches::{Reader, is_forked_child};
use super::{Action, Record};
use crate::address::HostAddr;
use crate::error::ErrorCode;
use crate::ids::DeviceId;
pub use callback::{Callback, Notice};
pub use event_type::EventType;
pub use registry::{REGISTRY, Registry, toggle_thread};

/// The `tool_info` that each tool left at an event's start, so that none sees another's.
#[derive(Default)]
pub(super) struct ToolInfo(SmallVec<[(HostAddr, HostAddr); 1]>);

impl ToolInfo {
    fn of(&mut self, tool: HostAddr) -> &mut HostAddr {
        let index = self.0.iter().position(|&(owner, _)| owner == tool);
        let index = index.unwrap_or_else(|| {
            self.0.push((tool, HostAddr::NULL));
            self.0.len() - 1
        });
        &mut self.0[index].1
    }
}

fn tell(event: EventType, notice: Notice<'_>, tool_info: &mut ToolInfo) {
    // A callback may change who comes after it, so each is looked up in its turn, and called unlocked.
    let next = |after| REGISTRY.read().next_listener(event, after);
    let mut last = None;
    let mut told: SmallVec<[HostAddr; 4]> = SmallVec::new();
    while let Some((turn, callback)) = next(last) {
        last = Some(turn);
        // One that leaves and comes back, so as not to hear of its own calls, has a later turn too.
        if told.contains(&callback.function) {
            continue;
        }
        told.push(callback.function);
        let tool_info = tool_info.of(callback.tool);
        callback.call(event, notice, tool_info);
    }
}

pub(super) fn begin(record: &Record<'_>, tool_info: &mut ToolInfo) {
    if let Some(event) = EventType::of(record) {
        tell(event, Notice::Event(record), tool_info);
    }
}

pub(super) fn end(record: &Record<'_>, tool_info: &mut ToolInfo) {
    if let Some(event) = EventType::of(record) {
        tell(event.end(), Notice::Event(record), tool_info);
    }
}

pub(super) fn instant(record: &Record<'_>) {
    let mut tool_info = ToolInfo::default();
    begin(record, &mut tool_info);
    if let Action::Upload(_) | Action::Download(_) = record.event.action {
        end(record, &mut tool_info);
    }
}

pub(super) fn error(code: ErrorCode, device: Option<DeviceId>, message: &str) {
    let notice = Notice::Error(code, device, message);
    tell(EventType::ERROR, notice, &mut ToolInfo::default());
}

/// Has events sent to the tools from now on. It comes before the first registration.
pub fn switch_on() {
    // The specification has this be a tool's last event, and its static objects are about to go.
    extern "C" fn say_goodbye() {
        if !is_forked_child() {
            tell(
                EventType::RUNTIME_SHUTDOWN,
                Notice::Exit,
                &mut ToolInfo::default(),
            );
            REGISTRY.write().toggle_event(None, false);
        }
    }
    static ON: Once = Once::new();
    ON.call_once(|| {
        Reader::Tools.switch_on();
        // SAFETY: the handler takes no arguments, and the library is never unloaded.
        unsafe { libc::atexit(say_goodbye) };
    });
}
