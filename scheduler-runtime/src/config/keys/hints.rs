//! Help for keys that are no slip of the finger: other schedulers' words, and keys at the wrong depth.

use super::{ROOT, Record, Shape, binds};

/// Records by id, a key that they lack, and the key that was probably meant.
const OTHER_WORDS: &[(&[&str], &[&str], &str)] = &[
    (&["applicationContext"], &["jobs", "tasks"], "jobDetails"),
    (&["applicationContext"], &["include", "includes"], "imports"),
    (&["scheduler"], &["store", "dataSource", "database"], "jobStore"),
    (&["job", "apiJob", "trigger"], &["schedule", "expression"], "cron"),
    (&["job", "apiJob", "trigger"], &["every", "interval", "rate", "period"], "fixedRate"),
    (&["job", "apiJob", "trigger"], &["data", "params", "arguments"], "jobData"),
    (&["job", "apiJob", "trigger"], &["dependsOn", "needs"], "after"),
    (&["job", "apiJob", "trigger"], &["tz"], "zone"),
    (&["job", "apiJob"], &["retries", "maxRetries"], "retry"),
    (&["job", "apiJob"], &["cwd", "dir", "workdir"], "workingDirectory"),
    (&["job", "apiJob"], &["environment"], "env"),
    (&["job", "apiJob"], &["cmd", "args"], "command"),
    (&["job", "apiJob"], &["run", "script"], "shell"),
    (&["job", "apiJob"], &["target", "function"], "targetMethod"),
    (&["job", "apiJob"], &["class"], "jobClass"),
    (&["trigger"], &["job", "jobName", "jobKey"], "jobDetail"),
    (&["calendar"], &["type"], "kind"),
];

/// What to do about `written`, which `record` has no key for, and the key that it stands for, if any.
pub fn hint(record: &Record, written: &str) -> Option<(String, Option<&'static str>)> {
    let is = |words: &[&str]| words.iter().any(|word| binds(word, written));
    if let Some((_, _, meant)) = OTHER_WORDS.iter().find(|(ids, words, _)| ids.contains(&record.id) && is(words)) {
        return Some((format!("did you mean `{meant}`?"), Some(meant)));
    }
    let help = match record.id {
        "job" if is(&["durable", "durability"]) => {
            "remove it: a declared job stays for as long as it is declared".into()
        }
        "job" | "trigger" if is(&["name", "group"]) => "the entry's own key says both, as `group/name`".into(),
        "job" | "apiJob" | "trigger" if is(&["disabled"]) => "write `enabled: false`".into(),
        _ if record.id != ROOT.id && home(record, written, 2).is_none() && ROOT.bind(written).is_some() => {
            "it belongs at the top level: not indented, and in TOML above the first [table]".into()
        }
        _ => format!("it belongs under `{}`", home(record, written, 2).or_else(|| home(&ROOT, written, 3))?),
    };
    Some((help, None))
}

/// The path below `record` of the nearest map that has the key.
fn home(record: &Record, written: &str, depth: usize) -> Option<String> {
    let children = || {
        record.fields().filter(move |_| depth > 0).filter_map(|field| match field.shape {
            Shape::Record(child) => Some((field.name.to_owned(), child)),
            Shape::Named(Shape::Record(child)) | Shape::Keyed(Shape::Record(child)) => {
                Some((format!("{}.<name>", field.name), *child))
            }
            _ => None,
        })
    };
    // Where several have the key, the scheduler's is the likeliest to be meant, then a job's.
    let likelihood = |child: &Record| (child.id != "scheduler", child.id != "job");
    let direct =
        children().filter(|(_, child)| child.bind(written).is_some()).min_by_key(|(_, child)| likelihood(child));
    let deeper = || children().find_map(|(path, child)| Some(format!("{path}.{}", home(child, written, depth - 1)?)));
    direct.map(|(path, _)| path).or_else(deeper)
}
