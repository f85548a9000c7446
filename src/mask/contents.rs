//! What the log leaves out: heredocs, and the text and code that a command is given.

use super::literal::Literal;
use super::{Edit, MAX_DEPTH, edited};
use crate::shell::Outline;
use crate::text::listed;

const LEFT_OUT: &str = "…";
/// Every operand of these is text.
const PRINT: &str = "echo printf";
/// An operand of these that needs quoting is a script, or text for a file.
const TAKE_SCRIPTS: &str = "sed gsed awk gawk perl ruby python python3 node php jq yq sd apply_patch";

pub(super) fn edits(source: &str, outline: &Outline, depth: usize) -> Vec<Edit> {
    let mut edits: Vec<Edit> = outline.documents.iter().map(|body| (body.clone(), "…\n")).collect();
    edits.extend(outline.here_strings.iter().map(|span| (span.clone(), LEFT_OUT)));
    // Of what does not parse, the first plain words say what it was.
    for span in &outline.prose {
        let plain = source[span.clone()].find(|c: char| !c.is_alphanumeric() && !" _-./~*=".contains(c));
        edits.extend(plain.map(|length| (span.start + length..span.end, LEFT_OUT)));
    }
    let backticks = outline.expansions.iter().filter(|span| source[span.start..].starts_with('`'));
    edits.extend(backticks.map(|span| (span.start + 1..span.end - 1, LEFT_OUT)));
    for spans in &outline.commands {
        let words: Vec<_> = spans.iter().map(|span| Literal::of(source, span.clone(), outline)).collect();
        let is_program =
            |names: &str, word: &Literal| listed(names, word.text().rsplit('/').next().unwrap_or_default());
        let printer = words.iter().position(|word| is_program(PRINT, word)).unwrap_or(words.len());
        let scripted = words.iter().position(|word| is_program(TAKE_SCRIPTS, word)).unwrap_or(words.len());
        for (number, word) in words.iter().enumerate() {
            let text = word.text();
            let is_plain = text.chars().all(|c| c.is_alphanumeric() || "_-./~*".contains(c)) && !text.starts_with("s/");
            let is_assigned = text.split_once('=').is_some_and(|(name, _)| crate::shell::is_name(name));
            let is_assigned_text = is_assigned && text.contains(' ');
            let hidden_from = if number > printer || (number > scripted && !is_plain) {
                Some(0)
            } else if is_assigned_text || (is_assigned && text.contains('\n')) {
                text.find('=').map(|sign| sign + 1)
            } else {
                text.find('\n')
            };
            let hidden = hidden_from.into_iter().flat_map(|start| word.in_source(start..text.len()));
            edits.extend(hidden.map(|span| (span, LEFT_OUT)));
            // It may be a line for another shell.
            if depth < MAX_DEPTH && text.contains(['>', '|', '<']) {
                let mut inner = Outline::of(text);
                inner.prose.clear();
                let parts = self::edits(text, &inner, depth + 1).into_iter();
                edits.extend(parts.flat_map(|(part, _)| word.in_source(part)).map(|span| (span, LEFT_OUT)));
            }
        }
    }
    edits.retain(|(span, _)| !span.is_empty());
    edits.dedup_by(|(next, _), (kept, _)| {
        let is_next_word = source.get(kept.end..next.start) == Some(" ");
        if is_next_word {
            kept.end = next.end;
        }
        is_next_word
    });
    edits
}

/// A target without what stands in quotes in it, which may have come from a file or a heredoc.
pub fn without_strings(subject: &str) -> String {
    let (mut edits, mut at) = (Vec::new(), 0);
    while let Some(start) = subject[at..].find(['\'', '"']).map(|skipped| at + skipped) {
        let quote = &subject[start..=start];
        let end = subject[start + 1..].find(quote).map_or(subject.len(), |length| start + 1 + length);
        let is_name = quote == "\"" && !subject[start..end].contains(' ');
        if !is_name {
            edits.push((start + 1..end, LEFT_OUT));
        }
        at = subject.len().min(end + 1);
    }
    edited(subject, edits)
}
