//! A function of a tool's, and what it is told.

use super::EventType;
use crate::address::HostAddr;
use crate::error::ErrorCode;
use crate::ids::DeviceId;
use crate::observe::Record;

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
    pub(super) function: HostAddr,
    /// The start of the file that it is in.
    pub(super) tool: HostAddr,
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

    /// Tells the tool of an event. It may change its `tool_info`.
    pub(super) fn call(self, event: EventType, notice: Notice<'_>, tool_info: &mut HostAddr) {
        // SAFETY: promised to `new`.
        unsafe { (self.deliver)(self.function, event, notice, tool_info) };
    }
}
