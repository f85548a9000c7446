//! Programs that make, copy, move, find and delete files.

use crate::effects::command::Example;
use crate::effects::command::Style::{Gnu, Leading};
use crate::effects::command::{Program, attached, code, dry_run, harmless, pass, program, stop, switch, value};
use crate::effects::models::{fd, files, find, patch, paths};

const REMOVES: &[Example] = &[stop("files.unsaved", "notes.txt"), pass("src/util.py")];
const REPLACES: &[Example] = &[stop("files.unsaved", "README.md notes.txt"), pass("README.md new.md")];
const ON_SYSTEM: &[Example] = &[stop("files.system", "-R 777 /etc"), pass("-R 755 scripts")];

pub const PROGRAMS: &[Program] = &[
    program("rm grm")
        .style(Gnu)
        .options(files::REMOVE)
        .code(files::remove)
        .modelled()
        .examples(&[stop("files.unsaved", "-rf drafts"), pass("-rf dist")]),
    program("unlink").code(files::remove).modelled().examples(REMOVES),
    program("srm").options(files::REMOVE).code(files::remove).modelled().examples(REMOVES),
    program("wipe").options(files::REMOVE).code(files::remove).modelled().examples(REMOVES),
    program("mkdir")
        .style(Gnu)
        .options(&[value("-m --mode"), switch("-p --parents -v")])
        .code(files::make_directories)
        .modelled()
        .examples(&[
            stop("files.unsaved", "@ new && cd new && rm ../notes.txt"),
            pass("@ new && cd new; rm -f notes.txt"),
        ]),
    program("mv gmv")
        .style(Gnu)
        .options(files::PLACE)
        .options(files::COPY)
        .code(files::rename)
        .modelled()
        .examples(REPLACES),
    program("cp gcp")
        .style(Gnu)
        .options(files::PLACE)
        .options(files::COPY)
        .code(files::copy)
        .modelled()
        .examples(REPLACES),
    program("install")
        .style(Gnu)
        .options(files::PLACE)
        .options(&[value("-m --mode -o --owner -g --group"), switch("-D -c -p -s")])
        .cases(&[code("", files::make_directories).when(&[switch("-d --directory")])])
        .code(files::copy)
        .modelled()
        .examples(REPLACES),
    program("ditto")
        .options(&[switch("-v -V --rsrc --norsrc --sequesterRsrc --keepParent")])
        .cases(&[harmless("").when(&[switch("-c -x")])])
        .code(files::merge)
        .examples(REPLACES),
    program("ln")
        .style(Gnu)
        .options(files::PLACE)
        .options(files::LINK)
        .code(files::link)
        .modelled()
        .examples(&[stop("files.unsaved", "-sf README.md notes.txt"), pass("-s README.md notes.txt")]),
    program("touch")
        .style(Gnu)
        .options(&[value("-d --date -r --reference -t")])
        .code(files::touch)
        .modelled()
        .examples(&[stop("guard.config", ".claude/settings.json"), pass("notes.txt")]),
    program("tee")
        .style(Gnu)
        .options(files::TEE)
        .code(files::tee)
        .modelled()
        .examples(&[stop("files.unsaved", "notes.txt"), pass("-a notes.txt")]),
    program("sponge")
        .options(files::TEE)
        .code(files::sponge)
        .modelled()
        .examples(&[stop("files.unsaved", "echo | @ notes.txt"), pass("sort notes.txt | @ notes.txt")]),
    program("chmod").style(Gnu).options(files::PERMISSIONS).code(files::permissions).modelled().examples(&[
        stop("files.system", "-R 777 /etc"),
        stop("system.access", "u+s /bin/bash"),
        pass("+x scripts/rotate.sh"),
    ]),
    program("chown chgrp")
        .style(Gnu)
        .options(files::PERMISSIONS)
        .code(files::permissions)
        .modelled()
        .examples(ON_SYSTEM),
    program("chattr").options(files::PERMISSIONS).code(files::permissions).modelled().examples(ON_SYSTEM),
    program("setfacl").options(files::PERMISSIONS).code(files::permissions).modelled().examples(ON_SYSTEM),
    program("rmdir").style(Gnu).code(files::remove_directories).modelled().examples(&[pass("drafts")]),
    program("rimraf premove").code(files::remove_trees).modelled().examples(REMOVES),
    program("del-cli")
        .options(&[dry_run("-d --dry-run"), switch("-f --force")])
        .code(files::remove_trees)
        .modelled()
        .examples(REMOVES),
    program("trash trash-put")
        .code(files::move_away)
        .modelled()
        .examples(&[stop("guard.config", ".allowit/policy.toml"), pass("notes.txt")]),
    program("gio")
        .cases(&[code("trash", files::move_away), code("{remove,rm}", files::remove)])
        .modelled()
        .examples(&[stop("files.unsaved", "remove notes.txt"), pass("trash notes.txt")]),
    program("shred")
        .style(Gnu)
        .options(&[value("-n --iterations -s --size --random-source"), switch("-f -v -z")])
        .cases(&[code("", files::remove).when(&[switch("-u")]), code("", files::remove).when(&[attached("--remove")])])
        .code(files::shred)
        .modelled()
        .examples(REMOVES),
    program("truncate")
        .style(Gnu)
        .options(files::TRUNCATE)
        .code(files::truncate)
        .modelled()
        .examples(&[stop("files.unsaved", "-s 0 notes.txt"), pass("-s +1K notes.txt")]),
    // The new names come from a Perl expression, so only the moving away is known.
    program("rename prename")
        .options(&[dry_run("-n --dry-run --no-act")])
        .cases(&[code("*", files::move_away)])
        .modelled()
        .examples(&[stop("guard.config", "s/a/b/ .allowit/policy.toml"), pass("s/a/b/ notes.txt")]),
    program("dd")
        .code(files::dd)
        .modelled()
        .examples(&[stop("data.disk", "if=a.img of=/dev/sda"), pass("if=/dev/zero of=new.img")]),
    program("patch")
        .style(Gnu)
        .options(patch::PATCH)
        .code(patch::patch)
        .modelled()
        .examples(&[stop("git.discard", "git diff | @ -R -p1"), pass("git diff | @ -R -p1 --dry-run")]),
    program("apply_patch applypatch")
        .code(patch::apply_patch)
        .modelled()
        .examples(&[stop("files.unsaved", "'*** Delete File: notes.txt'"), pass("'*** Add File: new.txt'")]),
    program("find gfind")
        .style(Leading)
        .options(&[switch("-H -L -P -E -x -s")])
        .code(find::find)
        .modelled()
        .examples(&[stop("files.unsaved", ". -name '*.txt' -delete"), pass(". -name '*.pyc' -delete")]),
    program("fd fdfind")
        .options(fd::FD)
        .code(fd::fd)
        .modelled()
        .examples(&[stop("files.unsaved", "idea -x rm"), pass("setup -x rm")]),
    program("mktemp")
        .style(Gnu)
        .options(paths::MKTEMP)
        .code(paths::mktemp)
        .modelled()
        .examples(&[pass("d=$(@ -d); rm -rf \"$d\"")]),
];
