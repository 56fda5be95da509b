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

impl Declared<'_> {
    /// The name of a function that is declared in the class `record`, or in none.
    ///
    /// No call names `operator()` or `operator[]`, so they are known by their class.
    pub fn full_name(&self, record: Option<&str>) -> String {
        let name = self.entity.name.replace(' ', "");
        match (self.owner.as_deref().or(record), &*name) {
            (Some(class), "operator()" | "operator[]") => format!("{class}::{name}"),
            _ => self.entity.name.clone(),
        }
    }
}
