//! Quartz's triggers, whichever source has them. A source sets the times first, then the schedule, then the misfire
//! instruction.

use std::str::FromStr;
use std::time::Duration;

use crate::config::keys::choices::Choice;
use crate::config::syntax::Span;
use crate::import::Importer;
use crate::import::draft::{DraftTrigger, Keep, Origin, Owner};
use crate::import::findings::Known;
use crate::model::{At, Cron, Key, MisfireInstruction, Moment, Schedule, Trigger, Unit, When};

/// A trigger that has no schedule yet.
pub fn drafted(key: Key, job: Key, span: Span) -> DraftTrigger {
    let mut trigger = Trigger::new(key, Schedule::now()).for_job(job);
    hold(&mut trigger);
    DraftTrigger { trigger, origin: Origin::Quartz, span, cron_property: None }
}

/// Gives a trigger the schedule that is listed and never fires.
fn hold(trigger: &mut Trigger) {
    if let Ok(never) = Cron::parse("-") {
        trigger.schedule = never.into();
    }
    trigger.options.repeat_count = None;
    trigger.options.misfire_instruction = MisfireInstruction::SmartPolicy;
}

impl Importer<'_> {
    /// Adds a trigger. One whose `timing` could not be read whole is held, rather than fired at the wrong times.
    pub(in crate::import) fn add_timed(
        &mut self,
        mut entry: DraftTrigger,
        timing: Known<()>,
        owner: Owner,
        keep: Keep,
    ) {
        let trigger = &mut entry.trigger;
        if timing.is_err() {
            hold(trigger);
            entry.cron_property = None;
            let message =
                format!("the trigger `{}` has `cron: \"-\"`, and never fires until it gets its schedule", trigger.key);
            self.findings.person(entry.span, message);
        }
        // To Java a time without an offset is in the JVM's zone, whatever the trigger's.
        if trigger.zone.is_some() {
            let pin = |time: When| When::Instant(time.resolve(self.home_zone));
            trigger.start_time = trigger.start_time.map(pin);
            trigger.options.end_time = trigger.options.end_time.map(pin);
        }
        self.add_trigger(entry, owner, keep);
    }

    pub(in crate::import) fn parsed<T: FromStr>(&mut self, text: &str, what: &str, span: Span) -> Known<T> {
        let help = "the old scheduler could not have read it either";
        text.trim().parse().or_else(|_| self.findings.broken(span, format!("`{}` is not {what}", text.trim()), help))
    }

    pub(in crate::import) fn chosen<T: Choice>(&mut self, word: &str, what: &str, span: Span) -> Known<T> {
        let help = || format!("expected {}", crate::config::keys::one_of(T::words()));
        T::from_word(word.trim())
            .map_or_else(|| self.findings.broken(span, format!("`{word}` is not {what}"), help()), Ok)
    }

    /// A simple trigger's schedule. `repeats` is -1 for no limit.
    pub(in crate::import) fn set_simple(&mut self, entry: &mut DraftTrigger, millis: u64, repeats: i64) -> Known<()> {
        let (trigger, span) = (&mut entry.trigger, entry.span);
        let count = u32::try_from(repeats).ok();
        if repeats != 0 && millis == 0 || repeats != -1 && count.is_none() {
            let message = format!("`{}` repeats {repeats} times, at an interval of {millis} ms", trigger.key);
            return self.findings.broken(span, message, "give it an interval, and a repeat count of -1 or more");
        }
        let is_past = trigger
            .start_time
            .is_some_and(|start| start.resolve(self.home_zone) < Moment::from(jiff::Timestamp::now()));
        if repeats == 0 {
            trigger.schedule = Schedule::At(trigger.start_time.take().map_or(At::Startup, At::Time));
            if is_past {
                self.findings.person(
                    span,
                    format!("the time of `{}` has passed, so it may fire at the first start", trigger.key),
                );
            }
            return Ok(());
        }
        (trigger.schedule, trigger.options.repeat_count) = (Schedule::FixedRate(Duration::from_millis(millis)), count);
        if count.is_some() && span != Span::NOWHERE {
            let message = match is_past {
                true => "has a past start, whose slots use up its repeats here; Quartz would make them all from now",
                false => "stays finished in a database after its repeats; Quartz began it again at each start",
            };
            self.findings.differs(span, format!("`{}` {message}", trigger.key));
        }
        Ok(())
    }

    pub(in crate::import) fn set_calendar_interval(
        &mut self,
        entry: &mut DraftTrigger,
        interval: u32,
        unit: &str,
    ) -> Known<()> {
        let unit: Unit = self.chosen(unit, "a unit of a calendar interval", entry.span)?;
        entry.trigger.schedule = Schedule::calendar_interval(interval, unit);
        Ok(())
    }

    /// Takes a constant's name, Quartz.NET's name or the number, whose meaning depends on the kind of trigger.
    pub(in crate::import) fn set_misfire(&mut self, trigger: &mut Trigger, written: &str, span: Span) -> Known<()> {
        use MisfireInstruction as Is;

        let is_simple = matches!(trigger.schedule, Schedule::FixedRate(_) | Schedule::At(_));
        let instruction = match (written.trim(), is_simple) {
            ("-1", _) => Is::IgnoreMisfires,
            ("0" | "InstructionNotSet", _) => Is::SmartPolicy,
            ("1", false) => Is::FireOnceNow,
            ("2", false) => Is::DoNothing,
            ("1", true) => Is::FireNow,
            ("2", true) => Is::NowWithExistingCount,
            ("3", true) => Is::NowWithRemainingCount,
            ("4", true) => Is::NextWithRemainingCount,
            ("5", true) => Is::NextWithExistingCount,
            (name, _) => self.chosen(name, "a misfire instruction of this kind of trigger", span)?,
        };
        if trigger.schedule != Schedule::At(At::Startup) {
            trigger.options.misfire_instruction = instruction;
        } else if instruction != Is::SmartPolicy {
            self.findings
                .no_meaning(span, format!("`{}` fires once at each start, which is never a misfire", trigger.key));
        }
        Ok(())
    }
}
