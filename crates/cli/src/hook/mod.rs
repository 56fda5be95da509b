//! Stands in for `cc1`, `cc1plus` and `f951`, the compilers proper, and gives them rewritten source.
//!
//! GCC's driver finds these names first in the folder that `-B` gives it. So the front end sees each
//! source file whatever led to the driver, after response files and several sources are dealt with.

mod arguments;
mod c;
mod fortran;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};
use std::{env, fs};

use acc_frontend::{Cores, Language, Options, Outcome};
use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use self::arguments::Arguments;
use crate::launch::{self, LaunchError};
use crate::nvidia::dialect;

/// The language that the compiler of this name reads.
pub fn language_of(program: &str) -> Option<Language> {
    match program {
        "cc1" => Some(Language::C),
        "cc1plus" => Some(Language::Cxx),
        "f951" => Some(Language::Fortran),
        _ => None,
    }
}

/// One run of a compiler proper.
struct Job {
    compiler: PathBuf,
    arguments: Arguments,
    /// The driver's own options. `packaging/gcc.specs` has it accept ours.
    driver_options: Vec<Vec<u8>>,
    language: Language,
}

/// What is to be done once the front end has run.
enum Next {
    /// Compile the file as the driver asked.
    AsAsked,
    /// End with this status.
    Stop(ExitCode),
}

pub fn run(program: &str, language: Language, arguments: Vec<OsString>) -> Result<ExitCode> {
    let driver = env::var_os("COLLECT_GCC").context("this program is run by GCC, not by hand")?;
    let driver_options = shlex::bytes::split(
        env::var_os("COLLECT_GCC_OPTIONS")
            .unwrap_or_default()
            .as_bytes(),
    )
    .unwrap_or_default();
    let mut arguments = Arguments::new(arguments);
    // gfortran's driver passes on every option that starts with -M.
    arguments.remove(&[
        "-Minfo*",
        "-Mnorewrite",
        "-Mshowrewrite",
        "-Mmanaged",
        "-Mmulticore*",
        "-Mstdpar",
        "-Mtargetloops",
    ]);
    arguments.remove(&dialect::foreign_options(match language {
        Language::C => crate::language::Language::C,
        Language::Cxx => crate::language::Language::Cxx,
        Language::Fortran => crate::language::Language::Fortran,
    }));
    let job = Job {
        compiler: real_compiler(&driver, program, &driver_options)?,
        arguments,
        driver_options,
        language,
    };
    let is_compilation = !["-E", "--help", "--output-pch"]
        .iter()
        .any(|word| job.arguments.has(word) || job.arguments.value(word).is_some());
    let next = match job.arguments.input() {
        Some(_)
            if !is_compilation
                || !job.arguments.is_on("openacc")
                || job.was_given("-Mnorewrite") =>
        {
            Next::AsAsked
        }
        Some(input) if language == Language::Fortran => fortran::compile(&job, input.as_ref())?,
        Some(input) => c::compile(&job, input.as_ref())?,
        None => Next::AsAsked,
    };
    match next {
        Next::AsAsked => Err(launch::replace_with(job.command(&job.arguments)).into()),
        Next::Stop(status) => Ok(status),
    }
}

/// The program that the driver would have run if our folders were not on its path.
fn real_compiler(driver: &OsStr, program: &str, options: &[Vec<u8>]) -> Result<PathBuf> {
    let prefixes = options
        .array_windows()
        .filter(|[option, _]| option == b"-B")
        .map(|[_, folder]| OsStr::from_bytes(folder));
    let is_foreign = |folder: &Path| !folder.join("gcc.specs").exists();
    let foreign = prefixes.filter(|folder| is_foreign(folder.as_ref()));
    let mut command = Command::new(driver);
    // During a link, GCC passes its `-B` folders on to the drivers that it starts in this variable.
    if let Some(path) = env::var_os("COMPILER_PATH") {
        command.env(
            "COMPILER_PATH",
            env::join_paths(env::split_paths(&path).filter(|folder| is_foreign(folder)))?,
        );
    }
    command
        .args(foreign.flat_map(|folder| [OsStr::new("-B"), folder]))
        .arg(format!("-print-prog-name={program}"));
    let found = PathBuf::from(OsStr::from_bytes(output(&mut command)?.stdout.trim_ascii()));
    ensure!(
        found.parent().is_some_and(is_foreign),
        "{} finds no {program} but acc-rs's",
        driver.display()
    );
    Ok(found)
}

