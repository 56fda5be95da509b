//! Any number of queues, served by a bounded set of streams. No lock is held while a device is called.

mod channel;
mod schedule;

use std::mem;
use std::sync::Arc;

pub use self::channel::{Channel, ChannelId, Fence, Tick};
use self::schedule::Schedule;
pub use self::schedule::{ChannelRef, ChannelRefs, Completion};
use crate::backend::{Backend, Handle, Stream};
use crate::error::Result;
use crate::ids::QueueId;
use crate::sync::Mutex;

/// The queues of one device.
#[derive(Default)]
pub struct Queues {
    schedule: Mutex<Schedule>,
    synchronous: Mutex<Option<Arc<Channel>>>,
}

impl Queues {
    /// The channel of synchronous work.
    pub fn synchronous_channel(&self, backend: &'static dyn Backend) -> Arc<Channel> {
        let mut channel = self.synchronous.lock();
        Arc::clone(
            channel.get_or_insert_with(|| Arc::new(Channel::new(backend.default_stream(), false))),
        )
    }

    /// Starts a call that queues work, creating the queue at its first use.
    pub fn begin(&self, backend: &'static dyn Backend, queue: QueueId) -> Result<ChannelRef> {
        let mut schedule = self.schedule.lock();
        let (known, is_crowded) = (schedule.begin(queue), schedule.is_crowded());
        drop(schedule);
        if is_crowded {
            self.poll()?;
            self.schedule.lock().sweep();
        }
        known.map(Ok).unwrap_or_else(|| {
            let channel = Channel::new(backend.create_stream()?, false);
            Ok(self.schedule.lock().add_channel(queue, channel))
        })
    }

    /// Makes every later fence cover the call's work so far.
    pub fn publish(&self, queue: QueueId, on: &ChannelRef) -> Result {
        on.channel.mark_if_borrowed()?;
        self.schedule.lock().stamp(queue, on.id);
        Ok(())
    }

    /// Ends a call that `begin` started, and gives the fence behind its work.
    pub fn end(&self, queue: QueueId, on: &ChannelRef, is_published: bool) -> Result<Fence> {
        if !is_published {
            on.channel.mark_if_borrowed()?;
        }
        Ok(self.schedule.lock().end(queue, on.id))
    }

    /// The stream of `queue`, which then stays the same, or `None` before the queue's first use.
    pub fn expose(&self, queue: QueueId) -> Option<Handle> {
        self.schedule
            .lock()
            .expose(queue)
            .map(|found| found.channel.stream.handle())
    }

    /// Whether `queue` has no stream, although it may have been used.
    pub fn may_have_forgotten(&self, queue: QueueId) -> bool {
        queue != QueueId::Sync && self.schedule.lock().may_have_forgotten(queue)
    }

    /// Moves `queue` to a stream of the program's, behind the work that it has.
    ///
    /// Returns channels that earlier calls replaced and that are now done with.
    pub fn lend(&self, queue: QueueId, stream: Box<dyn Stream>) -> Result<Vec<Arc<Channel>>> {
        let former = self.unfinished(queue);
        if let Some(ChannelRef { channel, .. }) = &former {
            if !channel.is_borrowed {
                channel.stream.mark()?;
            }
            stream.wait_for_marker(channel.stream.marker())?;
        }
        let lent = self.schedule.lock().lend(queue, Channel::new(stream, true));
        // With no former work, the stream was given nothing that its marker must follow.
        self.end(queue, &lent, former.is_none())?;
        if former.is_some() {
            self.poll()?;
        }
        Ok(self.schedule.lock().remove_replaced())
    }

    /// The channel of `queue`, if the queue may have work that is not done.
    #[inline(always)]
    pub fn unfinished(&self, queue: QueueId) -> Option<ChannelRef> {
        self.schedule.lock().unfinished(queue)
    }

    /// The channels on which any queue may have work that is not done.
    fn all_unfinished(&self) -> ChannelRefs {
        self.schedule.lock().all_unfinished().collect()
    }

