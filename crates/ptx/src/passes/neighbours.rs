//! Computes the address of an array element from that of a neighbour which the same block has accessed.
//!
//! GCC multiplies out the subscripts of `a(i, j + 1)` and `a(i, j - 1)` anew in 64 bits, which in a stencil
//! is most of the instructions. Each address is written as a sum of unknown values. Where two sums differ
//! only by a constant and by multiples of registers that the block does not set, the second address is
//! the first plus that difference. Sums of 64 bits wrap alike in any order, so the address is the same.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::graph;
use crate::analysis::listing::Site;
use crate::analysis::polynomial::Polynomial;
use crate::context::Context;
use crate::edit::{self, Builder};
use crate::ir::{BlockData, Function, Instruction, Modifier, Op, Opcode, Operand, Register, Type};

/// A block with fewer accesses has little to gain.
const FEWEST_ACCESSES: usize = 4;
/// The most earlier accesses that one is compared with, which keeps the time linear.
const MOST_CANDIDATES: usize = 24;
/// A difference of more registers would cost as much as the address did.
const MOST_STRIDES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Unknown {
    /// A register that the block does not set.
    Steady(Register),
    /// What another register holds at the start of the block.
    Initial(Register),
    /// Some part of what the instruction at this position gives a register.
    Result(usize, Register),
}

type Sum = Polynomial<Unknown>;

/// How far one access is from the base of an earlier one.
struct Distance {
    from: usize,
    /// Each register, with its factor.
    strides: Vec<(Register, i64)>,
    offset: i32,
}

/// Runs the pass.
pub fn run(_: &mut Context, function: &mut Function) -> bool {
    let (mut distances, mut bases) = (FxHashMap::default(), FxHashMap::default());
    let predecessors = graph::predecessors(function);
    for block in function.blocks.keys() {
        let before = match predecessors[block][..] {
            [before, again] if again == block => Some(&function.blocks[before]),
            _ => None,
        };
        for (position, distance) in distances_in(&function.blocks[block], before) {
            let from = Site {
                block,
                position: distance.from,
            };
            let base = *bases
                .entry(from)
                .or_insert_with(|| function.add_register(Type::U64));
            distances.insert(Site { block, position }, (base, distance));
        }
    }
    if distances.is_empty() {
        return false;
    }
    edit::rewrite(function, |builder, site, mut access| {
        if let Some(&base) = bases.get(&site) {
            builder.copy(base, access.sources[0]);
        } else if let Some((base, distance)) = distances.get(&site) {
            let mut address = *base;
            for &(stride, factor) in &distance.strides {
                let bytes = scale(builder, stride, factor.unsigned_abs());
                let op = if factor < 0 { Op::Sub } else { Op::Add };
                address =
                    builder.value(Opcode::new(op, Type::S64), &[address.into(), bytes.into()]);
            }
            (access.sources[0], access.offset) = (address.into(), distance.offset);
        }
        builder.keep(access);
    });
    true
}

/// The driver joins a shift with the sum that follows, but would multiply anew for each access.
fn scale(builder: &mut Builder, stride: Register, factor: u64) -> Register {
    let (opcode, by) = match factor.is_power_of_two() {
        true => (Opcode::new(Op::Shl, Type::B64), factor.ilog2().into()),
        false => (Opcode::new(Op::Mul, Type::S64).with(Modifier::Lo), factor),
    };
    builder.value(opcode, &[stride.into(), Operand::Immediate(by)])
}

/// The register and offset of a load or store that all threads of the block make.
fn address(instruction: &Instruction) -> Option<(Register, i64)> {
    let (base, offset) = instruction.address()?;
    let is_plain = instruction.opcode == Opcode::new(instruction.op(), instruction.opcode.ty);
    (is_plain && instruction.guard.is_none()).then_some((base.register()?, offset))
}

/// The position of each access that is near an earlier one, and its distance.
///
/// If the block is a loop, `before` is the only other block that leads to it.
fn distances_in(block: &BlockData, before: Option<&BlockData>) -> Vec<(usize, Distance)> {
    let instructions = &block.instructions;
    if instructions.iter().filter_map(address).count() < FEWEST_ACCESSES {
        return Vec::new();
    }
    let mut sums = Sums::at_start(block);
    before.inspect(|before| sums.learn_from(before));
    let (mut candidates, mut found) = (Vec::<(usize, Register, Sum)>::new(), Vec::new());
    for (position, instruction) in instructions.iter().enumerate() {
        if let Some((base, offset)) = address(instruction) {
            let sum = sums.of_register(base);
            let recent = || candidates.iter().rev().take(MOST_CANDIDATES);
            if !recent().any(|each| (each.1, &each.2) == (base, &sum)) {
                let near =
                    recent().filter_map(|(from, _, other)| distance(*from, other, &sum, offset));
                match near.min_by_key(|each| each.strides.len()) {
                    Some(distance) => found.push((position, distance)),
                    None => candidates.push((position, base, sum)),
                }
            }
        }
        sums.pass(position, instruction);
    }
    found
}

