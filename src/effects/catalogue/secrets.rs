//! Programs that keep, make or print credentials.

use super::shared::{DRY, PASSWORD};
use crate::effects::Hazard::{Access, Cloud, Database, Disk, Power};
use crate::effects::command::Act::Nothing;
use crate::effects::command::Role::Writes;
use crate::effects::command::Style::{Leading, SingleDash};
use crate::effects::command::{
    Case, Program, code, deploys, dry_run, harmless, pass, program, reveals, risks, stop, subcommand, switch, then,
    value,
};
use crate::effects::models::{credentials, wrappers};

const LOADS: Program = subcommand().style(Leading).code(wrappers::with_secrets);

const VAULT_CASES: &[Case] = &[
    risks("{kv,secrets,auth} {destroy,disable}", Database),
    risks("kv metadata delete", Database),
    risks("operator seal", Power),
    risks("lease revoke", Access).when(&[switch("-prefix")]),
    reveals("kv get"),
    reveals("read {secret,kv}/*"),
    reveals("read */creds/*"),
    reveals("{print,create} token"),
    reveals("token create"),
];

const GPG_CASES: &[Case] = &[
    risks("", Disk).when(&[switch(
        "--delete-secret-keys --delete-secret-key --delete-secret-and-public-key --delete-secret-and-public-keys",
    )]),
    reveals("").when(&[switch("--export-secret-keys --export-secret-key --export-secret-subkeys")]),
];

pub const PROGRAMS: &[Program] = &[
    program("vault bao").style(SingleDash).cases(VAULT_CASES).examples(&[
        stop("secrets.print", "kv get secret/db"),
        stop("data.database", "secrets disable kv"),
        pass("kv list secret/"),
    ]),
    program("op")
        .options(&[value("-o --out-file").that(Writes)])
        .cases(&[
            then("run", &LOADS),
            reveals("{read,inject}"),
            reveals("item get").when(&[switch("--reveal --otp")]),
            reveals("item get").when(&[value("--fields --field --format")]),
            risks("{item,vault,document} {delete,rm,remove}", Cloud).options(&[dry_run("--archive")]),
        ])
        .does(Nothing)
        .examples(&[
            stop("secrets.print", "read op://shop/db/password"),
            pass("TOKEN=$(@ read op://shop/db/password) npm test"),
        ]),
    program("doppler infisical")
        .cases(&[
            then("run", &LOADS),
            harmless("secrets").when(&[switch("--only-names")]),
            risks("** delete", Cloud),
            deploys("secrets {set,upload}"),
            reveals("{secrets,export}"),
        ])
        .examples(&[stop("secrets.print", "secrets get API_KEY"), pass("run -- npm test")]),
    program("aws-vault chamber")
        .cases(&[reveals("{export,env,read}"), then("exec *", &LOADS)])
        .examples(&[stop("secrets.print", "export shop"), pass("exec shop -- npm test")]),
    program("bw bws rbw lpass")
        .cases(&[reveals("{get,show,export}"), reveals("{list,secret} {items,get,list}"), risks("{delete,rm}", Cloud)])
        .examples(&[stop("secrets.print", "get password db"), pass("sync")]),
    program("pass gopass")
        .cases(&[
            harmless("").when(&[switch("-c --clip")]),
            risks("{rm,remove,delete}", Disk),
            harmless("{ls,list,find,search,init,insert,add,edit,git,mv,cp,help,version,sync}"),
            reveals("*"),
        ])
        .does(Nothing)
        .examples(&[stop("secrets.print", "show db"), pass("ls")]),
    program("security")
        .cases(&[
            reveals("find-*-password").when(&[switch("-w -g")]),
            reveals("dump-keychain").when(&[switch("-d")]),
            risks("delete-keychain", Disk),
            risks("add-trusted-cert", Access),
        ])
        .does(Nothing)
        .examples(&[stop("secrets.print", "find-generic-password -s db -w"), pass("find-identity -v")]),
    program("secret-tool keyring")
        .cases(&[reveals("{lookup,get,search}")])
        .does(Nothing)
        .examples(&[stop("secrets.print", "lookup service db"), pass("store service db")]),
    program("sops")
        .options(&[value("--output").that(Writes)])
        .cases(&[
            harmless("").when(&[switch("-i --in-place")]),
            reveals("decrypt"),
            reveals("").when(&[switch("-d --decrypt")]),
        ])
        .does(Nothing)
        .examples(&[stop("secrets.print", "-d secrets.enc.yaml"), pass("-e a.yaml")]),
    program("ansible-vault")
        .cases(&[reveals("view")])
        .does(Nothing)
        .examples(&[stop("secrets.print", "view vault.yml"), pass("encrypt vault.yml")]),
    program("gpg")
        .options(&[value("-o --output").that(Writes), value("--passphrase").that(PASSWORD), DRY])
        .cases(GPG_CASES)
        .does(Nothing)
        .examples(&[
            stop("data.disk", "--batch --delete-secret-keys ABCD"),
            stop("secrets.print", "-a --export-secret-keys"),
            pass("--list-secret-keys"),
        ]),
    program("openssl")
        .style(SingleDash)
        .options(credentials::OPENSSL)
        .cases(&[code("{rsa,pkey,ec,pkcs8,base64}", credentials::show_key)])
        .does(Nothing)
        .examples(&[
            stop("files.unsaved", "rand -out notes.txt 8"),
            stop("secrets.read", "base64 -in .env"),
            pass("rand -hex 16"),
        ]),
    program("ssh-keygen")
        .options(credentials::KEYGEN)
        .cases(&[harmless("").when(&[switch("-l -y -F -R -e")])])
        .code(credentials::make_key)
        .examples(&[stop("files.unsaved", "yes | @ -f notes.txt"), pass("-t ed25519 -f new_key -N ''")]),
];
