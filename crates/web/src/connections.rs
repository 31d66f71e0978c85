//! Accepts connections. `axum::serve` would wait for ever on a client that never finishes asking.

use std::time::Duration;

use axum::extract::ConnectInfo;
use axum::serve::Listener;
use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;

/// Never ends. A connection is closed when a request's headers take longer than `header_time`.
pub(crate) async fn serve(mut listener: TcpListener, app: Router, header_time: Duration) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(header_time);
    loop {
        // Unlike tokio's own, this waits out a failure such as too many open files.
        let (stream, address) = Listener::accept(&mut listener).await;
        _ = stream.set_nodelay(true);
        let service = TowerToHyperService::new(app.clone().layer(Extension(ConnectInfo(address))));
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
        runtime.spawn(serve(listener, Router::new(), Duration::from_millis(50)));
        let reading = runtime.spawn_blocking(move || client.read_to_end(&mut Vec::new()));
        assert_eq!(runtime.block_on(reading).unwrap().unwrap(), 0);
    }
}
