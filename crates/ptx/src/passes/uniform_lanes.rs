//! Has all lanes compute what GCC has lane 0 compute and broadcast, and removes those broadcasts.
//!
//! Needs workers of one warp. Only arithmetic, and loads from memory that the lanes share, go to all
//! lanes, and only with operands that are the same in all. So each lane gets the value that lane 0 would
//! have sent. Barriers keep those loads apart from the stores before and after them.

use crate::analysis::idioms::{is_lane_barrier, is_whole_warp_broadcast, lane_barrier};
use crate::analysis::listing::Listing;
use crate::analysis::uniformity::{Lone, Uniformity};
use crate::context::Context;
use crate::edit;
use crate::ir::{Function, Instruction, Op};

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    let has_broadcasts = || function.instructions().any(is_whole_warp_broadcast);
    if context.shape.vector_length != 32 || !context.lanes_rejoin || !has_broadcasts() {
        return false;
    }
    let Some(uniformity) = Uniformity::of(&Listing::new(&context.module, function)) else {
        context.decline("the kernel's control flow is too deep to follow");
        return false;
    };
    let is_needless = |each: &Instruction| {
        is_whole_warp_broadcast(each) && uniformity.is_uniform(each.results[0])
    };
    if !function.instructions().any(is_needless) {
        return false;
    }
    uniformity
        .lone
        .iter()
        .for_each(|lone| hoist(function, lone));
    edit::remove(function, |_, each| is_needless(each))
}

/// Moves the start of lane 0's code before the branch, with a guard on what stays its own.
fn hoist(function: &mut Function, lone: &Lone) {
    let count = lone
        .is_for_all
        .iter()
        .rposition(|&it| it)
        .map_or(0, |last| last + 1);
    let moved = Vec::from_iter(function.blocks[lone.block].instructions.drain(..count));
    let is_shared_load = |at: &usize| lone.is_for_all[*at] && moved[*at].op() == Op::Ld;
    let (first_load, last_load) = (
        (0..count).find(is_shared_load),
        (0..count).rfind(is_shared_load),
    );
    let before = &mut function.blocks[lone.before].instructions;
    for (at, mut instruction) in moved.into_iter().enumerate() {
        if Some(at) == first_load && !before.last().is_some_and(is_lane_barrier) {
            before.push(lane_barrier());
        }
        if !lone.is_for_all[at] {
            instruction.guard = Some(lone.first_lane);
        }
        before.push(instruction);
        before.extend((Some(at) == last_load).then(lane_barrier));
    }
}
