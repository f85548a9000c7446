//! Asking git what its commits hold.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{Content, Git, NoAnswer, Repository, Scope, lines_of, records};

/// Larger files, and more of them, are taken for unsaved without being hashed.
const MAX_HASHED_BYTES: u64 = 64 << 20;
const MAX_HASHED_FILES: usize = 5000;
/// How far back a file's content, or a branch's patch, is looked for.
const RECENT_COMMITS: &str = "--max-count=300";

/// Which commits count as holding something.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refs {
    /// Branches, tags and `HEAD`.
    Lasting,
    /// Stashes and reflogs too.
    Any,
}

impl Git {
    pub fn head(&self, repository: &Repository) -> Option<String> {
        self.lines(repository, &["rev-parse", "-q", "--verify", "HEAD"]).ok()?.pop()
    }

    /// The commit that a name stands for. As for `git switch`, it may be a branch that only `origin` has.
    pub fn commit(&self, repository: &Repository, name: &str) -> Result<Option<String>, NoAnswer> {
        let input = format!("{name}^{{commit}}\norigin/{name}^{{commit}}\n");
        // Git gives up on some names, such as an upstream that is not set, rather than say that they are missing.
        if name.contains(['\n', '{']) {
            return Ok(self.lines(repository, &["rev-parse", "-q", "--verify", "--end-of-options", name])?.pop());
        }
        let output =
            self.pipe(repository, &["cat-file", "--batch-check=%(objectname) %(objecttype)"], input.as_bytes())?;
        Ok(lines_of(&output).iter().find_map(|line| Some(line.strip_suffix(" commit")?.into())))
    }

    /// The files that `diff-tree` lists with these arguments.
    pub fn differing(
        &self,
        repository: &Repository,
        arguments: &[&str],
        scope: Scope,
    ) -> Result<Vec<PathBuf>, NoAnswer> {
        let mut command = self.command(repository, scope.directory(repository))?;
        command.args(["diff-tree", "-r", "-z", "--name-only", "--no-commit-id", "--root"]).args(arguments);
        let output = self.run(repository, command.arg("--").args(scope.pathspecs()), &[], &[0])?.stdout;
        Ok(records(&output).map(|record| repository.join(record)).collect())
    }

