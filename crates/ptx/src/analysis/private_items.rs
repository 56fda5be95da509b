//! Finds the items that a kernel treats as GCC's code treats a `firstprivate` variable.
//!
//! GCC tells the runtime the same of `firstprivate(x)` as of `copyin(x)`. They differ in the kernel,
//! which reads the first once, before any loop, and the second wherever the source uses it. No load
//! is moved across the point at which a gang's threads fork, so the difference survives optimisation.
//!
//! The walk follows the text. A register keeps the first pointer that it is given, as it does while
//! GCC's code broadcasts it to the other threads.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::ir::{Function, Instruction, Module, Op, Operand, Register, Space, Terminator};
use crate::text;

const SLOT_BYTES: i64 = 8;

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

/// The private items of each kernel of a PTX object, after its name.
pub fn private_items(ptx: &str) -> Vec<(String, Vec<PrivateItem>)> {
    let module = text::parse(ptx).unwrap_or_default();
    let of_kernel = |kernel: &Function| {
        let forks = kernel.instructions().any(|each| each.op() == Op::Fork);
        let items = Walk::over(&module, kernel)?.items(forks);
        Some((module.name(kernel.symbol).to_owned(), items))
    };
    module.functions.iter().filter_map(of_kernel).collect()
}

/// The first block that is reached other than from the one before it.
fn first_label(function: &Function) -> Option<usize> {
    let targets = function
        .blocks
        .iter()
        .filter_map(|(block, data)| match data.terminator {
            Terminator::Jump(to) if to.index() != block.index() + 1 => Some(to.index()),
            Terminator::Branch { taken, .. } => Some(taken.index()),
            _ => None,
        });
    targets.min()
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

/// What a register or a place in the frame holds.
#[derive(Clone, Default)]
struct Content {
    known: Option<Known>,
    /// The slots of the items from whose values it was computed.
    sources: BTreeSet<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Register(Register),
    Frame(i64),
}

#[derive(Default)]
struct Walk {
    contents: FxHashMap<Holder, Content>,
    is_early: bool,
    /// For each item, the number of bytes that are read, and their extent.
    bytes_read: BTreeMap<usize, (usize, usize)>,
    /// The items that are used in a way that no `firstprivate` one is.
    shared: BTreeSet<usize>,
    computed_with: BTreeSet<usize>,
}

impl Walk {
    fn over(module: &Module, kernel: &Function) -> Option<Self> {
        let (mut walk, first_label) = (Self::default(), first_label(kernel));
        let array = kernel.parameters.first()?.register();
        let array = array.filter(|_| module.is_kernel(kernel.symbol))?;
        walk.contents
            .insert(Holder::Register(array), Content::of(Known::Array));
        for (block, data) in &kernel.blocks {
            walk.is_early = first_label.is_none_or(|label| block.index() < label);
            for instruction in &data.instructions {
                match instruction.op() {
                    Op::Ld => walk.load(instruction),
                    Op::St => walk.store(instruction),
                    Op::Call => walk.call(module, instruction),
                    _ => walk.compute(instruction),
                }
            }
        }
        Some(walk)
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

    fn at(&self, place: Holder) -> Content {
        self.contents.get(&place).cloned().unwrap_or_default()
    }

    fn content(&self, operand: &Operand) -> Content {
        match *operand {
            Operand::Register(register) | Operand::Not(register) => {
                self.at(Holder::Register(register))
            }
            Operand::Immediate(number) => Content::of(Known::Number(number)),
            _ => Content::default(),
        }
    }

    fn mixture(&self, operands: &[Operand]) -> Content {
        Content {
            known: None,
            sources: operands
                .iter()
                .flat_map(|each| self.content(each).sources)
                .collect(),
        }
    }

    fn set(&mut self, instruction: &Instruction, content: &Content) {
        for &register in &instruction.results {
            let held = self.contents.entry(Holder::Register(register)).or_default();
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

    fn load(&mut self, instruction: &Instruction) {
        let Some((base, offset)) = instruction.address() else {
            return;
        };
        let address = self.content(&base);
        let loaded = match address.known {
            Some(Known::Array) => Content::of(Known::Item((offset / SLOT_BYTES) as usize)),
            Some(Known::Frame(start)) => self.at(Holder::Frame(start + offset)),
            Some(Known::Item(slot)) => {
                self.read(slot, offset, instruction.bytes() as usize);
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

    fn store(&mut self, instruction: &Instruction) {
        let address = self.content(&instruction.sources[0]);
        let value = match instruction.values() {
            [value] => self.content(value),
            values => self.mixture(values),
        };
        if let Some(Known::Frame(start)) = address.known {
            let place = Holder::Frame(start.wrapping_add(instruction.offset.into()));
            let held = self.contents.entry(place).or_default();
            held.known = held.known.or(value.known);
            held.sources.extend(&value.sources);
        }
        self.lose(&value);
        self.lose(&address);
        self.computed_with.extend(address.sources);
    }

    /// An array is copied to the thread's own memory by `memcpy`.
    fn call(&mut self, module: &Module, instruction: &Instruction) {
        let arguments = &instruction.sources[1..];
        let arguments: Vec<_> = arguments.iter().map(|each| self.content(each)).collect();
        let known: Vec<_> = arguments.iter().map(|each| each.known).collect();
        match known[..] {
            [
                Some(Known::Frame(_)),
                Some(Known::Item(slot)),
                Some(Known::Number(bytes)),
            ] if instruction
                .callee()
                .is_some_and(|it| module.name(it) == "memcpy") =>
            {
                self.read(slot, 0, bytes as usize);
            }
            _ => arguments.iter().for_each(|each| self.lose(each)),
        }
    }

    fn compute(&mut self, instruction: &Instruction) {
        let operands = &instruction.sources;
        let known: Vec<_> = operands
            .iter()
            .map(|each| self.content(each).known)
            .collect();
        let mut result = self.mixture(operands);
        result.known = match (instruction.op(), &known[..]) {
            (Op::Cvta, _) if instruction.opcode.space == Space::Local => Some(Known::Frame(0)),
            (Op::Mov, &[only]) => only,
            (Op::Add, &[Some(Known::Frame(start)), Some(Known::Number(more))]) => {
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
            instruction.op(),
            Op::Mov | Op::Pack | Op::Unpack | Op::Cvt | Op::Shl | Op::Shr | Op::And | Op::Or
        );
        let compares_integers = instruction.op() == Op::Setp && !instruction.opcode.ty.is_float();
        if self.is_early && !is_copy || compares_integers {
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
