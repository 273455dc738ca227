//! A stand-in on loopback for OpenSearch, Elasticsearch, Loki and an OpenTelemetry receiver.

use crate::otlp;
use crate::support::process::Process;
use crate::support::{field, json_lines};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard};

/// Loki refuses a line that is further than this behind its stream's newest.
const LOKI_WINDOW_NANOS: u64 = 3600 * 1_000_000_000;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Trouble {
    #[default]
    None,
    /// Every second item of the first bulk request gets 429.
    Busy,
    /// The first request's items are stored, and a proxy answers 504.
    ReplyLost,
    /// Nothing is stored, and every answer has this status.
    Status(u16),
}

#[derive(Default)]
pub struct Contents {
    pub trouble: Trouble,
    /// The number of requests that got [`Trouble::Status`].
    pub refusals: usize,
    /// The other requests' headers, by their names in lower case.
    pub headers: Vec<HashMap<String, String>>,
    /// All but the incidents. Loki's labels, time and metadata are under `loki`.
    pub records: Vec<Value>,
    pub incidents: Vec<Value>,
    ids: HashSet<String>,
    /// The newest time of each of Loki's streams.
    newest: HashMap<String, u64>,
}

pub struct Store {
    pub port: u16,
    server: Arc<tiny_http::Server>,
    contents: Arc<Mutex<Contents>>,
}

impl Store {
    pub fn start(trouble: Trouble) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let port = server.server_addr().to_ip().unwrap().port();
        let contents = Arc::new(Mutex::new(Contents { trouble, ..Contents::default() }));
        let store = Self { port, server: server.clone(), contents: contents.clone() };
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let mut body = Vec::new();
                if request.as_reader().read_to_end(&mut body).is_ok() && Some(body.len()) == request.body_length() {
                    let (status, reply) = contents.lock().unwrap().answer(&request, body);
                    let reply = tiny_http::Response::from_string(reply).with_chunked_threshold(usize::MAX);
                    let _ = request.respond(reply.with_status_code(status));
                }
            }
        });
        store
    }

    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap()
    }

    /// The records, once they stand for at least `count` entries.
    #[track_caller]
    pub fn wait_for(&self, count: usize, sender: &mut Process) -> Vec<Value> {
        sender.wait_for("delivery", |_| (entries_in(&self.contents().records) >= count).then_some(()));
        self.contents().records.clone()
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl Contents {
    fn answer(&mut self, request: &tiny_http::Request, mut body: Vec<u8>) -> (u16, String) {
        if let Trouble::Status(status) = self.trouble {
            self.refusals += 1;
            return (status, String::new());
        }
        let trouble = std::mem::take(&mut self.trouble);
        let header = |header: &tiny_http::Header| (header.field.to_string().to_lowercase(), header.value.to_string());
        let headers: HashMap<_, _> = request.headers().iter().map(header).collect();
        if headers.get("content-encoding").is_some_and(|encoding| encoding == "gzip") {
            let compressed = std::mem::take(&mut body);
            flate2::read::GzDecoder::new(&compressed[..]).read_to_end(&mut body).unwrap();
        }
        self.headers.push(headers);
        let lines = || json_lines(str::from_utf8(&body).unwrap());
        let (status, reply) = match request.url().split_once('?').unwrap_or((request.url(), "")) {
            ("/_bulk", query) => (200, self.bulk(&lines(), query, trouble).to_string()),
            ("/loki/api/v1/push", _) => (self.push(&lines()[0]), String::new()),
            ("/v1/logs", _) => {
                otlp::decode(&body).into_iter().for_each(|record| self.add(record));
                (200, String::new())
            }
            (path, _) => panic!("no store has the path {path}"),
        };
        (if trouble == Trouble::ReplyLost { 504 } else { status }, reply)
    }

    fn add(&mut self, record: Value) {
        let list = if record["klog"]["kind"] == "incident" { &mut self.incidents } else { &mut self.records };
        list.push(record);
    }

    /// With an id that is known, `create` is a conflict and `index` replaces the document.
    fn bulk(&mut self, lines: &[Value], query: &str, trouble: Trouble) -> Value {
        let has_only_errors = query.starts_with("filter_path=errors,items.*.error,");
        let mut items = Vec::new();
        let mut has_errors = false;
        for (index, pair) in lines.chunks(2).enumerate() {
            let (action, target) = pair[0].as_object().unwrap().iter().next().unwrap();
            let status = if trouble == Trouble::Busy && index % 2 == 1 {
                429
            } else if target["_id"].as_str().is_none_or(|id| self.ids.insert(id.into())) {
                self.add(pair[1].clone());
                201
            } else if action == "create" {
                409
            } else {
                200
            };
            has_errors |= status >= 400;
            if !has_only_errors {
                items.push(json!({action: {"status": status}}));
            } else if status >= 400 {
                items.push(json!({action: {"error": {"type": "refused"}}}));
            }
        }
        json!({"errors": has_errors, "items": items})
    }

    /// As Loki does, it keeps one of two lines with the same time and text, and the valid lines of a bad request.
    fn push(&mut self, request: &Value) -> u16 {
        let mut status = 204;
        for stream in request["streams"].as_array().unwrap() {
            let labels = &stream["stream"];
            for value in stream["values"].as_array().unwrap() {
                let time: u64 = value[0].as_str().unwrap().parse().unwrap();
                let newest = self.newest.entry(labels.to_string()).or_default();
                *newest = time.max(*newest);
                if *newest - time > LOKI_WINDOW_NANOS {
                    status = 400;
                } else if self.ids.insert(format!("{labels}{time}{}", value[1])) {
                    let mut record: Value = serde_json::from_str(value[1].as_str().unwrap()).unwrap();
                    record["loki"] = json!({"labels": labels, "time": time, "metadata": value[2]});
                    self.add(record);
                }
            }
        }
        status
    }
}

pub fn repeats(record: &Value) -> usize {
    field(record, "repeats").as_u64().unwrap_or(1) as usize
}

pub fn entries_in(records: &[Value]) -> usize {
    records.iter().map(repeats).sum()
}

/// The lines of the records' texts, sorted.
pub fn lines_of(records: &[Value]) -> Vec<String> {
    let texts = records.iter().map(|record| record.get("log").unwrap_or(&record["MESSAGE"]).as_str().unwrap());
    let mut lines: Vec<_> = texts.flat_map(|text| text.split('\n')).map(String::from).collect();
    lines.sort();
    lines
}
