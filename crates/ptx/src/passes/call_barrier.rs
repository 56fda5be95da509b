//! Makes workers wait for each other before they call a `worker` or `gang` routine.
//!
//! GCC sends them the caller's frame through its broadcast buffer, which the routine soon overwrites.
//! Nothing keeps the first worker from doing so before the others have read it. All threads make the
//! call and meet at a barrier after it, so they can meet at the same one before.

use crate::analysis::idioms::WORKERS;
use crate::context::Context;
use crate::ir::{Function, Instruction, Op, Operand};

/// The bits of a mark that say "for workers" and "around a call".
const WORKERS_CALL: u64 = WORKERS | 8;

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
    let (call, rest) = instructions.split_first()?;
    (call.op() == Op::Call && call.guard.is_none()).then_some(())?;
    let mut rest = rest.iter().skip_while(|each| each.opcode.is_pure());
    let mark = rest.next().filter(|each| each.op() == Op::Joining)?;
    matches!(mark.sources[0], Operand::Immediate(bits) if bits & WORKERS_CALL == WORKERS_CALL)
        .then_some(())?;
    let rest = rest.skip_while(|each| each.opcode.is_pure());
    let barrier = Vec::from_iter(
        rest.take_while(|each| matches!(each.op(), Op::Bar | Op::Barrier))
            .cloned(),
    );
    (!barrier.is_empty()).then_some(barrier)
}
