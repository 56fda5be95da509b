//! A small GPU that runs PTX one thread at a time, in a seeded order.
//!
//! Memory is sequentially consistent, so it finds faults of logic and deadlocks but not missing fences.

use acc_ptx::ir::{
    Block, Function, Initial, Instruction, Modifier, Module, Op, Opcode, Operand, Space, Special,
    Terminator, Type, low_bits,
};
use rustc_hash::FxHashMap;

use super::arithmetic::{compute, integer};
use super::random::Random;

/// Where each kind of variable lives. Lower addresses are the tests' own.
const GLOBAL: u64 = 1 << 40;
const SHARED: u64 = 2 << 40;
const LOCAL: u64 = 3 << 40;
const STEP_LIMIT: u64 = 200_000_000;

/// A launch of a kernel.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub kernel: &'a str,
    pub argument: u64,
    /// Where the bytes of its second parameter are.
    pub values: u64,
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

struct Frame<'a> {
    module: &'a Module,
    function: &'a Function,
    /// The block and the place in it of the next instruction.
    next: (Block, usize),
    registers: Vec<u64>,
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
    objects: &'a [Module],
    variables: FxHashMap<&'a str, u64>,
    words: FxHashMap<(u64, u64), u64>,
    owners: u64,
    /// How many atomic instructions have run.
    pub atomics: u64,
}

