use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::Context;
use serde_json::json;
use toml_edit::{Array, DocumentMut, Item, Table};

use super::output::{self, say};
use super::{Finished, Here, human};
use crate::call::Tool;
use crate::gate::session::seen_tools;
use crate::policy::{self, McpMode, McpStanding, trust};
use crate::text::printable;
use crate::user_file;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the tools seen so far or named in a policy, and how each stands
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Approve a tool, or a pattern such as "github/get_*", in this project's policy
    Approve {
        #[arg(value_name = "SERVER/TOOL", value_parser = tool_name)]
        tool: String,
    },
    /// Revoke a tool in this project's policy. That beats every approval
    Revoke {
        #[arg(value_name = "SERVER/TOOL", value_parser = tool_name)]
        tool: String,
    },
}

fn tool_name(name: &str) -> Result<String, String> {
    policy::check_tool_name(name).map(|()| name.into())
}

fn tool(name: &str) -> Tool {
    let (server, name) = name.split_once('/').unwrap_or((name, name));
    Tool::Mcp { server: server.into(), name: name.into() }
}

pub fn run(command: &Command, here: &Here) -> Finished {
    let root = policy::project_root(&here.cwd, &here.workspace);
    match command {
        Command::List { json } => list(*json, here)?,
        Command::Approve { tool: name } => {
            human::require("allowit mcp approve")?;
            here.policy()?;
            let covered: String = seen_tools(&here.workspace.store)?
                .iter()
                .filter(|seen| policy::same_tool(name, &tool(seen)))
                .map(|seen| format!("\n  {}", printable(seen)))
                .collect();
            human::confirm(
                &format!(
                    "This approves {} in this project. Of the tools seen so far, that is:{}\n",
                    printable(name),
                    if covered.is_empty() { " none" } else { &covered }
                ),
                "Approve?",
                here,
            )?;
            move_entry(name, "revoked", "approved", &root, here)?;
            trust::update(&here.workspace, &root, |trusted| {
                _ = trusted.insert(trust::Entry::Approved(name).to_string())
            })?;
            if here.policy()?.mcp_standing(&tool(name)) != McpStanding::Approved {
                say("It is still refused, because another entry or policy revokes it or does not approve it.");
            }
        }
        Command::Revoke { tool: name } => move_entry(name, "approved", "revoked", &root, here)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Takes `name` out of one list of the project's `[mcp]` and puts it in the other, keeping the file's comments.
fn move_entry(name: &str, from: &str, to: &str, root: &std::path::Path, here: &Here) -> anyhow::Result<()> {
    let file = user_file::confined(&here.workspace, &root.join(policy::FOLDER).join(policy::FILE), root)?;
    let old = user_file::read(&file)?.unwrap_or_default();
    here.policy()?;
    let mut document: DocumentMut = old.parse()?;
    let mcp = document
        .entry("mcp")
        .or_insert(Item::Table(Table::new()))
        .as_table_like_mut()
        .context("[mcp] is not a table")?;
    mcp.get_mut(from)
        .and_then(Item::as_array_mut)
        .into_iter()
        .for_each(|list| list.retain(|entry| entry.as_str() != Some(name)));
    let list = mcp.entry(to).or_insert(toml_edit::value(Array::new())).as_array_mut().context("it is not a list")?;
    if !list.iter().any(|entry| entry.as_str() == Some(name)) {
        list.push(name);
    }
    let new = document.to_string().replace("\r\n", "\n");
    user_file::write(&file, &if old.contains("\r\n") { new.replace('\n', "\r\n") } else { new })?;
    here.log(format!("mcp {to} {name}"));
    say(&format!("{} is {to} in {}. Commit that file.", printable(name), here.show(&file)));
    Ok(())
}

fn list(as_json: bool, here: &Here) -> anyhow::Result<()> {
    let policy = here.policy()?;
    let seen: BTreeSet<_> = seen_tools(&here.workspace.store)?.into_iter().collect();
    let names: BTreeSet<_> =
        policy.layers.iter().flat_map(|layer| layer.approved.iter().chain(&layer.revoked)).chain(&seen).collect();
    let rows = names.into_iter().map(|name| (name, policy.mcp_standing(&tool(name)), seen.contains(name)));
    if as_json {
        let tools: Vec<_> =
            rows.map(|(name, standing, seen)| json!({"tool": name, "status": standing, "seen": seen})).collect();
        return output::json(&json!({"mode": policy.mcp_mode(), "tools": tools}));
    }
    say(match policy.mcp_mode() {
        McpMode::Observe => "The mode is observe: a tool that is not approved runs, with a notice.\n",
        McpMode::Enforce => "The mode is enforce: a tool that is not approved is refused.\n",
    });
    output::table(
        ["STATUS", "SEEN", "TOOL"],
        2,
        rows.map(|(name, standing, seen)| {
            [format!("{standing:?}").to_lowercase(), if seen { "yes" } else { "no" }.into(), name.clone()]
        }),
    );
    Ok(())
}
