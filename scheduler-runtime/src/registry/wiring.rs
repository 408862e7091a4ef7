//! Builds the beans that a file declares, and fills in `{ ref: name }`.

use std::cell::RefCell;
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use smol_str::SmolStr;

use super::bean::{BeanType, Instance, NotBuilt};
use super::beans::Entry;
use super::definition::dependency_order;
use super::lenient::{self, UnknownKeys};
use super::outcome::panic_message;
use super::{Bean, BeanDefinition, Beans, SuppliedBeans, UNLINKED, suggest};
use crate::model::JobData;
use crate::{Error, Result};

/// A type marked `#[component(config)]`.
pub struct BeanClass {
    name: &'static str,
    kind: BeanType,
    build: fn(&JobData, &Beans) -> Result<Instance>,
    file: &'static str,
    line: u32,
}
inventory::collect!(BeanClass);

impl BeanClass {
    /// Lets files build a `T` under the class `name`.
    pub const fn new<T: DeserializeOwned + Send + Sync + 'static>(
        name: &'static str,
        file: &'static str,
        line: u32,
    ) -> Self {
        let build = |properties: &JobData, beans: &Beans| from_properties::<T>(properties, beans).map(Instance::new);
        Self { name, kind: BeanType::of::<T>(), build, file, line }
    }

    fn find(name: &str) -> Result<&'static Self> {
        let mut named = inventory::iter::<Self>().filter(|class| class.name == name);
        let Some(class) = named.next() else {
            let register = format!("mark the type's `impl` block `#[component(config)]`; {UNLINKED}");
            let nearest = scheduler_cron::nearest(name, inventory::iter::<Self>().map(|class| class.name));
            let help = suggest(name, nearest).unwrap_or(register);
            return Err(Error::invalid(format_args!("there is no bean class `{name}`")).with_help(help));
        };
        // A type may have several `impl` blocks.
        match named.find(|other| other.kind.id != class.kind.id) {
            None => Ok(class),
            Some(other) => Err(Error::invalid(format_args!(
                "two bean classes are named `{name}`: at {}:{} and at {}:{}",
                class.file, class.line, other.file, other.line
            ))
            .with_help("rename one with `#[component(config, name = \"…\")]`")),
        }
    }
}

type Failures = Vec<(SmolStr, Error)>;

impl Beans {
    /// The supplied beans of this set, with those of `definitions` in place of the ones declared before.
    ///
    /// A bean is built only if its definition is new or changed, or it refers to one that is.
    ///
    /// # Errors
    ///
    /// Each bean at fault, by name: an unknown class, property or reference, a cycle, or a failure to build.
    pub fn rebuild(&self, definitions: &[BeanDefinition]) -> Result<Self, Vec<(SmolStr, Error)>> {
        let supplied = self.entries().iter().filter(|entry| entry.definition.is_none()).cloned();
        let (mut beans, mut failures) = Self::declare(supplied, definitions);
        let mut broken: HashSet<_> = failures.iter().map(|(name, _)| name.clone()).collect();
        let mut built = HashSet::new();
        let (order, cycles) = dependency_order(definitions);
        broken.extend(cycles.iter().map(|(name, _)| name.clone()));
        failures.extend(cycles);
        for definition in order {
            let (name, references) = (&definition.name, definition.references());
            if broken.contains(name) || references.iter().any(|&other| broken.contains(other)) {
                broken.insert(name.clone());
                continue;
            }
            let is_stale = |&other: &&str| {
                built.contains(other) || self.declared(other).is_some() != beans.declared(other).is_some()
            };
            let unchanged = self.declared(name).filter(|old| old.definition.as_ref() == Some(definition));
            let value = match unchanged.filter(|_| !references.iter().any(is_stale)) {
                Some(old) => Ok(old.value.clone()),
                None => {
                    built.insert(name.as_str());
                    beans.build(definition)
                }
            };
            match value {
                Ok(value) => beans.fill(name, value),
                Err(error) => {
                    broken.insert(name.clone());
                    failures.push((name.clone(), error));
                }
            }
        }
        if failures.is_empty() { Ok(beans) } else { Err(failures) }
    }

