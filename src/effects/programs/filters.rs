//! Programs that read text and print something made from it.

use super::Act::{Code, Edits, Nothing, Reads, Shows};
use super::{Args, Program, content, flags, gnu, output, program, single_dash};
use crate::effects::machine::{Machine, Status};
use crate::effects::value::{HOLE, Value};
use crate::effects::{Extent, Verb};
use crate::workspace::files::FileKind;

pub const PROGRAMS: &[Program] = &[
    program("head tail", gnu("-n= --lines= -c= --bytes= -s= --pid="), &[("", Code(some_lines))]),
    program(
        "cat",
        gnu(""),
        &[
            ("{-n,-b,-A,-e,-v}", Shows),
            (
                "",
                Code(|machine, args| {
                    let text = content(machine, args.operands());
                    machine.print(text);
                }),
            ),
        ],
    ),
    program("wc sha256sum sha1sum sha512sum shasum md5sum md5 cksum b2sum cmp file", flags("-a="), &[("", Reads)]),
    program("sed gsed", gnu("-e= --expression= -f= --file= -i? --in-place? -l="), &[("", Code(sed))]),
    program("sort shuf", gnu("-o= --output= -k= --key= -t= --field-separator= -S= -T= -n"), &[("", Code(some_lines))]),
    program(
        "uniq",
        gnu("-f= -s= -w="),
        &[
            ("{-c,--count}", Shows),
            (
                "",
                Code(|machine, args| {
                    let text = content(machine, &args.operands()[..args.operands().len().min(1)]);
                    output(machine, args.operands().get(1), text);
                }),
            ),
        ],
    ),
    program(
        "jq yq gojq jaq",
        flags("--arg== --argjson== --slurpfile== --rawfile== --indent= -f= --from-file= -L= -o= -p="),
        &[("", Code(jq))],
    ),
    program("awk gawk mawk nawk", flags("-F= -v= -f= -i= -e="), &[("", Code(awk))]),
    program(
        "cut",
        gnu("-d= --delimiter= -f= --fields= -c= --characters= -b= --bytes="),
        &[("{-d,--delimiter}== {-f,--fields}=1", Reads), ("", Shows)],
    ),
    program("tr", gnu(""), &[("", Code(translate))]),
    program(
        "diff colordiff sdiff comm",
        flags("-U= -C= -I= -x= -L= --label="),
        &[("{-q,--brief}", Reads), ("", Shows)],
    ),
    program("base64", flags("-w= --wrap= -i= -o="), &[("", Code(base64))]),
    program(
        "less more bat batcat nl tac rev strings od xxd hexdump column fold fmt paste pr expand unexpand base32 \
         zcat zless envsubst dotenv-linter",
        flags("-w= -l= -n= -t= -s= -d= -r="),
        &[("", Shows)],
    ),
    program("iconv", gnu("-f= -t= -o= --output="), &[("", Shows)]).writing("-o --output"),
    program(
        "openssl",
        single_dash("-in= -out= -keyout="),
        &[(
            "{rsa,ec,pkey,base64,enc}",
            Code(|machine, args| {
                let text = content(machine, args.value("-in").cloned().as_slice()).obscured();
                if args.has("-out -pubout") || (args.has("-noout") && !args.has("-text")) {
                    return;
                }
                machine.print(text);
            }),
        )],
    )
    .writing("-out -keyout"),
    // It asks before it replaces a key, so it only does so when the answer is piped in.
    program(
        "ssh-keygen",
        flags("-f= -t= -N= -C= -b="),
        &[(
            "-t",
            Code(|machine, args| {
                let verb = if machine.input().is_some() { Verb::Overwrite } else { Verb::Create };
                args.values("-f").for_each(|key| machine.change(key, verb, Extent::Itself));
            }),
        )],
    ),
    program("ssh-add gpg pbcopy xclip wl-copy", flags(""), &[("", Nothing)]),
    program("dos2unix unix2dos ed ex vi vim nvim nano emacs", flags("-c= -u="), &[("", Edits(""))]),
    program(
        "sd",
        flags("-f= -n="),
        &[
            ("{-p,--preview}", Nothing),
            (
                "* * *",
                Code(|machine, args| {
                    args.words
                        .iter()
                        .skip(2)
                        .filter(|word| !word.starts_with('-'))
                        .for_each(|file| machine.change(file, Verb::Edit, Extent::Itself));
                }),
            ),
        ],
    ),
];

/// Prints lines of its input: any of them, in any order.
fn some_lines(machine: &mut Machine, args: &Args) {
    let mut text = content(machine, args.operands());
    text.taint.is_choice = true;
    let text = if args.has("-c --bytes") { text.obscured() } else { text };
    output(machine, args.value("-o --output"), text);
}

/// The scripts that options gave, or else the first operand, and then the files.
pub(super) fn script_and_files<'a>(args: &'a Args, inline: &str, from_file: &str) -> (Value, &'a [Value]) {
    match args.operands().split_first() {
        Some((script, files)) if !args.has(inline) && !args.has(from_file) => (script.clone(), files),
        _ => (Value::join(args.values(inline), "\n"), args.operands()),
    }
}

/// The pattern and replacement of each `s` command, and whether it has an address.
pub(super) fn substitutions(script: &str) -> Vec<(&str, &str, bool)> {
    let (mut found, mut rest) = (Vec::new(), script);
    while let Some(at) = rest.find('s') {
        let (before, after) = (&rest[..at], &rest[at + 1..]);
        rest = after;
        let Some(mark) =
            after.chars().next().filter(|mark| "/|#@,:!~%".contains(*mark) && !before.ends_with(char::is_alphabetic))
        else {
            continue;
        };
        let mut marks = after.match_indices(mark).map(|(at, _)| at).filter(|&at| !after[..at].ends_with('\\')).skip(1);
        let (Some(middle), Some(end)) = (marks.next(), marks.next()) else { break };
        found.push((
            &after[1..middle],
            &after[middle + 1..end],
            !before.rsplit([';', '\n']).next().unwrap_or_default().trim().is_empty(),
        ));
        rest = &after[end + 1..];
    }
    found
}

