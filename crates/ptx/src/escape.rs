//! Finds where an address in the stack frame goes out of sight, and which loads may then read the frame.

use super::flow::Flow;
use super::libgcc::Product;
use super::origin::{FRAME, Location, Origin, Origins};
use super::syntax::{Function, Operand, Registers};

/// The longest chain of instructions behind an address.
const DEPTH_LIMIT: u32 = 6;

/// Whether an address in the frame reaches code or memory that [`Origins`] does not follow.
pub fn frame_escapes(function: &Function, origins: &Origins) -> bool {
    (0..function.instructions.len()).any(|index| lets_frame_escape(function, origins, index))
}

fn lets_frame_escape(function: &Function, origins: &Origins, index: usize) -> bool {
    let instruction = &function.instructions[index];
    let is_in_frame = |origin: &Origin| matches!(origin, Origin::Frame(_));
    let may_be_in_frame = |location| origins.all(location).iter().any(is_in_frame);
    if let Some((base @ &Operand::Register(cursor), _)) = instruction.address()
        && origins.is_cursor(base)
        && may_be_in_frame(Location::Register(cursor))
        && !is_part_of_broadcast(function, origins, index)
    {
        return true;
    }
    let mut registers = Registers::new();
    for source in instruction.split_operands().1 {
        if !matches!(source, Operand::Address(..)) {
            source.collect_registers(&mut registers);
        }
    }
    let slot = origins.slot(instruction);
    let loaded = slot.filter(|_| instruction.name() == "ld");
    let values = registers.into_iter().map(Location::Register);
    values
        .chain(loaded.map(Location::Slot))
        .any(may_be_in_frame)
        && !keeps_in_sight(function, origins, index)
}

/// Whether an instruction takes an address nowhere that [`Origins`] does not follow.
fn keeps_in_sight(function: &Function, origins: &Origins, index: usize) -> bool {
    let (instruction, later) = (
        &function.instructions[index],
        &function.instructions[index + 1..],
    );
    let is_followed = |location| !origins.all(location).contains(&Origin::Unknown);
    let slot = origins.slot(instruction);
    match (instruction.name(), instruction.operands.as_slice()) {
        _ if instruction.has_vectors() => false,
        ("mov", [Operand::List(_), _]) => {
            later.first().is_some_and(|next| origins.is_broadcast(next))
        }
        ("mov", [Operand::Register(to), Operand::Register(_)]) => {
            is_followed(Location::Register(*to))
        }
        ("ld", [Operand::Register(to), _]) => {
            slot.is_some() && is_followed(Location::Register(*to))
        }
        ("add", [to, from, _]) => to == from || matches!(origins.only(to), Origin::Frame(_)),
        ("st", _) if instruction.opcode.has("param") => {
            let call = later.iter().take(5).find(|next| next.name() == "call");
            call.is_some_and(|call| Product::called_by(call).is_some())
        }
        ("st", [Operand::Address(base, _), _]) => match slot {
            Some(offset) => is_followed(Location::Slot(offset)),
            None => origins.points_at_broadcast_buffer(base),
        },
        _ => false,
    }
}

/// Whether a load or store is one end of a broadcast, as in GCC's copy of the frame.
fn is_part_of_broadcast(function: &Function, origins: &Origins, index: usize) -> bool {
    let (earlier, later) = function.instructions.split_at(index);
    match (earlier, later) {
        (_, [store, ..]) if store.name() == "st" => {
            let mut steps = earlier.iter().rev().take(2);
            steps.any(|each| {
                origins.is_broadcast(each) && each.operands.first() == store.operands.last()
            })
        }
        (_, [load, next, ..]) if next.operands.last() == load.operands.first() => {
            match next.address() {
                Some((base, _)) => origins.points_at_broadcast_buffer(base),
                None => later
                    .get(2)
                    .is_some_and(|shuffle| origins.is_broadcast(shuffle)),
            }
        }
        _ => false,
    }
}

/// Whether the load at `index` may read a frame that has escaped, at an offset that is not known.
pub fn may_read_any_slot(flow: &Flow, index: usize) -> bool {
    let (load, origins) = (flow.at(index), &flow.origins);
    !["param", "shared", "global"]
        .iter()
        .any(|space| load.opcode.has(space))
        && load.address().is_some_and(|(base, _)| {
            let is_known = match *base {
                _ if origins.is_cursor(base) => is_part_of_broadcast(flow.function, origins, index),
                Operand::Register(register) => {
                    let all = origins.all(Location::Register(register));
                    all.iter().all(|origin| matches!(origin, Origin::Frame(_)))
                }
                _ => false,
            };
            !is_known && !owes_nothing_to_frame(flow, base, 0)
        })
}

/// Whether a value is computed from the kernel's arguments, other variables and narrow numbers alone.
fn owes_nothing_to_frame(flow: &Flow, value: &Operand, depth: u32) -> bool {
    let origins = &flow.origins;
    match (value, origins.only(value)) {
        _ if depth > DEPTH_LIMIT || flow.spend(1).is_none() => false,
        (Operand::Name(name), _) => *name != FRAME,
        (Operand::Address(base, _), _) => owes_nothing_to_frame(flow, base, depth + 1),
        (_, Origin::Constant(_)) => true,
        (_, origin) if origins.is_array(origin) || origins.argument_slot(origin).is_some() => true,
        (_, Origin::Instruction(index)) => {
            let (instruction, sources) = (flow.at(index), flow.at(index).split_operands().1);
            match (instruction.name(), sources) {
                // A Fortran dummy argument is behind a pointer that the runtime sets.
                ("ld", [Operand::Address(item, 0)]) => {
                    origins.argument_slot(origins.only(item)).is_some()
                }
                ("cvt", _) => instruction
                    .opcode
                    .source_type()
                    .is_some_and(|of| of.bits < 64),
                _ => {
                    instruction.opcode.is_pure()
                        && sources
                            .iter()
                            .all(|source| owes_nothing_to_frame(flow, source, depth + 1))
                }
            }
        }
        _ => false,
    }
}
