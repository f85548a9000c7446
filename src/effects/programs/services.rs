//! Clients of clouds, clusters, infrastructure tools and code hosts.

use super::Act::{Code, Edits, Nothing, Risks, Then};
use super::context::{AWS, AZURE, GOOGLE, KUBERNETES, TERRAFORM};
use super::network::{prune, send, upload};
use super::wrappers::run_command;
use super::{Args, Program, flags, program, risk, single_dash};
use crate::effects::Hazard::{Cloud, Cluster, Database, ForcePush, Infrastructure, Publish, RemoteDelete};
use crate::effects::machine::{Host, Machine};
use crate::effects::{Extent, Verb};

pub const PROGRAMS: &[Program] = &[
    program(
        "gh glab",
        flags(
            "-R= --repo= -X= --method= -f= -F= --field= --raw-field= -H= -q= --jq= -t= --title= -b= --body= \
            --body-file= --input= --notes-file= -n= --notes= -d --json= --env-file=",
        ),
        &[
            ("{repo,release} delete", Risks(RemoteDelete)),
            ("api ** *{/git/refs/,/branches/,/releases/}* {-X,--method}={DELETE,delete}", Risks(RemoteDelete)),
            ("api {repos,/repos}/* {-X,--method}={DELETE,delete}", Code(delete_repository)),
            ("api */git/refs/* {-f,-F}=force=true", Risks(ForcePush)),
            ("repo sync --force", Risks(ForcePush)),
            ("{secret,variable}", Nothing),
            ("auth", Nothing),
            ("{gist,release} {create,upload}", Code(upload_files)),
            ("repo clone", Nothing),
            ("", Code(post)),
        ],
    ),
    program(
        "kubectl oc k",
        flags(
            "-n= --namespace= --context= --kubeconfig= --cluster= -l= --selector= -f= --filename= -k= -o= \
            --output= -c= --container= --image= --all -A -i -t",
        ),
        &[
            ("{exec,run,debug}", Code(in_pod)),
            ("--dry-run", Nothing),
            ("delete {--all,-A,--all-namespaces}", Risks(Cluster)),
            // A controller makes these again, and they hold no data of their own.
            ("delete {pod,pods,po,job,jobs,pod/*,pods/*,job/*}", Nothing),
            ("{delete,drain}", Risks(Cluster)),
            ("replace --force", Risks(Cluster)),
            ("apply --prune", Risks(Cluster)),
        ],
    )
    .against(&KUBERNETES),
    program(
        "helm helmfile",
        flags("-n= --namespace= --kube-context= --kubeconfig= -f="),
        &[("--dry-run", Nothing), ("{uninstall,delete,del,un,destroy}", Risks(Cluster)), ("push", Risks(Publish))],
    )
    .against(&KUBERNETES),
    program(
        "eksctl kops argocd flux velero",
        flags(""),
        &[("--dry-run", Nothing), ("** {delete,uninstall}", Risks(Cluster))],
    )
    .against(&KUBERNETES),
    program(
        "terraform tofu terragrunt",
        single_dash("-chdir= -var= -var-file= -target= -out="),
        &[
            ("-h", Nothing),
            ("{plan,show,output,validate,init}", Nothing),
            ("state rm -dry-run", Nothing),
            ("{destroy,destroy-all,force-unlock}", Risks(Infrastructure)),
            ("{run-all,run} destroy", Risks(Infrastructure)),
            ("** apply {-destroy,-auto-approve,-replace}", Risks(Infrastructure)),
            ("state {rm,push}", Risks(Infrastructure)),
            ("workspace delete", Risks(Infrastructure)),
            ("fmt -check", Nothing),
            ("fmt", Edits("tf tfvars")),
        ],
    )
    .running_in("-chdir")
    .against(&TERRAFORM),
    program(
        "pulumi",
        flags("-s= --stack= -C= --cwd="),
        &[
            ("--preview-only", Nothing),
            ("{destroy,down,dn}", Risks(Infrastructure)),
            ("{stack,state} {rm,delete}", Risks(Infrastructure)),
        ],
    ),
    program(
        "cdk cdktf aws-cdk sam serverless sls sst \
        vagrant azd amplify copilot-cli",
        flags(""),
        &[("{destroy,delete,remove,down}", Risks(Infrastructure))],
    )
    .against(&AWS),
    program(
        "aws",
        flags("--profile= --region= --endpoint-url= --output= --query= --exclude= --include="),
        &[
            ("{--dryrun,--dry-run,--generate-cli-skeleton}", Nothing),
            ("** help", Nothing),
            ("s3 {rm,rb}", Risks(Cloud)),
            ("s3 {cp,mv,sync}", Code(copy_objects)),
            ("* {delete-message*,delete-tags,delete-alarms,delete-change-set}", Nothing),
            (
                "* \
            {delete-*,batch-delete-*,terminate-*,purge-*,deregister-image,schedule-key-deletion,close-account}",
                Risks(Cloud),
            ),
        ],
    )
    .against(&AWS),
    program(
        "gcloud gsutil bq",
        flags(
            "--project= --configuration= --format= --filter= \
        --zone= --region= -m -q --quiet",
        ),
        &[
            ("{help,config,auth,components,topic}", Nothing),
            ("{--dry-run,-n,--dry_run}", Nothing),
            ("storage", Then(&OBJECTS)),
            (
                "query",
                Code(|machine, args| args.operands().iter().for_each(|sql| super::query(machine, sql, "BigQuery"))),
            ),
            ("sql backups restore", Risks(Cloud)),
            ("** {delete,destroy,bulk-delete}", Risks(Cloud)),
            ("", Then(&OBJECTS)),
        ],
    )
    .against(&GOOGLE),
    program(
        "az",
        flags("--subscription= -n= --name= -g= --resource-group= --query= -o="),
        &[("{-h,--dryrun,--dry-run,--what-if}", Nothing), ("** {delete,delete-batch,purge}", Risks(Cloud))],
    )
    .against(&AZURE),
    program(
        "rclone s3cmd s5cmd mc",
        flags(""),
        &[
            ("{-n,--dry-run}", Nothing),
            ("{delete,deletefile,purge,del,rm,rb,sync}", Risks(Cloud)),
            ("{copy,copyto,put,cp}", Code(copy_objects)),
        ],
    ),
    program(
        "fly flyctl heroku vercel netlify railway doctl hcloud linode-cli scw vultr-cli oci render turso \
         neonctl neon pscale firebase wrangler kamal dokku",
        flags("-a= --app= --project= --command= --file="),
        &[
            ("{-h,--dry-run}", Nothing),
            ("env pull", Code(pull_environment)),
            ("{help,env,config,secret,secrets,alias,logs,run,ssh}", Nothing),
            (
                "d1 execute --remote",
                Code(|machine, args| args.values("--command").for_each(|sql| super::query(machine, sql, "D1"))),
            ),
            (
                "db shell *",
                Code(|machine, args| args.operands().iter().for_each(|sql| super::query(machine, sql, args.program))),
            ),
            ("{pg:reset,redis:flush,firestore:delete,database:remove}", Risks(Database)),
            ("** {destroy,delete,terminate,*:destroy,*:delete}", Risks(Cloud)),
            ("{rm,remove,down}", Risks(Cloud)),
            ("* {rm,remove}", Risks(Cloud)),
        ],
    ),
];

