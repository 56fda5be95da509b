//! What passes and the runtime ask about a function. Nothing here changes one.

pub mod effects;
pub mod escape;
pub mod flow;
pub mod frame_accesses;
pub mod frame_loads;
pub mod gang_loops;
pub mod gang_tails;
pub mod graph;
pub mod idioms;
pub mod items;
pub mod libgcc;
pub mod listing;
pub mod old_code;
pub mod origin;
pub mod polynomial;
pub mod private_items;
pub mod straight_runs;
pub mod strides;
pub mod uniformity;
pub mod unrolled;
pub mod written_variables;
