//! PTX as the optimiser sees it: functions made of instructions that remember their place in the text.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// One PTX object.
#[derive(Debug, Default)]
pub struct Module<'a> {
    /// The argument of `.version`.
    pub version: Range<usize>,
    /// The first argument of `.target`.
    pub target: Range<usize>,
    /// The argument of `.address_size`, which ends the preamble.
    pub address_size: Range<usize>,
    /// The functions that have a body, in order.
    pub definitions: Vec<Definition<'a>>,
    /// What stands between the parentheses of each kernel, wherever it is declared or defined.
    pub kernel_parameters: FxHashMap<&'a str, Vec<Range<usize>>>,
}

impl Module<'_> {
    /// The major and minor version, given the text that the module was found in.
    pub fn version_in(&self, ptx: &str) -> Option<(u32, u32)> {
        let (major, minor) = ptx[self.version.clone()].split_once('.')?;
        Some((major.parse().ok()?, minor.parse().ok()?))
    }
}

/// A function whose body has not been parsed yet.
#[derive(Debug)]
pub struct Definition<'a> {
    /// Its name.
    pub name: &'a str,
    /// Whether it is an `.entry`.
    pub is_kernel: bool,
    /// Whether anything, such as `.maxntid`, stands between its parameters and its body.
    pub has_directives: bool,
    /// What stands between its braces.
    pub body: Range<usize>,
}

/// The body of a function.
#[derive(Debug, Default)]
pub struct Function<'a> {
    /// Its instructions, in order.
    pub instructions: Vec<Instruction<'a>>,
    /// The index of the instruction that follows each label.
    pub labels: FxHashMap<&'a str, usize>,
    /// Its registers. Two with one name in different blocks are different registers.
    pub registers: Vec<Declaration<'a>>,
}

/// How a register was declared.
#[derive(Debug)]
pub struct Declaration<'a> {
    /// Its name.
    pub name: &'a str,
    /// Whether it belongs to a block inside the function.
    pub nested: bool,
}

/// An index into [`Function::registers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register(pub usize);

/// The predicate in front of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    /// The predicate register.
    pub register: Register,
    /// The value on which the instruction runs.
    pub runs_on: bool,
}

/// One instruction.
#[derive(Debug)]
pub struct Instruction<'a> {
    /// Its text, from the guard to the semicolon.
    pub span: Range<usize>,
    /// Its guard.
    pub guard: Option<Guard>,
    /// Its name and modifiers.
    pub opcode: Opcode<'a>,
    /// Its operands, the destination first.
    pub operands: Vec<Operand<'a>>,
}

/// An operand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand<'a> {
    /// A declared register.
    Register(Register),
    /// One element of a vector register, such as `%r1.x`.
    Element(Register),
    /// The bits of an integer or floating-point constant.
    Immediate(u64),
    /// Any other name: a variable, label, function, parameter, special register or `_`.
    Name(&'a str),
    /// `[base+offset]`.
    Address(Box<Operand<'a>>, i64),
    /// `{a, b}`, `(a, b)` or `a|b`.
    List(Vec<Operand<'a>>),
}

/// An instruction's name with its modifiers, such as `atom.global.cas.b32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode<'a>(pub &'a str);

/// How the bits of a value are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// `.u`, `.b` and `.pred`.
    Unsigned,
    /// `.s`.
    Signed,
    /// `.f`.
    Float,
}

/// A scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// How its bits are read.
    pub kind: Kind,
    /// Its width, from 1 to 64.
    pub bits: u32,
}

impl Type {
    fn named(name: &str) -> Option<Self> {
        let (kind, bits) = match name.split_at_checked(1)? {
            ("p", "red") => (Kind::Unsigned, 1),
            ("u" | "b", bits) => (Kind::Unsigned, bits.parse().ok()?),
            ("s", bits) => (Kind::Signed, bits.parse().ok()?),
            ("f", bits) => (Kind::Float, bits.parse().ok()?),
            _ => return None,
        };
        matches!(bits, 1 | 8 | 16 | 32 | 64).then_some(Self { kind, bits })
    }

    /// The size in memory.
    pub fn bytes(self) -> i64 {
        self.bits.div_ceil(8).into()
    }
}

/// A word whose lowest `bits` bits are set.
pub fn low_bits(bits: u32) -> u64 {
    u64::MAX.unbounded_shr(64u32.saturating_sub(bits))
}

/// The value of the lowest `bits` bits of `word` in two's complement.
pub fn sign_extend(word: u64, bits: u32) -> i64 {
    let unused = 64 - bits.clamp(1, 64);
    (word << unused).cast_signed() >> unused
}

