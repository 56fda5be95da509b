//! Tells the driver how many threads a changed kernel has, where they could run short of registers.
//!
//! The kernel may now need more than GCC's did. Given the number, the driver spills what does not fit.

use crate::context::Context;
use crate::ir::Function;
use crate::options::Shape;

/// The smallest block whose threads cannot each have as many registers as they ask for.
const THREADS_SHORT_OF_REGISTERS: u32 = 257;

/// The largest block of all.
const MOST_THREADS: u32 = 1024;

/// Its threads at most, if the present function is a kernel that cannot have fewer than so many.
fn crowd(context: &Context) -> Option<u32> {
    let threads = match context.shape {
        Shape {
            workers: 0,
            vector_length: THREADS_SHORT_OF_REGISTERS..,
        } => MOST_THREADS,
        shape => shape.threads(),
    };
    (THREADS_SHORT_OF_REGISTERS..=MOST_THREADS)
        .contains(&threads)
        .then_some(threads)
}

/// Whether it is such a kernel.
pub fn is_crowded(context: &Context) -> bool {
    crowd(context).is_some()
}

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    // A kernel needs as many registers as any routine that it calls.
    context.facts.is_changed |= context.calls_changed_code(function);
    if let Some(threads) =
        crowd(context).filter(|_| context.facts.is_changed && function.directives.is_empty())
    {
        function
            .directives
            .push(("maxntid".to_owned(), vec![threads]));
    }
    context.facts.is_changed
}
