//! The one error type of the scheduler.

use std::fmt;
use std::sync::Arc;

/// A result whose error is the scheduler's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for callers that react differently to each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, an annotation or an argument cannot work as written.
    Invalid,
    /// No job, trigger, calendar or run has that key.
    NotFound,
    /// The key is taken, or what it names belongs to a file, to the API or to another application.
    Clash,
    /// The change would command a process or a request, and its sender may not.
    Forbidden,
    /// Another transaction changed the same state first. Nothing was written, and trying again is safe.
    Contended,
    /// The cluster has declared this node dead.
    LeaseLost,
    /// The store could not be reached or failed. A commit that ends this way may have taken effect.
    Store,
    /// The scheduler has been shut down.
    ShutDown,
}

/// An error with a kind, a message, perhaps a likely fix, and a chain of causes.
///
/// It displays as its message followed by each cause.
#[derive(Clone)]
pub struct Error(Arc<Inner>);

#[derive(Clone)]
struct Inner {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    field: Option<&'static str>,
    cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error of the given kind.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Arc::new(Inner { kind, message: message.to_string(), help: None, field: None, cause: None }))
    }

    /// An [`ErrorKind::Invalid`] error.
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// An [`ErrorKind::Store`] error.
    pub fn store(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Store, message)
    }

    /// Adds the likely fix.
    #[must_use]
    pub fn with_help(mut self, help: impl fmt::Display) -> Self {
        Arc::make_mut(&mut self.0).help = Some(help.to_string());
        self
    }

    /// Names the key at fault, as a file spells it.
    #[must_use]
    pub fn with_field(mut self, field: &'static str) -> Self {
        Arc::make_mut(&mut self.0).field = Some(field);
        self
    }

    /// Adds the error that led to this one.
    #[must_use]
    pub fn with_cause(mut self, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Arc::make_mut(&mut self.0).cause = Some(cause.into().into());
        self
    }

    /// Puts what was being done, or to what, before the message.
    #[must_use]
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        let inner = Arc::make_mut(&mut self.0);
        inner.message = format!("{context}: {}", inner.message);
        self
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message, without its causes or its fix.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The likely fix.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The key at fault, as a file spells it, such as `fixedRate`.
    pub fn field(&self) -> Option<&'static str> {
        self.0.field
    }

    /// The error that led to this one.
    pub fn cause(&self) -> Option<&(dyn std::error::Error + Send + Sync + 'static)> {
        self.0.cause.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        if let Some(cause) = &self.0.cause {
            // A cause that shows source lines begins on a line of its own.
            let cause = cause.to_string();
            write!(f, ":{}{cause}", if cause.contains('\n') { '\n' } else { ' ' })?;
        }
        if let Some(help) = &self.0.help {
            write!(f, "\n  help: {help}")?;
        }
        Ok(())
    }
}

// `main` prints a returned error with `Debug`, and people should be able to read that.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<scheduler_cron::CronError> for Error {
    fn from(error: scheduler_cron::CronError) -> Self {
        Self::invalid(error).with_field("cron")
    }
}

impl From<scheduler_cron::ZoneError> for Error {
    fn from(error: scheduler_cron::ZoneError) -> Self {
        Self::invalid(error).with_field("zone")
    }
}
