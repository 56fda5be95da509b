//! `acc-rs cc`, `c++` and `fc`: GCC with the flags that offload to NVIDIA GPUs through the library.
//!
//! The flags that pkg-config and CMake give too are in `packaging/gcc.specs`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueHint};

use crate::installation::Installation;
use crate::launch::{self, LaunchError};

#[derive(Args)]
#[command(
    disable_help_flag = true,
    after_long_help = "Adds -fopenacc, the flags for nvptx offloading, acc-rs's headers and modules, \
                  and the library ahead of libgomp. -fopenmp may be given too, for host threads. \
                  With -foffload=disable no offload compiler is needed, and the program runs on \
                  the host and on emulated devices."
)]
pub struct Options {
    /// GCC's own arguments, passed on as they are
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_hint = ValueHint::AnyPath)]
    arguments: Vec<OsString>,
}

#[derive(Clone, Copy)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    pub const ALL: [Self; 3] = [Self::C, Self::Cxx, Self::Fortran];

    /// The variable that names its compiler. `CC` will not do: it usually names this command.
    pub fn variable(self) -> &'static str {
        match self {
            Self::C => "ACC_RS_CC",
            Self::Cxx => "ACC_RS_CXX",
            Self::Fortran => "ACC_RS_FC",
        }
    }

    fn default_compiler(self) -> &'static str {
        match self {
            Self::C => "gcc",
            Self::Cxx => "g++",
            Self::Fortran => "gfortran",
        }
    }
}

/// One of GCC's drivers.
struct Compiler {
    program: OsString,
    variable: &'static str,
}

impl Compiler {
    fn for_language(language: Language) -> Self {
        let variable = language.variable();
        let program = env::var_os(variable)
            .map(|value| OsStr::from_bytes(value.as_bytes().trim_ascii()).to_owned())
            .filter(|value| !value.is_empty())
            .unwrap_or(language.default_compiler().into());
        Self { program, variable }
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        // A wrapper such as mpicc may lead back here, and must then reach GCC.
        command.env_remove(self.variable);
        command
    }

    /// What the compiler prints for a query.
    fn ask(&self, query: &[&OsStr]) -> Result<String> {
        let mut command = self.command();
        let output = (command.args(query).output())
            .map_err(|source| LaunchError::new(&command, source))
            .with_context(|| format!("install GCC, or name it in {}", self.variable))?;
        Ok(String::from_utf8_lossy(output.stdout.trim_ascii()).into_owned())
    }

    fn require_offload_compiler(&self, arguments: &[OsString]) -> Result<()> {
        let mut query = search_prefixes(arguments);
        query.push(OsStr::new("-print-prog-name=accel/nvptx-none/mkoffload"));
        if Path::new(&self.ask(&query)?).is_file() {
            return Ok(());
        }
        let version = self.ask(&[OsStr::new("-dumpversion")])?;
        let major = version.split('.').next().unwrap_or_default();
        bail!(
            "{program} has no offload compiler for NVIDIA GPUs\n\
             Debian and Ubuntu: install gcc-{major}-offload-nvptx\n\
             Fedora and RHEL:   install gcc-offload-nvptx\n\
             SUSE:              install cross-nvptx-gcc{major}\n\
             Spack:             install gcc +nvptx\n\
             Or name another GCC in {variable}, or pass -foffload=disable to build for the host \
             and emulated devices only.",
            program = self.program.display(),
            variable = self.variable,
        )
    }
}

/// The `-B` options, which may be what leads GCC to its offload compiler.
fn search_prefixes(arguments: &[OsString]) -> Vec<&OsStr> {
    let follows_b = |index: usize| index > 0 && arguments[index - 1] == "-B";
    (arguments.iter().enumerate())
        .filter(|&(index, argument)| argument.as_bytes().starts_with(b"-B") || follows_b(index))
        .map(|(_, argument)| argument.as_os_str())
        .collect()
}

/// Whether the arguments only ask about the compiler, as `--version` and `-v` alone do.
fn is_query(arguments: &[OsString]) -> bool {
    (arguments.iter()).all(|argument| matches!(argument.as_bytes(), [b'-', _, ..]))
}

/// Whether the user has said what to offload to, and not only given the offload compiler options.
fn chooses_targets(arguments: &[OsString]) -> bool {
    (arguments.iter())
        .filter_map(|argument| argument.as_bytes().strip_prefix(b"-foffload="))
        .any(|value| !value.starts_with(b"-"))
}

fn joined(option: &str, path: &Path) -> OsString {
    [OsStr::new(option), path.as_os_str()].into_iter().collect()
}

fn runtime_flags(tree: &Installation) -> Result<Vec<OsString>> {
    let libraries = tree.part("lib")?;
    Ok(vec![
        "-fopenacc".into(),
        joined("-specs=", &tree.part("lib/acc_rs/gcc.specs")?),
        joined("-B", &tree.part("lib/acc_rs/")?),
        joined("-I", &tree.part("include/acc_rs")?),
        joined("-L", &libraries),
        // `-Wl,` would split a path at its commas.
        "-Xlinker".into(),
        joined("-rpath=", &libraries),
    ])
}

pub fn compile(language: Language, Options { arguments }: Options) -> Result<ExitCode> {
    let compiler = Compiler::for_language(language);
    let mut command = compiler.command();
    if !is_query(&arguments) {
        command.args(runtime_flags(&Installation::of_this_command()?)?);
        if !chooses_targets(&arguments) {
            compiler.require_offload_compiler(&arguments)?;
            command.arg("-foffload=nvptx-none");
        }
    }
    command.args(arguments);
    Err(launch::replace_with(command).into())
}
