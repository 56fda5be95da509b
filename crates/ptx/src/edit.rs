//! Replaces instructions by others.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::graph;
use crate::analysis::idioms::{is_lane_barrier, lane_barrier};
use crate::analysis::listing::Site;
use crate::ir::{
    Function, Guard, Instruction, Op, Opcode, Operand, Register, RegisterData, SourceLocation, Type,
};

/// Collects the instructions that take the place of one.
pub struct Builder<'f> {
    registers: &'f mut PrimaryMap<Register, RegisterData>,
    instructions: Vec<Instruction>,
    location: Option<SourceLocation>,
    /// The guard of each new instruction. It starts as that of the one that is replaced.
    pub guard: Option<Guard>,
}

impl Builder<'_> {
    /// Adds an instruction as it is.
    pub fn keep(&mut self, instruction: Instruction) {
        self.instructions.push(instruction);
    }

    /// A new register.
    pub fn register(&mut self, ty: Type) -> Register {
        let is_scoped = false;
        self.registers.push(RegisterData { ty, is_scoped })
    }

    /// The width of a register.
    pub fn bits(&self, register: Register) -> u32 {
        self.registers[register].ty.bits()
    }

    /// Adds a new instruction.
    pub fn emit(&mut self, opcode: Opcode, results: &[Register], sources: &[Operand]) {
        self.emit_at(opcode, results, sources, 0);
    }

    /// Adds a new instruction whose address has an offset.
    pub fn emit_at(
        &mut self,
        opcode: Opcode,
        results: &[Register],
        sources: &[Operand],
        offset: i32,
    ) {
        self.instructions.push(Instruction {
            guard: self.guard,
            location: self.location,
            offset,
            ..Instruction::new(opcode, results, sources)
        });
    }

    /// Computes a value in a new register.
    pub fn value(&mut self, opcode: Opcode, sources: &[Operand]) -> Register {
        let result = self.register(opcode.result_type(0));
        self.emit(opcode, &[result], sources);
        result
    }

    /// Copies a value of the register's own width.
    pub fn copy(&mut self, to: Register, from: Operand) {
        let ty = self.registers[to].ty.untyped();
        self.emit(Opcode::new(Op::Mov, ty), &[to], &[from]);
    }
}

/// Gives each instruction to `replace`, which must [keep](Builder::keep) those that are to stay.
pub fn rewrite(function: &mut Function, mut replace: impl FnMut(&mut Builder, Site, Instruction)) {
    for (block, data) in &mut function.blocks {
        let mut builder = Builder {
            registers: &mut function.registers,
            instructions: Vec::with_capacity(data.instructions.len()),
            location: None,
            guard: None,
        };
        for (position, instruction) in data.instructions.drain(..).enumerate() {
            (builder.guard, builder.location) = (instruction.guard, instruction.location);
            replace(&mut builder, Site { block, position }, instruction);
        }
        data.instructions = builder.instructions;
    }
}

/// Removes the instructions that `is_unwanted`, and says whether there was one.
///
/// A shuffle also holds the lanes together between their accesses to memory, so a barrier stays for it.
pub fn remove(
    function: &mut Function,
    mut is_unwanted: impl FnMut(Site, &Instruction) -> bool,
) -> bool {
    let (mut is_changed, mut are_together) = (false, false);
    rewrite(function, |builder, site, instruction| {
        are_together &= site.position > 0;
        if is_unwanted(site, &instruction) {
            is_changed = true;
            if instruction.op() == Op::Shfl && !std::mem::replace(&mut are_together, true) {
                builder.keep(lane_barrier());
            }
            return;
        }
        let does_nothing = instruction.opcode.is_pure() || instruction.opcode.is_mark();
        are_together = is_lane_barrier(&instruction) || are_together && does_nothing;
        builder.keep(instruction);
    });
    is_changed
}

/// Removes the blocks that nothing leads to, and says whether there was one.
pub fn remove_unreachable(function: &mut Function) -> bool {
    let reached = graph::reached(function, [Function::ENTRY], None);
    let (old, mut numbers) = (std::mem::take(&mut function.blocks), FxHashMap::default());
    let count = old.len();
    for (block, data) in old.into_iter().filter(|(it, _)| reached.contains(it)) {
        numbers.insert(block, function.blocks.push(data));
    }
    for data in function.blocks.values_mut() {
        data.terminator.retarget(|to| numbers[&to]);
    }
    reached.len() < count
}
