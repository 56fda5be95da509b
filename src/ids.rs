//! The names of devices, queues and launch shapes, shared by every layer.

use std::fmt;

use crate::protocol::OWN_QUEUE;

/// The types of device that a program can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DeviceType {
    /// The CPU.
    Host,
    /// An NVIDIA GPU, or an emulated or simulated device in its place.
    Nvidia,
}

impl DeviceType {
    /// What `ACC_DEVICE_TYPE` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Nvidia => "nvidia",
        }
    }
}

/// What stands behind a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DeviceKind {
    /// The CPU, sharing the program's memory.
    Host,
    /// An NVIDIA GPU.
    Cuda,
    /// The CPU with memory of its own, in the place of a GPU.
    Emulated,
    /// The simulator, which runs a GPU's code on the CPU.
    Simulated,
}

impl DeviceKind {
    /// Whether it runs a region's kernel, and not its host function.
    pub fn runs_kernels(self) -> bool {
        matches!(self, Self::Cuda | Self::Simulated)
    }
}

/// One device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeviceId {
    /// What stands behind it.
    pub kind: DeviceKind,
    /// Its number among the devices of that kind, from 0.
    pub number: u32,
}

impl DeviceId {
    /// The one host device.
    pub const HOST: Self = Self {
        kind: DeviceKind::Host,
        number: 0,
    };
}

impl fmt::Display for DeviceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            DeviceKind::Host => f.write_str("the host"),
            DeviceKind::Cuda => write!(f, "GPU {}", self.number),
            DeviceKind::Emulated => write!(f, "emulated device {}", self.number),
            DeviceKind::Simulated => write!(f, "simulated device {}", self.number),
        }
    }
}

/// Where a piece of work is placed on its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum QueueId {
    /// No queue: the call returns once the work is done.
    Sync,
    /// The queue of `async` with no argument, until a thread names another. It is not queue 0.
    Unnumbered,
    /// A queue that the program names.
    Numbered(u32),
}

impl fmt::Display for QueueId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sync => f.write_str("no queue"),
            Self::Unnumbered => f.write_str("the default queue"),
            Self::Numbered(OWN_QUEUE) => f.write_str("the queue for kernels regions"),
            Self::Numbered(number) => write!(f, "queue {number}"),
        }
    }
}

/// The shape of a launch. Until one is chosen, 0 leaves a dimension open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Geometry {
    /// CUDA's blocks.
    pub gangs: u32,
    /// The rows of a block.
    pub workers: u32,
    /// The threads of a row.
    pub vector_length: u32,
}

impl Geometry {
    /// One gang of one thread.
    pub const ONE_THREAD: Self = Self {
        gangs: 1,
        workers: 1,
        vector_length: 1,
    };

    /// The threads of one gang, unless that is left open.
    pub fn gang_size(self) -> Option<u32> {
        self.workers
            .checked_mul(self.vector_length)
            .filter(|&threads| threads != 0)
    }
}

impl fmt::Display for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}x{}", self.gangs, self.workers, self.vector_length)
    }
}
