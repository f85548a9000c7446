//! Programs that print text, or something made from it.

use crate::effects::command::Act::{Edits, Nothing, Reads, Shows};
use crate::effects::command::Example;
use crate::effects::command::Role::Writes;
use crate::effects::command::Style::{Gnu, Leading};
use crate::effects::command::{Opt, Program, code, dry_run, harmless, on, pass, program, stop, switch, value};
use crate::effects::models::{archives, awk, credentials, filters, grep, paths, sed};

const SHOWS: &[Example] = &[stop("secrets.read", ".env"), pass("README.md")];
const READS: &[Example] = &[pass(".env")];
const INERT: &[Example] = &[pass("notes.txt")];
const SEARCHES: &[Example] = &[stop("secrets.read", "API .env"), pass("-c API .env")];
const EDITS: &[Example] = &[stop("guard.config", "~/.claude/settings.json"), pass("notes.txt")];

/// A program that prints what it reads, and whose options say only how.
const fn shows(names: &'static str, options: &'static [Opt]) -> Program {
    program(names).options(options).does(Shows).only_reads().examples(SHOWS)
}

pub const PROGRAMS: &[Program] = &[
    program("echo")
        .code(paths::echo)
        .only_reads()
        .examples(&[stop("files.unsaved", "rm $(@ notes.txt)"), pass("rm -rf $(@ dist)")]),
    program("head tail")
        .style(Gnu)
        .options(filters::SOME_LINES)
        .options(&[value("--pid -s --sleep-interval"), switch("-f -F")])
        .code(filters::some_lines)
        .only_reads()
        .examples(SHOWS),
    program("cat")
        .style(Gnu)
        .cases(&[on("", Shows).when(&[switch("-n -b -A -e -v")])])
        .code(filters::cat)
        .only_reads()
        .examples(SHOWS),
    program("grep egrep fgrep ggrep zgrep")
        .options(grep::COMMON)
        .options(grep::GREP)
        .code(grep::grep)
        .only_reads()
        .examples(SEARCHES),
    program("rg")
        .options(grep::COMMON)
        .options(grep::RIPGREP)
        .code(grep::ripgrep)
        .only_reads()
        .examples(&[stop("secrets.search", "-uu API_KEY"), pass("API_KEY")]),
    program("ag")
        .options(grep::COMMON)
        .options(&[value("-G --ignore --depth"), grep::EVERYTHING])
        .code(grep::ripgrep)
        .only_reads()
        .examples(SEARCHES),
    program("ack")
        .options(grep::COMMON)
        .options(&[value("--type --ignore-dir")])
        .code(grep::ripgrep)
        .only_reads()
        .examples(SEARCHES),
    program("ls")
        .options(paths::LS)
        .cases(&[harmless("").when(&[switch("-l -o -g -s -i -F -R")])])
        .code(paths::ls)
        .only_reads()
        .examples(&[stop("files.unsaved", "@ *.txt | xargs rm"), pass("-la")]),
    program("sed gsed").style(Gnu).options(sed::SED).code(sed::sed).modelled().examples(&[
        stop("secrets.read", "-n 1p .env"),
        stop("files.unsaved", "-i d notes.txt"),
        pass("'s/=.*/=x/' .env"),
    ]),
    program("wc").options(&[switch("-l -c -w -m")]).does(Reads).only_reads().examples(READS),
    program("sha256sum sha1sum sha512sum md5sum b2sum").does(Reads).only_reads().examples(READS),
    program("shasum cksum").options(&[value("-a --algorithm")]).does(Reads).only_reads().examples(READS),
    program("md5").does(Reads).only_reads().examples(READS),
    program("cmp").does(Reads).only_reads().examples(READS),
    program("file").does(Reads).only_reads().examples(READS),
    program("sort")
        .style(Gnu)
        .options(&[filters::OUTPUT, value("-k --key -t --field-separator -S -T"), switch("-n -r -u -h -V -f -z")])
        .code(filters::reorder)
        .only_reads()
        .examples(&[stop("files.unsaved", "README.md -o notes.txt"), pass("notes.txt -o notes.txt")]),
    program("shuf")
        .style(Gnu)
        .options(&[filters::OUTPUT, value("-n --head-count -i")])
        .code(filters::reorder)
        .only_reads()
        .examples(SHOWS),
    program("uniq")
        .style(Gnu)
        .options(&[value("-f -s -w"), switch("-d -u -i -c --count")])
        .code(filters::uniq)
        .modelled()
        .examples(&[stop("files.unsaved", "README.md notes.txt"), pass("-c notes.txt")]),
    program("jq gojq jaq")
        .options(filters::QUERY)
        .code(filters::query)
        .modelled()
        .examples(&[stop("secrets.read", ". .env"), pass("keys .env")]),
    program("yq")
        .options(filters::QUERY)
        .options(&[value("-o --output-format -p --input-format -I")])
        .cases(&[code("{e,eval,ea,eval-all}", filters::query)])
        .code(filters::query)
        .modelled()
        .examples(&[stop("secrets.read", "e . .env"), pass("keys .env")]),
    program("awk gawk mawk nawk")
        .options(awk::AWK)
        .code(awk::awk)
        .modelled()
        .examples(&[stop("secrets.read", "-F= '$1==\"API_KEY\"' .env"), pass("-F= '{print $1}' .env")]),
    program("cut")
        .style(Gnu)
        .options(&[value("-d --delimiter -f --fields -c --characters -b --bytes")])
        .cases(&[
            on("", Shows).when(&[switch("--complement")]),
            on("", Reads).when(&[value("-d --delimiter").is("="), value("-f --fields").is("1")]),
        ])
        .does(Shows)
        .only_reads()
        .examples(&[stop("secrets.read", "-d= -f2 .env"), pass("-d= -f1 .env")]),
    program("tr")
        .style(Gnu)
        .options(&[switch("-d -s -c")])
        .code(filters::translate)
        .only_reads()
        .examples(&[stop("secrets.read", "a b < .env"), pass("a b < README.md")]),
    program("diff colordiff")
        .options(&[value("-U -C -I -x -L --label")])
        .cases(&[on("", Reads).when(&[switch("-q --brief")])])
        .does(Shows)
        .only_reads()
        .examples(&[stop("secrets.read", ".env .env.example"), pass("-q .env .env.example")]),
    shows("sdiff", &[value("-o --output").that(Writes), value("-w -I")]),
    shows("comm", &[]),
    program("base64").options(filters::BASE64).code(filters::base64).only_reads().examples(SHOWS),
    shows("base32", &[value("-w --wrap")]),
    shows("less", &[value("-p -x -z -P")]),
    shows("more", &[value("-n")]),
    shows("bat batcat", &[value("-l --language -r --line-range -H --style --theme")]),
    shows("nl", &[value("-b -n -s -v -w -i")]),
    shows("tac", &[value("-s --separator")]),
    shows("rev", &[]),
    shows("strings", &[value("-n -t -e")]),
    shows("od", &[value("-A -t -j -N")]),
    shows("xxd", &[value("-l -s -c -g")]),
    shows("hexdump", &[value("-n -s -e")]),
    shows("column", &[value("-s -c -o -N")]),
    shows("fold fmt", &[value("-w --width")]),
    shows("paste", &[value("-d --delimiters")]),
    shows("pr", &[value("-l -w -h")]),
    shows("expand unexpand", &[value("-t --tabs")]),
    shows("envsubst", &[]),
    shows("dotenv-linter", &[]),
    shows("iconv", &[value("-f -t"), value("-o --output").that(Writes)]),
    program("zcat zless gzcat bzcat xzcat zstdcat").code(archives::print_unpacked).only_reads().examples(SHOWS),
    shows("pv", &[value("-s -L -N -i")]),
    program("pwd").code(paths::pwd).only_reads().examples(&[stop("files.unsaved", "rm $(@)/notes.txt")]),
    program("dirname")
        .style(Gnu)
        .code(paths::dirname)
        .only_reads()
        .examples(&[stop("files.unsaved", "rm -r $(@ drafts/a)"), pass("rm -r $(@ dist/a)")]),
    program("basename")
        .style(Gnu)
        .options(paths::BASENAME)
        .code(paths::basename)
        .only_reads()
        .examples(&[stop("files.unsaved", "rm $(@ a/notes.txt)"), pass("rm $(@ a/b)")]),
    program("realpath")
        .style(Gnu)
        .options(&[value("--relative-to"), switch("-e -m -s")])
        .code(paths::real_path)
        .only_reads()
        .examples(&[stop("files.unsaved", "rm $(@ notes.txt)")]),
    program("readlink greadlink")
        .style(Gnu)
        .options(&[switch("-f -e -m -n")])
        .code(paths::real_path)
        .only_reads()
        .examples(&[stop("files.unsaved", "rm $(@ -f notes.txt)")]),
    program("seq")
        .options(&[value("-s -f")])
        .code(paths::seq)
        .only_reads()
        .examples(&[pass("for n in $(@ 2); do rm reports/q$n.csv; done")]),
    program("printenv")
        .code(credentials::printenv)
        .only_reads()
        .examples(&[stop("secrets.print", "GITHUB_TOKEN"), pass("PATH")]),
    program("yes").code(paths::yes).only_reads().examples(&[stop("files.unsaved", "@ notes.txt | xargs rm")]),
    program("print")
        .style(Leading)
        .options(&[switch("-r -n -l -P -N")])
        .code(paths::print)
        .only_reads()
        .examples(&[stop("secrets.read", "-r -- \"$(<.env)\"")]),
    program("which").code(paths::which).only_reads().examples(&[stop("files.unsaved", "$(@ rm) notes.txt")]),
    program("false true test date sleep whoami id uname hostname stat du df type man")
        .does(Nothing)
        .only_reads()
        .examples(INERT),
    program("cloc tokei scc eza exa lsd dust ncdu").does(Nothing).examples(&[pass("deploy prod")]),
    program("tree")
        .options(&[value("-o").that(Writes), value("-L -I -P")])
        .does(Nothing)
        .only_reads()
        .examples(&[stop("files.unsaved", "-o notes.txt"), pass("-L 2")]),
    program("pbcopy xclip xsel wl-copy").does(Nothing).modelled().examples(&[pass("gh auth token | @")]),
    program("dos2unix unix2dos").does(Edits("")).modelled().examples(EDITS),
    program("vi vim nvim ex").options(&[value("-c -u")]).does(Edits("")).examples(EDITS),
    program("ed").does(Edits("")).examples(EDITS),
    program("nano").does(Edits("")).examples(EDITS),
    program("emacs").does(Edits("")).examples(EDITS),
    program("sd")
        .options(&[value("-f -n"), dry_run("-p --preview"), switch("-F -s")])
        .code(filters::replace_in_files)
        .modelled()
        .examples(&[stop("guard.config", "a b .allowit/policy.toml"), pass("-p a b .allowit/policy.toml")]),
];
