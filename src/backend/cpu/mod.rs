//! The host and the emulated devices: heap memory, and work done on the spot by the calling thread.

mod memory;
mod stream;

use std::alloc::{self, Layout};
use std::ffi::CStr;
use std::ops::Range;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

pub use self::memory::Loan;
use self::stream::CpuStream;
use super::{ALLOCATION_ALIGNMENT, Backend, Description, Kernel, LoadedModule, Stream, Twin};
use crate::address::{DeviceAddr, HostAddr, HostRange, PAGE_SIZE};
use crate::error::{Error, Result};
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
        memory::at(self.allocate(bytes)?, bytes)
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

    fn allocate(&self, bytes: usize) -> Result<DeviceAddr> {
        let mut heap = self.heap.lock();
        // Whole pages may be pinned, and must then share none with other data.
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
        // SAFETY: the bytes were just allocated, and `free` takes them out of the table.
        memory::add(
            unsafe { HostRange::new(HostAddr(start.0), layout.size()) }
                .expect("an allocation is a possible object"),
        );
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
        memory::remove(start);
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

    fn default_stream(&'static self) -> Box<dyn Stream> {
        Box::new(CpuStream)
    }

    fn create_stream(&'static self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(CpuStream))
    }

    fn load(&'static self, _: &Image) -> Result<Box<dyn LoadedModule>> {
        Ok(Box::new(HostCode::default()))
    }
}

/// An image as the CPU runs it: through the host functions, which name global variables directly.
#[derive(Default)]
struct HostCode {
    variables: Mutex<Vec<Loan>>,
}

impl LoadedModule for HostCode {
    fn variable(&self, variable: &Variable) -> Result<Twin> {
        self.variables.lock().push(Loan::new(variable.host));
        Ok(Twin::Copy(DeviceAddr(variable.host.start().0)))
    }

    fn kernel(&self, _: &CStr, _: Option<u32>) -> Result<Kernel> {
        Err(Error::NoKernel)
    }
}
