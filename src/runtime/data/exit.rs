//! Applies a construct's clauses on the way out.
//!
//! Counts change at the call. Data that is copied back stays in the table, marked as moving, until
//! the copy is made, so that no other thread uploads the host's stale bytes meanwhile.

use smallvec::SmallVec;

use super::Lifetime;
use super::pieces::Pieces;
use super::pointers::{self, Patch};
use super::release::Release;
use super::survey::SMALL_ITEM;
use crate::address::{DeviceAddr, HostRange, SCALAR_SIZE};
use crate::error::{Error, Result, unless_device_gone};
use crate::host::pages::Writer;
use crate::host::stack;
use crate::observe::{Action, Transfer};
use crate::runtime::Device;
use crate::runtime::arguments::GatheredBytes;
use crate::runtime::clause::{Data, PerClause};
use crate::runtime::table::{Backing, Storage, Table};
use crate::runtime::work::Work;

/// The outcome of `releases`, for which a device that is gone is an error only if data was to come back.
pub fn unless_nothing_is_lost(releases: &[Release], released: Result) -> Result {
    let downloads = |release: &Release| matches!(release, Release::Data(data) if data.copy_out);
    if releases.iter().any(downloads) {
        released
    } else {
        unless_device_gone(released)
    }
}

struct Download {
    host: HostRange,
    copy: DeviceAddr,
    backing: Backing,
    /// What to copy, if pointers in it are still attached.
    pieces: Option<Pieces>,
}

/// What the table's change leaves to be done without its lock.
#[derive(Default)]
struct Leaving {
    patches: SmallVec<[(HostRange, Patch); 48]>,
    downloads: SmallVec<[Download; 32]>,
    deleted: PerClause<(HostRange, DeviceAddr)>,
    freed: SmallVec<[Storage; 32]>,
}

/// Lets go of `releases`, settles what the construct had marked as `moving`, and ends its work.
pub fn exit(
    mut work: Work,
    releases: &[Release],
    lifetime: Lifetime,
    moving: &[HostRange],
) -> Result {
    let (device, queue) = (work.device, work.queue);
    let mut leaving = Leaving::default();
    // Once the counts are lowered, another thread may free the data that this work still uses.
    let published = work.publish();
    let mut table = device.settled_table(
        Device::write_table,
        releases.iter().filter_map(Release::host),
    );
    moving
        .iter()
        .for_each(|&host| table.set_moving(host, false));
    let changed = leaving.change(&mut table, &work, releases, lifetime);
    drop(table);

    let finished = published
        .and(changed)
        .and_then(|()| leaving.refuse_replays_to_the_stack(&work, lifetime))
        .and_then(|()| leaving.copy(&mut work))
        .and_then(|()| work.finish());
    leaving.settle(device);
    let finished = finished?;
    leaving
        .deleted
        .iter()
        .for_each(|&(host, copy)| device.instant(queue, Action::Delete(host, copy)));
    leaving
        .freed
        .iter()
        .for_each(|storage| finished.release(storage, lifetime == Lifetime::Compute));
    if leaving.freed.is_empty() || finished.is_captured {
        Ok(())
    } else {
        device.pool.trim()
    }
}

impl Leaving {
    fn change(
        &mut self,
        table: &mut Table,
        work: &Work,
        releases: &[Release],
        lifetime: Lifetime,
    ) -> Result {
        let (mut unheld, mut counted) = (PerClause::new(), Vec::new());
        for release in releases {
            match *release {
                Release::Data(data) => {
                    let found = table.find_mut(data.host)?;
                    let Some(mapping) = found.filter(|mapping| lifetime.holds(data, mapping))
                    else {
                        continue;
                    };
                    if lifetime == Lifetime::Target {
                        if counted.contains(&mapping.host) && !data.finalize {
                            continue;
                        }
                        counted.push(mapping.host);
                    }
                    // OpenMP has one count, so it can take away what a construct holds.
                    if lifetime == Lifetime::Target && (data.finalize || mapping.dynamic == 0) {
                        mapping.structured = if data.finalize {
                            0
                        } else {
                            mapping.structured.saturating_sub(1)
                        };
                    }
                    let (count, drops_all) = (
                        lifetime.count(mapping),
                        data.finalize && lifetime.is_dynamic(),
                    );
                    *count = if drops_all {
                        0
                    } else {
                        count.saturating_sub(1)
                    };
                    if mapping.is_unheld() {
                        unheld.push(mapping.host);
                        // Other data in the same block may be released later, on another queue.
                        let backing = mapping.backing;
                        work.note_use(table, backing);
                    }
                }
                Release::Detach {
                    slot,
                    finalize,
                    is_implicit,
                } => {
                    self.patches.extend(
                        pointers::detach(table, slot, finalize, is_implicit)
                            .map(|patch| (slot, patch)),
                    );
                }
                Release::Storage(key) => self.freed.extend(table.release_storage(key)),
            }
        }
        // Only now is it known what goes, since two clauses may name the same data.
        for release in releases.iter().filter(|_| !unheld.is_empty()) {
            if let Release::Data(Data {
                host,
                copy_out: true,
                ..
            }) = *release
                && let Some(mapping) = table.find(host)?.filter(|mapping| mapping.is_unheld())
            {
                self.downloads.push(Download {
                    host,
                    copy: mapping.translate(host.start()),
                    backing: mapping.backing,
                    pieces: Pieces::around_pointers(table, mapping, host),
                });
                table.set_moving(host, true);
            }
        }
        for &host in &unheld {
            if !self
                .downloads
                .iter()
                .any(|download| host.contains(download.host))
            {
                self.remove(table, host);
            }
        }
        self.patches.retain(|&mut (slot, _)| {
            table
                .overlapping(slot)
                .map(|owner| work.note_use(table, owner.backing))
                .is_some()
        });
        self.patches
            .iter()
            .for_each(|&(slot, _)| table.set_moving(slot, true));
        Ok(())
    }

