//! Makes workers wait for each other before they call a `worker` or `gang` routine.
//!
//! GCC sends them the caller's frame through its broadcast buffer, which the routine soon overwrites.
//! Nothing keeps the first worker from doing so before the others have read it. All threads make the
//! call and meet at a barrier after it, so they can meet at the same one before.

use crate::analysis::idioms::{WORKERS, shared_call};
use crate::context::Context;
use crate::ir::{Function, Instruction, Op};

/// Runs the pass.
pub fn run(_: &mut Context, function: &mut Function) -> bool {
    let mut is_changed = false;
    for block in function
        .blocks
        .values_mut()
        .filter(|_| !function.locals.is_empty())
    {
        let instructions = &mut block.instructions;
        let places = (0..instructions.len())
            .filter_map(|at| Some((at, barrier_after(&instructions[at..])?)));
        for (at, barrier) in Vec::from_iter(places).into_iter().rev() {
            instructions.splice(at..at, barrier);
            is_changed = true;
        }
    }
    is_changed
}

/// The barrier that follows, if `instructions` start with such a call. Old code's is two instructions by now.
fn barrier_after(instructions: &[Instruction]) -> Option<Vec<Instruction>> {
    let (_, rest) = shared_call(instructions).filter(|(levels, _)| levels & WORKERS != 0)?;
    let rest = rest.skip_while(|each| each.opcode.is_pure());
    let barrier = Vec::from_iter(
        rest.take_while(|each| matches!(each.op(), Op::Bar | Op::Barrier))
            .cloned(),
    );
    (!barrier.is_empty()).then_some(barrier)
}
