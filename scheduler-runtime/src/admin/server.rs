//! The server behind `scheduler.admin.listen`.

use std::net::SocketAddr;

use axum::serve::ListenerExt;
use tokio::net::TcpListener;

use super::{Admin, Entrance};
use crate::model::AdminSettings;
use crate::{Error, Result, Scheduler};

/// A port that is taken before anything is stored, and answers once the scheduler is whole.
pub(crate) struct Server(Option<(TcpListener, SocketAddr)>);

impl Server {
    pub(crate) async fn bind(admin: Option<&AdminSettings>) -> Result<Self> {
        let Some(address) = admin.and_then(|admin| admin.listen) else { return Ok(Self(None)) };
        let failed = |cause: std::io::Error| {
            Error::invalid(format_args!("the admin API cannot listen on {address}: {cause}"))
                .with_field("admin")
                .with_help("stop whatever has that port, or change `scheduler.admin.listen`")
        };
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        Ok(Self(Some((listener, address))))
    }

    /// Starts the metrics, if there is an admin API at all, and serves until the scheduler shuts down.
    pub(crate) fn serve(self, scheduler: &Scheduler) {
        let on_loopback = self.0.as_ref().is_some_and(|(_, address)| address.ip().is_loopback());
        let entrance = if on_loopback { Entrance::Loopback } else { Entrance::Token };
        let (Ok(admin), Some((listener, address))) = (Admin::new(scheduler, entrance), self.0) else { return };
        scheduler.admin().address.get_or_init(|| address);
        tracing::info!("the admin API and the dashboard are at http://{address}/");
        // Where none is set, this makes one and prints its link.
        admin.token();
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let service = admin.router().into_make_service_with_connect_info::<SocketAddr>();
        let (engine, scheduler) = (scheduler.engine(), scheduler.clone());
        let serving = axum::serve(listener, service).with_graceful_shutdown(async move { scheduler.stopped().await });
        engine.spawn(engine.clock.rest(async { drop(serving.await) }));
    }
}

pub(super) fn sign_in_link(address: SocketAddr, token: &str) -> String {
    format!("http://{address}/sign-in?token={token}")
}
