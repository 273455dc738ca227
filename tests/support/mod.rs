//! What all the test programs share: events in, JSON out.

#![allow(dead_code, reason = "each test program uses a part")]

pub mod cookbook;
pub mod fluent_bit;
pub mod http;
pub mod incidents;
pub mod node;
pub mod process;

use klog_filter::event::{Event, Fields, Time, Visitor};
use klog_filter::{Config, Engine, Outcome, Source};
use rmpv::Value as Pack;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// 2026-05-11T05:41:00Z, when the test records are read.
pub const READ_AT: u32 = 1_778_478_060;

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read(path: impl AsRef<Path>) -> String {
    let path = project("").join(path);
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The bytes of a file that has them in hexadecimal.
pub fn read_hex(path: impl AsRef<Path>) -> Vec<u8> {
    let hex: String = read(path).split_whitespace().collect();
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

/// The logs in a folder of fixtures.
pub fn fixtures(folder: &str) -> Vec<PathBuf> {
    let files = std::fs::read_dir(project("tests/fixtures").join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut logs: Vec<_> = files.filter(|path| path.extension().is_some_and(|extension| extension == "log")).collect();
    logs.sort();
    logs
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"))).collect()
}

/// A line with a header.
pub fn klog(severity: char, message: &str) -> String {
    format!("{severity}0511 05:40:09.000001       1 demo.go:7] {message}")
}

/// A trace's three lines.
pub fn trace(id: usize) -> [String; 3] {
    [
        klog(
            'I',
            &format!(r#"Trace[{id}]: "Get" url:/api/v1/nodes/n (11-May-2026 05:40:08.400) (total time: 600ms):"#),
        ),
        format!(r#"Trace[{id}]: ---"About to write a response" 599ms (05:40:08.999)"#),
        format!("Trace[{id}]: [600.5ms] [600.5ms] END"),
    ]
}

pub fn time(seconds: u32, nanos: u32) -> Pack {
    Pack::Ext(0, [seconds.to_be_bytes(), nanos.to_be_bytes()].concat())
}

pub fn encode(value: &Pack) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, value).unwrap();
    bytes
}

pub fn event_at(seconds: u32, body: &Value) -> Vec<u8> {
    [&b"\x92\x92"[..], &encode(&time(seconds, 0)), b"\x80", &rmp_serde::to_vec(body).unwrap()].concat()
}

pub fn event(body: &Value) -> Vec<u8> {
    event_at(READ_AT, body)
}

/// An event whose text need not be UTF-8.
pub fn raw_event(text: &[u8]) -> Vec<u8> {
    let mut bytes = event(&json!({"log": ""}));
    bytes.pop();
    rmp::encode::write_str_len(&mut bytes, text.len() as u32).unwrap();
    [&bytes, text].concat()
}

pub fn chunk(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
    lines.into_iter().flat_map(|line| raw_event(line.as_ref().as_bytes())).collect()
}

/// Decodes with a reader that is not ours.
pub fn decode(mut events: &[u8]) -> Vec<Pack> {
    std::iter::from_fn(|| (!events.is_empty()).then(|| rmpv::decode::read_value(&mut events).unwrap())).collect()
}

pub fn bodies(events: &[u8]) -> Vec<Value> {
    decode(events).iter().map(|event| to_json(&event[1])).collect()
}

pub fn to_json(value: &Pack) -> Value {
    match value {
        Pack::String(text) => String::from_utf8_lossy(text.as_bytes()).into(),
        Pack::Array(items) => items.iter().map(to_json).collect(),
        Pack::Map(pairs) => {
            let map: serde_json::Map<_, _> =
                pairs.iter().map(|(key, value)| (key.as_str().unwrap().into(), to_json(value))).collect();
            assert_eq!(map.len(), pairs.len(), "a key is repeated in {value}");
            map.into()
        }
        Pack::Boolean(value) => json!(value),
        Pack::Integer(value) => json!(value.as_i64().unwrap()),
        Pack::F64(value) => json!(Some(value).filter(|value| value.is_finite()).expect("floats are finite")),
        _ => Value::Null,
    }
}

/// Finds whether a dotted path can be that of a field.
struct FindField<'a> {
    path: &'a str,
    is_found: bool,
}

impl FindField<'_> {
    fn exists<T: Fields>(path: &str) -> bool {
        let mut find = FindField { path, is_found: false };
        T::default().visit(&mut find);
        find.is_found
    }

    fn note(&mut self, name: &str, has_inner: impl FnOnce(&str) -> bool) {
        self.is_found |= self.path == name
            || self.path.split_once('.').is_some_and(|(first, rest)| first == name && has_inner(rest));
    }
}

impl Visitor for FindField<'_> {
    fn text(&mut self, name: &'static str, _: &str) {
        self.note(name, |_| false);
    }
    fn integer(&mut self, name: &'static str, _: Option<u64>) {
        self.note(name, |_| false);
    }
    fn float(&mut self, name: &'static str, _: Option<f64>) {
        self.note(name, |_| false);
    }
    fn flag(&mut self, name: &'static str, _: Option<bool>) {
        self.note(name, |_| false);
    }
    fn time(&mut self, name: &'static str, _: Option<Time>) {
        self.note(name, |_| false);
    }
    fn pairs(&mut self, name: &'static str, _: &[(&str, &str)]) {
        self.note(name, |_| true);
    }
    fn json(&mut self, name: &'static str, _: Option<&Value>) {
        self.note(name, |_| true);
    }
    fn map<T: Fields>(&mut self, name: &'static str, _: Option<&T>) {
        self.note(name, Self::exists::<T>);
    }
    fn list<T: Fields>(&mut self, name: &'static str, _: &[T]) {
        self.note(name, |rest| rest.split_once('.').is_none_or(|(_index, rest)| Self::exists::<T>(rest)));
    }
}

