//! `init`, `schema` and `completions`: what a first set-up needs.

use std::io::{ErrorKind as IoKind, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use clap_complete::Shell;
use serde_json::json;

use crate::cli::arguments::{grammar, program};
use crate::cli::invocation::Invocation;
use crate::cli::output::Output;
use crate::{Error, ErrorKind, Result, config};

const STARTER: &str = include_str!("starter.yaml");

/// Writes the starter to the file that `-c` names, or to `applicationContext.yaml`.
pub(super) fn init(invocation: Invocation, out: &mut Output) -> Result<()> {
    let named = invocation.builder.sources.files.last();
    let path = named.cloned().unwrap_or_else(|| "applicationContext.yaml".into());
    let taken = |path: &Path| {
        Error::new(ErrorKind::Clash, format_args!("{} already exists, and is left as it is", path.display()))
            .with_help("name another file with `-c FILE`")
    };
    // A new file would hide one that is found today, and the next start would retire that one's jobs.
    if let Some(found) = discoverable().find(|found| named.is_none() && found.exists()) {
        return Err(taken(&found));
    }
    if !path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("yaml") || kind.eq_ignore_ascii_case("yml")) {
        return Err(Error::invalid("the starter file is YAML").with_help("give it a name that ends in `.yaml`"));
    }
    let written = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    written.and_then(|()| std::fs::File::create_new(&path)?.write_all(STARTER.as_bytes())).map_err(
        |cause| match cause.kind() {
            IoKind::AlreadyExists => taken(&path),
            _ => Error::invalid(format_args!("cannot write {}", path.display())).with_cause(cause),
        },
    )?;
    let (file, option) = (path.display(), named.map(|path| format!(" -c {}", path.display())).unwrap_or_default());
    let text = format_args!("Wrote {file}. Try `{0} check{option}`, then `{0} run{option}`.", program());
    out.result(&json!({ "file": file.to_string() }), text);
    Ok(())
}

fn discoverable() -> impl Iterator<Item = PathBuf> {
    let in_folder =
        |folder| ["yaml", "yml", "toml"].map(|kind| Path::new(folder).join("applicationContext").with_extension(kind));
    ["", "configs"].into_iter().flat_map(in_folder)
}

pub(super) fn schema(out: &mut Output) -> Result<()> {
    out.json(&config::schema());
    Ok(())
}

#[derive(Args)]
pub(in crate::cli) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub(super) fn execute(self, out: &mut Output) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut grammar(), program(), &mut script);
        out.script(&String::from_utf8_lossy(&script));
        Ok(())
    }
}
