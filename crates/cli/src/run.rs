//! `acc-rs run`: preloads the library, turns options into settings, and becomes the program.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use acc_rs::config::{Config, Trust};
use anyhow::{Context, Result, anyhow};
use clap::{Args, ValueHint};

use crate::binary::Binary;
use crate::installation::Installation;
use crate::{launch, report};

#[derive(Args)]
pub struct Options {
    /// At exit, print where the work ran and what it cost
    #[arg(long)]
    profile: bool,
    /// Write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    trace: Option<OsString>,
    /// Warn of stale, unwritten and unreleased data, and with --simulate of races
    #[arg(long)]
    check: bool,
    /// Log as it happens: launches, transfers, regions, waits, allocations or all
    #[arg(long, value_name = "WHAT")]
    notify: Option<String>,
    /// Wait for each piece of work as it is queued, to find a faulting kernel
    #[arg(long)]
    synchronous: bool,
    /// Put N emulated devices in the place of the GPUs
    #[arg(long, value_name = "N")]
    emulate: Option<String>,
    /// Put N simulated devices in the place of the GPUs, which run the program's GPU code
    #[arg(long, value_name = "N", conflicts_with = "emulate")]
    simulate: Option<String>,
    /// Choose another order for the gangs and warps of simulated devices
    #[arg(long, value_name = "NUMBER")]
    seed: Option<String>,
    /// The device, unless the program chooses one: host, nvidia, a number, or nvidia:NUMBER
    #[arg(long)]
    device: Option<String>,
    /// Give each rank a GPU: shared (in turn) or exclusive (one rank each, the rest on the host)
    #[arg(long, value_name = "POLICY")]
    bind: Option<String>,
    /// The program and its arguments
    #[arg(
        required = true,
        trailing_var_arg = true,
        value_name = "PROGRAM",
        value_hint = ValueHint::CommandWithArguments
    )]
    command: Vec<OsString>,
}

/// A variable that an option sets.
struct Setting<'a> {
    option: &'static str,
    variable: &'static str,
    value: &'a OsStr,
}

impl Options {
    fn settings(&self) -> Vec<Setting<'_>> {
        fn text(value: Option<&str>) -> Option<&OsStr> {
            value.map(OsStr::new)
        }
        let on = |given: bool| text(given.then_some("1"));
        let (device_type, device_num) = self.device.as_deref().map_or((None, None), split_device);
        [
            ("--profile", "ACC_RS_PROFILE", on(self.profile)),
            ("--trace", "ACC_RS_TRACE", self.trace.as_deref()),
            ("--check", "ACC_RS_CHECK", on(self.check)),
            ("--notify", "ACC_RS_NOTIFY", text(self.notify.as_deref())),
            ("--synchronous", "ACC_RS_SYNCHRONOUS", on(self.synchronous)),
            ("--emulate", "ACC_RS_EMULATE", text(self.emulate.as_deref())),
            (
                "--simulate",
                "ACC_RS_SIMULATE",
                text(self.simulate.as_deref()),
            ),
            ("--seed", "ACC_RS_SEED", text(self.seed.as_deref())),
            ("--device", "ACC_DEVICE_TYPE", text(device_type)),
            ("--device", "ACC_DEVICE_NUM", text(device_num)),
            ("--bind", "ACC_RS_BIND", text(self.bind.as_deref())),
        ]
        .into_iter()
        .filter_map(|(option, variable, value)| {
            Some(Setting {
                option,
                variable,
                value: value?,
            })
        })
        .collect()
    }
}

/// The type and the number in the value of `--device`.
fn split_device(device: &str) -> (Option<&str>, Option<&str>) {
    match device.split_once(':') {
        Some((device_type, number)) => (Some(device_type), Some(number)),
        None if device.contains(char::is_alphabetic) => (Some(device), None),
        None => (None, Some(device)),
    }
}

/// Refuses now what the library would refuse at the program's first OpenACC call.
fn validate(settings: &[Setting<'_>]) -> Result<()> {
    let find = |name: &str| settings.iter().find(|setting| setting.variable == name);
    let lookup =
        |name: &str| find(name).map_or_else(|| env::var_os(name), |s| Some(s.value.into()));
    let Err(error) = Config::from_lookup(lookup, Trust::Full) else {
        return Ok(());
    };
    Err(match find(&error.variable) {
        Some(Setting { option, .. }) => {
            let takes = match *option {
                "--device" => "nvidia, host, a number or nvidia:NUMBER",
                _ => &error.takes,
            };
            anyhow!("{option} takes {takes}, not {:?}", error.value)
        }
        None => error.into(),
    })
}

/// Why the library must not or cannot be preloaded into `program`.
fn obstacle(program: &Path) -> Option<&'static str> {
    let binary = Binary::read(program).ok()?;
    if binary.from_nvidias_compilers {
        Some("it was built by NVIDIA's compilers, whose directives call a runtime of their own")
    } else if binary.defines_openacc {
        Some("it has an OpenACC runtime linked into it statically")
    } else {
        changes_identity(program).then_some("it is set-uid or set-gid, so LD_PRELOAD is ignored")
    }
}

fn changes_identity(program: &Path) -> bool {
    // SAFETY: these two calls take nothing and cannot fail.
    let (user, group) = unsafe { (libc::getuid(), libc::getgid()) };
    program.metadata().is_ok_and(|file| {
        (file.mode() & libc::S_ISUID != 0 && file.uid() != user)
            || (file.mode() & libc::S_ISGID != 0 && file.gid() != group)
    })
}

/// Adds `library` to `LD_PRELOAD`: after the user's tools, which may wrap it, but before libgomp.
fn preload(command: &mut Command, library: &Path) -> Result<()> {
    // `LD_PRELOAD` cannot hold a blank, so such a library goes by its name and the search path.
    let divides = |byte: &u8| b" :".contains(byte);
    let mut entry = library.as_os_str();
    if entry.as_bytes().iter().any(divides)
        && let (Some(folder), Some(name)) = (library.parent(), library.file_name())
    {
        let inherited = env::var_os("LD_LIBRARY_PATH").filter(|path| !path.is_empty());
        let folders = inherited.iter().flat_map(env::split_paths);
        let path = env::join_paths([folder.to_owned()].into_iter().chain(folders))
            .with_context(|| format!("the loader cannot be given {}", library.display()))?;
        command.env("LD_LIBRARY_PATH", path);
        entry = name;
    }

    let inherited = env::var_os("LD_PRELOAD").unwrap_or_default();
    let mut entries: Vec<_> = (inherited.as_bytes().split(divides))
        .map(OsStr::from_bytes)
        .filter(|other| !other.is_empty() && *other != entry)
        .collect();
    let libgomp = entries
        .iter()
        .position(|other| other.to_string_lossy().contains("libgomp"));
    entries.insert(libgomp.unwrap_or(entries.len()), entry);
    command.env("LD_PRELOAD", entries.join(OsStr::new(":")));
    Ok(())
}

pub fn run(options: Options) -> Result<ExitCode> {
    let program = Path::new(&options.command[0]);
    let mut command = Command::new(program);
    command.args(&options.command[1..]);

    if let Some(obstacle) = obstacle(&launch::locate(program)) {
        let program = program.display();
        report::warning(format_args!("{program} runs without acc-rs: {obstacle}"));
    } else {
        let settings = options.settings();
        validate(&settings)?;
        command.envs(settings.iter().map(|set| (set.variable, set.value)));
        preload(&mut command, &Installation::of_this_command()?.library()?)?;
    }
    Err(launch::replace_with(command).into())
}
