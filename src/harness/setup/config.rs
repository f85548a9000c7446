//! Finding, adding and removing our handlers in a settings file, leaving every other byte as it was.

use anyhow::Context;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::{Handler, Options};
use crate::harness::payload::{AFTERWARDS, BEFORE_CALLS};

pub struct Settings {
    root: CstRootNode,
    /// A byte-order mark, if the file had one.
    mark: &'static str,
}

/// A handler of ours, and the group that it is in, if the harness has groups.
struct Found {
    handler: Handler,
    node: CstNode,
    group: Option<(CstNode, CstArray)>,
}

/// Whether a command is `allowit hook …`, wherever the binary is.
pub fn is_ours(command: &str) -> bool {
    let own_name = std::env::current_exe().ok().and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    let is_binary = |program: &str| {
        program.rsplit('/').next().is_some_and(|name| name.starts_with("allowit") || Some(name) == own_name.as_deref())
    };
    matches!(shlex::split(command).as_deref(), Some([program, hook, ..]) if hook == "hook" && is_binary(program))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Object(fields) => {
            // `type` and `command` read best first.
            let mut fields: Vec<_> = fields.iter().map(|(key, value)| (key.clone(), input(value))).collect();
            fields.sort_by_key(|(key, _)| (key != "type", key != "command"));
            CstInputValue::Object(fields)
        }
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::String(text) => text.into(),
        Value::Bool(truth) => (*truth).into(),
        other => CstInputValue::Number(other.to_string()),
    }
}

impl Settings {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let body = text.trim_start_matches('\u{feff}');
        let options = jsonc_parser::ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..Default::default()
        };
        Ok(Self {
            root: CstRootNode::parse(body, &options)?,
            mark: if body.len() < text.len() { "\u{feff}" } else { "" },
        })
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.mark, self.root)
    }

    pub fn keys(&self) -> Vec<String> {
        self.root
            .object_value()
            .iter()
            .flat_map(CstObject::properties)
            .filter_map(|property| property.name()?.decoded_value().ok())
            .collect()
    }

    pub fn handlers(&self) -> Vec<Handler> {
        self.find().into_iter().map(|found| found.handler).collect()
    }

    fn hooks(&self) -> Option<CstObject> {
        self.root.object_value()?.object_value("hooks")
    }

    fn find(&self) -> Vec<Found> {
        let mut found = Vec::new();
        for property in self.hooks().iter().flat_map(CstObject::properties) {
            let event = property.name().and_then(|name| name.decoded_value().ok()).unwrap_or_default();
            for (outer, entry) in property.array_value().iter().flat_map(CstArray::elements).enumerate() {
                let matcher = entry.to_serde_value().and_then(|entry| Some(entry.get("matcher")?.as_str()?.to_owned()));
                let group = entry.as_object().and_then(|entry| entry.array_value("hooks"));
                for (inner, node) in
                    group.as_ref().map_or_else(|| vec![entry.clone()], CstArray::elements).into_iter().enumerate()
                {
                    let settings = node.to_serde_value().unwrap_or_default();
                    let program =
                        settings.get("command").or(settings.get("bash")).and_then(Value::as_str).unwrap_or_default();
                    let arguments = settings
                        .get("args")
                        .and_then(Value::as_array)
                        .map(|words| words.iter().filter_map(Value::as_str));
                    let command = arguments
                        .map_or(program.into(), |words| crate::text::command_line([program].into_iter().chain(words)));
                    if is_ours(&command) {
                        let handler = Handler {
                            event: event.clone(),
                            position: (outer, inner),
                            matcher: matcher.clone(),
                            command,
                            settings,
                        };
                        found.push(Found { handler, node, group: group.clone().map(|group| (entry.clone(), group)) });
                    }
                }
            }
        }
        found
    }

    /// Adds the template's handlers. One that is already there keeps its place, since Codex's trust goes by place.
    pub fn add(&self, template: &str, fit: impl Fn(&mut Handler)) -> anyhow::Result<()> {
        let wanted = Self::parse(template)?.handlers();
        let template: Value = serde_json::from_str(template)?;
        let root = self.root.object_value_or_create().context("it does not hold a JSON object")?;
        if let (Some(version), None) = (template.get("version"), root.get("version")) {
            root.append("version", input(version));
        }
        let hooks = root.object_value_or_create("hooks").context("its \"hooks\" is not an object")?;
        let mut old = self.find();
        for mut handler in wanted {
            fit(&mut handler);
            let Handler { event, matcher, settings, .. } = handler;
            match old
                .iter()
                .position(|found| found.handler.event == event && found.handler.sees(&matcher))
                .map(|at| old.remove(at))
            {
                Some(found) if found.handler.settings == settings => {}
                Some(found) => drop(found.node.as_object().and_then(|node| node.replace_with(input(&settings)))),
                None => {
                    let entries = hooks
                        .array_value_or_create(&event)
                        .with_context(|| format!("its \"{event}\" is not a list"))?;
                    let mut entry = template["hooks"][&event][0].clone();
                    match entry.get_mut("hooks") {
                        Some(group) => group[0] = settings,
                        None => entry = settings,
                    }
                    entries.append(input(&entry));
                }
            }
        }
        self.take_out(old);
        Ok(())
    }

    pub fn remove(&self) {
        self.take_out(self.find());
    }

    /// Removes handlers, and then whatever held nothing else.
    fn take_out(&self, handlers: Vec<Found>) {
        for Found { handler, node, group } in handlers {
            node.remove();
            group
                .into_iter()
                .filter(|(_, handlers)| handlers.elements().is_empty())
                .for_each(|(entry, _)| entry.remove());
            let Some(hooks) = self.hooks() else { continue };
            hooks
                .get(&handler.event)
                .filter(|event| event.array_value().is_some_and(|list| list.elements().is_empty()))
                .into_iter()
                .for_each(|event| event.remove());
            if hooks.properties().is_empty() {
                self.root
                    .object_value()
                    .and_then(|root| root.get("hooks"))
                    .into_iter()
                    .for_each(|hooks| hooks.remove());
            }
        }
    }
}

impl Handler {
    /// Whether it only watches what happens. Calls are guarded without it.
    pub fn only_watches(&self) -> bool {
        crate::text::listed(AFTERWARDS, &self.event)
    }

    pub fn gets_calls(&self) -> bool {
        crate::text::listed(BEFORE_CALLS, &self.event)
    }

    /// `None` if they are not ones that `install` writes.
    pub fn options(&self) -> Option<Options> {
        Options::read(shlex::split(&self.command)?.get(3..)?)
    }

    /// Whether it gets every tool that `wanted` matches.
    pub fn sees(&self, wanted: &Option<String>) -> bool {
        self.matcher == *wanted || self.matcher.as_deref().is_none_or(|matcher| matches!(matcher, "" | "*" | ".*"))
    }
}
