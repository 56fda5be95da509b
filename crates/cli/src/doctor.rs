//! `acc-rs doctor`: what a program will do about OpenACC, told without running it.

use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::{Args, ValueHint};

use crate::binary::Binary;
use crate::{launch, narrow_kernels, report};

#[derive(Args)]
pub struct Options {
    /// A program or a shared library
    #[arg(value_hint = ValueHint::FilePath)]
    program: PathBuf,
}

/// A file of the process.
struct LoadedFile {
    path: PathBuf,
    binary: Binary,
}

impl LoadedFile {
    fn name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default();
        name.display().to_string()
    }

    fn is_acc_rs(&self) -> bool {
        self.name().starts_with("libacc_rs")
    }
}

/// A program as the loader would put it together in this environment.
struct Process {
    /// The program, then its libraries in the order in which symbols are sought.
    modules: Vec<LoadedFile>,
    /// The libraries that the loader cannot find.
    missing: Vec<String>,
}

impl Process {
    fn of(path: PathBuf) -> Result<Self> {
        let binary = Binary::read(&path)?;
        // It fails for a static program, which rightly leaves no libraries.
        let ldd = Command::new("ldd")
            .arg(path::absolute(&path)?)
            .output()
            .context("cannot run ldd")?;
        let mut modules = vec![LoadedFile { path, binary }];
        let mut missing = Vec::new();
        for line in String::from_utf8_lossy(&ldd.stdout).lines() {
            let line = line.trim_start();
            let (name, place) = line.split_once(" => ").unwrap_or((line, line));
            if place == "not found" {
                missing.push(name.to_owned());
            } else if let Some((path, _address)) = place.rsplit_once(" (0x")
                && let Ok(binary) = Binary::read(Path::new(path))
            {
                let path = path.into();
                modules.push(LoadedFile { path, binary });
            }
        }
        Ok(Self { modules, missing })
    }

    fn having(&self, property: fn(&Binary) -> bool) -> impl Iterator<Item = &LoadedFile> {
        (self.modules.iter()).filter(move |module| property(&module.binary))
    }
}

const REBUILD: &str = "`acc-rs cc`, `acc-rs c++` or `acc-rs fc`";

#[derive(Default)]
struct Diagnosis {
    facts: Vec<(&'static str, String)>,
    changes: Vec<String>,
}

impl Diagnosis {
    fn of(process: &Process) -> Self {
        let mut diagnosis = Self::default();
        let program = &process.modules[0].binary;
        let nvidias = process.having(|b| b.from_nvidias_compilers).next();
        if program.from_nvidias_compilers {
            diagnosis.fact(
                "built by",
                "NVIDIA's compilers (nvc, nvc++, nvfortran or PGI)",
            );
        } else {
            for compiler in program.compilers() {
                diagnosis.fact("built by", compiler);
            }
        }

        if let Some(module) = nvidias {
            diagnosis.fact("runtime", "NVIDIA's own");
            diagnosis.change(format!(
                "The directives in {} call NVIDIA's private interface, which acc-rs cannot \
                 serve. Rebuild it from source with {REBUILD}; from-nvidia.md in acc-rs's \
                 documentation lists what GCC wants changed.",
                module.name()
            ));
        } else if program.defines_openacc || process.having(|b| b.calls_openacc).next().is_some() {
            diagnosis.examine_gpu_code(process);
            diagnosis.examine_runtime(process);
            let lines = match program.has_line_numbers() {
                true => "yes",
                false => "no: with -g, profiles and errors name source lines",
            };
            diagnosis.fact("line numbers", lines);
        } else {
            diagnosis.fact("OpenACC", "no calls, in it or in the libraries it links");
            diagnosis.change(format!(
                "GCC ignores directives without -fopenacc: compile with {REBUILD}. If the OpenACC \
                 code is in a library that it loads later, examine that library."
            ));
        }

        for library in &process.missing {
            diagnosis.change(format!(
                "{library} cannot be found. Add its folder to LD_LIBRARY_PATH, or load its module."
            ));
        }
        diagnosis
    }

