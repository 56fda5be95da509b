//! Recognises the compare-and-swap loop of a reduction of 32 or 64 bits, or of an `atomic` construct.
//!
//! ```text
//! guess = CONSTANT or *p;
//! while ((seen = cas(p, guess, guess OP v)) != guess) guess = seen;
//! ```
//! A reduction starts from a constant, and an `atomic` construct loads its first guess.

use std::collections::BTreeSet;

use super::classify::{Outcome, are_equal, classify};
use super::liveness::old_value_is_unused;
use super::operator::Update;
use super::term::{Operation, Relation, Term};
use super::trace::{Access, BasedAddress, Path, Tracer, overlapping};
use crate::analysis::flow::Flow;
use crate::analysis::origin::Location;
use crate::ir::{Instruction, Modifier, Modifiers, Op, Register};

/// The most copies of one compare-and-swap that GCC's optimisers are expected to make.
const COPY_LIMIT: usize = 4;
/// How far before a loop its first guess is looked for.
const LEAD_IN_LIMIT: usize = 56;

/// A loop that retries a compare-and-swap.
pub struct RetryLoop {
    /// Its compare-and-swap instructions.
    pub attempts: Vec<usize>,
    /// The loads of its first guess. A reduction has none.
    pub loads: Vec<usize>,
    /// What it does, where it is proved to be an update whose result the function does not use.
    pub update: Option<Update>,
}

/// The operands of a compare-and-swap at the end of a path.
struct Attempt {
    place: BasedAddress,
    guess: Term,
    new: Term,
}

/// The width of a compare-and-swap that has no guard and no ordering of its own.
fn plain_cas_bits(instruction: &Instruction) -> Option<u32> {
    let is_plain = instruction.opcode.modifiers == Modifiers::of(&[Modifier::Cas]);
    let bits = instruction.opcode.ty.bits();
    (is_plain && instruction.guard.is_none() && bits >= 32).then_some(bits)
}

/// The loop that the compare-and-swap at `index` is part of.
pub fn recognise(flow: &Flow, index: usize) -> Option<RetryLoop> {
    let mut prover = Prover {
        tracer: Tracer::new(flow),
        bits: plain_cas_bits(flow.at(index))?,
        written: BTreeSet::new(),
    };
    let (mut attempts, mut retries, mut next) = (vec![index], Vec::new(), 0);
    while let Some(&attempt) = attempts.get(next) {
        next += 1;
        // The code just before may copy the guess, to compare it afterwards.
        let start = Path {
            next: lead_in(flow, attempt),
            ..Path::default()
        };
        let [arrival] =
            <[Path; 1]>::try_from(prover.tracer.run(start, |index| index == attempt)?).ok()?;
        for retry in prover.fail(arrival)? {
            if !attempts.contains(&retry.next) {
                attempts.push(retry.next);
            }
            retries.push(retry);
        }
        (attempts.len() <= COPY_LIMIT).then_some(())?;
    }
    let body: BTreeSet<_> = retries
        .iter()
        .flat_map(|retry| &retry.trail)
        .chain(&attempts)
        .copied()
        .collect();
    prover.written = body
        .iter()
        .flat_map(|&index| flow.at(index).results.iter().copied())
        .collect();
    let firsts = prover.first_attempts(&body)?;
    let loads: Vec<_> = firsts
        .iter()
        .map(|first| prover.load_of_guess(first))
        .collect::<Option<_>>()?;
    let loads: Vec<_> = match loads.iter().copied().collect::<Option<Vec<_>>>() {
        Some(all) => all,
        None => loads.iter().all(Option::is_none).then(Vec::new)?,
    };
    let update = prover.update(&retries).filter(|&update| {
        let mut is_sound = |first: Path| {
            let second_attempts = prover.fail(first.clone())?;
            Some(
                prover.is_like_a_retry(&first, &second_attempts, update)?
                    && prover.result_is_unused(Some(first), &second_attempts, &body)?,
            )
        };
        firsts
            .into_iter()
            .all(|first| is_sound(first) == Some(true))
            && prover.result_is_unused(None, &retries, &body) == Some(true)
    });
    Some(RetryLoop {
        attempts,
        loads,
        update,
    })
}

struct Prover<'t, 'f> {
    tracer: Tracer<'t, 'f>,
    bits: u32,
    /// The registers that the loop sets.
    written: BTreeSet<Register>,
}

impl Prover<'_, '_> {
    fn attempt(&mut self, path: &Path) -> Option<Attempt> {
        let cas = self.tracer.flow.at(path.next);
        let [_, guess, new] = cas.sources[..] else {
            return None;
        };
        (plain_cas_bits(cas)? == self.bits).then_some(())?;
        Some(Attempt {
            place: self.tracer.place(path, cas)?,
            guess: self.tracer.read(path, guess, self.bits)?,
            new: self.tracer.read(path, new, self.bits)?,
        })
    }

