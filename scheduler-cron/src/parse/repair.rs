//! Guessing what a refused expression was meant to be. A guess is only ever offered, and only if it parses.

use crate::{CronError, Dialect};

#[cold]
pub(super) fn improve(mut error: CronError, text: &str, dialect: Option<Dialect>) -> CronError {
    let first = text.split_ascii_whitespace().next().unwrap_or_default();
    if first.starts_with("TZ=") || first.starts_with("CRON_TZ=") {
        error.problem.help = Some("remove the zone from the expression and set the trigger's `zone`".to_owned());
        return error;
    }
    let retyped = retype(text);
    let guesses = [retyped.replace(", ", ",").replace(" ,", ","), space_out(&retyped), retyped.replace(',', " ")];
    let valid = [&retyped]
        .into_iter()
        .chain(&guesses[..if retyped.contains(' ') { 2 } else { 3 }])
        .find(|guess| super::read(guess, dialect).is_ok());
    if let Some(guess) = valid {
        error.problem.help = Some(format!("did you mean `{guess}`?"));
    }
    error
}

/// Undoes what word processors, East Asian keyboards and doubled quoting do to an expression.
fn retype(text: &str) -> String {
    const FULL_WIDTH_SHIFT: u32 = '！' as u32 - '!' as u32;
    let plain = |character: char| match character {
        '！'..='～' => char::from_u32(character as u32 - FULL_WIDTH_SHIFT),
        '‐'..='―' | '−' => Some('-'),
        '、' => Some(','),
        '"' | '\'' | '`' | '‘'..='‟' | '\\' | '\u{200b}' | '\u{feff}' => None,
        _ => Some(character),
    };
    text.chars().filter_map(plain).collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Puts back the space that is missing from `*?`, `?*` or `**`.
fn space_out(text: &str) -> String {
    text.replace("*?", "* ?").replace("?*", "? *").replace("**", "* *")
}
