//! Where the user's and the organisation's files are.

use std::path::{Path, PathBuf};

use anyhow::Context;

#[derive(Debug, Clone)]
pub struct Dirs {
    pub home: PathBuf,
    pub config: PathBuf,
    pub state: PathBuf,
    pub cache: PathBuf,
    /// The root, below which administrators keep their settings.
    pub system: PathBuf,
}

impl Dirs {
    pub fn of_user() -> anyhow::Result<Self> {
        let base = directories::BaseDirs::new().context("there is no home directory: set HOME")?;
        Ok(Self {
            home: base.home_dir().into(),
            config: base.config_dir().join("allowit"),
            // macOS has no state directory, and its data directory is its config directory.
            state: base.state_dir().map_or_else(|| base.data_dir().join("allowit/state"), |dir| dir.join("allowit")),
            cache: base.cache_dir().into(),
            system: "/".into(),
        })
    }

    pub fn organisation(&self) -> PathBuf {
        self.system.join("etc/allowit")
    }
}

pub fn absolute_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// The folders of `PATH`, in order.
pub fn path_folders() -> Vec<PathBuf> {
    std::env::var_os("PATH").iter().flat_map(std::env::split_paths).collect()
}

/// The file that running `program` by name would start. Folders that a checkout could supply are left out.
pub fn on_path(program: &str) -> Option<PathBuf> {
    let is_users = |folder: &PathBuf| folder.is_absolute() && !folder.ends_with("node_modules/.bin");
    path_folders().into_iter().filter(is_users).map(|folder| folder.join(program)).find(|path| is_executable(path))
}

pub fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
