//! Finds CUDA Fortran's kernels and device variables, to say what GCC's syntax errors would not.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::command_line::{self, CommandLine};
use crate::language::Language;

/// What marks a statement as CUDA Fortran, once its strings and its comment are gone.
const MARKS: [(&str, &str); 3] = [
    (
        r"\battributes\s*\([^)]*\b(global|device|grid_global)\b[^)]*\).*\b(subroutine|function)\b",
        "a kernel",
    ),
    (r"^\s*(if\b.*)?call\b.*<<<", "a kernel launch"),
    (
        r"^\s*((integer|real|double|complex|logical|character|type\s*\(|class\s*\().*,\s*|attributes\s*\(\s*)(device|managed|pinned|shared|constant|texture)\s*(\)\s*|,.*)?::",
        "an attribute",
    ),
];

/// A line of CUDA Fortran.
pub struct Finding {
    pub message: String,
    /// Whether it is inside `#if`, and so may never reach the compiler.
    pub is_conditional: bool,
}

fn what_is(text: &str, cuda_is_on: bool) -> Option<&'static str> {
    static NOT_CODE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"'[^']*'|"[^"]*"|!.*|^[c*]\s.*"#).unwrap());
    static PATTERNS: LazyLock<[(Regex, &str); 3]> =
        LazyLock::new(|| MARKS.map(|(pattern, what)| (Regex::new(pattern).unwrap(), what)));
    // Without -cuda, the directive is a comment to nvfortran too.
    if cuda_is_on && text.trim_start().starts_with("!$cuf") {
        return Some("a kernel loop");
    }
    let hints = [
        "attributes",
        "<<<",
        "device",
        "managed",
        "pinned",
        "shared",
        "constant",
        "texture",
    ];
    let code = hints
        .iter()
        .any(|hint| text.contains(hint))
        .then(|| NOT_CODE.replace_all(text, ""))?;
    PATTERNS
        .iter()
        .find(|(pattern, _)| pattern.is_match(&code))
        .map(|&(_, what)| what)
}

fn search(file: &Path, cuda_is_on: bool) -> Vec<Finding> {
    let mut depth = 0_usize;
    let mut findings = Vec::new();
    for (number, text) in (1..).zip(command_line::lowercase_text(file).lines()) {
        match text.trim_start().strip_prefix('#').map(str::trim_start) {
            Some(directive) if directive.starts_with("if") => depth += 1,
            Some(directive) if directive.starts_with("endif") => depth = depth.saturating_sub(1),
            Some(_) => {}
            None => findings.extend(what_is(text, cuda_is_on).map(|what| Finding {
                message: format!(
                    "{}:{number}: this is {what} of CUDA Fortran, of which only the host's routines are supported\n\
                     Write kernels as OpenACC regions, and pass their data on with `host_data use_device`.",
                    file.display()
                ),
                is_conditional: depth > 0,
            })),
        }
    }
    findings
}

/// Whether the file's name says that it is CUDA Fortran.
pub fn is_named_so(file: &Path) -> bool {
    file.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("cuf"))
}

/// The first line of CUDA Fortran that is sure to be compiled, or else the first that may be.
pub fn find(line: &CommandLine, cuda_is_on: bool) -> Option<Finding> {
    let sources = line
        .sources()
        .into_iter()
        .filter(|&(_, language)| language == Language::Fortran && !line.has("-E"));
    let findings = sources.flat_map(|(file, _)| search(file, cuda_is_on || is_named_so(file)));
    findings.min_by_key(|finding| finding.is_conditional)
}
