//! Database clients, and the commands of ORMs that reset a database.

use super::Act::{Code, Nothing, Risks, Then};
use super::context::{self, DATABASE, POSTGRES};
use super::interpreters::typed_input;
use super::{Args, Program, flags, program, risk, single_dash, sql};
use crate::effects::Hazard::{Cloud, Database, Publish};
use crate::effects::machine::Machine;
use crate::effects::scripts::Language;
use crate::effects::value::Value;
use crate::effects::{Extent, Verb, scripts};
use crate::text::listed;
use crate::workspace::{Loss, Own};

pub const PROGRAMS: &[Program] = &[
    program(
        "psql pgcli",
        flags(
            "-c= --command= -f= --file= -h= --host= -p= --port= -U= --username= -d= --dbname= -v= --set= -o= \
        -F= -P=",
        ),
        &[("{-l,--list,-V}", Nothing), ("", Code(|machine, args| client(machine, args, "-c --command", "-f --file")))],
    )
    .against(&POSTGRES),
    program(
        "mysql mariadb mycli cqlsh",
        flags(
            "-e= --execute= -h= --host= -P= --port= -u= --user= \
        -p? -D= --database= -S= -f=",
        ),
        &[("", Code(|machine, args| client(machine, args, "-e --execute", "")))],
    )
    .against(&DATABASE),
    program(
        "sqlcmd clickhouse-client clickhouse cockroach snowsql snow usql",
        flags(
            "-Q= -q= --query= -e= --execute= -c= -i= -f= --file= \
        -S= -d= -U= -P= -h= --host=",
        ),
        &[("", Code(|machine, args| client(machine, args, "-Q -q --query -e --execute -c", "-i -f --file")))],
    )
    .against(&DATABASE),
    program(
        "sqlite sqlite3 duckdb litecli",
        single_dash("-cmd= -init= -separator= -c= -s="),
        &[("-readonly", Nothing), ("", Code(sqlite))],
    ),
    program("dropdb pg_dropcluster", flags("-h= --host= -p= -U="), &[("", Risks(Database))]).against(&POSTGRES),
    program("pg_restore", flags("-d= --dbname= -h= -p= -U= -f="), &[("{-c,--clean} {-d,--dbname}", Risks(Database))])
        .against(&POSTGRES),
    program("pg_dump pg_dumpall", flags("-f= --file= -h= -p= -U= -d= -F= -t= -n="), &[]).writing("-f --file"),
    program("mysqladmin mariadb-admin", flags("-h= -u= -p? -P="), &[("drop", Risks(Database))]).against(&DATABASE),
    program(
        "redis-cli valkey-cli keydb-cli",
        flags("-h= -p= -a= -n= -u= -s= --user= --pass= --pattern="),
        &[("", Code(redis))],
    )
    .against(&DATABASE),
    program("mongosh mongo", flags("--eval= -f= --file= --host= --port= -u= -p="), &[("", Code(mongo))])
        .against(&DATABASE),
    program("mongorestore mongoimport", flags(""), &[("--dryRun", Nothing), ("--drop", Risks(Database))])
        .against(&DATABASE),
    program(
        "etcdctl consul vault influx",
        flags(""),
        &[
            ("** {del,delete} {--prefix,--recurse}", Risks(Database)),
            ("{kv,secrets} {destroy,disable}", Risks(Database)),
            ("bucket delete", Risks(Database)),
        ],
    ),
    program(
        "rabbitmqctl",
        flags("-p="),
        &[("{purge_queue,delete_queue,delete_vhost,reset,force_reset}", Risks(Database))],
    ),
    program(
        "cypher-shell",
        flags("-u= -p= -a= -d="),
        &[("{MATCH?(?)?DETACH?DELETE*,DROP?DATABASE*}", Risks(Database))],
    ),
    program("drush", flags(""), &[("{sql-drop,sql:drop,site-install,site:install,si}", Risks(Database))]),
    program("kafka-topics kafka-topics.sh", flags(""), &[("--delete", Risks(Database))]),
    program(
        "prisma",
        flags("--schema= --file= --url="),
        &[
            ("migrate reset", Risks(Database)),
            ("db push {--force-reset,--accept-data-loss}", Risks(Database)),
            ("migrate diff --shadow-database-url", Risks(Database)),
            ("db execute", Code(|machine, args| client(machine, args, "", "--file"))),
        ],
    )
    .against(&DATABASE),
    program(
        "supabase",
        flags(""),
        &[
            ("db reset", Risks(Database)),
            ("stop --no-backup", Risks(Database)),
            ("{projects,branches} delete", Risks(Cloud)),
            ("storage rm", Risks(Cloud)),
        ],
    ),
    program(
        "rails rake",
        flags(""),
        &[
            (
                "** \
        db:{drop,drop:*,reset,purge,purge:*,migrate:reset,schema:load,structure:load,truncate_all,seed:replant}",
                Code(unless_test),
            ),
            ("release", Risks(Publish)),
            ("{runner,r}", Code(|machine, args| run_inline(machine, Language::Literal, args.operands()))),
        ],
    )
    .against(&DATABASE),
    program(
        "mix",
        flags(""),
        &[
            ("ecto.{drop,reset}", Code(unless_test)),
            ("ecto.rollback --all", Risks(Database)),
            ("hex.publish", Then(&super::packages::PUBLISH)),
        ],
    )
    .against(&DATABASE),
    program(
        "django-admin manage.py",
        flags(""),
        &[
            ("{flush,reset_db,reset_schema}", Risks(Database)),
            ("migrate * zero", Risks(Database)),
            ("{shell,shell_plus}", Code(|machine, args| run_inline(machine, Language::Python, args.operands()))),
        ],
    )
    .against(&DATABASE),
    program(
        "artisan console sail",
        flags(""),
        &[
            ("{--pretend,--append}", Nothing),
            ("** {migrate:fresh,migrate:reset,migrate:refresh,db:wipe}", Risks(Database)),
            ("** {doctrine:database:drop,doctrine:schema:drop,doctrine:fixtures:load,d:d:d,d:s:d}", Risks(Database)),
        ],
    )
    .against(&DATABASE),
    program(
        "dotnet",
        flags(""),
        &[
            ("--dry-run", Nothing),
            ("ef database drop", Risks(Database)),
            ("ef database update 0", Risks(Database)),
            ("nuget {push,delete}", Risks(Publish)),
        ],
    ),
    program(
        "alembic flask sqlx diesel knex sequelize sequelize-cli typeorm typeorm-ts-node-commonjs \
         typeorm-ts-node-esm ace mikro-orm drizzle-kit flyway liquibase dbmate goose migrate atlas wp",
        MIGRATIONS.syntax,
        MIGRATIONS.cases,
    )
    .against(&DATABASE),
];