    /// Those of these files that git ignores.
    pub fn ignored(&self, repository: &Repository, files: &[PathBuf]) -> Result<Vec<PathBuf>, NoAnswer> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let input: Vec<_> =
            files.iter().flat_map(|file| file.as_os_str().as_bytes().iter().chain(&[0])).copied().collect();
        let mut command = self.command(repository, &repository.root)?;
        let output = self.run(repository, command.args(["check-ignore", "-z", "--stdin"]), &input, &[0, 1])?.stdout;
        Ok(records(&output).map(|record| repository.join(record)).collect())
    }

    /// The id of each of these files that a commit has.
    pub fn ids_at<'p>(
        &self,
        repository: &Repository,
        revision: &str,
        files: impl Iterator<Item = &'p Path>,
    ) -> Result<BTreeMap<PathBuf, String>, NoAnswer> {
        let files =
            files.filter_map(|file| Some((file, file.strip_prefix(&repository.root).ok()?.as_os_str().as_bytes())));
        let files: Vec<_> = files.filter(|(_, name)| !name.contains(&b'\n')).collect();
        let names: Vec<_> = files.iter().map(|(_, name)| [revision.as_bytes(), b":", name].concat()).collect();
        let ids = files.into_iter().zip(self.blobs(repository, &names)?);
        Ok(ids.filter_map(|((file, _), id)| Some((file.into(), id?))).collect())
    }

    /// For each name of an object, its id if it is a blob that is there.
    fn blobs(&self, repository: &Repository, names: &[Vec<u8>]) -> Result<Vec<Option<String>>, NoAnswer> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let input = [names.join(&b'\n'), vec![b'\n']].concat();
        let output = self.pipe(repository, &["cat-file", "--batch-check=%(objectname) %(objecttype)"], &input)?;
        Ok(lines_of(&output).iter().map(|line| line.strip_suffix(" blob").map(Into::into)).collect())
    }

    /// The files whose content a recent commit holds, under any name.
    pub fn committed(&self, repository: &Repository, files: &[PathBuf], refs: Refs) -> BTreeSet<PathBuf> {
        let mut left = MAX_HASHED_BYTES;
        let mut fits = |file: &&PathBuf| {
            let size = file.symlink_metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
            let rest = size.and_then(|size| left.checked_sub(size));
            let rest = rest.filter(|_| rustix::fs::access(*file, rustix::fs::Access::READ_OK).is_ok());
            rest.inspect(|rest| left = *rest).is_some()
        };
        let files: Vec<_> = files.iter().take(MAX_HASHED_FILES).filter(|file| fits(file)).collect();
        let find = || -> Result<BTreeSet<PathBuf>, NoAnswer> {
            let ids = self.ids(repository, files.iter().map(|file| file.as_path()), Content::OnDisk)?;
            let stored = self.blobs(repository, &ids.into_iter().map(String::into_bytes).collect::<Vec<_>>())?;
            if stored.iter().all(Option::is_none) {
                return Ok(BTreeSet::new());
            }
            // An object that is only staged, or that nothing reaches, does not last.
            let mut query =
                vec!["rev-list", "--ignore-missing", "--objects", "--no-object-names", "--missing=allow-any"];
            query.extend([RECENT_COMMITS, "--branches", "--remotes", "--tags", "HEAD"]);
            query.extend((refs == Refs::Any).then_some("--reflog").into_iter().chain(["--"]));
            let reached: BTreeSet<_> = self.lines(repository, &query)?.into_iter().collect();
            let held = files.iter().zip(stored).filter(|(_, id)| id.as_ref().is_some_and(|id| reached.contains(id)));
            Ok(held.map(|(file, _)| (*file).clone()).collect())
        };
        find().unwrap_or_default()
    }

    /// For each line of `input`, a commit and perhaps what to compare it with, the id of that change.
    fn patch_ids(&self, repository: &Repository, input: &[String]) -> Result<Vec<String>, NoAnswer> {
        if input.is_empty() {
            return Ok(Vec::new());
        }
        let diff = ["diff-tree", "--stdin", "-p", "--full-index", "--no-ext-diff", "--no-textconv"];
        let patches = self.pipe(repository, &diff, (input.join("\n") + "\n").as_bytes())?;
        let ids =
            if patches.is_empty() { patches } else { self.pipe(repository, &["patch-id", "--verbatim"], &patches)? };
        Ok(lines_of(&ids).iter().filter_map(|line| Some(line.split_once(' ')?.0.into())).collect())
    }

    /// Whether the commits that only `tip` reaches have been cherry-picked or squashed onto `others`.
    /// Those are arguments for `rev-list`.
    pub fn is_picked(&self, repository: &Repository, tip: &str, others: &[&str]) -> Result<bool, NoAnswer> {
        let list = |start: &[&str], end: &[&str]| {
            self.lines(repository, &[&["rev-list", "--ignore-missing"], start, others, end].concat())
        };
        let own = list(&["--parents", "--topo-order", tip, "--not"], &["--"])?;
        let Some((_, base)) = own.last().and_then(|oldest| oldest.split_once(' ')) else { return Ok(false) };
        let theirs = list(&["--no-merges", RECENT_COMMITS], &["--not", tip, "--"])?;
        let theirs: BTreeSet<_> = self.patch_ids(repository, &theirs)?.into_iter().collect();
        if theirs.is_empty() {
            return Ok(false);
        }
        let has_merges = own.iter().any(|commit| commit.split(' ').count() > 2);
        let bases = if has_merges { list(&["--boundary", tip, "--not"], &["--"])? } else { vec![format!("-{base}")] };
        let squashes: Vec<_> =
            bases.iter().filter_map(|base| Some(format!("{tip} {}", base.strip_prefix('-')?))).collect();
        Ok(self.patch_ids(repository, &squashes)?.iter().any(|id| theirs.contains(id))
            || (!has_merges && self.patch_ids(repository, &own)?.iter().all(|id| theirs.contains(id))))
    }

    /// Whether the work tree has all that a stash changed, staged or put away.
    pub fn is_applied(&self, repository: &Repository, stash: &str) -> Result<bool, NoAnswer> {
        let commits = self.lines(repository, &["rev-list", "--parents", "--max-count=1", stash, "--"])?.concat();
        let [work, base, index, untracked @ ..] = &commits.split(' ').collect::<Vec<_>>()[..] else { return Ok(false) };
        let changed = |from, to| self.lines(repository, &["diff-tree", "-r", "--name-only", from, to]);
        let staged: BTreeSet<_> = changed(base, index)?.into_iter().collect();
        // What was staged and then edited again is only in the stash.
        if changed(index, work)?.iter().any(|file| staged.contains(file)) {
            return Ok(false);
        }
        let input = format!("{work} {base}\n{}\n", untracked.concat());
        let diff =
            ["diff-tree", "--stdin", "--root", "--no-commit-id", "-p", "--binary", "--no-ext-diff", "--no-textconv"];
        let patch = self.pipe(repository, &diff, input.as_bytes())?;
        let mut apply = self.without_filters(repository, &repository.root)?;
        apply.args([
            "-c",
            "apply.ignoreWhitespace=no",
            "apply",
            "--reverse",
            "--check",
            "--quiet",
            "--whitespace=nowarn",
        ]);
        Ok(!patch.is_empty() && self.run(repository, &mut apply, &patch, &[0, 1])?.status.success())
    }
}
