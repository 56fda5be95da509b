//! What the runtime tells its observers.

use crate::address::{DeviceAddr, HostAddr, HostRange, SCALAR_SIZE};
use crate::ids::{DeviceId, Geometry, QueueId};

/// One thing that the runtime does, on behalf of [`Call::current`](super::Call::current).
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    /// The device concerned.
    pub device: DeviceId,
    /// The queue that the work is placed on.
    pub queue: QueueId,
    /// What is done.
    pub action: Action<'a>,
}

/// The directive or routine that data is moved for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Construct {
    /// `parallel`, `kernels` or `serial`, which GCC does not tell apart.
    Compute,
    /// `data`.
    Data,
    /// `host_data`.
    HostData,
    /// `declare`.
    Declare,
    /// `enter data`, or a routine such as `acc_copyin`.
    EnterData,
    /// `exit data`, or a routine such as `acc_delete`.
    ExitData,
}

/// The kinds of event. Those down to `Allocate` have a start and an end; the rest are instants.
///
/// An `Upload` or `Download` that comes as an instant is one item of a gathered copy.
#[derive(Clone, Copy, Debug)]
pub enum Action<'a> {
    /// A device starts.
    Init,
    /// A device is shut down.
    Shutdown,
    /// The driver compiles and loads an image.
    Load,
    /// A whole compute construct, named by its host function.
    Compute(HostAddr),
    /// A construct's clauses are applied on the way in.
    EnterData(Construct),
    /// A construct's clauses are applied on the way out.
    ExitData(Construct),
    /// An `update` directive or routine.
    Update,
    /// The event's queue, or the thread if it has none, waits for a queue or for all of them.
    Wait(Option<QueueId>),
    /// A region is placed on its queue, or run on the spot by a device that has no kernels.
    Launch(Launch<'a>),
    /// Bytes are sent to the device.
    Upload(Transfer),
    /// Bytes are fetched from the device.
    Download(Transfer),
    /// The pool asks the driver for this many bytes.
    Allocate(usize),
    /// Device memory is taken from the pool.
    Alloc(DeviceAddr, usize),
    /// Device memory goes back to the pool.
    Free(DeviceAddr, usize),
    /// Host data becomes present.
    Create(HostRange, DeviceAddr),
    /// Host data stops being present.
    Delete(HostRange, DeviceAddr),
    /// A region is about to be given the device's copy of this data. Emitted only for the checker.
    Use(HostRange),
    /// A pointer or descriptor is brought up to date on the device. Emitted only for the checker.
    Attach(HostRange),
}

/// A region as it is launched.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// The region's host function.
    pub region: HostAddr,
    /// The kernel's name in its image, where the device runs one.
    pub kernel: Option<&'a str>,
    /// Its shape.
    pub geometry: Geometry,
}

/// One copy between the host and a device.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// The program's data, or `None` for scalars, descriptors, pointers and arguments sent as one.
    pub host: Option<HostAddr>,
    /// The device's end of the copy.
    pub device: DeviceAddr,
    /// Its size.
    pub bytes: usize,
}

impl Transfer {
    /// A copy of the program's `host` to or from `device`.
    pub fn of(host: HostRange, device: DeviceAddr) -> Self {
        Self {
            host: Some(host.start()),
            device,
            bytes: host.len(),
        }
    }

    /// The address of the array that is copied, or `None` for scalars and their like.
    pub fn array(&self) -> Option<HostAddr> {
        self.host.filter(|_| self.bytes > SCALAR_SIZE)
    }
}