pub(super) const MIGRATIONS: Program = program(
    "",
    flags(""),
    &[
        ("{--sql,--dry-run}", Nothing),
        ("** downgrade base", Risks(Database)),
        ("{database,db} {drop,reset}", Risks(Database)),
        ("migrate:rollback --all", Risks(Database)),
        ("push --force", Risks(Database)),
        (
            "** \
             {db:drop,db:migrate:undo:all,schema:drop,schema:fresh,migration:fresh,clean,drop,dropAll,drop-all,reset}",
            Risks(Database),
        ),
    ],
);

/// A test database is made afresh as a matter of course.
fn unless_test(machine: &mut Machine, args: &Args) {
    let is_test =
        ["RAILS_ENV", "MIX_ENV"].iter().any(|name| machine.setting(name).is_some_and(|value| &*value == "test"));
    if !is_test && !args.words.iter().any(|word| &**word == "RAILS_ENV=test") {
        risk(machine, args, Database);
    }
}

/// Records what a text of SQL would destroy in `database`.
pub fn query(machine: &mut Machine, text: &Value, database: &str) {
    machine.want(text);
    if !machine.spend(text.len() / 8) {
        return;
    }
    for step in sql::steps(text, listed("mysql mariadb mycli", database.split(' ').next().unwrap_or_default())) {
        match step {
            sql::Step::Destroy { statement, line } => {
                machine.at_line(line);
                machine.hazard(Database, format!("{statement} in {database}"));
            }
            sql::Step::Include(file) => query_file(machine, &file.into(), database),
            sql::Step::Shell(line) => super::wrappers::run_line(machine, &line.into()),
        }
    }
}

fn query_file(machine: &mut Machine, file: &Value, database: &str) {
    scripts::follow(machine, file, |machine, text| query(machine, text, database));
}

