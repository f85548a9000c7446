//! What the human and the model are told. Every piece of an agent's text passes through `printable` here.

use std::path::Path;

use chrono::Utc;

use super::hold::Wait;
use super::shown::{self, Shown};
use super::{Ruling, question};
use crate::consent::{Decided, Heard, Pause, Reason, Request, Status};
use crate::mask;
use crate::policy::Verdict;
use crate::policy::lift::Lift;
use crate::target::{Approver, Target};
use crate::text::{self, printable, shortened};
use crate::workspace::Workspace;

pub const NO_OWNER: &str =
    "a rule needs an owner's approval, and this machine is not connected to an owner's server (see `allowit onboard`)";
const WAIT: &str = "Agent: nothing was approved. Do not retry.";
const NO_DETOUR: &str = "Agent: show this to the user. Do not reach the same result another way; go on only \
    with work that does not need it.";

/// How much of a long list or command is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Short enough that no harness cuts it.
    Brief,
    Whole,
}

const BRIEF_TARGETS: usize = 12;
/// How many characters the targets of a brief list share.
const BRIEF_SUBJECTS: usize = 3600;

/// Who is reading, which decides what they are told to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// A session in which a typed phrase reaches the hook and can be believed.
    Session,
    SessionWithoutPhrases,
    /// A run that nobody watches, and whose requests end with it.
    Headless,
    Terminal,
}

/// The action and its targets, indented so that neither can pass for one of allowit's own lines.
pub fn body(action: &str, targets: &[Target], extent: Extent, rest: &str) -> String {
    let shown = if extent == Extent::Brief { &targets[..targets.len().min(BRIEF_TARGETS)] } else { targets };
    let most = if extent == Extent::Brief { BRIEF_SUBJECTS / shown.len().max(1) } else { usize::MAX };
    let line = |text: &str| printable(&shortened(text, most)).into_owned();
    let mut out: String =
        action.lines().map(|text| format!("  {}\n", printable(&text.replace('\t', "    ")))).collect();
    let verbs = shown.iter().map(|target| target.verb.len()).max().unwrap_or(0);
    let subjects =
        shown.iter().map(|target| target.subject.chars().count()).filter(|width| *width <= 60).max().unwrap_or(0);
    out += if shown.is_empty() { "" } else { "\n" };
    for Target { verb, subject, origin, .. } in shown {
        let origin =
            origin.as_ref().map_or_default(|origin| format!("    from {}, not from the command", line(origin)));
        out += format!("  {:verbs$}  {:subjects$}{origin}", line(verb), line(subject)).trim_end();
        out += "\n";
    }
    if targets.len() > shown.len() {
        out += &format!("  … and {} more{rest}\n", targets.len() - shown.len());
    }
    out
}

fn place(directory: &Path, workspace: &Workspace) -> String {
    format!("In {}:\n", printable(&workspace.show_in_full(directory)))
}

pub fn request_body(request: &Request, extent: Extent, workspace: &Workspace) -> String {
    let (question, rest) = (&request.question, format!(": allowit show {}", request.id));
    let action = match (extent, &question.brief) {
        (Extent::Whole, _) => question.action.as_str().into(),
        (Extent::Brief, Some(brief)) => brief.into(),
        (Extent::Brief, None) => shortened(&question.action, shown::BRIEF),
    };
    let mut out = question.directory().map_or_default(|directory| place(directory, workspace));
    out += &body(&action, &question.targets, extent, &rest);
    if action != question.action {
        out += &format!("\nTo read all of it{rest}\n");
    }
    if request.binds_directories() {
        let directories: std::collections::BTreeSet<_> =
            request.question.targets.iter().filter_map(|target| target.within.as_deref()).collect();
        let names = directories
            .into_iter()
            .take(if extent == Extent::Brief { BRIEF_TARGETS } else { usize::MAX })
            .collect::<Vec<_>>()
            .join(", ");
        out += &format!(
            "\nThese files keep changing, so this request is bound to the directory itself, whatever is in it \
             by then: {}\n",
            printable(&names)
        );
    }
    if let Some(reason) = &request.denied_before {
        out += &format!("\nThis was denied before: {}\n", printable(&shortened(reason, 1000)));
    }
    out
}

fn headline(what: &str, reasons: &[Reason], request: Option<&Request>) -> String {
    let mut reasons: Vec<_> = reasons.iter().map(|reason| (reason.rule.as_str(), reason.text.trim())).collect();
    reasons.sort_unstable();
    reasons.dedup();
    let (rules, texts): (Vec<_>, Vec<_>) = reasons.into_iter().unzip();
    let request = request.map_or_default(|request| format!(", request {}", request.id));
    let line = format!(
        "allowit {what} this action: {} (rule{} {}{request})",
        shortened(&texts.join(" "), 1500),
        if rules.len() == 1 { "" } else { "s" },
        rules.join(", ")
    );
    printable(&line).into_owned()
}

