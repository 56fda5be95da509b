//! Instructions and their operands.

use smallvec::SmallVec;

use super::ids::{Local, Register, Symbol};
use super::opcode::{Modifier, Op, Opcode};
use super::spelled::spelled;

spelled! {
    /// A register that the hardware sets.
    Special {
        TidX = "%tid.x", TidY = "%tid.y", TidZ = "%tid.z",
        NtidX = "%ntid.x", NtidY = "%ntid.y", NtidZ = "%ntid.z",
        CtaidX = "%ctaid.x", CtaidY = "%ctaid.y", CtaidZ = "%ctaid.z",
        NctaidX = "%nctaid.x", NctaidY = "%nctaid.y", NctaidZ = "%nctaid.z",
        Laneid = "%laneid",
        LanemaskEq = "%lanemask_eq", LanemaskLt = "%lanemask_lt", LanemaskLe = "%lanemask_le",
        LanemaskGt = "%lanemask_gt", LanemaskGe = "%lanemask_ge",
        Nwarpid = "%nwarpid", Nsmid = "%nsmid", Gridid = "%gridid",
        DynamicSmemSize = "%dynamic_smem_size", TotalSmemSize = "%total_smem_size",
        Warpid = "%warpid", Smid = "%smid",
        Clock = "%clock", Clock64 = "%clock64", Globaltimer = "%globaltimer",
    }
}

impl Special {
    /// Whether a thread may read different values from it.
    pub fn is_volatile(self) -> bool {
        self >= Self::Warpid
    }
}

/// What an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A register.
    Register(Register),
    /// The opposite of a predicate register.
    Not(Register),
    /// The bits of a constant. A negative integer is extended to 64 bits, whatever its type.
    Immediate(u64),
    /// A special register.
    Special(Special),
    /// The address of a function, or of a variable of the module within the variable's space.
    Symbol(Symbol),
    /// The address of a variable of the function, within the variable's space.
    Local(Local),
}

impl Operand {
    /// The register, where the operand is one and is not negated.
    pub fn register(self) -> Option<Register> {
        match self {
            Self::Register(register) => Some(register),
            _ => None,
        }
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

/// The predicate in front of an instruction or a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    /// The predicate register.
    pub register: Register,
    /// The value on which the instruction runs.
    pub runs_on: bool,
}

/// A place in the program's source, from `.loc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    /// A key of [`super::Module::files`].
    pub file: u32,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

/// One instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// Its guard.
    pub guard: Option<Guard>,
    /// What it does.
    pub opcode: Opcode,
    /// The registers that it sets.
    pub results: SmallVec<[Register; 2]>,
    /// What it reads.
    pub sources: SmallVec<[Operand; 3]>,
    /// What is added to the first source: to the address of an access, or of `mov` or `cvta`.
    pub offset: i32,
    /// Where it came from.
    pub location: Option<SourceLocation>,
}

impl Instruction {
    /// An instruction with no guard, offset or location.
    pub fn new(opcode: Opcode, results: &[Register], sources: &[Operand]) -> Self {
        Self {
            guard: None,
            opcode,
            results: SmallVec::from_slice(results),
            sources: SmallVec::from_slice(sources),
            offset: 0,
            location: None,
        }
    }

    /// Its operation.
    pub fn op(&self) -> Op {
        self.opcode.op
    }

    /// The registers that it reads, in its guard too.
    pub fn reads(&self) -> impl Iterator<Item = Register> + '_ {
        let sources = self.sources.iter().filter_map(|source| match *source {
            Operand::Register(register) | Operand::Not(register) => Some(register),
            _ => None,
        });
        self.guard
            .map(|guard| guard.register)
            .into_iter()
            .chain(sources)
    }

    /// The same registers, to be changed.
    pub fn reads_mut(&mut self) -> impl Iterator<Item = &mut Register> {
        let sources = self.sources.iter_mut().filter_map(|source| match source {
            Operand::Register(register) | Operand::Not(register) => Some(register),
            _ => None,
        });
        let guard = self.guard.as_mut().map(|guard| &mut guard.register);
        guard.into_iter().chain(sources)
    }

    /// The base and offset of the memory that it accesses.
    pub fn address(&self) -> Option<(Operand, i64)> {
        let base = self
            .sources
            .first()
            .filter(|_| self.opcode.accesses_memory())?;
        Some((*base, self.offset.into()))
    }

    /// Its sources, apart from the address that it accesses.
    pub fn values(&self) -> &[Operand] {
        &self.sources[usize::from(self.opcode.accesses_memory())..]
    }

    /// How many values a load or store moves.
    pub fn elements(&self) -> usize {
        match self.op() {
            Op::Ld => self.results.len(),
            Op::St => self.sources.len().saturating_sub(1),
            _ => 1,
        }
    }

    /// How many bytes it accesses.
    pub fn bytes(&self) -> i64 {
        self.elements() as i64 * i64::from(self.opcode.ty.bytes())
    }

    /// The function of a direct call.
    pub fn callee(&self) -> Option<Symbol> {
        match (self.op(), self.sources.first()?) {
            (Op::Call, &Operand::Symbol(symbol)) => Some(symbol),
            _ => None,
        }
    }

    /// Whether it is a compare-and-swap.
    pub fn is_cas(&self) -> bool {
        self.op() == Op::Atom && self.opcode.has(Modifier::Cas)
    }
}
