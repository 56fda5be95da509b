//! Finds the global variables that device code may write: those whose address does more than feed loads.

use std::collections::BTreeSet;

use super::parse;
use super::syntax::{Function, Operand};

/// Those of `variables` that a function of this PTX object may write.
pub fn written_variables<'v>(ptx: &str, variables: &BTreeSet<&'v str>) -> BTreeSet<&'v str> {
    let Some(module) = parse::module(ptx) else {
        return variables.clone();
    };
    let functions = module
        .definitions
        .iter()
        .map(|each| parse::function(ptx, each));
    functions
        .flat_map(|function| {
            function.map_or_else(|| variables.clone(), |each| written_by(&each, variables))
        })
        .collect()
}

fn written_by<'v>(function: &Function<'_>, variables: &BTreeSet<&'v str>) -> BTreeSet<&'v str> {
    let mut addresses = vec![BTreeSet::new(); function.registers.len()];
    let mut written = BTreeSet::new();
    // A second time round follows the addresses that a loop carries.
    for instruction in function.instructions.iter().chain(&function.instructions) {
        let named = instruction.operands.iter().filter_map(|operand| {
            let base = if let Operand::Address(base, _) = operand {
                base
            } else {
                operand
            };
            if let Operand::Name(name) = base {
                variables.get(*name)
            } else {
                None
            }
        });
        let reads = instruction.reads();
        let held = reads.iter().flat_map(|register| &addresses[register.0]);
        let used: Vec<&str> = named.chain(held).copied().collect();
        match instruction.name() {
            "ld" | "setp" => {}
            name if name == "shfl" || instruction.opcode.is_pure() => {
                for register in instruction.writes() {
                    addresses[register.0].extend(&used);
                }
            }
            _ => written.extend(used),
        }
    }
    written
}
