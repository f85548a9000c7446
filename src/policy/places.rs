//! Effects by where they happen, so that each of a thousand policies looks only at those near it.

use std::collections::BTreeSet;
use std::path::Path;

use unicase::UniCase;

/// Places, each with the number of an effect. Case is folded, so what is found still has to be matched.
pub struct Places(Vec<(String, usize)>);

/// It ends in a slash, so that it starts the keys of all that is below it, and no others.
fn key(path: &Path) -> String {
    UniCase::new(path.join("").to_string_lossy()).to_folded_case()
}

impl Places {
    pub fn of<'p>(places: impl Iterator<Item = (&'p Path, usize)>) -> Self {
        let mut places: Vec<_> = places.map(|(place, number)| (key(place), number)).collect();
        places.sort_unstable();
        Self(places)
    }

    fn from(&self, key: &str) -> impl Iterator<Item = &(String, usize)> + use<'_> {
        self.0[self.0.partition_point(|(place, _)| **place < *key)..].iter()
    }

    pub fn within(&self, directory: &Path) -> BTreeSet<usize> {
        let key = key(directory);
        self.from(&key).take_while(|(place, _)| place.starts_with(&key)).map(|(_, number)| *number).collect()
    }

    /// Those within `path`, and those at a directory above it.
    pub fn around(&self, path: &Path) -> BTreeSet<usize> {
        let mut found = self.within(path);
        for key in path.ancestors().skip(1).map(key) {
            found.extend(self.from(&key).take_while(|(place, _)| *place == key).map(|(_, number)| *number));
        }
        found
    }
}
