//! The `data` and `host_data` constructs that a thread is inside.

use std::cell::{Cell, LazyCell};
use std::mem::ManuallyDrop;

use super::Lifetime;
use super::enter::{Entered, enter_and_finish};
use super::exit;
use super::release::Release;
use crate::error::Result;
use crate::ids::QueueId;
use crate::observe::{Action, Call, Construct};
use crate::runtime::clause::Clause;
use crate::runtime::work::Work;
use crate::runtime::{Device, registry, selection};

struct Region {
    /// The device that it began on, whichever the thread has by its end. `None` if it is empty.
    on: Option<(&'static Device, Construct)>,
    /// The call that began it. GCC gives the one that ends it no line of its own.
    began: Call,
    releases: Vec<Release>,
    outer: Option<Box<Region>>,
}

crate::sync::thread_local! {
    // No destructor, so it still works in exit handlers. A thread that ends has left its regions.
    static INNERMOST: ManuallyDrop<Cell<Option<Box<Region>>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

fn push(on: Option<(&'static Device, Construct)>, releases: Vec<Release>) {
    INNERMOST.with(|innermost| {
        innermost.set(Some(Box::new(Region {
            on,
            began: Call::current(),
            releases,
            outer: innermost.take(),
        })))
    });
}

/// Whether clauses name only `declare` variables and arrays that are not allocated.
///
/// gfortran wraps a main program in such a construct, before the program can choose its device.
fn maps_nothing(clauses: &[Clause]) -> bool {
    let declared = LazyCell::new(registry::declared_variables);
    !clauses.is_empty()
        && clauses.iter().all(|clause| match clause {
            Clause::Data(data) => {
                data.is_descriptor || declared.iter().any(|variable| variable.contains(data.host))
            }
            Clause::Pointer(pointer) => pointer.slot.read_pointer().is_null(),
            Clause::Value(word) => *word == 0,
            _ => false,
        })
}

/// Begins a `data` or `host_data` construct.
pub fn begin_region(construct: Construct, clauses: &[Clause]) -> Result {
    if !selection::chosen().is_ok_and(Device::is_started) && maps_nothing(clauses) {
        begin_empty_region();
        return Ok(());
    }
    let device = selection::current()?;
    let mut entered = Entered::default();
    device.span(QueueId::Sync, Action::EnterData(construct), || {
        if device.shares_memory() {
            return Ok(());
        }
        enter_and_finish(
            Work::begin(device, QueueId::Sync)?,
            clauses,
            Lifetime::Region,
            &mut entered,
        )
    })?;
    push(Some((device, construct)), entered.releases.to_vec());
    Ok(())
}

/// Begins a construct that has nothing to do, such as one whose `if` clause is false.
pub fn begin_empty_region() {
    push(None, Vec::new());
}

/// Ends the innermost construct.
pub fn end_region() -> Result {
    let Some(region) = INNERMOST.with(|innermost| innermost.take()) else {
        return Ok(());
    };
    let Region {
        on,
        began,
        releases,
        outer,
    } = *region;
    began.lend_place();
    INNERMOST.with(|innermost| innermost.set(outer));
    let Some((device, construct)) = on else {
        return Ok(());
    };
    let released = device.span(QueueId::Sync, Action::ExitData(construct), || {
        if releases.is_empty() {
            return Ok(());
        }
        device.admit()?;
        exit::exit(
            Work::begin(device, QueueId::Sync)?,
            &releases,
            Lifetime::Region,
            &[],
        )
    });
    exit::unless_nothing_is_lost(&releases, released)
}
