//! Lets the driver give a kernel of packed gangs the registers that keep several loads under way.
//!
//! Left alone, it saves registers by waiting for each pair of loads before it issues the next. It does not
//! once it knows the size of a block, and that one block at a time would do. Maths and the short loops of
//! a reduction gain more from many threads.

use crate::analysis::idioms::is_shuffle_down;
use crate::context::Context;
use crate::facts::{PACKED_BLOCK, Packing};
use crate::ir::{Function, Instruction};
use crate::library;

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    let wants_threads = |each: &Instruction| match each.callee() {
        Some(callee) => library::is_maths(context.module.name(callee)),
        None => is_shuffle_down(each),
    };
    let applies = context.facts.packing != Packing::Blocks
        && function.directives.is_empty()
        && !function.instructions().any(wants_threads);
    if applies {
        let bounds = [("maxntid", PACKED_BLOCK), ("minnctapersm", 1)];
        function.directives = bounds
            .map(|(name, value)| (name.to_owned(), vec![value]))
            .into();
    }
    applies
}
