//! A CUDA stream: the default one, one of ours, or one that the program lent.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering;

use cudarc::driver::sys::{CUcontext, CUfunction, CUstream};

use super::Gpu;
use super::capture::{self, Relaxed};
use super::driver::call;
use super::event::{CudaEvent, LazyEvent};
use super::kernel;
use super::parts::{self, Part, Search};
use super::transfer::{Outbox, Route, SMALL_COPY, range_of};
use crate::address::{DeviceAddr, HostRange};
use crate::backend::{After, Backend, Code, Handle, Parameters, Progress, Stream};
use crate::error::{Error, Result};
use crate::host::pages;
use crate::ids::Geometry;

/// The shared memory from which a team serves OpenMP's low-latency allocators.
const LOW_LATENCY_BYTES: u32 = 8 << 10;

/// Whose a stream is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Driver,
    Runtime,
    Program,
}

/// A stream of one GPU.
pub struct CudaStream {
    gpu: &'static Gpu,
    handle: Handle,
    owner: Owner,
    /// The default stream needs none: the driver orders it with the others.
    marker: Option<CudaEvent>,
    /// Stands in for the marker during a capture, after which an event cannot be waited for.
    captured_marker: LazyEvent,
    outbox: Outbox,
    /// Set in the stand-in through which one call adds to a graph.
    recording: Option<Relaxed>,
}

impl CudaStream {
    /// CUDA's legacy default stream.
    pub fn default_of(gpu: &'static Gpu) -> Self {
        Self::new(gpu, Handle::default(), Owner::Driver)
    }

    fn new(gpu: &'static Gpu, handle: Handle, owner: Owner) -> Self {
        Self {
            gpu,
            handle,
            owner,
            marker: None,
            captured_marker: LazyEvent::default(),
            outbox: Outbox::default(),
            recording: None,
        }
    }

    /// A new blocking stream, which is thereby ordered with the default one.
    pub fn create(gpu: &'static Gpu) -> Result<Self> {
        let _entered = gpu.context.enter()?;
        let mut stream = ptr::null_mut();
        // SAFETY: the argument is a place for the result.
        unsafe { call!(gpu.driver, cuStreamCreate(&mut stream, 0)) }?;
        Self::with_marker(gpu, Handle(stream as usize), Owner::Runtime)
    }

    /// A stream of the program's, which must belong to this GPU's context.
    pub fn borrow(gpu: &'static Gpu, handle: Handle) -> Result<Self> {
        let _entered = gpu.context.enter()?;
        let mut context = ptr::null_mut();
        // SAFETY: the program vouches that the handle is a stream.
        unsafe {
            call!(
                gpu.driver,
                cuStreamGetCtx(handle.0 as CUstream, &mut context)
            )
        }?;
        if context != gpu.context.handle() {
            return Err(Error::ForeignStream);
        }
        gpu.shares_streams.store(true, Ordering::Relaxed);
        Self::with_marker(gpu, handle, Owner::Program)
    }

    fn with_marker(gpu: &'static Gpu, handle: Handle, owner: Owner) -> Result<Self> {
        let mut stream = Self::new(gpu, handle, owner);
        stream.marker = Some(CudaEvent::create(gpu.driver)?);
        Ok(stream)
    }

    /// Only the program starts a capture, but one spreads to every stream that waits for it.
    #[inline(always)]
    fn is_captured(&self) -> Result<bool> {
        if self.owner == Owner::Driver || !self.gpu.shares_streams.load(Ordering::Relaxed) {
            return Ok(false);
        }
        let _entered = self.gpu.context.enter()?;
        capture::is_under_way(self.gpu.driver, self.raw())
    }

    /// Looking at each page costs nearly as much as the copy, so it is done only where work that is
    /// still queued could be filling pinned memory.
    fn search_for(&self, route: &Route<'_>, source: HostRange) -> Result<Search> {
        let is_thorough = self.gpu.may_be_filling_pinned_memory()
            && (source.len() <= SMALL_COPY || self.recording.is_some() || !route.is_idle()?);
        Ok(if is_thorough {
            Search::Pages
        } else {
            Search::End
        })
    }

