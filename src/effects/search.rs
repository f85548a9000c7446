//! A search for text, and which files it would print lines of.

use std::cell::OnceCell;
use std::path::Path;

use regex::bytes::{Regex, RegexBuilder};

use crate::text::wildcard;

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
    /// Globs for names, of which one must match if there are any. They reach hidden files too.
    pub only: Vec<String>,
    /// Globs for the names of files and directories.
    pub except: Vec<String>,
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
        is_wanted && !inside.split('/').any(|name| self.except.iter().any(|glob| matches(glob, name)))
    }
}
