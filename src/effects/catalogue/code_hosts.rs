//! The clients of code hosts, and version control other than git.

use super::shared::PASSWORD;
use crate::effects::Hazard::{Access, CodeHost, Exposure, ForcePush, RemoteDelete};
use crate::effects::Hazard::{Discard, DropReflog};
use crate::effects::command::Act::Nothing;
use crate::effects::command::Example;
use crate::effects::command::{
    Case, Program, code, dry_run, harmless, pass, program, reveals, risks, stop, switch, value,
};
use crate::effects::models::code_hosts;

const HOST_CASES: &[Case] = &[
    risks("{repo,release} delete", RemoteDelete),
    code("api", code_hosts::api).options(code_hosts::API).leaves_files(),
    risks("repo sync", ForcePush).when(&[switch("--force")]),
    risks("repo edit", CodeHost).when(&[value("--visibility").is("public")]),
    risks("repo create", Exposure).when(&[switch("--public"), switch("--push")]),
    risks("repo transfer", CodeHost),
    risks("pr merge", CodeHost).when(&[switch("--admin")]),
    risks("{issue,secret,variable,project,deploy-key,ruleset} {delete,remove}", CodeHost),
    risks("repo deploy-key add", Access).when(&[switch("-w --allow-write")]),
    harmless("{secret,variable} set").options(&[value("-b --body").that(PASSWORD)]),
    reveals("auth token"),
    reveals("auth status").when(&[switch("-t --show-token")]),
    harmless("{auth,secret,variable}"),
    harmless("repo clone"),
    code("{gist,snippet} create", code_hosts::upload).options(code_hosts::GIST),
    code("release {create,upload}", code_hosts::upload),
    code("workflow run", crate::effects::command::unlisted::judge_deploy),
    code(
        "{pr,mr,issue,run,ci,workflow,release,repo} {view,list,status,checks,diff,watch,comment,review,edit,rerun}",
        code_hosts::post,
    )
    .leaves_files(),
];
const HOST_EXAMPLES: &[Example] = &[
    stop("git.remote-delete", "api -X DELETE repos/a/b"),
    stop("git.host", "repo edit --visibility public"),
    stop("network.publish", "gist create --public notes.txt"),
    stop("secrets.print", "auth token"),
    stop("secrets.read", "pr create --body-file .env"),
    pass("pr merge 7 --squash --delete-branch"),
];

pub const PROGRAMS: &[Program] = &[
    program("gh").options(code_hosts::CLIENT).cases(HOST_CASES).code(code_hosts::post).examples(HOST_EXAMPLES),
    program("glab")
        .options(code_hosts::CLIENT)
        .cases(HOST_CASES)
        .code(code_hosts::post)
        .examples(&[stop("git.remote-delete", "repo delete a/b"), pass("mr list")]),
    program("hg sl")
        .options(&[dry_run("-n --dry-run -p --print")])
        .cases(&[
            risks("{purge,strip,rollback}", Discard),
            risks("revert", Discard).when(&[switch("-C --no-backup")]),
            risks("{update,up,checkout,co,goto}", Discard).when(&[switch("-C --clean")]),
            risks("push", ForcePush).when(&[switch("-f --force")]),
        ])
        .does(Nothing)
        .examples(&[stop("git.discard", "update --clean"), pass("purge --print")]),
    program("svn")
        .cases(&[
            risks("revert", Discard),
            risks("cleanup", Discard).when(&[switch("--remove-unversioned --remove-ignored")]),
            risks("{delete,del,rm,remove} {*://*,^/*}", RemoteDelete),
        ])
        .does(Nothing)
        .examples(&[stop("git.discard", "revert -R ."), stop("git.remote-delete", "rm ^/trunk -m x"), pass("status")]),
    program("p4")
        .options(&[value("-P").that(PASSWORD)])
        .cases(&[
            risks("obliterate", RemoteDelete).when(&[switch("-y")]),
            harmless("revert").when(&[switch("-a -k -n")]),
            risks("{revert,clean}", Discard).options(&[dry_run("-n")]),
        ])
        .does(Nothing)
        .examples(&[stop("git.remote-delete", "obliterate -y //depot/..."), pass("obliterate //depot/...")]),
    // Everything else that it does, its own `undo` takes back.
    program("jj")
        .cases(&[risks("{op,operation} abandon", DropReflog)])
        .does(Nothing)
        .examples(&[stop("git.drop-reflog", "op abandon ..@-"), pass("abandon")]),
];
