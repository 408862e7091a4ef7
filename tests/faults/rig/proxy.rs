//! A network between one node and its server, on loopback, that fails to order.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};

use super::{Store, block_on, eventually};

/// What becomes of one commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Delivered,
    /// The connection breaks before the server has it.
    Lost,
    /// The connection breaks once the server has answered.
    Unanswered,
    /// The node's end breaks at once, and the server gets the commit a while later.
    Late,
    /// The network falls silent just before it.
    Silenced,
}

#[derive(Default)]
struct Weather {
    silent: bool,
    /// How many silences have begun. A connection that has met one never carries anything again.
    silences: u32,
    fates: VecDeque<Fate>,
}

impl Weather {
    fn fall_silent(&mut self) {
        self.silent = true;
        self.silences += 1;
    }
}

#[derive(Clone, Default)]
struct Sky(Arc<Mutex<Weather>>);

impl Sky {
    fn weather(&self) -> MutexGuard<'_, Weather> {
        self.0.lock().expect("no panic under the lock")
    }
}

pub struct Proxy {
    port: u16,
    sky: Sky,
    task: JoinHandle<()>,
}

impl Proxy {
    pub(super) fn to(server: u16, store: Store) -> Self {
        // What every commit holds, and no other request.
        let commit = if store == Store::Redis { "writtenJobs" } else { "COMMIT" };
        let sky = Sky::default();
        block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
            let (port, shared) = (listener.local_addr().expect("an address").port(), sky.clone());
            let task = tokio::spawn(async move {
                let mut connections = JoinSet::new();
                while let Ok((node, _)) = listener.accept().await {
                    connections.spawn(relay(node, server, commit, shared.clone()));
                }
            });
            Self { port, sky, task }
        })
    }

    pub(super) fn port(&self) -> u16 {
        self.port
    }

    /// Drops every packet from now on, so that neither end is told.
    pub fn fall_silent(&self) {
        self.sky.weather().fall_silent();
    }

    /// Carries new connections again.
    pub fn come_back(&self) {
        self.sky.weather().silent = false;
    }

    /// Decides what becomes of the next commits, and waits until they have all been tried.
    #[track_caller]
    pub fn deal(&self, fates: &[Fate]) {
        self.sky.weather().fates.extend(fates);
        eventually("the node has tried its commits", || self.sky.weather().fates.is_empty().then_some(()));
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn relay(mut node: TcpStream, server: u16, commit: &str, sky: Sky) -> io::Result<()> {
    let born = Some(sky.weather()).filter(|weather| !weather.silent).map(|weather| weather.silences);
    let mut server = TcpStream::connect(("127.0.0.1", server)).await?;
    node.set_nodelay(true).and(server.set_nodelay(true))?;
    let (mut request, mut reply) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    loop {
        let (is_request, length) = tokio::select! {
            length = node.read(&mut request) => (true, length),
            length = server.read(&mut reply) => (false, length),
        };
        if born != Some(sky.weather().silences) {
            return std::future::pending().await;
        }
        let bytes = &(if is_request { &request } else { &reply })[..length?];
        if bytes.is_empty() {
            return Ok(());
        } else if !is_request {
            node.write_all(bytes).await?;
            continue;
        }
        let fate = String::from_utf8_lossy(bytes).contains(commit).then(|| sky.weather().fates.pop_front());
        match fate.flatten().unwrap_or(Fate::Delivered) {
            Fate::Delivered => {
                server.write_all(bytes).await?;
                continue;
            }
            Fate::Lost => return Ok(()),
            Fate::Unanswered => {}
            Fate::Late => {
                node.shutdown().await?;
                tokio::time::sleep(Duration::from_millis(800)).await;
            }
            Fate::Silenced => {
                sky.weather().fall_silent();
                return std::future::pending().await;
            }
        }
        server.write_all(bytes).await?;
        return server.read(&mut reply).await.map(drop);
    }
}
