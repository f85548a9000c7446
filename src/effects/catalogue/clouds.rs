//! The clients of clouds and of object stores.

use super::shared::{AWS, DRY, PASSWORD};
use crate::effects::Hazard::{Access, Cloud, Database, Exposure, Infrastructure, Power};
use crate::effects::command::Act::Nothing;
use crate::effects::command::Role::{Names, Selects, Statements, Writes};
use crate::effects::command::{
    Case, Choice, Context, Program, code, deploys, dry_run, harmless, pass, program, reveals, risks, stop, subcommand,
    switch, then, value,
};
use crate::effects::models::{credentials, databases, objects, remote};

const GOOGLE: Context = Context {
    variables: "CLOUDSDK_CORE_PROJECT CLOUDSDK_ACTIVE_CONFIG_NAME",
    file: Some(Choice { path: "~/.config/gcloud/active_config", label: "", moved_by: "" }),
};
const AZURE: Context = Context {
    variables: "AZURE_SUBSCRIPTION_ID",
    file: Some(Choice { path: "~/.azure/clouds.config", label: "subscription =", moved_by: "" }),
};
const EVERYONE: &str = "{0.0.0.0/0,::/0,Internet,[*]}";

const AWS_CASES: &[Case] = &[
    harmless("** help"),
    risks("s3 {rm,rb}", Cloud).options(objects::COPY),
    code("s3 {cp,sync}", objects::copy).options(objects::COPY),
    code("s3 mv", objects::rename).options(objects::COPY),
    risks("s3api delete-public-access-block", Exposure),
    code("s3api put-{bucket-acl,object-acl,bucket-policy,public-access-block}", objects::grant),
    harmless("* delete-{message*,tags,alarms,change-set}"),
    risks(
        "* {delete-*,batch-delete-*,terminate-*,purge-*,deregister-image,\
            schedule-key-deletion,close-account,release-address}",
        Cloud,
    ),
    risks("iam attach-*-policy", Access).when(&[value("--policy-arn").is("*AdministratorAccess")]),
    risks("ec2 authorize-security-group-ingress", Access).when(&[value("--cidr").is(EVERYONE)]),
    risks("cloudtrail stop-logging", Access),
    risks("{ec2,rds} {stop,reboot}-{instances,db-instance,db-cluster}", Power),
    code("{rds-data,redshift-data,athena} {execute-statement,start-query-execution}", databases::client)
        .options(&[value("--command --sql --query-string").that(Statements)]),
    code("ecs execute-command", remote::through_cloud).options(remote::COMMAND),
    reveals("secretsmanager {get-secret-value,batch-get-secret-value}"),
    reveals("ssm get-parameter*").when(&[switch("--with-decryption")]),
    reveals(
        "{sts,ecr,ecr-public,codeartifact,eks,rds,iam} {get-session-token,assume-role,\
            get-login-password,get-authorization-token,get-token,\
            generate-db-auth-token,create-access-key}",
    ),
    reveals("configure export-credentials"),
    code("configure get", credentials::print_if_named),
    deploys(
        "{lambda,ecs,cloudformation,elasticbeanstalk,deploy,apigateway,amplify,apprunner,\
            rds} {update-*,deploy,create-deployment,execute-change-set,\
            start-deployment,start-job,modify-*,restore-*}",
    ),
];

const BUCKET_CASES: &[Case] = &[
    risks("{rm,rb}", Cloud).options(objects::COPY),
    risks("** delete", Cloud),
    code("{cp,rsync}", objects::copy).options(objects::COPY),
    code("mv", objects::rename).options(objects::COPY),
    code("** {iam,acl,defacl,add-iam-policy-binding,update}", objects::grant),
];
const BUCKETS: Program = subcommand().options(&[dry_run("--dry-run")]).cases(BUCKET_CASES).does(Nothing);

const GCLOUD_CASES: &[Case] = &[
    reveals("auth ** print-{access,identity,refresh}-token"),
    reveals("secrets versions access").options(&[value("--out-file").that(Writes)]),
    harmless("{help,config,auth,components,topic}"),
    then("storage", &BUCKETS),
    code("compute ssh", remote::through_cloud).options(remote::COMMAND),
    risks("sql backups restore", Cloud),
    risks("** {delete,destroy,bulk-delete}", Cloud),
    risks("{compute,sql} instances {stop,reset,restart}", Power),
    risks("** add-iam-policy-binding", Access).when(&[value("--role").is("roles/{owner,editor}")]),
    code("** add-iam-policy-binding", objects::grant),
    deploys("** {deploy,update-traffic,set-traffic,replace,promote}"),
];

const AZURE_CASES: &[Case] = &[
    risks("** {delete,delete-batch,purge}", Cloud),
    risks("storage remove", Cloud),
    reveals("keyvault secret show"),
    reveals("account get-access-token"),
    reveals("** {keys,credential} {list,show}"),
    reveals("** show-connection-string"),
    risks("storage container {create,set-permission}", Exposure)
        .when(&[value("--public-access").is("{blob,container}")]),
    risks("role assignment create", Access).when(&[value("--role").is("Owner")]),
    risks("vm {stop,deallocate,restart}", Power),
    harmless("** login").options(&[value("-p --password").that(PASSWORD)]),
    harmless("deployment * {what-if,validate,list,show}"),
    risks("deployment * create", Infrastructure).when(&[value("--mode").is("{C,c}omplete")]),
    deploys("deployment * create"),
    deploys("** {deploy,up,swap,config-zip}"),
];

