//! How a computation reads its sources and sets its result, in all lanes at once.

use std::array;

use acc_ptx::ir::{Type, low_bits};

use crate::lanes::{Mask, Registers, Slot, Source, each};

/// Sets one register in the given lanes.
pub type Compute = Box<dyn Fn(&mut Registers<'_>, Mask) + Send + Sync>;

/// The register that a computation sets, and what it reads.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    pub to: Slot,
    pub from: &'a [Source],
}

impl Operands<'_> {
    /// Applies `function` in each lane. There is none unless it takes as many sources as there are.
    pub fn map<const N: usize>(
        self,
        function: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Option<Compute> {
        let (to, from): (Slot, [Source; N]) = (self.to, self.from.try_into().ok()?);
        Some(Box::new(move |registers, mask| {
            if mask == Mask::MAX {
                let rows: [_; N] = array::from_fn(|index| registers.read(from[index]));
                let result = array::from_fn(|lane| function(array::from_fn(|at| rows[at][lane])));
                *registers.row(to) = result;
            } else {
                for lane in each(mask) {
                    let sources = array::from_fn(|index| registers.read(from[index])[lane]);
                    registers.row(to)[lane] = function(sources);
                }
            }
        }))
    }
}

/// How an integer type's values are widened to 64 bits.
#[derive(Clone, Copy)]
pub struct Width {
    pub mask: u64,
    /// The sign's bit, or 0 for an unsigned type.
    pub sign: u64,
}

impl Width {
    pub fn of(ty: Type) -> Self {
        let is_signed = ty.kind() == acc_ptx::ir::Kind::Signed;
        Self {
            mask: low_bits(ty.bits()),
            sign: u64::from(is_signed) << (ty.bits() - 1),
        }
    }

    #[inline(always)]
    pub fn extend(self, value: u64) -> u64 {
        ((value & self.mask) ^ self.sign).wrapping_sub(self.sign)
    }

    /// A key whose order as an unsigned number is that of the values.
    #[inline(always)]
    pub fn rank(self, value: u64) -> u64 {
        (value & self.mask) ^ self.sign
    }

    #[inline(always)]
    pub fn exact(self, value: u64) -> i128 {
        i128::from(self.rank(value)) - i128::from(self.sign)
    }

    pub fn clamp(self, value: i128) -> u64 {
        value.clamp(-i128::from(self.sign), (self.mask - self.sign).into()) as u64
    }
}
