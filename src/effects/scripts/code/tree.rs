//! The named nodes of a syntax tree, in one list.
//!
//! Tree-sitter works out a node's kind, children and fields anew each time, which would be most of a loop's cost.

use std::ops::Range;

struct Entry<'t> {
    kind: &'t str,
    /// What it is to its parent.
    field: Option<&'t str>,
    bytes: Range<usize>,
    line: usize,
    children: Range<usize>,
}

pub(super) struct Tree<'t>(Vec<Entry<'t>>);

#[derive(Clone, Copy)]
pub(super) struct Node<'t> {
    tree: &'t Tree<'t>,
    at: usize,
}

impl<'t> Tree<'t> {
    /// Comments are left out.
    pub fn of(parsed: &'t tree_sitter::Tree) -> Self {
        let (mut nodes, mut entries, mut cursor) = (vec![(parsed.root_node(), None)], Vec::new(), parsed.walk());
        while let Some(&(node, field)) = nodes.get(entries.len()) {
            let first = nodes.len();
            cursor.reset(node);
            let mut has_next = cursor.goto_first_child();
            while has_next {
                let child = cursor.node();
                if child.is_named() && child.kind() != "comment" {
                    nodes.push((child, cursor.field_name()));
                }
                has_next = cursor.goto_next_sibling();
            }
            let (bytes, line) = (node.byte_range(), node.start_position().row + 1);
            entries.push(Entry { kind: node.kind(), field, bytes, line, children: first..nodes.len() });
        }
        Self(entries)
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, at: 0 }
    }
}

impl<'t> Node<'t> {
    fn entry(self) -> &'t Entry<'t> {
        &self.tree.0[self.at]
    }

    pub fn kind(self) -> &'t str {
        self.entry().kind
    }

    pub fn bytes(self) -> Range<usize> {
        self.entry().bytes.clone()
    }

    pub fn line(self) -> usize {
        self.entry().line
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.entry().children.clone().map(move |at| Self { at, ..self })
    }

    pub fn first_child(self) -> Option<Self> {
        self.children().next()
    }

    pub fn fields(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.entry().field == Some(name))
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.fields(name).next()
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.at == other.at
    }
}
