//! Jobs and their targets.

use std::collections::BTreeMap;

use super::{Item, Reader};
use crate::config::diagnostics::Problem;
use crate::config::keys::choices::Choice;
use crate::config::keys::{PROCESS_OPTIONS, TARGETS, binds};
use crate::config::syntax::Value;
use crate::model::{Concurrency, HttpRequest, JobData, JobDetail, JobOptions, Process, Program, Retry, Target};
use crate::rules::validate;

impl Reader<'_> {
    pub fn job(&mut self, job: Item<'_>) -> Option<JobDetail> {
        let target = self.target(job);
        let options = JobOptions {
            description: self.optional(job, "description", Self::string),
            disabled: self.optional(job, "enabled", Self::flag) == Some(false),
            durable: job.node.get("durable").is_some() && self.optional(job, "durable", Self::flag) == Some(true),
            job_data: self.job_data(job),
            persist_job_data: self.optional(job, "persistJobData", Self::flag).unwrap_or_default(),
            concurrent: self.optional(job, "concurrent", Self::concurrency).unwrap_or_default(),
            when_busy: self.optional(job, "whenBusy", Self::choice).unwrap_or_default(),
            retry: job.get("retry").map(|retry| self.retry(retry)),
            timeout: self.optional(job, "timeout", Self::duration),
            at_most_once: self.optional(job, "requestsRecovery", Self::flag) == Some(false),
            on_lease_loss: self.optional(job, "onLeaseLoss", Self::choice).unwrap_or_default(),
            scope: self.optional(job, "scope", Self::choice).unwrap_or_default(),
            expect_success_within: self.optional(job, "expectSuccessWithin", Self::duration),
        };
        let detail = JobDetail { key: job.key.into(), target: target?, options: options.into() };
        self.check(job, validate::job(&detail));
        Some(detail)
    }

    pub(super) fn job_data(&mut self, of: Item<'_>) -> JobData {
        of.get("jobData").map(|data| self.data(data, Self::handed)).unwrap_or_default()
    }

    fn concurrency(&mut self, item: Item<'_>) -> Option<Concurrency> {
        let help = "write `false`, `perTrigger`, a number from 1, or `true` for no limit";
        self.parsed(item, "a limit on overlapping runs", help, |text| match text.parse::<i64>() {
            Ok(limit) => u32::try_from(limit).ok().filter(|&limit| limit > 0).map(Concurrency::from),
            Err(_) if binds("perTrigger", text) => Some(Concurrency::PerTrigger),
            Err(_) => bool::from_word(text).map(Concurrency::from),
        })
    }

    fn retry(&mut self, item: Item<'_>) -> Retry {
        let mut retry = Retry::default();
        self.set(&mut retry.max_attempts, item, "maxAttempts", Self::integer);
        self.set(&mut retry.multiplier, item, "multiplier", Self::number);
        retry.max_backoff = self.optional(item, "maxBackoff", Self::duration);
        retry.backoff = retry.backoff.min(retry.max_backoff.unwrap_or(retry.backoff));
        self.set(&mut retry.backoff, item, "backoff", Self::duration);
        retry
    }

    fn target(&mut self, job: Item<'_>) -> Option<Target> {
        let item = self.exactly_one(job, TARGETS, "job", "target")?;
        if item.key != "targetMethod" {
            self.forbid(job, &["targetObject"], "has no meaning without `targetMethod`");
        }
        if !matches!(item.key, "command" | "shell") {
            self.forbid(job, PROCESS_OPTIONS, "is only for `command` and `shell` jobs");
        }
        match item.key {
            "targetMethod" => {
                let (object, method) = (job.get("targetObject").map(|object| self.text(object)), self.text(item)?);
                Some(match object {
                    Some(object) => Target::method(&object?, &method),
                    None => Target::Function(method.into()),
                })
            }
            "jobClass" => self.text(item).map(|class| Target::Class(class.into())),
            "http" => self.http(item).map(Target::from),
            _ => self.process(job, item).map(Target::from),
        }
    }

    fn process(&mut self, job: Item<'_>, item: Item<'_>) -> Option<Process> {
        let program = match item.key {
            "shell" => self.verbatim(item).map(|line| Program::Shell(line.into())),
            _ => self.command(item).map(Program::Command),
        };
        let env = self.handed_map(job, "env");
        let env_file = self.optional(job, "envFile", Self::path);
        let working_directory = (self.optional(job, "workingDirectory", Self::path))
            .or_else(|| self.report.source(item.node.span)?.folder.clone());
        let user = self.optional(job, "user", Self::string);
        Some(Process { program: program?, env, env_file, working_directory, user })
    }

    fn command(&mut self, item: Item<'_>) -> Option<Vec<String>> {
        let Value::Scalar(line, _) = &item.node.value else { return self.list(item, Self::handed) };
        if line.contains(char::is_whitespace) {
            let problem =
                Problem::new(item.node.span, "`command` is a list of a program and its arguments, not one line");
            return self.fail(
                problem.help("write it like [pg_dump, -f, backup.sql], or use `shell` for a line that `sh -c` runs"),
            );
        }
        self.handed(item).map(|program| vec![program])
    }

    fn http(&mut self, item: Item<'_>) -> Option<HttpRequest> {
        let body = self.optional(item, "body", Self::handed);
        let method = match self.optional(item, "method", Self::handed) {
            Some(method) if method.contains("${") => method,
            Some(method) => method.to_ascii_uppercase(),
            None => if body.is_some() { "POST" } else { "GET" }.into(),
        };
        let headers = self.handed_map(item, "headers");
        Some(HttpRequest { method, url: self.required(item, "url", Self::handed)?, headers, body })
    }

    fn handed_map(&mut self, of: Item<'_>, key: &str) -> BTreeMap<String, String> {
        of.each(key).filter_map(|item| Some((item.key.to_owned(), self.handed(item)?))).collect()
    }
}
