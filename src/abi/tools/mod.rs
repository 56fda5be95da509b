//! The C side of the specification's interface for tools.

mod attach;
mod info;
mod lookup;
mod routines;

pub use attach::attach;
