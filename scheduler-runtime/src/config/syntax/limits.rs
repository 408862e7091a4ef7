//! What keeps a hostile or runaway file from using up time and memory.

use super::Span;
use crate::config::diagnostics::Problem;

pub const MAX_FILE_BYTES: usize = 64 << 20;
pub const MAX_DEPTH: usize = 64;
const MAX_VALUES: usize = 3_000_000;

/// How many more values one load may hold, over all of its files and with aliases expanded.
#[derive(Clone, Copy)]
pub struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(MAX_VALUES)
    }
}

impl Budget {
    /// How many values a scalar counts as. Aliases of long text cost little until each is read into a string.
    pub fn weight(text: &str) -> usize {
        1 + text.len() / 64
    }

    pub fn covers(self, values: usize) -> bool {
        values <= self.0
    }

    pub fn spend(&mut self, values: usize, span: Span) -> Result<(), Problem> {
        self.0 = self.0.checked_sub(values).ok_or_else(|| {
            Problem::new(span, format!("the configuration has more than {MAX_VALUES} values"))
                .help("keep bulky data in files or a database that the jobs read")
        })?;
        Ok(())
    }
}

pub fn too_deep(span: Span) -> Problem {
    Problem::new(span, format!("values are nested more than {MAX_DEPTH} deep")).help("look for brackets left open")
}
