//! What rows of several domains have in common.

use crate::effects::Hazard::Publish;
use crate::effects::command::Act::Risks;
use crate::effects::command::{Choice, Context, Opt, Program, Role, Secret, dry_run, subcommand};

pub const PASSWORD: Role = Role::Secret(Secret::Whole);
pub const LOGIN: Role = Role::Secret(Secret::Login);
pub const DRY: Opt = dry_run("--dry-run");

pub const AWS: Context = Context { variables: "AWS_PROFILE AWS_REGION AWS_ENDPOINT_URL", file: None };
pub const KUBERNETES: Context = Context {
    variables: "KUBECONFIG",
    file: Some(Choice { path: "~/.kube/config", label: "current-context:", moved_by: "KUBECONFIG" }),
};
/// How web frameworks and their ORMs pick a database.
pub const FRAMEWORK: Context = Context {
    variables: "DATABASE_URL RAILS_ENV RACK_ENV MIX_ENV APP_ENV NODE_ENV FLASK_ENV \
            DJANGO_SETTINGS_MODULE ASPNETCORE_ENVIRONMENT DB_DATABASE DB_NAME",
    file: None,
};

pub const PUBLISH: Program = subcommand().options(&[DRY]).does(Risks(Publish));
