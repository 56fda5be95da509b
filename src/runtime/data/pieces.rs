//! Copies of which some bytes must stay as they are: attached pointers, and the gaps of a section.

use std::ops::Range;

use crate::address::{DeviceAddr, HostRange, POINTER_SIZE};
use crate::error::Result;
use crate::host::pages;
use crate::observe::{Action, Transfer};
use crate::runtime::table::{Mapping, Table};
use crate::runtime::work::Work;

/// A piece of this size is worth a copy of its own.
const LARGE_PIECE: usize = 64 << 10;
/// So many uploads cost less than waiting for the device's bytes.
const FEW_PIECES: usize = 16;

/// The bytes of a range that are to be copied, as distances from its start, in order.
#[derive(Clone, Default)]
pub struct Pieces(Vec<Range<usize>>);

impl FromIterator<Range<usize>> for Pieces {
    fn from_iter<T: IntoIterator<Item = Range<usize>>>(pieces: T) -> Self {
        Self(
            pieces
                .into_iter()
                .filter(|piece| !piece.is_empty())
                .collect(),
        )
    }
}

impl Pieces {
    /// `host` without its attached pointers, if it has any. Each side needs its own address in those.
    #[inline(always)]
    pub fn around_pointers(table: &Table, owner: &Mapping, host: HostRange) -> Option<Self> {
        owner
            .has_attachments
            .then(|| Self::between_attachments(table, host))?
    }

    fn between_attachments(table: &Table, host: HostRange) -> Option<Self> {
        let (start, mut from) = (host.start().0, 0);
        let slots = table
            .attachments_in(host)
            .map(|attachment| attachment.slot.0);
        let mut pieces: Self = slots
            .map(|slot| {
                let after = (slot + POINTER_SIZE - start).min(host.len());
                std::mem::replace(&mut from, after)..slot.saturating_sub(start)
            })
            .collect();
        pieces
            .0
            .extend((from < host.len()).then_some(from..host.len()));
        (from > 0).then_some(pieces)
    }

    /// Each piece.
    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().cloned()
    }

    fn go_apart(&self, work: &Work, host: HostRange) -> bool {
        work.is_captured() || self.0.len() <= (host.len() / LARGE_PIECE).max(1)
    }

    /// Copies these pieces of `host` to its `copy`.
    pub fn upload(&self, work: &mut Work, copy: DeviceAddr, host: HostRange) -> Result {
        if self.0.len() <= FEW_PIECES || self.go_apart(work, host) {
            return self.iter().try_for_each(|piece| {
                work.upload(copy + piece.start, host.part(piece.start, piece.len()))
            });
        }
        let mut bytes = vec![0; host.len()];
        work.download_bytes(&mut bytes, copy)?;
        for piece in self.iter() {
            host.part(piece.start, piece.len()).read(&mut bytes[piece]);
        }
        work.device
            .instant(work.queue, Action::Upload(Transfer::of(host, copy)));
        work.upload_bytes(copy, &bytes)
    }

    /// Fills these pieces of `host` from its `copy`.
    pub fn download(&self, work: &mut Work, host: HostRange, copy: DeviceAddr) -> Result {
        if self.go_apart(work, host) {
            return self.iter().try_for_each(|piece| {
                work.download(host.part(piece.start, piece.len()), copy + piece.start)
            });
        }
        let mut bytes = vec![0; host.len()];
        work.download_bytes(&mut bytes, copy)?;
        let is_protected = pages::is_protected(host);
        for piece in self.iter() {
            let (to, bytes) = (host.part(piece.start, piece.len()), &bytes[piece]);
            if is_protected {
                pages::write_changes(to, bytes)?;
            } else {
                to.write(bytes);
            }
        }
        work.device
            .instant(work.queue, Action::Download(Transfer::of(host, copy)));
        Ok(())
    }
}
