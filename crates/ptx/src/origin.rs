//! Where the value in a register or stack slot comes from, once copies and broadcasts are seen through.
//!
//! GCC runs single-threaded code on thread 0 and copies its registers and stack frame to the other
//! threads where a loop forks. Those copies change no value, so they do not count as definitions.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::syntax::{Function, Instruction, Operand, Register};

/// The shared buffer through which GCC broadcasts to other warps.
pub const BROADCAST_BUFFER: &str = "__oacc_bcast";

/// GCC's name for the stack frame.
pub const FRAME: &str = "%frame_ar";

/// GCC's name for a kernel's parameter, which holds the address of its array of addresses.
pub const ARRAY_PARAMETER: &str = "%in_ar0";

/// The most definitions that one query follows, which keeps its cost constant.
const SEARCH_LIMIT: usize = 24;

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
    /// The instruction with this index.
    Instruction(usize),
    /// Anything.
    Unknown,
}

#[derive(Clone, Copy)]
enum Source {
    Copy(Location),
    Fresh(Origin),
}

/// The definitions of every location of a function, whatever their order.
pub struct Origins<'f, 'a> {
    function: &'f Function<'a>,
    writers: Vec<SmallVec<[usize; 2]>>,
    sources: FxHashMap<Location, SmallVec<[Source; 2]>>,
    /// Whether slots may change through a pointer. An object's extent is not known, so any of them may.
    pub slots_are_exposed: bool,
}

impl<'f, 'a> Origins<'f, 'a> {
    /// Indexes `function`.
    pub fn new(function: &'f Function<'a>) -> Self {
        let mut writers = vec![SmallVec::new(); function.registers.len()];
        for (index, instruction) in function.instructions.iter().enumerate() {
            for register in instruction.writes() {
                writers[register.0].push(index);
            }
        }
        let mut origins = Self {
            function,
            writers,
            sources: FxHashMap::default(),
            slots_are_exposed: false,
        };
        origins.collect_sources();
        origins
    }

    fn collect_sources(&mut self) {
        let block_starts: FxHashSet<_> = self.function.labels.values().collect();
        let mut irregular = self.slots_whose_address_is_taken();
        self.slots_are_exposed = !irregular.is_empty();
        irregular.extend(self.slots_moved_in_parts());
        // A store that another overwrites within a block reaches only the loads between the two.
        let mut stored = FxHashMap::default();
        let mut sources = FxHashMap::<_, SmallVec<_>>::default();
        let mut add = |location, source| sources.entry(location).or_default().push(source);
        for &offset in &irregular {
            add(Location::Slot(offset), Source::Fresh(Origin::Unknown));
        }
        for (index, instruction) in self.function.instructions.iter().enumerate() {
            let slot = self.slot(instruction);
            let may_store_anywhere = match instruction.name() {
                "st" => slot.is_none() && !instruction.opcode.has("param"),
                name => name == "call",
            };
            if block_starts.contains(&index) || instruction.name() == "bra" || may_store_anywhere {
                for (offset, source) in std::mem::take(&mut stored) {
                    add(Location::Slot(offset), source);
                }
            }
            let slot = slot.filter(|offset| !irregular.contains(offset));
            let source = match (slot, instruction.name(), instruction.operands.as_slice()) {
                _ if self.is_broadcast(instruction) => continue,
                (Some(offset), "st", [_, value]) => {
                    let source = Self::source_of(value, index);
                    if instruction.guard.is_none() {
                        stored.insert(offset, source);
                    } else {
                        for either in stored.remove(&offset).into_iter().chain([source]) {
                            add(Location::Slot(offset), either);
                        }
                    }
                    continue;
                }
                (Some(offset), "ld", [Operand::Register(_), _]) => {
                    let elsewhere = Source::Copy(Location::Slot(offset));
                    stored.get(&offset).copied().unwrap_or(elsewhere)
                }
                _ => self.source(instruction, index),
            };
            for register in instruction.writes() {
                add(Location::Register(register), source);
            }
        }
        for (offset, source) in stored {
            add(Location::Slot(offset), source);
        }
        self.sources = sources;
    }

