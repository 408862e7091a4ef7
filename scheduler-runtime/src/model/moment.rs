use std::fmt;
use std::num::NonZeroU64;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use jiff::{Timestamp, civil};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Zone;
use super::serde_helpers::parse_text;
use crate::Error;

/// An instant, to the millisecond. It displays and parses as RFC 3339.
///
/// It converts from and into [`jiff::Timestamp`], [`SystemTime`] and `chrono::DateTime`. A finer time rounds up, so
/// that nothing fires before it. Arithmetic stops at [`Moment::MIN`] and [`Moment::MAX`].
///
/// ```
/// use std::time::Duration;
/// use scheduler_runtime::model::Moment;
///
/// let noon: Moment = "2030-01-01T13:00:00+01:00".parse()?;
/// assert_eq!((noon + Duration::from_millis(1500)).to_string(), "2030-01-01T12:00:01.5Z");
/// # Ok::<(), scheduler_runtime::Error>(())
/// ```
// Counted from just before `MIN`, so that `Option<Moment>` is one word too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Moment(NonZeroU64);

const MIN_MILLIS: i64 = -62_135_596_800_000;
const MAX_MILLIS: i64 = 253_370_764_800_000;

impl Moment {
    /// The start of the year 1.
    pub const MIN: Self = Self::from_millis(MIN_MILLIS);
    /// The start of the year 9999.
    pub const MAX: Self = Self::from_millis(MAX_MILLIS);

    /// The moment this many milliseconds after the Unix epoch.
    pub const fn from_millis(millis: i64) -> Self {
        let clamped = if millis < MIN_MILLIS {
            MIN_MILLIS
        } else if millis > MAX_MILLIS {
            MAX_MILLIS
        } else {
            millis
        };
        Self(NonZeroU64::MIN.saturating_add((clamped - MIN_MILLIS) as u64))
    }

    /// The latest moment that is not after `time`: how a clock is read, so that nothing is due too soon.
    pub fn floor(time: Timestamp) -> Self {
        Self::from_millis(time.as_millisecond() - i64::from(time.subsec_nanosecond() % 1_000_000 < 0))
    }

    /// Milliseconds since the Unix epoch.
    pub const fn as_millis(self) -> i64 {
        (self.0.get() - 1) as i64 + MIN_MILLIS
    }

    /// Whole seconds since the Unix epoch, rounded down.
    pub const fn as_seconds(self) -> i64 {
        self.as_millis().div_euclid(1000)
    }

    /// The time from `earlier` to this moment, or zero if `earlier` is not earlier.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.get().saturating_sub(earlier.0.get()))
    }

    /// `duration`, rounded up to whole milliseconds.
    pub(crate) fn whole(duration: Duration) -> Duration {
        Duration::from_millis(whole_millis(duration).unsigned_abs())
    }

    /// This moment as a jiff timestamp.
    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.as_millis()).unwrap_or(Timestamp::MAX)
    }

    /// The date and the time on a wall clock in `zone`.
    pub fn in_zone(self, zone: Zone) -> civil::DateTime {
        zone.time_zone().to_datetime(self.timestamp())
    }

    /// This moment as a chrono date and time.
    #[cfg(feature = "chrono")]
    pub fn to_chrono(self) -> chrono::DateTime<chrono::Utc> {
        SystemTime::from(self).into()
    }
}

fn whole_millis(duration: Duration) -> i64 {
    let millis =
        duration.as_secs().saturating_mul(1000).saturating_add(duration.subsec_nanos().div_ceil(1_000_000).into());
    i64::try_from(millis).unwrap_or(i64::MAX)
}

impl Add<Duration> for Moment {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self::from_millis(self.as_millis().saturating_add(whole_millis(duration)))
    }
}

impl Sub<Duration> for Moment {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self::from_millis(self.as_millis().saturating_sub(whole_millis(duration)))
    }
}