/// A field by its dotted path under `klog`; null if it is absent. A name that no field has fails the test.
#[track_caller]
pub fn field<'a>(record: &'a Value, path: &str) -> &'a Value {
    assert!(FindField::exists::<Event>(path), "no field is named {path:?}");
    record["klog"].pointer(&format!("/{}", path.replace('.', "/"))).unwrap_or(&Value::Null)
}

/// Checks fields by their dotted paths. Null means absent; a `want` of null means that the record is not klog.
#[track_caller]
pub fn has(record: &Value, want: Value) {
    assert_eq!(record.get("klog").is_some(), !want.is_null(), "{record:#}");
    for (path, value) in want.as_object().into_iter().flatten() {
        assert_eq!(field(record, path), value, "{path} of {record:#}");
    }
}

#[track_caller]
pub fn all_have(records: &[Value], want: Value) {
    let want = want.as_array().unwrap();
    assert_eq!(records.len(), want.len(), "{records:#?}");
    records.iter().zip(want).for_each(|(record, want)| has(record, want.clone()));
}

pub fn texts(records: &[Value]) -> Vec<&str> {
    records.iter().map(|record| record["log"].as_str().unwrap()).collect()
}

/// An engine and a simulated clock.
pub struct Harness {
    pub engine: Engine,
    pub now: u64,
}

impl Harness {
    pub fn new(options: &[(&str, &str)]) -> Self {
        Self { engine: Engine::new(Config::from_pairs(options.iter().copied()).unwrap()), now: 0 }
    }

    pub fn process(&mut self, tag: &str, chunk: &[u8]) -> Vec<u8> {
        let mut out = Vec::new();
        match self.engine.process(Source { input: 0, tag: tag.as_bytes() }, chunk, self.now, &mut out) {
            Outcome::Rewritten => out,
            Outcome::Unchanged => [&out, chunk].concat(),
        }
    }

    pub fn call(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Value> {
        bodies(&self.process("tag", &chunk(lines)))
    }

    /// Lets time pass, and returns each tag with what was delivered to it.
    pub fn wait(&mut self, ms: u64) -> Vec<(String, Vec<u8>)> {
        self.now += ms;
        let mut delivered = Vec::new();
        self.engine.expire(self.now, |source, events| {
            delivered.push((String::from_utf8(source.tag.into()).unwrap(), events.into()));
            true
        });
        delivered
    }

    pub fn after(&mut self, ms: u64) -> Vec<Value> {
        self.wait(ms).iter().flat_map(|(_, events)| bodies(events)).collect()
    }

    pub fn drain(&mut self) -> Vec<u8> {
        let mut out = Vec::new();
        self.engine.drain(self.now, |_, events| {
            out.extend_from_slice(events);
            true
        });
        assert_eq!(self.engine.next_deadline(), None);
        out
    }

    /// All that comes of one chunk.
    pub fn finish(&mut self, chunk: &[u8]) -> Vec<u8> {
        [self.process("tag", chunk), self.drain()].concat()
    }

    pub fn early(&self, reason: &str) -> u64 {
        self.engine.stats().early_flushes().find(|(name, _)| *name == reason).unwrap().1
    }
}

/// The records of a whole log.
pub fn run(options: &[(&str, &str)], text: &str) -> Vec<Value> {
    bodies(&Harness::new(options).finish(&chunk(text.split_terminator('\n'))))
}

/// The only record of a log.
#[track_caller]
pub fn one(text: &str) -> Value {
    let mut records = run(&[], text);
    assert_eq!(records.len(), 1, "{records:#?}");
    records.remove(0)
}

/// What the API server logs, at this Unix time, when a webhook fails closed.
pub fn webhook_refusal(seconds: i64) -> String {
    let time = jiff::Timestamp::from_second(seconds).unwrap().strftime("%m%d %H:%M:%S");
    let error =
        r#"failed calling webhook "policy.example.com": failed to call webhook: Post "https://policy.svc:443/""#;
    format!(
        "W{time}.000000       1 dispatcher.go:225] Failed calling webhook, failing closed policy.example.com: {error}: \
         dial tcp 192.0.2.40:443: connect: connection refused"
    )
}
