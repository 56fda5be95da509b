//! One device with all that the runtime keeps for it.

use std::cell::Cell;
use std::ffi::{CStr, CString};
use std::sync::OnceLock;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::allocations::Allocations;
use super::declared::Declared;
use super::gate;
use super::images::LoadedImages;
use super::pool::Pool;
use super::queues::Queues;
use super::table::Table;
use crate::address::HostRange;
use crate::backend::{self, Backend, Description, Handle};
use crate::error::Result;
use crate::ids::{DeviceId, DeviceKind, QueueId};
use crate::observe::{self, Action, Event};
use crate::sync::{
    AtomicBool, Backoff, Mutex, ReadGuard, ReentrantMutex, ShardedLock, WriteGuard, thread,
};

/// A device. It lives as long as the process, and is started and shut down any number of times.
pub struct Device {
    /// Its name.
    pub id: DeviceId,
    pub(super) backend: &'static dyn Backend,
    pub(super) pool: Pool,
    pub(super) queues: &'static Queues,
    pub(super) images: LoadedImages,
    pub(super) allocations: Mutex<Allocations>,
    pub(super) declared: Declared,
    /// Some function has mapped a variable of its own, which it may leave behind.
    pub(super) has_mapped_stack: std::sync::atomic::AtomicBool,
    /// Sharded, so that threads that look data up do not write to one cache line.
    table: ShardedLock<Table>,
    pub(super) is_started: AtomicBool,
    /// Held while the device starts, loads images or shuts down. Tools are called meanwhile and
    /// may call back, so it is reentrant.
    pub(super) lifecycle: ReentrantMutex<Cell<Phase>>,
    properties: OnceLock<Properties>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Steady,
    Starting,
    ShuttingDown,
}

struct Properties {
    description: Description,
    texts: [CString; 3],
}

/// The properties of a device that are text.
#[derive(Clone, Copy, Debug)]
pub enum TextProperty {
    /// Its model.
    Name,
    /// Its maker.
    Vendor,
    /// Its driver and the version.
    Driver,
}

impl Device {
    pub(crate) fn new(id: DeviceId, backend: impl Backend + 'static) -> Self {
        let (backend, queues) = (&*Box::leak(Box::new(backend)), &*Box::leak(Box::default()));
        Self {
            id,
            backend,
            pool: Pool::new(id, backend, queues),
            queues,
            images: LoadedImages::default(),
            allocations: Mutex::default(),
            declared: Declared::default(),
            has_mapped_stack: false.into(),
            table: ShardedLock::default(),
            is_started: AtomicBool::new(false),
            lifecycle: ReentrantMutex::new(Cell::new(Phase::Steady)),
            properties: OnceLock::new(),
        }
    }

    /// Whether the device works on the program's own memory, so that data clauses do nothing.
    pub fn shares_memory(&self) -> bool {
        self.id.kind == DeviceKind::Host
    }

    /// Whether the device is ready for work.
    pub fn is_started(&self) -> bool {
        self.is_started.load(Ordering::Acquire)
    }

    /// Comes before any lock of a GPU, which in a forked child may be held by a thread that is gone.
    #[inline]
    pub(super) fn refuse_after_fork(&self) -> Result {
        if self.id.kind == DeviceKind::Cuda {
            backend::cuda::refuse_after_fork()
        } else {
            Ok(())
        }
    }

    /// Lets the current call use the device, which no other thread shuts down meanwhile.
    #[inline(always)]
    pub(super) fn admit(&self) -> Result {
        self.refuse_after_fork()?;
        // A region on the host may take any time, and holds nothing that a shutdown takes away.
        if !self.shares_memory() {
            gate::admit();
        }
        Ok(())
    }

    /// The present table, to read.
    #[inline]
    pub(super) fn read_table(&self) -> ReadGuard<'_, Table> {
        self.table.read()
    }

    /// The present table, to change.
    #[inline]
    pub(super) fn write_table(&self) -> WriteGuard<'_, Table> {
        self.table.write()
    }

    /// Takes the table's lock by `lock`, at a time when no other thread is moving any of `ranges`.
    #[inline(always)]
    pub(super) fn settled_table<'a, G: std::ops::Deref<Target = Table>>(
        &'a self,
        lock: impl Fn(&'a Self) -> G,
        ranges: impl Iterator<Item = HostRange> + Clone,
    ) -> G {
        let backoff = Backoff::new();
        loop {
            let table = lock(self);
            if !table.is_moved_by_another(ranges.clone()) {
                return table;
            }
            drop(table);
            if backoff.is_completed() {
                thread::sleep(Duration::from_micros(50))
            } else {
                backoff.snooze()
            }
        }
    }

    /// Runs `work` as an event of this device.
    #[inline(always)]
    pub(super) fn span<T>(
        &self,
        queue: QueueId,
        action: Action<'_>,
        work: impl FnOnce() -> T,
    ) -> T {
        observe::span(
            Event {
                device: self.id,
                queue,
                action,
            },
            work,
        )
    }

    /// Emits an event of this device that takes no time.
    #[inline]
    pub(super) fn instant(&self, queue: QueueId, action: Action<'_>) {
        observe::instant(Event {
            device: self.id,
            queue,
            action,
        });
    }

    fn properties(&self) -> Result<&Properties> {
        if let Some(known) = self.properties.get() {
            return Ok(known);
        }
        let description = self.backend.describe()?;
        let texts = [&description.name, description.vendor, &description.driver]
            .map(|text: &str| CString::new(text).unwrap_or_default());
        Ok(self
            .properties
            .get_or_init(|| Properties { description, texts }))
    }

    /// What the device is. Starts nothing.
    pub fn description(&self) -> Result<&Description> {
        Ok(&self.properties()?.description)
    }

    /// A property as a string that lasts as long as the device.
    pub fn text(&self, property: TextProperty) -> Result<&CStr> {
        Ok(&self.properties()?.texts[property as usize])
    }

    /// The bytes that the device has free. The pool's idle memory is not among them.
    pub fn free_memory(&self) -> Result<usize> {
        self.admit()?;
        self.backend.free_memory()
    }

    /// The CUDA device and context of a GPU that is started.
    pub fn cuda_handles(&self) -> Option<(&i32, Handle)> {
        self.backend.cuda_handles().filter(|_| self.is_started())
    }
}
