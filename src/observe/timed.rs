//! A launch or a copy, as the profile and the trace know it.

use super::{Action, Place, Record};
use crate::address::HostAddr;
use crate::ids::{DeviceId, Geometry, QueueId};

/// The kinds of work that take a device's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Work {
    /// The region with this host function.
    Kernel(HostAddr),
    Upload,
    Download,
    ScalarUpload,
    ScalarDownload,
}

impl Work {
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Kernel(_) => "kernel",
            Self::Upload => "upload",
            Self::Download => "download",
            Self::ScalarUpload => "scalars up",
            Self::ScalarDownload => "scalars down",
        }
    }
}

/// A launch or a copy whose time is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    pub(super) device: DeviceId,
    pub(super) queue: QueueId,
    /// Filled in only for work that is timed.
    pub(super) thread: u32,
    pub(super) place: Place,
    pub(super) work: Work,
    pub(super) geometry: Geometry,
    pub(super) bytes: usize,
    /// How many calls this one is timed for, itself included.
    pub(super) weight: u32,
}

impl Ticket {
    #[inline]
    pub(super) fn of(record: &Record<'_>) -> Option<Self> {
        let none = Geometry::default();
        let (work, geometry, bytes) = match record.event.action {
            Action::Launch(launch) => (Work::Kernel(launch.region), launch.geometry, 0),
            Action::Upload(copy) if copy.array().is_some() => (Work::Upload, none, copy.bytes),
            Action::Download(copy) if copy.array().is_some() => (Work::Download, none, copy.bytes),
            Action::Upload(copy) => (Work::ScalarUpload, none, copy.bytes),
            Action::Download(copy) => (Work::ScalarDownload, none, copy.bytes),
            _ => return None,
        };
        Some(Self {
            device: record.event.device,
            queue: record.event.queue,
            thread: 0,
            place: record.place,
            work,
            geometry,
            bytes,
            weight: 1,
        })
    }
}
