//! Finds the items that a kernel treats as GCC's code treats a `firstprivate` variable.
//!
//! GCC tells the runtime the same of `firstprivate(x)` as of `copyin(x)`. They differ in the kernel,
//! which reads the first once, before any loop, and the second wherever the source uses it. No load
//! is moved across the point at which a gang's threads fork, so the difference survives optimisation.
//!
//! The walk follows the text. A register keeps the first pointer that it is given, as it does while
//! GCC's code broadcasts it to the other threads.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::origin::ARRAY_PARAMETER;
use super::parse;
use super::syntax::{Definition, Function, Instruction, Kind, Operand};

const SLOT_BYTES: i64 = 8;
/// The comment that GCC leaves where one thread's work spreads to a gang's workers or lanes.
const FORK: &str = "// fork ";

/// An item that a kernel reads before its first loop, never after, and never writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrivateItem {
    /// Its place in the array of addresses.
    pub slot: usize,
    /// How many of its bytes are read.
    pub bytes: usize,
    /// How far into it they reach.
    pub extent: usize,
    /// Whether they are only put aside at first, and decide no branch or address later.
    ///
    /// A variable in `copyin` is read as early if the region starts by computing with it, as it
    /// does with the bound of a loop.
    pub is_put_aside: bool,
    /// Whether the kernel's threads fork.
    pub precedes_fork: bool,
}

/// The name and the body of each kernel of a PTX object.
pub fn kernel_bodies(ptx: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    let definitions = parse::module(ptx).unwrap_or_default().definitions;
    definitions
        .into_iter()
        .filter(|each| each.is_kernel)
        .map(|each| (each.name, each.body))
}

