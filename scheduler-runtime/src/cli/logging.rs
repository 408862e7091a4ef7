//! The log on standard error, for programs that bring no subscriber of their own.

use std::io::{self, Write};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;

use super::output::{mask_strings, wants_color};
use crate::Secrets;

/// Does nothing if there is a subscriber already. `RUST_LOG` wins over `level`.
pub(super) fn install(level: LevelFilter, as_json: bool, secrets: &Secrets) {
    let secrets = secrets.clone();
    let subscriber = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::builder().with_default_directive(level.into()).from_env_lossy())
        .with_writer(move || Masked { secrets: secrets.clone(), as_json })
        // It would report a closed standard error there, with a panic.
        .log_internal_errors(false);
    let _ = if as_json {
        subscriber.json().flatten_event(true).with_span_list(false).try_init()
    } else {
        subscriber.with_target(false).with_ansi(wants_color(&io::stderr())).try_init()
    };
}

/// Standard error without secrets, whoever logs them. The subscriber hands it each record whole.
struct Masked {
    secrets: Secrets,
    as_json: bool,
}

impl Write for Masked {
    fn write(&mut self, record: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(record);
        let mut masked = self.secrets.mask(&text);
        if self.as_json && masked != text {
            let mut fields = serde_json::from_str(&text)?;
            mask_strings(&mut fields, &self.secrets);
            masked = format!("{fields}\n").into();
        }
        io::stderr().write_all(masked.as_bytes()).map(|()| record.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
