//! `next`: coming fire times, worked out without a store.

use std::collections::BTreeMap;

use clap::Args;

use crate::cli::invocation::Invocation;
use crate::cli::output::{FAINT, Output, PLAIN, STRONG};
use crate::cli::times;
use crate::config::{Context, Place};
use crate::model::{Cron, Dialect, Moment, Trigger, Zone};
use crate::rules::timetable::Timetable;
use crate::scheduler::prepare::located;
use crate::{Error, Result};

#[derive(Args)]
pub(in crate::cli) struct Next {
    /// Show fires strictly after this time [default: now]
    #[arg(long, value_name = "TIME")]
    after: Option<String>,
    /// How many fires to show for each trigger
    #[arg(short = 'n', long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    count: u32,
    /// Use this expression, and read no configuration
    #[arg(long, value_name = "EXPR")]
    cron: Option<String>,
    /// The expression's time zone [default: the system's]
    #[arg(long, requires = "cron")]
    zone: Option<String>,
    /// The expression's dialect: quartz, spring or unix
    #[arg(long, requires = "cron")]
    dialect: Option<String>,
}

/// A declared trigger's zone and its first fires.
pub(super) struct Preview {
    pub(super) zone: Zone,
    pub(super) fires: Vec<Moment>,
    /// Whether both it and its job are enabled.
    pub(super) enabled: bool,
}

impl Preview {
    pub(super) fn of(
        trigger: &Trigger,
        context: &Context,
        default_zone: &Result<Zone>,
        after: Moment,
        count: usize,
    ) -> Result<Self> {
        let declared = &context.declarations;
        let zone = trigger.zone.map_or_else(|| default_zone.clone(), Ok)?;
        let calendar = trigger.options.calendar.as_ref().and_then(|name| declared.calendars.get(name));
        let enabled =
            trigger.is_enabled() && declared.jobs.get(&trigger.job).is_none_or(|job| !job.value.options.disabled);
        let mut fires = Vec::new();
        if enabled {
            fires.extend(
                Timetable::new(trigger, zone, calendar.map(|calendar| &*calendar.value))?.upcoming(after).take(count),
            );
        }
        Ok(Self { zone, fires, enabled })
    }
}

/// Now, without the milliseconds that would otherwise show in each fire of an interval.
pub(super) fn this_second(invocation: &Invocation) -> Moment {
    Moment::from_millis(invocation.builder.clock.now().as_seconds() * 1000)
}

/// Frees a configuration on a thread that the program need not wait for: a large one takes long to free.
pub(super) fn discard(context: Context) {
    let _ = std::thread::Builder::new().spawn(move || drop(context));
}

impl Next {
    pub(super) async fn execute(self, mut invocation: Invocation, out: &mut Output) -> Result<()> {
        let now = this_second(&invocation);
        match &self.cron {
            Some(expression) => self.of_expression(expression, now, out),
            None => {
                let context = invocation.load().await?;
                self.of_triggers(&context, now, out).map(|()| discard(context))
            }
        }
    }

    fn after(&self, zone: Zone, now: Moment) -> Result<Moment> {
        self.after.as_ref().map_or(Ok(now), |text| times::parse("--after", text, zone, now))
    }

    fn of_expression(&self, expression: &str, now: Moment, out: &mut Output) -> Result<()> {
        let dialect = self.dialect.as_deref().map(str::parse::<Dialect>).transpose().map_err(Error::invalid)?;
        let zone = self.zone.as_deref().map_or_else(Zone::system, Zone::get)?;
        let cron = Cron::parse_in(expression, dialect).map_err(|error| {
            let column = expression.char_indices().take_while(|(at, _)| *at < error.span().start).count() + 1;
            let located = Error::invalid(format_args!("--cron, column {column}: {}", error.message()));
            error.help().into_iter().fold(located, Error::with_help)
        })?;
        let first = self.after(zone, now)?.timestamp();
        let fires = std::iter::successors(Some(first), |&time| cron.next_after(time, zone)).skip(1);
        let fires: Vec<_> = fires.take(self.count as usize).map(Moment::from).collect();
        if out.is_json {
            out.json(&fires);
            return Ok(());
        }
        out.line(STRONG, format_args!("{} ({zone})", cron.describe()));
        out.table(None, fires.iter().map(|&fire| times::cells(fire, zone, now)));
        cron.notes().iter().for_each(|note| crate::cli::failure::tell(&format!("note: {note}")));
        Ok(())
    }

    fn of_triggers(&self, context: &Context, now: Moment, out: &mut Output) -> Result<()> {
        let default_zone = times::default_zone(&context.settings);
        let after = self.after(default_zone.clone().unwrap_or(Zone::utc()), now)?;
        let mut previews = Vec::new();
        for (key, trigger) in &context.declarations.triggers {
            let preview = Preview::of(&trigger.value, context, &default_zone, after, self.count as usize);
            previews.push((key, preview.map_err(|error| located(context, [(Place::Trigger(key), error)]))?));
        }
        if out.is_json {
            out.json(&previews.iter().map(|(key, preview)| (key, &preview.fires)).collect::<BTreeMap<_, _>>());
            return Ok(());
        }
        let rows = previews.iter().flat_map(|(key, preview)| {
            let none = [(FAINT, if preview.enabled { "no fire time" } else { "disabled" }.into()), (FAINT, "-".into())];
            let fires = preview.fires.iter().map(|&fire| times::cells(fire, preview.zone, now));
            fires
                .chain(preview.fires.is_empty().then_some(none))
                .map(move |[time, distance]| [(PLAIN, key.to_string()), time, distance])
        });
        out.table(Some(["TRIGGER", "FIRES", "WHEN"]), rows);
        Ok(())
    }
}
