//! Platforms that host apps, sites and their databases.

use super::shared::{DRY, PASSWORD};
use crate::effects::Hazard::{Api, Cloud, Database, Deploy, Power};
use crate::effects::command::Act::Nothing;
use crate::effects::command::Role::{Names, Selects, StatementFile, Statements};
use crate::effects::command::Style::Leading;
use crate::effects::command::{
    Case, Context, Opt, Program, code, deploys, harmless, pass, program, reveals, risks, stop, subcommand, switch,
    then, value,
};
use crate::effects::models::{containers, credentials, databases, remote, wrappers};

const APP: &[Opt] = &[value("-a --app").that(Names), DRY];

/// What these platforms' commands have in common.
const PLATFORM_CASES: &[Case] = &[
    harmless("{help,alias,logs,logout,login}"),
    deploys("{env,config,secret,secrets,variables,env:*,config:*,secrets:*} {rm,remove,unset,delete}"),
    deploys("{env,config,secret,secrets}:{unset,delete}"),
    harmless("{env,config,secret,secrets,variables}"),
    risks("** {destroy,delete,terminate,*:destroy,*:delete,*:remove}", Cloud),
    risks("{rm,remove,down}", Cloud),
    risks("* {rm,remove}", Cloud),
];
const PLATFORM: Program = subcommand().options(&[DRY]).cases(PLATFORM_CASES);

const FLY_CASES: &[Case] = &[
    code("ssh console", remote::through_cloud).options(remote::COMMAND),
    reveals("auth token"),
    reveals("tokens create"),
    risks("scale count 0", Power),
    deploys("{deploy,scale,restart}"),
    deploys("secrets {set,import}"),
    then("", &PLATFORM),
];

const HEROKU_CASES: &[Case] = &[
    then("run", &subcommand().options(APP).code(remote::in_app)),
    risks("{pg:reset,redis:flush,pg:backups:restore,pg:copy,pg:push}", Database),
    code("{pg:psql,psql}", databases::client)
        .options(&[value("-c --command").that(Statements), value("-f --file").that(StatementFile)]),
    reveals("{config,auth:token,pg:credentials:url,redis:credentials}"),
    code("config:get", credentials::print_if_named),
    risks("{ps:scale,scale} *=0", Power),
    risks("pipelines:promote", Deploy),
    deploys("{rollback,releases:rollback,container:release,maintenance:on,config:set,ps:stop,restart,ps:restart}"),
    then("", &PLATFORM),
];

const VERCEL_CASES: &[Case] = &[
    harmless("{build,pull,dev,ls,list,inspect}"),
    code("env pull", containers::copy_out),
    risks("{promote,rollback}", Deploy),
    deploys("").when(&[switch("--prod --production")]),
    deploys("").when(&[value("--target")]),
    then("", &PLATFORM),
];

const WRANGLER_CASES: &[Case] = &[
    harmless("").when(&[switch("--local")]),
    code("d1 execute", databases::client)
        .when(&[switch("--remote")])
        .options(&[value("--command --sql --query-string").that(Statements), value("--file").that(StatementFile)]),
    risks("d1 time-travel restore", Database),
    harmless("{dev,d1} {execute,export}"),
    deploys("** {deploy,publish,rollback,apply}"),
    then("", &PLATFORM),
];

const SUPABASE_CASES: &[Case] = &[
    risks("db reset", Database),
    risks("stop", Database).when(&[switch("--no-backup")]),
    risks("{projects,branches,functions} delete", Cloud),
    risks("storage rm", Cloud),
    reveals("projects api-keys"),
];

