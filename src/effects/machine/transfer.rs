//! Copying and moving: what lands where, and whose content is then at stake.

use std::path::Path;

use super::locate::Located;
use super::overlay::Node;
use super::{Machine, glob};
use crate::effects::detail::Depth;
use crate::effects::value::Value;
use crate::effects::{Change, Extent, Hazard, Kind, Verb};
use crate::workspace::files::FileKind;
use crate::workspace::{Last, has_cache_name};

/// Stands for the random part of a temporary name.
pub const TEMPORARY: &str = "tmp.XXXXXX";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Copy,
    Move,
}

impl Machine<'_> {
    /// Makes a new file or directory, with a name that stands for the random one.
    pub fn temporary(&mut self, directory: Option<Value>, kind: FileKind) -> Value {
        let directory = directory.or_else(|| self.variable("TMPDIR")).unwrap_or_else(|| "/tmp".into());
        let path = directory.child(&format!("{TEMPORARY}{}", self.effects.list.len()));
        if kind == FileKind::Directory {
            self.make_directory(&path)
        } else {
            self.write(&path, Verb::Create, &Value::default())
        }
        path
    }

    pub fn move_to(&mut self, from: &Value, to: &Value) {
        let to = if self.is_directory(to) { to.child(from.base_name()) } else { to.clone() };
        self.transfer(from, &to, Verb::Overwrite, Transfer::Move);
    }

    pub fn copy_to(&mut self, from: &Value, to: &Value) {
        let into = self.is_directory(to) && !self.is_directory(from);
        self.copy(from, &if into { to.child(from.base_name()) } else { to.clone() }, Verb::Overwrite, &[]);
    }

    /// Copies a file, or merges one directory into another, less the names that match `excluded`.
    pub fn copy(&mut self, from: &Value, to: &Value, verb: Verb, excluded: &[&str]) {
        // Each side is looked up several times, and that costs more the longer its path is.
        if !self.spend(8 + (from.len() + to.len()) / 16) {
            return;
        }
        self.read(from);
        let (source, target) = (self.place(from), self.place(to));
        if source.is_some() && source == target {
            return;
        }
        // Nothing in a cache can be lost, so it is not worth going through file by file.
        if !has_cache_name(to.base_name().as_ref())
            && self.is_directory(from)
            && self.is_directory(to)
            && self.depth > Depth::Patterns
            && let Ok(entries) = self.entries(from)
        {
            for (name, kind) in entries {
                if kind != FileKind::Link && !excluded.iter().any(|pattern| glob::matches(pattern, &name)) {
                    self.nested(|machine| machine.copy(&from.child(&name), &to.child(&name), verb, excluded));
                }
            }
            return;
        }
        self.transfer(from, to, verb, Transfer::Copy);
    }

    /// Outside the project nothing is copied beforehand, so a rename that may land on another file is a loss.
    fn may_rename_over(&self, from: &Value, to: &Value) -> bool {
        let is_unkept = |path: &Path| !path.starts_with(self.workspace.project()) && !self.workspace.is_scratch(path);
        let (Some(source), Some(FileKind::File)) = (self.place(from), self.kind(from)) else { return false };
        let stem = source.file_stem().unwrap_or_default().to_string_lossy();
        match self.locate(to, Last::Keep) {
            _ if self.in_file || to.base_name().contains(&*stem) => false,
            Located::Within { directory, start, .. } => is_unkept(&directory) && (self.loops > 0 || start.is_empty()),
            Located::Unknown => is_unkept(&source),
            Located::Local(_) | Located::Remote(_) => false,
        }
    }

    /// Records that `to` gets what is at `from`. With `verb` [`Verb::Create`], nothing there is overwritten.
    pub fn transfer(&mut self, from: &Value, to: &Value, verb: Verb, transfer: Transfer) {
        let is_move = transfer == Transfer::Move;
        let last = if is_move { Last::Keep } else { Last::Follow };
        let (Located::Local(source), Located::Local(at)) = (self.locate(from, last), self.locate(to, last)) else {
            self.want(from);
            if is_move && !to.is_known() {
                let held = self.node(from, last).and_then(|node| node.holds);
                self.moved_to_unknown.extend(held.map(|held| (self.absolute(to), held)));
                if verb == Verb::Overwrite && self.may_rename_over(from, to) {
                    self.hazard(Hazard::UnknownTarget, format!("whatever is at {}", to.shown()));
                }
            }
            let moved_from = match self.locate(from, last) {
                Located::Local(source) if is_move => Some(source.path),
                Located::Within { directory, start, rest } if is_move => {
                    Some(directory.join(format!("{start}…{rest}")))
                }
                _ => None,
            };
            for change in self.changes_to(to, verb, Extent::Itself) {
                self.commit(Change { moved_from: moved_from.clone(), ..change }, None);
            }
            return if is_move {
                self.change(from, Verb::MoveAway, Extent::Tree)
            };
        };
        if at.path.starts_with("/dev") && !at.path.starts_with("/dev/shm") {
            let content = self.read(from);
            if is_move {
                self.change(from, Verb::Remove, Extent::Tree)
            } else {
                self.print_to_device(to, content)
            }
            return;
        }
        let (node, old) = (self.overlay.get(&source.path), self.overlay.get(&at.path));
        let is_tree = node.kind == Some(FileKind::Directory);
        let is_edit = node.mirrors.as_ref() == Some(&at.path)
            || node.text.as_ref().is_some_and(|text| text.taint.comes_from(&at.path));
        let extent = if is_tree { node.mirrors.clone().map_or(Extent::Itself, Extent::Like) } else { Extent::Itself };
        let verb = if is_tree {
            Verb::Create
        } else if is_edit {
            Verb::Edit
        } else {
            verb
        };
        let change = Change {
            moved_from: is_move.then(|| node.holds.clone().unwrap_or_else(|| source.path.clone())),
            text: node.text.as_ref().map(Value::shared),
            copy_of: if node.text.is_none() { node.mirrors.clone() } else { None },
            holds_secret: node.text.as_ref().is_some_and(|text| text.taint.holds_secret())
                || node.mirrors.as_ref().is_some_and(|disk| self.is_secret(disk)),
            ..self.against_overlay(Change::new(at, verb, extent))
        };
        let lands = old.kind.is_none() || (!is_tree && verb != Verb::Create);
        if lands && source.path != change.at.path && self.spend(self.overlay.below(&source.path).count()) {
            self.overlay.transfer(&source.path, &change.at.path, !is_move);
            if verb == Verb::Edit || !self.is_sure() {
                let landed = self.overlay.get(&change.at.path);
                self.overlay
                    .set(&change.at.path, Node { holds: old.kind.and(old.holds).or(landed.holds.clone()), ..landed });
            }
        }
        let moves = is_move && source.path != change.at.path;
        self.emit(Kind::Change(Box::new(change)));
        if moves {
            let away = Change::new(source, Verb::MoveAway, Extent::Tree);
            if lands { self.commit(away, None) } else { self.emit(Kind::Change(Box::new(away))) }
        }
    }

    fn print_to_device(&mut self, device: &Value, content: Value) {
        if crate::text::listed("/dev/stdout /dev/stderr /dev/tty", device) {
            self.print(content)
        } else {
            self.write(device, Verb::Overwrite, &content)
        }
    }
}
