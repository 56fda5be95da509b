//! `acc-rs cc`, `c++` and `fc`: GCC with the flags that offload to NVIDIA GPUs through the library.
//!
//! The flags that pkg-config and CMake give too are in `packaging/gcc.specs`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueHint};

use crate::command_line::CommandLine;
use crate::gcc_process;
use crate::installation::Installation;
pub use crate::language::Language;
use crate::launch::{self, LaunchError};
use crate::nvidia::link::Libraries;
use crate::nvidia::{Translation, takes_a_value};

#[derive(Args)]
#[command(
    disable_help_flag = true,
    after_long_help = "Adds -fopenacc, the flags for nvptx offloading, acc-rs's headers and modules, \
                  and the library ahead of libgomp. -fopenmp may be given too, for host threads \
                  and for `omp target` regions. \
                  With -foffload=disable no offload compiler is needed, and the program runs on \
                  the host and on emulated devices."
)]
pub struct Options {
    /// GCC's own arguments, and those of NVIDIA's compilers that nvidia-flags.md lists
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_hint = ValueHint::AnyPath)]
    arguments: Vec<OsString>,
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

    fn library_folders(&self) -> Result<Vec<PathBuf>> {
        let folders = self.ask(&[OsStr::new("-print-search-dirs")])?;
        // The labels are translated, but the libraries' line is always the last.
        let list = folders.rsplit_once(": =").unwrap_or_default().1;
        Ok(env::split_paths(list).collect())
    }

    fn require_offload_compiler(&self, line: &CommandLine) -> Result<()> {
        // The user's `-B` may be what leads GCC to its offload compiler.
        let prefixes = line
            .values("-B")
            .flat_map(|prefix| [OsStr::new("-B"), prefix]);
        let mut query: Vec<_> = prefixes.collect();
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

/// Whether the user has said what to offload to, and not only given the offload compiler options.
fn chooses_targets(translation: &Translation) -> bool {
    (translation.words())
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

/// Where gfortran finds NVIDIA's modules, unless the installation was made without gfortran.
fn module_flags(
    tree: &Installation,
    line: &CommandLine,
    translation: &Translation,
) -> Vec<OsString> {
    let flag = |option, folder| tree.part(folder).ok().map(|folder| joined(option, &folder));
    // As intrinsic modules they are searched last, so a program's own `nvtx` or `cufft` wins.
    let libraries = flag("-fintrinsic-modules-path=", "include/acc_rs/cuda");
    let openacc = flag("-I", "include/acc_rs/nvidia").filter(|_| translation.is_nvidias);
    let flags = [libraries, openacc].into_iter().flatten();
    flags.filter(|_| line.compiles(Language::Fortran)).collect()
}

pub fn compile(language: Language, Options { arguments }: Options) -> Result<ExitCode> {
    let line = CommandLine::read(language, &arguments, takes_a_value)?;
    let translation = Translation::of(&line)?;
    let compiler = Compiler::for_language(language);
    let mut command = compiler.command();
    let mut libraries = Libraries::default();
    if !line.is_query() {
        let tree = Installation::of_this_command()?;
        command.args(module_flags(&tree, &line, &translation));
        command.args(runtime_flags(&tree)?);
        if !chooses_targets(&translation) {
            compiler.require_offload_compiler(&line)?;
            command.arg("-foffload=nvptx-none");
        }
        libraries = Libraries::for_link(&line, &translation, &tree, || compiler.library_folders())?;
    }
    let words: Vec<_> = translation.words().chain(&libraries.arguments).collect();
    let response_file = gcc_process::add_arguments(&mut command, &words)?;
    if response_file.is_none() && translation.suspicion.is_none() && !libraries.may_be_incomplete()
    {
        return Err(launch::replace_with(command).into());
    }
    let (status, messages) = gcc_process::run_and_overhear(command)?;
    match libraries.explain(&messages).or(translation.suspicion) {
        Some(explanation) if status != ExitCode::SUCCESS => bail!(explanation),
        _ => Ok(status),
    }
}
