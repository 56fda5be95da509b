//! Every environment variable, parsed once, at first use. `docs/environment.md` is the reference.

mod binding;
mod environment;
mod rank;
mod shown;
#[cfg(test)]
mod tests;
mod value;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

pub use binding::{Binding, Bound};
pub use environment::{ConfigError, Trust};
pub use shown::InForce;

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
        Self::read(&mut Environment::new(&mut lookup, trust))
    }

    /// Each of this process's settings, by its name.
    pub fn in_force() -> Result<Vec<InForce>, ConfigError> {
        let mut lookup = |name: &str| std::env::var_os(name);
        let mut env = Environment::new(&mut lookup, Trust::of_this_process());
        Self::read(&mut env).map(|_| env.in_force)
    }

    fn read(env: &mut Environment<'_>) -> Result<Self, ConfigError> {
        use value::{flag, number, size};
        let (ours, shared) = (Setting::ours, Setting::shared);
        let devices = |env: &mut Environment<'_>, name| {
            Ok(Some(env.or(ours(name), number(MAX_EMULATED_DEVICES), 0)?)
                .filter(|&count| count > 0))
        };
        let config = Self {
            device_type: env.settle(shared("ACC_DEVICE_TYPE", "DEVICE_TYPE"), |env, setting| {
                Ok(env.parse(setting, value::device_type)?.flatten())
            })?,
            device_num: env.optional(shared("ACC_DEVICE_NUM", "DEVICE_NUM"), value::index)?,
            cores: env.settle(shared("ACC_NUM_CORES", "NUM_CORES"), |env, setting| {
                Ok(env
                    .parse(setting, number(MAX_CORES))?
                    .filter(|&count| count > 0))
            })?,
            bind: env.or(ours("ACC_RS_BIND"), value::binding, None)?,
            emulate: devices(env, "ACC_RS_EMULATE")?,
            simulate: devices(env, "ACC_RS_SIMULATE")?,
            seed: env.or(ours("ACC_RS_SEED"), number(u32::MAX), DEFAULTS.seed)?,
            default_geometry: env.or(
                ours("GOMP_OPENACC_DIM"),
                value::geometry,
                DEFAULTS.default_geometry,
            )?,
            optimize: env.or(ours("ACC_RS_OPTIMIZE"), flag, DEFAULTS.optimize)?,
            profile: env.is_on(shared("ACC_RS_PROFILE", "TIME"))?,
            notify: env.or(
                shared("ACC_RS_NOTIFY", "NOTIFY"),
                value::notify,
                DEFAULTS.notify,
            )?,
            synchronous: env.is_on(shared("ACC_RS_SYNCHRONOUS", "SYNCHRONOUS"))?,
            trace: env.settle(ours("ACC_RS_TRACE"), Environment::output_path)?,
            check: env.is_on(ours("ACC_RS_CHECK"))?,
            proflib: env.settle(ours("ACC_PROFLIB"), |env, setting| Ok(env.paths(setting)))?,
            emulate_memory: env.or(
                ours("ACC_RS_EMULATE_MEMORY"),
                size(4 * KIB..=TIB),
                DEFAULTS.emulate_memory,
            )?,
            buffer_size: env.optional(
                shared("ACC_RS_BUFFERSIZE", "BUFFERSIZE"),
                size(4 * KIB..=GIB),
            )?,
            pool_limit: env.settle(ours("ACC_RS_POOL_LIMIT"), pool_limit)?,
            stack_size: env.settle(shared("ACC_RS_STACKSIZE", "CUDA_STACKSIZE"), stack_size)?,
            heap_size: env.optional(
                shared("ACC_RS_HEAPSIZE", "CUDA_HEAPSIZE"),
                size(4 * KIB..=TIB),
            )?,
            nsight: env.path(ours("NVTX_INJECTION64_PATH")).is_some(),
            // Any other value is for libgomp to judge.
            openmp_is_on_host: env
                .parse(ours("OMP_TARGET_OFFLOAD"), |text| Ok(text == "disabled"))?
                == Some(true),
            rank: None,
            local_rank: None,
        };
        // A launcher's variables are not addressed to us, so they stop only a program that binds.
        let ranks = match rank::read(env) {
            Err(error) if config.bind.is_some() => return Err(error),
            ranks => ranks.unwrap_or_default(),
        };
        Ok(Self {
            rank: ranks.global,
            local_rank: ranks.local,
            ..config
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

fn pool_limit(env: &mut Environment<'_>, setting: Setting) -> Result<Option<usize>, ConfigError> {
    Ok(match env.parse(setting, value::size(0..=1024 * TIB))? {
        Some(limit) => Some(limit),
        None => {
            (env.parse(Setting::nvidias("MEM_MANAGE"), value::flag)? == Some(false)).then_some(0)
        }
    })
}

fn stack_size(env: &mut Environment<'_>, setting: Setting) -> Result<Option<usize>, ConfigError> {
    /// CUDA gives a thread no more local memory.
    const MOST: usize = 512 * KIB;
    if let Some(size) = env.parse(setting, value::size(16..=MOST))? {
        return Ok(Some(size));
    }
    let libgomps = Setting::ours("GOMP_NVPTX_NATIVE_GPU_THREAD_STACK_SIZE");
    // To libgomp, 0 means the driver's own size.
    Ok(env
        .parse(libgomps, value::size(0..=MOST))?
        .filter(|&size| size > 0)
        .map(|size| size.max(16)))
}
