//! Gives the filter's records the keys and times that a store needs.
//!
//! Fluent Bit's own filters could do some of it, but each decodes and encodes every record. This copies bytes.

use super::options::{HostOptions, Output};
use super::recent::Recent;
use crate::msgpack::{Append, Reader};
use crate::text::is_equal;

/// The seconds of the events that start and end a group of records.
const GROUP_START: u32 = u32::MAX;
const GROUP_END: u32 = u32::MAX - 1;
const EMPTY_MAP: &[u8] = b"\x80";
const NANOS: u64 = 1_000_000_000;

/// Encoded events.
#[derive(Debug, PartialEq)]
pub struct Records {
    pub bytes: Vec<u8>,
    /// Their number without the group's markers, or 0 if they were not counted.
    pub count: usize,
}

pub struct Reshape {
    /// Empty if all are kept.
    keep_keys: Vec<String>,
    target_key: String,
    output: Output,
    /// The event that opens a group with OTLP's resource.
    group_start: Vec<u8>,
    /// `None` unless timestamps are made unique.
    recent: Option<Recent>,
    /// The last hour since 1970 that was written, and its label.
    hour: Option<(u64, String)>,
    /// The pairs of the record that is being written.
    pairs: Vec<u8>,
}

/// What labels and severities are made from. Each is empty if the record lacks it.
#[derive(Default)]
struct Fields<'a> {
    kind: &'a [u8],
    severity: &'a [u8],
    cluster: &'a [u8],
    component: &'a [u8],
    unit: &'a [u8],
}

impl Reshape {
    /// `None` if the options ask for no change.
    pub fn new(options: &HostOptions, engine_options: &[(String, String)]) -> Option<Self> {
        let engine_option = |name: &str| {
            engine_options.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value.trim())
        };
        let is_needed =
            !options.keep_keys.is_empty() || options.output != Output::None || options.has_unique_timestamps;
        is_needed.then(|| Self {
            keep_keys: options.keep_keys.clone(),
            target_key: Some(engine_option("target_key")).filter(|key| !key.is_empty()).unwrap_or("klog").into(),
            output: options.output,
            group_start: group_start(engine_option("cluster"), engine_option("node")),
            recent: options.has_unique_timestamps.then(Recent::default),
            hour: None,
            pairs: Vec::new(),
        })
    }

    /// `None` if the records are to stay as they are: there are none, some are in a group, or some cannot be read.
    pub fn apply(&mut self, records: &[u8]) -> Option<Records> {
        if records.is_empty() {
            return None;
        }
        let mut out = Vec::with_capacity(records.len() + records.len() / 4 + self.group_start.len());
        if self.output == Output::OpenTelemetry {
            out.extend_from_slice(&self.group_start);
        }
        let mut reader = Reader::new(records);
        let mut count = 0;
        while !reader.rest().is_empty() {
            self.write_record(&mut reader, &mut out)?;
            count += 1;
        }
        if self.output == Output::OpenTelemetry {
            out.extend_from_slice(b"\x92\x92");
            out.put_event_time(GROUP_END, 0);
            out.extend_from_slice(&[EMPTY_MAP, EMPTY_MAP].concat());
        }
        Some(Records { bytes: out, count })
    }

    fn write_record(&mut self, reader: &mut Reader, out: &mut Vec<u8>) -> Option<()> {
        (reader.array()? == 2 && reader.array()? == 2).then_some(())?;
        let mut time = read_time(reader)?;
        let before_metadata = reader.rest();
        reader.skip(1)?;
        let metadata = reader.since(before_metadata);
        let (mut count, fields) = self.read_body(reader)?;
        if let Some(recent) = &mut self.recent {
            time += recent.count(time, &self.pairs);
        }

        out.extend_from_slice(b"\x92\x92");
        out.put_event_time((time / NANOS) as u32, (time % NANOS) as u32);
        match severity_number(fields.severity) {
            Some(number) if self.output == Output::OpenTelemetry && Reader::new(metadata).map() == Some(0) => {
                out.extend_from_slice(b"\x81\xa4otlp\x81\xafseverity_number");
                out.put_uint(number);
            }
            _ => out.extend_from_slice(metadata),
        }
        if self.output == Output::Loki {
            count += self.add_loki_keys(time, &fields);
        }
        out.put_map(count);
        out.extend_from_slice(&self.pairs);
        Some(())
    }

    /// Puts the pairs that are kept into `self.pairs`, and returns their number.
    fn read_body<'a>(&mut self, reader: &mut Reader<'a>) -> Option<(u32, Fields<'a>)> {
        let mut count = 0;
        let mut fields = Fields::default();
        self.pairs.clear();
        for _ in 0..reader.map()? {
            let before = reader.rest();
            let key = reader.str()?;
            let is_target = is_equal(key, self.target_key.as_bytes());
            match key {
                _ if self.output == Output::None => reader.skip(1)?,
                _ if is_target => fields.read(reader)?,
                // systemd says with UNIT which unit its own message is about.
                b"UNIT" => fields.unit = read_text(reader)?,
                b"_SYSTEMD_UNIT" if fields.unit.is_empty() => fields.unit = read_text(reader)?,
                _ => reader.skip(1)?,
            }
            if is_target
                || self.keep_keys.is_empty()
                || self.keep_keys.iter().any(|kept| is_equal(kept.as_bytes(), key))
            {
                self.pairs.extend_from_slice(reader.since(before));
                count += 1;
            }
        }
        Some((count, fields))
    }

    /// The `loki` output removes from the line any key that it makes a label of, so these are copies.
    fn add_loki_keys(&mut self, time: u64, fields: &Fields) -> u32 {
        let hours = time / NANOS / 3600;
        self.hour.take_if(|(known, _)| *known != hours);
        let (_, hour) = self.hour.get_or_insert_with(|| {
            let start = jiff::Timestamp::from_second(hours as i64 * 3600).unwrap_or_default();
            (hours, start.strftime("%Y-%m-%dT%H").to_string())
        });
        let component = match fields.kind {
            b"audit" | b"incident" => fields.kind,
            _ if fields.unit.is_empty() => fields.component,
            _ => fields.unit,
        };
        let keys = [
            ("cluster", fields.cluster),
            ("component", component),
            ("hour", hour.as_bytes()),
            ("level", fields.severity),
        ];
        let mut count = 0;
        for (key, value) in keys.into_iter().filter(|(_, value)| !value.is_empty()) {
            self.pairs.put_str(key.as_bytes());
            self.pairs.put_str(value);
            count += 1;
        }
        count
    }
}

