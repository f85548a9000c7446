//! Where a repository's parts are, found without starting git.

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
    pub layout: Layout,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    /// Git finds it from the work tree.
    Usual,
    /// Git has to be told where both parts are.
    Apart,
    /// It has no work tree, and its root is its own folder.
    Bare,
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
        Some(Self { root: root.into(), git_directory, layout: Layout::Usual })
    }

    pub fn bare(folder: &Path) -> Option<Self> {
        let is_bare = folder.join("HEAD").is_file() && folder.join("objects").is_dir();
        is_bare.then(|| Self { root: folder.into(), git_directory: folder.into(), layout: Layout::Bare })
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
