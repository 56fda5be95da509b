//! NVIDIA GPUs, through the CUDA driver.

mod capture;
mod compile;
mod context;
mod copy_team;
mod driver;
mod event;
mod fetcher;
mod kernel;
mod link;
pub mod managed;
mod module;
mod parts;
mod pinned;
mod process;
mod scalars;
mod stopwatch;
mod stream;
mod transfer;

use std::ffi::{CStr, c_int};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use cudarc::driver::sys::{
    CU_MEMHOSTREGISTER_PORTABLE, CUcontext, CUdevice, CUdevice_attribute, CUlimit, CUresult,
};
use parking_lot::Mutex;

use self::context::Context;
use self::copy_team::STARTED_GPUS;
pub use self::driver::NoGpu;
use self::driver::{Driver, call};
use self::event::{Event, LazyEvent};
use self::module::CudaModule;
pub(super) use self::module::{CLOCK_TICK, CONSTRUCTORS, DESTRUCTORS, DEVICE_NUMBERS};
pub use self::process::{refuse_after_fork, refuse_after_fork_during_start};
use self::stopwatch::Stopwatch;
use self::stream::CudaStream;
use self::transfer::Staging;
use super::{Backend, Binding, Description, Handle, Module, Stream};
use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::config::settings;
use crate::error::{Error, Result};
use crate::image::Image;

/// One GPU.
pub struct Gpu {
    driver: &'static Driver,
    device: CUdevice,
    context: Context,
    staging: Staging,
    stopwatch: Stopwatch,
    /// The contexts that a direct path was sought to, with their numbers: a restart keeps the handle.
    peers: Mutex<Vec<(Handle, u64)>>,
    /// Recorded behind the work of all streams at once.
    marker: LazyEvent,
    /// The program has the handle of some queue's stream, and may capture it or queue copies there.
    shares_streams: AtomicBool,
    /// A download has been queued that reaches pinned memory only later.
    has_queued_downloads: AtomicBool,
    /// The sources of the uploads that graphs repeat.
    captured_bytes: Mutex<Vec<Box<[u8]>>>,
}

/// Loads the driver and lists its GPUs, creating no context.
pub fn discover() -> std::result::Result<Vec<Gpu>, NoGpu> {
    process::watch(|| {
        let (driver, mut count) = (Driver::load()?, 0);
        // SAFETY: the argument is a place for the result.
        unsafe { call!(driver, cuDeviceGetCount(&mut count)) }?;
        if count == 0 {
            return Err(NoGpu::none_found());
        }
        (0..count)
            .map(|ordinal| Ok(Gpu::new(driver, ordinal)?))
            .collect()
    })
}

/// The number of the GPU whose context the program has made current on this thread.
#[inline]
pub fn programs_gpu() -> Result<Option<u32>> {
    let device = Driver::loaded().map_or(Ok(None), context::programs_device)?;
    // A `CUdevice` is the device's ordinal.
    Ok(device.map(|device| device as u32))
}

impl Gpu {
    fn new(driver: &'static Driver, ordinal: c_int) -> Result<Self> {
        let mut device = 0;
        // SAFETY: the argument is a place for the result.
        unsafe { call!(driver, cuDeviceGet(&mut device, ordinal)) }?;
        Ok(Self {
            driver,
            device,
            context: Context::new(driver, device),
            staging: Staging::new(settings().buffer_size),
            stopwatch: Stopwatch::default(),
            peers: Mutex::default(),
            marker: LazyEvent::default(),
            shares_streams: AtomicBool::new(false),
            has_queued_downloads: AtomicBool::new(false),
            captured_bytes: Mutex::default(),
        })
    }

