//! Time zones: `names` reads what people write, `system` asks the machine, `data` supplies the rules and `periods`
//! makes them quick to consult.

mod data;
mod names;
mod periods;
mod system;

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::{OnceLock, PoisonError, RwLock};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, TimeZone};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use smol_str::SmolStr;

pub use data::{ZoneData, zone_data};
use periods::{Period, Periods};

use crate::civil::floor_second;
use crate::error::{Problem, explains_problem};

/// Zones are never freed. This is room for every IANA name and whole-minute offset, and a thousand POSIX rules.
const MOST_ZONES: usize = 4096;

/// A time zone, as small and as cheap to copy as a pointer.
///
/// Two are equal if they have the same [name](Zone::name), which is also how serde writes one.
#[derive(Clone, Copy)]
pub struct Zone(&'static Rules);

struct Rules {
    name: &'static str,
    time_zone: TimeZone,
    periods: OnceLock<Periods>,
}

static UTC: Rules = Rules { name: "UTC", time_zone: TimeZone::UTC, periods: OnceLock::new() };
static LOADED: RwLock<BTreeMap<&'static str, Zone>> = RwLock::new(BTreeMap::new());

/// Why a time zone could not be had. `Display` gives the message and the help.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ZoneError {
    problem: Box<Problem>,
}

explains_problem!(ZoneError);

impl ZoneError {
    fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { problem: Problem::new(message, help) }
    }
}

impl Zone {
    /// UTC, which needs no zone data.
    pub const fn utc() -> Self {
        Self(&UTC)
    }

    /// The zone with an IANA name in any letter case (`Europe/Berlin`), a fixed offset with Java's sign (`GMT+8`,
    /// `UTC+08:00`, `+08:00`, `Z`) or a POSIX rule with its dates (`CET-1CEST,M3.5.0,M10.5.0/3`).
    ///
    /// # Errors
    ///
    /// The name is unknown, or is an abbreviation such as `CST` that means different things in different places.
    pub fn get(name: &str) -> Result<Self, ZoneError> {
        Self::loaded(name).map_or_else(|| names::read(name.trim()), Ok)
    }

    /// This machine's zone, from `TZ` or else the system's setting, under a name that means the same on any machine.
    /// It is UTC if neither is set.
    ///
    /// # Errors
    ///
    /// A zone is set but cannot be read, or has no name and no rule that could stand for one.
    pub fn system() -> Result<Self, ZoneError> {
        system::zone()
    }

    /// The name in its usual spelling, which [`Zone::get`] reads back. A fixed offset's is like `+08:00`.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The rules, for use with `jiff`.
    pub fn time_zone(self) -> &'static TimeZone {
        &self.0.time_zone
    }

    /// How many seconds the clock is ahead of UTC at that instant.
    #[inline]
    pub fn offset_at(self, unix_seconds: i64) -> i32 {
        self.period_at(unix_seconds).offset
    }

    /// The instant of a wall-clock time: for a skipped time the first instant after the gap, and for a repeated time
    /// its first occurrence. `None` if that is outside the range of a `Timestamp`.
    pub fn resolve(self, time: DateTime) -> Option<Timestamp> {
        match self.time_zone().to_ambiguous_timestamp(time).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Fold { before: offset, .. } => {
                offset.to_timestamp(time).ok()
            }
            AmbiguousOffset::Gap { before, .. } => {
                let past_the_gap = floor_second(before.to_timestamp(time).ok()?);
                Timestamp::from_second(self.period_at(past_the_gap).start).ok()
            }
        }
    }

    #[inline]
    pub(crate) fn period_at(self, second: i64) -> Period {
        if self == Self::utc() {
            return Period::UTC;
        }
        let Rules { time_zone, periods, .. } = self.0;
        periods.get_or_init(|| Periods::of(time_zone)).at(second).unwrap_or_else(|| Period::at(time_zone, second))
    }

    fn loaded(name: &str) -> Option<Self> {
        if name == UTC.name {
            return Some(Self::utc());
        }
        LOADED.read().unwrap_or_else(PoisonError::into_inner).get(name).copied()
    }

    /// The one `Zone` with this name.
    fn intern(name: &str, time_zone: TimeZone) -> Self {
        let mut loaded = LOADED.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(&zone) = loaded.get(name) {
            return zone;
        }
        let name: &'static str = name.to_owned().leak();
        let zone = Self(Box::leak(Box::new(Rules { name, time_zone, periods: OnceLock::new() })));
        loaded.insert(name, zone);
        zone
    }

    /// As `intern`, for POSIX rules, of which there is no end.
    fn intern_rule(rule: &str, time_zone: TimeZone) -> Result<Self, ZoneError> {
        if LOADED.read().unwrap_or_else(PoisonError::into_inner).len() >= MOST_ZONES {
            let message = format!("more than {MOST_ZONES} different time zones are in use");
            return Self::loaded(rule).ok_or_else(|| ZoneError::new(message, names::USE_IANA));
        }
        Ok(Self::intern(rule, time_zone))
    }
}

impl PartialEq for Zone {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Zone {}

impl Hash for Zone {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Debug for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Zone({})", self.name())
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Zone {
    type Err = ZoneError;

    fn from_str(name: &str) -> Result<Self, ZoneError> {
        Self::get(name)
    }
}

impl Serialize for Zone {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Zone {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::get(&SmolStr::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