fn notes(ruling: &Ruling) -> String {
    ruling.notes().iter().map(|note| format!("{}\n", printable(&shortened(note, 1000)))).collect()
}

/// A fix or a block.
pub fn refusal(ruling: &Ruling, reader: Reader) -> String {
    let findings = ruling.verdict.findings();
    let shown = Shown::of(ruling.call, &ruling.effects, findings);
    let (what, next) = match (&ruling.verdict, reader) {
        (Verdict::Ask(_), _) => ("would pause", String::new()),
        (Verdict::Fix(_), Reader::Terminal) => ("refused", "Make the correction, then run it again.".into()),
        (Verdict::Fix(_), _) => {
            ("refused", "No approval lifts this.\nAgent: make the correction, then try again.".into())
        }
        (_, Reader::Terminal) => ("blocked", "No approval lifts this.".into()),
        _ => ("blocked", format!("Replying \"allow it\" cannot lift this.\n{NO_DETOUR}")),
    };
    format!(
        "{}\n\n{}{}\n{}{next}",
        headline(what, &question::reasons(findings), None),
        place(&ruling.call.cwd, ruling.workspace),
        body(&shown.action(shown::BRIEF), &shown.targets(findings), Extent::Brief, ""),
        notes(ruling)
    )
}

pub fn pause(pause: &Pause, ruling: &Ruling, reader: Reader, wait: Option<&Wait>) -> String {
    let Pause { request, replaced, denial, frequent, differs_from, .. } = pause;
    let request = &Request { denied_before: denial.clone(), ..request.clone() };
    let mut out = format!(
        "{}\n\n{}\n{}",
        headline("paused", &request.question.reasons, Some(request)),
        request_body(request, Extent::Brief, ruling.workspace),
        notes(ruling)
    );
    if let Some((approved, added, removed)) = differs_from {
        out += &format!(
            "The approval of request {approved} does not cover this, because {}\n",
            if added.len() + removed.len() == 0 {
                "a script, an input or the approver has changed."
            } else {
                "the targets have changed:"
            }
        );
        for (sign, targets) in [("added", added), ("removed", removed)] {
            for target in targets.iter().take(BRIEF_TARGETS) {
                out += &format!(
                    "  {sign:7}  {}\n",
                    printable(&shortened(&target.subject, BRIEF_SUBJECTS / BRIEF_TARGETS))
                );
            }
            if targets.len() > BRIEF_TARGETS {
                out += &format!("  {sign:7}  … and {} more\n", targets.len() - BRIEF_TARGETS);
            }
        }
    }
    out.extend(replaced.iter().map(|old| format!("This replaces request {old}, which can no longer be approved.\n")));
    let can_be_snoozed = |rule: &&String| {
        let mut findings = ruling.verdict.findings().iter().filter(|finding| finding.rule == **rule);
        findings.all(|finding| Lift::Snooze(Some(rule)).lifts(finding))
            && ruling.verdict.findings().iter().any(|finding| finding.rule == **rule)
    };
    for rule in frequent
        .iter()
        .filter(can_be_snoozed)
        .filter(|_| reader != Reader::Terminal && denial.is_none() && request.question.approver < Approver::Owner)
    {
        out += &format!(
            "This rule has paused this session three times. To only flag it for a while: allowit snooze {rule} \
             --for 1h\n"
        );
    }
    match wait {
        Some(wait) if wait.is_over() => out += &format!("Nobody decided it within {}.\n", text::span(wait.time)),
        Some(_) => out += "The call could not be held: the owner's server needs upgrading.\n",
        None => {}
    }
    out += &how_to_approve(pause, reader);
    if reader == Reader::Headless && wait.is_none() {
        out += "\nTo have such calls wait for an approval: allowit install --wait 10m";
    }
    for_reader(out, reader)
}

fn for_reader(text: String, reader: Reader) -> String {
    if reader == Reader::Terminal { text } else { format!("{text}\n{NO_DETOUR}") }
}

