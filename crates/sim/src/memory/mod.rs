//! The memory of one device.

mod overlay;
mod segment;
mod shadow;
pub(crate) mod window;
mod word;

use std::collections::{BTreeMap, VecDeque};
use std::ptr::NonNull;

use parking_lot::Mutex;
use slab::Slab;

pub(crate) use overlay::Overlay;
pub(crate) use segment::Segment;
pub use segment::{Data, Label, Origin};
pub(crate) use shadow::{Mark, Role, Shadow, Time};
pub(crate) use word::{fill, value_of};

use crate::lanes::Row;

/// How many released allocations are remembered, to name them in a fault.
const REMEMBERED: usize = 4096;
/// No process has memory below this, so such an address is a null pointer and an offset.
const NULL_PAGES: u64 = 1 << 16;

/// What is wrong with an address.
#[derive(Clone, Debug)]
pub enum Miss {
    /// It is null, or nearly.
    Null,
    /// It is before or beyond this data.
    Outside(Data),
    /// It is in or near this data, which is gone.
    Released(Data),
    /// It is not the device's at all, and may be the host's.
    Foreign,
    /// It is beyond the thread's stack, or the kernel's parameters.
    OutsideStack,
    /// It is no multiple of the access's size.
    Misaligned,
    /// It is on the thread's stack, where a GPU has no atomic operations.
    AtomicOnStack,
}

/// The memory of one device. An address is never used twice.
pub struct Memory {
    pub(crate) segments: Slab<Segment>,
    by_start: BTreeMap<u64, usize>,
    released: VecDeque<Data>,
    next_start: u64,
    /// The bytes that kernels hold from `malloc`.
    pub(crate) heap_bytes: usize,
    /// Buffers of gangs that have ended. New ones would cost more in page faults than a short gang does.
    pub(crate) spare_overlays: Vec<Overlay>,
    pub(crate) spare_rows: Mutex<Vec<Vec<Row>>>,
    is_checked: bool,
    /// How many gangs have been checked, so that the marks of earlier launches need no clearing.
    checked_gangs: u32,
}

impl Memory {
    /// Empty memory, at addresses that no `device` of another number has.
    ///
    /// If it `is_checked`, launches look for races and reads of unwritten bytes.
    pub fn new(device: u32, is_checked: bool) -> Self {
        Self {
            segments: Slab::new(),
            by_start: BTreeMap::new(),
            released: VecDeque::new(),
            next_start: window::GLOBAL + (u64::from(device) << window::DEVICE_BITS),
            heap_bytes: 0,
            spare_overlays: Vec::new(),
            spare_rows: Mutex::default(),
            is_checked,
            checked_gangs: 0,
        }
    }

    pub(crate) fn is_checked(&self) -> bool {
        self.is_checked
    }

    /// Allocates bytes that count as unwritten, if the host has room for them.
    pub fn allocate(&mut self, bytes: usize) -> Option<u64> {
        self.add(bytes, Origin::Allocated, Some(Shadow::unwritten))
    }

    pub(crate) fn add(
        &mut self,
        bytes: usize,
        origin: Origin,
        shadow: Option<fn(usize) -> Shadow>,
    ) -> Option<u64> {
        let start = self.next_start;
        let mut segment = Segment::new(start, bytes, origin)?;
        let shadow = shadow.filter(|_| self.is_checked);
        segment.shadow = shadow.map(|new| Box::new(new(bytes)));
        let gap = 1 << window::GAP_BITS;
        self.next_start += (bytes as u64 + gap / 2).next_multiple_of(gap);
        self.insert(segment);
        Some(start)
    }

    fn insert(&mut self, segment: Segment) {
        let start = segment.data.start;
        if let Some(replaced) = self.by_start.insert(start, self.segments.insert(segment)) {
            self.segments.remove(replaced);
        }
    }

    /// Lets kernels reach memory of the host's at its own address, until [`Self::release`].
    ///
    /// # Safety
    /// The bytes must be readable and writable during each launch until then.
    pub unsafe fn expose(&mut self, start: NonNull<u8>, bytes: usize) {
        // SAFETY: the caller's promise.
        let mut segment = unsafe { Segment::exposed(start, bytes) };
        segment.shadow = self.is_checked.then(|| Box::new(Shadow::written(bytes)));
        self.insert(segment);
    }

    /// Frees the allocation that starts at `start`, and says what it was.
    pub fn release(&mut self, start: u64) -> Option<Data> {
        let segment = self.segments.remove(self.by_start.remove(&start)?);
        if segment.data.origin != Origin::Exposed {
            if self.released.len() == REMEMBERED {
                self.released.pop_front();
            }
            self.released.push_back(segment.data.clone());
        }
        Some(segment.data.clone())
    }

