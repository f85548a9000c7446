//! Asking git for its configuration, and where its symbolic refs point.

use std::rc::Rc;

use super::{Git, NoAnswer, Repository, records};
use crate::text::listed;

/// Each setting's name and value, in the order that git reads them.
#[derive(Clone, Default)]
pub struct Settings(Vec<(Vec<u8>, String)>);

impl Settings {
    pub(super) fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().map(|(name, _)| &name[..])
    }

    /// Adds what `-c NAME=VALUE` gives. A name alone means true.
    pub fn add(&mut self, setting: &str) {
        let (name, value) = setting.split_once('=').unwrap_or((setting, "true"));
        self.0.push((name.into(), value.into()));
    }

    pub fn all<'s>(&'s self, name: &str) -> impl Iterator<Item = &'s str> {
        self.0.iter().filter(move |(own, _)| own.eq_ignore_ascii_case(name.as_bytes())).map(|(_, value)| &**value)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    pub fn is_on(&self, name: &str) -> Option<bool> {
        self.get(name).map(|value| !value.is_empty() && !listed("false no off 0", &value.to_ascii_lowercase()))
    }
}

impl Git {
    pub fn settings(&self, repository: &Repository) -> Result<Rc<Settings>, NoAnswer> {
        if let Some(known) = self.settings.borrow().get(&repository.git_directory) {
            return Ok(Rc::clone(known));
        }
        let output = self.pipe(repository, &["config", "-z", "--list"], &[])?;
        let setting = |record: &[u8]| match memchr::memchr(b'\n', record) {
            Some(end) => (record[..end].into(), String::from_utf8_lossy(&record[end + 1..]).into()),
            None => (record.into(), "true".into()),
        };
        let settings = Rc::new(Settings(records(&output).map(setting).collect()));
        self.settings.borrow_mut().insert(repository.git_directory.clone(), Rc::clone(&settings));
        Ok(settings)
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
