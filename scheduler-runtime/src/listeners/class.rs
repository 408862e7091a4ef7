//! The classes that a file's `listeners` can name, and building them.

use std::sync::Arc;

use super::Listener;
use crate::config::{ListenerDefinition, Place};
use crate::model::JobData;
use crate::registry::{BeanDefinition, Beans, SuppliedBeans, UNLINKED, guarded, suggest};
use crate::{Error, Result};

/// A kind of listener that a file can name. [`register_listener!`](crate::register_listener) makes one.
pub struct ListenerClass {
    /// What `class` calls it.
    pub name: &'static str,
    /// Makes one from its `properties`. `check` calls this too, so it must send nothing.
    pub build: fn(&JobData, &Beans) -> Result<Listener>,
}
inventory::collect!(ListenerClass);

/// Lets a file's `listeners` build a type that implements `Deserialize` and one of the listener traits.
///
/// Its properties are read as a bean's are. The class is named after the type, or by a second argument:
/// `register_listener!(Audit as JobListener, "audit")`.
#[macro_export]
macro_rules! register_listener {
    (@wrap JobListener) => {
        $crate::listeners::Listener::job
    };
    (@wrap TriggerListener) => {
        $crate::listeners::Listener::trigger
    };
    (@wrap SchedulerListener) => {
        $crate::listeners::Listener::scheduler
    };
    (@wrap EventListener) => {
        $crate::listeners::Listener::event
    };
    ($type:ident as $kind:ident) => {
        $crate::register_listener!($type as $kind, ::core::stringify!($type));
    };
    ($type:ty as $kind:ident, $name:expr) => {
        $crate::__private::inventory::submit! {
            $crate::listeners::ListenerClass {
                name: $name,
                build: |properties, beans| {
                    $crate::registry::from_properties::<$type>(properties, beans)
                        .map($crate::register_listener!(@wrap $kind))
                },
            }
        }
    };
}

impl ListenerClass {
    fn find(name: &str) -> Result<&'static Self> {
        let mut named = inventory::iter::<Self>().filter(|class| class.name == name);
        let error = match (named.next(), named.next()) {
            (Some(class), None) => return Ok(class),
            (Some(_), Some(_)) => Error::invalid(format_args!("two listener classes are named `{name}`"))
                .with_help("rename one with the last argument of `register_listener!`"),
            (None, _) => Error::invalid(format_args!("there is no listener class `{name}`")).with_help(
                suggest(name, inventory::iter::<Self>().map(|class| class.name))
                    .unwrap_or_else(|| format!("register it with `register_listener!`; {UNLINKED}")),
            ),
        };
        Err(error.with_field("class"))
    }
}

/// A listener that a file asks for.
pub(crate) struct Declared {
    pub(super) definition: ListenerDefinition,
    pub(super) listener: Listener,
    beans: Beans,
}

/// There is none if it needed the value of a bean that has not been made, as during a check.
fn build(definition: &ListenerDefinition, beans: &Beans) -> Result<Option<Arc<Declared>>> {
    let class = ListenerClass::find(&definition.class)?;
    let built = guarded(|| (class.build)(&definition.properties, beans))
        .map_err(|error| error.context(format_args!("listener `{}`", definition.name)).with_field("properties"))?;
    Ok(built.map(|listener| {
        let listener = definition.jobs.iter().map(String::as_str).fold(listener, Listener::for_jobs);
        let listener = definition.triggers.iter().map(String::as_str).fold(listener, Listener::for_triggers);
        let listener = listener.for_events(definition.events.iter().copied());
        Arc::new(Declared { definition: definition.clone(), listener, beans: beans.clone() })
    }))
}

type Failures<'a> = Vec<(Place<'a>, Error)>;

/// The listeners for `definitions`. One of `current` is kept unless it, or a bean that it refers to, has changed.
pub(crate) fn declare<'a>(
    definitions: &'a [ListenerDefinition],
    beans: &Beans,
    current: &[Arc<Declared>],
) -> Result<Vec<Arc<Declared>>, Failures<'a>> {
    let (mut listeners, mut failures) = (Vec::new(), Vec::new());
    for definition in definitions {
        let unchanged = current
            .iter()
            .find(|old| old.definition == *definition && old.beans.fills_alike(beans, &definition.properties));
        match unchanged.map_or_else(|| build(definition, beans), |old| Ok(Some(old.clone()))) {
            Ok(declared) => listeners.extend(declared),
            Err(error) => failures.push((Place::Listener(&definition.name), error)),
        }
    }
    if failures.is_empty() { Ok(listeners) } else { Err(failures) }
}

/// What is wrong with `definitions`, found without making any bean.
pub(crate) fn check<'a>(
    definitions: &'a [ListenerDefinition],
    supplied: &SuppliedBeans,
    beans: &[BeanDefinition],
) -> Failures<'a> {
    declare(definitions, &Beans::outline(supplied, beans), &[]).err().unwrap_or_default()
}
