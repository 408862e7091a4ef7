//! Scratch folders of configuration files.

use std::path::{Path, PathBuf};

use scheduler_runtime::config::{Context, Refusal, Sources, job_to_json, load, parse_override, trigger_to_json};
use scheduler_runtime::model::Key;
use serde_json::Value;

pub const MAIN: &str = "applicationContext.yaml";

pub struct Folder {
    root: tempfile::TempDir,
    pub sources: Sources,
}

impl Folder {
    /// With these files, of which the first is the one that is named, and an empty environment.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let named = files.iter().take(1).map(|(name, _)| root.path().join(name)).collect();
        let folder = Self { root, sources: Sources { files: named, ..inline_sources(None) } };
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn yaml(text: &str) -> Self {
        Self::new(&[(MAIN, text)])
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.sources.environment.get_or_insert_default().insert(name.into(), value.into());
        self
    }

    pub fn set(mut self, argument: &str) -> Self {
        self.sources.overrides.push(parse_override(argument).unwrap());
        self
    }

    pub fn profile(mut self, name: &str) -> Self {
        self.sources.profiles.push(name.into());
        self
    }

    pub fn root(&self) -> &Path {
        self.root.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn try_load(&self) -> Result<Context, Refusal> {
        load(&self.sources)
    }

    #[track_caller]
    pub fn load(&self) -> Context {
        self.try_load().unwrap()
    }

    /// The errors as they are printed.
    #[track_caller]
    pub fn errors(&self) -> String {
        self.relative(self.try_load().expect_err("it should be refused"))
    }

    pub fn relative(&self, text: impl ToString) -> String {
        text.to_string().replace(&format!("{}{}", self.root().display(), std::path::MAIN_SEPARATOR), "")
    }
}

pub fn inline_sources(yaml: Option<&str>) -> Sources {
    Sources { inline: yaml.map(str::to_owned), environment: Some([].into()), ..Sources::default() }
}

#[track_caller]
pub fn inline(yaml: &str) -> Context {
    load(&inline_sources(Some(yaml))).unwrap()
}

/// A job with the file's keys.
#[track_caller]
pub fn job(context: &Context, key: &str) -> Value {
    job_to_json(&context.declarations.jobs[&Key::from(key)].value)
}

#[track_caller]
pub fn trigger(context: &Context, key: &str) -> Value {
    trigger_to_json(&context.declarations.triggers[&Key::from(key)].value)
}

pub fn trigger_keys(context: &Context) -> Vec<&str> {
    context.declarations.triggers.keys().map(Key::as_str).collect()
}

/// All that a context says, apart from which file said it.
pub fn meaning(context: &Context) -> impl PartialEq + std::fmt::Debug + use<> {
    let declared = &context.declarations;
    (
        context.settings.clone(),
        declared.jobs.values().map(|job| job.value.clone()).collect::<Vec<_>>(),
        declared.triggers.values().map(|trigger| trigger.value.clone()).collect::<Vec<_>>(),
        declared.calendars.iter().map(|(name, calendar)| (name.clone(), calendar.value.clone())).collect::<Vec<_>>(),
        context.beans.clone(),
        context.listeners.clone(),
    )
}

#[track_caller]
pub fn assert_mentions(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
