//! `enter data`, `exit data` and `declare`, whose two halves are separate calls.

use super::{Directive, Entered, Lifetime, enter, exit, leftovers, release};
use crate::address::DeviceAddr;
use crate::error::Result;
use crate::observe::{Action, Construct};
use crate::runtime::clause::Clause;
use crate::runtime::work::Work;
use crate::runtime::{selection, waits};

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
                exit::exit(Work::begin(device, queue)?, &releases, lifetime, &[])
            },
        )
    });
    exit::unless_nothing_is_lost(&releases, released)
}