    fn old(&mut self) -> Term {
        let word = self.tracer.terms.make(Operation::Old(0), &[]);
        self.tracer.terms.field(word, 0, self.bits)
    }

    /// Lets the compare-and-swap at the end of `path` return `seen`.
    fn answer(&mut self, path: &mut Path, seen: Term) -> Option<()> {
        let cas = self.tracer.flow.at(path.next);
        self.tracer.write(path, cas.results[0], seen)?;
        path.next += 1;
        path.trail.clear();
        path.accesses.clear();
        Some(())
    }

    fn run_to_next_attempt(&mut self, path: Path) -> Option<Vec<Path>> {
        let flow = self.tracer.flow;
        self.tracer.run(path, |index| flow.at(index).is_cas())
    }

    /// Lets the attempt at the end of `path` fail. Every way on must try the same address again,
    /// with the value seen as its guess, and neither touch nor order other memory that threads share.
    fn fail(&mut self, mut path: Path) -> Option<Vec<Path>> {
        let (failed, old) = (self.attempt(&path)?, self.old());
        let matched = self
            .tracer
            .terms
            .make(Operation::Compare(Relation::Equal), &[old, failed.guess]);
        self.answer(&mut path, old)?;
        path.conditions = vec![(matched, false)];
        let mut retries = self.run_to_next_attempt(path)?;
        for retry in &mut retries {
            let again = self.attempt(retry)?;
            let flow = self.tracer.flow;
            let is_ordered = retry
                .trail
                .iter()
                .any(|&each| flow.at(each).opcode.is_fence());
            (again.place == failed.place
                && again.guess == old
                && retry.accesses.is_empty()
                && !is_ordered)
                .then_some(())?;
            retry.conditions.remove(0);
        }
        Some(retries)
    }

    /// The paths that enter the loop, each up to an attempt.
    fn first_attempts(&mut self, body: &BTreeSet<usize>) -> Option<Vec<Path>> {
        let (flow, mut firsts) = (self.tracer.flow, Vec::new());
        for &inside in body {
            flow.spend(flow.predecessors(inside).len())?;
            for &outside in flow
                .predecessors(inside)
                .iter()
                .filter(|index| !body.contains(index))
            {
                let next = if is_straight(flow, outside) {
                    lead_in(flow, outside)
                } else {
                    inside
                };
                let start = Path {
                    next,
                    ..Path::default()
                };
                firsts.extend(self.run_to_next_attempt(start)?);
            }
        }
        (!firsts.is_empty()).then_some(firsts)
    }

    /// The load that gave a first attempt its guess, or `Some(None)` if that is a constant.
    ///
    /// The loaded value must decide nothing before the attempt, and whatever keeps it counts as set
    /// by the loop. So it is among what [`Self::result_is_unused`] follows.
    fn load_of_guess(&mut self, first: &Path) -> Option<Option<usize>> {
        let Attempt { place, guess, .. } = self.attempt(first)?;
        if self.tracer.terms.value(guess).is_some() {
            return Some(None);
        }
        let bytes = i64::from(self.bits / 8);
        let in_memory = self.tracer.load(&Path::default(), place, bytes)?;
        let (flow, terms) = (self.tracer.flow, &self.tracer.terms);
        let mut same = first.accesses.iter().filter(|each| each.place == place);
        let load = same
            .next()
            .filter(|it| !it.stores && it.bytes == bytes && same.next().is_none())?;
        let uses_guess = |term| terms.parts(term).contains(&guess);
        let mut later = first.trail.iter().skip_while(|&&index| index != load.index);
        let only_computes = |&index: &usize| {
            let step = flow.at(index);
            let is_private = !first.accesses.iter().any(|each| each.index == index);
            let is_own_load = || {
                let is_this = |each: &&Access| each.index == index;
                let mut accesses = first.accesses.iter().filter(is_this);
                step.op() == Op::Ld && accesses.all(|each| !uses_guess(each.place.base))
            };
            !step.opcode.is_fence() && (is_private || is_own_load())
        };
        let is_plain = guess == in_memory
            && flow.at(load.index).opcode.modifiers.is_empty()
            && later.all(only_computes)
            && !first.conditions.iter().any(|&(test, _)| uses_guess(test));
        let holders = first
            .registers
            .iter()
            .filter(|(_, term)| uses_guess(**term));
        self.written.extend(holders.map(|(register, _)| register));
        is_plain.then_some(Some(load.index))
    }

