//! The one home of the emitted field names: writes facts as MessagePack.

use crate::enrich::{Basics, Calendar, Facts, Kind, Ordinary, Shares, TraceFacts, TraceKind};
use crate::msgpack::Append;
use crate::parse::header::{Header, Severity};
use crate::parse::trace::Item;

// MessagePack's markers. Those of `rmp` take a call to encode.
const FALSE: u8 = 0xc2;
const TRUE: u8 = 0xc3;
const FLOAT64: u8 = 0xcb;
const UINT8: u8 = 0xcc;
const UINT16: u8 = 0xcd;
const STR8: u8 = 0xd9;

const TIME_LENGTH: usize = "2026-05-11T05:40:09.272000Z".len();

/// Room after a key for the start of its value.
const ROOM: usize = 3;

/// A key, encoded at compile time, and `ROOM`: one copy writes both. Or a key and its constant value.
macro_rules! encoded {
    ($key:literal) => {
        const { encode::<{ $key.len() + 1 + ROOM }>(&[$key]) }
    };
    ($key:literal: $value:expr) => {
        const { encode::<{ $key.len() + $value.len() + 2 }>(&[$key, $value]) }
    };
}

const fn encode<const N: usize>(mut strings: &[&str]) -> [u8; N] {
    let (mut bytes, mut at) = ([0; N], 0);
    while let [string, rest @ ..] = strings {
        assert!(string.len() < 32);
        bytes[at] = 0xa0 | string.len() as u8;
        bytes.split_at_mut(at + 1).1.split_at_mut(string.len()).0.copy_from_slice(string.as_bytes());
        (at, strings) = (at + 1 + string.len(), rest);
    }
    bytes
}

/// A map whose size is filled in at its end.
struct Map<'a> {
    out: &'a mut Vec<u8>,
    header: usize,
    count: u8,
}

impl<'a> Map<'a> {
    /// For at most 15 pairs.
    #[inline(always)]
    fn small(out: &'a mut Vec<u8>) -> Self {
        out.push(0x80);
        Self { header: out.len() - 1, out, count: 0 }
    }

    /// For at most 255 pairs.
    #[inline(always)]
    fn large(out: &'a mut Vec<u8>) -> Self {
        out.extend_from_slice(&[0xde, 0, 0]);
        Self { header: out.len() - 1, out, count: 0 }
    }

    #[inline(always)]
    fn constant<const N: usize>(&mut self, pair: [u8; N]) {
        self.count += 1;
        self.out.extend_from_slice(&pair);
    }

    /// Writes a key. The caller writes its value.
    #[inline(always)]
    fn key<const N: usize>(&mut self, key: [u8; N]) -> &mut Vec<u8> {
        self.begin(key, [])
    }

    /// Writes a key and the start of its value. The caller writes the rest.
    #[inline(always)]
    fn begin<const N: usize, const M: usize>(&mut self, mut key: [u8; N], start: [u8; M]) -> &mut Vec<u8> {
        self.count += 1;
        key[N - ROOM..][..M].copy_from_slice(&start);
        self.out.extend_from_slice(&key[..N - ROOM + M]);
        self.out
    }

    #[inline(always)]
    fn text<const N: usize>(&mut self, key: [u8; N], value: &str) {
        self.bytes(key, value.as_bytes());
    }

    #[inline(always)]
    fn bytes<const N: usize>(&mut self, key: [u8; N], value: &[u8]) {
        match value.len() {
            0 => {}
            length @ ..32 => self.begin(key, [0xa0 | length as u8]).extend_from_slice(value),
            length @ ..256 => self.begin(key, [STR8, length as u8]).extend_from_slice(value),
            _ => self.key(key).put_str(value),
        }
    }

    /// Writes the first `length` bytes of `text`.
    #[inline(always)]
    fn start_of<const N: usize>(&mut self, key: [u8; N], text: &[u8], length: usize) {
        match length {
            1..32 => self.begin(key, [0xa0 | length as u8]).put_first::<32>(text, length),
            _ => self.bytes(key, &text[..length]),
        }
    }

    #[inline(always)]
    fn uint<const N: usize>(&mut self, key: [u8; N], value: Option<u64>) {
        match value {
            None => {}
            Some(value @ ..0x80) => _ = self.begin(key, [value as u8]),
            Some(value @ ..0x100) => _ = self.begin(key, [UINT8, value as u8]),
            Some(value @ ..0x1_0000) => _ = self.begin(key, [UINT16, (value >> 8) as u8, value as u8]),
            Some(value) => self.key(key).put_uint(value),
        }
    }

