//! What the report remembers of each record as the log streams by.

use super::record::Fields;
use jiff::Timestamp;
use serde::Serialize;
use std::collections::BTreeMap;

/// The API server traces a request that takes this long.
pub const SLOW_MS: f64 = 500.0;

/// A slow request. Times are Unix milliseconds.
pub struct Slow {
    pub end: i64,
    pub latency: f64,
    /// Storage, webhooks, response.
    pub shares: [f64; 3],
    /// What failed and how, if it did.
    pub failure: Option<Box<[String; 3]>>,
}

#[derive(Serialize)]
pub struct Request {
    pub time: String,
    pub latency_ms: f64,
    pub operation: String,
    pub object: String,
    pub bottleneck: String,
    pub error_class: String,
    pub error: String,
    pub audit_id: String,
    pub client: String,
    pub user_agent: String,
    pub steps: Vec<Step>,
}

#[derive(Serialize)]
pub struct Step {
    pub name: String,
    pub depth: u32,
    pub start_ms: f64,
    pub end_ms: f64,
    pub error: String,
}

/// The requests as one kind of entry shows them. Kinds are never mixed, so that no request counts twice.
#[derive(Default)]
pub struct Requests {
    /// By verb and resource.
    pub latencies: BTreeMap<(String, String), Vec<f64>>,
    pub slow: Vec<Slow>,
    /// Slowest first.
    pub slowest: Vec<Request>,
}

#[derive(Default)]
pub struct Failures {
    pub entries: u64,
    pub failed_open: u64,
    pub failed_closed: u64,
    pub example: String,
}

#[derive(Default)]
pub struct Tally {
    pub rows: usize,
    pub records: u64,
    pub entries: u64,
    /// The first and the last entry's time.
    pub span: Option<(i64, i64)>,
    pub traces: Requests,
    pub request_logs: Requests,
    /// Entries with a class, by Unix second.
    pub failures_over_time: BTreeMap<i64, u64>,
    /// By class and dependency.
    pub errors: BTreeMap<(String, String), Failures>,
    /// By name and class.
    pub webhooks: BTreeMap<(String, String), Failures>,
}

impl Tally {
    pub fn new(rows: usize) -> Self {
        Self { rows, ..Self::default() }
    }

    pub fn add(&mut self, text: &[u8], fields: Option<Fields>) {
        self.records += 1;
        let Some(fields) = fields.filter(|fields| !fields.continued) else { return };
        self.entries += 1;
        let time = fields.time.parse::<Timestamp>().ok().map(Timestamp::as_millisecond);
        if let Some(time) = time {
            self.span = Some(self.span.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
        }
        if !fields.error_class.is_empty() {
            self.add_failure(&fields, time);
        }
        match fields.kind {
            "trace" if fields.trace.kind == "request" => self.traces.add(text, &fields, time, self.rows),
            "request_log" => self.request_logs.add(text, &fields, time, self.rows),
            _ => {}
        }
    }

    fn add_failure(&mut self, fields: &Fields, time: Option<i64>) {
        if let Some(time) = time {
            *self.failures_over_time.entry(time.div_euclid(1000)).or_default() += 1;
        }
        self.errors.entry((fields.error_class.into(), fields.dependency.into())).or_default().add(fields);
        if fields.dependency == "webhook" && !fields.webhook.is_empty() {
            self.webhooks.entry((fields.webhook.into(), fields.error_class.into())).or_default().add(fields);
        }
    }
}

impl Failures {
    fn add(&mut self, fields: &Fields) {
        self.entries += 1;
        self.failed_open += u64::from(fields.fail_open == Some(true));
        self.failed_closed += u64::from(fields.fail_open == Some(false));
        if self.example.is_empty() {
            self.example = match fields {
                Fields { error: "", kind: "request_log", .. } => format!("{} {}", fields.verb, fields.url),
                Fields { error: "", message, .. } => message.lines().next().unwrap_or_default().into(),
                Fields { error, .. } => error.lines().next().unwrap_or_default().into(),
            };
        }
    }
}

impl Requests {
    fn add(&mut self, text: &[u8], fields: &Fields, time: Option<i64>, rows: usize) {
        let Some(latency) = fields.latency_ms else { return };
        let resource = match (fields.resource, fields.subresource) {
            ("", _) => "(no resource)".into(),
            (resource, "") => resource.into(),
            (resource, subresource) => format!("{resource}/{subresource}"),
        };
        let operation = || format!("{} {resource}", fields.verb).trim().to_owned();
        if let Some(end) = time.filter(|_| latency >= SLOW_MS) {
            let failure = (!fields.error_class.is_empty())
                .then(|| Box::new([operation(), fields.error_class.into(), fields.dependency.into()]));
            let shares = [fields.trace.storage_ms, fields.trace.webhook_ms, fields.trace.response_ms];
            self.slow.push(Slow { end, latency, shares, failure });
        }
        let place = self.slowest.partition_point(|slower| slower.latency_ms >= latency);
        if place < rows {
            self.slowest.insert(place, request(text, fields, latency, operation()));
            self.slowest.truncate(rows);
        }
        self.latencies.entry((fields.verb.into(), resource)).or_default().push(latency);
    }
}

fn request(text: &[u8], fields: &Fields, latency_ms: f64, operation: String) -> Request {
    let spans = klog_filter::step_spans(&String::from_utf8_lossy(text)).unwrap_or_default();
    let steps = fields.trace.steps.iter().zip(spans).map(|(step, (start_ms, end_ms))| Step {
        name: step.name.into(),
        depth: step.depth,
        start_ms,
        end_ms,
        error: step.error.into(),
    });
    let object = match (fields.resource, fields.namespace, fields.name) {
        ("", ..) => fields.url.into(),
        (_, "", name) | (_, name, "") | ("namespaces", _, name) => name.into(),
        (_, namespace, name) => format!("{namespace}/{name}"),
    };
    Request {
        time: fields.time.into(),
        latency_ms,
        operation,
        object,
        bottleneck: fields.trace.bottleneck.into(),
        error_class: fields.error_class.into(),
        error: fields.error.into(),
        audit_id: fields.audit_id.into(),
        client: fields.client.into(),
        user_agent: fields.user_agent.into(),
        steps: steps.collect(),
    }
}
