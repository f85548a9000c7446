//! The files as earlier parts of the call have left them, laid over the disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::effects::value::Value;
use crate::workspace::files::{self, FileKind};

/// What is at a path. The default is nothing.
#[derive(Debug, Clone, Default)]
pub struct Node {
    pub kind: Option<FileKind>,
    /// The path on disk whose content is here, and nowhere else.
    pub holds: Option<PathBuf>,
    /// The path on disk that can be read to see this one: itself, or what it was moved or copied from.
    pub mirrors: Option<PathBuf>,
    /// What the call wrote into it.
    pub text: Option<Value>,
    /// Where a link that the call made points.
    pub link: Option<PathBuf>,
}

#[derive(Default)]
pub struct Overlay {
    nodes: BTreeMap<PathBuf, Node>,
    has_links: bool,
}

impl Overlay {
    pub fn get(&self, path: &Path) -> Node {
        let nearest =
            path.ancestors().filter(|_| !self.nodes.is_empty()).find_map(|above| Some((above, self.nodes.get(above)?)));
        let Some((above, node)) = nearest else {
            return Node {
                kind: files::kind(path),
                holds: Some(path.into()),
                mirrors: Some(path.into()),
                ..Node::default()
            };
        };
        if above == path {
            return node.clone();
        }
        let below = |base: &Option<PathBuf>| Some(base.as_ref()?.join(path.strip_prefix(above).ok()?));
        let mirrors = below(&node.mirrors);
        Node { kind: mirrors.as_deref().and_then(files::kind), holds: below(&node.holds), mirrors, ..Node::default() }
    }

    /// The nodes that the call has put strictly below `path`.
    pub fn below<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a Node)> {
        use std::ops::Bound::{Excluded, Unbounded};
        self.nodes.range::<Path, _>((Excluded(path), Unbounded)).take_while(move |(inner, _)| inner.starts_with(path))
    }

    pub fn set(&mut self, path: &Path, node: Node) {
        for stale in self.below(path).map(|(inner, _)| inner.clone()).collect::<Vec<_>>() {
            self.nodes.remove(&stale);
        }
        self.has_links |= node.link.is_some();
        self.nodes.insert(path.into(), node);
    }

    /// Puts at `to` what is at `from`. A copy holds nothing that would be missed.
    pub fn transfer(&mut self, from: &Path, to: &Path, is_copy: bool) {
        let inner =
            self.below(from).filter_map(|(path, node)| Some((to.join(path.strip_prefix(from).ok()?), node.clone())));
        for (path, node) in std::iter::once((to.into(), self.get(from))).chain(inner).collect::<Vec<_>>() {
            self.set(&path, Node { holds: node.holds.clone().filter(|_| !is_copy), ..node });
        }
    }

    /// `path` through the first link that the call itself made, if it goes through one.
    pub fn through_link(&self, path: &Path, follows_last: bool) -> Option<PathBuf> {
        let mut above = path.ancestors().skip(usize::from(!follows_last)).filter(|_| self.has_links);
        above.find_map(|above| Some(self.nodes.get(above)?.link.as_ref()?.join(path.strip_prefix(above).ok()?)))
    }
}
