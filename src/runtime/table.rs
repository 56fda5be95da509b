//! A device's present table: which host data has a copy, where, and who holds it there.

use std::num::NonZero;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crossbeam_utils::atomic::AtomicCell;
use slab::Slab;

use super::block::Block;
use super::queues::{ChannelId, Fence};
use super::range_map::{Extent, RangeMap};
use crate::address::{DeviceAddr, HostAddr, HostRange, POINTER_SIZE};
use crate::error::{Error, Result};
use crate::host::frames::Frame;
use crate::observe::Call;
use crate::sync::thread_number;

/// Tells threads apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThreadTag(NonZero<u32>);

impl ThreadTag {
    /// This thread's tag.
    pub fn current() -> Self {
        Self(NonZero::<u32>::MIN.saturating_add(thread_number()))
    }
}

/// Host data that has a copy on the device.
#[derive(Clone, Debug)]
pub struct Mapping {
    /// The host's bytes.
    pub host: HostRange,
    /// Where the copy starts.
    pub device: DeviceAddr,
    /// What the copy is kept in.
    pub backing: Backing,
    /// The data and compute constructs that hold it.
    pub structured: u32,
    /// The `enter data` directives and routines that hold it.
    pub dynamic: u32,
    /// The call that made it.
    pub origin: Call,
    /// What it is to the program.
    pub role: Role,
    /// The frame whose variable it is, if it is on a stack and may outlast that.
    pub frame: Option<Box<Frame>>,
    /// What the host's bytes were when they were last copied either way.
    pub last_copied: Fingerprint,
    /// The thread that is copying to or from it without the table's lock. Others wait for that.
    mover: Option<ThreadTag>,
    /// Whether a pointer inside it has ever been attached.
    pub has_attachments: bool,
    /// Whether one of the table's `possible_pointers` was attached to it.
    pub is_implied_target: bool,
}

/// What the bytes of a mapping are to the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Data that it named.
    Data,
    /// The descriptor of a Fortran array, which each construct that uses the array passes again.
    Descriptor,
    /// The descriptor of an array that is a component, and entered without its parent.
    Component,
}

/// A hash of a small mapping's bytes, or 0 for none. Updates change it, which only read the table.
#[derive(Debug, Default)]
pub struct Fingerprint(AtomicU64);

impl Fingerprint {
    /// The most bytes of which one is taken.
    pub const MOST_BYTES: usize = 1024;

    /// Notes what `host` holds now.
    pub fn take(&self, host: HostRange) {
        if host.len() <= Self::MOST_BYTES {
            self.0.store(host.fingerprint() | 1, Ordering::Relaxed);
        }
    }

    /// Notes that only a part was copied, after which a hash of the whole would say nothing.
    pub fn forget(&self) {
        // Threads that update parts of one array must not fight over this word.
        if self.0.load(Ordering::Relaxed) != 0 {
            self.0.store(0, Ordering::Relaxed);
        }
    }

    /// Whether `host` is known to have changed since.
    pub fn differs_from(&self, host: HostRange) -> bool {
        let taken = self.0.load(Ordering::Relaxed);
        taken != 0 && taken != host.fingerprint() | 1
    }
}

impl Clone for Fingerprint {
    fn clone(&self) -> Self {
        Self(self.0.load(Ordering::Relaxed).into())
    }
}

/// What a mapping's copy is kept in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backing {
    /// A block of the pool, which goes back when its last mapping does.
    Pool(StorageKey),
    /// Memory that the program gave to `acc_map_data`.
    Program,
    /// A `declare` variable's twin in an image.
    Image,
}

/// Names a [`Storage`] in its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StorageKey(u32);

/// A block of the pool that one or more mappings live in.
pub struct Storage {
    /// The memory.
    pub block: Block,
    holders: u32,
    /// Changed by updates too, which only read the table.
    users: AtomicCell<Users>,
    /// The thread that queued its first contents, and the end of that work.
    pub filled_by: Option<(ThreadTag, Fence)>,
}

