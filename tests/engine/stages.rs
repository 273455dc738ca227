//! Collapsing by text, routine audit events, the choice of fields, and deliveries that a host refuses.

use crate::support::*;
use klog_filter::{Host, Source};
use serde_json::{Value, json};

fn error_at(ms: u32, message: &str) -> String {
    format!("E0511 05:40:{:02}.{:03}000       1 a.go:7] {message}", ms / 1000, ms % 1000)
}

fn total(records: &[Value]) -> u64 {
    records.iter().map(|record| field(record, "repeats").as_u64().unwrap_or(1)).sum()
}

#[test]
fn a_count_that_ends_when_an_entry_times_out_leaves_too() {
    let mut harness = Harness::new(&[("collapse_after", "2"), ("hold", "all")]);
    let mut records = harness.call((0..10).map(|ms| error_at(ms, "etcdserver: request timed out")));
    records.extend(harness.call([error_at(10_500, "http: Handler timeout")]));
    records.extend(harness.after(1000));
    assert_eq!((total(&records), harness.engine.next_deadline()), (11, None));
}

#[test]
fn by_text_only_entries_that_differ_in_nothing_but_their_time_collapse() {
    let etcd = |ms: u32, peer: &str| {
        format!(
            r#"{{"level":"warn","ts":"2026-05-11T05:40:00.{ms:03}Z","caller":"rafthttp/peer.go:1","msg":"dropped","peer":"{peer}"}}"#
        )
    };
    let lines = (0..50).flat_map(|ms| {
        [
            error_at(ms, r#"pods "a" not found"#),
            error_at(ms, &format!(r#"pods "b{ms}" not found"#)),
            etcd(ms, "a"),
            etcd(ms, "b"),
        ]
    });
    let records = run(&[("collapse_after", "1"), ("collapse_by", "text")], &lines.collect::<Vec<_>>().join("\n"));
    assert_eq!((records.len(), total(&records)), (50 + 3 * 2, 200));
    all_have(
        &records[53..],
        json!([
            {"message": r#"pods "a" not found"#, "repeats": 49, "last_time": "2026-05-11T05:40:00.049000Z"},
            {"kv.peer": "a", "repeats": 49},
            {"kv.peer": "b", "repeats": 49},
        ]),
    );
}

#[test]
fn a_storm_collapses_among_many_other_entries() {
    let lines = (0..5000).flat_map(|n| [error_at(0, "storm"), error_at(0, &format!("other {n}"))]);
    let records = run(&[("collapse_after", "2"), ("collapse_by", "text")], &lines.collect::<Vec<_>>().join("\n"));
    assert_eq!((records.len(), total(&records)), (5003, 10_000));
}

fn audit(second: u32, user: &str, verb: &str, resource: &str, status: u32) -> String {
    let time = format!("2026-05-11T05:{:02}:{:02}", 40 + second / 60, second % 60);
    let event = json!({"kind": "Event", "auditID": format!("{user}{second}"), "stage": "ResponseComplete", "verb": verb,
        "requestURI": format!("/api/v1/{resource}/n{second}"), "user": {"username": user}, "responseStatus": {"code": status},
        "objectRef": {"resource": resource, "name": format!("n{second}")},
        "requestReceivedTimestamp": format!("{time}.000000Z"), "stageTimestamp": format!("{time}.002000Z")});
    event.to_string()
}

#[test]
fn routine_audit_events_leave_as_one_record_a_minute_and_the_others_whole() {
    let kinds = [
        ("a", "get", "nodes", 200),
        ("b", "get", "nodes", 200),
        ("a", "get", "secrets", 200),
        ("a", "delete", "nodes", 200),
        ("a", "get", "nodes", 500),
    ];
    let lines = (0..120)
        .flat_map(|second| kinds.map(|(user, verb, resource, status)| audit(second, user, verb, resource, status)));
    let text = lines.collect::<Vec<_>>().join("\n");
    let (counts, whole): (Vec<_>, Vec<_>) =
        run(&[("collapse_routine", "on")], &text).into_iter().partition(|record| field(record, "repeats").is_number());
    assert_eq!(whole.len(), 3 * 120);
    let count = |user, minute| json!({"user": user, "repeats": 60, "time": format!("2026-05-11T05:{minute}:00.002000Z"), "last_time": format!("2026-05-11T05:{minute}:59.002000Z")});
    all_have(&counts, json!([count("a", 40), count("b", 40), count("a", 41), count("b", 41)]));
    assert_eq!(run(&[], &text).len(), 5 * 120);
}

#[test]
fn only_the_chosen_fields_and_the_marks_are_written() {
    let options = [("fields", "severity, latency_ms,error_class"), ("collapse_after", "1"), ("keep_original", "off")];
    let failure = error_at(0, "etcdserver: request timed out");
    let lines = [trace(1).join("\n"), failure.clone(), failure.clone(), failure, trace(2)[0].clone()];
    let fields: Vec<_> = run(&options, &lines.join("\n")).into_iter().map(|mut record| record["klog"].take()).collect();
    let want = json!([
        {"severity": "info", "latency_ms": 600.5},
        {"severity": "error", "error_class": "timeout"},
        {"severity": "info", "latency_ms": 600.0, "incomplete": true},
        {"severity": "error", "error_class": "timeout", "repeats": 2, "last_time": "2026-05-11T05:40:00.000000Z"},
    ]);
    assert_eq!(json!(fields), want);
}

#[test]
fn skipped_work_changes_no_chosen_field_and_no_counter() {
    let logs = ["versions", "etcd", "reports"].into_iter().flat_map(fixtures).map(read);
    let lines = chunk(logs.collect::<String>().lines());
    let with = |fields: &str| {
        let mut harness = Harness::new(&[("fields", fields), ("envelope", "auto")]);
        (bodies(&harness.finish(&lines)), harness.engine.stats().clone())
    };
    let (whole, counters) = with("all");
    for name in ["severity", "time", "audit_id", "member", "fingerprint"] {
        let values = |records: &[Value]| Vec::from_iter(records.iter().map(|record| record["klog"][name].clone()));
        let (records, stats) = with(name);
        assert!(values(&records) == values(&whole) && stats == counters, "{name}");
    }
}

#[test]
fn what_a_host_refuses_is_counted_once_and_offered_again_unchanged() {
    let mut harness = Harness::new(&[]);
    harness.call([&trace(1)[0]]);
    let mut offers = Vec::new();
    for is_taken in [false, false, true, true] {
        harness.engine.expire(5000, |_, records| {
            offers.push(records.to_vec());
            is_taken
        });
    }
    assert_eq!(offers, vec![offers[0].clone(); 3]);
    assert_eq!(
        (harness.engine.stats().entries().map(|(.., count)| count).sum::<u64>(), harness.early("timeout")),
        (1, 1)
    );
}

#[test]
fn the_entries_of_a_paused_source_stay_whole() {
    struct Paused;
    impl Host for Paused {
        fn is_ready(&mut self, _: Source) -> bool {
            false
        }
        fn deliver(&mut self, _: Source, _: &[u8]) -> bool {
            panic!("nothing is to be delivered");
        }
    }
    let mut harness = Harness::new(&[]);
    harness.call(&trace(1)[..2]);
    harness.engine.expire_to(5000, &mut Paused);
    harness.engine.drain_to(9000, &mut Paused);
    assert_eq!(harness.engine.next_deadline(), Some(10_000));
    all_have(&harness.call(&trace(1)[2..]), json!([{"latency_ms": 600.5, "incomplete": null}]));
}

#[test]
#[should_panic(expected = "no field is named \"trace.botleneck\"")]
fn a_misspelt_field_fails_a_test() {
    has(&one(&klog('I', "a")), json!({"trace.botleneck": null}));
}
