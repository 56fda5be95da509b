//! What the command prints: messages in the library's form, and tables.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use tabular::{Row, Table};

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
    let mut table = Table::new("  {:<}  {:<}").with_heading(heading.to_string());
    for (label, value) in rows {
        table.add_row(Row::new().with_cell(label).with_cell(value));
    }
    table.to_string()
}

/// Writes to standard output, whose reader may have left, as `head` does.
pub fn print(text: &str) -> io::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
