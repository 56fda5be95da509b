//! Notes whether a gang has much to do before its first loop, which more gangs would repeat.

use crate::context::Context;
use crate::ir::{Function, Op, Operand, Special};

/// The most instructions in a start that costs little beside an iteration.
const LONGEST_START: usize = 250;

/// Runs the pass, which changes nothing.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    context.facts.starts_slowly =
        context.module.is_kernel(function.symbol) && starts_slowly(function);
    false
}

/// Whether a loop, a call or much code stands before the place where the kernel asks for the number of gangs.
fn starts_slowly(function: &Function) -> bool {
    let mut length = 0;
    for (block, data) in &function.blocks {
        for instruction in &data.instructions {
            length += 1;
            if instruction
                .sources
                .contains(&Operand::Special(Special::NctaidX))
            {
                return false;
            } else if length > LONGEST_START || instruction.op() == Op::Call {
                return true;
            }
        }
        if data.terminator.successors().any(|next| next <= block) {
            return true;
        }
    }
    false
}
