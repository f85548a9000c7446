//! Standard input and output, redirections, and where printed text ends up.

use std::path::PathBuf;
use std::rc::Rc;

use super::{Machine, Status};
use crate::effects::value::{HOLE, Source, Taint, Value};
use crate::effects::{Hazard, Kind, Sink, Verb};
use crate::shell::{Open, Redirect, Target};
use crate::text::listed;

#[derive(Default)]
pub struct Streams {
    /// With none, input is whatever the harness gives: nothing, or the agent's typing.
    input: Option<Input>,
    /// With none, output goes to the model.
    pub(super) output: Option<Output>,
    /// How many times anything has been printed.
    prints: usize,
    /// The first effect of the commands that are running at the same moment as this one.
    together_since: Option<usize>,
    /// What each `<( … )` holds.
    pipes: Vec<Value>,
}

struct Input {
    value: Value,
    read: usize,
}

#[derive(Clone)]
pub(super) struct Output {
    value: Value,
    /// The doubt outside. Anything printed under more may not really be printed.
    doubt: usize,
    /// Where a guess starts that the next thing to be printed will replace.
    guess: Option<usize>,
}

/// Where standard output is pointed.
enum Destination {
    Unchanged,
    Model,
    File(Value, Verb),
}

const PIPES: &str = "/dev/fd/pipe-";

pub(super) fn is_socket(path: &str) -> bool {
    path.starts_with("/dev/tcp/") || path.starts_with("/dev/udp/")
}

