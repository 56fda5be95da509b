//! The host and the emulated devices: heap memory, and work done on the spot by the calling thread.

use std::alloc::{self, Layout};
use std::ffi::CStr;
use std::ops::Range;
use std::ptr;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{
    ALLOCATION_ALIGNMENT, After, Backend, BindMode, Code, Description, Handle, Kernel, Module,
    PAGE_SIZE, Progress, Stream, Twin,
};
use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::error::{Error, Result};
use crate::host::pages;
use crate::ids::Geometry;
use crate::image::{Image, Variable};

/// A device whose memory is the heap.
pub struct Cpu {
    /// The memory of an emulated device. The host has no memory of its own.
    capacity: Option<usize>,
    heap: Mutex<Heap>,
}

#[derive(Default)]
struct Heap {
    blocks: FxHashMap<DeviceAddr, Layout>,
    used: usize,
}

impl Cpu {
    /// The host, which shares the program's memory.
    pub fn host() -> Self {
        Self {
            capacity: None,
            heap: Mutex::default(),
        }
    }

    /// A stand-in for a GPU with `capacity` bytes of memory.
    pub fn emulated(capacity: usize) -> Self {
        Self {
            capacity: Some(capacity),
            heap: Mutex::default(),
        }
    }

    /// Allocates memory for the program to use as its own.
    pub fn allocate_range(&self, bytes: usize) -> Result<HostRange> {
        let start = HostAddr(self.allocate(bytes)?.0);
        // SAFETY: the bytes were just allocated, and stay so until the program frees them.
        unsafe { HostRange::new(start, bytes) }.ok_or(Error::OutOfMemory(bytes))
    }
}

impl Backend for Cpu {
    fn describe(&self) -> Result<Description> {
        Ok(Description {
            name: if self.capacity.is_some() {
                "emulated device"
            } else {
                "host"
            }
            .to_owned(),
            vendor: "acc-rs",
            driver: concat!("acc-rs ", env!("CARGO_PKG_VERSION")).to_owned(),
            memory: self.capacity.unwrap_or(0),
            compute_capability: None,
        })
    }

    fn free_memory(&self) -> Result<usize> {
        Ok(self
            .capacity
            .map_or(0, |capacity| capacity - self.heap.lock().used))
    }

    fn start(&self) -> Result {
        Ok(())
    }

    fn stop(&self) -> Result {
        Ok(())
    }

    fn bind_thread(&self, _: BindMode) -> Result {
        Ok(())
    }

    fn cuda_handles(&self) -> Option<(&i32, Handle)> {
        None
    }

    fn allocate(&self, bytes: usize) -> Result<DeviceAddr> {
        let mut heap = self.heap.lock();
        let alignment = if bytes.is_multiple_of(PAGE_SIZE) {
            PAGE_SIZE
        } else {
            ALLOCATION_ALIGNMENT
        };
        let layout = Layout::from_size_align(bytes.max(1), alignment)
            .ok()
            .filter(|layout| {
                self.capacity
                    .is_none_or(|all| layout.size() <= all - heap.used)
            })
            .ok_or(Error::OutOfMemory(bytes))?;
        // SAFETY: the layout's size is not zero.
        let start = DeviceAddr::of(unsafe { alloc::alloc(layout) });
        if start.is_null() {
            return Err(Error::OutOfMemory(bytes));
        }
        heap.blocks.insert(start, layout);
        heap.used += layout.size();
        Ok(start)
    }

    fn free(&self, start: DeviceAddr) -> Result {
        let mut heap = self.heap.lock();
        let layout = heap
            .blocks
            .remove(&start)
            .ok_or(Error::NotAllocated(start))?;
        heap.used -= layout.size();
        // SAFETY: `allocate` made this block with this layout, and it has just left the table.
        unsafe { alloc::dealloc(start.as_ptr().cast(), layout) };
        Ok(())
    }

