//! A GPU as the runtime sees it.

use std::ffi::{CStr, c_int};
use std::ops::Range;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use cudarc::driver::sys::{CU_MEMHOSTREGISTER_PORTABLE, CUresult};

use super::copy_team::STARTED_GPUS;
use super::driver::call;
use super::event::CudaEvent;
use super::module::CudaModule;
use super::stream::CudaStream;
use super::{Gpu, capture, parts, pinned, refuse_after_fork, scalars};
use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::backend::{Backend, BindMode, Description, Handle, LoadedModule, Stream};
use crate::error::{Error, Result};
use crate::image::Image;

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
    fn bind_thread(&self, mode: BindMode) -> Result {
        self.context.bind(mode)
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
            let is_reached = CudaEvent(marker).is_reached(self.driver)?;
            if is_reached || is_last_look {
                return Ok(is_reached);
            }
        }
    }

    fn load(&'static self, image: &Image) -> Result<Box<dyn LoadedModule>> {
        Ok(Box::new(CudaModule::load(self, image)?))
    }
}
