//! Proves which items of a kernel's array of addresses it only reads, at fixed places near their start.
//!
//! Each register is given the one pointer that it may hold, whatever the order of the instructions.
//! Every instruction that names such a register must then keep to that, or the pointer is given up.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::flow::Flow;
use super::origin::ARRAY_PARAMETER;
use super::syntax::{Instruction, Operand, Register};

/// How far into an item a kernel may read.
const ITEM_BYTES: usize = 16;
const SLOT_BYTES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pointer {
    Array,
    /// What this slot of the array holds.
    Item(usize),
}

/// A shuffle moves 32 bits, so pointers travel between lanes in halves.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Whole,
    Low,
    High,
}

type Held = (Pointer, Part);

/// A load from an item.
pub struct Load {
    /// The index of the instruction.
    pub index: usize,
    /// The bytes of the item that it reads, which are aligned to their number.
    pub bytes: Range<usize>,
}

/// What a kernel does with its array of addresses.
#[derive(Default)]
pub struct Items {
    /// All the loads from each item that has no other use, by slot.
    pub only_read: BTreeMap<usize, Vec<Load>>,
    /// How far into the array it reads.
    pub slots: usize,
}

/// Finds the items; `None` where the array's own address goes out of sight.
pub fn find(flow: &Flow) -> Option<Items> {
    let holdings = Holdings::of(flow);
    let (mut items, mut lost) = (Items::default(), BTreeSet::new());
    for (index, instruction) in flow.instructions() {
        let copies = holdings.copies(instruction);
        for &(register, held) in &copies {
            lost.extend((holdings.held[register.0] != Some(held)).then_some(held.0));
        }
        if holdings.restores(instruction) {
            continue;
        }
        let overwritten = instruction.writes().into_iter().filter_map(|register| {
            holdings.held[register.0].filter(|&held| !copies.contains(&(register, held)))
        });
        lost.extend(overwritten.map(|(pointer, _)| pointer));

        match holdings.load(instruction) {
            Some((Pointer::Array, bytes)) => {
                let slots = bytes.start / SLOT_BYTES..bytes.end.div_ceil(SLOT_BYTES);
                items.slots = items.slots.max(slots.end);
                lost.extend(slots.filter(|_| copies.is_empty()).map(Pointer::Item));
            }
            Some((Pointer::Item(slot), bytes)) if bytes.end <= ITEM_BYTES => {
                let loads = items.only_read.entry(slot).or_default();
                loads.push(Load { index, bytes });
            }
            _ if !copies.is_empty() => {}
            _ if instruction.operands.iter().any(names_array_parameter) => return None,
            _ => {
                let used = instruction.reads().into_iter();
                lost.extend(used.filter_map(|each| Some(holdings.held[each.0]?.0)));
            }
        }
    }
    items
        .only_read
        .retain(|&slot, _| !lost.contains(&Pointer::Item(slot)));
    (!lost.contains(&Pointer::Array)).then_some(items)
}

fn names_array_parameter(operand: &Operand) -> bool {
    match operand {
        Operand::Address(base, _) => names_array_parameter(base),
        Operand::List(items) => items.iter().any(names_array_parameter),
        _ => *operand == Operand::Name(ARRAY_PARAMETER),
    }
}

/// One end of a broadcast between warps: whether it is the store, the register, and the place in the buffer.
type Transfer = (bool, Register, i64);

/// The pointer that each register is the first to be found holding.
struct Holdings<'t, 'f, 'a> {
    flow: &'t Flow<'f, 'a>,
    held: Vec<Option<Held>>,
    transfers: FxHashSet<Transfer>,
}

impl<'t, 'f, 'a> Holdings<'t, 'f, 'a> {
    fn of(flow: &'t Flow<'f, 'a>) -> Self {
        let mut holdings = Self {
            flow,
            held: vec![None; flow.function.registers.len()],
            transfers: FxHashSet::default(),
        };
        let mut readers = vec![SmallVec::<[_; 2]>::new(); holdings.held.len()];
        for (_, instruction) in flow.instructions() {
            holdings.transfers.extend(holdings.transfer(instruction));
            for register in instruction.reads() {
                readers[register.0].push(instruction);
            }
        }
        let mut waiting: Vec<_> = flow.function.instructions.iter().collect();
        while let Some(instruction) = waiting.pop() {
            for (register, held) in holdings.copies(instruction) {
                holdings.held[register.0].get_or_insert(held);
                waiting.extend(readers[register.0].drain(..));
            }
        }
        holdings
    }

