//! Time zones as Java and .NET name them.

use windows_timezones::WindowsTimezone;

use crate::config::syntax::Span;
use crate::import::Importer;
use crate::import::findings::Known;
use crate::model::Zone;

/// `java.time.ZoneId.SHORT_IDS`.
const JAVA_ABBREVIATIONS: &str = "ACT=Australia/Darwin AET=Australia/Sydney AGT=America/Argentina/Buenos_Aires \
    ART=Africa/Cairo AST=America/Anchorage BET=America/Sao_Paulo BST=Asia/Dhaka CAT=Africa/Harare CNT=America/St_Johns \
    CST=America/Chicago CTT=Asia/Shanghai EAT=Africa/Addis_Ababa ECT=Europe/Paris EST=-05:00 HST=-10:00 \
    IET=America/Indiana/Indianapolis IST=Asia/Kolkata JST=Asia/Tokyo MIT=Pacific/Apia MST=-07:00 NET=Asia/Yerevan \
    NST=Pacific/Auckland PLT=Asia/Karachi PNT=America/Phoenix PRT=America/Puerto_Rico PST=America/Los_Angeles \
    SST=Pacific/Guadalcanal VST=Asia/Ho_Chi_Minh";

impl Importer<'_> {
    /// What `TimeZone.getTimeZone` gives, which is GMT for any name that it does not know.
    pub(in crate::import) fn java_zone(&mut self, name: &str, span: Span) -> Zone {
        let short = JAVA_ABBREVIATIONS.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        if let Some(zone) = short.and_then(|meant| Zone::get(meant).ok()) {
            self.findings.person(
                span,
                format!("Java reads the zone `{name}` as {zone}, which is kept: check that it was meant"),
            );
            return zone;
        }
        let is_offset = name.strip_prefix("GMT").is_some_and(|offset| offset.starts_with(['+', '-']));
        let is_exact = |zone: &Zone| zone.name() == name && name.starts_with(char::is_alphabetic);
        Zone::get(name).ok().filter(|zone| is_offset || is_exact(zone) || *zone == Zone::utc()).unwrap_or_else(|| {
            let message = format!(
                "Java knows no zone `{name}` and uses UTC for it, which is kept: set the `zone` that was meant"
            );
            self.findings.person(span, message);
            Zone::utc()
        })
    }

    /// One of Windows's names, such as `W. Europe Standard Time`, or of IANA's.
    pub(super) fn dotnet_zone(&mut self, name: &str, span: Span) -> Known<Zone> {
        let windows = name.split_whitespace().collect::<Vec<_>>().join(" ").parse::<WindowsTimezone>();
        self.named_zone(windows.map_or(name, |zone| zone.tzdb_id()), span)
    }

    /// For sources that refuse a name which they do not know.
    pub(in crate::import) fn named_zone(&mut self, name: &str, span: Span) -> Known<Zone> {
        Zone::get(name).or_else(|error| self.findings.broken(span, error.message(), error.help().unwrap_or_default()))
    }
}
