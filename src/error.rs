//! Everything that can go wrong. Each message says what was asked; `runtime::advice` adds the rest.

use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::config::ConfigError;
use crate::ids::Geometry;

/// The result of every runtime function.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// A failure that ends the program.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum Error {
    #[error(transparent)]
    Config(#[from] &'static ConfigError),
    #[error(
        "this program was built by NVIDIA's compilers, whose directives call their own runtime"
    )]
    ForeignCompiler,
    #[error(
        "only libgomp serves OpenMP's shared memory, reverse offload and indirect calls, and {0}"
    )]
    OpenMpApart(&'static str),
    #[error(
        "{what} {value:#x} is unknown: the program may come from a GCC newer than this library"
    )]
    UnknownToUs { what: &'static str, value: u32 },

    #[error("device type {0} does not exist")]
    UnknownDeviceType(i32),
    #[error("a device of type {name} does not exist here, because {reason}")]
    NoDeviceOfType { name: &'static str, reason: String },
    #[error("the CUDA driver is installed but does not work: {0}")]
    BrokenDriver(&'static str),
    #[error("{name} device {number} does not exist: there {}", numbered(*.count))]
    NoSuchDevice {
        name: &'static str,
        number: i64,
        count: u32,
    },
    #[error("{0} is not a valid queue: use a number from 0, acc_async_noval or acc_async_sync")]
    BadQueue(i32),
    #[error("the stream belongs to another device or context")]
    ForeignStream,
    #[error(
        "a captured region copies back the local scalar {0}, which may be gone when the graph is replayed"
    )]
    CapturedScalar(HostRange),
    #[error(
        "a captured region starts by reading a 64-bit stride or offset that is present on the device"
    )]
    CapturedStride,

    #[error("{0} is a null pointer")]
    NullPointer(&'static str),
    #[error("{bytes} bytes at {start} cannot be an object: the size is negative or too large")]
    ImpossibleSize { start: HostAddr, bytes: usize },
    #[error("{what} is {value}, but must be at least {least}")]
    TooFew {
        what: &'static str,
        value: isize,
        least: isize,
    },
    #[error("the array section is not contiguous")]
    NotContiguous,
    #[error("a scalar pointer reaches this routine as a copy: use the attach or detach clause")]
    ScalarPointer,
    #[error("host data {0} is not present")]
    NotPresent(HostRange),
    #[error("the target of the pointer {0} is not present")]
    TargetNotPresent(String),
    #[error(
        "the target of the pointer {0} is not present, and its loops do not show how much of it to copy: give it a data clause with a length, such as copy(p[0:n])"
    )]
    NoExtent(String),
    #[error("host data {0} is only partly present")]
    PartlyPresent(HostRange),
    #[error("host data {0} is already present")]
    AlreadyPresent(HostRange),
    #[error("member {0} is not present together with the other members of its structure")]
    SplitStructure(HostRange),
    #[error(
        "GCC has dropped a declare variable from this update, and it is unclear whether and which way to copy {0}"
    )]
    UnknownUpdate(HostRange),
    #[error("device memory at {device} is already mapped, to host data {host}")]
    DeviceMemoryMapped { device: DeviceAddr, host: HostRange },
    #[error("host address {0} is not the start of data that acc_map_data mapped")]
    NotMappedByProgram(HostAddr),
    #[error("host data {0} is in use by a data or compute construct")]
    InUse(HostRange),
    #[error("the host shares the program's memory, so it cannot map data to another address")]
    SharedMemory,
    #[error("device address {0} is not one that acc_malloc returned, or was freed already")]
    NotAllocated(DeviceAddr),
    #[error("{bytes} bytes at device address {start} do not lie inside one allocation")]
    OutOfBounds { start: DeviceAddr, bytes: usize },
    #[error("host address {0} is not one that acc_malloc_host returned, or was freed already")]
    NotHostAllocation(HostAddr),
    #[error("address {0} is device memory, where host memory is expected")]
    NotHostMemory(HostAddr),
    #[error("host data {0} is read-only, and the device's copy of it has other values")]
    ReadOnly(HostRange),
    #[error("out of memory: {0} bytes were asked for")]
    OutOfMemory(usize),

    #[error("this region has no GPU code")]
    NoKernel,
    #[error("the driver could not compile the program's GPU code:\n{0}")]
    Compile(String),
    #[error("the simulator could not load the program's GPU code: {0}")]
    NotSimulated(String),
    #[error("kernel {kernel} cannot run {} workers of {} lanes: the most is {most_workers}",
            .geometry.workers, .geometry.vector_length)]
    TooManyWorkers {
        kernel: String,
        geometry: Geometry,
        most_workers: u32,
    },
    #[error("kernel {0} has more than 32 lanes, and calls a routine that GCC compiled for 32")]
    TooManyLanes(String),
    #[error("kernel {0} reduces a 128-bit integer across lanes, and GCC has it lose the high bits")]
    WideReduction(String),
    #[error(
        "variable {name} has {on_device} bytes on the device, but is paired with {host}: GCC's two tables of declare variables disagree"
    )]
    VariableMismatch {
        name: String,
        on_device: usize,
        host: HostRange,
    },
    #[error("the driver refused a kernel {what} of {bytes} bytes: {reason}")]
    LimitRefused {
        what: &'static str,
        bytes: usize,
        reason: String,
    },
    #[error("a kernel failed: {0}")]
    KernelFailed(String),

    #[error("{call} failed: {reason}")]
    Driver { call: &'static str, reason: String },
    #[error("the CUDA driver has shut down, as the process is exiting")]
    DriverGone,
    #[error("the device's CUDA context was reset or destroyed, and its data with it")]
    ContextLost,
    #[error("a queued download may not have arrived: {0}")]
    DownloadLost(Box<Self>),
    #[error("this process was forked after CUDA had started, and CUDA does not survive a fork")]
    Forked,
}

