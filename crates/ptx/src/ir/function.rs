//! The body of a kernel or routine: registers, variables and blocks.

use std::ops::Range;

use cranelift_entity::{EntitySet, PrimaryMap};

use super::ids::{Block, Local, Register, Symbol};
use super::instruction::{Guard, Instruction, Operand};
use super::types::Type;
use super::variable::Variable;

/// How a register was declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterData {
    /// Its type. Only the width matters, since each instruction says how it reads the bits.
    pub ty: Type,
    /// Whether the text declared it in an inner scope, as GCC does for the code that it adds last.
    pub is_scoped: bool,
}

/// How a block ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    /// Goes on to a block.
    Jump(Block),
    /// Goes to one of two blocks.
    Branch {
        /// When it goes to `taken`.
        guard: Guard,
        /// Whether all lanes that are here go the same way.
        is_uniform: bool,
        /// Where it goes if the guard holds.
        taken: Block,
        /// Where it goes if not.
        otherwise: Block,
    },
    /// Leaves the function, with the value of [`Function::result`].
    Return,
    /// Is never reached, because the block ends with `trap` or `exit`.
    #[default]
    Unreachable,
}

impl Terminator {
    /// The blocks that may come next.
    pub fn successors(self) -> impl DoubleEndedIterator<Item = Block> {
        let blocks = match self {
            Self::Jump(to) => [Some(to), None],
            Self::Branch {
                taken, otherwise, ..
            } => [Some(taken), Some(otherwise)],
            Self::Return | Self::Unreachable => [None, None],
        };
        blocks.into_iter().flatten()
    }

    /// Replaces each block that may come next.
    pub fn retarget(&mut self, mut new: impl FnMut(Block) -> Block) {
        match self {
            Self::Jump(to) => *to = new(*to),
            Self::Branch {
                taken, otherwise, ..
            } => (*taken, *otherwise) = (new(*taken), new(*otherwise)),
            Self::Return | Self::Unreachable => {}
        }
    }

    /// The predicate of a branch.
    pub fn guard(self) -> Option<Guard> {
        match self {
            Self::Branch { guard, .. } => Some(guard),
            _ => None,
        }
    }
}

/// Instructions that run in order, and what follows them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BlockData {
    /// The instructions.
    pub instructions: Vec<Instruction>,
    /// What follows them.
    pub terminator: Terminator,
}

/// The definition of a kernel or routine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Its declaration, which has its name and signature.
    pub symbol: Symbol,
    /// Where each parameter is at the start: a scalar in a register, bytes in a variable.
    pub parameters: Vec<Operand>,
    /// The register that it returns.
    pub result: Option<Register>,
    /// What stands before its body, such as `maxntid` with its numbers.
    pub directives: Vec<(String, Vec<u32>)>,
    /// Its registers. They start with no defined value.
    pub registers: PrimaryMap<Register, RegisterData>,
    /// Its variables. GCC's code has at most one for its stack frame.
    pub locals: PrimaryMap<Local, Variable>,
    /// Its blocks, in the order of the text. It starts at the first, to which nothing branches.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// A comment to write at the start of its body.
    pub comment: Option<String>,
    /// Where its definition was in the text that it was read from.
    pub span: Range<usize>,
}

impl Function {
    /// The block at which a function starts.
    pub const ENTRY: Block = Block::FIRST;

    /// A new register.
    pub fn add_register(&mut self, ty: Type) -> Register {
        self.registers.push(RegisterData {
            ty,
            is_scoped: false,
        })
    }

    /// The registers that an instruction or a branch reads, or that it returns.
    pub fn read_registers(&self) -> EntitySet<Register> {
        let guards = self
            .blocks
            .values()
            .filter_map(|each| each.terminator.guard());
        let reads = self.instructions().flat_map(Instruction::reads);
        let mut all = EntitySet::with_capacity(self.registers.len());
        for register in reads
            .chain(guards.map(|each| each.register))
            .chain(self.result)
        {
            all.insert(register);
        }
        all
    }

    /// Whether it shares any work among workers or lanes, which GCC marks.
    pub fn forks(&self) -> bool {
        self.instructions().any(|each| each.opcode.is_mark())
    }

    /// The number of its instructions.
    pub fn size(&self) -> usize {
        self.blocks
            .values()
            .map(|each| each.instructions.len())
            .sum()
    }

    /// Its instructions, in the order of the text.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.values().flat_map(|block| &block.instructions)
    }

    /// The same, to be changed.
    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        let blocks = self.blocks.values_mut();
        blocks.flat_map(|block| &mut block.instructions)
    }
}
