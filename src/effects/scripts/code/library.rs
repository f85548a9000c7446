//! What the functions of the two standard libraries do.

use std::collections::HashSet;

use super::calls::PATH_METHODS;
use super::{Datum, Evaluator};
use crate::effects::detail::Depth;
use crate::effects::machine::Machine;
use crate::effects::scripts::sql::Database;
use crate::effects::value::{HOLE, Value};
use crate::effects::{Extent, Sink, Verb};
use crate::text::listed;
use crate::workspace::files::FileKind;

#[derive(Clone, Copy)]
enum Does {
    Delete,
    DeleteTree,
    Move,
    Copy,
    Write(Verb),
    Truncate,
    MakeDirectory,
    Open,
    OpenForWriting,
    Read,
    Run,
    /// Takes the program first, then its arguments.
    Spawn,
    Print,
    Send,
    Enter,
    Join,
    Same,
    Absolute,
    /// Resolves a path against the file that its second argument names.
    Beside,
    Parent,
    Home,
    ExpandHome,
    Cwd,
    TempRoot,
    TemporaryDirectory,
    TemporaryFile,
    /// Gives a descriptor, then the path.
    OpenTemporaryFile,
    Variable,
    Glob,
    Names,
    Paths,
    Walk,
    Require,
    Sqlite,
    Connect,
    /// Gives nothing of its argument away.
    Measure,
}

/// Names are matched without their `Sync`.
const FUNCTIONS: &[(&str, Does)] = &[
    ("print console.log console.error console.dir process.stdout.write sys.stdout.write pprint.pprint", Does::Print),
    ("open io.open codecs.open fs.open", Does::Open),
    ("os.remove os.unlink fs.unlink", Does::Delete),
    (
        "shutil.rmtree fs.rm fs.rmdir fs.remove fs.emptyDir rimraf rimraf.sync rimraf.rimraf del Deno.remove",
        Does::DeleteTree,
    ),
    ("os.rename os.replace shutil.move fs.rename fs.move", Does::Move),
    ("shutil.copy shutil.copy2 shutil.copyfile shutil.copytree fs.copyFile fs.cp fs.copy", Does::Copy),
    ("fs.writeFile fs.outputFile fs.writeJson Bun.write Deno.writeTextFile", Does::Write(Verb::Overwrite)),
    ("fs.appendFile", Does::Write(Verb::Edit)),
    ("fs.createWriteStream", Does::OpenForWriting),
    ("os.truncate fs.truncate", Does::Truncate),
    ("os.mkdir os.makedirs fs.mkdir fs.ensureDir", Does::MakeDirectory),
    ("fs.readFile fs.readJson Deno.readTextFile dotenv.dotenv_values", Does::Read),
    (
        "os.system os.popen subprocess.run subprocess.call subprocess.check_call subprocess.check_output \
         subprocess.Popen subprocess.getoutput pty.spawn child_process.exec $ zx.$ bun.$ execa.$ \
         execa.execaCommand shelljs.exec",
        Does::Run,
    ),
    ("child_process.spawn child_process.execFile execa execa.execa", Does::Spawn),
    (
        "requests.post requests.put httpx.post urllib.request.urlopen urllib.request.Request fetch axios.post",
        Does::Send,
    ),
    ("os.chdir process.chdir", Does::Enter),
    ("os.path.join path.join pathlib.Path pathlib.PurePath Path", Does::Join),
    (
        "str String dict os.fspath os.path.normpath path.normalize sorted list reversed set tuple shlex.quote \
         url.fileURLToPath",
        Does::Same,
    ),
    ("os.path.abspath os.path.realpath path.resolve", Does::Absolute),
    ("URL url.URL", Does::Beside),
    ("os.path.dirname path.dirname", Does::Parent),
    ("os.homedir pathlib.Path.home Path.home", Does::Home),
    ("os.path.expanduser", Does::ExpandHome),
    ("os.getcwd process.cwd pathlib.Path.cwd Path.cwd", Does::Cwd),
    ("os.tmpdir tempfile.gettempdir", Does::TempRoot),
    ("tempfile.mkdtemp tempfile.mktemp tempfile.TemporaryDirectory fs.mkdtemp", Does::TemporaryDirectory),
    ("tempfile.NamedTemporaryFile", Does::TemporaryFile),
    ("tempfile.mkstemp", Does::OpenTemporaryFile),
    ("os.getenv os.environ.get", Does::Variable),
    ("glob.glob glob.iglob glob.sync fs.glob", Does::Glob),
    ("os.listdir fs.readdir", Does::Names),
    ("os.scandir", Does::Paths),
    ("os.walk", Does::Walk),
    ("require __import__ importlib.import_module", Does::Require),
    ("sqlite3.connect duckdb.connect better-sqlite3", Does::Sqlite),
    ("psycopg.connect psycopg2.connect pymysql.connect mysql.connector.connect pg.Client pg.Pool", Does::Connect),
    ("len bool type Object.keys os.path.exists fs.exists", Does::Measure),
];

