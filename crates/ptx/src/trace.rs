//! Runs a short stretch of a function on symbolic values, down every path that its first thread can take.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::flow::Flow;
use super::libgcc::Product;
use super::origin::{BROADCAST_BUFFER, FRAME, Location, Origin};
use super::syntax::{Instruction, Kind, Operand, Register, Type, low_bits};
use super::term::{Operation, Term, Terms};

/// The most paths and the longest path that a trace follows. GCC's updates stay far below both.
const PATH_LIMIT: usize = 16;
const LENGTH_LIMIT: usize = 400;

/// An address, as a base and a constant offset. All of the stack frame has one base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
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
    pub place: Place,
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
    pub memory: BTreeMap<Place, (Term, i64)>,
    /// Its loads and stores of memory that other threads can see.
    pub accesses: Vec<Access>,
}

impl Path {
    /// Whether it multiplies through libgcc, which is the only call that a trace follows.
    pub fn calls_libgcc(&self, flow: &Flow) -> bool {
        self.trail
            .iter()
            .any(|&index| flow.at(index).name() == "call")
    }
}

/// Follows paths through one function.
pub struct Tracer<'t, 'f, 'a> {
    /// The function.
    pub flow: &'t Flow<'f, 'a>,
    /// The values of all paths.
    pub terms: Terms<'a>,
}

