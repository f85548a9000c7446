use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::time::Duration;

use super::check::shell_line;
use super::output::complain;
use super::request::not_blank;
use super::{Declined, Finished, Here, authorize, decline, human};
use crate::call::Call;
use crate::consent::grants::Level;
use crate::consent::{Caller, Pause, Question, authenticator};
use crate::gate::hold::{self, Wait, Waiter};
use crate::gate::message::{self, Reader};
use crate::gate::question::Named;
use crate::gate::{self, GrantCheck, Outcome, Ruling, Terms};
use crate::harness::setup::wait_time;
use crate::policy::Verdict;
use crate::policy::lift::OnTheSpot;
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
    /// If it asks, wait for up to this long, and run it once it is approved
    #[arg(long, value_name = "TIME", value_parser = wait_time)]
    wait: Option<Duration>,
    /// A program and its arguments, or one quoted line of shell
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

struct Script;

impl Waiter for Script {
    fn holds(&self, pause: &Pause, ruling: &Ruling) {
        complain(&message::holding(pause, ruling));
    }
}

pub fn run(args: &Args, here: &Here) -> Finished {
    let line = shell_line(&args.command);
    let (call, caller) = (Call::shell(&line, here.cwd.clone()), Caller::default());
    // A failure refuses, as in the hook.
    if let Err(error) = admit(args, &call, &caller, here) {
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

fn admit(args: &Args, call: &Call, caller: &Caller, here: &Here) -> anyhow::Result<()> {
    if args.strict {
        require_grant(args, &gate::rule(call, caller, &here.workspace)?, here)?;
    }
    let named = args.action.clone().zip(args.resource.clone());
    let step = named.map(|(action, resource)| Named { action, resource, targets: args.targets.clone() });
    if args.dry_run {
        return foresee(args, &gate::rule(call, caller, &here.workspace)?, step.as_ref(), here);
    }
    let ask_here = |question: &Question| answer(args, question, here);
    let terms = Terms { key: None, step: step.as_ref(), ask_here: Some(&ask_here), hold: None };
    let wait = args.wait.and_then(|time| Wait::new(time, &Script));
    hold::admit_waiting(call, caller, &here.workspace, terms, wait.as_ref(), |ruling, outcome| match outcome {
        Outcome::Runs(_) => Ok(()),
        Outcome::Refused => decline(message::refusal(ruling, Reader::Terminal)),
        Outcome::Denied(request) => decline(message::denial(&request, ruling, Reader::Terminal)),
        Outcome::Paused(pause) => {
            let mut text = message::pause(&pause, ruling, Reader::Terminal, wait.as_ref());
            if step.is_none() && pause.request.question.approver == Approver::Session && !human::has_terminal() {
                text = format!("{text}\n{}", how_to_authorize(args));
            }
            decline(text)
        }
    })?
}

fn is_refused(ruling: &Ruling) -> bool {
    matches!(ruling.verdict, Verdict::Fix(_) | Verdict::Block(_))
}

fn shown(question: &Question) -> String {
    message::body(&question.action, &question.targets, message::Extent::Whole, "")
}

fn foresee(args: &Args, ruling: &Ruling, step: Option<&Named>, here: &Here) -> anyhow::Result<()> {
    if is_refused(ruling) {
        return decline(message::refusal(ruling, Reader::Terminal));
    }
    let Some(question) = ruling.question(step)? else { return Ok(()) };
    if gate::ledger(&here.workspace)?.0.is_approved(&question)? || says_yes(args, &question, here)? {
        return Ok(());
    }
    let rules = question.rules().join(", ");
    decline(format!("allowit would pause this action (rule {}):\n\n{}", printable(&rules), shown(&question)))
}

fn says_yes(args: &Args, question: &Question, here: &Here) -> anyhow::Result<bool> {
    let counts = args.yes && args.action.is_none() && OnTheSpot::Yes.satisfies(question.approver);
    if counts {
        human::require_for_yes("allowit run --yes", here)?;
    }
    Ok(counts)
}

fn answer(args: &Args, question: &Question, here: &Here) -> anyhow::Result<Option<OnTheSpot>> {
    if says_yes(args, question, here)? {
        return Ok(Some(OnTheSpot::Yes));
    }
    if !OnTheSpot::Code.satisfies(question.approver)
        || !human::is_present()
        || authenticator::enrolled(&here.workspace.store)?.is_none()
    {
        return Ok(None);
    }
    let reasons: Vec<_> = question.reasons.iter().map(|reason| printable(&reason.text)).collect();
    complain(&format!(
        "allowit needs consent for this action, on {}: {}\n\n{}",
        printable(&question.resource),
        reasons.join(" "),
        shown(question)
    ));
    human::take_code(here)?;
    Ok(Some(OnTheSpot::Code))
}

fn how_to_authorize(args: &Args) -> String {
    let command = printable(&crate::mask::shell(&command_line(args.command.iter().map(String::as_str)))).into_owned();
    format!("For CI, run `allowit authorize -- {command}` locally, and commit .allowit/consent.json.")
}

fn require_grant(args: &Args, ruling: &Ruling, here: &Here) -> anyhow::Result<()> {
    if is_refused(ruling) {
        return Ok(());
    }
    let proposal = authorize::Proposal::of(ruling, here);
    let outdated = match GrantCheck::of(ruling.call, &ruling.effects, &here.workspace)? {
        GrantCheck::Covers(_) => return Ok(()),
        _ if proposal.grant.level() == Level::Low => return Ok(()),
        GrantCheck::Outdated(gaps) => printable(&GrantCheck::explain(&gaps)).into_owned() + "\n",
        GrantCheck::None => String::new(),
    };
    if human::is_present() && !args.dry_run {
        complain(&format!("{outdated}With --strict, this needs a standing grant."));
        return proposal.record(here).map_err(|error| anyhow::anyhow!("{error:#}"));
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
