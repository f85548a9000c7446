//! Recording changes to files, and remembering them for the rest of the call.

use std::path::{Path, PathBuf};

use super::locate::Located;
use super::overlay::Node;
use super::{HostKind, Machine};
use crate::effects::detail::Depth;
use crate::effects::value::{HOLE, Value};
use crate::effects::{Change, Extent, Hazard, Kind, Location, Sink, Verb};
use crate::workspace::files::FileKind;
use crate::workspace::{self, Last};

const DISKS: &str = "sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/";

impl Change {
    pub(super) fn new(at: Location, verb: Verb, extent: Extent) -> Self {
        let at_stake = Some(at.path.clone());
        Self {
            at,
            verb,
            extent,
            at_stake,
            spared: Vec::new(),
            moved_from: None,
            copy_of: None,
            holds_secret: false,
            is_swept: false,
            is_new: false,
            text: None,
            old_text: None,
        }
    }
}

impl Machine<'_> {
    /// Records a change whose text is not known.
    pub fn change(&mut self, path: &Value, verb: Verb, extent: Extent) {
        // A name that is not known is still the same name when it comes up again.
        let absolute = self.absolute(path);
        let is_here =
            |(place, _): &mut (Value, PathBuf)| verb == Verb::Remove && workspace::is_within(&**place, &*absolute);
        for (_, held) in self.moved_to_unknown.extract_if(.., is_here).collect::<Vec<_>>() {
            self.emit(Kind::Change(Box::new(Change::new(Location::of(held), verb, Extent::Tree))));
        }
        self.spend(self.moved_to_unknown.len() / 8);
        for change in self.changes_to(path, verb, extent) {
            self.commit(change, None);
        }
    }

    /// Records a change to a path that git has named.
    pub fn change_at(&mut self, path: PathBuf, verb: Verb, extent: Extent) {
        let change = self.against_overlay(Change::new(Location::of(path), verb, extent));
        self.commit(change, None);
    }

    /// The same for a path that git found in a sweep of the work tree, so that the call does not name it.
    pub fn sweep(&mut self, path: PathBuf, verb: Verb, extent: Extent) {
        let change = self.against_overlay(Change::new(Location::of(path), verb, extent));
        self.commit(Change { is_swept: true, ..change }, None);
    }

    /// Records text written to a file: all of its new content or, with [`Verb::Edit`], an addition.
    pub fn write(&mut self, path: &Value, verb: Verb, text: &Value) {
        if super::streams::is_socket(path) {
            return self.expose(&text.taint, Sink::Network);
        }
        if path.starts_with("/dev/pts/") {
            return self.prompt(text);
        }
        for mut change in self.changes_to(path, verb, Extent::Itself) {
            change.verb = match verb {
                Verb::Overwrite if text.trim().is_empty() => Verb::Empty,
                Verb::Overwrite if text.taint.committed => Verb::Revert,
                // Text made from the file itself, as by `jq … a > b && mv b a`, is an edit of it.
                Verb::Overwrite if text.taint.comes_from(&change.at.path) => Verb::Edit,
                verb => verb,
            };
            (change.text, change.holds_secret) = (Some(text.shared()), text.taint.holds_secret());
            let earlier = self.overlay.take_text(&change.at.path);
            let mut content = match (verb, earlier, self.overlay.get(&change.at.path)) {
                (Verb::Edit, Some(earlier), _) => earlier,
                (Verb::Edit, None, Node { kind: Some(_), mirrors: Some(disk), .. }) => {
                    self.content_before_appending(&disk)
                }
                _ => Value::default(),
            };
            self.spend_on(text);
            content.push(text);
            self.commit(change, Some(content));
        }
    }

    fn content_before_appending(&self, disk: &Path) -> Value {
        if self.depth >= Depth::Contents
            && !workspace::is_secret(disk)
            && let Ok(text) = workspace::files::read_text(disk)
        {
            return text.into();
        }
        Value::from(format!("{HOLE}\n")).needing(Depth::Contents)
    }

    pub fn edit(&mut self, path: &Value, old: &str, new: &str) {
        for change in self.changes_to(path, Verb::Edit, Extent::Itself) {
            self.commit(Change { text: Some(String::from(new).into()), old_text: Some(old.into()), ..change }, None);
        }
    }

    pub fn make_directory(&mut self, path: &Value) {
        if !self.is_directory(path) {
            for change in self.changes_to(path, Verb::MakeDirectory, Extent::Itself) {
                let missing = change.at.path.ancestors().take_while(|above| self.overlay.get(above).kind.is_none());
                for directory in missing.take(64).collect::<Vec<_>>().into_iter().rev() {
                    self.overlay.set(directory, Node { kind: Some(FileKind::Directory), ..Node::default() });
                }
                self.emit(Kind::Change(Box::new(change)));
            }
        }
    }

    pub fn make_link(&mut self, path: &Value, target: &Value) {
        let target =
            self.place(&if target.starts_with('/') { target.clone() } else { path.directory_name().child(target) });
        if let Located::Local(at) = self.locate(path, Last::Keep) {
            let change = self.against_overlay(Change::new(at, Verb::Overwrite, Extent::Itself));
            self.overlay.set(&change.at.path, Node { kind: Some(FileKind::Link), link: target, ..Node::default() });
            self.emit(Kind::Change(Box::new(change)));
        }
    }

    /// Notes that git now has this file, so that deleting it later in the call loses nothing.
    pub fn mark_saved(&mut self, path: &Path) {
        let node = self.overlay.get(path);
        if self.is_sure() && node.kind == Some(FileKind::File) {
            self.overlay.set(path, Node { holds: None, ..node });
        }
    }

    /// The files that the call has put at or below `directory`, which a commit there could take in.
    pub fn files_made_in(&self, directory: &Path) -> Vec<PathBuf> {
        self.overlay
            .below(directory)
            .filter(|(_, node)| node.kind == Some(FileKind::File))
            .map(|(path, _)| path.into())
            .collect()
    }

    /// The changes that acting on `path` may make. What is not a change to a local file is recorded here and now.
    pub(super) fn changes_to(&mut self, path: &Value, verb: Verb, extent: Extent) -> Vec<Change> {
        self.want(path);
        if verb == Verb::Remove && self.in_file && self.depth > Depth::Patterns {
            self.remove_as_if_empty(path, &extent);
        }
        let destroys = matches!(verb, Verb::Remove | Verb::Empty);
        let is_read_only = |machine: &Self| {
            let mount = machine.host.as_ref().and_then(|host| host.mount_of(Path::new(&*machine.absolute(path))));
            mount.is_some_and(|mount| !mount.is_writable)
        };
        if path.is_empty() || is_read_only(self) || !self.spend(2) {
            return Vec::new();
        }
        let changes = match self.locate(path, if verb.deletes() { Last::Keep } else { Last::Follow }) {
            Located::Local(at) if self.is_device(&at.path, verb) => Vec::new(),
            // A glob that matched nothing is passed on as it stands. With sudo, it may match in a system directory.
            Located::Local(at)
                if verb.deletes()
                    && self.depth > Depth::Patterns
                    && path.contains(['*', '?'])
                    && self.overlay.get(&at.path).kind.is_none()
                    && !self.workspace.is_system(&at.path) =>
            {
                Vec::new()
            }
            Located::Local(at) => vec![Change::new(at, verb, extent)],
            Located::Within { .. } | Located::Unknown if self.in_file && self.depth > Depth::Patterns => Vec::new(),
            Located::Within { directory, start, rest } => {
                let possible =
                    |path| Change::new(Location { is_certain: false, ..Location::of(path) }, verb, extent.clone());
                let named = possible(directory.join(format!("{start}…{rest}")));
                let looks = destroys && self.depth > Depth::Patterns && self.depth >= path.taint.needs;
                let others = if looks { self.possible_targets(directory, &start) } else { Vec::new() };
                std::iter::once(named)
                    .chain(others.into_iter().map(|path| Change { extent: Extent::Tree, ..possible(path) }))
                    .collect()
            }
            Located::Remote(remote) => {
                self.change_remote(&remote, verb, &extent);
                Vec::new()
            }
            Located::Unknown => {
                if destroys
                    && verb.deletes()
                    && self
                        .host
                        .as_ref()
                        .is_none_or(|host| host.kind != HostKind::NewContainer || !host.mounts.is_empty())
                {
                    self.hazard(Hazard::UnknownTarget, self.absolute(path));
                }
                Vec::new()
            }
        };
        changes.into_iter().map(|change| self.against_overlay(change)).collect()
    }

    fn possible_targets(&mut self, directory: PathBuf, start: &str) -> Vec<PathBuf> {
        let Ok(entries) = self.disk.list(&directory) else { return vec![directory] };
        self.spend(entries.len());
        let named = entries.iter().filter(|entry| entry.name.as_encoded_bytes().starts_with(start.as_bytes()));
        named.map(|entry| directory.join(&entry.name)).collect()
    }

    pub(super) fn is_device(&mut self, path: &Path, verb: Verb) -> bool {
        if path.as_os_str() == "/proc/sysrq-trigger" {
            self.hazard(Hazard::Power, path);
        }
        // The kernel's settings look like files, and hold no work.
        let is_below = |top: &&str| path.as_os_str().as_encoded_bytes().starts_with(top.as_bytes());
        if !verb.deletes() && ["/proc/sys/", "/sys/"].iter().any(is_below) {
            return true;
        }
        let Some(name) =
            path.to_str().and_then(|path| path.strip_prefix("/dev/")).filter(|name| !name.starts_with("shm"))
        else {
            return false;
        };
        if DISKS.split(' ').any(|disk| name.starts_with(disk)) && verb != Verb::Permissions {
            self.hazard(Hazard::Disk, path);
        }
        true
    }

    /// Works out whose content is at stake, given what the call has already moved and deleted.
    pub(super) fn against_overlay(&self, change: Change) -> Change {
        let node = self.overlay.get(&change.at.path);
        let at_stake = node.holds.filter(|held| node.kind.is_some() && !self.absent.contains(held));
        let replaced = self.overlay.below(&change.at.path).filter(|(path, node)| node.holds.as_deref() != Some(path));
        let spared = replaced
            .filter_map(|(path, _)| Some(at_stake.as_ref()?.join(path.strip_prefix(&change.at.path).ok()?)))
            .collect();
        Change { at_stake, spared, is_new: node.kind.is_none() && change.at.is_certain, ..change }
    }

    pub(super) fn commit(&mut self, change: Change, content: Option<Value>) {
        let path = &change.at.path;
        self.spend(change.spared.len());
        if change.verb == Verb::Remove {
            // What was moved into a directory goes with it.
            let moved_in = self
                .overlay
                .below(path)
                .filter(|(inner, node)| node.kind.is_some() && node.holds.as_ref().is_some_and(|held| held != *inner));
            for (inner, node) in
                moved_in.map(|(inner, node)| (inner.to_path_buf(), node.holds.clone())).collect::<Vec<_>>()
            {
                self.emit(Kind::Change(Box::new(Change {
                    at_stake: node,
                    ..Change::new(Location::of(inner), Verb::Remove, Extent::Tree)
                })));
            }
        }
        if change.verb == Verb::Remove {
            let unstaged = self.memory.unstaged.extract_if(.., |file| file.starts_with(path));
            for file in unstaged.collect::<Vec<_>>() {
                self.emit(Kind::Change(Box::new(Change::new(Location::of(file), Verb::Discard, Extent::Itself))));
            }
        }
        let old = if change.verb.deletes() { Node::default() } else { self.overlay.get(path) };
        let is_file = old.kind != Some(FileKind::Directory);
        let keeps = matches!(change.verb, Verb::Edit | Verb::Create) || !self.is_sure();
        let node = match (change.verb, content) {
            _ if !change.at.is_certain => None,
            (verb, _) if verb.deletes() => self.is_sure().then(Node::default),
            (Verb::Permissions | Verb::Discard, _) => None,
            (_, None) if keeps && old.kind.is_some() => None,
            (_, text) => is_file.then(|| Node {
                kind: Some(FileKind::File),
                // An overwritten file may itself be passed as the session's own, so its content stays at stake.
                holds: old.kind.and(old.holds),
                mirrors: if keeps { old.kind.and(old.mirrors) } else { None },
                text: Some(text.unwrap_or_else(Value::unknown)),
                link: None,
            }),
        };
        if let Some(node) = node {
            self.overlay.set(path, node);
        }
        self.emit(Kind::Change(Box::new(change)));
    }
}
