//! `find` and `fd`: which files their tests could select, and what they do with them.

use super::Act::Code;
use super::files::remove_if_empty;
use super::producers::{Found, walk};
use super::{Args, Program, flags, leading, program};
use crate::effects::machine::{Machine, glob_matches, limits};
use crate::effects::value::Value;
use crate::effects::{Extent, Verb};
use crate::text::listed;
use crate::workspace::files::FileKind;
use crate::workspace::has_cache_name;

pub const PROGRAMS: &[Program] = &[
    program("find gfind", leading(""), &[("", Code(find))]),
    program("fd fdfind", flags("-e= --extension= -t= --type= -d= --max-depth= -E= --exclude="), &[("", Code(fd))]),
];

const TAKE_A_VALUE: &str = "-mtime -mmin -atime -amin -ctime -cmin -newer -anewer -cnewer -size -perm -user \
    -group -uid -gid -links -inum -samefile -regex -iregex -regextype -fstype -lname -ilname -used -xtype \
    -fprint -fprint0 -fls";
const ALWAYS_TRUE: &str = "-depth -d -xdev -mount -follow -noleaf -daystart -true -ignore_readdir_race";

enum Test {
    /// Whether it holds, if that can be told from the name and kind.
    Constant(Option<bool>),
    Name {
        glob: String,
        whole_path: bool,
        ignores_case: bool,
    },
    Type(String),
    Empty,
    Prune,
    Not(Box<Test>),
    /// Stops at the first test whose result is the given one: `false` for "and", `true` for "or".
    Until(bool, Vec<Test>),
    /// The action with this number.
    Act(usize),
}

enum Action {
    Print,
    PrintUnknown,
    Delete,
    Run { words: Vec<Value>, in_batch: bool },
}

#[derive(Default)]
struct Search {
    /// Each action, and the files that reach it.
    actions: Vec<(Action, Vec<Value>)>,
    depths: (usize, Option<usize>),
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

fn find(machine: &mut Machine, args: &Args) {
    let words = &args.words[args.words.iter().take_while(|word| listed("-H -L -P -E -x -s", word)).count()..];
    let (starts, mut expression) =
        words.split_at(words.iter().take_while(|word| !word.starts_with('-') && !listed("( !", word)).count());
    let (mut search, cost) = (Search::default(), expression.len() / 8);
    let mut test = search.any(&mut expression, 0);
    if search.actions.is_empty() {
        test = Test::Until(false, vec![test, search.act(Action::Print)]);
    }
    for start in if starts.is_empty() { vec![".".into()] } else { starts.to_vec() } {
        let follows = args.words.iter().any(|word| listed("-H -L -follow", word)) && machine.is_directory(&start);
        let unlisted = walk(machine, &if follows { start.child("") } else { start }, |machine, found| {
            let mut prunes = !machine.spend(cost);
            if found.depth >= search.depths.0 && !prunes {
                search.holds(machine, &test, found, true, &mut prunes);
            }
            !prunes && search.depths.1.is_none_or(|most| found.depth < most)
        });
        search.actions.iter_mut().for_each(|(_, files)| files.extend(unlisted.clone()));
    }
    machine.print(Value::default());
    for (action, files) in search.actions {
        perform(machine, &action, &files);
    }
}

fn perform(machine: &mut Machine, action: &Action, files: &[Value]) {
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
            files.iter().for_each(|file| machine.run(super::wrappers::substituted(words, "{}", file)))
        }
    }
}

fn fd(machine: &mut Machine, whole: &Args) {
    let split = whole.words.iter().position(|word| listed("-x -X --exec --exec-batch", word));
    let args = Args::parse(PROGRAMS[1].syntax, whole.program, &whole.words[..split.unwrap_or(whole.words.len())]);
    let (pattern, starts) =
        args.operands().split_first().map_or(("", &[][..]), |(pattern, starts)| (&**pattern, starts));
    let regex = std::cell::LazyCell::new(|| regex::RegexBuilder::new(pattern).case_insensitive(true).build().ok());
    let is_selected = |found: &Found| {
        let name = found.path.base_name();
        let is_named = if args.has("-g --glob") {
            glob_matches(pattern, name)
        } else {
            args.has("-p --full-path") || regex.as_ref().is_none_or(|regex| regex.is_match(name))
        };
        is_named
            && (!args.has("-e --extension")
                || args.values("-e --extension").any(|extension| name.ends_with(&**extension)))
            && args.value("-t --type").is_none_or(|kind| kind.starts_with('d') == (found.kind == FileKind::Directory))
    };
    let mut files = Vec::new();
    for start in if starts.is_empty() { vec![".".into()] } else { starts.to_vec() } {
        let unlisted = walk(machine, &start, |_, found| {
            let name = found.path.base_name();
            let is_skipped = (name.starts_with('.') && !args.has("-H --hidden -u"))
                || (has_cache_name(name.as_ref()) && !args.has("-I --no-ignore -u"));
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
