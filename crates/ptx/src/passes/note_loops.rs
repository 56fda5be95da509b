//! Notes the loops that a kernel's gangs share, while GCC's division of them is still as it wrote it.

use crate::analysis::flow::Flow;
use crate::analysis::gang_loops;
use crate::analysis::listing::Listing;
use crate::context::Context;
use crate::ir::Function;

/// Runs the pass, which changes nothing.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    if context.module.is_kernel(function.symbol) {
        let has_gang_routines = context.summaries.of_callees(function).knows_its_place;
        let listing = Listing::new(&context.module, function);
        context.facts.gang_loops = gang_loops::find(&Flow::new(&listing), has_gang_routines);
    }
    false
}
