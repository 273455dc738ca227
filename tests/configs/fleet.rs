//! What a fleet needs of every record: its own time, no secret, and no more volume than its information.

use crate::cases::Cases;
use crate::logs::*;
use crate::secrets;
use crate::store::{Store, Trouble, entries_in, repeats};
use crate::support::fluent_bit::FluentBit;
use crate::support::node::{can_write_journals, cri, write_journal};
use crate::support::*;
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub fn add(cases: &mut Cases) {
    cases.add("a_backlog_is_stored_under_its_own_time", "opensearch", &[], backlog);
    cases.add("a_storm_is_collapsed_and_loses_no_word_and_no_count", "opensearch", &[], storm);
    cases.add("routine_audit_events_become_exact_counts", "opensearch", &[], |host| routine(host, "on"));
    cases.add("routine_audit_events_are_kept_by_default", "opensearch", &[], |host| routine(host, ""));
    cases.add("no_secret_reaches_the_store", "opensearch", &[], secrets_by_each_way);
    cases.add("no_planted_secret_reaches_the_store", "opensearch", &[], planted_secrets);
    if can_write_journals() {
        cases.add("a_journal_needs_no_zone", "opensearch", &[], journal_zone);
    } else {
        cases.add_not_run("a_journal_needs_no_zone", "systemd-journal-remote");
    }
}

fn time_of(value: &Value) -> jiff::Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

/// The node is two hours east of UTC, which the kubelet's file does not say.
fn backlog(host: &FluentBit) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    logs.write_file("kubelet.log", &trace(1));
    logs.write_file("audit.log", &audit_events(0..1));
    logs.finish(&store, start(logs.command(host, OPENSEARCH, &store).env("TZ", "EET-2")));
    for record in &store.contents().records {
        let want =
            if field(record, "kind") == "audit" { "2026-05-11T05:40:01Z" } else { "2026-05-11T03:40:09.000001Z" };
        assert_eq!([time_of(&record["@timestamp"]), time_of(field(record, "time"))], [time_of(&json!(want)); 2]);
    }
}

fn journal_zone(host: &FluentBit) {
    let (logs, store) = (Logs::new(), Store::start(Trouble::None));
    let mut command = logs.command(host, OPENSEARCH, &store);
    write_journal(
        &logs.path("journal"),
        time_of(&json!("2026-05-11T00:10:09Z")),
        &[("kubelet.service", &klog('I', "a"))],
    );
    all_have(&store.wait_for(1, &mut start(&mut command)), json!([{"time": "2026-05-11T00:10:09.000001Z"}]));
}

fn storm(host: &FluentBit) {
    let (logs, store) = (Logs::new(), Store::start(Trouble::None));
    // The rare lines have the frequent one's fingerprint.
    let text = |n: usize| format!("lookup of shard {} failed", if n % 100 == 7 { n } else { 0 });
    let line = |n: usize| format!("E0511 05:40:{:02}.{:03}000       1 demo.go:7] {}\n", n / 1000, n % 1000, text(n));
    append(&logs.container, &cri(time_of(&json!("2026-05-11T05:40:00Z")), &(0..20_000).map(line).collect::<String>()));
    let mut process = logs.ship(host, OPENSEARCH, &store);
    store.wait_for(20_000, &mut process);
    process.terminate();

    let records = &store.contents().records;
    let mut want = BTreeMap::new();
    (0..20_000).for_each(|n| *want.entry(text(n)).or_insert(0) += 1);
    assert_eq!(count_by(records, |record| field(record, "message").as_str().unwrap().into()), want);
    assert!(records.len() < 400, "{} records", records.len());
}

fn count_by(records: &[Value], key: impl Fn(&Value) -> String) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    records.iter().for_each(|record| *counts.entry(key(record)).or_default() += repeats(record));
    counts
}

