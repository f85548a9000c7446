//! Which files hold secrets.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::{Workspace, files, has_cache_name};
use crate::text::{listed, lower_case};

const NAMES: &str = ".env .netrc _netrc .pgpass .my.cnf .git-credentials .pypirc .vault-token .htpasswd .s3cfg \
    .boto .dev.vars id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk credentials.json \
    .credentials.json credentials.toml secrets.json secrets.yaml secrets.yml secrets.toml .secrets \
    master.key kubeconfig terraform.tfstate terraform.tfstate.backup application_default_credentials.json \
    credentials.tfrc.json";
const EXTENSIONS: &str = "env p12 pfx jks keystore ppk kdbx";
const ENDINGS: &[&str] = &[
    ".aws/credentials",
    ".kube/config",
    ".docker/config.json",
    "gh/hosts.yml",
    ".codex/auth.json",
    "opencode/auth.json",
    ".gemini/oauth_creds.json",
    ".gem/credentials",
    ".cargo/credentials",
    "rclone/rclone.conf",
    "gcloud/credentials.db",
    "gcloud/access_tokens.db",
    ".azure/msal_token_cache.json",
    "etc/shadow",
];
/// A name with one of these parts is a sample of a secret file, made to be shared.
const SAMPLES: &str =
    "example sample template tmpl tpl dist defaults default schema pub enc age gpg sops vault md ts js py go rs";
const DIRECTORIES: &str = ".ssh .aws .gnupg .kube .azure gcloud";
const PUBLIC_IN_SSH: &str = "config known_hosts known_hosts.old authorized_keys allowed_signers rc environment";
/// Files that are secret only if they hold one of these marks, not followed by a variable.
const BY_CONTENT: [(&str, &str); 3] = [
    ("pem key p8", "PRIVATE"),
    (".npmrc .yarnrc.yml", "_authToken= _auth= _password= npmAuthToken:"),
    (".envrc tfvars", "KEY= SECRET= TOKEN= PASSWORD= password secret token"),
];
const MAX_SEARCHED_DIRECTORIES: usize = 300;
const MAX_SEARCHED_ENTRIES: usize = 2000;

pub fn has_secret_name(path: &Path) -> bool {
    let Some(name) = path.file_name().and_then(|name| name.to_str()) else { return false };
    let name = lower_case(name);
    let extension = name.rsplit_once('.').unwrap_or_default().1;
    let folder = path.parent().and_then(Path::file_name).and_then(|name| name.to_str()).unwrap_or_default();
    let is_named = listed(NAMES, &name)
        || listed(EXTENSIONS, extension)
        || [".env.", ".env-", ".env_"].iter().any(|start| name.starts_with(start))
        || (extension == "json"
            && ["service-account", "service_account", "serviceaccount", "client_secret"]
                .iter()
                .any(|start| name.starts_with(start)))
        || (folder == ".ssh" && !listed(PUBLIC_IN_SSH, &name))
        || folder == "private-keys-v1.d"
        || (name == "environ" && path.starts_with("/proc"))
        || ENDINGS.iter().any(|ending| ending.ends_with(&*name) && path.ends_with(ending));
    is_named
        && (name == ".vault-token"
            || !name.split(['.', '-', '_']).any(|part| listed(SAMPLES, part) && !listed(NAMES, &name)))
}

/// Whether `path` is a file, now on disk, that holds secrets.
pub fn is_secret(path: &Path) -> bool {
    if has_secret_name(path) {
        return path.is_file();
    }
    let labels =
        [path.file_name(), path.extension()].map(|label| label.and_then(|label| label.to_str()).unwrap_or_default());
    BY_CONTENT.iter().filter(|(names, _)| labels.iter().any(|label| listed(names, label))).any(|(_, marks)| {
        let head = files::head(path, 16 << 10);
        let text = String::from_utf8_lossy(&head);
        let is_literal = |value: &str| !value.trim_start_matches([' ', '"']).starts_with('$');
        marks.split(' ').any(|mark| text.split(mark).skip(1).any(is_literal))
    })
}

/// Whether `path` is a directory that is there to hold secrets.
pub fn is_secret_directory(path: &Path) -> bool {
    path.file_name().and_then(|name| name.to_str()).is_some_and(|name| listed(DIRECTORIES, name)) && path.is_dir()
}

impl Workspace {
    /// The secret files in the directories nearest to `root` that `enters` takes, caches and build output aside.
    pub fn secrets_below(&self, root: &Path, enters: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let (mut found, mut waiting) = (Vec::new(), VecDeque::from([root.to_path_buf()]));
        for _ in 0..MAX_SEARCHED_DIRECTORIES {
            let Some(directory) = waiting.pop_front() else { break };
            for entry in std::fs::read_dir(directory).into_iter().flatten().flatten().take(MAX_SEARCHED_ENTRIES) {
                let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
                let name = Path::new(&name);
                if kind.is_dir() {
                    let is_made =
                        has_cache_name(name) || listed(".git target dist build vendor", &name.to_string_lossy());
                    waiting.extend(Some(entry.path()).filter(|path| !is_made && enters(path)));
                } else if kind.is_file() && !is_source_code(name) {
                    found.extend(Some(entry.path()).filter(|path| is_secret(path)));
                }
            }
        }
        found
    }
}

/// Most files are, and this is quicker to tell than that a file is no secret.
fn is_source_code(name: &Path) -> bool {
    let extension = name.extension().unwrap_or_default().as_encoded_bytes();
    matches!(extension, b"rs" | b"go" | b"py" | b"ts" | b"tsx" | b"js" | b"jsx" | b"md" | b"c" | b"h" | b"java" | b"rb")
}
