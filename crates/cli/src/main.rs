//! The `acc-rs` command: builds, runs and examines programs that use the library.

mod binary;
mod bindings;
mod command_line;
mod compile;
mod doctor;
mod gcc_process;
mod hook;
mod info;
mod installation;
mod language;
mod launch;
mod manual;
mod narrow_kernels;
mod nvidia;
mod report;
mod run;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use compile::Language;
use launch::LaunchError;

/// Build, run and examine OpenACC programs with the acc-rs runtime
///
/// acc-rs takes the place of libgomp's OpenACC half in programs that GCC built. Either start a
/// program with `acc-rs run`, or build it with `acc-rs cc`, `acc-rs c++` or `acc-rs fc`. The
/// manual, with every environment variable, is in share/doc/acc-rs under the installation's prefix.
#[derive(Parser)]
#[command(name = "acc-rs", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a program that GCC built, with acc-rs in the place of libgomp's OpenACC
    ///
    /// The library is preloaded and this process becomes the program, so arguments, signals and
    /// the exit status are the program's own. In a parallel job, put it after the launcher:
    /// mpirun -n 4 acc-rs run --bind shared ./solver
    Run(run::Options),
    /// Compile and link C with gcc, or with $ACC_RS_CC
    Cc(compile::Options),
    /// Compile and link C++ with g++, or with $ACC_RS_CXX
    #[command(name = "c++")]
    Cxx(compile::Options),
    /// Compile and link Fortran with gfortran, or with $ACC_RS_FC
    Fc(compile::Options),
    /// Show the driver, the devices, the limits and the settings, or why there is no GPU
    Info(info::Options),
    /// Say how a program was built, which runtime it will reach, and what to change
    ///
    /// The program is not run. The exit status is 1 if anything should change.
    Doctor(doctor::Options),
    /// Write the manual pages and shell completions
    #[command(hide = true)]
    Manual(manual::Options),
    /// Print the Fortran module that a template stands for
    #[command(hide = true)]
    Bindings(bindings::Options),
}

/// The command line, where a link named `acc-rs-cc` or `nvc` stands for `acc-rs cc`.
fn arguments(name: &str) -> Vec<OsString> {
    let mut arguments: Vec<_> = env::args_os().collect();
    let implied: Vec<_> = match name.strip_prefix("acc-rs-") {
        Some(suffix) if Command::has_subcommand(suffix) => vec![suffix.into()],
        _ => nvidia::stand_in(name)
            .into_iter()
            .flatten()
            .map(OsString::from)
            .collect(),
    };
    if !implied.is_empty() {
        arguments.splice(1..1, implied);
    }
    arguments
}

fn run_as(name: &str) -> anyhow::Result<ExitCode> {
    if let Some(language) = hook::language_of(name) {
        return hook::run(name, language, env::args_os().skip(1).collect());
    }
    match Cli::parse_from(arguments(name)).command {
        Command::Run(options) => run::run(options),
        Command::Cc(options) => compile::compile(Language::C, options),
        Command::Cxx(options) => compile::compile(Language::Cxx, options),
        Command::Fc(options) => compile::compile(Language::Fortran, options),
        Command::Info(options) => info::info(&options),
        Command::Doctor(options) => doctor::doctor(&options),
        Command::Manual(options) => manual::write(&options, &Cli::command()),
        Command::Bindings(options) => bindings::print(&options),
    }
}

fn main() -> ExitCode {
    let program = env::args_os().next().unwrap_or_default();
    let name = Path::new(&program).file_name().unwrap_or_default();
    run_as(&name.to_string_lossy()).unwrap_or_else(|error| {
        report::error(format_args!("{error:#}"));
        error
            .downcast_ref()
            .map_or(ExitCode::FAILURE, LaunchError::exit_code)
    })
}
