//! Accepts connections. `axum::serve` would wait for ever on a client that never finishes asking.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ConnectInfo;
use axum::serve::Listener;
use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, getrlimit};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const MOST_CONNECTIONS: u64 = 50_000;
/// Left for models, statistics and outside engines.
const SPARE_DESCRIPTORS: u64 = 64;

/// A connection's claim on a descriptor. A WebSocket outlives its request, and must hold this too.
pub type Slot = Arc<OwnedSemaphorePermit>;

/// How many connections the process has descriptors for.
pub(crate) fn most() -> usize {
    let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    (descriptors - SPARE_DESCRIPTORS.min(descriptors / 2)).min(MOST_CONNECTIONS) as usize
}

/// Without waiting for the request, as that would hold the descriptor.
fn refuse(stream: TcpStream) {
    let body = r#"{"error":"The server has too many connections. Try again soon."}"#;
    let head =
        "HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\ncontent-type: application/json";
    let reply = format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    _ = stream.into_std().and_then(|mut stream| stream.write_all(reply.as_bytes()));
}

/// Never ends. A connection is closed when a request's headers take longer than `header_time`, and
/// refused when `most` are open.
pub(crate) async fn serve(
    mut listener: TcpListener,
    app: Router,
    header_time: Duration,
    most: usize,
) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(header_time);
    let slots = Arc::new(Semaphore::new(most));
    loop {
        // Unlike tokio's own, this waits out a failure.
        let (stream, address) = Listener::accept(&mut listener).await;
        let Ok(slot) = slots.clone().try_acquire_owned() else {
            refuse(stream);
            continue;
        };
        _ = stream.set_nodelay(true);
        let app =
            app.clone().layer(Extension(ConnectInfo(address))).layer(Extension(Slot::new(slot)));
        let service = TowerToHyperService::new(app);
        tokio::spawn(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::TcpStream;

    use super::*;

    #[test]
    fn a_request_that_never_ends_is_hung_up_on() {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let mut client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        client.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        client.write_all(b"GET / HTTP/1.1\r\nHost: local").unwrap();
        runtime.spawn(serve(listener, Router::new(), Duration::from_millis(50), 1));
        let reading = runtime.spawn_blocking(move || client.read_to_end(&mut Vec::new()));
        assert_eq!(runtime.block_on(reading).unwrap().unwrap(), 0);
    }
}
