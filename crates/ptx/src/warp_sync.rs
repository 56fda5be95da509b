//! Makes PTX from before version 6.0, which GCC 11 writes, wait for the lanes of a warp.
//!
//! That code counts on lanes meeting again by themselves after a branch. Since Volta they need not,
//! and it then traps or shuffles stale values. Where they do meet, the waits change nothing.

use super::syntax::{Function, Instruction, Module, Operand};
use super::{Edit, apply, parse};

/// The first version that can synchronise a warp.
const FIRST_VERSION: (u32, u32) = (6, 0);

const ALL_LANES: &str = "0xffffffff";

/// An object with the waits that could be added.
#[derive(Default)]
pub struct Waiting {
    /// Its text, or `None` where nothing changed.
    pub text: Option<String>,
    /// Whether the other lanes wait at the end of all code that lane 0 runs alone.
    pub lanes_rejoin: bool,
}

/// Adds the waits to each function that is understood.
pub fn add(ptx: &str, module: &Module<'_>) -> Waiting {
    if module.version_in(ptx) >= Some(FIRST_VERSION) {
        return Waiting {
            text: None,
            lanes_rejoin: true,
        };
    }
    let mut edits = Vec::new();
    let functions = module
        .definitions
        .iter()
        .filter_map(|each| parse::function(ptx, each));
    for Function { instructions, .. } in functions {
        edits.extend((0..instructions.len()).filter_map(|at| wait_at(ptx, &instructions[at..])));
    }
    if edits.is_empty() || module.version.is_empty() {
        return Waiting::default();
    }
    let (major, minor) = FIRST_VERSION;
    edits.push((module.version.clone(), format!("{major}.{minor}")));
    let text = apply(ptx, edits);
    Waiting {
        // Only GCC's check marks those places, and not every build of GCC writes it.
        lanes_rejoin: text.contains("vote.sync.ballot") && !text.contains("vote.ballot"),
        text: Some(text),
    }
}

/// Whether `instructions` start with GCC's check that the warp is whole: a vote, a test and a trap.
///
/// GCC 12's test takes two instructions. Without the trap, the vote is how hand-written code learns
/// which lanes are there.
fn is_warp_check(instructions: &[Instruction]) -> bool {
    instructions
        .iter()
        .take(4)
        .any(|each| each.name() == "trap")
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
        ("vote.ballot.b32", [_, Operand::Immediate(1)]) if is_warp_check(instructions) => {
            with_all_lanes()?
        }
        ("bar.sync", _) => format!("bar.warp.sync {ALL_LANES};\n{text}"),
        _ => return None,
    };
    Some((instruction.span.clone(), waiting))
}
