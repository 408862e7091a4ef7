use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{Calendar, JobDetail, Key, Trigger};

/// Everything that one application's annotations and files ask the store to hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Declarations {
    /// The jobs, by key.
    pub jobs: BTreeMap<Key, Declared<JobDetail>>,
    /// The triggers, by key.
    pub triggers: BTreeMap<Key, Declared<Trigger>>,
    /// The calendars by name, each with its bases written out.
    pub calendars: BTreeMap<SmolStr, Declared<Calendar>>,
}

/// A definition and who declared it.
#[derive(Clone, Debug, PartialEq)]
pub struct Declared<T> {
    /// The definition.
    pub value: Arc<T>,
    /// Who declared it.
    pub owner: Arc<Owner>,
}

/// The application and the file that a declaration belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    /// The `scheduler.application` setting.
    pub application: SmolStr,
    /// The configuration or source file. It has no line, or each edit would rewrite everything below it in the store.
    pub source: SmolStr,
}

/// Where a job, a trigger or a calendar came from. Neither kind removes or overwrites the other.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    /// A Rust call or an HTTP request.
    #[default]
    Api,
    /// An annotation or a file.
    Declared(Arc<Owner>),
}

impl Origin {
    /// The application that declared it, if any did.
    pub fn application(&self) -> Option<&SmolStr> {
        match self {
            Self::Api => None,
            Self::Declared(owner) => Some(&owner.application),
        }
    }

    /// Whether an annotation or a file declared it.
    pub fn is_declared(&self) -> bool {
        matches!(self, Self::Declared(_))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Api => f.write_str("the API"),
            Self::Declared(owner) => write!(f, "{} (application {})", owner.source, owner.application),
        }
    }
}
