//! Turns into a copy each shuffle of a reduction that GCC has moved into code for lane 0 alone.
//!
//! It would wait for ever for the other lanes. GCC moves it there only if its operand comes from before
//! the loop, where all lanes get the same value, so the copy gives what the shuffle would have.

use std::collections::BTreeSet;

use crate::analysis::graph;
use crate::analysis::idioms::is_shuffle_down;
use crate::analysis::listing::Listing;
use crate::context::Context;
use crate::edit;
use crate::ir::{Block, Function, Instruction, Special, Terminator};

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    if !function.instructions().any(is_plain_shuffle) {
        return false;
    }
    let lone = lone_blocks(&Listing::new(&context.module, function));
    let mut code = lone
        .iter()
        .flat_map(|&it| &function.blocks[it].instructions);
    if !code.any(is_plain_shuffle) {
        return false;
    }
    edit::rewrite(function, |builder, site, instruction| {
        match is_plain_shuffle(&instruction) && lone.contains(&site.block) {
            true => builder.copy(instruction.results[0], instruction.sources[0]),
            false => builder.keep(instruction),
        }
    });
    true
}

fn is_plain_shuffle(each: &Instruction) -> bool {
    is_shuffle_down(each) && each.results.len() == 1
}

fn lone_blocks(listing: &Listing) -> BTreeSet<Block> {
    let ends = listing.function.blocks.values().map(|it| it.terminator);
    let parts = ends.filter_map(|end| match end {
        Terminator::Branch {
            guard,
            taken,
            otherwise,
            ..
        } if guard.runs_on && listing.idle_test(guard.register) == Some(Special::TidX) => {
            Some(graph::reached(listing.function, [otherwise], Some(taken)))
        }
        _ => None,
    });
    parts.flatten().collect()
}
