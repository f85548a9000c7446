//! The files that keep the guard switched on: allowit's own, and those that each harness's profile names.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::{FOLDER, Policy};
use crate::dirs::{absolute_variable, path_folders};
use crate::effects::{Change, Extent, Verb};
use crate::profile::Profile;
use crate::store::PRIVATE;
use crate::text::listed;
use crate::workspace::{Workspace, is_within};

pub struct Guarded<'a> {
    policy: &'a Policy<'a>,
    workspace: &'a Workspace,
    state: OnceCell<PathBuf>,
    binary: OnceCell<PathBuf>,
    places: OnceCell<Vec<PathBuf>>,
    /// The user's settings files: each one's name, its path in its folder, and its harness.
    linkable: OnceCell<Vec<(&'static str, &'static str, &'static Profile)>>,
}

/// Whether a change to a directory removes or replaces what is below it.
fn sweeps(change: &Change) -> bool {
    change.at.is_certain
        && (change.verb.deletes() || matches!(change.extent, Extent::Like(_)) || change.verb == Verb::Overwrite)
}

/// Whether a change is to `place`, to something in it, or to a directory that takes it along.
fn reaches(change: &Change, place: &Path) -> bool {
    let exists = |below: &Path| {
        if let Extent::Like(source) = &change.extent { source.join(below) } else { place.into() }.exists()
    };
    is_within(&change.at.path, place)
        || (sweeps(change)
            && is_within(place, &change.at.path)
            && place.strip_prefix(&change.at.path).is_ok_and(exists))
}

impl<'a> Guarded<'a> {
    pub fn new(policy: &'a Policy, workspace: &'a Workspace) -> Self {
        let (state, binary, places, linkable) = Default::default();
        Self { policy, workspace, state, binary, places, linkable }
    }

    fn state(&self) -> &Path {
        self.state.get_or_init(|| self.workspace.real(&self.workspace.dirs.state))
    }

    pub fn is_own(&self, change: &Change) -> bool {
        let binary = self.binary.get_or_init(|| std::env::current_exe().unwrap_or_else(|_| self.state().into()));
        // A project's hook finds the binary by name, so another of that name on the path would replace it.
        let is_on_path =
            || path_folders().iter().any(|folder| Some(&*self.workspace.real(folder)) == change.at.path.parent());
        reaches(change, self.state())
            || reaches(change, binary)
            || (change.at.path.ends_with("allowit") && is_on_path())
    }

    pub fn is_own_secret(&self, path: &Path) -> bool {
        if !is_within(path, self.state()) && !is_within(self.state(), path) && !path.ends_with("…") {
            return false;
        }
        let private = self.state().join(PRIVATE);
        // A search of a directory around them reads them too, unless it is as wide as the home.
        let around = if path.ends_with("…") { path.parent().unwrap_or(path) } else { path };
        path.starts_with(&private)
            || (private.starts_with(around) && !self.workspace.home().starts_with(around) && private.exists())
    }

    pub fn is_configuration(&self, change: &Change) -> bool {
        if change.verb == Verb::MakeDirectory
            || matches!(change.extent, Extent::Typed(_)) && !change.at.path.iter().any(|name| name == FOLDER)
        {
            return false;
        }
        let is_named =
            change.at.spellings().any(|path| self.is_named(path, change) && !self.workspace.is_scratch(path));
        is_named
            || self.places().iter().any(|place| reaches(change, place))
            || self.is_linked_from_home(&change.at.path)
    }

    /// The guarded paths that are not known by their names alone.
    fn places(&self) -> &[PathBuf] {
        self.places.get_or_init(|| {
            let dirs = &self.workspace.dirs;
            let mut places = vec![self.workspace.real(&dirs.config), self.workspace.real(&dirs.organisation())];
            places.extend(
                self.policy
                    .layers
                    .iter()
                    .filter(|layer| self.policy.started_under(layer))
                    .flat_map(|layer| layer.files.clone()),
            );
            for profile in &self.workspace.profiles {
                places.extend(profile.managed_folders(dirs).map(|folder| self.workspace.real(&folder)));
                let overrides = profile.overrides.split_ascii_whitespace().filter_map(absolute_variable);
                for place in overrides.chain(profile.moved_folder()) {
                    let inside = profile.user.guarded().map(|name| place.join(name));
                    let paths = if place.extension().is_some() && !place.is_dir() {
                        vec![place.clone()]
                    } else {
                        inside.collect()
                    };
                    places.extend(paths.iter().map(|path| self.workspace.real(path)));
                }
            }
            places
        })
    }

    /// People keep their settings in a repository of dotfiles, and link to them.
    fn is_linked_from_home(&self, path: &Path) -> bool {
        let files = self.linkable.get_or_init(|| {
            let files_of = |&profile: &&'static Profile| {
                let files = profile.user.guarded().chain([profile.user.hook]).filter(|file| file.contains('.'));
                files.map(move |file| (file.rsplit('/').next().unwrap_or(file), file, profile))
            };
            self.workspace.profiles.iter().flat_map(files_of).collect()
        });
        let mut alike =
            files.iter().filter(|(name, ..)| path.as_os_str().as_encoded_bytes().ends_with(name.as_bytes()));
        alike.any(|(_, file, profile)| self.workspace.real(&profile.folder(&self.workspace.dirs).join(file)) == path)
    }

    /// Names are compared without case: where case matters, nothing else is spelled so nearly the same.
    fn is_named(&self, path: &Path, change: &Change) -> bool {
        let text = path.to_string_lossy().to_ascii_lowercase();
        let (mut names, mut parent) = (text.split('/').peekable(), "");
        while let Some(name) = names.next() {
            let mut guarded = self.guarded_in(parent, name).peekable();
            let is_guarded = match names.peek() {
                _ if name == FOLDER => true,
                Some(inside) => guarded.any(|entry| entry.eq_ignore_ascii_case(inside)),
                None if guarded.peek().is_some() && change.verb == Verb::Overwrite => true,
                None => {
                    guarded.any(|entry| reaches(change, &change.at.path.join(entry)))
                        || self.workspace.profiles.iter().any(|profile| listed(profile.anywhere, name))
                }
            };
            if is_guarded {
                return true;
            }
            parent = name;
        }
        false
    }

    /// What is guarded in a folder of this name, if it is a harness's.
    fn guarded_in(&self, parent: &str, name: &str) -> impl Iterator<Item = &'static str> {
        let settings = self.workspace.profiles.iter().flat_map(move |profile| {
            let user = profile.is_usual_folder(parent, name).then_some(&profile.user);
            user.into_iter().chain((profile.project_folder == name).then_some(&profile.project))
        });
        settings.flat_map(|settings| settings.guarded())
    }
}