/// The channels whose work may use a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Users(u32);

impl Users {
    /// No channel.
    pub const NONE: Self = Self(u32::MAX);
    const SEVERAL: Self = Self(u32::MAX - 1);

    /// Whether no channel but `channel` is among them.
    pub fn are_within(self, channel: ChannelId) -> bool {
        self == Self::NONE || self == Self(channel.0)
    }
}

/// A pointer inside present data that has been aimed at device memory.
#[derive(Clone, Copy, Debug)]
pub struct Attachment {
    /// Where the host's pointer is stored.
    pub slot: HostAddr,
    /// The attachment counter.
    pub count: u32,
    /// What the host's pointer was when it was attached.
    pub pointee: HostAddr,
    /// How far past that its section starts.
    pub bias: usize,
    /// What the device's pointer was last set to.
    pub value: DeviceAddr,
    /// A hash of the Fortran descriptor that was sent with it.
    pub descriptor: Option<u64>,
}

/// A mapping, found from the device's side.
struct Reverse {
    device: DeviceAddr,
    host: HostRange,
}

/// A `declare link` variable, and the pointer through which kernels reach its copy.
#[derive(Clone, Copy)]
pub struct Link {
    /// The variable.
    pub host: HostRange,
    /// The pointer, in an image.
    pub pointer: DeviceAddr,
}

/// Everything that is present on one device.
#[derive(Default)]
pub struct Table {
    mappings: RangeMap<Mapping>,
    /// Made when it is first asked, which most programs never do.
    reverse: OnceLock<RangeMap<Reverse>>,
    storage: Slab<Storage>,
    /// The attached pointers.
    pub attachments: RangeMap<Attachment>,
    /// The pointers that have been attached and are their own device copy. See `data::lending`.
    pub shared_pointers: Vec<HostRange>,
    /// The `declare` variables of a pointer's size. GCC drops a C pointer or a Fortran allocatable scalar
    /// from the clauses that map its target.
    pub possible_pointers: Vec<HostRange>,
    /// The `declare link` variables.
    pub links: RangeMap<Link>,
    moving: usize,
}

/// The addresses of `host`. Data of no size stands for the byte at its address.
pub fn addresses(host: HostRange) -> Range<usize> {
    host.start().0..host.start().0.saturating_add(host.len().max(1))
}

impl Extent for Mapping {
    fn extent(&self) -> Range<usize> {
        addresses(self.host)
    }
}

impl Extent for Link {
    fn extent(&self) -> Range<usize> {
        addresses(self.host)
    }
}

impl Reverse {
    fn of(mapping: &Mapping) -> Self {
        Self {
            device: mapping.device,
            host: mapping.host,
        }
    }
}

impl Extent for Reverse {
    fn extent(&self) -> Range<usize> {
        self.device.0..self.device.0 + self.host.len()
    }
}

impl Extent for Attachment {
    fn extent(&self) -> Range<usize> {
        self.slot.0..self.slot.0 + POINTER_SIZE
    }
}

impl Mapping {
    /// A mapping that nothing holds yet, made by the current call.
    pub fn new(host: HostRange, device: DeviceAddr, backing: Backing) -> Self {
        Self {
            host,
            device,
            backing,
            structured: 0,
            dynamic: 0,
            origin: Call::current(),
            role: Role::Data,
            frame: None,
            last_copied: Fingerprint::default(),
            mover: None,
            has_attachments: false,
            is_implied_target: false,
        }
    }

    /// The device address that stands to the copy as `host` does to the data.
    pub fn translate(&self, host: HostAddr) -> DeviceAddr {
        self.device + (host - self.host.start())
    }

    /// Whether nothing keeps it present.
    pub fn is_unheld(&self) -> bool {
        self.structured == 0 && self.dynamic == 0 && matches!(self.backing, Backing::Pool(_))
    }
}

