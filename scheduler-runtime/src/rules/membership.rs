//! What a node brings when it joins and starts, and what is cleared away after it and after retired jobs.

use std::time::Duration;

use super::edit::{jobs, rows, triggers};
use super::effects::one_slot;
use super::{Draft, pending};
use crate::Result;
use crate::model::stored::{FireDetail, Incarnation, NodeRecord, NodeWrite, Role, RunSelect, Tag, TriggerSelect};
use crate::model::{Event, Key, Reason, Scope};

/// Adds `me` to the cluster, with its own copy of each `scope: node` trigger.
pub(crate) fn join(draft: &mut Draft<'_>, me: &NodeRecord) {
    draft.effects.changes.nodes.push(NodeWrite::Join(me.clone()));
    for template in draft.rows(TriggerSelect::Tag(Tag::Template)) {
        let job = draft.job(&template.trigger.job);
        if job.is_some_and(|job| job.origin.application().is_none_or(|owner| *owner == me.application))
            && let Err(error) = triggers::copy_to_newcomer(draft, &template, me.incarnation)
        {
            tracing::warn!(trigger = %template.trigger.key, %error, "this node will not run the trigger");
        }
    }
}

/// Queues a fire of each of this application's `at: startup` triggers.
pub(crate) fn fire_startup_triggers(draft: &mut Draft<'_>, me: Incarnation, delay: Duration) {
    for mut row in draft.rows(TriggerSelect::Tag(Tag::Startup)) {
        let Some(job) = draft.job(&row.trigger.job) else { continue };
        if row.origin.application() != Some(&draft.env.application) || row.state.ended {
            continue;
        }
        let slot = draft.now + delay + row.trigger.options.initial_delay.unwrap_or_default();
        let excluded = !draft.ask(&row, |timetable| timetable.admits(slot)).unwrap_or(true);
        match row.hold().or(excluded.then_some(Reason::Excluded)) {
            Some(Reason::Removed | Reason::Disabled) => {}
            Some(reason) => draft.record_skipped(&row, one_slot(slot), reason),
            None => {
                let fire = pending::first_attempt(draft, &row, slot, FireDetail::default());
                pending::queue(draft, &row, fire, slot, (job.detail.options.scope == Scope::Node).then_some(me));
                row.progress.previous = Some(slot);
                draft.advance_row(row);
            }
        }
    }
}

/// Declares `node` dead, unless it has checked in since it was read.
pub(crate) fn bury(draft: &mut Draft<'_>, node: &NodeRecord) {
    draft.effects.changes.nodes.push(NodeWrite::Bury { node: node.incarnation, last_seen: node.last_seen });
    clear_rows(draft, node.incarnation, Reason::NodeDied);
    draft.effects.events.push(Event::NodeDied { instance_id: node.instance_id.clone() });
}

/// Drops the rows that only `node` could have claimed.
pub(crate) fn clear_rows(draft: &mut Draft<'_>, node: Incarnation, reason: Reason) {
    for row in draft.rows(TriggerSelect::Tag(Tag::Node(node))) {
        // Slots that passed after the node had gone were never anybody's.
        if row.state.role == Role::Schedule || rows::remove(draft, &row, reason).is_err() {
            draft.delete_row(&row);
        }
    }
}

/// Removes `node` and its rows, unless it still holds runs, which others must then recover.
pub(crate) fn forget(draft: &mut Draft<'_>, node: Incarnation, reason: Reason) {
    clear_rows(draft, node, reason);
    if draft.runs(RunSelect::Node(node)).is_empty() {
        draft.effects.changes.nodes.push(NodeWrite::Remove(node));
    }
}

/// Deletes what has been retired for longer than `retention`, and API-made templates that have no fire left anywhere.
/// A job that an API-made trigger still names stays.
pub(crate) fn purge(draft: &mut Draft<'_>, retired_jobs: &[Key], retention: Duration) -> Result<()> {
    let (now, horizon) = (draft.now, draft.now - retention);
    for row in draft.rows(TriggerSelect::Tag(Tag::Retired)) {
        let ours = row.origin.application() == Some(&draft.env.application);
        if ours && row.state.retired.is_some_and(|retired| retired < horizon) {
            triggers::delete(draft, &row.trigger.key)?;
        }
    }
    for key in retired_jobs {
        let unnamed = draft.rows(TriggerSelect::Job(key.clone())).is_empty();
        if unnamed && draft.job(key).is_some_and(|job| job.state.retired.is_some_and(|retired| retired < horizon)) {
            jobs::delete(draft, key)?;
        }
    }
    for mut template in
        draft.rows(TriggerSelect::Tag(Tag::Template)).into_iter().filter(|row| !row.origin.is_declared())
    {
        let parts = draft.rows(TriggerSelect::Key(template.trigger.key.clone()));
        let Ok((progress, _)) = draft.ask(&template, |timetable| timetable.skip_through(&template.progress, now))
        else {
            continue;
        };
        template.progress = progress;
        if template.is_finished() && parts.iter().all(|part| part.is_main() || part.is_finished()) {
            triggers::delete(draft, &template.trigger.key)?;
        }
    }
    Ok(())
}
