//! The names by which the model refers to variables.

use indexmap::IndexSet;

/// A variable or named constant of a [`super::Unit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(u32);
cranelift_entity::entity_impl!(SymbolId);

/// A set of variables, in the order in which they were met.
pub type Variables = IndexSet<SymbolId, rustc_hash::FxBuildHasher>;
