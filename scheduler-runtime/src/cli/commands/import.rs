//! `import`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use crate::Result;
use crate::cli::invocation::Invocation;
use crate::cli::output::Output;
use crate::model::Zone;

#[derive(Args)]
#[command(group = ArgGroup::new("sources").args(["files", "quartz_db"]).required(true).multiple(true))]
pub(in crate::cli) struct Import {
    /// Spring XML, Quartz job XML, .properties, application.yml and crontab files, read together; - is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also read the jobs in Quartz's tables, on PostgreSQL or MySQL; nothing is written
    #[arg(long, value_name = "URL")]
    quartz_db: Option<String>,
    /// What the names of those tables begin with [default: as the files say, else QRTZ_]
    #[arg(long, value_name = "PREFIX", requires = "quartz_db")]
    table_prefix: Option<String>,
    /// Write a Rust skeleton for each target to this new file
    #[arg(long, value_name = "FILE")]
    stubs: Option<PathBuf>,
    /// The zone that the old scheduler ran in [default: this machine's]
    #[arg(long)]
    zone: Option<Zone>,
    /// The encoding of files that do not say theirs, such as GBK or ISO-8859-1 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Whether crontabs name a user before each command, as the system's do [default: as their paths or lines show]
    #[arg(long, value_name = "KIND", value_parser = ["user", "system"])]
    crontab: Option<String>,
}

#[cfg(not(feature = "import"))]
impl Import {
    pub(super) async fn execute(self, _: Invocation, _: &mut Output) -> Result<()> {
        Err(crate::Error::invalid("this program was built without `import`")
            .with_help("enable the Cargo feature `import` of scheduler-runtime, or use the stock `scheduler` binary"))
    }
}

#[cfg(feature = "import")]
mod enabled {
    use std::io::Write;
    use std::path::Path;

    use super::{Import, Invocation, Output, Result};
    use crate::Error;
    use crate::cli::failure::tell;
    use crate::cli::output::neutralise;
    use crate::import::{CrontabKind, Finding, Request, import};

    impl Import {
        pub(in crate::cli::commands) async fn execute(self, invocation: Invocation, out: &mut Output) -> Result<()> {
            let request = Request {
                files: self.files,
                quartz_db: self.quartz_db,
                table_prefix: self.table_prefix,
                zone: self.zone,
                profiles: invocation.builder.sources.profiles.clone(),
                encoding: self.encoding,
                crontab: self.crontab.map(|kind| if kind == "user" { CrontabKind::User } else { CrontabKind::System }),
            };
            let imported =
                import(&request).await.map_err(|errors| Error::invalid("nothing was imported").with_cause(errors))?;
            if let Some(path) = &self.stubs {
                write_new(path, &imported.stubs)?;
            }
            if out.is_json {
                out.json(&imported);
            } else {
                out.script(&imported.yaml);
                out.flush();
                report(&imported.findings);
            }
            Ok(())
        }
    }

    /// By the second import, the file may hold someone's work. One that holds just this text is no loss.
    fn write_new(path: &Path, text: &str) -> Result<()> {
        if std::fs::read(path).is_ok_and(|held| held.is_empty() || held == text.as_bytes()) {
            std::fs::write(path, text)
        } else {
            std::fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()))
        }
        .map_err(|cause| {
            Error::invalid(format_args!("cannot write {}", path.display()))
                .with_cause(cause)
                .with_help("give `--stubs` a new file in a folder that exists")
        })
    }

    fn report(findings: &[Finding]) {
        for group in findings.chunk_by(|first, second| first.verdict == second.verdict) {
            let lines: String =
                group.iter().map(|finding| format!("  {}\n", neutralise(&finding.to_string(), &[]))).collect();
            tell(&format!("{} ({}):\n{lines}", group[0].verdict, group.len()));
        }
    }
}
