use std::process::ExitCode;

use super::output::{complain, say};
use super::{Finished, Here};
use crate::consent::{Answer, Status};
use crate::gate::question::Named;
use crate::gate::{self, message};
use crate::store::log::{self, Entry, Outcome};
use crate::target::Approver;

#[derive(clap::Args)]
pub struct Args {
    /// A name for the step, such as storage.delete
    #[arg(value_parser = not_blank)]
    action: String,
    /// What it acts on, such as a bucket
    #[arg(long, value_parser = not_blank)]
    resource: String,
    /// Each thing that it touches; give it once for each
    #[arg(long = "target", value_name = "TARGET", required = true, num_args = 1.., value_parser = not_blank)]
    targets: Vec<String>,
}

pub fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it must not be blank") } else { Ok(text.into()) }
}

pub fn run(Args { action, resource, targets }: Args, here: &Here) -> Finished {
    let (policy, (ledger, floor)) = (here.policy()?, gate::ledger(&here.workspace)?);
    anyhow::ensure!(policy.approver() < Approver::Owner || floor == Approver::Owner, message::NO_OWNER);
    let question = Named { action, resource, targets }.question(None, policy.approver().max(floor), policy.expiry());
    // Filing must not use up an approval that is already there.
    let is_approval = |request: &crate::consent::Request| {
        request.status == Status::Approved && request.question.fingerprint == question.fingerprint
    };
    let approved =
        if ledger.is_approved(&question)? { ledger.list(false)?.into_iter().find(is_approval) } else { None };
    let id = match approved {
        Some(request) => request.id,
        None => match gate::spend_or_file(&*ledger, question.clone(), &policy, &here.workspace)? {
            Answer::Pass(permit) => permit.request,
            Answer::Paused(pause) => {
                let _ = log::append(
                    &here.workspace.store,
                    Entry { request: Some(pause.request.id.to_string()), ..question.entry(Outcome::Paused) },
                );
                complain(&pause.link.map_or_else(
                    || format!("To approve it: allowit approve {}", pause.request.id),
                    |link| format!("An owner can approve it at {link}"),
                ));
                pause.request.id
            }
        },
    };
    say(&id.to_string());
    Ok(ExitCode::SUCCESS)
}
