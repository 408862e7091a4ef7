//! Turns Spring, Quartz and crontab files, or Quartz's tables, into an `applicationContext.yaml`.
//!
//! Nothing is dropped silently: whatever the sources say has a [`Finding`].

// `files`, `xml` and `properties` read; `spring`, `quartz` and `crontab` fill a `draft` with the model's types; `output`
// writes it. Each step reports to `findings` and goes on.
mod crontab;
mod differences;
mod draft;
mod files;
mod findings;
mod names;
mod output;
mod properties;
mod quartz;
mod secrets;
mod spring;
mod xml;

use std::path::PathBuf;

pub use self::crontab::CrontabKind;
use self::draft::{Draft, Owner};
use self::files::{Files, Format};
use self::findings::Findings;
pub use self::findings::{Finding, Verdict};
use self::properties::Properties;
use crate::config::syntax::Span;
use crate::config::{Diagnostics, Sources, load};
use crate::model::Zone;

/// What to import.
#[derive(Clone, Default)]
pub struct Request {
    /// The files, which are read together. `-` is standard input.
    pub files: Vec<PathBuf>,
    /// The URL of a database with Quartz's tables, which is only read.
    pub quartz_db: Option<String>,
    /// What the names of those tables begin with. Without it, what the files say, or `QRTZ_`.
    pub table_prefix: Option<String>,
    /// The zone that the old scheduler ran in. Without it, this machine's.
    pub zone: Option<Zone>,
    /// Spring's active profiles.
    pub profiles: Vec<String>,
    /// The encoding of files that do not say theirs. Without it, UTF-8.
    pub encoding: Option<String>,
    /// Whether crontabs have a column for the user. Without it, each one's path or lines must show that.
    pub crontab: Option<CrontabKind>,
}

/// What an import makes.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// The text of an `applicationContext.yaml`.
    pub yaml: String,
    /// A Rust program with a skeleton for each target that the file names.
    #[serde(skip)]
    pub stubs: String,
    /// What became of each thing in the sources, in the order of [`Verdict`].
    pub findings: Vec<Finding>,
}

struct Importer<'r> {
    request: &'r Request,
    /// The old scheduler's zone.
    home_zone: Zone,
    findings: Findings,
    files: Files,
    properties: Properties,
    draft: Draft,
}

/// Reads the sources, and checks that what it makes of them loads. Reading files blocks.
///
/// # Errors
///
/// If a source cannot be read or is broken, or none of them is about scheduling.
pub async fn import(request: &Request) -> Result<Imported, Diagnostics> {
    let mut importer = Importer {
        request,
        home_zone: request.zone.or_else(|| Zone::system().ok()).unwrap_or(Zone::utc()),
        findings: Findings::default(),
        files: Files::default(),
        properties: Properties::default(),
        draft: Draft::default(),
    };
    let tasks = importer.read_files();
    if let Some(url) = &request.quartz_db {
        importer.quartz_database(url).await;
    }
    // Where tasks run depends on the store, which is only known now.
    importer.add_tasks(tasks);
    importer.finish()
}

impl Importer<'_> {
    fn read_files(&mut self) -> Vec<spring::Task> {
        let named = self.open_named_files();
        let (mut contexts, mut job_files, mut crontabs, mut settings) = (vec![], vec![], vec![], vec![]);
        for file in &named {
            match file.format() {
                Format::Properties | Format::Yaml => settings.push(file),
                Format::Crontab => crontabs.push(file),
                Format::Xml => match self.parse_xml(file) {
                    Some(root) if root.name == "beans" => contexts.push((file, root)),
                    Some(root) if quartz::JOB_FILE_ROOTS.contains(&root.name.as_str()) => job_files.push((file, root)),
                    Some(root) => self.findings.error(
                        root.span,
                        format!("`<{}>` begins neither a Spring context nor a Quartz job file", root.name),
                        "name files that begin with `<beans>` or `<job-scheduling-data>`",
                    ),
                    None => {}
                },
            }
        }
        self.read_named_properties(&settings);
        let (mut setups, tasks) = self.spring_contexts(&contexts);
        self.add_loose_settings(&mut setups);
        self.apply_setups(setups);
        for (file, root) in job_files {
            self.quartz_jobs(file, &root, Owner::FIRST);
        }
        crontabs.into_iter().for_each(|file| self.crontab(file));
        tasks
    }

    fn finish(mut self) -> Result<Imported, Diagnostics> {
        if self.draft.is_empty() && !self.findings.has_errors() && !self.findings.needs_person() {
            let help = "name the files that hold the jobs and triggers, or the scheduler's settings";
            self.findings.error(Span::NOWHERE, "found nothing to import", help);
        }
        self.default_misfire_threshold();
        self.report_unused_properties();
        self.link();
        self.report_differences();
        let findings = self.findings.finish()?;
        let yaml = output::yaml(&self.draft, &findings);
        load(&Sources { inline: Some(yaml.clone()), environment: Some(Default::default()), ..Sources::default() })
            .map_err(|refusal| refusal.diagnostics)?;
        Ok(Imported { yaml, stubs: output::stubs(&self.draft), findings })
    }
}