fn how_to_approve(Pause { request, link, .. }: &Pause, reader: Reader) -> String {
    let expiry = format!("The request expires in {}.", text::duration(request.expires_at - Utc::now()));
    match (request.question.approver, reader) {
        (_, Reader::Headless) => "This run is headless: no reply reaches it, and the request ends with it.".into(),
        (Approver::Owner, _) => {
            format!("An owner has to approve this. {expiry}\n{}", printable(link.as_deref().unwrap_or_default()))
        }
        (Approver::Session, Reader::Session) => {
            format!(
                "Reply \"allow it\" to run exactly this once, or \"deny it\". {expiry}\nFrom your own terminal: \
                 allowit approve {}",
                request.id
            )
        }
        (_, Reader::Terminal) => format!(
            "To run exactly this once, approve it and run it again. {expiry}\nFrom your own terminal: allowit \
             approve {}",
            request.id
        ),
        (Approver::Session, Reader::SessionWithoutPhrases) => format!(
            "A reply in this chat may not reach allowit. {expiry}\nFrom your own terminal: allowit approve {}",
            request.id
        ),
        _ => format!(
            "A reply in this chat cannot approve this. {expiry}\nFrom your own terminal: allowit approve {}",
            request.id
        ),
    }
}

/// What a script prints as it starts to wait.
pub fn holding(Pause { request, link, .. }: &Pause, ruling: &Ruling) -> String {
    let left = text::duration(request.held_until.unwrap_or_default() - Utc::now());
    let how = match link {
        Some(link) => format!("An owner has to approve this: {}", printable(link)),
        None => format!("From your own terminal: allowit approve {}", request.id),
    };
    format!(
        "{}\n\n{}\n{}Waiting for up to {left}. {how}",
        headline("is holding", &request.question.reasons, Some(request)),
        request_body(request, Extent::Brief, ruling.workspace),
        notes(ruling)
    )
}

/// The refusal of a held call whose request was denied or cancelled.
pub fn denial(request: &Request, ruling: &Ruling, reader: Reader) -> String {
    let decided = request.decided.as_ref().map_or_default(Decided::describe);
    let text = format!(
        "{}\n\n{}\nThe request was {} {}",
        headline("refused", &request.question.reasons, Some(request)),
        request_body(request, Extent::Brief, ruling.workspace),
        request.status.name(),
        printable(&shortened(&decided, 2200))
    );
    for_reader(text, reader)
}

/// The refusal when allowit itself cannot do its job.
pub fn failure(cause: &str) -> String {
    format!(
        "allowit refused this action: {}.\nAgent: show this to the user. `allowit status` may say more.",
        printable(&shortened(&mask::text(cause), 1000))
    )
}

/// The answer to a phrase.
pub fn heard(heard: &Heard, workspace: &Workspace) -> String {
    let whole = |request: &Request| request_body(request, Extent::Brief, workspace);
    match heard {
        Heard::Decided(requests) => {
            let decided = requests.iter().map(|request| {
                // After a new denial, the reason for the last one would be taken for this one's.
                let denied_before = request.denied_before.clone().filter(|_| request.status == Status::Approved);
                let body = whole(&Request { denied_before, ..request.clone() });
                format!("allowit: request {} is {}.\n\n{body}\n", request.id, request.status.name())
            });
            let next = match requests.first() {
                Some(request) if request.status == Status::Approved => {
                    format!(
                        "It may run once, within {}.\nAgent: make exactly \
                        the same call again now.",
                        text::duration(request.question.lifetime())
                    )
                }
                _ => "Agent: do not run it, and do not reach the same result another way.".into(),
            };
            decided.collect::<String>() + &next
        }
        Heard::Shown(request) => format!(
            "allowit: nothing is approved yet, since you may not have seen what is pending.\n\n{}\n\n{}\nReply \
             \"allow it\" again to approve this, or \"deny it\".\n{WAIT}",
            headline("paused", &request.question.reasons, Some(request)),
            whole(request)
        ),
        Heard::NeedsMore(request) => format!(
            "allowit: a reply in this chat cannot approve request {0}{1}.\nFrom your own terminal: allowit \
            approve {0}\n{WAIT}",
            request.id,
            if request.held_until.is_some() { ", whose call was held and so has not been shown here" } else { "" }
        ),
        Heard::AlreadyApproved(request) => format!(
            "allowit: nothing is pending. Request {} is already \
            approved, and has not run yet.\n\n{}",
            request.id,
            whole(request)
        ),
        Heard::Expired => "allowit: the request has expired, so nothing was decided.\nAgent: if the action is still \
            wanted, make the call again to file a new request."
            .into(),
        Heard::NothingPending => "allowit: nothing is pending in this session, so nothing was decided.".into(),
    }
}

/// The answer to a reply that only sounds like an approval.
pub fn hint(pending: &Request) -> String {
    let how = match pending.question.approver {
        Approver::Session => "reply \"allow it\", as the whole message".into(),
        _ => format!("run `allowit approve {}` in your own terminal", pending.id),
    };
    format!("allowit: that did not count, and request {} is still pending. To approve it, {how}.\n{WAIT}", pending.id)
}
