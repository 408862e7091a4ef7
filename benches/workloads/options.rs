use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

pub const USAGE: &str = "usage: cargo bench --bench workloads -- WORKLOAD [key=value ...]
  workloads: cron-next register burst steady idle cold-start reload features failover commands routes dashboard
  options:   n= seconds= nodes= rounds= runs= history=all|failures|none trigger=cron|interval only=FEATURE
             store=memory|sqlite|postgres|mariadb|redis|URL delay=MS retention=DURATION";

const KEYS: [&str; 11] =
    ["retention", "n", "seconds", "nodes", "history", "trigger", "only", "store", "delay", "rounds", "runs"];

pub struct Options {
    pub workload: String,
    values: BTreeMap<String, String>,
}

impl Options {
    pub fn parse(arguments: impl Iterator<Item = String>) -> Result<Self> {
        // Cargo passes `--bench` to every benchmark.
        let mut arguments = arguments.filter(|argument| argument != "--bench");
        let workload = arguments.next().context(USAGE)?;
        let pair = |argument: String| {
            let pair = argument.split_once('=').filter(|(key, _)| KEYS.contains(key));
            pair.map(|(key, value)| (key.into(), value.into()))
                .with_context(|| format!("bad option {argument}\n{USAGE}"))
        };
        Ok(Self { workload, values: arguments.map(pair).collect::<Result<_>>()? })
    }

    pub fn text<'a>(&'a self, key: &str, default: &'a str) -> &'a str {
        self.values.get(key).map_or(default, String::as_str)
    }

    pub fn number(&self, key: &str, default: usize) -> Result<usize> {
        let number =
            self.values.get(key).map_or(Ok(default), |text| text.parse()).with_context(|| format!("bad {key}"))?;
        ensure!(number > 0, "{key} must be positive");
        Ok(number)
    }
}