const OBJECTS: Program = program(
    "",
    flags("-m"),
    &[("{rm,rb}", Risks(Cloud)), ("** delete", Risks(Cloud)), ("{cp,mv,rsync}", Code(copy_objects))],
);

/// Whatever a code host's client is given as text or as a body ends up on the host.
fn post(machine: &mut Machine, args: &Args) {
    send(machine, args.words.iter().chain(&machine.input()));
    for value in args.values("--body-file --notes-file --input -F --field") {
        match value.split_once('=') {
            Some((_, field)) => field.strip_prefix('@').into_iter().for_each(|file| upload(machine, &value.with(file))),
            None => upload(machine, value),
        }
    }
}

fn delete_repository(machine: &mut Machine, args: &Args) {
    if args
        .words
        .iter()
        .any(|word| word.trim_matches('/').strip_prefix("repos/").is_some_and(|name| name.matches('/').count() == 1))
    {
        risk(machine, args, RemoteDelete);
    }
}

fn in_pod(machine: &mut Machine, args: &Args) {
    let (before, after) = args.around_separator();
    let Some(pod) = before.first() else { return };
    let name = format!("{}{}", pod.shown(), super::context::describe(machine, args));
    let host = Host { name, mounts: Vec::new(), is_throwaway: args.has("--image") };
    machine.on_host(host, "/workdir".into(), |machine| run_command(machine, after.unwrap_or(&before[1..])));
}

/// Copying to or from a bucket.
fn copy_objects(machine: &mut Machine, args: &Args) {
    let [source, .., target] = args.operands() else { return };
    let prunes = args.has("--delete -d --delete-unmatched-destination-objects");
    if target.contains(':') {
        if !source.contains(':') {
            upload(machine, source);
        }
        if !source.contains(':') && args.words.iter().any(|word| &**word == "mv") {
            machine.change(source, Verb::MoveAway, Extent::Tree);
        }
        if prunes {
            risk(machine, args, Cloud);
        }
    } else if prunes {
        prune(machine, source, target, &[]);
    } else if !machine.is_directory(target) && &**target != "-" {
        machine.change(target, Verb::Overwrite, Extent::Itself);
    }
}

fn upload_files(machine: &mut Machine, args: &Args) {
    args.operands().iter().for_each(|file| upload(machine, file));
    post(machine, args);
}

fn pull_environment(machine: &mut Machine, args: &Args) {
    args.operands().iter().take(1).for_each(|file| machine.change(file, Verb::Overwrite, Extent::Itself));
}
