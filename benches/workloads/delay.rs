//! A proxy on loopback that makes a server seem further away.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use reqwest::Url;

/// A URL for the same server, with `round_trip` added to each exchange. The proxy lasts as long as the process.
pub fn further_away(url: &str, round_trip: Duration) -> Result<String> {
    const NEEDS: &str = "delay= needs a server, with a host and a port in its URL";
    let mut url = Url::parse(url).context(NEEDS)?;
    let server = url.socket_addrs(|| None).context(NEEDS)?;
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    url.set_ip_host(address.ip()).and(url.set_port(Some(address.port()))).map_err(|()| anyhow!(NEEDS))?;
    thread::spawn(move || {
        for client in listener.incoming() {
            let joined = client.and_then(|client| {
                let server = TcpStream::connect(&*server)?;
                relay(client.try_clone()?, server.try_clone()?, round_trip / 2)?;
                relay(server, client, round_trip / 2)
            });
            if let Err(error) = joined {
                eprintln!("the proxy dropped a connection: {error}");
            }
        }
    });
    Ok(url.into())
}

/// One thread keeps reading while another holds each piece back, so bytes are late but not slow.
/// They are plain threads because tokio's timer rounds up to whole milliseconds.
fn relay(mut from: TcpStream, mut to: TcpStream, delay: Duration) -> io::Result<()> {
    to.set_nodelay(true)?;
    let (sender, pieces) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer)
            && sender.send((Instant::now() + delay, buffer[..length].to_vec())).is_ok()
        {}
    });
    thread::spawn(move || {
        let written = pieces.into_iter().try_for_each(|(due, bytes): (Instant, Vec<u8>)| {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&bytes)
        });
        written.and(to.shutdown(Shutdown::Write))
    });
    Ok(())
}
