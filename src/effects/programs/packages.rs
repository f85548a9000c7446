//! Package managers, build tools and task runners.

use super::Act::{Cleans, Code, Edits, Nothing, PrintsCache, Risks, Then, Wraps};
use super::interpreters::JAVASCRIPT;
use super::wrappers::{after_separator, run_command, run_line};
use super::{Args, Program, flags, leading, program, single_dash};
use crate::effects::Hazard::{Control, Publish};
use crate::effects::machine::Machine;
use crate::effects::scripts::{self, Language, just, make, mise, npm};
use crate::effects::value::Value;
use crate::effects::{Extent, Verb};
use crate::text::listed;

const NODE_OPTIONS: &str = "--prefix= -C= --dir= --cwd= --filter= -F= --workspace= --registry= --tag= --access= \
    --otp= --omit= --include= --loglevel= --reporter= --cache= -r --recursive -s --silent -g --global -D \
    --save-dev -y --if-present --workspaces";
/// What these do is not running a script, even if there is one of that name.
const NODE_COMMANDS: &str = "add remove rm uninstall update up upgrade list ls why outdated audit link unlink \
    init create pack view info config cache store prune dedupe rebuild version pkg help";

pub const PROGRAMS: &[Program] = &[
    program(
        "cc gcc g++ c++ clang clang++ rustc swiftc ld as nasm esbuild pandoc",
        single_dash("-o= -outfile= -output="),
        &[("", Code(build))],
    ),
    program(
        "go",
        single_dash("-C="),
        &[
            ("{build,test,tool}", Then(&GO_BUILD)),
            ("fmt", Edits("go")),
            ("env GOCACHE", PrintsCache(".cache/go-build")),
            ("env GOMODCACHE", PrintsCache("go/pkg/mod")),
        ],
    )
    .running_in("-C"),
    program(
        "npm",
        flags(
            "-w= --prefix= -C= --workspace= --registry= --tag= --access= --otp= --omit= --include= --loglevel= \
        --cache= -s --silent -g --global -D --save-dev -y --if-present --workspaces",
        ),
        NODE_CASES,
    )
    .running_in("--prefix -C"),
    program("pnpm yarn", flags(NODE_OPTIONS), NODE_CASES).running_in("--prefix -C --dir --cwd"),
    program(
        "bun",
        flags(NODE_OPTIONS),
        &[
            ("{-e,--eval,-p,--print}", Then(&JAVASCRIPT)),
            ("*.{js,ts,mjs,mts,tsx}", Code(run_javascript)),
            ("run *.{js,ts,mjs,mts,tsx}", Code(run_javascript)),
            ("test", Nothing),
            ("", Then(&program("", flags(NODE_OPTIONS), NODE_CASES))),
        ],
    )
    .running_in("--cwd"),
    program("npx bunx pnpx", EXECUTE.syntax, EXECUTE.cases),
    program(
        "run-s run-p npm-run-all",
        flags(""),
        &[("", Code(|machine, args| args.operands().iter().for_each(|name| npm::run(machine, name, &[], &[]))))],
    ),
    program(
        "turbo",
        flags("--filter= -F="),
        &[("{--dry,--dry-run}", Nothing), ("run", Code(every_package)), ("", Code(every_package))],
    ),
    program(
        "make gmake",
        flags("-C= --directory= -f= --file= --makefile= -j? -I= -o= -W="),
        &[
            ("{-n,--dry-run,--just-print,--recon,-q,--question}", Nothing),
            ("", Code(|machine, args| make::run(machine, args.value("-f --file --makefile"), args.operands()))),
        ],
    )
    .running_in("-C --directory"),
    program(
        "just",
        leading("-f= --justfile= -d= --working-directory= --set=="),
        &[
            ("{-n,--dry-run,-l,--list,-s,--show,--summary,--dump,--evaluate,--fmt}", Nothing),
            ("", Code(|machine, args| just::run(machine, args.value("-f --justfile"), args.operands()))),
        ],
    ),
    program(
        "mise",
        flags("-C= --cd= -E= --env= -j= --jobs="),
        &[
            ("{exec,x}", Code(after_separator)),
            ("{-n,--dry-run}", Nothing),
            ("{run,r}", Code(|machine, args| mise::run(machine, args.operands()))),
            ("", Code(|machine, args| mise::run(machine, args.operands()))),
        ],
    )
    .running_in("-C --cd"),
    program(
        "cargo",
        flags(
            "-C= -p= --package= --manifest-path= --config= -Z= --target= --target-dir= --root= --path= \
        --features= -F=",
        ),
        &[
            ("+*", Code(|machine, args| machine.run([&["cargo".into()], &args.words[1..]].concat()))),
            ("{--dry-run,--check}", Nothing),
            ("publish -n", Nothing),
            ("{publish,yank}", Risks(Publish)),
            ("release {-x,--execute}", Risks(Publish)),
            ("{install,uninstall} ** allowit", Risks(Control)),
            ("clean", Cleans("target")),
            ("fmt", Code(cargo_fmt)),
            ("sqlx", Then(&super::databases::MIGRATIONS)),
        ],
    ),
    program(
        "uv",
        flags("--directory= --project= --python= -p="),
        &[("run", Then(&UV_RUN)), ("tool run", Then(&UV_RUN)), ("publish", Then(&PUBLISH))],
    )
    .running_in("--directory"),
    program("uvx", UV_RUN.syntax, UV_RUN.cases),
    program(
        "poetry pipenv pdm hatch rye pipx pixi conda mamba micromamba flit maturin",
        flags("-C= --directory="),
        &[
            (
                "run",
                Then(&program("", leading("-n= --name= -p= --prefix= -e= --spec="), &[("", Code(run_in_environment))])),
            ),
            ("{publish,upload}", Then(&PUBLISH)),
        ],
    ),
    program(
        "bundle rbenv pyenv asdf corepack",
        flags(""),
        &[("exec", Then(&program("", leading(""), &[("", Wraps(0))])))],
    ),
    program("cmake", single_dash(""), &[("-E", Code(cmake_command))]),
    program(
        "venv virtualenv",
        flags("-p= --python= --prompt="),
        &[("--clear", Code(|machine, args| replace_directories(machine, args.operands())))],
    ),
    program(
        "vite",
        flags("--outDir="),
        &[(
            "build --emptyOutDir",
            Code(|machine, args| replace_directories(machine, args.value("--outDir").cloned().as_slice())),
        )],
    ),
    program("pip", flags(""), &[("cache dir", PrintsCache(".cache/pip"))]),
    program("twine cabal stack", flags(""), &[("upload", Then(&PUBLISH))]),
    program("gem nuget", flags(""), &[("{push,yank,delete}", Then(&PUBLISH))]),
    program(
        "lerna changeset vsce ovsx jsr dart flutter wasm-pack",
        flags(""),
        &[("{publish,unpublish}", Then(&PUBLISH)), ("pub publish", Then(&PUBLISH)), ("format", Edits("dart"))],
    ),
    program("semantic-release release-it np", PUBLISH.syntax, PUBLISH.cases),
    program("goreleaser", flags(""), &[("{--snapshot,--skip}", Nothing), ("release", Risks(Publish))]),
    program("pod", flags(""), &[("trunk {push,delete}", Risks(Publish))]),
    program(
        "mvn mvnw",
        single_dash(""),
        &[
            ("-DaltDeploymentRepository=*file:*", Nothing),
            ("** {deploy,release:perform}", Risks(Publish)),
            ("** {flyway:clean,liquibase:dropAll}", Risks(crate::effects::Hazard::Database)),
        ],
    ),
    program(
        "gradle gradlew sbt",
        flags("-x="),
        &[
            ("{-m,--dry-run}", Nothing),
            ("** {publish,*:publish,publishPlugins,publishToSonatype,publishSigned}", Risks(Publish)),
            ("** flywayClean", Risks(crate::effects::Hazard::Database)),
        ],
    ),
];

