//! Which channel serves which queue, and how far each channel is known to have come. It calls no device.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use slab::Slab;
use smallvec::SmallVec;

use super::channel::{Channel, ChannelId, Fence, Tick};
use crate::ids::QueueId;

/// The streams that a device creates for its queues. Each costs about half a megabyte there.
pub const MOST_CHANNELS: usize = 32;

/// How many idle queues are remembered before a sweep forgets them.
const MOST_SPENT_QUEUES: usize = 4096;

/// A channel, and the time at which it was looked up. If it is later found idle, all the work that it
/// had by that time is done.
#[derive(Clone)]
pub struct ChannelRef {
    /// The channel's name.
    pub id: ChannelId,
    /// The channel.
    pub channel: Arc<Channel>,
    at: Tick,
}

/// Some of a device's channels.
pub type ChannelRefs = SmallVec<[ChannelRef; MOST_CHANNELS]>;

struct ChannelState {
    channel: Arc<Channel>,
    /// The queue that used it last. A borrowed channel that has been replaced has none.
    tenant: Option<QueueId>,
    submitted: Tick,
    completed: Tick,
    /// The program has its stream, and may queue work there that we do not see.
    is_exposed: bool,
}

impl ChannelState {
    fn is_busy(&self) -> bool {
        self.completed < self.submitted
    }
}

struct QueueState {
    channel: ChannelId,
    submitted: Tick,
    /// The calls that are queueing work on it now.
    callers: u32,
    /// The program has its stream, so it keeps its channel.
    is_exposed: bool,
}

/// The queues and channels of one device.
#[derive(Default)]
pub struct Schedule {
    channels: Slab<ChannelState>,
    queues: FxHashMap<QueueId, QueueState>,
    clock: Tick,
    busy_channels: usize,
    /// Our own channels, those being created included.
    own_channels: usize,
    /// How many queues were left by the last sweep, if there has been one.
    kept_queues: Option<usize>,
}

/// How far the channels of a device had come at one time.
pub struct Completion {
    now: Tick,
    busy: SmallVec<[(ChannelId, Tick); MOST_CHANNELS]>,
}

impl Completion {
    /// Whether the work before `fence` was done.
    pub fn has_passed(&self, fence: Fence) -> bool {
        let is_behind = |&(channel, completed): &(ChannelId, Tick)| {
            fence.channel.is_none_or(|only| only == channel) && completed < fence.tick
        };
        fence.tick <= self.now && !self.busy.iter().any(is_behind)
    }
}

impl Schedule {
    fn state(&mut self, id: ChannelId) -> &mut ChannelState {
        &mut self.channels[id.0 as usize]
    }

    fn refer_to(&self, id: ChannelId) -> ChannelRef {
        ChannelRef {
            id,
            channel: Arc::clone(&self.channels[id.0 as usize].channel),
            at: self.clock,
        }
    }

    /// Starts a call on `queue`. `None` asks for a new channel, to be given to `add_channel`.
    ///
    /// A queue keeps its channel while it has work there. After that it moves if another queue has
    /// come in, so queues that are used side by side end up on different channels.
    #[inline]
    pub fn begin(&mut self, queue: QueueId) -> Option<ChannelRef> {
        if let Some(state) = self.queues.get_mut(&queue) {
            let channel = &mut self.channels[state.channel.0 as usize];
            if channel.tenant == Some(queue)
                || state.is_exposed
                || state.callers > 0
                || channel.completed < state.submitted
            {
                state.callers += 1;
                channel.tenant = Some(queue);
                let id = state.channel;
                return Some(self.refer_to(id));
            }
        }
        self.begin_elsewhere(queue)
    }

    #[inline(never)]
    fn begin_elsewhere(&mut self, queue: QueueId) -> Option<ChannelRef> {
        match self.least_wanted_channel() {
            Some(id) if self.own_channels >= MOST_CHANNELS => Some(self.begin_on(queue, id)),
            _ => {
                self.own_channels += 1;
                None
            }
        }
    }

