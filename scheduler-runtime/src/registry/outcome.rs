//! Turns whatever a target returns into success, or the text of its error.

use std::any::Any;
use std::convert::Infallible;
use std::error::Error;
use std::fmt::{Debug, Display};
use std::marker::PhantomData;

/// What a target may return: `()` or a `Result`, whose `Ok` value is dropped.
#[diagnostic::on_unimplemented(
    message = "a job cannot return `{Self}`",
    label = "expected `()` or a `Result`",
    note = "to keep a value with the run, call `set_result` on its `JobContext`"
)]
pub trait Returned {
    /// The error.
    type Error;

    /// Whether the run succeeded.
    fn into_result(self) -> Result<(), Self::Error>;
}

#[diagnostic::do_not_recommend]
impl Returned for () {
    type Error = Infallible;

    fn into_result(self) -> Result<(), Infallible> {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<T, E> Returned for Result<T, E> {
    type Error = E;

    fn into_result(self) -> Result<(), E> {
        self.map(drop)
    }
}

/// Names the type `!`, which is what a closure that only panics or loops returns.
pub trait Function {
    type Output;
}

impl<T> Function for fn() -> T {
    type Output = T;
}

#[diagnostic::do_not_recommend]
impl Returned for <fn() -> ! as Function>::Output {
    type Error = Infallible;

    fn into_result(self) -> Result<(), Infallible> {
        self
    }
}

/// An error of a closure or a lazy bean: a `std::error::Error`, boxed or not, an `anyhow::Error` or a string.
///
/// `Marker` only keeps the implementations apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be reported as an error",
    note = "return a `std::error::Error`, an `anyhow::Error` or a `String`"
)]
pub trait JobError<Marker> {
    /// The message, followed by each cause.
    fn describe(self) -> String;
}

impl<E: Into<Box<dyn Error>>> JobError<()> for E {
    fn describe(self) -> String {
        cause_chain(&*self.into())
    }
}

impl JobError<Self> for Box<dyn Error + Send + Sync> {
    fn describe(self) -> String {
        cause_chain(&*self)
    }
}

/// An error's message and each of its causes that the message does not already end with.
pub(crate) fn cause_chain(error: &dyn Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string) {
        if !text.ends_with(&cause) {
            text.extend([": ", &cause]);
        }
    }
    text
}

pub(crate) fn panic_message(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<&str>().copied().or_else(|| panic.downcast_ref::<String>().map(String::as_str));
    format!("panicked: {}", text.unwrap_or("with no message"))
}

/// [`Returned::into_result`], as a function so that a wrong type gets one error.
pub fn split<R: Returned>(returned: R) -> Result<(), R::Error> {
    returned.into_result()
}

/// Stands for an error's type while the compiler picks a way to describe it.
pub struct Probe<E>(PhantomData<E>);

/// The attributes expand to `(&&&&probe(&error)).describer()(error)`. Method lookup removes one `&` at a time, so it
/// finds the first of the ways below that the type has, which a generic function could not do.
pub fn probe<E>(_: &E) -> Probe<E> {
    Probe(PhantomData)
}

macro_rules! ways_to_describe {
    ($($way:ident for $probe:ty where E: $bound:path => $describe:expr;)*) => {$(
        /// One way to describe an error; see [`probe`].
        pub trait $way<E> {
            /// The function that does it.
            fn describer(&self) -> fn(E) -> String;
        }

        impl<E: $bound> $way<E> for $probe {
            fn describer(&self) -> fn(E) -> String {
                $describe
            }
        }
    )*};
}

ways_to_describe! {
    ByChain for &&&Probe<E> where E: Into<Box<dyn Error>> => |error| cause_chain(&*error.into());
    BySendChain for &&Probe<E> where E: Into<Box<dyn Error + Send + Sync>> => |error| cause_chain(&*error.into());
    ByDisplay for &Probe<E> where E: Display => |error| error.to_string();
    ByDebug for Probe<E> where E: Debug => |error| format!("{error:?}");
}
