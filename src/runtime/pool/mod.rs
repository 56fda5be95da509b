//! Device memory that is kept for reuse, in the order that the queues impose.
//!
//! A released block is pending until the work that may use it is done, and only then idle. Work on
//! the channel that it is pending on may have it at once, since that work comes later anyway.

mod policy;
mod shelves;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use self::policy::Policy;
use self::shelves::{Fit, Shelves};
use super::block::Block;
use super::queues::{ChannelId, Fence, Queues, Tick};
use crate::address::DeviceAddr;
use crate::backend::Backend;
use crate::error::{Error, Result, unless_device_gone};
use crate::ids::{DeviceId, QueueId};
use crate::observe::{self, Action, Event};
use crate::sync::Mutex;

/// However low the limit, this much may be pending before the program is made to wait.
const PENDING_ALLOWANCE: usize = 64 << 20;

/// How often a request that finds the device full is tried again.
const RETRIES: usize = 8;

/// One device's pool.
pub struct Pool {
    device: DeviceId,
    backend: &'static dyn Backend,
    queues: &'static Queues,
    state: Mutex<State>,
}

/// Released blocks, each with the time of its fence, oldest first.
type Pending = VecDeque<(Tick, Block)>;

#[derive(Default)]
struct State {
    shelves: Shelves,
    /// By channel, or none for all channels, and by capacity.
    pending: FxHashMap<(Option<ChannelId>, usize), Pending>,
    pending_bytes: usize,
    /// The pool had to grow although much was pending, so the queues must catch up.
    is_running_ahead: bool,
    policy: Policy,
}

/// What a pool holds, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    /// All that it has from the device.
    pub reserved: usize,
    /// What it could give back now.
    pub idle: usize,
    /// What is released, but may be in use by queued work.
    pub pending: usize,
}

impl State {
    fn capacity_for(&self, bytes: usize) -> Result<usize> {
        if self.policy.is_off() {
            Ok(bytes)
        } else {
            shelves::size_class(bytes, self.fit()).ok_or(Error::OutOfMemory(bytes))
        }
    }

    fn fit(&self) -> Fit {
        self.policy.fit(self.shelves.reserved_bytes())
    }

    fn take(&mut self, bytes: usize, channel: Option<ChannelId>) -> Option<Block> {
        let capacity = self.capacity_for(bytes).ok()?;
        if channel.is_some()
            && let Some((_, block)) = self
                .pending
                .get_mut(&(channel, capacity))
                .and_then(VecDeque::pop_back)
        {
            self.pending_bytes -= block.capacity;
            return Some(block);
        }
        self.shelves.take(capacity, self.fit())
    }
}

impl Pool {
    /// An empty pool for `device`, whose memory comes from `backend` and is used by `queues`.
    pub fn new(device: DeviceId, backend: &'static dyn Backend, queues: &'static Queues) -> Self {
        Self {
            device,
            backend,
            queues,
            state: Mutex::default(),
        }
    }

    /// Sets how much idle memory is kept, given the user's wish and the device's memory.
    pub fn set_limit(&self, wish: Option<usize>, memory: usize) {
        self.state.lock().policy = Policy::new(wish, memory);
    }

    /// A block for work on `channel`, or for any work, if one is at hand. Never calls the device.
    pub fn take(&self, bytes: usize, channel: Option<ChannelId>) -> Option<Block> {
        self.state.lock().take(bytes, channel)
    }

    /// A block for work on `channel`, or for any work. The caller holds no lock.
    pub fn allocate(&self, bytes: usize, channel: Option<ChannelId>) -> Result<Block> {
        if let Some(block) = self.take(bytes, channel) {
            return Ok(block);
        }
        if self.usage().pending > 0 {
            self.queues.poll()?;
            self.reclaim();
            let mut state = self.state.lock();
            if let Some(block) = state.take(bytes, channel) {
                return Ok(block);
            }
            state.pending.retain(|_, blocks| !blocks.is_empty());
            state.is_running_ahead =
                state.pending_bytes > state.policy.most_idle().max(PENDING_ALLOWANCE);
        }
        let mut grown = self.grow(bytes, false);
        for _ in 0..RETRIES {
            if !matches!(grown, Err(Error::OutOfMemory(_))) {
                break;
            }
            self.release_unused()?;
            grown = self
                .take(bytes, channel)
                .map_or_else(|| self.grow(bytes, true), Ok);
            // Only memory that another thread has released meanwhile makes it worth trying again.
            if matches!(
                self.usage(),
                Usage {
                    idle: 0,
                    pending: 0,
                    ..
                }
            ) {
                break;
            }
        }
        grown
    }

