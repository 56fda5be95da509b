//! A small GPU that runs PTX one thread at a time, in a seeded order.
//!
//! Memory is sequentially consistent, so it finds faults of logic and deadlocks but not missing fences.

use std::rc::Rc;

use acc_ptx::parse;
use acc_ptx::syntax::{Function, Instruction, Kind, Operand, low_bits};
use rustc_hash::FxHashMap;

use super::arithmetic::{Decoded, compute, integer};
use super::random::Random;

/// Where each kind of variable lives. Lower addresses are the tests' own.
const GLOBAL: u64 = 1 << 40;
const SHARED: u64 = 2 << 40;
const LOCAL: u64 = 3 << 40;
/// Where tests put the bytes of a kernel's second parameter.
pub const SECOND_PARAMETER: u64 = 0x8000;
const STEP_LIMIT: u64 = 200_000_000;

/// A launch of a kernel.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub kernel: &'a str,
    pub argument: u64,
    pub gangs: u64,
    pub workers: u64,
    pub lanes: u64,
}

/// How threads take turns.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub seed: u64,
    /// The most gangs that run at once. The next starts only when one ends.
    pub resident_gangs: usize,
    /// The most instructions that a thread runs in one turn.
    pub longest_turn: u64,
}

impl Schedule {
    /// One gang after another, with threads that are seldom interrupted.
    pub const SERIAL: Self = Self {
        seed: 0,
        resident_gangs: 1,
        longest_turn: 4000,
    };
}

struct Code<'a> {
    function: Function<'a>,
    opcodes: Vec<Decoded<'a>>,
    parameters: Vec<&'a str>,
}

struct Frame<'a> {
    code: Rc<Code<'a>>,
    next: usize,
    registers: Vec<u64>,
    parameters: FxHashMap<&'a str, u64>,
}

/// What a thread waits for.
#[derive(Clone, Copy, PartialEq)]
enum Wait {
    Nothing,
    /// The other lanes in a mask, with the value that it gives them and the lane that it reads.
    Lanes {
        mask: u64,
        value: u64,
        source: usize,
    },
    Barrier(u64),
    /// Any other lanes that come to an `activemask` before its next turn.
    Company,
    Ever,
}

struct Thread<'a> {
    stack: Vec<Frame<'a>>,
    wait: Wait,
}

struct Gang<'a> {
    launch: Launch<'a>,
    index: u64,
    /// Tells its shared and local memory from that of other gangs.
    owner: u64,
    threads: Vec<Thread<'a>>,
    runnable: Vec<usize>,
}

/// The code of a program, and memory.
#[derive(Default)]
pub struct Machine<'a> {
    objects: Vec<&'a str>,
    code: FxHashMap<&'a str, Rc<Code<'a>>>,
    variables: FxHashMap<&'a str, u64>,
    words: FxHashMap<(u64, u64), u64>,
    owners: u64,
    /// How many atomic instructions have run.
    pub atomics: u64,
}

