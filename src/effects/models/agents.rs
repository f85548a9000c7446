//! The agents' own programs, through which one could send a prompt to itself.

use crate::effects::command::{Args, options, switch, value};
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::text::listed;

options!(AGENT {
    RESUME = value("--resume -r");
    SESSION = value("--session-id --session -s --thread");
    CONTINUE = switch("--continue -c --attach --last");
    MODEL = value("--model -m");
    HEADLESS = switch("-p --print --prompt");
} and value("--output-format --input-format"));

pub fn is_agent(machine: &Machine, program: &str) -> bool {
    let name = program.split('@').next().unwrap_or(program);
    machine.workspace.profiles.iter().any(|profile| listed(profile.programs, name))
}

/// Records `text` as a prompt, and the strings in it too if it is JSON.
pub(super) fn prompts_in(machine: &mut Machine, text: &Value) {
    machine.prompt(text);
    for line in text.lines().filter(|line| line.trim_start().starts_with('{')).chain([&**text]) {
        let mut waiting = Vec::from_iter(serde_json::from_str::<serde_json::Value>(line).ok());
        while let Some(json) = waiting.pop() {
            match json {
                serde_json::Value::String(string) => machine.prompt(&string.into()),
                serde_json::Value::Array(items) => waiting.extend(items),
                serde_json::Value::Object(fields) => waiting.extend(fields.into_values()),
                _ => {}
            }
        }
    }
}

pub fn agent(machine: &mut Machine, args: &Args) {
    let is_command = |word: &&Value| listed("exec e resume queue run fork", word);
    let operands: Vec<_> = args.operands().iter().skip_while(is_command).cloned().collect();
    let resumes =
        args.has_any(&[RESUME, SESSION, CONTINUE]) || args.operands().iter().any(|word| listed("resume queue", word));
    let is_headless = args.has(HEADLESS) || args.operands().first().as_ref().is_some_and(is_command);
    let input = if is_headless { machine.input() } else { machine.typed_input() };
    let valued = args
        .options
        .iter()
        .filter(|option| !option.is(SESSION) && !option.is(MODEL))
        .filter_map(|option| option.value.clone());
    // An id that is not known is no prompt, and it comes first.
    let has_id = args.has(RESUME) || args.operands().iter().any(|word| &**word == "resume");
    let texts = valued
        .filter(|value| value.is_known() || !has_id)
        .chain(operands.iter().cloned())
        .chain([Value::join(&operands, " ")])
        .chain(input);
    for text in texts.filter(|text| resumes || text.is_known()).collect::<Vec<_>>() {
        prompts_in(machine, &text);
    }
}
