//! The `data` and `host_data` constructs that a thread is inside.

use std::cell::{Cell, LazyCell};
use std::mem::ManuallyDrop;

use super::enter::{Entered, enter_and_finish};
use super::release::Release;
use super::{Lifetime, Section, exit};
use crate::error::Result;
use crate::ids::QueueId;
use crate::observe::{Action, Call, Construct};
use crate::runtime::clause::Clause;
use crate::runtime::work::Work;
use crate::runtime::{Device, registry, selection};

struct OpenConstruct {
    /// The device that it began on, whichever the thread has by its end. `None` if it is empty.
    on: Option<(&'static Device, Construct)>,
    /// The call that began it. GCC gives the one that ends it no line of its own.
    began: Call,
    queue: QueueId,
    releases: Vec<Release>,
    /// What is to be copied out in pieces, if it is released for the last time.
    downloads: Vec<Section>,
    outer: Option<Box<OpenConstruct>>,
}

crate::sync::thread_local! {
    // No destructor, so it still works in exit handlers. A thread that ends has left its regions.
    static INNERMOST: ManuallyDrop<Cell<Option<Box<OpenConstruct>>>> = const { ManuallyDrop::new(Cell::new(None)) };
    static NEXT_QUEUE: Cell<QueueId> = const { Cell::new(QueueId::Sync) };
}

/// Gives the thread's next construct an `async` clause, which GCC does not pass on.
pub fn queue_next_region(queue: QueueId) {
    NEXT_QUEUE.with(|next| next.set(queue));
}

fn push(
    on: Option<(&'static Device, Construct)>,
    queue: QueueId,
    releases: Vec<Release>,
    downloads: Vec<Section>,
) {
    INNERMOST.with(|innermost| {
        innermost.set(Some(Box::new(OpenConstruct {
            on,
            began: Call::current(),
            queue,
            releases,
            downloads,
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

/// Enters the data of a construct, and gives what its end must release.
fn hold(
    device: &'static Device,
    construct: Construct,
    queue: QueueId,
    clauses: &[Clause],
) -> Result<Vec<Release>> {
    let mut entered = Entered::default();
    device.span(queue, Action::EnterData(construct), || {
        if device.shares_memory() {
            return Ok(());
        }
        enter_and_finish(
            Work::begin(device, queue)?,
            clauses,
            Lifetime::Region,
            &mut entered,
        )
    })?;
    Ok(entered.releases.to_vec())
}

/// Begins a `data` or `host_data` construct.
pub fn begin_region(construct: Construct, clauses: &[Clause]) -> Result {
    let queue = NEXT_QUEUE.with(|next| next.replace(QueueId::Sync));
    if !selection::chosen().is_ok_and(Device::is_started) && maps_nothing(clauses) {
        begin_empty_region();
        return Ok(());
    }
    let device = selection::current()?;
    let releases = hold(device, construct, queue, clauses)?;
    push(Some((device, construct)), queue, releases, Vec::new());
    Ok(())
}

/// Begins a construct for what rewritten source has asked for. Later batches are released first.
pub(super) fn begin_requested(
    device: &'static Device,
    queue: QueueId,
    batches: &[Vec<Clause>],
    downloads: Vec<Section>,
) -> Result {
    let held = batches
        .iter()
        .map(|clauses| hold(device, Construct::Data, queue, clauses));
    let releases: Vec<_> = held
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .rev()
        .flatten()
        .collect();
    push(
        (!releases.is_empty()).then_some((device, Construct::Data)),
        queue,
        releases,
        downloads,
    );
    Ok(())
}

/// Begins a construct that has nothing to do, such as one whose `if` clause is false.
pub fn begin_empty_region() {
    push(None, QueueId::Sync, Vec::new(), Vec::new());
}

/// Ends the innermost construct.
pub fn end_region() -> Result {
    let Some(region) = INNERMOST.with(|innermost| innermost.take()) else {
        return Ok(());
    };
    let OpenConstruct {
        on,
        began,
        queue,
        releases,
        downloads,
        outer,
    } = *region;
    began.lend_place();
    INNERMOST.with(|innermost| innermost.set(outer));
    let Some((device, construct)) = on else {
        return Ok(());
    };
    let released = device.span(queue, Action::ExitData(construct), || {
        if releases.is_empty() {
            return Ok(());
        }
        device.admit()?;
        for section in &downloads {
            section.download_if_last(device, Lifetime::Region, false, queue)?;
        }
        exit::exit(
            Work::begin(device, queue)?,
            &releases,
            Lifetime::Region,
            &[],
        )
    });
    exit::unless_nothing_is_lost(&releases, released)
}
