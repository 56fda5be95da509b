//! The memory and the kernels of one simulated device.

use std::ptr::NonNull;
use std::sync::Arc;

use acc_sim::Memory;
use parking_lot::Mutex;
use slab::Slab;

use super::kernel::Loaded;
use crate::address::{HostAddr, HostRange};
use crate::config::settings;

/// The memory of each device, since all reach pinned and managed memory.
pub static MEMORIES: Mutex<Vec<Arc<Mutex<Memory>>>> = Mutex::new(Vec::new());

/// One simulated device.
pub struct Simulator {
    pub(super) number: u32,
    /// Held for the whole of a launch or a copy.
    pub(super) memory: Arc<Mutex<Memory>>,
    pub(super) capacity: usize,
    pub(super) used: Mutex<usize>,
    /// By their handles, less one.
    pub(super) kernels: Mutex<Slab<Loaded>>,
}

impl Simulator {
    /// The device of this number, with `capacity` bytes of memory.
    pub fn new(number: u32, capacity: usize) -> Self {
        let memory = Arc::new(Mutex::new(Memory::new(number, settings().check)));
        MEMORIES.lock().push(Arc::clone(&memory));
        Self {
            number,
            memory,
            capacity,
            used: Mutex::default(),
            kernels: Mutex::default(),
        }
    }

    /// Lets every simulated device reach `host`, which must stay allocated until it is hidden.
    pub fn expose(host: HostRange) {
        if let Some(start) = NonNull::new(host.start().as_ptr().cast()) {
            for memory in &*MEMORIES.lock() {
                // SAFETY: a `HostRange` is the program's memory, which it may not free while pinned.
                unsafe { memory.lock().expose(start, host.len()) };
            }
        }
    }

    /// Undoes `expose`.
    pub fn hide(start: HostAddr) {
        for memory in &*MEMORIES.lock() {
            memory.lock().release(start.0 as u64);
        }
    }
}
