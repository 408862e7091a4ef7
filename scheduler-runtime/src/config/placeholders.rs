//! `${name:default}`.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use serde_json::Value as Json;
use smol_str::SmolStr;

use super::diagnostics::is_secret_name;
use super::syntax::{MAX_DEPTH, Node};
use crate::model::{JobData, Program, Target};
use crate::rules::placeholders::split;
use crate::{Error, Result, Secrets};

/// The most that placeholders may add to one value, and the most of them that it may take to get there.
const MAX_GROWTH: usize = 1 << 20;
const MAX_LOOKUPS: usize = 10_000;

/// Variables that are no secret, and that programs break without. `sqlite:${HOME}/jobs.db` must not take one away.
const AMBIENT: [&str; 8] = ["HOME", "HOSTNAME", "LANG", "LOGNAME", "PATH", "PWD", "TMPDIR", "USER"];

pub(super) type Environment = Arc<BTreeMap<String, String>>;

/// The environment and the `properties` of one load.
#[derive(Default, PartialEq)]
pub struct Placeholders {
    environment: Environment,
    properties: HashMap<SmolStr, SmolStr>,
}

/// What to do with the environment variables that an expansion reads.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exposure {
    /// Nothing, unless they are named like secrets: the value is a setting, there for all to see.
    Open,
    /// Mask their values.
    Masked,
    /// Keep them from child processes.
    Hidden,
}

impl Placeholders {
    /// With the `properties` of `layers`, of which a later one wins.
    pub(super) fn new<'a>(
        environment: Environment,
        layers: impl IntoIterator<Item = &'a Node>,
        secrets: &Secrets,
    ) -> Self {
        let mut properties = HashMap::new();
        for entry in layers.into_iter().filter_map(|layer| layer.get("properties")).flat_map(Node::live_entries) {
            let text = entry.node.text().unwrap_or_default();
            if is_secret_name(&entry.key) && !text.contains("${") {
                secrets.add(text);
            }
            properties.insert(entry.key.clone(), text.into());
        }
        Self { environment, properties }
    }

    /// `target` as a run needs it. Values that come from the environment are added to `secrets`.
    ///
    /// # Errors
    ///
    /// If a placeholder has no value on this node.
    pub fn resolve_target(&self, target: &Target, secrets: &Secrets) -> Result<Target> {
        let mut target = target.clone();
        let has_any = |text: &String| text.contains("${");
        let texts: Vec<&mut String> = match &mut target {
            Target::Process(process)
                if process.env.values().any(has_any)
                    || matches!(&process.program, Program::Command(argv) if argv.iter().any(has_any)) =>
            {
                let process = Arc::make_mut(process);
                let argv = match &mut process.program {
                    Program::Command(argv) => argv.as_mut_slice(),
                    Program::Shell(_) => &mut [],
                };
                argv.iter_mut().chain(process.env.values_mut()).collect()
            }
            Target::Http(request) => {
                let request = Arc::make_mut(request);
                let line = [&mut request.method, &mut request.url];
                line.into_iter().chain(request.headers.values_mut()).chain(&mut request.body).collect()
            }
            _ => Vec::new(),
        };
        texts.into_iter().try_for_each(|text| self.resolve_text(text, secrets))?;
        Ok(target)
    }

    /// `data` as a run needs it. Values that come from the environment are added to `secrets`.
    ///
    /// # Errors
    ///
    /// If a placeholder has no value on this node.
    pub fn resolve_data(&self, data: &JobData, secrets: &Secrets) -> Result<JobData> {
        let mut data = data.clone();
        data.values_mut().try_for_each(|value| self.resolve_json(value, secrets))?;
        Ok(data)
    }

    fn resolve_json(&self, value: &mut Json, secrets: &Secrets) -> Result<()> {
        match value {
            Json::String(text) => self.resolve_text(text, secrets),
            Json::Array(items) => items.iter_mut().try_for_each(|item| self.resolve_json(item, secrets)),
            Json::Object(map) => map.values_mut().try_for_each(|item| self.resolve_json(item, secrets)),
            _ => Ok(()),
        }
    }

    fn resolve_text(&self, text: &mut String, secrets: &Secrets) -> Result<()> {
        if let Cow::Owned(expanded) = self.expand(text, Exposure::Masked, secrets, &mut 0)? {
            *text = expanded;
        }
        Ok(())
    }

    /// `text` with its placeholders replaced. The bytes read on the way are added to `effort`.
    pub(super) fn expand<'t>(
        &self,
        text: &'t str,
        exposure: Exposure,
        secrets: &Secrets,
        effort: &mut usize,
    ) -> Result<Cow<'t, str>> {
        if !text.contains("${") {
            return Ok(text.into());
        }
        let mut expansion = Expansion { from: self, exposure, secrets, open: Vec::new(), lookups: 0, growth: 0 };
        let mut expanded = String::new();
        let outcome = expansion.append(text, 0, &mut expanded);
        *effort += expansion.growth + 16 * expansion.lookups;
        outcome.map(|()| expanded.into())
    }

    /// Whether `${name}` has a value on this node.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.variable(name).is_some() || self.properties.contains_key(name)
    }

    fn variable(&self, name: &str) -> Option<(&String, &String)> {
        self.environment.get_key_value(name).or_else(|| self.environment.get_key_value(&variable_name(name)))
    }
}

