//! Asks early for the memory that the lanes of an inner `vector` loop will load in its next iteration.
//!
//! A warp that walks a whole row waits for each iteration's loads before it issues the next ones,
//! and such kernels have too few warps to hide that. A prefetch changes no value. It is made only
//! while the loop has a next iteration, so it names an address that the loop will load.

use std::collections::HashMap;

use crate::context::Context;
use crate::edit::{self, Builder};
use crate::ir::{
    Block, BlockData, Comparison, Function, Guard, Instruction, Modifier, Op, Opcode, Operand,
    Register, Space, Terminator, Type,
};

/// A loop with more rows to read has enough loads under way by itself.
const MOST_STREAMS: usize = 8;
/// The lanes of a vector, which is also how many elements lie between those of one lane.
const LANES: std::ops::RangeInclusive<i64> = 32..=1024;

/// What is to be added to one loop.
struct Plan {
    counter: Counter,
    /// The position of each load to be prefetched, and the bytes by which its address moves in an iteration.
    loads: HashMap<usize, i64>,
}

/// The register that ends a loop when it reaches a limit.
#[derive(Clone, Copy)]
struct Counter {
    register: Register,
    limit: Operand,
    step: i64,
    bits: u32,
}

/// Runs the pass.
pub fn run(_: &mut Context, function: &mut Function) -> bool {
    let plans: HashMap<_, _> = inner_loops(function)
        .filter_map(|block| Some((block, plan(block, &function.blocks[block])?)))
        .collect();
    if plans.is_empty() {
        return false;
    }
    let mut guard = None;
    edit::rewrite(function, |builder, site, instruction| {
        let plan = plans.get(&site.block);
        if let Some(plan) = plan.filter(|_| site.position == 0) {
            builder.guard = None;
            guard = Some(has_next_iteration(builder, plan.counter));
        }
        if let Some(step) = plan.and_then(|plan| plan.loads.get(&site.position)) {
            let opcode = Opcode::new(Op::Prefetch, Type::B32).with(Modifier::L2);
            let offset = instruction.offset + *step as i32;
            builder.guard = guard;
            builder.emit_at(opcode, &[], &instruction.sources, offset);
        }
        builder.keep(instruction);
    });
    true
}

/// The loops of one block that lie in another loop.
fn inner_loops(function: &Function) -> impl Iterator<Item = Block> {
    let mut outer_start = None;
    function
        .blocks
        .iter()
        .rev()
        .filter_map(move |(block, data)| {
            let is_inside = outer_start.is_some_and(|start| start < block);
            outer_start = data.terminator.successors().chain(outer_start).min();
            let is_loop = data.terminator.successors().any(|next| next == block);
            (is_inside && is_loop).then_some(block)
        })
}

fn plan(block: Block, data: &BlockData) -> Option<Plan> {
    let (mut steps, mut streams) = (Steps::at_start(data), HashMap::new());
    let counter = counter(block, data, &steps)?;
    for (position, instruction) in data.instructions.iter().enumerate() {
        if let Some((base, step)) = walks_a_row(instruction, &steps) {
            streams.entry(base).or_insert((position, step));
        }
        steps.pass(instruction);
    }
    let loads: HashMap<_, _> = streams.into_values().collect();
    (1..=MOST_STREAMS)
        .contains(&loads.len())
        .then_some(Plan { counter, loads })
}

/// The base and step of a plain load whose neighbours in memory are for the other lanes.
fn walks_a_row(load: &Instruction, steps: &Steps) -> Option<(Register, i64)> {
    let is_plain = load.op() == Op::Ld
        && load.guard.is_none()
        && load.opcode.space == Space::Generic
        && load.opcode.modifiers.is_empty();
    let base = load.sources.first().filter(|_| is_plain)?.register()?;
    let step = steps.of(base.into())?;
    let fits = load.offset.checked_add(i32::try_from(step).ok()?);
    (fits.is_some() && LANES.contains(&(step / load.bytes()))).then_some((base, step))
}

