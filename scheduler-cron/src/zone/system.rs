//! This machine's zone, under a name that another machine reads the same way.

use std::io::{ErrorKind, Read};
use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Zone, ZoneError, names};
use crate::civil::DAY;
use crate::error::Quoted;

const HELP: &str = "set `timeZone`, or the `TZ` variable, to an IANA name such as `Europe/Berlin`";
const LARGEST_ZONE_FILE: u64 = 1 << 20;
const MOST_LINKS: usize = 16;
/// 2015-01-01. Every copy of the zone data still in use agrees on the years that follow it.
const SETTLED_PAST: i64 = 1_420_070_400;

pub(super) fn zone() -> Result<Zone, ZoneError> {
    match std::env::var_os("TZ") {
        Some(variable) => from_variable(&variable.to_string_lossy()),
        None if cfg!(unix) => from_setting(Path::new("/etc/localtime")),
        None => TimeZone::try_system()
            .ok()
            .and_then(|zone| by_name(zone.iana_name()?))
            .ok_or_else(|| ZoneError::new("the system's time zone has no IANA name", HELP)),
    }
}

fn from_variable(variable: &str) -> Result<Zone, ZoneError> {
    match variable.strip_prefix(':').unwrap_or(variable) {
        "" => Ok(Zone::utc()),
        path if path.starts_with('/') => from_file(Path::new(path)),
        name => by_name(name).or_else(|| by_rule(name)).ok_or_else(|| {
            ZoneError::new(format!("the `TZ` variable, {}, is not a time zone", Quoted(variable)), HELP)
        }),
    }
}

fn from_setting(path: &Path) -> Result<Zone, ZoneError> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Zone::utc()),
        _ => from_file(path),
    }
}

fn from_file(path: &Path) -> Result<Zone, ZoneError> {
    let refuse = |why: String| ZoneError::new(format!("the system's time zone file {} {why}", path.display()), HELP);
    let named = by_path(path);
    let mut bytes = Vec::new();
    if let Err(error) = std::fs::File::open(path).and_then(|file| file.take(LARGEST_ZONE_FILE).read_to_end(&mut bytes))
    {
        // A slim image may have the link without the zone data that it points to.
        return named.ok_or_else(|| refuse(format!("cannot be read: {error}")));
    }
    let actual = TimeZone::tzif("Local", &bytes).map_err(|error| refuse(format!("is not valid: {error}")))?;
    // Mounting a host's `/etc/localtime` into a container replaces the file behind the link, and the name then lies.
    let named = named.filter(|zone| agree(zone.time_zone(), &actual, SETTLED_PAST));
    // The last line of a zone file is the POSIX rule for the times after its last listed change.
    let last_line = || str::from_utf8(bytes.trim_ascii_end().rsplit(|&byte| byte == b'\n').next()?).ok();
    named
        .or_else(|| by_rule(last_line()?).filter(|zone| agree(zone.time_zone(), &actual, Timestamp::now().as_second())))
        .ok_or_else(|| refuse("does not say which zone it is".to_owned()))
}

/// The zone named by a path, or by a link that it leads through, under a `zoneinfo` folder.
fn by_path(path: &Path) -> Option<Zone> {
    let links = std::iter::successors(Some(path.to_owned()), |link| Some(link.parent()?.join(link.read_link().ok()?)));
    links.take(MOST_LINKS).find_map(|link| by_name(link.to_str()?.rsplit_once("zoneinfo/")?.1))
}

fn by_name(name: &str) -> Option<Zone> {
    let zone = names::iana(name.trim_start_matches("posix/"))?;
    // `Zone::get` refuses `EST`, and reads `GMT+0` as an offset. Here they can only be IANA's fixed zones.
    if names::read(zone.name()) == Ok(zone) { Some(zone) } else { names::fixed(zone.offset_at(SETTLED_PAST)) }
}

/// A POSIX rule, in which `UTC+8` is eight hours *behind* UTC.
fn by_rule(rule: &str) -> Option<Zone> {
    let rules = TimeZone::posix(rule).ok()?;
    if rule.contains(',') {
        Zone::intern_rule(rule, rules).ok()
    } else {
        names::fixed(rules.to_offset(Timestamp::UNIX_EPOCH).seconds())
    }
}

/// Whether two zones have the same offset in each week of the three years from `start`.
fn agree(one: &TimeZone, other: &TimeZone, start: i64) -> bool {
    let mut weeks = (0..3 * 53).filter_map(|week| Timestamp::from_second(start + week * 7 * DAY).ok());
    weeks.all(|instant| one.to_offset(instant) == other.to_offset(instant))
}
