//! Durations, times, zones, days and cron expressions.

use std::ops::Range;
use std::time::Duration;

use jiff::civil;
use scheduler_cron::duration;

use super::{Item, Reader};
use crate::config::diagnostics::Problem;
use crate::config::keys::Shape;
use crate::config::keys::choices::Choice;
use crate::config::syntax::Span;
use crate::model::{Cron, Day, MonthDay, When, Zone};

impl Reader<'_> {
    fn refuse<T>(&mut self, span: Span, message: &str, help: Option<&str>) -> Option<T> {
        self.fail(Problem { span, message: message.into(), help: help.map(Into::into) })
    }

    pub(super) fn duration(&mut self, item: Item<'_>) -> Option<Duration> {
        let text = self.text(item)?;
        let parsed = match item.shape {
            Shape::Millis => duration::parse_or_millis(&text.replace('_', "")),
            _ if text == "0" => Ok(Duration::ZERO),
            _ => duration::parse(&text),
        };
        parsed.map_or_else(|error| self.refuse(item.node.span, error.message(), error.help()), Some)
    }

    /// As in Spring, an empty zone is none.
    pub(super) fn zone(&mut self, item: Item<'_>) -> Option<Zone> {
        let text = self.text(item).filter(|text| !text.is_empty())?;
        Zone::get(text.trim()).map_or_else(|error| self.refuse(item.node.span, error.message(), error.help()), Some)
    }

    pub(super) fn when(&mut self, item: Item<'_>) -> Option<When> {
        let help = "write it like 2030-01-31T09:00:00, with `Z` or `+01:00` after it to fix the offset";
        self.parsed(item, "a date and time", help, date_and_time)
    }

    pub(super) fn time_of_day(&mut self, item: Item<'_>) -> Option<civil::Time> {
        self.parsed(item, "a time of day", "write it like 09:00 or 23:59:59", |text| match text.split_once(':')? {
            (hour, rest) if hour.len() <= 2 && !rest.contains(['+', '-', '[']) => {
                format!("{hour:0>2}:{rest}").parse().ok()
            }
            _ => None,
        })
    }

    pub(super) fn date(&mut self, item: Item<'_>) -> Option<civil::Date> {
        self.parsed(item, "a date", "write the year, the month and the day, as in 2030-12-25", |text| {
            let (year, rest) = text.split_once(['-', '/', '.']).filter(|(year, _)| year.len() == 4)?;
            let (month, day) = rest.split_once(['-', '/', '.'])?;
            civil::Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
        })
    }

    pub(super) fn month_day(&mut self, item: Item<'_>) -> Option<MonthDay> {
        self.parsed(item, "a day of the year", "write the month and the day, as in 12-25", |text| {
            let (month, day) = text.strip_prefix("--").unwrap_or(text).split_once('-')?;
            Some(MonthDay { month: month.parse().ok()?, day: day.parse().ok()? })
        })
    }

    /// Days and ranges of them, such as `MON-FRI`, in the order written.
    pub(super) fn days_of_week(&mut self, item: Item<'_>) -> Option<Vec<Day>> {
        let ranges = self.list(item, |reader, item| {
            reader.parsed(item, "a day of the week", "write a name such as MON, or a range such as MON-FRI", |text| {
                let (first, last) = text.split_once('-').unwrap_or((text, text));
                Some((Day::from_word(first.trim())? as usize, Day::from_word(last.trim())? as usize))
            })
        })?;
        let days = |(first, last)| Day::ALL.into_iter().cycle().skip(first).take((last + 7 - first) % 7 + 1);
        Some(ranges.into_iter().flat_map(days).collect())
    }

    /// The `cron` of a trigger or a calendar, in its `cronDialect`.
    pub(super) fn cron(&mut self, of: Item<'_>, item: Item<'_>) -> Option<Cron> {
        let dialect = match of.get("cronDialect") {
            Some(dialect) => Some(self.choice(dialect)?),
            None => self.dialect,
        };
        let text = self.text(item)?;
        let text = text.trim();
        let key = (text.into(), dialect.map(Choice::word));
        if let Some(cron) = self.crons.get(&key) {
            return Some(cron.clone());
        }
        match Cron::parse_in(text, dialect) {
            Ok(cron) => Some(self.crons.entry(key).or_insert(cron).clone()),
            Err(error) => self.refuse(self.within(item.node.span, text, error.span()), error.message(), error.help()),
        }
    }

    /// The place of a part of `text`, if the file has that text letter for letter.
    fn within(&self, span: Span, text: &str, part: Range<usize>) -> Span {
        let written = self.report.source(span).and_then(|source| source.text.get(span.range()));
        match written.and_then(|written| written.find(text)).map(|at| span.range().start + at) {
            Some(start) if !part.is_empty() => Span::new(span.source, start + part.start..start + part.end),
            _ => span,
        }
    }
}

/// With the year first, slashes are as clear as dashes.
pub(super) fn date_and_time(text: &str) -> Option<When> {
    if text.find('/') == Some(4) { text.replacen('/', "-", 2).parse().ok() } else { text.parse().ok() }
}
