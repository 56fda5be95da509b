//! The types of values, and the state spaces of memory.

use super::spelled::spelled;

spelled! {
    /// A scalar type.
    Type {
        Pred = "pred",
        B8 = "b8", B16 = "b16", B32 = "b32", B64 = "b64",
        U8 = "u8", U16 = "u16", U32 = "u32", U64 = "u64",
        S8 = "s8", S16 = "s16", S32 = "s32", S64 = "s64",
        F16 = "f16", F32 = "f32", F64 = "f64",
    }
}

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

impl Type {
    /// The type of this kind and width, if there is one.
    pub fn new(kind: Kind, bits: u32) -> Option<Self> {
        let mut types = Self::ALL.iter().rev().copied();
        types.find(|each| each.kind() == kind && each.bits() == bits)
    }

    /// How its bits are read.
    pub fn kind(self) -> Kind {
        match self {
            Self::S8 | Self::S16 | Self::S32 | Self::S64 => Kind::Signed,
            Self::F16 | Self::F32 | Self::F64 => Kind::Float,
            _ => Kind::Unsigned,
        }
    }

    /// Whether it is a floating-point type.
    pub fn is_float(self) -> bool {
        self.kind() == Kind::Float
    }

    /// Its width, from 1 to 64.
    pub fn bits(self) -> u32 {
        match self {
            Self::Pred => 1,
            Self::B8 | Self::U8 | Self::S8 => 8,
            Self::B16 | Self::U16 | Self::S16 | Self::F16 => 16,
            Self::B32 | Self::U32 | Self::S32 | Self::F32 => 32,
            Self::B64 | Self::U64 | Self::S64 | Self::F64 => 64,
        }
    }

    /// Its size in memory.
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The type of the same width that any instruction accepts.
    pub fn untyped(self) -> Self {
        match self.bits() {
            1 => Self::Pred,
            8 => Self::B8,
            16 => Self::B16,
            32 => Self::B32,
            _ => Self::B64,
        }
    }
}

spelled! {
    /// Where a variable is, or what an address counts from.
    Space {
        /// An address that may lie in any of the others. The text has no word for it.
        Generic = "generic",
        Global = "global",
        /// One copy for each block of threads.
        Shared = "shared",
        /// One copy for each call by each thread.
        Local = "local",
        Const = "const",
        /// A kernel's parameters.
        Param = "param",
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
