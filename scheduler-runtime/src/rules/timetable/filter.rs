//! What a chain of calendars says about an instant, and for how long that stays so.

use std::sync::Arc;

use jiff::civil;

use super::cron;
use super::custom::{self, BuiltCalendar};
use super::wall::{self, DAY, Millis, NEVER, Shape};
use crate::Result;
use crate::model::{Calendar, Day, Exclusion, MonthDay, Zone};

/// An answer that holds from the instant asked about until just before `until`, and perhaps longer.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    pub(super) excluded: bool,
    pub(super) until: Millis,
}

impl Verdict {
    pub(super) const NEVER_AGAIN: Self = Self { excluded: true, until: NEVER };
}

/// A trigger's calendar, if it has one, ready to be asked.
pub(super) struct Filter<'a> {
    calendar: Option<&'a Calendar>,
    zone: Zone,
    /// One for each custom link, in the order of the chain.
    customs: Vec<Arc<BuiltCalendar>>,
}

impl<'a> Filter<'a> {
    #[inline]
    pub(super) fn new(calendar: Option<&'a Calendar>, zone: Zone) -> Result<Self> {
        let mut customs = Vec::new();
        for link in calendar.into_iter().flat_map(Calendar::chain) {
            if let Exclusion::Custom(definition) = &link.excludes {
                customs.push(custom::calendar(definition)?);
            }
        }
        Ok(Self { calendar, zone, customs })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.calendar.is_none()
    }

    pub(super) fn has_custom(&self) -> bool {
        !self.customs.is_empty()
    }

    fn links(&self) -> impl Iterator<Item = (&'a Calendar, Zone)> {
        self.calendar.into_iter().flat_map(Calendar::chain).map(|link| (link, link.zone.unwrap_or(self.zone)))
    }

    fn verdicts(&self, time: Millis) -> impl Iterator<Item = (&'a Calendar, Verdict)> {
        let mut customs = self.customs.iter();
        self.links().map(move |(link, zone)| match &link.excludes {
            Exclusion::Custom(_) => (link, customs.next().map_or(Verdict::NEVER_AGAIN, |it| it.verdict(time, zone))),
            excludes => (link, built_in_verdict(excludes, zone, time)),
        })
    }

    pub(super) fn verdict(&self, time: Millis) -> Verdict {
        let mut all = Verdict { excluded: false, until: NEVER };
        for (_, link) in self.verdicts(time) {
            all = match (all.excluded, link.excluded) {
                (false, false) => Verdict { until: all.until.min(link.until), ..all },
                (true, true) => Verdict { until: all.until.max(link.until), ..all },
                (false, true) => link,
                (true, false) => all,
            };
        }
        all
    }

    pub(super) fn excluded_by(&self, time: Millis) -> Option<&'a Calendar> {
        self.verdicts(time).find(|(_, verdict)| verdict.excluded).map(|(link, _)| link)
    }

    /// The last date that is excluded by name. After it, the built-in kinds only repeat themselves.
    pub(super) fn last_holiday(&self) -> Option<Millis> {
        let last = |(link, zone): (&Calendar, Zone)| match &link.excludes {
            Exclusion::Holiday(dates) => dates.last().map(|date| wall::instant(zone, (*date).into())),
            _ => None,
        };
        self.links().filter_map(last).max()
    }

    /// What decides the exclusions of the UTC day at `midnight`, if that can be told.
    pub(super) fn shape(&self, midnight: Millis) -> Option<Shape> {
        (!self.has_custom()).then(|| {
            let mut shape = Shape::default();
            for (link, zone) in self.links() {
                shape.add_dates(zone, midnight, |date| lists(&link.excludes, date));
            }
            shape
        })
    }
}

/// Whether the calendar names this date, to exclude all or some of it.
fn lists(excludes: &Exclusion, date: civil::Date) -> bool {
    let (month, day) = (date.month().unsigned_abs(), date.day().unsigned_abs());
    match excludes {
        Exclusion::Annual(days) => days.contains(&MonthDay { month, day }),
        Exclusion::Monthly(days) => days.contains(&day),
        Exclusion::Weekly(days) => days.contains(&date.weekday().into()),
        Exclusion::Holiday(dates) => dates.contains(&date),
        Exclusion::Cron(expression) => cron::lists(expression, date),
        Exclusion::Daily { .. } | Exclusion::Custom(_) => true,
    }
}

fn built_in_verdict(excludes: &Exclusion, zone: Zone, time: Millis) -> Verdict {
    let reading = time + wall::offset(zone, time);
    let now = reading.rem_euclid(DAY);
    let (excluded, holds_for) = match excludes {
        Exclusion::Weekly(days) if days.len() == Day::ALL.len() => return Verdict::NEVER_AGAIN,
        Exclusion::Cron(expression) => match cron::stretch(expression, reading) {
            (excluded, Some(change)) => (excluded, DAY.min(change - reading)),
            (excluded, None) => {
                // A clock that is about to be put back shows earlier readings again.
                let steady = wall::steady_until(zone, time, time + DAY);
                return Verdict { excluded, until: if steady < time + DAY { steady } else { NEVER } };
            }
        },
        Exclusion::Daily { from, to, invert } => {
            let (opens, closes) = (wall::time_of_day(*from), wall::time_of_day(*to) + 1);
            let inside = if opens < closes { opens <= now && now < closes } else { opens <= now || now < closes };
            (inside != *invert, [opens, closes].into_iter().filter(|edge| *edge > now).min().unwrap_or(DAY) - now)
        }
        _ => (lists(excludes, wall::reading(zone, time).date()), DAY - now),
    };
    Verdict { excluded, until: wall::steady_until(zone, time, time + holds_for) }
}