    #[inline(always)]
    fn float<const N: usize>(&mut self, key: [u8; N], value: Option<f64>) {
        if let Some(value) = value {
            self.begin(key, [FLOAT64]).extend_from_slice(&value.to_be_bytes());
        }
    }

    #[inline(always)]
    fn flag<const N: usize>(&mut self, key: [u8; N], value: Option<bool>) {
        if let Some(value) = value {
            self.begin(key, [if value { TRUE } else { FALSE }]);
        }
    }

    #[inline(always)]
    fn end(self) {
        self.out[self.header] |= self.count;
    }
}

/// Writes the value of the target key, for an entry that has only the basic fields.
#[inline(never)]
pub fn write_ordinary(entry: &Ordinary, calendar: &mut Calendar, out: &mut Vec<u8>) {
    let (Ordinary { header, text, time }, mut map) = (*entry, Map::small(out));
    write_occasion(Kind::Log, Some(header.severity), time.map(|micros| calendar.print(micros)), &mut map);
    write_site(header, text, &mut map);
    map.bytes(encoded!("message"), header.message(text));
    map.end();
}

#[inline(always)]
fn write_site(header: &Header, text: &[u8], map: &mut Map) {
    let source = &text[header.file.into()..];
    map.uint(encoded!("pid"), Some(header.pid));
    map.start_of(encoded!("file"), source, (header.colon - header.file).into());
    map.uint(encoded!("line"), Some(header.line));
    map.start_of(encoded!("source"), source, (header.bracket - header.file).into());
}

/// What [`write_ordinary`] writes for every line from one call site, with blanks for the time and the message.
#[derive(Clone, Debug)]
pub struct Form {
    bytes: [u8; 256],
    length: u8,
    time: u8,
}

impl Form {
    /// `None` if the file's name is too long. `scratch` is any buffer.
    pub fn of(header: &Header, text: &[u8], scratch: &mut Vec<u8>) -> Option<Self> {
        scratch.clear();
        let mut map = Map::small(scratch);
        write_occasion(Kind::Log, Some(header.severity), Some([0; TIME_LENGTH]), &mut map);
        let time = (map.out.len() - TIME_LENGTH) as u8;
        write_site(header, text, &mut map);
        map.key(encoded!("message"));
        map.end();
        let mut form = Self { bytes: [0; 256], length: scratch.len().try_into().ok()?, time };
        form.bytes[..scratch.len()].copy_from_slice(scratch);
        Some(form)
    }

    /// The message is not empty.
    #[inline(always)]
    pub fn write(&self, time: &[u8; TIME_LENGTH], message: &[u8], out: &mut Vec<u8>) {
        let blank = out.len() + usize::from(self.time);
        out.put_first::<144>(&self.bytes, self.length.into());
        out[blank..][..TIME_LENGTH].copy_from_slice(time);
        out.put_str(message);
    }
}

#[inline(always)]
fn write_occasion(kind: Kind, severity: Option<Severity>, time: Option<[u8; TIME_LENGTH]>, map: &mut Map) {
    match kind {
        Kind::Log => map.constant(encoded!("kind": "log")),
        Kind::Trace => map.constant(encoded!("kind": "trace")),
        Kind::RequestLog => map.constant(encoded!("kind": "request_log")),
        Kind::Crash => map.constant(encoded!("kind": "crash")),
    }
    match severity {
        Some(Severity::Info) => map.constant(encoded!("severity": Severity::Info.name())),
        Some(severity) => map.text(encoded!("severity"), severity.name()),
        None => {}
    }
    if let Some(time) = time {
        map.bytes(encoded!("time"), &time);
    }
}

#[inline(always)]
fn write_basics(basics: &Basics, calendar: &mut Calendar, map: &mut Map) {
    write_occasion(basics.kind, basics.severity, basics.time.map(|micros| calendar.print(micros)), map);
    map.uint(encoded!("pid"), basics.pid);
    map.text(encoded!("file"), basics.file);
    map.uint(encoded!("line"), basics.line);
    map.text(encoded!("source"), basics.source);
    map.text(encoded!("message"), basics.message);
}

