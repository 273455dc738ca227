//! Audit events, as lines and as records that an input has parsed.

use crate::support::*;
use serde_json::{Value, json};

const AUDIT: &[(&str, &str)] = &[("formats", "audit"), ("redact", "off")];

/// A list of pods that took two seconds, with some members changed.
fn event_with(changes: Value) -> Value {
    let mut event = json!({"kind": "Event", "apiVersion": "audit.k8s.io/v1", "auditID": "a1", "stage": "ResponseComplete",
        "requestURI": "/api/v1/pods", "verb": "list", "user": {"username": "ann"}, "sourceIPs": ["203.0.113.9", "192.0.2.1"],
        "objectRef": {"resource": "pods", "apiVersion": "v1"}, "responseStatus": {"code": 200},
        "requestReceivedTimestamp": "2026-05-11T05:40:07.000000Z", "stageTimestamp": "2026-05-11T05:40:09.000000Z"});
    event.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    event
}

/// The record of an event's line, whose fields are those of the parsed event too.
fn record_of(audit: &Value) -> Value {
    let [record] = run(AUDIT, &audit.to_string()).try_into().unwrap();
    let mut parsed = audit.clone();
    parsed["klog"] = record["klog"].clone();
    assert_eq!(bodies(&Harness::new(AUDIT).finish(&event(audit))), [parsed]);
    record
}

#[test]
fn recorded_events_keep_who_what_and_status() {
    let text = read("tests/fixtures/audit/1.33.4.log");
    let (records, events) = (run(AUDIT, &text), json_lines(&text));
    assert_eq!(records.len(), events.len());
    for (record, event) in records.iter().zip(events) {
        let (object, status) = (&event["objectRef"], &event["responseStatus"]["code"]);
        let want = json!({"kind": "audit", "format": "audit", "audit_id": event["auditID"], "stage": event["stage"],
            "user": event["user"]["username"], "impersonated_user": event["impersonatedUser"]["username"], "verb": event["verb"],
            "resource": object["resource"], "namespace": object["namespace"], "name": object["name"], "status": status});
        has(record, want);
        assert_eq!(field(record, "error_class").is_string(), status.as_u64() >= Some(400), "{record}");
        assert_eq!(record_of(&event)["klog"], record["klog"]);
    }
    assert!(run(&[("formats", "klog")], &text).iter().all(|record| record.get("klog").is_none()));
}

#[test]
fn only_the_end_of_a_request_has_a_latency() {
    let pod = |subresource: &str, query: &str| {
        json!({"verb": "get", "requestURI": format!("/api/v1/namespaces/a/pods/p/{subresource}{query}"),
            "objectRef": {"resource": "pods", "subresource": subresource}})
    };
    let ended = |class: &str| json!({"latency_ms": 2000.0, "error_class": class});
    for (changes, want) in [
        (json!({}), json!({"latency_ms": 2000.0, "severity": "info", "client": "192.0.2.1", "trace": null})),
        (json!({"stage": "Panic", "responseStatus": {"code": 500}}), ended("panic")),
        (json!({"stage": "ResponseStarted", "user": {}, "responseStatus": {"code": 401}}), ended("unauthorized")),
    ] {
        has(&record_of(&event_with(changes)), want);
    }
    let stages = ["RequestReceived", "ResponseStarted"].map(|stage| json!({"stage": stage}));
    let sessions = [pod("exec", ""), pod("attach", ""), pod("portforward", ""), pod("log", ""), pod("proxy", "")];
    for changes in [&stages[..], &sessions, &[json!({"verb": "watch"})]].concat() {
        has(&record_of(&event_with(changes)), json!({"kind": "audit", "latency_ms": null}));
    }
}

