//! Which MCP tools are approved. This is separate from consent: no request is filed, and no phrase approves a tool.

use serde::{Deserialize, Serialize};

use super::trust::Entry;
use super::{Action, Finding, Layer, Owner, Policy};
use crate::call::Tool;
use crate::target::Target;
use crate::text::wildcard;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum McpMode {
    #[default]
    Observe,
    Enforce,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum McpStanding {
    Approved,
    Unapproved,
    Revoked,
}

/// Harnesses each replace the punctuation in a name in their own way, so all of it counts as the same.
pub fn same_tool(pattern: &str, tool: &Tool) -> bool {
    let plain = |name: &str| name.to_lowercase().replace(['-', '.', ' ', ':'], "_");
    let name = match tool {
        Tool::Mcp { server, .. } if plain(pattern) == plain(server) => return true,
        Tool::Mcp { name, .. } if !pattern.contains('/') => name,
        _ => &tool.to_string(),
    };
    wildcard(&plain(pattern), &plain(name))
}

pub fn check_name(name: &str) -> Result<(), String> {
    let is_valid =
        name == "*" || name.split_once('/').is_some_and(|(server, tool)| !server.is_empty() && !tool.is_empty());
    if is_valid && fast_glob::validate(name).is_ok() {
        Ok(())
    } else {
        Err(format!("`{name}` is not written as server/tool, such as \"github/get_*\""))
    }
}

impl Policy<'_> {
    /// The layers that have the mode set to enforce, less the user's if a trusted project sets it back.
    fn enforcing(&self) -> impl Iterator<Item = &Layer> {
        let relaxes = |layer: &Layer| {
            layer.root().is_some()
                && layer.mcp_mode == Some(McpMode::Observe)
                && layer.trusts(&Entry::Observe, self.workspace)
        };
        self.layers.iter().filter(move |layer| {
            layer.mcp_mode == Some(McpMode::Enforce) && !(layer.owner == Owner::User && self.layers.iter().any(relaxes))
        })
    }

    pub fn mcp_mode(&self) -> McpMode {
        if self.enforcing().next().is_some() { McpMode::Enforce } else { McpMode::Observe }
    }

    pub fn mcp_standing(&self, tool: &Tool) -> McpStanding {
        let approvals = || {
            self.layers.iter().flat_map(|layer| {
                layer.approved.iter().filter(|pattern| same_tool(pattern, tool)).map(move |pattern| (layer, pattern))
            })
        };
        let satisfies = |enforcer: &Layer| {
            approvals().any(|(layer, pattern)| match (&enforcer.owner, &layer.owner) {
                (enforcer, owner) if enforcer == owner => true,
                (Owner::Organisation, _) => false,
                _ => layer.trusts(&Entry::Approved(pattern), self.workspace),
            })
        };
        match () {
            () if self.layers.iter().flat_map(|layer| &layer.revoked).any(|pattern| same_tool(pattern, tool)) => {
                McpStanding::Revoked
            }
            () if approvals().next().is_some() && self.enforcing().all(satisfies) => McpStanding::Approved,
            () => McpStanding::Unapproved,
        }
    }

    pub(super) fn mcp_finding(&self, tool: &Tool) -> Option<Finding> {
        let Tool::Mcp { .. } = tool else { return None };
        let (rule, reason) = match self.mcp_standing(tool) {
            McpStanding::Revoked => ("mcp.revoked", "This MCP tool is revoked."),
            McpStanding::Unapproved if self.mcp_mode() == McpMode::Enforce => {
                ("mcp.unapproved", "This MCP tool is not approved.")
            }
            _ => return None,
        };
        let is_listed = self
            .layers
            .iter()
            .any(|layer| layer.root().is_some() && layer.approved.iter().any(|pattern| same_tool(pattern, tool)));
        let note = match (rule, is_listed) {
            ("mcp.revoked", _) => None,
            (_, true) => Some(
                "This project's policy approves it, but that entry is not trusted or cannot loosen the \
                organisation's. See `allowit trust`."
                    .into(),
            ),
            (_, false) => Some(format!(
                "To approve the tool, from your own terminal: allowit mcp approve {}",
                crate::text::command_line([&*tool.to_string()])
            )),
        };
        Some(Finding { note, ..Finding::new(rule, Action::Block, reason, vec![Target::new("tool", tool.to_string())]) })
    }
}
