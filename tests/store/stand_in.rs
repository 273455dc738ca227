//! A server on loopback whose replies a test decides, and the command that reads from it.

use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::process::Command;
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Request {
    /// A field of a form.
    pub fn field(&self, name: &str) -> String {
        let value = self.body.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')).unwrap();
        percent_encoding::percent_decode_str(value).decode_utf8().unwrap().into()
    }
}

pub struct Reply {
    pub status: u16,
    pub header: Option<String>,
    pub body: String,
}

impl Reply {
    pub fn of(status: u16, body: impl ToString) -> Self {
        Self { status, header: None, body: body.to_string() }
    }

    pub fn with(self, header: &str) -> Self {
        Self { header: Some(header.into()), ..self }
    }
}

pub struct StandIn {
    pub port: u16,
    server: Arc<tiny_http::Server>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl StandIn {
    pub fn start(mut answer: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let port = server.server_addr().to_ip().unwrap().port();
        let stand_in = Self { port, server: server.clone(), requests: Arc::default() };
        let requests = stand_in.requests.clone();
        std::thread::spawn(move || {
            for mut incoming in server.incoming_requests() {
                let header =
                    |header: &tiny_http::Header| (header.field.to_string().to_lowercase(), header.value.to_string());
                let request = Request {
                    method: incoming.method().to_string(),
                    path: incoming.url().into(),
                    headers: incoming.headers().iter().map(header).collect(),
                    body: std::io::read_to_string(incoming.as_reader()).unwrap(),
                };
                let reply = answer(&request);
                requests.lock().unwrap().push(request);
                let mut response = tiny_http::Response::from_string(reply.body).with_status_code(reply.status);
                if let Some(header) = reply.header {
                    response.add_header(header.parse::<tiny_http::Header>().unwrap());
                }
                let _ = incoming.respond(response);
            }
        });
        stand_in
    }

    /// An OpenSearch with the index template and no routine records. `search` answers the searches for records.
    pub fn opensearch(mut search: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        Self::start(move |request| match request {
            _ if request.path.contains("_field_caps") => {
                Reply::of(200, json!({"indices": ["klog-1"], "fields": {"klog.kind": {"keyword": {}}}}))
            }
            _ if request.method == "DELETE" => Reply::of(200, "{}"),
            _ if request.body.contains("\"aggs\"") => {
                Reply::of(200, json!({"_shards": {}, "aggregations": {"groups": {"buckets": []}}}))
            }
            _ => search(request),
        })
    }

    /// An OpenSearch that gives these records for every search.
    pub fn holding(records: Vec<Value>) -> Self {
        Self::opensearch(move |_| Reply::of(200, page(&records, records.len())))
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// A page of a scroll over `total` records.
pub fn page(records: &[Value], total: usize) -> Value {
    let hits: Vec<_> = records.iter().map(|record| json!({"_source": record})).collect();
    json!({
        "_scroll_id": "scroll-1",
        "timed_out": false,
        "_shards": {"total": 2, "successful": 2, "failed": 0},
        "hits": {"total": {"value": total, "relation": "eq"}, "hits": hits},
    })
}

/// A record whose message has its number.
pub fn record(number: usize) -> Value {
    let klog = json!({
        "kind": "log", "severity": "error", "time": "2026-05-11T05:40:09.000001Z", "message": format!("entry {number}"),
        "cluster": "prod-eu", "node": "cp-1", "component": "etcd",
    });
    json!({"log": crate::support::klog('E', &format!("entry {number}")), "klog": klog})
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    #[track_caller]
    pub fn assert_fails(&self, code: i32, words: &str) {
        assert!(self.code == code && self.err.contains(words), "{code} and {words:?} are wanted: {self:#?}");
    }

    #[track_caller]
    pub fn succeeds(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.out
    }
}

pub fn run(arguments: &[&str], variables: &[(&str, &str)]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_klog-filter"));
    let done = command.args(arguments).env_clear().envs(variables.iter().copied()).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: done.status.code().unwrap(), out: text(done.stdout), err: text(done.stderr) }
}
