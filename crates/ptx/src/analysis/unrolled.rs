//! Finds the loops that GCC has unrolled, as it does by default from version 13 on.
//!
//! Such a loop first runs the iterations that are left over, from copies of its body. The last copy ends with
//! the loop's own test. The lanes of a vector can differ in how many are left over.

use super::graph::{self, Predecessors};
use crate::ir::{Block, BlockData, Function, Guard, Terminator};

/// The most blocks of one function that are examined, which keeps the time linear.
const MOST_CANDIDATES: usize = 64;

/// One such loop.
pub struct Unrolled {
    /// Goes to the header when no iteration is left over.
    pub direct: Block,
    /// Ends the iterations that are left over.
    pub rest: Block,
    /// The first block of the unrolled body.
    pub header: Block,
    /// The guard on which the loop goes on.
    pub goes_on: Guard,
}

/// The loops of a function.
pub fn loops(function: &Function) -> Vec<Unrolled> {
    let predecessors = graph::predecessors(function);
    let headers = (function.blocks.keys()).filter(|&block| predecessors[block].len() == 3);
    (headers.take(MOST_CANDIDATES))
        .filter_map(|header| with_header(function, &predecessors, header))
        .collect()
}

fn with_header(
    function: &Function,
    predecessors: &Predecessors,
    header: Block,
) -> Option<Unrolled> {
    (0..3).find_map(|first| {
        let [direct, one, other] = [0, 1, 2].map(|turn| predecessors[header][(first + turn) % 3]);
        let (goes_on, exit) = other_way(function, one, header)?;
        (other_way(function, other, header)? == (goes_on, exit)).then_some(())?;
        let body = graph::reached(function, [header], Some(exit));
        let rest = match [direct, one, other].map(|it| body.contains(&it)) {
            [false, false, true] => one,
            [false, true, false] => other,
            _ => return None,
        };
        Some(Unrolled {
            direct,
            rest,
            header,
            goes_on,
        })
    })
}

/// When a block goes to `header`, and where it goes otherwise, past an empty block that only jumps.
fn other_way(function: &Function, block: Block, header: Block) -> Option<(Guard, Block)> {
    let (guard, other) = match function.blocks[block].terminator {
        Terminator::Branch {
            guard,
            is_uniform: false,
            taken,
            otherwise,
        } if taken == header => (guard, otherwise),
        _ => return None,
    };
    match &function.blocks[other] {
        BlockData {
            instructions,
            terminator: Terminator::Jump(to),
        } if instructions.is_empty() => Some((guard, *to)),
        _ => Some((guard, other)),
    }
}
