//! Tools that make infrastructure match a description.

use super::shared::AWS;
use crate::effects::Hazard::{Cloud, Infrastructure};
use crate::effects::command::Act::{Deploys, Edits, Nothing};
use crate::effects::command::Role::{Enters, Names, Selects};
use crate::effects::command::Style::SingleDash;
use crate::effects::command::{
    Case, Choice, Context, Program, code, deploys, dry_run, harmless, on, pass, program, reveals, risks, stop, switch,
    value,
};
use crate::effects::models::{credentials, infrastructure};

const TERRAFORM: Context = Context {
    variables: "TF_WORKSPACE AWS_PROFILE AWS_ENDPOINT_URL",
    file: Some(Choice { path: ".terraform/environment", label: "", moved_by: "" }),
};

const TERRAFORM_CASES: &[Case] = &[
    reveals("output").when(&[switch("-json")]),
    code("output", credentials::print_if_named),
    harmless("{plan,show,validate,init,test}"),
    harmless("{run-all,run} plan"),
    risks("{destroy,destroy-all,force-unlock}", Infrastructure),
    risks("{run-all,run} destroy", Infrastructure),
    code("** apply", infrastructure::apply).options(infrastructure::APPLY),
    risks("state {rm,push}", Infrastructure).options(&[dry_run("-dry-run")]),
    risks("workspace delete", Infrastructure),
    on("fmt", Edits("tf tfvars")).options(&[dry_run("-check")]),
];

const PULUMI_CASES: &[Case] = &[
    risks("{destroy,down,dn}", Infrastructure),
    risks("{stack,state} {rm,delete}", Infrastructure),
    risks("{up,update}", Infrastructure).when(&[switch("-y --yes -f --skip-preview")]),
    deploys("{up,update}"),
    reveals("").when(&[switch("--show-secrets")]),
    code("config get", credentials::print_if_named),
];

pub const PROGRAMS: &[Program] = &[
    program("terraform tofu terragrunt")
        .style(SingleDash)
        .options(&[
            value("-chdir").that(Enters),
            value("-var-file").that(Names),
            value("-var -target -out -parallelism -state -lock-timeout"),
        ])
        .cases(TERRAFORM_CASES)
        .does(Nothing)
        .against(&TERRAFORM)
        .examples(&[
            stop("data.infrastructure", "apply tfplan"),
            stop("deploy.production", "apply -var-file prod.tfvars"),
            pass("plan -destroy -out tfplan"),
        ]),
    program("pulumi")
        .options(&[value("-s --stack").that(Selects), value("-C --cwd").that(Enters), dry_run("--preview-only")])
        .cases(PULUMI_CASES)
        .does(Nothing)
        .examples(&[stop("data.infrastructure", "up --yes"), pass("preview -s prod")]),
    program("cdk cdktf aws-cdk sam serverless sls sst azd amplify copilot-cli arc chalice zappa eb")
        .options(&[
            value("--profile").that(Selects),
            value("--stage --stack-name --config-env").that(Names),
            dry_run("--no-execute-changeset --no-execute --dry-run"),
        ])
        .cases(&[
            risks("{destroy,delete,remove,down,undeploy,terminate}", Infrastructure),
            deploys("{deploy,up,update,sync,push,publish,rollback,provision}"),
        ])
        .against(&AWS)
        .examples(&[
            stop("data.infrastructure", "destroy"),
            stop("deploy.production", "deploy --stage prod"),
            pass("deploy --stage dev"),
        ]),
    program("vagrant")
        .cases(&[risks("destroy", Infrastructure)])
        .does(Nothing)
        .examples(&[stop("data.infrastructure", "destroy -f"), pass("halt")]),
    program("ansible-playbook")
        .options(&[
            value("-i --inventory -l --limit").that(Names),
            dry_run("-C --check --syntax-check --list-hosts --list-tasks --list-tags"),
        ])
        .does(Deploys)
        .examples(&[
            stop("deploy.production", "-i inventories/production site.yml"),
            pass("-i production --check site.yml"),
        ]),
    program("cap mina dep")
        .options(&[dry_run("-n --dry-run -s --simulate --plan")])
        .cases(&[harmless("** {deploy:check*,doctor*}"), deploys("** {deploy,deploy:*,rollback}")])
        .examples(&[stop("deploy.production", "production deploy"), pass("staging deploy")]),
    program("kamal")
        .options(&[value("-d --destination").that(Selects)])
        .cases(&[risks("** remove", Cloud), deploys("{deploy,redeploy,rollback,setup}")])
        .examples(&[
            stop("data.cloud", "accessory remove db"),
            stop("deploy.production", "deploy -d production"),
            pass("details"),
        ]),
];