    /// What the retries do, where their other operand is the same each time round.
    fn update(&mut self, retries: &[Path]) -> Option<Update> {
        let (flow, mut outcomes) = (self.tracer.flow, Vec::new());
        for retry in retries {
            let new = self.attempt(retry)?.new;
            for part in self.tracer.terms.parts(new) {
                if let Operation::Input(location) = self.tracer.terms.get(part).0 {
                    retries
                        .iter()
                        .all(|path| !self.changes(path, location))
                        .then_some(())?;
                }
            }
            outcomes.push(Outcome {
                conditions: &retry.conditions,
                words: vec![new],
                calls_libgcc: retry.calls_libgcc(flow),
            });
        }
        classify(&mut self.tracer.terms, self.bits, &outcomes)
    }

    fn changes(&mut self, path: &Path, location: Location) -> bool {
        match location {
            Location::Register(register) => self.written.contains(&register),
            Location::Slot(offset) => {
                let place = BasedAddress {
                    base: self.tracer.terms.make(Operation::Frame(0), &[]),
                    offset,
                };
                overlapping(path, place, 1).next().is_some()
            }
        }
    }

    /// Whether a first attempt offers what a retry would, had it seen the first guess.
    fn is_like_a_retry(&mut self, first: &Path, retries: &[Path], update: Update) -> Option<bool> {
        let Attempt { guess, new, .. } = self.attempt(first)?;
        for retry in retries {
            let general = self.attempt(retry)?.new;
            let expected = self.tracer.terms.substitute_old(general, guess);
            if expected == new || are_equal(&mut self.tracer.terms, update, [expected, new]) {
                return Some(true);
            }
        }
        Some(false)
    }

    /// Whether success leaves the loop, and nothing afterwards depends on the value that was seen.
    ///
    /// That includes whether it was the `first` attempt that succeeded, or one of its `retries`.
    fn result_is_unused(
        &mut self,
        first: Option<Path>,
        retries: &[Path],
        body: &BTreeSet<usize>,
    ) -> Option<bool> {
        let first_guess = first
            .as_ref()
            .and_then(|first| self.attempt(first))
            .map(|it| it.guess);
        let loaded = first_guess.filter(|&guess| self.tracer.terms.value(guess).is_none());
        // A guess that was loaded must not have gone into the other operand.
        for (retry, loaded) in retries.iter().zip(loaded.iter().cycle()) {
            let tests = retry.conditions.iter().map(|&(test, _)| test);
            let mut used = tests.chain([self.attempt(retry)?.new]);
            used.all(|term| !self.tracer.terms.parts(term).contains(loaded))
                .then_some(())?;
        }
        let mut exits = Vec::new();
        for mut path in first.into_iter().chain(retries.iter().cloned()) {
            let guess = self.attempt(&path)?.guess;
            self.answer(&mut path, guess)?;
            exits.extend(self.tracer.run(path, |index| !body.contains(&index))?);
        }
        for exit in &mut exits {
            exit.accesses.is_empty().then_some(())?;
            exit.registers
                .retain(|register, _| self.written.contains(register));
        }
        Some(old_value_is_unused(
            &self.tracer,
            &exits,
            retries.first()?.next,
            loaded,
        ))
    }
}

/// Whether an instruction is of a kind that is traced, and has only one way on.
fn is_straight(flow: &Flow, index: usize) -> bool {
    let instruction = flow.at(index);
    let is_traced = match instruction.op() {
        _ if flow.end(index).is_some() => true,
        Op::Trap | Op::Exit => true,
        _ if instruction.guard.is_some() || instruction.elements() > 1 => false,
        Op::Ld | Op::Vote => true,
        Op::St => flow.slot(instruction).is_some(),
        _ => instruction.opcode.is_pure() || instruction.opcode.is_synchronisation(),
    };
    is_traced && flow.successors(index).len() == 1
}

/// The start of the straight-line code that leads to `end`, or of as much of it as can be traced.
fn lead_in(flow: &Flow, end: usize) -> usize {
    let before = |&index: &usize| match flow.predecessors(index) {
        &[before] if is_straight(flow, before) => Some(before),
        _ => None,
    };
    let starts: Vec<_> = std::iter::successors(Some(end), before)
        .take(LEAD_IN_LIMIT)
        .collect();
    let is_traced = |&next: &usize| {
        let start = Path {
            next,
            ..Path::default()
        };
        let paths = Tracer::new(flow).run(start, |index| index == end);
        paths.is_some_and(|paths| paths.len() == 1)
    };
    starts.into_iter().rev().find(is_traced).unwrap_or(end)
}