impl From<Timestamp> for Moment {
    fn from(time: Timestamp) -> Self {
        Self::from_millis(time.as_millisecond() + i64::from(time.subsec_nanosecond() % 1_000_000 > 0))
    }
}

impl From<jiff::ZonedDateTime> for Moment {
    fn from(time: jiff::ZonedDateTime) -> Self {
        time.timestamp().into()
    }
}

impl From<Moment> for Timestamp {
    fn from(moment: Moment) -> Self {
        moment.timestamp()
    }
}

impl From<SystemTime> for Moment {
    fn from(time: SystemTime) -> Self {
        match time.duration_since(SystemTime::UNIX_EPOCH) {
            Ok(after) => Self::from_millis(0) + after,
            Err(before) => Self::from_millis(0) - before.duration(),
        }
    }
}

impl From<Moment> for SystemTime {
    fn from(moment: Moment) -> Self {
        let distance = Duration::from_millis(moment.as_millis().unsigned_abs());
        if moment.as_millis() < 0 { Self::UNIX_EPOCH - distance } else { Self::UNIX_EPOCH + distance }
    }
}

#[cfg(feature = "chrono")]
impl<Z: chrono::TimeZone> From<chrono::DateTime<Z>> for Moment {
    fn from(time: chrono::DateTime<Z>) -> Self {
        SystemTime::from(time).into()
    }
}

#[cfg(feature = "chrono")]
impl From<Moment> for chrono::DateTime<chrono::Utc> {
    fn from(moment: Moment) -> Self {
        moment.to_chrono()
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timestamp().fmt(f)
    }
}

impl fmt::Debug for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse::<Timestamp>().map(Self::from).map_err(|cause| {
            Error::invalid(format_args!("`{text}` is not a time with an offset"))
                .with_cause(cause)
                .with_help("write it like 2030-01-31T09:00:00Z")
        })
    }
}

/// A time as people write it: an instant, or a wall-clock time that the trigger's zone turns into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum When {
    /// The same instant everywhere.
    Instant(Moment),
    /// A time without an offset.
    Local(civil::DateTime),
}

impl When {
    /// The instant meant. A skipped time is the first instant after the gap, and a repeated one its first occurrence.
    pub fn resolve(self, zone: Zone) -> Moment {
        match self {
            Self::Instant(moment) => moment,
            Self::Local(time) => {
                zone.resolve(time).map_or(if time.year() < 0 { Moment::MIN } else { Moment::MAX }, Moment::from)
            }
        }
    }
}

impl<T: Into<Moment>> From<T> for When {
    fn from(time: T) -> Self {
        Self::Instant(time.into())
    }
}

impl From<civil::DateTime> for When {
    fn from(time: civil::DateTime) -> Self {
        Self::Local(time)
    }
}

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Instant(moment) => moment.fmt(f),
            Self::Local(time) => time.fmt(f),
        }
    }
}

impl FromStr for When {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let unreadable = |cause: jiff::Error| {
            Error::invalid(format_args!("`{text}` is not a time"))
                .with_cause(cause)
                .with_help("write it like 2030-01-31T09:00:00, with `Z` or `+01:00` after it to fix the offset")
        };
        // As every stored instant is written.
        if text.ends_with('Z') {
            return text.parse::<Timestamp>().map(Self::from).map_err(unreadable);
        }
        let pieces = jiff::fmt::temporal::Pieces::parse(text).map_err(unreadable)?;
        if pieces.time_zone_annotation().is_some() {
            text.parse::<jiff::ZonedDateTime>().map(Self::from).map_err(unreadable)
        } else if pieces.offset().is_some() {
            text.parse::<Timestamp>().map(Self::from).map_err(unreadable)
        } else {
            text.parse().map(Self::Local).map_err(unreadable)
        }
    }
}

macro_rules! serde_as_text {
    ($($type:ty),*) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                parse_text(deserializer, str::parse)
            }
        }
    )*};
}
serde_as_text!(Moment, When);
