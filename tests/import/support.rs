use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use scheduler_runtime::config::{Context, Sources, load};
use scheduler_runtime::model::{JobDetail, Key, Trigger};
use serde_json::Value;
use tempfile::TempDir;

/// The password in every sample.
pub const PASSWORD: &str = "correct-horse";

pub fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/import/samples")
}

pub fn scheduler(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_scheduler"));
    command.current_dir(folder).args(arguments).env("TZ", "UTC").env("HOME", folder);
    command.output().expect("the binary starts")
}

pub fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().expect("a temporary folder");
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().expect("a parent")).expect("folders can be made");
        std::fs::write(path, text).expect("files can be written");
    }
    folder
}

/// A successful import, whose file has passed `check --no-targets` and whose output has no password.
pub struct Imported {
    pub yaml: String,
    pub report: String,
    pub context: Context,
    /// It holds the `applicationContext.yaml`.
    pub folder: TempDir,
}

impl Imported {
    pub fn in_folder(folder: &Path, arguments: &[&str]) -> Self {
        let output = scheduler(folder, &[&["import"], arguments].concat());
        let [yaml, report] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).expect("UTF-8"));
        assert!(output.status.success(), "{report}");
        assert!(!yaml.contains(PASSWORD) && !report.contains(PASSWORD), "{yaml}{report}");
        let folder = folder_with(&[("applicationContext.yaml", &yaml)]);
        let check = scheduler(folder.path(), &["check", "--no-targets"]);
        assert!(check.status.success(), "{yaml}{}", String::from_utf8_lossy(&check.stderr));
        let sources = Sources { inline: Some(yaml.clone()), environment: Some([].into()), ..Sources::default() };
        Self { yaml, report, context: load(&sources).expect("it loads"), folder }
    }

    pub fn sample(arguments: &[&str]) -> Self {
        Self::in_folder(&samples(), arguments)
    }

    pub fn files(files: &[(&str, &str)], arguments: &[&str]) -> Self {
        Self::in_folder(folder_with(files).path(), arguments)
    }

    pub fn job(&self, key: &str) -> &JobDetail {
        &self
            .context
            .declarations
            .jobs
            .get(&Key::from(key))
            .unwrap_or_else(|| panic!("no {key} in\n{}", self.yaml))
            .value
    }

    pub fn trigger(&self, key: &str) -> &Trigger {
        let triggers = &self.context.declarations.triggers;
        &triggers.get(&Key::from(key)).unwrap_or_else(|| panic!("no {key} in\n{}", self.yaml)).value
    }

    /// A job's data as a run gets it.
    pub fn data(&self, key: &str) -> Value {
        let data = self.context.placeholders.resolve_data(&self.job(key).options.job_data, &self.context.secrets);
        data.expect("its placeholders have values").into()
    }

    /// The lines of the report under a heading.
    pub fn said(&self, heading: &str) -> &str {
        self.report.split("\n\n").find(|part| part.starts_with(heading)).unwrap_or_default()
    }

    #[track_caller]
    pub fn assert_said(&self, heading: &str, text: &str) {
        assert!(self.said(heading).contains(text), "`{text}` is not under `{heading}` in\n{}", self.report);
    }

    /// The file and the report, for a snapshot.
    pub fn whole(&self) -> String {
        format!("{}\n-----\n{}", self.yaml, self.report)
    }
}

/// What a refused import says. It prints no file.
pub fn refusal(files: &[(&str, &str)], arguments: &[&str]) -> String {
    let output = scheduler(folder_with(files).path(), &[&["import"], arguments].concat());
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0), "{said}");
    assert!(!said.contains(PASSWORD), "{said}");
    said
}

/// A context in which `Q.` stands for the package of Spring's Quartz beans. `body` begins on the second line.
pub fn beans(body: &str) -> String {
    let spaces = ["p", "c", "context", "task", "util"]
        .map(|name| format!("xmlns:{name}='http://www.springframework.org/schema/{name}'"));
    format!("<beans {}>\n{}\n</beans>", spaces.join(" "), body.replace("Q.", "org.springframework.scheduling.quartz."))
}

/// A context with the job `job`, and the trigger `tick` with these attributes, which a scheduler lists.
pub fn with_trigger(class: &str, attributes: &str, more: &str) -> String {
    beans(&format!(
        "<bean id='tick' class='Q.{class}' p:jobDetail-ref='job' {attributes}/>
         <bean id='job' class='Q.JobDetailFactoryBean' p:jobClass='shop.Work'/>
         <bean class='Q.SchedulerFactoryBean' p:triggers-ref='tick'/>{more}"
    ))
}