impl<'a> Machine<'a> {
    pub fn new(objects: &[&'a str]) -> Self {
        Self {
            objects: objects.to_vec(),
            ..Self::default()
        }
    }

    /// A word of global memory.
    pub fn word(&mut self, address: u64) -> &mut u64 {
        self.words.entry((0, address)).or_default()
    }

    /// Whether every lock is free and every cell empty.
    pub fn is_at_rest(&self) -> bool {
        let is_state =
            |name: &str, offset: u64| name.starts_with("__acc_rs_") && offset.is_multiple_of(32);
        self.variables.iter().all(|(name, &start)| {
            let mut words = self
                .words
                .iter()
                .filter(|((_, address), _)| (start..start + (1 << 20)).contains(address));
            let state_bits = if name.ends_with("gates") {
                low_bits(32)
            } else {
                u64::MAX
            };
            words.all(|((_, address), word)| {
                !is_state(name, address - start) || word & state_bits == 0
            })
        })
    }

    /// Runs launches at the same time, as on several streams.
    pub fn run(&mut self, launches: &[Launch<'a>], schedule: Schedule) {
        let mut random = Random(schedule.seed);
        let mut queued: Vec<_> = launches
            .iter()
            .flat_map(|&each| (0..each.gangs).map(move |index| (each, index)))
            .collect();
        let (mut resident, mut steps) = (Vec::new(), 0);
        while !(queued.is_empty() && resident.is_empty()) {
            while resident.len() < schedule.resident_gangs && !queued.is_empty() {
                let (launch, index) = queued.swap_remove(random.index(queued.len()));
                resident.push(self.start_gang(launch, index));
            }
            let position = random.index(resident.len());
            let gang = &mut resident[position];
            if gang.runnable.is_empty() {
                assert!(
                    gang.threads.iter().all(|thread| thread.wait == Wait::Ever),
                    "deadlock"
                );
                resident.swap_remove(position);
                continue;
            }
            let id = gang.runnable.swap_remove(random.index(gang.runnable.len()));
            if gang.threads[id].wait == Wait::Company {
                gang.form_group(id);
            }
            for _ in 0..=random.below(schedule.longest_turn) {
                steps += 1;
                self.step(gang, id);
                if gang.threads[id].wait != Wait::Nothing {
                    break;
                }
            }
            assert!(steps < STEP_LIMIT, "the threads never end");
            gang.settle(id);
        }
    }

    fn start_gang(&mut self, launch: Launch<'a>, index: u64) -> Gang<'a> {
        let count = launch.workers * launch.lanes;
        let start = |_| Thread {
            stack: vec![self.enter(launch.kernel, &[launch.argument])],
            wait: Wait::Nothing,
        };
        let threads: Vec<_> = (0..count).map(start).collect();
        self.owners += 2048;
        Gang {
            launch,
            index,
            owner: self.owners,
            runnable: (0..threads.len()).collect(),
            threads,
        }
    }

    fn enter(&mut self, name: &'a str, arguments: &[u64]) -> Frame<'a> {
        let load = |object: &&'a str| {
            let definition = parse::module(object)?
                .definitions
                .into_iter()
                .find(|each| each.name == name)?;
            let function = parse::function(object, &definition)?;
            let (_, parameters) = object[..definition.body.start].rsplit_once('(')?;
            Some(Rc::new(Code {
                opcodes: function
                    .instructions
                    .iter()
                    .map(|each| Decoded::new(each.opcode))
                    .collect(),
                parameters: parameters
                    .split([' ', ',', ')'])
                    .filter(|word| word.starts_with('%'))
                    .collect(),
                function,
            }))
        };
        let code = self
            .code
            .entry(name)
            .or_insert_with(|| self.objects.iter().find_map(load).expect(name))
            .clone();
        let parameters = code
            .parameters
            .iter()
            .copied()
            .zip(arguments.iter().copied())
            .collect();
        Frame {
            next: 0,
            registers: vec![0xdead_beef_dead_beef; code.function.registers.len()],
            parameters,
            code,
        }
    }

    fn read(&mut self, gang: &Gang<'a>, id: usize, operand: &Operand<'a>) -> u64 {
        let (thread, launch) = (id as u64, gang.launch);
        match operand {
            Operand::Register(register) => {
                gang.threads[id].stack.last().unwrap().registers[register.0]
            }
            Operand::Immediate(bits) => *bits,
            Operand::Address(base, offset) => {
                self.read(gang, id, base).wrapping_add_signed(*offset)
            }
            Operand::List(halves) => {
                self.read(gang, id, &halves[0]) & low_bits(32)
                    | self.read(gang, id, &halves[1]) << 32
            }
            Operand::Element(_) => unimplemented!("vector registers"),
            Operand::Name("%acc_rs_items") => SECOND_PARAMETER,
            Operand::Name("%tid.x") => thread % launch.lanes,
            Operand::Name("%tid.y") => thread / launch.lanes,
            Operand::Name("%laneid") => thread % 32,
            Operand::Name("%ntid.x") => launch.lanes,
            Operand::Name("%ntid.y") => launch.workers,
            Operand::Name("%ctaid.x") => gang.index,
            Operand::Name("%nctaid.x") => launch.gangs,
            Operand::Name(name) => {
                let space = match *name {
                    "__oacc_bcast" | "__worker_red" | "__vector_red" => SHARED,
                    _ if name.starts_with('%') => LOCAL,
                    _ => GLOBAL,
                };
                // A function's local variables are not its caller's.
                let depth = if space == LOCAL {
                    gang.threads[id].stack.len() as u64
                } else {
                    0
                };
                let next = space + ((self.variables.len() as u64) << 20);
                *self.variables.entry(name).or_insert(next) + (depth << 16)
            }
        }
    }

    /// Replaces the value at an address by `change` of it, and returns the old one.
    fn exchange(
        &mut self,
        owners: [u64; 2],
        address: u64,
        bits: u32,
        change: impl FnOnce(u64) -> u64,
    ) -> u64 {
        assert!(
            address.is_multiple_of((bits / 8).into()),
            "misaligned address"
        );
        let (owner, unset) = match address {
            LOCAL.. => (owners[1], 0x5a5a_5a5a_5a5a_5a5a),
            SHARED.. => (owners[0], 0xa5a5_a5a5_a5a5_a5a5),
            _ => (0, 0),
        };
        let (word, shift) = (
            self.words.entry((owner, address & !7)).or_insert(unset),
            address % 8 * 8,
        );
        let old = *word >> shift & low_bits(bits);
        *word ^= ((old ^ change(old)) & low_bits(bits)) << shift;
        old
    }

    fn step(&mut self, gang: &mut Gang<'a>, id: usize) {
        let frame = gang.threads[id].stack.last_mut().unwrap();
        let code = frame.code.clone();
        let (instruction, opcode) = (
            &code.function.instructions[frame.next],
            &code.opcodes[frame.next],
        );
        frame.next += 1;
        if instruction
            .guard
            .is_some_and(|guard| (frame.registers[guard.register.0] & 1 == 1) != guard.runs_on)
        {
            return;
        }
        match (
            opcode.name,
            opcode.modifier,
            instruction.operands.as_slice(),
        ) {
            ("bra", _, [Operand::Name(label)]) => frame.next = code.function.labels[label],
            ("ld", "param", [to, Operand::Address(name, _)])
                if name_of(name) != "%acc_rs_items" =>
            {
                frame.set(to, frame.parameters[name_of(name)])
            }
            ("st", "param", [Operand::Address(name, _), value]) => {
                let value = self.read(gang, id, value);
                gang.threads[id]
                    .stack
                    .last_mut()
                    .unwrap()
                    .parameters
                    .insert(name_of(name), value);
            }
            ("call", _, [Operand::Name(name), Operand::List(arguments)]) => {
                let values: Vec<_> = arguments
                    .iter()
                    .map(|each| frame.parameters[name_of(each)])
                    .collect();
                gang.threads[id].stack.push(self.enter(name, &values));
            }
            ("ret", ..) if gang.threads[id].stack.len() > 1 => drop(gang.threads[id].stack.pop()),
            ("ret", ..) => gang.threads[id].wait = Wait::Ever,
            ("membar", ..) => {}
            _ => self.operate(gang, id, instruction, opcode),
        }
    }

    fn operate(
        &mut self,
        gang: &mut Gang<'a>,
        id: usize,
        instruction: &Instruction<'a>,
        opcode: &Decoded,
    ) {
        let has_destination = !matches!(opcode.name, "st" | "red" | "bar" | "barrier");
        let mut values = [0; 4];
        for (value, operand) in values
            .iter_mut()
            .zip(&instruction.operands[has_destination.into()..])
        {
            *value = self.read(gang, id, operand);
        }
        let ([a, b, c, d], bits) = (values, opcode.from.bits);
        let (owners, lane) = ([gang.owner, gang.owner + 1 + id as u64], id % 32);
        let wait = &mut gang.threads[id].wait;
        let result = match (opcode.name, opcode.modifier) {
            ("activemask", _) => return *wait = Wait::Company,
            ("bar", _) if instruction.opcode.has("warp") => {
                return *wait = Wait::Lanes {
                    mask: a,
                    value: 0,
                    source: lane,
                };
            }
            ("bar" | "barrier", _) => return gang.arrive(id, a & 15, b & low_bits(32)),
            ("shfl", direction) => {
                let source = b as u32 as usize + if direction == "down" { lane } else { 0 };
                return *wait = Wait::Lanes {
                    mask: d,
                    value: a,
                    source: if source < 32 { source } else { lane },
                };
            }
            ("setp", "and") if instruction.opcode.has("ne") => u64::from(a != b) & c,
            ("isspacep", _) => (SHARED..LOCAL).contains(&a).into(),
            ("ld", _) => integer(self.exchange(owners, a, bits, |old| old), opcode.from) as u64,
            ("st", _) => self.exchange(owners, a, bits, |_| b),
            ("atom" | "red", operation) => {
                self.atomics += 1;
                // In global memory, a sum of floats flushes subnormal numbers to zero.
                let flushes = a < SHARED && opcode.from.kind == Kind::Float && bits == 32;
                let flush = |x: u64| {
                    if flushes && x & 0x7f80_0000 == 0 {
                        x & 0x8000_0000
                    } else {
                        x
                    }
                };
                self.exchange(owners, a, bits, |old| match operation {
                    "cas" => {
                        if old == b & low_bits(bits) {
                            c
                        } else {
                            old
                        }
                    }
                    "exch" => b,
                    _ => flush(compute(operation, opcode, [flush(old), flush(b), 0])),
                })
            }
            (name, _) => compute(name, opcode, [a, b, c]),
        };
        if has_destination {
            gang.threads[id]
                .stack
                .last_mut()
                .unwrap()
                .set(&instruction.operands[0], result);
        }
    }
}

fn name_of<'a>(operand: &Operand<'a>) -> &'a str {
    let Operand::Name(name) = operand else {
        panic!("{operand:?} is not a name")
    };
    name
}

impl Frame<'_> {
    fn set(&mut self, operand: &Operand, value: u64) {
        match operand {
            Operand::Register(register) => self.registers[register.0] = value,
            Operand::List(halves) => halves
                .iter()
                .zip([value, value >> 32])
                .for_each(|(half, value)| self.set(half, value)),
            _ => {}
        }
    }
}

