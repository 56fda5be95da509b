//! Turns the reductions of one function into calls to combiners.
//!
//! GCC's own arithmetic stays. It is run on the operator's identity in the place of the accumulator,
//! which leaves the thread's contribution, and the combiner adds that to the real accumulator.

use std::collections::{BTreeMap, BTreeSet};

use super::flow::Flow;
use super::locked_section::{self, LockedSection};
use super::reduction::{Reduction, Update};
use super::syntax::{Instruction, Operand};
use super::{combiner, retry_loop};

/// What a function that stages an accumulator declares at its start.
const STAGING_DECLARATIONS: &str =
    "\n.local .align 16 .b8 %acc_rs_value[16];\n.reg .u64 %acc_rs_to;";

/// The changes to one function.
#[derive(Default)]
pub struct Rewrite {
    /// What to declare at the start of the function.
    pub declarations: &'static str,
    /// The new text of instructions, by index.
    pub replacements: BTreeMap<usize, String>,
    /// The combiners that the new text calls.
    pub combiners: BTreeSet<Reduction>,
    /// How many reductions call them.
    pub rewritten: usize,
    /// Whether a reduction remains in which threads take turns.
    pub serialises: bool,
}

impl Rewrite {
    /// Finds and rewrites the reductions of a function.
    pub fn of(flow: &Flow) -> Self {
        if !flow
            .instructions()
            .any(|(_, instruction)| instruction.is_cas())
        {
            return Self::default();
        }
        // A section that kept the lock could race with one that did not, so it is all or none.
        let mut rewrite = Self::of_locked_sections(flow).unwrap_or_else(|| Self {
            serialises: true,
            ..Self::default()
        });
        rewrite.add_retry_loops(flow);
        rewrite
    }

    fn of_locked_sections(flow: &Flow) -> Option<Self> {
        let (mut rewrite, mut releases) = (Self::default(), BTreeSet::new());
        for (index, _) in flow
            .instructions()
            .filter(|(_, each)| locked_section::acquires(flow, each))
        {
            let section = locked_section::recognise(flow, index)?;
            // GCC may peel attempts off the loop that spins, and each leads to the same section.
            for (index, text) in stage_section(flow, index, &section)? {
                (*rewrite
                    .replacements
                    .entry(index)
                    .or_insert_with(|| text.clone())
                    == text)
                    .then_some(())?;
            }
            rewrite.combiners.insert(section.update.reduction);
            rewrite.declarations = STAGING_DECLARATIONS;
            releases.insert(section.release);
        }
        rewrite.rewritten = releases.len();
        let mut lock_users = flow
            .instructions()
            .filter(|(_, each)| locked_section::uses_lock(each));
        lock_users
            .all(|(index, _)| rewrite.replacements.contains_key(&index))
            .then_some(rewrite)
    }

    fn add_retry_loops(&mut self, flow: &Flow) {
        let mut left = BTreeSet::new();
        for (index, instruction) in flow.instructions() {
            if !instruction.is_cas()
                || locked_section::uses_lock(instruction)
                || self.replacements.contains_key(&index)
            {
                continue;
            }
            let Some(found) = retry_loop::recognise(flow, index) else {
                continue;
            };
            let rewritten = found.update.and_then(|update| {
                let texts = found
                    .attempts
                    .iter()
                    .map(|&index| Some((index, attempt(flow, index, update)?)));
                Some((update, texts.collect::<Option<Vec<_>>>()?))
            });
            match rewritten {
                Some((update, texts)) => {
                    self.replacements.extend(texts);
                    self.combiners.insert(update.reduction);
                    self.rewritten += 1;
                }
                None => left.extend(found.attempts),
            }
        }
        self.serialises |= left
            .iter()
            .any(|index| !self.replacements.contains_key(index));
    }
}

/// A register, name or constant as text.
pub fn spell(flow: &Flow, operand: &Operand) -> Option<String> {
    match operand {
        Operand::Register(register) => Some(flow.function.registers[register.0].name.to_owned()),
        Operand::Name(name) => Some((*name).to_owned()),
        _ => None,
    }
}

/// Sets `%acc_rs_to` to the generic address that lies `back` bytes before the one that `access` uses.
fn take_address(flow: &Flow, access: &Instruction, back: i64) -> Option<String> {
    let (base, offset) = access.address()?;
    let opcode = match (access.opcode.modifiers().first(), base) {
        (Some(&"shared"), _) => "cvta.shared",
        (Some(&"global"), _) => "cvta.global",
        (None | Some(&"cas" | &"volatile"), Operand::Register(_)) => "mov",
        _ => return None,
    };
    let (base, offset) = (spell(flow, base)?, offset - back);
    Some(format!(
        "{opcode}.u64 %acc_rs_to, {base};\nadd.s64 %acc_rs_to, %acc_rs_to, {offset};\n"
    ))
}

