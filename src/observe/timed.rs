//! A launch or a copy, as the profile and the trace know it.

use super::{Action, Place, Record};
use crate::address::HostAddr;
use crate::ids::{DeviceId, Geometry, QueueId};

/// The kinds of work that take a device's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Activity {
    /// The region with this host function.
    Kernel(HostAddr),
    Upload,
    Download,
    ScalarUpload,
    ScalarDownload,
}

impl Activity {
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
pub struct TimedCall {
    pub(super) device: DeviceId,
    pub(super) queue: QueueId,
    /// Filled in only for work that is timed.
    pub(super) thread: u32,
    pub(super) place: Place,
    pub(super) activity: Activity,
    pub(super) geometry: Geometry,
    pub(super) bytes: usize,
    /// How many calls this one is timed for, itself included.
    pub(super) weight: u32,
}

impl TimedCall {
    #[inline]
    pub(super) fn of(record: &Record<'_>) -> Option<Self> {
        let none = Geometry::default();
        let (activity, geometry, bytes) = match record.event.action {
            Action::Launch(launch) => (Activity::Kernel(launch.region), launch.geometry, 0),
            Action::Upload(copy) if copy.array().is_some() => (Activity::Upload, none, copy.bytes),
            Action::Download(copy) if copy.array().is_some() => {
                (Activity::Download, none, copy.bytes)
            }
            Action::Upload(copy) => (Activity::ScalarUpload, none, copy.bytes),
            Action::Download(copy) => (Activity::ScalarDownload, none, copy.bytes),
            _ => return None,
        };
        Some(Self {
            device: record.event.device,
            queue: record.event.queue,
            thread: 0,
            place: record.place,
            activity,
            geometry,
            bytes,
            weight: 1,
        })
    }
}
