//! What the runtime needs of a device, and the devices that provide it.
//!
//! A backend knows memory, streams and kernels, and none of OpenACC's rules. No device address
//! that it is given lets a copy reach the program's memory unchecked.

mod cpu;
pub mod cuda;
mod globals;
mod simulated;

use std::ffi::{CStr, c_void};
use std::ops::Range;
use std::ptr;

pub use cpu::{Cpu, Loan};
pub use simulated::Simulator;

use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::error::{Error, Result};
use crate::ids::Geometry;
use crate::image::{Image, Region, Variable};
use acc_ptx::{KernelFacts, PACKED_BLOCK, Packing};

/// Every allocation of a backend starts at a multiple of this.
pub const ALLOCATION_ALIGNMENT: usize = 256;

/// One device. Only `describe` and `free_memory` may be called while it is stopped.
///
/// The provided methods suit a device that has no driver.
pub trait Backend: Send + Sync {
    /// What the device is. Starts nothing.
    fn describe(&self) -> Result<Description>;
    /// The bytes that could be allocated now.
    fn free_memory(&self) -> Result<usize>;

    /// Makes the device ready for work.
    fn start(&self) -> Result {
        Ok(())
    }
    /// Lets go of what `start` and later work took, except allocations, streams and modules.
    fn stop(&self) -> Result {
        Ok(())
    }
    /// Lets the program's own CUDA calls on this thread reach the device.
    fn bind_thread(&self, _mode: BindMode) -> Result {
        Ok(())
    }
    /// The CUDA device and context, where there are such.
    fn cuda_handles(&self) -> Option<(&i32, Handle)> {
        None
    }

    /// Allocates device memory.
    fn allocate(&self, bytes: usize) -> Result<DeviceAddr>;
    /// Frees a whole allocation, which no queued work still uses.
    fn free(&self, start: DeviceAddr) -> Result;
    /// The allocation around `address`, which the program may have made by other means.
    fn device_allocation(&self, address: DeviceAddr) -> Result<Option<Range<usize>>>;
    /// Fills device memory that no queued work uses, even while a stream is being captured.
    fn write_now(&self, _to: DeviceAddr, _bytes: &[u8]) -> Result {
        unreachable!("only a device whose streams have recorders is asked")
    }
    /// Tells a device that checks its kernels of a new copy, which nothing has written yet.
    fn note_new_copy(&self, _host: HostRange, _copy: DeviceAddr) {}

    /// Makes host memory fit for copies that overlap with the program, and says whether it could.
    fn pin(&self, host: HostRange) -> Result<bool>;
    /// Undoes `pin`.
    fn unpin(&self, start: HostAddr) -> Result;
    /// Whether copies reach some of this small item in stream order, rather than during the call.
    fn is_pinned(&self, _host: HostRange) -> Result<bool> {
        Ok(false)
    }

