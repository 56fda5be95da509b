//! Writes to standard error in single pieces, so that threads and ranks do not mix their lines.

use std::fmt::{Display, Write as _};
use std::io::{self, Write as _};

use crate::config::settings;

/// Prints `acc-rs: ` and `text`, whose further lines are indented.
pub fn say(text: impl Display) {
    print(text, settings().rank);
}

/// As `say`, with no rank before each line, for a text that scripts look for or that names the rank itself.
pub fn say_plainly(text: impl Display) {
    print(text, None);
}

fn print(text: impl Display, rank: Option<u32>) {
    // A program that has closed its standard error has asked not to hear from us.
    let _ = io::stderr().write_all(labelled(&text.to_string(), rank).as_bytes());
}

/// Prints a warning, whose further lines are indented.
pub fn warn(text: impl Display) {
    say(format_args!("warning: {text}"));
}

/// Every line carries the rank, since a launcher may cut a long text anywhere.
fn labelled(text: &str, rank: Option<u32>) -> String {
    let label = rank.map_or(String::new(), |rank| format!("[rank {rank}] "));
    let mut lead = "acc-rs: ";
    let mut whole = String::new();
    for line in text.lines() {
        let _ = writeln!(whole, "{}", format!("{label}{lead}{line}").trim_end());
        lead = "  ";
    }
    whole
}

#[cfg(test)]
mod tests {
    use super::labelled;

    #[test]
    fn every_line_of_a_rank_is_labelled() {
        assert_eq!(labelled("a\n\nb", None), "acc-rs: a\n\n  b\n");
        assert_eq!(
            labelled("a\nb\n", Some(3)),
            "[rank 3] acc-rs: a\n[rank 3]   b\n"
        );
    }
}
