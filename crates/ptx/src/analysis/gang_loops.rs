//! Finds how many gangs have work, from the division by which GCC shares each loop among them.
//!
//! A gang's share is `(range - 1 + gangs * stride) / (gangs * stride)`, where `stride` is the loop's
//! step times the gang's threads. So `(range - 1) / stride + 1` gangs are enough, and too many make
//! the dividend overflow the loop's own type.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::Flow;
use super::listing::Site;
use super::origin::{Location, Origin};
use super::polynomial::Polynomial;
use crate::ir::{Instruction, Kind, Modifier, Op, Operand, Special, Type, low_bits, sign_extend};
use crate::options::Shape;

const GANG_COUNT: Operand = Operand::Special(Special::NctaidX);
/// The most gangs where a loop's step is not known. With 32 lanes, that leaves room for a step of 8,192.
const GANGS_FOR_ANY_STEP: u32 = 4096;
/// The longest chain of instructions behind a loop's range.
const DEPTH_LIMIT: u32 = 24;

/// An integer that a kernel reads through its array of addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ScalarArgument {
    /// The index of its item's address in the array.
    pub slot: usize,
    /// Whether it is in what that item points to, as a Fortran dummy argument is.
    pub is_behind: bool,
    /// Where it is in the item.
    pub offset: usize,
    /// Its size: 1, 2, 4 or 8.
    pub bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Unknown {
    Gangs,
    Workers,
    Lanes,
    Argument(ScalarArgument),
    /// The minimum, maximum or quotient of two values of this kind.
    Combined(Op, Kind, Box<[Polynomial<Unknown>; 2]>),
}

impl Unknown {
    fn value(
        &self,
        shape: Shape,
        read: &mut dyn FnMut(ScalarArgument) -> Option<i64>,
    ) -> Option<i64> {
        match self {
            Self::Gangs => None,
            Self::Workers => Some(shape.workers.into()),
            Self::Lanes => Some(shape.vector_length.into()),
            Self::Argument(scalar) => read(*scalar),
            Self::Combined(op, kind, operands) => {
                let [left, right] = operands
                    .each_ref()
                    .map(|it| it.evaluate(|each| each.value(shape, read)));
                let (left, right) = (left?, right?);
                (*kind == Kind::Signed || left.min(right) >= 0).then_some(())?;
                match op {
                    Op::Min => Some(left.min(right)),
                    Op::Max => Some(left.max(right)),
                    _ => left.checked_div(right),
                }
            }
        }
    }

    fn add_scalars(&self, to: &mut BTreeSet<ScalarArgument>) {
        match self {
            Self::Argument(scalar) => _ = to.insert(*scalar),
            Self::Combined(.., operands) => {
                operands
                    .iter()
                    .flat_map(Polynomial::unknowns)
                    .for_each(|each| each.add_scalars(to));
            }
            Self::Gangs | Self::Workers | Self::Lanes => {}
        }
    }
}

/// A loop that is shared among gangs.
#[derive(Clone, Debug, PartialEq, Eq)]
struct GangLoop {
    last: Option<Polynomial<Unknown>>,
    stride: Polynomial<Unknown>,
    ty: Type,
    /// Whether an argument with its top bit set may be huge, not negative.
    is_unsigned: bool,
}

/// The loops that a kernel's gangs share.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GangLoops {
    loops: Vec<GangLoop>,
    /// Whether nothing else depends on the number of gangs.
    are_all: bool,
    /// Whether there is another, whose step is not understood.
    has_odd_step: bool,
    scalars: Vec<ScalarArgument>,
}

/// What the loops of one launch ask of its number of gangs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    /// With this many, no thread has more than one iteration.
    pub with_work: Option<u32>,
    /// With more, a loop's arithmetic overflows.
    pub most: Option<u32>,
    /// The same, where that is certain, since the loop's length and step are known.
    pub most_for_sure: Option<u32>,
}

