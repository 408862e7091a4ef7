//! The two day fields, with `?`, `L`, `W`, `#` and `C`.

use super::Syntax;
use super::values::{Read, Reader, cut, number};
use crate::pattern::{ALL_DAYS, ALL_WEEKDAYS, Extras};

impl Reader<'_> {
    /// The plain days of the month. The others go into `extras`.
    #[inline]
    pub fn days(self, extras: &mut Option<Extras>) -> Read<u32> {
        if matches!(self.text, "*" | "?") {
            return Ok(ALL_DAYS);
        }
        let mut days = 0;
        self.items(|item| {
            let (day, nearest) = strip_mark(item, 'W').map_or((item, false), |day| (day, true));
            if let Some(offset) = day.strip_prefix(['L', 'l']) {
                self.require(item, if nearest && !offset.is_empty() { Needs::Quartz } else { Needs::SixFields })?;
                let extras = extras.get_or_insert_default();
                let set = if nearest { &mut extras.nearest_weekday_before_last } else { &mut extras.before_last };
                *set |= 1 << self.days_before_last(offset, item)?;
            } else if nearest {
                self.require(item, Needs::SixFields)?;
                extras.get_or_insert_default().nearest_weekday |= 1 << (self.one_day(day, item, "15W")? - 1);
            } else if let Some(day) = strip_mark(item, 'C') {
                self.require(item, Needs::Quartz)?;
                extras.get_or_insert_default().calendar_days |= 1 << (self.one_day(day, item, "5C")? - 1);
            } else {
                self.range(item, |day| days |= 1 << (day - 1))?;
            }
            Ok(())
        })?;
        Ok(days)
    }

    /// The plain days of the week. The others go into `extras`.
    #[inline]
    pub fn weekdays(self, extras: &mut Option<Extras>) -> Read<u8> {
        let sunday = u32::from(self.syntax.counts_like_quartz());
        let bit = |weekday: u32| 1u8 << ((weekday - sunday) % 7);
        match self.text {
            "*" | "?" => return Ok(ALL_WEEKDAYS),
            "L" | "l" if self.syntax.counts_like_quartz() => return Ok(bit(7)),
            _ => {}
        }
        let mut weekdays = 0;
        self.items(|item| {
            if let (weekday, Some(nth)) = cut(item, b'#') {
                self.require_alone_in_quartz(item)?;
                let weekday = self.one_day(weekday, item, "FRI#3")?;
                let weeks = &mut extras.get_or_insert_default().nth_weekdays;
                let Some(week) = number(nth).and_then(|nth| weeks.get_mut(nth.checked_sub(1)? as usize)) else {
                    return Err(self.refuse(
                        item,
                        "needs 1 to 5 after `#`",
                        "`FRI#3` is the third Friday and `FRIL` the last",
                    ));
                };
                *week |= bit(weekday);
            } else if let Some(weekday) = strip_mark(item, 'L') {
                self.require_alone_in_quartz(item)?;
                extras.get_or_insert_default().last_weekdays |= bit(self.one_day(weekday, item, "FRIL")?);
            } else if let Some(weekday) = strip_mark(item, 'C') {
                self.require(item, Needs::Quartz)?;
                extras.get_or_insert_default().calendar_weekdays |= bit(self.one_day(weekday, item, "MONC")?);
            } else {
                self.range(item, |weekday| weekdays |= bit(weekday))?;
            }
            Ok(())
        })?;
        Ok(weekdays)
    }

    /// The `n` of `L-n`, given what follows the `L`.
    fn days_before_last(self, offset: &str, item: &str) -> Read<u32> {
        if offset.is_empty() {
            return Ok(0);
        }
        offset.strip_prefix('-').and_then(number).filter(|&days| days <= 30).ok_or_else(|| {
            self.refuse(item, "is not valid", "write `L` for the last day, `L-1` to `L-30` for days before it, or `LW`")
        })
    }

    /// The single day that a mark applies to.
    fn one_day(self, day: &str, item: &str, example: &str) -> Read<u32> {
        if day.is_empty() || day.contains(['-', '/', '*']) {
            return Err(self.refuse(item, "needs a single day before its mark", format!("for example, `{example}`")));
        }
        self.value(day, item)
    }

    fn require(self, item: &str, needs: Needs) -> Read<()> {
        let (why, help) = match (self.syntax, needs) {
            (Syntax::Unix, _) => {
                ("is not Unix cron", "`L`, `W`, `#` and `C` need Quartz's six fields, which start with the second")
            }
            (Syntax::Spring, Needs::Quartz) => ("is not Spring cron", "set `cronDialect: quartz`"),
            _ => return Ok(()),
        };
        Err(self.refuse(item, why, help))
    }

    fn require_alone_in_quartz(self, item: &str) -> Read<()> {
        if self.syntax == Syntax::Quartz && item != self.text {
            return Err(self.refuse(
                item,
                "cannot be part of a list",
                "give the job a trigger for each, or set `cronDialect: spring`",
            ));
        }
        self.require(item, Needs::SixFields)
    }
}

/// Which dialects have a mark.
#[derive(Clone, Copy)]
enum Needs {
    Quartz,
    SixFields,
}

#[inline]
fn strip_mark(item: &str, mark: char) -> Option<&str> {
    item.strip_suffix([mark, mark.to_ascii_lowercase()])
}
