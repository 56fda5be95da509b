//! Where the value in a register or stack slot comes from, once copies and broadcasts are seen through.
//!
//! A broadcast changes no value of thread 0, so it does not count as a definition.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::listing::{Listing, SEARCH_LIMIT};
use crate::ir::{Instruction, Op, Opcode, Operand, Register, Type};

/// Somewhere a thread keeps a value of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Location {
    /// A register.
    Register(Register),
    /// The stack frame, at this offset.
    Slot(i64),
}

/// What first produced a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A constant.
    Constant(u64),
    /// The address of the stack frame plus this offset.
    Frame(i64),
    /// A kernel's parameter, the address of its array of addresses.
    Array,
    /// The step with this index.
    Instruction(usize),
    /// Anything.
    Unknown,
}

#[derive(Clone, Copy)]
enum Source {
    Copy(Location),
    Fresh(Origin),
}

type Sources = SmallVec<[Source; 1]>;

/// The definitions of every location of a function, whatever their order.
pub struct Origins<'f> {
    listing: &'f Listing<'f>,
    registers: Vec<Sources>,
    slots: FxHashMap<i64, Sources>,
    /// Whether slots may change through a pointer. An object's extent is not known, so any of them may.
    pub slots_are_exposed: bool,
}

impl<'f> Origins<'f> {
    /// Indexes a function.
    pub fn new(listing: &'f Listing<'f>) -> Self {
        let function = listing.function;
        let mut origins = Self {
            listing,
            registers: vec![Sources::new(); function.registers.len()],
            slots: FxHashMap::default(),
            slots_are_exposed: false,
        };
        let array = listing.module.array_of(function);
        for parameter in function
            .parameters
            .iter()
            .filter_map(|each| each.register())
        {
            let is_array = Some(parameter) == array;
            let origin = if is_array {
                Origin::Array
            } else {
                Origin::Unknown
            };
            origins.registers[parameter.index()].push(Source::Fresh(origin));
        }
        origins.collect_sources();
        origins
    }

    fn add_to_slot(&mut self, offset: i64, source: Source) {
        self.slots.entry(offset).or_default().push(source);
    }

    fn collect_sources(&mut self) {
        let listing = self.listing;
        let mut irregular = self.slots_whose_address_is_taken();
        self.slots_are_exposed = !irregular.is_empty();
        irregular.extend(self.slots_moved_in_parts());
        for &offset in &irregular {
            self.add_to_slot(offset, Source::Fresh(Origin::Unknown));
        }
        // A store that another overwrites within a block reaches only the loads between the two.
        let mut stored = FxHashMap::default();
        for (index, instruction) in listing.numbered() {
            let (op, slot) = (instruction.op(), listing.slot(instruction));
            let may_store_anywhere = op == Op::Call || op == Op::St && slot.is_none();
            if !stored.is_empty() && (listing.end(index).is_some() || may_store_anywhere) {
                for (offset, source) in std::mem::take(&mut stored) {
                    self.add_to_slot(offset, source);
                }
            }
            let source = match (slot.filter(|each| !irregular.contains(each)), op) {
                _ if listing.is_broadcast(instruction) => continue,
                (Some(offset), Op::St) => {
                    let source = Self::source_of(instruction.sources[1], index);
                    if instruction.guard.is_none() {
                        stored.insert(offset, source);
                    } else {
                        for either in stored.remove(&offset).into_iter().chain([source]) {
                            self.add_to_slot(offset, either);
                        }
                    }
                    continue;
                }
                (Some(offset), Op::Ld) => {
                    let elsewhere = Source::Copy(Location::Slot(offset));
                    stored.get(&offset).copied().unwrap_or(elsewhere)
                }
                _ => self.source(instruction, index),
            };
            for register in &instruction.results {
                self.registers[register.index()].push(source);
            }
        }
    }

    /// The slots that are not always moved as one whole register.
    fn slots_moved_in_parts(&self) -> FxHashSet<i64> {
        let (mut irregular, mut owners) = (FxHashSet::default(), FxHashMap::default());
        for instruction in &self.listing.steps {
            if let Some(offset) = self.listing.slot(instruction) {
                let bytes = instruction.bytes();
                let is_plain =
                    instruction.opcode.modifiers.is_empty() && instruction.elements() == 1;
                for byte in offset..offset + bytes {
                    let owner = *owners.entry(byte).or_insert((offset, bytes));
                    if owner != (offset, bytes) || bytes < 4 || !is_plain {
                        irregular.extend([owner.0, offset]);
                    }
                }
            }
        }
        irregular
    }

