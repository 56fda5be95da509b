//! The passes, one to a file. Each says what it needs, what it changes and why that is sound.

pub mod by_value;
pub mod call_barrier;
pub mod dead_code;
pub mod divisions;
pub mod early_loads;
pub mod frame_copies;
pub mod global_atomics;
pub mod inline;
pub mod last_iteration;
pub mod launch_bounds;
pub mod lone_shuffles;
pub mod long_vectors;
pub mod loop_tests;
pub mod maths;
pub mod neighbours;
pub mod note_faults;
pub mod note_loops;
pub mod note_start;
pub mod pack_gangs;
pub mod pin_products;
pub mod prefetch;
pub mod register_limit;
pub mod reroll;
pub mod stack_slots;
pub mod step_checks;
pub mod uniform_lanes;
pub mod updates;
pub mod warp_sync;

use crate::context::Context;
use crate::ir::Function;

/// Works on one function, and says whether it changed.
pub type Pass = fn(&mut Context, &mut Function) -> bool;
