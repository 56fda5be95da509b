//! Which lane serves which queue, and how far each lane is known to have come. It calls no device.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use slab::Slab;
use smallvec::SmallVec;

use super::lane::{Fence, Lane, LaneId, Ticket};
use crate::ids::QueueId;

/// The streams that a device creates for its queues. Each costs about half a megabyte there.
pub const MOST_LANES: usize = 32;

/// How many queues that are done with may gather before they are forgotten.
const MOST_SPENT_QUEUES: usize = 4096;

/// A lane, and the time at which it was looked up: once it is idle, all before then is done.
#[derive(Clone)]
pub struct Sighting {
    /// The lane's name.
    pub id: LaneId,
    /// The lane.
    pub lane: Arc<Lane>,
    at: Ticket,
}

/// Some of a device's lanes.
pub type Sightings = SmallVec<[Sighting; MOST_LANES]>;

struct LaneState {
    lane: Arc<Lane>,
    /// The queue that used it last. A borrowed lane that has been replaced has none.
    tenant: Option<QueueId>,
    submitted: Ticket,
    completed: Ticket,
    /// The program has its stream, and may queue work there that we do not see.
    is_exposed: bool,
}

impl LaneState {
    fn is_busy(&self) -> bool {
        self.completed < self.submitted
    }
}

struct QueueState {
    lane: LaneId,
    submitted: Ticket,
    /// The calls that are queueing work on it now.
    callers: u32,
    /// The program has its stream, so it keeps its lane.
    is_exposed: bool,
}

/// The queues and lanes of one device.
#[derive(Default)]
pub struct Schedule {
    lanes: Slab<LaneState>,
    queues: FxHashMap<QueueId, QueueState>,
    clock: Ticket,
    busy_lanes: usize,
    /// Our own lanes, those being created included.
    own_lanes: usize,
    /// How many queues were left by the last sweep, if there has been one.
    kept_queues: Option<usize>,
}

/// How far the lanes of a device had come at one time.
pub struct Progress {
    now: Ticket,
    busy: SmallVec<[(LaneId, Ticket); MOST_LANES]>,
}

impl Progress {
    /// Whether the work before `fence` was done.
    pub fn has_passed(&self, fence: Fence) -> bool {
        let is_behind = |&(lane, completed): &(LaneId, Ticket)| {
            fence.lane.is_none_or(|only| only == lane) && completed < fence.ticket
        };
        fence.ticket <= self.now && !self.busy.iter().any(is_behind)
    }
}

impl Schedule {
    fn state(&mut self, id: LaneId) -> &mut LaneState {
        &mut self.lanes[id.0 as usize]
    }

    fn sighting(&self, id: LaneId) -> Sighting {
        Sighting {
            id,
            lane: Arc::clone(&self.lanes[id.0 as usize].lane),
            at: self.clock,
        }
    }

    /// Starts a call on `queue`. `None` asks for a new lane, to be given to `add_lane`.
    ///
    /// A queue keeps its lane while it has work there. After that it moves if another queue has
    /// come in, so queues that are used side by side end up on different lanes.
    #[inline]
    pub fn begin(&mut self, queue: QueueId) -> Option<Sighting> {
        if let Some(state) = self.queues.get_mut(&queue) {
            let lane = &mut self.lanes[state.lane.0 as usize];
            if lane.tenant == Some(queue)
                || state.is_exposed
                || state.callers > 0
                || lane.completed < state.submitted
            {
                state.callers += 1;
                lane.tenant = Some(queue);
                let id = state.lane;
                return Some(self.sighting(id));
            }
        }
        self.begin_elsewhere(queue)
    }

    #[inline(never)]
    fn begin_elsewhere(&mut self, queue: QueueId) -> Option<Sighting> {
        match self.least_wanted_lane() {
            Some(id) if self.own_lanes >= MOST_LANES => Some(self.begin_on(queue, id)),
            _ => {
                self.own_lanes += 1;
                None
            }
        }
    }

    fn least_wanted_lane(&self) -> Option<LaneId> {
        let own = self
            .lanes
            .iter()
            .filter(|(_, state)| !state.lane.is_borrowed);
        own.min_by_key(|(_, state)| (state.is_exposed, state.submitted))
            .map(|(key, _)| LaneId(key as u32))
    }

    /// Whether `queue` is unknown, but may have been used.
    pub fn may_have_forgotten(&self, queue: QueueId) -> bool {
        self.kept_queues.is_some() && !self.queues.contains_key(&queue)
    }

    /// Whether so many queues have gathered that it is time to learn which are done, and sweep.
    pub fn is_crowded(&self) -> bool {
        self.queues.len() > 2 * self.kept_queues.unwrap_or(0) + MOST_SPENT_QUEUES
    }

    /// Forgets the queues that are done with, for programs that number one for each step or block.
    pub fn sweep(&mut self) {
        self.queues.retain(|_, state| {
            state.is_exposed
                || state.callers > 0
                || self.lanes[state.lane.0 as usize].completed < state.submitted
        });
        self.kept_queues = Some(self.queues.len());
    }

    fn begin_on(&mut self, queue: QueueId, id: LaneId) -> Sighting {
        let fresh = QueueState {
            lane: id,
            submitted: Ticket::default(),
            callers: 0,
            is_exposed: false,
        };
        let state = self.queues.entry(queue).or_insert(fresh);
        state.lane = id;
        state.callers += 1;
        self.state(id).tenant = Some(queue);
        self.sighting(id)
    }

    fn insert(&mut self, lane: Lane) -> LaneId {
        let is_exposed = lane.is_borrowed;
        let (submitted, completed) = (Ticket::default(), self.clock);
        LaneId(self.lanes.insert(LaneState {
            lane: Arc::new(lane),
            tenant: None,
            submitted,
            completed,
            is_exposed,
        }) as u32)
    }