pub const PROGRAMS: &[Program] = &[
    program("fly flyctl")
        .options(APP)
        .options(&[value("-t --access-token").that(PASSWORD), value("-c --config").that(Names)])
        .cases(FLY_CASES)
        .examples(&[
            stop("data.cloud", "volumes destroy vol_1"),
            stop("deploy.production", "deploy -a shop-prod"),
            pass("deploy -a shop-staging"),
        ]),
    program("heroku").options(APP).cases(HEROKU_CASES).examples(&[
        stop("data.database", "pg:reset -a shop"),
        stop("data.database", "run rails db:drop -a shop"),
        stop("secrets.print", "config -a shop"),
        pass("logs -a shop-prod"),
    ]),
    program("vercel vc").options(&[value("-t --token").that(PASSWORD)]).cases(VERCEL_CASES).examples(&[
        stop("deploy.production", "--prod"),
        stop("data.cloud", "remove shop"),
        pass("build --prod"),
        pass("deploy"),
    ]),
    program("netlify ntl")
        .cases(&[
            risks("deploy", Deploy).when(&[switch("-p --prod --prod-if-unlocked")]),
            code("env:get", credentials::print_if_named),
            then("", &PLATFORM),
        ])
        .examples(&[stop("deploy.production", "deploy --prod"), stop("data.cloud", "sites:delete 7"), pass("deploy")]),
    program("wrangler").options(&[value("-e --env").that(Selects), DRY]).cases(WRANGLER_CASES).examples(&[
        stop("data.database", "d1 execute shop --remote --command 'DROP TABLE users'"),
        stop("deploy.production", "deploy -e production"),
        pass("d1 execute shop --local --command 'DROP TABLE users'"),
    ]),
    program("firebase")
        .options(&[value("-P --project").that(Selects), DRY])
        .cases(&[
            risks("{firestore:delete,database:remove,database:set}", Database),
            risks("hosting:disable", Cloud),
            harmless("hosting:channel:*"),
            reveals("{functions:secrets:access,login:ci}"),
            then("", &PLATFORM),
        ])
        .against(&Context { variables: "FIRESTORE_EMULATOR_HOST FIREBASE_DATABASE_EMULATOR_HOST", file: None })
        .examples(&[
            stop("data.database", "firestore:delete -r users"),
            stop("deploy.production", "deploy -P shop-prod"),
            pass("emulators:start"),
        ]),
    program("supabase")
        .options(&[DRY, value("--db-url --project-ref").that(Names)])
        .cases(SUPABASE_CASES)
        .examples(&[stop("data.database", "db reset --linked"), pass("db diff")]),
    program("railway")
        .options(&[value("-e --environment").that(Selects)])
        .cases(&[then("run", &subcommand().style(Leading).code(wrappers::with_secrets)), then("", &PLATFORM)])
        .examples(&[
            stop("data.cloud", "volume delete"),
            stop("deploy.production", "up -e production"),
            pass("status"),
        ]),
    program("turso pscale neonctl neon")
        .cases(&[
            code("{db,shell} shell", databases::operands),
            risks("branch* {reset,restore}", Database),
            reveals("connection-string"),
            then("", &PLATFORM),
        ])
        .examples(&[stop("data.cloud", "database delete shop"), pass("database list")]),
    program("cf")
        .cases(&[harmless("login").options(&[value("-p").that(PASSWORD)]), risks("{delete,delete-*,purge-*}", Cloud)])
        .examples(&[stop("data.cloud", "delete-service db"), pass("apps")]),
    program("render dokku koyeb platform upsun scalingo clever convex modal")
        .options(APP)
        .cases(&[then("", &PLATFORM)])
        .examples(&[stop("data.cloud", "apps:destroy shop"), pass("logs")]),
    program("shopify")
        .cases(&[
            risks("theme publish", Deploy),
            risks("theme push", Deploy).when(&[switch("-l --live -a --allow-live -p --publish")]),
        ])
        .examples(&[stop("deploy.production", "theme push --live"), pass("theme push --unpublished")]),
    program("stripe")
        .cases(&[risks("** {delete,cancel,create,update,post}", Api).when(&[switch("--live")])])
        .does(Nothing)
        .examples(&[stop("data.api", "customers delete cus_1 --live"), pass("customers delete cus_1")]),
];
