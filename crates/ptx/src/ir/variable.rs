//! Variables and their initial values.

use super::ids::Symbol;
use super::types::{Space, Type};

/// One element of a variable's initial value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Initial {
    /// A constant, of which the lowest bits count.
    Bits(u64),
    /// The address of a variable or function.
    Address {
        /// Whose.
        symbol: Symbol,
        /// What is added to it.
        offset: i64,
        /// Whether it is generic, and not within the variable's own space.
        is_generic: bool,
    },
}

/// A variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Where it is.
    pub space: Space,
    /// Its alignment in bytes.
    pub align: u32,
    /// The type of each element.
    pub ty: Type,
    /// The number of elements: `None` for a scalar, and 0 for an array of open length.
    pub length: Option<u64>,
    /// Its first elements. In global and constant memory, the rest are zero.
    pub initializer: Vec<Initial>,
}

impl Variable {
    /// An array of bytes with no initial value.
    pub fn of_bytes(space: Space, align: u32, bytes: u64) -> Self {
        Self {
            space,
            align,
            ty: Type::B8,
            length: Some(bytes),
            initializer: Vec::new(),
        }
    }

    /// Its size.
    pub fn bytes(&self) -> u64 {
        let length = self.length.unwrap_or(1);
        length.saturating_mul(self.ty.bytes().into())
    }
}
