//! The specification's tool interface: which of its events each of ours is, and who is told.

mod registry;

use std::sync::Once;

use smallvec::SmallVec;

use super::switches::{Reader, is_forked_child};
use super::{Action, ErrorCode, Record};
use crate::address::HostAddr;
use crate::ids::{DeviceId, DeviceKind};

pub use registry::{REGISTRY, Registry, toggle_thread};

/// A member of the specification's `acc_event_t`, other than `acc_ev_none` and `acc_ev_last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventType(i32);

impl EventType {
    const DEVICE_INIT: Self = Self(1);
    const DEVICE_SHUTDOWN: Self = Self(3);
    const RUNTIME_SHUTDOWN: Self = Self(5);
    const CREATE: Self = Self(6);
    const DELETE: Self = Self(7);
    const ALLOC: Self = Self(8);
    const FREE: Self = Self(9);
    const ENTER_DATA: Self = Self(10);
    const EXIT_DATA: Self = Self(12);
    const UPDATE: Self = Self(14);
    const COMPUTE_CONSTRUCT: Self = Self(16);
    const ENQUEUE_LAUNCH: Self = Self(18);
    const ENQUEUE_UPLOAD: Self = Self(20);
    const ENQUEUE_DOWNLOAD: Self = Self(22);
    const WAIT: Self = Self(24);
    const ERROR: Self = Self(100);

    /// The event that C calls `number`.
    pub fn from_number(number: i32) -> Option<Self> {
        let event = Self(number);
        ((Self::DEVICE_INIT..=Self::WAIT.end()).contains(&event) || event == Self::ERROR)
            .then_some(event)
    }

    /// What C calls this event.
    pub fn number(self) -> i32 {
        self.0
    }

    /// Each end is numbered straight after its start.
    fn end(self) -> Self {
        Self(self.0 + 1)
    }

    fn is_end(self) -> bool {
        matches!(self.0, 2 | 4 | 11 | 13 | 15 | 17 | 19 | 21 | 23 | 25)
    }

    /// The event that `record` starts, or is.
    fn of(record: &Record<'_>) -> Option<Self> {
        Some(match record.event.action {
            Action::Init => Self::DEVICE_INIT,
            Action::Shutdown => Self::DEVICE_SHUTDOWN,
            Action::Compute(_) => Self::COMPUTE_CONSTRUCT,
            Action::EnterData(_) => Self::ENTER_DATA,
            Action::ExitData(_) => Self::EXIT_DATA,
            Action::Update => Self::UPDATE,
            Action::Wait(_) => Self::WAIT,
            // The host runs a region on the spot, and enqueues nothing.
            Action::Launch(_) if record.event.device.kind == DeviceKind::Host => return None,
            Action::Launch(_) => Self::ENQUEUE_LAUNCH,
            Action::Upload(_) => Self::ENQUEUE_UPLOAD,
            Action::Download(_) => Self::ENQUEUE_DOWNLOAD,
            Action::Alloc(..) => Self::ALLOC,
            Action::Free(..) => Self::FREE,
            Action::Create(..) => Self::CREATE,
            Action::Delete(..) => Self::DELETE,
            Action::Load | Action::Allocate(_) | Action::Use(_) | Action::Attach(_) => return None,
        })
    }
}

/// What a tool is told about.
#[derive(Clone, Copy)]
pub enum Notice<'a> {
    /// The runtime does something.
    Event(&'a Record<'a>),
    /// An error is about to end the process.
    Error(ErrorCode, Option<DeviceId>, &'a str),
    /// The process is ending.
    Exit,
}

/// Calls a tool's `function` with a `tool_info`, and leaves there what the tool did.
type Deliver = unsafe fn(function: HostAddr, EventType, Notice<'_>, tool_info: &mut HostAddr);

/// A function of a tool's.
#[derive(Clone, Copy)]
pub struct Callback {
    function: HostAddr,
    /// The start of the file that it is in.
    tool: HostAddr,
    deliver: Deliver,
}

impl Callback {
    /// The `function` in the file that starts at `tool`.
    ///
    /// # Safety
    /// `deliver` must be safe to call with `function` for as long as that is registered.
    pub unsafe fn new(function: HostAddr, tool: HostAddr, deliver: Deliver) -> Self {
        Self {
            function,
            tool,
            deliver,
        }
    }
}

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
        // SAFETY: promised to `Callback::new`.
        unsafe { (callback.deliver)(callback.function, event, notice, tool_info) };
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

fn switch_on() {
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
