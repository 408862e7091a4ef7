//! Quartz's calendars as beans. Those that only Java code can fill, such as holidays, are left to a person.

use jiff::civil;

use super::Context;
use super::definition::{Kind, Value};
use super::values::Unread;
use crate::import::findings::Known;
use crate::model::{Calendar, Day, Exclusion};

impl Context<'_, '_> {
    pub(super) fn add_calendar(&mut self, name: &str, value: &Value) {
        let Ok(calendar) = self.calendar(value) else { return };
        let Self { importer, .. } = self;
        if let Err(error) = crate::rules::validate::calendar(&calendar) {
            importer.findings.invalid(value.span, &error);
        } else if *importer.draft.calendars.entry(name.into()).or_insert_with(|| calendar.clone()) == calendar {
            importer.findings.mapped(value.span, format!("calendar `{name}`"));
        } else {
            importer
                .findings
                .person(value.span, format!("there is another calendar `{name}`, which all triggers now use"));
        }
    }

    fn calendar(&mut self, value: &Value) -> Known<Calendar> {
        let bean = self.bean(value, "a calendar")?;
        let mut unread = self.open(&bean);
        let (mut texts, mut base, mut zone) = (Vec::new(), unread.take("baseCalendar"), unread.take("timeZone"));
        for argument in &bean.arguments {
            match self.follow(argument)?.kind {
                Kind::Bean(other) if other.kind().ends_with("Calendar") => base = Some(argument.clone()),
                Kind::Bean(_) => zone = Some(argument.clone()),
                Kind::Null => {}
                _ => texts.push(self.text(argument)?),
            }
        }
        let excludes = match (bean.kind(), texts.as_slice()) {
            _ if !bean.is_standard() => None,
            ("WeeklyCalendar", []) => Some(match self.days_excluded(&mut unread)? {
                // Java's days count from Sunday's 1.
                Some(days) => Exclusion::Weekly(
                    Day::ALL.into_iter().filter(|day| days.contains(&((*day as u8 + 1) % 7 + 1))).collect(),
                ),
                None => Exclusion::Weekly([Day::Sat, Day::Sun].into()),
            }),
            ("MonthlyCalendar", []) => self
                .days_excluded(&mut unread)?
                .map(|days| Exclusion::Monthly(days.iter().map(|day| day + 1).collect())),
            ("CronCalendar", [expression]) => Some(Exclusion::Cron(self.importer.quartz_cron(expression, bean.span)?)),
            ("DailyCalendar", [from, to]) => {
                let invert = self.flag(&mut unread, "invertTimeRange")?.unwrap_or(false);
                time_of_day(from).zip(time_of_day(to)).map(|(from, to)| Exclusion::Daily { from, to, invert })
            }
            _ => None,
        };
        let Some(excludes) = excludes else {
            return self.unexpected(&Value::new(Kind::Bean(bean), value.span), "a calendar");
        };
        let calendar = Calendar {
            excludes,
            zone: zone.map(|zone| self.zone(&zone)).transpose()?,
            base: base
                .map(|base| self.nested(base.span, |context| context.calendar(&base)).map(Box::new))
                .transpose()?,
            description: self.optional_text(&mut unread, "description"),
        };
        self.close(unread, &[]);
        Ok(calendar)
    }

    /// The positions that are true in the array `daysExcluded`.
    fn days_excluded(&mut self, bean: &mut Unread) -> Known<Option<Vec<u8>>> {
        let Some(array) = bean.take("daysExcluded") else { return Ok(None) };
        let texts: Vec<_> = self.list(&array)?.iter().map(|item| self.text(item)).collect::<Known<_>>()?;
        let flags = texts
            .iter()
            .flat_map(|text| text.split(','))
            .map(|flag| self.importer.chosen(flag, "true or false", array.span));
        let flags: Vec<bool> = flags.collect::<Known<_>>()?;
        Ok(Some((0..31).zip(flags).filter_map(|(position, is_excluded)| is_excluded.then_some(position)).collect()))
    }
}

/// `HH:MM[:SS[:mmm]]`.
fn time_of_day(text: &str) -> Option<civil::Time> {
    let parts: Vec<i16> = text.split(':').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let small = |index: usize| i8::try_from(parts.get(index).copied().unwrap_or(0)).ok();
    let nanoseconds = i32::from(parts.get(3).copied().unwrap_or(0)).checked_mul(1_000_000)?;
    civil::Time::new(small(0)?, small(1)?, small(2)?, nanoseconds).ok().filter(|_| (2..=4).contains(&parts.len()))
}
