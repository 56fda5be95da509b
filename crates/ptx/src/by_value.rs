//! Lets a kernel take the small items that it only reads from a second parameter.
//!
//! Each load from such an item reads the parameter where the item's address is null, and is as it
//! was otherwise. So the runtime can choose at each launch.

use std::collections::BTreeMap;

use super::flow::Flow;
use super::items::{self, Load};
use super::origin::ARRAY_PARAMETER;
use super::rewrite::spell;
use super::syntax::Operand;

const PARAMETER: &str = "%acc_rs_items";
/// The largest second parameter. Every launch copies all of it.
const MOST_BYTES: usize = 1024;

/// An item that a kernel reads from its second parameter when the item's address is null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByValue {
    /// The index of its address in the array.
    pub slot: usize,
    /// Where it is in the parameter.
    pub offset: usize,
    /// How far into it the kernel reads.
    pub bytes: usize,
}

/// The second parameter of one kernel.
#[derive(Default)]
pub struct Parameter {
    /// What it holds, in slot order.
    pub items: Vec<ByValue>,
    /// Its size.
    pub bytes: usize,
    /// The new text of the loads, by index.
    pub replacements: BTreeMap<usize, String>,
    /// How far the kernel reads into its array of addresses.
    slots: usize,
}

/// Whether a list of parameters is an OpenACC kernel's. An OpenMP kernel has three.
pub fn takes_only_the_array(parameters: &str) -> bool {
    let packed: String = parameters.split_ascii_whitespace().collect();
    packed.strip_prefix(".param.u64") == Some(ARRAY_PARAMETER)
}

impl Parameter {
    /// Lays out a kernel's items, if it has any, without touching the instructions that are `taken`.
    pub fn of(flow: &Flow, taken: impl Fn(usize) -> bool) -> Option<Self> {
        let found = items::find(flow)?;
        let mut parameter = Self {
            slots: found.slots,
            ..Self::default()
        };
        for (slot, loads) in found.only_read {
            let bytes = loads.iter().map(|load| load.bytes.end).max()?;
            let offset = parameter.bytes.next_multiple_of(bytes.next_power_of_two());
            if offset + bytes > MOST_BYTES || loads.iter().any(|load| taken(load.index)) {
                continue;
            }
            for load in &loads {
                let text = load_from_either(flow, load, offset)?;
                parameter.replacements.insert(load.index, text);
            }
            parameter.bytes = offset + bytes;
            parameter.items.push(ByValue {
                slot,
                offset,
                bytes,
            });
        }
        (parameter.bytes > 0).then_some(parameter)
    }

    /// What to add to the kernel's list of parameters.
    pub fn declaration(&self) -> String {
        format!(", .param .align 16 .b8 {PARAMETER}[{}]", self.bytes)
    }

    /// The layout as a comment for the start of the kernel, which the tests' fake driver reads.
    pub fn announcement(&self) -> String {
        let places = self.items.iter();
        let places = places.map(|item| format!(" {}@{}", item.slot, item.offset));
        format!(
            "\n// by-value bytes={} slots={}{}\n",
            self.bytes,
            self.slots,
            places.collect::<String>()
        )
    }
}

/// Reads the parameter first, so that the compiler sees the destination set on every path.
///
/// The destination is never the base, since a register that holds an item's address holds nothing else.
fn load_from_either(flow: &Flow, load: &Load, item_offset: usize) -> Option<String> {
    let instruction = flow.at(load.index);
    let to = match instruction.operands.first()? {
        Operand::List(elements) => {
            let names = elements.iter().map(|each| spell(flow, each));
            format!("{{{}}}", names.collect::<Option<Vec<_>>>()?.join(", "))
        }
        single => spell(flow, single)?,
    };
    let base = spell(flow, instruction.address()?.0)?;
    let (guard, test) = match instruction.guard {
        None => (String::new(), format!("u64 %acc_rs_mapped, {base}, 0")),
        Some(guard) => {
            let not = if guard.runs_on { "" } else { "!" };
            let name = flow.function.registers[guard.register.0].name;
            (
                format!("@{not}{name} "),
                format!("and.u64 %acc_rs_mapped, {base}, 0, {not}{name}"),
            )
        }
    };
    let (shape, start) = (instruction.opcode.0.strip_prefix("ld")?, load.bytes.start);
    Some(format!(
        "{{\n.reg .pred %acc_rs_mapped;\nsetp.ne.{test};\n\
         {guard}ld.param{shape} {to}, [{PARAMETER}+{}];\n\
         @%acc_rs_mapped ld{shape} {to}, [{base}+{start}];\n}}",
        item_offset + start
    ))
}