    /// The channels on which one queue, or any, may have work that is not done.
    pub fn unfinished_of(&self, queue: Option<QueueId>) -> ChannelRefs {
        queue.map_or_else(
            || self.all_unfinished(),
            |queue| self.unfinished(queue).into_iter().collect(),
        )
    }

    /// The channel of `fence`, unless its work up to the fence is known to be done.
    pub fn short_of(&self, fence: Fence) -> Option<ChannelRef> {
        self.schedule.lock().short_of(fence)
    }

    fn complete(&self, found: &ChannelRef) {
        found.channel.note_done();
        self.schedule.lock().complete(found);
    }

    /// Waits for a channel.
    pub fn wait_for(&self, found: &ChannelRef) -> Result {
        found.channel.stream.wait()?;
        self.complete(found);
        Ok(())
    }

    /// Whether a channel is done.
    pub fn is_done(&self, found: &ChannelRef) -> Result<bool> {
        let done = found.channel.stream.is_idle()?;
        if done {
            self.complete(found);
        }
        Ok(done)
    }

    /// Those of `channels` that are not done, as their streams tell.
    pub fn running(&self, channels: impl IntoIterator<Item = ChannelRef>) -> Result<ChannelRefs> {
        let mut running = ChannelRefs::new();
        for found in channels {
            if !self.is_done(&found)? {
                running.push(found);
            }
        }
        Ok(running)
    }

    /// Whether every queue is done, without touching a stream that the program lent.
    pub fn are_all_done(&self, backend: &'static dyn Backend) -> Result<bool> {
        let unfinished = self.all_unfinished();
        if !unfinished.iter().any(|found| found.channel.is_borrowed) {
            return Ok(self.running(unfinished)?.is_empty());
        }
        self.poll()?;
        Ok(self.fence_all().is_none() && backend.is_all_idle()?)
    }

    /// Waits for every queue, without touching a stream that the program lent.
    #[inline(always)]
    pub fn wait_for_all(&self, backend: &dyn Backend) -> Result {
        // Filled in place, since moving the list would cost more than waiting for an idle channel.
        let mut unfinished = ChannelRefs::new();
        for found in self.schedule.lock().all_unfinished() {
            unfinished.push(found);
        }
        if !unfinished.iter().any(|found| found.channel.is_borrowed) {
            return unfinished.iter().try_for_each(|found| self.wait_for(found));
        }
        // The program may have destroyed a stream that it lent, and this is the one safe way to wait.
        let busy = self.schedule.lock().busy();
        backend.wait_for_all()?;
        busy.iter().for_each(|found| self.complete(found));
        Ok(())
    }

    /// Learns which channels have finished our work, without waiting.
    pub fn poll(&self) -> Result {
        let busy = self.schedule.lock().busy();
        for found in &busy {
            let Channel {
                stream,
                is_borrowed,
                ..
            } = &*found.channel;
            let is_done = if *is_borrowed {
                stream.is_marker_reached()?
            } else {
                stream.is_idle()?
            };
            if is_done {
                self.complete(found);
            }
        }
        Ok(())
    }

    /// A fence behind all the work so far, unless all of it is known to be done.
    pub fn fence_all(&self) -> Option<Fence> {
        self.schedule.lock().fence_all()
    }

    /// How far the channels are known to have come.
    pub fn completion(&self) -> Completion {
        self.schedule.lock().completion()
    }

    /// The regions that were launched and are not known to have ended well.
    pub fn suspects(&self) -> Vec<channel::Suspect> {
        let mut suspects = self
            .synchronous
            .lock()
            .as_ref()
            .map_or_else(Vec::new, |channel| channel.suspects());
        // A channel whose call failed has not been told of that call's work, so every channel is asked.
        suspects.extend(self.schedule.lock().channels().flat_map(Channel::suspects));
        suspects.sort_unstable();
        suspects.dedup_by_key(|(region, _)| *region);
        suspects
    }

    /// Forgets every queue, and lets go of the streams.
    pub fn clear(&self) {
        let schedule = mem::take(&mut *self.schedule.lock());
        let synchronous = self.synchronous.lock().take();
        drop((schedule, synchronous));
    }
}
