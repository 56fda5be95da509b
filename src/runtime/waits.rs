//! Waiting for queues, testing them, and sharing their streams with the program.

use smallvec::SmallVec;

use super::work::Work;
use super::{Device, selection};
use crate::backend::Handle;
use crate::error::{Error, Result, unless_device_gone};
use crate::ids::QueueId;
use crate::observe::Action;
use crate::sync::thread;

/// What a `wait` clause, directive or routine waits for.
#[derive(Clone, Debug)]
pub enum Waits {
    /// These queues.
    Queues(SmallVec<[QueueId; 8]>),
    /// Every queue.
    All,
}

impl Waits {
    /// No `wait` clause.
    pub const fn none() -> Self {
        Self::Queues(SmallVec::new_const())
    }

    /// One queue.
    pub fn one(queue: QueueId) -> Self {
        Self::Queues(SmallVec::from_slice(&[queue]))
    }

    fn is_empty(&self) -> bool {
        matches!(self, Self::Queues(queues) if queues.is_empty())
    }
}

/// Makes `queue` of the thread's device, or the thread itself, wait for other queues there.
pub fn wait_on_current(waits: &Waits, queue: QueueId) -> Result {
    if waits.is_empty() {
        return Ok(());
    }
    let device = selection::chosen()?;
    wait(device, waits, device, queue)
}

/// Makes `queue` of the thread's device, or the thread itself, wait for queues of `source`.
pub fn wait_across(source: &'static Device, waits: &Waits, queue: QueueId) -> Result {
    let waiter = if queue == QueueId::Sync {
        source
    } else {
        selection::current()?
    };
    wait(source, waits, waiter, queue)
}

/// Makes `queue` of `waiter`, or the thread, wait for queues of `source`.
pub(super) fn wait(
    source: &'static Device,
    waits: &Waits,
    waiter: &'static Device,
    queue: QueueId,
) -> Result {
    let wait_for = |awaited| match queue {
        QueueId::Sync => block(source, awaited),
        _ => waiter.span(queue, Action::Wait(awaited), || {
            follow(source, awaited, waiter, queue).or_else(|cause| excuse(source, awaited, cause))
        }),
    };
    match waits {
        Waits::All => wait_for(None),
        Waits::Queues(queues) => queues
            .iter()
            .try_for_each(|&awaited| wait_for(Some(awaited))),
    }
}

/// Makes the thread wait for one queue of `device`, or for all.
///
/// A wait often follows a long one, which left the caches cold. Each further page of code then costs
/// half a microsecond, so the way to the driver is inlined whole, with its failures set aside.
#[inline(always)]
pub fn block(device: &'static Device, awaited: Option<QueueId>) -> Result {
    device.span(
        QueueId::Sync,
        Action::Wait(awaited),
        #[inline(always)]
        || drain(device, awaited).or_else(|cause| excuse(device, awaited, cause)),
    )
}

#[inline(always)]
fn drain(device: &'static Device, awaited: Option<QueueId>) -> Result {
    device.admit()?;
    let queues = &device.queues;
    match awaited {
        Some(awaited) => queues
            .unfinished(awaited)
            .map_or(Ok(()), |channel| queues.wait_for(&channel))?,
        None => queues.wait_for_all(device.backend)?,
    }
    device.pool.trim()
}

/// Orders the later work of `queue` on `waiter` behind one queue of `source`, or behind all.
fn follow(
    source: &'static Device,
    awaited: Option<QueueId>,
    waiter: &'static Device,
    queue: QueueId,
) -> Result {
    source.admit()?;
    let mut channels = source.queues.unfinished_of(awaited);
    if channels.is_empty() {
        return Ok(());
    }
    let mut work = Work::begin(waiter, queue)?;
    if awaited.is_none() {
        // A stream that was lent may be gone, so it is followed along with the whole device. A
        // graph cannot wait for that, only for streams that are in the same capture.
        if !work.is_captured() && channels.iter().any(|found| found.channel.is_borrowed) {
            match source.backend.mark_all()? {
                Some(marker) => work.stream().wait_for_marker(marker)?,
                None => source.queues.wait_for_all(source.backend)?,
            }
            channels.clear();
        }
        channels = source.queues.running(channels)?;
    }
    channels
        .iter()
        .try_for_each(|earlier| work.follow(&earlier.channel))?;
    work.finish().map(drop)
}

/// Lets a wait succeed if its device is gone, unless the program would go on without its results.
#[cold]
fn excuse(device: &Device, awaited: Option<QueueId>, cause: Error) -> Result {
    if matches!(cause, Error::DriverGone | Error::ContextLost) {
        let channels = device.queues.unfinished_of(awaited);
        if channels.iter().any(|found| found.channel.owes_download()) {
            channels.iter().for_each(|found| found.channel.note_done());
            return Err(Error::DownloadLost(Box::new(cause)));
        }
    }
    unless_device_gone(Err(cause))
}

/// Whether `queue` is done.
pub fn test(device: &Device, queue: QueueId) -> Result<bool> {
    device.admit()?;
    device
        .queues
        .unfinished(queue)
        .map_or(Ok(true), |channel| device.queues.is_done(&channel))
}

/// Whether every queue is done.
pub fn test_all(device: &Device) -> Result<bool> {
    device.admit()?;
    device.queues.are_all_done(device.backend)
}

/// Waits until one of `queues` is done, and gives its index. `QueueId::Sync` entries are passed over.
pub fn wait_for_any(device: &Device, queues: &[QueueId]) -> Result<Option<usize>> {
    let candidates = || {
        queues
            .iter()
            .enumerate()
            .filter(|(_, queue)| **queue != QueueId::Sync)
    };
    device.span(QueueId::Sync, Action::Wait(None), || {
        while candidates().next().is_some() {
            for (index, &queue) in candidates() {
                if test(device, queue)? {
                    return Ok(Some(index));
                }
            }
            thread::yield_now();
        }
        Ok(None)
    })
}

/// The CUDA stream of `queue`, which then stays the same. A queue has none until it is first used.
pub fn stream_of(queue: QueueId) -> Result<Option<Handle>> {
    let device = selection::chosen()?;
    device.admit()?;
    if device.queues.may_have_forgotten(queue) {
        Work::begin(device, queue)?.finish()?;
    }
    Ok(device.queues.expose(queue))
}

/// Puts `queue` on a stream of the program's, and says whether the device has such.
pub fn set_stream(queue: QueueId, handle: Handle) -> Result<bool> {
    let device = selection::current()?;
    if device.queues.expose(queue) == Some(handle) {
        return Ok(true);
    }
    let Some(stream) = device.backend.borrow_stream(handle)? else {
        return Ok(false);
    };
    for channel in device.queues.lend(queue, stream)? {
        for cache in channel.argument_caches.lock().drain(..) {
            device.pool.release(cache.block, None);
        }
    }
    Ok(true)
}
