//! Runs a short stretch of a function on symbolic values, down every path that its first thread can take.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::term::{Operation, Term, Terms};
use crate::analysis::flow::Flow;
use crate::analysis::idioms::{is_lane_broadcast, is_warp_check};
use crate::analysis::libgcc::Product;
use crate::analysis::origin::{Location, Origin};
use crate::ir::{Instruction, Op, Operand, Register, Space, Terminator, Type, low_bits};

/// The most paths and the longest path that a trace follows. GCC's updates stay far below both.
const PATH_LIMIT: usize = 16;
const LENGTH_LIMIT: usize = 400;

/// An address, as a base and a constant offset. All of the stack frame has one base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BasedAddress {
    /// The base.
    pub base: Term,
    /// The offset in bytes.
    pub offset: i64,
}

/// A load or store of memory that is neither the thread's own nor GCC's broadcast buffer.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The instruction's index.
    pub index: usize,
    /// Where it reads or writes.
    pub place: BasedAddress,
    /// How much.
    pub bytes: i64,
    /// Whether it writes.
    pub stores: bool,
}

/// The state at the end of one path.
#[derive(Clone, Debug, Default)]
pub struct Path {
    /// The instruction that runs next.
    pub next: usize,
    /// The instructions that ran.
    pub trail: Vec<usize>,
    /// The predicates that the path takes to be true or false.
    pub conditions: Vec<(Term, bool)>,
    /// The registers that were set.
    pub registers: BTreeMap<Register, Term>,
    /// What was stored, with its size in bytes.
    pub memory: BTreeMap<BasedAddress, (Term, i64)>,
    /// Its loads and stores of memory that other threads can see.
    pub accesses: Vec<Access>,
}

impl Path {
    /// Whether it multiplies through libgcc, which is the only call that a trace follows.
    pub fn calls_libgcc(&self, flow: &Flow) -> bool {
        self.trail
            .iter()
            .any(|&index| flow.at(index).op() == Op::Call)
    }
}

/// Follows paths through one function.
pub struct Tracer<'t, 'f> {
    /// The function.
    pub flow: &'t Flow<'f>,
    /// The values of all paths.
    pub terms: Terms,
}

impl<'t, 'f> Tracer<'t, 'f> {
    /// A tracer with no terms yet.
    pub fn new(flow: &'t Flow<'f>) -> Self {
        Self {
            flow,
            terms: Terms::default(),
        }
    }

    /// Runs `start` until each path is about to execute an instruction for which `stop` holds.
    /// Gives `None` if a path meets a side effect or an end first.
    pub fn run(&mut self, start: Path, stop: impl Fn(usize) -> bool) -> Option<Vec<Path>> {
        let (mut running, mut ended) = (vec![start], Vec::new());
        while let Some(mut path) = running.pop() {
            while !stop(path.next) {
                let instruction = self.flow.at(path.next);
                self.flow.spend(1)?;
                if path.trail.len() >= LENGTH_LIMIT || running.len() + ended.len() >= PATH_LIMIT {
                    return None;
                }
                let mut holds = true;
                if let Some(guard) = self.flow.guard(path.next) {
                    let predicate = self.read(&path, guard.register.into(), 1)?;
                    let (predicate, runs_on) = self.without_negation(predicate, guard.runs_on);
                    // A thread that ends there updates nothing, with or without the optimiser.
                    let is_check = matches!(instruction.op(), Op::Trap | Op::Exit)
                        && !self.terms.uses_old(predicate);
                    match self
                        .decide(&path, predicate)
                        .or(is_check.then_some(!runs_on))
                    {
                        Some(value) => holds = value == runs_on,
                        None => {
                            running.push(path.clone());
                            running.last_mut()?.conditions.push((predicate, !runs_on));
                            path.conditions.push((predicate, runs_on));
                        }
                    }
                }
                path.trail.push(path.next);
                path.next = match self.flow.end(path.next) {
                    Some(Terminator::Jump(to)) => self.flow.start(to),
                    Some(Terminator::Branch {
                        taken, otherwise, ..
                    }) => self.flow.start(if holds { taken } else { otherwise }),
                    Some(_) => return None,
                    None if holds => self.step(&mut path, instruction).map(|()| path.next + 1)?,
                    None => path.next + 1,
                };
            }
            ended.push(path);
        }
        Some(ended)
    }

    fn without_negation(&self, predicate: Term, value: bool) -> (Term, bool) {
        match self.terms.get(predicate) {
            (Operation::Xor, &[inner, one]) if self.terms.value(one) == Some(1) => (inner, !value),
            _ => (predicate, value),
        }
    }