pub(super) const PUBLISH: Program =
    program("", flags(""), &[("{--dry-run,-n,--preview}", Nothing), ("", Risks(Publish))]);

const GO_BUILD: Program =
    program("", single_dash("-o= -coverprofile= -cpuprofile= -memprofile="), &[("", Code(build))]);

const NODE_CASES: super::Cases = &[
    ("{publish,pub,unpublish}", Then(&PUBLISH)),
    ("npm publish", Then(&PUBLISH)),
    ("config get cache", PrintsCache(".npm")),
    ("pack --dry-run", Nothing),
    ("pack", Code(pack)),
    ("{exec,x,dlx}", Then(&EXECUTE)),
    ("{install,i,ci} *", Nothing),
    ("{install,i,ci} --ignore-scripts", Nothing),
    (
        "{install,i,ci}",
        Code(|machine, _| ["install", "prepare"].into_iter().for_each(|name| npm::run(machine, name, &[], &[]))),
    ),
    ("run", Code(|machine, args| run_script(machine, args, true))),
    ("workspace", Code(run_in_workspace)),
    ("", Code(|machine, args| run_script(machine, args, false))),
];

const EXECUTE: Program = program("", leading("-p= --package= -c= --call= -w= --workspace="), &[("", Code(execute))]);

const UV_RUN: Program = program(
    "",
    leading(
        "--with= -w= --with-requirements= --with-editable= --python= -p= --project= --directory= --package= \
        --group= --extra= --env-file= --from= --index=",
    ),
    &[("", Code(run_in_environment))],
)
.running_in("--directory");

