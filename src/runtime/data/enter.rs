//! Applies a construct's clauses on the way in.
//!
//! The table is changed in one step under its lock, and the copies follow without it. Meanwhile
//! the mappings concerned are marked as moving, so that other threads see them whole or wait.

use smallvec::SmallVec;

use super::outgoing::{Fill, Outgoing, Packet};
use super::pointers::{self, Attached};
use super::release::{Release, Releases};
use super::survey::{Footprint, Group, Reserve, groups};
use super::{Lifetime, checking, leftovers, managed};
use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::error::{Error, Result};
use crate::host::stack;
use crate::ids::DeviceKind;
use crate::observe::{self, Action};
use crate::runtime::Device;
use crate::runtime::arguments::Arguments;
use crate::runtime::block::Block;
use crate::runtime::clause::{Clause, Data, IfAbsent, PerClause, Pointer};
use crate::runtime::queues::Fence;
use crate::runtime::table::{Backing, Mapping, Role, StorageKey, Table, ThreadTag};
use crate::runtime::work::Work;

/// What a construct has from its clauses.
#[derive(Default)]
pub struct Entered {
    /// The device's address for each clause.
    pub addresses: PerClause<DeviceAddr>,
    /// Where a compute construct's arguments are, if they travelled with its data.
    pub arguments: Option<DeviceAddr>,
    /// What to undo at its end.
    pub releases: Releases,
    /// The data that it has marked as moving.
    pub moving: PerClause<HostRange>,
}

impl Entered {
    /// Lets other threads have the moving data, whose copies are done, or queued before `fence`.
    pub fn settle(&self, device: &Device, fence: Option<Fence>) {
        if self.moving.is_empty() {
            return;
        }
        let mut table = device.write_table();
        for &host in &self.moving {
            table.set_moving(host, false);
            if let Some(fence) = fence
                && let Some(backing) = table.overlapping(host).map(|mapping| mapping.backing)
                && let Some(storage) = table.storage_mut(backing)
            {
                storage.filled_by = Some((ThreadTag::current(), fence));
            }
        }
    }
}

/// Applies the clauses of a construct that launches nothing, and ends its work.
pub fn enter_and_finish(
    mut work: Work,
    clauses: &[Clause],
    lifetime: Lifetime,
    entered: &mut Entered,
) -> Result {
    let device = work.device;
    leftovers::make_way_for(device, clauses);
    let finished =
        enter(&mut work, clauses, lifetime, entered, |_| {}).and_then(|()| work.finish());
    entered.settle(
        device,
        finished.as_ref().ok().and_then(|finished| finished.fence),
    );
    finished.map(drop)
}

/// Applies `clauses` and queues their copies. Whatever the result, `entered` must be settled.
///
/// `finish_arguments` may change the addresses before they are sent.
pub fn enter(
    work: &mut Work,
    clauses: &[Clause],
    lifetime: Lifetime,
    entered: &mut Entered,
    finish_arguments: impl FnOnce(&mut [DeviceAddr]),
) -> Result {
    let device = work.device;
    let unmanaged = managed::enter(work, clauses, lifetime);
    let clauses = unmanaged.as_deref().unwrap_or(clauses);
    // Memory that is only created may next be used on any queue, so it cannot be a block that this queue's
    // earlier work may still be using.
    let is_only_created = |clause: &Clause| matches!(clause, Clause::Data(data) if !data.copy_in);
    // The same holds for a graph's memory, since the graph may be replayed on any stream.
    let channel = work
        .channel_id()
        .filter(|_| !work.is_captured())
        .filter(|_| lifetime == Lifetime::Compute || !clauses.iter().any(is_only_created));
    let mut reserve = Reserve::default();
    let mut has_grown = false;
    let mut table = loop {
        let table =
            device.settled_table(Device::write_table, clauses.iter().filter_map(Clause::host));
        if reserve.cover(device, &table, clauses, lifetime, channel) {
            break table;
        }
        drop(table);
        reserve.allocate_missing(device, channel)?;
        has_grown = true;
    };
    let mut log = Log::default();
    let mut change = Change {
        table: &mut table,
        work,
        clauses,
        lifetime,
        reserve: &mut reserve,
        entered,
        log: &mut log,
    };
    let changed = change.apply();
    drop(table);
    reserve.release_rest(device);
    changed?;
    if has_grown && !work.is_captured() {
        device.pool.trim()?;
    }
    log.announce(work);
    log.declared_pointers
        .iter()
        .for_each(|&slot| device.declared.note_pointer(slot));
    log.to_follow
        .iter()
        .try_for_each(|&fence| work.follow_fence(fence))?;
    if observe::is_checking() {
        checking::poison(work, &log.created, &log.outgoing)?;
        checking::announce(work, clauses, lifetime);
    }
    if device.id.kind == DeviceKind::Simulated {
        for &(host, copy) in &log.created {
            device.backend.note_new_copy(host, copy);
        }
    }
    finish_arguments(&mut entered.addresses);
    let arguments = entered.arguments.map(|at| {
        (
            at,
            Arguments {
                clauses,
                addresses: &entered.addresses,
            },
        )
    });
    log.outgoing.send(work, arguments)
}