impl GangLoops {
    /// Whether each loop is shared among a gang's workers too.
    pub fn span_workers(&self) -> bool {
        let spans = |each: &GangLoop| each.stride.unknowns().any(|it| *it == Unknown::Workers);
        self.are_all && self.loops.iter().all(spans)
    }

    /// Whether a loop's step is one that the host may not know.
    pub fn has_open_step(&self) -> bool {
        let is_open = |it: &Unknown| matches!(it, Unknown::Argument(_) | Unknown::Combined(..));
        self.has_odd_step || (self.loops.iter()).any(|each| each.stride.unknowns().any(is_open))
    }

    /// The scalars that the loops depend on.
    pub fn scalars(&self) -> impl Iterator<Item = ScalarArgument> {
        self.scalars.iter().copied()
    }

    /// The demand of a launch whose gangs have this shape. `read` gives a scalar's value, sign-extended, if the host knows it.
    pub fn demand(
        &self,
        shape: Shape,
        mut read: impl FnMut(ScalarArgument) -> Option<i64>,
    ) -> Demand {
        let mut demand = Demand {
            with_work: self.are_all.then_some(1),
            most: self.has_odd_step.then_some(GANGS_FOR_ANY_STEP),
            most_for_sure: None,
        };
        for each in &self.loops {
            let mut read = |scalar| read(scalar).filter(|it| *it >= 0 || !each.is_unsigned);
            let mut value = |unknown: &Unknown| unknown.value(shape, &mut read);
            let last = each
                .last
                .as_ref()
                .and_then(|last| last.evaluate(&mut value));
            let stride = each.stride.evaluate(&mut value).filter(|it| *it != 0);
            let rounds = last
                .zip(stride)
                .and_then(|(last, stride)| last.checked_div(stride));
            let gangs = rounds.map(|rounds| rounds.clamp(0, i32::MAX.into()) as u32 + 1);
            demand.with_work = demand
                .with_work
                .zip(gangs)
                .map(|(others, own)| others.max(own));
            let most = stride.map_or(GANGS_FOR_ANY_STEP, |stride| each.most_gangs(last, stride));
            demand.most = Some(demand.most.map_or(most, |other| other.min(most)));
            if rounds.is_some() {
                demand.most_for_sure = Some(demand.most_for_sure.map_or(most, |it| it.min(most)));
            }
        }
        demand
    }
}

impl GangLoop {
    /// The end of the last gang's share is less than `last` plus one more stride than there are gangs.
    fn most_gangs(&self, last: Option<i64>, stride: i64) -> u32 {
        let largest = low_bits(self.ty.bits() - u32::from(self.ty.kind() == Kind::Signed));
        let room = largest.saturating_sub(last.map_or(largest / 2, i64::unsigned_abs));
        let gangs = (room / stride.unsigned_abs()).saturating_sub(1);
        gangs.clamp(1, i32::MAX as u64) as u32
    }
}

/// The steps that compute with the number of gangs, as far as a division, and whether nothing else uses it.
fn uses_of_the_count(flow: &Flow) -> (Vec<usize>, bool) {
    let counts = flow
        .numbered()
        .filter(|(_, each)| each.sources.contains(&GANG_COUNT));
    let mut waiting: Vec<_> = counts.map(|(index, _)| index).collect();
    if waiting.is_empty() {
        return (waiting, true);
    }
    let mut readers = FxHashMap::<Location, smallvec::SmallVec<[usize; 2]>>::default();
    for (index, step) in flow.numbered() {
        let slot = flow.slot(step).filter(|_| step.op() == Op::Ld);
        for location in step
            .reads()
            .map(Location::Register)
            .chain(slot.map(Location::Slot))
        {
            readers.entry(location).or_default().push(index);
        }
    }

    let (mut uses, mut seen, mut are_all) = (Vec::new(), FxHashSet::default(), true);
    while let Some(index) = waiting.pop() {
        let instruction = flow.at(index);
        let mut follow = |location| waiting.extend(readers.remove(&location).unwrap_or_default());
        match (instruction.op(), flow.slot(instruction)) {
            _ if !seen.insert(index) || flow.is_broadcast(instruction) => {}
            (Op::Div, _) => uses.push(index),
            (Op::St, _) if flow.points_at_broadcast_buffer(instruction.sources[0]) => {}
            (Op::St, Some(slot)) => follow(Location::Slot(slot)),
            (Op::Setp | Op::Set, _) => are_all = false,
            (_, slot) if instruction.opcode.is_pure() || slot.is_some() => {
                let results = instruction.results.iter().copied();
                results.map(Location::Register).for_each(follow);
                uses.push(index);
            }
            _ => are_all = false,
        }
    }
    (uses, are_all)
}