    /// Notes what the caller wants to know of the data at `address` in a report, unless it has already.
    pub fn label(&mut self, address: u64, label: Label) {
        if let Some(key) = self.key(address) {
            self.segments[key].data.label.get_or_insert(label);
        }
    }

    /// Whether none of the bytes at `start` belongs to any data.
    pub fn is_unused(&self, start: u64, bytes: usize) -> bool {
        let mut before = self.by_start.range(..start + bytes as u64);
        let last = before.next_back().map(|(_, &key)| &self.segments[key].data);
        last.is_none_or(|data| data.start + data.bytes as u64 <= start)
    }

    /// The key of the segment that holds `address` or ends there.
    pub(crate) fn key(&self, address: u64) -> Option<usize> {
        let (_, &key) = self.by_start.range(..=address).next_back()?;
        self.segments[key].offset(address, 0).map(|_| key)
    }

    /// The same, by way of `recent`, which remembers keys by a few bits of their addresses.
    #[inline(always)]
    pub(crate) fn key_among(&self, recent: &mut [u32; 32], address: u64) -> Option<usize> {
        let hint = &mut recent[(address >> window::GAP_BITS) as usize % 32];
        let holds = |segment: &Segment| segment.offset(address, 1).is_some();
        if !self.segments.get(*hint as usize).is_some_and(holds) {
            *hint = self.key(address)? as u32;
        }
        Some(*hint as usize)
    }

    /// The data around `address`.
    pub fn data(&self, address: u64) -> Option<&Data> {
        Some(&self.segments[self.key(address)?].data)
    }

    fn locate(&self, address: u64, bytes: usize) -> Result<(usize, usize), Miss> {
        let inside = |key: usize| Some((key, self.segments[key].offset(address, bytes)?));
        let found = self.key(address).and_then(inside);
        found.ok_or_else(|| self.miss(address))
    }

    /// Why an access at `address` found no memory.
    pub(crate) fn miss(&self, address: u64) -> Miss {
        let is_near = |data: &&Data| {
            let reach = 1 << (window::GAP_BITS - 2);
            let reach = if data.origin == Origin::Exposed {
                0
            } else {
                reach
            };
            (data.start - reach..data.start + data.bytes as u64 + reach).contains(&address)
        };
        let before = self.by_start.range(..=address).next_back();
        let after = self.by_start.range(address..).next();
        let neighbours = before.into_iter().chain(after);
        let mut neighbours = neighbours.map(|(_, &key)| &self.segments[key].data);
        if let Some(data) = neighbours.find(is_near) {
            Miss::Outside(data.clone())
        } else if let Some(data) = self.released.iter().find(is_near) {
            Miss::Released(data.clone())
        } else if address.wrapping_add(NULL_PAGES) < 2 * NULL_PAGES {
            Miss::Null
        } else {
            Miss::Foreign
        }
    }

    /// The bytes at `address`.
    pub fn read(&self, address: u64, bytes: usize) -> Result<&[u8], Miss> {
        let (key, offset) = self.locate(address, bytes)?;
        Ok(&self.segments[key].bytes()[offset..][..bytes])
    }

    /// The bytes at `address`, to be filled. They count as written from now on.
    pub fn write(&mut self, address: u64, bytes: usize) -> Result<&mut [u8], Miss> {
        let (key, offset) = self.locate(address, bytes)?;
        let (all, shadow, _) = self.segments[key].parts();
        if let Some(shadow) = shadow {
            shadow.set_written(offset..offset + bytes, true);
        }
        Ok(&mut all[offset..][..bytes])
    }

    /// Makes the bytes at `address` count as unwritten, whatever they hold.
    pub fn forget(&mut self, address: u64, bytes: usize) {
        if let Ok((key, offset)) = self.locate(address, bytes)
            && let Some(shadow) = &mut self.segments[key].shadow
        {
            shadow.set_written(offset..offset + bytes, false);
        }
    }

    /// Numbers the gangs of a checked launch above all earlier ones, and gives the first number.
    pub(crate) fn number_gangs(&mut self, gangs: u32) -> u32 {
        if self.checked_gangs.checked_add(gangs + 1).is_none() {
            let shadows = self
                .segments
                .iter_mut()
                .flat_map(|(_, each)| &mut each.shadow);
            shadows.for_each(|shadow| shadow.clear_marks());
            self.checked_gangs = 0;
        }
        self.checked_gangs += gangs;
        self.checked_gangs - gangs + 1
    }
}