impl<'a> Opcode<'a> {
    /// The part before the first dot.
    pub fn name(self) -> &'a str {
        self.0.split_once('.').map_or(self.0, |(name, _)| name)
    }

    /// The types among the modifiers, the destination's first.
    pub fn types(self) -> impl DoubleEndedIterator<Item = Type> {
        self.0.split('.').filter_map(Type::named)
    }

    /// The type of the source operands.
    pub fn source_type(self) -> Option<Type> {
        self.types().next_back()
    }

    /// The modifiers that are not types.
    pub fn modifiers(self) -> SmallVec<[&'a str; 4]> {
        let parts = self.0.split('.').skip(1);
        parts.filter(|part| Type::named(part).is_none()).collect()
    }

    /// Whether `modifier` is one of the modifiers.
    pub fn has(self, modifier: &str) -> bool {
        self.0.split('.').skip(1).any(|part| part == modifier)
    }

    /// How many values of its type the instruction moves at once.
    pub fn elements(self) -> i64 {
        let vectors = [("v2", 2), ("v4", 4), ("v8", 8)];
        let found = vectors.into_iter().find(|(name, _)| self.has(name));
        found.map_or(1, |(_, count)| count)
    }

    /// How many bytes a load or store moves, at most.
    pub fn bytes(self) -> i64 {
        self.elements() * self.source_type().map_or(16, Type::bytes)
    }

    /// Whether the instruction does nothing but compute its destination from its sources.
    pub fn is_pure(self) -> bool {
        const PURE: [&str; 27] = [
            "mov", "cvt", "cvta", "add", "sub", "mul", "mad", "fma", "div", "rem", "neg", "abs",
            "min", "max", "not", "cnot", "and", "or", "xor", "shl", "shr", "bfe", "setp", "set",
            "selp", "vadd", "vsub",
        ];
        PURE.contains(&self.name()) && !self.has("cc")
    }

    /// Whether the instruction only orders or synchronises threads.
    pub fn is_synchronisation(self) -> bool {
        self.is_fence() || matches!(self.name(), "bar" | "barrier") && !self.has("red")
    }

    /// Whether the instruction only orders the thread's accesses to memory.
    pub fn is_fence(self) -> bool {
        matches!(self.name(), "membar" | "fence")
    }
}

impl<'a> Operand<'a> {
    /// The register, where the operand is one.
    pub fn register(&self) -> Option<Register> {
        match self {
            Self::Register(register) => Some(*register),
            _ => None,
        }
    }

    fn has_element(&self) -> bool {
        match self {
            Self::List(items) => items.iter().any(Self::has_element),
            _ => matches!(self, Self::Element(_)),
        }
    }

    /// Adds the registers that it names to `found`.
    pub fn collect_registers(&self, found: &mut Registers) {
        match self {
            Self::Register(register) | Self::Element(register) => found.push(*register),
            Self::Address(base, _) => base.collect_registers(found),
            Self::List(items) => items.iter().for_each(|item| item.collect_registers(found)),
            Self::Immediate(_) | Self::Name(_) => {}
        }
    }
}

/// The few registers of one instruction.
pub type Registers = SmallVec<[Register; 4]>;

impl<'a> Instruction<'a> {
    /// The opcode's name.
    pub fn name(&self) -> &'a str {
        self.opcode.name()
    }

    /// The destination, if there is one, and the sources.
    pub fn split_operands(&self) -> (&[Operand<'a>], &[Operand<'a>]) {
        let has_destination = match self.operands.first() {
            None | Some(Operand::Address(..)) => false,
            Some(first) if self.name() == "call" => matches!(first, Operand::List(_)),
            Some(_) => self.name() != "bra" && !self.opcode.is_synchronisation(),
        };
        self.operands.split_at(has_destination.into())
    }

    /// The registers that it sets.
    pub fn writes(&self) -> Registers {
        let mut found = Registers::new();
        for operand in self.split_operands().0 {
            operand.collect_registers(&mut found);
        }
        found
    }

    /// The registers that it uses, in its guard and addresses too. Setting one element uses the others.
    pub fn reads(&self) -> Registers {
        let mut found = self.guard.iter().map(|guard| guard.register).collect();
        let (destination, sources) = self.split_operands();
        let partly_set = destination.iter().filter(|to| to.has_element());
        for operand in partly_set.chain(sources) {
            operand.collect_registers(&mut found);
        }
        found
    }

    /// The base and offset of its address operand.
    pub fn address(&self) -> Option<(&Operand<'a>, i64)> {
        self.operands.iter().find_map(|operand| match operand {
            Operand::Address(base, offset) => Some((&**base, *offset)),
            _ => None,
        })
    }

    /// The label of a branch, or the function of a direct call.
    pub fn target(&self) -> Option<&'a str> {
        match (self.name(), self.split_operands().1.first()?) {
            ("bra" | "call", Operand::Name(name)) => Some(name),
            _ => None,
        }
    }

    /// Whether it works on a vector or on an element of one.
    pub fn has_vectors(&self) -> bool {
        self.opcode.elements() > 1 || self.operands.iter().any(Operand::has_element)
    }

    /// Whether it is a compare-and-swap.
    pub fn is_cas(&self) -> bool {
        self.name() == "atom" && self.opcode.has("cas")
    }
}
