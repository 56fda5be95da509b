//! An OpenACC runtime for programs built with GCC. `docs/contributing/architecture.md` is the map.

pub mod abi;
pub mod address;
pub mod backend;
pub mod config;
mod descriptor;
pub mod error;
mod host;
pub mod ids;
pub mod image;
#[cfg(test)]
mod interleavings;
pub mod observe;
#[path = "../crates/frontend/src/protocol.rs"]
mod protocol;
pub mod runtime;
mod sharded_lock;
mod strides;
mod sync;
