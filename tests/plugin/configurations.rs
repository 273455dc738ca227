//! Each node configuration in `plugin-conf/`, against a stand-in for its store.

use crate::support::fluent_bit::{FluentBit, in_each, trial};
use crate::support::http::{self, Mock, Received};
use crate::support::node::{Node, can_write_journals};
use crate::support::process::free_port;
use crate::support::*;
use libtest_mimic::Trial;
use serde_json::Value;
use std::collections::BTreeSet;

pub fn trials(hosts: &[FluentBit]) -> Vec<Trial> {
    if !can_write_journals() {
        return vec![trial("configurations".into(), Some("systemd-journal-remote".into()), || unreachable!())];
    }
    let case = |name: &str, plugins: &str, run: fn(&FluentBit)| {
        in_each(hosts, &format!("configuration_{name}"), &format!("tail systemd dummy FLB_HAVE_SQLDB {plugins}"), run)
    };
    [
        case("opensearch", "opensearch", |host| bulk(host, "opensearch")),
        case("elasticsearch", "opensearch", |host| bulk(host, "elasticsearch")),
        case("loki", "loki", loki),
        case("prometheus", "log_to_metrics prometheus_exporter", prometheus),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Ships the node's logs, and checks that every record arrives once, with the credentials.
fn ship(host: &FluentBit, name: &str, reply: &'static str, unpack: fn(&Received) -> Vec<Value>) -> Vec<Received> {
    let (node, store) = (Node::new(), Mock::start(0, reply));
    let want = node.records();
    let is_entry = |record: &Value| record["klog"]["kind"] != "incident";
    let arrived = || store.received().iter().flat_map(unpack).filter(is_entry).collect::<Vec<_>>();
    let mut process = node.ship(host, name, store.port, "a");
    process.wait_for("delivery", |_| (arrived().len() >= want.len()).then_some(()));
    process.terminate();
    let sorted_texts = |records: &[Value]| {
        let mut texts: Vec<_> =
            records.iter().map(|record| record.get("log").unwrap_or(&record["MESSAGE"]).to_string()).collect();
        texts.sort();
        texts
    };
    assert!(!process.stderr().contains("[error]"), "{}", process.stderr());
    assert!(sorted_texts(&arrived()) == sorted_texts(&want));
    assert!(arrived().iter().all(|record| field(record, "node") == "cp-1" && field(record, "component").is_string()));
    assert!(store.received().iter().all(|request| request.authorization.as_deref() == Some("Basic YTph")));
    store.received()
}

fn bulk(host: &FluentBit, name: &str) {
    let documents = |request: &Received| json_lines(&request.body).into_iter().skip(1).step_by(2).collect();
    for action in ship(host, name, r#"{"errors":false,"items":[]}"#, documents)
        .iter()
        .flat_map(|request| json_lines(&request.body))
        .step_by(2)
    {
        let target = &action["create"];
        assert!(
            target["_index"].as_str().unwrap().starts_with("klog-2")
                && target["_id"].is_string()
                && target["_type"].is_null(),
            "{action}"
        );
    }
}

fn streams(request: &Received) -> Vec<Value> {
    json_lines(&request.body)[0]["streams"].as_array().unwrap().clone()
}

fn loki(host: &FluentBit) {
    let lines = |request: &Received| {
        let values = streams(request).into_iter().flat_map(|stream| stream["values"].as_array().unwrap().clone());
        values.flat_map(|value| json_lines(value[1].as_str().unwrap())).collect()
    };
    let streams: Vec<_> = ship(host, "loki", "", lines).iter().flat_map(streams).collect();
    let mut components: BTreeSet<_> =
        streams.iter().map(|stream| stream["stream"]["component"].as_str().unwrap()).collect();
    components.remove("incident");
    assert_eq!(
        components,
        ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd", "k3s.service", "audit"].into()
    );
}

fn prometheus(host: &FluentBit) {
    let (node, port) = (Node::new(), free_port());
    let count = |test: fn(&Value) -> bool| -> u64 {
        let repeats = |record: &Value| field(record, "repeats").as_u64().unwrap_or(1);
        node.records().iter().filter(|record| test(record)).map(repeats).sum()
    };
    let lists =
        count(|r| field(r, "trace.kind") == "request" && field(r, "verb") == "list" && field(r, "resource") == "pods");
    let timeouts = count(|r| {
        field(r, "error_class") == "timeout" && field(r, "dependency") == "etcd" && field(r, "kind") != "audit"
    });
    let want = [
        format!(r#"klog_slow_request_latency_ms_count{{verb="list",resource="pods"}} {lists}"#),
        format!(r#"klog_log_errors_total{{error_class="timeout",dependency="etcd"}} {timeouts}"#),
    ];
    let mut process = node.ship(host, "prometheus", port, "");
    process.wait_for("the metrics", |_| {
        let (_, page) = http::request("GET", port, "/metrics", "")?;
        want.iter().all(|metric| page.lines().any(|line| line == metric)).then_some(())
    });
    process.terminate();
}
