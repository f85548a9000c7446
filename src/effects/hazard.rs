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
    RemoteFiles,
    RemoteSecret,
    /// A credential from a variable or a program, rather than from a file.
    Credential,
    ForcePush,
    /// A force push with a lease, to a branch that is not the default.
    LeasedPush,
    RemoteDelete,
    /// Uncommitted work under version control other than git.
    Discard,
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
    /// A deletion through a web API.
    Api,
    Deploy,
    /// Overriding a code host's protections, or deleting what it keeps.
    CodeHost,
    Processes,
    Power,
    Access,
    /// Files or a bucket, put where others can read them.
    Exposure,
    /// A program that is not known is told to destroy something, and not to ask.
    Unconfirmed,
    Publish,
    RunDownload,
    ContainerEscape,
    /// Changes an agent's hooks through its own command.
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

    /// Whether it is harmless when its target is a throwaway.
    pub fn spares_throwaways(self) -> bool {
        use Hazard::{Api, Cloud, Cluster, Database, Infrastructure, Publish, RemoteFiles, Unconfirmed, Volume};
        matches!(self, Database | Cloud | Cluster | Infrastructure | Volume | Api | RemoteFiles | Publish | Unconfirmed)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::UnknownTarget | Self::RemoteSystem | Self::RemoteFiles | Self::RemoteDelete => "delete",
            Self::Unreadable | Self::Limit | Self::PowerShell => "unread",
            Self::HiddenInput | Self::RunDownload | Self::Control => "run",
            Self::RemoteSecret | Self::Credential => "reveal",
            Self::ForcePush | Self::LeasedPush | Self::FilterHistory => "rewrite",
            Self::Discard | Self::DropStash | Self::DropBranch | Self::DropReflog => "drop",
            Self::Database | Self::Cloud | Self::Cluster | Self::Infrastructure | Self::Volume | Self::Disk => {
                "destroy"
            }
            Self::Api | Self::Unconfirmed => "destroy",
            Self::Publish | Self::Exposure => "publish",
            Self::Deploy => "deploy",
            Self::Processes | Self::Power => "stop",
            Self::ContainerEscape | Self::Access => "grant",
            Self::Configure | Self::CodeHost => "change",
            Self::Restore => "restore",
            Self::Prompt | Self::UnknownPrompt => "prompt",
        }
    }
}
