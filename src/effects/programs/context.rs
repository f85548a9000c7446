//! Which cluster, account or host a command goes to. It is part of a hazard's subject, so an approval is bound to it.

use super::Args;
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::workspace::files;

pub struct Context {
    pub options: &'static str,
    pub variables: &'static str,
    /// A file that holds the current choice, and what comes before the choice on its line.
    pub file: Option<(&'static str, &'static str)>,
}

pub const KUBERNETES: Context = Context {
    options: "--context --kube-context -n --namespace",
    variables: "KUBECONFIG",
    file: Some(("~/.kube/config", "current-context:")),
};
pub const AWS: Context =
    Context { options: "--profile --region", variables: "AWS_PROFILE AWS_REGION AWS_ENDPOINT_URL", file: None };
pub const GOOGLE: Context = Context {
    options: "--project --configuration",
    variables: "CLOUDSDK_CORE_PROJECT CLOUDSDK_ACTIVE_CONFIG_NAME",
    file: Some(("~/.config/gcloud/active_config", "")),
};
pub const AZURE: Context = Context {
    options: "--subscription",
    variables: "AZURE_SUBSCRIPTION_ID",
    file: Some(("~/.azure/clouds.config", "subscription =")),
};
pub const TERRAFORM: Context =
    Context { options: "", variables: "TF_WORKSPACE AWS_PROFILE", file: Some((".terraform/environment", "")) };
pub const DOCKER: Context = Context {
    options: "--context -H --host",
    variables: "DOCKER_HOST DOCKER_CONTEXT",
    file: Some(("~/.docker/config.json", "\"currentContext\":")),
};
pub const POSTGRES: Context = Context {
    options: "-h --host -p --port -d --dbname",
    variables: "PGHOST PGPORT PGDATABASE PGSERVICE DATABASE_URL",
    file: None,
};
pub const DATABASE: Context = Context {
    options: "-h --host -S -D --database -n -u --uri",
    variables: "DATABASE_URL MYSQL_HOST REDIS_URL MONGODB_URI RAILS_ENV MIX_ENV APP_ENV",
    file: None,
};

/// What selects the far end, in brackets, or nothing.
pub fn describe(machine: &Machine, args: &Args) -> String {
    let Some(context) = args.context else { return String::new() };
    let mut parts: Vec<_> = args.values(context.options).map(|value| value.shown().into_owned()).collect();
    let variables: Vec<_> =
        context.variables.split(' ').filter_map(|name| Some((name, machine.setting(name)?))).collect();
    parts.extend(variables.iter().map(|(name, value)| format!("{name}={}", value.shown())));
    if let Some((file, label)) = context.file {
        let in_home = file.strip_prefix("~/").map(|inside| Value::from(machine.workspace.home()).child(inside));
        let chosen = variables
            .iter()
            .find(|(name, _)| *name == "KUBECONFIG")
            .map(|(_, files)| files.with(files.split(':').next().unwrap_or_default()));
        let file = args.value("--kubeconfig").cloned().or(chosen).or(in_home).unwrap_or_else(|| file.into());
        let text = machine.on_disk(&file).and_then(|path| files::read_text(&path).ok()).unwrap_or_default();
        parts.extend(
            text.lines()
                .find_map(|line| line.trim().strip_prefix(label))
                .map(|choice| choice.trim_matches([' ', '"', ',']).to_owned()),
        );
    }
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
}
