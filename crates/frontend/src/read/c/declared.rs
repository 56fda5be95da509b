//! What the reader learns from one declarator.

use tree_sitter::Node;

use crate::model::{Entity, Expr};

/// What one declarator declares.
pub struct Declared<'t> {
    /// For a function, the type is its result's.
    pub entity: Entity,
    /// The class before `::`.
    pub owner: Option<String>,
    pub parameters: Option<Node<'t>>,
    pub name: Option<Node<'t>>,
    pub value: Option<Node<'t>>,
    /// The lengths of its arrays, the outermost last.
    pub lengths: Vec<Expr>,
    pub is_inferred: bool,
}
