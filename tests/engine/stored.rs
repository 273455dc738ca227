//! A record gives back its event.

use crate::support::*;
use bumpalo::Bump;
use klog_filter::{Config, Event, Line, Pipeline, Source};
use serde_json::{Value, json};

fn round_trip(fields: &Value) -> Option<Value> {
    Event::from_stored(fields, &Bump::new()).map(|event| json!(event))
}

#[test]
fn every_record_of_the_fixtures_gives_back_its_event() {
    let logs = ["versions", "shapes", "reports", "etcd", "audit", "incidents"].into_iter().flat_map(fixtures);
    let options = [("envelope", "auto"), ("collapse_after", "1"), ("max_entry_bytes", "4K")];
    let records: Vec<_> = logs.flat_map(|path| run(&options, &read(path))).collect();
    let entries: Vec<_> = records.iter().filter(|record| field(record, "kind").is_string()).collect();
    assert!(entries.len() > 500);
    entries.iter().for_each(|record| assert_eq!(round_trip(&record["klog"]).as_ref(), Some(&record["klog"])));
}

#[test]
fn the_records_of_the_first_release_open_whole() {
    for record in json_lines(&read("tests/fixtures/release/records.jsonl")) {
        assert_eq!(round_trip(&record["klog"]).as_ref(), record.get("klog"));
    }
}

#[test]
fn what_is_unknown_is_ignored_and_labels_are_no_entry() {
    let later = json!({"kind": "log", "message": "a", "signal": "sunspots", "status": "teapot", "new": 1});
    assert_eq!(round_trip(&later), Some(json!({"kind": "log", "message": "a"})));
    assert_eq!(
        [json!({"node": "cp-1", "redacted": true}), json!("text")].map(|fields| round_trip(&fields)),
        [None, None]
    );
}

#[test]
fn a_stored_record_keeps_its_own_place_and_is_counted() {
    let mut pipeline = Pipeline::new(Config::from_pairs([]).unwrap());
    let fields =
        json!({"kind": "log", "severity": "error", "error_class": "timeout", "node": "cp-3", "component": "etcd"});
    let mut events = Vec::new();
    let mut sink = |event: &Event| events.push(json!(event));
    let mut batch = pipeline.batch(Source::default(), 0, &mut sink);
    assert!(batch.push_stored(fields.to_string().as_bytes(), &Line::new(b"", 0)));
    assert!(!batch.push_stored(br#"{"node":"cp-3"}"#, &Line::new(b"", 0)));
    drop(batch);
    assert_eq!(events, [fields]);
    assert!(pipeline.stats().entries().any(|series| series == ("error", "timeout", 1)));
}