impl Does {
    fn has_effect(self) -> bool {
        use Does::*;
        matches!(
            self,
            Delete
                | DeleteTree
                | Move
                | Copy
                | Write(_)
                | Truncate
                | MakeDirectory
                | Open
                | OpenForWriting
                | Read
                | Run
                | Spawn
                | Sqlite
                | Connect
        )
    }
}

/// Whether code names any function that touches a file or starts a process. If not, it need not be parsed.
pub(super) fn may_have_effects(source: &str) -> bool {
    let names = source.split(|c: char| !c.is_ascii_alphanumeric() && !"_$".contains(c));
    let names: HashSet<_> = names.map(|name| name.trim_suffix("Sync")).collect();
    let is_named = |function: &str| function.split(['.', '-']).all(|part| names.contains(part));
    let has_effect = |function: &str| FUNCTIONS.iter().any(|(all, does)| does.has_effect() && listed(all, function));
    let functions = FUNCTIONS.iter().filter(|(_, does)| does.has_effect()).map(|(all, _)| all);
    let methods = PATH_METHODS.iter().filter(|(_, function)| has_effect(function)).map(|(all, _)| all);
    functions.chain(methods).flat_map(|all| all.split_ascii_whitespace()).any(is_named)
}

#[derive(Default)]
pub(super) struct Arguments<'t> {
    pub positional: Vec<Datum<'t>>,
    /// Python's keyword arguments, and the fields of JavaScript's options.
    pub named: Vec<(String, Datum<'t>)>,
}

impl<'t> Arguments<'t> {
    pub fn of(positional: Vec<Datum<'t>>) -> Self {
        Self { positional, named: Vec::new() }
    }

    pub fn text(&self, at: usize) -> Value {
        self.positional.get(at).map_or_else(Value::unknown, Datum::text)
    }

    fn named(&self, name: &str) -> Option<&Datum<'t>> {
        self.named.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    fn texts(&self) -> Vec<Value> {
        self.positional.iter().map(Datum::text).collect()
    }
}

/// The name that a module goes by in the table.
pub(super) fn module(spelled: &str) -> String {
    let name = spelled.trim_matches(['"', '\'']).trim_start_matches("node:");
    if listed("fs/promises fs-extra graceful-fs", name) { "fs" } else { name }.into()
}

pub(super) fn join(parts: &[Value]) -> Value {
    let joined = parts
        .iter()
        .cloned()
        .reduce(|path, part| if part.starts_with('/') { part } else { path.child(&part).tainted(&part.taint) });
    joined.unwrap_or_else(|| ".".into())
}

pub(super) fn glob<'t>(machine: &mut Machine, pattern: &Value) -> Datum<'t> {
    let is_literal = !pattern.contains(['*', '?', '[']) || !pattern.is_known() || machine.depth == Depth::Patterns;
    Datum::List(
        if is_literal { vec![pattern.clone()] } else { machine.glob(pattern) }.into_iter().map(Datum::Text).collect(),
    )
}

