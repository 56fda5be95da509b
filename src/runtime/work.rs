//! The work that one call places on one queue, and the events that tell of it.

use std::sync::Arc;

use super::Device;
use super::clause::Data;
use super::queues::{Channel, ChannelId, ChannelRef, Fence};
use super::table::{Backing, Storage, Table, ThreadTag, Users};
use crate::address::{DeviceAddr, HostRange, SCALAR_SIZE};
use crate::backend::{After, Progress, Stream};
use crate::config::settings;
use crate::error::Result;
use crate::host::stack;
use crate::ids::QueueId;
use crate::observe::{self, Action, Transfer};

/// One call's use of a queue. It must be finished.
pub struct Work {
    /// The device.
    pub device: &'static Device,
    /// The queue.
    pub queue: QueueId,
    used: UsedChannel,
    /// Whether the stream may hold work of this call that is not done.
    is_pending: bool,
    /// Whether `publish` has covered all of this call's work.
    is_published: bool,
    /// What a download would follow now.
    after: After,
    /// Takes the work in the place of the channel's stream, while the program captures that in a graph.
    recorder: Option<Box<dyn Stream>>,
}

enum UsedChannel {
    /// The channel is looked up only if the call turns out to need it.
    Synchronous(Option<Arc<Channel>>),
    Queued(ChannelRef),
}

/// Work that has been handed over: done if it was synchronous, and otherwise before a fence.
#[derive(Clone, Copy)]
pub struct Finished {
    device: &'static Device,
    queue: QueueId,
    /// The fence behind queued work.
    pub fence: Option<Fence>,
    /// Whether it went into a graph, which may be replayed at any time.
    pub is_captured: bool,
}

impl Work {
    /// Starts a call on `queue`.
    #[inline(always)]
    pub fn begin(device: &'static Device, queue: QueueId) -> Result<Self> {
        let used = match queue {
            QueueId::Sync => UsedChannel::Synchronous(None),
            _ => UsedChannel::Queued(device.queues.begin(device.backend, queue)?),
        };
        let recorder = match &used {
            UsedChannel::Synchronous(_) => None,
            UsedChannel::Queued(on) => on.channel.stream.recorder()?,
        };
        Ok(Self {
            device,
            queue,
            used,
            recorder,
            is_pending: false,
            is_published: false,
            after: After::Anything,
        })
    }

    /// Whether the work goes into a graph of the program's, to be done at each replay.
    pub fn is_captured(&self) -> bool {
        self.recorder.is_some()
    }

    /// The stream that takes the work.
    pub fn stream(&mut self) -> &dyn Stream {
        if self.is_captured() {
            self.channel();
            return self.recorder.as_deref().expect("the work is captured");
        }
        &*self.channel().stream
    }

    /// The channel, unless the work is synchronous.
    pub fn channel_id(&self) -> Option<ChannelId> {
        match &self.used {
            UsedChannel::Synchronous(_) => None,
            UsedChannel::Queued(on) => Some(on.id),
        }
    }

    /// The channel, which is about to be given work.
    pub fn channel(&mut self) -> &Arc<Channel> {
        self.is_pending = true;
        self.is_published = false;
        match &mut self.used {
            UsedChannel::Synchronous(channel) => channel
                .get_or_insert_with(|| self.device.queues.synchronous_channel(self.device.backend)),
            UsedChannel::Queued(on) => &on.channel,
        }
    }

    /// Gives the stream one piece of work, as an event.
    pub fn submit<T>(
        &mut self,
        action: Action<'_>,
        work: impl FnOnce(&dyn Stream) -> Result<T>,
    ) -> Result<T> {
        let (device, queue) = (self.device, self.queue);
        if let Action::Launch(_) = action {
            self.after = After::ItsRegion;
        }
        let stream = self.stream();
        device.span(queue, action, || {
            let value = work(stream)?;
            // The checker reads the host's data as each copy ends.
            if observe::is_checking() {
                stream.wait()?;
            }
            Ok(value)
        })
    }

    /// Whether data may be read during the call. Pinned memory is read in its queue's order, since
    /// an earlier copy there may yet fill it.
    pub fn can_read_now(&self, data: Data) -> Result<bool> {
        if self.queue == QueueId::Sync || data.is_descriptor {
            return Ok(true);
        }
        // A graph keeps a region's arguments as they are now, and reads other data at each replay.
        let is_argument = || data.host.len() <= SCALAR_SIZE || stack::holds(data.host);
        if self.is_captured() && !is_argument() {
            return Ok(false);
        }
        Ok(!self.device.backend.is_pinned(data.host)?)
    }

    /// Copies the program's data to the device.
    #[inline]
    pub fn upload(&mut self, to: DeviceAddr, from: HostRange) -> Result {
        let transfer = Transfer::of(from, to);
        self.submit(Action::Upload(transfer), |stream| stream.upload(to, from))
    }

