use std::io;

use serde_json::Value;

use super::{key, name, period, refuse, wait};
use crate::Result;
use crate::model::{Concurrency, HttpRequest, JobData, JobDetail, Process, Program, Retry, Target, WhenBusy};

const MOST_DATA_BYTES: usize = 1 << 20;
const DEEPEST_DATA: usize = 64;

/// Checks everything about a job that can be told from the job alone.
///
/// # Errors
///
/// If its key, its target or one of its options cannot work.
pub fn job(job: &JobDetail) -> Result<()> {
    key("the job's key", &job.key)?;
    target(&job.target)?;
    let options = &*job.options;
    options.retry.as_ref().map_or(Ok(()), retry)?;
    options.timeout.map_or(Ok(()), |timeout| period("timeout", timeout))?;
    options.expect_success_within.map_or(Ok(()), |window| period("expectSuccessWithin", window))?;
    if options.concurrent == Concurrency::Unlimited && options.when_busy != WhenBusy::Wait {
        let message = "`whenBusy` has no meaning with `concurrent: true`: the job is never busy";
        return refuse("whenBusy", message, "remove one of the two, or give `concurrent` a number");
    }
    job_data(&job.options.job_data)
}

/// Checks that job data can be stored and read back.
///
/// # Errors
///
/// If it is over 1 MiB as JSON, or nested more than 64 deep.
pub fn job_data(data: &JobData) -> Result<()> {
    if data.is_empty() {
        return Ok(());
    }
    if data.values().any(|value| is_deeper(value, DEEPEST_DATA - 1)) {
        return refuse("jobData", format_args!("the job data is nested more than {DEEPEST_DATA} deep"), "flatten it");
    }
    if serde_json::to_writer(Allowance(MOST_DATA_BYTES), data).is_err() {
        return refuse(
            "jobData",
            "the job data is over 1 MiB as JSON",
            "keep large values elsewhere and pass a path or an id",
        );
    }
    Ok(())
}

fn is_deeper(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(|item| is_deeper(item, levels - 1)),
        Value::Object(map) => levels == 0 || map.values().any(|item| is_deeper(item, levels - 1)),
        _ => false,
    }
}

/// Takes this many more bytes, and keeps none.
struct Allowance(usize);

impl io::Write for Allowance {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0.checked_sub(bytes.len()).ok_or(io::ErrorKind::FileTooLarge)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn retry(retry: &Retry) -> Result<()> {
    if retry.max_attempts == 0 {
        return refuse("retry", "`maxAttempts` is zero", "it counts the first attempt too, so it is 1 or more");
    }
    if !(retry.multiplier.is_finite() && retry.multiplier >= 1.0) {
        let message = format_args!("the retry `multiplier` is {}", retry.multiplier);
        return refuse("retry", message, "make it 1 for equal waits, or more for growing ones");
    }
    let in_retry = |error: crate::Error| error.with_field("retry");
    wait("backoff", retry.backoff).map_err(in_retry)?;
    match retry.max_backoff {
        Some(most) if most < retry.backoff => {
            refuse("retry", "`maxBackoff` is shorter than `backoff`", "raise `maxBackoff`, or lower `backoff`")
        }
        most => wait("maxBackoff", most.unwrap_or_default()).map_err(in_retry),
    }
}

fn target(target: &Target) -> Result<()> {
    let named = |field, what, text| name(what, text).map_err(|error| error.with_field(field));
    match target {
        Target::Function(function) => named("targetMethod", "the target's name", function),
        Target::Method(method) => named("targetObject", "the bean's name", &method.object)
            .and_then(|()| named("targetMethod", "the method's name", &method.method)),
        Target::Class(class) => named("jobClass", "the class name", class),
        Target::Process(child) => process(child),
        Target::Http(request) => http(request),
    }
}

fn without_nul(field: &'static str, text: impl AsRef<std::ffi::OsStr>) -> Result<()> {
    if text.as_ref().as_encoded_bytes().contains(&0) {
        return refuse(
            field,
            format_args!("`{field}` holds a NUL character, which no process can be given"),
            "remove it",
        );
    }
    Ok(())
}

fn process(process: &Process) -> Result<()> {
    match &process.program {
        Program::Command(argv) if argv.first().is_none_or(|program| program.trim().is_empty()) => {
            refuse("command", "`command` names no program", "list the program and its arguments: `[echo, hello]`")
        }
        Program::Command(argv) => argv.iter().try_for_each(|argument| without_nul("command", argument)),
        Program::Shell(line) if line.trim().is_empty() => {
            refuse("shell", "`shell` is empty", "give a line for `sh -c`")
        }
        Program::Shell(line) => without_nul("shell", line),
    }?;
    for (variable, value) in &process.env {
        if variable.is_empty()
            || variable.contains(|letter: char| letter == '=' || letter.is_control() || letter == ' ')
        {
            let message = format_args!("{variable:?} cannot be the name of an environment variable");
            return refuse("env", message, "a name is not empty, and has no `=`, space or control character");
        }
        without_nul("env", value)?;
    }
    for (field, path) in [("envFile", &process.env_file), ("workingDirectory", &process.working_directory)] {
        match path {
            Some(path) if path.as_os_str().is_empty() => {
                refuse(field, format_args!("`{field}` is empty"), "give a path, or remove the key")
            }
            Some(path) => without_nul(field, path),
            None => Ok(()),
        }?;
    }
    process.user.as_ref().map_or(Ok(()), |user| name("the user's name", user).map_err(|error| error.with_field("user")))
}

fn http(request: &HttpRequest) -> Result<()> {
    // A placeholder is resolved on the node that runs the job, and can only be judged there.
    let is_open = |text: &str| text.contains("${");
    let is_token = |text: &str| {
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
    };
    if !is_token(&request.method) && !is_open(&request.method) {
        return refuse(
            "http",
            format_args!("{:?} is not an HTTP method", request.method),
            "write one such as GET or POST",
        );
    }
    // Neither a URL nor a header's value is quoted: they may hold secrets.
    let is_web = request.url.split_once("://").is_some_and(|(scheme, rest)| {
        !rest.is_empty() && ["http", "https"].iter().any(|known| scheme.eq_ignore_ascii_case(known))
    });
    if !(is_web || is_open(&request.url)) || request.url.contains(char::is_control) {
        return refuse(
            "http",
            "`url` is not an HTTP address",
            "write it on one line, beginning with http:// or https://",
        );
    }
    for (header, value) in &request.headers {
        if !is_token(header) {
            return refuse(
                "http",
                format_args!("{header:?} cannot be the name of a header"),
                "use letters, digits and `-`",
            );
        }
        if value.contains(['\r', '\n', '\0']) {
            return refuse(
                "http",
                format_args!("the header `{header}` holds a line break or a NUL"),
                "write it on one line",
            );
        }
    }
    Ok(())
}