    /// Adds the lane that `begin` asked for, and starts the call.
    pub fn add_lane(&mut self, queue: QueueId, lane: Lane) -> Sighting {
        let added = self.insert(lane);
        // Another thread may have begun on the same queue while the stream was being created.
        let rival = self.queues.get(&queue).filter(|state| {
            state.callers > 0
                || state.is_exposed
                || self.lanes[state.lane.0 as usize].completed < state.submitted
        });
        self.begin_on(queue, rival.map_or(added, |state| state.lane))
    }

    /// Moves `queue` to a lane that the program lent, and starts a call on it.
    pub fn lend(&mut self, queue: QueueId, lane: Lane) -> Sighting {
        if let Some(former) = self.queues.get(&queue).map(|state| state.lane) {
            self.state(former).tenant.take_if(|tenant| *tenant == queue);
        }
        let id = self.insert(lane);
        let sighting = self.begin_on(queue, id);
        self.expose(queue);
        sighting
    }

    /// Takes out the borrowed lanes that have been replaced and are done.
    pub fn remove_replaced(&mut self) -> Vec<Arc<Lane>> {
        let is_spent = |state: &LaneState| {
            state.lane.is_borrowed
                && state.tenant.is_none()
                && !state.is_busy()
                && Arc::strong_count(&state.lane) == 1
        };
        let spent: Vec<_> = self
            .lanes
            .iter()
            .filter(|(_, state)| is_spent(state))
            .map(|(key, _)| key)
            .collect();
        spent
            .into_iter()
            .map(|key| self.lanes.remove(key).lane)
            .collect()
    }

    /// Ends a call that `begin` started. Its work must have reached the stream.
    #[inline]
    pub fn end(&mut self, queue: QueueId, id: LaneId) -> Fence {
        self.tick(queue, id, 1)
    }

    /// Puts the work that has reached the stream before every later fence.
    pub fn stamp(&mut self, queue: QueueId, id: LaneId) -> Fence {
        self.tick(queue, id, 0)
    }

    #[inline]
    fn tick(&mut self, queue: QueueId, id: LaneId, ended_calls: u32) -> Fence {
        let before = self.clock;
        self.clock.0 += 1;
        let ticket = self.clock;
        if let Some(state) = self.queues.get_mut(&queue) {
            state.submitted = ticket;
            state.callers = state.callers.saturating_sub(ended_calls);
        }
        if let Some(state) = self.lanes.get_mut(id.0 as usize) {
            if !state.is_busy() {
                state.completed = before;
                self.busy_lanes += 1;
            }
            state.submitted = ticket;
        }
        Fence {
            lane: Some(id),
            ticket,
        }
    }

    /// Notes that a lane was found idle after it was sighted.
    pub fn complete(&mut self, sighting: &Sighting) {
        if let Some(state) = self.lanes.get_mut(sighting.id.0 as usize) {
            let was_busy = state.is_busy();
            state.completed = state.completed.max(sighting.at);
            self.busy_lanes -= usize::from(was_busy && !state.is_busy());
        }
    }

    /// Binds `queue` to its lane for good, if it has ever been used.
    pub fn expose(&mut self, queue: QueueId) -> Option<Sighting> {
        let state = self.queues.get_mut(&queue)?;
        state.is_exposed = true;
        let id = state.lane;
        self.state(id).is_exposed = true;
        Some(self.sighting(id))
    }

    /// The lane of `queue`, if the queue may have work that is not done.
    #[inline(always)]
    pub fn unfinished(&self, queue: QueueId) -> Option<Sighting> {
        let state = self.queues.get(&queue)?;
        (state.is_exposed || self.lanes[state.lane.0 as usize].completed < state.submitted)
            .then(|| self.sighting(state.lane))
    }

    /// The lane of `fence`, if it is not known to have passed it.
    pub fn short_of(&self, fence: Fence) -> Option<Sighting> {
        let id = fence.lane?;
        (self.lanes.get(id.0 as usize)?.completed < fence.ticket).then(|| self.sighting(id))
    }

    fn select(&self, wanted: impl Fn(&LaneState) -> bool) -> impl Iterator<Item = Sighting> {
        self.lanes
            .iter()
            .filter(move |(_, state)| wanted(state))
            .map(|(key, _)| self.sighting(LaneId(key as u32)))
    }

    /// Every lane.
    pub fn lanes(&self) -> impl Iterator<Item = &Lane> {
        self.lanes.iter().map(|(_, state)| &*state.lane)
    }

    /// The lanes that have work of ours that is not known to be done.
    pub fn busy(&self) -> Sightings {
        self.select(LaneState::is_busy).collect()
    }

    /// The lanes on which a queue may have work, ours or the program's.
    pub fn all_unfinished(&self) -> impl Iterator<Item = Sighting> {
        // A replaced lane's work is covered by the lane that took over, which waits for it.
        self.select(|state| {
            if state.lane.is_borrowed {
                state.tenant.is_some()
            } else {
                state.is_busy() || state.is_exposed
            }
        })
    }

    /// A fence behind all the work so far, unless all of it is known to be done.
    pub fn fence_all(&self) -> Option<Fence> {
        (self.busy_lanes > 0).then_some(Fence {
            lane: None,
            ticket: self.clock,
        })
    }

    /// How far the lanes have come.
    pub fn progress(&self) -> Progress {
        let busy = self.lanes.iter().filter(|(_, state)| state.is_busy());
        Progress {
            now: self.clock,
            busy: busy
                .map(|(key, state)| (LaneId(key as u32), state.completed))
                .collect(),
        }
    }
}
