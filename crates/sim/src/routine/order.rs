//! Orders blocks so that each loop is in one piece, and all that leads to a block is before it.
//!
//! Lanes that part then meet again as a GPU's do, if those at the earliest step always go first.

use acc_ptx::ir::{Block, Function};
use cranelift_entity::SecondaryMap;

/// The blocks that can be reached, the entry first.
pub fn blocks(function: &Function) -> Vec<Block> {
    let mut search = Search {
        function,
        group: SecondaryMap::new(),
        number: SecondaryMap::new(),
        lowest: SecondaryMap::new(),
        groups: 0,
    };
    // Each piece of work is a cycle or a lone block, with the block by which it is entered last.
    let (mut order, mut work) = (Vec::new(), vec![vec![Function::ENTRY]]);
    let mut is_outermost = true;
    while let Some(mut members) = work.pop() {
        let Some(head) = members.pop() else { continue };
        order.push(head);
        if !std::mem::take(&mut is_outermost) {
            if members.is_empty() {
                continue;
            }
            search.restrict_to(&members);
        }
        search.group[head] = DONE;
        search.components(head, &mut work);
    }
    order
}

const DONE: u32 = u32::MAX;

/// Tarjan's search for cycles, within one group of blocks.
struct Search<'a> {
    function: &'a Function,
    group: SecondaryMap<Block, u32>,
    /// The order of discovery, from 1.
    number: SecondaryMap<Block, u32>,
    lowest: SecondaryMap<Block, u32>,
    groups: u32,
}

impl Search<'_> {
    fn restrict_to(&mut self, members: &[Block]) {
        self.groups += 1;
        for &block in members {
            (self.group[block], self.number[block]) = (self.groups, 0);
        }
    }

    /// Adds the components that `head` leads to, the last to run first.
    fn components(&mut self, head: Block, found: &mut Vec<Vec<Block>>) {
        let successors = |block: Block| self.function.blocks[block].terminator.successors();
        let (mut path, mut open, mut count) = (vec![(head, successors(head))], Vec::new(), 0);
        while let Some((block, rest)) = path.last_mut() {
            let block = *block;
            if let Some(next) = rest.next() {
                if self.group[next] != self.groups {
                } else if self.number[next] == 0 {
                    count += 1;
                    (self.number[next], self.lowest[next]) = (count, count);
                    open.push(next);
                    path.push((next, successors(next)));
                } else {
                    self.lowest[block] = self.lowest[block].min(self.number[next]);
                }
                continue;
            }
            path.pop();
            let Some(&(parent, _)) = path.last() else {
                return;
            };
            self.lowest[parent] = self.lowest[parent].min(self.lowest[block]);
            if self.lowest[block] == self.number[block] {
                let start = open.iter().rposition(|&each| each == block).unwrap_or(0);
                let members = Vec::from_iter(open.drain(start..).rev());
                members.iter().for_each(|&each| self.group[each] = DONE);
                found.push(members);
            }
        }
    }
}