    fn attribute(&self, attribute: CUdevice_attribute) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the argument is a place for the result.
        unsafe {
            call!(
                self.driver,
                cuDeviceGetAttribute(&mut value, attribute, self.device)
            )
        }?;
        Ok(value as u32)
    }

    fn compute_capability(&self) -> Result<u32> {
        Ok(
            10 * self
                .attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
                + self
                    .attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        )
    }

    /// Whether a queue may hold a copy to pinned memory, whose target must then not be read early.
    #[inline]
    fn may_be_filling_pinned_memory(&self) -> bool {
        self.shares_streams.load(Ordering::Relaxed)
            || self.has_queued_downloads.load(Ordering::Relaxed)
    }

    /// Opens the direct path to another GPU if there is one. Without it the driver goes through the host.
    fn reach_peer(&self, peer: CUdevice, context: CUcontext) -> Result {
        let known_as = (Handle(context as usize), self.context.id_of(context)?);
        let mut peers = self.peers.lock();
        if peers.contains(&known_as) {
            return Ok(());
        }
        peers.push(known_as);
        let mut reachable = 0;
        // SAFETY: the handles are the driver's, and `reachable` is a place for the result.
        unsafe {
            call!(
                self.driver,
                cuDeviceCanAccessPeer(&mut reachable, self.device, peer)
            )?;
            if reachable != 0 {
                // The program may have opened it already, or used up the GPU's peers; the copy works anyway.
                let _ = (self.driver.cuCtxEnablePeerAccess)(context, 0);
            }
        }
        Ok(())
    }

    fn set_limits(&self) -> Result {
        let _entered = self.context.enter()?;
        let limits = [
            ("stack", CUlimit::CU_LIMIT_STACK_SIZE, settings().stack_size),
            (
                "heap",
                CUlimit::CU_LIMIT_MALLOC_HEAP_SIZE,
                settings().heap_size,
            ),
        ];
        for (what, limit, bytes) in limits {
            let Some(bytes) = bytes else { continue };
            let mut present = 0;
            // SAFETY: the argument is a place for the result.
            unsafe { call!(self.driver, cuCtxGetLimit(&mut present, limit)) }?;
            // The context may have outlived an `acc_shutdown`, and a used heap cannot be set again.
            if present == bytes {
                continue;
            }
            // SAFETY: takes no pointer.
            unsafe { call!(self.driver, cuCtxSetLimit(limit, bytes)) }.map_err(
                |error| match error {
                    Error::Driver { reason, .. } => Error::LimitRefused {
                        what,
                        bytes,
                        reason,
                    },
                    other => other,
                },
            )?;
        }
        Ok(())
    }
}

impl Backend for Gpu {
    fn describe(&self) -> Result<Description> {
        refuse_after_fork()?;
        let (mut name, mut version, mut memory) = ([0u8; 256], 0, 0);
        // SAFETY: the arguments are places for the results, and the name's last byte stays zero.
        unsafe {
            call!(
                self.driver,
                cuDeviceGetName(
                    name.as_mut_ptr().cast(),
                    name.len() as c_int - 1,
                    self.device
                )
            )?;
            call!(self.driver, cuDriverGetVersion(&mut version))?;
            call!(self.driver, cuDeviceTotalMem_v2(&mut memory, self.device))?;
        }
        Ok(Description {
            name: CStr::from_bytes_until_nul(&name)
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            vendor: "Nvidia",
            driver: format!("CUDA Driver {}.{}", version / 1000, version % 1000 / 10),
            memory,
            compute_capability: Some(self.compute_capability()?),
        })
    }

    fn free_memory(&self) -> Result<usize> {
        let (mut free, mut total) = (0, 0);
        self.context.visit(|| {
            // SAFETY: the arguments are places for the results.
            unsafe { call!(self.driver, cuMemGetInfo_v2(&mut free, &mut total)) }
        })?;
        Ok(free)
    }

    fn start(&self) -> Result {
        self.context.acquire()?;
        STARTED_GPUS.fetch_add(1, Ordering::Relaxed);
        self.set_limits()
    }

    fn stop(&self) -> Result {
        STARTED_GPUS.fetch_sub(1, Ordering::Relaxed);
        self.peers.lock().clear();
        let entered = self.context.enter();
        let driver = entered.is_ok().then_some(self.driver);
        self.stopwatch.clear(driver);
        self.captured_bytes.lock().clear();
        let unpinned = self.staging.clear(driver).and(self.marker.clear(driver));
        drop(entered);
        self.context.release().and(unpinned)
    }

    #[inline]
    fn bind_thread(&self, binding: Binding) -> Result {
        self.context.bind(binding)
    }

    fn cuda_handles(&self) -> Option<(&i32, Handle)> {
        Some((&self.device, Handle(self.context.handle() as usize)))
    }

