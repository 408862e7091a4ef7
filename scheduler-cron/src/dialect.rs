//! The families of cron syntax.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::error::{Problem, Quoted, explains_problem};
use crate::nearest;

/// Whose rules an expression is read by. Without one, an expression is accepted if it has a single meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// Six or seven fields. 1 is Sunday, and only one day field may be restricted.
    Quartz,
    /// Six fields. 1 is Monday, 0 and 7 are Sunday, and both day fields must match.
    Spring,
    /// Five fields. 1 is Monday, 0 and 7 are Sunday, and of two restricted day fields either may match.
    Unix,
}

impl Dialect {
    const ALL: [Self; 3] = [Self::Quartz, Self::Spring, Self::Unix];

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Quartz => "quartz",
            Self::Spring => "spring",
            Self::Unix => "unix",
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Dialect {
    type Err = UnknownDialect;

    fn from_str(name: &str) -> Result<Self, UnknownDialect> {
        let name = name.trim();
        Self::ALL.into_iter().find(|dialect| dialect.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let help = match nearest(name, Self::ALL.map(Self::name)) {
                Some(known) => format!("did you mean `{known}`?"),
                None => "the dialects are `quartz`, `spring` and `unix`".to_owned(),
            };
            UnknownDialect { problem: Problem::new(format!("unknown cron dialect {}", Quoted(name)), help) }
        })
    }
}

impl<'de> Deserialize<'de> for Dialect {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// A name that is not a [`Dialect`]'s.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownDialect {
    problem: Box<Problem>,
}

explains_problem!(UnknownDialect);
