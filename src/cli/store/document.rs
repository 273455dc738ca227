//! Stored records into events. Every record goes through a pipeline, so that its secrets are removed.
//!
//! A record of this release has all its fields, and they are used as they are. The text of an earlier release's record
//! is parsed again, which gives it the signals and fields that have been added since.

use super::origin;
use super::query::{Purpose, Query};
use super::search::{Document, Group};
use crate::cli::consumer::{Consumer, Log};
use klog_filter::event::Time;
use klog_filter::{Config, Event, Line, Origin, Pipeline, Record, Sink, Source};
use serde_json::{Map, Value};
use std::io;

const FIELDS_KEY: &str = "klog";
/// Where the shipped configurations put the text, and where Vector's sources do.
const TEXT_KEYS: [&str; 3] = ["log", "MESSAGE", "message"];
const TIMESTAMP_KEYS: [&str; 2] = ["@timestamp", "timestamp"];

pub struct Decoder<'a> {
    query: &'a Query,
    config: &'a Config,
    pipeline: Pipeline,
    consumer: &'a mut dyn Consumer,
    /// The log of the last record.
    log: Option<Log>,
}

impl<'a> Decoder<'a> {
    pub fn new(query: &'a Query, config: &'a Config, consumer: &'a mut dyn Consumer) -> Self {
        Self { query, config, pipeline: Pipeline::new(config.clone()), consumer, log: None }
    }

    pub fn add(&mut self, mut document: Document) -> io::Result<()> {
        let origin = origin::of(&document);
        let mut fields = match document.body.remove(FIELDS_KEY) {
            Some(Value::Object(fields)) => fields,
            _ => Map::new(),
        };
        let is_incident = fields.get("kind").is_some_and(|kind| kind == "incident");
        let is_other_cluster = self.query.cluster.as_ref().is_some_and(|cluster| *cluster != origin.cluster);
        if is_other_cluster || is_incident && self.query.purpose != Purpose::Show {
            return Ok(());
        }
        let writer = self.start(origin)?;
        // Fluent Bit moved the severity out of the lines that version 0.2.0 sent to Loki.
        if let Some(level) = document.labels.get("level").filter(|_| fields.contains_key("kind")) {
            fields.entry("severity").or_insert_with(|| level.clone());
        }
        let stored_time = || TIMESTAMP_KEYS.iter().find_map(|key| time(document.body.get(*key)));
        let timestamp = document.timestamp.or_else(stored_time).or(time(fields.get("time")));
        let text = text(&document.body, self.config);
        // A record with neither text nor fields is one that the host has parsed itself.
        let whole =
            (text.is_none() && !fields.contains_key("kind")).then(|| Value::from(document.body.clone()).to_string());
        let text = text.or(whole.as_deref()).unwrap_or_default();

        let seconds = timestamp.map_or_else(|| jiff::Timestamp::now().as_second(), Time::seconds);
        let mut line = Line::new(text.as_bytes(), seconds);
        line.frame.offset = timestamp.map(|_| 0);
        let is_parsed_again = is_outdated(&fields) && can_be_parsed(text, &fields, self.config);
        let mut sink = Completing { consumer: self.consumer, fields: &fields, timestamp };
        let mut batch = self.pipeline.batch(Source::default(), 0, &mut sink);
        if is_parsed_again || !batch.push_stored(&serde_json::to_vec(&fields)?, &line) {
            for part in text.strip_suffix('\n').unwrap_or(text).split('\n') {
                line.text = part.as_bytes();
                batch.push_from(writer.as_bytes(), &line);
            }
        }
        drop(batch);
        self.pipeline.drain(0, &mut sink);
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if self.log.is_some() { self.consumer.flush() } else { Ok(()) }
    }

