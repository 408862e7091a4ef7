//! Adding, changing and deleting calendars.

use std::sync::Arc;

use smol_str::SmolStr;

use super::{ownership, rows, triggers};
use crate::model::stored::{CalendarRecord, Document, DocumentId, Role, Tag, TriggerRecord, TriggerSelect};
use crate::model::{Calendar, Exclusion, Origin, Zone};
use crate::rules::Draft;
use crate::{Error, ErrorKind, Result};

/// Stores a calendar. If it now excludes other times, the triggers that use it move to their first fire from now.
pub(in crate::rules) fn put(
    draft: &mut Draft<'_>,
    name: &SmolStr,
    calendar: &Arc<Calendar>,
    origin: &Origin,
) -> Result<()> {
    let record = CalendarRecord { name: name.clone(), calendar: calendar.clone(), origin: origin.clone() };
    let mut users = Vec::new();
    if let Some(old) = draft.calendar(name) {
        ownership::check("calendar", name, &old.origin, false, origin)?;
        if !old.calendar.chain().map(meaning).eq(calendar.chain().map(meaning)) {
            users = rows_using(draft, name);
        }
    }
    // Slots that passed under a hold are counted by the calendar that they passed under.
    for row in &mut users {
        row.hold().map_or(Ok(()), |hold| rows::skip_owed(draft, row, hold))?;
    }
    draft.put_document(Document::Calendar(record));
    for before in users {
        let mut row = before.clone();
        triggers::reschedule(draft, &mut row, before)?;
        rows::put_or_drop(draft, row);
    }
    Ok(())
}

fn meaning(link: &Calendar) -> (&Exclusion, Option<Zone>) {
    (&link.excludes, link.zone)
}

fn rows_using(draft: &mut Draft<'_>, name: &SmolStr) -> Vec<TriggerRecord> {
    let mut users = Vec::new();
    for row in draft.rows(TriggerSelect::Tag(Tag::Calendar(name.clone()))) {
        if row.state.role == Role::Template {
            let parts = draft.rows(TriggerSelect::Key(row.trigger.key.clone()));
            users.extend(parts.into_iter().filter(|copy| copy.state.role == Role::Schedule));
        }
        users.push(row);
    }
    users
}

/// Deletes a calendar that no trigger uses. Returns whether there was one.
pub(in crate::rules) fn delete(draft: &mut Draft<'_>, name: &SmolStr, editor: &Origin) -> Result<bool> {
    let users = draft.rows(TriggerSelect::Tag(Tag::Calendar(name.clone())));
    let Some(old) = draft.calendar(name) else { return Ok(false) };
    ownership::check("calendar", name, &old.origin, false, editor)?;
    if let Some(user) = users.iter().find(|row| row.state.retired.is_none()) {
        let message = format_args!("the calendar `{name}` is still used by the trigger `{}`", user.trigger.key);
        return Err(
            Error::new(ErrorKind::Clash, message).with_help(format_args!("that trigger comes from {}", user.origin))
        );
    }
    draft.delete_document(DocumentId::Calendar(name.clone()));
    Ok(true)
}