    /// Copies bytes of the runtime's own to the device.
    pub fn upload_bytes(&mut self, to: DeviceAddr, bytes: &[u8]) -> Result {
        let transfer = Transfer {
            host: None,
            device: to,
            bytes: bytes.len(),
        };
        self.submit(Action::Upload(transfer), |stream| {
            stream.upload_bytes(to, bytes)
        })
    }

    /// Copies from the device to the program's data.
    pub fn download(&mut self, to: HostRange, from: DeviceAddr) -> Result {
        let (transfer, after) = (Transfer::of(to, from), self.after);
        match self.submit(Action::Download(transfer), |stream| {
            stream.download(to, from, after)
        })? {
            Progress::Drained => self.note_drained(),
            Progress::Queued if self.is_captured() => {}
            Progress::Queued => self.channel().owe_download(),
        }
        Ok(())
    }

    /// Fills bytes of the runtime's own from the device.
    pub fn download_bytes(&mut self, bytes: &mut [u8], from: DeviceAddr) -> Result {
        let transfer = Transfer {
            host: None,
            device: from,
            bytes: bytes.len(),
        };
        let after = self.after;
        self.submit(Action::Download(transfer), |stream| {
            stream.download_bytes(bytes, from, after)
        })?;
        self.note_drained();
        Ok(())
    }

    fn note_drained(&mut self) {
        self.channel().note_done();
        self.is_pending = false;
        self.after = After::Anything;
    }

    /// Puts what follows behind all that `earlier`'s stream holds now.
    pub fn follow(&mut self, earlier: &Channel) -> Result {
        if std::ptr::eq(&**self.channel(), earlier) {
            return Ok(());
        }
        let marker = earlier.stream.mark()?;
        self.channel().stream.wait_for_marker(marker)
    }

    /// Puts what follows behind `fence`, without touching a stream that the program may have destroyed.
    pub fn follow_fence(&mut self, fence: Fence) -> Result {
        match self.device.queues.short_of(fence) {
            Some(ChannelRef { channel, .. }) if channel.is_borrowed => self
                .channel()
                .stream
                .wait_for_marker(channel.stream.marker()),
            Some(ChannelRef { channel, .. }) => self.follow(&channel),
            None => Ok(()),
        }
    }

    /// Notes that this work uses a mapping. Gives the fence to follow if another thread queued its
    /// contents, since the program cannot know which thread's clause found the data absent.
    pub fn note_use(&self, table: &Table, backing: Backing) -> Option<Fence> {
        let storage = table.storage(backing)?;
        if let Some(channel) = self.channel_id() {
            storage.note_user(channel);
        }
        storage
            .filled_by
            .filter(|(thread, _)| *thread != ThreadTag::current())
            .map(|(_, fence)| fence)
    }

    /// Makes other threads' later fences cover the work so far, since they may free memory that it uses.
    pub fn publish(&mut self) -> Result {
        if let UsedChannel::Queued(on) = &self.used
            && self.is_pending
        {
            self.device.queues.publish(self.queue, on)?;
            self.is_published = true;
        }
        Ok(())
    }

    /// Waits for the work so far.
    pub fn wait(&mut self) -> Result {
        if self.is_pending && !self.is_captured() {
            let (device, wait) = (self.device, Action::Wait(Some(self.queue)));
            device.span(QueueId::Sync, wait, || self.channel().stream.wait())?;
            self.note_drained();
        }
        Ok(())
    }

    /// Ends the call, waiting for its work if that is synchronous.
    #[inline(always)]
    pub fn finish(mut self) -> Result<Finished> {
        if self.queue == QueueId::Sync || settings().synchronous {
            self.wait()?;
        }
        let fence = match &self.used {
            UsedChannel::Synchronous(_) => None,
            UsedChannel::Queued(on) => {
                Some(self.device.queues.end(self.queue, on, self.is_published)?)
            }
        };
        Ok(Finished {
            device: self.device,
            queue: self.queue,
            fence,
            is_captured: self.is_captured(),
        })
    }
}

impl Finished {
    /// Gives a block back to the pool, for reuse by work that comes after its last use.
    ///
    /// Unless it `is_private` to a compute construct, the program may have used its address anywhere.
    pub fn release(self, storage: &Storage, is_private: bool) {
        let Self {
            device,
            queue,
            fence,
            is_captured,
        } = self;
        // Nothing tells when a graph is destroyed, so its memory stays its own until the device stops.
        if is_captured {
            return;
        }
        let fence = match fence {
            Some(Fence {
                channel: Some(channel),
                ..
            }) if storage.users().are_within(channel) => fence,
            None if is_private && storage.users() == Users::NONE => None,
            _ => device.queues.fence_all(),
        };
        device.instant(
            queue,
            Action::Free(storage.block.start, storage.block.capacity),
        );
        device.pool.release(storage.block, fence);
    }
}
