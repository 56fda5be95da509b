//! Makes PTX from before version 6.0, which GCC 11 writes, wait for the lanes of a warp.
//!
//! That code counts on lanes meeting again by themselves after a branch. Since Volta they need not,
//! and it then traps or shuffles stale values. Where they do meet, the waits change nothing.

use super::syntax::{Instruction, Operand};
use super::{Edit, apply, parse};

/// The first version that can synchronise a warp.
pub const FIRST_VERSION: (u32, u32) = (6, 0);

const ALL_LANES: &str = "0xffffffff";

/// The object with its waits, or `None` if it needs none or is not understood.
pub fn add(ptx: &str) -> Option<String> {
    let module = parse::module(ptx)?;
    if module.version_in(ptx)? >= FIRST_VERSION {
        return None;
    }
    let mut edits = Vec::new();
    for definition in &module.definitions {
        let instructions = parse::function(ptx, definition)?.instructions;
        edits.extend((0..instructions.len()).filter_map(|at| wait_at(ptx, &instructions[at..])));
    }
    if edits.is_empty() || module.version.end > module.definitions[0].body.start {
        return None;
    }
    let (major, minor) = FIRST_VERSION;
    edits.push((module.version, format!("{major}.{minor}")));
    Some(apply(ptx, edits))
}

/// Makes the first of `instructions` wait, if it is one that GCC has the whole warp run.
fn wait_at(ptx: &str, instructions: &[Instruction]) -> Option<Edit> {
    let instruction = instructions.first().filter(|first| first.guard.is_none())?;
    let text = &ptx[instruction.span.clone()];
    let with_all_lanes = || {
        let (name, rest) = text.strip_suffix(';')?.split_once('.')?;
        Some(format!("{name}.sync.{rest},{ALL_LANES};"))
    };
    let waiting = match (instruction.opcode.0, instruction.operands.as_slice()) {
        (
            "shfl.idx.b32" | "shfl.down.b32",
            [_, _, Operand::Immediate(_), Operand::Immediate(31)],
        ) => with_all_lanes()?,
        // Without the trap, this is how hand-written code learns which lanes are there.
        ("vote.ballot.b32", [_, Operand::Immediate(1)])
            if instructions.get(2)?.name() == "trap" =>
        {
            with_all_lanes()?
        }
        ("bar.sync", _) => format!("bar.warp.sync {ALL_LANES};\n{text}"),
        _ => return None,
    };
    Some((instruction.span.clone(), waiting))
}
