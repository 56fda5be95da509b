//! What an instruction does: its operation, types, state space and modifiers.

use super::spelled::spelled;
use super::types::{Space, Type};

spelled! {
    /// An operation. Results and sources are in the order of the PTX manual, unless noted.
    Op {
        Mov = "mov",
        /// `mov d, {a, b}`: the sources side by side, the first lowest.
        Pack = "pack",
        /// `mov {a, b}, s`: the equal parts of the source, the lowest first.
        Unpack = "unpack",
        /// From [`Opcode::ty`] to [`Opcode::to`].
        Cvt = "cvt",
        /// From [`Opcode::space`] to a generic address, or back with [`Modifier::To`].
        Cvta = "cvta",
        Isspacep = "isspacep",
        Add = "add", Sub = "sub", Mul = "mul", Mad = "mad", Fma = "fma",
        Addc = "addc", Subc = "subc", Madc = "madc",
        Div = "div", Rem = "rem", Neg = "neg", Abs = "abs", Min = "min", Max = "max",
        /// The sign of the first source and the magnitude of the second.
        Copysign = "copysign",
        Rcp = "rcp", Sqrt = "sqrt", Rsqrt = "rsqrt",
        Sin = "sin", Cos = "cos", Lg2 = "lg2", Ex2 = "ex2", Tanh = "tanh",
        Not = "not", Cnot = "cnot", And = "and", Or = "or", Xor = "xor",
        Shl = "shl", Shr = "shr", Shf = "shf", Prmt = "prmt",
        Popc = "popc", Clz = "clz", Brev = "brev", Bfind = "bfind", Bfe = "bfe", Bfi = "bfi",
        /// A third source is combined by [`Modifier::And`], [`Modifier::Or`] or [`Modifier::Xor`].
        Setp = "setp",
        /// Like `setp`, with all ones or 1.0 of [`Opcode::to`] for true.
        Set = "set",
        Selp = "selp",
        Testp = "testp",
        /// The source is the address. Several results are consecutive elements.
        Ld = "ld",
        /// The first source is the address. Several more are consecutive elements.
        St = "st",
        /// The first source is the address, and a modifier says what happens there.
        Atom = "atom",
        /// Like `atom`, with no result.
        Red = "red",
        /// The source is an address whose memory is to be brought into a cache.
        Prefetch = "prefetch",
        Membar = "membar", Fence = "fence",
        Bar = "bar", Barrier = "barrier",
        /// A second result says whether the source lane was in range.
        Shfl = "shfl",
        Vote = "vote", Activemask = "activemask", Nanosleep = "nanosleep",
        /// The first source is the function or its address, and the rest are the arguments.
        /// Arguments and the result are registers, as wide as the parameters.
        Call = "call",
        Alloca = "alloca", Stacksave = "stacksave", Stackrestore = "stackrestore",
        Trap = "trap", Exit = "exit", Brkpt = "brkpt",
        /// Does nothing. This and the next three are the comments with which GCC marks where a loop
        /// spreads over threads and ends. The source has 2 set for workers and 4 for lanes.
        Fork = "fork",
        Forked = "forked", Joining = "joining", Join = "join",
    }
}

spelled! {
    /// A comparison. Those that end in `u` also hold where an operand is NaN.
    /// The text's `lo`, `ls`, `hi` and `hs` are read as `lt`, `le`, `gt` and `ge`.
    Comparison {
        Eq = "eq", Ne = "ne", Lt = "lt", Le = "le", Gt = "gt", Ge = "ge",
        Equ = "equ", Neu = "neu", Ltu = "ltu", Leu = "leu", Gtu = "gtu", Geu = "geu",
        Num = "num", Nan = "nan",
    }
}

spelled! {
    /// How a result is rounded: to a floating-point number, or with `i` to an integer.
    Rounding {
        Rn = "rn", Rz = "rz", Rm = "rm", Rp = "rp",
        Rni = "rni", Rzi = "rzi", Rmi = "rmi", Rpi = "rpi",
    }
}

spelled! {
    /// Any other part of an opcode. They are written in this order.
    Modifier {
        To = "to", Warp = "warp", Sync = "sync", Arrive = "arrive", Red = "red",
        Weak = "weak", Volatile = "volatile", Relaxed = "relaxed", Acquire = "acquire",
        Release = "release", AcqRel = "acq_rel", Sc = "sc",
        Cta = "cta", Gl = "gl", Gpu = "gpu", Sys = "sys",
        Ca = "ca", Cg = "cg", Cs = "cs", Lu = "lu", Cv = "cv", Wb = "wb", Wt = "wt", Nc = "nc",
        L2 = "L2",
        Cas = "cas", Exch = "exch", Add = "add", Inc = "inc", Dec = "dec", Min = "min", Max = "max",
        And = "and", Or = "or", Xor = "xor", Popc = "popc",
        Up = "up", Down = "down", Bfly = "bfly", Idx = "idx",
        All = "all", Any = "any", Uni = "uni", Ballot = "ballot", Aligned = "aligned",
        Lo = "lo", Hi = "hi", Wide = "wide", Cc = "cc",
        Left = "l", Right = "r", Wrap = "wrap", Clamp = "clamp", Shiftamt = "shiftamt",
        Approx = "approx", Full = "full", Ftz = "ftz", Sat = "sat",
        Finite = "finite", Infinite = "infinite", Number = "number", NotANumber = "notanumber",
        Normal = "normal", Subnormal = "subnormal",
    }
}