#[test]
fn annotations_explain_only_the_time_that_they_name() {
    for (parts, want) in [
        ("etcd=1.5s decode-response-object=100ms", json!({"bottleneck": "storage", "storage_ms": 1500.0})),
        ("etcd=100ms decode-response-object=1.5s", json!({"bottleneck": "decoding", "storage_ms": 100.0})),
        ("apf-queue-wait=1.9s", json!({"bottleneck": "queue"})),
        ("authentication=1.2s authorization=1ms", json!({"bottleneck": "authentication"})),
        ("mutating-webhook=1s validating-webhook=900ms", json!({"bottleneck": "webhook", "webhook_ms": 1900.0})),
        (
            "serialize-response-object=1.2s response-write=1.1s",
            json!({"bottleneck": "response", "response_ms": 1200.0}),
        ),
        ("total=2s etcd=3ms", json!({"bottleneck": "unknown", "storage_ms": 3.0})),
        ("etcd=9s", json!({"bottleneck": "storage", "storage_ms": 2000.0})),
    ] {
        let pairs = parts.split(' ').filter_map(|part| part.split_once('='));
        let annotations: Value = pairs.map(|(key, spent)| (format!("apiserver.latency.k8s.io/{key}"), spent)).collect();
        has(&record_of(&event_with(json!({"annotations": annotations}))), json!({"trace": want}));
    }
}

#[test]
fn webhooks_are_named_by_the_status_and_the_annotations() {
    let message = r#"Internal error occurred: failed calling webhook "v.example.com": context deadline exceeded"#;
    let mutation = json!({"configuration": "c", "webhook": "m.example.com", "mutated": true}).to_string();
    let mutated = |spent: &str| {
        json!({"annotations": {"mutation.webhook.admission.k8s.io/round_0_index_0": mutation,
            "apiserver.latency.k8s.io/mutating-webhook": spent}})
    };
    for (changes, want) in [
        (
            json!({"responseStatus": {"code": 500, "message": message}}),
            json!({"severity": "error", "error_class": "timeout", "webhook": "v.example.com", "fail_open": false}),
        ),
        (
            json!({"annotations": {"failed-open.validating.webhook.admission.k8s.io/round_0_index_0": "v.example.com"}}),
            json!({"error_class": null, "webhook": "v.example.com", "fail_open": true}),
        ),
        (mutated("5ms"), json!({"kv": {"mutating_webhook": "m.example.com"}, "webhook": null})),
        (mutated("1.9s"), json!({"kv": {"mutating_webhook": "m.example.com", "slow_webhook": "m.example.com"}})),
    ] {
        has(&record_of(&event_with(changes)), want);
    }
}

#[test]
fn bodies_reach_no_field() {
    let body =
        json!({"kind": "Secret", "verb": "hunter2", "user": {"username": "hunter2"}, "data": {"key": "hunter2"}});
    let record = record_of(&event_with(json!({"requestObject": body, "responseObject": body})));
    assert_eq!(record["klog"], record_of(&event_with(json!({})))["klog"]);
}

#[test]
fn one_query_finds_a_trace_a_request_log_and_an_audit_event() {
    let lines = [
        klog('I', r#"Trace[1]: "List" url:/api/v1/pods (11-May-2026 05:40:07.000) (total time: 2000ms):"#),
        "Trace[1]: [2s] [2s] END".into(),
        klog('I', r#""HTTP" verb="LIST" URI="/api/v1/pods" latency="2s" resp=200"#),
        event_with(json!({})).to_string(),
    ];
    let want = json!({"verb": "list", "resource": "pods", "latency_ms": 2000.0});
    all_have(&run(&[("formats", "all")], &lines.join("\n")), json!([want, want, want]));
}

#[test]
fn other_events_and_broken_json_pass_through() {
    let good = event_with(json!({})).to_string();
    for line in [
        event_with(json!({"apiVersion": "v1"})).to_string(),
        event_with(json!({"stage": "Other"})).to_string(),
        event_with(json!({"user": 7})).to_string(),
        good[..good.len() - 1].into(),
        good.replacen('{', &format!(r#"{{"requestObject":{}"#, r#"{"a":"#.repeat(10_000)), 1),
    ] {
        assert_eq!(run(AUDIT, &line), [json!({"log": line})]);
    }
}