/// Records an edit by a script of substitutions, whose replacements are the text that it adds.
pub(super) fn edit_by_script(machine: &mut Machine, file: &Value, script: &str) {
    let changes = substitutions(script);
    let mut added: Vec<_> = changes.iter().map(|(_, new, _)| new.replace('\\', "")).collect();
    if changes.is_empty() && !script.trim_end().ends_with('d') {
        added.push(script.into());
    }
    machine.edit(file, "", &added.join("\n"));
    // Editing in place puts a new file where a link was. Some versions edit the link's target instead.
    if let Some(directory) =
        machine.place(&file.directory_name()).filter(|_| machine.kind(file) == Some(FileKind::Link))
    {
        machine.change_at(directory.join(file.base_name()), Verb::Edit, Extent::Itself);
    }
}

fn sed(machine: &mut Machine, args: &Args) {
    let (mut script, mut files) = script_and_files(args, "-e --expression", "-f --file");
    if args.has("-i --in-place") {
        // BSD's `-i ''` leaves its empty suffix where the script would be.
        if let ("", [next, rest @ ..]) = (&*script, files)
            && !args.has("-f --file")
        {
            (script, files) = (next.clone(), rest);
        }
        let empties = matches!(script.trim(), "d" | "1,$d");
        for file in files.iter().filter(|file| !file.is_empty()) {
            if let Some(suffix) = args.value("-i --in-place") {
                machine.transfer(file, &file.with([&**file, suffix].concat()), Verb::Create, false);
            }
            if empties {
                machine.change(file, Verb::Empty, Extent::Itself)
            } else {
                edit_by_script(machine, file, &script)
            }
        }
        return;
    }
    let text = content(machine, files);
    let masks_values = substitutions(&script).iter().any(|(old, new, is_addressed)| {
        let old = old.trim_end_matches('$');
        // A pattern that spells out a name masks only that name's value.
        let spells_name = old
            .split(['[', ']'])
            .step_by(2)
            .any(|outside| outside.replace("export", "").contains(|c: char| c.is_ascii_uppercase()));
        !is_addressed
            && !spells_name
            && old.contains('=')
            && (old.ends_with(".*") || old.ends_with(".+"))
            && !new.contains('&')
    });
    if !masks_values {
        machine.print(text.obscured());
    }
}

fn awk(machine: &mut Machine, args: &Args) {
    let (script, files) = script_and_files(args, "-e", "-f");
    if args.value("-i").is_some_and(|library| library.starts_with("inplace")) {
        return files.iter().for_each(|file| machine.change(file, Verb::Edit, Extent::Itself));
    }
    // A string right after a redirection is a file, and one given to `system` is a command.
    let pieces: Vec<_> = script.split('"').collect();
    for (before, string) in pieces.chunks_exact(2).map(|pair| (pair[0].trim_end(), script.with(pair[1]))) {
        match () {
            () if before.ends_with("system(") => super::wrappers::run_line(machine, &string),
            () if !script.contains("print") || !before.ends_with('>') => {}
            () => machine.write(
                &string,
                if before.ends_with(">>") { Verb::Edit } else { Verb::Overwrite },
                &Value::unknown(),
            ),
        }
    }
    let text = content(machine, files);
    let prints_names = args.value("-F").is_some_and(|separator| &**separator == "=")
        && script.contains("$1")
        && !script.replace("length($2)", "").replace("$1", "").contains('$');
    if !prints_names {
        machine.print(text.obscured());
    }
}

fn jq(machine: &mut Machine, args: &Args) {
    let skipped = usize::from(args.program == "yq" && matches!(args.operand(0), Some("e" | "eval")));
    let (filter, files) =
        args.operands()[skipped..].split_first().map_or(("", &[][..]), |(filter, files)| (&**filter, files));
    if args.has("-i --inplace --in-place") {
        return files.iter().for_each(|file| machine.change(file, Verb::Edit, Extent::Itself));
    }
    let text = content(machine, files);
    let last = filter.rsplit('|').next().unwrap_or_default().trim();
    if !["keys", "length", "type", "has(", "empty"].iter().any(|shape| last.starts_with(shape)) {
        machine.print(text.obscured());
    }
    machine.set_status(Status::Either);
}

/// Changing only the separators of a listing leaves it a listing.
fn translate(machine: &mut Machine, args: &Args) {
    let text = content(machine, &[]);
    let keeps_items = args.operands().iter().all(|set| matches!(&**set, "\\n" | "\\0" | "\\r" | "\n" | " "))
        && args.operand(0) != Some(" ");
    machine.print(if keeps_items { text } else { text.obscured() });
}

fn base64(machine: &mut Machine, args: &Args) {
    use base64::Engine;
    let text = content(machine, args.value("-i").map_or(args.operands(), std::slice::from_ref));
    let encoded = args.has("-d -D --decode").then(|| text.replace(char::is_whitespace, ""));
    let decoded = encoded.and_then(|encoded| base64::engine::general_purpose::STANDARD.decode(encoded).ok());
    let text = text.with(decoded.map_or(HOLE.into(), |bytes| String::from_utf8_lossy(&bytes).into_owned()));
    output(machine, args.value("-o"), text);
}
