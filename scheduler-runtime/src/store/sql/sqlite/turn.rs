//! Locks on files, by which processes take turns.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::RETRY;

/// Opens the file `name` in `folder`, making both if need be.
pub(super) fn open(folder: &Path, name: &str) -> io::Result<File> {
    std::fs::create_dir_all(folder)?;
    File::options().create(true).truncate(false).write(true).open(folder.join(name))
}

/// Locks `file`, unless another holds it for longer than `patience`.
pub(super) fn lock(file: &File, patience: Duration) -> io::Result<()> {
    let began = Instant::now();
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if began.elapsed() < patience => std::thread::sleep(RETRY),
            result => return Ok(result?),
        }
    }
}

/// Held while waiting for SQLite's write lock, so that whoever has just had that lock cannot take it again first.
///
/// It only makes things fair. If it cannot be had, as when its holder is frozen, the writer goes on without it.
pub(super) struct Turnstile {
    folder: PathBuf,
    file: Option<File>,
}

pub(super) struct Turn<'a>(Option<&'a File>);

impl Turnstile {
    pub(super) fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), file: None }
    }

    pub(super) fn enter(&mut self) -> Turn<'_> {
        const PATIENCE: Duration = Duration::from_millis(100);
        self.file = self.file.take().or_else(|| open(&self.folder, "turn").ok());
        Turn(self.file.as_ref().filter(|file| lock(file, PATIENCE).is_ok()))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.map(File::unlock);
    }
}
