//! Turns a loop that goes on "unless equal" into one that goes on "while not equal".
//!
//! GCC writes the first for Fortran's `do` and the second for C's `for`, and the driver unrolls only
//! the second. The branch gets a test of its own, so other readers of the old one see no change.

use crate::context::Context;
use crate::ir::{Comparison, Function, Guard, Instruction, Opcode, Terminator, Type};

/// Runs the pass.
pub fn run(_: &mut Context, function: &mut Function) -> bool {
    let mut is_changed = false;
    for block in function.blocks.keys() {
        let data = &function.blocks[block];
        let Terminator::Branch {
            guard,
            is_uniform,
            taken,
            otherwise,
        } = data.terminator
        else {
            continue;
        };
        let is_test = |last: &&Instruction| {
            last.opcode == Opcode::compare(Comparison::Eq, last.opcode.ty)
                && !last.opcode.ty.is_float()
                && last.results[..] == [guard.register]
                && last.guard.is_none()
        };
        let test = data.instructions.last().filter(is_test);
        let Some(mut test) = test.filter(|_| taken <= block && !guard.runs_on).cloned() else {
            continue;
        };
        let register = function.add_register(Type::Pred);
        (test.opcode.comparison, test.results[0]) = (Some(Comparison::Ne), register);
        let (data, guard) = (
            &mut function.blocks[block],
            Guard {
                register,
                runs_on: true,
            },
        );
        data.instructions.push(test);
        data.terminator = Terminator::Branch {
            guard,
            is_uniform,
            taken,
            otherwise,
        };
        is_changed = true;
    }
    is_changed
}
