//! Changing files that belong to the user or to a project: atomically, and never through a link out of a project.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, ensure};

use crate::workspace::{Workspace, files};

/// Where `path` really is. A checkout can hold links to anywhere, so it must stay inside the repository of `project`.
pub fn confined(workspace: &Workspace, path: &Path, project: &Path) -> anyhow::Result<PathBuf> {
    let real = workspace.real(path);
    ensure!(real.starts_with(workspace.top_level(project)), "{} leads outside the project", path.display());
    Ok(real)
}

/// The file's text, byte-order mark and all, or `None` if there is no file.
pub fn read(path: &Path) -> anyhow::Result<Option<String>> {
    match files::read_bytes(path, files::MAX_TEXT_BYTES) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        bytes => {
            let bytes = bytes.with_context(|| format!("cannot read {}", path.display()))?;
            let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
            text.map(Some).with_context(|| format!("{} is not UTF-8 text: save it as UTF-8", path.display()))
        }
    }
}

/// Replaces the file at a real path, keeping its permissions.
pub fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    let replace = || -> io::Result<()> {
        let directory = path.parent().unwrap_or(path);
        fs::create_dir_all(directory)?;
        let mut draft =
            tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(directory)?;
        if let Ok(old) = path.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}
