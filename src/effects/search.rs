//! A search for text, and which files it would print lines of.

use std::cell::OnceCell;
use std::path::Path;

use regex::bytes::{Regex, RegexBuilder};

use crate::secret_names::names_a_secret;
use crate::text::{listed, wildcard};

const PLAIN_VALUES: &str = "true false True False development production test local localhost debug info warn error";

/// Compiled only once there is text to try it on.
#[derive(Debug, Clone, Default)]
pub struct Matcher {
    /// `None` if it cannot be worked out.
    pattern: Option<String>,
    pub is_inverted: bool,
    regex: OnceCell<Option<Regex>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Search {
    pub matcher: Matcher,
    pub skips_hidden: bool,
    pub skips_ignored: bool,
    pub skips_untracked: bool,
    pub shows_neighbours: bool,
    /// Globs for names, of which one must match if there are any. They reach hidden files too.
    pub only: Vec<String>,
    /// Globs for the names of files and directories.
    pub except: Vec<String>,
    /// Each `grep -v` that its lines go through. `None` if those may not start with their file's name.
    pub filters: Option<Vec<Matcher>>,
}

impl PartialEq for Matcher {
    fn eq(&self, other: &Self) -> bool {
        self.pattern == other.pattern && self.is_inverted == other.is_inverted
    }
}

impl Eq for Matcher {}

impl Matcher {
    pub fn new(pattern: Option<String>) -> Self {
        Self { pattern, ..Self::default() }
    }

    /// Whether the search picks some line of `text`, or `None` if the pattern is not understood.
    pub fn picks(&self, text: &[u8]) -> Option<bool> {
        let compile = || {
            let mut builder = RegexBuilder::new(self.pattern.as_ref()?);
            builder.unicode(false).multi_line(true).crlf(true).size_limit(1 << 20).build().ok()
        };
        let regex = self.regex.get_or_init(compile).as_ref()?;
        Some(if self.is_inverted {
            text.trim_ascii_end().split(|&byte| byte == b'\n').any(|line| !regex.is_match(line))
        } else {
            regex.is_match(text)
        })
    }

    pub fn is_known(&self) -> bool {
        self.pattern.is_some()
    }
}

/// A heading, or a setting such as `DEBUG=true` or `PORT=3000`.
fn is_plain_setting(line: &str) -> bool {
    let Some((name, value)) = line.split_once('=') else {
        return line.starts_with('#') && line.chars().all(|c| c.is_alphabetic() || "# -,.".contains(c));
    };
    let value = value.trim().trim_matches(['"', '\'']);
    let is_number = value.len() <= 5 && value.bytes().all(|byte| byte.is_ascii_digit());
    let is_name = crate::shell::is_name(name.trim_start_matches("export "));
    is_name && !names_a_secret(name) && (is_number || listed(PLAIN_VALUES, value))
}

fn bare(glob: &str) -> &str {
    glob.trim_start_matches("./").trim_start_matches("**/").trim_end_matches("/**").trim_end_matches('/')
}

impl Search {
    /// Takes a glob as ripgrep does, where one that names files reaches the ignored ones too.
    pub fn add_glob(&mut self, glob: &str) {
        match glob.strip_prefix('!') {
            Some(excepted) => self.except.push(excepted.into()),
            None => {
                self.only.push(glob.into());
                self.skips_ignored = false;
            }
        }
    }

    /// The same search, piped into an inverted one. An anchor would depend on how each line starts and ends.
    pub fn filtered_by(&self, filter: &Matcher) -> Self {
        let mut search = self.clone();
        if let Some(filters) = &mut search.filters
            && filter.pattern.as_ref().is_some_and(|pattern| !pattern.contains(['^', '$']))
        {
            filters.push(filter.clone());
        }
        search
    }

    /// Whether it would print a line that may be secret, from a secret file that holds `text`.
    pub fn reveals(&self, text: &str) -> bool {
        let telling: Vec<_> = text.lines().filter(|line| self.shows_neighbours || !is_plain_setting(line)).collect();
        !telling.is_empty() && self.picks(&telling.join("\n"))
    }

    /// Of a pattern that is not known at all, nothing says that it matches.
    pub fn picks(&self, text: &str) -> bool {
        self.matcher.picks(text.as_bytes()).unwrap_or(self.matcher.is_known())
    }

    pub fn enters(&self, directory: &str) -> bool {
        !self.except.iter().any(|glob| wildcard(bare(glob), directory))
    }

    /// Whether its options let it look at a file, given by its path from where the search starts.
    pub fn takes_in(&self, inside: &Path) -> bool {
        let inside = inside.to_string_lossy();
        let matches = |glob: &String, name: &str| {
            wildcard(bare(glob), name) || (glob.contains('/') && wildcard(bare(glob), &inside))
        };
        let name = inside.rsplit('/').next().unwrap_or_default();
        let is_wanted = if self.only.is_empty() {
            !self.skips_hidden || !inside.split('/').any(|name| name.starts_with('.'))
        } else {
            self.only.iter().any(|glob| matches(glob, name))
        };
        let is_filtered_out = |filter: &Matcher| filter.picks(format!("{inside}:").as_bytes()) == Some(false);
        is_wanted
            && !self.filters.iter().flatten().any(is_filtered_out)
            && !inside.split('/').any(|name| self.except.iter().any(|glob| matches(glob, name)))
    }
}
