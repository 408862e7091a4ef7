//! The set of beans, and finding one by name or by type.

use std::any::TypeId;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use smol_str::SmolStr;

use super::bean::{BeanType, Instance};
use super::definition::references;
use super::{Bean, BeanDefinition, suggest};
use crate::model::JobData;
use crate::{Error, Result};

/// A set of beans that never changes and is cheap to clone. A reload makes a new one; runs in flight keep theirs.
#[derive(Clone, Default)]
pub struct Beans(Arc<Index>);

#[derive(Clone, Default)]
struct Index {
    entries: Vec<Entry>,
    by_name: HashMap<SmolStr, usize>,
    by_type: HashMap<TypeId, Vec<usize>>,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub name: Option<SmolStr>,
    pub kind: BeanType,
    /// Absent until it is built, and while a file is only being checked.
    pub value: Option<Instance>,
    /// Absent for a bean supplied from code.
    pub definition: Option<BeanDefinition>,
}

impl Entry {
    pub fn name(&self) -> SmolStr {
        self.name.clone().unwrap_or_else(|| self.kind.default_name().into())
    }

    fn handle<T: ?Sized + 'static>(&self) -> Bean<T> {
        self.value.as_ref().and_then(Instance::get).unwrap_or_else(Bean::not_built)
    }
}

impl Beans {
    /// Whether both sets were built from the same definitions.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.0.entries.iter().map(|entry| &entry.definition).eq(other.0.entries.iter().map(|entry| &entry.definition))
    }

    /// Whether each `{ ref: name }` in `properties` is the very same value in both sets.
    pub(crate) fn fills_alike(&self, other: &Self, properties: &JobData) -> bool {
        let address = |beans: &Self, name| Some(beans.entry(name).ok()?.value.as_ref()?.address());
        references(properties).into_iter().all(|name| address(self, name) == address(other, name))
    }

    /// The only bean of type `T`.
    ///
    /// # Errors
    ///
    /// If there is none, or more than one.
    pub fn get<T: ?Sized + 'static>(&self) -> Result<Bean<T>> {
        self.for_parameter(None)
    }

    /// The bean called `name`.
    ///
    /// # Errors
    ///
    /// If there is none, or its type is not `T`.
    pub fn named<T: ?Sized + 'static>(&self, name: &str) -> Result<Bean<T>> {
        let (entry, wanted) = (self.entry(name)?, BeanType::of::<T>());
        if wanted.accepts(entry.kind) {
            Ok(entry.handle())
        } else {
            Err(Error::invalid(format_args!("the bean `{name}` has the type `{}`, not `{wanted}`", entry.kind)))
        }
    }

    pub(super) fn for_parameter<T: ?Sized + 'static>(&self, parameter: Option<&str>) -> Result<Bean<T>> {
        self.of_type(BeanType::of::<T>(), parameter).map(Entry::handle)
    }

    pub(super) fn entry(&self, name: &str) -> Result<&Entry> {
        if let Some(entry) = self.declared(name) {
            return Ok(entry);
        }
        let mut unnamed = self.entries().iter().filter(|entry| entry.name.is_none() && entry.name() == name);
        let supply = format!("declare it under `beans`, or supply it with `.named_bean({name:?}, value)`");
        match (unnamed.next(), unnamed.next()) {
            (Some(entry), None) => Ok(entry),
            (Some(_), Some(_)) => {
                Err(Error::invalid(format_args!("several unnamed beans could be `{name}`")).with_help(supply))
            }
            (None, _) => {
                let names: Vec<_> = self.entries().iter().map(Entry::name).collect();
                let help = suggest(name, names.iter().map(SmolStr::as_str)).unwrap_or(supply);
                Err(Error::invalid(format_args!("there is no bean named `{name}`")).with_help(help))
            }
        }
    }

    /// The bean that was given this name.
    pub(super) fn declared(&self, name: &str) -> Option<&Entry> {
        self.0.by_name.get(name).map(|&index| &self.0.entries[index])
    }

    /// The only bean of a type or, among several, the one named like the parameter.
    pub(super) fn of_type(&self, wanted: BeanType, parameter: Option<&str>) -> Result<&Entry> {
        let candidates = || {
            let indexes = [wanted.id, wanted.shared_id].into_iter().filter_map(|id| self.0.by_type.get(&id));
            indexes.flatten().map(|&index| &self.0.entries[index])
        };
        let named = parameter.and_then(|name| self.declared(name)).filter(|entry| wanted.accepts(entry.kind));
        let mut all = candidates();
        match (all.next(), all.next()) {
            (Some(only), None) => Ok(only),
            (None, _) => Err(Error::invalid(format_args!("there is no bean of type `{wanted}`")).with_help(
                "supply one with `.bean(value)` or `.bean_with(make)` on the builder, \
                 or declare one under `beans` if the type is marked `#[component(config)]`",
            )),
            _ => named.ok_or_else(|| {
                let names = candidates().map(|entry| entry.name()).collect::<Vec<_>>().join("`, `");
                Error::invalid(format_args!("there are several beans of type `{wanted}`: `{names}`")).with_help(
                    match parameter {
                        Some(_) => "give the parameter the name of the one that it needs",
                        None => "choose one by name, as with `targetObject`",
                    },
                )
            }),
        }
    }

    pub(super) fn entries(&self) -> &[Entry] {
        &self.0.entries
    }

    pub(super) fn from_entries(entries: Vec<Entry>) -> Self {
        let mut index = Index { entries, ..Index::default() };
        for (at, entry) in index.entries.iter().enumerate() {
            index.by_name.extend(entry.name.clone().map(|name| (name, at)));
            index.by_type.entry(entry.kind.id).or_default().push(at);
        }
        Self(Arc::new(index))
    }

    /// Gives a bean its value, in a set that is still being built.
    pub(super) fn fill(&mut self, name: &str, value: Option<Instance>) {
        let index = Arc::make_mut(&mut self.0);
        if let Some(&at) = index.by_name.get(name) {
            index.entries[at].value = value;
        }
    }
}

impl fmt::Debug for Beans {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.entries().iter().map(Entry::name)).finish()
    }
}