    fn fact(&mut self, label: &'static str, value: impl Into<String>) {
        self.facts.push((label, value.into()));
    }

    fn change(&mut self, advice: String) {
        self.changes.push(advice);
    }

    fn examine_gpu_code(&mut self, process: &Process) {
        let facts_before = self.facts.len();
        for (index, module) in process.modules.iter().enumerate() {
            let name = module.name();
            if index > 0 && !module.binary.launches {
                continue;
            }
            if let Some(code) = module.binary.gpu_code() {
                let plural = if code.kernels == 1 { "" } else { "s" };
                let targets = Vec::from_iter(code.targets).join(", ");
                let found = format!("{} kernel{plural} for {targets} in {name}", code.kernels);
                self.fact("GPU code", found);
                self.examine_kernels(&module.binary);
                for remark in module.binary.optimizer_remarks() {
                    self.fact(
                        "not optimised",
                        remark.to_string().escape_debug().to_string(),
                    );
                }
            } else if module.binary.launches {
                self.fact("GPU code", format!("none in {name}"));
                self.change(format!(
                    "The regions in {name} cannot run on a GPU. Compile and link it with \
                     {REBUILD}, or with -foffload=nvptx-none and GCC's offload compiler."
                ));
            }
        }
        if self.facts.len() == facts_before {
            self.fact("GPU code", "none, and no compute region that needs any");
        }
    }

    /// These are facts and no changes, since a loop may have to run in order.
    fn examine_kernels(&mut self, binary: &Binary) {
        for kernel in BTreeSet::from_iter(binary.ptx_objects().flat_map(narrow_kernels::find)) {
            let label = match (kernel.uses_gangs, kernel.uses_lanes) {
                (false, false) => "one gang, one lane",
                (false, true) => "one gang",
                (true, _) => "one lane",
            };
            self.fact(label, kernel.to_string());
        }
    }

    fn examine_runtime(&mut self, process: &Process) {
        let program = &process.modules[0];
        let Some(runtime) = process.having(|b| b.defines_openacc).next() else {
            self.fact("runtime", "none found");
            if process.missing.is_empty() {
                self.change(format!("It links no OpenACC runtime. Link with {REBUILD}."));
            }
            return;
        };
        if runtime.is_acc_rs() {
            self.fact("runtime", format!("acc-rs ({})", runtime.path.display()));
        } else if runtime.path == program.path {
            self.fact("runtime", "libgomp, linked statically");
            self.change(format!(
                "Nothing can replace a static runtime. Link with {REBUILD}, without -static."
            ));
        } else if process.missing.iter().any(|m| m.starts_with("libacc_rs")) {
            self.fact("runtime", "acc-rs, once it is found");
        } else {
            self.fact("runtime", format!("libgomp ({})", runtime.path.display()));
            let cause = match process.modules.iter().any(LoadedFile::is_acc_rs) {
                true => "acc-rs is linked after libgomp, so no call reaches it.",
                false => "acc-rs is not linked.",
            };
            self.change(format!(
                "{cause} Start it with `acc-rs run`, or link with {REBUILD}, or with \
                 `pkg-config --libs acc_rs`."
            ));
        }
    }
}

pub fn doctor(Options { program }: &Options) -> Result<ExitCode> {
    let path = match program.exists() {
        true => program.clone(),
        false => launch::locate(program),
    };
    let process =
        Process::of(path).with_context(|| format!("cannot examine {}", program.display()))?;
    let Diagnosis { facts, changes } = Diagnosis::of(&process);

    let mut text = report::table(process.modules[0].path.display(), facts);
    if changes.is_empty() {
        report::print(&(text + "Nothing to change.\n"))?;
        return Ok(ExitCode::SUCCESS);
    }
    text += &report::table("To change", changes.iter().map(|change| ("-", change)));
    report::print(&text)?;
    Ok(ExitCode::FAILURE)
}