    fn slots_whose_address_is_taken(&self) -> FxHashSet<i64> {
        let listing = self.listing;
        let taken = |step: &&Instruction| match (step.op(), step.values()) {
            (Op::Add, &[base, Operand::Immediate(offset)]) if listing.is_frame(base) => {
                Some(offset.cast_signed())
            }
            (_, values) if !values.iter().any(|&each| listing.is_frame(each)) => None,
            (Op::Mov, _) if listing.is_cursor(step.results[0].into()) => None,
            _ => Some(0),
        };
        listing.steps.iter().filter_map(taken).collect()
    }

    fn source_of(operand: Operand, index: usize) -> Source {
        match operand {
            Operand::Register(register) => Source::Copy(Location::Register(register)),
            Operand::Immediate(bits) => Source::Fresh(Origin::Constant(bits)),
            _ => Source::Fresh(Origin::Instruction(index)),
        }
    }

    fn source(&self, instruction: &Instruction, index: usize) -> Source {
        let is_frame = |operand| self.listing.is_frame(operand);
        match (instruction.op(), &instruction.sources[..]) {
            (Op::Mov, &[value]) => Self::source_of(value, index),
            (Op::Cvta, _) if is_frame(instruction.results[0].into()) => {
                Source::Fresh(Origin::Frame(0))
            }
            (Op::Add, &[base, Operand::Immediate(offset @ ..0x8000_0000)]) if is_frame(base) => {
                Source::Fresh(Origin::Frame(offset.cast_signed()))
            }
            _ => Source::Fresh(Origin::Instruction(index)),
        }
    }

    /// Everything that a location may hold.
    pub fn all(&self, location: Location) -> SmallVec<[Origin; 2]> {
        let mut found = SmallVec::new();
        let mut seen: SmallVec<[Location; 8]> = smallvec![location];
        let (mut next, mut steps) = (0, 0);
        while let Some(location) = seen.get(next) {
            next += 1;
            let sources = match location {
                Location::Register(register) => Some(&self.registers[register.index()]),
                Location::Slot(offset) => self.slots.get(offset),
            };
            let sources = sources.filter(|sources| !sources.is_empty());
            for source in sources.map_or(&[Source::Fresh(Origin::Unknown)][..], |each| each) {
                steps += 1;
                match *source {
                    _ if steps > SEARCH_LIMIT => return smallvec![Origin::Unknown],
                    Source::Copy(from) if !seen.contains(&from) => seen.push(from),
                    Source::Fresh(origin) if !found.contains(&origin) => found.push(origin),
                    _ => {}
                }
            }
        }
        // GCC keeps the array's address, and references to private variables, in slots of its own.
        let is_gccs = |origin: &Origin| matches!(origin, Origin::Frame(_) | Origin::Array);
        let is_exposed = self.slots_are_exposed
            && seen.iter().any(|each| matches!(each, Location::Slot(_)))
            && !found.iter().all(is_gccs);
        found.extend(is_exposed.then_some(Origin::Unknown));
        found
    }

    /// The index at which a pointer was read from a kernel's array of addresses.
    pub fn argument_slot(&self, pointer: Origin) -> Option<usize> {
        let Origin::Instruction(index) = pointer else {
            return None;
        };
        let load = self.listing.at(index);
        let (array, offset) = load.address()?;
        let is_slot = load.opcode == Opcode::new(Op::Ld, Type::U64)
            && load.elements() == 1
            && self.only(array) == Origin::Array
            && offset % 8 == 0;
        usize::try_from(offset / 8).ok().filter(|_| is_slot)
    }

    /// The index of the item that a pointer was read from, as that to a Fortran dummy argument is.
    pub fn slot_behind(&self, pointer: Origin) -> Option<usize> {
        let Origin::Instruction(index) = pointer else {
            return None;
        };
        let load = self.listing.at(index);
        let (item, offset) = load.address()?;
        (load.opcode == Opcode::new(Op::Ld, Type::U64) && load.elements() == 1 && offset == 0)
            .then_some(())?;
        self.argument_slot(self.only(item))
    }

    /// The origin of an operand, where it has only one.
    pub fn only(&self, operand: Operand) -> Origin {
        match operand {
            Operand::Immediate(bits) => Origin::Constant(bits),
            Operand::Register(register) => self.only_in(Location::Register(register)),
            _ => Origin::Unknown,
        }
    }

    /// The origin of what a location holds, where it has only one.
    pub fn only_in(&self, location: Location) -> Origin {
        match self.all(location)[..] {
            [origin] => origin,
            _ => Origin::Unknown,
        }
    }
}
