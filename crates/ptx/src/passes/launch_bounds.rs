//! Lets the driver give a kernel of packed gangs the registers that keep several loads under way.
//!
//! Left alone, it saves registers by waiting for each pair of loads before it issues the next. It does not
//! once it knows the size of a block, and that one block at a time would do. Maths gains more from many threads.

use crate::context::Context;
use crate::facts::{PACKED_BLOCK, Packing};
use crate::ir::{Function, Instruction};
use crate::library;

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    let is_maths = |callee| library::is_maths(context.module.name(callee));
    let applies = context.facts.packing == Packing::Warps
        && function.directives.is_empty()
        && !(function.instructions().filter_map(Instruction::callee)).any(is_maths);
    if applies {
        let bounds = [("maxntid", PACKED_BLOCK), ("minnctapersm", 1)];
        function.directives = bounds
            .map(|(name, value)| (name.to_owned(), vec![value]))
            .into();
    }
    applies
}
