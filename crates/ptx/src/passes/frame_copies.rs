//! Unrolls the loops in which GCC copies a small stack frame to other threads, word by word.
//!
//! Each access then has a constant offset, which `stack_slots` needs. A loop is taken only if it is one
//! block that counts down from a constant, and its cursors serve as nothing but addresses within it.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::graph;
use crate::context::Context;
use crate::ir::{
    Block, Comparison, Function, Instruction, Op, Opcode, Operand, Register, Terminator, Type,
};

/// The most words in a frame whose copy is unrolled.
const MOST_ROUNDS: u64 = 64;
/// No loop of GCC's for this has more instructions.
const LONGEST_BODY: usize = 12;

/// Where a register is read.
#[derive(Clone, Copy, Default, PartialEq)]
enum Readers {
    #[default]
    None,
    Only(Block),
    Several,
}

/// Runs the pass.
pub fn run(_: &mut Context, function: &mut Function) -> bool {
    if function.locals.is_empty() {
        return false;
    }
    let mut readers = SecondaryMap::<Register, Readers>::new();
    for (block, data) in &function.blocks {
        let guard = data.terminator.guard().map(|guard| guard.register);
        for register in data
            .instructions
            .iter()
            .flat_map(Instruction::reads)
            .chain(guard)
        {
            let is_first = [Readers::None, Readers::Only(block)].contains(&readers[register]);
            readers[register] = if is_first {
                Readers::Only(block)
            } else {
                Readers::Several
            };
        }
    }
    function
        .result
        .into_iter()
        .for_each(|each| readers[each] = Readers::Several);
    let (predecessors, mut is_changed) = (graph::predecessors(function), false);
    for block in function.blocks.keys() {
        let mut results = function.blocks[block]
            .instructions
            .iter()
            .flat_map(|each| &each.results);
        if let [before, again] = predecessors[block][..]
            && again == block
            && results.all(|&each| readers[each] == Readers::Only(block))
            && let Some((rounds, after)) = rounds(function, before, block)
        {
            is_changed |= unroll(function, block, rounds, after).is_some();
        }
    }
    is_changed
}

/// How often a block runs after `before`, and where it goes then.
fn rounds(function: &Function, before: Block, block: Block) -> Option<(u64, Block)> {
    let body = &function.blocks[block].instructions;
    let Terminator::Branch {
        guard,
        is_uniform: true,
        taken,
        otherwise,
    } = function.blocks[block].terminator
    else {
        return None;
    };
    let is_plain = body.len() <= LONGEST_BODY && body.iter().all(|each| each.guard.is_none());
    (is_plain && taken == block && guard.runs_on).then_some(())?;
    let only_writer = |register| {
        let mut writers = body.iter().filter(|each| each.results.contains(&register));
        writers.next().filter(|_| writers.next().is_none())
    };
    let (step, test) = (body.first()?, only_writer(guard.register)?);
    let counter = *step.results.first()?;
    let mut earlier = function.blocks[before].instructions.iter().rev();
    let start = earlier.find(|each| each.results.contains(&counter))?;
    let counts_down = step.opcode == Opcode::new(Op::Add, Type::U32)
        && step.sources[..] == [counter.into(), Operand::Immediate(u64::MAX)]
        && only_writer(counter).is_some()
        && test.opcode == Opcode::compare(Comparison::Ne, Type::U32)
        && test.sources[..] == [counter.into(), Operand::Immediate(0)]
        && start.op() == Op::Mov
        && start.guard.is_none();
    match start.sources[..] {
        [Operand::Immediate(rounds @ 1..=MOST_ROUNDS)] if counts_down => Some((rounds, otherwise)),
        _ => None,
    }
}

/// The register that an instruction steps forward by a word.
fn stepped(instruction: &Instruction) -> Option<Register> {
    let cursor = *instruction.results.first()?;
    let steps = instruction.opcode == Opcode::new(Op::Add, Type::U64)
        && instruction.sources[..] == [cursor.into(), Operand::Immediate(8)];
    steps.then_some(cursor)
}

fn unroll(function: &mut Function, block: Block, rounds: u64, after: Block) -> Option<()> {
    let body = function.blocks[block].instructions.clone();
    let mut offsets: FxHashMap<_, _> = body
        .iter()
        .filter_map(|each| Some((stepped(each)?, 0)))
        .collect();
    let is_cursor = |register: Register| offsets.contains_key(&register);
    let misuses_cursor = |each: &Instruction| {
        let values = each.values().iter().filter_map(|value| value.register());
        values.chain(each.results.iter().copied()).any(is_cursor) || each.offset > i32::MAX / 2
    };
    let mut others = body.iter().filter(|each| stepped(each).is_none());
    (!offsets.is_empty() && !others.any(misuses_cursor)).then_some(())?;

    let (mut unrolled, mut names) = (Vec::new(), FxHashMap::default());
    for original in (0..rounds).flat_map(|_| &body) {
        if let Some(offset) = stepped(original).and_then(|cursor| offsets.get_mut(&cursor)) {
            *offset += 8;
            continue;
        }
        let mut copy = original.clone();
        let base = copy.address().and_then(|(base, _)| base.register());
        copy.offset += base.and_then(|base| offsets.get(&base)).unwrap_or(&0);
        copy.reads_mut()
            .for_each(|each| *each = *names.get(each).unwrap_or(each));
        for result in &mut copy.results {
            // Each word gets registers of its own, in which it is broadcast as any other value is.
            if matches!(original.op(), Op::Ld | Op::Unpack) {
                names.insert(
                    *result,
                    function.registers.push(function.registers[*result]),
                );
            }
            *result = *names.get(result).unwrap_or(result);
        }
        unrolled.push(copy);
    }
    function.blocks[block].instructions = unrolled;
    function.blocks[block].terminator = Terminator::Jump(after);
    Some(())
}
