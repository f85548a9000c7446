//! `find`: which files its tests could select, and what it does with them.

use regex::{Regex, RegexBuilder};

use super::files::remove_if_empty;
use super::walk::{Found, Purpose, walk};
use crate::effects::command::Args;
use crate::effects::machine::{Machine, glob_matches, limits};
use crate::effects::value::Value;
use crate::effects::{Extent, Verb};
use crate::text::listed;
use crate::workspace::files::FileKind;

const TAKE_A_VALUE: &str = "-mtime -mmin -atime -amin -ctime -cmin -newer -anewer -cnewer -size -perm -user \
    -group -uid -gid -links -inum -samefile -fstype -lname -ilname -used -flags";
const ALWAYS_TRUE: &str = "-depth -d -xdev -mount -follow -noleaf -daystart -true -ignore_readdir_race";

enum Test {
    /// Whether it holds, if that can be told from the name and kind.
    Constant(Option<bool>),
    Name {
        glob: String,
        whole_path: bool,
        ignores_case: bool,
    },
    Regex(Regex),
    Type(String),
    /// The kind of what a link points to.
    TargetType(String),
    Empty,
    Prune,
    Not(Box<Test>),
    /// Stops at the first test whose result is the given one: `false` for "and", `true` for "or".
    Until(bool, Vec<Test>),
    /// The action with this number.
    Act(usize),
}

pub(super) enum Action {
    Print,
    PrintUnknown,
    Delete,
    Run { words: Vec<Value>, in_batch: bool },
}

impl Action {
    fn only_deletes(&self) -> bool {
        match self {
            Self::Delete => true,
            Self::Run { words, .. } => {
                words.first().is_some_and(|program| &**program == "rm")
                    && words[1..].iter().all(|word| listed("{} -f -r -rf -fr --", word))
            }
            Self::Print | Self::PrintUnknown => false,
        }
    }
}

#[derive(Default)]
struct Search {
    /// Each action, and the files that reach it.
    actions: Vec<(Action, Vec<Value>)>,
    depths: (usize, Option<usize>),
    /// Its regexes are in a syntax that the regex library shares.
    is_extended: bool,
    outputs: Vec<Value>,
}

impl Search {
    fn any(&mut self, words: &mut &[Value], nesting: usize) -> Test {
        let mut choices = Vec::new();
        loop {
            let mut tests = Vec::new();
            while words.first().is_some_and(|word| !listed("-o -or ) ,", word)) {
                tests.push(self.test(words, nesting));
            }
            choices.push(Test::Until(false, tests));
            if words.split_off_first().is_none_or(|word| &**word == ")") {
                return Test::Until(true, choices);
            }
        }
    }

