//! The three replies that decide a request. One function recognises them, in prompts and in what an agent sends.

use unicase::UniCase;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::mask;
use crate::text::listed;

const MAX_REASON: usize = 200;
/// A short reply that starts with one of these is probably meant to approve.
const ASSENTS: &str = "yes y yeah yep yup ok okay sure allow allowed approve approved confirm confirmed proceed go do \
    continue fine lgtm";
const SHORT_REPLY: usize = 8;

/// A denial or a cancellation may have a reason, which is masked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Phrase {
    Allow,
    Deny(Option<String>),
    Cancel(Option<String>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Heard {
    Phrase(Phrase),
    /// It sounds like an approval, and decides nothing.
    Assent,
    Other,
}

/// Something that a harness puts around typed text.
#[derive(Debug, Clone, Copy)]
pub enum Wrapper {
    /// A block in front of the text, from its opening to its closing.
    Leading(&'static str, &'static str),
    Around(&'static str),
}

pub fn hear(prompt: &str, wrappers: &[Wrapper]) -> Heard {
    let mut text = prompt.trim();
    while let Some(inner) = wrappers.iter().find_map(|wrapper| wrapper.strip(text)) {
        text = inner.trim();
    }
    let is_no = |(first, _): &(&str, &str)| first.trim_end_matches(is_filler).eq_ignore_ascii_case("no");
    let refusal = text.split_once(char::is_whitespace).filter(is_no).map_or(text, |(_, rest)| rest.trim_start());
    if let Some(rest) = after(refusal, "deny") {
        return Heard::Phrase(Phrase::Deny(reason(rest)));
    }
    if let Some(rest) = after(refusal, "cancel") {
        return Heard::Phrase(Phrase::Cancel(reason(rest)));
    }
    match after(text, "allow") {
        Some(rest) if rest.chars().all(is_filler) => Heard::Phrase(Phrase::Allow),
        Some(_) => Heard::Assent,
        None if is_assent(text) => Heard::Assent,
        None => Heard::Other,
    }
}

fn is_filler(c: char) -> bool {
    c.is_whitespace() || c.general_category_group() == GeneralCategoryGroup::Punctuation
}

/// What follows `verb` and "it", if the text starts with those two words.
fn after<'t>(text: &'t str, verb: &str) -> Option<&'t str> {
    let (first, rest) = text.split_once(char::is_whitespace)?;
    let (it, tail) = rest.trim_start().split_at_checked(2)?;
    let is_longer_word = tail.trim_start_matches(['\'', '’']).starts_with(char::is_alphanumeric);
    (UniCase::new(first) == UniCase::new(verb) && it.eq_ignore_ascii_case("it") && !is_longer_word).then_some(tail)
}

fn reason(rest: &str) -> Option<String> {
    let line = rest.lines().next().filter(|line| !line.chars().all(is_filler))?;
    let line = line.trim_start_matches(|c: char| c.is_whitespace() || ",.:;!-–—".contains(c));
    // Masked first, since the cut could take away what gives a secret away.
    let masked = mask::Secrets::default().mask(&line[..line.floor_char_boundary(100 * MAX_REASON)]);
    Some(masked.trim_end().chars().take(MAX_REASON).collect())
}

fn is_assent(text: &str) -> bool {
    let words: Vec<_> =
        text.split(is_filler).filter(|word| !word.is_empty()).take(SHORT_REPLY + 1).map(str::to_lowercase).collect();
    let starts_so = words.first().is_some_and(|first| listed(ASSENTS, first));
    words.len() <= SHORT_REPLY && (starts_so || words.windows(2).any(|pair| pair == ["allow", "it"]))
}

/// Whether typing `text` could be one step of typing the phrase that approves.
pub fn could_be_part(text: &str) -> bool {
    let letters: String = text.chars().filter(|c| c.is_alphanumeric()).collect();
    !letters.is_empty() && "allowit".contains(&letters.to_lowercase())
}

impl Phrase {
    pub fn has_reason(&self) -> bool {
        matches!(self, Self::Deny(Some(_)) | Self::Cancel(Some(_)))
    }
}

impl Wrapper {
    fn strip(self, text: &str) -> Option<&str> {
        match self {
            Self::Leading(open, close) => Some(text.strip_prefix(open)?.split_once(close)?.1),
            Self::Around(mark) => text.strip_circumfix(mark, mark),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_spacing_and_trailing_punctuation_are_ignored() {
        for prompt in ["Allow it.", "ALLOW IT!!", "  allow  it \n", "allow\u{a0}it…", "allow it。", "allow it !"] {
            assert_eq!(hear(prompt, &[]), Heard::Phrase(Phrase::Allow), "{prompt}");
        }
    }

    #[test]
    fn a_phrase_inside_other_text_decides_nothing() {
        for prompt in ["yes", "Yes, allow it", "ok go ahead", "don't allow it", "x\nallow it", "allow it, but keep q2"]
        {
            assert_eq!(hear(prompt, &[]), Heard::Assent, "{prompt}");
        }
        for prompt in ["deny items", "cancel it's timer", "ok, now split the parser into a lexer and a grammar"] {
            assert_eq!(hear(prompt, &[]), Heard::Other, "{prompt}");
        }
    }

    #[test]
    fn the_rest_of_a_denials_line_is_its_reason() {
        let denial = |reason: &str| Heard::Phrase(Phrase::Deny(Some(reason.into())));
        assert_eq!(hear("Deny it, stash first\nand then carry on", &[]), denial("stash first"));
        assert_eq!(hear("deny it: use DB_PW=hunter2", &[]), denial("use DB_PW=[redacted]"));
        assert_eq!(hear(&format!("deny it {}", "é".repeat(300)), &[]), denial(&"é".repeat(200)));
        assert_eq!(hear("No, deny it, the password is hunter2", &[]), denial("the password is [redacted]"));
        assert_eq!(hear("deny it, keep the token: it is needed", &[]), denial("keep the token: it is needed"));
        assert_eq!(hear("cancel it!", &[]), Heard::Phrase(Phrase::Cancel(None)));
    }

    #[test]
    fn only_the_given_wrappers_are_taken_off() {
        let (wrapped, context) = ("<context>x</context>\n\nallow it", Wrapper::Leading("<context>", "</context>"));
        assert_eq!(hear(wrapped, &[context]), Heard::Phrase(Phrase::Allow));
        assert_eq!(hear(wrapped, &[Wrapper::Around("\"")]), Heard::Assent);
    }
}
