//! Finds the code that follows all that a kernel's gangs do differently.

use std::collections::BTreeSet;

use cranelift_entity::EntitySet;

use super::graph::{self, Predecessors};
use super::listing::Listing;
use crate::ir::{Block, BlockData, Instruction, Op, Operand, Register, Special};

/// The number of a gang.
pub const GANG: Operand = Operand::Special(Special::CtaidX);
/// The most rounds over a function, which keeps the time linear.
const MOST_ROUNDS: usize = 8;

/// The end of a kernel.
pub struct Tail {
    /// The blocks after the last use of the gang's number, apart from those that only the first gang enters.
    pub blocks: BTreeSet<Block>,
    /// Whether every gang runs them, and with the same values.
    pub is_alike: bool,
}

/// The tail of a kernel, unless it has no use for the gang's number or keeps that in its frame.
pub fn find(listing: &Listing) -> Option<Tail> {
    let function = listing.function;
    let mut own = own_registers(listing)?;
    let predecessors = graph::predecessors(function);
    let uses_own = |own: &EntitySet<Register>, data: &BlockData| {
        branches_on(own, data) || data.instructions.iter().any(|each| is_own(own, each))
    };
    let users = (function.blocks.keys()).filter(|&it| uses_own(&own, &function.blocks[it]));
    let (mut waiting, mut earlier) = (Vec::from_iter(users), BTreeSet::new());
    let after_users = graph::reached(function, waiting.iter().copied(), None);
    while let Some(block) = waiting.pop() {
        if earlier.insert(block) {
            waiting.extend(&predecessors[block]);
        }
    }
    let mut blocks = &after_users - &earlier;
    blocks.retain(|&block| !is_for_first_gang(listing, &predecessors, block));

    let (parting, data) = (function.blocks.iter()).find(|(_, data)| branches_on(&own, data))?;
    let meeting = graph::post_dominators(function, &predecessors)[parting];
    let apart = graph::reached(function, data.terminator.successors(), meeting);
    for each in (apart.iter()).flat_map(|&block| &function.blocks[block].instructions) {
        each.results.iter().for_each(|&it| _ = own.insert(it));
    }
    let common = graph::reached(function, meeting, None);
    let is_alike = blocks.is_subset(&common)
        && !common
            .iter()
            .any(|&it| uses_own(&own, &function.blocks[it]));
    Some(Tail { blocks, is_alike })
}

fn is_own(own: &EntitySet<Register>, instruction: &Instruction) -> bool {
    instruction.sources.contains(&GANG) || instruction.reads().any(|it| own.contains(it))
}

fn branches_on(own: &EntitySet<Register>, data: &BlockData) -> bool {
    (data.terminator.guard()).is_some_and(|guard| own.contains(guard.register))
}

/// The registers whose values are computed from the gang's number.
fn own_registers(listing: &Listing) -> Option<EntitySet<Register>> {
    let mut own = EntitySet::new();
    for _ in 0..MOST_ROUNDS {
        let mut has_grown = false;
        for &each in &listing.steps {
            if is_own(&own, each) {
                listing.slot(each).is_none().then_some(())?;
                each.results
                    .iter()
                    .for_each(|&it| has_grown |= own.insert(it));
            }
        }
        if !has_grown {
            return Some(own);
        }
    }
    None
}

/// GCC puts each store that the source has outside the loop of a `kernels` region under such a test.
fn is_for_first_gang(listing: &Listing, predecessors: &Predecessors, block: Block) -> bool {
    let tests_the_gang = |before: Block| {
        let guard = listing.function.blocks[before].terminator.guard()?;
        let test = listing.only_writer(guard.register.into())?;
        let [gang, Operand::Immediate(0)] = test.sources[..] else {
            return None;
        };
        Some(test.op() == Op::Setp && listing.only_writer(gang)?.sources.contains(&GANG))
    };
    matches!(predecessors[block][..], [before] if tests_the_gang(before) == Some(true))
}
