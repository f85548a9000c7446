//! Programs that read text and print something made from it.

use super::Act::{Code, Edits, Nothing, Reads, Shows};
use super::sed::{awk, sed};
use super::{Args, Program, content, flags, gnu, output, program, single_dash};
use crate::effects::machine::{Machine, Status};
use crate::effects::value::HOLE;
use crate::effects::{Extent, Verb};

pub const PROGRAMS: &[Program] = &[
    program("head tail", gnu("-n= --lines= -c= --bytes= -s= --pid="), &[("", Code(some_lines))]),
    program("cat", gnu(""), &[("{-n,-b,-A,-e,-v}", Shows), ("", Code(cat))]),
    program("wc sha256sum sha1sum sha512sum shasum md5sum md5 cksum b2sum cmp file", flags("-a="), &[("", Reads)]),
    program("sed gsed", gnu("-e= --expression= -f= --file= -i? --in-place? -l="), &[("", Code(sed))]),
    program("sort shuf", gnu("-o= --output= -k= --key= -t= --field-separator= -S= -T= -n"), &[("", Code(some_lines))]),
    program("uniq", gnu("-f= -s= -w="), &[("{-c,--count}", Shows), ("", Code(uniq))]),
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
    program("openssl", single_dash("-in= -out= -keyout="), &[("{rsa,ec,pkey,base64,enc}", Code(show_key))])
        .writing("-out -keyout"),
    // It asks before it replaces a key, so it only does so when the answer is piped in.
    program("ssh-keygen", flags("-f= -t= -N= -C= -b="), &[("-t", Code(make_key))]),
    program("ssh-add gpg pbcopy xclip wl-copy", flags(""), &[("", Nothing)]),
    program("dos2unix unix2dos ed ex vi vim nvim nano emacs", flags("-c= -u="), &[("", Edits(""))]),
    program("sd", flags("-f= -n="), &[("{-p,--preview}", Nothing), ("* * *", Code(replace_in_files))]),
];

/// Prints lines of its input: any of them, in any order.
fn some_lines(machine: &mut Machine, args: &Args) {
    let mut text = content(machine, args.operands());
    text.taint.is_choice = true;
    let text = if args.has("-c --bytes") { text.obscured() } else { text };
    output(machine, args.value("-o --output"), text);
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

fn cat(machine: &mut Machine, args: &Args) {
    let text = content(machine, args.operands());
    machine.print(text);
}

fn uniq(machine: &mut Machine, args: &Args) {
    let text = content(machine, &args.operands()[..args.operands().len().min(1)]);
    output(machine, args.operands().get(1), text);
}

fn show_key(machine: &mut Machine, args: &Args) {
    let text = content(machine, args.value("-in").cloned().as_slice()).obscured();
    if args.has("-out -pubout") || (args.has("-noout") && !args.has("-text")) {
        return;
    }
    machine.print(text);
}

fn make_key(machine: &mut Machine, args: &Args) {
    let verb = if machine.input().is_some() { Verb::Overwrite } else { Verb::Create };
    args.values("-f").for_each(|key| machine.change(key, verb, Extent::Itself));
}

fn replace_in_files(machine: &mut Machine, args: &Args) {
    args.words
        .iter()
        .skip(2)
        .filter(|word| !word.starts_with('-'))
        .for_each(|file| machine.change(file, Verb::Edit, Extent::Itself));
}
