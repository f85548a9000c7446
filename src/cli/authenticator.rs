use std::process::ExitCode;

use chrono::Utc;
use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;

use super::output::{complain, say};
use super::{Finished, Here, decline, human};
use crate::consent::authenticator::{self, Factor};
use crate::text::{counted, printable};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Enrol an authenticator app, or replace the one that is enrolled
    Init,
    /// Say whether one is enrolled
    Status,
    /// Stop asking for codes
    Remove,
}

pub fn run(command: &Command, here: &Here) -> Finished {
    let store = &here.workspace.store;
    match (command, authenticator::enrolled(store)?) {
        (Command::Status | Command::Remove, None) => {
            say("No authenticator is enrolled. `allowit authenticator init` enrols one.")
        }
        (Command::Status, Some(factor)) => {
            say(&format!(
                "An authenticator has been enrolled since {}, with {} left.",
                factor.enrolled_at.date_naive(),
                counted(factor.recovery_codes_left(), "recovery code")
            ));
        }
        (Command::Remove, Some(_)) => {
            human::require("allowit authenticator remove")?;
            human::confirm("Approvals will no longer need a code.", "Remove the authenticator?", here)?;
            authenticator::replace(store, None)?;
            here.log("authenticator remove".into());
            say("Removed.");
        }
        (Command::Init, old) => {
            human::require("allowit authenticator init")?;
            if old.is_some() {
                human::confirm(
                    "An authenticator is already enrolled. Its codes and its recovery codes will stop working.",
                    "Replace it?",
                    here,
                )?;
            }
            enrol(here)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn enrol(here: &Here) -> anyhow::Result<()> {
    let (mut factor, recovery) = Factor::generate()?;
    let machine = rustix::system::uname().nodename().to_string_lossy().into_owned();
    // Drawn for a dark terminal. Most apps also read the inverse.
    let code = QrCode::with_error_correction_level(factor.uri(&machine), qrcode::EcLevel::L)
        .map_err(anyhow::Error::msg)?
        .render()
        .dark_color(Dense1x2::Light)
        .light_color(Dense1x2::Dark)
        .build();
    complain(&format!(
        "Scan this with your authenticator app, which will list it as allowit ({}):\n\n{code}\n\nOr type in this \
         secret: {}\n",
        printable(&machine),
        factor.secret()
    ));
    loop {
        let code = human::ask("Code from the app:")?;
        if code.is_empty() {
            return decline("No code was given, so nothing was enrolled.");
        }
        // On a copy, since these tries must not count against the factor.
        let mut tried = factor.clone();
        if tried.check(&code, Utc::now()).is_ok() {
            factor = tried;
            break;
        }
        complain("That code is wrong. Check the clock on both devices and try again, or press Enter to give up.");
    }
    authenticator::replace(&here.workspace.store, Some(&factor))?;
    here.log("authenticator init".into());
    complain(&format!(
        "\nEnrolled. Each of these recovery codes works once. Keep them off this machine:\n\n  {}",
        recovery.join("\n  ")
    ));
    Ok(())
}
