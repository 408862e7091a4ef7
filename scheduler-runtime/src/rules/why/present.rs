//! How a job stands now: what runs, what waits, and for what.

use std::time::Duration;

use super::past::lateness;
use super::{Answer, Facts, Finding};
use crate::model::stored::{Gate, NodeRecord, Role, Run, TriggerRecord};
use crate::model::{At, Condition, Key, Moment, Reason, Schedule};
use crate::rules::lane;
use crate::rules::liveness::is_responsive;
use crate::rules::wording::{counted, relative, roughly};

impl Facts {
    pub(super) fn about_now(&self) -> Vec<Finding> {
        let mut findings: Vec<_> = self.runs.iter().map(|run| self.running(run)).collect();
        match self.stopped_job() {
            Some(finding) => findings.push(finding),
            None => {
                findings.extend(self.triggers().flat_map(|parts| self.about_trigger(parts)));
                if findings.is_empty() {
                    findings.push(self.no_trigger());
                }
            }
        }
        findings.sort_by_key(|finding| (finding.answer, finding.scheduled_time));
        // The latest outcome goes after whatever stands in the way now, however long ago it tells of the same thing.
        if let Some(entry) = self.history.first() {
            let latest = self.recorded(entry, entry.detail.last_scheduled_time.unwrap_or(entry.scheduled_time));
            findings.insert(findings.partition_point(|finding| finding.answer < Answer::Scheduled), latest);
        }
        findings
    }

    pub(super) fn no_trigger(&self) -> Finding {
        Finding::new(Answer::NoTrigger, "It has no trigger, so it runs only when it is asked to.")
    }

    /// Why the job may not run at all, if it may not.
    pub(super) fn stopped_job(&self) -> Option<Finding> {
        let Some(job) = &self.job else {
            return Some(Finding::new(Answer::Retired, "The job has been deleted, or went with its last trigger."));
        };
        match job.state.retired {
            Some(retired) => {
                let when = self.when(retired, self.zone_of(&self.key));
                Some(Finding::new(
                    Answer::Retired,
                    format_args!(
                        "The job was retired on {when}: its application no longer declares it. It came from {}.",
                        job.origin
                    ),
                ))
            }
            None => (job.detail.options.disabled)
                .then(|| Finding::new(Answer::Disabled, format_args!("The job is disabled, by {}.", job.origin))),
        }
    }

    pub(super) fn running(&self, run: &Run) -> Finding {
        let mut text = format!(
            "The slot of {} has been running on {} for {} (attempt {}, started {}).",
            self.when(run.fire.slot, run.zone),
            run.instance_id,
            roughly(self.now.since(run.started)),
            run.fire.attempt,
            lateness(run.fire.slot, run.started),
        );
        if !self.nodes.iter().any(|node| node.incarnation == run.node && is_responsive(node, self.now)) {
            text += " That node has stopped checking in, and the next live one will take the run over.";
        } else if run.interrupt.is_some() {
            text += " It has been asked to stop.";
        }
        Finding::new(Answer::Running, text).about(&run.trigger.key, Some(run.fire.slot))
    }

    fn about_trigger(&self, parts: &[TriggerRecord]) -> Vec<Finding> {
        let is_queued = |row: &&TriggerRecord| matches!(row.state.role, Role::Fire(_) | Role::Owed);
        let mut findings: Vec<_> =
            parts.iter().filter(is_queued).filter_map(|row| Some(self.waiting(row, row.progress.next?))).collect();
        let Some(row) = leading(parts) else { return findings };
        let standing = match (row.progress.next, &row.trigger.schedule) {
            _ if row.is_finished() && row.state.retired.is_none() => Some(self.finished(row)),
            (Some(slot), _) if row.hold().is_none() => {
                findings.extend(self.lately_excluded(row));
                Some(self.waiting(row, slot))
            }
            _ if row.hold().is_some() => self.held(row),
            (_, Schedule::After(_) | Schedule::At(At::Startup)) => Some(self.untimed(row)),
            // A fixed delay, whose run or retry speaks for it.
            _ => None,
        };
        findings.extend(standing);
        findings
    }

    pub(super) fn finished(&self, row: &TriggerRecord) -> Finding {
        let last = row.progress.previous.map(|last| format!(" Its last slot was {}.", self.when(last, row.zone)));
        let text = format!("The trigger has finished, and will not fire again.{}", last.unwrap_or_default());
        Finding::new(Answer::Finished, text).about(row.key(), None)
    }

    /// Why `row` does not fire for now, if it does not.
    pub(super) fn held(&self, row: &TriggerRecord) -> Option<Finding> {
        let finding = match (row.hold()?, row.state.retired, &row.state.paused) {
            (Reason::Paused, _, Some(pause)) => Finding::new(
                Answer::Paused,
                format_args!("It has been paused since {}, by {}.", self.when(pause.at, row.zone), pause.by),
            ),
            _ if self.job.as_ref().is_none_or(|job| job.suspension().is_some()) => self.stopped_job()?,
            (_, Some(retired), _) => Finding::new(
                Answer::Retired,
                format_args!(
                    "The trigger was retired on {}: its application no longer declares it. It came from {}.",
                    self.when(retired, row.zone),
                    row.origin
                ),
            ),
            _ => Finding::new(Answer::Disabled, format_args!("The trigger is disabled, by {}.", row.origin)),
        };
        Some(finding.about(row.key(), None))
    }

