//! The database tasks of web frameworks, and migration tools.

use super::shared::{DRY, FRAMEWORK, PASSWORD, PUBLISH};
use crate::effects::Hazard::{Database, Publish};
use crate::effects::command::Act::{DeploysToContext, Nothing};
use crate::effects::command::Role::{Names, Selects, StatementFile};
use crate::effects::command::{
    Case, Opt, Program, code, deploys, dry_run, harmless, on, pass, program, reveals, risks, stop, subcommand, switch,
    then, value,
};
use crate::effects::models::{databases, interpreters};

const RAILS_CASES: &[Case] = &[
    risks(
        "** db:{drop,drop:*,reset,reset:*,purge,purge:*,migrate:reset,schema:load,\
            structure:load,truncate_all,seed:replant,setup}",
        Database,
    ),
    risks("** db:migrate ** VERSION=0", Database),
    risks("release", Publish),
    reveals("{credentials,secrets}:{show,fetch}"),
    code("{runner,r}", interpreters::evaluate_other),
    harmless("{db:migrate:status,destroy,d}"),
    deploys("** db:{migrate,migrate:*,rollback,seed,prepare}"),
];

const MIGRATION_CASES: &[Case] = &[
    risks("** downgrade base", Database),
    risks("** {database,db,site} {drop,reset,clean,empty}", Database),
    risks("{migrate:rollback,migrate:down,down}", Database).when(&[switch("--all -all")]),
    risks(
        "** {db:drop,db:wipe,db:truncate,db:migrate:undo:all,schema:drop,schema:fresh,\
            migration:fresh,migration:reset,migration:refresh,drop-all,dropAll,\
            clean,drop,reset}",
        Database,
    ),
    risks("schema clean", Database),
    risks("** down-to 0", Database),
    risks("push", Database).when(&[switch("--force")]),
    harmless("** {status,info,validate,history,current,heads,generate,revision,new,create,add,diff,check,lint}"),
    deploys(
        "** {upgrade,downgrade,up,down,update,run,revert,rollback,migrate,migrate:*,\
            migration:run,migration:revert,db:migrate,db:migrate:undo,schema:sync,\
            push,apply}",
    ),
];
const MIGRATION_OPTIONS: &[Opt] = &[dry_run("--sql --dry-run --pretend")];
pub const SQLX: Program = subcommand().options(MIGRATION_OPTIONS).cases(MIGRATION_CASES).against(&FRAMEWORK);

const PRISMA_CASES: &[Case] = &[
    risks("migrate reset", Database),
    risks("db push", Database).when(&[switch("--force-reset --accept-data-loss")]),
    // It empties the database that it is given to work in.
    risks("migrate diff", Database).when(&[value("--shadow-database-url").that(Names)]),
    code("db execute", databases::client).options(&[value("--file").that(StatementFile)]),
    deploys("{migrate,db} {deploy,dev,push,seed,resolve}"),
];

const DJANGO_CASES: &[Case] = &[
    risks("{flush,reset_db,reset_schema}", Database),
    risks("migrate * zero", Database),
    code("{shell,shell_plus}", interpreters::evaluate_python).options(&[value("-c --command")]),
    deploys("{migrate,loaddata}"),
];

const ARTISAN_CASES: &[Case] = &[
    risks("** {migrate:fresh,migrate:reset,migrate:refresh,db:wipe}", Database),
    risks("** {doctrine:database:drop,doctrine:schema:drop,doctrine:fixtures:load,d:d:d,d:s:d,d:f:l}", Database),
    code("** tinker", interpreters::evaluate_other).options(&[value("--execute")]),
    deploys("** {migrate,migrate:rollback,db:seed,down,doctrine:migrations:migrate,doctrine:schema:update}"),
];

