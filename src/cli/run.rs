use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use super::check::shell_line;
use super::output::complain;
use super::request::not_blank;
use super::{Declined, Finished, Here, authorize, decline, human};
use crate::call::Call;
use crate::consent::grants::Level;
use crate::consent::{Caller, Question, RequestId, authenticator};
use crate::gate::message::{self, Reader};
use crate::gate::question::{self, Named};
use crate::gate::{self, CopyFailed, GrantCheck, Outcome, Ruling};
use crate::policy::Verdict;
use crate::store::log::{self, Entry};
use crate::target::Approver;
use crate::text::{command_line, printable};

const REFUSED: u8 = 77;

#[derive(clap::Args)]
pub struct Args {
    /// Always need consent, for a step with this name
    #[arg(long, requires_all = ["resource", "targets"], value_parser = not_blank)]
    action: Option<String>,
    /// What the step acts on
    #[arg(long, requires = "action", value_parser = not_blank)]
    resource: Option<String>,
    /// Each thing that the step touches; give it once for each
    #[arg(long = "target", value_name = "TARGET", requires = "action", num_args = 1.., value_parser = not_blank)]
    targets: Vec<String>,
    /// Need a standing grant for anything more than reading
    #[arg(long)]
    strict: bool,
    /// Change nothing, and exit with 0 if the command would run, else with 77
    #[arg(long)]
    dry_run: bool,
    /// Answer an ask for this run only (for CI). It lifts no --action, stricter approver, fix or block
    #[arg(long)]
    yes: bool,
    /// A program and its arguments, or one quoted line of shell
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

pub fn run(args: &Args, here: &Here) -> Finished {
    let line = shell_line(&args.command);
    let (call, caller) = (Call::shell(&line, here.cwd.clone()), Caller::default());
    // A failure refuses, as in the hook.
    if let Err(error) = gate::twice_if_a_copy_fails(|| admit(args, &call, &caller, here)) {
        complain(&error.downcast_ref::<Declined>().map_or_else(
            || format!("allowit refused this action: {}", printable(&format!("{error:#}"))),
            ToString::to_string,
        ));
        return Ok(REFUSED.into());
    }
    if args.dry_run {
        complain("allowit: this would run.");
        return Ok(ExitCode::SUCCESS);
    }
    // Becoming the command passes on its streams, its signals and its exit status.
    let error = match &args.command[..] {
        words if command_line(words.iter().map(String::as_str)) != line => {
            Command::new("bash").args(["-c", &line]).exec()
        }
        words => Command::new(&words[0]).args(&words[1..]).exec(),
    };
    complain(&printable(&format!("allowit: cannot run {}: {error}", args.command[0])));
    Ok(if error.kind() == std::io::ErrorKind::NotFound { 127 } else { 126 }.into())
}

fn admit(args: &Args, call: &Call, caller: &Caller, here: &Here) -> anyhow::Result<Result<(), CopyFailed>> {
    let mut ruling = gate::rule(call, caller, &here.workspace)?;
    if matches!(ruling.verdict, Verdict::Fix(_) | Verdict::Block(_)) {
        if !args.dry_run {
            drop(ruling.enforce()?);
        }
        return decline(message::refusal(&ruling, Reader::Terminal));
    }
    if args.strict && require_grant(args, &ruling, here)? {
        ruling = gate::rule(call, caller, &here.workspace)?;
    }
    let own = ruling.question();
    let question = match (args.action.clone(), args.resource.clone()) {
        (Some(action), Some(resource)) => {
            let approver = ruling.policy.approver().max(gate::ledger(&here.workspace)?.1);
            Some(Named { action, resource, targets: args.targets.clone() }.question(
                own,
                approver,
                ruling.policy.expiry(),
            ))
        }
        _ => own,
    };
    let decide = || {
        let request = question.clone().map(|question| consent(args, question, &ruling, here)).transpose()?;
        if ruling.verdict.lets_run() && !args.dry_run {
            drop(ruling.enforce()?);
        }
        Ok(Outcome::Runs(request.flatten()))
    };
    if args.dry_run || (ruling.at_risk.is_empty() && ruling.effects.remedies.is_empty()) {
        return decide().map(|_| Ok(()));
    }
    Ok(ruling.keeping(question.as_ref(), "", decide)?.map(drop))
}

/// In order: an approval, `--yes`, a code at the terminal, and else a request.
fn consent(args: &Args, question: Question, ruling: &Ruling, here: &Here) -> anyhow::Result<Option<RequestId>> {
    let is_approved = gate::ledger(&here.workspace)?.0.is_approved(&question)?;
    let says_yes = !is_approved && args.yes && args.action.is_none() && question.approver == Approver::Session;
    if says_yes {
        human::require_for_yes("allowit run --yes", here)?;
    }
    let shown = message::body(&question.action, &question.targets, message::Extent::Whole, "");
    if args.dry_run {
        let rules = printable(&question.rules().join(", ")).into_owned();
        return if is_approved || says_yes {
            Ok(None)
        } else {
            decline(format!("allowit would pause this action (rule {rules}):\n\n{shown}"))
        };
    }
    let takes_code = !is_approved
        && !says_yes
        && question.approver < Approver::Owner
        && human::is_present()
        && authenticator::enrolled(&here.workspace.store)?.is_some();
    if takes_code {
        let reasons: Vec<_> = question.reasons.iter().map(|reason| printable(&reason.text)).collect();
        complain(&format!(
            "allowit needs consent for this action, on {}: {}\n\n{shown}",
            printable(&question.resource),
            reasons.join(" ")
        ));
        human::take_code(here)?;
        // What was shown is what runs, however long the human took.
        let now = gate::rule(ruling.call, ruling.caller, &here.workspace)?;
        anyhow::ensure!(
            question::about_call(&now).fingerprint == question::about_call(ruling).fingerprint,
            "its targets changed while it was being shown"
        );
    }
    if says_yes || takes_code {
        let detail = Some(if says_yes { "by --yes" } else { "by a code" }.into());
        log::append(&here.workspace.store, Entry { detail, ..question.entry(log::Outcome::Granted) })?;
        return Ok(None);
    }
    let may_be_granted = args.action.is_none() && question.approver == Approver::Session && !human::has_terminal();
    match ruling.ask(question)? {
        Outcome::Paused(pause) => decline(
            message::pause(&pause, ruling, Reader::Terminal)
                + &if may_be_granted { format!("\n{}", how_to_authorize(args)) } else { String::new() },
        ),
        Outcome::Runs(request) => Ok(request),
        Outcome::Refused => Ok(None),
    }
}

fn how_to_authorize(args: &Args) -> String {
    let command = printable(&crate::mask::shell(&command_line(args.command.iter().map(String::as_str)))).into_owned();
    format!("For CI, run `allowit authorize -- {command}` locally, and commit .allowit/consent.json.")
}

/// Says whether a grant was recorded just now.
fn require_grant(args: &Args, ruling: &Ruling, here: &Here) -> anyhow::Result<bool> {
    let proposal = authorize::Proposal::of(ruling, here);
    let outdated = match GrantCheck::of(ruling.call, &ruling.effects, &here.workspace)? {
        GrantCheck::Covers { .. } => return Ok(false),
        _ if proposal.grant.level() == Level::Low => return Ok(false),
        GrantCheck::Outdated(gaps) => printable(&GrantCheck::explain(&gaps)).into_owned() + "\n",
        GrantCheck::None => String::new(),
    };
    if human::is_present() && !args.dry_run {
        complain(&format!("{outdated}With --strict, this needs a standing grant."));
        return proposal.record(here).map(|()| true).map_err(|error| anyhow::anyhow!("{error:#}"));
    }
    if !args.dry_run {
        ruling.log(Entry { rules: vec!["run.strict".into()], ..ruling.entry(log::Outcome::Blocked, &[]) });
    }
    decline(format!(
        "allowit refused this action: with --strict, it needs a standing grant.\n\n{}\n{outdated}{}",
        proposal.describe(),
        how_to_authorize(args)
    ))
}
