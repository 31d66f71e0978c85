//! `inarow serve` on a free port of the loopback address, and a plain client for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

pub struct Server {
    pub child: Child,
    pub address: String,
}

pub struct Socket(tungstenite::WebSocket<TcpStream>);

impl Server {
    pub fn start(mut serve: Command) -> Server {
        let mut child = serve
            .args(["--port", "0"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Server { child, address: line.split('/').nth(2).unwrap().to_owned() }
    }

    fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_secs(60)))
            .and(stream.set_nodelay(true))
            .unwrap();
        stream
    }

    /// `head` is a request without its version and blank line. Returns the status and the body.
    pub fn request(&self, head: &str, body: &str) -> (u16, String) {
        let (first, rest) = head.split_once("\r\n").unwrap_or((head, "Accept: */*"));
        let host = if rest.contains("Host:") {
            String::new()
        } else {
            format!("Host: {}\r\n", self.address)
        };
        let (mut stream, mut reply) = (self.connect(), Vec::new());
        let fixed = format!(
            "Connection: close\r\nContent-Type: application/json\r\nContent-Length: {}",
            body.len()
        );
        // A server that refuses early may close before it has read everything.
        let _ = stream.write_all(
            format!("{first} HTTP/1.1\r\n{host}{rest}\r\n{fixed}\r\n\r\n{body}").as_bytes(),
        );
        let _ = stream.read_to_end(&mut reply);
        let reply = String::from_utf8(reply).unwrap();
        (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    pub fn ask(&self, route: &str, question: Value) -> Value {
        serde_json::from_str(&self.request(&format!("POST /api/{route}"), &question.to_string()).1)
            .unwrap()
    }

    pub fn socket(&self) -> Socket {
        let config = tungstenite::protocol::WebSocketConfig::default().read_buffer_size(4096);
        Socket(
            tungstenite::client::client_with_config(
                format!("ws://{}/api/room", self.address),
                self.connect(),
                Some(config),
            )
            .unwrap()
            .0,
        )
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

impl Socket {
    pub fn read(&mut self) -> Value {
        loop {
            let message = self.0.read().unwrap();
            if !message.is_ping() {
                return serde_json::from_slice(&message.into_data()).unwrap();
            }
        }
    }

    pub fn send(&mut self, message: impl ToString) {
        self.0.send(message.to_string().into()).unwrap();
    }

    pub fn ask(&mut self, message: impl ToString) -> Value {
        self.send(message);
        self.read()
    }
}
