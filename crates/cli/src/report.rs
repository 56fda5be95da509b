//! What the command prints: messages in the library's form, and tables.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

fn message(severity: &str, text: impl Display) {
    let text = text.to_string().replace('\n', "\n  ");
    // One write, so that the messages of a job's ranks do not mix.
    let line = format!("acc-rs: {severity}: {text}\n");
    eprint!("{line}");
}

pub fn error(text: impl Display) {
    message("error", text);
}

pub fn warning(text: impl Display) {
    message("warning", text);
}

/// A heading over rows of a label and a value.
pub fn table<L: Display, V: Display>(
    heading: impl Display,
    rows: impl IntoIterator<Item = (L, V)>,
) -> String {
    let rows: Vec<_> = rows
        .into_iter()
        .map(|(label, value)| (label.to_string(), value))
        .collect();
    let width = rows.iter().map(|row| row.0.len()).max().unwrap_or(0);
    let mut text = format!("{heading}\n");
    for (label, value) in rows {
        text += &format!("  {label:width$}  {value}\n");
    }
    text
}

/// Writes to standard output, whose reader may have left, as `head` does.
pub fn print(text: &str) -> io::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
