//! A policy file as it is written. TOML stops here.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;
use serde::de::{self, value::SeqAccessDeserializer};
use toml::Spanned;

use super::{Action, McpMode};
use crate::target::Approver;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PolicyFile {
    pub include: Vec<Spanned<String>>,
    pub consent: Consent,
    pub rule: Vec<Spanned<RuleEntry>>,
    pub builtin: BTreeMap<Spanned<String>, Level>,
    pub mcp: Mcp,
    pub copies: Copies,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Copies {
    pub keep: Option<Spanned<String>>,
    pub size: Option<Spanned<String>>,
    pub exclude: Option<Spanned<Strings>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Consent {
    pub expires: Option<Spanned<String>>,
    pub approver: Approver,
    pub notify: Option<Spanned<Vec<String>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mcp {
    pub mode: Option<McpMode>,
    pub approved: Vec<Spanned<String>>,
    pub revoked: Vec<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleEntry {
    pub id: String,
    pub action: Action,
    pub reason: Option<String>,
    pub approver: Option<Approver>,
    pub command: Option<Spanned<Strings>>,
    pub read: Option<Spanned<Strings>>,
    pub write: Option<Spanned<Strings>>,
    pub delete: Option<Spanned<Strings>>,
    pub modify: Option<Spanned<Strings>>,
    pub push: Option<Spanned<Strings>>,
    pub tool: Option<Spanned<Strings>>,
    #[serde(rename = "in")]
    pub within: Option<Spanned<Strings>>,
    pub unless: Option<Spanned<Strings>>,
    pub content: Option<Spanned<String>>,
    pub input: Option<BTreeMap<String, Spanned<String>>>,
    pub matches: Option<Strings>,
    pub ignores: Option<Strings>,
}

/// What `[builtin]` can set a rule to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Flag,
    Ask,
    Block,
}

/// A list of strings, or one string by itself.
#[derive(Default)]
pub struct Strings(pub Vec<String>);

/// What is wrong, and where in the text.
pub struct Mistake(pub Range<usize>, pub String);

impl From<Level> for Action {
    fn from(level: Level) -> Self {
        match level {
            Level::Off => Self::Allow,
            Level::Flag => Self::Flag,
            Level::Ask => Self::Ask,
            Level::Block => Self::Block,
        }
    }
}

impl<'de> Deserialize<'de> for Strings {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMany;
        impl<'de> de::Visitor<'de> for OneOrMany {
            type Value = Vec<String>;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("a list of strings")
            }

            fn visit_str<E>(self, one: &str) -> Result<Self::Value, E> {
                Ok(vec![one.into()])
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, many: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(many))
            }
        }
        deserializer.deserialize_any(OneOrMany).map(Self)
    }
}

pub fn parse(text: &str) -> Result<PolicyFile, Mistake> {
    toml::from_str(text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        let line = text.get(span.start..).and_then(|rest| rest.lines().next()).unwrap_or_default();
        let hint = match () {
            () if line.starts_with(['“', '”', '‘', '’']) => ": use straight quotes",
            () if error.message().contains("invalid type: map, expected a") => {
                ": write [[rule]], and quote a key that has a dot in it"
            }
            () if error.message().starts_with("unknown variant") && text[..span.start].ends_with('.') => {
                ": quote a key that has a dot in it"
            }
            () => "",
        };
        Mistake(span, suggesting(error.message()) + hint)
    })
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into a message with a suggestion.
fn suggesting(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let kind = [("unknown field", "key"), ("unknown variant", "value")]
        .into_iter()
        .find(|(start, _)| message.starts_with(start));
    match (kind, names.next()) {
        (Some((_, kind)), Some(unknown)) => unknown_name(kind, unknown, names),
        _ => message.replace("missing field", "missing key"),
    }
}

pub fn unknown_name<'a>(kind: &str, unknown: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&unknown.to_lowercase(), name);
    let unknown = crate::text::shortened(unknown, 60);
    match known.clone().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|name| likeness(name) >= 0.5) {
        Some(nearest) => format!("unknown {kind} `{unknown}`; did you mean `{nearest}`?"),
        None => format!("unknown {kind} `{unknown}`; expected one of {}", known.collect::<Vec<_>>().join(", ")),
    }
}
