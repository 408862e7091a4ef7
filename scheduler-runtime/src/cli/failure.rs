//! Errors and notes on standard error, for people or for programs.

use std::io::Write;
use std::process::ExitCode;

use serde_json::json;

use super::output::{mask_strings, neutralise, wants_color};
use crate::config::Diagnostics;
use crate::{Error, ErrorKind, Secrets};

const WRONG_USAGE: u8 = 2;

/// The places in the files that `error` is about, if it is such an error.
pub(super) fn diagnostics_of(error: &Error) -> Option<&Diagnostics> {
    error.cause()?.downcast_ref()
}

/// Writes a line to standard error. If that is closed, there is nobody left to tell.
pub(super) fn tell(text: &str) {
    writeln!(std::io::stderr(), "{text}").ok();
}

pub(super) fn show_diagnostics(diagnostics: &Diagnostics) {
    if !diagnostics.is_empty() {
        tell(&(diagnostics.render(wants_color(&std::io::stderr())) + "\n"));
    }
}

pub(super) fn report(error: &Error, as_json: bool, secrets: &Secrets) -> ExitCode {
    let diagnostics = diagnostics_of(error);
    let message = match error.cause().filter(|_| diagnostics.is_none()) {
        Some(cause) => format!("{}: {cause}", error.message()),
        None => error.message().to_owned(),
    };
    if as_json {
        let mut text = json!([message, error.help()]);
        mask_strings(&mut text, secrets);
        let diagnostics = diagnostics.map_or(&[][..], |diagnostics| diagnostics);
        let error =
            json!({ "kind": name_of(error.kind()), "message": text[0], "help": text[1], "diagnostics": diagnostics });
        tell(&json!({ "error": error }).to_string());
    } else {
        diagnostics.into_iter().for_each(show_diagnostics);
        let help = error.help().map(|help| format!("\n  help: {help}")).unwrap_or_default();
        let style = anstyle::AnsiColor::BrightRed.on_default().bold();
        let label = if wants_color(&std::io::stderr()) { format!("{style}error{style:#}") } else { "error".into() };
        tell(&format!("{label}: {}", neutralise(&secrets.mask(&(message + &help)), &['\n'])));
    }
    ExitCode::FAILURE
}

/// Reports arguments that could not be read, or answers `--help` and `--version`.
pub(super) fn report_usage(usage: &clap::Error) -> ExitCode {
    if usage.use_stderr() && std::env::args_os().any(|argument| argument == "--json") {
        let text = usage.to_string();
        let (message, help) = text.trim().split_once("\n\n").unwrap_or((&text, ""));
        let message = message.trim_start_matches("error: ");
        tell(&json!({ "error": { "kind": "usage", "message": message, "help": help, "diagnostics": [] } }).to_string());
    } else {
        usage.print().ok();
    }
    if usage.use_stderr() { WRONG_USAGE.into() } else { ExitCode::SUCCESS }
}

fn name_of(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::Invalid => "invalid",
        ErrorKind::NotFound => "notFound",
        ErrorKind::Clash => "clash",
        ErrorKind::Forbidden => "forbidden",
        ErrorKind::Contended | ErrorKind::LeaseLost | ErrorKind::Store => "store",
        ErrorKind::ShutDown => "shutDown",
    }
}
