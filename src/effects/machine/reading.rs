//! Reading files: what is recorded, and what is known of their content.

use std::path::Path;
use std::rc::Rc;

use super::Machine;
use super::disk::text_at;
use super::locate::Located;
use crate::effects::detail::Depth;
use crate::effects::value::{Source, Value};
use crate::effects::{Kind, Location, Search};
use crate::workspace::{self, Last};

impl Machine<'_> {
    pub(super) fn is_secret(&self, disk: &Path) -> bool {
        workspace::is_secret(disk) || self.workspace.history.holds_copied_secret(disk, self.workspace)
    }

    /// The content of `files`, or standard input if there are none.
    pub fn content(&mut self, files: &[Value]) -> Value {
        if files.is_empty() { self.input().unwrap_or_else(Value::unknown) } else { self.read_all(files) }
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
        if path.taint.needs_rounds.any() {
            self.note_unlisted_reads();
        }
        match self.locate(path, Last::Follow) {
            Located::Local(at) => {
                self.emit(Kind::Read(at.clone()));
                self.content_at(at)
            }
            Located::Within { directory, start, rest } => {
                // Elsewhere, a listing could mean walking the whole disk for the sake of a read.
                if directory.starts_with(self.workspace.project()) || workspace::is_secret_directory(&directory) {
                    self.want(path);
                }
                let at = Location::of(directory.join(format!("{start}…{rest}")));
                self.emit(Kind::Read(Location { is_certain: false, ..at }));
                Value::unknown()
            }
            Located::Remote(path) if workspace::has_secret_name(&path) => {
                let host = self.host.as_ref().map_or_default(|host| host.name.as_str());
                Value::from_source(Source::RemoteSecret(format!("{} on {host}", path.display())))
            }
            Located::Remote(_) | Located::Unknown => Value::unknown(),
        }
    }

    /// A local file's content, with no read recorded.
    pub fn peek(&self, path: &Value) -> Value {
        if let Located::Local(at) = self.locate(path, Last::Follow) { self.content_at(at) } else { Value::unknown() }
    }

    fn content_at(&self, at: Location) -> Value {
        let node = self.overlay.get(&at.path);
        let is_secret = |disk: &Path| self.is_secret(disk) || at.alias.as_deref().is_some_and(workspace::is_secret);
        match (node.kind.and(node.mirrors), node.text) {
            (Some(disk), _) if is_secret(&disk) => Value::from_source(Source::Secret(Location { path: disk, ..at })),
            (_, Some(text)) => text,
            (Some(disk), None) => {
                let mut content = Value::from_source(Source::Plain(Location::of(disk.clone())));
                if self.depth < Depth::Contents {
                    return content.needing(Depth::Contents);
                }
                match text_at(&disk) {
                    Ok(text) => return content.with(text),
                    Err(_) => content.taint.is_unreadable = !disk.is_dir(),
                }
                content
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

    /// Records a search that prints lines from the files below a directory.
    pub fn search(&mut self, directory: &Value, search: &Rc<Search>) {
        if let Some(disk) = self.on_disk(directory).filter(|disk| disk.is_dir()) {
            self.print(Value::from_source(Source::Found(Location::of(disk), Rc::clone(search))));
        }
    }
}