/// Writes the value of the target key.
#[inline(never)]
pub fn write(facts: &Facts, calendar: &mut Calendar, out: &mut Vec<u8>) {
    let mut map = Map::large(out);
    write_basics(&facts.basics, calendar, &mut map);
    map.text(encoded!("prefix"), facts.prefix);
    map.float(encoded!("latency_ms"), facts.latency_ms);
    write_request(facts, &mut map);
    map.text(encoded!("error"), facts.error);
    if let Some(verdict) = facts.verdict {
        map.text(encoded!("error_class"), verdict.class);
        map.text(encoded!("dependency"), verdict.dependency);
    }
    map.text(encoded!("webhook"), facts.webhook);
    map.flag(encoded!("fail_open"), facts.fail_open);
    if !facts.kv.is_empty() {
        let out = map.key(encoded!("kv"));
        out.put_map(facts.kv.len() as u32);
        for (key, value) in &facts.kv {
            out.put_str(key.as_bytes());
            out.put_str(value.as_bytes());
        }
    }
    if let Some(trace) = &facts.trace {
        write_trace(trace, facts.latency_ms, map.key(encoded!("trace")));
    }
    map.flag(encoded!("incomplete"), facts.incomplete.then_some(true));
    map.flag(encoded!("continued"), facts.continued.then_some(true));
    map.flag(encoded!("truncated"), facts.truncated.then_some(true));
    map.end();
}

#[inline(always)]
fn write_request(facts: &Facts, map: &mut Map) {
    let request = &facts.request;
    map.text(encoded!("verb"), request.verb);
    map.text(encoded!("resource"), request.resource);
    map.text(encoded!("subresource"), request.subresource);
    map.text(encoded!("api_group"), request.api_group);
    map.text(encoded!("api_version"), request.api_version);
    map.text(encoded!("namespace"), request.namespace);
    map.text(encoded!("name"), request.name);
    map.text(encoded!("url"), facts.url);
    map.text(encoded!("audit_id"), facts.audit_id);
    map.text(encoded!("client"), facts.client);
    map.text(encoded!("user_agent"), facts.user_agent);
    map.uint(encoded!("status"), facts.status);
}

fn write_trace(trace: &TraceFacts, latency: Option<f64>, out: &mut Vec<u8>) {
    let mut map = Map::small(out);
    map.text(encoded!("id"), itoa::Buffer::new().format(trace.id));
    map.text(encoded!("name"), trace.name);
    let kind = trace.kind.map(|kind| match kind {
        TraceKind::Request => "request",
        TraceKind::Storage => "storage",
        TraceKind::Webhook => "webhook",
        TraceKind::Other => "other",
    });
    map.text(encoded!("kind"), kind.unwrap_or(""));
    if let (Some(shares), Some(latency)) = (trace.shares, latency) {
        let spent = |share: f64| (share > 0.0).then_some(share);
        map.text(encoded!("bottleneck"), bottleneck(shares, latency));
        map.float(encoded!("storage_ms"), spent(shares.storage));
        map.float(encoded!("webhook_ms"), spent(shares.webhook));
        map.float(encoded!("response_ms"), spent(shares.response));
    }
    if let Some((name, duration)) = trace.slowest_step {
        map.text(encoded!("slowest_step"), name);
        map.float(encoded!("slowest_step_ms"), Some(duration));
    }
    if !trace.steps.is_empty() {
        let out = map.key(encoded!("steps"));
        out.put_array(trace.steps.len() as u32);
        trace.steps.iter().for_each(|step| write_step(step, out));
    }
    map.end();
}

fn write_step(step: &Item, out: &mut Vec<u8>) {
    let mut map = Map::small(out);
    map.text(encoded!("name"), step.name);
    map.uint(encoded!("depth"), Some(step.depth.into()));
    map.float(encoded!("duration_ms"), step.duration);
    map.text(encoded!("error"), step.error);
    map.text(encoded!("fields"), step.fields);
    map.end();
}

fn bottleneck(Shares { storage, webhook, response }: Shares, latency: f64) -> &'static str {
    let unexplained = latency - storage - webhook - response;
    match storage.max(webhook).max(response) {
        largest if largest < unexplained || largest == 0.0 => "unknown",
        largest if largest == storage => "storage",
        largest if largest == webhook => "webhook",
        _ => "response",
    }
}
