//! Standing grants: commands that a team has agreed may run again and again. They live in `.allowit/consent.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use crate::digest::Hasher;
use crate::store::FORMAT_VERSION;
use crate::{mask, user_file};

pub const FILE: &str = ".allowit/consent.json";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Low,
    Medium,
    High,
    Critical,
}

/// Something that a command does, with paths relative to the project and globs unexpanded.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Access {
    pub access: String,
    pub level: Level,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    pub command: String,
    pub directory: String,
    pub key: String,
    /// Each followed file, with its SHA-256.
    pub scripts: BTreeMap<String, String>,
    pub images: BTreeSet<String>,
    pub accesses: BTreeSet<Access>,
}

#[derive(Serialize, Deserialize)]
struct GrantFile {
    version: u32,
    grants: BTreeSet<Grant>,
}

pub struct Grants {
    path: PathBuf,
    pub all: BTreeSet<Grant>,
}

impl Level {
    pub fn name(self) -> &'static str {
        ["low", "medium", "high", "critical"][self as usize]
    }
}

impl Grant {
    pub fn with_key(self) -> Self {
        let mut hasher = Hasher::default();
        hasher
            .field(&self.command)
            .field(&self.directory)
            .list(self.scripts.iter().flat_map(|(path, digest)| [path, digest]))
            .list(&self.images);
        hasher.list(self.accesses.iter().flat_map(|access| [&access.access, access.level.name()]));
        Self { key: hasher.hex(), ..self }
    }

    pub fn level(&self) -> Level {
        self.accesses.iter().map(|access| access.level).max().unwrap_or(Level::Low)
    }

    /// An image that is named by a tag, which can be republished.
    pub fn unpinned_image(&self) -> Option<&str> {
        let is_pinned = |image: &str| {
            image
                .rsplit_once("sha256:")
                .is_some_and(|(_, digest)| digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit()))
        };
        self.images.iter().map(String::as_str).find(|image| !is_pinned(image))
    }

    /// Why this grant does not cover what its command needs now. It is empty if it does.
    pub fn gaps(&self, needed: &Self) -> Vec<String> {
        let scripts = needed.scripts.iter().filter(|(path, digest)| self.scripts.get(*path) != Some(digest));
        let mut gaps: Vec<_> = scripts.map(|(path, _)| format!("the script {path} has changed")).collect();
        gaps.extend(
            self.scripts
                .keys()
                .filter(|path| !needed.scripts.contains_key(*path))
                .map(|path| format!("the script {path} is no longer read")),
        );
        gaps.extend(needed.images.difference(&self.images).map(|image| format!("the image {image} is new")));
        gaps.extend(needed.unpinned_image().map(|image| format!("the image {image} is not pinned by digest")));
        let is_granted = |needed: &Access| {
            self.accesses
                .iter()
                .any(|ours| ours.level == needed.level && mask::may_be_same(&ours.access, &needed.access))
        };
        let new = needed.accesses.difference(&self.accesses).filter(|access| !is_granted(access));
        gaps.extend(new.map(|access| format!("`{}` is a new access", access.access)));
        // Reviewers read the fields and trust is bound to the key, so the two must agree.
        gaps.extend((self.clone().with_key().key != self.key).then(|| "it was edited by hand".into()));
        gaps
    }
}

impl Grants {
    /// `path` is the file's real place, inside the project.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let parse = |text: String| serde_json::from_str::<GrantFile>(text.trim_start_matches('\u{feff}'));
        let file = user_file::read(path)?
            .map(parse)
            .transpose()
            .with_context(|| format!("{} is not valid", path.display()))?;
        ensure!(
            file.as_ref().is_none_or(|file| file.version == FORMAT_VERSION),
            "{} was written by a newer allowit: upgrade this one",
            path.display()
        );
        Ok(Self { path: path.into(), all: file.map_or_default(|file| file.grants) })
    }

    pub fn save(self) -> anyhow::Result<()> {
        user_file::write(
            &self.path,
            &(serde_json::to_string_pretty(&GrantFile { version: FORMAT_VERSION, grants: self.all })? + "\n"),
        )
    }
}