pub const PROGRAMS: &[Program] = &[
    program("rails rake")
        .options(&[value("-e --environment").that(Selects), dry_run("-n --dry-run -T --tasks")])
        .cases(RAILS_CASES)
        .against(&FRAMEWORK)
        .examples(&[
            stop("data.database", "db:drop"),
            stop("deploy.production", "db:migrate RAILS_ENV=production"),
            pass("RAILS_ENV=test @ db:drop db:create"),
            pass("db:migrate"),
        ]),
    program("mix")
        .cases(&[
            risks("** ecto.{drop,reset}", Database),
            risks("ecto.rollback", Database).when(&[switch("--all")]),
            then("hex.publish", &PUBLISH),
            deploys("ecto.{migrate,rollback}"),
        ])
        .does(Nothing)
        .against(&FRAMEWORK)
        .examples(&[
            stop("data.database", "ecto.reset"),
            pass("MIX_ENV=test @ ecto.reset"),
            pass("MIX_ENV=prod @ release"),
        ]),
    program("django-admin manage.py")
        .options(&[value("--settings --database").that(Selects), dry_run("--plan --check --dry-run")])
        .cases(DJANGO_CASES)
        .against(&FRAMEWORK)
        .examples(&[
            stop("data.database", "flush --noinput"),
            stop("deploy.production", "migrate --settings shop.settings.production"),
            pass("migrate"),
        ]),
    program("artisan console sail")
        .options(&[value("--env --database").that(Selects), dry_run("--pretend --append --dump-sql --dry-run")])
        .cases(ARTISAN_CASES)
        .against(&FRAMEWORK)
        .examples(&[stop("data.database", "migrate:fresh --seed"), pass("migrate:fresh --env=test")]),
    program("rebar3")
        .cases(&[risks("hex publish", Publish)])
        .does(Nothing)
        .examples(&[stop("packages.publish", "hex publish"), pass("as prod release")]),
    program("hardhat truffle forge")
        .options(&[value("--network --rpc-url --fork-url").that(Selects)])
        .cases(&[
            on("script", DeploysToContext).when(&[switch("--broadcast")]),
            on("{run,ignition,deploy,migrate,create}", DeploysToContext),
        ])
        .examples(&[stop("deploy.production", "deploy --network mainnet"), pass("test --fork-url mainnet")]),
    program("drush")
        .cases(&[risks("** {sql-drop,sql:drop,site-install,site:install,si}", Database)])
        .examples(&[stop("data.database", "sql:drop"), pass("cache:rebuild")]),
    program("prisma")
        .options(&[value("--schema"), value("--url").that(Selects)])
        .cases(PRISMA_CASES)
        .does(Nothing)
        .against(&FRAMEWORK)
        .examples(&[
            stop("data.database", "migrate reset"),
            stop("deploy.production", "DATABASE_URL=postgres://db.prod.example.com/shop @ db push"),
            pass("migrate dev"),
        ]),
    program("dotnet")
        .options(&[DRY])
        .cases(&[
            risks("ef database drop", Database),
            risks("ef database update 0", Database),
            deploys("ef database update"),
            risks("nuget {push,delete}", Publish)
                .options(&[value("-k --api-key").that(PASSWORD), value("-s --source").that(Names)]),
            reveals("user-secrets list"),
        ])
        .does(Nothing)
        .against(&FRAMEWORK)
        .examples(&[stop("data.database", "ef database drop -f"), pass("publish -c Release")]),
    program(
        "alembic flask sqlx diesel knex sequelize sequelize-cli typeorm \
            typeorm-ts-node-commonjs typeorm-ts-node-esm ace mikro-orm drizzle-kit \
            flyway liquibase dbmate goose migrate atlas wp sqitch",
    )
    .options(MIGRATION_OPTIONS)
    .cases(MIGRATION_CASES)
    .against(&FRAMEWORK)
    .examples(&[
        stop("data.database", "db reset"),
        stop("deploy.production", "migrate --env production"),
        pass("status --env production"),
    ]),
];
