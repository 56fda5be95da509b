//! Settles `-mp` with OpenACC, for source that gives the same loops to both.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::command_line::{self, CommandLine};
use crate::report;

/// What a flag of NVIDIA's asks of OpenMP.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum OpenMp {
    Threads,
    Gpu,
}

/// The number of the first line that starts an `omp target` region right beside one of OpenACC's.
fn doubled_region(text: &str) -> Option<usize> {
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*(?:[!c*]\$|#\s*pragma\s+)(?:(omp\s+target)|(acc\s+(?:parallel|kernels|serial))|omp|acc)(.*)").unwrap()
    });
    let (mut target, mut has_openacc) = (None, false);
    for (index, line) in text.lines().enumerate() {
        let Some(found) = DIRECTIVE.captures(line) else {
            (target, has_openacc) = (None, false);
            continue;
        };
        let moves_data = ["data", "enter", "exit", "update"]
            .iter()
            .any(|word| found[3].trim_start().starts_with(word));
        target = target.or(found.get(1).filter(|_| !moves_data).map(|_| index + 1));
        has_openacc |= found.get(2).is_some();
        if has_openacc && target.is_some() {
            return target;
        }
    }
    None
}

/// The option that turns one of the two off, if that is needed.
///
/// A file that has both kinds of directive for a loop runs its OpenACC, with the same results.
pub fn settle(asked: OpenMp, asks_for_openacc: bool, line: &CommandLine) -> Option<&'static str> {
    if asked == OpenMp::Gpu && !asks_for_openacc {
        return Some("-fno-openacc");
    }
    let (file, number) = (line.sources().into_iter())
        .find_map(|(file, _)| Some((file, doubled_region(&command_line::lowercase_text(file))?)))?;
    if !line.has("-w") {
        report::warning(format_args!(
            "{}:{number}: `omp target` and OpenACC govern the same code, so OpenMP is off in this file",
            file.display()
        ));
    }
    Some("-fno-openmp")
}
