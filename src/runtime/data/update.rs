//! `update`: copies between the host's data and a copy that is present.

use std::cell::Cell;
use std::iter;

use super::pieces::Pieces;
use super::{Directive, dropped, leftovers, managed, pointers};
use crate::address::{HostRange, POINTER_SIZE};
use crate::descriptor::Descriptor;
use crate::error::{Error, Result};
use crate::observe::Action;
use crate::runtime::clause::{Clause, Data, Direction, IfAbsent};
use crate::runtime::table::{Backing, Fingerprint, Mapping};
use crate::runtime::work::Work;
use crate::runtime::{Device, selection, waits};

/// Where an update comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// A routine, which names all that it means.
    Routine,
    /// A directive, from which GCC has dropped any `declare` variable.
    Directive,
    /// A directive that has lost nothing: OpenMP's, or one that the front end has checked.
    WholeDirective,
}

crate::sync::thread_local! {
    static IS_WHOLE: Cell<bool> = const { Cell::new(false) };
}

/// Notes that the thread's next `update` directive names all that it means.
pub fn expect_whole_update() {
    IS_WHOLE.with(|is_whole| is_whole.set(true));
}

impl Origin {
    /// That of the directive which the thread has reached.
    pub fn of_directive() -> Self {
        if IS_WHOLE.with(Cell::take) {
            Self::WholeDirective
        } else {
            Self::Directive
        }
    }
}

/// `update`: `copy_in` sends a clause's data to the device, and `copy_out` fetches it.
pub fn update(directive: Directive<'_>, origin: Origin) -> Result {
    let Directive {
        clauses,
        queue,
        waits,
    } = directive;
    let device = selection::current()?;
    device.span(queue, Action::Update, || {
        if device.shares_memory() {
            return Ok(());
        }
        waits::wait(device, waits, device, queue)?;
        let mut work = Work::begin(device, queue)?;
        for (index, clause) in clauses.iter().enumerate() {
            if let Clause::Data(
                data @ Data {
                    is_descriptor: false,
                    ..
                },
            ) = *clause
            {
                update_item(&mut work, data, clauses.get(index + 1), origin)?;
            }
        }
        if origin == Origin::Directive {
            for (host, direction) in dropped::dropped_from(&mut work, clauses)? {
                transfer(&mut work, host, None, direction, false)?;
            }
        }
        work.finish().map(drop)
    })
}

#[inline(always)]
fn update_item(work: &mut Work, data: Data, next: Option<&Clause>, origin: Origin) -> Result {
    if managed::update(work, &data) {
        return Ok(());
    }
    leftovers::make_way_for_variable(work.device, data.host);
    let section = match next {
        Some(Clause::Data(next)) if next.is_descriptor => {
            with_gaps(work.device, data.host, next.host)?
        }
        _ => None,
    };
    let (host, elements) = match section {
        Some((host, elements)) => (host, Some(elements)),
        // Programs read the device's value of an attached pointer this way under libgomp.
        None if origin == Origin::Routine && data.copy_out && data.host.len() == POINTER_SIZE => {
            (data.host, Some(iter::once(0..POINTER_SIZE).collect()))
        }
        None => (data.host, None),
    };
    match transfer(work, host, elements, data.direction(), true) {
        Err(Error::NotPresent(_)) if data.if_absent != IfAbsent::Fail => Ok(()),
        done => done,
    }
}

/// What a clause means by `host`, if its `descriptor` is of a pointer such as `p => a(1:n:2)`.
///
/// GCC takes the size from the last dimension's stride alone. The elements are those of the
/// descriptor from the start of `host` on, as far as that many strides go.
#[inline(never)]
fn with_gaps(
    device: &Device,
    host: HostRange,
    descriptor: HostRange,
) -> Result<Option<(HostRange, Pieces)>> {
    let Some(array) = Descriptor::recognise(descriptor).filter(|array| !array.is_contiguous())
    else {
        return Ok(None);
    };
    let first = host.start() - array.base;
    let len = array
        .reach()
        .and_then(|reach| reach.checked_sub(first))
        .zip(array.widen(host.len()));
    let Some(len) = len.map(|(to_the_last, named)| to_the_last.min(named)) else {
        return Ok(None);
    };
    let start = HostRange::empty(host.start());
    let Some(owner) = device
        .read_table()
        .overlapping(start)
        .map(|owner| owner.host)
    else {
        return Ok(None);
    };
    let rest = owner.rest_from(host.start());
    if len > rest.len() {
        return Err(Error::PartlyPresent(host));
    }
    let within = |at: usize| at.saturating_sub(first).min(len);
    let elements = || {
        array
            .strides()
            .runs()
            .map(|run| within(run.start)..within(run.end))
            .collect()
    };
    Ok(Some((rest.part(0, len), elements())))
}

/// Copies `host`, or those `elements` of it. The program has `named` it, or it was only inferred.
#[inline(always)]
pub(super) fn transfer(
    work: &mut Work,
    host: HostRange,
    elements: Option<Pieces>,
    direction: Direction,
    named: bool,
) -> Result {
    let device = work.device;
    let table = device.settled_table(Device::read_table, [host].into_iter());
    let mapping = table.find(host)?.ok_or(Error::NotPresent(host))?;
    let (copy, filling) = (
        mapping.translate(host.start()),
        work.note_use(&table, mapping.backing),
    );
    let &Mapping {
        host: whole,
        backing,
        has_attachments,
        ..
    } = mapping;
    let pieces = elements.or_else(|| Pieces::around_pointers(&table, mapping, host));
    let takes_fingerprint = whole == host && host.len() <= Fingerprint::MOST_BYTES;
    if !takes_fingerprint {
        mapping.last_copied.forget();
    }
    drop(table);

    filling.map_or(Ok(()), |fence| work.follow_fence(fence))?;
    match (direction, pieces) {
        (Direction::ToDevice, None) => work.upload(copy, host)?,
        (Direction::ToDevice, Some(pieces)) => pieces.upload(work, copy, host)?,
        (Direction::ToHost, None) => work.download(host, copy)?,
        (Direction::ToHost, Some(pieces)) => pieces.download(work, host, copy)?,
    }
    if direction == Direction::ToDevice && has_attachments {
        pointers::follow_the_host(work, host)?;
    }
    if backing == Backing::Image {
        device.declared.note_copied(host, named);
    } else if takes_fingerprint && let Some(mapping) = device.read_table().overlapping(host) {
        mapping.last_copied.take(mapping.host);
    }
    Ok(())
}