impl<'t, 'f, 'a> Tracer<'t, 'f, 'a> {
    /// A tracer with no terms yet.
    pub fn new(flow: &'t Flow<'f, 'a>) -> Self {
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
                let instruction = self.flow.function.instructions.get(path.next)?;
                self.flow.spend(1)?;
                if path.trail.len() >= LENGTH_LIMIT || running.len() + ended.len() >= PATH_LIMIT {
                    return None;
                }
                if let Some(guard) = instruction.guard {
                    let predicate = self.read(&path, &Operand::Register(guard.register), 1)?;
                    let (predicate, runs_on) = self.without_negation(predicate, guard.runs_on);
                    // A thread that ends there updates nothing, with or without the optimiser.
                    let is_check = matches!(instruction.name(), "trap" | "exit")
                        && !self.terms.uses_old(predicate);
                    match self
                        .decide(&path, predicate)
                        .or(is_check.then_some(!runs_on))
                    {
                        Some(value) if value == runs_on => {}
                        Some(_) => {
                            path.trail.push(path.next);
                            path.next += 1;
                            continue;
                        }
                        None => {
                            running.push(path.clone());
                            running.last_mut()?.conditions.push((predicate, !runs_on));
                            path.conditions.push((predicate, runs_on));
                        }
                    }
                }
                path.trail.push(path.next);
                self.step(&mut path, instruction)?;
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
            (_, Location::Register(register)) if origins.is_idle_thread_test(register) => {
                Operation::Constant(0)
            }
            _ => Operation::Input(location),
        };
        self.terms.make(operation, &[])
    }

    /// The lowest `bits` bits of an operand.
    pub fn read(&mut self, path: &Path, operand: &Operand<'a>, bits: u32) -> Option<Term> {
        let whole = match operand {
            Operand::Register(register) => match path.registers.get(register) {
                Some(term) => *term,
                None => self.input(Location::Register(*register)),
            },
            Operand::Immediate(value) => self.terms.constant(*value),
            Operand::Name(name) => self.terms.make(Operation::Name(name), &[]),
            Operand::Address(variable, offset) => {
                let addends = [
                    self.read(path, variable, 64)?,
                    self.terms.constant(offset.cast_unsigned()),
                ];
                self.terms.make(
                    Operation::Add(Type {
                        kind: Kind::Unsigned,
                        bits: 64,
                    }),
                    &addends,
                )
            }
            Operand::List(halves) if halves.len() == 2 && bits == 64 => {
                let halves = [
                    self.read(path, &halves[0], 32)?,
                    self.read(path, &halves[1], 32)?,
                ];
                self.terms.make(Operation::Pack, &halves)
            }
            _ => return None,
        };
        Some(self.terms.field(whole, 0, bits))
    }

    /// Sets a destination operand.
    pub fn write(&mut self, path: &mut Path, operand: &Operand, value: Term) -> Option<()> {
        match operand {
            _ if self.terms.is_too_deep(value) => return None,
            Operand::Register(register) => drop(path.registers.insert(*register, value)),
            Operand::Name("_") => {}
            _ => return None,
        }
        Some(())
    }

    /// The place that an instruction addresses.
    pub fn place(&mut self, path: &Path, instruction: &Instruction<'a>) -> Option<Place> {
        let (base, offset) = instruction.address()?;
        let base = if self.flow.origins.points_at_broadcast_buffer(base) {
            self.terms.make(Operation::Name(BROADCAST_BUFFER), &[])
        } else {
            self.read(path, base, 64)?
        };
        Some(self.displace(base, offset))
    }

    fn displace(&mut self, base: Term, offset: i64) -> Place {
        match self.terms.get(base).0 {
            Operation::Frame(first) => Place {
                base: self.terms.make(Operation::Frame(0), &[]),
                offset: first + offset,
            },
            _ => Place { base, offset },
        }
    }

    /// Whether a place is in the stack frame.
    pub fn is_slot(&self, place: Place) -> bool {
        matches!(self.terms.get(place.base).0, Operation::Frame(_))
    }

    /// What a path finds at a place.
    pub fn load(&mut self, path: &Path, place: Place, bytes: i64) -> Option<Term> {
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
        let upper = Place {
            offset: place.offset + 4,
            ..place
        };
        let halves = (bytes == 8)
            .then(|| Some([self.load(path, place, 4)?, self.load(path, upper, 4)?]))??;
        Some(self.terms.make(Operation::Pack, &halves))
    }

    fn store(&mut self, path: &mut Path, place: Place, value: Term, bytes: i64) -> Option<()> {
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
                        Place {
                            offset: stored.offset + 4 - written,
                            ..place
                        },
                        (kept, 4),
                    );
                }
                // Scratch space that is reused for another type.
                _ if self.terms.get(place.base).0 == Operation::Name(BROADCAST_BUFFER) => {}
                _ => return None,
            }
        }
        path.memory.insert(place, (value, bytes));
        Some(())
    }

    fn step(&mut self, path: &mut Path, instruction: &Instruction<'a>) -> Option<()> {
        let opcode = instruction.opcode;
        match (opcode.name(), instruction.operands.as_slice()) {
            _ if instruction.has_vectors() => return None,
            ("bra", _) => {
                path.next = self.flow.branch_target(instruction)?;
                return Some(());
            }
            ("ld" | "st", _) => self.access_memory(path, instruction)?,
            ("call", [_, Operand::List(arguments)]) => {
                self.multiply(path, Product::called_by(instruction)?, arguments)?;
            }
            // GCC's check that the warp is whole, which waits for all lanes since `warp_sync`.
            ("vote", [to, Operand::Immediate(1), Operand::Immediate(0xffff_ffff)])
                if opcode.has("ballot") =>
            {
                let all = self.terms.constant(low_bits(32));
                self.write(path, to, all)?;
            }
            ("cvta", [to, Operand::Name(FRAME)]) => {
                let frame = self.terms.make(Operation::Frame(0), &[]);
                self.write(path, to, frame)?;
            }
            ("shfl", _) if self.flow.origins.is_broadcast(instruction) => {}
            ("mov", [Operand::List(halves), whole])
                if halves.len() == 2 && opcode.0 == "mov.b64" =>
            {
                let whole = self.read(path, whole, 64)?;
                for (half, shift) in halves.iter().zip([0, 32]) {
                    let value = self.terms.field(whole, shift, 32);
                    self.write(path, half, value)?;
                }
            }
            (_, [to, sources @ ..]) if opcode.is_pure() && sources.len() <= 3 => {
                let of = opcode.source_type()?;
                let mut values = SmallVec::<[Term; 3]>::new();
                for (position, source) in sources.iter().enumerate() {
                    let bits = match (opcode.name(), position) {
                        ("selp", 2) => 1,
                        ("shl" | "shr", 1) => 32,
                        ("mad", 2) if opcode.has("wide") => 64,
                        _ => of.bits,
                    };
                    values.push(self.read(path, source, bits)?);
                }
                let value = self.terms.result_of(opcode, of, &values);
                self.write(path, to, value)?;
            }
            _ if opcode.is_synchronisation() => {}
            _ => return None,
        }
        path.next += 1;
        Some(())
    }

    fn access_memory(&mut self, path: &mut Path, instruction: &Instruction<'a>) -> Option<()> {
        let [first, second] = instruction.operands.as_slice() else {
            return None;
        };
        let (of, stores) = (
            instruction.opcode.source_type()?,
            instruction.name() == "st",
        );
        let (place, bytes) = (self.place(path, instruction)?, of.bytes());
        let is_broadcast = self.terms.get(place.base).0 == Operation::Name(BROADCAST_BUFFER);
        if !(self.is_slot(place) || is_broadcast || instruction.opcode.has("param")) {
            path.accesses.push(Access {
                index: path.next,
                place,
                bytes,
                stores,
            });
        }
        if stores {
            let value = self.read(path, second, of.bits)?;
            self.store(path, place, value, bytes)
        } else {
            let value = self.load(path, place, bytes)?;
            let value = self.terms.extend(value, of);
            self.write(path, first, value)
        }
    }

    fn multiply(
        &mut self,
        path: &mut Path,
        product: Product,
        arguments: &[Operand<'a>],
    ) -> Option<()> {
        let mut values = SmallVec::<[Term; 5]>::new();
        for argument in arguments {
            let place = Place {
                base: self.read(path, argument, 64)?,
                offset: 0,
            };
            values.push(path.memory.remove(&place)?.0);
        }
        let bytes = product.half().bytes();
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
    place: Place,
    bytes: i64,
) -> impl Iterator<Item = (Place, Term, i64)> {
    let nearby = Place {
        offset: place.offset - 7,
        ..place
    }..Place {
        offset: place.offset + bytes,
        ..place
    };
    let stored = path
        .memory
        .range(nearby)
        .map(|(at, (value, size))| (*at, *value, *size));
    stored.filter(move |(at, _, size)| at.offset + size > place.offset)
}
