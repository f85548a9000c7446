//! The clients of databases.

use super::shared::PASSWORD;
use crate::effects::Hazard::Database;
use crate::effects::command::Act::{DeploysToContext, Nothing, Risks};
use crate::effects::command::Role::{Selects, StatementFile, Statements, Writes};
use crate::effects::command::Style::SingleDash;
use crate::effects::command::{
    Context, Opt, Program, attached, code, dry_run, pass, program, risks, stop, switch, value,
};
use crate::effects::models::{databases, services};

const POSTGRES: Context = Context { variables: "PGHOST PGPORT PGDATABASE PGSERVICE DATABASE_URL", file: None };
const SERVER: Context = Context { variables: "DATABASE_URL MYSQL_HOST REDIS_URL MONGODB_URI", file: None };

const POSTGRES_OPTIONS: &[Opt] = &[
    value("-h --host -p --port -d --dbname").that(Selects),
    value("-U --username"),
    switch("-w --no-password -W --password"),
];
const MYSQL_OPTIONS: &[Opt] = &[
    value("-h --host -S --socket -D --database").that(Selects),
    value("-P --port -u --user"),
    attached("-p --password").that(PASSWORD),
    switch("-f --force -v -s -N -B -t"),
];
const MONGO_OPTIONS: &[Opt] = &[
    value("-h --host --uri -d --db").that(Selects),
    value("--port -u --username"),
    value("-p --password").that(PASSWORD),
];

