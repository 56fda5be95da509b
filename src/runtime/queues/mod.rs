//! Any number of queues, served by a bounded set of streams. No lock is held while a device is called.

mod lane;
mod schedule;

use std::mem;
use std::sync::Arc;

pub use self::lane::{Fence, Lane, LaneId, Ticket};
use self::schedule::Schedule;
pub use self::schedule::{Progress, Sighting, Sightings};
use crate::backend::{Backend, Handle, Stream};
use crate::error::Result;
use crate::ids::QueueId;
use crate::sync::Mutex;

/// The queues of one device.
#[derive(Default)]
pub struct Queues {
    schedule: Mutex<Schedule>,
    synchronous: Mutex<Option<Arc<Lane>>>,
}

impl Queues {
    /// The lane of synchronous work.
    pub fn synchronous_lane(&self, backend: &'static dyn Backend) -> Arc<Lane> {
        let mut lane = self.synchronous.lock();
        Arc::clone(lane.get_or_insert_with(|| Arc::new(Lane::new(backend.default_stream(), false))))
    }

    /// Starts a call that queues work, creating the queue at its first use.
    pub fn begin(&self, backend: &'static dyn Backend, queue: QueueId) -> Result<Sighting> {
        let mut schedule = self.schedule.lock();
        let (known, is_crowded) = (schedule.begin(queue), schedule.is_crowded());
        drop(schedule);
        if is_crowded {
            self.poll()?;
            self.schedule.lock().sweep();
        }
        known.map(Ok).unwrap_or_else(|| {
            let lane = Lane::new(backend.create_stream()?, false);
            Ok(self.schedule.lock().add_lane(queue, lane))
        })
    }

    /// Puts a call's work so far before every later fence.
    pub fn publish(&self, queue: QueueId, on: &Sighting) -> Result {
        on.lane.mark_if_borrowed()?;
        self.schedule.lock().stamp(queue, on.id);
        Ok(())
    }

    /// Ends a call that `begin` started, and gives the fence behind its work.
    pub fn end(&self, queue: QueueId, on: &Sighting, is_published: bool) -> Result<Fence> {
        if !is_published {
            on.lane.mark_if_borrowed()?;
        }
        Ok(self.schedule.lock().end(queue, on.id))
    }

    /// The stream of `queue`, which then stays the same, or `None` before the queue's first use.
    pub fn expose(&self, queue: QueueId) -> Option<Handle> {
        self.schedule
            .lock()
            .expose(queue)
            .map(|found| found.lane.stream.handle())
    }

    /// Whether `queue` has no stream, although it may have been used.
    pub fn may_have_forgotten(&self, queue: QueueId) -> bool {
        queue != QueueId::Sync && self.schedule.lock().may_have_forgotten(queue)
    }

    /// Moves `queue` to a stream of the program's, behind the work that it has.
    ///
    /// Returns lanes that earlier calls replaced and that are now done with.
    pub fn lend(&self, queue: QueueId, stream: Box<dyn Stream>) -> Result<Vec<Arc<Lane>>> {
        let former = self.unfinished(queue);
        if let Some(Sighting { lane, .. }) = &former {
            if !lane.is_borrowed {
                lane.stream.mark()?;
            }
            stream.wait_for_marker(lane.stream.marker())?;
        }
        let lent = self.schedule.lock().lend(queue, Lane::new(stream, true));
        // With no former work, the stream was given nothing that its marker must follow.
        self.end(queue, &lent, former.is_none())?;
        if former.is_some() {
            self.poll()?;
        }
        Ok(self.schedule.lock().remove_replaced())
    }

    /// The lane of `queue`, if the queue may have work that is not done.
    #[inline(always)]
    pub fn unfinished(&self, queue: QueueId) -> Option<Sighting> {
        self.schedule.lock().unfinished(queue)
    }

    /// The lanes on which any queue may have work that is not done.
    fn all_unfinished(&self) -> Sightings {
        self.schedule.lock().all_unfinished().collect()
    }

