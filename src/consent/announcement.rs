//! What a human is sent about a new request, by `notify` and by the server's webhook.
//!
//! It may end up in a chat that takes markup, so no part that an agent can choose can mention anyone or make a link.

use serde::Serialize;

use super::{Question, Request, RequestId};
use crate::policy::builtin;
use crate::text::{printable, shortened};

const MOST_RULES: usize = 10;
const LONGEST_NAME: usize = 80;
const LONGEST_COMMAND: usize = 800;
/// What a host name can be spelt with, by IDNA.
const DOTS: [char; 4] = ['.', '\u{3002}', '\u{ff0e}', '\u{ff61}'];

#[derive(Serialize)]
pub struct Announcement {
    pub id: RequestId,
    rules: Vec<String>,
    project: Option<String>,
    harness: String,
    link: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
}

impl Announcement {
    pub fn of(request: &Request, link: Option<String>) -> Self {
        let question = &request.question;
        let name = |text: &str| inert(&shortened(text, LONGEST_NAME));
        let is_ours = |rule: &str| rule == Question::NAMED_STEP || builtin::RULES.iter().any(|ours| ours.id == rule);
        let mut rules = question.rules();
        rules.dedup();
        rules.truncate(MOST_RULES);
        // A client at 0.1 sends no project.
        let project = question.project.as_deref().or_else(|| question.directory()?.file_name()?.to_str());
        Self {
            id: request.id,
            rules: rules.into_iter().map(|rule| if is_ours(&rule) { rule } else { name(&rule) }).collect(),
            project: project.map(name),
            harness: name(question.caller.harness.as_deref().unwrap_or("cli")),
            link,
            command: None,
        }
    }

    pub fn with_command(self, request: &Request) -> Self {
        Self { command: Some(inert(&shortened(&request.question.summary, LONGEST_COMMAND))), ..self }
    }

    /// One line, which never starts with a dash.
    pub fn line(&self) -> String {
        let Self { id, rules, project, harness, link, command } = self;
        let project = project.as_ref().map_or_default(|name| format!(" in {name}"));
        let command = command.as_ref().map_or_default(|command| format!(" `{command}`"));
        let next = link.clone().unwrap_or_else(|| format!("allowit approve {id}"));
        format!("allowit: {harness}{project} needs approval for request {id} ({}){command}: {next}", rules.join(", "))
    }
}

/// Slack gives a meaning to `&`, `<` and `>`, which have to be sent as entities. It also makes links and mentions out
/// of plain text, so the character that would start one is put in brackets.
fn inert(text: &str) -> String {
    let characters: Vec<_> = printable(text).chars().collect();
    let is_in_name = |c: &char| c.is_alphanumeric() || !c.is_ascii() || "-_".contains(*c);
    let mut out = String::new();
    for (place, &character) in characters.iter().enumerate() {
        let (before, after) = (&characters[..place], &characters[place + 1..]);
        let ends_a_name = before.last().is_some_and(is_in_name);
        let is_active = match character {
            '@' | '#' => after.first().is_some_and(|c| !c.is_whitespace()),
            ':' => ends_a_name && after.first().is_some_and(|c| !c.is_whitespace()),
            dot if DOTS.contains(&dot) => ends_a_name && after.first().is_some_and(is_in_name),
            _ => false,
        };
        match character {
            '&' => out += "&amp;",
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '`' => out.extend(character.escape_unicode()),
            _ if is_active => out.extend(['[', character, ']']),
            _ => out.push(character),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::inert;

    #[test]
    fn text_cannot_mention_link_or_leave_its_line() {
        for (text, sent) in [
            ("rm reports/*.csv ./a ../b", "rm reports/*.csv ./a ../b"),
            ("<!channel> <@U1> &amp;", "&lt;!channel&gt; &lt;[@]U1&gt; &amp;amp;"),
            ("@here #general", "[@]here [#]general"),
            ("<https://a.example|Grant>", "&lt;https[:]//a[.]example|Grant&gt;"),
            (
                "www.a.example a\u{3002}example tel:1 10.0.0.1",
                "www[.]a[.]example a[\u{3002}]example tel[:]1 10[.]0[.]0[.]1",
            ),
            ("cafe\u{301}.example", "cafe\u{301}[.]example"),
            ("a`b\nc\u{202e}", r"a\u{60}b\nc\u{202e}"),
        ] {
            assert_eq!(inert(text), sent);
        }
    }
}
