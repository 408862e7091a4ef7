//! What must hold whatever has happened.

use std::collections::{BTreeMap, HashMap};

use scheduler_runtime::prelude::*;
use scheduler_runtime::store::HistoryRow;

use super::{Cluster, Note, Step, insist, now};

impl Cluster {
    /// Waits until every slot so far of every `fixedRate` trigger has its outcome, and checks those and the journal.
    #[track_caller]
    pub fn audit(&self) {
        let horizon = now();
        let mut audited = 0;
        for row in self.ask(async |scheduler| scheduler.triggers(&TriggerQuery::default()).await) {
            let (Schedule::FixedRate(rate), None) = (&row.trigger.schedule, row.state.retired) else { continue };
            let slots = std::iter::successors(Some(row.progress.anchor), |&slot| Some(slot + *rate));
            let slots: Vec<_> = slots.take_while(|&slot| slot <= horizon).collect();
            let history = insist(|| {
                let mut history = self.history(&row.trigger.job.to_string());
                history.retain(|entry| entry.trigger == row.trigger.key && entry.scheduled_time <= horizon);
                let is_settled = |slot| history.iter().any(|it| it.scheduled_time == slot && it.settled_slots() > 0);
                let open = slots.iter().find(|&&slot| !is_settled(slot));
                open.map_or(Ok(history), |slot| Err(format!("{} has an outcome for {slot}", row.key())))
            });
            let mut notes = self.journal();
            notes.retain(|note| note.trigger == row.key().to_string() && note.slot <= horizon);
            assert!(notes.iter().all(|note| slots.contains(&note.slot)), "{} ran off its schedule", row.key());
            for &slot in &slots {
                let entries: Vec<_> = history.iter().filter(|entry| entry.scheduled_time == slot).collect();
                check_outcomes(&entries, &notes.iter().filter(|note| note.slot == slot).collect::<Vec<_>>());
            }
            audited += slots.len();
        }
        assert!(audited > 0, "there was nothing to audit");
        check_attempts(&self.journal());
        assert!(!self.logs().contains("panicked"));
    }

    /// Checks that no node was taken for dead, and no run repeated.
    #[track_caller]
    pub fn assert_undisturbed(&self) {
        let logs = self.logs();
        assert!(!logs.contains("a node has died") && !logs.contains("joining again"), "a node was declared dead");
        let repeats: Vec<_> =
            self.journal().into_iter().filter(|it| it.recovering || it.step == Step::Cancelled).collect();
        assert_eq!(repeats, []);
    }

    /// Checks that no run of `job` began while another was under way that lived to say so.
    #[track_caller]
    pub fn assert_no_overlap(&self, job: &str) {
        let mut latest = None;
        for note in self.journal().into_iter().filter(|note| note.job == job) {
            if note.step == Step::Began {
                assert!(latest < Some(note.fence), "the fence went back: {note:#?}");
                latest = Some(note.fence);
            }
            assert_eq!(latest, Some(note.fence), "another run began during this one: {note:#?}");
        }
    }

    /// Checks that each run of a job with `persistJobData` saw the work of all those before it, once.
    #[track_caller]
    pub fn assert_counted_once(&self, job: &str) {
        let counts: Vec<_> = self.notes(job, Step::Ended).iter().map(|note| note.data["count"].as_u64()).collect();
        assert!(!counts.is_empty() && counts.iter().copied().eq((1..=counts.len() as u64).map(Some)), "{counts:?}");
    }
}

/// One slot's history is an unbroken row of attempts, and only the last counts: one that the job saw through.
fn check_outcomes(entries: &[&HistoryRow], notes: &[&Note]) {
    let story = || format!("{entries:#?}\n{notes:#?}");
    let (last, earlier) = entries.split_last().expect("an outcome");
    assert!(entries.iter().map(|entry| entry.attempt).eq(1..=last.attempt), "{}", story());
    assert!(earlier.iter().all(|entry| entry.outcome == Outcome::Abandoned), "{}", story());
    assert!(notes.iter().all(|note| note.attempt <= last.attempt && Some(note.fire_id) == last.fire_id), "{}", story());
    let ended = notes.iter().find(|note| note.step == Step::Ended && note.attempt == last.attempt);
    match last.outcome {
        Outcome::Succeeded => {
            assert!(ended.is_some_and(|note| last.detail.result == Some(note.fence.into())), "{}", story());
        }
        Outcome::Lost => assert_eq!(last.attempt, 4, "lost with recoveries to spare: {}", story()),
        _ => panic!("{}", story()),
    }
}

/// No attempt began twice or early, and every repeat was marked as one.
fn check_attempts(journal: &[Note]) {
    let (mut slots, mut ids) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
    for note in journal.iter().filter(|note| note.step == Step::Began) {
        assert!(note.at >= note.slot, "early: {note:#?}");
        assert_eq!(note.recovering, note.attempt > 1, "{note:#?}");
        let slot = (&note.trigger, note.slot);
        assert_eq!(*ids.entry(note.fire_id).or_insert(slot), slot, "two slots share a fire id");
        slots.entry(slot).or_default().push(note);
    }
    for attempts in slots.values_mut() {
        attempts.sort_by_key(|note| note.attempt);
        let follows = |a: &&Note, b: &&Note| a.attempt < b.attempt && a.fence < b.fence && a.fire_id == b.fire_id;
        assert!(attempts.is_sorted_by(follows), "claimed twice: {attempts:#?}");
    }
}
