//! What a repository's own files say, read without starting git.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::files::{self, FileKind};
use super::normalised;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Repository {
    /// The top of the work tree.
    pub root: PathBuf,
    /// `.git`, or the folder that a `.git` file points to.
    pub git_directory: PathBuf,
}

impl Repository {
    pub fn containing(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    /// Sorts things by the repository that each one's path is in.
    pub fn group<T>(items: Vec<T>, path: impl Fn(&T) -> &Path) -> BTreeMap<Option<Self>, Vec<T>> {
        let (mut groups, mut directories) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for item in items {
            let directory = path(&item).parent().unwrap_or(Path::new("/"));
            let repository =
                directories.entry(directory.as_os_str().to_owned()).or_insert_with(|| Self::containing(directory));
            groups.entry(repository.clone()).or_default().push(item);
        }
        groups
    }

    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let git_directory = match files::kind(&dot_git)? {
            FileKind::File => normalised(&root.join(files::read_text(&dot_git).ok()?.strip_prefix("gitdir:")?.trim())),
            _ => dot_git,
        };
        Some(Self { root: root.into(), git_directory })
    }

    /// The folder with the objects and refs, which linked worktrees share.
    pub fn common_directory(&self) -> PathBuf {
        let relative = files::read_text(&self.git_directory.join("commondir")).unwrap_or_default();
        normalised(&self.git_directory.join(relative.trim()))
    }

    /// The repository's identity. A `.git` file can name any folder, so it counts only if that folder points back.
    pub fn identity(&self) -> PathBuf {
        let own = self.root.join(".git");
        let back = files::read_text(&self.git_directory.join("gitdir")).unwrap_or_default();
        let common = self.common_directory();
        let is_linked = normalised(&self.git_directory.join(back.trim())) == own
            && self.git_directory.parent() == Some(&common.join("worktrees"));
        if is_linked { common } else { own }
    }

    pub fn branch(&self) -> Option<String> {
        symbolic(&self.git_directory.join("HEAD"), "refs/heads/")
    }

    /// The branch that `remote` calls its default, if the clone recorded it.
    pub fn default_branch(&self, remote: &str) -> Option<String> {
        let prefix = format!("refs/remotes/{remote}/");
        symbolic(&self.common_directory().join(&prefix).join("HEAD"), &prefix)
    }

    /// A value written directly in the repository's config, under a header such as `remote "origin"`.
    pub fn setting(&self, section: &str, key: &str) -> Option<String> {
        let config = files::read_text(&self.common_directory().join("config")).ok()?;
        let lines = config.lines().map(str::trim).skip_while(|line| *line != format!("[{section}]")).skip(1);
        let mut settings = lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
        settings.find(|(name, _)| name.trim().eq_ignore_ascii_case(key)).map(|(_, value)| value.trim().into())
    }

    /// The submodules that are checked out.
    pub fn submodules(&self) -> Vec<Self> {
        let declared = files::read_text(&self.root.join(".gitmodules")).unwrap_or_default();
        let paths = declared.lines().filter_map(|line| line.split_once('=')).filter(|(key, _)| key.trim() == "path");
        let roots = paths.map(|(_, path)| normalised(&self.root.join(path.trim().trim_matches('"'))));
        let is_inside = |root: &PathBuf| {
            root.canonicalize().is_ok_and(|real| real == *root && real != self.root && real.starts_with(&self.root))
        };
        roots.filter(is_inside).filter_map(|root| Self::at(&root)).collect()
    }
}

fn symbolic(file: &Path, prefix: &str) -> Option<String> {
    Some(files::read_text(file).ok()?.strip_prefix("ref: ")?.trim().strip_prefix(prefix)?.into())
}
