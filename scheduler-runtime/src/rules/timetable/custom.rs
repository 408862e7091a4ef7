//! Schedules and calendars of classes that the application registers.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};

use parking_lot::RwLock;
use smol_str::SmolStr;

use super::filter::Verdict;
use super::wall::{self, Millis, SECOND};
use crate::model::{Calendar, Custom, Exclusion, JobData, Moment, Schedule, Trigger, Zone};
use crate::{Error, Result};

/// A schedule of the application's own, which [`register_schedule!`](crate::register_schedule) gives a class name.
///
/// The trigger's start, end, calendar, jitter and misfire instruction apply to it as to a calendar interval.
pub trait CustomSchedule: Send + Sync + 'static {
    /// The first slot strictly after `after`, or `None` if there are no more. `zone` is the trigger's.
    ///
    /// It must be quick, and give the same answer each time and on every node. A panic, or an answer that is not
    /// later than `after`, is logged and ends the trigger.
    fn next_after(&self, after: Moment, zone: Zone) -> Option<Moment>;
}

/// A calendar of the application's own, which [`register_calendar!`](crate::register_calendar) gives a class name.
pub trait CustomCalendar: Send + Sync + 'static {
    /// `None` if `time` is included. Otherwise the next instant worth asking about, such as the following midnight:
    /// everything before that is excluded too. An answer that is not later than `time` stands for the next second.
    ///
    /// It must be quick, and give the same answer each time and on every node. A panic is logged and ends the trigger.
    fn excluded_until(&self, time: Moment, zone: Zone) -> Option<Moment>;
}

/// A name, and how to build an instance from properties. Only the two macros make one.
#[doc(hidden)]
pub struct Class<T: ?Sized> {
    pub name: &'static str,
    pub build: fn(&JobData) -> Result<Box<T>>,
}

inventory::collect!(Class<dyn CustomSchedule>);
inventory::collect!(Class<dyn CustomCalendar>);

/// An instance, with the definition that it was built from.
pub(super) struct Built<T: ?Sized> {
    definition: Custom,
    instance: Box<T>,
}

pub(super) type BuiltSchedule = Built<dyn CustomSchedule>;
pub(super) type BuiltCalendar = Built<dyn CustomCalendar>;

impl<T: ?Sized> Built<T> {
    /// The instance's answer, or `None` if it panicked.
    fn ask<A>(&self, question: impl FnOnce(&T) -> A) -> Option<A> {
        catch_unwind(AssertUnwindSafe(|| question(&self.instance)))
            .inspect_err(
                |_| tracing::error!(class = %self.definition.class, "a custom class panicked; its trigger ends"),
            )
            .ok()
    }
}

impl BuiltSchedule {
    pub(super) fn first_from(&self, time: Millis, zone: Zone) -> Option<Millis> {
        let after = Moment::from_millis(time - 1);
        let slot = self.ask(|schedule| schedule.next_after(after, zone))??;
        if slot <= after {
            tracing::error!(class = %self.definition.class, %after, %slot, "a custom schedule did not advance; its trigger ends");
            return None;
        }
        Some(slot.as_millis())
    }
}

impl BuiltCalendar {
    pub(super) fn verdict(&self, time: Millis, zone: Zone) -> Verdict {
        match self.ask(|calendar| calendar.excluded_until(Moment::from_millis(time), zone)) {
            None => Verdict::NEVER_AGAIN,
            Some(None) => Verdict { excluded: false, until: time + 1 },
            Some(Some(until)) if until.as_millis() > time => Verdict { excluded: true, until: until.as_millis() },
            Some(Some(_)) => Verdict { excluded: true, until: wall::whole_second(time) + SECOND },
        }
    }
}

/// The instances of one trait, by the hash of their definitions.
struct Instances<T: ?Sized> {
    /// `schedule` or `calendar`.
    kind: &'static str,
    built: LazyLock<RwLock<HashMap<u64, Arc<Built<T>>>>>,
}

