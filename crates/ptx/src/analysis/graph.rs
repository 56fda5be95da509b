//! The edges between a function's blocks, and where the ways from a branch meet again.

use std::collections::BTreeSet;

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::ir::{Block, Function};

/// For each block, those that lead to it.
pub type Predecessors = SecondaryMap<Block, SmallVec<[Block; 2]>>;

/// The predecessors of each block.
pub fn predecessors(function: &Function) -> Predecessors {
    let mut all = Predecessors::with_capacity(function.blocks.len());
    for (block, data) in &function.blocks {
        (data.terminator.successors()).for_each(|next| all[next].push(block));
    }
    all
}

/// The blocks that can be reached from `starts` without entering `limit`.
pub fn reached(
    function: &Function,
    starts: impl IntoIterator<Item = Block>,
    limit: Option<Block>,
) -> BTreeSet<Block> {
    let (mut waiting, mut seen) = (Vec::from_iter(starts), BTreeSet::new());
    while let Some(block) = waiting.pop() {
        if Some(block) != limit && seen.insert(block) {
            waiting.extend(function.blocks[block].terminator.successors());
        }
    }
    seen
}

/// For each block, the first that lies on every way from it to the function's end.
pub fn post_dominators(
    function: &Function,
    predecessors: &Predecessors,
) -> SecondaryMap<Block, Option<Block>> {
    // The algorithm of Cooper, Harvey and Kennedy, on the reversed graph with one more block as its end.
    let end = function.blocks.len();
    let is_last = |block: &Block| {
        function.blocks[*block]
            .terminator
            .successors()
            .next()
            .is_none()
    };
    let (mut order, mut rank) = (Vec::new(), vec![None; end + 1]);
    let mut seen = vec![false; end];
    let mut waiting: Vec<_> = function
        .blocks
        .keys()
        .filter(is_last)
        .map(|it| (it, false))
        .collect();
    while let Some((block, is_done)) = waiting.pop() {
        if is_done {
            rank[block.index()] = Some(order.len());
            order.push(block);
        } else if !std::mem::replace(&mut seen[block.index()], true) {
            waiting.push((block, true));
            waiting.extend(predecessors[block].iter().map(|&it| (it, false)));
        }
    }
    rank[end] = Some(end);

    let mut parents = vec![None; end + 1];
    parents[end] = Some(end);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in order.iter().rev() {
            let meet = |mut a: usize, mut b: usize| {
                while a != b {
                    let lower = if rank[a] < rank[b] { &mut a } else { &mut b };
                    *lower = parents[*lower].unwrap_or(end);
                }
                a
            };
            let next = function.blocks[block]
                .terminator
                .successors()
                .map(Block::index);
            let known = next.filter(|&each| parents[each].is_some());
            let parent = Some(known.reduce(meet).unwrap_or(end));
            has_changed |= std::mem::replace(&mut parents[block.index()], parent) != parent;
        }
    }
    let mut result = SecondaryMap::with_capacity(end);
    for block in order {
        result[block] = parents[block.index()]
            .filter(|&it| it != end)
            .map(Block::new);
    }
    result
}
