//! Programs that format, partition or wipe storage.

use super::Act::{Code, Nothing, Risks};
use super::{Args, Program, flags, program, risk};
use crate::effects::Hazard::{Configure, Disk};
use crate::effects::machine::Machine;
use crate::effects::{Extent, Verb};

pub const PROGRAMS: &[Program] = &[
    program(
        "mkfs mke2fs mkswap mkdosfs mkntfs newfs blkdiscard",
        flags("-t= -L= -b= -O= -E= -U= -F"),
        &[("", Code(format))],
    ),
    program("wipefs", flags("-t= -o="), &[("{-n,--no-act}", Nothing), ("{-a,--all,-o,--offset}", Code(format))]),
    program(
        "fdisk gdisk cfdisk sfdisk",
        flags(""),
        &[("{-l,--list,-d,--dump,-J,--json,-n,--no-act}", Nothing), ("", Code(format))],
    ),
    program("sgdisk", flags("-d= -n= -t="), &[("{-Z,-z,--zap,--zap-all,-o,--clear,-d,--delete}", Code(format))]),
    program("parted", flags("-a="), &[("/dev/* ** {mklabel,mktable,rm,resizepart}", Risks(Disk))]),
    program("zfs zpool", flags(""), &[("-n", Nothing), ("{destroy,rollback,labelclear}", Risks(Disk))]),
    program("lvremove vgremove pvremove lvreduce pvcreate", flags(""), &[("{-t,--test}", Nothing), ("", Risks(Disk))]),
    program("btrfs", flags(""), &[("{subvolume,subvol,sub} {delete,del}", Risks(Disk))]),
    program("cryptsetup", flags(""), &[("{luksFormat,luksErase,erase,luksKillSlot}", Risks(Disk))]),
    program("mdadm", flags(""), &[("{--zero-superblock,--create,-C}", Risks(Disk))]),
    program("nvme", flags(""), &[("{format,sanitize,delete-ns}", Risks(Disk))]),
    program(
        "diskutil",
        flags(""),
        &[
            ("{erase*,zeroDisk,randomDisk,secureErase,reformat,partitionDisk}", Risks(Disk)),
            ("apfs {delete*,erase*}", Risks(Disk)),
        ],
    ),
    program(
        "restic borg kopia",
        flags("-r= --repo="),
        &[("{-n,--dry-run}", Nothing), ("** {forget,prune,delete}", Risks(Disk))],
    ),
    program("colima limactl multipass", flags(""), &[("{delete,purge}", Risks(Disk))]),
    program(
        "virsh",
        flags("-c="),
        &[("undefine --remove-all-storage", Risks(Disk)), ("{vol-delete,vol-wipe}", Risks(Disk))],
    ),
    program("userdel deluser", flags(""), &[("{-r,--remove,--remove-home}", Risks(Disk))]),
    program("crontab", flags("-u="), &[("-r", Risks(Configure)), ("-l", Nothing), ("", Code(install_crontab))]),
];

/// Formatting an image file overwrites that file. Anything else may be a device.
fn format(machine: &mut Machine, args: &Args) {
    match args.operands().iter().find(|operand| operand.starts_with("/dev/") || !operand.is_known()) {
        Some(_) => risk(machine, args, Disk),
        None => args.operands().iter().take(1).for_each(|image| machine.change(image, Verb::Overwrite, Extent::Itself)),
    }
}

/// The commands in a new crontab will run, so they count.
fn install_crontab(machine: &mut Machine, args: &Args) {
    let table = super::content(machine, args.operands());
    machine.want(&table);
    for line in table.items().iter().filter(|line| !line.starts_with('#')) {
        let command = line.splitn(if line.starts_with('@') { 2 } else { 6 }, ' ').last().unwrap_or_default();
        super::wrappers::run_line(machine, &line.with(command));
    }
}
