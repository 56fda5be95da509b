//! Data clauses on managed memory. It is present everywhere at its own address, so they only prefetch it.

use super::Lifetime;
use crate::address::HostRange;
use crate::backend::cuda;
use crate::runtime::Device;
use crate::runtime::clause::{Clause, Data, PerClause};
use crate::runtime::managed::{self, granules};
use crate::runtime::work::Work;

/// Less than this comes with one page fault.
const LEAST_PREFETCH: usize = 64 << 10;

/// Whether the device uses `host` where it is. `acc_map_data` can still give it a copy.
pub fn is_in_place(device: &Device, host: HostRange) -> bool {
    managed::holds(host.start()) && device.read_table().overlapping(host).is_none()
}

/// The clauses with plain addresses for those on managed memory, if the program has any.
#[inline]
pub fn enter(work: &mut Work, clauses: &[Clause], lifetime: Lifetime) -> Option<PerClause<Clause>> {
    granules::is_in_use().then(|| {
        let mut rest = PerClause::from_slice(clauses);
        for (index, clause) in clauses.iter().enumerate() {
            let (start, host) = match *clause {
                Clause::Structure { base, members, .. } if members > 0 => {
                    (Some(base), clauses[index + 1].host())
                }
                _ => (None, clause.host()),
            };
            let Some(host) = host.filter(|&host| is_in_place(work.device, host)) else {
                continue;
            };
            rest[index] = Clause::Value(start.unwrap_or(host.start()).0);
            if let Clause::Data(data) = clause {
                // Each launch names its arrays again, and a prefetch costs more than a launch.
                prefetch(
                    work,
                    host,
                    true,
                    data.copy_in && lifetime != Lifetime::Compute,
                );
            }
        }
        rest
    })
}

/// Carries out `update` for data that is in place, and says whether it was.
pub fn update(work: &mut Work, data: &Data) -> bool {
    let is_in_place = is_in_place(work.device, data.host);
    if is_in_place {
        // The host is about to use the data, so a synchronous update must wait for the device.
        work.channel();
        prefetch(work, data.host, data.copy_in, true);
    }
    is_in_place
}

/// Sends `host` to the device or back, unless it was sent there last and is not wanted `again`.
fn prefetch(work: &mut Work, host: HostRange, to_device: bool, again: bool) {
    let device = work.device;
    if host.len() >= LEAST_PREFETCH
        && !work.is_captured()
        && let Some((&gpu, context)) = device.backend.cuda_handles()
        && let Some(granule) = granules::at(host.start())
        && (granule.send_to(to_device.then_some(device.id.number)) || again)
    {
        cuda::managed::prefetch(
            host,
            to_device.then_some(gpu),
            context,
            work.channel().stream.handle(),
        );
    }
}
