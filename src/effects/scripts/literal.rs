//! Inline Ruby and Perl: calls whose arguments are literal strings. What is inside a string is only data.

use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::effects::{Extent, Verb};
use crate::text::listed;

const DELETE: &str = "unlink rmtree remove_tree File.delete File.unlink FileUtils.rm FileUtils.rm_f \
    FileUtils.rm_r FileUtils.rm_rf FileUtils.remove FileUtils.remove_dir FileUtils.remove_entry \
    FileUtils.remove_entry_secure FileUtils.rmtree rm_rf rm_r File::Path::rmtree File::Path::remove_tree";

enum Token {
    Name(String),
    Text(Value),
    End,
}

fn tokens(code: &Value) -> Vec<Token> {
    let (mut tokens, mut rest) = (Vec::new(), &**code);
    while let Some(first) = rest.chars().next() {
        let is_name = |c: char| c.is_alphanumeric() || "_.:$@".contains(c);
        let mut length = first.len_utf8();
        match first {
            '"' | '\'' | '`' => {
                let end = rest
                    .match_indices(first)
                    .map(|(at, _)| at)
                    .find(|&at| at > 0 && !rest[..at].ends_with('\\'))
                    .unwrap_or(rest.len());
                let text = &rest[1..end];
                // From the first interpolation on, the text is unknown.
                let known = match text.find(['$', '#']) {
                    Some(at) if first != '\'' => format!("{}{}", &text[..at], &*Value::unknown()),
                    _ => text.into(),
                };
                tokens.extend(
                    (first == '`')
                        .then(|| Token::Name("system".into()))
                        .into_iter()
                        .chain([Token::Text(code.with(known))]),
                );
                length = rest.len().min(end + 1);
            }
            ';' | '\n' | ')' | '}' => tokens.push(Token::End),
            _ if is_name(first) => {
                length = rest.find(|c| !is_name(c)).unwrap_or(rest.len());
                tokens.push(Token::Name(rest[..length].into()));
            }
            _ => {}
        }
        rest = &rest[length..];
    }
    tokens
}

pub fn run(machine: &mut Machine, code: &Value) {
    let tokens = tokens(code);
    for (at, token) in tokens.iter().enumerate() {
        let Token::Name(name) = token else { continue };
        let following = &tokens[at + 1..];
        // One more name may stand in front of the strings: a file handle, or `glob`.
        let (helper, following) =
            if let [Token::Name(helper), rest @ ..] = following { (helper.as_str(), rest) } else { ("", following) };
        let texts: Vec<_> = following
            .iter()
            .map_while(|token| if let Token::Text(text) = token { Some(text.clone()) } else { None })
            .collect();
        match (name.as_str(), &texts[..]) {
            (name, _) if listed(DELETE, name) && listed("glob Dir.glob Dir", helper) => {
                for glob in &texts {
                    for path in machine.glob(glob) {
                        machine.change(&path, Verb::Remove, Extent::Tree);
                    }
                }
            }
            (name, _) if listed(DELETE, name) && helper.is_empty() => {
                for path in &texts {
                    machine.change(path, Verb::Remove, Extent::Tree);
                }
            }
            ("system" | "exec" | "spawn", [line]) => machine.run_line(line),
            ("system" | "exec" | "spawn", words) => machine.run(words.to_vec()),
            ("rename" | "File.rename" | "FileUtils.mv", [from, to]) => machine.move_to(from, to),
            ("File.write" | "IO.write", [path, text @ ..]) => {
                machine.write(path, Verb::Overwrite, text.first().unwrap_or(&Value::unknown()))
            }
            ("truncate" | "File.truncate", [path]) => machine.change(path, Verb::Empty, Extent::Itself),
            ("open", [mode, path]) | ("File.open" | "open", [path, mode]) if listed("> w wb w+", mode) => {
                machine.change(path, Verb::Overwrite, Extent::Itself)
            }
            ("File.read" | "IO.read" | "File.readlines", [path]) => {
                let content = machine.read(path).obscured();
                machine.print(content);
            }
            _ => {}
        }
    }
}
