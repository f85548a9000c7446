use super::output::say;
use super::{Finished, Here, authorize, exit_code};
use crate::call::Call;
use crate::effects::{self, Effects};
use crate::policy::{self, Layer, Policy, Rule, builtin};
use crate::text::{counted, printable, wildcard};
use crate::workspace::Workspace;

pub fn run(here: &Here) -> Finished {
    let policy = Policy::at(&here.cwd, &here.workspace);
    let mut failures: Vec<_> = policy.errors.iter().map(ToString::to_string).collect();
    let (mut rules, mut examples) = (0, 0);
    for layer in &policy.layers {
        let file = here.show(&layer.files[0]);
        for rule in &layer.rules {
            (rules, examples) = (rules + 1, examples + rule.matches.len() + rule.ignores.len());
            failures.extend(
                faults(&policy, layer, rule, here)
                    .into_iter()
                    .map(|fault| format!("{file}: rule `{}` {fault}", rule.id)),
            );
        }
        for pattern in layer
            .builtin
            .keys()
            .filter(|pattern| builtin::RULES.iter().all(|rule| rule.is_fixed() || !wildcard(pattern, rule.id)))
        {
            say(&printable(&format!(
                "{file}: `{pattern}` in [builtin] does nothing, since no policy can change those rules."
            )));
        }
        let untrusted = layer.loosening().iter().filter(|entry| !layer.trusts(entry, &here.workspace)).count();
        if untrusted > 0 {
            say(&format!("{file}: run `allowit trust` for {untrusted} of its entries to take full effect."));
        }
    }
    let root = policy::project_root(&here.cwd, &here.workspace);
    failures.extend(authorize::load(&root, here).err().map(|error| format!("{error:#}")));
    let folder = root.join(policy::FOLDER);
    if folder.is_dir() && !folder.join(policy::FILE).exists() {
        say(&format!("{} has no {}, which is the only name that is read.", here.show(&folder), policy::FILE));
    }
    failures.iter().for_each(|failure| say(&printable(failure)));
    say(&match (failures.len(), policy.layers.len()) {
        (0, 0) => "There is no policy here, so only the built-in rules apply. `allowit init` writes one.".into(),
        (0, _) => format!("The policy is valid: {} and {}.", counted(rules, "rule"), counted(examples, "example")),
        (failed, _) => format!("{}.", counted(failed, "failure")),
    });
    exit_code(failures.is_empty())
}

/// Examples are commands, judged in the folder that the policy is for.
fn faults(policy: &Policy, layer: &Layer, rule: &Rule, here: &Here) -> Vec<String> {
    let selects = |example: &str, analyse: fn(&Call, &Workspace) -> Effects| {
        let call = Call::shell(example, layer.root().unwrap_or(here.workspace.project()).into());
        policy.selects(layer, rule, &call, &analyse(&call, &here.workspace))
    };
    // A glob in an example may match no file in this checkout.
    let missed =
        rule.matches.iter().filter(|example| !selects(example, effects::of) && !selects(example, effects::as_patterns));
    let missed = missed.map(|example| format!("should match, and does not: {example}"));
    let caught = rule.ignores.iter().filter(|example| selects(example, effects::of));
    let caught = caught.map(|example| format!("should ignore, and matches: {example}"));
    missed
        .chain(caught)
        .chain(rule.faulty_regex().map(|error| format!("has a regex that does not compile: {error}")))
        .collect()
}