    /// The stream of synchronous work, which is ordered with all that `create_stream` makes.
    fn default_stream(&'static self) -> Box<dyn Stream>;
    /// Makes a stream.
    fn create_stream(&'static self) -> Result<Box<dyn Stream>>;
    /// Uses a stream of the program's, if this device has such. It is never destroyed.
    fn borrow_stream(&'static self, _handle: Handle) -> Result<Option<Box<dyn Stream>>> {
        Ok(None)
    }
    /// Waits for every stream of the device, without touching any.
    fn wait_for_all(&self) -> Result {
        Ok(())
    }
    /// Puts a marker behind the work of every stream, without touching any, if the device can.
    fn mark_all(&self) -> Result<Option<Handle>> {
        Ok(None)
    }
    /// Whether every stream is done, as far as the device can tell without touching any.
    fn is_all_idle(&'static self) -> Result<bool> {
        Ok(true)
    }

    /// Compiles and loads an image.
    fn load(&'static self, image: &Image) -> Result<Box<dyn LoadedModule>>;
}

/// Work that a device does in order. The provided methods suit one that does it as it is queued.
pub trait Stream: Send + Sync {
    /// The CUDA stream, or null.
    fn handle(&self) -> Handle {
        Handle::default()
    }
    /// While the program captures the stream into a graph, a stand-in for one call's work.
    ///
    /// Each replay of the graph does that work, so its copies reach the program's memory only then.
    fn recorder(&self) -> Result<Option<Box<dyn Stream>>> {
        Ok(None)
    }

    /// Queues a copy to the device. Pageable memory has been read on return, or on the default
    /// stream once that is waited for.
    fn upload(&self, to: DeviceAddr, from: HostRange) -> Result;
    /// Queues a copy of `bytes`, which have been read on return.
    fn upload_bytes(&self, to: DeviceAddr, bytes: &[u8]) -> Result;
    /// Queues a copy from the device. Pageable memory has been filled on return. Pages that refuse
    /// writes are left alone where they hold the right bytes already.
    fn download(&self, to: HostRange, from: DeviceAddr, after: After) -> Result<Progress>;
    /// Fills `bytes` from the device, after the work queued so far.
    fn download_bytes(&self, bytes: &mut [u8], from: DeviceAddr, after: After) -> Result;
    /// Queues a copy from this device to `target`, which may be the same one.
    fn copy(&self, target: &dyn Backend, to: DeviceAddr, from: DeviceAddr, bytes: usize) -> Result;
    /// Queues a region, given the device address of its array of addresses.
    ///
    /// # Safety
    /// That array and the parameters must be what the region was compiled to take, since it follows
    /// their addresses unchecked.
    unsafe fn launch(&self, code: Code<'_>, geometry: Geometry, arguments: DeviceAddr) -> Result;

    /// Waits for all that is queued.
    fn wait(&self) -> Result {
        Ok(())
    }
    /// Whether all that is queued is done.
    fn is_idle(&self) -> Result<bool> {
        Ok(true)
    }
    /// Moves the stream's one marker behind all that is queued, and gives it. It outlives a borrowed stream.
    fn mark(&self) -> Result<Handle> {
        Ok(Handle::default())
    }
    /// The marker, for another stream to wait for.
    fn marker(&self) -> Handle {
        Handle::default()
    }
    /// Whether the work before the marker is done.
    fn is_marker_reached(&self) -> Result<bool> {
        Ok(true)
    }
    /// Makes later work wait for a marker, as it stands now, of any stream of this kind of device.
    fn wait_for_marker(&self, _marker: Handle) -> Result {
        Ok(())
    }
}

/// A loaded image. Dropping it unloads it.
pub trait LoadedModule: Send + Sync {
    /// Where a `declare` variable lives on the device.
    fn variable(&self, variable: &Variable) -> Result<Twin>;
    /// Looks a kernel up. Where `gang_size` is open, its gangs are taken to be the largest possible.
    fn kernel(&self, name: &CStr, gang_size: Option<u32>) -> Result<Kernel>;
}

/// A driver's name for something: a context, a stream, an event or a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Handle(usize);

impl Handle {
    /// A handle that comes from outside the backends.
    ///
    /// # Safety
    /// It must be what the backend that gets it takes it for.
    pub unsafe fn new(handle: *mut c_void) -> Self {
        Self(handle.expose_provenance())
    }

    /// The handle as C sees it.
    pub fn as_ptr(self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.0)
    }
}

/// The fixed facts of a device.
#[derive(Clone, Debug)]
pub struct Description {
    /// Its model.
    pub name: String,
    /// Its maker.
    pub vendor: &'static str,
    /// Its driver and the version.
    pub driver: String,
    /// Its memory in bytes; 0 where that is the host's.
    pub memory: usize,
    /// Ten times the major version plus the minor one, for a GPU.
    pub compute_capability: Option<u32>,
}

/// How far `bind_thread` goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindMode {
    /// The program chose this device, so its context replaces any other.
    Always,
    /// A context that is current stays so.
    IfUnbound,
}

/// What a download follows on its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum After {
    /// The region whose data it is, which may still be running.
    ItsRegion,
    /// Any other work, or none.
    Anything,
}

/// How far a stream has come when a call returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Work may remain.
    Queued,
    /// All that was queued is done.
    Drained,
}

/// The device's side of a `declare` variable.
#[derive(Clone, Copy, Debug)]
pub enum Twin {
    /// A copy of the variable.
    Copy(DeviceAddr),
    /// A pointer, to be aimed at the copy once there is one.
    Pointer(DeviceAddr),
}

impl Twin {
    /// The twin of `variable`, which an image has at `address`, with a size of `bytes`.
    fn of(variable: &Variable, address: DeviceAddr, bytes: usize) -> Result<Self> {
        if variable.linked {
            Ok(Self::Pointer(address))
        } else if bytes == variable.host.len() {
            Ok(Self::Copy(address))
        } else {
            Err(Error::VariableMismatch {
                name: variable.name.to_string_lossy().into_owned(),
                on_device: bytes,
                host: variable.host,
            })
        }
    }
}

/// What a launch runs.
#[derive(Clone, Copy, Debug)]
pub struct Code<'a> {
    /// The region's host function.
    pub region: Region,
    /// Its kernel, or null on a device that has none.
    pub kernel: Handle,
    /// What the kernel takes after the address of its arguments.
    pub parameters: Parameters<'a>,
}

/// The further parameters of a kernel.
#[derive(Clone, Copy, Debug)]
pub enum Parameters<'a> {
    /// An OpenACC kernel's scalars, if the optimiser gave it a parameter for those.
    Values(&'a [u8]),
    /// The memory in which each of an OpenMP kernel's threads has a stack, and the size of one.
    Stacks(DeviceAddr, usize),
}

/// The threads of a kernel's full block, unless those are open, and the gangs in it.
fn full_block(packing: Packing, gang_size: Option<u32>) -> (Option<u32>, u32) {
    match packing {
        Packing::Blocks => (gang_size, 1),
        Packing::Warps => (Some(PACKED_BLOCK), PACKED_BLOCK / 32),
        Packing::Threads => (Some(PACKED_BLOCK), PACKED_BLOCK),
    }
}

/// A kernel that is ready to launch, and what bounds its geometry.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// The driver's function.
    pub handle: Handle,
    /// The most threads that a gang can have.
    pub most_threads: u32,
    /// The multiprocessors of the device.
    pub processors: u32,
    /// The gangs that run at once on each.
    pub gangs_per_processor: u32,
    /// What the optimiser learnt of it.
    pub facts: KernelFacts,
}
