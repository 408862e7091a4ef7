//! What goes into a load, and what comes out.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use smol_str::SmolStr;

use super::diagnostics::Report;
use super::read::Reader;
use super::syntax::Node;
use super::{Diagnostics, Inputs, Locations, Placeholders, layers, quartz};
use crate::model::{Declarations, EventKind, JobData, Settings};
use crate::registry::BeanDefinition;
use crate::{Error, Secrets};

/// Where the configuration comes from.
#[derive(Clone, Default)]
pub struct Sources {
    /// YAML, TOML and `.properties` files. A later one wins.
    pub files: Vec<PathBuf>,
    /// Adds `<file>-<profile>.yaml` for each. With none, those in `SCHEDULER_PROFILES`.
    pub profiles: Vec<String>,
    /// Values that win over every file, by paths such as `jobDetails[Reports.send_daily].cron`.
    pub overrides: Vec<(String, serde_json::Value)>,
    /// Whether, with no files, to try `SCHEDULER_CONFIG` and then `applicationContext.*` in `.` and `configs/`.
    pub discover: bool,
    /// YAML text that stands for a file.
    pub inline: Option<String>,
    /// Whether this program's `#[scheduled]` attributes are the first layer.
    pub annotations: bool,
    /// The variables that placeholders read. Without it, those of the process.
    pub environment: Option<BTreeMap<String, String>>,
}

impl Sources {
    /// Holds later loads to the files that `context` came from. Without this, a discovered file that goes missing
    /// reads as no file at all, which would retire its jobs.
    pub fn pin(&mut self, context: &Context) {
        self.files.clone_from(&context.files);
    }
}

/// A configuration that is valid as a whole.
#[derive(Debug)]
#[non_exhaustive]
pub struct Context {
    /// The `scheduler` section.
    pub settings: Settings,
    /// The jobs, triggers and calendars.
    pub declarations: Declarations,
    /// The `beans` section.
    pub beans: Vec<BeanDefinition>,
    /// The `listeners` section.
    pub listeners: Vec<ListenerDefinition>,
    /// Resolves what jobs are handed, when they run.
    pub placeholders: Arc<Placeholders>,
    /// The values that must not be shown.
    pub secrets: Secrets,
    /// What is legal but worth a look.
    pub notes: Diagnostics,
    /// The files that were named or discovered, without their imports and profiles.
    pub files: Vec<PathBuf>,
    /// Everything on disk that the outcome depends on.
    pub inputs: Inputs,
    /// Where each value was written. It holds the files' text, so drop it when it is no longer needed.
    pub locations: Locations,
}

/// An entry of the `listeners` section.
#[derive(Clone, Debug, PartialEq)]
pub struct ListenerDefinition {
    /// Its key in the section.
    pub name: SmolStr,
    /// `log`, `webhook`, `command` or a class that the application registers.
    pub class: SmolStr,
    /// The events that it asks for. It is empty if the file names none.
    pub events: Vec<EventKind>,
    /// The jobs that it hears of, as `key`, `group/*` or `*`. With none, all.
    pub jobs: Vec<String>,
    /// The triggers that it hears of, likewise.
    pub triggers: Vec<String>,
    /// What the class is deserialized from, with placeholders resolved.
    pub properties: JobData,
}

/// Why a configuration cannot be used.
pub struct Refusal {
    /// Every error.
    pub diagnostics: Diagnostics,
    /// What to watch for the fix.
    pub inputs: Inputs,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostics.fmt(f)
    }
}

impl fmt::Debug for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        refusal.diagnostics.into()
    }
}

/// Reads, merges and validates every layer. It blocks, and looks up no target or class.
///
/// # Errors
///
/// If anything is wrong, with all that is.
pub fn load(sources: &Sources) -> Result<Context, Refusal> {
    load_for(Need::Everything, sources, &Declarations::default())
}

/// How much of a configuration must be valid.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Need {
    Everything,
    /// Enough to be sure which store and cluster are meant. The declarations may be incomplete: never apply them.
    Store,
}

/// Each definition that is as it was in `earlier` is shared with that, so a reload holds no second copy of it.
pub(crate) fn load_for(need: Need, sources: &Sources, earlier: &Declarations) -> Result<Context, Refusal> {
    let environment = Arc::new(sources.environment.clone().unwrap_or_else(process_environment));
    let mut report = Report::default();
    let layers::Merged { mut tree, files, inputs, ranks } = layers::gather(sources, &environment, &mut report);
    let placeholders = Arc::new(Placeholders::new(environment, [&tree], &report.secrets));

    let mut reader = Reader::new(&mut report, Some(&placeholders));
    quartz::apply(&mut tree, &ranks, &mut reader);
    // An error so far is in the syntax or a key, and may hide a setting.
    let suffices = need == Need::Store && !reader.report.has_errors() && store_settings_are_valid(&tree, &placeholders);
    let (settings, declarations, beans, listeners) = reader.context(&tree, earlier);

    if report.has_errors() {
        if !suffices {
            return Err(Refusal { diagnostics: report.errors(), inputs });
        }
        tracing::warn!("the configuration has errors that do not concern the store: `check` shows them");
    }
    let (notes, secrets) = (report.notes(), report.secrets.clone());
    let locations = Locations::new(tree, report);
    Ok(Context { settings, declarations, beans, listeners, placeholders, secrets, notes, files, inputs, locations })
}

/// Whether the `scheduler` section is valid, apart from what only a running node uses.
fn store_settings_are_valid(tree: &Node, placeholders: &Placeholders) -> bool {
    let mut section = tree.entry("scheduler").cloned();
    if let Some(section) = &mut section {
        section.node.take("admin");
        section.node.take("context");
    }
    let mut report = Report::default();
    let tree = Node::map(tree.span, section.into_iter().collect());
    Reader::new(&mut report, Some(placeholders)).context(&tree, &Declarations::default());
    !report.has_errors()
}

fn process_environment() -> BTreeMap<String, String> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}
