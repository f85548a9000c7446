//! Text that may be known, partly known or unknown, and where it came from.

use std::borrow::Cow;
use std::rc::Rc;

use super::detail::{Depth, Loops};
use super::stage::Stage;
use super::{Location, Search};

/// Stands for text that cannot be worked out. It is a Unicode non-character, and it survives being parsed as shell
/// again, as in `bash -c "rm $x"`. An agent that writes one itself only makes its own text unknown.
pub const HOLE: char = '\u{fdd0}';
/// A hole where a followed file uses a variable that nothing sets. It may well be empty.
pub const UNSET: &str = "\u{fdd0}\u{fdd1}";
/// How many plain files a value remembers coming from.
const MAX_PLAIN_SOURCES: usize = 4;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Value {
    text: Text,
    pub taint: Taint,
}

/// Most values are empty or wholly unknown, and those cost no allocation.
#[derive(Debug, Clone, Default, Eq)]
enum Text {
    #[default]
    Empty,
    Unknown,
    Shared(Rc<String>),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Taint {
    /// The depth at which more of the text would be known.
    pub needs: Depth,
    /// It would be known if these had been gone through item by item.
    pub needs_rounds: Loops,
    pub downloaded: bool,
    /// A file's content as git stores it.
    pub committed: bool,
    /// Only some of its lines will really be there.
    pub is_choice: bool,
    /// It comes from a file that is there, and could not be read as text.
    pub is_unreadable: bool,
    /// What the name of the variable that it comes from says.
    pub stage: Option<Stage>,
    pub sources: Vec<Rc<Source>>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Source {
    Plain(Location),
    Secret(Location),
    /// A secret file that was sourced. Using its variables is what it is for; printing them is not.
    Loaded(Location),
    RemoteSecret(String),
    /// The lines that a search finds below a directory.
    Found(Location, Rc<Search>),
    /// A variable with a telling name, or a program that prints a credential.
    Credential(String),
    /// Such a variable's line in a dump of the environment.
    Environment(String),
    /// A list of all processes, or of all that have some general name.
    Processes,
    AllContainers,
    Crontab,
}

impl Text {
    fn as_str(&self) -> &str {
        match self {
            Self::Empty => "",
            Self::Unknown => "\u{fdd0}",
            Self::Shared(text) => text,
        }
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.as_str(), other.as_str()) || self.as_str() == other.as_str()
    }
}

impl Taint {
    pub fn add(&mut self, other: &Self) {
        self.needs = self.needs.max(other.needs);
        self.needs_rounds = self.needs_rounds.and(other.needs_rounds);
        self.downloaded |= other.downloaded;
        self.committed |= other.committed;
        self.is_choice |= other.is_choice;
        self.is_unreadable |= other.is_unreadable;
        self.stage = self.stage.max(other.stage);
        for source in &other.sources {
            let most = if matches!(**source, Source::Plain(_)) { MAX_PLAIN_SOURCES } else { 1000 };
            if self.sources.len() < most && !self.sources.contains(source) {
                self.sources.push(Rc::clone(source));
            }
        }
    }

    pub fn has(&self, wanted: &Source) -> bool {
        self.sources.iter().any(|source| **source == *wanted)
    }

    pub fn holds_secret(&self) -> bool {
        self.sources.iter().any(|source| matches!(**source, Source::Secret(_)))
    }

    pub fn comes_from(&self, path: &std::path::Path) -> bool {
        self.sources.iter().any(|source| matches!(&**source, Source::Plain(at) | Source::Secret(at) if at.path == path))
    }
}

impl Value {
    pub fn unknown() -> Self {
        Self { text: Text::Unknown, taint: Taint::default() }
    }

    pub fn from_source(source: Source) -> Self {
        Self::unknown().tainted(&Taint { sources: vec![Rc::new(source)], ..Taint::default() })
    }

    /// The same text, no longer taken to come from the sources that `is_dropped` picks.
    pub fn without(mut self, is_dropped: impl Fn(&Source) -> bool) -> Self {
        self.taint.sources.retain(|source| !is_dropped(source));
        self
    }

    /// For text that is given to whoever needs it, as a login is.
    pub fn without_credentials(self) -> Self {
        self.without(|source| matches!(source, Source::Credential(_)))
    }

    pub fn stage(&self) -> Option<Stage> {
        Stage::of(self).max(self.taint.stage)
    }

    pub fn needing(mut self, depth: Depth) -> Self {
        self.taint.needs = self.taint.needs.max(depth);
        self
    }

    pub fn needing_as(mut self, other: &Taint) -> Self {
        self.taint.needs_rounds = self.taint.needs_rounds.and(other.needs_rounds);
        self.needing(other.needs)
    }