impl Machine<'_> {
    pub fn print(&mut self, value: Value) {
        self.streams.prints += 1;
        self.pass_on(value);
    }

    /// Prints without that counting as all that the program prints.
    pub(super) fn pass_on(&mut self, value: Value) {
        if !self.spend_on(&value) {
            return;
        }
        match &mut self.streams.output {
            Some(output) => {
                if let Some(start) = output.guess.take_if(|_| !value.is_empty()) {
                    output.value.truncate(start);
                }
                output.value.taint.is_choice |= self.doubt > output.doubt;
                output.value.push(&value);
            }
            None => self.expose(&value.taint, Sink::Model),
        }
    }

    /// Prints `text`, or writes it to the file that an option named.
    pub fn output(&mut self, file: Option<&Value>, text: Value) {
        match file.filter(|file| !listed("- /dev/stdout", file)) {
            Some(file) => self.write(file, Verb::Overwrite, &text),
            None => self.print(text),
        }
    }

    pub fn print_lines<'v>(&mut self, lines: impl IntoIterator<Item = &'v Value>) {
        let mut text = Value::default();
        for line in lines {
            text.push(line);
            text.push_str("\n");
        }
        self.print(text);
    }

    /// Prints what a command that will probably fail would print, for as long as no fallback prints something else.
    pub(super) fn print_guess(&mut self, line: &Value) {
        self.print_lines([line]);
        if let Some(output) = &mut self.streams.output {
            output.guess = output.value.len().checked_sub(line.len() + 1);
        }
    }

    /// Runs a program. If nothing says what it prints, that is unknown.
    pub fn printing_unknown(&mut self, program: impl FnOnce(&mut Self)) {
        let prints = self.streams.prints;
        program(self);
        if self.streams.prints == prints && self.streams.output.is_some() {
            self.print(format!("{HOLE}\n").into());
        }
    }

    pub(super) fn printed(&self) -> Option<(usize, bool)> {
        self.streams.output.as_ref().map(|output| (output.value.len(), output.value.taint.is_choice))
    }

    /// Takes back a fallback's output, as in `pwd || echo .`, if the first command did print something known.
    pub(super) fn unprint(&mut self, printed: Option<(usize, bool)>) {
        if let (Some(output), Some((length @ 1.., is_choice))) = (&mut self.streams.output, printed) {
            output.value.truncate(length);
            output.guess.take_if(|start| *start >= length);
            output.value.taint.is_choice = is_choice;
        }
    }

    pub fn expose(&mut self, taint: &Taint, sink: Sink) {
        for source in &taint.sources {
            match &**source {
                Source::Secret(at) => self.emit(Kind::Expose(at.clone(), sink)),
                Source::Loaded(at) if sink == Sink::Model => self.emit(Kind::Expose(at.clone(), sink)),
                Source::Found(at, search) => self.emit(Kind::Search(at.clone(), Rc::clone(search))),
                Source::RemoteSecret(name) => self.emit(Kind::Hazard(Hazard::RemoteSecret, name.clone())),
                Source::Credential(name) | Source::Environment(name) => self.hazard(Hazard::Credential, name.as_str()),
                _ => {}
            }
        }
    }

    /// What `work` prints.
    pub fn capture(&mut self, work: impl FnOnce(&mut Self)) -> Value {
        let outer = self.streams.output.replace(Output { value: Value::default(), doubt: self.doubt, guess: None });
        let prints = self.streams.prints;
        work(self);
        self.streams.prints = prints;
        std::mem::replace(&mut self.streams.output, outer).map_or_default(|output| output.value)
    }

    /// Runs `work` with this on its standard input.
    pub fn feed(&mut self, input: Option<Value>, work: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.streams.input, input.map(|value| Input { value, read: 0 }));
        work(self);
        self.streams.input = outer;
    }

    /// What is left of standard input, or `None` if nothing is piped or redirected into it.
    pub fn input(&self) -> Option<Value> {
        let Input { value, read } = self.streams.input.as_ref()?;
        // Inside `while read`, the rest of a long listing is not copied for every line.
        Some(if *read == 0 { value.clone() } else { value.with(HOLE) })
    }

    pub(super) fn input_position(&self) -> Option<usize> {
        self.streams.input.as_ref().map(|input| input.read)
    }

    pub(super) fn rewind_input(&mut self, position: Option<usize>) {
        if let Some((input, position)) = self.streams.input.as_mut().zip(position) {
            input.read = position;
        }
    }

    pub(super) fn read_line(&mut self) -> (Value, Status) {
        let Some(Input { value, read }) = &mut self.streams.input else { return (Value::unknown(), Status::Either) };
        let rest = &value[*read..];
        let line = value.with(rest.split(['\n', '\0']).next().unwrap_or_default());
        if rest.is_empty() {
            return (line, Status::Known(false));
        }
        if !line.is_known() && rest.len() <= line.len() + 1 {
            // An unknown last line may be any number of lines.
            return (line, Status::Either);
        }
        *read += rest.len().min(line.len() + 1);
        (line, Status::Known(true))
    }

    pub(super) fn pipe_holding(&mut self, content: Value) -> Value {
        self.streams.pipes.push(content);
        format!("{PIPES}{}", self.streams.pipes.len() - 1).into()
    }

    /// The content behind a name that is a stream rather than a file.
    pub fn stream_named(&self, name: &str) -> Option<Value> {
        match name {
            "-" | "/dev/stdin" | "/dev/fd/0" => Some(self.input().unwrap_or_else(Value::unknown)),
            "/dev/null" => Some(Value::default()),
            _ => self.streams.pipes.get(name.strip_prefix(PIPES)?.parse::<usize>().ok()?).cloned(),
        }
    }

    pub(super) fn redirected(&mut self, redirects: &[Redirect], work: impl FnOnce(&mut Self)) {
        if redirects.is_empty() {
            return work(self);
        }
        let (mut input, mut destination) = (None, Destination::Unchanged);
        for Redirect { descriptor, target } in redirects {
            let (next, is_output) = match target {
                Target::HereDocument(body) => (self.expand_whole(body.get().map_or(&[], |body| body)), None),
                Target::HereString(word) => {
                    (Value::join(&[self.expand_whole(&word.parts), Value::default()], "\n"), None)
                }
                Target::DuplicateInput(word) => (self.expand_whole(&word.parts).obscured(), None),
                Target::File(Open::Read, word) => {
                    let files = self.expand(std::slice::from_ref(word));
                    (self.read_all(&files), None)
                }
                Target::File(_, word) | Target::DuplicateOutput(word) => {
                    let verb = if matches!(target, Target::File(Open::Append | Open::ReadWrite, _)) {
                        Verb::Edit
                    } else {
                        Verb::Overwrite
                    };
                    let mut files = self.expand(std::slice::from_ref(word));
                    let file = files.pop().unwrap_or_default();
                    for other in &files {
                        self.write(other, verb, &Value::unknown());
                    }
                    (file, Some(verb))
                }
            };
            let is_descriptor =
                matches!(target, Target::DuplicateOutput(_)) && next.chars().all(|c| c.is_ascii_digit() || c == '-');
            match (is_output, descriptor) {
                (None, None | Some(0)) => input = Some(next),
                (None, _) => {}
                (Some(_), None | Some(1)) if is_descriptor || listed("/dev/stderr /dev/tty", &next) => {
                    self.open_only(std::mem::replace(&mut destination, Destination::Model));
                }
                (Some(_), Some(0)) if is_descriptor => input = Some(Value::unknown()),
                (Some(_), _) if is_descriptor || &*next == "/dev/stdout" => {}
                (Some(verb), None | Some(1)) => {
                    self.open_only(std::mem::replace(&mut destination, Destination::File(next, verb)))
                }
                (Some(verb), _) => self.write(&next, verb, &Value::unknown()),
            }
        }
        if input.is_some() && matches!(&destination, Destination::File(file, _) if is_socket(file)) {
            self.hazard(Hazard::Access, "a program's input and output, to whoever is at the other end of a connection");
        }
        let work = |machine: &mut Self| if input.is_some() { machine.feed(input, work) } else { work(machine) };
        self.send(destination, work);
    }

    /// A file that a later redirection overrides is still opened.
    fn open_only(&mut self, overridden: Destination) {
        if let Destination::File(file, verb) = overridden {
            self.write(&file, verb, &Value::default());
        }
    }

    fn send(&mut self, destination: Destination, work: impl FnOnce(&mut Self)) {
        match destination {
            Destination::Unchanged => work(self),
            Destination::Model => {
                let output = self.capture(work);
                self.expose(&output.taint, Sink::Model);
            }
            Destination::File(file, verb) => {
                let file = self.absolute(&file);
                self.together(|machine| {
                    let output = machine.capture(work);
                    machine.write_while_running(&file, verb, &output);
                });
            }
        }
    }

    /// Runs commands that come one after another, even inside a pipeline.
    pub(super) fn in_turn(&mut self, work: impl FnOnce(&mut Self)) {
        let outer = self.streams.together_since.take();
        work(self);
        self.streams.together_since = outer;
    }

    /// Runs commands that start at the same moment: a pipeline's, or one command and its redirections.
    pub(super) fn together(&mut self, work: impl FnOnce(&mut Self)) {
        let outer = self.streams.together_since;
        self.streams.together_since = outer.or(Some(self.effects.list.len()));
        work(self);
        self.streams.together_since = outer;
    }

    /// A file that is opened for output is emptied before anything reads it, so `sort a > a` loses everything.
    pub fn write_while_running(&mut self, file: &Value, verb: Verb, output: &Value) {
        let effects = &self.effects.list[self.streams.together_since.unwrap_or(self.effects.list.len())..];
        let is_read = |path: PathBuf| {
            output.taint.comes_from(&path)
                && effects.iter().any(|effect| matches!(&effect.kind, Kind::Read(at) if at.path == path))
        };
        let empties =
            verb == Verb::Overwrite && !output.taint.sources.is_empty() && self.place(file).is_some_and(is_read);
        self.write(file, if empties { Verb::Empty } else { verb }, output);
    }
}