    /// Gets memory from the device: just `bytes` if `exact`, and otherwise what suits reuse.
    fn grow(&self, bytes: usize, exact: bool) -> Result<Block> {
        let (capacity, reserved) = {
            let state = self.state.lock();
            let capacity = state.capacity_for(bytes)?;
            if exact || state.policy.is_off() {
                (bytes, bytes)
            } else {
                (capacity, shelves::allocation_size(capacity))
            }
        };
        let event = Event {
            device: self.device,
            queue: QueueId::Sync,
            action: Action::Allocate(reserved),
        };
        let start = observe::span(event, || self.backend.allocate(reserved))?;
        let wants_more = self.state.lock().policy.may_raise_limit();
        let free = wants_more.then(|| self.backend.free_memory()).transpose()?;
        let mut state = self.state.lock();
        if let Some(free) = free {
            state.policy.note_growth(reserved, free);
        }
        Ok(state.shelves.stock(start, reserved, capacity))
    }

    /// Takes back a block, which work before `fence` may still use.
    pub fn release(&self, block: Block, fence: Option<Fence>) {
        let mut state = self.state.lock();
        match fence {
            None => state.shelves.put(block),
            Some(Fence { channel, tick }) => {
                state.pending_bytes += block.capacity;
                state
                    .pending
                    .entry((channel, block.capacity))
                    .or_default()
                    .push_back((tick, block));
            }
        }
    }

    /// Makes idle what is pending on work that is known to be done.
    fn reclaim(&self) {
        let completion = self.queues.completion();
        let State {
            shelves,
            pending,
            pending_bytes,
            ..
        } = &mut *self.state.lock();
        for (&(channel, _), blocks) in pending {
            while let Some(&(tick, block)) = blocks.front()
                && completion.has_passed(Fence { channel, tick })
            {
                blocks.pop_front();
                *pending_bytes -= block.capacity;
                shelves.put(block);
            }
        }
    }

    /// Brings the unused memory back within the limit. The caller holds no lock.
    pub fn trim(&self) -> Result {
        let (limit, must_wait) = {
            let mut state = self.state.lock();
            let limit = state.policy.idle_limit();
            if state.shelves.idle_bytes() + state.pending_bytes <= limit {
                return Ok(());
            }
            (limit, std::mem::take(&mut state.is_running_ahead))
        };
        if must_wait {
            self.queues.wait_for_all(self.backend)?;
        }
        let given_back = self.shrink(limit)?;
        let lowered = {
            let policy = &mut self.state.lock().policy;
            policy.note_given_back(given_back);
            policy.idle_limit()
        };
        if lowered < limit {
            self.shrink(lowered)?;
        }
        Ok(())
    }

    /// Waits for the queues, and gives the device all that is not in use.
    pub fn release_unused(&self) -> Result {
        if self.usage().pending > 0 {
            self.queues.wait_for_all(self.backend)?;
        }
        self.state.lock().policy.start_over();
        self.shrink(0).map(drop)
    }

    /// Gives the device what is idle beyond `limit`, and says how much that was.
    fn shrink(&self, limit: usize) -> Result<usize> {
        self.reclaim();
        let mut given_back = 0;
        loop {
            let Some(surplus) = self.state.lock().shelves.take_surplus(limit) else {
                return Ok(given_back);
            };
            unless_device_gone(self.backend.free(DeviceAddr(surplus.start)))?;
            given_back += surplus.len();
        }
    }

    /// Gives the device everything, in use or not. No work may be queued.
    pub fn clear(&self) -> Result {
        let state = std::mem::take(&mut *self.state.lock());
        state
            .shelves
            .allocations()
            .try_for_each(|start| self.backend.free(start))
    }

    /// Whether `address` is in memory that the pool has from the device.
    pub fn owns(&self, address: DeviceAddr) -> bool {
        self.state.lock().shelves.owns(address)
    }

    /// What the pool holds.
    pub fn usage(&self) -> Usage {
        let state = self.state.lock();
        Usage {
            reserved: state.shelves.reserved_bytes(),
            idle: state.shelves.idle_bytes(),
            pending: state.pending_bytes,
        }
    }
}
