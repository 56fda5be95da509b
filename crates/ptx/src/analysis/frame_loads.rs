//! Finds the loads that may read a stack frame whose address has gone out of sight.

use super::escape::is_part_of_broadcast;
use super::flow::Flow;
use super::origin::{Location, Origin};
use crate::ir::{Op, Operand, Space};

/// The longest chain of instructions behind an address.
const DEPTH_LIMIT: u32 = 6;

/// Whether the load at `index` may read a frame that has escaped, at an offset that is not known.
pub fn may_read_any_slot(flow: &Flow, index: usize) -> bool {
    let load = flow.at(index);
    let base = load.sources[0];
    let is_known = || match base {
        _ if flow.is_cursor(base) => is_part_of_broadcast(flow, index),
        Operand::Register(register) => {
            let all = flow.origins.all(Location::Register(register));
            all.iter().all(|origin| matches!(origin, Origin::Frame(_)))
        }
        _ => false,
    };
    matches!(load.opcode.space, Space::Generic | Space::Local)
        && !is_known()
        && !owes_nothing_to_frame(flow, base, 0)
}

/// Whether a value is computed from the kernel's arguments, other variables and narrow numbers alone.
fn owes_nothing_to_frame(flow: &Flow, value: Operand, depth: u32) -> bool {
    let origins = &flow.origins;
    match (value, origins.only(value)) {
        _ if depth > DEPTH_LIMIT || flow.spend(1).is_none() => false,
        (Operand::Symbol(_) | Operand::Special(_), _) => true,
        (_, Origin::Constant(_) | Origin::Array) => true,
        (_, origin) if origins.argument_slot(origin).is_some() => true,
        (_, Origin::Instruction(index)) => {
            let instruction = flow.at(index);
            match (instruction.op(), instruction.address()) {
                // A Fortran dummy argument is behind a pointer that the runtime sets.
                (Op::Ld, Some((item, 0))) => origins.argument_slot(origins.only(item)).is_some(),
                (Op::Cvt, _) => instruction.opcode.ty.bits() < 64,
                _ => {
                    instruction.opcode.is_pure()
                        && (instruction.sources.iter())
                            .all(|&source| owes_nothing_to_frame(flow, source, depth + 1))
                }
            }
        }
        _ => false,
    }
}
