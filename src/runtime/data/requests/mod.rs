//! The data clauses that rewritten source gives as calls, because no directive of GCC's can say them.
//!
//! Those of a construct are gathered, and carried out together, so that parts of one array that
//! overlap get one copy on the device.

mod gathered;
mod intent;
mod merge;
mod pointers;
mod rows;

pub use self::gathered::Request;
use self::gathered::gather;
pub use self::intent::{Intent, Moment};
pub use self::pointers::{
    Reach, are_apart, ask_for_target, bytes_present_from, offset_of_part, read_copy,
};
pub use self::rows::Level;
use super::{Directive, Lifetime, Origin, lookup, regions};
use crate::address::HostRange;
use crate::error::{Error, Result};
use crate::ids::QueueId;
use crate::runtime::clause::Clause;
use crate::runtime::work::Work;
use crate::runtime::{Device, selection};

/// Zeros are uploaded in pieces of this size.
const ZEROS: usize = 1 << 20;

/// Fills the copies of `ranges` with zeros.
fn zero(device: &'static Device, ranges: &[HostRange], queue: QueueId) -> Result {
    let Some(longest) = ranges.iter().map(|host| host.len()).max() else {
        return Ok(());
    };
    let (zeros, mut work) = (vec![0; longest.min(ZEROS)], Work::begin(device, queue)?);
    for &host in ranges {
        let copy = lookup::use_copy(&mut work, host)?;
        for start in (0..host.len()).step_by(ZEROS) {
            work.upload_bytes(copy + start, &zeros[..ZEROS.min(host.len() - start)])?;
        }
    }
    work.finish().map(drop)
}

/// The parts of `request` that are to be filled with zeros, because they are not present yet.
fn to_zero(device: &Device, request: &Request, intent: Intent) -> Vec<HostRange> {
    let mut ranges = match request {
        Request::Section(section) if intent.zeroes => vec![section.host],
        Request::Rows(levels) if intent.zeroes => {
            levels.last().map_or(vec![], |last| last.ranges().collect())
        }
        _ => return Vec::new(),
    };
    ranges.retain(|&host| {
        !device.read_table().holds(host) && !super::managed::is_in_place(device, host)
    });
    ranges
}

/// Carries out a clause of a directive that stands alone, or gathers one of the next construct.
pub fn carry_out(request: Request, intent: Intent, moment: Moment, queue: QueueId) -> Result {
    let device = selection::current()?;
    if device.shares_memory() {
        return Ok(());
    }
    let batches = match (&request, moment) {
        (_, Moment::NextConstruct) => {
            gather(request, intent);
            return Ok(());
        }
        (Request::Section(section), Moment::Update) if section.has_gaps() => {
            return section.update(device, intent.data(section.host), queue);
        }
        (Request::Section(section), Moment::Exit) if section.has_gaps() && intent.copies_out => {
            section.download_if_last(device, Lifetime::Dynamic, intent.finalizes, queue)?;
            vec![vec![
                Intent {
                    copies_out: false,
                    ..intent
                }
                .data(section.host)
                .into(),
            ]]
        }
        (Request::Section(section), _) => vec![vec![intent.data(section.host).into()]],
        (Request::Rows(levels), _) => rows::batches(levels, intent, moment),
        (Request::Attach(_) | Request::Check(..), _) => Vec::new(),
    };
    let zeroed = to_zero(device, &request, intent);
    for clauses in &batches {
        let directive = Directive::new(clauses, queue);
        match moment {
            Moment::Exit => super::exit_data(directive, Lifetime::Dynamic)?,
            Moment::Update => super::update(directive, Origin::WholeDirective)?,
            _ => _ = super::enter_data(directive, Lifetime::Dynamic)?,
        }
    }
    zero(device, &zeroed, queue)
}

/// Begins a construct that holds all that has been gathered. With no queue, it is on the host.
pub fn begin(queue: Option<QueueId>) -> Result {
    let mut gathered = gathered::take();
    let Some(queue) = queue.filter(|_| !gathered.is_empty()) else {
        regions::begin_empty_region();
        return Ok(());
    };
    let device = selection::current()?;
    gathered.retain(|(request, intent)| match request {
        Request::Section(section) if intent.is_brief => !device.read_table().holds(section.host),
        Request::Rows(levels) if intent.is_brief && intent.is_required => !levels[0]
            .ranges()
            .all(|host| device.read_table().holds(host)),
        _ => true,
    });
    let zeroed: Vec<_> = gathered
        .iter()
        .flat_map(|(request, intent)| to_zero(device, request, *intent))
        .collect();
    let (mut sections, mut batches, mut attachments, mut checks) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (request, intent) in gathered {
        match request {
            Request::Section(section) => sections.push((section, intent)),
            Request::Rows(levels) => {
                batches.extend(rows::batches(&levels, intent, Moment::NextConstruct))
            }
            Request::Attach(pointer) => attachments.push(Clause::Attach(pointer)),
            Request::Check(target, name) => checks.push((target, name)),
        }
    }
    let (clauses, downloads) = merge::merge(sections);
    batches.splice(
        ..0,
        [clauses, attachments]
            .concat()
            .chunks(rows::BATCH)
            .map(<[_]>::to_vec),
    );
    batches.retain(|clauses| !clauses.is_empty());
    regions::begin_requested(device, queue, &batches, downloads)?;
    if let Some((_, name)) = checks
        .iter()
        .find(|(target, _)| !device.read_table().holds(HostRange::empty(*target)))
    {
        return Err(Error::NoExtent(name.to_string_lossy().into_owned()));
    }
    zero(device, &zeroed, queue)
}
