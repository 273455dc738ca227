//! The API server's audit log: one JSON event a line, for each stage of a request.
//!
//! Request and response bodies can hold secrets, so they are passed over and never reach a field.

use super::row::Format;
use crate::classify::{Class, Dependency};
use crate::enrich::{Reading, pairs::http_status, shares_of};
use crate::event::{Bottleneck, Kind, LogFormat, Request, Severity, Shares, Time, Trace};
use crate::parse::duration;
use crate::parse::json::{self, Cursor};
use crate::text::{number, split, until};
use memchr::memmem::Finder;
use once_cell::sync::Lazy;

pub const FORMAT: Format = Format { family: LogFormat::Audit, may_start, read };

/// It only matters whether one alone answered.
const MAX_MUTATORS: usize = 4;

fn may_start(line: &[u8]) -> bool {
    static AUDIT_ID: Lazy<Finder> = Lazy::new(|| Finder::new(r#""auditID""#));
    line.starts_with(br#"{"kind":"Event""#) || line.starts_with(b"{") && AUDIT_ID.find(line).is_some()
}

/// What an event says that has no field, or gets one only when all of it has been read.
#[derive(Default)]
struct Details<'a> {
    received: Option<Time>,
    status_message: &'a str,
    failed_open: &'a str,
    /// Milliseconds, from the annotations of a request that took more than half a second.
    storage: f64,
    decoding: f64,
    queue: f64,
    authentication: f64,
    authorization: f64,
    webhooks: f64,
    transform: f64,
    /// Serialising the response includes writing it, so this is the longer of the two.
    write: f64,
    has_latencies: bool,
    /// The part of `webhooks` that mutating ones took, and those that were called. Validating ones are not named.
    mutating: f64,
    mutators: Vec<&'a str>,
}

fn read<'a>(reading: &mut Reading<'a>, line: &'a str) -> Option<()> {
    let mut details = Details::default();
    json::object(line, reading.arena, |key, value| read_member(reading, &mut details, key, value))?;
    let event = &mut reading.event;
    let is_last = match event.stage {
        "ResponseComplete" | "Panic" => true,
        // A request that fails to authenticate has no later stage.
        "ResponseStarted" => event.status == Some(401),
        "RequestReceived" => false,
        _ => return None,
    };
    if event.audit_id.is_empty() || event.url.is_empty() && event.request.verb.is_empty() {
        return None;
    }
    let has_failed = event.stage == "Panic" || event.status >= Some(500);
    event.kind = Kind::Audit;
    reading.needs_text = true;
    event.severity = Some(if has_failed { Severity::Error } else { Severity::Info });
    if let (Some(start), Some(end)) = (details.received, event.time)
        && is_last
        && end >= start
        && event.status != Some(101)
        && !event.request.is_long_running(event.url)
    {
        let latency = (end.0 - start.0) as f64 / 1e3;
        event.latency_ms = Some(latency);
        let trace = details.has_latencies.then(|| Trace { shares: Some(details.shares(latency)), ..Trace::default() });
        event.trace = trace.map(|trace| &*reading.arena.alloc(trace));
    }
    event.time = event.time.or(details.received);
    if has_failed || event.status >= Some(400) {
        classify(reading, &details);
    }
    details.mutators.retain(|name| *name != details.failed_open);
    if let [name] = details.mutators[..] {
        reading.add_clean_pair("mutating_webhook", name);
        if 2.0 * details.mutating > reading.event.latency_ms.unwrap_or(f64::MAX) {
            reading.add_clean_pair("slow_webhook", name);
        }
    }
    if !details.failed_open.is_empty() && reading.event.webhook.is_empty() {
        reading.event.webhook = details.failed_open;
        reading.event.fail_open = Some(true);
    }
    Some(())
}

fn read_member<'a>(
    reading: &mut Reading<'a>,
    details: &mut Details<'a>,
    key: &str,
    value: &mut Cursor<'a>,
) -> Option<()> {
    if value.null() {
        return Some(());
    }
    let event = &mut reading.event;
    match key {
        "kind" => (value.string()? == "Event").then_some(())?,
        "apiVersion" => value.string()?.starts_with("audit.k8s.io/").then_some(())?,
        "auditID" => event.audit_id = value.string()?,
        "stage" => event.stage = value.string()?,
        "requestURI" => event.url = value.string()?,
        "verb" => event.request.verb = value.string()?,
        "userAgent" => event.user_agent = value.string()?,
        "user" => event.user = username(value)?,
        "impersonatedUser" => event.impersonated_user = username(value)?,
        // Forwarding headers come first, and a client can write those. The last address is the connection's own.
        "sourceIPs" => value.array(|address| address.string().map(|address| event.client = address))?,
        "objectRef" => value.object(|key, value| read_object(&mut event.request, key, value))?,
        "responseStatus" => value.object(|key, value| match key {
            "code" => value.raw().map(|code| event.status = number(code.as_bytes()).and_then(http_status)),
            "message" => value.text().map(|message| details.status_message = message),
            _ => value.skip(),
        })?,
        "requestReceivedTimestamp" => {
            details.received = Some(reading.clock.rfc3339(value.string()?.as_bytes())?.time())
        }
        "stageTimestamp" => event.time = Some(reading.clock.rfc3339(value.string()?.as_bytes())?.time()),
        "annotations" => value.object(|key, value| read_annotation(reading, details, key, value))?,
        _ => value.skip()?,
    }
    Some(())
}