    /// The slots that are not always moved as one whole register.
    fn slots_moved_in_parts(&self) -> FxHashSet<i64> {
        let (mut irregular, mut owners) = (FxHashSet::default(), FxHashMap::default());
        for instruction in &self.function.instructions {
            if let Some(offset) = self.slot(instruction) {
                let bytes = instruction.opcode.bytes();
                for byte in offset..offset + bytes {
                    let owner = *owners.entry(byte).or_insert((offset, bytes));
                    if owner != (offset, bytes)
                        || bytes < 4
                        || !instruction.opcode.modifiers().is_empty()
                    {
                        irregular.extend([owner.0, offset]);
                    }
                }
            }
        }
        irregular
    }

    fn slots_whose_address_is_taken(&self) -> FxHashSet<i64> {
        let taken =
            |instruction: &Instruction| match (instruction.name(), instruction.operands.as_slice())
            {
                ("mov", [to, _]) if self.is_cursor(to) => None,
                ("add", [_, base, Operand::Immediate(offset)]) if self.is_frame(base) => {
                    Some(offset.cast_signed())
                }
                _ => {
                    let mut sources = instruction.split_operands().1.iter();
                    sources.any(|each| self.is_frame(each)).then_some(0)
                }
            };
        self.function
            .instructions
            .iter()
            .filter_map(taken)
            .collect()
    }

    fn source_of(operand: &Operand, index: usize) -> Source {
        match operand {
            Operand::Register(register) => Source::Copy(Location::Register(*register)),
            Operand::Immediate(bits) => Source::Fresh(Origin::Constant(*bits)),
            _ => Source::Fresh(Origin::Instruction(index)),
        }
    }

    fn source(&self, instruction: &Instruction, index: usize) -> Source {
        match (instruction.name(), instruction.operands.as_slice()) {
            ("mov", [Operand::Register(_), value]) => Self::source_of(value, index),
            ("cvta", [to, _]) if self.is_frame(to) => Source::Fresh(Origin::Frame(0)),
            ("add", [_, base, Operand::Immediate(offset @ ..0x8000_0000)])
                if self.is_frame(base) =>
            {
                Source::Fresh(Origin::Frame(offset.cast_signed()))
            }
            _ => Source::Fresh(Origin::Instruction(index)),
        }
    }

    /// The instructions that set a register, broadcasts included.
    fn writers(&self, operand: &Operand) -> impl Iterator<Item = &'f Instruction<'a>> {
        let indices = operand
            .register()
            .map_or(&[][..], |register| &self.writers[register.0]);
        indices
            .iter()
            .take(SEARCH_LIMIT)
            .map(|&index| &self.function.instructions[index])
    }

    fn is_frame(&self, operand: &Operand) -> bool {
        let mut writers = self.writers(operand);
        let takes_frame = |instruction: &Instruction| {
            instruction.opcode.0 == "cvta.local.u64"
                && instruction.operands.last() == Some(&Operand::Name(FRAME))
        };
        writers.next().is_some_and(takes_frame) && writers.next().is_none()
    }

    /// The offset at which an instruction addresses the stack frame by name.
    pub fn slot(&self, instruction: &Instruction) -> Option<i64> {
        instruction
            .address()
            .filter(|(base, _)| self.is_frame(base))
            .map(|(_, offset)| offset)
    }

    /// Whether a pointer is derived from the address of GCC's broadcast buffer.
    pub fn points_at_broadcast_buffer(&self, pointer: &Operand) -> bool {
        self.variable_behind(pointer) == Some(BROADCAST_BUFFER)
    }

    /// The variable from whose address a pointer is first derived.
    pub fn variable_behind<'p>(&'p self, pointer: &'p Operand) -> Option<&'p str> {
        let mut pointer = pointer;
        for _ in 0..6 {
            let Some(first) = self.writers(pointer).next() else {
                break;
            };
            pointer = match (first.name(), first.operands.as_slice()) {
                ("mov" | "cvta", [_, base]) | ("add", [_, base, _]) | ("mad", [_, _, _, base]) => {
                    base
                }
                _ => break,
            };
        }
        if let Operand::Address(base, _) = pointer {
            pointer = base;
        }
        match pointer {
            Operand::Name(name) => Some(name),
            _ => None,
        }
    }

