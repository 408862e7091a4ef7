//! Cron expressions as Quartz reads them.

use crate::config::syntax::Span;
use crate::import::Importer;
use crate::import::findings::Known;
use crate::model::{Cron, Dialect};

/// For the second, the minute and the hour: a step this long leaves only the first value. Quartz took such steps up to 2.2.
const FIELD_LENGTHS: [u32; 3] = [60, 60, 24];

impl Importer<'_> {
    pub(in crate::import) fn quartz_cron(&mut self, written: &str, span: Span) -> Known<Cron> {
        let fields: Vec<_> = written.split_whitespace().collect();
        let plain = |(index, field): (usize, &&str)| {
            field.split(',').map(|item| as_read(item, index)).collect::<Vec<_>>().join(",")
        };
        let text = fields.iter().enumerate().map(plain).collect::<Vec<_>>().join(" ");
        if text != fields.join(" ") {
            self.findings
                .person(span, format!("Quartz reads `{written}` as `{text}`, which is kept: check that it was meant"));
        }
        match Cron::parse_in(&text, Some(Dialect::Quartz)) {
            // With a `?`, it means the same without a dialect.
            Ok(cron) => Ok(Cron::parse(&text).ok().filter(|_| text.contains('?')).unwrap_or(cron)),
            Err(error) => {
                let message = format!("the cron expression `{}` is not valid: {}", fields.join(" "), error.message());
                // A row of a live database is not there to be edited.
                match span {
                    Span::NOWHERE => self.findings.unknown(span, message),
                    _ => self.findings.broken(span, message, error.help().unwrap_or("mend the expression")),
                }
            }
        }
    }
}

/// An item of a field, without what Quartz ignores and this scheduler would obey or refuse.
fn as_read(item: &str, field: usize) -> &str {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    let Some((range, step)) = item.split_once('/') else {
        return item.strip_suffix(['C', 'c']).filter(|day| is_number(day) && matches!(field, 3 | 5)).unwrap_or(item);
    };
    let is_named = matches!(field, 4 | 5) && range.starts_with(char::is_alphabetic);
    match (step.parse::<u32>(), FIELD_LENGTHS.get(field)) {
        (Ok(_), _) if is_named => range,
        (Ok(0), _) if is_number(range) => range,
        (Ok(step), Some(&length)) if step >= length && is_number(range) => range,
        (Ok(step), Some(&length)) if step >= length && matches!(range, "*" | "") => "0",
        _ => item,
    }
}