fn username<'a>(user: &mut Cursor<'a>) -> Option<&'a str> {
    let mut name = "";
    user.object(|key, value| if key == "username" { value.string().map(|text| name = text) } else { value.skip() })?;
    Some(name)
}

fn read_object<'a>(request: &mut Request<'a>, key: &str, value: &mut Cursor<'a>) -> Option<()> {
    let field = match key {
        "resource" => &mut request.resource,
        "subresource" => &mut request.subresource,
        "apiGroup" => &mut request.api_group,
        "apiVersion" => &mut request.api_version,
        "namespace" => &mut request.namespace,
        "name" => &mut request.name,
        _ => return value.skip(),
    };
    if value.null() { Some(()) } else { value.string().map(|text| *field = text) }
}

fn read_annotation<'a>(
    reading: &mut Reading<'a>,
    details: &mut Details<'a>,
    key: &'a str,
    value: &mut Cursor<'a>,
) -> Option<()> {
    if key.starts_with("failed-open.") {
        return value.text().map(|webhook| details.failed_open = webhook);
    }
    if key.starts_with("mutation.webhook.") && details.mutators.len() < MAX_MUTATORS {
        let name = split(value.text()?, r#""webhook":""#).map(|(_, rest)| until(rest, b'"'));
        details.mutators.extend(name.filter(|name| !details.mutators.contains(name)));
        return Some(());
    }
    match key {
        "k8s.io/deprecated" => return value.text().map(|text| reading.event.deprecated = text == "true"),
        "k8s.io/removed-release" => return value.text().map(|release| reading.event.removed_in = release),
        _ => {}
    }
    let Some(part) = key.strip_prefix("apiserver.latency.k8s.io/") else { return value.skip() };
    let text = value.text()?;
    let spent = duration::millis(text).unwrap_or(0.0).max(0.0);
    details.has_latencies = true;
    match part {
        "etcd" => details.storage = spent,
        "mutating-webhook" => {
            details.mutating = spent;
            details.webhooks += spent;
        }
        "validating-webhook" => details.webhooks += spent,
        "transform-response-object" => details.transform += spent,
        "serialize-response-object" | "response-write" => details.write = details.write.max(spent),
        "total" => {}
        // These have no field of their own.
        _ => {
            match part {
                "decode-response-object" => details.decoding = spent,
                "apf-queue-wait" => details.queue = spent,
                "authentication" => details.authentication = spent,
                "authorization" => details.authorization = spent,
                _ => {}
            }
            reading.add_pair(part, text);
        }
    }
    Some(())
}

impl Details<'_> {
    /// What the annotations leave out, such as a write's time in etcd, stays unexplained.
    fn shares(&self, total: f64) -> Shares {
        let mut left = total;
        let parts = [
            (Bottleneck::Webhook, self.webhooks),
            (Bottleneck::Storage, self.storage),
            (Bottleneck::Response, self.transform + self.write),
            (Bottleneck::Decoding, self.decoding),
            (Bottleneck::Queue, self.queue),
            (Bottleneck::Authentication, self.authentication),
            (Bottleneck::Authorization, self.authorization),
        ];
        let within_total = |(part, spent): (Bottleneck, f64)| {
            let share = ((spent * 1e6).round() / 1e6).min(left);
            left -= share;
            (part, share)
        };
        shares_of(&parts.map(within_total), total)
    }
}

fn classify<'a>(reading: &mut Reading<'a>, details: &Details<'a>) {
    let message = reading.capped(details.status_message);
    reading.error_value(message);
    reading.evidence.is_error = true;
    // A URL in the message is one that the server called, or a client's text.
    reading.evidence.call = None;
    reading.classify();
    let event = &mut reading.event;
    if event.stage == "Panic" {
        // A proxy ends a response in this way when either side has gone.
        let is_abort = message.ends_with("net/http: abort Handler");
        reading.set_verdict(if is_abort { Class::Canceled } else { Class::Panic }.into());
    } else if reading.evidence.dependency == Some(Dependency::Webhook) && message.contains("failed calling webhook") {
        event.fail_open = Some(false);
    }
}
