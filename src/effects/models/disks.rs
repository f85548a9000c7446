//! Formatting a disk or an image.

use crate::effects::command::{Args, risk};
use crate::effects::machine::Machine;
use crate::effects::{Extent, Hazard, Verb};

/// Formatting an image file overwrites that file. Anything else may be a device.
pub fn format(machine: &mut Machine, args: &Args) {
    if args.operands().iter().any(|operand| operand.starts_with("/dev/") || !operand.is_known()) {
        risk(machine, args, Hazard::Disk);
    } else if let Some(image) = args.operands().first() {
        machine.change(image, Verb::Overwrite, Extent::Itself);
    }
}
