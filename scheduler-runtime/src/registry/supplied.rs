//! Beans that code hands to the scheduler.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use smol_str::SmolStr;

use super::bean::{BeanType, Instance};
use super::beans::{Beans, Entry};
use super::outcome::{JobError, panic_message};
use crate::{Error, Result};

/// The beans that a program supplies, before the lazy ones have been made.
#[derive(Default)]
pub struct SuppliedBeans(Vec<Supplied>);

struct Supplied {
    name: Option<SmolStr>,
    kind: BeanType,
    // The mutex only makes this `Sync`.
    make: Mutex<BoxFuture<'static, Result<Instance, String>>>,
}

impl SuppliedBeans {
    /// Adds a value. Without a name, files call it by its type, as `reports` for `Reports`.
    pub fn add<T: Send + Sync + 'static>(&mut self, name: Option<&str>, value: T) {
        self.add_lazy(name, || async { Ok::<_, String>(value) });
    }

    /// Adds a value that is made only if jobs are going to run, such as a connection pool.
    pub fn add_lazy<T, E, M, Making>(&mut self, name: Option<&str>, make: impl FnOnce() -> Making + Send + 'static)
    where
        T: Send + Sync + 'static,
        E: JobError<M>,
        Making: Future<Output = Result<T, E>> + Send + 'static,
    {
        let make = async move { make().await.map(Instance::new).map_err(E::describe) };
        self.0.push(Supplied { name: name.map(Into::into), kind: BeanType::of::<T>(), make: Mutex::new(make.boxed()) });
    }

    /// These beans with their names and types, and no values.
    pub(super) fn entries(&self) -> impl Iterator<Item = Entry> {
        self.0.iter().map(|bean| Entry { name: bean.name.clone(), kind: bean.kind, value: None, definition: None })
    }

    /// The first name that two of them share.
    pub(super) fn repeated_name(&self) -> Option<(SmolStr, Error)> {
        let mut seen = std::collections::HashSet::new();
        let name = self.0.iter().filter_map(|bean| bean.name.as_ref()).find(|&name| !seen.insert(name))?;
        Some((name.clone(), Error::invalid(format_args!("the program supplies two beans named `{name}`"))))
    }
}

impl Beans {
    /// The supplied beans, with the lazy ones made in the order in which they were added.
    ///
    /// # Errors
    ///
    /// If two have the same name, or making one fails or panics.
    pub async fn supplied(supplied: SuppliedBeans) -> Result<Self> {
        if let Some((_, error)) = supplied.repeated_name() {
            return Err(error);
        }
        let mut entries: Vec<_> = supplied.entries().collect();
        for (entry, bean) in entries.iter_mut().zip(supplied.0) {
            let made = AssertUnwindSafe(bean.make.into_inner()).catch_unwind().await;
            let made = made.unwrap_or_else(|panic| Err(panic_message(&*panic)));
            entry.value = Some(made.map_err(|cause| {
                Error::invalid(format_args!("the bean `{}` could not be made", entry.name())).with_cause(cause)
            })?);
        }
        Ok(Self::from_entries(entries))
    }
}
