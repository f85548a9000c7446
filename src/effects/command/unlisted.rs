//! Judging a program or a subcommand that nobody has listed, by the words that tools everywhere use.

use super::{Args, print_credential, risk, target};
use crate::effects::Hazard;
use crate::effects::machine::Machine;
use crate::effects::stage::Stage;
use crate::effects::value::Value;
use crate::text::{listed, name_parts};

const DESTROYING: &str = "destroy drop dropdb purge wipe delete del remove rm reset erase nuke truncate teardown \
    obliterate terminate flush flushall expunge decommission deprovision";
const DEPLOYING: &str = "deploy redeploy release ship promote rollout rollback migrate apply publish push up upgrade \
    provision cutover seed sync restore";
/// With one of these in front of the verb or right after it, a command only looks, or only prepares.
const LOOKING: &str = "status list ls show describe get info log logs plan preview diff check validate verify lint \
    test build history help view watch inspect generate make new create init dry notes current pending whatif \
    explain find search count";
/// What can be made again.
const DISPOSABLE: &str = "cache caches tmp temp artifacts build builds dist lock locks deps dependency plugin plugins \
    package packages extension alias completion daemon";
const UNASKED: &str = "-y --yes --force --confirm --no-confirm --noconfirm --no-input --noinput --no-interaction \
    --non-interactive --no-interactive --no-prompt --skip-confirm --skip-confirmation --skip-prompt --skip-prompts \
    --auto-approve --auto-confirm --assume-yes --assumeyes --approve --accept-data-loss --confirmed -yes -force";
const UNASKED_STARTS: [&str; 6] = ["--force-", "--yes-", "--confirm-", "--i-", "--really", "--no-confirm"];
const TRYING: &str = "--dry-run --dryrun --dry --dry_run --preview --plan --check --what-if --whatif --pretend --noop \
    --no-op --simulate --diff --list --status --sql -dry-run -h";
/// The word after one of these picks something out, and is no command.
const FILTERING: &str = "-k -t -m -g -run --grep --filter --name --message --title --search --query --label --tag";
const SECRETS: &str = "secret secrets password token credentials apikey";
const PRINTING: &str = "get show print reveal view read decrypt export dump";
/// Subcommands come first.
const MAX_WORDS: usize = 4;

/// The parts of the words that could be subcommands, after those of the program's own name.
fn verbs(machine: &Machine, args: &Args) -> Vec<String> {
    let is_subcommand = |&(number, word): &(usize, &Value)| {
        let is_file = word.contains('.') && (number > 0 || machine.kind(word).is_some());
        word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:.".contains(c))
            && !is_file
            && !args.doubted_by(number).is_some_and(|option| listed(FILTERING, &option.name))
    };
    let words = args.around_separator().0.iter().enumerate().filter(is_subcommand).take(MAX_WORDS);
    // `make deploy` does not only make.
    let own = name_parts(args.program).filter(|part| part != args.program || !listed(LOOKING, part));
    own.chain(words.flat_map(|(_, word)| name_parts(word))).map(String::from).collect()
}

/// Whether one of `list` is among the verbs, and says what the command does.
fn says(verbs: &[String], list: &str) -> bool {
    let Some(at) = verbs.iter().position(|verb| listed(list, verb)) else { return false };
    !verbs.iter().take(at + 2).any(|verb| listed(LOOKING, verb))
}

fn has_option(args: &Args, test: impl Fn(&str) -> bool) -> bool {
    args.options
        .iter()
        .any(|option| option.is_on() && (test(&option.name) || test(args.words.get(option.at).map_or("", |word| word))))
}

fn only_tries(machine: &Machine, args: &Args) -> bool {
    let is_set = |(name, value): (&str, &Value)| name.ends_with("DRY_RUN") && listed("1 true", value);
    has_option(args, |name| listed(TRYING, name)) || machine.assignments().any(is_set)
}

fn skips_confirmation(machine: &Machine, args: &Args) -> bool {
    let is_bare_f =
        |at: usize| &*args.words[at] == "-f" && args.words.get(at + 1).is_none_or(|next| !next.contains(['.', '/']));
    has_option(args, |name| listed(UNASKED, name) || UNASKED_STARTS.iter().any(|start| name.starts_with(start)))
        || (0..args.words.len()).any(is_bare_f)
        || machine.input().is_some_and(|input| listed("y Y yes", input.trim()))
}

pub fn judge(machine: &mut Machine, args: &Args) {
    if args.operands().iter().any(|operand| operand.taint.needs_rounds.any())
        && (skips_confirmation(machine, args) || target::stage(machine, args) == Some(Stage::Production))
    {
        machine.want_items(args.operands());
    }
    let verbs = verbs(machine, args);
    let destroys = says(&verbs, DESTROYING)
        || has_option(args, |name| {
            name.strip_prefix("--").is_some_and(|verb| listed("destroy drop purge wipe delete", verb))
        });
    if destroys && !only_tries(machine, args) && !verbs.iter().any(|verb| listed(DISPOSABLE, verb)) {
        let stage = target::stage(machine, args);
        let is_marked = args.operands().iter().any(|operand| operand.stage() == Some(Stage::Throwaway))
            || machine
                .local_cwd()
                .is_some_and(|cwd| machine.workspace.is_scratch(&cwd) && stage != Some(Stage::Staging));
        if stage == Some(Stage::Production) || (skips_confirmation(machine, args) && !is_marked) {
            return risk(machine, args, Hazard::Unconfirmed);
        }
    }
    judge_deploy(machine, args);
    let is_pair = |pair: &[String], first, second| listed(first, &pair[0]) && listed(second, &pair[1]);
    let prints = |pair: &[String]| {
        is_pair(pair, SECRETS, PRINTING) || is_pair(pair, PRINTING, SECRETS) || is_pair(pair, "auth", "token")
    };
    if verbs.windows(2).any(prints) && !verbs.iter().any(|verb| listed("list create revoke delete metadata", verb)) {
        print_credential(machine, args);
    }
}

/// For a task or a script too, whose name may say more than can be read in it.
pub fn judge_deploy(machine: &mut Machine, args: &Args) {
    if says(&verbs(machine, args), DEPLOYING)
        && !only_tries(machine, args)
        && target::stage(machine, args) == Some(Stage::Production)
    {
        risk(machine, args, Hazard::Deploy);
    }
}
