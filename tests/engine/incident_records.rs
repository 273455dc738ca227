//! Incidents as records, on a simulated clock. Each test has a name of its own, since names are shared in a process.

use crate::support::*;
use klog_filter::RestoreError;
use klog_filter::event::Time;
use serde_json::{Value, json};

/// 2026-05-11T05:40:00Z.
const START: i64 = READ_AT as i64 - 60;

fn refusals(seconds: std::ops::Range<u32>) -> Vec<String> {
    seconds.map(|second| webhook_refusal(START + i64::from(second))).collect()
}

fn harness(name: &str) -> Harness {
    Harness::new(&[("incidents", name), ("cluster", "prod-eu"), ("node", "cp-2"), ("fields", "severity")])
}

/// The incident records that the next analysis gives, when the wall clock is this many seconds past the start.
fn incidents_at(harness: &mut Harness, second: i64) -> Vec<Value> {
    harness.engine.pipeline_mut().set_wall_clock(Time((START + second) * 1_000_000));
    harness.after(5000)
}

#[test]
fn an_incident_opens_while_it_goes_on_and_closes_afterwards() {
    let mut harness = harness("opens");
    assert_eq!(harness.call(refusals(0..10)).len(), 10);
    let opened = incidents_at(&mut harness, 10);
    all_have(
        &opened,
        json!([{
            "kind": "incident", "cluster": "prod-eu", "node": "cp-2", "time": "2026-05-11T05:40:10.000000Z",
            "incident.cause": "webhook_failing", "incident.culprit": "policy.example.com",
            "incident.state": "open", "incident.revision": 1, "incident.from": "2026-05-11T05:40:00.000Z",
        }]),
    );
    assert_eq!(&opened[0]["log"], field(&opened[0], "incident.summary"));
    harness.call(refusals(10..15));
    assert!(incidents_at(&mut harness, 15).is_empty());
    let id = field(&opened[0], "incident.id");
    let closed = json!({"incident.id": id, "incident.state": "closed", "incident.revision": 2, "incident.to": "2026-05-11T05:40:14.000Z"});
    all_have(&incidents_at(&mut harness, 60), json!([closed]));
    assert_eq!(harness.engine.next_deadline(), None);
}

#[test]
fn a_backlog_gives_closed_incidents_also_at_the_end_of_the_input() {
    let mut harness = harness("backlog");
    harness.engine.pipeline_mut().set_wall_clock(Time((START + 4 * 86_400) * 1_000_000));
    harness.call(refusals(0..10));
    all_have(&bodies(&harness.drain()), json!([{"incident.state": "closed"}]));
}

#[test]
fn engines_with_one_name_share_their_evidence_and_emit_an_incident_once() {
    let mut engines = [harness("shared"), harness("shared"), harness("apart")];
    engines[0].call(refusals(5..10));
    engines[1].call(refusals(0..5));
    engines[2].call([klog('I', "all is well")]);
    let records: Vec<_> = engines.iter_mut().flat_map(|harness| incidents_at(harness, 10)).collect();
    all_have(
        &records,
        json!([{"incident.from": "2026-05-11T05:40:00.000Z", "incident.to": "2026-05-11T05:40:09.000Z"}]),
    );
}

#[test]
fn a_restart_makes_no_second_incident() {
    let mut first = harness("restart");
    first.call(refusals(0..10));
    let id = field(&incidents_at(&mut first, 10)[0], "incident.id").clone();
    let saved = first.engine.pipeline().save_incidents();
    drop(first);
    let mut second = harness("restart");
    let pipeline = second.engine.pipeline_mut();
    assert_eq!(pipeline.restore_incidents(&saved[..saved.len() - 1]), Err(RestoreError::Malformed));
    assert_eq!(pipeline.restore_incidents(&[2]), Err(RestoreError::Version(2)));
    pipeline.restore_incidents(&saved).unwrap();
    second.call(refusals(12..20));
    let want = json!([{"incident.id": id, "incident.revision": 2, "incident.from": "2026-05-11T05:40:00.000Z", "incident.to": "2026-05-11T05:40:19.000Z"}]);
    all_have(&incidents_at(&mut second, 60), want);
}

/// The fixture must stay readable. A field that was dropped or renamed would be missing when it is saved again.
#[test]
fn saved_incidents_of_version_1_open_whole() {
    let saved = read_hex("tests/fixtures/incidents-1.hex");
    let mut harness = harness("version-1");
    harness.engine.pipeline_mut().restore_incidents(&saved).unwrap();
    // The count of changes is a process's own.
    let content = |saved: &[u8]| {
        let parts = decode(saved).remove(1);
        let mut evidence = parts["evidence"].as_map().unwrap().clone();
        evidence.retain(|(key, _)| key.as_str() != Some("changes"));
        (evidence, parts["tracker"].clone())
    };
    assert!(content(&harness.engine.pipeline().save_incidents()) == content(&saved));
}

#[test]
fn collapsed_entries_are_evidence_and_a_nested_key_gets_the_sentence() {
    let mut harness = Harness::new(&[("incidents", "nested"), ("key", "$a['b']"), ("collapse_after", "1")]);
    let chunk: Vec<_> = refusals(0..9).iter().flat_map(|line| event(&json!({"a": {"b": line}}))).collect();
    let records = bodies(&harness.finish(&chunk));
    all_have(&records, json!([{"repeats": null}, {"incident.to": "2026-05-11T05:40:08.000Z"}, {"repeats": 8}]));
    assert_eq!(&records[1]["a"]["b"], field(&records[1], "message"));
}