    fn remove(&mut self, table: &mut Table, host: HostRange) {
        if let Some((mapping, storage)) = table.remove(host.start()) {
            self.deleted.push((mapping.host, mapping.device));
            self.freed.extend(storage);
        }
    }

    /// GCC passes a region's scalars in temporaries, whose place is something else's by the replay.
    fn refuse_replays_to_the_stack(&self, work: &Work, lifetime: Lifetime) -> Result {
        if !work.is_captured() || lifetime != Lifetime::Compute {
            return Ok(());
        }
        let mut targets = self.downloads.iter().map(|download| download.host);
        targets
            .find(|&host| host.len() <= SCALAR_SIZE && stack::holds(host))
            .map_or(Ok(()), |host| Err(Error::CapturedScalar(host)))
    }

    fn copy(&self, work: &mut Work) -> Result {
        self.patches
            .iter()
            .try_for_each(|(_, patch)| patch.send(work))?;
        let is_small =
            |download: &Download| download.host.len() <= SMALL_ITEM && download.pieces.is_none();
        self.downloads
            .iter()
            .filter(|download| !is_small(download))
            .try_for_each(|alone| match &alone.pieces {
                Some(pieces) => pieces.download(work, alone.host, alone.copy),
                None => work.download(alone.host, alone.copy),
            })?;
        self.downloads
            .chunk_by(|one, next| is_small(one) && is_small(next) && one.backing == next.backing)
            .filter(|together| is_small(&together[0]))
            .try_for_each(|together| download_together(work, together))
    }

    /// Takes out the data that has been copied back, and lets other threads go on.
    fn settle(&mut self, device: &Device) {
        if self.downloads.is_empty() && self.patches.is_empty() {
            return;
        }
        let mut table = device.write_table();
        self.patches
            .iter()
            .for_each(|&(slot, _)| table.set_moving(slot, false));
        for index in 0..self.downloads.len() {
            let host = self.downloads[index].host;
            table.set_moving(host, false);
            if let Some(whole) = table
                .overlapping(host)
                .filter(|mapping| mapping.is_unheld())
                .map(|mapping| mapping.host)
            {
                self.remove(&mut table, whole);
            }
        }
    }
}

/// Fetches small items of one block in one copy, unless one must stay in its queue's order.
fn download_together(work: &mut Work, items: &[Download]) -> Result {
    let start = items.iter().map(|item| item.copy).min().unwrap_or_default();
    let len = items
        .iter()
        .map(|item| item.copy + item.host.len())
        .max()
        .unwrap_or_default()
        - start;
    let mut is_apart = len > items.len() * SMALL_ITEM * 4 || work.is_captured();
    if work.channel_id().is_some() {
        for item in items {
            is_apart |= work.device.backend.is_pinned(item.host)?;
        }
    }
    if is_apart {
        return items
            .iter()
            .try_for_each(|item| work.download(item.host, item.copy));
    }
    let mut bytes = GatheredBytes::new();
    bytes.resize(len, 0);
    work.download_bytes(&mut bytes, start)?;
    let mut writer = Writer::default();
    for item in items {
        writer.write(item.host, &bytes[item.copy - start..][..item.host.len()])?;
        let fetched = Transfer::of(item.host, item.copy);
        work.device.instant(work.queue, Action::Download(fetched));
    }
    Ok(())
}
