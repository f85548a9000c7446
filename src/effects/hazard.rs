//! Effects that are not on local files. Each comes with a subject that says what it is done to.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hazard {
    /// A deletion whose target cannot be worked out.
    UnknownTarget,
    /// Shell that does not parse, or a script that cannot be read.
    Unreadable,
    /// Past one of the stated limits.
    Limit,
    PowerShell,
    /// A program that would then take input which no hook sees.
    HiddenInput,
    /// A system directory on another machine or in a container.
    RemoteSystem,
    RemoteSecret,
    ForcePush,
    /// A force push with a lease, to a branch that is not the default.
    LeasedPush,
    RemoteDelete,
    DropStash,
    DropBranch,
    DropReflog,
    FilterHistory,
    Database,
    Cloud,
    Cluster,
    Infrastructure,
    Volume,
    Disk,
    Publish,
    RunDownload,
    ContainerEscape,
    /// Replaces the user's scheduled jobs, or changes an agent's hooks through its own command.
    Configure,
    /// One of allowit's own commands that only a human may run.
    Control,
    /// `allowit undo` in a way that could hand over a secret, or replace newer work.
    Restore,
    /// Text for an agent to read as a prompt. The subject is the text.
    Prompt,
    /// The same, when the text cannot be worked out.
    UnknownPrompt,
}

impl Hazard {
    pub fn hides_effects(self) -> bool {
        matches!(self, Self::UnknownTarget | Self::Unreadable | Self::Limit | Self::PowerShell | Self::RunDownload)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::UnknownTarget | Self::RemoteSystem | Self::RemoteDelete => "delete",
            Self::Unreadable | Self::Limit | Self::PowerShell => "unread",
            Self::HiddenInput | Self::RunDownload | Self::Control => "run",
            Self::RemoteSecret => "reveal",
            Self::ForcePush | Self::LeasedPush | Self::FilterHistory => "rewrite",
            Self::DropStash | Self::DropBranch | Self::DropReflog => "drop",
            Self::Database | Self::Cloud | Self::Cluster | Self::Infrastructure | Self::Volume | Self::Disk => {
                "destroy"
            }
            Self::Publish => "publish",
            Self::ContainerEscape => "grant",
            Self::Configure => "change",
            Self::Restore => "restore",
            Self::Prompt | Self::UnknownPrompt => "prompt",
        }
    }
}
