//! Passes a run's output on as it comes, for somebody who is watching.

use std::sync::Arc;

use crate::Secrets;

/// A longer line is left out, since cutting it might show part of a secret.
const LONGEST_LINE: usize = 1 << 20;

/// Is handed whole lines, with secrets masked.
pub(crate) type Watcher = Arc<dyn Fn(&str) + Send + Sync>;

pub(super) struct Echo {
    watcher: Watcher,
    secrets: Secrets,
    line: Vec<u8>,
    is_too_long: bool,
}

impl Echo {
    /// There is none if a secret spans lines, which could then not be masked.
    pub fn new(watcher: &Watcher, secrets: &Secrets) -> Option<Self> {
        let echo = Self { watcher: watcher.clone(), secrets: secrets.clone(), line: Vec::new(), is_too_long: false };
        (!secrets.any_spans_lines()).then_some(echo)
    }

    pub fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.is_too_long |= self.line.len() + piece.len() > LONGEST_LINE;
            if !self.is_too_long {
                self.line.extend(piece);
            }
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.is_too_long) {
            (self.watcher)("[a line of over 1 MiB]\n");
        } else if !self.line.is_empty() {
            (self.watcher)(&self.secrets.mask(&String::from_utf8_lossy(&self.line)));
        }
        self.line.clear();
    }
}

impl Drop for Echo {
    fn drop(&mut self) {
        self.end_line();
    }
}
