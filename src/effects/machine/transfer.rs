//! Copying and moving: what lands where, and whose content is then at stake.

use super::Machine;
use super::locate::Located;
use super::overlay::Node;
use crate::effects::value::Value;
use crate::effects::{Change, Extent, Kind, Verb};
use crate::workspace::Last;
use crate::workspace::files::FileKind;

impl Machine<'_> {
    /// Records that `to` gets what is at `from`. With `verb` [`Verb::Create`], nothing there is overwritten.
    pub fn transfer(&mut self, from: &Value, to: &Value, verb: Verb, is_move: bool) {
        let last = if is_move { Last::Keep } else { Last::Follow };
        let (Located::Local(source), Located::Local(at)) = (self.locate(from, last), self.locate(to, last)) else {
            self.want(from);
            let held = self.node(from, last).and_then(|node| node.holds).filter(|_| is_move && !to.is_known());
            self.moved_to_unknown.extend(held.map(|held| (self.absolute(to), held)));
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
        let extent = node.mirrors.clone().filter(|_| is_tree).map_or(Extent::Itself, Extent::Like);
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
            copy_of: node.mirrors.clone().filter(|_| node.text.is_none()),
            holds_secret: node.text.as_ref().is_some_and(|text| text.taint.holds_secret())
                || node.mirrors.as_ref().is_some_and(|disk| self.is_secret(disk)),
            ..self.against_overlay(Change::new(at, verb, extent))
        };
        let lands = old.kind.is_none() || (!is_tree && verb != Verb::Create);
        if lands && source.path != change.at.path && self.spend(self.overlay.below(&source.path).count()) {
            self.overlay.transfer(&source.path, &change.at.path, !is_move);
            if verb == Verb::Edit || !self.is_sure() {
                let landed = self.overlay.get(&change.at.path);
                self.overlay.set(
                    &change.at.path,
                    Node { holds: old.holds.filter(|_| old.kind.is_some()).or(landed.holds.clone()), ..landed },
                );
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
