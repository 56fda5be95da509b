//! Recognises the code that GCC adds to run one thread's work on a gang.
//!
//! GCC runs single-threaded code on thread 0 and copies its registers and stack frame to the other
//! threads where a loop forks: by shuffles within a warp, and through a shared buffer beyond it.

use super::listing::Listing;
use crate::ir::{
    Comparison, Instruction, Modifier, Op, Opcode, Operand, Register, Space, Special, Type,
    low_bits,
};

/// The shared buffer through which GCC broadcasts to other warps.
const BROADCAST_BUFFER: &str = "__oacc_bcast";

/// How the names of GCC's string literals start.
pub const LITERAL: &str = "$LC";

/// The bit of one of GCC's marks that says "for workers".
pub const WORKERS: u64 = 2;
/// The one that says "for lanes".
pub const LANES: u64 = 4;
const AROUND_A_CALL: u64 = 8;

/// The mask of a whole warp.
pub const ALL_LANES: Operand = Operand::Immediate(0xffff_ffff);

/// If `instructions` start with a call that workers or lanes make together, the bits of the mark that ends it, and what follows.
pub fn shared_call(
    instructions: &[Instruction],
) -> Option<(u64, impl Iterator<Item = &Instruction>)> {
    let (call, rest) = instructions.split_first()?;
    (call.op() == Op::Call && call.guard.is_none()).then_some(())?;
    let mut rest = rest.iter().skip_while(|each| each.opcode.is_pure());
    match rest.next().filter(|each| each.op() == Op::Joining)?.sources[0] {
        Operand::Immediate(bits) if bits & AROUND_A_CALL != 0 => Some((bits, rest)),
        _ => None,
    }
}

/// Whether an instruction gives each lane the value that lane 0 has in the same register.
pub fn is_lane_broadcast(instruction: &Instruction) -> bool {
    instruction.op() == Op::Shfl
        && instruction.opcode.has(Modifier::Idx)
        && instruction.guard.is_none()
        && matches!(
            (&instruction.results[..], &instruction.sources[..]),
            (&[to], &[from, Operand::Immediate(0), Operand::Immediate(31), ..]) if from == to.into()
        )
}

/// Whether it is such a broadcast, and waits for the whole warp.
pub fn is_whole_warp_broadcast(instruction: &Instruction) -> bool {
    is_lane_broadcast(instruction)
        && instruction
            .sources
            .get(3)
            .is_some_and(|&mask| is_all_lanes(mask))
}

/// Whether an instruction gives each lane the value of a higher one, as a step of a reduction does.
pub fn is_shuffle_down(instruction: &Instruction) -> bool {
    instruction.op() == Op::Shfl && instruction.opcode.has(Modifier::Down)
}

fn is_all_lanes(mask: Operand) -> bool {
    matches!(mask, Operand::Immediate(bits) if bits & low_bits(32) == low_bits(32))
}

/// Whether an instruction makes the lanes of a warp wait for each other, and nothing else.
pub fn is_lane_barrier(instruction: &Instruction) -> bool {
    instruction.op() == Op::Bar
        && instruction.opcode.has(Modifier::Warp)
        && instruction.guard.is_none()
        && is_all_lanes(instruction.sources[0])
}

/// The instruction that makes all lanes wait.
pub fn lane_barrier() -> Instruction {
    let opcode = Opcode::new(Op::Bar, Type::B32).with(Modifier::Warp);
    Instruction::new(opcode.with(Modifier::Sync), &[], &[ALL_LANES])
}

/// Whether an instruction is the vote by which GCC checks the warp, in the form that waits for it all.
pub fn is_warp_check(instruction: &Instruction) -> bool {
    instruction.op() == Op::Vote
        && instruction.opcode.has(Modifier::Ballot)
        && matches!(
            instruction.sources[..],
            [Operand::Immediate(1), mask] if is_all_lanes(mask)
        )
}

impl<'f> Listing<'f> {
    /// Whether an instruction takes the address of the stack frame, the function's first variable.
    pub fn takes_frame(&self, instruction: &Instruction) -> bool {
        let is_first = |local| {
            let mut locals = self.function.locals.iter();
            let frame = locals.find(|(_, each)| each.space == Space::Local);
            frame.is_some_and(|(frame, _)| frame == local)
        };
        instruction.op() == Op::Cvta
            && instruction.offset == 0
            && matches!(instruction.sources[0], Operand::Local(local) if is_first(local))
    }

    /// Whether an operand is the register in which GCC keeps the address of the frame.
    pub fn is_frame(&self, operand: Operand) -> bool {
        !self.function.locals.is_empty()
            && (self.only_writer(operand)).is_some_and(|writer| self.takes_frame(writer))
    }

    /// The offset at which an instruction addresses the stack frame by name.
    pub fn slot(&self, instruction: &Instruction) -> Option<i64> {
        let (base, offset) = instruction.address()?;
        self.is_frame(base).then_some(offset)
    }

    /// Whether a pointer is derived from the address of GCC's broadcast buffer.
    pub fn points_at_broadcast_buffer(&self, pointer: Operand) -> bool {
        self.variable_behind(pointer) == Some(BROADCAST_BUFFER)
    }

    /// The variable from whose address a pointer is first derived.
    pub fn variable_behind(&self, mut pointer: Operand) -> Option<&'f str> {
        for _ in 0..6 {
            let Some(first) = self.writers(pointer).next() else {
                break;
            };
            pointer = match (first.op(), &first.sources[..]) {
                (Op::Mov | Op::Cvta | Op::Add, &[base, ..]) | (Op::Mad, &[_, _, base]) => base,
                _ => break,
            };
        }
        self.name(pointer)
    }

    /// Whether an instruction only gives other threads the value that thread 0 has in its result.
    pub fn is_broadcast(&self, instruction: &Instruction) -> bool {
        match (instruction.op(), &instruction.sources[..]) {
            (Op::Ld, &[base]) => self.points_at_broadcast_buffer(base),
            // A 64-bit value is split, shuffled in halves and put together again.
            (Op::Pack, halves @ [_, _]) => {
                let splits_it = |writer: &Instruction| {
                    let parts = writer.results.iter().map(|&each| Operand::from(each));
                    writer.op() == Op::Unpack
                        && parts.eq(halves.iter().copied())
                        && writer.sources[0] == instruction.results[0].into()
                };
                halves.iter().all(|&half| {
                    self.writers(half).next().is_some()
                        && (self.writers(half))
                            .all(|each| splits_it(each) || is_lane_broadcast(each))
                })
            }
            _ => is_lane_broadcast(instruction),
        }
    }

    /// Whether a register is a pointer that steps itself forward, as in GCC's copy of the frame.
    pub fn is_cursor(&self, operand: Operand) -> bool {
        let steps_it =
            |writer: &Instruction| writer.op() == Op::Add && writer.sources[0] == operand;
        self.writers(operand).any(steps_it)
    }

    /// The thread index whose being other than 0 a predicate says, if it is GCC's test for idle threads.
    pub fn idle_test(&self, predicate: Register) -> Option<Special> {
        let test = self.only_writer(predicate.into())?;
        let [id @ Operand::Register(register), Operand::Immediate(0)] = test.sources[..] else {
            return None;
        };
        let read = self.only_writer(id).filter(|read| {
            read.op() == Op::Mov
                && test.opcode == Opcode::compare(Comparison::Ne, Type::U32)
                && self.function.registers[register].is_scoped
        })?;
        match read.sources[0] {
            Operand::Special(index @ (Special::TidX | Special::TidY)) => Some(index),
            _ => None,
        }
    }
}
