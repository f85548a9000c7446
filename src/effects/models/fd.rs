//! `fd`, which finds files by a regex and skips hidden ones and caches.

use super::find::{Action, perform};
use super::walk::{Found, Purpose, walk};
use crate::effects::command::{Args, options, switch, value};
use crate::effects::machine::{Machine, glob_matches};
use crate::workspace::files::FileKind;
use crate::workspace::has_cache_name;

options!(FD {
    EXECUTE = switch("-x -X --exec --exec-batch");
    EXTENSION = value("-e --extension");
    TYPE = value("-t --type");
    GLOB = switch("-g --glob");
    FULL_PATH = switch("-p --full-path");
    HIDDEN = switch("-H --hidden");
    IGNORED = switch("-I --no-ignore");
    UNRESTRICTED = switch("-u --unrestricted");
} and value("-d --max-depth -E --exclude -j --threads -S --size -c --color --changed-within --changed-before"),
    switch("-0 -a -s -i -L -F"));

pub fn fd(machine: &mut Machine, whole: &Args) {
    let split = whole.options.iter().find(|option| option.is(EXECUTE)).map(|option| option.at);
    let args = whole.up_to(split.unwrap_or(whole.words.len()));
    let (pattern, starts) =
        args.operands().split_first().map_or(("", &[][..]), |(pattern, starts)| (&**pattern, starts));
    let regex = std::cell::LazyCell::new(|| regex::RegexBuilder::new(pattern).case_insensitive(true).build().ok());
    let is_selected = |found: &Found| {
        let name = found.path.base_name();
        let is_named = if args.has(GLOB) {
            glob_matches(pattern, name)
        } else {
            args.has(FULL_PATH) || regex.as_ref().is_none_or(|regex| regex.is_match(name))
        };
        is_named
            && (!args.has(EXTENSION) || args.values(EXTENSION).any(|extension| name.ends_with(&**extension)))
            && args.value(TYPE).is_none_or(|kind| kind.starts_with('d') == (found.kind == FileKind::Directory))
    };
    let mut files = Vec::new();
    for start in if starts.is_empty() { vec![".".into()] } else { starts.to_vec() } {
        let unlisted = walk(machine, &start, Purpose::Any, |_, found| {
            let name = found.path.base_name();
            let is_skipped = (name.starts_with('.') && !args.has_any(&[HIDDEN, UNRESTRICTED]))
                || (has_cache_name(name.as_ref()) && !args.has_any(&[IGNORED, UNRESTRICTED]));
            files.extend((found.depth > 0 && !is_skipped && is_selected(found)).then(|| found.path.clone()));
            found.depth == 0 || !is_skipped
        });
        files.extend(unlisted);
    }
    let action = split.map_or(Action::Print, |split| {
        let mut words: Vec<_> = whole.words[split + 1..].iter().take_while(|word| &***word != ";").cloned().collect();
        words.extend((!words.iter().any(|word| word.contains("{}"))).then(|| "{}".into()));
        Action::Run { words, in_batch: false }
    });
    perform(machine, &action, &files);
}
