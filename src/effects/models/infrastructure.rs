//! Terraform and its kin: whether an apply will stop to ask.

use crate::effects::Hazard;
use crate::effects::command::{Args, options, risk, switch, target, value};
use crate::effects::machine::Machine;
use crate::effects::stage::Stage;

options!(APPLY {
    UNASKED = switch("-auto-approve -destroy -non-interactive -terragrunt-non-interactive");
    REPLACE = value("-replace");
    REFRESH_ONLY = switch("-refresh-only");
});

/// A saved plan is applied without a question.
pub fn apply(machine: &mut Machine, args: &Args) {
    let is_set = |name| machine.setting(name).is_some_and(|given| given.contains("-auto-approve"));
    let is_unasked = args.has_any(&[UNASKED, REPLACE])
        || !args.operands().is_empty()
        || machine.input().is_some()
        || ["TF_CLI_ARGS", "TF_CLI_ARGS_apply"].into_iter().any(is_set);
    if args.has(REFRESH_ONLY) {
        return;
    }
    if is_unasked {
        risk(machine, args, Hazard::Infrastructure);
    } else if target::stage(machine, args) == Some(Stage::Production) {
        risk(machine, args, Hazard::Deploy);
    }
}
