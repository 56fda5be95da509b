//! NVIDIA GPUs, through the CUDA driver.

mod backend;
mod capture;
mod compile;
mod context;
mod copy_team;
mod driver;
mod event;
mod fetcher;
mod gpu;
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

pub use self::driver::NoGpu;
use self::driver::{Driver, call};
pub use self::gpu::Gpu;
pub use self::process::{refuse_after_fork, refuse_after_fork_during_start};
use crate::error::Result;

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
