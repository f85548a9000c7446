//! From a value to the file that it names, here or on another machine, and looking at that file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Machine;
use super::overlay::Node;
use crate::effects::value::{Depth, HOLE, Source, Taint, Value};
use crate::effects::{Kind, Location};
use crate::workspace::files::{self, FileKind, TooMany};
use crate::workspace::{self, Last, normalised};

/// Another machine, or a container.
pub struct Host {
    pub name: String,
    pub mounts: Vec<Mount>,
    /// A new container, whose own files are worth nothing.
    pub is_throwaway: bool,
}

pub struct Mount {
    pub inside: PathBuf,
    /// `None` for a named volume.
    pub outside: Option<PathBuf>,
    pub is_writable: bool,
}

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

impl Host {
    pub fn mount_of(&self, path: &Path) -> Option<&Mount> {
        self.mounts
            .iter()
            .filter(|mount| path.starts_with(&mount.inside))
            .max_by_key(|mount| mount.inside.as_os_str().len())
    }
}

impl Machine<'_> {
    /// Runs `work` on another machine, in `directory`, with none of this shell's variables.
    pub fn on_host(&mut self, host: Host, directory: Value, work: impl FnOnce(&mut Self)) {
        let outer = self.host.replace(Rc::new(host));
        self.subshell(|machine| {
            machine.scope = super::scope::Scope::at(directory);
            machine.set_variable("HOME", "/home/user".into());
            work(machine);
        });
        self.host = outer;
    }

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
        let mut path = if follows { self.workspace.real(&spelled) } else { self.workspace.resolve(&spelled, last) };
        if let Some(linked) = self.overlay.through_link(&path, follows) {
            path = self.workspace.resolve(&linked, last);
        }
        match rest {
            Some(rest) => Located::Within { directory: path, start: start.into(), rest: rest.replace(HOLE, "…") },
            None => {
                let alias = (spelled != path)
                    .then(|| normalised(&spelled))
                    .filter(|alias| *alias != path && !known.contains("/../"));
                Located::Local(Location { path, alias, is_certain: true })
            }
        }
    }

    /// The local path that `path` names, links followed, if that is known.
    pub fn place(&self, path: &Value) -> Option<PathBuf> {
        if let Located::Local(at) = self.locate(path, Last::Follow) { Some(at.path) } else { None }
    }

    pub fn local_cwd(&self) -> Option<Rc<Path>> {
        self.place(&self.scope.cwd).map(Rc::from)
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

    /// The names in a directory, sorted.
    pub fn entries(&mut self, directory: &Value) -> Result<Vec<(Value, FileKind)>, TooMany> {
        let Some(path) = self.place(directory) else { return Ok(Vec::new()) };
        let listed = self.overlay.get(&path).mirrors.map(|disk| self.workspace.list(&disk)).transpose()?;
        let mut entries: BTreeMap<_, _> =
            listed.into_iter().flatten().map(|entry| (entry.name, Some(entry.kind))).collect();
        let made = self.overlay.below(&path).filter(|(inner, _)| inner.parent() == Some(&path));
        entries.extend(made.filter_map(|(inner, node)| Some((inner.file_name()?.to_owned(), node.kind))));
        self.spend(1 + entries.len() / 4);
        Ok(entries.into_iter().filter_map(|(name, kind)| Some((Path::new(&name).into(), kind?))).collect())
    }

    pub(super) fn is_secret(&self, disk: &Path) -> bool {
        workspace::is_secret(disk) || self.workspace.history.holds_copied_secret(disk, self.workspace)
    }

    pub fn read_all(&mut self, paths: &[Value]) -> Value {
        let mut all = Value::default();
        for path in paths {
            let content = self.read(path);
            if self.spend_on(&content) {
                all.push(&content);
            }
        }
        all
    }

    /// Records a read, and gives the content. A secret's is never loaded: it is unknown text that names its source.
    pub fn read(&mut self, path: &Value) -> Value {
        if let Some(stream) = self.stream_named(path) {
            return stream;
        }
        let from = |source| Value::unknown().tainted(&Taint { sources: vec![Rc::new(source)], ..Taint::default() });
        let at = match self.locate(path, Last::Follow) {
            Located::Local(at) => at,
            Located::Within { directory, start, rest } => {
                // Elsewhere, a listing could mean walking the whole disk for the sake of a read.
                if directory.starts_with(self.workspace.project()) || workspace::is_secret_directory(&directory) {
                    self.want(path);
                }
                self.emit(Kind::Read(Location {
                    is_certain: false,
                    ..Location::of(directory.join(format!("{start}…{rest}")))
                }));
                return Value::unknown();
            }
            Located::Remote(path) if workspace::has_secret_name(&path) => {
                let host = self.host.as_ref().map(|host| host.name.as_str()).unwrap_or_default();
                return from(Source::RemoteSecret(format!("{} on {host}", path.display())));
            }
            Located::Remote(_) | Located::Unknown => return Value::unknown(),
        };
        self.emit(Kind::Read(at.clone()));
        let node = self.overlay.get(&at.path);
        let disk = node.mirrors.filter(|_| node.kind.is_some());
        let is_secret = |disk: &Path| self.is_secret(disk) || at.alias.as_deref().is_some_and(workspace::is_secret);
        match (disk, node.text) {
            (Some(disk), _) if is_secret(&disk) => from(Source::Secret(Location { path: disk, ..at })),
            (_, Some(text)) => text,
            (Some(disk), None) => {
                let content = from(Source::Plain(Location::of(disk.clone())));
                let text = (self.depth >= Depth::Contents).then(|| files::read_text(&disk).ok()).flatten();
                text.map_or_else(|| content.clone().needing(Depth::Contents), |text| content.with(text))
            }
            (None, None) => Value::unknown(),
        }
    }

    /// Reads a file, or a directory as an archiver would. Only the secrets directly in a directory are looked for.
    pub fn read_tree(&mut self, path: &Value) -> Value {
        let mut content = self.read(path).obscured();
        if self.is_directory(path) {
            let is_vault = self.place(path).is_some_and(|path| workspace::is_secret_directory(&path));
            for (name, _) in self.entries(path).unwrap_or_default() {
                if is_vault || workspace::has_secret_name(Path::new(&*name)) {
                    content.taint.add(&self.read(&path.child(&name)).taint);
                }
            }
        }
        content
    }
}
