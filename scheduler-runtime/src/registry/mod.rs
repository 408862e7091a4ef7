//! What the program offers to the scheduler: targets, the beans that they use, and annotations.

mod annotation;
mod bean;
mod beans;
mod definition;
mod extract;
mod handler;
mod job;
mod lenient;
mod outcome;
mod registration;
mod supplied;
mod targets;
mod timing_classes;
mod wiring;

pub(crate) use annotation::digest_of;
pub use annotation::{Annotation, annotations};
pub use bean::Bean;
pub use beans::Beans;
pub use definition::BeanDefinition;
pub use extract::{Data, FromContext};
pub use handler::{AsyncHandler, BlockingHandler, Invoker, NamedTarget};
pub use job::Job;
#[cfg(feature = "http")]
pub(crate) use outcome::cause_chain;
pub(crate) use outcome::panic_message;
pub use outcome::{JobError, Returned};
pub use supplied::SuppliedBeans;
pub use targets::Targets;
pub(crate) use wiring::guarded;
pub use wiring::{check_beans, from_properties};

/// What the attributes expand to. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use {inventory, linkme};

    pub use super::annotation::{ANNOTATIONS, Annotation};
    pub use super::extract::{Need, extract, job_value, receiver};
    pub use super::outcome::{ByChain, ByDebug, ByDisplay, BySendChain, probe, split};
    pub use super::registration::{Call, Kind, Registration, TARGETS, boxed};
    pub use super::wiring::BeanClass;
}

/// "did you mean …?", or else the choices if they are few.
pub(crate) fn suggest<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let mut choices: Vec<_> = choices.into_iter().collect();
    choices.sort_unstable();
    choices.dedup();
    match scheduler_cron::nearest(word, choices.iter().copied()) {
        Some(nearest) => Some(format!("did you mean `{nearest}`?")),
        None => (1..=8).contains(&choices.len()).then(|| format!("expected one of `{}`", choices.join("`, `"))),
    }
}

/// Why something that is in the source may be missing from the program.
pub(crate) const UNLINKED: &str = "if it is in a crate that this program never names, add `use that_crate as _;`";

/// Reads one value as leniently as job data is read.
pub(crate) fn from_value<T: serde::de::DeserializeOwned>(value: &serde_json::Value) -> crate::Result<T> {
    lenient::read(value, lenient::UnknownKeys::Ignore)
}
