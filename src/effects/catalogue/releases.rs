//! Publishing to registries and app stores.

use super::shared::{PASSWORD, PUBLISH};
use crate::effects::Hazard::{Cloud, Deploy, Publish};
use crate::effects::command::Act::{Edits, Nothing, Risks};
use crate::effects::command::Example;
use crate::effects::command::Role::Names;
use crate::effects::command::{
    Opt, Program, deploys, dry_run, harmless, on, pass, program, risks, stop, switch, then, value,
};

const PUBLISHES: &[Example] = &[stop("packages.publish", "publish"), pass("publish --dry-run")];
const UPLOADS: &[Example] = &[stop("packages.publish", "upload a.tgz"), pass("check a.tgz")];
const RELEASES: &[Example] = &[stop("packages.publish", ""), pass("--dry-run")];
/// The tracks of an app store that only testers get.
const TESTERS: Opt = value("--track").is("{internal,alpha,beta}");

pub const PROGRAMS: &[Program] = &[
    program("twine")
        .options(&[value("-r --repository --repository-url").that(Names), value("-p --password").that(PASSWORD)])
        .cases(&[risks("upload", Publish)])
        .examples(UPLOADS),
    program("cabal stack").cases(&[then("upload", &PUBLISH)]).examples(UPLOADS),
    program("gem")
        .options(&[value("--host").that(Names)])
        .cases(&[risks("{push,yank}", Publish)])
        .does(Nothing)
        .examples(&[stop("packages.publish", "push a.gem"), pass("build a.gemspec")]),
    program("nuget")
        .cases(&[
            risks("{push,delete}", Publish).options(&[value("-k").that(PASSWORD), value("-s -Source").that(Names)])
        ])
        .examples(&[stop("packages.publish", "push a.nupkg"), pass("restore")]),
    program("changeset jsr wasm-pack").cases(&[then("publish", &PUBLISH)]).examples(PUBLISHES),
    program("vsce ovsx")
        .cases(&[then("{publish,unpublish}", &PUBLISH)])
        .examples(&[stop("packages.publish", "publish"), pass("package")]),
    program("dart flutter")
        .cases(&[risks("pub publish", Publish).options(&[dry_run("-n --dry-run")]), on("format", Edits("dart"))])
        .does(Nothing)
        .examples(&[stop("packages.publish", "pub publish -f"), pass("pub publish -n")]),
    program("semantic-release release-it").options(&[dry_run("-d --dry-run")]).does(Risks(Publish)).examples(RELEASES),
    program("np").options(&[dry_run("--preview --dry-run --no-publish")]).does(Risks(Publish)).examples(RELEASES),
    program("goreleaser")
        .options(&[dry_run("--snapshot --skip-publish")])
        .cases(&[harmless("").when(&[value("--skip").is("*publish*")]), risks("release", Publish)])
        .examples(&[stop("packages.publish", "release --skip validate"), pass("release --skip publish")]),
    program("pod")
        .cases(&[risks("trunk {push,delete}", Publish)])
        .does(Nothing)
        .examples(&[stop("packages.publish", "trunk push"), pass("install")]),
    program("skopeo crane oras regctl")
        .options(&[value("-p --password").that(PASSWORD)])
        .cases(&[risks("{delete,push}", Publish), harmless("login")])
        .examples(&[stop("packages.publish", "delete registry.example.com/app:1"), pass("inspect app")]),
    program("fastlane")
        .cases(&[
            harmless("** {supply,upload_to_play_store}").when(&[TESTERS]),
            harmless(
                "** {download_metadata,download_screenshots,init,validate_only:true,track:internal,\
            track:beta,track:alpha}",
            ),
            harmless("").when(&[switch("--validate_only --verify_only")]),
            risks(
                "** {deliver,supply,appstore,app_store,upload_to_app_store,upload_to_play_store,\
            release,production}",
                Deploy,
            ),
            risks("match nuke", Cloud),
        ])
        .examples(&[
            stop("deploy.production", "ios release"),
            stop("data.cloud", "match nuke distribution"),
            pass("supply --track internal"),
            pass("ios test"),
        ]),
    program("eas eas-cli")
        .options(&[value("-e --profile --branch --channel").that(Names), value("-p --platform")])
        .cases(&[
            risks("submit", Deploy),
            risks("build", Deploy).when(&[switch("-s --auto-submit")]),
            deploys("{update,update:republish,update:rollback,update:roll-back-to-embedded,deploy,channel:edit}"),
            harmless("build"),
        ])
        .examples(&[
            stop("deploy.production", "submit -p ios"),
            stop("deploy.production", "update --branch production"),
            pass("build --profile production"),
        ]),
    program("altool")
        .options(&[value("-p --password").that(PASSWORD)])
        .cases(&[risks("", Deploy).when(&[switch("--upload-app --upload-package")])])
        .examples(&[stop("deploy.production", "--upload-app -f a.ipa"), pass("--validate-app -f a.ipa")]),
    program("appcenter code-push")
        .options(&[value("-d --deployment-name").that(Names)])
        .cases(&[deploys("** {release*,promote,rollback}")])
        .examples(&[stop("deploy.production", "release-react -d Production"), pass("release-react -d Staging")]),
    program("shorebird")
        .options(&[dry_run("-n --dry-run")])
        .cases(&[harmless("patch").when(&[value("--track").is("{staging,beta}")]), risks("patch", Deploy)])
        .examples(&[stop("deploy.production", "patch android"), pass("patch android --track staging")]),
    program("simctl avdmanager").does(Nothing).examples(&[pass("erase all -f")]),
];