const COPIES: &[Case] = &[
    risks("{delete,deletefile,purge,del,rm,rb,remove,cleanup}", Cloud),
    code("{copy,copyto,put,cp,mirror}", objects::copy).options(objects::COPY),
    code("{move,moveto,mv}", objects::rename).options(objects::COPY),
    risks("{anonymous,policy} set {public,download,upload}", Exposure),
    risks("setacl", Exposure).when(&[switch("-P --acl-public")]),
];

pub const PROGRAMS: &[Program] = &[
    program("aws")
        .options(&[
            value("--profile --region --endpoint-url").that(Selects),
            value("--output --query"),
            dry_run("--dryrun --dry-run --generate-cli-skeleton"),
        ])
        .cases(AWS_CASES)
        .does(Nothing)
        .against(&AWS)
        .examples(&[
            stop("data.cloud", "s3 sync --delete docs s3://assets"),
            stop("network.publish", "s3 cp README.md s3://assets --acl public-read"),
            stop("secrets.print", "secretsmanager get-secret-value --secret-id db"),
            stop("deploy.production", "ecs update-service --cluster prod --service api"),
            pass("--endpoint-url http://localhost:4566 s3 rb s3://assets"),
            pass("@ ecr get-login-password | docker login --password-stdin example.com"),
        ]),
    program("gcloud")
        .options(&[
            value("--project --configuration").that(Selects),
            value("--format --filter --zone --region"),
            switch("-q --quiet"),
            DRY,
        ])
        .cases(GCLOUD_CASES)
        .does(Nothing)
        .against(&GOOGLE)
        .examples(&[
            stop("data.cloud", "sql instances delete main"),
            stop("secrets.print", "auth print-access-token"),
            stop("deploy.production", "run deploy api --project shop-prod"),
            pass("run services list --project shop-prod"),
        ]),
    program("gsutil")
        .options(&[switch("-m -q")])
        .cases(&[harmless("rsync").when(&[switch("-n")]), then("", &BUCKETS)])
        .against(&GOOGLE)
        .examples(&[
            stop("data.cloud", "-m rm -r gs://assets"),
            stop("network.publish", "iam ch allUsers:objectViewer gs://assets"),
            pass("rsync -n -d docs gs://assets"),
        ]),
    program("bq")
        .options(&[value("--project_id").that(Selects), dry_run("--dry_run")])
        .cases(&[
            risks("{rm,truncate}", Cloud),
            code("query", databases::operands),
            risks("load", Database).when(&[switch("--replace")]),
        ])
        .does(Nothing)
        .against(&GOOGLE)
        .examples(&[
            stop("data.cloud", "rm -r -f shop"),
            stop("data.database", "query 'DROP TABLE shop.orders'"),
            pass("query --dry_run 'DROP TABLE shop.orders'"),
        ]),
    program("az")
        .options(&[
            value("--subscription").that(Selects),
            value("-n --name -g --resource-group").that(Names),
            value("--query -o --output"),
            dry_run("--dryrun --dry-run --what-if"),
        ])
        .cases(AZURE_CASES)
        .does(Nothing)
        .against(&AZURE)
        .examples(&[
            stop("data.cloud", "group delete -n shop"),
            stop("secrets.print", "keyvault secret show --name db"),
            pass("group delete -n shop-test"),
        ]),
    program("rclone")
        .options(&[dry_run("-n --dry-run")])
        .cases(&[
            code("sync", objects::mirror).options(objects::COPY),
            risks("link", Exposure),
            reveals("config {show,dump}"),
            then("", &subcommand().cases(COPIES).does(Nothing)),
        ])
        .examples(&[
            stop("data.cloud", "sync docs drive:docs"),
            stop("files.unsaved", "sync drive:docs drafts"),
            pass("copy docs drive:docs"),
        ]),
    program("s3cmd s5cmd mc azcopy b2")
        .options(&[dry_run("--dry-run --fake")])
        .cases(&[code("sync", objects::copy).options(objects::COPY), then("", &subcommand().cases(COPIES))])
        .examples(&[stop("data.cloud", "rm --recursive s3://assets"), pass("ls s3://assets")]),
    program("doctl hcloud linode-cli scw vultr-cli oci ibmcloud openstack aliyun civo exo")
        .options(&[value("--context").that(Selects), DRY])
        .cases(&[
            harmless("{help,config,context,auth}"),
            risks("** {destroy,delete,terminate,rm,remove,rebuild,bulk-delete,*-delete}", Cloud),
            risks("** {shutdown,poweroff,power-off,reboot}", Power),
        ])
        .options(&[value("-t --access-token").that(PASSWORD)])
        .examples(&[stop("data.cloud", "server delete 7"), pass("server list")]),
];