/// The distance from one base to another and its offset. A register that counts once is another array's start.
fn distance(from: usize, earlier: &Sum, later: &Sum, mut offset: i64) -> Option<Distance> {
    let varies = |(factors, _): &(&[Unknown], i64)| !matches!(factors, [] | [Unknown::Steady(_)]);
    earlier
        .products()
        .filter(varies)
        .eq(later.products().filter(varies))
        .then_some(())?;
    let mut strides = Vec::new();
    for (factors, factor) in later.plus(&earlier.negated()?)?.products() {
        match *factors {
            [] => offset = offset.checked_add(factor)?,
            [Unknown::Steady(stride)] if factor.unsigned_abs() > 1 => {
                strides.push((stride, factor))
            }
            _ => return None,
        }
    }
    let offset = offset.try_into().ok()?;
    (strides.len() <= MOST_STRIDES).then_some(Distance {
        from,
        strides,
        offset,
    })
}

/// What the registers hold at one place in a block.
struct Sums {
    /// The registers that the block sets.
    set: FxHashSet<Register>,
    known: FxHashMap<Register, Sum>,
}

impl Sums {
    fn at_start(block: &BlockData) -> Self {
        let results = block.instructions.iter().flat_map(|each| &each.results);
        Self {
            set: results.copied().collect(),
            known: FxHashMap::default(),
        }
    }

    /// Takes what the block before a loop computes from registers that neither of them sets, such as twice a stride.
    fn learn_from(&mut self, before: &BlockData) {
        let mut earlier = Self::at_start(before);
        for (position, instruction) in before.instructions.iter().enumerate() {
            earlier.pass(position, instruction);
        }
        let is_steady =
            |each: &Unknown| matches!(each, Unknown::Steady(it) if !self.set.contains(it));
        earlier
            .known
            .retain(|register, sum| !self.set.contains(register) && sum.unknowns().all(is_steady));
        self.known = earlier.known;
    }

    fn of_register(&self, register: Register) -> Sum {
        self.known.get(&register).cloned().unwrap_or_else(|| {
            Sum::unknown(match self.set.contains(&register) {
                true => Unknown::Initial(register),
                false => Unknown::Steady(register),
            })
        })
    }

    fn of(&self, operand: Operand) -> Option<Sum> {
        match operand {
            Operand::Immediate(bits) => Some(Sum::constant(bits.cast_signed())),
            _ => Some(self.of_register(operand.register()?)),
        }
    }

    fn pass(&mut self, position: usize, instruction: &Instruction) {
        for &register in &instruction.results {
            let own = Sum::unknown(Unknown::Result(position, register));
            let sum = self.computed_by(instruction, &own).unwrap_or(own);
            self.known.insert(register, sum);
        }
    }

    /// The result of arithmetic on 64 bits. `product` stands for a product of two registers.
    fn computed_by(&self, instruction: &Instruction, product: &Sum) -> Option<Sum> {
        let opcode = instruction.opcode;
        let is_exact = matches!(opcode.ty, Type::B64 | Type::U64 | Type::S64)
            && opcode.modifiers.iter().all(|each| each == Modifier::Lo);
        (is_exact && instruction.guard.is_none()).then_some(())?;
        let times = |left, right| match right {
            Operand::Immediate(_) => self.of(left)?.times(&self.of(right)?),
            _ => Some(product.clone()),
        };
        match (opcode.op, &instruction.sources[..]) {
            (Op::Mov, &[value]) => self.of(value),
            (Op::Add, &[left, right]) => self.of(left)?.plus(&self.of(right)?),
            (Op::Sub, &[left, right]) => self.of(left)?.plus(&self.of(right)?.negated()?),
            (Op::Shl, &[value, Operand::Immediate(by @ ..32)]) => {
                times(value, Operand::Immediate(1 << by))
            }
            (Op::Mul, &[left, right]) => times(left, right),
            (Op::Mad, &[left, right, more]) => times(left, right)?.plus(&self.of(more)?),
            _ => None,
        }
    }
}
