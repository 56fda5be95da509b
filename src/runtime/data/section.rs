//! Array sections with gaps. The device's copy spans the gaps, but only the elements ever come back.

use super::pieces::Pieces;
use super::{Lifetime, managed, update};
use crate::address::HostRange;
use crate::error::{Error, Result};
use crate::ids::QueueId;
use crate::observe::Action;
use crate::runtime::Device;
use crate::runtime::clause::{Data, Direction, IfAbsent};
use crate::runtime::work::Work;
use crate::strides::Strides;

/// Elements at regular distances.
#[derive(Clone)]
pub struct Section {
    /// From its lowest byte to its highest.
    pub host: HostRange,
    strides: Strides,
}

impl From<HostRange> for Section {
    fn from(host: HostRange) -> Self {
        Self::new(host, host.len(), [])
    }
}

impl Section {
    /// `dimensions` are each one's stride in bytes and its extent, the fastest first.
    pub fn new(
        host: HostRange,
        element_size: usize,
        dimensions: impl IntoIterator<Item = (usize, usize)>,
    ) -> Self {
        Self {
            host,
            strides: Strides::new(element_size, dimensions),
        }
    }

    pub(super) fn has_gaps(&self) -> bool {
        self.strides.has_gaps()
    }

    fn pieces(&self) -> Pieces {
        self.strides.runs().collect()
    }

    pub(super) fn update(&self, device: &'static Device, data: Data, queue: QueueId) -> Result {
        device.span(queue, Action::Update, || {
            let mut work = Work::begin(device, queue)?;
            if !managed::update(&mut work, &data) {
                match update::transfer(
                    &mut work,
                    self.host,
                    Some(self.pieces()),
                    data.direction(),
                    true,
                ) {
                    Err(Error::NotPresent(_)) if data.if_absent == IfAbsent::Skip => {}
                    done => done?,
                }
            }
            work.finish().map(drop)
        })
    }

    /// Downloads the elements, if the release that comes next will end their mapping.
    pub(super) fn download_if_last(
        &self,
        device: &'static Device,
        lifetime: Lifetime,
        finalizes: bool,
        queue: QueueId,
    ) -> Result {
        let is_last = device.read_table().find(self.host)?.is_some_and(|mapping| {
            match lifetime.is_dynamic() {
                true => mapping.structured == 0 && (finalizes || mapping.dynamic == 1),
                false => mapping.structured == 1 && mapping.dynamic == 0,
            }
        });
        if !is_last {
            return Ok(());
        }
        let mut work = Work::begin(device, queue)?;
        update::transfer(
            &mut work,
            self.host,
            Some(self.pieces()),
            Direction::ToHost,
            true,
        )?;
        work.finish().map(drop)
    }
}
