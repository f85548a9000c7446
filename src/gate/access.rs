//! A command's effects as the accesses of a standing grant: levelled, and the same in every checkout.

use std::collections::BTreeMap;
use std::path::Path;

use super::shown::Shown;
use crate::call::Call;
use crate::consent::grants::{Access, Grant, Level};
use crate::effects::{self, Effect, Effects, Hazard, Kind, Verb};
use crate::mask;
use crate::shell::{self, Form};
use crate::text::command_line;
use crate::workspace::{Workspace, has_secret_name};

/// A path with nothing of this checkout's location in it.
fn relative(path: &Path, root: &Path, workspace: &Workspace) -> String {
    let temp = workspace.real(&std::env::temp_dir());
    let places = [(root, ""), (workspace.home(), "~"), (&temp, "$TMPDIR")];
    let inside =
        places.into_iter().find_map(|(place, name)| Some(Path::new(name).join(path.strip_prefix(place).ok()?)));
    let shown = inside.as_deref().unwrap_or(path).to_string_lossy().into_owned();
    if shown.is_empty() { ".".into() } else { shown }
}

fn portable(text: &str, root: &Path, workspace: &Workspace) -> String {
    let places = [(root, "$ROOT"), (workspace.home(), "~")].into_iter().filter(|(place, _)| place.parent().is_some());
    places.fold(text.into(), |text: String, (place, name)| text.replace(&*place.to_string_lossy(), name))
}

/// A command and its directory, which are how its grant is found.
pub struct Identity {
    line: String,
    directory: String,
}

impl Identity {
    pub fn of(command: &str, call: &Call, root: &Path, workspace: &Workspace) -> Self {
        let directory = relative(&workspace.real(&call.cwd), root, workspace);
        Self { line: portable(&plainly_quoted(command), root, workspace), directory }
    }

    fn digest(&self) -> String {
        format!(" #{:.16}", crate::digest::of(&self.line))
    }

    /// The file goes into git, so a secret in the command stays out of it. Its digest still binds the grant.
    fn command(&self) -> String {
        let masked = mask::shell(&self.line);
        if masked == self.line { masked } else { masked + &self.digest() }
    }

    pub fn is_of(&self, grant: &Grant) -> bool {
        let is_masked_form =
            || grant.command.strip_suffix(&self.digest()).is_some_and(|masked| mask::may_be_same(masked, &self.line));
        grant.directory == self.directory && (grant.command == self.line || is_masked_form())
    }
}

/// The command with quoting that changes nothing evened out.
fn plainly_quoted(command: &str) -> String {
    let is_plain = |word: &shell::Word| {
        !word
            .parts
            .iter()
            .any(|part| matches!(part, shell::Part::Bare(text) if text.contains(['*', '?', '[', '{', '~'])))
    };
    let words = shell::parse(command).ok().and_then(|list| match &list[..] {
        [chain] if chain.rest.is_empty() && !chain.background => match &chain.first.commands[..] {
            [shell::Command { form: Form::Simple { assignments, words }, redirects, .. }]
                if assignments.is_empty() && redirects.is_empty() =>
            {
                words.iter().map(|word| word.literal().filter(|_| is_plain(word))).collect::<Option<Vec<_>>>()
            }
            _ => None,
        },
        _ => None,
    });
    words.map_or_else(|| command.trim().into(), |words| command_line(words.iter().map(String::as_str)))
}

fn access(effect: &Effect, shown: &Shown, root: &Path, workspace: &Workspace) -> Option<Access> {
    let path = effect.location().map_or_default(|at| relative(&at.path, root, workspace));
    let (level, access) = match &effect.kind {
        Kind::Run(run) if !run.is_transparent() => (Level::Medium, format!("run {}", run.program())),
        Kind::Read(at) if has_secret_name(&at.path) => (Level::High, format!("read {path}")),
        Kind::Read(_) | Kind::Search(..) => (Level::Low, format!("read {path}")),
        Kind::Expose(_, sink) => (Level::High, format!("{} {path}", sink.label())),
        // Whether a directory has to be made depends on the checkout.
        Kind::Change(change) if change.verb == Verb::MakeDirectory => return None,
        Kind::Change(change) if change.verb.deletes() || change.verb == Verb::Discard => {
            (Level::High, format!("delete {path}"))
        }
        Kind::Change(_) => (Level::Medium, format!("write {path}")),
        Kind::Hazard(Hazard::Prompt, _) | Kind::Run(_) | Kind::Tool | Kind::Push(_) => return None,
        Kind::Hazard(hazard, subject) => {
            let level = if *hazard == Hazard::ContainerEscape { Level::Critical } else { Level::High };
            (level, format!("{} {}", hazard.label(), shown.subject(&portable(subject, root, workspace))))
        }
    };
    Some(Access { access, level })
}

/// The grant that would cover the call as it stands, and where each of its accesses comes from.
pub fn needed(
    command: &str,
    call: &Call,
    effects: &Effects,
    root: &Path,
    workspace: &Workspace,
) -> (Grant, BTreeMap<Access, Option<String>>) {
    let show = |path: &Path| relative(path, root, workspace);
    let patterns = effects::as_patterns(call, workspace);
    let shown = Shown::of(call, &patterns, &[]);
    let origins: BTreeMap<_, _> = patterns
        .list
        .iter()
        .rev()
        .filter_map(|effect| Some((access(effect, &shown, root, workspace)?, effect.origin.describe(show))))
        .collect();
    let identity = Identity::of(command, call, root, workspace);
    let scripts = effects.followed.iter().map(|(path, digest)| (show(path), digest.clone())).collect();
    let grant = Grant {
        command: identity.command(),
        directory: identity.directory,
        key: String::new(),
        scripts,
        images: effects.images.iter().cloned().collect(),
        accesses: origins.keys().cloned().collect(),
    };
    (grant.with_key(), origins)
}
