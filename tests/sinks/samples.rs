//! Records for the cases that the recorded logs do not have.

use crate::fleet::{NODE, yesterday};
use serde_json::{Value, json};

/// A name that breaks any query into which it is pasted.
pub const ODD_NAME: &str = r#"a" OR b} |= `\d*` {{.x}}"#;
/// More than Loki gives series.
pub const CLIENTS: usize = 1300;
/// More than Loki gives lines.
pub const AT_ONE_INSTANT: usize = 5200;

/// An audit event of a list that ended at this millisecond after noon.
fn audit_event(ms: usize, user: &str, annotations: Value) -> String {
    let time = |micros: usize| format!("{}T12:00:{:02}.{:06}Z", yesterday(), micros / 1_000_000, micros % 1_000_000);
    let rest = json!({
        "auditID": format!("id-{ms}"), "stage": "ResponseComplete", "verb": "list", "userAgent": "demo/v1",
        "requestURI": "/apis/batch/v1beta1/cronjobs", "user": {"username": user}, "responseStatus": {"code": 200},
        "objectRef": {"resource": "cronjobs", "apiGroup": "batch", "apiVersion": "v1beta1"}, "annotations": annotations,
        "requestReceivedTimestamp": time(ms * 1000), "stageTimestamp": time(ms * 1000 + 700),
    });
    format!("{{\"kind\":\"Event\",\"apiVersion\":\"audit.k8s.io/v1\",{}\n", &rest.to_string()[1..])
}

pub fn deprecated_requests() -> String {
    let annotations = json!({"k8s.io/deprecated": "true", "k8s.io/removed-release": "1.25"});
    (0..9).map(|n| audit_event(n, ["backup", "dana"][n % 2], annotations.clone())).collect()
}

/// Two requests by each of many clients.
pub fn many_clients() -> String {
    (0..2 * CLIENTS).map(|n| audit_event(n, &format!("{ODD_NAME}{}", n % CLIENTS), json!({}))).collect()
}

/// Different entries with the same time.
pub fn one_instant() -> String {
    (0..AT_ONE_INSTANT).map(|n| format!("E0101 12:00:00.000001       1 demo.go:7] entry {n}\n")).collect()
}

/// The revisions of three incidents. The first has more of them than Loki gives series, the second was withdrawn, and
/// the last word on the third is not the last to be stored.
pub fn incidents() -> Vec<Value> {
    let long = (1..=600).map(|revision| ("long", revision, "open"));
    let others = [("gone", 1, "open"), ("gone", 2, "withdrawn"), ("late", 2, "closed"), ("late", 1, "open")];
    let record = |(number, (id, revision, state)): (usize, (&str, u64, &str))| {
        let sentence = format!("etcd's disk was slow {revision} times.");
        let incident = json!({
            "id": id, "revision": revision, "state": state, "cause": "etcd_disk", "nodes": ["cp-2", "cp-3"],
            "impact": "degraded", "from": format!("{}T12:00:00.000Z", yesterday()), "advice": "Check the disk.",
        });
        let time = format!("{}T12:00:00.{number:06}Z", yesterday());
        let fields = json!({
            "kind": "incident", "time": time, "message": sentence, "cluster": "revised", "node": NODE, "incident": incident,
        });
        json!({"log": sentence, "klog": fields})
    };
    long.chain(others).enumerate().map(record).collect()
}

/// A record as version 0.2.0 stored it: its origin is outside its fields, and it lacks what was added later.
pub fn as_released(mut record: Value) -> Value {
    let mut fields = record["klog"].as_object().cloned().unwrap_or_default();
    let component = fields["component"].as_str().unwrap().to_owned();
    if fields.get("kind").is_some_and(|kind| kind == "audit") {
        record["node"] = NODE.into();
    } else {
        record["kubernetes"] = json!({"pod_name": format!("{component}-{NODE}"), "container_name": component});
    }
    fields.retain(|name, _| {
        !["cluster", "node", "component", "path", "deprecated", "removed_in"].contains(&name.as_str())
    });
    record["klog"] = fields.into();
    record
}
