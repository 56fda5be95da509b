//! Finds the variables on the stack whose every use is a load or store at a known offset.
//!
//! Each register is given the one address that it may hold, whatever the order of the instructions.
//! An instruction that does anything else with such a register loses the variable.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::idioms::is_lane_broadcast;
use super::listing::{Listing, Site};
use crate::ir::{Instruction, Local, Op, Opcode, Operand, Register, Space, Type};

/// The longest chain of copies that runs against the order of the text.
const MOST_ROUNDS: usize = 4;

/// A variable, and an offset in it.
pub type Address = (Local, i64);

/// The accesses to the variables that are never out of sight.
pub struct FrameAccesses {
    /// Each load and store.
    pub accesses: Vec<(Site, Address)>,
    /// The variables that have some other use.
    pub lost: EntitySet<Local>,
}

struct Pointers<'f> {
    listing: &'f Listing<'f>,
    held: SecondaryMap<Register, Option<Address>>,
}

/// Finds the accesses of a function.
pub fn find(listing: &Listing) -> FrameAccesses {
    let mut pointers = Pointers {
        listing,
        held: SecondaryMap::new(),
    };
    for _ in 0..MOST_ROUNDS {
        let mut has_changed = false;
        for step in &listing.steps {
            if let Some(address) = pointers.computed_by(step) {
                has_changed |= pointers.held[step.results[0]].is_none();
                pointers.held[step.results[0]].get_or_insert(address);
            }
        }
        if !has_changed {
            break;
        }
    }

    let (mut accesses, mut lost) = (Vec::new(), EntitySet::new());
    let mut lose = |address: Option<Address>| {
        address
            .into_iter()
            .for_each(|(local, _)| _ = lost.insert(local))
    };
    let outside = listing
        .function
        .parameters
        .iter()
        .filter_map(|each| each.register());
    outside
        .chain(listing.function.result)
        .for_each(|each| lose(pointers.held[each]));
    for (index, step) in listing.numbered() {
        let computed = pointers.computed_by(step);
        if computed.is_some() && computed == pointers.held[step.results[0]]
            || pointers.restores(index)
        {
            continue;
        }
        step.results
            .iter()
            .for_each(|&each| lose(pointers.held[each]));
        let access = pointers.accessed_by(step);
        accesses.extend(access.map(|address| (listing.site(index), address)));
        for &source in &step.sources[usize::from(access.is_some())..] {
            lose(pointers.named_by(source));
        }
    }
    accesses.retain(|&(_, (local, _))| !lost.contains(local));
    FrameAccesses { accesses, lost }
}

impl Pointers<'_> {
    fn named_by(&self, operand: Operand) -> Option<Address> {
        match operand {
            Operand::Local(local) => Some((local, 0)),
            _ => self.held[operand.register()?],
        }
    }

    /// The generic address that an instruction gives its result.
    fn computed_by(&self, instruction: &Instruction) -> Option<Address> {
        let opcode = instruction.opcode;
        let ((local, offset), more) = match (opcode.op, &instruction.sources[..]) {
            (Op::Cvta, &[Operand::Local(local)]) if opcode.space == Space::Local => {
                ((local, 0), instruction.offset.into())
            }
            (Op::Mov, &[Operand::Register(from)]) => (self.held[from]?, 0),
            (Op::Add, &[Operand::Register(from), Operand::Immediate(more)]) => {
                (self.held[from]?, more.cast_signed())
            }
            _ => return None,
        };
        let is_plain =
            opcode.modifiers.is_empty() && matches!(opcode.ty, Type::B64 | Type::U64 | Type::S64);
        is_plain.then_some((local, offset.checked_add(more)?))
    }

    /// What a plain load or store reaches, if that is aligned and within a variable.
    fn accessed_by(&self, instruction: &Instruction) -> Option<Address> {
        let (base, more) = instruction.address()?;
        let (local, offset) = self.named_by(base)?;
        let (opcode, offset) = (instruction.opcode, offset.checked_add(more)?);
        let space = if base.register().is_some() {
            Space::Generic
        } else {
            Space::Local
        };
        let variable = &self.listing.function.locals[local];
        let is_plain = matches!(opcode.op, Op::Ld | Op::St)
            && opcode == Opcode::new(opcode.op, opcode.ty).in_space(space)
            && !matches!(opcode.ty, Type::Pred | Type::F16)
            && variable.space == Space::Local
            && offset % i64::from(opcode.ty.bytes()) == 0
            && u64::try_from(offset).ok()? + instruction.bytes() as u64 <= variable.bytes();
        is_plain.then_some((local, offset))
    }

    /// Whether a step at most gives a register another thread's copy of it, or null.
    ///
    /// Each thread finds its own frame at the same address. GCC clears registers on paths that leave them unset.
    fn restores(&self, index: usize) -> bool {
        let (listing, step) = (self.listing, self.listing.at(index));
        let holds = |operand: Operand| {
            operand
                .register()
                .is_some_and(|each| self.held[each].is_some())
        };
        match (step.op(), &step.results[..], &step.sources[..]) {
            (Op::Mov, _, [Operand::Immediate(0)]) => true,
            (Op::Unpack, _, &[whole]) if holds(whole) => matches!(
                listing.steps[index + 1..],
                [low, high, pack, ..] if is_lane_broadcast(low) && is_lane_broadcast(high)
                    && listing.is_broadcast(pack) && whole == pack.results[0].into()
            ),
            (Op::St, _, &[base, value]) if holds(value) => listing.points_at_broadcast_buffer(base),
            (Op::Ld | Op::Pack, &[to], _) if holds(to.into()) => listing.is_broadcast(step),
            _ => false,
        }
    }
}
