//! What is copied and noted just before a call that may write.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::background::{self, Job};
use super::blobs::LARGE;
use super::calls::{Agent, Call, Naming, TICK};
use super::journal::{Doom, Line, MAX_WATCHED, Recent, Sighting, Standing};
use super::keeper::{Gap, Keeper, MAX_FILE_BYTES, MAX_LOSS_BYTES, MAX_LOSS_FILES};
use super::record::Worth;
use super::version::{Name, Stamp, Time, Version};
use super::{Copies, marks};
use crate::consent::{Caller, RequestId};
use crate::effects::{Change, Effects, Extent, Kind, Verb};
use crate::policy::{AtRisk, Policy};
use crate::text::{listed, shortened};
use crate::workspace::files::{FileKind, Visit};
use crate::workspace::{self, Own, Repository, Workspace};

/// Past this many, a call's paths are left to its span.
const MAX_NAMES: usize = 2000;
const MAX_ACTION: usize = 200;
/// Ignored directories with these names pass as output, though people also keep things in them.
const DOUBTFUL_OUTPUT: &str = "tmp temp out public logs";
const MAX_OUTPUT_BYTES: u64 = 16 << 20;
const MAX_OUTPUT_FILES: usize = 2000;
/// Well inside the hook's deadline.
const PATIENCE: Duration = Duration::from_secs(3);
/// A longer journal is folded, so that hooks stay quick.
const MAX_ADDED_LINES: usize = 80;

/// A call whose copies have been made, and that is not yet on record.
pub struct Prepared<'a> {
    copies: &'a Copies<'a>,
    effects: &'a Effects,
    call: Call,
    sightings: Vec<Sighting>,
    /// What it names that is not yet watched.
    unwatched: BTreeSet<Name>,
    keeper: Option<Keeper<'a>>,
    is_long: bool,
    /// Why a file that the call would destroy has no copy.
    pub gap: Option<Gap>,
    /// The same for one of the session's own, which may go unasked only with a copy.
    pub own_gap: Option<Gap>,
    /// What `status` should say of the copies that failed.
    trouble: Option<String>,
}

struct Wanted {
    stamp: Stamp,
    standing: Standing,
    /// `Some` for a predicted loss.
    own: Option<Option<Own>>,
}

fn shredded(effects: &Effects) -> BTreeSet<&Path> {
    let changes = effects.list.iter().filter(|effect| matches!(effect.kind, Kind::Change(_)));
    let shredding = changes.filter(|effect| effect.origin.commands().any(|run| run.program() == "shred"));
    shredding.filter_map(|effect| Some(&*effect.location()?.path)).collect()
}

fn namings(change: &Change, workspace: &Workspace) -> Vec<(Name, Naming)> {
    let path = &*change.at.path;
    let is_moved = change.moved_from.as_deref().is_some_and(|source| workspace.kind(source).is_some());
    // The highest missing directory is made along with the file.
    let highest = path.ancestors().take_while(|path| workspace.kind(path).is_none()).last();
    match (change.verb, highest) {
        (Verb::MoveAway, _) => vec![(path.into(), Naming::MovesAway)],
        _ if is_moved => vec![(path.into(), Naming::MovesHere)],
        (verb, Some(_)) if verb.deletes() => Vec::new(),
        (_, Some(highest)) => vec![(highest.into(), Naming::Makes), (path.into(), Naming::Makes)],
        _ if change.is_new && change.verb != Verb::Permissions => vec![(path.into(), Naming::Makes)],
        _ => vec![(path.into(), Naming::Writes)],
    }
}

/// Whether all that the call writes to files with a secret's name comes from its own text, or from git.
fn is_literal(effects: &Effects, workspace: &Workspace) -> bool {
    let written: BTreeSet<_> = effects.changes().map(|change| &*change.at.path).collect();
    let reads =
        effects.list.iter().filter_map(|effect| if let Kind::Read(at) = &effect.kind { Some(&*at.path) } else { None });
    let mut sources = reads.chain(effects.changes().filter_map(|change| change.copy_of.as_deref()));
    let is_public = |source: &Path| !workspace::is_secret(source) && workspace.git.matches_head(source);
    written.iter().any(|path| workspace::has_secret_name(path))
        && effects.is_spelled_out()
        && sources.all(|source| (written.len() == 1 && written.contains(source)) || is_public(source))
}

