//! Every record names its cluster, node and component, and has its own time.

use crate::support::*;
use serde_json::{Value, json};

const PLACE: &[(&str, &str)] = &[("cluster", "prod-eu"), ("node", "cp-2")];

fn records(options: &[(&str, &str)], tag: &str, records: &[Value]) -> Vec<Value> {
    let mut harness = Harness::new(options);
    let chunk: Vec<_> = records.iter().flat_map(event).collect();
    bodies(&[harness.process(tag, &chunk), harness.drain()].concat())
}

#[test]
fn entries_other_lines_and_records_without_text_all_get_their_place() {
    let tag = "kube.kube-scheduler-cp-2_kube-system_kube-scheduler-0a1b.log";
    let got = records(PLACE, tag, &[json!({"log": "plain"}), json!({"log": klog('I', "a")}), json!({"other": 1})]);
    let place = json!({"cluster": "prod-eu", "node": "cp-2", "component": "kube-scheduler"});
    all_have(&got, json!([place, place, place]));
    assert_eq!(got[0], json!({"log": "plain", "klog": place}));
    assert_eq!(got[2], json!({"other": 1, "klog": place}));
    assert_eq!(records(PLACE, tag, &got), got);
}

#[test]
fn the_component_comes_from_the_unit_or_the_format() {
    let audit = read("tests/fixtures/node-1.34/audit.log").lines().next().unwrap().to_owned();
    for (tag, record, component) in [
        ("journal", json!({"log": klog('I', "a"), "_SYSTEMD_UNIT": "kubelet.service"}), "kubelet"),
        ("file.kubelet", json!({"log": audit}), "kube-apiserver"),
        ("file.x", json!({"log": "2026-05-11 05:40:09.272000 W | wal: sync duration of 1.2s"}), "etcd"),
        ("file.x", json!({"log": klog('I', "a")}), "other"),
    ] {
        all_have(
            &records(&PLACE[1..], tag, &[record]),
            json!([{"cluster": null, "node": "cp-2", "component": component}]),
        );
    }
}

#[test]
fn without_a_cluster_or_a_node_no_record_gains_a_key() {
    let got = records(
        &[("cluster", ""), ("node", "")],
        "kube.etcd",
        &[json!({"log": "plain"}), json!({"log": klog('I', "a")})],
    );
    all_have(&got, json!([null, {"cluster": null, "node": null, "component": null}]));
}

#[test]
fn a_journals_own_time_gives_the_zone() {
    // The record is of 05:41:00 UTC, and the node is in India.
    let line = "I0511 11:11:00.000001    4000 kubelet.go:1] \"a\"";
    let got =
        records(&[("key", "MESSAGE")], "journal", &[json!({"MESSAGE": line, "_SYSTEMD_UNIT": "kubelet.service"})]);
    all_have(&got, json!([{"time": "2026-05-11T05:41:00.000001Z"}]));
}
