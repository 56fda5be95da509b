//! Random loop nests, built through the wrappers, must give the serial program's result.

mod dice;
mod nest;
mod program;
mod reverse;
mod sections;
mod spelling;

use std::path::{Path, PathBuf};
use std::{env, fs};

use self::dice::Dice;
use self::nest::Region;
use self::spelling::Language;
use crate::support::{Project, finish, lay_out, prefix};

const NESTS_IN_A_PROGRAM: usize = 150;
/// Sums wrap, so that any order gives the same bits.
const FLAGS: &str = "-Wall -Wextra -Werror -fwrapv";

/// The nests of one seed, and a folder to build them in.
struct Batch {
    project: Project,
    installation: PathBuf,
    language: Language,
    regions: Vec<Region>,
}

impl Batch {
    /// Even seeds give C, and odd ones Fortran.
    fn new(project: Project, installation: &Path, seed: u64) -> Self {
        let language = [Language::C, Language::Fortran][seed as usize % 2];
        let mut dice = Dice::new(seed);
        let regions: Vec<_> = (0..NESTS_IN_A_PROGRAM)
            .map(|_| nest::region(language, &mut dice))
            .collect();
        project.write("state.h", include_str!("state.h"));
        project.write("driver.c", include_str!("driver.c"));
        project.write("nests.h", &program::list(regions.len()));
        let batch = Self {
            project,
            installation: installation.to_owned(),
            language,
            regions,
        };
        let serial = program::source(language, &batch.regions, "serial");
        batch.compile(
            "serial",
            &program::without_directives(language, &serial),
            "-foffload=disable -Mnorewrite",
        );
        batch
    }

    fn wrapper(&self, language: Language, arguments: &str) -> String {
        let wrapper = self
            .installation
            .join(language.either("bin/acc-rs-cc", "bin/acc-rs-fc"));
        let mut command = self.project.command(wrapper);
        command.args(FLAGS.split(' ').chain(arguments.split(' ')));
        let outcome = finish(&mut command);
        assert!(outcome.status.success(), "{command:?}: {}", outcome.stderr);
        outcome.stdout
    }

    fn compile(&self, name: &str, source: &str, flags: &str) -> String {
        let file = format!("{name}.{}", self.language.extension());
        self.project.write(&file, source);
        let any_width = self
            .language
            .either("", " -ffree-line-length-none -Wno-integer-division");
        self.wrapper(self.language, &format!("-c {file} {flags}{any_width}"))
    }

    /// Builds `a.out`, and gives the rewritten source.
    fn build(&self, flags: &str) -> String {
        let source = program::source(self.language, &self.regions, "directed");
        let rewritten = self.compile("directed", &source, &format!("{flags} -Mshowrewrite"));
        self.wrapper(Language::C, &format!("{flags} -c driver.c"));
        self.link("directed", flags);
        reverse::joined(self.language, &rewritten)
    }

    fn link(&self, name: &str, flags: &str) {
        self.wrapper(
            self.language,
            &format!("{flags} driver.o serial.o {name}.o"),
        );
    }

    /// Runs `a.out` on an emulated device, and describes each nest that fails.
    fn faults(&self) -> String {
        let outcome = self.project.run_emulated(1);
        let lines = outcome.stdout.lines().zip(&self.regions);
        let faults: String = (lines.filter(|(line, _)| !line.ends_with(": right")))
            .map(|(line, region)| {
                format!("{line}, reading {:?}\n{}\n\n", region.results, region.text)
            })
            .collect();
        assert!(
            !faults.is_empty() || outcome.succeeds().stdout.lines().count() == self.regions.len()
        );
        faults + &outcome.stderr
    }

    /// Of the `kernels` regions, how many have a parallel loop in `rewritten`, and how many there are.
    fn parallel_share(&self, rewritten: &str) -> (usize, usize) {
        let procedures = rewritten.split(self.language.either("void nest_", "subroutine nest_"));
        let kernels: Vec<_> = (procedures.skip(1).zip(&self.regions))
            .filter(|(_, region)| !region.is_declared)
            .map(|(text, _)| {
                text.lines()
                    .any(|line| reverse::parallel_loops(self.language, line) > 0)
            })
            .collect();
        (
            kernels.iter().filter(|&&is_parallel| is_parallel).count(),
            kernels.len(),
        )
    }
}

fn setting(name: &str) -> Option<u64> {
    Some(env::var(name).ok()?.parse().expect("a number"))
}

fn check_on_emulated_device(seed: u64) {
    let batch = Batch::new(
        Project::new(),
        prefix(),
        seed + 2 * setting("LOOPS_SEED").unwrap_or(0),
    );
    let rewritten = batch.build("-foffload=disable");
    let in_order = batch.faults();
    assert!(in_order.is_empty(), "in order:\n{in_order}");

    let reversed = reverse::reversed(batch.language, &rewritten);
    // Without its line markers, generated code would be held to the warnings of the user's.
    batch.compile("reversed", &reversed, "-foffload=disable -Mnorewrite -w");
    batch.link("reversed", "-foffload=disable");
    let backwards = batch.faults();
    assert!(backwards.is_empty(), "backwards:\n{backwards}");

    let (parallel, all) = batch.parallel_share(&rewritten);
    println!("{parallel} of {all} `kernels` regions have a parallel loop");
    assert!(parallel * 3 >= all, "only {parallel} of {all} are parallel");
}

#[test]
fn c_nests_give_the_serial_result_in_either_order() {
    check_on_emulated_device(0);
}

#[test]
fn fortran_nests_give_the_serial_result_in_either_order() {
    check_on_emulated_device(1);
}

#[test]
#[ignore = "a step of `make generated-loops-pack`"]
fn build_for_a_gpu() {
    let folder = PathBuf::from(env::var_os("LOOPS_FOLDER").expect("a folder to build in"));
    let seed = setting("LOOPS_SEED").expect("a seed");
    // Several of these processes run at once, so they cannot share an installation.
    let installation = folder.join("prefix");
    finish(&mut lay_out(&installation)).succeeds();
    let batch = Batch::new(Project { folder }, &installation, seed);
    let (parallel, all) = batch.parallel_share(&batch.build("-O1 -s"));
    println!("{parallel} of {all} `kernels` regions have a parallel loop");
    fs::remove_dir_all(installation).unwrap();
}
