//! A function as one numbered list of steps, with the steps that set each register.

use std::sync::LazyLock;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::ir::{
    Block, Function, Guard, Instruction, Module, Op, Opcode, Operand, Register, Terminator, Type,
};

/// The most definitions that one query follows, which keeps its cost constant.
pub const SEARCH_LIMIT: usize = 24;

/// Stands for the end of a block. GCC's own marks are left out of a listing.
static END: LazyLock<Instruction> =
    LazyLock::new(|| Instruction::new(Opcode::new(Op::Join, Type::B32), &[], &[]));

/// Where an instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    /// Its block.
    pub block: Block,
    /// Its place among the block's instructions.
    pub position: usize,
}

impl Site {
    /// The instruction that is there.
    pub fn of(self, function: &Function) -> &Instruction {
        &function.blocks[self.block].instructions[self.position]
    }
}

/// Each block's instructions and then its end, which looks like an instruction that does nothing.
pub struct Listing<'f> {
    /// The module that names the function's symbols.
    pub module: &'f Module,
    /// The function.
    pub function: &'f Function,
    /// The steps.
    pub steps: Vec<&'f Instruction>,
    sites: Vec<Site>,
    starts: Vec<usize>,
    writers: Vec<SmallVec<[u32; 4]>>,
}

impl<'f> Listing<'f> {
    /// Lists `function`.
    pub fn new(module: &'f Module, function: &'f Function) -> Self {
        let length = function.size() + function.blocks.len();
        let (mut steps, mut sites) = (Vec::with_capacity(length), Vec::with_capacity(length));
        let mut starts = Vec::new();
        let mut writers = vec![SmallVec::new(); function.registers.len()];
        for (block, data) in &function.blocks {
            starts.push(steps.len());
            let instructions = data.instructions.iter().enumerate();
            let real = instructions.filter(|(_, each)| !each.opcode.is_mark());
            for (position, step) in real.chain([(data.instructions.len(), &*END)]) {
                for register in &step.results {
                    writers[register.index()].push(steps.len() as u32);
                }
                steps.push(step);
                sites.push(Site { block, position });
            }
        }
        Self {
            module,
            function,
            steps,
            sites,
            starts,
            writers,
        }
    }

    /// The step at `index`.
    pub fn at(&self, index: usize) -> &'f Instruction {
        self.steps[index]
    }

    /// Each step with its index.
    pub fn numbered(&self) -> impl Iterator<Item = (usize, &'f Instruction)> + '_ {
        self.steps.iter().copied().enumerate()
    }

    /// Where a step is in the function.
    pub fn site(&self, index: usize) -> Site {
        self.sites[index]
    }

    /// The first step of a block.
    pub fn start(&self, block: Block) -> usize {
        self.starts[block.index()]
    }

    /// How the block ends, if this step is its end.
    pub fn end(&self, index: usize) -> Option<Terminator> {
        let is_end = self.at(index).opcode.is_mark();
        is_end.then(|| self.function.blocks[self.site(index).block].terminator)
    }

    /// The guard of an instruction or of a branch.
    pub fn guard(&self, index: usize) -> Option<Guard> {
        let of_instruction = self.at(index).guard;
        self.end(index).map_or(of_instruction, Terminator::guard)
    }

    /// The first few instructions that set a register, broadcasts included.
    pub fn writers(&self, operand: Operand) -> impl Iterator<Item = &'f Instruction> + '_ {
        let of = |register: Register| &self.writers[register.index()][..];
        let indices = operand.register().map_or(&[][..], of);
        let first = indices.iter().take(SEARCH_LIMIT);
        first.map(|&index| self.at(index as usize))
    }

    /// The instruction that sets a register, if no other does.
    pub fn only_writer(&self, operand: Operand) -> Option<&'f Instruction> {
        let mut writers = self.writers(operand);
        writers.next().filter(|_| writers.next().is_none())
    }

    /// The name of the variable or function that an operand is the address of.
    pub fn name(&self, operand: Operand) -> Option<&'f str> {
        match operand {
            Operand::Symbol(symbol) => Some(self.module.name(symbol)),
            _ => None,
        }
    }
}