/// Hands `%acc_rs_low` and `%acc_rs_high` to the combiner for the accumulator at `%acc_rs_to`.
fn call_combiner(update: Update, guard: &str) -> String {
    let name = combiner::name(update.reduction);
    let call = format!(
        "{{\n.param .u64 %acc_rs_0;\n.param .b64 %acc_rs_1;\n.param .b64 %acc_rs_2;\n\
         st.param.u64 [%acc_rs_0], %acc_rs_to;\n\
         st.param.b64 [%acc_rs_1], %acc_rs_low;\n\
         st.param.b64 [%acc_rs_2], %acc_rs_high;\n\
         {guard}call {name}, (%acc_rs_0, %acc_rs_1, %acc_rs_2);\n}}\n"
    );
    let (bytes, next_part) = match (update.parts, update.reduction.bits) {
        (1, _) => return call,
        (_, 32) => (4, "shr.b64 %acc_rs_low, %acc_rs_low, 32;"),
        _ => (8, "mov.b64 %acc_rs_low, %acc_rs_high;"),
    };
    format!("{call}{next_part}\nadd.u64 %acc_rs_to, %acc_rs_to, {bytes};\n{call}")
}

/// A compare-and-swap that answers as if memory held the identity, and combines what it would store.
fn attempt(flow: &Flow, index: usize, update: Update) -> Option<String> {
    let cas = flow.at(index);
    let [seen, _, guess, new] = cas.operands.as_slice() else {
        return None;
    };
    let (bits, identity) = (cas.opcode.source_type()?.bits, update.identity());
    let copy = |to: &str, from: &Operand| match from {
        Operand::Immediate(value) => Some(format!("mov.b{bits} {to}, {};\n", value.cast_signed())),
        _ => Some(format!("mov.b{bits} {to}, {};\n", spell(flow, from)?)),
    };
    Some(format!(
        "{{\n.reg .pred %acc_rs_matches;\n.reg .u64 %acc_rs_to;\n.reg .b{bits} %acc_rs_word;\n\
         .reg .b64 %acc_rs_low, %acc_rs_high;\n\
         {}{}setp.eq.b{bits} %acc_rs_matches, %acc_rs_word, {identity:#x};\n\
         {}cvt.u64.u{bits} %acc_rs_low, %acc_rs_word;\nmov.b64 %acc_rs_high, 0;\n\
         {}mov.b{bits} {}, {identity:#x};\n}}",
        take_address(flow, cas, 0)?,
        copy("%acc_rs_word", guess)?,
        copy("%acc_rs_word", new)?,
        call_combiner(update, "@%acc_rs_matches "),
        spell(flow, seen)?,
    ))
}

/// Makes a locked section work on a private accumulator, which its end combines into the real one.
fn stage_section(
    flow: &Flow,
    acquire: usize,
    section: &LockedSection,
) -> Option<Vec<(usize, String)>> {
    let lock_answers = |index, value| match spell(flow, flow.at(index).operands.first()?)?.as_str()
    {
        "_" => Some(String::new()),
        register => Some(format!("mov.b32 {register}, {value};\n")),
    };
    let identity = section.update.identity();
    let (low, high) = (identity & u128::from(u64::MAX), identity >> 64);
    let bits = section.update.reduction.bits.min(64);
    let (store_high, load_high) = if bits < 64 {
        (String::new(), "mov.b64 %acc_rs_high, 0;")
    } else {
        (
            format!("\nst.local.u64 [%acc_rs_value+8], {high:#x};"),
            "ld.local.u64 %acc_rs_high, [%acc_rs_value+8];",
        )
    };
    let mut texts = vec![
        (
            acquire,
            format!(
                "{}st.local.u{bits} [%acc_rs_value], {low:#x};{store_high}",
                lock_answers(acquire, 0)?
            ),
        ),
        (
            section.release,
            format!(
                "{{\n.reg .b64 %acc_rs_low, %acc_rs_high;\nld.local.u{bits} %acc_rs_low, [%acc_rs_value];\n{load_high}\n{}{}}}",
                call_combiner(section.update, ""),
                lock_answers(section.release, 1)?,
            ),
        ),
    ];
    texts.extend(section.fences.iter().map(|&fence| (fence, String::new())));
    for (&index, &offset) in &section.accesses {
        let access = flow.at(index);
        let (_, of) = access.opcode.0.rsplit_once('.')?;
        let text = match access.operands.as_slice() {
            [Operand::Address(..), value] => {
                let (address, value) = (take_address(flow, access, offset)?, spell(flow, value)?);
                format!("{address}st.local.{of} [%acc_rs_value+{offset}], {value};")
            }
            [to, _] => format!(
                "ld.local.{of} {}, [%acc_rs_value+{offset}];",
                spell(flow, to)?
            ),
            _ => return None,
        };
        texts.push((index, text));
    }
    Some(texts)
}
