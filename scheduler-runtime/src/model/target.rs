use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::serde_helpers::is_default;

/// What a job runs. A string converts into [`Target::Function`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Target {
    /// A registered target by its name: `heartbeat`, or `Reports.purge` on the only bean of that type.
    Function(SmolStr),
    /// A method on a named bean.
    Method(Arc<Method>),
    /// A type that implements `Job`, by its class name.
    Class(SmolStr),
    /// A child process.
    Process(Arc<Process>),
    /// An HTTP request.
    Http(Arc<HttpRequest>),
}

/// A file's `targetObject` and `targetMethod`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Method {
    /// The bean's name.
    pub object: SmolStr,
    /// The method's own name, or its full target name.
    pub method: SmolStr,
}

/// What a child process runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Program {
    /// A program and its arguments, with no shell involved.
    Command(Vec<String>),
    /// One line for `sh -c`.
    Shell(String),
}

/// A child process and its surroundings.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Process {
    /// What to run.
    pub program: Program,
    /// Variables added to the environment, over those of `env_file`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub env: BTreeMap<String, String>,
    /// A file of `NAME=value` lines, read for each run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub env_file: Option<PathBuf>,
    /// Where the process starts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub working_directory: Option<PathBuf>,
    /// The user to run as.
    #[serde(default, skip_serializing_if = "is_default")]
    pub user: Option<String>,
}

impl From<Program> for Process {
    fn from(program: Program) -> Self {
        Self { program, env: BTreeMap::new(), env_file: None, working_directory: None, user: None }
    }
}

/// An HTTP request. The run succeeds if the reply's status is 2xx.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HttpRequest {
    /// `GET`, `POST` and so on.
    pub method: String,
    /// Where to send it.
    pub url: String,
    /// Its headers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, String>,
    /// Its body.
    #[serde(default, skip_serializing_if = "is_default")]
    pub body: Option<String>,
}

impl Target {
    /// A method on the bean called `object`.
    pub fn method(object: &str, method: &str) -> Self {
        Self::Method(Arc::new(Method { object: object.into(), method: method.into() }))
    }

    /// The class that `#[job] impl Job for X` registers.
    pub fn class(name: &str) -> Self {
        Self::Class(name.into())
    }

    /// A program and its arguments.
    pub fn command(argv: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Process::from(Program::Command(argv.into_iter().map(Into::into).collect())).into()
    }

    /// One line for `sh -c`.
    pub fn shell(line: impl Into<String>) -> Self {
        Process::from(Program::Shell(line.into())).into()
    }

    /// Whether this is a process or a request, which can do anything, rather than code compiled into the program.
    pub fn is_external(&self) -> bool {
        matches!(self, Self::Process(_) | Self::Http(_))
    }
}

impl From<&str> for Target {
    fn from(name: &str) -> Self {
        Self::Function(name.into())
    }
}

impl From<Process> for Target {
    fn from(process: Process) -> Self {
        Self::Process(Arc::new(process))
    }
}

impl From<HttpRequest> for Target {
    fn from(request: HttpRequest) -> Self {
        Self::Http(Arc::new(request))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function(name) | Self::Class(name) => f.write_str(name),
            Self::Method(method) => write!(f, "{}.{}", method.object, method.method),
            Self::Process(process) => match &process.program {
                Program::Command(argv) => f.write_str(&argv.join(" ")),
                Program::Shell(line) => f.write_str(line),
            },
            Self::Http(request) => write!(f, "{} {}", request.method, request.url),
        }
    }
}
