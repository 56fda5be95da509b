//! What the runtime has to know of the program's memory, beyond what the program says.

pub mod pages;
pub mod stack;
