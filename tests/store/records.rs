//! What becomes of stored records, whichever release wrote them.

use crate::stand_in::{StandIn, record, run};
use crate::support::{has, json_lines, klog, read};
use serde_json::{Value, json};

fn shown(records: Vec<Value>, more: &[&str]) -> Vec<Value> {
    let store = StandIn::holding(records);
    json_lines(&run(&[&["show", "--json", "--opensearch", &store.url()], more].concat(), &[]).succeeds())
}

#[test]
fn an_earlier_record_gains_its_origin_and_the_present_fields() {
    let time = "2026-05-11T05:40:09.000001Z";
    let line = klog('E', "etcdserver: mvcc: database space exceeded");
    let fields = json!({"kind": "log", "time": time, "repeats": 7, "last_time": "2026-05-11T05:40:12.000000Z"});
    let pod = json!({"pod_name": "kube-apiserver-cp-2", "container_name": "kube-apiserver"});
    let cases = [
        (json!({"log": line, "klog": fields, "kubernetes": pod}), "cp-2", "kube-apiserver"),
        (json!({"MESSAGE": line, "klog": fields, "_HOSTNAME": "cp-3", "_SYSTEMD_UNIT": "k3s.service"}), "cp-3", "k3s"),
    ];
    for (stored, node, component) in cases {
        let want = json!({"node": node, "component": component, "time": time, "signal": "etcd_space", "repeats": 7});
        has(&shown(vec![stored], &[])[0], want);
    }
}

#[test]
fn last_words_that_an_earlier_release_passed_through_are_an_incident() {
    let pod = json!({"pod_name": "kube-apiserver-cp-2", "container_name": "kube-apiserver"});
    let line = "Error: unknown flag: --insecure-port";
    let store = StandIn::holding(vec![json!({"@timestamp": "2026-05-11T05:40:09.5Z", "log": line, "kubernetes": pod})]);
    let report = run(&["report", "--json", "--opensearch", &store.url()], &[]).succeeds();
    let incident = &serde_json::from_str::<Value>(&report).unwrap()["incidents"][0];
    assert_eq!((&incident["cause"], &incident["nodes"]), (&json!("bad_config"), &json!(["cp-2"])), "{report}");
    assert!(incident["from"].as_str().unwrap().starts_with("2026-05-11T05:40:09.5"), "{report}");
}

#[test]
fn every_record_of_the_first_release_is_shown() {
    let records = json_lines(&read("tests/fixtures/release/records.jsonl"));
    let texts = |records: &[Value]| {
        let mut texts: Vec<_> = records.iter().map(|record| record["log"].to_string()).collect();
        texts.sort();
        texts
    };
    assert_eq!(texts(&shown(records.clone(), &[])), texts(&records));
}

#[test]
fn a_secret_in_the_store_is_not_printed() {
    let message = "cannot reach postgres://kine:Canary01hush@192.0.2.9/kine";
    let fields = json!({"kind": "log", "severity": "error", "time": "2026-05-11T05:40:09.000001Z", "message": message});
    let mut current = record(1);
    current["log"] = klog('E', message).into();
    current["klog"]["message"] = message.into();
    for stored in
        [json!({"log": klog('E', message), "klog": fields}), json!({"klog": fields}), json!({"log": message}), current]
    {
        let out = Value::from(shown(vec![stored], &[])).to_string();
        assert!(out.contains("192.0.2.9") && !out.contains("Canary"), "{out}");
    }
}

/// An index without the template finds `prod-eu` in `prod-eu-2` as well.
#[test]
fn a_record_of_another_cluster_is_left_out() {
    let mut other = record(2);
    other["klog"]["cluster"] = "prod-eu-2".into();
    let records = shown(vec![record(1), other], &["--cluster", "prod-eu"]);
    assert_eq!(records.len(), 1);
    has(&records[0], json!({"message": "entry 1"}));
}

#[test]
fn an_incident_is_shown_and_is_no_evidence() {
    let mut incident = record(1);
    incident["log"] = "etcd's disk was slow.".into();
    incident["klog"]["kind"] = "incident".into();
    incident["klog"]["signal"] = "etcd_disk".into();
    incident["klog"]["incident"] = json!({"id": "a", "revision": 1, "state": "open", "cause": "etcd_disk"});
    has(&shown(vec![incident.clone()], &[])[0], json!({"kind": "incident", "incident.state": "open"}));
    let store = StandIn::holding(vec![incident, record(2)]);
    let report = run(&["report", "--json", "--opensearch", &store.url()], &[]).succeeds();
    assert!(!report.contains("etcd_disk"), "{report}");
}