/// What a change to the table leaves to be done once the lock is released.
#[derive(Default)]
struct Log {
    outgoing: Outgoing,
    blocks: SmallVec<[Block; 32]>,
    created: PerClause<(HostRange, DeviceAddr)>,
    to_follow: SmallVec<[Fence; 2]>,
    /// The `declare` variables through which Fortran arrays were reached.
    declared_pointers: SmallVec<[HostRange; 16]>,
}

impl Log {
    fn announce(&self, work: &Work) {
        if observe::is_on() {
            self.blocks.iter().for_each(|block| {
                work.device
                    .instant(work.queue, Action::Alloc(block.start, block.capacity))
            });
            self.created.iter().for_each(|&(host, copy)| {
                work.device.instant(work.queue, Action::Create(host, copy))
            });
        }
    }
}

/// One construct's change to the table.
struct Change<'a> {
    table: &'a mut Table,
    work: &'a Work,
    clauses: &'a [Clause],
    lifetime: Lifetime,
    reserve: &'a mut Reserve,
    entered: &'a mut Entered,
    log: &'a mut Log,
}

impl Change<'_> {
    fn apply(&mut self) -> Result {
        self.entered
            .addresses
            .resize(self.clauses.len(), DeviceAddr::NULL);
        if self.reserve.packs_arguments {
            // The arguments may be all that the packet holds, so the construct holds it too.
            let (arguments, key) = self.place(Footprint::of_arguments(self.clauses));
            self.table.hold_storage(key);
            self.entered.releases.push(Release::Storage(key));
            self.entered.arguments = Some(arguments);
        }
        for group in groups(self.clauses, self.lifetime) {
            self.map_group(&group)?;
        }
        // Pointers come last, since their targets may be named after them.
        for (index, clause) in self.clauses.iter().enumerate() {
            match *clause {
                Clause::Pointer(_) | Clause::Attach(_) => {
                    if let Some(attached) = self.attach(self.clauses, index) {
                        self.entered.addresses[index] = attached.copy;
                        self.entered.releases.extend(attached.release);
                    }
                }
                Clause::Address(address) => self.entered.addresses[index] = self.translate(address),
                Clause::Value(word) => self.entered.addresses[index] = DeviceAddr(word),
                _ => {}
            }
        }
        if !self.table.possible_pointers.is_empty() {
            self.attach_declared_pointers();
        }
        Ok(())
    }

    /// Attaches each `declare` variable that points to data which has just become present.
    #[inline(never)]
    fn attach_declared_pointers(&mut self) {
        let created = self.log.created.iter().map(|&(host, _)| host);
        // A clause on managed memory has become its address, and creates nothing.
        let in_place = self.clauses.iter().filter_map(|clause| match *clause {
            Clause::Value(address) if self.lifetime != Lifetime::Compute => {
                Some(HostRange::empty(HostAddr(address)))
            }
            _ => None,
        });
        let in_place = in_place.filter(|&host| crate::runtime::managed::holds(host.start()));
        let mut found = Vec::new();
        // What a compute construct maps on the stack is mostly GCC's temporaries.
        let is_lasting =
            |&host: &HostRange| self.lifetime != Lifetime::Compute || !stack::holds(host);
        for host in created.filter(is_lasting).chain(in_place) {
            let slots = self.table.possible_pointers.iter();
            let slots = slots.filter(|slot| slot.read_pointer() == host.start());
            found.extend(slots.map(|&slot| (slot, host)));
        }
        for (slot, host) in found {
            self.attach(&[Clause::Pointer(Pointer { slot, bias: 0 })], 0);
            if let Ok(Some(target)) = self.table.find_mut(host) {
                target.is_implied_target = true;
            }
        }
    }

    fn add_storage(&mut self, size: usize) -> (DeviceAddr, StorageKey) {
        let block = self.reserve.take(size);
        self.log.blocks.push(block);
        (block.start, self.table.add_storage(block))
    }

    /// Finds room for a footprint, in the packet or in a block of its own.
    fn place(&mut self, footprint: Footprint) -> (DeviceAddr, StorageKey) {
        if !footprint.is_packed {
            let (start, key) = self.add_storage(footprint.room());
            return (footprint.place_at(start), key);
        }
        let mut packet = self.log.outgoing.packet.unwrap_or_else(|| {
            let (start, key) = self.add_storage(self.reserve.packet);
            Packet {
                start,
                end: start,
                key,
            }
        });
        let start = footprint.place_at(packet.end);
        packet.end = start + footprint.len;
        self.log.outgoing.packet = Some(packet);
        (start, packet.key)
    }

    fn map_group(&mut self, group: &Group<'_>) -> Result {
        let footprint = if self.reserve.is_spent() {
            None
        } else {
            group.footprint(self.table)
        };
        let room = footprint.map(|footprint| (footprint.start, self.place(footprint)));
        // The distance from the host's copy to the device's, which a structure's members share.
        let mut shift = None;
        for (index, data) in group.members() {
            let start = data.host.start();
            let is_known_absent = room.is_some() && shift.is_none();
            let held = if is_known_absent {
                None
            } else {
                self.hold(data)?
            };
            let copy = match (held, data.if_absent, room) {
                (Some(copy), ..) => copy,
                (None, IfAbsent::Create, Some((first, (place, key)))) => {
                    let role = pointers::role_of(self.clauses, index, data);
                    self.create(data, role, place + (start - first), key)
                }
                (None, IfAbsent::Create, None) => return Err(Error::SplitStructure(data.host)),
                (None, IfAbsent::Fail, _) => return Err(Error::NotPresent(data.host)),
                (None, IfAbsent::Skip, _) => {
                    self.entered.addresses[index] = DeviceAddr(start.0);
                    continue;
                }
            };
            if *shift.get_or_insert(copy - start.0) != copy - start.0 {
                return Err(Error::SplitStructure(data.host));
            }
            self.entered.addresses[index] = copy;
            self.entered.releases.push(Release::Data(data));
        }
        if let Some((index, base)) = group.structure {
            self.entered.addresses[index] = shift.unwrap_or_default() + base.0;
        }
        Ok(())
    }

    /// Counts one more holder of data that is present, and says where its copy is.
    fn hold(&mut self, data: Data) -> Result<Option<DeviceAddr>> {
        let Some(mapping) = self.table.find_mut(data.host)? else {
            return Ok(None);
        };
        let counts = match self.lifetime {
            // GCC makes no call at the end of a `declare present`.
            Lifetime::Scope => data.if_absent != IfAbsent::Fail,
            Lifetime::Target => !self.entered.releases.iter().any(|earlier| {
                matches!(earlier, Release::Data(earlier) if mapping.host.contains(earlier.host))
            }),
            lifetime => lifetime.holds(data, mapping),
        };
        if counts {
            let count = self.lifetime.count(mapping);
            *count = count.saturating_add(1);
        }
        let (copy, backing, whole) = (
            mapping.translate(data.host.start()),
            mapping.backing,
            mapping.host,
        );
        self.note_use(backing);
        // Two clauses may name the same data, and the one that created it may not have copied it in.
        if data.copy_in
            && self.log.created.iter().any(|&(host, _)| host == whole)
            && !self.log.outgoing.fills_all_of(data.host)
        {
            self.mark_moving(data.host);
            self.log.outgoing.fills.push(Fill { data, copy });
        }
        Ok(Some(copy))
    }

    fn create(&mut self, data: Data, role: Role, copy: DeviceAddr, key: StorageKey) -> DeviceAddr {
        let mut mapping = Mapping::new(data.host, copy, Backing::Pool(key));
        *self.lifetime.count(&mut mapping) = 1;
        if self.lifetime != Lifetime::Compute {
            mapping.role = role;
            if data.copy_in {
                mapping.last_copied.take(data.host);
            }
        }
        let link = pointers::link_to(self.table, &mapping);
        let is_moving = data.copy_in || link.is_some();
        self.table.insert(mapping, is_moving);
        self.note_use(Backing::Pool(key));
        if is_moving {
            self.entered.moving.push(data.host);
        }
        if data.copy_in {
            self.log.outgoing.fills.push(Fill { data, copy });
        }
        self.log.outgoing.patches.extend(link);
        self.log.created.push((data.host, copy));
        copy
    }

    fn note_use(&mut self, backing: Backing) {
        if let Some(fence) = self.work.note_use(self.table, backing)
            && !self.log.to_follow.contains(&fence)
        {
            self.log.to_follow.push(fence);
        }
    }

    fn mark_moving(&mut self, host: HostRange) {
        self.table.set_moving(host, true);
        self.entered.moving.push(host);
    }

    #[inline(always)]
    fn attach(&mut self, clauses: &[Clause], index: usize) -> Option<Attached> {
        let attached = pointers::attach(self.table, clauses, index)?;
        if attached.backings[0] == Some(Backing::Image)
            && matches!(clauses[index], Clause::Pointer(_))
        {
            self.log.declared_pointers.push(attached.slot);
        }
        attached
            .backings
            .into_iter()
            .flatten()
            .for_each(|backing| self.note_use(backing));
        if let Some(patch) = attached.patch {
            self.mark_moving(attached.slot);
            self.log.outgoing.patches.push(patch);
        }
        Some(attached)
    }

    fn translate(&mut self, address: HostAddr) -> DeviceAddr {
        let Some(mapping) = self.table.at_or_ending_at(address) else {
            return DeviceAddr(address.0);
        };
        let (copy, backing) = (mapping.translate(address), mapping.backing);
        self.note_use(backing);
        copy
    }
}