    /// The lanes on which one queue, or any, may have work that is not done.
    pub fn unfinished_of(&self, queue: Option<QueueId>) -> Sightings {
        queue.map_or_else(
            || self.all_unfinished(),
            |queue| self.unfinished(queue).into_iter().collect(),
        )
    }

    /// The lane of `fence`, if it is not known to have passed it.
    pub fn short_of(&self, fence: Fence) -> Option<Sighting> {
        self.schedule.lock().short_of(fence)
    }

    fn complete(&self, sighting: &Sighting) {
        sighting.lane.note_done();
        self.schedule.lock().complete(sighting);
    }

    /// Waits for a lane.
    pub fn wait_for(&self, sighting: &Sighting) -> Result {
        sighting.lane.stream.wait()?;
        self.complete(sighting);
        Ok(())
    }

    /// Whether a lane is done.
    pub fn is_done(&self, sighting: &Sighting) -> Result<bool> {
        let done = sighting.lane.stream.is_idle()?;
        if done {
            self.complete(sighting);
        }
        Ok(done)
    }

    /// Those of `lanes` that are not done, as their streams tell.
    pub fn running(&self, lanes: impl IntoIterator<Item = Sighting>) -> Result<Sightings> {
        let mut running = Sightings::new();
        for sighting in lanes {
            if !self.is_done(&sighting)? {
                running.push(sighting);
            }
        }
        Ok(running)
    }

    /// Whether every queue is done, without touching a stream that the program lent.
    pub fn are_all_done(&self, backend: &'static dyn Backend) -> Result<bool> {
        let unfinished = self.all_unfinished();
        if !unfinished.iter().any(|sighting| sighting.lane.is_borrowed) {
            return Ok(self.running(unfinished)?.is_empty());
        }
        self.poll()?;
        Ok(self.fence_all().is_none() && backend.is_all_idle()?)
    }

    /// Waits for every queue, without touching a stream that the program lent.
    #[inline(always)]
    pub fn wait_for_all(&self, backend: &dyn Backend) -> Result {
        // Filled in place, since moving the list would cost more than waiting for an idle lane.
        let mut unfinished = Sightings::new();
        for sighting in self.schedule.lock().all_unfinished() {
            unfinished.push(sighting);
        }
        if !unfinished.iter().any(|sighting| sighting.lane.is_borrowed) {
            return unfinished
                .iter()
                .try_for_each(|sighting| self.wait_for(sighting));
        }
        // The program may have destroyed a stream that it lent, and this is the one safe way to wait.
        let busy = self.schedule.lock().busy();
        backend.wait_for_all()?;
        busy.iter().for_each(|sighting| self.complete(sighting));
        Ok(())
    }

    /// Learns which lanes have finished our work, without waiting.
    pub fn poll(&self) -> Result {
        let busy = self.schedule.lock().busy();
        for sighting in &busy {
            let Lane {
                stream,
                is_borrowed,
                ..
            } = &*sighting.lane;
            let is_done = if *is_borrowed {
                stream.is_marker_reached()?
            } else {
                stream.is_idle()?
            };
            if is_done {
                self.complete(sighting);
            }
        }
        Ok(())
    }

    /// A fence behind all the work so far, unless all of it is known to be done.
    pub fn fence_all(&self) -> Option<Fence> {
        self.schedule.lock().fence_all()
    }

    /// How far the lanes are known to have come.
    pub fn progress(&self) -> Progress {
        self.schedule.lock().progress()
    }

    /// The regions that were launched and are not known to have ended well.
    pub fn suspects(&self) -> Vec<lane::Suspect> {
        let mut suspects = self
            .synchronous
            .lock()
            .as_ref()
            .map_or_else(Vec::new, |lane| lane.suspects());
        // A lane whose call failed has not been told of that call's work, so every lane is asked.
        suspects.extend(self.schedule.lock().lanes().flat_map(Lane::suspects));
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
