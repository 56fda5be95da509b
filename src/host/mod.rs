//! The process that the library is a guest in: its memory, stacks, cores and end.

pub mod cores;
pub mod exit;
pub mod files;
pub mod float;
pub mod frames;
pub mod pages;
pub mod stack;
pub mod symbols;
pub mod thread;
