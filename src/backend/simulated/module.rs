//! Loads an image as a GPU would, optimiser included.

use std::ffi::CStr;
use std::sync::Arc;

use acc_ptx::KernelFacts;
use acc_sim::Program;
use rustc_hash::FxHashMap;

use super::Simulator;
use super::kernel::Loaded;
use crate::address::DeviceAddr;
use crate::backend::globals::{CLOCK_TICK, CONSTRUCTORS, DESTRUCTORS, DEVICE_NUMBERS};
use crate::backend::{Handle, Kernel, LoadedModule, Twin, full_block};
use crate::error::{Error, Result};
use crate::ids::Geometry;
use crate::image::{Dialect, Image, Variable};

/// The GPU for which the optimiser is asked to write.
const COMPUTE_CAPABILITY: u32 = 90;

/// A small GPU, so that a loop has gangs enough to race, and few that idle.
const PROCESSORS: u32 = 4;
const PROCESSOR_THREADS: u32 = 2048;
const PROCESSOR_GANGS: u32 = 32;
const GANG_THREADS: u32 = 1024;
const SECONDS_PER_CYCLE: f64 = 1e-9;

/// An image that is loaded on one simulated device.
pub struct SimulatedModule {
    device: &'static Simulator,
    program: Arc<Program>,
    dialect: Dialect,
    facts: FxHashMap<String, KernelFacts>,
}

impl SimulatedModule {
    pub fn load(device: &'static Simulator, image: &Image) -> Result<Self> {
        let dialect = image.dialect();
        let originals = Vec::from_iter(image.texts());
        let options = acc_ptx::Options {
            keeps_library_calls: true,
            ..image.optimizer_options(COMPUTE_CAPABILITY)
        };
        let optimized = acc_ptx::optimize(&originals, &options);
        let facts = optimized
            .kernels
            .into_iter()
            .map(|it| (it.name.clone(), it))
            .collect();
        let texts = originals
            .iter()
            .zip(&optimized.objects)
            .map(|(old, new)| new.as_deref().unwrap_or(old));
        let program = Program::link(texts, &mut device.memory.lock());
        let module = Self {
            device,
            program: Arc::new(program.map_err(|error| Error::NotSimulated(error.to_string()))?),
            dialect,
            facts,
        };
        module.set(CLOCK_TICK, &SECONDS_PER_CYCLE.to_ne_bytes());
        for name in DEVICE_NUMBERS
            .into_iter()
            .filter(|_| dialect == Dialect::OpenMp)
        {
            module.set(name, &device.number.to_ne_bytes());
        }
        module.run_if_present(CONSTRUCTORS)?;
        Ok(module)
    }

    /// Sets the start of a global variable, if the image has it.
    fn set(&self, name: &CStr, value: &[u8]) {
        if let Some((start, _)) = self.program.variable(&name.to_string_lossy())
            && let Ok(bytes) = self.device.memory.lock().write(start, value.len())
        {
            bytes.copy_from_slice(value);
        }
    }

    fn find(&self, name: &CStr) -> Option<Loaded> {
        let name = name.to_string_lossy();
        Some(Loaded {
            kernel: self.program.kernel(&name)?,
            packing: self
                .facts
                .get(&*name)
                .map(|facts| facts.packing)
                .unwrap_or_default(),
            program: Arc::clone(&self.program),
            dialect: self.dialect,
        })
    }

    fn run_if_present(&self, name: &CStr) -> Result {
        self.find(name).map_or(Ok(()), |kernel| {
            kernel.run(
                self.device.number,
                &self.device.memory,
                None,
                Geometry::ONE_THREAD,
                &[],
            )
        })
    }
}

impl Drop for SimulatedModule {
    fn drop(&mut self) {
        // There is no call left to fail.
        let _ = self.run_if_present(DESTRUCTORS);
        let is_others = |_, each: &mut Loaded| !Arc::ptr_eq(&each.program, &self.program);
        self.device.kernels.lock().retain(is_others);
        self.program.unload(&mut self.device.memory.lock());
    }
}

impl LoadedModule for SimulatedModule {
    fn variable(&self, variable: &Variable) -> Result<Twin> {
        let name = variable.name.to_string_lossy().into_owned();
        let Some((address, on_device)) = self.program.variable(&name) else {
            return Err(Error::NotSimulated(format!("it has no variable {name}")));
        };
        Twin::of(variable, DeviceAddr(address as usize), on_device)
    }

    fn kernel(&self, name: &CStr, gang_size: Option<u32>) -> Result<Kernel> {
        let loaded = self.find(name).ok_or(Error::NoKernel)?;
        let facts = self
            .facts
            .get(&*name.to_string_lossy())
            .cloned()
            .unwrap_or_default();
        let (gang_size, together) = full_block(facts.packing, gang_size);
        let threads = gang_size.unwrap_or(GANG_THREADS).min(GANG_THREADS);
        Ok(Kernel {
            handle: Handle(self.device.kernels.lock().insert(loaded) + 1),
            most_threads: GANG_THREADS,
            processors: PROCESSORS,
            gangs_per_processor: (PROCESSOR_THREADS / threads).min(PROCESSOR_GANGS) * together,
            facts,
        })
    }
}
