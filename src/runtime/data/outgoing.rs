//! The uploads of one construct, with its small items and arguments gathered into one copy.

use super::pointers::Patch;
use crate::address::{DeviceAddr, HostRange};
use crate::error::Result;
use crate::observe::{Action, Transfer};
use crate::runtime::arguments::{Arguments, GatheredBytes};
use crate::runtime::clause::{Data, PerClause};
use crate::runtime::table::StorageKey;
use crate::runtime::work::Work;

/// The block in which a construct's small items lie side by side.
#[derive(Clone, Copy)]
pub struct Packet {
    /// Its first byte.
    pub start: DeviceAddr,
    /// The end of its last item.
    pub end: DeviceAddr,
    /// The block's name in the table.
    pub key: StorageKey,
}

/// Data whose copy is to get its first contents.
#[derive(Clone, Copy)]
pub struct Fill {
    /// The clause.
    pub data: Data,
    /// Where the copy is.
    pub copy: DeviceAddr,
}

/// What a construct sends.
#[derive(Default)]
pub struct Outgoing {
    /// Its packet, if it has small items.
    pub packet: Option<Packet>,
    /// Its data.
    pub fills: PerClause<Fill>,
    /// Its pointers, which overwrite parts of the data.
    pub patches: PerClause<Patch>,
}

impl Outgoing {
    /// Whether `host` is already to be sent.
    pub fn fills_all_of(&self, host: HostRange) -> bool {
        self.fills
            .iter()
            .rev()
            .any(|fill| fill.data.host.contains(host))
    }

    /// Queues it all, with a compute construct's `arguments` at their place in the packet.
    pub fn send(
        &mut self,
        work: &mut Work,
        arguments: Option<(DeviceAddr, Arguments<'_>)>,
    ) -> Result {
        if let Some(packet) = self.packet {
            self.send_packet(work, packet, arguments)?;
        }
        self.fills
            .iter()
            .try_for_each(|fill| work.upload(fill.copy, fill.data.host))?;
        self.patches.iter().try_for_each(|patch| patch.send(work))
    }

    /// Sends the packet, and leaves in the lists only what it could not carry.
    fn send_packet(
        &mut self,
        work: &mut Work,
        packet: Packet,
        arguments: Option<(DeviceAddr, Arguments<'_>)>,
    ) -> Result {
        let mut bytes = GatheredBytes::new();
        bytes.resize(packet.end - packet.start, 0);
        let offset_of = |address: DeviceAddr| {
            (packet.start..packet.end)
                .contains(&address)
                .then(|| address - packet.start)
        };
        if let Some((base, arguments)) = arguments {
            arguments.write(base, &mut bytes[base - packet.start..]);
        }
        let (mut kept, mut carries_all) = (0, true);
        for index in 0..self.fills.len() {
            let fill @ Fill { data, copy } = self.fills[index];
            match offset_of(copy) {
                Some(offset) if work.can_read_now(data)? => {
                    data.host.read(&mut bytes[offset..][..data.host.len()]);
                    if !data.is_descriptor {
                        let item = Transfer::of(data.host, copy);
                        work.device.instant(work.queue, Action::Upload(item));
                    }
                }
                offset => {
                    carries_all &= offset.is_none();
                    self.fills[kept] = fill;
                    kept += 1;
                }
            }
        }
        self.fills.truncate(kept);
        if carries_all {
            self.patches.retain(|patch| {
                offset_of(patch.start())
                    .map(|offset| patch.write(&mut bytes[offset..]))
                    .is_none()
            });
        }
        work.upload_bytes(packet.start, &bytes)
    }
}
