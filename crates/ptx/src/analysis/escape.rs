//! Finds where an address in the stack frame goes out of sight.

use super::idioms::is_lane_broadcast;
use super::libgcc::Product;
use super::listing::Listing;
use super::origin::{Location, Origin, Origins};
use crate::ir::{Op, Operand};

/// Whether an address in the frame reaches code or memory that [`Origins`] does not follow.
pub fn frame_escapes(listing: &Listing, origins: &Origins) -> bool {
    !listing.function.locals.is_empty()
        && (0..listing.steps.len()).any(|index| lets_frame_escape(listing, origins, index))
}

fn lets_frame_escape(listing: &Listing, origins: &Origins, index: usize) -> bool {
    let instruction = listing.at(index);
    let is_in_frame = |origin: &Origin| matches!(origin, Origin::Frame(_));
    let may_be_in_frame = |location| origins.all(location).iter().any(is_in_frame);
    if let Some((base @ Operand::Register(cursor), _)) = instruction.address()
        && listing.is_cursor(base)
        && may_be_in_frame(Location::Register(cursor))
        && !is_part_of_broadcast(listing, index)
    {
        return true;
    }
    let registers = instruction
        .values()
        .iter()
        .filter_map(|each| each.register());
    let slot = listing.slot(instruction);
    let loaded = slot.filter(|_| instruction.op() == Op::Ld);
    let values = registers.map(Location::Register);
    values
        .chain(loaded.map(Location::Slot))
        .any(may_be_in_frame)
        && !keeps_in_sight(listing, origins, index)
}

/// Whether an instruction takes an address nowhere that [`Origins`] does not follow.
fn keeps_in_sight(listing: &Listing, origins: &Origins, index: usize) -> bool {
    let instruction = listing.at(index);
    let is_followed = |location| !origins.all(location).contains(&Origin::Unknown);
    let slot = listing.slot(instruction);
    match (instruction.op(), &instruction.results[..]) {
        _ if instruction.elements() > 1 => false,
        (Op::Unpack, _) => is_lane_broadcast(listing.at(index + 1)),
        (Op::Mov, &[to]) => is_followed(Location::Register(to)),
        (Op::Ld, &[to]) => slot.is_some() && is_followed(Location::Register(to)),
        (Op::Add, &[to]) => {
            instruction.sources[0] == to.into()
                || matches!(origins.only(to.into()), Origin::Frame(_))
        }
        (Op::Call, _) => Product::called_by(listing, instruction).is_some(),
        (Op::St, _) => match slot {
            Some(offset) => is_followed(Location::Slot(offset)),
            None => listing.points_at_broadcast_buffer(instruction.sources[0]),
        },
        _ => false,
    }
}

/// Whether a load or store is one end of a broadcast, as in GCC's copy of the frame.
pub fn is_part_of_broadcast(listing: &Listing, index: usize) -> bool {
    let (earlier, later) = listing.steps.split_at(index);
    let sets = |index: usize, value: Option<&Operand>| {
        let result = listing.at(index).results.first();
        result.is_some_and(|&each| value == Some(&each.into()))
    };
    match later {
        [store, ..] if store.op() == Op::St => (earlier.len().saturating_sub(2)..index)
            .any(|each| listing.is_broadcast(earlier[each]) && sets(each, store.sources.last())),
        [_, next, rest @ ..] if sets(index, next.sources.last()) => match next.address() {
            Some((base, _)) => listing.points_at_broadcast_buffer(base),
            None => rest.first().is_some_and(|each| is_lane_broadcast(each)),
        },
        _ => false,
    }
}
