//! Runs one kernel on the simulator, and reports what it printed and found.

use std::num::NonZero;
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Instant;

use acc_sim::{Launch, Location, Memory, Packing, Program, Settings};
use parking_lot::Mutex;

use super::report::Reporter;
use super::source::Sources;
use crate::config::settings;
use crate::error::{Error, Result};
use crate::host::float;
use crate::ids::{DeviceId, DeviceKind, Geometry};
use crate::image::Dialect;
use crate::observe::{Place, note_simulated};

static CORES: LazyLock<usize> = LazyLock::new(|| {
    let available = || thread::available_parallelism().map_or(1, NonZero::get);
    settings()
        .cores
        .map_or_else(available, |cores| cores as usize)
});

/// A kernel, ready to run.
#[derive(Clone)]
pub struct Loaded {
    pub program: Arc<Program>,
    pub kernel: acc_sim::Kernel,
    pub packing: Packing,
    pub dialect: Dialect,
}

impl Loaded {
    /// Runs it to its end on the device that has this `number` and `memory`. `region` is its construct, if it has one.
    pub fn run(
        &self,
        number: u32,
        memory: &Mutex<Memory>,
        region: Option<Place>,
        geometry: Geometry,
        parameters: &[&[u8]],
    ) -> Result {
        let sources = Sources { region };
        let launch = Launch {
            kernel: self.kernel,
            gangs: geometry.gangs,
            workers: geometry.workers,
            vector_length: geometry.vector_length,
            packing: self.packing,
            parameters,
            // OpenMP's threads are ordered by locks and flags that the checker does not follow.
            finds_races: self.dialect == Dialect::OpenAcc,
        };
        let defaults = Settings::default();
        let settings = Settings {
            seed: settings().seed.into(),
            cores: *CORES,
            heap_bytes: settings().heap_size.unwrap_or(defaults.heap_bytes),
            is_atomic: &|location: &Location| sources.is_under_atomic(location),
            ..defaults
        };
        let mut memory = memory.lock();
        let start = Instant::now();
        let outcome = float::with_defaults(|| self.program.run(&launch, &mut memory, &settings));
        drop(memory);
        let id = DeviceId {
            kind: DeviceKind::Simulated,
            number,
        };
        note_simulated(id, outcome.lane_instructions, start.elapsed());
        print(&outcome.output);
        let reporter = Reporter {
            sources,
            has_workers: self.packing == Packing::Blocks && geometry.workers > 1,
        };
        outcome
            .findings
            .iter()
            .for_each(|finding| reporter.warn_of(finding));
        outcome.fault.map_or(Ok(()), |fault| {
            Err(Error::KernelFailed(reporter.describe(&fault)))
        })
    }
}

/// Writes through C's `stdout`, as the driver does, so that it keeps its place among the host's lines.
fn print(text: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    if !text.is_empty() {
        // SAFETY: the bytes are a slice's, and the stream is the C library's own.
        unsafe {
            libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
            libc::fflush(stdout);
        }
    }
}
