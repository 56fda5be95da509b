//! Finds the loads that only guess at a value, for a compare-and-swap to confirm.
//!
//! GCC starts an atomic update with a plain load, which is no race with the other updates.

use acc_ptx::ir::{Function, Instruction, Module, Op, Register};
use rustc_hash::FxHashSet;

/// Whether a function is one of the library's atomic operations.
pub fn is_atomic_routine(name: &str) -> bool {
    name.starts_with("__sync_") || name.starts_with("__atomic_")
}

fn expected(module: &Module, instruction: &Instruction) -> Option<Register> {
    let swaps = |name: &str| is_atomic_routine(name) && name.contains("compare_and_swap");
    if instruction.is_cas() {
        instruction.sources.get(1)?.register()
    } else if swaps(module.name(instruction.callee()?)) {
        instruction.sources.get(2)?.register()
    } else {
        None
    }
}

/// The registers that are copied to the expected value of some compare-and-swap.
pub fn registers(module: &Module, function: &Function) -> FxHashSet<Register> {
    let expected = function
        .instructions()
        .filter_map(|each| expected(module, each));
    let (mut found, mut known): (FxHashSet<_>, _) = (expected.collect(), 0);
    while found.len() > known {
        known = found.len();
        for instruction in function.instructions() {
            if matches!(instruction.op(), Op::Mov | Op::Cvt | Op::Pack | Op::Unpack)
                && instruction.results.iter().any(|each| found.contains(each))
            {
                found.extend(
                    instruction
                        .sources
                        .iter()
                        .filter_map(|each| each.register()),
                );
            }
        }
    }
    found
}