fn client(machine: &mut Machine, args: &Args, inline: &str, from_file: &str) {
    let named = args.operands().iter().map(|operand| format!(" {}", operand.shown())).collect::<String>();
    let database = format!("{}{named}{}", args.program, context::describe(machine, args));
    // Several `-c` share one session, and so one transaction.
    query(machine, &Value::join(args.values(inline), ";\n"), &database);
    args.values(from_file).for_each(|file| query_file(machine, file, &database));
    if !args.has(inline)
        && !args.has(from_file)
        && let Some(text) = typed_input(machine)
    {
        query(machine, &text, &database);
    }
}

/// Whether a database file is in memory, missing, scratch, or otherwise no loss.
pub fn sqlite_is_disposable(machine: &Machine, file: &Value) -> bool {
    let workspace = machine.workspace;
    let is_saved = |disk: std::path::PathBuf| {
        workspace.unsaved(&[(&disk, Loss::Delete)]) == [Ok(Vec::new())]
            || matches!(workspace.history.own(&[&disk], workspace).get(&disk), Some(Own::Named | Own::Made))
    };
    let is_scratch =
        machine.place(file).is_some_and(|path| machine.workspace.is_scratch(&path)) && machine.held_at(file).is_none();
    is_scratch
        || file.is_empty()
        || file.contains(":memory:")
        || (machine.place(file).is_some() && machine.on_disk(file).is_none_or(is_saved))
}

/// Opening a database that is not there makes it.
pub fn sqlite_opens(machine: &mut Machine, file: &Value) {
    if file.is_known() && !file.contains(':') && machine.kind(file).is_none() {
        machine.change(file, Verb::Create, Extent::Itself);
    }
}

fn sqlite(machine: &mut Machine, args: &Args) {
    let (file, statements) =
        args.operands().split_first().map_or((Value::default(), &[][..]), |(file, rest)| (file.clone(), rest));
    let mut text = Value::join(args.values("-cmd -c -s").chain(statements), ";\n");
    if statements.is_empty() && !args.has("-c -s") {
        text.push(&typed_input(machine).unwrap_or_default());
    }
    sqlite_opens(machine, &file);
    let before = machine.effects.list.len();
    query(machine, &text, &file.shown());
    let is_loss = |effect: &crate::effects::Effect| matches!(effect.kind, crate::effects::Kind::Hazard(Database, _));
    // Git is asked about the file only if there is something to lose in it.
    if machine.effects.list[before..].iter().any(is_loss) && sqlite_is_disposable(machine, &file) {
        let others: Vec<_> = machine.effects.list.drain(before..).filter(|effect| !is_loss(effect)).collect();
        machine.effects.list.extend(others);
    }
    let directory = machine.place(&file.directory_name()).map(std::rc::Rc::from);
    for effect in machine.effects.list[before..].iter_mut().filter(|effect| is_loss(effect)) {
        effect.directory = directory.clone();
    }
}

fn redis(machine: &mut Machine, args: &Args) {
    let commands = if args.operands().is_empty() && !args.has("--scan") {
        typed_input(machine).unwrap_or_default()
    } else {
        Value::join(args.operands(), " ")
    };
    machine.want(&commands);
    let is_sweeping = |command: &Value| {
        let name = command.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
        // Keys that come from a scan are all the keys that match it.
        listed("flushall flushdb", &name) || (listed("del unlink", &name) && !command.is_known())
    };
    if commands.items().iter().any(is_sweeping) {
        risk(machine, args, Database);
    }
}

fn mongo(machine: &mut Machine, args: &Args) {
    let destroys = |machine: &mut Machine, code: &Value| {
        machine.want(code);
        if scripts::wiping_call(code).is_some() {
            risk(machine, args, Database);
        }
    };
    let files: Vec<_> =
        args.values("-f --file").chain(args.operands().iter().filter(|operand| operand.ends_with(".js"))).collect();
    files.iter().for_each(|file| scripts::follow(machine, file, destroys));
    let typed = (files.is_empty() && !args.has("--eval")).then(|| typed_input(machine)).flatten();
    args.values("--eval").chain(&typed).for_each(|code| destroys(machine, code));
}

/// Code that a framework's console is given, as arguments or as input.
fn run_inline(machine: &mut Machine, language: Language, arguments: &[Value]) {
    for code in if arguments.is_empty() { Vec::from_iter(typed_input(machine)) } else { arguments.to_vec() } {
        scripts::run_code(machine, language, &code, &[]);
    }
}
