//! The driver's side of a stream that the program is capturing into a graph. The context must be current.

use std::ptr;

use cudarc::driver::sys::{CUstream, CUstream_flags, CUstreamCaptureMode};

use super::driver::{Driver, call};
use crate::address::DeviceAddr;
use crate::error::Result;

/// Whether work on `stream` goes into a graph, and does not run.
pub fn is_under_way(driver: &Driver, stream: CUstream) -> Result<bool> {
    let mut status = 0;
    if let Some(is_capturing) = driver.cuStreamIsCapturing {
        // SAFETY: the handle is the driver's, and `status` is a place for the result.
        unsafe { is_capturing(stream, &mut status) }.check(driver, "cuStreamIsCapturing")?;
    }
    Ok(status != 0)
}

/// Lets this thread allocate and wait during a capture, which by default would spoil it.
pub struct Relaxed {
    driver: &'static Driver,
    former_mode: u32,
}

impl Relaxed {
    /// Relaxes the rules until the value is dropped, which must be on the same thread.
    pub fn new(driver: &'static Driver) -> Result<Self> {
        let relaxed = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED as u32;
        let former_mode = exchange_mode(driver, relaxed)?;
        Ok(Self {
            driver,
            former_mode,
        })
    }
}

impl Drop for Relaxed {
    fn drop(&mut self) {
        // It can only fail once the driver is gone.
        let _ = exchange_mode(self.driver, self.former_mode);
    }
}

fn exchange_mode(driver: &Driver, mut mode: u32) -> Result<u32> {
    if let Some(exchange) = driver.cuThreadExchangeStreamCaptureMode {
        // SAFETY: the argument holds a mode, and is a place for the former one.
        unsafe { exchange(&mut mode) }.check(driver, "cuThreadExchangeStreamCaptureMode")?;
    }
    Ok(mode)
}

/// Fills device memory through a stream that is ordered with no other, and so is in no capture.
pub fn write_now(driver: &Driver, to: DeviceAddr, bytes: &[u8]) -> Result {
    let (mut stream, from) = (ptr::null_mut(), bytes.as_ptr().cast());
    let unordered = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
    // SAFETY: the stream is ours from its start to its end, and `bytes` outlive the wait.
    unsafe {
        call!(driver, cuStreamCreate(&mut stream, unordered))?;
        call!(
            driver,
            cuMemcpyHtoDAsync_v2(to.0 as u64, from, bytes.len(), stream)
        )?;
        call!(driver, cuStreamSynchronize(stream))?;
        call!(driver, cuStreamDestroy_v2(stream))
    }
}
