//! Finds the loads that only keep the bits around a bit field that is being set.
//!
//! Those bits may well be unwritten, and the program makes no use of them.

use acc_ptx::ir::{Function, Instruction, Op, Register};
use rustc_hash::FxHashSet;

/// The most instructions that are looked at between such a load and its store.
const REACH: usize = 32;

/// The registers that such loads set.
pub fn registers(function: &Function) -> FxHashSet<Register> {
    let all = Vec::from_iter(function.instructions());
    let loads = all.iter().enumerate().filter(|(_, it)| it.op() == Op::Ld);
    let kept = loads.filter(|&(at, load)| is_masked_and_stored(load, &all[at + 1..]));
    kept.flat_map(|(_, load)| load.results.iter().copied())
        .collect()
}

/// Whether the value goes back to where it came from, after a constant has cleared or set some of its bits.
fn is_masked_and_stored(load: &Instruction, rest: &[&Instruction]) -> bool {
    let (mut holders, mut is_masked) = (load.results.to_vec(), false);
    for instruction in rest.iter().take(REACH) {
        let sources = || instruction.sources.iter().map(|each| each.register());
        if !sources().flatten().any(|each| holders.contains(&each)) {
            continue;
        }
        match instruction.op() {
            Op::Mov | Op::Cvt => {}
            Op::And | Op::Or => is_masked |= sources().any(|each| each.is_none()),
            Op::St => {
                return is_masked
                    && instruction.sources.first() == load.sources.first()
                    && instruction.offset == load.offset;
            }
            _ => return false,
        }
        holders.extend(instruction.results.iter().copied());
    }
    false
}