/// The counter of a loop that goes on while a rising register is short of a steady value.
fn counter(block: Block, data: &BlockData, steps: &Steps) -> Option<Counter> {
    let Terminator::Branch { guard, taken, .. } = data.terminator else {
        return None;
    };
    let mut backwards = data.instructions.iter().rev();
    let test = backwards.find(|each| each.results.contains(&guard.register))?;
    let (comparison, &[left, right]) = (test.opcode.comparison?, &test.sources[..]) else {
        return None;
    };
    let is_left = steps.of(right) == Some(0);
    let (register, limit) = if is_left {
        (left, right)
    } else {
        (right, left)
    };
    let goes_on = match (comparison, guard.runs_on == (taken == block)) {
        (Comparison::Ne, true) | (Comparison::Eq, false) => true,
        (Comparison::Lt | Comparison::Le, true) | (Comparison::Gt | Comparison::Ge, false) => {
            is_left
        }
        (Comparison::Gt | Comparison::Ge, true) | (Comparison::Lt | Comparison::Le, false) => {
            !is_left
        }
        _ => false,
    };
    let (step, bits) = (steps.of(register)?, test.opcode.ty.bits());
    (goes_on && (1..1 << 20).contains(&step) && steps.of(limit) == Some(0) && bits >= 32).then_some(
        Counter {
            register: register.register()?,
            limit,
            step,
            bits,
        },
    )
}

fn has_next_iteration(builder: &mut Builder, counter: Counter) -> Guard {
    let ty = if counter.bits == 64 {
        Type::S64
    } else {
        Type::S32
    };
    let left = builder.value(
        Opcode::new(Op::Sub, ty),
        &[counter.limit, counter.register.into()],
    );
    let needed = Operand::Immediate(counter.step.cast_unsigned());
    Guard {
        register: builder.value(Opcode::compare(Comparison::Gt, ty), &[left.into(), needed]),
        runs_on: true,
    }
}

/// By how much each register that a loop sets differs from one iteration to the next, where that is a constant.
struct Steps(HashMap<Register, Option<i64>>);

impl Steps {
    fn at_start(data: &BlockData) -> Self {
        let mut steps = HashMap::new();
        for each in &data.instructions {
            for &result in &each.results {
                let step = match (each.op(), &each.sources[..]) {
                    (Op::Add, &[old, by]) if old == result.into() && is_integer_work(each) => {
                        constant(by)
                    }
                    _ => None,
                };
                steps
                    .entry(result)
                    .and_modify(|it| *it = None)
                    .or_insert(step);
            }
        }
        Self(steps)
    }

    fn of(&self, operand: Operand) -> Option<i64> {
        match operand {
            Operand::Register(register) => self.0.get(&register).copied().unwrap_or(Some(0)),
            Operand::Immediate(_) => Some(0),
            _ => None,
        }
    }

    fn pass(&mut self, instruction: &Instruction) {
        let step = self.after(instruction);
        self.0
            .extend(instruction.results.iter().map(|&it| (it, step)));
    }

    fn after(&self, instruction: &Instruction) -> Option<i64> {
        let (opcode, sources) = (instruction.opcode, &instruction.sources[..]);
        let times = |value, factor| self.of(value)?.checked_mul(constant(factor)?);
        match (opcode.op, sources) {
            _ if !is_integer_work(instruction) || opcode.has(Modifier::Hi) => None,
            (Op::Mov, &[value]) => self.of(value),
            (Op::Cvt, &[value]) if opcode.ty == Type::S32 && opcode.to.bits() == 64 => {
                self.of(value)
            }
            (Op::Add, &[left, right]) => self.of(left)?.checked_add(self.of(right)?),
            (Op::Sub, &[left, right]) => self.of(left)?.checked_sub(self.of(right)?),
            (Op::Shl, &[value, Operand::Immediate(by @ 0..32)]) => {
                self.of(value)?.checked_mul(1 << by)
            }
            (Op::Mul, &[value, factor]) => times(value, factor),
            (Op::Mad, &[value, factor, more]) => times(value, factor)?.checked_add(self.of(more)?),
            _ => None,
        }
    }
}

fn is_integer_work(instruction: &Instruction) -> bool {
    let opcode = instruction.opcode;
    instruction.guard.is_none() && !opcode.ty.is_float() && !opcode.to.is_float()
}

fn constant(operand: Operand) -> Option<i64> {
    match operand {
        Operand::Immediate(bits) => Some(bits.cast_signed()),
        _ => None,
    }
}
