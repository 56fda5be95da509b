//! The numbers by which the parts of a module refer to each other.

use cranelift_entity::entity_impl;

/// A register of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register(u32);
entity_impl!(Register, "%r");

/// A variable that is declared in one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Local(u32);
entity_impl!(Local, "%local");

/// A block of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "$L");

/// A name that one module declares.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);
entity_impl!(Symbol, "symbol");

impl Block {
    /// The first block of a function.
    pub(super) const FIRST: Self = Self(0);
}
