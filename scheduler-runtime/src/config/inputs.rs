//! Everything on disk that a load looked at.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_128;

use super::syntax::MAX_FILE_BYTES;

/// The files, globs and absent candidates that a load depends on, and what each held.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    pub(super) files: BTreeMap<PathBuf, Content>,
    pub(super) globs: BTreeMap<String, Vec<PathBuf>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Unreadable(io::ErrorKind),
    Empty,
    Digest(u128),
}

impl Content {
    fn of(bytes: &io::Result<Vec<u8>>) -> Self {
        match bytes {
            Ok(bytes) if bytes.is_empty() => Self::Empty,
            Ok(bytes) => Self::Digest(xxh3_128(bytes)),
            Err(error) => Self::Unreadable(error.kind()),
        }
    }
}

impl Inputs {
    /// Whether nothing on disk was looked at.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.globs.is_empty()
    }

    /// Whether everything still holds what it did. It blocks, reading each file again.
    pub fn is_current(&self) -> bool {
        self.afresh() == *self
    }

    /// The same files and globs as they are now, and the files that the globs have come to match.
    pub(super) fn afresh(&self) -> Self {
        let mut now = Self::default();
        for pattern in self.globs.keys() {
            now.globs.insert(pattern.clone(), matching_files(pattern));
        }
        let new_matches = now.globs.iter().filter(|(pattern, paths)| self.globs.get(*pattern) != Some(paths));
        for path in self.files.keys().chain(new_matches.flat_map(|(_, paths)| paths)) {
            now.files.entry(path.clone()).or_insert_with(|| {
                Content::of(&if is_stream(path) { Err(io::ErrorKind::InvalidInput.into()) } else { read_capped(path) })
            });
        }
        now
    }

    /// Reads a file and remembers what it held.
    pub(super) fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let bytes = read_capped(path);
        if !is_stream(path) {
            self.files.entry(absolute(path)).or_insert(Content::of(&bytes));
        }
        bytes
    }

    /// Whether an optional file is there. If not, that is remembered.
    pub(super) fn probe(&mut self, path: &Path) -> bool {
        let is_absent = path.metadata().is_err_and(|error| {
            matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory | io::ErrorKind::PermissionDenied
            )
        });
        if is_absent {
            self.read(path).ok();
        }
        !is_absent
    }

    /// The files that `pattern` matches below `folder`, in order of name, as paths that begin with `folder`.
    pub(super) fn glob(&mut self, folder: &Path, pattern: &str) -> Result<Vec<PathBuf>, glob::PatternError> {
        glob::Pattern::new(pattern)?;
        let base = absolute(&folder.join("."));
        let pattern = Path::new(&glob::Pattern::escape(&base.to_string_lossy())).join(pattern);
        let pattern = pattern.components().collect::<PathBuf>().to_string_lossy().into_owned();
        let paths = self.globs.entry(pattern).or_insert_with_key(|pattern| matching_files(pattern));
        Ok(paths.iter().map(|path| folder.join(path.strip_prefix(&base).unwrap_or(path))).collect())
    }
}

/// Without resolving links, since a ConfigMap's point somewhere new after each update.
pub(super) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).map_or_else(|_| path.to_owned(), |path| path.components().collect())
}

/// Hidden files match no wildcard: they are editors' scratch copies and a ConfigMap's own plumbing.
pub(super) const GLOB_OPTIONS: glob::MatchOptions =
    glob::MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

/// A folder that cannot be listed counts as a match, so that reading it fails and its jobs are not retired.
pub(crate) fn matching_files(pattern: &str) -> Vec<PathBuf> {
    let found = glob::glob_with(pattern, GLOB_OPTIONS).into_iter().flatten();
    found
        .filter_map(|path| path.map_or_else(|error| Some(error.path().into()), |path| (!path.is_dir()).then_some(path)))
        .collect()
}

/// Whether it is a pipe or a device, which gives its content once.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

pub(crate) fn read_capped(path: &Path) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::new(io::ErrorKind::FileTooLarge, "it is larger than 64 MiB");
    let file = File::open(path)?;
    let length = usize::try_from(file.metadata()?.len()).ok().filter(|&length| length <= MAX_FILE_BYTES);
    let mut bytes = Vec::with_capacity(length.ok_or_else(too_large)?);
    file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}