impl Table {
    /// A mapping that shares a byte with `host`.
    #[inline]
    pub fn overlapping(&self, host: HostRange) -> Option<&Mapping> {
        self.mappings.overlapping(addresses(host))
    }

    /// A mapping with one of these addresses, which need not be memory any more.
    pub fn meeting(&self, host: Range<HostAddr>) -> Option<&Mapping> {
        self.mappings.overlapping(host.start.0..host.end.0)
    }

    /// The mapping that holds all of `host`, or `None` if none holds any of it.
    #[inline]
    pub fn find(&self, host: HostRange) -> Result<Option<&Mapping>> {
        match self.overlapping(host) {
            Some(mapping) if !mapping.host.contains(host) => Err(Error::PartlyPresent(host)),
            found => Ok(found),
        }
    }

    /// Whether one mapping holds all of `host`.
    #[inline]
    pub fn holds(&self, host: HostRange) -> bool {
        self.mappings.covers(addresses(host))
    }

    /// As `find`, to change the counts.
    #[inline]
    pub fn find_mut(&mut self, host: HostRange) -> Result<Option<&mut Mapping>> {
        match self.mappings.overlapping_mut(addresses(host)) {
            Some(mapping) if !mapping.host.contains(host) => Err(Error::PartlyPresent(host)),
            found => Ok(found),
        }
    }

    /// The mapping that holds `address`, or failing that ends at it, as a pointer past an array does.
    pub fn at_or_ending_at(&self, address: HostAddr) -> Option<&Mapping> {
        self.mappings
            .last_before(address.0.saturating_add(1))
            .filter(|mapping| address <= mapping.host.end())
    }

    /// The mappings just before and just after `address`.
    pub fn neighbours(&self, address: HostAddr) -> impl Iterator<Item = &Mapping> {
        self.mappings
            .last_before(address.0)
            .into_iter()
            .chain(self.mappings.first_from(address.0))
    }

    /// Data whose copy shares a byte with the `len` bytes at `device`, and where that copy starts.
    pub fn mapped_to(&self, device: DeviceAddr, len: usize) -> Option<(HostRange, DeviceAddr)> {
        let reverse = self.reverse.get_or_init(|| {
            let mut reverse = RangeMap::default();
            self.mappings()
                .for_each(|mapping| reverse.insert(Reverse::of(mapping)));
            reverse
        });
        let found = reverse.overlapping(device.0..device.0.saturating_add(len))?;
        Some((found.host, found.device))
    }

    /// Every mapping, in the host's order.
    pub fn mappings(&self) -> impl Iterator<Item = &Mapping> {
        self.mappings.iter()
    }

    /// Adds a mapping that overlaps no other, on either side. A moving one must be settled later.
    pub fn insert(&mut self, mut mapping: Mapping, moving: bool) {
        if let Backing::Pool(key) = mapping.backing {
            self.hold_storage(key);
        }
        if moving {
            mapping.mover = Some(ThreadTag::current());
            self.moving += 1;
        }
        if let Some(reverse) = self.reverse.get_mut() {
            reverse.insert(Reverse::of(&mapping));
        }
        self.mappings.insert(mapping);
    }

    /// Takes out the mapping that starts at `start`, and its storage if it was the last one there.
    pub fn remove(&mut self, start: HostAddr) -> Option<(Mapping, Option<Storage>)> {
        let mapping = self.mappings.remove(start.0)?;
        if let Some(reverse) = self.reverse.get_mut() {
            reverse.remove(mapping.device.0);
        }
        self.moving -= usize::from(mapping.mover.is_some());
        if mapping.has_attachments {
            self.attachments.remove_overlapping(mapping.extent());
        }
        if !self.possible_pointers.is_empty() {
            self.forget_possible_pointers(&mapping);
        }
        let storage = match mapping.backing {
            Backing::Pool(key) => self.release_storage(key),
            Backing::Program | Backing::Image => None,
        };
        Some((mapping, storage))
    }