    /// Whether an instruction only gives other threads the value that thread 0 has in its destination.
    pub fn is_broadcast(&self, instruction: &Instruction) -> bool {
        match (instruction.name(), instruction.operands.as_slice()) {
            ("shfl", [to, from, Operand::Immediate(0), ..]) => {
                to == from && instruction.opcode.has("idx")
            }
            ("ld", [_, Operand::Address(base, _)]) => self.points_at_broadcast_buffer(base),
            // A 64-bit value is split, shuffled in halves and put together again.
            ("mov", [whole, halves @ Operand::List(parts)]) if parts.len() == 2 => {
                let moves_half = |writer: &Instruction| match writer.operands.as_slice() {
                    [to, from] if writer.name() == "mov" => to == halves && from == whole,
                    _ => writer.name() == "shfl" && self.is_broadcast(writer),
                };
                parts.iter().all(|part| {
                    self.writers(part).next().is_some() && self.writers(part).all(moves_half)
                })
            }
            _ => false,
        }
    }

    /// Whether a register is a pointer that steps itself forward, as in GCC's copy of the frame.
    pub fn is_cursor(&self, operand: &Operand) -> bool {
        self.writers(operand)
            .any(|writer| writer.name() == "add" && writer.operands.get(1) == Some(operand))
    }

    /// Everything that a location may hold.
    pub fn all(&self, location: Location) -> SmallVec<[Origin; 2]> {
        let mut found = SmallVec::new();
        let mut seen: SmallVec<[Location; 8]> = smallvec![location];
        let (mut next, mut steps) = (0, 0);
        while let Some(location) = seen.get(next) {
            next += 1;
            let unset = [Source::Fresh(Origin::Unknown)];
            for source in self
                .sources
                .get(location)
                .map_or(&unset[..], |sources| sources)
            {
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
        let is_gccs =
            |origin: &Origin| matches!(origin, Origin::Frame(_)) || self.is_array(*origin);
        let is_exposed = self.slots_are_exposed
            && seen.iter().any(|each| matches!(each, Location::Slot(_)))
            && !found.iter().all(is_gccs);
        found.extend(is_exposed.then_some(Origin::Unknown));
        found
    }

    /// Whether a value is the address of a kernel's array of addresses.
    pub fn is_array(&self, origin: Origin) -> bool {
        let parameter = (&Operand::Name(ARRAY_PARAMETER), 0);
        self.loaded_by(origin, "ld.param.u64") == Some(parameter)
    }

    /// The address that a value was read from, where `opcode` read it.
    fn loaded_by(&self, origin: Origin, opcode: &str) -> Option<(&'f Operand<'a>, i64)> {
        let Origin::Instruction(index) = origin else {
            return None;
        };
        let load = &self.function.instructions[index];
        load.address().filter(|_| load.opcode.0 == opcode)
    }

    /// The index at which a pointer was read from a kernel's array of addresses.
    pub fn argument_slot(&self, pointer: Origin) -> Option<usize> {
        let (array, offset) = self.loaded_by(pointer, "ld.u64")?;
        let is_slot = self.is_array(self.only(array)) && offset % 8 == 0;
        usize::try_from(offset / 8).ok().filter(|_| is_slot)
    }

    /// The origin of an operand, where it has only one.
    pub fn only(&self, operand: &Operand) -> Origin {
        match operand {
            Operand::Immediate(bits) => Origin::Constant(*bits),
            Operand::Register(register) => self.only_in(Location::Register(*register)),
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

    /// Whether a predicate is GCC's test that keeps all threads but the first out of single-threaded code.
    pub fn is_idle_thread_test(&self, predicate: Register) -> bool {
        let [index] = self.writers[predicate.0][..] else {
            return false;
        };
        let test = &self.function.instructions[index];
        let [_, id @ Operand::Register(register), Operand::Immediate(0)] = &test.operands[..]
        else {
            return false;
        };
        let reads_thread_id = |writer: &Instruction| {
            matches!(writer.operands[..], [_, Operand::Name("%tid.x" | "%tid.y")])
                && writer.name() == "mov"
        };
        test.opcode.0 == "setp.ne.u32"
            && self.function.registers[register.0].nested
            && self.writers(id).all(reads_thread_id)
    }
}