/// A set of modifiers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers([u32; 3]);

impl Modifiers {
    /// The set of just these.
    pub fn of(modifiers: &[Modifier]) -> Self {
        let add = |set: Self, &each| set.with(each);
        modifiers.iter().fold(Self::default(), add)
    }

    /// These and one more.
    pub fn with(mut self, modifier: Modifier) -> Self {
        self.0[modifier as usize / 32] |= 1 << (modifier as usize % 32);
        self
    }

    /// Whether `modifier` is among them.
    pub fn has(self, modifier: Modifier) -> bool {
        self.0[modifier as usize / 32] & 1 << (modifier as usize % 32) != 0
    }

    /// Whether there is none.
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    /// Each of them, in order.
    pub fn iter(self) -> impl Iterator<Item = Modifier> {
        let candidates = if self.is_empty() { &[] } else { Modifier::ALL };
        let candidates = candidates.iter().copied();
        candidates.filter(move |&each| self.has(each))
    }
}

/// An operation with all that qualifies it, such as `atom.global.cas.b32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    /// The operation.
    pub op: Op,
    /// The type that it works on, or `b32` where the text has none.
    pub ty: Type,
    /// The type of the result of `cvt` and `set`. For the others it equals `ty`.
    pub to: Type,
    /// The state space of its address.
    pub space: Space,
    /// What `setp` and `set` test.
    pub comparison: Option<Comparison>,
    /// Its rounding. Without one, the driver may fuse a product with a sum.
    pub rounding: Option<Rounding>,
    /// The rest.
    pub modifiers: Modifiers,
}

impl Opcode {
    /// An operation on `ty` with nothing to qualify it.
    pub fn new(op: Op, ty: Type) -> Self {
        Self {
            op,
            ty,
            to: ty,
            space: Space::Generic,
            comparison: None,
            rounding: None,
            modifiers: Modifiers::default(),
        }
    }

    /// `setp` with this comparison.
    pub fn compare(comparison: Comparison, ty: Type) -> Self {
        Self {
            comparison: Some(comparison),
            ..Self::new(Op::Setp, ty)
        }
    }

    /// `cvt` between integers.
    pub fn convert(to: Type, from: Type) -> Self {
        Self {
            to,
            ..Self::new(Op::Cvt, from)
        }
    }

    /// The same with one more modifier.
    pub fn with(mut self, modifier: Modifier) -> Self {
        self.modifiers = self.modifiers.with(modifier);
        self
    }

    /// The same in a state space.
    pub fn in_space(self, space: Space) -> Self {
        Self { space, ..self }
    }

    /// Whether it has `modifier`.
    pub fn has(self, modifier: Modifier) -> bool {
        self.modifiers.has(modifier)
    }

    /// The type of the source at `position`. The registers of a call have their own.
    ///
    /// The register of a value that is loaded, stored or converted may be wider than its type.
    /// It is cut when read, and extended by the type's sign when set.
    pub fn source_type(self, position: usize) -> Type {
        match (self.op, position) {
            (op, 0) if self.has_address() || matches!(op, Op::Isspacep | Op::Call) => Type::U64,
            (Op::Shl | Op::Shr | Op::Vote, 1) | (Op::Bfe, 1..) | (Op::Bfi, 2..) => Type::U32,
            (Op::Selp | Op::Setp | Op::Set, 2) | (Op::Vote, 0) => Type::Pred,
            (Op::Bar | Op::Barrier, _) => Type::U32,
            (Op::Mad, 2) => self.result_type(0),
            _ => self.ty,
        }
    }

    /// The type of the result at `position`. The parts of `pack` and `unpack` share `ty`'s width.
    pub fn result_type(self, position: usize) -> Type {
        match (self.op, position) {
            (Op::Setp | Op::Testp | Op::Isspacep, _) | (Op::Shfl, 1) => Type::Pred,
            (Op::Popc | Op::Clz | Op::Bfind, _) => Type::U32,
            _ if self.has(Modifier::Wide) => {
                Type::new(self.ty.kind(), 2 * self.ty.bits()).unwrap_or(self.ty)
            }
            _ => self.to,
        }
    }

    /// Whether its first source is an address that it reads or writes.
    pub fn accesses_memory(self) -> bool {
        matches!(self.op, Op::Ld | Op::St | Op::Atom | Op::Red)
    }

    /// Whether its first source is an address, which the text has in brackets.
    pub fn has_address(self) -> bool {
        self.accesses_memory() || self.op == Op::Prefetch
    }

    /// Whether it does nothing but compute its results from its sources.
    pub fn is_pure(self) -> bool {
        let uses_carry = matches!(self.op, Op::Addc | Op::Subc | Op::Madc);
        self.op <= Op::Testp && !uses_carry && !self.has(Modifier::Cc)
    }

    /// Whether it is one of GCC's marks, which do nothing.
    pub fn is_mark(self) -> bool {
        matches!(self.op, Op::Fork | Op::Forked | Op::Joining | Op::Join)
    }

    /// Whether it only orders the thread's accesses to memory.
    pub fn is_fence(self) -> bool {
        matches!(self.op, Op::Membar | Op::Fence)
    }

    /// Whether it only orders or synchronises threads.
    pub fn is_synchronisation(self) -> bool {
        self.is_fence() || matches!(self.op, Op::Bar | Op::Barrier) && !self.has(Modifier::Red)
    }
}