    /// Tells the consumer if the next record is from another log than the last. Returns that log's name.
    fn start(&mut self, origin: Origin) -> io::Result<String> {
        let names = [&origin.cluster, &origin.node, &origin.component].map(String::as_str);
        let path = names.into_iter().filter(|name| !name.is_empty()).collect::<Vec<_>>().join("/");
        if self.log.as_ref().is_none_or(|log| log.origin != origin) {
            self.flush()?;
            self.pipeline.set_origin(origin.clone());
            self.consumer.start(self.log.insert(Log { path: path.clone(), origin, ..Log::default() }));
        }
        Ok(path)
    }
}

/// The record that stands for a group. It has the form of one that the filter has collapsed.
pub fn collapsed(group: Group, query: &Query) -> Document {
    let mut body = Value::Object(Map::new());
    for (path, value) in group.values {
        // Loki gives every value as text.
        let typed = || serde_json::from_str(value.as_str()?).ok();
        let typed = if matches!(path.as_str(), "klog.status" | "klog.deprecated") { typed() } else { None };
        *path.split('.').fold(&mut body, |map, key| &mut map[key]) = typed.unwrap_or(value);
    }
    // OpenSearch cuts a time to milliseconds, which can move it out of the range that the group was counted in.
    let first = query.since.map_or(group.first, |since| group.first.max(since));
    let fields = &mut body[FIELDS_KEY];
    fields["time"] = first.to_string().into();
    fields["latency_ms"] = group.max_latency_ms.into();
    if group.count > 1 {
        fields["repeats"] = group.count.into();
        fields["last_time"] = group.last.max(first).to_string().into();
    }
    let body = if let Value::Object(body) = body { body } else { Map::new() };
    Document { body, timestamp: None, labels: group.labels }
}

/// Whether the fields may be fewer than this release would give the text. `plan.rs` asks the store the same.
fn is_outdated(fields: &Map<String, Value>) -> bool {
    !((fields.contains_key("cluster") || fields.contains_key("node")) && fields.contains_key("kind"))
}

/// The fields say more than a text that was withheld or dropped, or that is only a part of its entry.
fn can_be_parsed(text: &str, fields: &Map<String, Value>, config: &Config) -> bool {
    let is_part = fields.contains_key("continued") || fields.contains_key("incomplete");
    let first_line = text.lines().next().unwrap_or_default();
    let is_crash = fields.get("kind").is_some_and(|kind| kind == "crash");
    !text.is_empty()
        && (!fields.contains_key("kind") || !is_part && (is_crash || config.starts_entry(first_line.as_bytes())))
}

fn text<'a>(body: &'a Map<String, Value>, config: &Config) -> Option<&'a str> {
    let mut path = config.text_path();
    let named = path.next().and_then(|key| body.get(key)).and_then(|top| path.try_fold(top, |map, key| map.get(key)));
    named.into_iter().chain(TEXT_KEYS.iter().filter_map(|key| body.get(*key))).find_map(Value::as_str)
}

fn time(value: Option<&Value>) -> Option<Time> {
    Some(Time(value?.as_str()?.parse::<jiff::Timestamp>().ok()?.as_microsecond()))
}

/// Gives an event what its record knows and its text alone does not.
struct Completing<'a> {
    consumer: &'a mut dyn Consumer,
    fields: &'a Map<String, Value>,
    timestamp: Option<Time>,
}

impl Sink for Completing<'_> {
    fn event(&mut self, event: &Event, record: &Record) {
        let mut event = event.clone();
        // A line with no time of its own has been given the whole seconds of the timestamp.
        let own_time = event.time.filter(|time| time.0 != record.frame.seconds * 1_000_000);
        event.time = time(self.fields.get("time")).or(own_time).or(self.timestamp);
        event.last_time = time(self.fields.get("last_time"));
        event.repeats = self.fields.get("repeats").and_then(Value::as_u64);
        // The filter took these two from earlier lines.
        for (name, value) in [("member", &mut event.member), ("audit_id", &mut event.audit_id)] {
            if value.is_empty() {
                *value = self.fields.get(name).and_then(Value::as_str).unwrap_or_default();
            }
        }
        self.consumer.event(&event, record);
    }

    fn pass(&mut self, record: &Record) {
        self.consumer.pass(record);
    }
}
