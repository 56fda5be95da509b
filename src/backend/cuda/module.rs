//! An image that is loaded on one GPU, and the variables and kernels in it.

use std::ffi::{CStr, c_int};
use std::ptr;

use acc_ptx::KernelFacts;
use cudarc::driver::sys::{CUdevice_attribute, CUfunction, CUfunction_attribute, CUmodule};
use rustc_hash::FxHashMap;

use super::Gpu;
use super::compile::{Compiled, compile};
use super::driver::call;
use super::kernel::{function, launch, one_gang_of, unload};
use crate::address::DeviceAddr;
use crate::backend::globals::{CLOCK_TICK, CONSTRUCTORS, DESTRUCTORS, DEVICE_NUMBERS};
use crate::backend::{Handle, Kernel, LoadedModule, Twin, full_block};
use crate::error::Result;
use crate::image::{Dialect, Image, Variable};

/// An image that is loaded on one GPU.
pub struct CudaModule {
    gpu: &'static Gpu,
    handle: Handle,
    facts: FxHashMap<String, KernelFacts>,
    has_destructors: bool,
}

impl CudaModule {
    /// Compiles and loads `image`, and prepares its globals.
    pub fn load(gpu: &'static Gpu, image: &Image) -> Result<Self> {
        let _entered = gpu.context.enter()?;
        let dialect = image.dialect();
        let Compiled { handle, facts } = compile(gpu, image)?;
        // Loading can wait for the whole GPU, so it must not come later, in a program that is warm.
        gpu.staging.fetcher.load(gpu.driver);
        let module = Self {
            gpu,
            handle,
            facts,
            has_destructors: image.defines(DESTRUCTORS),
        };
        if image.defines(CLOCK_TICK) {
            module.set_clock_tick()?;
        }
        for name in DEVICE_NUMBERS {
            if dialect == Dialect::OpenMp && image.defines(name) {
                module.set(name, gpu.device)?;
            }
        }
        if image.defines(CONSTRUCTORS) {
            module.run_once(CONSTRUCTORS)?;
        }
        Ok(module)
    }

    fn raw(&self) -> CUmodule {
        self.handle.0 as CUmodule
    }

    fn global(&self, name: &CStr) -> Result<(u64, usize)> {
        let (mut address, mut bytes) = (0, 0);
        // SAFETY: the module is loaded, and the other arguments are a string and places for results.
        unsafe {
            call!(
                self.gpu.driver,
                cuModuleGetGlobal_v2(&mut address, &mut bytes, self.raw(), name.as_ptr())
            )
        }?;
        Ok((address, bytes))
    }

    fn function(&self, name: &CStr) -> Result<CUfunction> {
        function(self.gpu.driver, self.handle, name)
    }

    fn set_clock_tick(&self) -> Result {
        let kilohertz = self
            .gpu
            .attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_CLOCK_RATE)?;
        self.set(CLOCK_TICK, 1e-3 / f64::from(kilohertz))
    }

    /// Sets the start of a global variable.
    fn set<T: Copy>(&self, name: &CStr, value: T) -> Result {
        let (driver, to, from) = (
            self.gpu.driver,
            self.global(name)?.0,
            (&raw const value).cast(),
        );
        // SAFETY: the driver checks the variable's size, and `value` outlives the wait.
        unsafe {
            call!(
                driver,
                cuMemcpyHtoDAsync_v2(to, from, size_of::<T>(), ptr::null_mut())
            )?;
            call!(driver, cuStreamSynchronize(ptr::null_mut()))
        }
    }

    /// Runs a kernel that takes nothing, on one thread.
    fn run_once(&self, name: &CStr) -> Result {
        let (driver, function) = (self.gpu.driver, self.function(name)?);
        // SAFETY: the kernel has no parameters.
        unsafe {
            launch(
                driver,
                function,
                one_gang_of(1),
                ptr::null_mut(),
                ptr::null_mut(),
            )?;
            call!(driver, cuStreamSynchronize(ptr::null_mut()))
        }
    }

    fn unload(&self) -> Result {
        let _entered = self.gpu.context.enter()?;
        // SAFETY: takes no argument. A kernel of the module may still be running.
        unsafe { call!(self.gpu.driver, cuCtxSynchronize()) }?;
        if self.has_destructors {
            self.run_once(DESTRUCTORS)?;
        }
        // SAFETY: the module is loaded and idle, and this is its last use.
        unsafe { unload(self.gpu.driver, self.handle) }
    }
}

impl Drop for CudaModule {
    fn drop(&mut self) {
        // What a lost or failed context held went with it, and its next use reports why.
        let _ = self.unload();
    }
}

impl LoadedModule for CudaModule {
    fn variable(&self, variable: &Variable) -> Result<Twin> {
        let _entered = self.gpu.context.enter()?;
        let (address, on_device) = self.global(&variable.name)?;
        Twin::of(variable, DeviceAddr(address as usize), on_device)
    }

    fn kernel(&self, name: &CStr, gang_size: Option<u32>) -> Result<Kernel> {
        let _entered = self.gpu.context.enter()?;
        let (driver, function) = (self.gpu.driver, self.function(name)?);
        let facts = self
            .facts
            .get(&*name.to_string_lossy())
            .cloned()
            .unwrap_or_default();
        let (block_size, gangs_per_block) = full_block(facts.packing, gang_size);
        let (mut most_threads, mut blocks_per_processor) = (0, 0);
        let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
        // SAFETY: the function is the driver's, and the first arguments are places for the results.
        unsafe {
            call!(
                driver,
                cuFuncGetAttribute(&mut most_threads, limit, function)
            )?;
            let threads = block_size.map_or(most_threads, |size| most_threads.min(size as c_int));
            call!(
                driver,
                cuOccupancyMaxActiveBlocksPerMultiprocessor(
                    &mut blocks_per_processor,
                    function,
                    threads,
                    0
                )
            )?;
        }
        Ok(Kernel {
            handle: Handle(function as usize),
            most_threads: most_threads as u32,
            processors: self
                .gpu
                .attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            gangs_per_processor: blocks_per_processor as u32 * gangs_per_block,
            facts,
        })
    }
}
