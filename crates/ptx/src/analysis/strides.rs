//! Finds the loads that give a kernel its arrays' strides and offsets, which gfortran passes as `firstprivate` scalars.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

use super::listing::{Listing, Site};
use crate::ir::{Function, Instruction, Op, Operand, Register, Special, Type};

/// The loads of 64 bits with which a kernel starts, and whose values it scales, as it never would a pointer.
pub fn loads(listing: &Listing) -> FxHashSet<Site> {
    let scaled = scaled_registers(listing);
    let is_at_start = |&(index, each): &(usize, &Instruction)| {
        listing.site(index).block == Function::ENTRY
            && !each.sources.contains(&Operand::Special(Special::NctaidX))
    };
    let is_stride = |(_, each): &(usize, &Instruction)| {
        each.op() == Op::Ld
            && each.opcode.ty == Type::U64
            && each.guard.is_none()
            && matches!(each.results[..], [value] if scaled.contains(value))
    };
    let found = listing.numbered().take_while(is_at_start).filter(is_stride);
    found.map(|(index, _)| listing.site(index)).collect()
}

/// The registers that are multiplied as integers of 64 bits, and the terms of such sums.
fn scaled_registers(listing: &Listing) -> EntitySet<Register> {
    let is_wide = |each: &&Instruction| matches!(each.opcode.ty, Type::U64 | Type::S64 | Type::B64);
    let factors =
        (listing.steps.iter().copied().filter(is_wide)).flat_map(|each| match each.op() {
            Op::Mul | Op::Mad => &each.sources[..2],
            Op::Shl => &each.sources[..1],
            _ => &[],
        });
    let mut waiting = Vec::from_iter(factors.filter_map(|it| it.register()));
    let mut scaled = EntitySet::new();
    while let Some(register) = waiting.pop() {
        if scaled.insert(register) {
            let writers = listing.writers(register.into()).filter(is_wide);
            let sums =
                writers.filter(|it| matches!(it.op(), Op::Mov | Op::Add | Op::Sub | Op::Mad));
            waiting.extend(sums.flat_map(Instruction::reads));
        }
    }
    scaled
}
