//! `[copies]`: how much is kept, for how long, and of which files.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::file::{self, Mistake};
use super::glob::PathGlob;
use super::rule::{Selector, each};
use super::{Action, Layer, Policy, trust};
use crate::workspace::{Repository, Workspace};

const DEFAULT_KEEP: Duration = Duration::from_secs(7 * 24 * 3600);
const DEFAULT_SIZE: u64 = 1 << 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct CopyLimits {
    pub keep: Duration,
    pub size: u64,
}

impl Default for CopyLimits {
    fn default() -> Self {
        Self { keep: DEFAULT_KEEP, size: DEFAULT_SIZE }
    }
}

/// One policy's table, checked.
#[derive(Default)]
pub struct CopySettings {
    keep: Option<Duration>,
    size: Option<u64>,
    exclude: Vec<PathGlob>,
    /// As written, which is what trust is bound to.
    pub summary: String,
}

impl CopySettings {
    pub fn add(&mut self, table: file::Copies, root: Option<&Path>, workspace: &Workspace) -> Result<(), Mistake> {
        if let Some(keep) = table.keep {
            let mistake =
                || Mistake(keep.span(), "`keep` must be a time such as \"7d\", or \"0s\" for no copies".into());
            self.keep = Some(humantime::parse_duration(&keep.get_ref().to_lowercase()).map_err(|_| mistake())?);
            self.summary += &format!(" keep = {:?}", keep.get_ref());
        }
        if let Some(size) = table.size {
            let mistake = || Mistake(size.span(), "`size` must be a size such as \"1GiB\" or \"500MB\"".into());
            self.size = Some(size.get_ref().trim().parse::<bytesize::ByteSize>().map_err(|_| mistake())?.as_u64());
            self.summary += &format!(" size = {:?}", size.get_ref());
        }
        if let Some(exclude) = table.exclude {
            self.exclude.extend(each(&exclude, |text| PathGlob::parse(text, root, workspace.home()))?);
            self.summary += &format!(" exclude = {:?}", exclude.get_ref().0);
        }
        Ok(())
    }
}

/// Of the policies that set a limit, the strictest counts.
fn limits<'a>(settings: impl Iterator<Item = &'a CopySettings> + Clone) -> CopyLimits {
    CopyLimits {
        keep: settings.clone().filter_map(|settings| settings.keep).min().unwrap_or(DEFAULT_KEEP),
        size: settings.filter_map(|settings| settings.size).min().unwrap_or(DEFAULT_SIZE),
    }
}

impl Policy<'_> {
    fn copy_settings(&self) -> impl Iterator<Item = &CopySettings> + Clone {
        let counts = |layer: &&Layer| {
            !layer.copies.summary.is_empty()
                && layer.trusts(&trust::Entry::Copies(&layer.copies.summary), self.workspace)
        };
        self.layers.iter().filter(counts).map(|layer| &layer.copies)
    }

    /// The limits on the whole store, which no project has a say in.
    pub fn copies_in_all(&self) -> CopyLimits {
        limits(self.layers.iter().filter(|layer| layer.root().is_none()).map(|layer| &layer.copies))
    }

    /// The limits on this project's part of it.
    pub fn copies(&self) -> CopyLimits {
        let (all, own) = (self.copies_in_all(), limits(self.copy_settings()));
        CopyLimits { keep: all.keep.min(own.keep), size: all.size.min(own.size) }
    }

    pub fn keeps_copy_of(&self, path: &Path) -> bool {
        let rules = self.layers.iter().flat_map(|layer| &layer.rules).filter(|rule| rule.action != Action::Allow);
        let unread = rules.flat_map(|rule| if let Selector::Read(globs) = &rule.selector { &globs[..] } else { &[] });
        let mut globs = self.copy_settings().flat_map(|settings| &settings.exclude).chain(unread);
        let covers = |glob: &PathGlob| {
            let top = Repository::containing(path).map_or_else(|| self.workspace.project().into(), |found| found.root);
            glob.bases(&top, self.workspace).iter().any(|base| glob.matches(base, path, self.workspace))
        };
        !self.copies().keep.is_zero()
            && !path.starts_with(self.workspace.real(&self.workspace.dirs.state))
            && !globs.any(covers)
    }
}
