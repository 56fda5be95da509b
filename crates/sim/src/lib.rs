//! Runs PTX on the CPU, a warp at a time, and finds its faults and races.
//!
//! [`Program::link`] puts an image's variables into a [`Memory`], and [`Program::run`] carries out
//! one [`Launch`]. `docs/simulator.md` has the design.
//!
//! | Module | Job |
//! | --- | --- |
//! | `program` | Links the objects of an image |
//! | `routine` | Lowers a function of the IR to steps, at its first call |
//! | `arithmetic` | What each instruction computes |
//! | `machine` | Runs steps: launches, gangs, warps and their accesses |
//! | `memory` | The device's memory |
//! | `check` | Finds races, and reads of what nothing wrote |

mod arithmetic;
mod check;
mod fault;
mod lanes;
mod launch;
mod machine;
mod memory;
mod object;
mod program;
mod routine;
mod site;

pub use acc_ptx::Packing;
pub use check::{Finding, Party, Pattern, Race};
pub use fault::{Cause, Fault, Thread, Use};
pub use launch::{Interleaving, Launch, Settings};
pub use machine::Outcome;
pub use memory::{Data, Label, Memory, Miss, Origin};
pub use program::{Allocator, Kernel, LinkError, Program};
pub use site::Location;