    fn held_by(&self, operand: &Operand) -> Option<Held> {
        self.held[operand.register()?.0]
    }

    fn whole_in(&self, operand: &Operand) -> Option<Pointer> {
        let (pointer, part) = self.held_by(operand)?;
        (part == Part::Whole).then_some(pointer)
    }

    /// The pointer and the bytes behind it, for an aligned load with no qualifiers.
    fn load(&self, instruction: &Instruction) -> Option<(Pointer, Range<usize>)> {
        let ("ld", [_, Operand::Address(base, offset)]) =
            (instruction.name(), instruction.operands.as_slice())
        else {
            return None;
        };
        let pointer = self.whole_in(base)?;
        let is_plain = matches!(instruction.opcode.modifiers()[..], [] | ["v2" | "v4"]);
        let length = usize::try_from(instruction.opcode.bytes()).ok()?;
        let start = usize::try_from(*offset).ok()?;
        (is_plain && start % length == 0).then_some((pointer, start..start + length))
    }

    /// The registers that an instruction gives a pointer, where that is all that it does.
    fn copies(&self, instruction: &Instruction) -> SmallVec<[(Register, Held); 2]> {
        use Operand::{Address, List, Name};
        let copies = || match (instruction.opcode.0, instruction.operands.as_slice()) {
            ("ld.param.u64", [to, Address(base, 0)]) if **base == Name(ARRAY_PARAMETER) => {
                Some(smallvec![(to.register()?, (Pointer::Array, Part::Whole))])
            }
            ("ld.u64", [to, _]) => {
                let (pointer, bytes) = self.load(instruction)?;
                let item = (Pointer::Item(bytes.start / SLOT_BYTES), Part::Whole);
                (pointer == Pointer::Array).then_some(smallvec![(to.register()?, item)])
            }
            ("mov.b64", [List(halves), whole]) if halves.len() == 2 => {
                let pointer = self.whole_in(whole)?;
                Some(smallvec![
                    (halves[0].register()?, (pointer, Part::Low)),
                    (halves[1].register()?, (pointer, Part::High)),
                ])
            }
            ("mov.b64", [whole, List(halves)]) if halves.len() == 2 => {
                let (low, high) = (self.held_by(&halves[0])?, self.held_by(&halves[1])?);
                (low.1 == Part::Low && high == (low.0, Part::High))
                    .then_some(smallvec![(whole.register()?, (low.0, Part::Whole))])
            }
            ("mov.u64" | "mov.b64", [to, from]) => {
                Some(smallvec![(to.register()?, self.held_by(from)?)])
            }
            _ => None,
        };
        copies().unwrap_or_default()
    }

    fn transfer(&self, instruction: &Instruction) -> Option<Transfer> {
        let (is_store, value) = match (instruction.opcode.0, instruction.operands.as_slice()) {
            ("st.u64", [_, value]) => (true, value),
            ("ld.u64", [value, _]) => (false, value),
            _ => return None,
        };
        let (base, offset) = instruction.address()?;
        let origins = &self.flow.origins;
        (origins.points_at_broadcast_buffer(base)
            && !origins.is_cursor(base)
            && self.held_by(base).is_none())
        .then_some((is_store, value.register()?, offset))
    }

    /// Whether an instruction at most gives a register another thread's copy of it, or null.
    ///
    /// GCC clears registers on paths that leave them unset. A load through one was a fault before.
    fn restores(&self, instruction: &Instruction) -> bool {
        let is_constant = |operand| matches!(operand, &Operand::Immediate(_));
        match (instruction.name(), instruction.operands.as_slice()) {
            ("mov", [Operand::Register(_), Operand::Immediate(0)]) => true,
            ("shfl", [to, from, rest @ ..]) => to == from && rest.iter().all(is_constant),
            _ => self
                .transfer(instruction)
                .is_some_and(|(is_store, register, offset)| {
                    self.transfers.contains(&(!is_store, register, offset))
                }),
        }
    }
}
