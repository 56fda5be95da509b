//! Every environment variable, parsed once, at first use. `docs/environment.md` is the reference.

mod binding;
mod environment;
mod rank;
#[cfg(test)]
mod tests;
mod value;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

pub use binding::{Binding, Bound};
pub use environment::{ConfigError, Trust};

use crate::ids::{DeviceType, Geometry};
use environment::{Environment, Setting};

const KIB: usize = 1 << 10;
const GIB: usize = 1 << 30;
const TIB: usize = 1 << 40;

/// The most threads that `ACC_NUM_CORES` asks for.
const MAX_CORES: u32 = 65536;

/// The most devices that `ACC_RS_EMULATE` or `ACC_RS_SIMULATE` makes.
pub const MAX_EMULATED_DEVICES: u32 = 64;

/// What the environment asks of the runtime. `None` leaves a choice to the runtime.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    /// The type of device for threads that choose none.
    pub device_type: Option<DeviceType>,
    /// The device number for threads that choose none.
    pub device_num: Option<u32>,
    /// How many threads share a loop of a program that was built for the cores; never 0.
    pub cores: Option<u32>,
    /// How many emulated devices take the place of the GPUs; never 0.
    pub emulate: Option<u32>,
    /// How many simulated devices take the place of the GPUs, and of emulated ones; never 0.
    pub simulate: Option<u32>,
    /// Chooses the order in which a simulated device runs gangs and warps.
    pub seed: u32,
    /// The bytes of memory on each emulated or simulated device.
    pub emulate_memory: usize,
    /// The launch dimensions for regions that leave them open; 0 leaves one open still.
    pub default_geometry: Geometry,
    /// Whether PTX is optimised as it loads.
    pub optimize: bool,
    /// The bytes in one pinned staging buffer.
    pub buffer_size: Option<usize>,
    /// The most idle bytes that a device's pool keeps; 0 switches the pool off.
    pub pool_limit: Option<usize>,
    /// The bytes of stack for each GPU thread.
    pub stack_size: Option<usize>,
    /// The bytes of heap for `malloc` in kernels.
    pub heap_size: Option<usize>,
    /// Whether all work is waited for as it is queued.
    pub synchronous: bool,
    /// What to log: 1 launches, 2 transfers, 4 regions, 8 waits, 16 allocations.
    pub notify: u32,
    /// Whether to print a profile at exit.
    pub profile: bool,
    /// Where to write a timeline, with its placeholders unexpanded.
    pub trace: Option<PathBuf>,
    /// Whether the data checker runs.
    pub check: bool,
    /// The tool libraries to load, in order.
    pub proflib: Vec<PathBuf>,
    /// Whether Nsight has named its library, which NVTX loads at the first range.
    pub nsight: bool,
    /// Whether the user keeps OpenMP's regions off the GPUs.
    pub openmp_is_on_host: bool,
    /// How ranks are given GPUs.
    pub bind: Option<Binding>,
    /// The process's rank in its MPI or Slurm job.
    pub rank: Option<u32>,
    /// The process's rank among those on its node.
    pub local_rank: Option<u32>,
}

static DEFAULTS: Config = Config {
    device_type: None,
    device_num: None,
    cores: None,
    emulate: None,
    simulate: None,
    seed: 0,
    emulate_memory: 16 * GIB,
    default_geometry: Geometry {
        gangs: 0,
        workers: 0,
        vector_length: 0,
    },
    optimize: true,
    buffer_size: None,
    pool_limit: None,
    stack_size: None,
    heap_size: None,
    synchronous: false,
    notify: 0,
    profile: false,
    trace: None,
    check: false,
    proflib: Vec::new(),
    nsight: false,
    openmp_is_on_host: false,
    bind: None,
    rank: None,
    local_rank: None,
};

impl Default for Config {
    fn default() -> Self {
        DEFAULTS.clone()
    }
}

/// The process's settings, or the first variable whose value has no meaning.
#[inline]
pub fn config() -> Result<&'static Config, &'static ConfigError> {
    static CONFIG: LazyLock<Result<Config, ConfigError>> = LazyLock::new(|| {
        Config::from_lookup(|name| std::env::var_os(name), Trust::of_this_process())
    });
    CONFIG.as_ref()
}

/// The process's settings, for code behind the C boundary, which has already reported any error.
#[inline]
pub fn settings() -> &'static Config {
    config().unwrap_or(&DEFAULTS)
}

