//! HTTP on loopback: a client, and a server that stands in for others.

use serde_json::Value;
use std::sync::{Arc, Mutex};

/// The status and the body, or `None` if nothing answers.
pub fn request(method: &str, port: u16, path: &str, body: &str) -> Option<(u16, String)> {
    let request = minreq::Request::new(minreq::Method::Custom(method.into()), format!("http://127.0.0.1:{port}{path}"));
    let reply =
        request.with_header("Content-Type", "application/json").with_body(body).with_timeout(120).send().ok()?;
    Some((reply.status_code as u16, String::from_utf8_lossy(reply.as_bytes()).into()))
}

#[track_caller]
pub fn json(method: &str, port: u16, path: &str, body: &str) -> Value {
    let (status, reply) = request(method, port, path, body).expect("the server answers");
    assert!(status < 300, "{method} {path} {body}: {status} {reply}");
    serde_json::from_str(&reply).unwrap()
}

/// A request that a [`Mock`] got.
#[derive(Clone, Debug)]
pub struct Received {
    pub path: String,
    pub authorization: Option<String>,
    pub body: String,
}

/// Answers every request alike, and keeps them.
pub struct Mock {
    pub port: u16,
    server: Arc<tiny_http::Server>,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Mock {
    /// Port 0 is any free one.
    pub fn start(port: u16, reply: &'static str) -> Self {
        let server = Arc::new(tiny_http::Server::http(("127.0.0.1", port)).unwrap());
        let mock = Self {
            port: server.server_addr().to_ip().unwrap().port(),
            server: server.clone(),
            received: Arc::default(),
        };
        let received = mock.received.clone();
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body = std::io::read_to_string(request.as_reader()).unwrap_or_default();
                let authorization = request
                    .headers()
                    .iter()
                    .find(|header| header.field.equiv("authorization"))
                    .map(|header| header.value.to_string());
                received.lock().unwrap().push(Received { path: request.url().into(), authorization, body });
                let _ = request.respond(tiny_http::Response::from_string(reply));
            }
        });
        mock
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
