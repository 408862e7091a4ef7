//! Keeps the end of what a process or a server says.

use std::collections::VecDeque;

use super::echo::Echo;
use crate::JobContext;
use crate::secrets::Secrets;

/// How much output a run keeps, in bytes.
const KEPT: usize = 64 * 1024;
/// How much of the last line an error quotes, in characters.
const QUOTED: usize = 200;

/// The last 64 KiB of a stream, with secrets masked.
pub(crate) struct Output {
    /// Twice what is kept, so that a secret which straddles the cut is still recognised.
    bytes: VecDeque<u8>,
    secrets: Secrets,
    run: Option<JobContext>,
    echo: Option<Echo>,
}

impl Output {
    pub fn new(secrets: &Secrets) -> Self {
        Self { bytes: VecDeque::new(), secrets: secrets.clone(), run: None, echo: None }
    }

    /// Output that goes to the run when it is dropped, so a run that is cut short keeps what it had.
    pub fn of_run(context: &JobContext) -> Self {
        let mut output = Self::new(context.secrets());
        output.run = Some(context.clone());
        let watcher = context.scheduler().engine().output_watcher.get();
        output.echo = watcher.and_then(|watcher| Echo::new(watcher, context.secrets()));
        output
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.echo.iter_mut().for_each(|echo| echo.push(bytes));
        let bytes = &bytes[bytes.len().saturating_sub(2 * KEPT)..];
        self.bytes.drain(..(self.bytes.len() + bytes.len()).saturating_sub(2 * KEPT));
        self.bytes.extend(bytes);
    }

    pub fn text(&self) -> String {
        let bytes = Vec::from(self.bytes.clone());
        // PostgreSQL's text cannot hold NUL.
        let text = String::from_utf8_lossy(&bytes).replace('\0', "\u{fffd}");
        let cut = start_of_tail(&text);
        let straddling = self.secrets.find(&text).into_iter().find(|secret| secret.start < cut && cut < secret.end);
        let masked = self.secrets.mask(&text[straddling.map_or(cut, |secret| secret.end)..]);
        masked[start_of_tail(&masked)..].to_owned()
    }

    /// `failure`, followed by the last line of output, which usually says why.
    pub fn explain(&self, failure: String) -> String {
        match self.text().lines().map(str::trim).rfind(|line| !line.is_empty()) {
            Some(line) => {
                let line: String = line.chars().filter(|letter| !letter.is_control()).take(QUOTED).collect();
                format!("{failure}: {line}")
            }
            None => failure,
        }
    }
}

fn start_of_tail(text: &str) -> usize {
    text.ceil_char_boundary(text.len().saturating_sub(KEPT))
}

impl Drop for Output {
    fn drop(&mut self) {
        if let Some(run) = self.run.as_ref().filter(|_| !self.bytes.is_empty()) {
            run.set_output(self.text());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_secret_is_left_at_the_cut() {
        let (secret, secrets) = ("QWERTYUIOPASDF", Secrets::default());
        secrets.add(secret);
        for inside in 0..=secret.len() {
            let mut output = Output::new(&secrets);
            let rest = ".".repeat(KEPT - inside);
            for piece in [&".".repeat(3 * KEPT), &secret[..5], &secret[5..], &rest] {
                output.push(piece.as_bytes());
            }
            assert_eq!(output.text().trim_start_matches('*'), rest);
            assert_eq!(output.bytes.len(), 2 * KEPT);
        }
    }

    #[test]
    fn any_bytes_become_text_within_the_limit() {
        let mut output = Output::new(&Secrets::default());
        output.push(&[0xff; KEPT]);
        output.push("\0é".as_bytes());
        let text = output.text();
        assert!(text.ends_with("\u{fffd}é") && !text.contains('\0'));
        assert!((KEPT - 3..=KEPT).contains(&text.len()));
    }
}
