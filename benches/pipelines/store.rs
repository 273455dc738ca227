//! A stand-in on loopback for OpenSearch, Loki and an OTLP receiver. It accepts everything, and counts.

use memchr::memmem;
use std::io::Write;
use std::sync::{Arc, Mutex};

/// The last line of every input has this in it.
pub const END: &str = "the-end-of-the-input";

#[derive(Clone, Copy, Default)]
pub struct Received {
    pub bytes: usize,
    /// The documents of bulk requests. No other request is taken apart.
    pub documents: usize,
    /// Each request compressed alone with deflate, without bulk actions. It stands for the size on a store's disk.
    pub stored_bytes: usize,
    pub has_end: bool,
}

pub struct Store {
    pub port: u16,
    server: Arc<tiny_http::Server>,
    received: Arc<Mutex<Received>>,
}

impl Store {
    /// Compressing would take a core from the host, so it is left out of the timed rounds.
    pub fn start(compresses: bool) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let port = server.server_addr().to_ip().unwrap().port();
        let received = Arc::<Mutex<Received>>::default();
        let store = Self { port, server: server.clone(), received: received.clone() };
        std::thread::spawn(move || {
            let mut body = Vec::new();
            for mut request in server.incoming_requests() {
                body.clear();
                request.as_reader().read_to_end(&mut body).unwrap();
                let is_bulk = request.url().starts_with("/_bulk");
                let documents = if is_bulk { memchr::memchr_iter(b'\n', &body).count() / 2 } else { 0 };
                let mut received = received.lock().unwrap();
                received.bytes += body.len();
                received.documents += documents;
                received.stored_bytes += if compresses { compressed_size(&body, is_bulk) } else { 0 };
                received.has_end |= memmem::find(&body, END.as_bytes()).is_some();
                drop(received);
                // The shortest reply that a store can give, whatever the request asks for.
                let items = vec![r#"{"create":{"status":201}}"#; documents].join(",");
                let reply = if is_bulk { format!(r#"{{"errors":false,"items":[{items}]}}"#) } else { String::new() };
                let _ = request.respond(tiny_http::Response::from_string(reply).with_chunked_threshold(usize::MAX));
            }
        });
        store
    }

    pub fn received(&self) -> Received {
        *self.received.lock().unwrap()
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn compressed_size(body: &[u8], is_bulk: bool) -> usize {
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
    if is_bulk {
        let documents = body.split_inclusive(|byte| *byte == b'\n').skip(1).step_by(2);
        documents.for_each(|document| encoder.write_all(document).unwrap());
    } else {
        encoder.write_all(body).unwrap();
    }
    encoder.finish().unwrap().len()
}