    fn raw(&self) -> CUstream {
        self.handle.0 as CUstream
    }

    fn route(&self) -> Route<'_> {
        Route {
            driver: self.gpu.driver,
            staging: &self.gpu.staging,
            stream: self.raw(),
            outbox: &self.outbox,
        }
    }

    /// Runs `work` with the GPU's context current, and times it if an event is waiting for that.
    #[inline(always)]
    fn in_context<T>(&self, work: impl FnOnce(Route<'_>) -> Result<T>) -> Result<T> {
        let _entered = self.gpu.context.enter()?;
        if self.recording.is_some() {
            return work(self.route());
        }
        self.gpu
            .stopwatch
            .timed(&self.gpu.context, self.raw(), || work(self.route()))
    }

    fn upload_pageable(
        route: &Route<'_>,
        to: DeviceAddr,
        from: HostRange,
        will_wait: bool,
    ) -> Result {
        if from.len() <= SMALL_COPY {
            route.upload_small(to, from)
        } else {
            route.upload_large(to, from, will_wait)
        }
    }

    fn download_pageable(
        &self,
        route: &Route<'_>,
        to: HostRange,
        from: DeviceAddr,
        after: After,
    ) -> Result {
        // On a queue, a kernel could wait for room behind other queues' kernels, and a copy does not.
        let by_kernel = after == After::ItsRegion && self.owner == Owner::Driver;
        if to.len() <= SMALL_COPY {
            route.download_small(to, from, by_kernel)
        } else {
            route.download_large(to, from)
        }
    }

    /// Waits for our work and gives the handles back, without touching a stream that is not ours.
    fn close(&mut self) -> Result {
        let driver = self.gpu.driver;
        let _entered = self.gpu.context.enter()?;
        if let Some(marker) = self.marker {
            if self.owner == Owner::Runtime {
                marker.record(driver, self.raw())?;
                // SAFETY: we created the stream, and this is its last use.
                unsafe { call!(driver, cuStreamDestroy_v2(self.raw())) }?;
            }
            marker.wait(driver)?;
            marker.destroy(driver)?;
        }
        self.gpu.staging.empty_outbox(&mut self.outbox);
        self.captured_marker.clear(Some(driver))
    }
}

impl Drop for CudaStream {
    fn drop(&mut self) {
        // What a lost or failed context held went with it, and its next use reports why.
        let _ = self.close();
    }
}

impl Stream for CudaStream {
    fn handle(&self) -> Handle {
        self.gpu.shares_streams.store(true, Ordering::Relaxed);
        self.handle
    }

    #[inline]
    fn recorder(&self) -> Result<Option<Box<dyn Stream>>> {
        if !self.is_captured()? {
            return Ok(None);
        }
        let mut recorder = Self::new(self.gpu, self.handle, Owner::Program);
        recorder.recording = Some(Relaxed::new(self.gpu.driver)?);
        Ok(Some(Box::new(recorder)))
    }

    fn upload(&self, to: DeviceAddr, from: HostRange) -> Result {
        self.in_context(|route| {
            let search = self.search_for(&route, from)?;
            parts::for_each(route.driver, from, search, |offset, part| match part {
                Part::Pageable(from) if self.recording.is_none() => {
                    Self::upload_pageable(&route, to + offset, from, self.owner == Owner::Driver)
                }
                Part::Pinned(from) | Part::Pageable(from) => route.send(to + offset, from),
            })
        })
    }

    fn upload_bytes(&self, to: DeviceAddr, bytes: &[u8]) -> Result {
        if self.recording.is_some() {
            let mut kept = self.gpu.captured_bytes.lock();
            kept.push(bytes.into());
            // SAFETY: the bytes stay as they are until the GPU stops, which ends its graphs' use.
            let from = unsafe { range_of(kept[kept.len() - 1].as_ptr(), bytes.len()) };
            return self.in_context(|route| route.send(to, from));
        }
        // SAFETY: a copy that nobody will wait for has read its source when it returns.
        let from = unsafe { range_of(bytes.as_ptr(), bytes.len()) };
        self.in_context(|route| Self::upload_pageable(&route, to, from, false))
    }

