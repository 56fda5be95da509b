//! Data directives and routines.

mod checking;
pub(super) mod declared;
mod enter;
mod exit;
mod leftovers;
mod lending;
mod lookup;
mod managed;
mod outgoing;
mod pieces;
mod pointers;
mod regions;
mod release;
pub mod requests;
mod survey;
mod update;

pub(super) use self::enter::{Entered, enter};
pub(super) use self::exit::exit;
pub(super) use self::leftovers::make_way_for;
pub(super) use self::lending::with_device_pointers;
pub(super) use self::lookup::{copy_of, note_use_of_copy};
pub use self::lookup::{device_address, host_address, is_present, use_device};
pub use self::pointers::mark_descriptors;
pub use self::regions::{begin_empty_region, begin_region, end_region, queue_next_region};
pub use self::update::{Origin, expect_whole_update, update};
use super::clause::{Clause, Data};
use super::table::{Backing, Mapping, Role};
use super::waits::{self, Waits};
use super::work::Work;
use super::{memory, selection};
use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::error::{Error, Result};
use crate::ids::QueueId;
use crate::observe::{Action, Construct};

/// Items up to this size travel together, in one copy for each construct.
const SMALL_ITEM: usize = 1024;

/// How long a construct holds its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// For one launch, by the structured count.
    Compute,
    /// For a data construct, by the structured count.
    Region,
    /// From a `declare` directive to the end of its scope, by the structured count.
    Scope,
    /// From `enter data` to `exit data`, by the dynamic count.
    Dynamic,
    /// The same in OpenMP, where a directive counts once in a mapping, however many items it has there.
    Target,
}

impl Lifetime {
    fn is_dynamic(self) -> bool {
        matches!(self, Self::Dynamic | Self::Target)
    }

    fn count(self, mapping: &mut Mapping) -> &mut u32 {
        if self.is_dynamic() {
            &mut mapping.dynamic
        } else {
            &mut mapping.structured
        }
    }

    /// Whether `data` counts in `mapping`. A component that enters or leaves does not hold its
    /// parent, although GCC names the descriptor that is part of that.
    fn holds(self, data: Data, mapping: &Mapping) -> bool {
        self != Self::Dynamic || !data.is_descriptor || mapping.role != Role::Data
    }

    /// Whether the runtime remembers what to release, rather than being told by later clauses.
    fn is_remembered(self) -> bool {
        matches!(self, Self::Compute | Self::Region)
    }

    fn construct(self, dynamic: Construct) -> Construct {
        if self == Self::Scope {
            Construct::Declare
        } else {
            dynamic
        }
    }
}

/// The clauses of a directive that stands alone, or the arguments of a routine.
#[derive(Clone, Copy)]
pub struct Directive<'a> {
    /// Its data clauses.
    pub clauses: &'a [Clause],
    /// Its `async` clause.
    pub queue: QueueId,
    /// Its `wait` clauses.
    pub waits: &'a Waits,
}

/// `enter data`, or the start of a `declare`. Gives the device's address for the first clause.
pub fn enter_data(
    Directive {
        clauses,
        queue,
        waits,
    }: Directive<'_>,
    lifetime: Lifetime,
) -> Result<DeviceAddr> {
    let device = selection::current()?;
    device.span(
        queue,
        Action::EnterData(lifetime.construct(Construct::EnterData)),
        || {
            if device.shares_memory() {
                return Ok(clauses
                    .first()
                    .and_then(Clause::host)
                    .map_or(DeviceAddr::NULL, |host| DeviceAddr(host.start().0)));
            }
            waits::wait(device, waits, device, queue)?;
            let mut entered = Entered::default();
            enter::enter_and_finish(Work::begin(device, queue)?, clauses, lifetime, &mut entered)?;
            leftovers::note_owners(device, clauses.iter().filter_map(Clause::host));
            Ok(entered.addresses.first().copied().unwrap_or_default())
        },
    )
}

/// `exit data`, or the end of a `declare`.
pub fn exit_data(
    Directive {
        clauses,
        queue,
        waits,
    }: Directive<'_>,
    lifetime: Lifetime,
) -> Result {
    let mut releases = release::Releases::new();
    release::list_releases(clauses, &mut releases);
    let released = selection::current().and_then(|device| {
        device.span(
            queue,
            Action::ExitData(lifetime.construct(Construct::ExitData)),
            || {
                if device.shares_memory() {
                    return Ok(());
                }
                waits::wait(device, waits, device, queue)?;
                exit(Work::begin(device, queue)?, &releases, lifetime, &[])
            },
        )
    });
    exit::unless_nothing_is_lost(&releases, released)
}

/// `acc_map_data`: makes `host` present in memory that the program allocated.
pub fn map(host: HostRange, copy: DeviceAddr) -> Result {
    let device = selection::current()?;
    if copy.is_null() {
        return Err(Error::NullPointer("the device address"));
    }
    if host.is_empty() {
        return Err(Error::TooFew {
            what: "the number of bytes",
            value: 0,
            least: 1,
        });
    }
    if device.shares_memory() {
        return if copy.0 == host.start().0 {
            Ok(())
        } else {
            Err(Error::SharedMemory)
        };
    }
    leftovers::make_way_for_variable(device, host);
    let in_bounds = memory::check_bounds(device, copy, host.len());
    let mut table = device.settled_table(super::Device::write_table, [host].into_iter());
    if table.overlapping(host).is_some() {
        return Err(Error::AlreadyPresent(host));
    }
    if let Some((host, device)) = table.mapped_to(copy, host.len()) {
        return Err(Error::DeviceMemoryMapped { device, host });
    }
    in_bounds?;
    let mut mapping = Mapping::new(host, copy, Backing::Program);
    mapping.dynamic = 1;
    let link = pointers::link_to(&table, &mapping);
    table.insert(mapping, false);
    drop(table);
    leftovers::note_owners(device, [host].into_iter());
    device.instant(QueueId::Sync, Action::Create(host, copy));
    let mut work = Work::begin(device, QueueId::Sync)?;
    link.map_or(Ok(()), |patch| patch.send(&mut work))?;
    work.finish().map(drop)
}

/// `acc_unmap_data`: undoes `map`, and leaves the memory to the program.
pub fn unmap(start: HostAddr) -> Result {
    let device = selection::ready()?;
    if device.shares_memory() {
        return Ok(());
    }
    let byte = HostRange::empty(start);
    let mut table = device.settled_table(super::Device::write_table, [byte].into_iter());
    let found = table
        .overlapping(byte)
        .filter(|mapping| mapping.backing == Backing::Program && mapping.host.start() == start);
    let &Mapping {
        host,
        device: copy,
        structured,
        ..
    } = found.ok_or(Error::NotMappedByProgram(start))?;
    if structured > 0 {
        return Err(Error::InUse(host));
    }
    table.remove(start);
    drop(table);
    device.instant(QueueId::Sync, Action::Delete(host, copy));
    Ok(())
}