fn routine(host: &FluentBit, setting: &str) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    // A write, a slow read, a refusal and a read of a secret are not routine.
    let request = |n: usize| match n % 100 {
        1 => (("patch", "pods"), 200, 12),
        2 => (("get", "pods"), 200, 900),
        3 => (("get", "configmaps"), 403, 1),
        4 => (("get", "secrets"), 200, 3),
        _ => (("get", ["pods", "configmaps"][n % 2]), 200, 3),
    };
    let user = |n: usize| format!("operator-{}", n % 7);
    let event = |n: usize| audit_event(n, &user(n), request(n).0, request(n).1, request(n).2);
    logs.write_file("audit.log", &Vec::from_iter((0..3000).map(event)));
    let mut process = start(logs.command(host, OPENSEARCH, &store).env("KLOG_COLLAPSE_ROUTINE", setting));
    // The counts would wait for the end of their minute. A stop ends it.
    let has_last = || store.contents().records.iter().any(|record| field(record, "audit_id") == "id-2904");
    process.wait_for("the last event that is not routine", |_| has_last().then_some(()));
    process.terminate();

    let records = &store.contents().records;
    let mut want = BTreeMap::new();
    for n in 0..3000 {
        let ((verb, resource), status, _) = request(n);
        *want.entry(json!([user(n), verb, resource, status]).to_string()).or_insert(0) += 1;
    }
    let key =
        |record: &Value| json!(["user", "verb", "resource", "status"].map(|name| field(record, name))).to_string();
    assert_eq!(count_by(records, key), want);
    for n in (0..3000).filter(|n| (1..=4).contains(&(n % 100))) {
        assert!(records.iter().any(|record| record["log"] == event(n) && repeats(record) == 1), "{}", event(n));
    }
    assert_eq!(entries_in(records), 3000);
    assert!(if setting == "on" { records.len() < 200 } else { records.len() == 3000 }, "{} records", records.len());
}

/// Each way in: the audit log, a container's two streams with split lines, and a plain file.
fn secrets_by_each_way(host: &FluentBit) {
    let (logs, store) = (Logs::new(), Store::start(Trouble::None));
    let with_body = |n: usize, padding: usize| {
        let body = json!({"kind": "Secret", "data": {"a": "x".repeat(padding), "password": "hunter2"}});
        let event = audit_event(n, "dana", ("create", "secrets"), 201, 3);
        event.replace(
            r#","requestReceivedTimestamp""#,
            &format!(r#","requestObject":{body},"requestReceivedTimestamp""#),
        )
    };
    let exec = audit_event(3, "dana", ("create", "pods"), 101, 3).replacen(
        "item-3",
        "web/exec?command=login&command=hunter2",
        1,
    );
    append(&logs.path("audit.log"), &[with_body(1, 0), with_body(2, 1 << 20), exec, String::new()].join("\n"));
    let address = klog('E', "cannot reach postgres://kine:hunter2@db.example:5432/kine");
    append(&logs.path("kubelet.log"), &format!("no entry, and postgres://kine:hunter2@db.example/kine\n{address}\n"));
    let by_stdout = with_body(4, 40_000);
    let parts: Vec<_> = by_stdout.as_bytes().chunks(16_384).map(|part| str::from_utf8(part).unwrap()).collect();
    for (n, part) in parts.iter().enumerate() {
        let tag = if n + 1 == parts.len() { 'F' } else { 'P' };
        append(&logs.container, &format!("2026-05-11T05:40:09.00000000{n}Z stdout {tag} {part}\n"));
    }
    let mut process = logs.ship(host, OPENSEARCH, &store);
    store.wait_for(6, &mut process);
    process.terminate();

    let records = &store.contents().records;
    let stored = json!(records).to_string();
    assert!(!stored.contains("hunter2"), "{stored:.4000}");
    for kept in ["id-1", "id-2", "id-3", "id-4", "db.example:5432", "no entry, and"] {
        let record = records.iter().find(|record| record["log"].as_str().unwrap().contains(kept));
        assert_eq!(field(record.unwrap_or_else(|| panic!("{kept} is gone")), "redacted"), true, "{kept}");
    }
}

fn planted_secrets(host: &FluentBit) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    let cases = secrets::planted();
    for (n, case) in cases.iter().enumerate() {
        logs.write(&[numbered(n..n + 1), case.lines.clone()].concat());
    }
    logs.write(&[klog('I', "the end")]);
    let mut process = logs.ship(host, OPENSEARCH, &store);
    let has_end = || store.contents().records.iter().any(|record| field(record, "message") == "the end");
    process.wait_for("delivery", |_| has_end().then_some(()));
    process.terminate();

    let contents = store.contents();
    assert_eq!(secrets::leak(json!([contents.records, contents.incidents]).to_string().as_bytes()), None);
    let text = texts(&contents.records).join("\n");
    for case in &cases {
        case.kept.iter().for_each(|words| assert!(text.contains(words), "{}: {words} is gone", case.name));
    }
}