    pub fn tainted(mut self, taint: &Taint) -> Self {
        self.taint.add(taint);
        self
    }

    /// Other text from the same place.
    pub fn with(&self, text: impl Into<String>) -> Self {
        Self { taint: self.taint.clone(), ..Self::from(text.into()) }
    }

    /// Unknown text made from this.
    pub fn obscured(&self) -> Self {
        let mut value = Self { text: Text::Unknown, taint: self.taint.clone() };
        (value.taint.needs, value.taint.needs_rounds, value.taint.is_choice) = Default::default();
        value
    }

    pub fn is_known(&self) -> bool {
        !self.contains(HOLE)
    }

    pub fn known(&self) -> Option<&str> {
        self.is_known().then_some(self)
    }

    pub fn shown(&self) -> Cow<'_, str> {
        if self.is_known() { Cow::Borrowed(self) } else { shown(self).into() }
    }

    pub fn shared(&self) -> Rc<String> {
        if let Text::Shared(text) = &self.text { Rc::clone(text) } else { Rc::new(self.to_string()) }
    }

    pub fn push(&mut self, other: &Self) {
        self.taint.add(&other.taint);
        if self.is_empty() { self.text = other.text.clone() } else { self.push_str(other) }
    }

    pub fn push_str(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        match &mut self.text {
            Text::Shared(own) if Rc::strong_count(own) == 1 => Rc::make_mut(own).push_str(text),
            own => *own = Text::Shared(Rc::new([own.as_str(), text].concat())),
        }
    }

    pub fn truncate(&mut self, length: usize) {
        match &mut self.text {
            own if length >= own.as_str().len() => {}
            Text::Shared(own) => Rc::make_mut(own).truncate(length),
            own => *own = Text::Empty,
        }
    }

    pub fn join<'a>(values: impl IntoIterator<Item = &'a Self>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (number, value) in values.into_iter().enumerate() {
            joined.push_str(if number > 0 { separator } else { "" });
            joined.push(value);
        }
        joined
    }

    pub fn any_of(values: &[Self]) -> Self {
        let mut any = Self::join(values, "\n");
        any.taint.is_choice = true;
        any
    }

    /// `name` inside this directory.
    pub fn child(&self, name: &str) -> Self {
        self.with([self.trim_suffix('/'), "/", name].concat())
    }

    pub fn base_name(&self) -> &str {
        let path = self.trim_end_matches('/');
        &path[path.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1)..]
    }

    pub fn directory_name(&self) -> Self {
        match self.trim_end_matches('/').rsplit_once('/') {
            _ if self.base_name().contains(HOLE) => {
                self.with(format!("{}{HOLE}", self.split(HOLE).next().unwrap_or_default()))
            }
            Some(("", _)) => self.with("/"),
            Some((directory, _)) => self.with(directory),
            None => self.with(if self.starts_with('/') { "/" } else { "." }),
        }
    }

    /// The items of a listing, whether newlines or NULs end them.
    pub fn items(&self) -> Vec<Self> {
        self.split(['\n', '\0']).filter(|item| !item.is_empty()).map(|item| self.with(item)).collect()
    }

    /// What is known of a value that is either this or `other`.
    pub fn or(&self, other: &Self) -> Self {
        if self.text == other.text {
            return self.clone().tainted(&other.taint);
        }
        let shared: String =
            self.chars().zip(other.chars()).take_while(|(a, b)| a == b && *a != HOLE).map(|(a, _)| a).collect();
        self.with(format!("{shared}{HOLE}")).tainted(&other.taint)
    }
}

/// Bytes that are not UTF-8 become unknown text, so that the rest of the name still finds the file.
pub fn text_of(name: &std::ffi::OsStr) -> Cow<'_, str> {
    match name.to_str() {
        Some(text) => text.into(),
        None => name.to_string_lossy().replace(char::REPLACEMENT_CHARACTER, &HOLE.to_string()).into(),
    }
}

pub fn shown(text: &str) -> String {
    text.replace(UNSET, "…").replace(HOLE, "…")
}

impl Source {
    pub fn secret_name(&self) -> Option<&str> {
        if let Self::Secret(at) = self { at.path.file_name()?.to_str() } else { None }
    }
}

impl std::ops::Deref for Value {
    type Target = str;

    fn deref(&self) -> &str {
        self.text.as_str()
    }
}

impl From<Rc<String>> for Value {
    fn from(text: Rc<String>) -> Self {
        Self { text: Text::Shared(text), taint: Taint::default() }
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        if text.is_empty() { Self::default() } else { Rc::new(text).into() }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&std::path::Path> for Value {
    fn from(path: &std::path::Path) -> Self {
        text_of(path.as_os_str()).into_owned().into()
    }
}
