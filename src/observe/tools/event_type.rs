//! The specification's events, and which of them each of ours is.

use crate::ids::DeviceKind;
use crate::observe::{Action, Record};

/// A member of the specification's `acc_event_t`, other than `acc_ev_none` and `acc_ev_last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventType(i32);

impl EventType {
    const DEVICE_INIT: Self = Self(1);
    const DEVICE_SHUTDOWN: Self = Self(3);
    pub(super) const RUNTIME_SHUTDOWN: Self = Self(5);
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
    pub(super) const ERROR: Self = Self(100);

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
    pub(super) fn end(self) -> Self {
        Self(self.0 + 1)
    }

    pub(super) fn is_end(self) -> bool {
        matches!(self.0, 2 | 4 | 11 | 13 | 15 | 17 | 19 | 21 | 23 | 25)
    }

    /// The event that `record` starts, or is.
    pub(super) fn of(record: &Record<'_>) -> Option<Self> {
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