impl<'a> Copies<'a> {
    /// Makes the copies that a call which may write needs.
    pub fn prepare(
        &'a self,
        effects: &'a Effects,
        at_risk: &[AtRisk],
        caller: &Caller,
        policy: &'a Policy,
    ) -> Prepared<'a> {
        let is_named = |change: &&Change| change.at.is_certain && !matches!(change.extent, Extent::Typed(_));
        let mut all = effects.changes().filter(is_named).filter(|change| !self.workspace.is_scratch(&change.at.path));
        let named: Vec<_> = all.by_ref().take(MAX_NAMES).collect();
        let mut names: Vec<_> = named.iter().flat_map(|change| namings(change, self.workspace)).collect();
        names.extend(effects.unstashed.iter().take(MAX_NAMES).map(|file| (file.as_path().into(), Naming::MovesHere)));
        names.dedup();
        let agent = Agent::from(caller);
        let recent = self.after_scan(&agent);
        let turn = recent.turns.get(&agent.session).copied().unwrap_or_else(Time::now);
        let has_span = effects.may_write_more() || all.next().is_some();
        let call = Call {
            is_literal: !has_span && is_literal(effects, self.workspace),
            follows_scan: recent.scan.at >= turn,
            remedies: effects.remedies.clone(),
            turn,
            agent,
            names,
            has_span,
            ..Call::default()
        };
        let (mut wanted, sightings) = self.changed(&recent, named.into_iter());
        wanted.extend(self.doubtful_output(effects));
        let mut own_gap = at_risk.get(MAX_LOSS_FILES).map(|_| Gap::TooLarge);
        for AtRisk { path, own } in at_risk.iter().take(MAX_LOSS_FILES) {
            for (path, stamp) in self.parts(path).into_iter().flatten().take(MAX_LOSS_FILES) {
                wanted.insert(path, Wanted { stamp, standing: Standing::Unsaved, own: Some(own.clone()) });
            }
        }
        own_gap.take_if(|_| !at_risk.iter().any(|file| file.own == Some(Own::Made)));
        let shredded = shredded(effects);
        wanted.retain(|path, _| !shredded.contains(&**path));
        let names = call.names.iter().map(|(path, _)| path);
        let unwatched = names.filter(|path| !recent.watched.contains_key(*path)).take(MAX_WATCHED).cloned().collect();
        let is_long = recent.added > MAX_ADDED_LINES;
        let mut prepared = Prepared {
            copies: self,
            effects,
            call,
            sightings,
            unwatched,
            keeper: None,
            is_long,
            gap: None,
            own_gap,
            trouble: None,
        };
        prepared.keep(wanted, policy);
        prepared
    }

    /// The watched and the named files that are not as they were last seen, and the watched ones that have gone.
    fn changed<'c>(
        &self,
        recent: &Recent,
        named: impl Iterator<Item = &'c Change>,
    ) -> (BTreeMap<PathBuf, Wanted>, Vec<Sighting>) {
        let (mut wanted, mut gone) = (BTreeMap::new(), Vec::new());
        let named: Vec<_> = named.filter(|change| !change.verb.deletes() || change.verb == Verb::MoveAway).collect();
        let named =
            named.iter().map(|change| (&*change.at.path, recent.watched.get(&*change.at.path).copied().flatten()));
        for (path, last) in recent.latest().into_iter().chain(named) {
            match Stamp::at(path) {
                stamp if stamp == last => {}
                None => gone.push(Sighting::gone(path, recent.last_look())),
                Some(stamp) => {
                    let is_as_scanned = stamp.changed.plus(TICK) < recent.scan.at
                        && recent.scan.covers(path)
                        && !workspace::has_secret_name(path);
                    let standing = if is_as_scanned { Standing::AsScanned } else { Standing::Unsaved };
                    wanted.insert(path.into(), Wanted { stamp, standing, own: None });
                }
            }
        }
        (wanted, gone)
    }

    fn doubtful_output(&self, effects: &Effects) -> Vec<(PathBuf, Wanted)> {
        let is_doubtful = |path: &Path| {
            let top = Repository::containing(path).map_or_else(|| self.workspace.project().into(), |found| found.root);
            let mut names = path.strip_prefix(top).into_iter().flatten();
            names.any(|name| listed(DOUBTFUL_OUTPUT, &name.to_string_lossy()))
        };
        let removed = effects.changes().filter(|change| matches!(change.verb, Verb::Remove | Verb::Clean));
        let places = removed.filter_map(|change| change.at_stake.as_deref());
        let mut files = Vec::new();
        for place in
            places.take(MAX_OUTPUT_FILES).filter(|place| is_doubtful(place) && !self.workspace.is_scratch(place))
        {
            let mut left = MAX_OUTPUT_FILES.saturating_sub(files.len());
            let found = self.workspace.walk(place, |path, kind| {
                left = left.saturating_sub(usize::from(kind != FileKind::Directory));
                if left == 0 || workspace::has_cache_name(path) { Visit::Skip } else { Visit::Take }
            });
            files.extend(found.into_iter().flatten().filter_map(|path| Some((Stamp::at(&path)?, path))));
        }
        files.sort_by_key(|(stamp, _)| stamp.size);
        let mut total = 0;
        let fitting = files.into_iter().take_while(|(stamp, _)| {
            total += stamp.size;
            total <= MAX_OUTPUT_BYTES
        });
        fitting.map(|(stamp, path)| (path, Wanted { stamp, standing: Standing::Output, own: None })).collect()
    }
}

