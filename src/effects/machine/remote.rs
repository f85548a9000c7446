//! Other machines and containers, and what changing a file there comes to.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Machine;
use super::scope::Scope;
use crate::effects::stage::Stage;
use crate::effects::value::Value;
use crate::effects::{Extent, Hazard, Verb};
use crate::workspace;

/// Stands for a home whose real place is not known.
const REMOTE_HOME: &str = "/home/user";

pub struct Host {
    pub name: String,
    pub kind: HostKind,
    pub stage: Option<Stage>,
    pub mounts: Vec<Mount>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HostKind {
    /// Another machine, or a device.
    Machine,
    Pod,
    /// A container on this machine.
    Container,
    /// A new container, whose own files are worth nothing.
    NewContainer,
}

pub struct Mount {
    pub inside: PathBuf,
    /// `None` for a named volume.
    pub outside: Option<PathBuf>,
    pub is_writable: bool,
}

impl Host {
    pub fn new(name: &Value, kind: HostKind) -> Self {
        let stage = name.with(name.rsplit('@').next().unwrap_or_default()).stage();
        // An image's name says nothing of the databases that its container reaches.
        let stage = if kind == HostKind::NewContainer { None } else { stage };
        Self { name: name.shown().into(), kind, stage, mounts: Vec::new() }
    }

    pub fn mount_of(&self, path: &Path) -> Option<&Mount> {
        let around = self.mounts.iter().filter(|mount| path.starts_with(&mount.inside));
        around.max_by_key(|mount| mount.inside.as_os_str().len())
    }
}

impl Machine<'_> {
    /// Runs `work` on another machine, with none of this shell's variables.
    pub fn on_host(&mut self, host: Host, work: impl FnOnce(&mut Self)) {
        let directory = if host.kind == HostKind::Machine { REMOTE_HOME } else { "/workdir" };
        let outer = self.host.replace(Rc::new(host));
        self.subshell(|machine| {
            machine.scope = Scope { cwd: directory.into(), ..Scope::default() };
            machine.set_variable("HOME", REMOTE_HOME.into());
            work(machine);
        });
        self.host = outer;
    }

    pub fn is_on(&self, kind: HostKind) -> bool {
        self.host.as_ref().is_some_and(|host| host.kind == kind)
    }

    pub(super) fn change_remote(&mut self, path: &Path, verb: Verb, extent: &Extent) {
        let Some(host) = self.host.clone() else { return };
        let whole = if path.ends_with("*") { path.parent().unwrap_or(path) } else { path };
        let is_sweeping = *extent == Extent::Tree || whole != path;
        if verb == Verb::Remove && host.mount_of(path).is_some() {
            return self.hazard(Hazard::Volume, path);
        }
        if host.kind == HostKind::NewContainer || self.is_device(path, verb) {
            return;
        }
        let is_elsewhere = host.kind != HostKind::Container;
        if is_sweeping && matches!(verb, Verb::Remove | Verb::Permissions) && workspace::is_system_path(whole) {
            self.hazard(Hazard::RemoteSystem, path);
        } else if is_elsewhere && is_sweeping && verb == Verb::Remove && !workspace::has_disposable_name(whole) {
            self.hazard(Hazard::RemoteFiles, path);
        } else if is_elsewhere && verb != Verb::Permissions && workspace::controls_access(path) {
            self.hazard(Hazard::Access, path);
        }
    }
}
