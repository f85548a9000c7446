//! Programs that print or make keys and other credentials.

use crate::effects::command::{Args, Role, Secret, options, print_credential, switch, value};
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::effects::{Extent, Verb};
use crate::secret_names::names_a_secret;

options!(OPENSSL {
    IN = value("-in");
    OUT = value("-out -keyout").that(Role::Writes);
    PUBLIC = switch("-pubout");
    QUIET = switch("-noout");
    AS_TEXT = switch("-text");
} and value("-k -pass -passin -passout").that(Role::Secret(Secret::Whole)));

options!(KEYGEN {
    KEY_FILE = value("-f");
} and value("-C -b"), value("-N -P").that(Role::Secret(Secret::Whole)));

/// Prints a setting, which is a credential if its name says so.
pub fn print_if_named(machine: &mut Machine, args: &Args) {
    if args.operands().iter().any(|name| names_a_secret(name) || name.ends_with("DATABASE_URL")) {
        print_credential(machine, args);
    }
}

pub fn show_key(machine: &mut Machine, args: &Args) {
    let text = machine.content(args.value(IN).cloned().as_slice()).obscured();
    if !args.has_any(&[OUT, PUBLIC]) && (!args.has(QUIET) || args.has(AS_TEXT)) {
        machine.print(text);
    }
}

/// It asks before it replaces a key, so it only does so when the answer is piped in.
pub fn make_key(machine: &mut Machine, args: &Args) {
    let verb = if machine.input().is_some() { Verb::Overwrite } else { Verb::Create };
    for key in args.values(KEY_FILE) {
        machine.change(key, verb, Extent::Itself);
    }
}

pub fn printenv(machine: &mut Machine, args: &Args) {
    if args.operands().is_empty() {
        machine.print(machine.environment());
    }
    for name in args.operands() {
        machine.print_lines([&machine.variable(name).unwrap_or_else(Value::unknown)]);
    }
}