/// The instructions that share loops out, if the number of gangs has no other use.
pub fn arithmetic(flow: &Flow) -> FxHashSet<Site> {
    let (uses, are_all) = uses_of_the_count(flow);
    let uses = uses.into_iter().filter(|_| are_all);
    uses.map(|index| flow.site(index)).collect()
}

/// A kernel's gang loops. `has_others` says that a routine that it calls may share more.
pub fn find(flow: &Flow, has_others: bool) -> GangLoops {
    let (uses, mut are_all) = uses_of_the_count(flow);
    let divisions = (uses.iter().map(|&index| flow.at(index))).filter(|each| each.op() == Op::Div);
    let shares = Vec::from_iter(divisions.map(|division| share(flow, division)));
    let has_odd_step = shares.contains(&None);
    let mut loops = Vec::from_iter(shares.into_iter().flatten());
    are_all &= !has_others && !has_odd_step;
    loops.dedup();
    are_all &= !loops.is_empty();
    let mut scalars = BTreeSet::new();
    let polynomials = loops
        .iter()
        .flat_map(|each| each.last.iter().chain([&each.stride]));
    polynomials
        .flat_map(Polynomial::unknowns)
        .for_each(|each| each.add_scalars(&mut scalars));
    GangLoops {
        loops,
        are_all,
        has_odd_step,
        scalars: Vec::from_iter(scalars),
    }
}

fn share(flow: &Flow, division: &Instruction) -> Option<GangLoop> {
    let ty = division.opcode.ty;
    let mut reader = Reader {
        flow,
        is_unsigned: ty.kind() != Kind::Signed,
    };
    let divisor = reader.polynomial(division.sources[1], ty.bits(), 0)?;
    let (stride, rest) = divisor.divide(&Unknown::Gangs);
    let dividend = reader.polynomial(division.sources[0], ty.bits(), 0);
    (!ty.is_float() && rest.products().next().is_none()).then(|| GangLoop {
        last: dividend.and_then(|dividend| dividend.plus(&divisor.negated()?)),
        stride,
        ty,
        is_unsigned: reader.is_unsigned,
    })
}

/// A value that GCC computes and then, in the same register, replaces by a minimum or maximum with another.
fn clamped<'f>(flow: &Flow<'f>, operand: Operand) -> Option<(Origin, &'f Instruction)> {
    let [first, second] = flow.origins.all(Location::Register(operand.register()?))[..] else {
        return None;
    };
    [(first, second), (second, first)]
        .into_iter()
        .find_map(|(value, clamp)| {
            let Origin::Instruction(index @ 1..) = clamp else {
                return None;
            };
            let (before, clamp) = (flow.at(index - 1), flow.at(index));
            let is_clamp = matches!(clamp.op(), Op::Min | Op::Max)
                && !clamp.opcode.ty.is_float()
                && clamp.sources[0] == clamp.results[0].into()
                && before.results == clamp.results
                && before.guard.or(clamp.guard).is_none();
            is_clamp.then_some((value, clamp))
        })
}

struct Reader<'t, 'f> {
    flow: &'t Flow<'f>,
    is_unsigned: bool,
}