impl<'a> Prepared<'a> {
    fn keep(&mut self, wanted: BTreeMap<PathBuf, Wanted>, policy: &'a Policy) {
        let mut wanted: Vec<_> = wanted.into_iter().collect();
        wanted.sort_by_key(|(_, file)| (file.own.is_none(), file.standing == Standing::Output, file.stamp.size));
        let most = |file: &Wanted| if file.own.is_some() { MAX_LOSS_BYTES } else { MAX_FILE_BYTES };
        let copied = wanted.iter().map(|(_, file)| file).filter(|file| file.standing != Standing::AsScanned);
        let need = copied.filter(|file| file.stamp.size <= most(file)).map(|file| file.stamp.size).sum();
        let worth = if wanted.iter().any(|(_, file)| file.own == Some(None)) { Worth::Lost } else { Worth::Own };
        let (start, mut left) = (Instant::now(), MAX_LOSS_BYTES);
        for (path, file) in wanted {
            let kept = match file.standing {
                Standing::AsScanned => Ok(Version::unread(file.stamp)),
                _ if start.elapsed() > PATIENCE => Err(Gap::TooSlow),
                _ => {
                    let keeper = self.keeper.get_or_insert_with(|| Keeper::new(self.copies, policy, need, worth));
                    keeper.keep(&path, file.stamp, most(&file).min(left))
                }
            };
            match (&kept, &file.own) {
                (Ok(version), _) => left -= version.content.as_ref().map_or(0, |content| content.size.min(left)),
                (Err(gap), Some(None)) => self.gap = Some(gap.clone()),
                (Err(gap), Some(Some(Own::Made | Own::EditsOf(_)))) => self.own_gap = Some(gap.clone()),
                (Err(_), _) => {}
            }
            if let Err(gap @ (Gap::TooSlow | Gap::DiskFull | Gap::StoreFull | Gap::Failed(_))) = &kept {
                self.trouble = Some(format!("some files, just before a call: {gap}"));
            }
            let is_doomed = file.own.is_some() || file.standing == Standing::Output;
            let doom = is_doomed.then_some(Doom { call: Time::default(), is_agreed: file.own != Some(None) });
            let version = kept.unwrap_or(Version::unread(file.stamp));
            self.sightings.push(Sighting { doom, ..Sighting::of(&path, version, file.standing) });
        }
    }

    /// Puts the call on record as it goes ahead. `is_agreed` says that a human has consented to what it destroys.
    pub fn begin(
        self,
        action: &str,
        key: &str,
        is_edit_tool: bool,
        request: Option<RequestId>,
        is_agreed: bool,
    ) -> anyhow::Result<()> {
        let Self { copies, effects, call, sightings, unwatched, keeper, is_long, trouble, .. } = self;
        marks::note(effects, copies.workspace)?;
        copies.note_writing(&call);
        let action = shortened(action, MAX_ACTION).into();
        let is_edit_tool = is_edit_tool && !call.has_span;
        let call = Call { start: Time::now(), key: key.into(), action, is_edit_tool, request, ..call };
        let doomed = |doom: Doom| Doom { call: call.start, is_agreed: doom.is_agreed || is_agreed };
        let mut lines: Vec<_> =
            sightings.into_iter().map(|seen| Line::Saw(Sighting { doom: seen.doom.map(doomed), ..seen })).collect();
        let written = keeper.as_ref().map_or(0, |keeper| keeper.written);
        lines.extend(trouble.map(Line::Gap));
        let is_long = is_long || lines.len() > MAX_ADDED_LINES;
        lines.extend(unwatched.into_iter().map(Line::Named));
        lines.push(Line::Began(call));
        // What the journal has not heard of counts as the user's, so a failure here stops no call.
        let _ = copies.journal.append(&lines);
        drop(keeper);
        let shredded = shredded(effects);
        if !shredded.is_empty() {
            let _ = copies.forget(|_, path| shredded.contains(path));
        }
        if is_long || written > LARGE {
            background::start(copies, Job::Tidy);
        }
        Ok(())
    }
}
