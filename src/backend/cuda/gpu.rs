//! What is kept for one GPU, which its streams and modules share.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};

use cudarc::driver::sys::{CUcontext, CUdevice, CUdevice_attribute, CUlimit};
use parking_lot::Mutex;

use super::context::Context;
use super::driver::{Driver, call};
use super::event::LazyEvent;
use super::stopwatch::Stopwatch;
use super::transfer::Staging;
use crate::backend::Handle;
use crate::config::settings;
use crate::error::{Error, Result};

/// One GPU.
pub struct Gpu {
    pub(super) driver: &'static Driver,
    pub(super) device: CUdevice,
    pub(super) context: Context,
    pub(super) staging: Staging,
    pub(super) stopwatch: Stopwatch,
    /// The contexts that a direct path was sought to, with their numbers: a restart keeps the handle.
    pub(super) peers: Mutex<Vec<(Handle, u64)>>,
    /// Recorded behind the work of all streams at once.
    pub(super) marker: LazyEvent,
    /// The program has the handle of some queue's stream, and may capture it or queue copies there.
    pub(super) shares_streams: AtomicBool,
    /// A download has been queued that reaches pinned memory only later.
    pub(super) has_queued_downloads: AtomicBool,
    /// The sources of the uploads that graphs repeat.
    pub(super) captured_bytes: Mutex<Vec<Box<[u8]>>>,
}

impl Gpu {
    pub(super) fn new(driver: &'static Driver, ordinal: c_int) -> Result<Self> {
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

    pub(super) fn attribute(&self, attribute: CUdevice_attribute) -> Result<u32> {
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

    pub(super) fn compute_capability(&self) -> Result<u32> {
        Ok(
            10 * self
                .attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
                + self
                    .attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        )
    }

    /// Whether a queue may hold a copy to pinned memory, whose target must then not be read early.
    #[inline]
    pub(super) fn may_be_filling_pinned_memory(&self) -> bool {
        self.shares_streams.load(Ordering::Relaxed)
            || self.has_queued_downloads.load(Ordering::Relaxed)
    }

    /// Opens the direct path to another GPU if there is one. Without it the driver goes through the host.
    pub(super) fn reach_peer(&self, peer: CUdevice, context: CUcontext) -> Result {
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

    pub(super) fn set_limits(&self) -> Result {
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