    fn least_wanted_channel(&self) -> Option<ChannelId> {
        let own = self
            .channels
            .iter()
            .filter(|(_, state)| !state.channel.is_borrowed);
        own.min_by_key(|(_, state)| (state.is_exposed, state.submitted))
            .map(|(key, _)| ChannelId(key as u32))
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
                || self.channels[state.channel.0 as usize].completed < state.submitted
        });
        self.kept_queues = Some(self.queues.len());
    }

    fn begin_on(&mut self, queue: QueueId, id: ChannelId) -> ChannelRef {
        let fresh = QueueState {
            channel: id,
            submitted: Tick::default(),
            callers: 0,
            is_exposed: false,
        };
        let state = self.queues.entry(queue).or_insert(fresh);
        state.channel = id;
        state.callers += 1;
        self.state(id).tenant = Some(queue);
        self.refer_to(id)
    }

    fn insert(&mut self, channel: Channel) -> ChannelId {
        let is_exposed = channel.is_borrowed;
        let (submitted, completed) = (Tick::default(), self.clock);
        ChannelId(self.channels.insert(ChannelState {
            channel: Arc::new(channel),
            tenant: None,
            submitted,
            completed,
            is_exposed,
        }) as u32)
    }

    /// Adds the channel that `begin` asked for, and starts the call.
    pub fn add_channel(&mut self, queue: QueueId, channel: Channel) -> ChannelRef {
        let added = self.insert(channel);
        // Another thread may have begun on the same queue while the stream was being created.
        let rival = self.queues.get(&queue).filter(|state| {
            state.callers > 0
                || state.is_exposed
                || self.channels[state.channel.0 as usize].completed < state.submitted
        });
        self.begin_on(queue, rival.map_or(added, |state| state.channel))
    }

    /// Moves `queue` to a channel that the program lent, and starts a call on it.
    pub fn lend(&mut self, queue: QueueId, channel: Channel) -> ChannelRef {
        if let Some(former) = self.queues.get(&queue).map(|state| state.channel) {
            self.state(former).tenant.take_if(|tenant| *tenant == queue);
        }
        let id = self.insert(channel);
        let found = self.begin_on(queue, id);
        self.expose(queue);
        found
    }

    /// Takes out the borrowed channels that have been replaced and are done.
    pub fn remove_replaced(&mut self) -> Vec<Arc<Channel>> {
        let is_spent = |state: &ChannelState| {
            state.channel.is_borrowed
                && state.tenant.is_none()
                && !state.is_busy()
                && Arc::strong_count(&state.channel) == 1
        };
        let spent: Vec<_> = self
            .channels
            .iter()
            .filter(|(_, state)| is_spent(state))
            .map(|(key, _)| key)
            .collect();
        spent
            .into_iter()
            .map(|key| self.channels.remove(key).channel)
            .collect()
    }

    /// Ends a call that `begin` started. Its work must have reached the stream.
    #[inline]
    pub fn end(&mut self, queue: QueueId, id: ChannelId) -> Fence {
        self.advance(queue, id, 1)
    }

    /// Makes every later fence cover the work that has reached the stream so far.
    pub fn stamp(&mut self, queue: QueueId, id: ChannelId) -> Fence {
        self.advance(queue, id, 0)
    }

    #[inline]
    fn advance(&mut self, queue: QueueId, id: ChannelId, ended_calls: u32) -> Fence {
        let before = self.clock;
        self.clock.0 += 1;
        let tick = self.clock;
        if let Some(state) = self.queues.get_mut(&queue) {
            state.submitted = tick;
            state.callers = state.callers.saturating_sub(ended_calls);
        }
        if let Some(state) = self.channels.get_mut(id.0 as usize) {
            if !state.is_busy() {
                state.completed = before;
                self.busy_channels += 1;
            }
            state.submitted = tick;
        }
        Fence {
            channel: Some(id),
            tick,
        }
    }

    /// Notes that a channel was found idle after it was looked up.
    pub fn complete(&mut self, found: &ChannelRef) {
        if let Some(state) = self.channels.get_mut(found.id.0 as usize) {
            let was_busy = state.is_busy();
            state.completed = state.completed.max(found.at);
            self.busy_channels -= usize::from(was_busy && !state.is_busy());
        }
    }

    /// Binds `queue` to its channel for good, if it has ever been used.
    pub fn expose(&mut self, queue: QueueId) -> Option<ChannelRef> {
        let state = self.queues.get_mut(&queue)?;
        state.is_exposed = true;
        let id = state.channel;
        self.state(id).is_exposed = true;
        Some(self.refer_to(id))
    }

    /// The channel of `queue`, if the queue may have work that is not done.
    #[inline(always)]
    pub fn unfinished(&self, queue: QueueId) -> Option<ChannelRef> {
        let state = self.queues.get(&queue)?;
        (state.is_exposed || self.channels[state.channel.0 as usize].completed < state.submitted)
            .then(|| self.refer_to(state.channel))
    }

    /// The channel of `fence`, unless its work up to the fence is known to be done.
    pub fn short_of(&self, fence: Fence) -> Option<ChannelRef> {
        let id = fence.channel?;
        (self.channels.get(id.0 as usize)?.completed < fence.tick).then(|| self.refer_to(id))
    }

    fn select(&self, wanted: impl Fn(&ChannelState) -> bool) -> impl Iterator<Item = ChannelRef> {
        self.channels
            .iter()
            .filter(move |(_, state)| wanted(state))
            .map(|(key, _)| self.refer_to(ChannelId(key as u32)))
    }

    /// Every channel.
    pub fn channels(&self) -> impl Iterator<Item = &Channel> {
        self.channels.iter().map(|(_, state)| &*state.channel)
    }

    /// The channels that have work of ours that is not known to be done.
    pub fn busy(&self) -> ChannelRefs {
        self.select(ChannelState::is_busy).collect()
    }

    /// The channels on which a queue may have work, ours or the program's.
    pub fn all_unfinished(&self) -> impl Iterator<Item = ChannelRef> {
        // A replaced channel's work is covered by the channel that took over, which waits for it.
        self.select(|state| {
            if state.channel.is_borrowed {
                state.tenant.is_some()
            } else {
                state.is_busy() || state.is_exposed
            }
        })
    }

    /// A fence behind all the work so far, unless all of it is known to be done.
    pub fn fence_all(&self) -> Option<Fence> {
        (self.busy_channels > 0).then_some(Fence {
            channel: None,
            tick: self.clock,
        })
    }

    /// How far the channels have come.
    pub fn completion(&self) -> Completion {
        let busy = self.channels.iter().filter(|(_, state)| state.is_busy());
        Completion {
            now: self.clock,
            busy: busy
                .map(|(key, state)| (ChannelId(key as u32), state.completed))
                .collect(),
        }
    }
}
