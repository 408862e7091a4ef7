//! The public face of an expression.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use smol_str::SmolStr;

use crate::pattern::{Extras, Pattern, Sets};
use crate::{CronError, Dialect, Zone, civil, explain, parse};

/// A parsed cron expression.
///
/// It takes 56 bytes, and nothing on the heap unless its text is over 23 bytes long or it uses `L`, `W`, `#`, `C` or
/// a year. Two are equal if they have the same text and dialect. Serde writes it as its text, or as
/// `{expression, dialect}` if a dialect was named.
///
/// # Clock changes
///
/// An expression whose hour field matches all 24 hours fires whenever the clock's reading matches: in both passes of a
/// repeated hour, and not for a skipped one. Any other fires once for each matching wall-clock time: a repeated time
/// on its first occurrence, and skipped times together at the first instant after the gap.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Cron {
    text: SmolStr,
    meaning: Meaning,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Meaning {
    Plain(Sets),
    Extended(Arc<(Sets, Extras)>),
}

impl Cron {
    /// Reads a Quartz expression, or a Spring or Unix one that has only one meaning.
    ///
    /// # Errors
    ///
    /// The text is malformed, ambiguous or over 2,048 bytes long.
    pub fn parse(text: &str) -> Result<Self, CronError> {
        Self::parse_in(text, None)
    }

    /// Reads an expression by one dialect's rules. With `None` this is [`Cron::parse`].
    ///
    /// # Errors
    ///
    /// The text is not an expression of that dialect.
    pub fn parse_in(text: &str, dialect: Option<Dialect>) -> Result<Self, CronError> {
        let (sets, extras) = parse::parse(text, dialect)?;
        let sets = Sets { dialect, ..sets };
        let meaning = match extras {
            None => Meaning::Plain(sets),
            Some(extras) => Meaning::Extended(Arc::new((sets, extras))),
        };
        Ok(Self { text: SmolStr::new(text), meaning })
    }

    /// The text as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The dialect that was named when it was parsed.
    pub fn dialect(&self) -> Option<Dialect> {
        self.pattern().sets.dialect
    }

    /// Whether it is `-`, which never fires.
    pub fn is_disabled(&self) -> bool {
        self.pattern().sets.seconds == 0
    }

    /// Whether a day is marked `C`, and so moves with the trigger's calendar.
    pub fn uses_calendar(&self) -> bool {
        self.pattern().extras.is_some_and(Extras::uses_calendar)
    }

    /// The schedule in English: `At 10:15, Monday to Friday`.
    pub fn describe(&self) -> String {
        explain::describe(self)
    }

    /// Likely slips in an expression that is nonetheless valid, a sentence each.
    pub fn notes(&self) -> Vec<String> {
        explain::notes(self)
    }

    /// The first fire strictly after `after`, or `None` if the schedule has ended.
    #[inline]
    pub fn next_after(&self, after: Timestamp, zone: Zone) -> Option<Timestamp> {
        Timestamp::from_second(self.next_after_second(civil::floor_second(after), zone)?).ok()
    }

    /// [`Cron::next_after`] in Unix seconds. A day marked `C` counts as that day itself.
    pub fn next_after_second(&self, unix_seconds: i64, zone: Zone) -> Option<i64> {
        self.pattern().next_fire(unix_seconds, zone, None)
    }

    /// [`Cron::next_after_second`] with a calendar for the days marked `C`.
    ///
    /// Each such day moves to the first day on or after it for which `includes_day` holds, even in a later month. Dates
    /// are those of `zone`. Days without the mark are neither moved nor removed. The search gives up after ten years of
    /// excluded days.
    pub fn next_after_second_with(
        &self,
        unix_seconds: i64,
        zone: Zone,
        includes_day: &dyn Fn(Date) -> bool,
    ) -> Option<i64> {
        self.pattern().next_fire(unix_seconds, zone, self.uses_calendar().then_some(includes_day))
    }

    /// Whether the clock's reading at that second matches, in either pass of a repeated hour.
    pub fn matches_second(&self, unix_seconds: i64, zone: Zone) -> bool {
        self.pattern().matches(unix_seconds, zone)
    }

    /// The first second **at or after** `unix_seconds` for which [`Cron::matches_second`] is false, or `None` if every
    /// second from then on matches.
    pub fn next_non_matching_second(&self, unix_seconds: i64, zone: Zone) -> Option<i64> {
        self.pattern().next_mismatch(unix_seconds, zone)
    }

    #[inline]
    pub(crate) fn pattern(&self) -> Pattern<'_> {
        match &self.meaning {
            Meaning::Plain(sets) => Pattern { sets, extras: None },
            Meaning::Extended(both) => Pattern { sets: &both.0, extras: Some(&both.1) },
        }
    }
}

impl fmt::Display for Cron {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl fmt::Debug for Cron {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dialect() {
            None => write!(f, "Cron({:?})", self.text),
            Some(dialect) => write!(f, "Cron({:?}, {dialect})", self.text),
        }
    }
}

impl FromStr for Cron {
    type Err = CronError;

    fn from_str(text: &str) -> Result<Self, CronError> {
        Self::parse(text)
    }
}

impl Serialize for Cron {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(dialect) = self.dialect() else { return serializer.serialize_str(&self.text) };
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry("expression", &self.text)?;
        map.serialize_entry("dialect", &dialect)?;
        map.end()
    }
}

impl<'de> Deserialize<'de> for Cron {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CronVisitor)
    }
}

struct CronVisitor;

impl<'de> de::Visitor<'de> for CronVisitor {
    type Value = Cron;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a cron expression, or a map with `expression` and `dialect`")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Cron, E> {
        Cron::parse(text).map_err(E::custom)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Cron, A::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct WithDialect {
            expression: SmolStr,
            dialect: Option<Dialect>,
        }
        let written = WithDialect::deserialize(de::value::MapAccessDeserializer::new(map))?;
        Cron::parse_in(&written.expression, written.dialect).map_err(de::Error::custom)
    }
}
