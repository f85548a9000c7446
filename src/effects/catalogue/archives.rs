//! Archivers and compressors.

use super::shared::PASSWORD;
use crate::effects::command::Style::Gnu;
use crate::effects::command::{Program, attached, dry_run, pass, program, stop};
use crate::effects::models::archives;

pub const PROGRAMS: &[Program] = &[
    program("tar gtar bsdtar").style(Gnu).options(archives::TAR).code(archives::tar).examples(&[
        stop("files.unsaved", "czf notes.txt src"),
        stop("git.discard", "git archive HEAD | @ -x"),
        pass("czf new.tgz src"),
    ]),
    program("zip")
        .options(archives::ZIP)
        .code(archives::zip)
        .examples(&[stop("secrets.read", "- .env"), pass("-r new.zip src")]),
    program("unzip")
        .options(archives::UNZIP)
        .options(&[dry_run("-l -t -p -v -Z")])
        .code(archives::unzip)
        .examples(&[stop("files.unsaved", "-o a.zip notes.txt"), pass("-n a.zip notes.txt")]),
    program("gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd")
        .style(Gnu)
        .options(archives::COMPRESS)
        .options(&[dry_run("-l --list -t --test")])
        .code(archives::compress)
        .examples(&[stop("secrets.read", "-c .env"), pass("notes.txt")]),
    program("7z 7za").options(&[attached("-p").that(PASSWORD)]).examples(&[pass("a -psecret new.7z src")]),
];