    fn decide(&self, path: &Path, predicate: Term) -> Option<bool> {
        let assumed = || {
            path.conditions
                .iter()
                .find(|(known, _)| *known == predicate)
                .map(|(_, value)| *value)
        };
        self.terms
            .value(predicate)
            .map(|bits| bits != 0)
            .or_else(assumed)
    }

    /// What a location held before the trace began.
    pub fn input(&mut self, location: Location) -> Term {
        let origins = &self.flow.origins;
        let operation = match (origins.only_in(location), location) {
            (Origin::Constant(bits), Location::Register(_)) => Operation::Constant(bits),
            (Origin::Frame(offset), _) => Operation::Frame(offset),
            (_, Location::Register(register)) if self.flow.idle_test(register).is_some() => {
                Operation::Constant(0)
            }
            _ => Operation::Input(location),
        };
        self.terms.make(operation, &[])
    }

    /// The lowest `bits` bits of an operand.
    pub fn read(&mut self, path: &Path, operand: Operand, bits: u32) -> Option<Term> {
        let whole = match operand {
            Operand::Register(register) => match path.registers.get(&register) {
                Some(term) => *term,
                None => self.input(Location::Register(register)),
            },
            Operand::Immediate(value) => self.terms.constant(value),
            Operand::Special(special) if special.is_volatile() => return None,
            Operand::Not(_) => return None,
            _ => self.terms.make(Operation::Name(operand), &[]),
        };
        Some(self.terms.field(whole, 0, bits))
    }

    /// Sets a register.
    pub fn write(&mut self, path: &mut Path, register: Register, value: Term) -> Option<()> {
        (!self.terms.is_too_deep(value)).then(|| _ = path.registers.insert(register, value))
    }

    /// The place that an instruction addresses.
    pub fn place(&mut self, path: &Path, instruction: &Instruction) -> Option<BasedAddress> {
        let (base, offset) = instruction.address()?;
        let base = if self.flow.points_at_broadcast_buffer(base) {
            self.terms.make(Operation::BroadcastBuffer, &[])
        } else {
            self.read(path, base, 64)?
        };
        Some(self.displace(base, offset))
    }

    fn displace(&mut self, base: Term, offset: i64) -> BasedAddress {
        match self.terms.get(base).0 {
            Operation::Frame(first) => BasedAddress {
                base: self.terms.make(Operation::Frame(0), &[]),
                offset: first + offset,
            },
            _ => BasedAddress { base, offset },
        }
    }

    /// Whether a place is in the stack frame.
    pub fn is_slot(&self, place: BasedAddress) -> bool {
        matches!(self.terms.get(place.base).0, Operation::Frame(_))
    }

    /// What a path finds at a place.
    pub fn load(&mut self, path: &Path, place: BasedAddress, bytes: i64) -> Option<Term> {
        let bits = u32::try_from(bytes * 8).ok()?;
        let Some((stored, value, size)) = overlapping(path, place, bytes).next() else {
            let whole = if self.is_slot(place) {
                self.input(Location::Slot(place.offset))
            } else {
                self.terms
                    .make(Operation::Load(place.offset), &[place.base])
            };
            return Some(self.terms.field(whole, 0, bits));
        };
        let skipped = place.offset - stored.offset;
        if skipped >= 0 && skipped + bytes <= size {
            return Some(
                self.terms
                    .field(value, u32::try_from(skipped * 8).ok()?, bits),
            );
        }
        let upper = BasedAddress {
            offset: place.offset + 4,
            ..place
        };
        let halves = (bytes == 8)
            .then(|| Some([self.load(path, place, 4)?, self.load(path, upper, 4)?]))??;
        Some(self.terms.make(Operation::Pack, &halves))
    }

    fn store(
        &mut self,
        path: &mut Path,
        place: BasedAddress,
        value: Term,
        bytes: i64,
    ) -> Option<()> {
        let replaced: SmallVec<[_; 2]> = overlapping(path, place, bytes).collect();
        for (stored, old, size) in replaced {
            path.memory.remove(&stored);
            let covered =
                stored.offset >= place.offset && stored.offset + size <= place.offset + bytes;
            match (size, bytes, place.offset - stored.offset) {
                _ if covered => {}
                (8, 4, written @ (0 | 4)) => {
                    let kept = self.terms.field(old, if written == 0 { 32 } else { 0 }, 32);
                    path.memory.insert(
                        BasedAddress {
                            offset: stored.offset + 4 - written,
                            ..place
                        },
                        (kept, 4),
                    );
                }
                // Scratch space that is reused for another type.
                _ if self.terms.get(place.base).0 == Operation::BroadcastBuffer => {}
                _ => return None,
            }
        }
        path.memory.insert(place, (value, bytes));
        Some(())
    }