impl<'a> Fields<'a> {
    /// Reads the value of the target key.
    fn read(&mut self, reader: &mut Reader<'a>) -> Option<()> {
        let Some(count) = reader.map() else { return reader.skip(1) };
        for _ in 0..count {
            match read_text(reader)? {
                b"kind" => self.kind = read_text(reader)?,
                b"severity" => self.severity = read_text(reader)?,
                b"cluster" => self.cluster = read_text(reader)?,
                b"component" => self.component = read_text(reader)?,
                _ => reader.skip(1)?,
            }
        }
        Some(())
    }
}

/// Reads any value. It gives an empty text unless it is a string.
fn read_text<'a>(reader: &mut Reader<'a>) -> Option<&'a [u8]> {
    reader.str().or_else(|| reader.skip(1).map(|()| &b""[..]))
}

/// Nanoseconds since 1970.
fn read_time(reader: &mut Reader) -> Option<u64> {
    let before = reader.rest();
    let seconds = reader.event_time().filter(|seconds| *seconds < GROUP_END)?;
    let nanos = u32::from_be_bytes(*reader.since(before).last_chunk()?);
    Some(u64::from(seconds) * NANOS + u64::from(nanos))
}

/// OpenTelemetry's numbers for INFO, WARN, ERROR and FATAL.
fn severity_number(severity: &[u8]) -> Option<u64> {
    match severity {
        b"info" => Some(9),
        b"warning" => Some(13),
        b"error" => Some(17),
        b"fatal" => Some(21),
        _ => None,
    }
}

/// The event from which the `opentelemetry` output takes the resource of the records that follow.
fn group_start(cluster: &str, node: &str) -> Vec<u8> {
    let attributes = [("service.name", "klog"), ("k8s.cluster.name", cluster), ("k8s.node.name", node)];
    let attributes: serde_json::Map<_, _> = attributes
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(key, value)| (key.into(), value.into()))
        .collect();
    let metadata = serde_json::json!({"schema": "otlp", "resource_id": 0, "scope_id": 0});
    let body = serde_json::json!({"resource": {"attributes": attributes}, "scope": {}});
    let mut event = b"\x92\x92".to_vec();
    event.put_event_time(GROUP_START, 0);
    event.extend([metadata, body].iter().flat_map(|value| rmp_serde::to_vec(value).unwrap_or_default()));
    event
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ffi::shipping::recent::RECENT_RECORDS;
    use serde_json::{Value, json};

    fn event(seconds: u32, nanos: u32, body: Value) -> Vec<u8> {
        let mut event = b"\x92\x92".to_vec();
        event.put_event_time(seconds, nanos);
        [&event, EMPTY_MAP, &rmp_serde::to_vec(&body).unwrap()].concat()
    }

    fn applied(reshape: &mut Reshape, records: &[u8]) -> Option<Vec<u8>> {
        reshape.apply(records).map(|records| records.bytes)
    }

    fn reshape(options: HostOptions) -> Reshape {
        Reshape::new(&options, &[]).unwrap()
    }

    #[test]
    fn only_a_record_that_came_before_gets_a_later_time() {
        let mut reshape = reshape(HostOptions { has_unique_timestamps: true, ..HostOptions::default() });
        let at = |seconds, nanos, text: &str| event(seconds, nanos, json!({"log": text}));
        let first = [at(5, 999_999_999, "a"), at(5, 999_999_999, "b"), at(5, 1, "a")].concat();
        assert_eq!(applied(&mut reshape, &first), Some(first));
        for nanos in 0..3 {
            assert_eq!(applied(&mut reshape, &at(5, 999_999_999, "a")), Some(at(6, nanos, "a")));
            let others = (0..RECENT_RECORDS as u32 - 1).flat_map(|n| at(10 + nanos, n, "c")).collect::<Vec<_>>();
            assert_eq!(applied(&mut reshape, &others), Some(others));
        }
    }

    #[test]
    fn the_fields_stay_whatever_keys_are_kept() {
        let mut reshape = reshape(HostOptions { keep_keys: vec!["log".into()], ..HostOptions::default() });
        let records = event(1, 2, json!({"_p": "F", "klog": {"kv": {"a": "b"}}, "log": "text", "more": [1, {}]}));
        assert_eq!(
            applied(&mut reshape, &records),
            Some(event(1, 2, json!({"klog": {"kv": {"a": "b"}}, "log": "text"})))
        );
    }

    #[test]
    fn groups_and_torn_records_are_left_as_they_are() {
        let mut reshape = reshape(HostOptions { output: Output::Loki, ..HostOptions::default() });
        let record = event(1, 2, json!({"klog": {"kind": "audit"}, "log": "text"}));
        assert!(applied(&mut reshape, &record).is_some());
        assert!((0..record.len()).all(|end| applied(&mut reshape, &record[..end]).is_none()));
        assert_eq!(applied(&mut reshape, &[group_start("", ""), record].concat()), None);
    }
}
