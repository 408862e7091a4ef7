//! A Rust program with a skeleton for each target that the draft names.

use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value as Json;

use super::is_unprintable;
use crate::config::keys::binds;
use crate::import::draft::Draft;
use crate::import::names::{Names, identifier};
use crate::model::{JobData, Target};

const HEAD: &str = "\
// Skeletons for the targets that applicationContext.yaml names. Each fails until it is written.
// They need the crates `scheduler-runtime`, and `serde` with its feature `derive`.

use scheduler_runtime::prelude::*;
";

const MAIN: &str = "
#[tokio::main]
async fn main() -> std::process::ExitCode {
    scheduler_runtime::cli(Scheduler::builder()).await
}
";

const ANY_VALUE: &str = "scheduler_runtime::serde_json::Value";

#[derive(Default)]
struct Skeleton<'d> {
    is_bean: bool,
    is_job: bool,
    /// Rust's types, by the keys of properties and job data.
    fields: IndexMap<&'d str, String>,
    /// Each function's name, and whether it takes `self`.
    functions: IndexSet<(String, bool)>,
}

pub fn stubs(draft: &Draft) -> String {
    let mut skeletons = IndexMap::<&str, Skeleton<'_>>::new();
    for bean in draft.beans.values() {
        let skeleton = skeletons.entry(&bean.class).or_default();
        skeleton.is_bean = true;
        skeleton.add_fields(&bean.properties, draft);
    }
    for (job, _) in draft.jobs.entries.values() {
        match &job.target {
            Target::Method(method) => {
                if let Some(bean) = draft.beans.get(method.object.as_str()) {
                    skeletons.entry(&bean.class).or_default().functions.insert((identifier(&method.method), true));
                }
            }
            Target::Function(name) => {
                if let Some((owner, function)) = name.split_once('.') {
                    skeletons.entry(owner).or_default().functions.insert((function.into(), false));
                }
            }
            Target::Class(class) => {
                let skeleton = skeletons.entry(class).or_default();
                skeleton.is_job = true;
                skeleton.add_fields(&job.options.job_data, draft);
            }
            Target::Process(_) | Target::Http(_) => {}
        }
    }
    for trigger in draft.triggers.entries.values().map(|entry| &entry.trigger) {
        if let Some(Target::Class(class)) = draft.jobs.entries.get(&trigger.job).map(|(job, _)| &job.target) {
            skeletons.entry(class).or_default().add_fields(&trigger.options.job_data, draft);
        }
    }
    let origins = draft.types.origins();
    let mut out = String::from(HEAD);
    for (name, skeleton) in &skeletons {
        // Writing to a string cannot fail.
        _ = skeleton.write(name, origins.get(name).unwrap_or(name), &mut out);
    }
    out + MAIN
}

impl<'d> Skeleton<'d> {
    fn add_fields(&mut self, data: &'d JobData, draft: &Draft) {
        for (key, value) in data {
            let bean = value.get("ref").and_then(Json::as_str).and_then(|name| draft.beans.get(name));
            let kind = match (value, bean) {
                (_, Some(bean)) => format!("Bean<{}>", bean.class),
                (Json::String(_), _) => "String".into(),
                _ => ANY_VALUE.into(),
            };
            let known = self.fields.entry(key).or_insert_with(|| kind.clone());
            if *known != kind {
                *known = ANY_VALUE.into();
            }
        }
    }

    fn write(&self, name: &str, origin: &str, out: &mut String) -> std::fmt::Result {
        // Quoting by `Debug` also keeps out the marks of text direction, which the compiler refuses.
        writeln!(out, "\n// From {}.", origin.replace(is_unprintable, " ").escape_debug())?;
        write!(out, "#[derive(serde::Deserialize)]\n#[allow(dead_code)]\nstruct {name} {{")?;
        let mut names = Names::default();
        for (key, kind) in &self.fields {
            let field = names.fresh(&identifier(key), "_");
            if !binds(&field, key) {
                write!(out, "\n    #[serde(rename = {key:?})]")?;
            }
            write!(out, "\n    {field}: Option<{kind}>,")?;
        }
        writeln!(out, "{}}}", if self.fields.is_empty() { "" } else { "\n" })?;

        if self.is_bean || !self.functions.is_empty() {
            write!(out, "\n#[component{}]\nimpl {name} {{", if self.is_bean { "(config)" } else { "" })?;
            let mut written = IndexSet::new();
            // Java may call one method both ways, and a function without `self` serves only one.
            for (function, takes_self) in self.functions.iter().filter(|(function, _)| written.insert(function)) {
                writeln!(out, "\n    #[job]")?;
                write_function(out, name, function, *takes_self)?;
            }
            writeln!(out, "}}")?;
        }
        if self.is_job {
            writeln!(out, "\n#[job]\nimpl Job for {name} {{")?;
            write_function(out, name, "execute", true)?;
            writeln!(out, "}}")?;
        }
        Ok(())
    }
}

fn write_function(out: &mut String, owner: &str, name: &str, takes_self: bool) -> std::fmt::Result {
    let receiver = if takes_self { "&self, " } else { "" };
    writeln!(out, "    async fn {name}({receiver}_context: JobContext) -> anyhow::Result<()> {{")?;
    writeln!(out, "        anyhow::bail!(\"{owner}.{name} is not written yet\")\n    }}")
}
