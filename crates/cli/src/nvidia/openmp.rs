//! Settles `-mp` with OpenACC, since GCC cannot link the device code of both into one program.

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

/// The option that turns one of the two off, if that is needed.
///
/// Where both are asked for, a file with `omp target` is compiled as if OpenMP were off. Its results
/// are the same, and codes that have both kinds of directive for each loop run their OpenACC.
pub fn settle(asked: OpenMp, asks_for_openacc: bool, line: &CommandLine) -> Option<&'static str> {
    static TARGET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*([!c*]\$|#\s*pragma\s+)omp\s+((begin\s+)?declare\s+)?target\b").unwrap()
    });
    if asked == OpenMp::Gpu && !asks_for_openacc {
        return Some("-fno-openacc");
    }
    let (file, number) = line.sources().into_iter().find_map(|(file, _)| {
        let text = command_line::lowercase_text(file);
        Some((
            file,
            text.lines()
                .position(|text| text.contains("target") && TARGET.is_match(text))?
                + 1,
        ))
    })?;
    if !line.has("-w") {
        report::warning(format_args!(
            "{}:{number}: `omp target` cannot be used beside OpenACC, so OpenMP is off in this file",
            file.display()
        ));
    }
    Some("-fno-openmp")
}
