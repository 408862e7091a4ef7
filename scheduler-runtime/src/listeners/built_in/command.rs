//! Runs a program for each event.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use super::masked_json;
use super::patience::Patience;
use crate::listeners::listener::Post;
use crate::listeners::{Listener, ListenerClass};
use crate::model::serde_helpers::optional_duration;
use crate::model::{Event, JobData, JobDetail, Key, Process, Program};
use crate::registry::{Beans, from_properties};
use crate::rules::validate;
use crate::targets::{Output, process};
use crate::{Error, Result};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Properties {
    command: Option<Vec<String>>,
    shell: Option<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    working_directory: Option<PathBuf>,
    user: Option<String>,
    #[serde(default, with = "optional_duration")]
    timeout: Option<Duration>,
    max_attempts: Option<u32>,
}

struct Command {
    process: Process,
    patience: Patience,
}

inventory::submit! { ListenerClass { name: "command", build } }

fn build(properties: &JobData, beans: &Beans) -> Result<Listener> {
    let Properties { command, shell, env, working_directory, user, timeout, max_attempts } =
        from_properties(properties, beans)?;
    let program = match (command, shell) {
        (Some(argv), None) => Program::Command(argv),
        (None, Some(line)) => Program::Shell(line),
        _ => return Err(Error::invalid("it needs either `command` or `shell`")),
    };
    let process = Process { env, working_directory, user, ..program.into() };
    validate::job(&JobDetail::new("command", process.clone()))?;
    let patience = Patience::new(timeout, max_attempts.unwrap_or(1))?;
    Ok(Listener::fallible(Arc::new(Command { process, patience }), Command::hear))
}

impl Command {
    async fn hear(self: Arc<Self>, event: Event, post: Arc<Post>) -> Result<(), String> {
        let json = masked_json(&event, &post.secrets);
        let variables = vec![
            ("SCHEDULER_EVENT", json.to_string()),
            ("SCHEDULER_EVENT_KIND", json["event"].as_str().unwrap_or_default().to_owned()),
            ("SCHEDULER_JOB", event.job().map(Key::to_string).unwrap_or_default()),
            ("SCHEDULER_TRIGGER", event.trigger().map(Key::to_string).unwrap_or_default()),
            ("SCHEDULER_INSTANCE_ID", post.instance_id.to_string()),
        ];
        let run = || async {
            let mut output = Output::new(&post.secrets);
            process::run(&self.process, variables.clone(), std::future::pending(), &mut output).await
        };
        self.patience.persist(&post.clock, run).await
    }
}
