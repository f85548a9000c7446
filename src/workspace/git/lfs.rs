//! Git LFS. With its filter switched off, git takes a clean file for an edit of the pointer that stands for it.

use std::path::Path;

use super::{Entry, Git, NoAnswer, Repository, State, lines_of};
use crate::{digest, regular_file};

/// A pointer is never longer.
const MAX_POINTER_BYTES: u64 = 1024;
/// Past this, files are taken for edited without being hashed.
const MAX_HASHED_BYTES: u64 = 512 << 20;

impl Git {
    pub(super) fn without_clean_lfs_files(
        &self,
        repository: &Repository,
        mut entries: Vec<Entry>,
    ) -> Result<Vec<Entry>, NoAnswer> {
        let edited = entries.iter().filter(|entry| entry.state == State::Modified { staged: false });
        let names = edited.filter_map(|entry| entry.path.strip_prefix(&repository.root).ok()?.to_str());
        let names: Vec<_> = names.filter(|name| !name.contains('\n')).collect();
        if names.is_empty() || !repository.common_directory().join("lfs").is_dir() && !mentions_lfs(&repository.root) {
            return Ok(entries);
        }
        let staged = |names: &[&str]| names.iter().map(|name| format!(":0:{name}\n")).collect::<String>();
        let sizes = self.pipe(repository, &["cat-file", "--batch-check=%(objectsize)"], staged(&names).as_bytes())?;
        let is_small = |size: &String| size.parse().is_ok_and(|size: u64| size <= MAX_POINTER_BYTES);
        let small: Vec<_> = names.into_iter().zip(lines_of(&sizes)).filter(|(_, size)| is_small(size)).collect();
        let input = staged(&small.iter().map(|(name, _)| *name).collect::<Vec<_>>());
        let output = self.pipe(repository, &["cat-file", "--batch=%(objectsize)"], input.as_bytes())?;
        let (mut rest, mut left, mut clean) = (&output[..], MAX_HASHED_BYTES, Vec::new());
        for (name, size) in small {
            let length = size.len() + size.parse().unwrap_or(0) + 2;
            let pointer = String::from_utf8_lossy(rest.split_off(..length).unwrap_or_default());
            let path = repository.root.join(name);
            if let Ok((mut file, size)) = regular_file::open(&path)
                && pointer.contains(&format!("\nsize {size}\n"))
                && let Some(after) = left.checked_sub(size)
            {
                left = after;
                let is_same = |digest| pointer.contains(&format!("\noid sha256:{digest}\n"));
                clean.extend(digest::of_stream(&mut file).is_ok_and(is_same).then_some(path));
            }
        }
        entries.retain(|entry| !clean.contains(&entry.path));
        Ok(entries)
    }
}

fn mentions_lfs(root: &Path) -> bool {
    crate::workspace::files::read_text(&root.join(".gitattributes")).is_ok_and(|text| text.contains("filter=lfs"))
}