    fn allocate(&self, bytes: usize) -> Result<DeviceAddr> {
        let _entered = self.context.enter()?;
        let mut start = 0;
        // SAFETY: the argument is a place for the result.
        let status = unsafe { (self.driver.cuMemAlloc_v2)(&mut start, bytes) };
        if status.is(CUresult::CUDA_ERROR_OUT_OF_MEMORY) {
            return Err(Error::OutOfMemory(bytes));
        }
        status
            .check(self.driver, "cuMemAlloc_v2")
            .map(|()| DeviceAddr(start as usize))
    }

    fn free(&self, start: DeviceAddr) -> Result {
        let _entered = self.context.enter()?;
        // SAFETY: the driver checks that this is one of its allocations.
        unsafe { call!(self.driver, cuMemFree_v2(start.0 as u64)) }
    }

    fn device_allocation(&self, address: DeviceAddr) -> Result<Option<Range<usize>>> {
        let _entered = self.context.enter()?;
        parts::allocation_at(self.driver, address.0)
    }

    fn write_now(&self, to: DeviceAddr, bytes: &[u8]) -> Result {
        let _entered = self.context.enter()?;
        capture::write_now(self.driver, to, bytes)
    }

    fn pin(&self, host: HostRange) -> Result<bool> {
        let _entered = self.context.enter()?;
        if parts::has_pinned_end(self.driver, host)? {
            return Ok(false);
        }
        // SAFETY: the range is the program's memory.
        let status = unsafe {
            (self.driver.cuMemHostRegister_v2)(
                host.start().as_ptr(),
                host.len(),
                CU_MEMHOSTREGISTER_PORTABLE,
            )
        };
        if pinned::is_refusal_to_pin(status) {
            return Ok(false);
        }
        status
            .check(self.driver, "cuMemHostRegister_v2")
            .map(|()| true)
    }

    fn unpin(&self, start: HostAddr) -> Result {
        let _entered = self.context.enter()?;
        // SAFETY: the driver checks that it pinned memory at this address.
        unsafe { call!(self.driver, cuMemHostUnregister(start.as_ptr())) }
    }

    fn is_pinned(&self, host: HostRange) -> Result<bool> {
        let ask = || parts::has_pinned_end(self.driver, host);
        if self.may_be_filling_pinned_memory() {
            ask()
        } else {
            scalars::ask_once(host, ask)
        }
    }

    fn default_stream(&'static self) -> Box<dyn Stream> {
        Box::new(CudaStream::default_of(self))
    }

    fn create_stream(&'static self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(CudaStream::create(self)?))
    }

    fn borrow_stream(&'static self, handle: Handle) -> Result<Option<Box<dyn Stream>>> {
        Ok(Some(Box::new(CudaStream::borrow(self, handle)?)))
    }

    fn wait_for_all(&self) -> Result {
        let _entered = self.context.enter()?;
        // SAFETY: takes no argument.
        unsafe { call!(self.driver, cuCtxSynchronize()) }
    }

    fn mark_all(&self) -> Result<Option<Handle>> {
        let _entered = self.context.enter()?;
        let Some(record) = self.driver.cuCtxRecordEvent else {
            return Ok(None);
        };
        let marker = self.marker.get(self.driver)?.0;
        // SAFETY: both handles are the driver's.
        unsafe { record(self.context.handle(), marker.as_ptr().cast()) }
            .check(self.driver, "cuCtxRecordEvent")?;
        Ok(Some(marker))
    }

    fn is_all_idle(&'static self) -> Result<bool> {
        /// An event that has nothing to wait for is reached well within this.
        const LATENCY: Duration = Duration::from_micros(200);
        let Some(marker) = self.mark_all()? else {
            return CudaStream::default_of(self).is_idle();
        };
        let (_entered, deadline) = (self.context.enter()?, Instant::now() + LATENCY);
        loop {
            let is_last_look = Instant::now() >= deadline;
            let is_reached = Event(marker).is_reached(self.driver)?;
            if is_reached || is_last_look {
                return Ok(is_reached);
            }
        }
    }

    fn load(&'static self, image: &Image) -> Result<Box<dyn Module>> {
        Ok(Box::new(CudaModule::load(self, image)?))
    }
}
