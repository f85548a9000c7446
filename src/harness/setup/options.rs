//! What follows `allowit hook HARNESS`. `install` writes it, and the hook and `status` read it.

use std::ffi::OsStr;
use std::time::Duration;

use crate::consent::LONGEST_HOLD;

/// Some harnesses run the call when they time a hook out. A hook keeps its own deadline, so this only has to be out of
/// reach, even for a harness and a hook that were frozen for hours and wake together.
const TIMEOUT_MARGIN: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::Args)]
pub struct Options {
    /// This is a project's hook, which gives way to the user's where a call would otherwise count twice
    #[arg(long = "project")]
    pub is_project_hook: bool,
    /// Hold a call that asks for up to this long. The harness's timeout must be well above it
    #[arg(long, value_name = "TIME", value_parser = wait_time, conflicts_with = "is_project_hook")]
    pub wait: Option<Duration>,
}

pub fn wait_time(text: &str) -> Result<Duration, &'static str> {
    let time = humantime::parse_duration(text).ok().filter(|time| *time <= LONGEST_HOLD && time.subsec_nanos() == 0);
    time.ok_or("give whole seconds with a unit, such as 90s or 10m, and at most 24h")
}

impl Options {
    /// Only the spellings that [`Options::words`] gives.
    pub fn read(words: &[impl AsRef<OsStr>]) -> Option<Self> {
        match words {
            [] => Some(Self::default()),
            [flag] if flag.as_ref() == "--project" => Some(Self { is_project_hook: true, wait: None }),
            [flag, time] if flag.as_ref() == "--wait" => {
                Some(Self { is_project_hook: false, wait: Some(wait_time(time.as_ref().to_str()?).ok()?) })
            }
            _ => None,
        }
    }

    /// A hook that failed would let calls run in some harnesses, so it guards without waiting.
    pub fn despite_a_bad_time(words: &[impl AsRef<OsStr>]) -> Option<Self> {
        matches!(words, [flag, _] if flag.as_ref() == "--wait").then(Self::default)
    }

    pub(super) fn words(self) -> Vec<String> {
        match self.wait {
            _ if self.is_project_hook => vec!["--project".into()],
            Some(time) => vec!["--wait".into(), humantime::format_duration(time).to_string().replace(' ', "")],
            None => Vec::new(),
        }
    }

    /// What the harness has to allow a hook that waits.
    pub(super) fn timeout(self) -> Option<Duration> {
        self.wait.map(|time| time + TIMEOUT_MARGIN)
    }
}
