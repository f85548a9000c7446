//! Every simple command in a syntax tree, as `name/word count`.

use allowit::shell::{Command, Form, List, Part, Target, Word};

pub fn in_list(list: &List) -> Vec<String> {
    let pipelines =
        list.iter().flat_map(|chain| [&chain.first].into_iter().chain(chain.rest.iter().map(|(_, pipeline)| pipeline)));
    pipelines.flat_map(|pipeline| &pipeline.commands).flat_map(in_command).collect()
}

fn in_words(words: &[Word]) -> Vec<String> {
    words.iter().flat_map(|word| in_parts(&word.parts)).collect()
}

fn in_parts(parts: &[Part]) -> Vec<String> {
    let in_part = |part: &Part| match part {
        Part::Bare(_) | Part::Quoted(_) => Vec::new(),
        Part::DoubleQuoted(parts) | Part::Arithmetic(parts) => in_parts(parts),
        Part::Parameter(parameter) => {
            [in_parts(parameter.index.as_deref().unwrap_or_default()), in_parts(&parameter.operand)].concat()
        }
        Part::Substitution(body) | Part::Process { body, .. } => in_list(body),
        Part::Array(words) => in_words(words),
        Part::Unparsed(_) => vec!["unparsed".into()],
    };
    parts.iter().flat_map(in_part).collect()
}

fn in_command(command: &Command) -> Vec<String> {
    let own = match &command.form {
        Form::Simple { assignments, words } => {
            let name = words.first().map(|name| format!("{}/{}", name.literal().unwrap_or_default(), words.len()));
            let assigned = assignments.iter().flat_map(|assignment| {
                [in_parts(assignment.index.as_deref().unwrap_or_default()), in_parts(&assignment.value.parts)]
            });
            name.into_iter().chain(assigned.flatten()).chain(in_words(words)).collect()
        }
        Form::Subshell(body) | Form::Group(body) => in_list(body),
        Form::If { arms, otherwise } => {
            arms.iter().flat_map(|(condition, body)| [condition, body]).chain([otherwise]).flat_map(in_list).collect()
        }
        Form::While { condition, body, .. } => [in_list(condition), in_list(body)].concat(),
        Form::For { items, body, .. } => [in_words(items.as_deref().unwrap_or_default()), in_list(body)].concat(),
        Form::ArithmeticFor { header, body } => [in_parts(header), in_list(body)].concat(),
        Form::Case { subject, arms } => arms
            .iter()
            .flat_map(|arm| [in_words(&arm.patterns), in_list(&arm.body)])
            .flatten()
            .chain(in_parts(&subject.parts))
            .collect(),
        Form::Arithmetic(parts) => in_parts(parts),
        Form::Test(words) => in_words(words),
        Form::Function { body, .. } => in_command(body),
        Form::Coprocess(inner) => in_command(inner),
    };
    let redirected = command.redirects.iter().flat_map(|redirect| match &redirect.target {
        Target::File(_, word)
        | Target::DuplicateInput(word)
        | Target::DuplicateOutput(word)
        | Target::HereString(word) => in_parts(&word.parts),
        Target::HereDocument(body) => in_parts(body.get().map_or(&[], |body| body)),
    });
    own.into_iter().chain(redirected).collect()
}