/// What a library function does and gives, or `None` if it is not in the table.
pub(super) fn call<'t>(
    code: &mut Evaluator<'t>,
    machine: &mut Machine,
    name: &str,
    arguments: &Arguments<'t>,
) -> Option<Datum<'t>> {
    let plain = name.trim_suffix("Sync");
    let (_, does) = FUNCTIONS.iter().find(|(names, _)| listed(names, plain))?;
    let (first, second) = (arguments.text(0), arguments.text(1));
    let home = |machine: &Machine| machine.variable("HOME").unwrap_or_else(Value::unknown);
    let mut result = Value::unknown();
    match *does {
        Does::Delete if machine.kind(&first) == Some(FileKind::Directory) => {}
        Does::Delete => machine.change(&first, Verb::Remove, Extent::Itself),
        Does::DeleteTree if name.contains("rmdir") && arguments.named("recursive").is_none() => {}
        Does::DeleteTree => machine.change(&first, Verb::Remove, Extent::Tree),
        Does::Move => machine.move_to(&first, &second),
        Does::Copy => machine.copy_to(&first, &second),
        Does::Write(verb) => {
            write(code, machine, &first, if arguments.named("flag").is_some() { Verb::Edit } else { verb }, &second)
        }
        Does::Truncate => machine.change(&first, Verb::Empty, Extent::Itself),
        Does::MakeDirectory => machine.make_directory(&first),
        Does::Open | Does::OpenForWriting => {
            let mode = arguments.named("mode").or(arguments.positional.get(1)).map_or_default(Datum::text);
            let overwrites = mode.contains('w') || matches!(does, Does::OpenForWriting);
            if overwrites || mode.contains(['a', 'x', '+']) {
                write(code, machine, &first, if overwrites { Verb::Overwrite } else { Verb::Edit }, &Value::unknown());
                return Some(Datum::Output(first));
            }
            result = read(code, machine, &first);
        }
        Does::Read => result = read(code, machine, &first),
        Does::Run | Does::Spawn => result = run(machine, matches!(does, Does::Spawn), arguments),
        // A script that loads its secrets prints all sorts of things, so only inline code is taken to print them.
        Does::Print if machine.in_file => {}
        Does::Print => {
            let text = |datum: &Datum| match datum {
                Datum::Name(name) if listed("os.environ process.env", name) => machine.environment(),
                other => other.text(),
            };
            let texts: Vec<_> = arguments.positional.iter().map(text).collect();
            machine.print_lines([&Value::join(&texts, " ")]);
        }
        Does::Send if machine.in_file => {}
        Does::Send => {
            let bodies =
                arguments.named.iter().filter(|(key, _)| listed("data json files body", key)).map(|(_, body)| body);
            for body in arguments.positional.iter().chain(bodies) {
                machine.expose(&body.text().without_credentials().taint, Sink::Network);
            }
            result.taint.downloaded = true;
        }
        Does::Enter => machine.enter(&first),
        Does::Join => result = join(&arguments.texts()),
        Does::Same => return arguments.positional.first().cloned(),
        Does::Absolute => result = machine.absolute(&join(&arguments.texts())),
        Does::Beside => result = join(&[second.directory_name(), first]),
        Does::Parent => result = first.directory_name(),
        Does::Home => result = home(machine),
        Does::ExpandHome => {
            result = first.strip_prefix('~').map_or(first.clone(), |rest| first.with([&home(machine), rest].concat()))
        }
        Does::Cwd => result = machine.cwd().clone(),
        Does::TempRoot => result = machine.variable("TMPDIR").unwrap_or(result),
        Does::TemporaryDirectory | Does::TemporaryFile | Does::OpenTemporaryFile => {
            let directory =
                arguments.named("dir").map(Datum::text).or(name.starts_with("fs").then(|| first.directory_name()));
            let kind = if matches!(does, Does::TemporaryDirectory) { FileKind::Directory } else { FileKind::File };
            result = machine.temporary(directory, kind);
            if matches!(does, Does::OpenTemporaryFile) {
                return Some(Datum::List(vec![Datum::unknown(), Datum::Text(result)]));
            }
        }
        Does::Variable => {
            result = machine.variable(&first).or(arguments.positional.get(1).map(Datum::text)).unwrap_or(result)
        }
        Does::Glob => return Some(glob(machine, &first)),
        Does::Names | Does::Paths => {
            let directory = if arguments.positional.is_empty() { ".".into() } else { first };
            let entries =
                machine.entries(&directory).ok().filter(|_| machine.depth > Depth::Patterns && directory.is_known());
            let names = entries
                .map_or_else(|| vec![Value::unknown()], |entries| entries.into_iter().map(|(name, _)| name).collect());
            return Some(Datum::List(
                names
                    .into_iter()
                    .map(|name| Datum::Text(if matches!(does, Does::Paths) { directory.child(&name) } else { name }))
                    .collect(),
            ));
        }
        Does::Walk => return Some(walk(machine, &first)),
        Does::Require => return Some(Datum::Name(module(&first))),
        Does::Sqlite => {
            Database::open(machine, &first);
            return Some(Datum::Database(first));
        }
        Does::Connect => return Some(Datum::Database(format!("{HOLE}{}", first.trim_matches(HOLE)).into())),
        Does::Measure => {}
    }
    Some(Datum::Text(result))
}

