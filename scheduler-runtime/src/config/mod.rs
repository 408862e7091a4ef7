//! `applicationContext.yaml`: reading it, saying what is wrong with it, and noticing when it changes.
//!
//! [`load`] turns annotations, files and overrides into one [`Context`], or into every error that they hold.
//!
//! ```
//! use scheduler_runtime::config::{Sources, load};
//!
//! let yaml = "jobDetails:\n  backup: { command: [pg_dump, app], cron: '0 0 3 * * ?' }";
//! let context = load(&Sources { inline: Some(yaml.into()), ..Sources::default() })?;
//! assert_eq!(context.declarations.triggers.len(), 1);
//! # Ok::<(), scheduler_runtime::Error>(())
//! ```

// Text passes through `syntax` (a tree that remembers its places), `layers` (one tree, in the spelling of `keys`) and
// `read` (the model's types). Each step reports to `diagnostics` and goes on.
mod context;
pub(crate) mod diagnostics;
pub(crate) mod inputs;
mod json;
pub(crate) mod keys;
mod layers;
mod placeholders;
pub(crate) mod quartz;
mod read;
mod schema;
pub(crate) mod syntax;
mod watcher;

pub use context::{Context, ListenerDefinition, Refusal, Sources, load};
pub(crate) use context::{Need, load_for};
pub use diagnostics::{Diagnostic, Diagnostics, Location, Locations, Place, Severity};
pub use inputs::Inputs;
pub use json::{
    FieldError, calendar_from_json, calendar_to_json, job_from_json, job_to_json, trigger_from_json, trigger_to_json,
};
pub use layers::parse_override;
pub use placeholders::Placeholders;
pub use quartz::quartz_settings;
#[cfg(feature = "admin")]
pub(crate) use schema::api_schemas;
pub use schema::schema;
pub use watcher::Watcher;
