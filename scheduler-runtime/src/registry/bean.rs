//! A shared handle to a bean, and how one is recognised by its type.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

/// A shared value that the scheduler hands out: one supplied from code, or built from a file's `beans`.
///
/// As a target's parameter, it is the only bean of type `T` or, among several, the one named like the parameter. As a
/// field of a bean or a [`Job`](super::Job), it is filled by `{ ref: name }`. A bean supplied as `Arc<T>` is also a
/// `Bean<T>`, which is how to get a `Bean<dyn Trait>`.
pub struct Bean<T: ?Sized>(Option<Arc<T>>);

/// What unwinds out of code that uses a bean while a file is only being checked, when beans have no value.
pub(super) struct NotBuilt;

impl<T> Bean<T> {
    /// Wraps a value, so that a test can call a target directly.
    pub fn new(value: T) -> Self {
        Arc::new(value).into()
    }
}

impl<T: ?Sized> Bean<T> {
    pub(super) fn not_built() -> Self {
        Self(None)
    }

    /// The `Arc` behind the handle.
    pub fn into_arc(this: Self) -> Arc<T> {
        this.0.unwrap_or_else(|| std::panic::resume_unwind(Box::new(NotBuilt)))
    }
}

impl<T: ?Sized> Deref for Bean<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_deref().unwrap_or_else(|| std::panic::resume_unwind(Box::new(NotBuilt)))
    }
}

impl<T: ?Sized> From<Arc<T>> for Bean<T> {
    fn from(value: Arc<T>) -> Self {
        Self(Some(value))
    }
}

impl<T: ?Sized> Clone for Bean<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Bean<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

/// A bean's value with its type erased.
#[derive(Clone)]
pub(super) struct Instance(Arc<dyn Any + Send + Sync>);

impl Instance {
    pub fn new<T: Send + Sync + 'static>(value: T) -> Self {
        // The inner `Arc` lets `get` ask for an unsized type.
        Self(Arc::new(Arc::new(value)))
    }

    pub fn address(&self) -> *const () {
        Arc::as_ptr(&self.0).cast()
    }

    pub fn get<T: ?Sized + 'static>(&self) -> Option<Bean<T>> {
        let shared = self.0.downcast_ref::<Arc<T>>().or_else(|| self.0.downcast_ref::<Arc<Arc<T>>>().map(Arc::as_ref));
        shared.cloned().map(Bean::from)
    }
}

/// The type that a bean has, or that a parameter or a field wants.
#[derive(Clone, Copy)]
pub struct BeanType {
    pub(super) id: TypeId,
    pub(super) shared_id: TypeId,
    name: fn() -> &'static str,
}

impl BeanType {
    pub(super) const fn of<T: ?Sized + 'static>() -> Self {
        Self { id: TypeId::of::<T>(), shared_id: TypeId::of::<Arc<T>>(), name: type_name::<T> }
    }

    pub(super) fn accepts(self, actual: Self) -> bool {
        actual.id == self.id || actual.id == self.shared_id
    }

    /// What Spring would call an unnamed bean of this type: `reports` for `Reports`, and for `Arc<Reports>` too.
    pub(super) fn default_name(self) -> String {
        let short = self.to_string();
        let short = short.trim_start_matches("Arc<").trim_start_matches("dyn ");
        let mut letters = short.chars().take_while(|&letter| letter.is_alphanumeric() || letter == '_');
        letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
    }
}

/// The type's name without module paths.
impl fmt::Display for BeanType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.name)()
            .split_inclusive(['<', '(', '[', ' ', '&'])
            .try_for_each(|path| f.write_str(path.rsplit("::").next().unwrap_or(path)))
    }
}