impl fmt::Debug for Placeholders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Placeholders").finish_non_exhaustive()
    }
}

/// `reports.cron` as `REPORTS_CRON`. A name of one word is left alone, or `${user}` would read `USER`.
fn variable_name(name: &str) -> String {
    if name.contains(['.', '-']) { name.to_ascii_uppercase().replace(['.', '-'], "_") } else { name.to_owned() }
}

struct Expansion<'a> {
    from: &'a Placeholders,
    exposure: Exposure,
    secrets: &'a Secrets,
    /// The properties being expanded, outermost first.
    open: Vec<&'a str>,
    lookups: usize,
    growth: usize,
}

impl Expansion<'_> {
    fn append(&mut self, mut text: &str, depth: usize, out: &mut String) -> Result<()> {
        while let Some((before, rest)) = text.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                out.extend([before, "${"]);
                text = rest;
                continue;
            }
            out.push_str(before);
            self.lookups += 1;
            if depth >= MAX_DEPTH || self.lookups > MAX_LOOKUPS {
                return Err(runaway());
            }
            let (name, default, after) = split(rest)?;
            let mut expanded_name = String::new();
            self.append(name, depth + 1, &mut expanded_name)?;
            self.append_value(expanded_name.trim(), default, depth + 1, out)?;
            text = after;
        }
        out.push_str(text);
        Ok(())
    }

    fn append_value(&mut self, name: &str, default: Option<&str>, depth: usize, out: &mut String) -> Result<()> {
        let start = out.len();
        if let Some((variable, value)) = self.from.variable(name) {
            self.grow(value)?;
            out.push_str(value);
            match self.exposure {
                _ if AMBIENT.contains(&variable.as_str()) => return Ok(()),
                Exposure::Open => {}
                Exposure::Masked => self.secrets.add(value),
                Exposure::Hidden => self.secrets.hide_variable(variable),
            }
        } else if let Some((name, value)) = self.from.properties.get_key_value(name)
            // `port: ${port:80}` among the properties means the environment's, or else the default.
            && !(default.is_some() && self.open.last() == Some(&name.as_str()))
        {
            if self.open.contains(&name.as_str()) {
                let chain = self.open.join(" -> ");
                return Err(Error::invalid(format!("the property `{name}` refers to itself: {chain} -> {name}"))
                    .with_help("give one of them a value of its own"));
            }
            self.grow(value)?;
            self.open.push(name);
            self.append(value, depth, out)?;
            self.open.pop();
        } else {
            let default = default.ok_or_else(|| self.unresolved(name))?;
            if let Some(shell_default) = default.strip_prefix('-').filter(|rest| rest.starts_with(is_no_number)) {
                return Err(Error::invalid(format!(
                    "the default of `${{{name}}}` begins with the `-` of a shell's `:-`"
                ))
                .with_help(format!(
                    "write `${{{name}:{}}}`, or set `{name}` under `properties` if the `-` is meant",
                    if is_secret_name(name) { "default" } else { shell_default }
                )));
            }
            self.append(default, depth, out)?;
        }
        if is_secret_name(name) {
            self.secrets.add(&out[start..]);
        }
        Ok(())
    }

    fn grow(&mut self, value: &str) -> Result<()> {
        self.growth += value.len();
        if self.growth > MAX_GROWTH { Err(runaway()) } else { Ok(()) }
    }

    fn unresolved(&self, name: &str) -> Error {
        let within = self.open.last().map(|outer| format!(", which the property `{outer}` uses,")).unwrap_or_default();
        let known = self.from.properties.keys().map(SmolStr::as_str).take(1000);
        let help = match scheduler_cron::nearest(name, known).filter(|_| self.open.is_empty()) {
            Some(nearest) => format!("did you mean `${{{nearest}}}`?"),
            None => format!(
                "set {} in the environment, add it under `properties`, or write `${{{name}:default}}`; `$${{` is a plain `${{`",
                variable_name(name)
            ),
        };
        Error::invalid(format!("the placeholder `${{{name}}}`{within} has no value")).with_help(help)
    }
}

/// `${x:-5}` and `${x:--verbose}` mean what they say, but `${x:-word}` is a habit from the shell.
fn is_no_number(first: char) -> bool {
    !first.is_ascii_digit() && first != '-'
}

fn runaway() -> Error {
    Error::invalid("the placeholders of this value expand too far")
        .with_help("one value may grow by 1 MiB, through 10,000 placeholders that are nested 64 deep")
}
