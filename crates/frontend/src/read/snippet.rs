//! Parses a piece of the source with tree-sitter, and finds its nodes in the source again.

use tree_sitter::{Language, Node, Parser, Tree};

use crate::source::Span;

pub struct Grammar(Parser);

/// A syntax tree of some text between a prefix and a suffix that make a program of it.
pub struct Snippet {
    pub tree: Tree,
    pub placing: Placing,
}

/// How far the offsets of a tree are from those of the source.
#[derive(Clone, Copy)]
pub struct Placing(isize);

impl Placing {
    pub fn span(self, node: Node<'_>) -> Span {
        let place = |offset: usize| offset.saturating_add_signed(self.0);
        Span::new(place(node.start_byte()), place(node.end_byte()))
    }
}

impl Grammar {
    pub fn new(language: impl Into<Language>) -> Self {
        let mut parser = Parser::new();
        (parser.set_language(&language.into())).expect("the grammar is built for this tree-sitter");
        Self(parser)
    }

    /// `text` starts at `start` in the source.
    pub fn parse(&mut self, [prefix, text, suffix]: [&str; 3], start: usize) -> Snippet {
        let tree = self.0.parse([prefix, text, suffix].concat(), None);
        Snippet {
            tree: tree.expect("a parser that is never cancelled gives a tree"),
            placing: Placing(start.cast_signed() - prefix.len().cast_signed()),
        }
    }
}

pub fn named_children(node: Node<'_>) -> Vec<Node<'_>> {
    (node.named_children(&mut node.walk()))
        .filter(|child| child.kind() != "comment")
        .collect()
}
