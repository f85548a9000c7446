//! `test`, `[` and `[[`.

use super::{Machine, Status, glob};
use crate::effects::value::Value;
use crate::shell::Word;
use crate::text::listed;

pub fn test(machine: &mut Machine, words: &[Value]) {
    let words = words.split_last().filter(|(last, _)| &***last == "]").map_or(words, |(_, inside)| inside);
    machine.scope.status = machine.compare(words, |left, right| left == right);
}

/// Decides a test on known text. Tests of files could go either way.
fn compare(words: &[Value], is_same: fn(&str, &str) -> bool) -> Status {
    let Some(words) = words.iter().map(Value::known).collect::<Option<Vec<_>>>() else { return Status::Either };
    let (negated, words) =
        words.split_first().filter(|(first, _)| **first == "!").map_or((false, &words[..]), |(_, rest)| (true, rest));
    let holds = match *words {
        ["-z", text] => text.is_empty(),
        ["-n", text] | [text] => !text.is_empty(),
        [left, "=" | "==", right] => is_same(left, right),
        [left, "!=", right] => !is_same(left, right),
        [left, operator, right] => {
            let Some(order) = left.parse::<i64>().ok().zip(right.parse().ok()).map(|(left, right)| left.cmp(&right))
            else {
                return Status::Either;
            };
            match operator {
                "-eq" => order.is_eq(),
                "-ne" => order.is_ne(),
                "-gt" => order.is_gt(),
                "-ge" => order.is_ge(),
                "-lt" => order.is_lt(),
                "-le" => order.is_le(),
                _ => return Status::Either,
            }
        }
        _ => return Status::Either,
    };
    Status::Known(holds != negated)
}

impl Machine<'_> {
    pub(super) fn double_bracket_test(&mut self, words: &[Word]) -> Status {
        self.guard(words);
        let is_pattern = |at: usize| at > 0 && words[at - 1].bare().is_some_and(|operator| listed("= == !=", operator));
        let expand = |(at, word): (usize, &Word)| {
            if is_pattern(at) { self.expand_pattern(&word.parts) } else { self.expand_whole(&word.parts) }
        };
        let words: Vec<_> = words.iter().enumerate().map(expand).collect();
        self.compare(&words, |text, pattern| glob::matches(pattern, text))
    }

    fn compare(&mut self, words: &[Value], is_same: fn(&str, &str) -> bool) -> Status {
        if let [not @ .., test, file] = words
            && listed("-f -e -d -s", test)
            && not.iter().all(|word| &**word == "!")
        {
            // `-f` also fails on a directory, which is not missing.
            let is_apt = &**test == "-e" || (&**test == "-d") == self.is_directory(file);
            self.scope.tested = self.place(file).filter(|_| is_apt).map(|path| (path.into(), not.len() % 2 == 1));
        }
        compare(words, is_same)
    }
}