fn run_in_environment(machine: &mut Machine, args: &Args) {
    let is_python = args.operand(0).is_some_and(|first| first.ends_with(".py") || first == "-");
    let interpreter = is_python.then(|| Value::from("python"));
    run_command(machine, &[interpreter.as_slice(), args.operands()].concat());
}

fn run_javascript(machine: &mut Machine, args: &Args) {
    let start = args.words.iter().position(|word| word.contains('.') && !word.starts_with('-')).unwrap_or(0);
    scripts::run_file(machine, Language::JavaScript, &args.words[start..]);
}

fn packages(args: &Args) -> Vec<Value> {
    let mut selected: Vec<_> = args.values("--filter -F -w --workspace").cloned().collect();
    if selected.is_empty() && (args.has("-r --recursive --workspaces") || args.program == "turbo") {
        selected.push("*".into());
    }
    selected
}

fn every_package(machine: &mut Machine, args: &Args) {
    args.operands().iter().for_each(|task| npm::run(machine, task, &packages(args), &[]));
}

fn run_script(machine: &mut Machine, args: &Args, is_explicit: bool) {
    let Some(name) = args.operands().first() else { return };
    let is_npm = args.program == "npm";
    let own = if is_npm { &args.operands()[1..] } else { &args.words_from_operand(0)[1..] };
    if !is_explicit && (listed(NODE_COMMANDS, name) || (is_npm && !listed("test t start stop restart", name))) {
        return;
    }
    if is_npm || !packages(args).is_empty() || npm::has_script(machine, name) {
        npm::run(machine, if is_npm && &**name == "t" { "test" } else { name }, &packages(args), own);
    } else {
        // The others run an installed program of that name.
        machine.run(args.words_from_operand(0).to_vec());
    }
}

/// A compiler replaces its last output as a matter of course, which loses nothing. A source file there is a slip.
fn build(machine: &mut Machine, args: &Args) {
    for file in args.values("-o -outfile -output -coverprofile -cpuprofile -memprofile") {
        let is_source =
            file.rsplit_once('.').is_some_and(|(_, extension)| listed("c h cc cpp rs go py ts md txt", extension));
        machine.change(file, if is_source { Verb::Overwrite } else { Verb::Create }, Extent::Itself);
    }
}

fn cargo_fmt(machine: &mut Machine, args: &Args) {
    if !args.operands().iter().any(|word| &**word == "--check") {
        super::edit_all(machine, &[], "rs")
    }
}

fn run_in_workspace(machine: &mut Machine, args: &Args) {
    if let [package, rest @ ..] = args.operands() {
        let script = rest.iter().find(|word| &***word != "run");
        script.into_iter().for_each(|script| npm::run(machine, script, std::slice::from_ref(package), &[]));
    }
}

fn execute(machine: &mut Machine, args: &Args) {
    match args.value("-c --call") {
        Some(line) => run_line(machine, line),
        None if packages(args).is_empty() => run_command(machine, args.operands()),
        None => npm::in_directories(machine, &packages(args), |machine| run_command(machine, args.operands())),
    }
}

fn cmake_command(machine: &mut Machine, args: &Args) {
    let name = match args.operand(0) {
        Some("remove_directory") => "rimraf",
        Some("rm" | "remove") => "rm",
        Some("rename") => "mv",
        Some("copy") => "cp",
        _ => return,
    };
    machine.run([&[name.into()], args.words_after(1)].concat());
}

fn replace_directories(machine: &mut Machine, directories: &[Value]) {
    directories.iter().for_each(|directory| machine.change(directory, Verb::Remove, Extent::Tree));
}

/// The archive's name comes from the manifest. This one stands for it.
fn pack(machine: &mut Machine, _: &Args) {
    machine.print("package-version.tgz\n".into());
}
