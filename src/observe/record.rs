//! An event together with where in the program it comes from, and the words for it.

use std::cell::Cell;
use std::fmt;

use super::{Action, Bytes, Call, Construct, Event, Place, Transfer, variable_name};
use crate::address::HostAddr;
use crate::ids::QueueId;

/// An event as readers see it.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    /// What happens.
    pub event: Event<'a>,
    /// The call that it is done for.
    pub call: Call,
    /// Where that call was made.
    pub place: Place,
    /// The construct that it is done for, if there is one.
    pub construct: Option<Construct>,
}

/// The construct that a thread is working for, and the return address of its call.
#[derive(Clone, Copy)]
pub(super) struct Scope(Option<(HostAddr, Construct)>);

thread_local! {
    // No destructor, so it still works in exit handlers.
    static SCOPE: Cell<Scope> = const { Cell::new(Scope(None)) };
}

impl Scope {
    pub(super) fn restore(self) {
        SCOPE.set(self);
    }
}

/// The construct that `action` begins, if it begins one.
fn construct_of(action: &Action<'_>) -> Option<Construct> {
    match *action {
        Action::Compute(_) => Some(Construct::Compute),
        Action::EnterData(construct) | Action::ExitData(construct) => Some(construct),
        _ => None,
    }
}

impl<'a> Record<'a> {
    #[inline]
    pub(super) fn of(event: Event<'a>) -> Self {
        let call = Call::current();
        // A call that a tool makes from a callback is no part of the construct around it.
        let outer = || SCOPE.get().0.filter(|&(caller, _)| caller == call.caller);
        Self {
            event,
            call,
            place: Place::of(call),
            construct: construct_of(&event.action).or_else(|| Some(outer()?.1)),
        }
    }

    /// If this event begins a construct, puts those that follow inside it, and gives the scope
    /// to restore at its end.
    #[inline]
    pub(super) fn enter(&self) -> Option<Scope> {
        let construct = construct_of(&self.event.action)?;
        Some(SCOPE.replace(Scope(Some((self.call.caller, construct)))))
    }

    /// What kind of event this is, in a word or two.
    pub(super) fn title(&self) -> &'static str {
        match self.event.action {
            Action::Init => "start device",
            Action::Shutdown => "shut down device",
            Action::Load => "compile kernels",
            Action::Compute(_) => "compute construct",
            Action::EnterData(Construct::HostData) => "enter host_data",
            Action::ExitData(Construct::HostData) => "exit host_data",
            Action::EnterData(_) => "enter data",
            Action::ExitData(_) => "exit data",
            Action::Update => "update",
            Action::Wait(_) => "wait",
            Action::Launch(_) => "launch",
            Action::Upload(_) => "upload",
            Action::Download(_) => "download",
            Action::Allocate(_) => "grow pool",
            Action::Alloc(..) => "allocate",
            Action::Free(..) => "free",
            Action::Create(..) => "create",
            Action::Delete(..) => "delete",
            Action::Use(_) => "use",
            Action::Attach(_) => "attach",
        }
    }
}

/// The title with the event's particulars, such as `upload 8.00 KiB of grid`.
impl fmt::Display for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.title())?;
        match self.event.action {
            Action::Wait(None) => f.write_str(" for all queues"),
            Action::Wait(Some(QueueId::Sync)) => f.write_str(" for the device"),
            Action::Wait(Some(queue)) => write!(f, " for {queue}"),
            Action::Launch(launch) if launch.geometry.gangs > 0 => {
                write!(f, " {}", launch.geometry)
            }
            Action::Upload(Transfer { host, bytes, .. })
            | Action::Download(Transfer { host, bytes, .. }) => match host {
                Some(host) => write!(f, " {}", NamedBytes(host, bytes)),
                None => write!(f, " {} of scalars", Bytes::of(bytes)),
            },
            Action::Allocate(bytes) => write!(f, " by {}", Bytes::of(bytes)),
            Action::Alloc(device, bytes) | Action::Free(device, bytes) => {
                write!(f, " {} at device address {device}", Bytes::of(bytes))
            }
            Action::Create(host, _) | Action::Delete(host, _) => {
                write!(f, " {}", NamedBytes(host.start(), host.len()))
            }
            _ => Ok(()),
        }
    }
}

/// So many bytes of the program's data: `8.00 KiB of grid`, or `8.00 KiB at 0x7f00` on the heap.
pub(super) struct NamedBytes(pub HostAddr, pub usize);

impl fmt::Display for NamedBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(host, bytes) = *self;
        match variable_name(host) {
            Some(name) => write!(f, "{} of {name}", Bytes::of(bytes)),
            None => write!(f, "{} at {host}", Bytes::of(bytes)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::address::DeviceAddr;
    use crate::ids::DeviceId;

    fn event(action: Action<'static>) -> Event<'static> {
        Event {
            device: DeviceId::HOST,
            queue: QueueId::Sync,
            action,
        }
    }

    #[test]
    fn an_event_belongs_to_the_construct_around_it_unless_a_new_call_made_it() {
        let call = |symbol, at| Call {
            symbol,
            caller: HostAddr(at),
        };
        let (region, nested) = (HostAddr(0x100), call("acc_malloc", 0x300));
        let inner = || Record::of(event(Action::Alloc(DeviceAddr(8), 8)));
        let construct = || {
            let outer = Record::of(event(Action::Compute(region))).enter().unwrap();
            assert_eq!(inner().construct, Some(Construct::Compute));
            assert_eq!(
                nested.serve(|| Ok(inner()), |_| unreachable!()).construct,
                None
            );
            outer.restore();
            assert_eq!(inner().construct, None);
            Ok(())
        };
        call("GOACC_parallel_keyed", 0x200).serve(construct, |_| unreachable!());
    }
}