    fn step(&mut self, path: &mut Path, instruction: &Instruction) -> Option<()> {
        let (opcode, sources) = (instruction.opcode, &instruction.sources);
        match (opcode.op, &instruction.results[..]) {
            _ if instruction.elements() > 1 => None,
            (Op::Ld | Op::St, _) => self.access_memory(path, instruction),
            (Op::Call, []) => self.multiply(
                path,
                Product::called_by(self.flow, instruction)?,
                &sources[1..],
            ),
            (_, &[to]) if is_warp_check(instruction) => {
                let all = self.terms.constant(low_bits(32));
                self.write(path, to, all)
            }
            (_, &[to]) if self.flow.takes_frame(instruction) => {
                let frame = self.terms.make(Operation::Frame(0), &[]);
                self.write(path, to, frame)
            }
            (Op::Unpack, &[low, high]) if opcode.ty.bits() == 64 => {
                let whole = self.read(path, sources[0], 64)?;
                [(low, 0), (high, 32)]
                    .into_iter()
                    .try_for_each(|(half, shift)| {
                        let value = self.terms.field(whole, shift, 32);
                        self.write(path, half, value)
                    })
            }
            (_, &[to]) if opcode.is_pure() && sources.len() <= 3 => {
                let parts = if opcode.op == Op::Pack {
                    sources.len() as u32
                } else {
                    1
                };
                let mut values = SmallVec::<[Term; 3]>::new();
                for (position, &source) in sources.iter().enumerate() {
                    values.push(self.read(
                        path,
                        source,
                        opcode.source_type(position).bits() / parts,
                    )?);
                }
                if instruction.offset != 0 {
                    let offset = self
                        .terms
                        .constant(i64::from(instruction.offset).cast_unsigned());
                    values[0] = self
                        .terms
                        .make(Operation::Add(Type::U64), &[values[0], offset]);
                }
                let value = self.terms.result_of(opcode, &values);
                self.write(path, to, value)
            }
            _ => (opcode.is_synchronisation() || is_lane_broadcast(instruction)).then_some(()),
        }
    }

    fn access_memory(&mut self, path: &mut Path, instruction: &Instruction) -> Option<()> {
        let (of, stores) = (instruction.opcode.ty, instruction.op() == Op::St);
        let (place, bytes) = (self.place(path, instruction)?, instruction.bytes());
        let is_broadcast = self.terms.get(place.base).0 == Operation::BroadcastBuffer;
        if !(self.is_slot(place) || is_broadcast || instruction.opcode.space == Space::Param) {
            path.accesses.push(Access {
                index: path.next,
                place,
                bytes,
                stores,
            });
        }
        if stores {
            let value = self.read(path, instruction.sources[1], of.bits())?;
            self.store(path, place, value, bytes)
        } else {
            let value = self.load(path, place, bytes)?;
            let value = self.terms.extend(value, of);
            self.write(path, instruction.results[0], value)
        }
    }

    fn multiply(&mut self, path: &mut Path, product: Product, arguments: &[Operand]) -> Option<()> {
        let mut values = SmallVec::<[Term; 5]>::new();
        for &argument in arguments {
            let is_pointer = values.len() < product.pointers();
            values.push(self.read(
                path,
                argument,
                if is_pointer {
                    64
                } else {
                    product.half().bits()
                },
            )?);
        }
        let bytes = i64::from(product.half().bytes());
        let halves = |tracer: &mut Self, pointer| {
            let places = [0, bytes].map(|offset| tracer.displace(pointer, offset));
            tracer.is_slot(places[0]).then_some(places)
        };
        let factors = match (product, &values[..]) {
            (Product::Complex(_), &[_, a, b, c, d]) => [a, b, c, d],
            (Product::Wide, &[_, left, right]) => {
                let ([a, b], [c, d]) = (halves(self, left)?, halves(self, right)?);
                let [a, b, c, d] = [a, b, c, d].map(|place| self.load(path, place, bytes));
                [a?, b?, c?, d?]
            }
            _ => return None,
        };
        for (place, half) in halves(self, values[0])?
            .into_iter()
            .zip(product.result(&mut self.terms, factors))
        {
            (!self.terms.is_too_deep(half)).then(|| self.store(path, place, half, bytes))??;
        }
        Some(())
    }
}

/// What a path has stored in any of `bytes` bytes at `place`, with its size.
pub fn overlapping(
    path: &Path,
    place: BasedAddress,
    bytes: i64,
) -> impl Iterator<Item = (BasedAddress, Term, i64)> {
    let nearby = BasedAddress {
        offset: place.offset - 7,
        ..place
    }..BasedAddress {
        offset: place.offset + bytes,
        ..place
    };
    let stored = path
        .memory
        .range(nearby)
        .map(|(at, (value, size))| (*at, *value, *size));
    stored.filter(move |(at, _, size)| at.offset + size > place.offset)
}
