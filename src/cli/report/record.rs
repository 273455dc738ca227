//! The fields that the report reads, borrowed from the engine's output.

use crate::cli::json::for_each_body;
use klog_filter::msgpack::Token;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields<'a> {
    pub kind: &'a str,

    pub time: &'a str,
    pub latency_ms: Option<f64>,
    pub verb: &'a str,
    pub resource: &'a str,
    pub subresource: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
    pub url: &'a str,
    pub audit_id: &'a str,
    pub client: &'a str,
    pub user_agent: &'a str,
    pub message: &'a str,
    pub error: &'a str,
    pub error_class: &'a str,
    pub dependency: &'a str,
    pub webhook: &'a str,
    pub fail_open: Option<bool>,
    pub continued: bool,
    #[serde(borrow)]
    pub trace: Trace<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Trace<'a> {
    pub kind: &'a str,
    pub bottleneck: &'a str,
    pub storage_ms: f64,
    pub webhook_ms: f64,
    pub response_ms: f64,
    #[serde(borrow)]
    pub steps: Vec<Step<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Step<'a> {
    pub name: &'a str,
    pub depth: u32,

    pub error: &'a str,
}

/// Calls `each` with every record's text, and its fields if it is klog.
pub fn for_each<'a>(events: &'a [u8], mut each: impl FnMut(&'a [u8], Option<Fields<'a>>)) {
    for_each_body(events, |reader| {
        let Token::Map(count) = reader.token()? else { return None };
        let (mut text, mut fields) = (&[][..], None);
        for _ in 0..count {
            let (key, start) = (reader.value()?, reader.rest());
            match (key, reader.value()?) {
                (Token::Str(b"log"), Token::Str(log)) => text = log,
                (Token::Str(b"klog"), _) => fields = rmp_serde::from_slice(reader.since(start)).ok(),
                _ => {}
            }
        }
        each(text, fields);
        Some(())
    });
}
