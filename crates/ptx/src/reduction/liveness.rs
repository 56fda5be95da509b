//! Proves that a function makes no use of the accumulator's value once it has updated it.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::term::Term;
use super::trace::{Path, Tracer};
use crate::analysis::flow::Flow;
use crate::analysis::frame_loads;
use crate::analysis::libgcc::Product;
use crate::analysis::origin::{Location, Origin};
use crate::ir::{Instruction, Op, Operand, Register, Terminator};

/// What depends on the accumulator: registers, and single bytes of the stack frame.
type Taint = BTreeSet<Location>;

/// Whether nothing after `paths` can tell what was in the accumulator that instruction `update` addresses.
///
/// `loaded` is what a plain load found there before the update.
pub fn old_value_is_unused(
    tracer: &Tracer,
    paths: &[Path],
    update: usize,
    loaded: Option<Term>,
) -> bool {
    let flow = tracer.flow;
    // The program gets a result from GCC's own buffers by a later load, so no routine is handed this value.
    let is_gccs = flow.at(update).address().is_some_and(|(base, _)| {
        matches!(
            flow.variable_behind(base),
            Some("__worker_red" | "__vector_red")
        )
    });
    let mut held = BTreeMap::<_, Vec<_>>::new();
    for path in paths {
        for (&register, &term) in &path.registers {
            held.entry(Location::Register(register))
                .or_default()
                .push(term);
        }
        for (place, &(term, bytes)) in path
            .memory
            .iter()
            .filter(|(place, _)| tracer.is_slot(**place))
        {
            for byte in place.offset..place.offset + bytes {
                held.entry(Location::Slot(byte)).or_default().push(term);
            }
        }
    }
    let is_loaded = |term| loaded.is_some_and(|loaded| tracer.terms.parts(term).contains(&loaded));
    // What differs between paths tells which way a branch on the accumulator went.
    held.retain(|_, terms| {
        terms.len() < paths.len()
            || terms
                .iter()
                .any(|&term| term != terms[0] || tracer.terms.uses_old(term) || is_loaded(term))
    });
    let taint: Taint = held.into_keys().collect();
    let liveness = Liveness {
        flow,
        frame_is_exposed: flow.frame_escapes && !is_gccs,
    };
    paths.first().is_some_and(|first| {
        paths.iter().all(|path| path.next == first.next)
            && liveness.dies(first.next, taint).is_some()
    })
}

/// Follows values that depend on an accumulator through one function.
struct Liveness<'t, 'f> {
    flow: &'t Flow<'f>,
    /// Whether calls and loads through other pointers may read the frame.
    frame_is_exposed: bool,
}

impl Liveness<'_, '_> {
    fn exposes(&self, taint: &Taint) -> bool {
        // Slots sort after registers.
        self.frame_is_exposed && matches!(taint.last(), Some(Location::Slot(_)))
    }

    /// Gives `None` if anything in `taint` has an effect from `start` on.
    fn dies(&self, start: usize, taint: Taint) -> Option<()> {
        let mut seen = FxHashMap::<usize, Taint>::default();
        let mut waiting = vec![(start, taint)];
        while let Some((index, mut taint)) = waiting.pop() {
            let instruction = self.flow.at(index);
            self.flow.spend(1)?;
            if self.flow.predecessors(index).len() > 1 {
                self.flow.spend(taint.len() / 8)?;
                let seen = seen.entry(index).or_default();
                taint.retain(|location| seen.insert(*location));
            }
            self.transfer(index, instruction, &mut taint)?;
            match self.flow.successors(index)[..] {
                _ if taint.is_empty() => {}
                [next] => waiting.push((next, taint)),
                [first, second] => {
                    self.flow.spend(taint.len() / 8)?;
                    waiting.extend([(first, taint.clone()), (second, taint)]);
                }
                _ => {}
            }
        }
        Some(())
    }

    /// Each offset in the frame that an instruction may address; `None` stands for other memory.
    fn targets(&self, instruction: &Instruction) -> SmallVec<[Option<i64>; 2]> {
        match instruction.address() {
            Some((base @ Operand::Register(register), offset)) if !self.flow.is_cursor(base) => {
                let in_frame = |origin| match origin {
                    Origin::Frame(first) => Some(first + offset),
                    _ => None,
                };
                self.flow
                    .origins
                    .all(Location::Register(register))
                    .into_iter()
                    .map(in_frame)
                    .collect()
            }
            _ => smallvec![None],
        }
    }

    fn transfer(&self, index: usize, instruction: &Instruction, taint: &mut Taint) -> Option<()> {
        let is_tainted = |register: &Register| taint.contains(&Location::Register(*register));
        let base = instruction.address().and_then(|(base, _)| base.register());
        let guard = self.flow.guard(index).map(|guard| guard.register);
        let returns = self.flow.end(index) == Some(Terminator::Return);
        let result = self.flow.function.result.filter(|_| returns);
        if [guard, base, result].iter().flatten().any(is_tainted) {
            return None;
        }
        let mut tainted = instruction.reads().any(|each| is_tainted(&each));
        let size = instruction.bytes();
        let bytes = |offset: i64| (offset..offset + size).map(Location::Slot);
        match instruction.op() {
            Op::Ld => {
                tainted = self
                    .targets(instruction)
                    .into_iter()
                    .flatten()
                    .flat_map(bytes)
                    .any(|byte| taint.contains(&byte))
                    || self.exposes(taint) && frame_loads::may_read_any_slot(self.flow, index)
            }
            Op::St if tainted => {
                for target in self.targets(instruction) {
                    taint.extend(bytes(target?));
                }
            }
            Op::St => {
                if let ([Some(offset)], None) = (&self.targets(instruction)[..], instruction.guard)
                {
                    for byte in bytes(*offset) {
                        taint.remove(&byte);
                    }
                }
            }
            Op::Call if !tainted => self.call(index, taint)?,
            _ if tainted
                && !instruction.opcode.is_pure()
                && !self.flow.is_broadcast(instruction) =>
            {
                return None;
            }
            _ => {}
        }
        for &register in &instruction.results {
            if tainted {
                taint.insert(Location::Register(register));
            } else if instruction.guard.is_none() {
                taint.remove(&Location::Register(register));
            }
        }
        Some(())
    }

    /// Follows a call. libgcc reads and overwrites the slots that it is given; others may read any that escape.
    fn call(&self, index: usize, taint: &mut Taint) -> Option<()> {
        let Some(product) = Product::called_by(self.flow, self.flow.at(index)) else {
            return (!self.exposes(taint)).then_some(());
        };
        let pointers = self.flow.at(index).sources.get(1..=product.pointers())?;
        for (position, &pointer) in pointers.iter().enumerate().rev() {
            let Origin::Frame(offset) = self.flow.origins.only(pointer) else {
                return None;
            };
            for byte in offset..offset + 2 * i64::from(product.half().bytes()) {
                (!taint.remove(&Location::Slot(byte)) || position == 0).then_some(())?;
            }
        }
        Some(())
    }
}