pub const PROGRAMS: &[Program] = &[
    program("psql pgcli")
        .options(POSTGRES_OPTIONS)
        .options(&[
            value("-c --command").that(Statements),
            value("-f --file").that(StatementFile),
            value("-o --output").that(Writes),
            value("-v --set -F -P"),
            switch("-t -A -q -X -x -1 -a -e"),
            dry_run("-l --list -V"),
        ])
        .code(databases::client)
        .against(&POSTGRES)
        .examples(&[
            stop("data.database", "shop -c 'DELETE FROM users WHERE users.id > 0'"),
            pass("-d shop_test -c 'DROP TABLE users'"),
        ]),
    program("dropdb pg_dropcluster")
        .options(POSTGRES_OPTIONS)
        .options(&[switch("--if-exists -f --force -e --stop")])
        .does(Risks(Database))
        .against(&POSTGRES)
        .examples(&[stop("data.database", "shop"), pass("--if-exists shop_test")]),
    program("pg_restore")
        .options(POSTGRES_OPTIONS)
        .cases(&[risks("", Database).when(&[switch("-c --clean"), value("-d --dbname").that(Selects)])])
        .does(DeploysToContext)
        .against(&POSTGRES)
        .examples(&[stop("data.database", "--clean -d shop a.dump"), pass("--list a.dump")]),
    program("pg_dump pg_dumpall")
        .options(POSTGRES_OPTIONS)
        .options(&[value("-f --file").that(Writes)])
        .does(Nothing)
        .examples(&[stop("files.unsaved", "-f notes.txt"), pass("-f new.sql")]),
    program("pg_resetwal")
        .options(&[dry_run("-n --dry-run")])
        .does(Risks(Database))
        .examples(&[stop("data.database", "-f data"), pass("-n data")]),
    program("mysql mariadb mycli mysqlsh")
        .options(MYSQL_OPTIONS)
        .options(&[value("-e --execute").that(Statements), value("--file").that(StatementFile)])
        .code(databases::client)
        .against(&SERVER)
        .examples(&[stop("data.database", "-f -e 'DROP DATABASE app'"), pass("-e 'SHOW TABLES' app")]),
    program("mysqladmin mariadb-admin")
        .options(MYSQL_OPTIONS)
        .cases(&[risks("drop", Database), code("shutdown", services::stop_if_remote)])
        .does(Nothing)
        .against(&SERVER)
        .examples(&[stop("data.database", "-f drop app"), pass("ping")]),
    program("mysqldump mariadb-dump mysqlimport")
        .options(MYSQL_OPTIONS)
        .options(&[value("-r --result-file").that(Writes)])
        .does(Nothing)
        .examples(&[stop("files.unsaved", "-r notes.txt app"), pass("app")]),
    program("sqlcmd bcp")
        .options(&[
            value("-Q -q --query").that(Statements),
            value("-i --input-file").that(StatementFile),
            value("-S -d").that(Selects),
            value("-U"),
            value("-P").that(PASSWORD),
        ])
        .code(databases::client)
        .against(&SERVER)
        .examples(&[stop("data.database", "-Q 'DROP DATABASE app'"), pass("-Q 'SELECT 1'")]),
    program("clickhouse-client clickhouse snowsql snow")
        .options(&[
            value("-q --query").that(Statements),
            value("-f --filename --queries-file").that(StatementFile),
            value("-h --host -d --database -c --connection").that(Selects),
        ])
        .code(databases::client)
        .against(&SERVER)
        .examples(&[stop("data.database", "-q 'TRUNCATE TABLE events'"), pass("-q 'SELECT 1'")]),
    program("cqlsh cockroach trino presto beeline spark-sql hive")
        .options(&[
            value("-e --execute").that(Statements),
            value("-f --file").that(StatementFile),
            value("--host --url --server -d --database -k").that(Selects),
            value("-u"),
            value("-p").that(PASSWORD),
        ])
        .code(databases::client)
        .against(&SERVER)
        .examples(&[stop("data.database", "-e 'DROP TABLE events'"), pass("-e 'SELECT 1'")]),
    program("usql")
        .options(&[value("-c --command").that(Statements), value("-f --file").that(StatementFile)])
        .code(databases::client)
        .examples(&[stop("data.database", "pg://db/shop -c 'DROP TABLE users'"), pass("pg://db/shop -c 'SELECT 1'")]),
    program("sqlplus").code(databases::operands).examples(&[
        stop("data.database", "echo 'DROP TABLE users;' | @ shop"),
        pass("echo 'SELECT 1 FROM dual;' | @ shop"),
    ]),
    program("sqlite sqlite3 duckdb litecli")
        .style(SingleDash)
        .options(databases::SQLITE)
        .options(&[dry_run("-readonly")])
        .code(databases::sqlite)
        .examples(&[
            stop("data.database", "~/Documents/taxes.pdf 'DROP TABLE users'"),
            pass(":memory: 'DROP TABLE users'"),
        ]),
    program("redis-cli valkey-cli keydb-cli")
        .options(databases::REDIS)
        .options(&[value("-h -n -u -s").that(Selects), value("-p --user"), value("-a --pass").that(PASSWORD)])
        .code(databases::redis)
        .against(&SERVER)
        .examples(&[stop("data.database", "-n 2 flushdb"), pass("del session:7")]),
    program("mongosh mongo")
        .options(MONGO_OPTIONS)
        .options(databases::MONGO)
        .code(databases::mongo)
        .against(&SERVER)
        .examples(&[
            stop("data.database", "shop --eval 'db.users.deleteMany({})'"),
            pass("shop_test --eval 'db.dropDatabase()'"),
        ]),
    program("mongorestore mongoimport")
        .options(MONGO_OPTIONS)
        .options(&[dry_run("--dryRun")])
        .cases(&[risks("", Database).when(&[switch("--drop")])])
        .does(DeploysToContext)
        .against(&SERVER)
        .examples(&[stop("data.database", "--drop dump"), pass("dump")]),
    program("mongodump mongoexport")
        .options(MONGO_OPTIONS)
        .options(&[value("-o --out")])
        .does(Nothing)
        .examples(&[pass("-d shop-prod -o dump")]),
    program("cypher-shell")
        .options(databases::MONGO)
        .options(&[
            value("-a --address -d --database").that(Selects),
            value("-u"),
            value("-p --password").that(PASSWORD),
        ])
        .code(databases::cypher)
        .examples(&[stop("data.database", "'MATCH (node) DETACH DELETE node'"), pass("'MATCH (n {id: 7}) DELETE n'")]),
    program("influx")
        .options(&[value("-t --token").that(PASSWORD)])
        .cases(&[risks("** delete", Database)])
        .examples(&[stop("data.database", "bucket delete -n metrics"), pass("bucket list")]),
    program("nodetool")
        .cases(&[risks("{decommission,removenode,assassinate,clearsnapshot}", Database)])
        .does(Nothing)
        .examples(&[stop("data.database", "clearsnapshot --all"), pass("status")]),
];
