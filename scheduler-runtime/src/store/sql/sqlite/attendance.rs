//! Check-ins that need no turn as SQLite's one writer.
//!
//! Each node has a file beside the database. Its process keeps it locked, and its time is that of the last check-in.
//!
//! A check-in signs and then looks for a burial; a burial gives notice and then looks at the signature. So one of the two
//! sees the other, and a node that freezes while it checks in holds nothing that others need.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use hashbrown::HashMap;
use parking_lot::Mutex;

use super::{blocking, file_error, turn};
use crate::Result;
use crate::model::Moment;
use crate::model::stored::{Incarnation, NodeRecord};
use crate::store::Roll;
use crate::store::sql::nodes::{self, Attendance, Guard};
use crate::store::sql::session::{PROMPT, Session};
use crate::store::sql::{SqlStore, runs};

pub(super) struct Files {
    folder: PathBuf,
    held: Arc<Mutex<HashMap<Incarnation, File>>>,
    reader: tokio::sync::Mutex<Option<Session>>,
}

impl Files {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, held: Arc::default(), reader: tokio::sync::Mutex::default() }
    }

    /// Runs `work` on the folder of the session's cluster, off the async threads.
    async fn in_folder<T: Send + 'static>(
        &self,
        salt: i64,
        work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let folder = self.folder.join(salt.to_string());
        blocking(move || work(&folder).map_err(|cause| file_error(&folder, cause))).await
    }

    async fn roll(&self, store: &SqlStore, session: &mut Session, node: Incarnation) -> Result<Roll> {
        let is_alive = |nodes: &[NodeRecord]| nodes.iter().any(|other| other.incarnation == node && !other.dead);
        let (now, held) = (store.clock.now(), self.held.clone());
        let mut nodes = nodes::read(session, "0").await?;
        if is_alive(&nodes) {
            let sign_and_wait = move |folder: &Path| {
                sign(folder, node, now, &mut held.lock())?;
                match File::open(folder.join(notice(node))) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
                    notice => turn::lock(&notice?, PROMPT),
                }
            };
            self.in_folder(session.names.salt, sign_and_wait).await?;
            nodes = self.nodes(session).await?;
        }
        if !is_alive(&nodes) {
            self.held.lock().remove(&node);
            return Err(nodes::lease_lost());
        }
        Ok(Roll { now, nodes, runs: runs::held_by(session, node).await? })
    }
}

/// The file that is locked while a node is being buried.
fn notice(node: Incarnation) -> String {
    format!("{node}.burial")
}

fn sign(folder: &Path, node: Incarnation, now: Moment, held: &mut HashMap<Incarnation, File>) -> io::Result<()> {
    let (path, time) = (folder.join(node.to_string()), SystemTime::from(now));
    if let Some(file) = held.get(&node).filter(|_| path.exists()) {
        return file.set_modified(time);
    }
    // It gets its name last, so that nobody sees it unlocked or with another time.
    let new = format!("{node}.new");
    let file = turn::open(folder, &new)?;
    file.try_lock()?;
    file.set_modified(time)?;
    fs::rename(folder.join(new), path)?;
    held.insert(node, file);
    Ok(())
}

fn observe(folder: &Path, nodes: &mut [NodeRecord]) -> io::Result<()> {
    for node in nodes {
        let file = match File::open(folder.join(node.incarnation.to_string())) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            file => file?,
        };
        node.last_seen = file.metadata()?.modified()?.into();
        node.disconnected = file.try_lock_shared().is_ok();
    }
    Ok(())
}

#[async_trait]
impl Attendance for Files {
    async fn check_in(&self, store: &SqlStore, node: Incarnation) -> Result<Roll> {
        let mut reader = self.reader.lock().await;
        let mut session = match reader.take() {
            Some(session) => session,
            None => store.reading.connect().await?,
        };
        let roll = self.roll(store, &mut session, node).await?;
        *reader = Some(session);
        Ok(roll)
    }

    async fn nodes(&self, session: &mut Session) -> Result<Vec<NodeRecord>> {
        let mut nodes = nodes::read(session, "0").await?;
        self.in_folder(session.names.salt, move |folder| observe(folder, &mut nodes).map(|()| nodes)).await
    }

    async fn hold_still(&self, session: &mut Session, node: Incarnation) -> Result<Guard> {
        let lock = move |folder: &Path| {
            let file = turn::open(folder, &notice(node))?;
            turn::lock(&file, PROMPT).map(|()| Some(file))
        };
        self.in_folder(session.names.salt, lock).await
    }

    async fn forget(&self, salt: i64, node: Incarnation) {
        let remove =
            move |folder: &Path| [node.to_string(), notice(node)].map(|name| fs::remove_file(folder.join(name)));
        self.in_folder(salt, move |folder| Ok(remove(folder))).await.ok();
    }

    async fn close(&self) {
        let reader = self.reader.lock().await.take();
        self.held.lock().clear();
        if let Some(session) = reader {
            session.close().await;
        }
    }
}
