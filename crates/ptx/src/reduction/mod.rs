//! Proves which reduction an update of memory is, by running it on symbolic values.

mod arithmetic;
mod classify;
pub mod combiner;
mod libgcc;
mod liveness;
pub mod locked_section;
pub mod operator;
pub mod retry_loop;
mod term;
mod trace;
