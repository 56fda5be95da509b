//! Reads PTX text into the [IR](crate::ir), and writes it back.

mod body;
mod declaration;
mod error;
mod instruction;
mod module;
mod opcode;
mod print;
mod tokens;

pub use error::ParseError;
pub use module::parse;
pub use print::{print, print_function};
