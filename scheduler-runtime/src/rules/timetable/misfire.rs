//! What becomes of slots that were not taken in time.

use std::time::Duration;

use super::wall::{self, Millis, NEVER};
use super::{Slots, Timetable, search, with_used};
use crate::model::stored::{CatchUp, Progress};
use crate::model::{MisfireInstruction as Instruction, Moment, Schedule};

/// What an instruction comes to for one trigger.
#[derive(Clone, Copy)]
enum Remedy {
    MakeUpAll,
    Skip,
    FireOnce,
    /// A fixed rate fires now and counts its steps from there.
    Restart {
        step: Millis,
        missed_count: bool,
    },
}

impl Timetable<'_> {
    /// Applies the misfire instruction if the next fire is later than the threshold, the trigger's own if it has one.
    ///
    /// A catch-up keeps the first missed slot as `next`, and is due now or when the calendar next allows. The slots
    /// returned are those that will never run.
    #[inline]
    pub fn misfire(&self, progress: &Progress, now: Moment, threshold: Duration) -> (Progress, Option<Slots>) {
        match (progress.next, progress.due) {
            (Some(slot), Some(due)) if now.since(due) > self.options.misfire_threshold.unwrap_or(threshold) => {
                self.remedy_misfire(progress, slot, now)
            }
            _ => (*progress, None),
        }
    }

    /// Passes over every slot up to and including `now`. A fixed delay goes on one delay later.
    pub fn skip_through(&self, progress: &Progress, now: Moment) -> (Progress, Option<Slots>) {
        match progress.next {
            Some(slot) if slot <= now => self.skip(progress, slot, now.as_millis()),
            _ => (*progress, None),
        }
    }

    fn remedy(&self) -> Remedy {
        let instruction = self.options.misfire_instruction;
        let restart = |missed_count| match self.trigger.schedule {
            Schedule::FixedRate(step) => Remedy::Restart { step: wall::length(step).max(1), missed_count },
            _ => Remedy::FireOnce,
        };
        match instruction {
            Instruction::IgnoreMisfires => Remedy::MakeUpAll,
            Instruction::DoNothing | Instruction::NextWithRemainingCount | Instruction::NextWithExistingCount => {
                Remedy::Skip
            }
            Instruction::FireOnceNow => Remedy::FireOnce,
            Instruction::SmartPolicy | Instruction::FireNow if self.is_one_shot() => Remedy::FireOnce,
            Instruction::SmartPolicy => match (&self.trigger.schedule, self.options.repeat_count) {
                (Schedule::FixedRate(_), None) => Remedy::Skip,
                _ => restart(false),
            },
            Instruction::NowWithExistingCount => restart(false),
            Instruction::FireNow | Instruction::NowWithRemainingCount => restart(true),
        }
    }

    #[cold]
    fn remedy_misfire(&self, progress: &Progress, slot: Moment, now: Moment) -> (Progress, Option<Slots>) {
        // A slot whose jitter has not run out has not been missed.
        let now = now.as_millis() - self.jitter;
        let remedy = self.remedy();
        let latest = match (remedy, self.options.misfire_instruction) {
            (Remedy::MakeUpAll, _) => return (*progress, None),
            (Remedy::Skip, _) => return self.skip(progress, slot, now),
            (Remedy::Restart { .. }, _)
            | (_, Instruction::NowWithExistingCount | Instruction::NowWithRemainingCount) => self.end,
            (Remedy::FireOnce, _) => NEVER,
        };
        let Some(at) = search::first_included(&self.filter, now, latest.min(NEVER - 1)) else {
            return self.skip(progress, slot, now);
        };
        let missed = self.slots_behind(&with_used(*progress, 1), slot, now);
        let due = Some(Moment::from_millis(at + self.jitter));
        let mut catch_up = Progress {
            due,
            catch_up: Some(if at > now { CatchUp::Deferred } else { CatchUp::Immediate }),
            ..*progress
        };
        if let Remedy::Restart { step, missed_count } = remedy {
            if missed_count {
                catch_up = with_used(catch_up, ((at - self.position(progress, slot)).max(0) / step).unsigned_abs());
            }
            // Without a limit the count means nothing. With one, the catch-up itself always fits.
            catch_up.used = catch_up.used.min(self.options.repeat_count.unwrap_or(0));
            // The count is a distance from the anchor, so the anchor lies as many steps back as are used up.
            catch_up.anchor = Moment::from_millis(at.saturating_sub(step.saturating_mul(catch_up.used.into())));
            catch_up.catch_up = Some(CatchUp::Immediate);
        }
        (catch_up, missed)
    }

    /// The slots that queue behind the pending one, up to and including `through`.
    fn slots_behind(&self, progress: &Progress, slot: Moment, through: Millis) -> Option<Slots> {
        if self.is_fixed_delay() { None } else { self.slots(progress, self.resumes_at(progress, slot), through) }
    }

    fn skip(&self, progress: &Progress, slot: Moment, through: Millis) -> (Progress, Option<Slots>) {
        let behind = self.slots_behind(progress, slot, through);
        let (last, others) = behind.map_or((slot, 0), |behind| (behind.last, behind.count));
        let skipped = Slots { first: slot, last, count: others + 1 };
        let uses_count = self.is_one_shot() || matches!(self.trigger.schedule, Schedule::FixedRate(_));
        let passed = with_used(*progress, if uses_count { skipped.count } else { 0 });
        let progress = if self.is_fixed_delay() {
            self.after_run(&passed, Moment::from_millis(through))
        } else {
            self.seek(passed, self.resumes_at(progress, slot).max(through + 1))
        };
        (progress, Some(skipped))
    }
}
