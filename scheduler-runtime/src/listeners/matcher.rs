use smol_str::SmolStr;

use crate::model::Key;

/// Chooses jobs or triggers by their keys. A file's patterns convert into one: `key`, `group/*` or `*`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Matcher {
    /// Quartz's `KeyMatcher`.
    Key(Key),
    /// Quartz's `GroupMatcher`.
    Group(SmolStr),
    /// Quartz's `EverythingMatcher`.
    Everything,
}

impl Matcher {
    /// Just this key.
    pub fn key(key: impl Into<Key>) -> Self {
        Self::Key(key.into())
    }

    /// Every key in this group.
    pub fn group(group: &str) -> Self {
        Self::Group(group.into())
    }

    /// Whether it chooses `key`.
    pub fn matches(&self, key: &Key) -> bool {
        match self {
            Self::Key(chosen) => key == chosen,
            Self::Group(group) => key.group() == group,
            Self::Everything => true,
        }
    }
}

impl From<&str> for Matcher {
    fn from(pattern: &str) -> Self {
        match pattern.strip_suffix("/*") {
            Some(group) => Self::group(group),
            None if pattern == "*" => Self::Everything,
            None => Self::key(pattern),
        }
    }
}