impl Config {
    /// Reads the settings from `lookup`, which gives a variable's value by its name.
    pub fn from_lookup(
        mut lookup: impl FnMut(&str) -> Option<OsString>,
        trust: Trust,
    ) -> Result<Self, ConfigError> {
        use value::{flag, size};
        let (ours, shared) = (Setting::ours, Setting::shared);
        let mut env = Environment::new(&mut lookup, trust);

        let pool_limit = match env.parse(ours("ACC_RS_POOL_LIMIT"), size(0..=1024 * TIB))? {
            Some(limit) => Some(limit),
            None => (env.parse(Setting::nvidias("MEM_MANAGE"), flag)? == Some(false)).then_some(0),
        };
        // CUDA gives a thread at most 512 KiB of local memory.
        let stack_size = match env.parse(
            shared("ACC_RS_STACKSIZE", "CUDA_STACKSIZE"),
            size(16..=512 * KIB),
        )? {
            Some(size) => Some(size),
            // To libgomp, 0 means the driver's own size.
            None => env
                .parse(
                    ours("GOMP_NVPTX_NATIVE_GPU_THREAD_STACK_SIZE"),
                    size(0..=512 * KIB),
                )?
                .filter(|&size| size > 0)
                .map(|size| size.max(16)),
        };
        let bind = env.parse(ours("ACC_RS_BIND"), value::binding)?.flatten();
        // A launcher's variables are not addressed to us, so they stop only a program that binds.
        let ranks = match rank::read(&mut env) {
            Err(error) if bind.is_some() => return Err(error),
            ranks => ranks.unwrap_or_default(),
        };

        Ok(Self {
            device_type: env
                .parse(shared("ACC_DEVICE_TYPE", "DEVICE_TYPE"), value::device_type)?
                .flatten(),
            device_num: env.parse(shared("ACC_DEVICE_NUM", "DEVICE_NUM"), value::index)?,
            cores: env
                .parse(
                    shared("ACC_NUM_CORES", "NUM_CORES"),
                    value::number(MAX_CORES),
                )?
                .filter(|&count| count > 0),
            emulate: env
                .parse(ours("ACC_RS_EMULATE"), value::number(MAX_EMULATED_DEVICES))?
                .filter(|&count| count > 0),
            simulate: env
                .parse(ours("ACC_RS_SIMULATE"), value::number(MAX_EMULATED_DEVICES))?
                .filter(|&count| count > 0),
            seed: env
                .parse(ours("ACC_RS_SEED"), value::number(u32::MAX))?
                .unwrap_or(DEFAULTS.seed),
            emulate_memory: env
                .parse(ours("ACC_RS_EMULATE_MEMORY"), size(4 * KIB..=TIB))?
                .unwrap_or(DEFAULTS.emulate_memory),
            default_geometry: env
                .parse(ours("GOMP_OPENACC_DIM"), value::geometry)?
                .unwrap_or(DEFAULTS.default_geometry),
            optimize: env
                .parse(ours("ACC_RS_OPTIMIZE"), flag)?
                .unwrap_or(DEFAULTS.optimize),
            buffer_size: env.parse(
                shared("ACC_RS_BUFFERSIZE", "BUFFERSIZE"),
                size(4 * KIB..=GIB),
            )?,
            pool_limit,
            stack_size,
            heap_size: env.parse(
                shared("ACC_RS_HEAPSIZE", "CUDA_HEAPSIZE"),
                size(4 * KIB..=TIB),
            )?,
            synchronous: env.is_on(shared("ACC_RS_SYNCHRONOUS", "SYNCHRONOUS"))?,
            notify: env
                .parse(shared("ACC_RS_NOTIFY", "NOTIFY"), value::notify)?
                .unwrap_or(DEFAULTS.notify),
            profile: env.is_on(shared("ACC_RS_PROFILE", "TIME"))?,
            trace: env.output_path(ours("ACC_RS_TRACE"))?,
            check: env.is_on(ours("ACC_RS_CHECK"))?,
            proflib: env.paths(ours("ACC_PROFLIB")),
            nsight: env.path(ours("NVTX_INJECTION64_PATH")).is_some(),
            // Any other value is for libgomp to judge.
            openmp_is_on_host: env
                .parse(ours("OMP_TARGET_OFFLOAD"), |text| Ok(text == "disabled"))?
                == Some(true),
            bind,
            rank: ranks.global,
            local_rank: ranks.local,
        })
    }

    /// Where `ACC_RS_BIND` puts this rank, on a node where it sees `gpus` GPUs.
    ///
    /// `None` when binding is off, no launcher gave a local rank, or there is no GPU.
    pub fn bound_device(&self, gpus: u32) -> Option<Bound> {
        self.bind?.place(self.local_rank?, gpus)
    }

    /// The name of every variable that is read, launchers' included.
    pub fn variable_names() -> Vec<String> {
        let mut names = Vec::new();
        let record = |name: &str| {
            names.push(name.to_owned());
            None
        };
        Self::from_lookup(record, Trust::Full).expect("an empty environment is valid");
        names
    }
}
