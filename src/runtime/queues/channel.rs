//! A channel is a stream together with what the runtime keeps for it. A fence is a point in its work.

use std::sync::atomic::{AtomicBool, Ordering};

use smallvec::SmallVec;

use crate::address::HostAddr;
use crate::backend::Stream;
use crate::error::Result;
use crate::observe::{Call, Place};
use crate::runtime::argument_cache::ArgumentCache;
use crate::sync::Mutex;

/// How many of a channel's latest kernels a fault is blamed on.
const MOST_SUSPECTS: usize = 8;

/// A region that may have failed, and where it was launched.
pub type Suspect = (HostAddr, Place);

/// Names a channel that serves queues.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChannelId(pub u32);

/// A time on one device's clock, which ticks after each piece of queued work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tick(pub u64);

/// The work that one channel, or every channel, had been given by some time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fence {
    /// The channel, or `None` for all.
    pub channel: Option<ChannelId>,
    /// The time.
    pub tick: Tick,
}

/// A stream that serves queues, or the one that serves synchronous work.
pub struct Channel {
    /// The stream.
    pub stream: Box<dyn Stream>,
    /// The program lent it and may destroy it, so it is touched only when the program names its queue.
    pub is_borrowed: bool,
    /// One for each thread that has launched on the channel at the same time.
    pub argument_caches: Mutex<Vec<ArgumentCache>>,
    /// The regions launched since the channel was last seen to be done, latest last.
    suspects: Mutex<SmallVec<[Suspect; MOST_SUSPECTS]>>,
    /// A download has been queued since then.
    owes_download: AtomicBool,
}

impl Channel {
    pub(super) fn new(stream: Box<dyn Stream>, is_borrowed: bool) -> Self {
        Self {
            stream,
            is_borrowed,
            argument_caches: Mutex::default(),
            suspects: Mutex::default(),
            owes_download: AtomicBool::new(false),
        }
    }

    /// A borrowed stream may be gone by the time we ask how far it is, so its marker must tell.
    pub(super) fn mark_if_borrowed(&self) -> Result {
        if self.is_borrowed {
            self.stream.mark()?;
        }
        Ok(())
    }

    /// Notes that `region` has been launched and may yet fail.
    pub fn suspect(&self, region: HostAddr) {
        let mut suspects = self.suspects.lock();
        suspects.retain(|(other, _)| *other != region);
        if suspects.len() == MOST_SUSPECTS {
            suspects.remove(0);
        }
        suspects.push((region, Place::of(Call::current())));
    }

    /// Notes that a download has been queued, and has yet to reach the host.
    pub fn owe_download(&self) {
        self.owes_download.store(true, Ordering::Relaxed);
    }

    /// Whether a queued download is not known to have reached the host.
    pub fn owes_download(&self) -> bool {
        self.owes_download.load(Ordering::Relaxed)
    }

    /// Notes that the work so far went well.
    pub fn note_done(&self) {
        self.owes_download.store(false, Ordering::Relaxed);
        self.suspects.lock().clear();
    }

    /// The regions that may have failed.
    pub fn suspects(&self) -> Vec<Suspect> {
        self.suspects.lock().to_vec()
    }
}