    fn download(&self, to: HostRange, from: DeviceAddr, after: After) -> Result<Progress> {
        let mut progress = Progress::Queued;
        self.in_context(|route| {
            parts::for_each(route.driver, to, Search::End, |offset, part| match part {
                Part::Pageable(to) if self.recording.is_none() => {
                    progress = Progress::Drained;
                    self.download_pageable(&route, to, from + offset, after)
                }
                Part::Pageable(to) if pages::is_read_only(to) => Ok(()),
                Part::Pinned(to) | Part::Pageable(to) => {
                    progress = Progress::Queued;
                    self.gpu.has_queued_downloads.store(true, Ordering::Relaxed);
                    route.fetch(to, from + offset)
                }
            })
        })?;
        Ok(progress)
    }

    fn download_bytes(&self, bytes: &mut [u8], from: DeviceAddr, after: After) -> Result {
        // SAFETY: the slice is mutable, and has been filled when the copy returns.
        let to = unsafe { range_of(bytes.as_mut_ptr(), bytes.len()) };
        self.in_context(|route| self.download_pageable(&route, to, from, after))
    }

    fn copy(&self, target: &dyn Backend, to: DeviceAddr, from: DeviceAddr, bytes: usize) -> Result {
        let (to, from, here) = (to.0 as u64, from.0 as u64, self.gpu.context.handle());
        let (&peer, there) = target.cuda_handles().expect("both devices are of one type");
        let there = there.0 as CUcontext;
        self.in_context(|route| {
            if there == here {
                // SAFETY: the runtime checked both ranges.
                return unsafe {
                    call!(
                        route.driver,
                        cuMemcpyDtoDAsync_v2(to, from, bytes, route.stream)
                    )
                };
            }
            self.gpu.reach_peer(peer, there)?;
            // SAFETY: the runtime checked both ranges, each on its own device.
            unsafe {
                call!(
                    route.driver,
                    cuMemcpyPeerAsync(to, there, from, here, bytes, route.stream)
                )
            }
        })
    }

    unsafe fn launch(
        &self,
        code: Code<'_>,
        geometry: Geometry,
        mut arguments: DeviceAddr,
    ) -> Result {
        let function = code.kernel.0 as CUfunction;
        let mut parameters = [(&raw mut arguments).cast::<c_void>(); 3];
        let mut shared_bytes = 0;
        match &code.parameters {
            Parameters::Values(values) => parameters[1] = values.as_ptr().cast_mut().cast(),
            Parameters::Stacks(start, size) => {
                parameters[1] = ptr::from_ref(start).cast_mut().cast();
                parameters[2] = ptr::from_ref(size).cast_mut().cast();
                shared_bytes = LOW_LATENCY_BYTES;
            }
        }
        // SAFETY: the caller's promise. A kernel takes the address, and then what `code` says, or nothing.
        self.in_context(|Route { driver, stream, .. }| unsafe {
            kernel::launch(
                driver,
                function,
                (geometry, shared_bytes),
                stream,
                parameters.as_mut_ptr(),
            )
        })
    }

    fn wait(&self) -> Result {
        if self.recording.is_some() {
            return Ok(());
        }
        let _entered = self.gpu.context.enter()?;
        self.route().wait()
    }

    fn is_idle(&self) -> Result<bool> {
        Ok(!self.is_captured()? && self.in_context(|route| route.is_idle())?)
    }

    fn mark(&self) -> Result<Handle> {
        let Some(mut marker) = self.marker else {
            return Ok(Handle::default());
        };
        let _entered = self.gpu.context.enter()?;
        if self.is_captured()? {
            marker = self.captured_marker.get(self.gpu.driver)?;
        }
        marker.record(self.gpu.driver, self.raw())?;
        Ok(marker.0)
    }

    fn marker(&self) -> Handle {
        self.marker.map_or(Handle::default(), |marker| marker.0)
    }

    fn is_marker_reached(&self) -> Result<bool> {
        self.marker.map_or(Ok(true), |marker| {
            self.in_context(|route| marker.is_reached(route.driver))
        })
    }

    fn wait_for_marker(&self, marker: Handle) -> Result {
        self.in_context(|route| CudaEvent(marker).hold_back(route.driver, route.stream))
    }
}
