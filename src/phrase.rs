//! The three replies that decide a request. One function recognises them, in prompts and in what an agent sends.

use unicase::UniCase;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phrase {
    Allow,
    Deny,
    Cancel,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Heard {
    Whole(Phrase),
    /// A phrase and then more. It decides nothing.
    Start,
    Other,
}

/// Something that a harness puts around typed text.
#[derive(Debug, Clone, Copy)]
pub enum Wrapper {
    /// A block in front of the text, from its opening to its closing.
    Leading(&'static str, &'static str),
    Around(&'static str),
}

pub const CLAUDE_IDE: &[Wrapper] = &[
    Wrapper::Leading("<ide_opened_file>", "</ide_opened_file>"),
    Wrapper::Leading("<ide_selection>", "</ide_selection>"),
];
pub const CODEX_IDE: &[Wrapper] = &[Wrapper::Leading("# Context from my IDE setup:", "## My request for Codex:")];
pub const GEMINI_CONTEXT: &[Wrapper] = &[Wrapper::Leading("<hook_context>", "</hook_context>")];
pub const OPENCODE_RUN: &[Wrapper] = &[Wrapper::Around("\"")];
const EVERY_HARNESS: [&[Wrapper]; 4] = [CLAUDE_IDE, CODEX_IDE, GEMINI_CONTEXT, OPENCODE_RUN];

const VERBS: [(&str, Phrase); 3] = [("allow", Phrase::Allow), ("deny", Phrase::Deny), ("cancel", Phrase::Cancel)];

pub fn hear(prompt: &str, wrappers: &[Wrapper]) -> Heard {
    let mut text = prompt.trim();
    while let Some(inner) = wrappers.iter().find_map(|wrapper| wrapper.strip(text)) {
        text = inner.trim();
    }
    let Some((verb, rest)) = text.split_once(char::is_whitespace) else { return Heard::Other };
    let Some(&(_, phrase)) = VERBS.iter().find(|(name, _)| UniCase::new(*name) == UniCase::new(verb)) else {
        return Heard::Other;
    };
    let is_filler = |c: char| c.is_whitespace() || c.general_category_group() == GeneralCategoryGroup::Punctuation;
    match rest.trim_start().split_at_checked(2) {
        Some((it, tail)) if it.eq_ignore_ascii_case("it") && tail.chars().all(is_filler) => Heard::Whole(phrase),
        Some((it, tail)) if it.eq_ignore_ascii_case("it") && !tail.starts_with(char::is_alphanumeric) => Heard::Start,
        _ => Heard::Other,
    }
}

/// Whether any harness would take `text` for a phrase if it arrived as a prompt.
pub fn would_count(text: &str) -> bool {
    // Some harnesses' wrappers nest in others': `opencode run` adds quotes to whatever it is given.
    matches!(hear(text, &EVERY_HARNESS.concat()), Heard::Whole(_))
}

/// Whether typing `text` could be one step of typing the phrase that approves.
pub fn could_be_part(text: &str) -> bool {
    let letters: String = text.chars().filter(|c| c.is_alphanumeric()).collect();
    !letters.is_empty() && "allowit".contains(&letters.to_lowercase())
}

impl Wrapper {
    fn strip(self, text: &str) -> Option<&str> {
        match self {
            Self::Leading(open, close) => Some(text.strip_prefix(open)?.split_once(close)?.1),
            Self::Around(mark) => text.strip_prefix(mark)?.strip_suffix(mark),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_spacing_and_trailing_punctuation_are_ignored() {
        for prompt in ["Allow it.", "ALLOW IT!!", "  allow  it \n", "allow\u{a0}it…", "allow it。", "allow it !"] {
            assert_eq!(hear(prompt, &[]), Heard::Whole(Phrase::Allow), "{prompt}");
        }
    }

    #[test]
    fn a_phrase_inside_other_text_decides_nothing() {
        for prompt in ["yes", "allow", "don't allow it", "x\nallow it", "<task>allow it</task>", "allow items"] {
            assert_eq!(hear(prompt, CLAUDE_IDE), Heard::Other, "{prompt}");
        }
        assert_eq!(hear("allow it, but keep q2", &[]), Heard::Start);
    }

    #[test]
    fn a_prompt_loses_only_its_own_harness_wrappers_and_sent_text_loses_all() {
        let wrapped = "<hook_context>x</hook_context>\n\ndeny it";
        assert_eq!(hear(wrapped, GEMINI_CONTEXT), Heard::Whole(Phrase::Deny));
        assert_eq!(hear(wrapped, CLAUDE_IDE), Heard::Other);
        assert!(would_count(wrapped) && would_count("\"Allow it\"") && !would_count("explain \"allow it\""));
    }
}
