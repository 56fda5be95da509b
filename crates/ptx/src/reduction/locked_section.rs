//! Recognises the section under a global lock with which GCC ends a reduction of 8, 16 or 128 bits.
//!
//! ```text
//! while (cas(&__reduction_lock, 0, 1) != 0);
//! *p = *p OP v;
//! cas(&__reduction_lock, 1, 0);
//! ```

use std::collections::{BTreeMap, BTreeSet};

use super::classify::{Outcome, classify};
use super::liveness::old_value_is_unused;
use super::operator::Update;
use super::term::Operation;
use super::trace::{BasedAddress, Path, Tracer};
use crate::analysis::flow::Flow;
use crate::analysis::origin::Origin;
use crate::ir::Instruction;

/// A section that is proved to be a reduction whose result the function does not use.
pub struct LockedSection {
    /// What it does.
    pub update: Update,
    /// Its loads and stores of the accumulator, with their offsets in it.
    pub accesses: BTreeMap<usize, i64>,
    /// Its fences.
    pub fences: BTreeSet<usize>,
    /// The instruction that gives the lock back.
    pub release: usize,
}

/// Whether an instruction refers to GCC's lock.
pub fn uses_lock(flow: &Flow, instruction: &Instruction) -> bool {
    let is_lock = |&source| flow.name(source) == Some("__reduction_lock");
    instruction.sources.iter().any(is_lock)
}

/// Whether an instruction changes GCC's lock from `from` to the other of 0 and 1.
fn flips_lock(flow: &Flow, instruction: &Instruction, from: u64) -> bool {
    let [_, guess, new] = instruction.sources[..] else {
        return false;
    };
    instruction.is_cas()
        && instruction.guard.is_none()
        && uses_lock(flow, instruction)
        && [guess, new].map(|operand| flow.origins.only(operand))
            == [from, 1 - from].map(Origin::Constant)
}

/// Whether an instruction tries to take GCC's lock.
pub fn acquires(flow: &Flow, instruction: &Instruction) -> bool {
    flips_lock(flow, instruction, 0)
}

/// The section that follows when the instruction at `acquire` gets the lock.
pub fn recognise(flow: &Flow, acquire: usize) -> Option<LockedSection> {
    let mut tracer = Tracer::new(flow);
    let mut start = Path {
        next: acquire + 1,
        ..Path::default()
    };
    let unlocked = tracer.terms.constant(0);
    tracer.write(&mut start, flow.at(acquire).results[0], unlocked)?;
    let at_lock = |index| uses_lock(flow, flow.at(index));

    // One run finds the accumulator, and a second follows its value.
    let (accumulator, bytes) = stored_range(tracer.run(start.clone(), at_lock)?.first()?)?;
    let words = || {
        (0..bytes).step_by(8).map(|offset| BasedAddress {
            offset: accumulator.offset + offset,
            ..accumulator
        })
    };
    for (word, place) in words().enumerate() {
        start.memory.insert(
            place,
            (tracer.terms.make(Operation::Old(word), &[]), bytes.min(8)),
        );
    }
    let mut paths = tracer.run(start, at_lock)?;

    let release = paths.first()?.next;
    let (mut outcomes, mut accesses, mut fences) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
    for path in &paths {
        (path.next == release && stored_range(path)? == (accumulator, bytes)).then_some(())?;
        for access in path
            .accesses
            .iter()
            .filter(|access| access.place.base == accumulator.base)
        {
            let offset = access.place.offset - accumulator.offset;
            if offset + access.bytes > 0 && offset < bytes {
                (offset >= 0
                    && offset + access.bytes <= bytes
                    && flow.at(access.index).guard.is_none())
                .then_some(())?;
                accesses.insert(access.index, offset);
            }
        }
        fences.extend(
            path.trail
                .iter()
                .filter(|&&index| flow.at(index).opcode.is_fence()),
        );
        outcomes.push(Outcome {
            conditions: &path.conditions,
            words: words()
                .map(|place| tracer.load(path, place, bytes.min(8)))
                .collect::<Option<_>>()?,
            calls_libgcc: path.calls_libgcc(flow),
        });
    }
    let update = classify(&mut tracer.terms, u32::try_from(bytes * 8).ok()?, &outcomes)?;
    paths.iter_mut().for_each(|path| path.next += 1);
    (flips_lock(flow, flow.at(release), 1)
        && old_value_is_unused(&tracer, &paths, *accesses.keys().next()?, None))
    .then_some(LockedSection {
        update,
        accesses,
        fences,
        release,
    })
}

/// The start and size of what a path stores outside its frame, where that is one accumulator.
fn stored_range(path: &Path) -> Option<(BasedAddress, i64)> {
    let stores = path.accesses.iter().filter(|access| access.stores);
    match stores
        .map(|store| (store.place, store.bytes))
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect::<Vec<_>>()[..]
    {
        [(place, bytes @ (1 | 2))] => Some((place, bytes)),
        [(low, 8), (high, 8)]
            if high
                == (BasedAddress {
                    offset: low.offset + 8,
                    ..low
                }) =>
        {
            Some((low, 16))
        }
        _ => None,
    }
}
