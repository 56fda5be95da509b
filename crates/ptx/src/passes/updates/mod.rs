//! Replaces the updates in which threads take turns at one address: reductions and `atomic` constructs.
//!
//! Needs a proof that an update is `old OP v` and that nothing uses `old`. GCC's own arithmetic then
//! stays, but runs on the operator's identity in the place of the accumulator. That leaves the thread's
//! contribution, which a combiner or one atomic instruction adds to the real accumulator.

mod emit;
mod plan;

use crate::analysis::flow::Flow;
use crate::analysis::listing::Listing;
use crate::context::Context;
use crate::ir::Function;
use crate::options::Level;
use plan::Plan;

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    if !function.instructions().any(|each| each.is_cas()) {
        return false;
    }
    let listing = Listing::new(&context.module, function);
    let flow = Flow::new(&listing);
    let architecture = context.architecture();
    let atomics = architecture.filter(|_| context.level == Level::Full);
    let plan = Plan::of(&flow, atomics, context.options.keeps_library_calls);
    context.facts.serialises = plan.serialises;
    if plan.serialises {
        context.decline("a reduction is not of a known form, or its result is used");
    }
    if plan.changes.is_empty() {
        return false;
    }
    // A combiner may yield to the other lanes, which must not go on without its caller.
    let Some(architecture) = architecture.filter(|_| context.lanes_rejoin) else {
        context.facts.serialises |= plan.reductions > 0;
        context.decline("the GPU is too old, or the code does not mark where its lanes meet");
        return false;
    };
    let is_changed = emit::apply(context, function, &plan, architecture).is_some();
    context.facts.serialises |= !is_changed;
    context.facts.rewritten_reductions = if is_changed { plan.reductions } else { 0 };
    is_changed
}
