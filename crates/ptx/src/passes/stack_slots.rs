//! Keeps a small stack frame in registers, where its address goes nowhere but to loads and stores.
//!
//! Each word of the frame becomes one register, or two if some access takes only part of it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::analysis::frame_accesses::{self, Address};
use crate::analysis::listing::Listing;
use crate::context::Context;
use crate::edit::{self, Builder};
use crate::ir::{Function, Instruction, Kind, Local, Op, Opcode, Operand, Register, Space, Type};

/// The largest frame. The driver would put a larger one back in memory.
const MOST_BYTES: u64 = 1024;

#[derive(Clone, Copy)]
enum Word {
    Whole(Register),
    Halves([Register; 2]),
}

/// Runs the pass.
pub fn run(context: &mut Context, function: &mut Function) -> bool {
    if function.locals.is_empty() {
        return false;
    }
    let mut found = frame_accesses::find(&Listing::new(&context.module, function));
    for (local, variable) in &function.locals {
        if variable.space != Space::Local || variable.bytes() > MOST_BYTES {
            found.lost.insert(local);
        }
    }
    found
        .accesses
        .retain(|&(_, (local, _))| !found.lost.contains(local));
    if function.locals.keys().all(|each| found.lost.contains(each)) {
        return false;
    }

    let mut is_split = BTreeMap::<Address, bool>::new();
    for &(site, address) in &found.accesses {
        let access = site.of(function);
        for (local, offset) in elements(access, address) {
            *is_split.entry((local, offset & !7)).or_default() |= access.opcode.ty.bits() < 64;
        }
    }
    let mut cleared = Vec::new();
    let mut register = |ty: Type| {
        let register = function.add_register(ty);
        cleared.push(Instruction::new(
            Opcode::new(Op::Mov, ty),
            &[register],
            &[Operand::Immediate(0)],
        ));
        register
    };
    let words: FxHashMap<_, _> = (is_split.into_iter())
        .map(|(address, is_split)| match is_split {
            true => (address, Word::Halves([Type::B32; 2].map(&mut register))),
            false => (address, Word::Whole(register(Type::B64))),
        })
        .collect();

    let accesses = FxHashMap::from_iter(found.accesses);
    edit::rewrite(function, |builder, site, instruction| {
        match (accesses.get(&site), &instruction.sources[..]) {
            (Some(&address), _) => {
                for (index, (local, offset)) in elements(&instruction, address).enumerate() {
                    let (word, ty, at) = (
                        words[&(local, offset & !7)],
                        instruction.opcode.ty,
                        offset as u64 % 8,
                    );
                    match instruction.results.get(index) {
                        Some(&to) => load(builder, to, ty, word, at),
                        None => store(builder, instruction.sources[1 + index], ty, word, at),
                    }
                }
            }
            (_, &[Operand::Local(local)]) if !found.lost.contains(local) => {
                builder.copy(instruction.results[0], Operand::Immediate(0));
            }
            _ => builder.keep(instruction),
        }
    });
    function.blocks[Function::ENTRY]
        .instructions
        .splice(..0, cleared);
    drop_unused_variables(function, |local| found.lost.contains(local));
    true
}

fn drop_unused_variables(function: &mut Function, is_used: impl Fn(Local) -> bool) {
    let mut new = FxHashMap::default();
    for (local, variable) in std::mem::take(&mut function.locals) {
        if is_used(local) {
            new.insert(local, function.locals.push(variable));
        }
    }
    let sources = function
        .blocks
        .values_mut()
        .flat_map(|block| &mut block.instructions)
        .flat_map(|each| &mut each.sources);
    for operand in sources.chain(&mut function.parameters) {
        if let Operand::Local(local) = operand {
            *local = new[local];
        }
    }
}

fn elements(
    access: &Instruction,
    (local, offset): Address,
) -> impl Iterator<Item = Address> + use<> {
    let bytes = i64::from(access.opcode.ty.bytes());
    (0..access.elements() as i64).map(move |index| (local, offset + index * bytes))
}

/// Sets `to` from the low `bits` of `from`, extended as a load of this kind does.
fn extend(builder: &mut Builder, to: Register, from: Operand, kind: Kind, bits: u32) {
    let kind = if kind == Kind::Signed {
        kind
    } else {
        Kind::Unsigned
    };
    let is_exact = |register| builder.bits(register) == bits;
    match (Type::new(kind, builder.bits(to)), Type::new(kind, bits)) {
        (Some(wide), Some(narrow)) if !is_exact(to) || !from.register().is_none_or(is_exact) => {
            builder.emit(Opcode::convert(wide, narrow), &[to], &[from]);
        }
        _ => builder.copy(to, from),
    }
}

fn load(builder: &mut Builder, to: Register, ty: Type, word: Word, at: u64) {
    match word {
        Word::Whole(whole) => builder.copy(to, whole.into()),
        Word::Halves(halves) if ty.bits() == 64 => {
            builder.emit(
                Opcode::new(Op::Pack, Type::B64),
                &[to],
                &halves.map(Operand::from),
            );
        }
        Word::Halves(halves) => {
            let mut half = halves[at as usize / 4];
            if !at.is_multiple_of(4) {
                half = builder.value(
                    Opcode::new(Op::Shr, Type::B32),
                    &[half.into(), Operand::Immediate(at % 4 * 8)],
                );
            }
            extend(builder, to, half.into(), ty.kind(), ty.bits());
        }
    }
}

fn store(builder: &mut Builder, from: Operand, ty: Type, word: Word, at: u64) {
    match word {
        Word::Whole(whole) => builder.copy(whole, from),
        Word::Halves(halves) if ty.bits() == 64 => {
            let whole = builder.value(Opcode::new(Op::Mov, Type::B64), &[from]);
            builder.emit(Opcode::new(Op::Unpack, Type::B64), &halves, &[whole.into()]);
        }
        Word::Halves(halves) if ty.bits() == 32 => {
            extend(builder, halves[at as usize / 4], from, Kind::Unsigned, 32)
        }
        Word::Halves(halves) => {
            let (half, part) = (halves[at as usize / 4], builder.register(Type::B32));
            match from {
                Operand::Register(_) => extend(builder, part, from, Kind::Unsigned, ty.bits()),
                _ => builder.copy(part, from),
            }
            let [start, length] = [at % 4 * 8, ty.bits().into()].map(Operand::Immediate);
            builder.emit(
                Opcode::new(Op::Bfi, Type::B32),
                &[half],
                &[part.into(), half.into(), start, length],
            );
        }
    }
}
