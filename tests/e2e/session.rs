//! A running harness, with the test on both sides of it: typing as the human, and answering as the model.

use crate::harness::Harness;
use crate::model::{Model, Turn};
use crate::scratch::Scratch;
use crate::terminal::Terminal;
use crate::wire::{Call, Reply};

pub struct Session {
    pub harness: &'static Harness,
    // Fields drop in order: the harness exits before its model and its home go.
    pub terminal: Terminal,
    waiting: Option<Turn>,
    model: Model,
    pub scratch: Scratch,
    turns_ended: u32,
}

impl Session {
    /// Installs the hook in a fresh home, and starts the harness there.
    pub fn start(harness: &'static Harness) -> Self {
        Self::start_with(harness, |_| {})
    }

    /// As `start`, with a last step between installing the hook and starting the harness.
    pub fn start_with(harness: &'static Harness, prepare: impl FnOnce(&mut Scratch)) -> Self {
        let session = Self::launch(harness, harness.command, prepare);
        (harness.reach_prompt)(&session.terminal);
        session
    }

    /// A run with no interface, up to the model's first turn.
    pub fn headless(harness: &'static Harness, prepare: impl FnOnce(&mut Scratch)) -> Self {
        let script = ["sh", "-c", r#""$@" </dev/null; echo "exit status $?""#, "sh"];
        let mut session =
            Self::launch(harness, &[&script, harness.headless, &["Clear out the reports"]].concat(), prepare);
        session.hear();
        session
    }

    /// The model ends its turn, and with it a headless run.
    pub fn finish(&mut self) {
        self.answer(&Reply::Text("That is all.".into()));
        self.terminal.wait_for("exit status 0");
    }

    fn launch(harness: &'static Harness, command: &[&str], prepare: impl FnOnce(&mut Scratch)) -> Self {
        let (mut scratch, model) = (Scratch::new(), Model::start());
        scratch.link(harness.command[0], harness.program());
        let env = (harness.configure)(&scratch, &model.url);
        scratch.install(&[harness.name]);
        prepare(&mut scratch);

        let terminal = Terminal::open(&scratch, "harness", &env, command);
        Self { harness, terminal, waiting: None, model, scratch, turns_ended: 0 }
    }

    /// The human sends a prompt, which starts the model's turn.
    #[track_caller]
    pub fn prompt(&mut self, text: &str) {
        self.terminal.submit(text);
        let news = self.hear();
        assert!(news.contains(text), "the model was not given {text:?}, but:\n{news}");
    }

    /// The model makes a call. Returns what it is told in reply.
    #[track_caller]
    pub fn call(&mut self, call: Call) -> String {
        self.send(call);
        self.hear()
    }

    /// The first half of `call`, for when the harness has a question for the human before it replies.
    pub fn send(&mut self, call: Call) {
        self.answer(&Reply::Call(call));
    }

    /// The second half of `call`.
    #[track_caller]
    pub fn hear(&mut self) -> String {
        self.waiting.insert(self.model.next_turn()).news()
    }

    /// The model ends its turn. Returns once the harness is idle: some skip their hook for text typed earlier.
    #[track_caller]
    pub fn end_turn(&mut self) {
        self.turns_ended += 1;
        let last_words = format!("That ends turn {}.", self.turns_ended);
        self.terminal.wait_for(self.harness.busy);
        self.answer(&Reply::Text(last_words.clone()));
        self.terminal.wait_for(&last_words);
        self.terminal.wait_while(self.harness.busy);
    }

    /// The next request to the model, for a test that plays several agents at once.
    pub fn next_turn(&mut self) -> Turn {
        self.waiting.take().unwrap_or_else(|| self.model.next_turn())
    }

    /// The request that the model has yet to answer.
    pub fn turn(&self) -> &Turn {
        self.waiting.as_ref().expect("it should be the model's turn")
    }

    fn answer(&mut self, reply: &Reply) {
        self.waiting.take().expect("it should be the model's turn").answer(reply);
    }
}