    /// The names and types of the beans that there would be, without values: enough to resolve targets against.
    pub(crate) fn outline(supplied: &SuppliedBeans, definitions: &[BeanDefinition]) -> Self {
        Self::declare(supplied.entries(), definitions).0
    }

    fn declare(supplied: impl Iterator<Item = Entry>, definitions: &[BeanDefinition]) -> (Self, Failures) {
        let mut entries: Vec<_> = supplied.collect();
        let taken: HashSet<_> = entries.iter().filter_map(|entry| entry.name.clone()).collect();
        let mut failures = Vec::new();
        for definition in definitions {
            let name = definition.name.clone();
            match BeanClass::find(&definition.class) {
                Ok(_) if taken.contains(&name) => {
                    let error = Error::invalid(format_args!("the program already supplies a bean named `{name}`"));
                    failures.push((name, error.with_help("rename or remove one of the two")));
                }
                Ok(class) => {
                    let definition = Some(definition.clone());
                    entries.push(Entry { name: Some(name), kind: class.kind, value: None, definition });
                }
                Err(error) => failures.push((name, error.with_field("class"))),
            }
        }
        (Self::from_entries(entries), failures)
    }

    fn build(&self, definition: &BeanDefinition) -> Result<Option<Instance>> {
        let class = BeanClass::find(&definition.class)?;
        guarded(|| (class.build)(&definition.properties, self))
            .map_err(|error| error.context(format_args!("bean `{}`", definition.name)).with_field("properties"))
    }
}

/// What is wrong with `definitions`, found without making any lazy bean. Properties are deserialized and dropped.
pub fn check_beans(supplied: &SuppliedBeans, definitions: &[BeanDefinition]) -> Vec<(SmolStr, Error)> {
    let failures = Beans::outline(supplied, &[]).rebuild(definitions).err();
    supplied.repeated_name().into_iter().chain(failures.unwrap_or_default()).collect()
}

/// Runs a user's `Deserialize`. There is no value if it used a bean that has none, as during a check.
pub(crate) fn guarded<T>(deserialize: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
    match catch_unwind(AssertUnwindSafe(deserialize)) {
        Ok(result) => result.map(Some),
        Err(panic) if panic.is::<NotBuilt>() => Ok(None),
        Err(panic) => Err(Error::invalid(panic_message(&*panic))),
    }
}

/// Reads properties as Spring binds them.
///
/// Text is read as its field's type, `olderThanDays` fills `older_than_days`, and `{ ref: name }` fills a [`Bean`].
///
/// # Errors
///
/// If a property is missing, unknown or of the wrong type. The message names its path.
pub fn from_properties<T: DeserializeOwned>(properties: &JobData, beans: &Beans) -> Result<T> {
    bind(properties.clone(), beans, UnknownKeys::Refuse)
}

thread_local! {
    /// Where `{ ref: name }` is looked up. Serde has no other way to pass context to a derived `Deserialize`.
    static IN_SCOPE: RefCell<Option<Beans>> = const { RefCell::new(None) };
}

pub(super) fn bind<T: DeserializeOwned>(values: JobData, beans: &Beans, unknown: UnknownKeys) -> Result<T> {
    struct Restore(Option<Beans>);
    impl Drop for Restore {
        fn drop(&mut self) {
            IN_SCOPE.set(self.0.take());
        }
    }
    let _outer = Restore(IN_SCOPE.replace(Some(beans.clone())));
    lenient::read(&Value::Object(values), unknown)
}

impl<'de, T: ?Sized + 'static> Deserialize<'de> for Bean<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let name = value.as_object().filter(|map| map.len() == 1).and_then(|map| map.get("ref")?.as_str());
        let name = name.ok_or_else(|| {
            let name = value.as_str().unwrap_or("name");
            de::Error::custom(format_args!("expected a bean of type `{}`, as `{{ ref: {name} }}`", BeanType::of::<T>()))
        })?;
        let beans = IN_SCOPE.with_borrow(Clone::clone);
        let beans = beans.ok_or_else(|| de::Error::custom("only a scheduler can fill in `{ ref: name }`"))?;
        beans.named(name).map_err(de::Error::custom)
    }
}
