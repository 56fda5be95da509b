//! Removes the user's OpenMP from a file that is compiled with OpenMP only for our own directives.

use crate::{Form, Language, Options};

fn is_openmp(line: &str, options: &Options) -> bool {
    let start = line.trim_ascii_start();
    if options.language != Language::Fortran {
        let mut words = start
            .strip_prefix('#')
            .unwrap_or_default()
            .split_ascii_whitespace();
        return words.next() == Some("pragma") && words.next() == Some("omp");
    }
    let after_sentinel = match options.form {
        Form::Free => start.strip_prefix("!$"),
        Form::Fixed { .. } => {
            (line.strip_prefix(['c', 'C', '*', '!'])).and_then(|rest| rest.strip_prefix('$'))
        }
    };
    // With no word after it, the sentinel makes a line that counts only under OpenMP.
    after_sentinel.is_some_and(|rest| {
        !rest.starts_with(char::is_alphabetic)
            || rest
                .get(..3)
                .is_some_and(|word| word.eq_ignore_ascii_case("omp"))
    })
}

/// `text` with those lines left empty.
pub fn remove(text: &str, options: &Options) -> String {
    (text.split_inclusive('\n'))
        .map(|line| if is_openmp(line, options) { "\n" } else { line })
        .collect()
}
