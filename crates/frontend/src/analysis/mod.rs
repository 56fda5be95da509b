//! What the passes ask about the model, written once for all three languages. Nothing here changes it,
//! apart from the note that `liveness` leaves on each loop.

pub mod accesses;
mod affine;
pub mod aliases;
pub mod calls;
mod common_use;
pub mod dependence;
pub mod effects;
pub mod extents;
pub mod jumps;
pub mod liveness;
pub mod obstacle;
mod places;
pub mod polynomial;
pub mod reductions;
pub mod scalars;
mod structures;
pub mod verdict;
pub mod work_arrays;

use crate::model::Unit;

/// What every analysis needs.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub unit: &'a Unit,
    pub calls: &'a effects::Summaries,
}
