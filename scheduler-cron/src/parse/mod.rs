//! From text to bit sets: `layout` finds the fields and the rules that apply, `values` and `days` read them, and
//! `repair` guesses what a refused text was meant to be.

mod days;
mod layout;
mod repair;
mod values;

pub(crate) use layout::{Layout, Syntax};

use crate::error::{Problem, Quoted};
use crate::field::{Field, WEEKDAYS};
use crate::pattern::{ALL_WEEKDAYS, Extras, Sets, Years, ones};
use crate::{CronError, Dialect};
use values::Reader;

const LONGEST_EXPRESSION: usize = 2048;

type Parsed = (Sets, Option<Extras>);

pub(crate) fn parse(text: &str, dialect: Option<Dialect>) -> Result<Parsed, CronError> {
    if text.len() > LONGEST_EXPRESSION {
        let message = format!("the cron expression is {} bytes long; the limit is {LONGEST_EXPRESSION}", text.len());
        return Err(Problem::new(message, "shorten lists with ranges and steps").at(0..text.len()));
    }
    read(text, dialect).map_err(|error| repair::improve(error, text, dialect))
}

fn read(text: &str, dialect: Option<Dialect>) -> Result<Parsed, CronError> {
    let Some(layout) = Layout::of(text, dialect)? else { return Ok((Sets::default(), None)) };
    let (mut sets, mut extras) = (Sets::default(), None);
    sets.seconds = layout.read(Field::Second, Reader::bits)?;
    sets.minutes = layout.read(Field::Minute, Reader::bits)?;
    sets.hours = layout.read(Field::Hour, Reader::bits)? as u32;
    sets.days = layout.read(Field::Day, |reader| reader.days(&mut extras))?;
    sets.months = layout.read(Field::Month, Reader::bits)? as u16;
    if layout.syntax == Syntax::Shared {
        refuse_numbered_weekdays(&layout)?;
    }
    sets.weekdays = layout.read(Field::Weekday, |reader| reader.weekdays(&mut extras))?;
    if layout.word(Field::Year).text != "*" {
        let mut years = Years::default();
        layout.read(Field::Year, |reader| reader.items(|item| reader.range(item, |year| years.insert(year))))?;
        extras.get_or_insert_default().years = Some(years);
    }
    sets.either_day = combine_day_fields(&layout, extras.as_ref())?;
    Ok((sets, extras))
}

/// Whether a day need match only one of the two fields.
fn combine_day_fields(layout: &Layout<'_>, extras: Option<&Extras>) -> Result<bool, CronError> {
    let (day, weekday) = (layout.word(Field::Day), layout.word(Field::Weekday));
    let refuse = |message: &str, help: String| Err(Problem::new(message, help).at(weekday.span()));
    match (layout.syntax, day.text, weekday.text) {
        // Vixie cron and cronie look only at the first character, so to them `*/2` is unrestricted.
        (Syntax::Unix, day, weekday) => Ok(!day.starts_with('*') && !weekday.starts_with('*')),
        (Syntax::Spring, ..) => Ok(false),
        (_, "?", "?") => refuse(
            "only one of the two day fields may be `?`",
            format!("for every day, write `{}`", layout.with_days("*", "?")),
        ),
        (_, "?" | "*", _) | (_, _, "?" | "*") => Ok(false),
        _ if layout.requires_both_days && !extras.is_some_and(Extras::uses_calendar) => Ok(false),
        _ => {
            let (by_date, by_weekday) = (layout.with_days(day.text, "?"), layout.with_days("?", weekday.text));
            let mut help = format!("keep one: `{by_date}` or `{by_weekday}`");
            if layout.syntax == Syntax::Shared && !layout.requires_both_days {
                help += &format!(
                    "; for days that match both, write `{}`",
                    layout.with_days(day.text, &format!("+{}", weekday.text))
                );
            }
            refuse("the day of the month and the day of the week are both restricted", help)
        }
    }
}

/// Without a `?` or a dialect, nothing tells whether day 1 is Quartz's Sunday or Spring's Monday.
fn refuse_numbered_weekdays(layout: &Layout<'_>) -> Result<(), CronError> {
    let word = layout.word(Field::Weekday);
    if !has_numbered_weekday(word.text) {
        return Ok(());
    }
    let day = layout.word(Field::Day).text;
    let rewrite = |syntax| {
        let names = weekdays_by_name(word.text, syntax)?;
        Some(if day == "*" { layout.with_days("?", &names) } else { layout.with_days(day, &format!("+{names}")) })
    };
    let help = match (rewrite(Syntax::Quartz), rewrite(Syntax::Spring)) {
        (Some(quartz), Some(spring)) if quartz != spring => {
            format!("write `{quartz}` for Quartz's meaning or `{spring}` for Spring's, or set `cronDialect`")
        }
        (Some(only), _) | (_, Some(only)) => format!("write `{only}`, or set `cronDialect`"),
        // It is wrong either way, and reading the field will say how.
        (None, None) if layout.read(Field::Weekday, |reader| reader.weekdays(&mut None)).is_err() => return Ok(()),
        (None, None) => "write the days by name, or set `cronDialect`".to_owned(),
    };
    let message =
        format!("the day of the week {} is ambiguous: 1 is Sunday in Quartz and Monday in Spring", Quoted(word.text));
    Err(Problem::new(message, help).at(word.span()))
}

/// Whether the meaning of a day-of-week field rests on how the days are numbered, as that of `2`, `6L` and `*/2` does.
pub(crate) fn has_numbered_weekday(field: &str) -> bool {
    field.split(',').any(|item| {
        let (days, step) = item.split_once('/').unwrap_or((item, "1"));
        let days = days.split_once('#').map_or(days, |(day, _)| day);
        days.bytes().any(|byte| byte.is_ascii_digit()) || (matches!(days, "*" | "") && step != "1")
    })
}

/// A day-of-week field with names in place of numbers, if it is valid in that syntax.
pub(crate) fn weekdays_by_name(text: &str, syntax: Syntax) -> Option<String> {
    let mut extras = None;
    let plain = Reader { field: Field::Weekday, syntax, text }.weekdays(&mut extras).ok()?;
    let extras = extras.unwrap_or_default();
    let numbers = |weekdays: u8| ones(weekdays & ALL_WEEKDAYS).map(|bit| bit + 1);
    let mut items = Vec::with_capacity(WEEKDAYS.len());
    if plain != 0 {
        items.push(Field::Weekday.spell_all(&numbers(plain).collect::<Vec<_>>()));
    }
    let nth = (1..).zip(extras.nth_weekdays).map(|(n, weekdays)| (weekdays, format!("#{n}")));
    for (weekdays, mark) in
        nth.chain([(extras.last_weekdays, "L".to_owned()), (extras.calendar_weekdays, "C".to_owned())])
    {
        items.extend(numbers(weekdays).map(|weekday| Field::Weekday.spell(weekday) + &mark));
    }
    Some(items.join(","))
}
