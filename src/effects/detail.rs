//! How closely a call is looked at. An analysis starts with little, and starts again with more if something needs it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// How much of the disk an analysis looks at.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Not even globs are expanded.
    #[default]
    Patterns,
    Quick,
    /// Programs such as `find` and `ls` list their files.
    Listings,
    /// Programs such as `cat` give their files' content too.
    Contents,
}

/// How much work an analysis does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Detail {
    pub depth: Depth,
    /// Those whose rounds are never taken as one.
    pub unrolled: Loops,
    pub walks_caches: bool,
}

/// The loops of some scripts. Each script has a bit, and sharing one only means more work.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Loops(u32);

impl Loops {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);

    pub fn of(script: &std::path::Path) -> Self {
        Self(1 << (BuildHasherDefault::<DefaultHasher>::default().hash_one(script.as_os_str()) % 32))
    }

    pub fn any(self) -> bool {
        self != Self::NONE
    }

    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn include(self, other: Self) -> bool {
        self.and(other) == self
    }
}
