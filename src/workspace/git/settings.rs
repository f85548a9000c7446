//! Asking git for its configuration, and where its symbolic refs point.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::remembered::Remembered;
use super::{Git, NoAnswer, Repository, records};
use crate::text::listed;

/// What [`Git::settings`] keeps. The rest of git's configuration often holds tokens.
const USED_SECTIONS: &str = "branch clean push remote submodule";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Settings {
    /// Each setting's name and value, in the order that git reads them.
    values: Vec<(String, String)>,
    pub(super) filters: BTreeSet<Vec<u8>>,
}

impl Settings {
    fn of(listed: &[Listed], sections: &str) -> Self {
        Self {
            values: listed.iter().filter_map(|setting| setting.in_sections(sections)).collect(),
            filters: listed.iter().filter_map(Listed::filter).collect(),
        }
    }

    pub(super) fn hold_a_secret(&self) -> bool {
        // A token can stand in a web address as the user's name.
        let has_login = |text: &str| text.contains("http") && text.contains('@');
        let mut texts = self.values.iter().flat_map(|(name, value)| [name, value]);
        texts.any(|text| has_login(text) || crate::mask::text(text) != *text)
    }

    /// Adds what `-c NAME=VALUE` gives. A name alone means true.
    pub fn add(&mut self, setting: &str) {
        let (name, value) = setting.split_once('=').unwrap_or((setting, "true"));
        self.values.push((name.into(), value.into()));
    }

    pub fn all<'s>(&'s self, name: &str) -> impl Iterator<Item = &'s str> {
        self.values.iter().filter(move |(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    pub fn is_on(&self, name: &str) -> Option<bool> {
        self.get(name).map(|value| !value.is_empty() && !listed("false no off 0", &value.to_ascii_lowercase()))
    }
}

/// A setting as git lists it.
pub(super) struct Listed {
    pub file: Option<PathBuf>,
    name: Vec<u8>,
    value: String,
}

impl Listed {
    fn read(repository: &Repository, origin: &[u8], setting: &[u8]) -> Self {
        let mut parts = setting.splitn(2, |&byte| byte == b'\n');
        Self {
            file: origin.strip_prefix(b"file:").map(|file| repository.join(file)),
            name: parts.next().unwrap_or_default().into(),
            value: parts.next().map_or("true".into(), |value| String::from_utf8_lossy(value).into()),
        }
    }

    pub fn depends_on_the_branch(&self) -> bool {
        self.name.starts_with(b"includeif.onbranch:")
    }

    /// The file that it brings in, if that is ever there.
    pub fn included(&self) -> Option<PathBuf> {
        self.name.strip_circumfix(b"include", b".path")?;
        match self.value.strip_prefix("~/") {
            Some(inside) => Some(crate::dirs::absolute_variable("HOME")?.join(inside)),
            None => Some(self.file.as_ref()?.parent()?.join(&self.value)),
        }
    }

    /// A filter's name, which is all that is needed to switch it off.
    fn filter(&self) -> Option<Vec<u8>> {
        let rest = self.name.strip_prefix(b"filter.")?;
        Some(rest[..memchr::memrchr(b'.', rest)?].into())
    }

    fn in_sections(&self, sections: &str) -> Option<(String, String)> {
        let name = String::from_utf8_lossy(&self.name);
        listed(sections, name.split('.').next()?).then(|| (name.into(), self.value.clone()))
    }
}

impl Git {
    pub fn settings(&self, repository: &Repository) -> Result<Rc<Settings>, NoAnswer> {
        if let Some(known) = self.settings.borrow().get(&repository.git_directory) {
            return Ok(Rc::clone(known));
        }
        let git = self.program(repository)?;
        let remembered = self.session.as_ref().and_then(|session| Remembered::of(repository, git, session));
        let settings = Rc::new(match remembered.as_ref().and_then(Remembered::recall) {
            Some(settings) => settings,
            None => self.ask_settings(repository, remembered)?,
        });
        self.settings.borrow_mut().insert(repository.git_directory.clone(), Rc::clone(&settings));
        Ok(settings)
    }

    fn ask_settings(&self, repository: &Repository, remembered: Option<Remembered>) -> Result<Settings, NoAnswer> {
        let (asked, listed) = (SystemTime::now(), self.list_settings(repository)?);
        let settings = Settings::of(&listed, USED_SECTIONS);
        if let Some(remembered) = remembered {
            remembered.note(&listed, &settings, asked);
        }
        Ok(settings)
    }

    /// An alias can hold any shell, with any secret in it, so these are never remembered.
    pub fn aliases(&self, repository: &Repository) -> Result<Settings, NoAnswer> {
        Ok(Settings::of(&self.list_settings(repository)?, "alias"))
    }

    fn list_settings(&self, repository: &Repository) -> Result<Vec<Listed>, NoAnswer> {
        let output = self.pipe(repository, &["config", "-z", "--list", "--show-origin"], &[])?;
        let records: Vec<_> = records(&output).collect();
        Ok(records.as_chunks().0.iter().map(|[origin, setting]| Listed::read(repository, origin, setting)).collect())
    }

    /// The branch that is checked out, unless `HEAD` is detached.
    pub fn branch(&self, repository: &Repository) -> Result<Option<String>, NoAnswer> {
        self.symbolic(repository, "HEAD", "refs/heads/")
    }

    /// The branch that `remote` calls its default, if the clone recorded it.
    pub fn default_branch(&self, repository: &Repository, remote: &str) -> Option<String> {
        let prefix = format!("refs/remotes/{remote}/");
        let is_name = remote.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        if is_name { self.symbolic(repository, &format!("{prefix}HEAD"), &prefix).ok()? } else { None }
    }

    fn symbolic(&self, repository: &Repository, name: &str, prefix: &str) -> Result<Option<String>, NoAnswer> {
        let target = self.lines(repository, &["symbolic-ref", "-q", name])?.pop();
        Ok(target.and_then(|target| Some(target.strip_prefix(prefix)?.into())))
    }
}
