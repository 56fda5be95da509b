//! A kernel that brings a region's few results to pinned memory. The context must be current.
//!
//! A copy that has to wait for a kernel starts some 4 µs later than another kernel would, which is
//! a fifth of a short reduction.

use std::ffi::{CStr, c_void};
use std::mem;

use cudarc::driver::sys::{CUfunction, CUstream};
use parking_lot::Mutex;

use super::driver::Driver;
use super::kernel;
use crate::address::{DeviceAddr, HostRange};
use crate::backend::Handle;
use crate::error::Result;

const SOURCE: &str = concat!(include_str!("../../../kernels/fetch.ptx"), "\0");
const NAME: &CStr = c"__acc_rs_fetch";

const WORD: usize = 4;
const MOST_WORDS: usize = 256;

/// One GPU's kernel, once it is loaded.
#[derive(Default)]
pub struct Fetcher {
    loaded: Mutex<Loaded>,
}

#[derive(Default)]
struct Loaded {
    module: Option<Handle>,
    function: Option<Handle>,
}

impl Fetcher {
    /// Loads the kernel if it is not there. Where that fails, copies do its job.
    pub fn load(&self, driver: &Driver) {
        let mut loaded = self.loaded.lock();
        if loaded.module.is_none() {
            // SAFETY: the text ends with a null byte.
            let module = unsafe { kernel::load(driver, SOURCE.as_ptr().cast()) }.ok();
            let function = module.and_then(|module| kernel::function(driver, module, NAME).ok());
            let function = function.map(|function| Handle(function as usize));
            *loaded = Loaded { module, function };
        }
    }

    /// Queues the kernel to fill pinned memory at `to`, if it can. Says whether it did.
    pub fn fetch(
        &self,
        driver: &Driver,
        stream: CUstream,
        to: HostRange,
        mut from: DeviceAddr,
    ) -> Result<bool> {
        let (len, mut to) = (to.len(), to.start());
        let words = len / WORD;
        let is_whole_words = (from.0 | len).is_multiple_of(WORD);
        if !is_whole_words || !(1..=MOST_WORDS).contains(&words) {
            return Ok(false);
        }
        let Some(function) = self.loaded.lock().function else {
            return Ok(false);
        };
        let mut parameters = [(&raw mut to.0).cast::<c_void>(), (&raw mut from.0).cast()];
        let (function, geometry) = (function.0 as CUfunction, kernel::one_gang_of(words as u32));
        // SAFETY: the kernel takes two addresses, and the caller keeps `to` unread until it is done.
        unsafe { kernel::launch(driver, function, geometry, stream, parameters.as_mut_ptr()) }?;
        Ok(true)
    }

    /// Unloads the kernel, or only forgets it if the context is gone. It may not be queued.
    pub fn clear(&self, driver: Option<&Driver>) -> Result {
        let module = mem::take(&mut *self.loaded.lock()).module;
        driver.zip(module).map_or(Ok(()), |(driver, module)| {
            // SAFETY: the module is loaded and idle, and this is its last use.
            unsafe { kernel::unload(driver, module) }
        })
    }
}
