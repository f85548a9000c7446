//! A written rule, checked.

use std::cell::OnceCell;
use std::path::Path;

use regex::Regex;
use toml::Spanned;

use super::Action;
use super::file::{Mistake, RuleEntry, Strings};
use super::glob::PathGlob;
use crate::effects::CommandPattern;
use crate::target::Approver;
use crate::workspace::Workspace;

pub struct Rule {
    pub id: String,
    pub action: Action,
    pub reason: Option<String>,
    pub approver: Approver,
    /// What it selects, as written. It is how the rule is listed, and what trust in an `allow` is bound to.
    pub summary: String,
    pub matches: Vec<String>,
    pub ignores: Vec<String>,
    pub(super) selector: Selector,
    pub(super) unless: Vec<CommandPattern>,
}

pub(super) enum Selector {
    /// With the directories that it must run in, if any.
    Command(Vec<CommandPattern>, Vec<PathGlob>),
    Read(Vec<PathGlob>),
    Write(Vec<PathGlob>, Option<LazyRegex>),
    Delete(Vec<PathGlob>),
    Modify(Vec<PathGlob>),
    Push(Vec<String>),
    Tool(Vec<String>, Vec<(String, LazyRegex)>),
}

/// Compiling costs more than a whole ordinary call, so only the syntax is checked until a rule needs the regex.
pub(super) struct LazyRegex {
    pattern: String,
    compiled: OnceCell<Option<Regex>>,
}

impl LazyRegex {
    fn checked(pattern: Spanned<String>) -> Result<Self, Mistake> {
        if let Err(error) = regex_syntax::ast::parse::Parser::new().parse(pattern.get_ref()) {
            return Err(Mistake(
                pattern.span(),
                format!("`{}` is not a valid regex: {}", pattern.get_ref(), error.kind()),
            ));
        }
        Ok(Self { pattern: pattern.into_inner(), compiled: OnceCell::new() })
    }

    pub fn compiled(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| Regex::new(&self.pattern).ok()).as_ref()
    }
}

pub(super) fn each<T>(
    list: &Spanned<Strings>,
    parse: impl Fn(&str) -> Result<T, &'static str>,
) -> Result<Vec<T>, Mistake> {
    list.get_ref()
        .0
        .iter()
        .map(|text| parse(text).map_err(|problem| Mistake(list.span(), format!("`{text}` {problem}"))))
        .collect()
}

fn branch_glob(branch: &str) -> Result<String, &'static str> {
    if branch.is_empty() || branch.contains([' ', ':']) || branch.starts_with("origin/") {
        return Err("must be a branch's name alone, such as \"main\"");
    }
    name_glob(branch.trim_start_matches("refs/heads/"))
}

fn name_glob(name: &str) -> Result<String, &'static str> {
    fast_glob::validate(name).map(|()| name.into()).or(Err("is not a valid glob"))
}

impl Rule {
    pub(super) fn checked(
        entry: Spanned<RuleEntry>,
        root: Option<&Path>,
        workspace: &Workspace,
    ) -> Result<Self, Mistake> {
        let (span, entry) = (entry.span(), entry.into_inner());
        let fail = |problem: &str| Mistake(span.clone(), format!("rule `{}` {problem}", entry.id));
        let selectors = [
            ("command", &entry.command),
            ("read", &entry.read),
            ("write", &entry.write),
            ("delete", &entry.delete),
            ("modify", &entry.modify),
            ("push", &entry.push),
            ("tool", &entry.tool),
        ];
        let mut given = selectors.into_iter().filter_map(|(kind, list)| Some((kind, list.as_ref()?)));
        let (Some((kind, list)), None) = (given.next(), given.next()) else {
            return Err(fail("needs exactly one of `command`, `read`, `write`, `delete`, `modify`, `push` and `tool`"));
        };
        match () {
            () if entry.id.trim().is_empty() => return Err(fail("needs an id")),
            () if super::builtin::is_reserved(&entry.id) => {
                return Err(fail("has the id of a built-in rule: set those in [builtin]"));
            }
            () if list.get_ref().0.is_empty() => {
                return Err(fail(&format!("has an empty `{kind}`, so it could never match")));
            }
            () if entry.content.is_some() && kind != "write" => {
                return Err(fail("has `content`, which only goes with `write`"));
            }
            () if entry.input.is_some() && kind != "tool" => {
                return Err(fail("has `input`, which only goes with `tool`"));
            }
            () if entry.within.is_some() && kind != "command" => {
                return Err(fail("has `in`, which only goes with `command`"));
            }
            () if entry.within.as_ref().is_some_and(|places| places.get_ref().0.is_empty()) => {
                return Err(fail("has an empty `in`, so it could never match"));
            }
            () => {}
        }
        let mut summary = format!("{kind} {:?}", list.get_ref().0);
        summary.extend(entry.content.iter().map(|content| format!(" content {:?}", content.get_ref())));
        summary.extend(
            entry.input.iter().flatten().map(|(name, pattern)| format!(" input {name:?} {:?}", pattern.get_ref())),
        );
        summary.extend(entry.within.iter().map(|places| format!(" in {:?}", places.get_ref().0)));
        summary.extend(entry.unless.iter().map(|unless| format!(" unless {:?}", unless.get_ref().0)));
        let globs = |list| {
            each(list, |text| {
                PathGlob::parse(text, root, if text.starts_with('~') { workspace.home() } else { Path::new("") })
            })
        };
        let selector = match kind {
            "command" => Selector::Command(
                each(list, CommandPattern::parse)?,
                entry.within.as_ref().map(globs).transpose()?.unwrap_or_default(),
            ),
            "read" => Selector::Read(globs(list)?),
            "write" => Selector::Write(globs(list)?, entry.content.map(LazyRegex::checked).transpose()?),
            "delete" => Selector::Delete(globs(list)?),
            "modify" => Selector::Modify(globs(list)?),
            "push" => Selector::Push(each(list, branch_glob)?),
            _ => Selector::Tool(
                each(list, |name| {
                    if name.starts_with("mcp__") { Err("must be written as server/tool") } else { name_glob(name) }
                })?,
                entry
                    .input
                    .into_iter()
                    .flatten()
                    .map(|(name, pattern)| Ok((name, LazyRegex::checked(pattern)?)))
                    .collect::<Result<_, _>>()?,
            ),
        };
        Ok(Self {
            unless: entry
                .unless
                .as_ref()
                .map(|unless| each(unless, CommandPattern::parse))
                .transpose()?
                .unwrap_or_default(),
            id: entry.id,
            action: entry.action,
            reason: entry.reason,
            approver: entry.approver.unwrap_or_default(),
            summary,
            matches: entry.matches.unwrap_or_default().0,
            ignores: entry.ignores.unwrap_or_default().0,
            selector,
        })
    }

    /// A regex that has the right syntax but does not compile. The rule then matches everything that it selects.
    pub fn faulty_regex(&self) -> Option<String> {
        let regexes: Vec<_> = match &self.selector {
            Selector::Write(_, content) => content.iter().collect(),
            Selector::Tool(_, input) => input.iter().map(|(_, regex)| regex).collect(),
            _ => Vec::new(),
        };
        regexes.into_iter().find_map(|regex| Regex::new(&regex.pattern).err()).map(|error| error.to_string())
    }
}