/// The private items of the kernel that has this `body`.
pub fn private_items(ptx: &str, body: Range<usize>) -> Vec<PrivateItem> {
    let forks = ptx[body.clone()].contains(FORK);
    let definition = Definition {
        name: "",
        is_kernel: true,
        has_directives: false,
        body,
    };
    parse::function(ptx, &definition)
        .map_or_else(Vec::new, |kernel| Walk::over(&kernel).items(forks))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Known {
    Array,
    /// The address in this slot of the array.
    Item(usize),
    /// This far into the thread's own memory.
    Frame(i64),
    Number(u64),
}

/// What a register, a parameter of a call or a place in the frame holds.
#[derive(Clone, Default)]
struct Content {
    known: Option<Known>,
    /// The slots of the items from whose values it was computed.
    sources: BTreeSet<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place<'a> {
    Register(usize),
    Parameter(&'a str),
    Frame(i64),
}

#[derive(Default)]
struct Walk<'a> {
    contents: FxHashMap<Place<'a>, Content>,
    is_early: bool,
    /// For each item, the number of bytes that are read, and their extent.
    bytes_read: BTreeMap<usize, (usize, usize)>,
    /// The items that are used in a way that no `firstprivate` one is.
    shared: BTreeSet<usize>,
    computed_with: BTreeSet<usize>,
}

impl<'a> Walk<'a> {
    fn over(function: &Function<'a>) -> Self {
        let first_label = function.labels.values().min().copied();
        let mut walk = Self::default();
        for (index, instruction) in function.instructions.iter().enumerate() {
            walk.is_early = first_label.is_none_or(|label| index < label);
            match instruction.name() {
                "ld" => walk.load(instruction),
                "st" => walk.store(instruction),
                "call" => walk.call(instruction),
                _ => walk.compute(instruction),
            }
        }
        walk
    }

    fn items(self, forks: bool) -> Vec<PrivateItem> {
        let private = self
            .bytes_read
            .iter()
            .filter(|(slot, _)| !self.shared.contains(slot));
        let item = |(&slot, &(bytes, extent))| PrivateItem {
            slot,
            bytes,
            extent,
            is_put_aside: !self.computed_with.contains(&slot),
            precedes_fork: forks,
        };
        private.map(item).collect()
    }

    fn at(&self, place: Place<'a>) -> Content {
        self.contents.get(&place).cloned().unwrap_or_default()
    }

    fn content(&self, operand: &Operand<'a>) -> Content {
        match operand {
            Operand::Register(register) | Operand::Element(register) => {
                self.at(Place::Register(register.0))
            }
            Operand::Immediate(number) => Content::of(Known::Number(*number)),
            Operand::Name(name) => self.at(Place::Parameter(name)),
            Operand::Address(base, _) => self.content(base),
            Operand::List(parts) => self.mixture(parts),
        }
    }

    fn mixture(&self, operands: &[Operand<'a>]) -> Content {
        Content {
            known: None,
            sources: operands
                .iter()
                .flat_map(|each| self.content(each).sources)
                .collect(),
        }
    }

    fn set(&mut self, instruction: &Instruction<'a>, content: &Content) {
        for register in instruction.writes() {
            let held = self
                .contents
                .entry(Place::Register(register.0))
                .or_default();
            held.known = held.known.or(content.known);
            held.sources.extend(&content.sources);
        }
    }

    /// Notes that `content` goes out of sight, if it is the address of an item.
    fn lose(&mut self, content: &Content) {
        if let Some(Known::Item(slot)) = content.known {
            self.shared.insert(slot);
        }
    }

    fn read(&mut self, slot: usize, offset: i64, bytes: usize) {
        let (total, extent) = self.bytes_read.entry(slot).or_default();
        *total = total.saturating_add(bytes);
        *extent = bytes.saturating_add(offset as usize).max(*extent);
        if !self.is_early || offset < 0 {
            self.shared.insert(slot);
        }
    }

    fn load(&mut self, instruction: &Instruction<'a>) {
        let Some((base, offset)) = instruction.address() else {
            return;
        };
        let address = self.content(base);
        let loaded = match address.known {
            _ if *base == Operand::Name(ARRAY_PARAMETER) => Content::of(Known::Array),
            Some(Known::Array) => Content::of(Known::Item((offset / SLOT_BYTES) as usize)),
            Some(Known::Frame(start)) => self.at(Place::Frame(start + offset)),
            Some(Known::Item(slot)) => {
                self.read(slot, offset, instruction.opcode.bytes() as usize);
                Content {
                    known: None,
                    sources: [slot].into(),
                }
            }
            _ => Content::default(),
        };
        self.computed_with.extend(address.sources);
        self.set(instruction, &loaded);
    }

    fn store(&mut self, instruction: &Instruction<'a>) {
        let (Some((base, offset)), Some(value)) =
            (instruction.address(), instruction.operands.last())
        else {
            return;
        };
        let (address, value) = (self.content(base), self.content(value));
        match (base, address.known) {
            (&Operand::Name(name), _) if instruction.opcode.has("param") => {
                self.contents.insert(Place::Parameter(name), value);
                return;
            }
            (_, Some(Known::Frame(start))) => {
                let held = self
                    .contents
                    .entry(Place::Frame(start + offset))
                    .or_default();
                held.known = held.known.or(value.known);
                held.sources.extend(&value.sources);
            }
            _ => {}
        }
        self.lose(&value);
        self.lose(&address);
        self.computed_with.extend(address.sources);
    }

    /// An array is copied to the thread's own memory by `memcpy`.
    fn call(&mut self, instruction: &Instruction<'a>) {
        let Some(Operand::List(arguments)) = instruction.split_operands().1.get(1) else {
            return;
        };
        let arguments: Vec<_> = arguments.iter().map(|each| self.content(each)).collect();
        let known: Vec<_> = arguments.iter().map(|each| each.known).collect();
        match known[..] {
            [
                Some(Known::Frame(_)),
                Some(Known::Item(slot)),
                Some(Known::Number(bytes)),
            ] if instruction.target() == Some("memcpy") => {
                self.read(slot, 0, bytes as usize);
            }
            _ => arguments.iter().for_each(|each| self.lose(each)),
        }
    }

    fn compute(&mut self, instruction: &Instruction<'a>) {
        let operands = instruction.split_operands().1;
        let known: Vec<_> = operands
            .iter()
            .map(|each| self.content(each).known)
            .collect();
        let mut result = self.mixture(operands);
        result.known = match (instruction.name(), &known[..]) {
            ("cvta", _) if instruction.opcode.has("local") => Some(Known::Frame(0)),
            ("mov", &[only]) if instruction.writes().len() == 1 => only,
            ("add", &[Some(Known::Frame(start)), Some(Known::Number(more))]) => {
                Some(Known::Frame(start.wrapping_add(more as i64)))
            }
            _ => {
                operands
                    .iter()
                    .for_each(|each| self.lose(&self.content(each)));
                None
            }
        };
        let is_copy = matches!(
            instruction.name(),
            "mov" | "cvt" | "shl" | "shr" | "and" | "or"
        );
        let is_integer = instruction
            .opcode
            .source_type()
            .is_some_and(|of| of.kind != Kind::Float);
        if self.is_early && !is_copy || instruction.name() == "setp" && is_integer {
            self.computed_with.extend(&result.sources);
        }
        self.set(instruction, &result);
    }
}

impl Content {
    fn of(known: Known) -> Self {
        Self {
            known: Some(known),
            sources: BTreeSet::new(),
        }
    }
}
