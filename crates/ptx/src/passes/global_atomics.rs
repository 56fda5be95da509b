//! Lets an atomic update whose old value is not used go to global memory without waiting for an answer.
//!
//! Only an instruction that names global memory can do that, and GCC's name no space. So the address is
//! tested first, and the original instruction stays for an address in shared memory.

use cranelift_entity::EntitySet;

use crate::context::Context;
use crate::edit::{self, Builder};
use crate::ir::{
    Function, Guard, Instruction, Modifier, Modifiers, Op, Opcode, Register, Space, Type,
};

/// The operations that `red` has. With any other modifier, such as an ordering, an update stays as it is.
const OPERATIONS: [Modifier; 6] = {
    use Modifier::*;
    [Add, Min, Max, And, Or, Xor]
};

/// Runs the pass.
pub fn run(_: &mut Context, function: &mut Function) -> bool {
    if !function.instructions().any(is_generic_update) {
        return false;
    }
    let read = function.read_registers();
    let mut is_changed = false;
    edit::rewrite(function, |builder, _, update| {
        if is_generic_update(&update) && is_unseen(&update, &read) {
            is_changed = true;
            split(builder, update);
        } else {
            builder.keep(update);
        }
    });
    is_changed
}

fn is_generic_update(instruction: &Instruction) -> bool {
    let opcode = instruction.opcode;
    matches!(opcode.op, Op::Atom | Op::Red)
        && opcode.space == Space::Generic
        && instruction.sources[0].register().is_some()
        && OPERATIONS
            .iter()
            .any(|&each| opcode.modifiers == Modifiers::of(&[each]))
}

fn is_unseen(update: &Instruction, read: &EntitySet<Register>) -> bool {
    update.results.iter().all(|&each| !read.contains(each))
}

fn split(builder: &mut Builder, mut update: Instruction) {
    let logic = |op| Opcode::new(op, Type::Pred);
    let when = |register, runs_on| Some(Guard { register, runs_on });
    let (guard, address) = (builder.guard.take(), &update.sources[..1]);
    let is_global = builder.value(
        Opcode::new(Op::Isspacep, Type::B32).in_space(Space::Global),
        address,
    );
    let to_global = Opcode::new(Op::Cvta, Type::U64).with(Modifier::To);
    let global = builder.value(to_global.in_space(Space::Global), address);
    (builder.guard, update.guard) = match guard {
        None => (when(is_global, true), when(is_global, false)),
        Some(Guard { register, runs_on }) => {
            let runs = builder.value(
                logic(if runs_on { Op::Mov } else { Op::Not }),
                &[register.into()],
            );
            let here = builder.value(logic(Op::And), &[runs.into(), is_global.into()]);
            let elsewhere = builder.value(logic(Op::Xor), &[runs.into(), here.into()]);
            (when(here, true), when(elsewhere, true))
        }
    };
    let opcode = Opcode {
        op: Op::Red,
        ..update.opcode.in_space(Space::Global)
    };
    builder.emit_at(
        opcode,
        &[],
        &[global.into(), update.sources[1]],
        update.offset,
    );
    builder.keep(update);
}
