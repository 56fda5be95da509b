//! OpenMP's `target` regions, which use the present table as compute constructs do.

use super::block::Block;
use super::clause::Clause;
use super::compute::{on_one_thread, send};
use super::data::{self, Entered, Lifetime};
use super::images::RegionKernel;
use super::table::Backing;
use super::work::Work;
use super::{Device, selection};
use crate::address::{HostAddr, HostRange};
use crate::backend::{Code, Handle, Parameters};
use crate::error::{Error, Result};
use crate::ids::{Geometry, QueueId};
use crate::image::{Dialect, Region};
use crate::observe::{Action, Construct, Launch};

/// A thread of OpenMP's is a warp, whose lanes serve `simd` loops.
const WARP: u32 = 32;
/// GCC's device code can have no more threads in a team.
const MOST_THREADS: u32 = 32;
/// The next two are libgomp's, which programs have come to count on.
const DEFAULT_THREADS: u32 = 8;
const STACK_SIZE: usize = 128 << 10;

/// A `target` construct, apart from its clauses.
#[derive(Clone, Copy)]
pub struct Target {
    /// Its code.
    pub region: Region,
    /// The most teams that it may have, or 0 for as many as fill the device.
    pub teams: u32,
    /// The most threads in a team, or 0.
    pub threads: u32,
}

/// Whether the thread's device can run `region`. OpenMP has any other region run on the host.
pub fn can_run(region: Region) -> Result<bool> {
    let device = selection::current()?;
    Ok(device
        .images
        .function(region.address(), Dialect::OpenMp)
        .is_ok())
}

/// For a clause that the compiler added, OpenMP takes a part that is present to stand for the whole.
pub fn take_part_for_whole(clause: &mut Clause) -> Result {
    let device = selection::current()?;
    if let Clause::Data(data) = *clause
        && let Some(part) = device.read_table().overlapping(data.host)
        && !part.host.contains(data.host)
    {
        *clause = Clause::Value(part.translate(data.host.start()).0);
    }
    Ok(())
}

/// Whether the program has mapped the byte at `address` on any device.
pub fn is_mapped_anywhere(address: HostAddr) -> Result<bool> {
    let holds = |device: &Device| {
        let table = device.read_table();
        table
            .overlapping(HostRange::empty(address))
            .is_some_and(|found| found.backing != Backing::Image)
    };
    Ok(selection::started_devices()?.any(holds))
}

/// Runs a region that `can_run`, and waits for it.
///
/// # Safety
/// `clauses` must be those that the region was compiled for.
pub unsafe fn run(target: Target, clauses: &[Clause]) -> Result {
    let (device, queue) = (selection::current()?, QueueId::Sync);
    let function = device
        .images
        .function(target.region.address(), Dialect::OpenMp)?;
    device.span(queue, Action::Compute(target.region.address()), || {
        let (mut work, mut entered) = (Work::begin(device, queue)?, Entered::default());
        data::make_way_for(device, clauses);
        let launched = device
            .span(queue, Action::EnterData(Construct::Compute), || {
                data::enter(&mut work, clauses, Lifetime::Compute, &mut entered, |_| {})
            })
            // SAFETY: the caller's promise.
            .and_then(|()| unsafe { launch(&mut work, target, &function, clauses, &entered) });
        if launched.is_err() {
            entered.settle(device, None);
            return launched;
        }
        device.span(queue, Action::ExitData(Construct::Compute), || {
            data::exit(work, &entered.releases, Lifetime::Compute, &entered.moving)
        })
    })
}

/// # Safety
/// As for [`run`].
unsafe fn launch(
    work: &mut Work,
    target: Target,
    function: &RegionKernel,
    clauses: &[Clause],
    entered: &Entered,
) -> Result {
    let (device, region) = (work.device, target.region);
    if !device.id.kind.runs_kernels() {
        let code = Code {
            region,
            kernel: Handle::default(),
            parameters: Parameters::Values(&[]),
        };
        let launch = on_one_thread(region);
        return send(work, clauses, entered, launch, |stream, base| {
            // SAFETY: the arguments were made from the region's own clauses.
            unsafe { stream.launch(code, launch.geometry, base) }
        });
    }
    let (geometry, stacks) = shape(device, target, function)?;
    let code = Code {
        region,
        kernel: function.kernel()?.handle,
        parameters: Parameters::Stacks(stacks.start, STACK_SIZE),
    };
    let launch = Launch {
        region: region.address(),
        kernel: Some(function.name()),
        geometry,
    };
    for each in function.duplicates() {
        work.stream()
            .copy(device.backend, each.own, each.original, each.bytes)?;
    }
    send(work, clauses, entered, launch, |stream, base| {
        // SAFETY: the arguments were made from the region's own clauses.
        unsafe { stream.launch(code, geometry, base) }
    })?;
    for each in function.duplicates() {
        work.stream()
            .copy(device.backend, each.original, each.own, each.bytes)?;
    }
    work.wait()?;
    device.pool.release(stacks, None);
    device.pool.trim()
}

/// The teams and their threads, and memory for their stacks. Where that is short, there are fewer teams.
fn shape(device: &Device, target: Target, function: &RegionKernel) -> Result<(Geometry, Block)> {
    let kernel = function.kernel()?;
    let within = |asked: u32, default: u32, most: u32| {
        if asked == 0 { default } else { asked }.min(most).max(1)
    };
    let most_threads = (kernel.most_threads / WARP).min(MOST_THREADS);
    let workers = within(target.threads, DEFAULT_THREADS, most_threads);
    let filling = kernel.processors * (kernel.gangs_per_processor.max(1) * most_threads / workers);
    let mut gangs = within(target.teams, filling, filling);
    loop {
        match device
            .pool
            .allocate((gangs * workers) as usize * STACK_SIZE, None)
        {
            Err(Error::OutOfMemory(_)) if gangs > 1 => gangs /= 2,
            stacks => {
                return Ok((
                    Geometry {
                        gangs,
                        workers,
                        vector_length: WARP,
                    },
                    stacks?,
                ));
            }
        }
    }
}