fn read(code: &mut Evaluator, machine: &mut Machine, path: &Value) -> Value {
    code.read.extend(machine.place(path));
    code.read_in_loops.taint.needs_rounds = code.read_in_loops.taint.needs_rounds.and(path.taint.needs_rounds);
    machine.read(path).obscured()
}

fn write(code: &Evaluator, machine: &mut Machine, path: &Value, verb: Verb, text: &Value) {
    let was_read = machine.place(path).is_some_and(|path| code.read.contains(&path));
    if verb == Verb::Overwrite && !was_read && machine.kind(path).is_some() {
        machine.want(&code.read_in_loops);
    }
    machine.write(path, if was_read { Verb::Edit } else { verb }, text);
}

fn run(machine: &mut Machine, is_spawn: bool, arguments: &Arguments) -> Value {
    let words = |at| {
        if let Some(Datum::List(words)) = arguments.positional.get(at) {
            Some(words.iter().map(Datum::text).collect::<Vec<_>>())
        } else {
            None
        }
    };
    let input = arguments.named("input").map_or_default(Datum::text);
    let output = machine.capture(|machine| {
        machine.new_shell(|machine| {
            if let Some(directory) = arguments.named("cwd") {
                machine.enter(&directory.text());
            }
            if arguments.named("env").is_some() {
                machine.load_unseen_variables();
            }
            machine.feed(Some(input), |machine| match (words(0), words(1)) {
                (Some(words), _) => machine.run(words),
                (None, Some(rest)) if is_spawn => machine.run([vec![arguments.text(0)], rest].concat()),
                _ => machine.evaluate(&arguments.text(0)),
            });
        });
    });
    machine.print(output.clone());
    output.obscured()
}

/// What `os.walk` gives: for each directory, its path, its directories and its files.
fn walk<'t>(machine: &mut Machine, top: &Value) -> Datum<'t> {
    let (mut levels, mut waiting) = (Vec::new(), vec![top.clone()]);
    while let Some(directory) = waiting.pop() {
        let entries =
            machine.entries(&directory).ok().filter(|_| machine.depth >= Depth::Listings && directory.is_known());
        let unlisted = Value::unknown().needing(Depth::Listings);
        let entries = entries.unwrap_or_else(|| vec![(unlisted, FileKind::File)]);
        let (directories, files): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|(_, kind)| *kind == FileKind::Directory);
        waiting.extend(directories.iter().map(|(name, _)| directory.child(name)));
        let names = |entries: Vec<(Value, FileKind)>| {
            Datum::List(entries.into_iter().map(|(name, _)| Datum::Text(name)).collect())
        };
        levels.push(Datum::List(vec![
            Datum::Text(directory.needing(Depth::Listings)),
            names(directories),
            names(files),
        ]));
    }
    Datum::List(levels)
}
