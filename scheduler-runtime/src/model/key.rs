use std::convert::Infallible;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};
use smol_str::{SmolStr, format_smolstr};

use super::serde_helpers::parse_text;

/// The group and name of a job or a trigger, written `group/name`. A bare name is in the group `DEFAULT`.
///
/// ```
/// use scheduler_runtime::model::Key;
///
/// let key = Key::from("reports/purge");
/// assert_eq!((key.group(), key.name()), ("reports", "purge"));
/// assert_eq!(Key::from("DEFAULT/backup"), Key::from("backup"));
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Key(SmolStr);

impl Key {
    /// The group of a key that names none.
    pub const DEFAULT_GROUP: &str = "DEFAULT";
    /// The longest key that users may choose, in bytes. Keys that the scheduler derives are up to 16 bytes longer.
    pub const MAX_LEN: usize = 400;

    /// The key with this group and name. The name may contain `/`; the group may not.
    pub fn new(group: &str, name: &str) -> Self {
        Self::from(format_smolstr!("{group}/{name}").as_str())
    }

    /// The part before the first `/`.
    pub fn group(&self) -> &str {
        self.slash().map_or(Self::DEFAULT_GROUP, |slash| &self.0[..slash])
    }

    /// The part after the first `/`.
    pub fn name(&self) -> &str {
        self.slash().map_or(&self.0, |slash| &self.0[slash + 1..])
    }

    fn slash(&self) -> Option<usize> {
        self.0.bytes().position(|byte| byte == b'/')
    }

    /// The key as it is shown and stored: `group/name`, or the bare name in `DEFAULT`.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Key {
    fn from(text: &str) -> Self {
        Self(text.strip_prefix("DEFAULT/").filter(|name| !name.contains('/')).unwrap_or(text).into())
    }
}

impl From<String> for Key {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<&String> for Key {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<&Key> for Key {
    fn from(key: &Key) -> Self {
        key.clone()
    }
}

impl PartialEq<&str> for Key {
    fn eq(&self, other: &&str) -> bool {
        self.0 == Key::from(*other).0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse_text(deserializer, |text| Ok::<_, Infallible>(text.into()))
    }
}