/// Definitions that were edited away are never asked for again, so a cache this full starts afresh.
const MOST_INSTANCES: usize = 100_000;

static SCHEDULES: Instances<dyn CustomSchedule> = Instances { kind: "schedule", built: LazyLock::new(RwLock::default) };
static CALENDARS: Instances<dyn CustomCalendar> = Instances { kind: "calendar", built: LazyLock::new(RwLock::default) };

impl<T: ?Sized> Instances<T>
where
    Class<T>: inventory::Collect,
{
    fn names(&self) -> impl Iterator<Item = &'static str> {
        inventory::iter::<Class<T>>.into_iter().map(|class| class.name)
    }

    fn get(&self, definition: &Custom) -> Result<Arc<Built<T>>> {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((&definition.class, &definition.properties));
        if let Some(built) = self.built.read().get(&hash).filter(|built| built.definition == *definition) {
            return Ok(Arc::clone(built));
        }
        let built = Arc::new(Built { instance: self.build(definition)?, definition: definition.clone() });
        let mut cache = self.built.write();
        if cache.len() >= MOST_INSTANCES {
            cache.clear();
        }
        cache.insert(hash, Arc::clone(&built));
        Ok(built)
    }

    fn build(&self, Custom { class: name, properties }: &Custom) -> Result<Box<T>> {
        let kind = self.kind;
        let mut classes = inventory::iter::<Class<T>>.into_iter().filter(|class| class.name == name);
        let Some(class) = classes.next() else {
            let help = match scheduler_cron::nearest(name, self.names()) {
                Some(nearest) => format!("did you mean `{nearest}`?"),
                None => format!(
                    "register it with `register_{kind}!`; if another crate does, add `use that_crate as _;` to this program"
                ),
            };
            return Err(Error::invalid(format_args!("there is no {kind} class `{name}`")).with_help(help));
        };
        if classes.next().is_some() {
            return Err(Error::invalid(format_args!("two {kind} classes are registered as `{name}`"))
                .with_help(format_args!("give one another name: `register_{kind}!(Type, \"Name\")`")));
        }
        catch_unwind(|| (class.build)(properties))
            .unwrap_or_else(|_| Err(Error::invalid("reading them panicked")))
            .map_err(|error| error.context(format_args!("the properties do not fit the {kind} class `{name}`")))
    }
}

pub(super) fn schedule(definition: &Custom) -> Result<Arc<BuiltSchedule>> {
    SCHEDULES.get(definition).map_err(|error| error.with_field("custom"))
}

pub(super) fn calendar(definition: &Custom) -> Result<Arc<BuiltCalendar>> {
    CALENDARS.get(definition).map_err(|error| error.with_field("class"))
}

/// Checks that the schedule class exists and accepts its properties.
pub(crate) fn check_schedule_class(definition: &Custom) -> Result<()> {
    schedule(definition).map(drop)
}

/// Checks that the calendar class exists and accepts its properties.
pub(crate) fn check_calendar_class(definition: &Custom) -> Result<()> {
    calendar(definition).map(drop)
}

/// Whether this program has a schedule or calendar class of that name.
pub fn has_class(name: &str) -> bool {
    SCHEDULES.names().chain(CALENDARS.names()).any(|known| known == name)
}

/// The classes that a node needs to work out this trigger's fires.
pub fn custom_classes(trigger: &Trigger, calendar: Option<&Calendar>) -> Vec<SmolStr> {
    let mut classes = Vec::new();
    if let Schedule::Custom(custom) = &trigger.schedule {
        classes.push(custom.class.clone());
    }
    for link in calendar.into_iter().flat_map(Calendar::chain) {
        if let Exclusion::Custom(custom) = &link.excludes
            && !classes.contains(&custom.class)
        {
            classes.push(custom.class.clone());
        }
    }
    classes
}