    fn device_allocation(&self, _: DeviceAddr) -> Result<Option<Range<usize>>> {
        Ok(self.capacity.is_none().then_some(0..usize::MAX))
    }

    fn pin(&self, _: HostRange) -> Result<bool> {
        Ok(false)
    }

    fn unpin(&self, _: HostAddr) -> Result {
        Ok(())
    }

    fn is_pinned(&self, _: HostRange) -> Result<bool> {
        Ok(false)
    }

    fn default_stream(&'static self) -> Box<dyn Stream> {
        Box::new(OnTheSpot)
    }

    fn create_stream(&'static self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(OnTheSpot))
    }

    fn borrow_stream(&'static self, _: Handle) -> Result<Option<Box<dyn Stream>>> {
        Ok(None)
    }

    fn wait_for_all(&self) -> Result {
        Ok(())
    }

    fn load(&'static self, _: &Image) -> Result<Box<dyn Module>> {
        Ok(Box::new(HostCode))
    }
}

/// A stream that has done each piece of work by the time it is queued.
struct OnTheSpot;

/// Copies between places that may be the same: a `declare` variable is its own twin.
fn move_bytes(to: *mut u8, from: *const u8, bytes: usize) -> Result {
    // SAFETY: each end is a `HostRange`, a slice, or device memory whose bounds the runtime checked.
    unsafe { ptr::copy(from, to, bytes) };
    Ok(())
}

impl Stream for OnTheSpot {
    fn handle(&self) -> Handle {
        Handle::default()
    }

    fn upload(&self, to: DeviceAddr, from: HostRange) -> Result {
        move_bytes(to.as_ptr().cast(), from.start().as_ptr().cast(), from.len())
    }

    fn upload_bytes(&self, to: DeviceAddr, bytes: &[u8]) -> Result {
        move_bytes(to.as_ptr().cast(), bytes.as_ptr(), bytes.len())
    }

    fn download(&self, to: HostRange, from: DeviceAddr, after: After) -> Result<Progress> {
        if pages::is_protected(to) {
            let mut bytes = vec![0; to.len()];
            self.download_bytes(&mut bytes, from, after)?;
            pages::write_changes(to, &bytes)?;
        } else {
            move_bytes(to.start().as_ptr().cast(), from.as_ptr().cast(), to.len())?;
        }
        Ok(Progress::Drained)
    }

    fn download_bytes(&self, bytes: &mut [u8], from: DeviceAddr, _: After) -> Result {
        move_bytes(bytes.as_mut_ptr(), from.as_ptr().cast(), bytes.len())
    }

    fn copy(&self, _: &dyn Backend, to: DeviceAddr, from: DeviceAddr, bytes: usize) -> Result {
        move_bytes(to.as_ptr().cast(), from.as_ptr().cast(), bytes)
    }

    fn launch(&self, code: Code<'_>, _: Geometry, arguments: DeviceAddr) -> Result {
        code.region.run(HostAddr(arguments.0));
        Ok(())
    }

    fn wait(&self) -> Result {
        Ok(())
    }

    fn is_idle(&self) -> Result<bool> {
        Ok(true)
    }

    fn mark(&self) -> Result<Handle> {
        Ok(Handle::default())
    }

    fn marker(&self) -> Handle {
        Handle::default()
    }

    fn is_marker_reached(&self) -> Result<bool> {
        Ok(true)
    }

    fn wait_for_marker(&self, _: Handle) -> Result {
        Ok(())
    }
}

/// An image as the CPU runs it: through the host functions, which name global variables directly.
struct HostCode;

impl Module for HostCode {
    fn variable(&self, variable: &Variable) -> Result<Twin> {
        Ok(Twin::Copy(DeviceAddr(variable.host.start().0)))
    }

    fn kernel(&self, _: &CStr, _: Option<u32>) -> Result<Kernel> {
        Err(Error::NoKernel)
    }
}
