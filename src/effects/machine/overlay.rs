//! The files as earlier parts of the call have left them, laid over the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Disk;
use crate::effects::value::Value;
use crate::workspace::files::FileKind;
use crate::workspace::{ancestors, is_within, normalised};

/// Going through more links than this costs more than looking up each directory above a path.
const FEW_LINKS: usize = 32;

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

#[derive(Clone)]
pub struct Overlay<'a> {
    disk: &'a Disk<'a>,
    /// Keyed by bytes, which compare many times faster than paths do.
    nodes: Rc<BTreeMap<OsString, Node>>,
    /// Wherever the call has made a link, or taken one away.
    links: Rc<BTreeSet<OsString>>,
}

impl<'disk> Overlay<'disk> {
    pub fn over(disk: &'disk Disk<'disk>) -> Self {
        Self { disk, nodes: Rc::default(), links: Rc::default() }
    }

    /// How many nodes were copied when this one and `earlier` parted.
    pub fn copied_since(&self, earlier: &Self) -> usize {
        if Rc::ptr_eq(&self.nodes, &earlier.nodes) { 0 } else { earlier.nodes.len() }
    }

    pub fn get(&self, path: &Path) -> Node {
        let mut above = ancestors(path).take_while(|_| !self.nodes.is_empty());
        let Some((above, node)) = above.find_map(|above| Some((above, self.nodes.get(above.as_os_str())?))) else {
            return Node {
                kind: self.disk.kind(path),
                holds: Some(path.into()),
                mirrors: Some(path.into()),
                ..Node::default()
            };
        };
        if above.as_os_str() == path.as_os_str() {
            return node.clone();
        }
        let below = |base: &Option<PathBuf>| Some(base.as_ref()?.join(path.strip_prefix(above).ok()?));
        let mirrors = below(&node.mirrors);
        Node {
            kind: mirrors.as_deref().and_then(|disk| self.disk.kind(disk)),
            holds: below(&node.holds),
            mirrors,
            ..Node::default()
        }
    }

    /// Takes out the text that the call has written to `path`, so that appending to it need not copy it.
    pub fn take_text(&mut self, path: &Path) -> Option<Value> {
        Rc::make_mut(&mut self.nodes).get_mut(path.as_os_str())?.text.take()
    }

    /// The nodes that the call has put strictly below `path`.
    pub fn below<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (&'a Path, &'a Node)> {
        let inside = self.nodes.range(path.join("").into_os_string()..).map(|(inner, node)| (Path::new(inner), node));
        inside.take_while(move |(inner, _)| is_within(inner, path)).filter(move |(inner, _)| inner.as_os_str() != path)
    }

    pub fn set(&mut self, path: &Path, node: Node) {
        for stale in self.below(path).map(|(inner, _)| OsString::from(inner)).collect::<Vec<_>>() {
            Rc::make_mut(&mut self.nodes).remove(&stale);
        }
        if node.link.is_some() || self.disk.kind(path) == Some(FileKind::Link) {
            Rc::make_mut(&mut self.links).insert(path.into());
        }
        Rc::make_mut(&mut self.nodes).insert(path.into(), node);
    }

    /// Puts at `to` what is at `from`. A copy holds nothing that would be missed.
    pub fn transfer(&mut self, from: &Path, to: &Path, is_copy: bool) {
        let inner =
            self.below(from).filter_map(|(path, node)| Some((to.join(path.strip_prefix(from).ok()?), node.clone())));
        for (path, node) in std::iter::once((to.into(), self.get(from))).chain(inner).collect::<Vec<_>>() {
            self.set(&path, Node { holds: node.holds.clone().filter(|_| !is_copy), ..node });
        }
    }

    /// Whether the call may have made or taken away a link at or above `path`.
    pub fn may_have_link(&self, path: &Path) -> bool {
        self.links.len() > FEW_LINKS || self.links.iter().any(|link| is_within(path, link))
    }

    /// Whether `path` would go through a link on disk, but for the call's having taken that away.
    pub fn has_cut(&self, path: &Path) -> bool {
        let is_cut = |above: &Path| {
            self.links.contains(above.as_os_str())
                && self.nodes.get(above.as_os_str()).is_some_and(|node| node.kind != Some(FileKind::Link))
        };
        self.may_have_link(path) && ancestors(path).any(is_cut)
    }

    /// `path` through the first link that the call itself made, if it goes through one.
    pub fn through_link(&self, path: &Path, follows_last: bool) -> Option<PathBuf> {
        if !self.may_have_link(path) {
            return None;
        }
        ancestors(path).skip(usize::from(!follows_last)).find_map(|above| {
            Some(normalised(&self.nodes.get(above.as_os_str())?.link.as_ref()?.join(path.strip_prefix(above).ok()?)))
        })
    }
}
