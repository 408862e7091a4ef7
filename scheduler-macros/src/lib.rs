//! The attributes of `scheduler-runtime`. Depend on that crate, which re-exports them with examples.

mod arguments;
mod component;
mod function;
mod keys;
mod marks;
mod registration;

use proc_macro::TokenStream;
use proc_macro2::Span;
use quote::ToTokens;
use syn::Item;

use crate::marks::{Mark, MarkKind};

/// Registers a function or a method as a target, and declares a job and a trigger under the target's name.
///
/// It takes a file's job and trigger keys in snake_case, and exactly one schedule among them. `name` renames the target
/// and `group` sets the group. Repeat it, with `trigger = "name"`, for more triggers.
#[proc_macro_attribute]
pub fn scheduled(arguments: TokenStream, item: TokenStream) -> TokenStream {
    mark(MarkKind::Scheduled, arguments, item)
}

/// Registers a function, a method or an `impl Job for X` as a target, for a file or the API to schedule.
///
/// `name = "…"` renames the target.
#[proc_macro_attribute]
pub fn job(arguments: TokenStream, item: TokenStream) -> TokenStream {
    mark(MarkKind::Job, arguments, item)
}

/// Makes targets of the `#[job]` and `#[scheduled]` methods of an `impl` block.
///
/// With `config`, a file's `beans` can build the type, which must implement `Deserialize`. `name = "…"` replaces the
/// type's name, as a class and in the names of its targets.
#[proc_macro_attribute]
pub fn component(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(item, |item| component::expand(arguments.into(), item))
}

fn mark(kind: MarkKind, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mark = Mark { kind, arguments: arguments.into(), span: Span::call_site(), conditions: Vec::new() };
    expand(item, |item| function::expand(mark, item))
}

/// The item is kept even beside an error, so that its callers get no errors of their own.
fn expand(item: TokenStream, register: impl FnOnce(&mut Item) -> syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    // rustc reports a syntax error better than syn would.
    let Ok(mut parsed) = syn::parse(item.clone()) else { return item };
    let added = register(&mut parsed).unwrap_or_else(syn::Error::into_compile_error);
    let mut output = parsed.into_token_stream();
    output.extend(added);
    output.into()
}

/// An error with its likely fix, laid out as rustc lays out its own.
fn error_with_help(span: Span, message: impl std::fmt::Display, help: impl std::fmt::Display) -> syn::Error {
    syn::Error::new(span, format!("{message}\nhelp: {help}"))
}

/// Every value, or else every error.
fn all<T>(results: impl IntoIterator<Item = syn::Result<T>>) -> syn::Result<Vec<T>> {
    let (mut values, mut errors) = (Vec::new(), None::<syn::Error>);
    for result in results {
        match (result, &mut errors) {
            (Ok(value), _) => values.push(value),
            (Err(error), Some(earlier)) => earlier.combine(error),
            (Err(error), None) => errors = Some(error),
        }
    }
    errors.map_or(Ok(values), Err)
}