impl Reader<'_, '_> {
    fn polynomial(
        &mut self,
        operand: Operand,
        bits: u32,
        depth: u32,
    ) -> Option<Polynomial<Unknown>> {
        let flow = self.flow;
        if let Some((first, clamp)) = clamped(flow, operand) {
            let bits = clamp.opcode.ty.bits();
            let operands = [
                self.of_origin(first, bits, depth + 1)?,
                self.polynomial(clamp.sources[1], bits, depth + 1)?,
            ];
            let kind = clamp.opcode.ty.kind();
            return Some(Polynomial::unknown(Unknown::Combined(
                clamp.op(),
                kind,
                Box::new(operands),
            )));
        }
        self.of_origin(flow.origins.only(operand), bits, depth)
    }

    fn of_origin(&mut self, origin: Origin, bits: u32, depth: u32) -> Option<Polynomial<Unknown>> {
        let flow = self.flow;
        flow.spend(1).filter(|()| depth < DEPTH_LIMIT)?;
        let instruction = match origin {
            Origin::Constant(value) => return Some(Polynomial::constant(sign_extend(value, bits))),
            Origin::Instruction(index) => flow.at(index),
            _ => return None,
        };
        let opcode = instruction.opcode;
        let is_exact =
            (opcode.modifiers.iter()).all(|it| matches!(it, Modifier::Lo | Modifier::Wide));
        (is_exact && !opcode.ty.is_float() && !opcode.to.is_float() && instruction.guard.is_none())
            .then_some(())?;
        let bits = opcode.ty.bits();
        self.is_unsigned |= opcode.ty.kind() == Kind::Unsigned
            && (opcode.result_type(0).bits() > bits || bits < 32);
        let mut of = |operand| self.polynomial(operand, bits, depth + 1);
        match (opcode.op, &instruction.sources[..]) {
            (Op::Mov, &[GANG_COUNT]) => Some(Polynomial::unknown(Unknown::Gangs)),
            (Op::Mov, [Operand::Special(Special::NtidY)]) => {
                Some(Polynomial::unknown(Unknown::Workers))
            }
            (Op::Mov, [Operand::Special(Special::NtidX)]) => {
                Some(Polynomial::unknown(Unknown::Lanes))
            }
            (Op::Cvt, &[value]) if bits.min(opcode.to.bits()) >= 32 => of(value),
            (Op::Add, &[left, right]) => of(left)?.plus(&of(right)?),
            (Op::Sub, &[left, right]) => of(left)?.plus(&of(right)?.negated()?),
            (Op::Neg, &[value]) => of(value)?.negated(),
            (Op::Not, &[value]) => of(value)?.negated()?.plus(&Polynomial::constant(-1)),
            (Op::Mul, &[left, right]) => of(left)?.times(&of(right)?),
            (Op::Mad, &[left, right, addend]) => of(left)?.times(&of(right)?)?.plus(&of(addend)?),
            (Op::Shl, &[value, Operand::Immediate(by @ ..32)]) => {
                of(value)?.times(&Polynomial::constant(1 << by))
            }
            (op @ (Op::Min | Op::Max | Op::Div), &[left, right]) => {
                let operands = Box::new([of(left)?, of(right)?]);
                Some(Polynomial::unknown(Unknown::Combined(
                    op,
                    opcode.ty.kind(),
                    operands,
                )))
            }
            (Op::Ld, &[pointer]) if instruction.elements() == 1 => {
                let (origins, pointer) = (&flow.origins, flow.origins.only(pointer));
                let behind = origins.slot_behind(pointer);
                Some(Polynomial::unknown(Unknown::Argument(ScalarArgument {
                    slot: behind.or(origins.argument_slot(pointer))?,
                    is_behind: behind.is_some(),
                    offset: instruction.offset.try_into().ok()?,
                    bytes: opcode.ty.bytes() as usize,
                })))
            }
            _ => None,
        }
    }
}
