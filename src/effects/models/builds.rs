//! Compilers and build tools, and what they replace.

use crate::effects::command::{Args, edit_all, options, value};
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::effects::{Extent, Verb};
use crate::text::listed;

pub const SCRIPTS: &str = "js jsx mjs cjs ts tsx mts cts vue svelte";
pub const WEB: &str = "js jsx mjs cjs ts tsx mts cts vue svelte json css scss less html md yaml yml";
const ESLINT_IGNORES: &str = ".eslintignore eslint.config.js eslint.config.mjs eslint.config.cjs eslint.config.ts";

options!(COMPILE {
    OUTPUT = value("-o -outfile -output -coverprofile -cpuprofile -memprofile");
});

options!(VITE {
    OUT_DIRECTORY = value("--outDir");
});

/// A compiler replaces its last output as a matter of course, which loses nothing. A source file there is a slip.
pub fn compile(machine: &mut Machine, args: &Args) {
    for file in args.values(OUTPUT) {
        let is_source =
            file.rsplit_once('.').is_some_and(|(_, extension)| listed("c h cc cpp rs go py ts md txt", extension));
        machine.change(file, if is_source { Verb::Overwrite } else { Verb::Create }, Extent::Itself);
    }
}

pub fn empty_output(machine: &mut Machine, args: &Args) {
    for directory in args.values(OUT_DIRECTORY) {
        machine.change(directory, Verb::Remove, Extent::Tree);
    }
}

/// `cargo +nightly …`
pub fn without_toolchain(machine: &mut Machine, args: &Args) {
    machine.run([&[args.program.into()], &args.words[1..]].concat());
}

pub fn cargo_fmt(machine: &mut Machine, args: &Args) {
    if !args.words.iter().any(|word| &**word == "--check") {
        edit_all(machine, &[], "rs")
    }
}

pub fn cmake_command(machine: &mut Machine, args: &Args) {
    let name = match args.operand(0) {
        Some("remove_directory") => "rimraf",
        Some("rm" | "remove") => "rm",
        Some("rename") => "mv",
        Some("copy") => "cp",
        _ => return,
    };
    machine.run([&[name.into()], args.words_after(1)].concat());
}

/// In a directory, a formatter leaves out what its configuration ignores, which is where generated files usually are.
fn unless_ignored(machine: &mut Machine, args: &Args, ignore_files: &str, types: &'static str) {
    let has_ignores = ignore_files.split(' ').any(|name| machine.kind(&name.into()).is_some());
    let named: Vec<Value> =
        args.operands().iter().filter(|path| !has_ignores || !machine.is_directory(path)).cloned().collect();
    if !named.is_empty() || !has_ignores {
        edit_all(machine, &named, types);
    }
}

pub fn prettier(machine: &mut Machine, args: &Args) {
    unless_ignored(machine, args, ".prettierignore", WEB);
}

pub fn eslint(machine: &mut Machine, args: &Args) {
    unless_ignored(machine, args, ESLINT_IGNORES, SCRIPTS);
}
