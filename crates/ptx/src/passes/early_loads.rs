//! Moves a load that GCC has placed before the end of a `worker` or `vector` loop to after it.
//!
//! GCC takes such a loop for one thread's. Where the code after it reads an element that was also read
//! before it, GCC may load that element as soon as the thread's own iterations are done, while other
//! threads are still writing it. A load is moved only if the thread neither reads its result nor stores
//! to the program's memory before the threads have joined, so a thread that ran alone would see no change.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::idioms::WORKERS;
use crate::analysis::listing::{Listing, Site};
use crate::context::Context;
use crate::edit::{self, Builder};
use crate::ir::{
    Comparison, Function, Guard, Instruction, Op, Opcode, Operand, Register, Special, Terminator,
    Type,
};

/// The most instructions between a load and a join, which keeps the time linear.
const LONGEST_WAY: usize = 1000;

/// What GCC's code may write on its way out of a loop, for its reductions.
const GCCS_VARIABLES: [&str; 4] = [
    "__worker_red",
    "__vector_red",
    "__oacc_bcast",
    "__reduction_lock",
];

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    if !function.instructions().any(|each| each.op() == Op::Join) {
        return false;
    }
    let moves = Vec::from_iter(early_loads(&Listing::new(&context.module, function)));
    if moves.is_empty() {
        return false;
    }
    // For each load, a predicate says that the first thread has passed its old place.
    let (mut old_places, mut new_places) =
        (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
    let mut cleared = Vec::new();
    for (from, to) in moves {
        let is_due = function.add_register(Type::Pred);
        old_places.insert(from, (is_due, has_workers(to.of(function))));
        let load = from.of(function).clone();
        new_places.entry(to).or_default().push((is_due, load));
        cleared.push(clear(is_due));
    }
    edit::rewrite(function, |builder, site, instruction| {
        if let Some(&(is_due, has_workers)) = old_places.get(&site) {
            return set_in_first_thread(builder, is_due, has_workers);
        }
        builder.keep(instruction);
        for (register, mut load) in new_places.remove(&site).unwrap_or_default() {
            load.guard = Some(Guard {
                register,
                runs_on: true,
            });
            builder.keep(load);
            builder.keep(clear(register));
        }
    });
    let entry = &mut function.blocks[Function::ENTRY];
    entry.instructions.splice(..0, cleared);
    true
}

fn has_workers(mark: &Instruction) -> bool {
    matches!(mark.sources[0], Operand::Immediate(levels) if levels & WORKERS != 0)
}

fn clear(predicate: Register) -> Instruction {
    let sources = [0, 1].map(Operand::Immediate);
    Instruction::new(
        Opcode::compare(Comparison::Eq, Type::U32),
        &[predicate],
        &sources,
    )
}

fn set_in_first_thread(builder: &mut Builder, predicate: Register, has_workers: bool) {
    let read = Opcode::new(Op::Mov, Type::U32);
    let lane = builder.value(read, &[Operand::Special(Special::TidX)]);
    let worker = match has_workers {
        true => builder
            .value(read, &[Operand::Special(Special::TidY)])
            .into(),
        false => Operand::Immediate(0),
    };
    let either = builder.value(Opcode::new(Op::Or, Type::B32), &[lane.into(), worker]);
    let is_zero = Opcode::compare(Comparison::Eq, Type::U32);
    builder.emit(
        is_zero,
        &[predicate],
        &[either.into(), Operand::Immediate(0)],
    );
}

/// Each such load, with the last join that comes before its use.
fn early_loads<'l>(listing: &'l Listing) -> impl Iterator<Item = (Site, Site)> + 'l {
    listing.numbered().filter_map(|(index, load)| {
        let is_plain = load.opcode == Opcode::new(Op::Ld, load.opcode.ty) && load.guard.is_none();
        (is_plain
            && !load
                .results
                .iter()
                .any(|&each| load.sources[0] == each.into()))
        .then_some(())?;
        let site = listing.site(index);
        let join = next_join(listing, load, site)?;
        let is_of_program = listing.slot(load).is_none() && !is_gccs(listing, load);
        is_of_program.then(|| (site, next_join(listing, load, join).unwrap_or(join)))
    })
}

fn is_gccs(listing: &Listing, access: &Instruction) -> bool {
    let variable = listing.variable_behind(access.sources[0]);
    variable.is_some_and(|name| GCCS_VARIABLES.contains(&name))
}

/// The one join to which every way from `start` leads, if `load` could be moved along all of them.
fn next_join(listing: &Listing, load: &Instruction, start: Site) -> Option<Site> {
    let is_in_the_way = |each: &Instruction| {
        let sets = |register| each.results.contains(&register);
        each.reads()
            .any(|register| load.results.contains(&register))
            || load.reads().chain(load.results.iter().copied()).any(sets)
            || matches!(each.op(), Op::Call | Op::Fork | Op::Forked)
            || matches!(each.op(), Op::St | Op::Atom | Op::Red) && !is_gccs(listing, each)
    };
    let (mut waiting, mut seen) = (Vec::new(), FxHashSet::default());
    let (mut next, mut join, mut steps) = (Some((start.block, start.position + 1)), None, 0);
    'ways: while let Some((block, first)) = next.take().or_else(|| waiting.pop()) {
        let data = &listing.function.blocks[block];
        for (position, each) in data.instructions.iter().enumerate().skip(first) {
            steps += 1;
            (steps <= LONGEST_WAY && !is_in_the_way(each)).then_some(())?;
            if each.op() == Op::Join {
                let here = Site { block, position };
                (*join.get_or_insert(here) == here).then_some(())?;
                continue 'ways;
            }
        }
        (data.terminator != Terminator::Return).then_some(())?;
        let unseen = data
            .terminator
            .successors()
            .filter(|&each| seen.insert(each));
        waiting.extend(unseen.map(|each| (each, 0)));
    }
    join
}