    fn test(&mut self, words: &mut &[Value], nesting: usize) -> Test {
        let Some(word) = words.split_off_first().filter(|_| nesting < limits::NESTING) else {
            return Test::Constant(None);
        };
        let mut value = || words.split_off_first().cloned().unwrap_or_default();
        match &**word {
            "(" => self.any(words, nesting + 1),
            "!" | "-not" => Test::Not(Box::new(self.test(words, nesting + 1))),
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => match value().known() {
                Some(glob) => Test::Name {
                    glob: glob.replace('(', "\\("),
                    whole_path: !listed("-name -iname", word),
                    ignores_case: word.starts_with("-i"),
                },
                None => Test::Constant(None),
            },
            "-type" => Test::Type(value().to_string()),
            "-xtype" => Test::TargetType(value().to_string()),
            "-regextype" => {
                self.is_extended = listed("posix-extended posix-egrep egrep awk", &value());
                Test::Constant(Some(true))
            }
            "-regex" | "-iregex" => {
                let pattern = value();
                // The other syntaxes differ only over these operators.
                let is_plain = pattern.is_known() && (self.is_extended || !pattern.contains(['(', '{', '|', '+', '?']));
                let mut builder = RegexBuilder::new(&format!("^(?:{})$", &*pattern));
                match builder.case_insensitive(&**word == "-iregex").size_limit(1 << 20).build() {
                    Ok(regex) if is_plain => Test::Regex(regex),
                    _ => Test::Constant(None),
                }
            }
            "-fprint" | "-fprint0" | "-fls" | "-fprintf" => {
                self.outputs.push(value());
                if &**word == "-fprintf" {
                    value();
                }
                self.act(Action::Print)
            }
            "-empty" => Test::Empty,
            "-prune" => Test::Prune,
            "-mindepth" => {
                self.depths.0 = value().parse().unwrap_or(0);
                Test::Constant(Some(true))
            }
            "-maxdepth" => {
                self.depths.1 = value().parse().ok();
                Test::Constant(Some(true))
            }
            "-print" | "-print0" => self.act(Action::Print),
            "-printf" => self.act(if listed(r"%p\n %p\0", &value()) { Action::Print } else { Action::PrintUnknown }),
            "-ls" => self.act(Action::PrintUnknown),
            "-delete" => self.act(Action::Delete),
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let ends =
                    |at: &usize| &*words[*at] == ";" || (&*words[*at] == "+" && *at > 0 && &*words[at - 1] == "{}");
                let (command, rest) = words.split_at((0..words.len()).find(ends).unwrap_or(words.len()));
                let in_batch = rest.first().is_some_and(|end| &**end == "+");
                *words = rest.get(1..).unwrap_or_default();
                self.act(Action::Run { words: command.to_vec(), in_batch })
            }
            "-a" | "-and" => Test::Constant(Some(true)),
            other if listed(ALWAYS_TRUE, other) => Test::Constant(Some(true)),
            other => {
                if listed(TAKE_A_VALUE, other) || other.starts_with("-newer") {
                    value();
                }
                Test::Constant(None)
            }
        }
    }

    fn act(&mut self, action: Action) -> Test {
        self.actions.push((action, Vec::new()));
        Test::Act(self.actions.len() - 1)
    }

    /// Whether the test holds for a file, or `None` if it might. `prunes` is set only by a `-prune` that is sure.
    fn holds(
        &mut self,
        machine: &mut Machine,
        test: &Test,
        found: &Found,
        is_sure: bool,
        prunes: &mut bool,
    ) -> Option<bool> {
        match test {
            Test::Constant(result) => *result,
            Test::Name { glob, whole_path, ignores_case } => {
                let text = if *whole_path { &*found.path } else { found.path.base_name() };
                Some(if *ignores_case {
                    glob_matches(&glob.to_lowercase(), &text.to_lowercase())
                } else {
                    glob_matches(glob, text)
                })
            }
            Test::Type(letters) => Some(letters.contains(match found.kind {
                FileKind::File => &['f'][..],
                FileKind::Directory => &['d'],
                FileKind::Link => &['l'],
                FileKind::Special => &['b', 'c', 'p', 's'],
            })),
            Test::Regex(regex) => Some(regex.is_match(&found.path)),
            Test::TargetType(letters) if found.kind != FileKind::Link => {
                self.holds(machine, &Test::Type(letters.clone()), found, is_sure, prunes)
            }
            Test::TargetType(_) => None,
            Test::Empty if found.kind == FileKind::Directory => {
                Some(machine.entries(&found.path).is_ok_and(|entries| entries.is_empty()))
            }
            Test::Empty => machine.on_disk(&found.path).map(|disk| disk.metadata().is_ok_and(|file| file.len() == 0)),
            Test::Prune => {
                *prunes |= is_sure;
                Some(true)
            }
            Test::Not(test) => self.holds(machine, test, found, is_sure, prunes).map(|holds| !holds),
            Test::Until(stop, tests) => {
                let mut result = Some(!stop);
                for test in tests {
                    match self.holds(machine, test, found, is_sure && result.is_some(), prunes) {
                        Some(holds) if holds == *stop => return Some(holds),
                        Some(_) => {}
                        None => result = None,
                    }
                }
                result
            }
            Test::Act(number) => {
                let (action, files) = &mut self.actions[*number];
                files.push(found.path.clone());
                (!matches!(action, Action::Run { in_batch: false, .. })).then_some(true)
            }
        }
    }
}

pub fn find(machine: &mut Machine, args: &Args) {
    let words = &args.words[args.words.iter().take_while(|word| listed("-H -L -P -E -x -s", word)).count()..];
    let (starts, mut expression) =
        words.split_at(words.iter().take_while(|word| !word.starts_with('-') && !listed("( !", word)).count());
    let is_extended = args.words.first().is_some_and(|first| &**first == "-E");
    let (mut search, cost) = (Search { is_extended, ..Search::default() }, expression.len() / 8);
    let mut test = search.any(&mut expression, 0);
    if search.actions.is_empty() {
        test = Test::Until(false, vec![test, search.act(Action::Print)]);
    }
    let only_deletes = search.actions.iter().all(|(action, _)| action.only_deletes());
    let purpose = if only_deletes { Purpose::Deleting } else { Purpose::Any };
    for start in if starts.is_empty() { vec![".".into()] } else { starts.to_vec() } {
        let follows = args.words.iter().any(|word| listed("-H -L -follow", word)) && machine.is_directory(&start);
        let unlisted = walk(machine, &if follows { start.child("") } else { start }, purpose, |machine, found| {
            let mut prunes = !machine.spend(cost);
            if found.depth >= search.depths.0 && !prunes {
                search.holds(machine, &test, found, true, &mut prunes);
            }
            !prunes && search.depths.1.is_none_or(|most| found.depth < most)
        });
        for (_, files) in &mut search.actions {
            files.extend(unlisted.clone());
        }
    }
    for output in &search.outputs {
        machine.write(output, Verb::Overwrite, &Value::unknown());
    }
    machine.print(Value::default());
    for (action, files) in search.actions {
        perform(machine, &action, &files);
    }
}

pub(super) fn perform(machine: &mut Machine, action: &Action, files: &[Value]) {
    match action {
        Action::Print => machine.print_lines(files),
        Action::PrintUnknown => machine.print_lines([&Value::unknown()]),
        Action::Delete => {
            for file in files.iter().rev() {
                match machine.kind(file) {
                    Some(FileKind::Directory) => remove_if_empty(machine, file),
                    Some(_) => machine.change(file, Verb::Remove, Extent::Itself),
                    None => machine.change(file, Verb::Remove, Extent::Tree),
                }
            }
        }
        Action::Run { words, in_batch: true } if !files.is_empty() => {
            machine.run([&words[..words.len() - 1], files].concat())
        }
        Action::Run { words, .. } => {
            for file in files {
                machine.run(super::xargs::substituted(words, "{}", file));
            }
        }
    }
}
