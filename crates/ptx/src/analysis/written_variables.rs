//! Finds the global variables that device code may write: those whose address does more than feed loads.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;

use crate::ir::{Function, Module, Op, Operand};
use crate::text;

/// Those of `variables` that a function of this PTX object may write.
pub fn written_variables<'v>(ptx: &str, variables: &BTreeSet<&'v str>) -> BTreeSet<&'v str> {
    match text::parse(ptx) {
        Ok(module) if module.unparsed.is_empty() => (module.functions.iter())
            .flat_map(|function| written_by(&module, function, variables))
            .collect(),
        _ => variables.clone(),
    }
}

fn written_by<'v>(
    module: &Module,
    function: &Function,
    variables: &BTreeSet<&'v str>,
) -> BTreeSet<&'v str> {
    let mut addresses = vec![BTreeSet::new(); function.registers.len()];
    let mut written = BTreeSet::new();
    // A second time round follows the addresses that a loop carries.
    for instruction in function.instructions().chain(function.instructions()) {
        let named = instruction
            .sources
            .iter()
            .filter_map(|source| match *source {
                Operand::Symbol(symbol) => variables.get(module.name(symbol)),
                _ => None,
            });
        let held = instruction
            .reads()
            .flat_map(|each| &addresses[each.index()]);
        let used: Vec<&str> = named.chain(held).copied().collect();
        match instruction.op() {
            Op::Ld | Op::Setp => {}
            op if op == Op::Shfl || instruction.opcode.is_pure() => {
                for register in &instruction.results {
                    addresses[register.index()].extend(&used);
                }
            }
            _ => written.extend(used),
        }
    }
    let returned = function.result.map(|each| &addresses[each.index()]);
    written.extend(returned.into_iter().flatten());
    written
}
