//! From a value to the file that it names, here or on another machine, and looking at that file.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Machine;
use super::overlay::Node;
use crate::effects::Location;
use crate::effects::value::{HOLE, Value, shown, text_of};
use crate::workspace::files::{FileKind, TooMany};
use crate::workspace::{Last, Loss, normalised};

pub enum Located {
    Local(Location),
    /// In this directory, under a name that starts so.
    Within {
        directory: PathBuf,
        start: String,
        rest: String,
    },
    Remote(PathBuf),
    Unknown,
}

impl Machine<'_> {
    pub fn absolute(&self, path: &Value) -> Value {
        if path.starts_with(['/', HOLE]) || path.is_empty() {
            path.clone()
        } else {
            self.scope.cwd.child(path).tainted(&path.taint)
        }
    }

    pub(super) fn locate(&self, path: &Value, last: Last) -> Located {
        // No system call takes a longer path.
        if path.len() > libc::PATH_MAX as usize {
            return Located::Unknown;
        }
        let absolute = self.absolute(path);
        let (known, rest) = absolute.split_once(HOLE).map_or((&*absolute, None), |(known, rest)| (known, Some(rest)));
        let Some((directory, start)) = known.rsplit_once('/') else { return Located::Unknown };
        // `..` after the unknown part can leave the directory that seemed to confine it.
        if rest
            .is_some_and(|rest| (directory.is_empty() && start.is_empty()) || rest.split('/').any(|name| name == ".."))
        {
            return Located::Unknown;
        }
        let mut spelled = PathBuf::from(if rest.is_some() { &known[..=directory.len()] } else { known });
        if let Some(host) = &self.host {
            spelled = normalised(&spelled);
            match host
                .mount_of(&spelled)
                .and_then(|mount| Some(mount.outside.as_ref()?.join(spelled.strip_prefix(&mount.inside).ok()?)))
            {
                Some(outside) => spelled = outside,
                None => return Located::Remote(spelled),
            }
        }
        let follows = last == Last::Follow || rest.is_some() || known.ends_with('/') || known.ends_with("/.");
        let last = if follows { Last::Follow } else { Last::Keep };
        let path = self.resolved(&spelled, last);
        match rest {
            Some(rest) => Located::Within {
                directory: path,
                start: start.into(),
                rest: shown(&format!("{HOLE}{rest}")).split_off('…'.len_utf8()),
            },
            None => {
                let alias = (spelled.as_os_str() != path.as_os_str())
                    .then(|| normalised(&spelled))
                    .filter(|alias| alias.as_os_str() != path.as_os_str() && !known.contains("/../"));
                Located::Local(Location { path, alias, is_certain: true })
            }
        }
    }

    /// The links that the call has made or taken away come before those on disk.
    fn resolved(&self, spelled: &Path, last: Last) -> PathBuf {
        let follows = last == Last::Follow;
        let on_disk =
            |path: &Path| if follows { self.workspace.real(path) } else { self.workspace.resolve(path, last) };
        let goes_up = || spelled.iter().any(|name| name == "..");
        let path = match self.overlay.through_link(spelled, follows) {
            Some(linked) if !goes_up() => on_disk(&linked),
            _ if self.overlay.has_cut(spelled) && !goes_up() => normalised(spelled),
            _ => on_disk(spelled),
        };
        self.overlay.through_link(&path, follows).map_or(path, |linked| self.workspace.resolve(&linked, last))
    }

    /// The local path that `path` names, links followed, if that is known.
    pub fn place(&self, path: &Value) -> Option<PathBuf> {
        if let Located::Local(at) = self.locate(path, Last::Follow) { Some(at.path) } else { None }
    }

    pub fn local_cwd(&self) -> Option<Rc<Path>> {
        let (cwd, mut last) = (&self.scope.cwd, self.last_cwd.borrow_mut());
        if *last.0 != **cwd {
            let is_plain = cwd.is_known() && cwd.starts_with('/') && cwd.len() <= libc::PATH_MAX as usize;
            *last = (cwd.clone(), is_plain.then(|| self.workspace.real(Path::new(&**cwd)).into()));
        }
        match &last.1 {
            Some(real)
                if self.host.is_none()
                    && ![real, Path::new(&**cwd)].iter().any(|path| self.overlay.may_have_link(path)) =>
            {
                Some(Rc::clone(real))
            }
            _ => self.place(cwd).map(Rc::from),
        }
    }

    pub(super) fn node(&self, path: &Value, last: Last) -> Option<Node> {
        if let Located::Local(at) = self.locate(path, last) { Some(self.overlay.get(&at.path)) } else { None }
    }

    /// What is at `path` itself. A link is a link.
    pub fn kind(&self, path: &Value) -> Option<FileKind> {
        self.node(path, Last::Keep)?.kind
    }

    pub fn is_directory(&self, path: &Value) -> bool {
        self.node(path, Last::Follow).is_some_and(|node| node.kind == Some(FileKind::Directory))
    }

    /// The path on disk that shows what `path` holds, unless the call has written something else there.
    pub fn on_disk(&self, path: &Value) -> Option<PathBuf> {
        self.node(path, Last::Follow).filter(|node| node.text.is_none() && node.kind.is_some())?.mirrors
    }

    /// The other path on disk that the call has moved to `path`.
    pub fn held_at(&self, path: &Value) -> Option<PathBuf> {
        self.node(path, Last::Follow)?.holds.filter(|held| Some(held) != self.place(path).as_ref())
    }

    /// The text that earlier parts of the call wrote to `path`.
    pub fn written(&self, path: &Value) -> Option<Value> {
        self.node(path, Last::Follow)?.text
    }

    /// Whether a walk that only deletes what it finds can leave this cache out, because nothing in it can be lost.
    pub fn passes_over(&mut self, cache: &Value) -> bool {
        let Some(path) = self.place(cache).filter(|_| !self.wanted.walks_caches) else { return false };
        let passes = self.overlay.get(&path).holds.as_ref() == Some(&path)
            && self.overlay.below(&path).all(|(inner, node)| node.holds.as_deref().is_none_or(|held| held == inner))
            && self.workspace.unsaved(&[(&path, Loss::Delete)]) == [Ok(Vec::new())];
        self.effects.has_unwalked_caches |= passes;
        passes
    }

    /// The names in a directory, sorted.
    pub fn entries(&mut self, directory: &Value) -> Result<Vec<(Value, FileKind)>, TooMany> {
        self.entries_as(directory, |name| Some(name.into()))
    }

    /// What `make` makes of each of those names.
    pub fn entries_as<T>(
        &mut self,
        directory: &Value,
        make: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<(T, FileKind)>, TooMany> {
        let Some(path) = self.place(directory) else { return Ok(Vec::new()) };
        let listed = self.overlay.get(&path).mirrors.map(|disk| self.disk.list(&disk)).transpose()?.unwrap_or_default();
        let (start, mut seen) = (path.join("").as_os_str().len(), listed.len());
        let made = self.overlay.below(&path).map(|(inner, node)| (&inner.as_os_str().as_bytes()[start..], node.kind));
        let made = made.inspect(|_| seen += 1).filter(|(name, _)| !name.contains(&b'/'));
        // What the call has made comes first, and so hides what is on disk under that name.
        let mut all: Vec<_> = made.map(|(name, kind)| (OsStr::from_bytes(name), kind)).collect();
        let is_as_listed = all.is_empty();
        all.extend(listed.iter().map(|entry| (&*entry.name, Some(entry.kind))));
        if !is_as_listed {
            all.sort_by_key(|(name, _)| *name);
            all.dedup_by_key(|(name, _)| *name);
        }
        let present = all.into_iter().filter_map(|(name, kind)| Some((name, kind?)));
        let entries = present.filter_map(|(name, kind)| Some((make(&text_of(name))?, kind))).collect();
        self.spend(1 + seen / 4);
        Ok(entries)
    }
}
