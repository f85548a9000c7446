//! Programs that format, partition or wipe storage, or that delete backups.

use super::shared::DRY;
use crate::effects::Hazard::Disk;
use crate::effects::command::Act::{Nothing, Risks};
use crate::effects::command::Example;
use crate::effects::command::Role::Selects;
use crate::effects::command::{Program, code, dry_run, pass, program, risks, stop, switch, value};
use crate::effects::models::disks;

const FORMATS: &[Example] = &[stop("data.disk", "/dev/sdb1"), pass("new.img")];

pub const PROGRAMS: &[Program] = &[
    program("mkfs mke2fs mkswap mkdosfs mkntfs newfs blkdiscard")
        .options(&[value("-t -L -b -O -E -U")])
        .code(disks::format)
        .examples(FORMATS),
    program("wipefs")
        .options(&[value("-t"), dry_run("-n --no-act")])
        .cases(&[
            code("", disks::format).when(&[switch("-a --all")]),
            code("", disks::format).when(&[value("-o --offset")]),
        ])
        .does(Nothing)
        .examples(&[stop("data.disk", "-a /dev/sdb"), pass("/dev/sdb")]),
    program("fdisk gdisk cfdisk sfdisk")
        .options(&[dry_run("-l --list -d --dump -J --json -n --no-act")])
        .code(disks::format)
        .examples(&[stop("data.disk", "/dev/sdb"), pass("-l /dev/sdb")]),
    program("sgdisk")
        .cases(&[
            code("", disks::format).when(&[switch("-Z -z --zap --zap-all -o --clear")]),
            code("", disks::format).when(&[value("-d --delete")]),
        ])
        .does(Nothing)
        .examples(&[stop("data.disk", "-Z /dev/sdb"), pass("-p /dev/sdb")]),
    program("parted")
        .cases(&[risks("/dev/* ** {mklabel,mktable,rm,resizepart}", Disk)])
        .does(Nothing)
        .examples(&[stop("data.disk", "-s /dev/sdb mklabel gpt"), pass("/dev/sdb print")]),
    program("badblocks")
        .cases(&[code("", disks::format).when(&[switch("-w")])])
        .does(Nothing)
        .examples(&[stop("data.disk", "-wsv /dev/sdb"), pass("-sv /dev/sdb")]),
    program("hdparm")
        .cases(&[risks("", Disk).when(&[value("--security-erase --security-erase-enhanced")])])
        .does(Nothing)
        .examples(&[stop("data.disk", "--security-erase p /dev/sdb"), pass("-I /dev/sdb")]),
    program("zfs zpool")
        .options(&[dry_run("-n")])
        .cases(&[risks("{destroy,rollback,labelclear}", Disk)])
        .does(Nothing)
        .examples(&[stop("data.disk", "destroy -r tank"), pass("destroy -nv tank")]),
    program("lvremove vgremove pvremove lvreduce pvcreate")
        .options(&[dry_run("-t --test")])
        .does(Risks(Disk))
        .examples(&[stop("data.disk", "-f /dev/vg/data"), pass("--test /dev/vg/data")]),
    program("btrfs")
        .cases(&[risks("{subvolume,subvol,sub} {delete,del}", Disk)])
        .does(Nothing)
        .examples(&[stop("data.disk", "subvolume delete /data"), pass("subvolume list /")]),
    program("cryptsetup")
        .cases(&[risks("{luksFormat,luksErase,erase,luksKillSlot,luksRemoveKey}", Disk)])
        .does(Nothing)
        .examples(&[stop("data.disk", "luksFormat /dev/sdb"), pass("luksDump /dev/sdb")]),
    program("mdadm")
        .cases(&[risks("", Disk).when(&[switch("--zero-superblock --create -C")])])
        .does(Nothing)
        .examples(&[stop("data.disk", "--zero-superblock /dev/sdb"), pass("--detail /dev/md0")]),
    program("nvme")
        .cases(&[risks("{format,sanitize,delete-ns}", Disk)])
        .does(Nothing)
        .examples(&[stop("data.disk", "format /dev/nvme0"), pass("list")]),
    program("diskutil")
        .cases(&[
            risks(
                "{erase*,zero[dD]isk,random[dD]isk,secure[eE]rase,reformat,partition[dD]isk,\
            split[pP]artition,merge[pP]artitions}",
                Disk,
            ),
            risks("{apfs,APFS,ap,cs,coreStorage,appleRAID,ar} {delete*,erase*}", Disk),
        ])
        .does(Nothing)
        .examples(&[stop("data.disk", "eraseDisk APFS Empty disk2"), pass("list")]),
    program("asr")
        .cases(&[risks("restore", Disk)])
        .examples(&[stop("data.disk", "restore --source a.dmg --target /Volumes/B --erase"), pass("imagescan")]),
    program("tmutil")
        .cases(&[risks(
            "{delete,deletelocalsnapshots,thinlocalsnapshots,deleteinprogress,removedestination,\
            disable}",
            Disk,
        )])
        .does(Nothing)
        .examples(&[stop("data.disk", "deletelocalsnapshots /"), pass("listbackups")]),
    program("restic rustic borg borgmatic kopia")
        .options(&[value("-r --repo").that(Selects), dry_run("-n --dry-run")])
        .cases(&[risks("** {forget,prune,delete,rdelete,repo-delete}", Disk)])
        .does(Nothing)
        .examples(&[stop("data.disk", "forget --keep-last 1"), pass("prune --dry-run")]),
    program("duplicity")
        .cases(&[risks("remove-*", Disk).when(&[switch("--force")])])
        .does(Nothing)
        .examples(&[stop("data.disk", "remove-older-than 1D --force s3://a"), pass("remove-older-than 1D s3://a")]),
    program("pgbackrest wal-g barman snapper")
        .options(&[DRY])
        .cases(&[risks("{delete,stanza-delete,expire,restore,undochange}", Disk)])
        .examples(&[stop("data.disk", "delete 7"), pass("list")]),
    program("timeshift tarsnap")
        .cases(&[risks("", Disk).when(&[switch("-d --delete --delete-all --nuke --restore")])])
        .does(Nothing)
        .examples(&[stop("data.disk", "--delete"), pass("--list")]),
];
