//! Reads PTX text into the [IR](crate::ir), and writes it back.

mod body;
mod instruction;
mod module;
mod opcode;
mod print;
mod tokens;

use std::fmt;

pub use module::parse;
pub use print::{print, print_function};

/// Text that is not understood.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// Where, in bytes from the start.
    pub position: usize,
    /// What is wrong there.
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for ParseError {}

type Result<T = ()> = std::result::Result<T, ParseError>;