fn output(command: &mut Command) -> Result<Output> {
    Ok(command
        .output()
        .map_err(|source| LaunchError::new(command, source))?)
}

fn scratch_folder() -> Result<TempDir> {
    TempDir::with_prefix("acc-rs-").context("cannot make a temporary folder")
}

impl Job {
    fn was_given(&self, option: &str) -> bool {
        self.driver_options
            .iter()
            .any(|given| given.split(|&byte| byte == b'=').next() == Some(option.as_bytes()))
    }

    fn command(&self, arguments: &Arguments) -> Command {
        let mut command = Command::new(&self.compiler);
        command.args(arguments.words());
        command
    }

    fn options(&self) -> Options {
        let offloads = !self
            .driver_options
            .iter()
            .any(|option| option == b"-Mmulticore=only");
        Options {
            has_openmp: self.arguments.is_on("openmp"),
            has_managed_memory: self.was_given("-Mmanaged"),
            cores: self.was_given("-Mmulticore").then_some(if offloads {
                Cores::BesideGpu
            } else {
                Cores::Alone
            }),
            runs_concurrent: self.was_given("-Mstdpar"),
            ..Options::new(self.language)
        }
    }

    /// The preprocessed source and the preprocessor's warnings, or `None` if that fails.
    fn preprocess(
        &self,
        mut arguments: Arguments,
        scratch: &TempDir,
    ) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
        let path = scratch.path().join("preprocessed");
        arguments.remove(&["-o", "-P", "-v", "-version"]);
        let mut command = self.command(&arguments);
        let done = output(
            command
                .args(["-E", "-o"])
                .arg(&path)
                .stdin(std::process::Stdio::inherit()),
        )?;
        if !done.status.success() && self.arguments.input() == Some(OsStr::new("-")) {
            io::stderr().write_all(&done.stderr)?;
        }
        done.status
            .success()
            .then(|| Ok((fs::read(&path)?, done.stderr)))
            .transpose()
    }

    /// Runs the front end, and prints what it has to say.
    fn rewrite(&self, text: &[u8], options: &Options) -> Result<Outcome> {
        let rewrite = acc_frontend::rewrite(text, options);
        let mut messages = Vec::new();
        if rewrite.outcome == Outcome::Refused || !self.arguments.has("-w") {
            messages.extend(rewrite.diagnostics);
        }
        if self.was_given("-Minfo") && rewrite.outcome != Outcome::Refused {
            messages.extend(rewrite.report);
        }
        // One write, so that the reports of a parallel build do not mix.
        io::stderr().write_all(&messages)?;
        if self.was_given("-Mshowrewrite") {
            io::stdout().write_all(if let Outcome::Rewritten(new) = &rewrite.outcome {
                new
            } else {
                text
            })?;
        }
        Ok(rewrite.outcome)
    }

    /// Compiles rewritten source, which has OpenMP's directives where it is for the cores.
    fn finish_rewritten(&self, mut arguments: Arguments) -> Result<ExitCode> {
        arguments.add(self.was_given("-Mmulticore").then_some("-fopenmp"));
        self.finish(&arguments)
    }

    fn finish(&self, arguments: &Arguments) -> Result<ExitCode> {
        let mut command = self.command(arguments);
        let status = command
            .status()
            .map_err(|source| LaunchError::new(&command, source))?;
        Ok(status
            .code()
            .map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
    }
}