    /// A trigger that waits for something other than a time.
    pub(super) fn untimed(&self, row: &TriggerRecord) -> Finding {
        let Schedule::After(after) = &row.trigger.schedule else {
            return Finding::new(Answer::Scheduled, "It fires each time a scheduler starts.").about(row.key(), None);
        };
        let (done, awaited): (Vec<_>, Vec<_>) = after.jobs.iter().partition(|&job| row.state.marks.contains_key(job));
        let names = |jobs: &[&Key]| jobs.iter().map(|job| job.as_str()).collect::<Vec<_>>().join(", ");
        let verb = match after.when {
            Condition::Success => "succeed",
            Condition::Failure => "fail",
            Condition::Completion => "end",
        };
        let so_far = if done.is_empty() { String::new() } else { format!(" Done already: {}.", names(&done)) };
        Finding::new(Answer::WaitingForJobs, format_args!("It is waiting for {} to {verb}.{so_far}", names(&awaited)))
            .about(row.key(), None)
    }

    /// What stands between `slot`, which `row` has not taken yet, and its run.
    pub(super) fn waiting(&self, row: &TriggerRecord, slot: Moment) -> Finding {
        if let Some(held) = self.held(row) {
            return held.about(row.key(), Some(slot));
        }
        let delay = row.progress.due.zip(row.progress.next).map_or(Duration::ZERO, |(due, next)| due.since(next));
        let (due, the_slot) = (slot + delay, format!("slot of {}", self.when(slot, row.zone)));
        let attempt = match &row.state.role {
            Role::Fire(fire) => fire.attempt,
            _ => 1,
        };
        let subject =
            if attempt > 1 { format!("Attempt {attempt} at the {the_slot}") } else { format!("The {the_slot}") };
        let tense = if due <= self.now { "is due" } else { "is to come" };
        let (answer, text) = match (self.lack_of_nodes(row), &row.state.parked) {
            (Some((answer, lack)), _) => (answer, format!("{subject} {tense}, but {lack}.")),
            _ if due > self.now && attempt > 1 => {
                (Answer::WaitingForRetry, format!("{subject} starts {}.", relative(due, self.now)))
            }
            _ if due > self.now && !delay.is_zero() => {
                (Answer::Scheduled, format!("{subject} starts {}.", relative(due, self.now)))
            }
            _ if due > self.now => (Answer::Scheduled, format!("{subject} {tense}.")),
            (None, Some(Gate::Group(group))) => {
                (Answer::GroupFull, format!("{subject} is waiting, because the group {group} is at its limit of runs."))
            }
            (None, Some(_)) => (Answer::Busy, format!("{subject} is waiting, because the job is still running.")),
            (None, None) => (
                Answer::Due,
                format!(
                    "{subject} is due and not claimed yet. If that lasts, the nodes are at their maxConcurrentJobs or threadCount, or in their startupDelay."
                ),
            ),
        };
        Finding::new(answer, text).about(row.key(), Some(slot))
    }

    /// Why no node would claim `row`, if none would.
    fn lack_of_nodes(&self, row: &TriggerRecord) -> Option<(Answer, String)> {
        let job = self.job.as_ref()?;
        let serves = |node: &&NodeRecord| {
            job.origin.application().is_none_or(|application| *application == node.application)
                && row.state.node.is_none_or(|only| only == node.incarnation)
        };
        let (live, gone): (Vec<_>, Vec<_>) =
            self.nodes.iter().filter(serves).partition(|node| is_responsive(node, self.now));
        if live.is_empty() {
            let whose = job.origin.application().map(|name| format!(" of the application {name}")).unwrap_or_default();
            let last = gone.iter().max_by_key(|node| node.last_seen);
            let last = last
                .map(|node| format!(" ({} was last seen {})", node.instance_id, relative(node.last_seen, self.now)));
            return Some((Answer::NoScheduler, format!("no scheduler{whose} is running{}", last.unwrap_or_default())));
        }
        let needs = lane::of(job, row, self.calendar_of(row)).digest_of_needs();
        let able: Vec<_> = live.iter().filter(|node| !node.lacks.contains(&needs)).collect();
        if able.iter().any(|node| node.firing) {
            None
        } else if live.iter().any(|node| node.firing) {
            let standing_by =
                if able.is_empty() { String::new() } else { format!(" ({} in standby)", counted(able.len(), "node")) };
            let target = &job.detail.target;
            Some((
                Answer::NoTarget,
                format!(
                    "no live node that is firing has the target `{target}` with the beans and values that it needs{standing_by}"
                ),
            ))
        } else {
            Some((Answer::Standby, "every scheduler that could run it is in standby".to_owned()))
        }
    }
}

/// The row that speaks for a trigger: its own, or with `scope: node` the copy that is furthest behind.
pub(super) fn leading(parts: &[TriggerRecord]) -> Option<&TriggerRecord> {
    let own = parts.first().filter(|row| row.is_main())?;
    let copies = parts.iter().filter(|row| own.state.role == Role::Template && row.state.role == Role::Schedule);
    Some(copies.min_by_key(|row| row.progress.next.unwrap_or(Moment::MAX)).unwrap_or(own))
}