impl Thread<'_> {
    /// Ends the instruction that the thread waits in.
    fn resume(&mut self, result: u64) {
        let frame = self.stack.last_mut().unwrap();
        let code = frame.code.clone();
        for destination in code.function.instructions[frame.next - 1]
            .split_operands()
            .0
        {
            frame.set(destination, result);
        }
        self.wait = Wait::Nothing;
    }
}

impl Gang<'_> {
    fn warp(&self, id: usize) -> std::ops::Range<usize> {
        id / 32 * 32..self.threads.len().min(id / 32 * 32 + 32)
    }

    /// Gives `activemask` the lanes that wait at it through the same call as `id`.
    fn form_group(&mut self, id: usize) {
        let position = |thread: &Thread| {
            thread
                .stack
                .iter()
                .map(|frame| frame.next)
                .collect::<Vec<_>>()
        };
        let is_with_us = |&other: &usize| {
            self.threads[other].wait == Wait::Company
                && position(&self.threads[other]) == position(&self.threads[id])
        };
        let group: Vec<_> = self.warp(id).filter(is_with_us).collect();
        let mask = group.iter().map(|member| 1 << (member % 32)).sum();
        group
            .iter()
            .for_each(|&member| self.threads[member].resume(mask));
    }

    fn arrive(&mut self, id: usize, barrier: u64, count: u64) {
        self.threads[id].wait = Wait::Barrier(barrier);
        let waiting: Vec<_> = (0..self.threads.len())
            .filter(|&each| self.threads[each].wait == Wait::Barrier(barrier))
            .collect();
        if waiting.len()
            == if count == 0 {
                self.threads.len()
            } else {
                count as usize
            }
        {
            waiting
                .iter()
                .for_each(|&each| self.threads[each].resume(0));
            self.runnable
                .extend(waiting.into_iter().filter(|&each| each != id));
        }
    }

    /// Queues a thread whose turn is over, and wakes its lanes if it was the last that they waited for.
    fn settle(&mut self, id: usize) {
        match self.threads[id].wait {
            Wait::Nothing | Wait::Company => self.runnable.push(id),
            Wait::Lanes { mask, .. } => {
                let first = id / 32 * 32;
                let members: Vec<_> = self
                    .warp(id)
                    .filter(|each| mask >> (each - first) & 1 == 1)
                    .collect();
                let value_of = |each: usize| match self.threads[each].wait {
                    Wait::Lanes {
                        mask: theirs,
                        value,
                        source,
                    } if theirs == mask => Some((value, first + source)),
                    _ => None,
                };
                let result = |&each: &usize| Some(value_of(value_of(each)?.1)?.0);
                if let Some(results) = members.iter().map(result).collect::<Option<Vec<_>>>() {
                    members
                        .iter()
                        .zip(results)
                        .for_each(|(&each, result)| self.threads[each].resume(result));
                    self.runnable.extend(members);
                }
            }
            Wait::Barrier(_) | Wait::Ever => {}
        }
    }
}
