//! Which records the analysis of incidents needs one by one, as data that a store's query can be written from.
//!
//! Of any other record it takes only that its process logged something in that minute. So those may be counted by the
//! store, and given as one collapsed event for each cluster, node, component and minute.

use super::request::SLOW_MS;
use crate::event::{Event, Kind, LogFormat};

/// A test of one field of a record, by its name under `klog`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Test {
    /// The record has the field.
    Exists(&'static str),
    /// The field is one of these.
    OneOf(&'static str, &'static [&'static str]),
    /// The field is absent, or none of these.
    NotOneOf(&'static str, &'static [&'static str]),
    /// The field is a number, and at least this.
    AtLeast(&'static str, f64),
    /// The field starts with one of these.
    StartsWith(&'static str, &'static [&'static str]),
}

/// How the info entries begin that mark a start or a stop, or give a node's address.
const OPENINGS: &[&str] = &[
    "Version: v",
    "Starting",
    "Kubelet version",
    "Started kubelet",
    "Serving securely on",
    "external host was not specified",
];
const OPENING_FILES: &[&str] = &["server.go", "controllermanager.go", "secure_serving.go", "serve.go", "options.go"];

/// A record is needed if it passes all the tests of any one clause. Fetching more does no harm.
pub const NEEDED: &[&[Test]] = &[
    &[Test::Exists("signal")],
    &[Test::AtLeast("latency_ms", SLOW_MS)],
    &[Test::OneOf("status", &["401", "429"])],
    &[Test::AtLeast("status", 500.0)],
    &[Test::Exists("fingerprint"), Test::NotOneOf("kind", &["audit", "request_log"])],
    &[Test::OneOf("format", &["etcd", "systemd"])],
    &[Test::OneOf("file", OPENING_FILES), Test::StartsWith("message", OPENINGS)],
];

/// Whether the event's record passes [`NEEDED`].
#[inline]
pub fn is_needed(event: &Event) -> bool {
    event.signal.is_some()
        || event.latency_ms >= Some(SLOW_MS)
        || matches!(event.status, Some(401 | 429 | 500..))
        || event.fingerprint.is_some() && !matches!(event.kind, Kind::Audit | Kind::RequestLog)
        || matches!(event.format, LogFormat::Etcd | LogFormat::Systemd)
        || OPENING_FILES.contains(&event.file) && OPENINGS.iter().any(|opening| event.message.starts_with(opening))
}
