//! The operating system's file events, cut down to those that matter.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime};

use notify::event::{AccessKind, AccessMode, CreateKind, ModifyKind};
use notify::{Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher, WatcherKind};
use parking_lot::Mutex;

use super::trail::Trail;
use super::worker::Message;

/// A writer that is silent this long is taken to have finished. `link` and `truncate` are never followed by a close.
const WRITER_PATIENCE: Duration = Duration::from_secs(60);

/// What can be told about a file without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    identity: (u64, u64, Option<SystemTime>),
    length: u64,
    modified: Option<SystemTime>,
    /// Unlike `modified`, nobody can set this back.
    changed: (i64, i64),
    links: u64,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().map(Self::from)
    }
}

impl From<Metadata> for Stamp {
    fn from(metadata: Metadata) -> Self {
        #[cfg(unix)]
        let (device, inode, changed, links) = {
            use std::os::unix::fs::MetadataExt;
            (metadata.dev(), metadata.ino(), (metadata.ctime(), metadata.ctime_nsec()), metadata.nlink())
        };
        #[cfg(not(unix))]
        let (device, inode, changed, links) = (0, 0, (0, 0), 1);
        let identity = (device, inode, metadata.created().ok());
        Self { identity, length: metadata.len(), modified: metadata.modified().ok(), changed, links }
    }
}

/// Folders are watched for entries that come and go, and only our own files for writes. So the kernel says nothing
/// about writes to a database or a log that lies beside them.
pub struct Events {
    trail: Arc<Mutex<Trail>>,
    folders: Subscription,
    files: Subscription,
}

impl Events {
    pub fn new(worker: &mpsc::Sender<Message>) -> notify::Result<Self> {
        let trail = Arc::<Mutex<Trail>>::default();
        let entries = EventKindMask::CREATE | EventKindMask::REMOVE | EventKindMask::MODIFY_NAME;
        let folders = Subscription::new(entries, &trail, worker)?;
        let files = Subscription::new(EventKindMask::MODIFY_DATA | EventKindMask::MODIFY_META, &trail, worker)?;
        Ok(Self { trail, folders, files })
    }

    pub fn follow(&mut self, trail: Trail) {
        let (folders, files) = (trail.folders.keys().cloned().collect(), trail.files.iter().cloned().collect());
        *self.trail.lock() = trail;
        self.folders.cover(folders);
        self.files.cover(files);
    }

    /// Whether one of the files has been written to and not yet closed.
    pub fn has_writer(&self) -> bool {
        let files = self.trail.lock().files.clone();
        [&self.folders, &self.files].iter().any(|subscription| {
            let mut writers = subscription.writers.lock();
            writers.retain(|path, writer| {
                writer.last_seen.elapsed() < WRITER_PATIENCE
                    && Stamp::of(path).is_some_and(|now| now.identity == writer.file.identity)
            });
            writers.keys().any(|path| files.contains(path))
        })
    }
}

struct Writer {
    file: Stamp,
    last_seen: Instant,
}

struct Subscription {
    watcher: RecommendedWatcher,
    watched: HashMap<PathBuf, Stamp>,
    /// Each subscription keeps its own, because events are in order only within one.
    writers: Arc<Mutex<HashMap<PathBuf, Writer>>>,
}

impl Subscription {
    fn new(kinds: EventKindMask, trail: &Arc<Mutex<Trail>>, worker: &mpsc::Sender<Message>) -> notify::Result<Self> {
        let writers = Arc::<Mutex<HashMap<PathBuf, Writer>>>::default();
        let (trail, worker, seen) = (Arc::clone(trail), worker.clone(), Arc::clone(&writers));
        let handler = move |event: notify::Result<Event>| {
            let Ok(event) = event else { return };
            if event.need_rescan() {
                seen.lock().clear();
            } else if !event.paths.iter().any(|path| trail.lock().concerns(path)) {
                return;
            }
            track_writers(&event, &mut seen.lock());
            let ends_write = event.kind == EventKind::Access(AccessKind::Close(AccessMode::Write));
            worker.send(Message::Event { ends_write }).ok();
        };
        // Of the access events only the close of a written file is wanted: reading must not look like a change.
        let config = notify::Config::default().with_event_kinds(kinds | EventKindMask::ACCESS_CLOSE);
        Ok(Self { watcher: RecommendedWatcher::new(handler, config)?, watched: HashMap::new(), writers })
    }

    /// Watches exactly these paths. A watch is on a file, not on its name, so one that was replaced is watched anew.
    fn cover(&mut self, paths: Vec<PathBuf>) {
        let wanted: HashMap<_, _> =
            paths.into_iter().filter_map(|path| Stamp::of(&path).map(|stamp| (path, stamp))).collect();
        self.watched.retain(|path, stamp| {
            let stays = wanted.get(path).is_some_and(|now| now.identity == stamp.identity);
            if !stays {
                self.watcher.unwatch(path).ok();
                self.writers.lock().retain(|written, _| written != path);
            }
            stays
        });
        for (path, stamp) in wanted {
            if !self.watched.contains_key(&path) {
                match self.watcher.watch(&path, RecursiveMode::NonRecursive) {
                    Ok(()) => drop(self.watched.insert(path, stamp)),
                    Err(error) => {
                        tracing::debug!(%error, path = %path.display(), "no file events; the poll will notice edits")
                    }
                }
            }
        }
    }
}

fn track_writers(event: &Event, writers: &mut HashMap<PathBuf, Writer>) {
    // Only inotify says when a writer has closed a file.
    if RecommendedWatcher::kind() != WatcherKind::Inotify {
        return;
    }
    for path in &event.paths {
        let file = || path.symlink_metadata().ok().filter(Metadata::is_file).map(Stamp::from);
        let written = match event.kind {
            EventKind::Modify(ModifyKind::Metadata(_)) => continue,
            EventKind::Modify(ModifyKind::Data(_)) => file(),
            EventKind::Create(CreateKind::File) => file().filter(|file| file.links == 1),
            _ => None,
        };
        match written {
            Some(file) => writers.insert(path.clone(), Writer { file, last_seen: Instant::now() }),
            None => writers.remove(path),
        };
    }
}
