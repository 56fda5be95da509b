//! CUDA events, as points in a stream that can be waited for. The context must be current.

use std::ptr;

use cudarc::driver::sys::{CUevent, CUevent_flags, CUstream};
use parking_lot::Mutex;

use super::driver::{Driver, call};
use crate::backend::Handle;
use crate::error::Result;

/// An event. Until it is first recorded, it counts as reached.
#[derive(Clone, Copy)]
pub struct CudaEvent(pub Handle);

impl CudaEvent {
    /// Makes an event that keeps no time, in the current context.
    pub fn create(driver: &Driver) -> Result<Self> {
        Self::with_flags(driver, CUevent_flags::CU_EVENT_DISABLE_TIMING)
    }

    /// Makes an event that notes when it is reached, in the current context.
    pub fn create_timed(driver: &Driver) -> Result<Self> {
        Self::with_flags(driver, CUevent_flags::CU_EVENT_DEFAULT)
    }

    fn with_flags(driver: &Driver, flags: CUevent_flags) -> Result<Self> {
        let mut event = ptr::null_mut();
        // SAFETY: the argument is a place for the result.
        unsafe { call!(driver, cuEventCreate(&mut event, flags as u32)) }?;
        Ok(Self(Handle(event as usize)))
    }

    fn raw(self) -> CUevent {
        self.0.0 as CUevent
    }

    /// Places the event behind all that `stream` holds.
    pub fn record(self, driver: &Driver, stream: CUstream) -> Result {
        // SAFETY: both handles are the driver's.
        unsafe { call!(driver, cuEventRecord(self.raw(), stream)) }
    }

    /// Whether the work before the event is done.
    pub fn is_reached(self, driver: &Driver) -> Result<bool> {
        // SAFETY: the handle is the driver's.
        unsafe { (driver.cuEventQuery)(self.raw()) }.check_ready(driver, "cuEventQuery")
    }

    /// Waits for the work before the event.
    pub fn wait(self, driver: &Driver) -> Result {
        // SAFETY: the handle is the driver's.
        unsafe { call!(driver, cuEventSynchronize(self.raw())) }
    }

    /// Makes later work on `stream` wait for the work before the event.
    pub fn hold_back(self, driver: &Driver, stream: CUstream) -> Result {
        // SAFETY: both handles are the driver's.
        unsafe { call!(driver, cuStreamWaitEvent(stream, self.raw(), 0)) }
    }

    /// How much later than `other` the event was reached. Both must be timed, and reached.
    pub fn seconds_since(self, driver: &Driver, other: Self) -> Result<f64> {
        let mut milliseconds = 0.0;
        // SAFETY: both handles are the driver's, and the first argument is a place for the result.
        unsafe {
            call!(
                driver,
                cuEventElapsedTime(&mut milliseconds, other.raw(), self.raw())
            )
        }?;
        Ok(f64::from(milliseconds) / 1000.0)
    }

    /// Gives the event back to the driver.
    pub fn destroy(self, driver: &Driver) -> Result {
        // SAFETY: the handle is the driver's, and its one owner calls this once.
        unsafe { call!(driver, cuEventDestroy_v2(self.raw())) }
    }
}

/// An event that few programs need, and that is made at its first use.
#[derive(Default)]
pub struct LazyEvent(Mutex<Option<CudaEvent>>);

impl LazyEvent {
    /// The event.
    pub fn get(&self, driver: &Driver) -> Result<CudaEvent> {
        let mut made = self.0.lock();
        made.map_or_else(
            || CudaEvent::create(driver).map(|new| *made.insert(new)),
            Ok,
        )
    }

    /// Destroys the event, or only forgets it if the context is gone.
    pub fn clear(&self, driver: Option<&Driver>) -> Result {
        let made = self.0.lock().take().zip(driver);
        made.map_or(Ok(()), |(event, driver)| event.destroy(driver))
    }
}