impl<'a> Machine<'a> {
    pub fn new(objects: &'a [Module]) -> Self {
        Self {
            objects,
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
            stack: vec![self.enter(None, launch.kernel, &[launch.argument])],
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

    fn enter(&self, caller: Option<&'a Module>, name: &str, arguments: &[u64]) -> Frame<'a> {
        let find = |module: &'a Module| {
            let symbol = module.symbol(name)?;
            Some((
                module,
                module.functions.iter().find(|each| each.symbol == symbol)?,
            ))
        };
        let (module, function) = caller
            .into_iter()
            .chain(self.objects)
            .find_map(find)
            .expect(name);
        let mut registers = vec![0xdead_beef_dead_beef; function.registers.len()];
        for (parameter, &value) in function.parameters.iter().zip(arguments) {
            registers[parameter.register().unwrap().as_u32() as usize] = value;
        }
        let next = (Function::ENTRY, 0);
        Frame {
            module,
            function,
            next,
            registers,
        }
    }

    fn read(&mut self, gang: &Gang<'a>, id: usize, operand: Operand) -> u64 {
        let (thread, launch, stack) = (id as u64, gang.launch, &gang.threads[id].stack);
        let frame = stack.last().unwrap();
        match operand {
            Operand::Register(register) => frame.registers[register.as_u32() as usize],
            Operand::Not(register) => !frame.registers[register.as_u32() as usize],
            Operand::Immediate(bits) => bits,
            Operand::Special(Special::TidX) => thread % launch.lanes,
            Operand::Special(Special::TidY) => thread / launch.lanes,
            Operand::Special(Special::Laneid) => thread % 32,
            Operand::Special(Special::NtidX) => launch.lanes,
            Operand::Special(Special::NtidY) => launch.workers,
            Operand::Special(Special::CtaidX) => gang.index,
            Operand::Special(Special::NctaidX) => launch.gangs,
            Operand::Special(other) => unimplemented!("{other:?}"),
            Operand::Local(local) if frame.function.locals[local].space == Space::Param => {
                launch.values
            }
            Operand::Local(local) => {
                LOCAL + ((stack.len() as u64) << 30) + (u64::from(local.as_u32()) << 20)
            }
            Operand::Symbol(symbol) => {
                let (name, Some(variable)) =
                    (frame.module.name(symbol), frame.module.variable(symbol))
                else {
                    return 0;
                };
                if let Some(&known) = self.variables.get(name) {
                    return known;
                }
                let space = if variable.space == Space::Shared {
                    SHARED
                } else {
                    GLOBAL
                };
                let start = space + ((self.variables.len() as u64) << 20);
                for (address, value) in (start..)
                    .step_by(variable.ty.bytes() as usize)
                    .zip(&variable.initializer)
                {
                    if let Initial::Bits(bits) = *value {
                        self.exchange([0; 2], address, variable.ty.bits(), |_| bits);
                    }
                }
                *self.variables.entry(name).or_insert(start)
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
        let thread = &mut gang.threads[id];
        let frame = thread.stack.last_mut().unwrap();
        let block = &frame.function.blocks[frame.next.0];
        let instruction = block.instructions.get(frame.next.1);
        let guard = instruction.map_or(block.terminator.guard(), |each| each.guard);
        let holds = guard.is_none_or(|it| {
            (frame.registers[it.register.as_u32() as usize] & 1 == 1) == it.runs_on
        });
        frame.next.1 += 1;
        match (instruction, block.terminator) {
            (Some(instruction), _) if holds => self.operate(gang, id, instruction),
            (Some(_), _) => {}
            (None, Terminator::Jump(to)) => frame.next = (to, 0),
            (
                None,
                Terminator::Branch {
                    taken, otherwise, ..
                },
            ) => frame.next = (if holds { taken } else { otherwise }, 0),
            (None, _) => {
                let result = frame
                    .function
                    .result
                    .map(|each| frame.registers[each.as_u32() as usize]);
                thread.stack.pop();
                match thread.stack.is_empty() {
                    true => thread.wait = Wait::Ever,
                    false => thread.resume(result.unwrap_or(0)),
                }
            }
        }
    }

    fn operate(&mut self, gang: &mut Gang<'a>, id: usize, instruction: &Instruction) {
        let (opcode, mut values) = (instruction.opcode, [0; 8]);
        for (value, &operand) in values.iter_mut().zip(&instruction.sources) {
            *value = self.read(gang, id, operand);
        }
        values[0] = values[0].wrapping_add_signed(instruction.offset.into());
        let ([a, b, c, d, ..], bits) = (values, opcode.ty.bits());
        let (owners, lane) = ([gang.owner, gang.owner + 1 + id as u64], id % 32);
        let thread = &mut gang.threads[id];
        let among = |mask, source: usize| Wait::Lanes {
            mask: mask & low_bits(32),
            value: a,
            source: if source < 32 { source } else { lane },
        };
        let element = |index: usize| a + index as u64 * u64::from(bits / 8);
        let mut results = [0; 4];
        match opcode.op {
            _ if opcode.is_mark() || opcode.is_fence() => {}
            Op::Call => {
                let caller = thread.stack.last().unwrap().module;
                let name = caller.name(instruction.callee().unwrap());
                return thread
                    .stack
                    .push(self.enter(Some(caller), name, &values[1..]));
            }
            Op::Activemask => return thread.wait = Wait::Company,
            Op::Bar if opcode.has(Modifier::Warp) => return thread.wait = among(a, lane),
            Op::Bar | Op::Barrier => return gang.arrive(id, a & 15, b & low_bits(32)),
            Op::Shfl => {
                let source = b as u32 as usize + if opcode.has(Modifier::Down) { lane } else { 0 };
                return thread.wait = among(d, source);
            }
            Op::Isspacep => results[0] = (SHARED..LOCAL).contains(&a).into(),
            Op::Unpack => results = [a & low_bits(32), a >> 32, 0, 0],
            Op::Ld => {
                for (index, result) in results[..instruction.elements()].iter_mut().enumerate() {
                    *result = integer(
                        self.exchange(owners, element(index), bits, |old| old),
                        opcode.ty,
                    ) as u64;
                }
            }
            Op::St => {
                for (index, &value) in values[1..instruction.sources.len()].iter().enumerate() {
                    self.exchange(owners, element(index), bits, |_| value);
                }
            }
            Op::Atom | Op::Red => {
                self.atomics += 1;
                results[0] = self.exchange(owners, a, bits, |old| atomic(opcode, a, [old, b, c]));
            }
            _ => results[0] = compute(opcode, [a, b, c, d]),
        }
        thread.stack.last_mut().unwrap().set(instruction, results);
    }
}

/// What an atomic instruction leaves at an address.
fn atomic(opcode: Opcode, address: u64, [old, b, c]: [u64; 3]) -> u64 {
    // In global memory, a sum of floats flushes subnormal numbers to zero.
    let flushes = address < SHARED && opcode.ty == Type::F32;
    let flush = |x: u64| {
        if flushes && x & 0x7f80_0000 == 0 {
            x & 0x8000_0000
        } else {
            x
        }
    };
    match opcode.modifiers.iter().last().unwrap() {
        Modifier::Cas if old == b & low_bits(opcode.ty.bits()) => c,
        Modifier::Cas => old,
        Modifier::Exch => b,
        other => {
            let plain = Opcode::new(Op::named(other.name()).unwrap(), opcode.ty);
            flush(compute(plain, [flush(old), flush(b), 0, 0]))
        }
    }
}

impl Frame<'_> {
    fn set(&mut self, instruction: &Instruction, values: [u64; 4]) {
        for (register, value) in instruction.results.iter().zip(values) {
            self.registers[register.as_u32() as usize] = value;
        }
    }
}

impl Thread<'_> {
    /// Ends the instruction that the thread waits in.
    fn resume(&mut self, result: u64) {
        let frame = self.stack.last_mut().unwrap();
        let instruction = &frame.function.blocks[frame.next.0].instructions[frame.next.1 - 1];
        frame.set(instruction, [result; 4]);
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
