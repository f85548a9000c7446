//! Queues, search indexes, key-value stores, and the stores of data and machine learning.

use super::shared::{DRY, LOGIN};
use crate::effects::Hazard::{Cloud, Cluster, Database, Disk, Publish};
use crate::effects::command::Act::{DeploysToContext, Nothing, Risks};
use crate::effects::command::Role::{Names, Selects};
use crate::effects::command::Style::SingleDash;
use crate::effects::command::{Program, dry_run, harmless, on, pass, program, reveals, risks, stop, switch, value};

pub const PROGRAMS: &[Program] = &[
    program("etcdctl")
        .options(&[value("--user").that(LOGIN), value("--endpoints").that(Selects)])
        .cases(&[risks("del", Database).when(&[switch("--prefix --from-key")]), risks("member remove", Cluster)])
        .does(Nothing)
        .examples(&[stop("data.database", "del / --prefix"), pass("del /a")]),
    program("consul")
        .style(SingleDash)
        .cases(&[risks("kv delete", Database).when(&[switch("-recurse")]), risks("snapshot restore", Database)])
        .examples(&[stop("data.database", "kv delete -recurse app/"), pass("kv delete app/a")]),
    program("rabbitmqctl rabbitmqadmin")
        .options(&[value("-p --vhost").that(Selects)])
        .cases(&[
            risks("{purge_queue,delete_queue,delete_vhost,reset,force_reset}", Database),
            risks("{purge,delete} {queue,vhost,exchange}", Database),
        ])
        .does(Nothing)
        .examples(&[stop("data.database", "purge_queue orders"), pass("list_queues")]),
    program("kafka-topics kafka-topics.sh kafka-consumer-groups kafka-consumer-groups.sh")
        .options(&[value("--bootstrap-server --topic --group").that(Names), DRY])
        .cases(&[
            risks("", Database).when(&[switch("--delete --delete-offsets")]),
            risks("", Database).when(&[switch("--reset-offsets"), switch("--execute")]),
        ])
        .does(Nothing)
        .examples(&[stop("data.database", "--delete --topic orders"), pass("--delete --topic test-orders")]),
    program("kafka-delete-records kafka-delete-records.sh")
        .does(Risks(Database))
        .examples(&[stop("data.database", "--offset-json-file a.json"), pass("--help")]),
    program("rpk nats pulsar-admin confluent kafkactl temporal tctl")
        .cases(&[harmless("{context,profile,config}"), risks("** {delete,purge,rm,trim-prefix,truncate}", Database)])
        .examples(&[stop("data.database", "topic delete orders"), pass("topic list")]),
    program("celery rq")
        .cases(&[risks("** {purge,empty}", Database)])
        .does(Nothing)
        .examples(&[stop("data.database", "purge"), pass("worker")]),
    program("solr")
        .cases(&[risks("delete", Database)])
        .examples(&[stop("data.database", "delete -c products"), pass("status")]),
    program("airflow")
        .cases(&[risks("db {reset,clean}", Database), risks("dags delete", Database)])
        .options(&[DRY])
        .examples(&[stop("data.database", "db reset -y"), pass("dags list")]),
    program("dbt sqlmesh")
        .options(&[value("-t --target").that(Selects)])
        .cases(&[on("{run,build,seed,snapshot,run-operation}", DeploysToContext)])
        .does(Nothing)
        .examples(&[stop("deploy.production", "run -t prod --full-refresh"), pass("compile -t prod")]),
    program("dvc")
        .options(&[dry_run("--dry --dry-run")])
        .cases(&[risks("gc", Cloud).when(&[switch("-c --cloud")]), risks("{gc,destroy}", Disk)])
        .does(Nothing)
        .examples(&[stop("data.cloud", "gc -w --cloud"), pass("push")]),
    program("mlflow").cases(&[risks("gc", Database)]).examples(&[stop("data.database", "gc"), pass("ui")]),
    program("hf huggingface-cli")
        .cases(&[
            risks("{repo,repo-files,repos} ** delete", Cloud),
            risks("upload", Publish).options(&[dry_run("--private --create-pr")]),
            reveals("auth token"),
        ])
        .examples(&[stop("data.cloud", "repo delete org/model"), pass("download org/model")]),
    program("hdfs hadoop")
        .style(SingleDash)
        .cases(&[
            risks("{dfs,fs}", Cloud).when(&[switch("-rm -rmr"), switch("-r -R -skipTrash -rmr")]),
            risks("{dfs,fs}", Cloud).when(&[switch("-expunge")]),
            risks("namenode", Disk).when(&[switch("-format")]),
        ])
        .does(Nothing)
        .examples(&[stop("data.cloud", "dfs -rm -r /data/events"), pass("dfs -ls /data")]),
    program("databricks lakectl kaggle wandb")
        .cases(&[harmless("** {cache,sync}"), risks("** {delete,rm,permanent-delete,destroy}", Cloud)])
        .examples(&[stop("data.cloud", "tables delete main.events"), pass("tables list")]),
];