fn numbered(count: u32) -> String {
    match count {
        1 => "is one, numbered 0".to_owned(),
        _ => format!("are {count}, numbered from 0"),
    }
}

impl Error {
    /// Whether the device's memory and streams no longer exist, so that nothing is left to release.
    pub fn is_device_gone(&self) -> bool {
        matches!(self, Self::DriverGone | Self::ContextLost | Self::Forked)
    }

    /// The specification's class for this error.
    pub fn code(&self) -> ErrorCode {
        match self {
            Self::Config(_)
            | Self::OpenMpApart(_)
            | Self::UnknownUpdate(_)
            | Self::ForeignCompiler
            | Self::UnknownToUs { .. } => ErrorCode::Other,
            Self::UnknownDeviceType(_) | Self::NoDeviceOfType { .. } => {
                ErrorCode::DeviceTypeUnavailable
            }
            Self::NoSuchDevice { .. } => ErrorCode::DeviceUnavailable,
            Self::BadQueue(_) => ErrorCode::InvalidAsync,
            Self::NullPointer(_) => ErrorCode::InvalidNullPointer,
            Self::NotContiguous | Self::ScalarPointer | Self::ImpossibleSize { .. } => {
                ErrorCode::InvalidDataSection
            }
            Self::NotPresent(_) | Self::TargetNotPresent(_) | Self::NoExtent(_) => {
                ErrorCode::NotPresent
            }
            Self::PartlyPresent(_) | Self::SplitStructure(_) => ErrorCode::PartlyPresent,
            Self::AlreadyPresent(_) | Self::DeviceMemoryMapped { .. } | Self::InUse(_) => {
                ErrorCode::Present
            }
            Self::ForeignStream
            | Self::CapturedScalar(_)
            | Self::CapturedStride
            | Self::TooFew { .. }
            | Self::NotMappedByProgram(_)
            | Self::SharedMemory
            | Self::NotAllocated(_)
            | Self::OutOfBounds { .. }
            | Self::NotHostMemory(_)
            | Self::ReadOnly(_)
            | Self::NotHostAllocation(_) => ErrorCode::InvalidArgument,
            Self::OutOfMemory(_) => ErrorCode::OutOfMemory,
            Self::NoKernel => ErrorCode::WrongDeviceType,
            Self::BrokenDriver(_)
            | Self::Compile(_)
            | Self::NotSimulated(_)
            | Self::VariableMismatch { .. }
            | Self::LimitRefused { .. } => ErrorCode::DeviceInit,
            Self::TooManyLanes(_)
            | Self::WideReduction(_)
            | Self::TooManyWorkers { .. }
            | Self::KernelFailed(_) => ErrorCode::Execution,
            Self::Driver { .. }
            | Self::DownloadLost(_)
            | Self::DriverGone
            | Self::ContextLost
            | Self::Forked => ErrorCode::System,
        }
    }
}

/// For calls that only release or wait: with the device gone, there is nothing left to do.
pub fn unless_device_gone(result: Result) -> Result {
    match result {
        Err(error) if error.is_device_gone() => Ok(()),
        other => other,
    }
}

/// The specification's `acc_error_t`, with its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorCode {
    /// No other class fits.
    Other = 1,
    /// The system or the driver failed.
    System = 2,
    /// A region failed on its device.
    Execution = 3,
    /// A device could not be started.
    DeviceInit = 4,
    /// A device could not be shut down.
    DeviceShutdown = 5,
    /// There is no device of that number.
    DeviceUnavailable = 6,
    /// There is no device of that type.
    DeviceTypeUnavailable = 7,
    /// The region was not compiled for the current type of device.
    WrongDeviceType = 8,
    /// The device has too little free memory.
    OutOfMemory = 9,
    /// Data that must be present is not.
    NotPresent = 10,
    /// Data overlaps a mapping without lying inside it.
    PartlyPresent = 11,
    /// Data that must be absent is present.
    Present = 12,
    /// An argument has no meaning.
    InvalidArgument = 13,
    /// An `async` or `wait` argument names no queue.
    InvalidAsync = 14,
    /// A pointer is null and the size is not zero.
    InvalidNullPointer = 15,
    /// An array section has impossible bounds.
    InvalidDataSection = 16,
}
