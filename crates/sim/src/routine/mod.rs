//! A function as the machine runs it: a list of steps over numbered registers.

mod bit_fields;
mod guesses;
mod lower;
mod order;
mod steps;

pub use lower::lower;
pub use steps::{Access, Action, Barrier, Collective, Control, Pc, Routine, Step};
