//! Small helpers for text: word lists, wildcards, and making an agent's text safe to show or keep.

mod abridge;

use std::borrow::Cow;

pub use abridge::{Piece, abridged, shortened};
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// Whether `word` is in a list written as one string, with spaces between the words.
pub fn listed(list: &str, word: &str) -> bool {
    // This is asked very often, and searching is many times faster than splitting.
    list.contains(word) && list.split_ascii_whitespace().any(|own| own == word)
}

/// The lower-case parts of `DB_PASSWORD`, `--api-key` or `clientSecret`.
pub fn name_parts(name: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let is_one_part = |previous: &u8, next: &u8| {
        previous.is_ascii_alphanumeric()
            && next.is_ascii_alphanumeric()
            && !(previous.is_ascii_lowercase() && next.is_ascii_uppercase())
    };
    let parts = name.as_bytes().chunk_by(is_one_part).filter(|part| part[0].is_ascii_alphanumeric());
    parts.filter_map(|part| Some(lower_case(str::from_utf8(part).ok()?)))
}

pub fn lower_case(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte.is_ascii_uppercase()) { text.to_ascii_lowercase().into() } else { text.into() }
}

/// Whether one of those parts is in a list.
pub fn has_part(name: &str, list: &str) -> bool {
    name_parts(name).any(|part| listed(list, &part))
}

/// Matches a glob against text that is not a path, so that `*` matches `/` too.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    if !has_wildcard(pattern) {
        return pattern == text;
    }
    fn flat(text: &str) -> Cow<'_, str> {
        if text.contains('/') { text.replace('/', "\u{1}").into() } else { text.into() }
    }
    fast_glob::glob_match(flat(pattern).as_bytes(), flat(text).as_bytes())
}

pub fn has_wildcard(pattern: &str) -> bool {
    pattern.contains(WILDCARDS)
}

/// Whether some text that starts so could match a glob.
pub fn may_start(glob: &str, start: &str) -> bool {
    match glob.split_once(WILDCARDS) {
        Some((head, _)) => head.starts_with(start) || start.starts_with(head),
        None => glob.starts_with(start),
    }
}

/// One line in which every character shows: control, bidirectional and zero-width characters are escaped.
pub fn printable(text: &str) -> Cow<'_, str> {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator};
    let hides = |c: char| match c {
        ' '..='~' => false,
        _ => matches!(c.general_category(), Control | Format | LineSeparator | ParagraphSeparator),
    };
    if !text.contains(hides) {
        return text.into();
    }
    text.chars().map(|c| if hides(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A length of time in its largest whole unit, rounded to the nearest.
pub fn duration(time: chrono::TimeDelta) -> String {
    let seconds = usize::try_from((time.num_milliseconds() + 500) / 1000).unwrap_or(0);
    match seconds {
        0..60 => counted(seconds, "second"),
        60..7170 => counted((seconds + 30) / 60, "minute"),
        _ => counted((seconds + 1800) / 3600, "hour"),
    }
}

/// A time that someone chose, to the second.
pub fn span(time: std::time::Duration) -> String {
    let seconds = usize::try_from(time.as_secs()).unwrap_or(usize::MAX);
    let units = [(seconds / 3600, "hour"), (seconds / 60 % 60, "minute"), (seconds % 60, "second")];
    let parts: Vec<_> =
        units.iter().filter(|(count, _)| *count > 0).map(|(count, unit)| counted(*count, unit)).collect();
    parts.join(" ")
}

/// Words as a shell would need them written.
pub fn command_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-+=/.,:@%…".contains(c);
    let quoted = |word: &'a str| match !word.is_empty() && word.chars().all(is_plain) {
        true => Cow::from(word),
        false => format!("'{}'", word.replace('\'', r"'\''")).into(),
    };
    words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_word_is_listed() {
        let found =
            ["rm", "rmdir", "é", "", "r", "m", "dir", "rm rmdir", "rm "].map(|word| listed("rm rmdir\né", word));
        assert_eq!(found, [true, true, true, false, false, false, false, false, false]);
    }

    #[test]
    fn a_chosen_time_is_not_rounded() {
        let spans = [90, 600, 3601].map(|seconds| span(std::time::Duration::from_secs(seconds)));
        assert_eq!(spans, ["1 minute 30 seconds", "10 minutes", "1 hour 1 second"]);
    }

    #[test]
    fn hidden_characters_are_escaped_and_other_scripts_are_not() {
        assert_eq!(printable("a\nb\u{1b}[2K\u{202e}\u{200b}é日"), "a\\nb\\u{1b}[2K\\u{202e}\\u{200b}é日");
    }
}
