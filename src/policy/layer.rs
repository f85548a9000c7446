//! One policy with the packs that it includes, checked and ready to match.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use toml::Spanned;

use super::copies::CopySettings;
use super::file::{self, Mistake, PolicyFile};
use super::{Action, McpMode, Rule, builtin, trust};
use crate::target::Approver;
use crate::text::wildcard;
use crate::user_file;
use crate::workspace::{Workspace, files};

pub const MAX_POLICY_BYTES: usize = 1 << 20;
pub const MAX_INCLUDES: usize = 64;
pub const MAX_EXPIRY: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Owner {
    Organisation,
    User,
    /// The folder that holds `.allowit/`.
    Project(PathBuf),
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct PolicyError {
    /// The files that it may take to mend it.
    pub files: Vec<PathBuf>,
    pub message: String,
}

pub struct Layer {
    pub owner: Owner,
    /// The policy's own file, then its packs.
    pub files: Vec<PathBuf>,
    pub rules: Vec<Rule>,
    pub builtin: BTreeMap<String, Action>,
    pub expires: Option<Duration>,
    pub approver: Approver,
    /// The program that is told of each new request, and its first arguments.
    pub notify: Option<Vec<String>>,
    pub mcp_mode: Option<McpMode>,
    pub approved: Vec<String>,
    pub revoked: Vec<String>,
    pub(super) copies: CopySettings,
    bytes: usize,
    trusted: OnceCell<BTreeSet<String>>,
}

impl Layer {
    pub(super) fn load(path: &Path, owner: Owner, workspace: &Workspace) -> Result<Option<Self>, PolicyError> {
        if files::kind(path).is_none() {
            return Ok(None);
        }
        let (files, rules, builtin, approved, revoked, trusted) = Default::default();
        let approver = Approver::default();
        let mut layer = Self {
            owner,
            files,
            rules,
            builtin,
            expires: None,
            approver,
            notify: None,
            mcp_mode: None,
            approved,
            revoked,
            copies: CopySettings::default(),
            bytes: 0,
            trusted,
        };
        match layer.read(path, workspace) {
            Ok(()) => Ok(Some(layer)),
            Err(error) => {
                Err(PolicyError { files: [layer.files, vec![path.into()]].concat(), message: format!("{error:#}") })
            }
        }
    }

    fn read(&mut self, path: &Path, workspace: &Workspace) -> anyhow::Result<()> {
        let mut real = workspace.real(path);
        if let (Owner::Project(root), true) = (&self.owner, real != path) {
            real = user_file::confined(workspace, path, root)?;
        }
        if self.files.contains(&real) {
            return Ok(());
        }
        anyhow::ensure!(
            self.files.len() <= MAX_INCLUDES,
            "{}: a policy may include at most {MAX_INCLUDES} files",
            path.display()
        );
        self.files.push(real.clone());
        let text = user_file::read(&real)?.ok_or_else(|| anyhow::anyhow!("{} does not exist", path.display()))?;
        self.bytes += text.len();
        anyhow::ensure!(
            self.bytes <= MAX_POLICY_BYTES,
            "{}: a policy and its packs may hold at most 1 MiB",
            path.display()
        );
        let text = text.trim_start_matches('\u{feff}');
        let place = |offset: usize| {
            format!(
                "{}:{}",
                path.display(),
                1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count()
            )
        };
        let placed = |Mistake(span, message)| anyhow::anyhow!("{}: {message}", place(span.start));
        let file = file::parse(text).map_err(placed)?;
        for pack in &file.include {
            let name = pack.get_ref();
            let in_home = name.strip_prefix("~/").map(|inside| workspace.home().join(inside));
            let pack_path = in_home.unwrap_or_else(|| real.parent().unwrap_or(path).join(name));
            let result = match &self.owner {
                _ if !name.ends_with(".toml") => Err(anyhow::anyhow!("`{name}` is not a .toml file")),
                Owner::Project(root) => {
                    user_file::confined(workspace, &pack_path, root).and_then(|pack| self.read(&pack, workspace))
                }
                _ => self.read(&pack_path, workspace),
            };
            result.map_err(|error| error.context(format!("{}: in `include`", place(pack.span().start))))?;
        }
        self.add(file, workspace).map_err(placed)
    }

    /// A file comes after its packs, so its `[builtin]` entries and its MCP mode replace theirs.
    fn add(&mut self, file: PolicyFile, workspace: &Workspace) -> Result<(), Mistake> {
        let mut ids = BTreeSet::new();
        for entry in file.rule {
            let span = entry.span();
            let rule = Rule::checked(entry, self.root(), workspace)?;
            if !ids.insert(rule.id.clone()) {
                return Err(Mistake(span, format!("there is already a rule with the id `{}`", rule.id)));
            }
            self.rules.push(rule);
        }
        for (id, level) in file.builtin {
            if !builtin::RULES.iter().any(|rule| wildcard(id.get_ref(), rule.id)) {
                return Err(Mistake(
                    id.span(),
                    file::unknown_name("built-in rule", id.get_ref(), builtin::RULES.iter().map(|rule| rule.id)),
                ));
            }
            self.builtin.insert(id.into_inner(), level.into());
        }
        if let Some(expires) = file.consent.expires {
            let time = humantime::parse_duration(&expires.get_ref().to_lowercase())
                .ok()
                .filter(|time| (Duration::from_secs(1)..=MAX_EXPIRY).contains(time));
            let time = time.ok_or_else(|| {
                Mistake(expires.span(), "`expires` must be a time from \"1s\" to \"7d\", such as \"15m\"".into())
            })?;
            self.expires = Some(self.expires.map_or(time, |other| other.min(time)));
        }
        if let Some(notify) = file.consent.notify {
            self.notify = Some(self.notifier(notify)?);
        }
        let root = self.root().map(PathBuf::from);
        self.copies.add(file.copies, root.as_deref(), workspace)?;
        self.approver = self.approver.max(file.consent.approver);
        self.mcp_mode = file.mcp.mode.or(self.mcp_mode);
        self.approved.extend(file.mcp.approved.into_iter().map(tool_name).collect::<Result<Vec<_>, _>>()?);
        self.revoked.extend(file.mcp.revoked.into_iter().map(tool_name).collect::<Result<Vec<_>, _>>()?);
        Ok(())
    }

    /// A checkout must not be able to name a program for the hook to run.
    fn notifier(&self, words: Spanned<Vec<String>>) -> Result<Vec<String>, Mistake> {
        let mistake = |text: &str| Err(Mistake(words.span(), text.into()));
        if self.root().is_some() {
            return mistake("`notify` belongs in your own policy or your organisation's, not in a project's");
        }
        if words.get_ref().first().is_none_or(|program| program.trim().is_empty()) {
            return mistake("`notify` is a program and its arguments, such as [\"notify-send\", \"allowit\"]");
        }
        Ok(words.into_inner())
    }

    pub fn root(&self) -> Option<&Path> {
        if let Owner::Project(root) = &self.owner { Some(root) } else { None }
    }

    /// The entry of `[builtin]` that speaks of a rule: the one with its id, or else the longest pattern.
    pub fn setting(&self, id: &str) -> Option<(&str, Action)> {
        let matching = self.builtin.iter().filter(|(pattern, _)| wildcard(pattern, id));
        matching
            .max_by_key(|(pattern, _)| (*pattern == id, pattern.len()))
            .map(|(pattern, action)| (pattern.as_str(), *action))
    }

    pub(super) fn adjusts_built_ins(&self) -> bool {
        !self.builtin.is_empty() || self.rules.iter().any(|rule| rule.action == Action::Allow)
    }

    /// Whether an entry of this policy may loosen what the policy did not itself set.
    pub fn trusts(&self, entry: &trust::Entry, workspace: &Workspace) -> bool {
        self.root().is_none_or(|root| {
            self.trusted.get_or_init(|| trust::load(workspace, root).unwrap_or_default()).contains(&entry.to_string())
        })
    }
}

fn tool_name(name: Spanned<String>) -> Result<String, Mistake> {
    super::mcp::check_name(name.get_ref()).map_err(|problem| Mistake(name.span(), problem))?;
    Ok(name.into_inner())
}
