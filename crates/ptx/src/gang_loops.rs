//! Finds how many gangs have work, from the division by which GCC shares each loop among them.
//!
//! A gang's share is `(range - 1 + gangs * stride) / (gangs * stride)`, where `stride` is the loop's
//! step times the gang's threads. So `(range - 1) / stride + 1` gangs are enough.

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::Flow;
use super::origin::{Location, Origin};
use super::polynomial::Polynomial;
use super::syntax::{Instruction, Kind, Operand, sign_extend};

/// The special register that holds the number of gangs.
pub const GANG_COUNT: &str = "%nctaid.x";
/// The longest chain of instructions behind a loop's range.
const DEPTH_LIMIT: u32 = 16;

/// An integer that a kernel reads through its array of addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ScalarArgument {
    /// The index of its address in the array.
    pub slot: usize,
    /// Its size: 1, 2, 4 or 8.
    pub bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Unknown {
    Gangs,
    Argument(ScalarArgument),
}

/// A loop that is shared among gangs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GangLoop {
    last: Polynomial<Unknown>,
    stride: i64,
}

impl GangLoop {
    /// How many gangs get iterations, given the values of the kernel's scalars.
    pub fn gangs(&self, mut read: impl FnMut(ScalarArgument) -> Option<i64>) -> Option<u32> {
        let last = self.last.evaluate(|unknown| match unknown {
            // The PTX does not say whether a value with its top bit set is negative or huge.
            Unknown::Argument(argument) => read(*argument).filter(|value| *value >= 0),
            Unknown::Gangs => None,
        })?;
        u32::try_from(last.checked_div(self.stride)?.max(0))
            .ok()?
            .checked_add(1)
    }
}

/// A kernel's gang loops, where nothing else in it depends on the number of gangs.
pub fn find(flow: &Flow) -> Option<Vec<GangLoop>> {
    let mut readers = FxHashMap::<Location, Vec<usize>>::default();
    let mut waiting = Vec::new();
    for (index, instruction) in flow.instructions() {
        let slot = flow
            .origins
            .slot(instruction)
            .filter(|_| instruction.name() == "ld");
        for location in instruction
            .reads()
            .into_iter()
            .map(Location::Register)
            .chain(slot.map(Location::Slot))
        {
            readers.entry(location).or_default().push(index);
        }
        if instruction.operands.contains(&Operand::Name(GANG_COUNT)) {
            waiting.push(index);
        }
    }

    let (mut loops, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some(index) = waiting.pop() {
        let instruction = flow.at(index);
        let slot = flow.origins.slot(instruction);
        let written: Vec<_> = match instruction.name() {
            _ if !seen.insert(index) || flow.origins.is_broadcast(instruction) => continue,
            "div" => {
                loops.push(share(flow, instruction)?);
                continue;
            }
            "st" if flow
                .origins
                .points_at_broadcast_buffer(instruction.address()?.0) =>
            {
                continue;
            }
            "st" => vec![Location::Slot(slot?)],
            "setp" | "set" => return None,
            _ if instruction.opcode.is_pure() || slot.is_some() => instruction
                .writes()
                .into_iter()
                .map(Location::Register)
                .collect(),
            _ => return None,
        };
        waiting.extend(
            written
                .iter()
                .filter_map(|location| readers.remove(location))
                .flatten(),
        );
    }
    loops.dedup();
    (!loops.is_empty()).then_some(loops)
}

fn share(flow: &Flow, division: &Instruction) -> Option<GangLoop> {
    let [_, dividend, divisor] = division.operands.as_slice() else {
        return None;
    };
    let bits = division.opcode.source_type()?.bits;
    let (dividend, divisor) = (
        polynomial(flow, dividend, bits, 0)?,
        polynomial(flow, divisor, bits, 0)?,
    );
    let [(&[Unknown::Gangs], stride)] = divisor.products().collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(GangLoop {
        last: dividend.plus(&divisor.negated()?)?,
        stride,
    })
}

fn polynomial(
    flow: &Flow,
    operand: &Operand,
    bits: u32,
    depth: u32,
) -> Option<Polynomial<Unknown>> {
    flow.spend(1).filter(|()| depth < DEPTH_LIMIT)?;
    let instruction = match flow.origins.only(operand) {
        Origin::Constant(value) => return Some(Polynomial::constant(sign_extend(value, bits))),
        Origin::Instruction(index) => flow.at(index),
        _ => return None,
    };
    let opcode = instruction.opcode;
    let is_exact = matches!(opcode.modifiers()[..], [] | ["lo" | "wide" | "add"])
        && opcode.types().all(|of| of.kind != Kind::Float);
    let bits = opcode
        .source_type()
        .filter(|_| is_exact && instruction.guard.is_none())?
        .bits;
    let of = |operand| polynomial(flow, operand, bits, depth + 1);
    match (opcode.name(), instruction.split_operands().1) {
        ("mov", [Operand::Name(GANG_COUNT)]) => Some(Polynomial::unknown(Unknown::Gangs)),
        // The fewest threads that a gang can have, which asks for the most gangs.
        ("mov", [Operand::Name("%ntid.x")]) => Some(Polynomial::constant(32)),
        ("mov", [Operand::Name("%ntid.y")]) => Some(Polynomial::constant(1)),
        ("cvt", [value]) if opcode.types().all(|of| of.bits >= 32) => of(value),
        ("add", [left, right]) => of(left)?.plus(&of(right)?),
        ("sub", [left, right]) => of(left)?.plus(&of(right)?.negated()?),
        ("vadd", [a, b, c]) => of(a)?.plus(&of(b)?)?.plus(&of(c)?),
        ("vsub", [a, b, c]) => of(a)?.plus(&of(b)?.negated()?)?.plus(&of(c)?),
        ("neg", [value]) => of(value)?.negated(),
        ("not", [value]) => of(value)?.negated()?.plus(&Polynomial::constant(-1)),
        ("mul", [left, right]) => of(left)?.times(&of(right)?),
        ("mad", [left, right, addend]) => of(left)?.times(&of(right)?)?.plus(&of(addend)?),
        ("shl", [value, Operand::Immediate(by @ ..32)]) => {
            of(value)?.times(&Polynomial::constant(1 << by))
        }
        ("ld", [Operand::Address(pointer, 0)]) => {
            let (slot, bytes) = (
                flow.origins.argument_slot(flow.origins.only(pointer))?,
                usize::try_from(bits / 8).ok()?,
            );
            Some(Polynomial::unknown(Unknown::Argument(ScalarArgument {
                slot,
                bytes,
            })))
        }
        _ => None,
    }
}