    /// Detaches those that point to `removed`, since no clause does, and drops one that is `removed` itself.
    #[inline(never)]
    fn forget_possible_pointers(&mut self, removed: &Mapping) {
        if removed.backing == Backing::Image {
            self.possible_pointers.retain(|&slot| slot != removed.host);
        } else if removed.is_implied_target {
            for slot in &self.possible_pointers {
                let attached = self.attachments.at(slot.start().0);
                if attached.is_some_and(|found| found.pointee == removed.host.start()) {
                    self.attachments.remove(slot.start().0);
                }
            }
        }
    }

    /// Records that a pointer inside a mapping is attached, in the place of any that it overlaps.
    pub fn attach(&mut self, attachment: Attachment) {
        if let Some(owner) = self.mappings.overlapping_mut(attachment.extent()) {
            owner.has_attachments = true;
        }
        self.attachments.remove_overlapping(attachment.extent());
        self.attachments.insert(attachment);
    }

    /// The attached pointers that share a byte with `host`, in order.
    pub fn attachments_in(&self, host: HostRange) -> impl Iterator<Item = &Attachment> {
        self.attachments.all_overlapping(addresses(host))
    }

    /// Every mapping that shares a byte with `host`.
    pub fn all_overlapping(&self, host: HostRange) -> impl Iterator<Item = &Mapping> {
        self.mappings.all_overlapping(addresses(host))
    }

    /// Makes other threads wait for the mapping that holds `host`, or lets them go on.
    pub fn set_moving(&mut self, host: HostRange, moving: bool) {
        if let Some(mapping) = self.mappings.overlapping_mut(addresses(host)) {
            self.moving = self.moving + usize::from(moving) - usize::from(mapping.mover.is_some());
            mapping.mover = moving.then(ThreadTag::current);
        }
    }

    /// Whether another thread is copying to or from any of `ranges`.
    #[inline]
    pub fn is_moved_by_another(&self, mut ranges: impl Iterator<Item = HostRange>) -> bool {
        let is_another = |mover| mover != ThreadTag::current();
        self.moving > 0
            && ranges.any(|host| {
                self.overlapping(host)
                    .and_then(|found| found.mover)
                    .is_some_and(is_another)
            })
    }

    /// Starts to track a block that nothing holds yet.
    pub fn add_storage(&mut self, block: Block) -> StorageKey {
        let storage = Storage {
            block,
            holders: 0,
            users: AtomicCell::new(Users::NONE),
            filled_by: None,
        };
        StorageKey(self.storage.insert(storage) as u32)
    }

    /// Keeps a block from going back to the pool.
    pub fn hold_storage(&mut self, key: StorageKey) {
        self.storage[key.0 as usize].holders += 1;
    }

    /// Undoes `hold_storage`, and takes the storage out if nothing else holds it.
    pub fn release_storage(&mut self, key: StorageKey) -> Option<Storage> {
        let storage = self.storage_mut(Backing::Pool(key))?;
        storage.holders -= 1;
        (storage.holders == 0).then(|| self.storage.remove(key.0 as usize))
    }

    /// The pool's block behind a mapping, if it has one.
    pub fn storage(&self, backing: Backing) -> Option<&Storage> {
        let Backing::Pool(key) = backing else {
            return None;
        };
        self.storage.get(key.0 as usize)
    }

    /// As `storage`, to change it.
    pub fn storage_mut(&mut self, backing: Backing) -> Option<&mut Storage> {
        let Backing::Pool(key) = backing else {
            return None;
        };
        self.storage.get_mut(key.0 as usize)
    }
}

impl Storage {
    /// The channels whose work may use the block.
    pub fn users(&self) -> Users {
        self.users.load()
    }

    /// Notes that work on `channel` uses the block.
    pub fn note_user(&self, channel: ChannelId) {
        if self.users() != Users(channel.0)
            && self
                .users
                .compare_exchange(Users::NONE, Users(channel.0))
                .is_err()
        {
            self.users.store(Users::SEVERAL);
        }
    }
}
