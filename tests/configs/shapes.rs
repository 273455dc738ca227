//! The keys, labels and attributes that each store gets.

use crate::cases::Cases;
use crate::logs::*;
use crate::store::{Store, Trouble, entries_in, lines_of};
use crate::support::fluent_bit::FluentBit;
use crate::support::node::{Node, can_write_journals, write_journal};
use crate::support::*;
use serde_json::{Value, json};

pub fn add(cases: &mut Cases) {
    for store in ["opensearch", "loki", "opentelemetry"] {
        let name = format!("{store}_records_name_their_cluster_node_and_component");
        match can_write_journals() {
            true => cases.add(&name, store, &[], move |host| identity(host, store)),
            false => cases.add_not_run(&name, "systemd-journal-remote"),
        }
        cases.add(&format!("{store}_gets_incidents_compressed"), store, &[], move |host| incidents(host, store));
    }
    cases.add("opentelemetry_gets_fields_and_severities", "opentelemetry", &[], fields_and_severities);
}

fn identity(host: &FluentBit, name: &str) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    let mut command = logs.command(host, &format!("{name}/fluent-bit.yaml"), &store);
    let time = "2026-05-11T05:40:09Z".parse().unwrap();
    logs.write_at(time, &["no entry".into(), klog('W', "api")]);
    logs.start_container("etcd");
    logs.write_at(
        time,
        &[r#"{"level":"info","ts":"2026-05-11T05:40:09.000Z","caller":"etcdmain/etcd.go:73","msg":"db"}"#.into()],
    );
    logs.write_file("audit.log", &audit_events(0..1));
    logs.write_file("kubelet.log", &[klog('E', "file")]);
    write_journal(&logs.path("journal"), time, &[("kubelet.service", &klog('I', "unit"))]);
    let mut process = start(&mut command);
    store.wait_for(6, &mut process);
    process.terminate();

    let unit_keys = &["MESSAGE", "_PID", "_SYSTEMD_UNIT"][..];
    // Words of the text, the component, Loki's label for it, and the keys beside `klog`.
    let wanted = [
        ("] api", "kube-apiserver", "kube-apiserver", &["log"][..]),
        ("no entry", "kube-apiserver", "kube-apiserver", &["log"]),
        (r#""db""#, "etcd", "etcd", &["log"]),
        ("id-0", "kube-apiserver", "audit", &["log"]),
        ("] file", "kubelet", "kubelet", &["log"]),
        ("] unit", "kubelet", "kubelet.service", unit_keys),
    ];
    let records = &store.contents().records;
    assert_eq!(records.len(), wanted.len(), "{records:#?}");
    for (words, component, label, keys) in wanted {
        let record = records.iter().find(|record| lines_of(std::slice::from_ref(record))[0].contains(words)).unwrap();
        has(record, json!({"cluster": "prod-eu", "node": "cp-1", "component": component}));
        let is_own = |key: &&String| !["klog", "@timestamp", "loki", "otlp"].contains(&key.as_str());
        // The decoder puts OTLP's body under `log`.
        let mut keys: Vec<_> =
            keys.iter().map(|key| if name == "opentelemetry" && *key == "MESSAGE" { "log" } else { key }).collect();
        keys.sort();
        assert_eq!(Vec::from_iter(record.as_object().unwrap().keys().filter(is_own)), keys, "{record}");
        match name {
            "loki" => check_labels(record, label),
            "opentelemetry" => assert_eq!(
                record["otlp"]["resource"],
                json!({"service.name": "klog", "k8s.cluster.name": "prod-eu", "k8s.node.name": "cp-1"})
            ),
            _ => {}
        }
    }
}

fn check_labels(record: &Value, component: &str) {
    let time = jiff::Timestamp::from_nanosecond(record["loki"]["time"].as_u64().unwrap().into()).unwrap();
    let hour = &time.to_string()[..13];
    let labels = json!({"job": "klog", "cluster": "prod-eu", "node": "cp-1", "component": component, "hour": hour});
    assert_eq!(record["loki"]["labels"], labels);
    assert_eq!(&record["loki"]["metadata"]["level"], field(record, "severity"), "{record}");
    assert_eq!(field(record, "severity").is_string(), record["log"] != "no entry", "{record}");
}

fn incidents(host: &FluentBit, name: &str) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    let line = |n: usize| {
        format!(
            "E0511 05:40:{n:02}.000001       1 status.go:71] apiserver received an error that is not an metav1.Status: rpctypes.EtcdError{{code:0x8, desc:\"etcdserver: mvcc: database space exceeded\"}}: etcdserver: mvcc: database space exceeded"
        )
    };
    logs.write_at("2026-05-11T05:40:00Z".parse().unwrap(), &Vec::from_iter((0..15).map(line)));
    let mut process =
        start(logs.command(host, &format!("{name}/fluent-bit.yaml"), &store).env("STORE_COMPRESS", "gzip"));
    let incident = process.wait_for("an incident", |_| store.contents().incidents.first().cloned());
    has(&incident, json!({"cluster": "prod-eu", "node": "cp-1", "incident.cause": "etcd_space"}));
    assert!(name != "loki" || incident["loki"]["labels"]["component"] == "incident", "{incident}");
    logs.finish(&store, process);
    assert!(store.contents().headers.iter().all(|headers| headers["content-encoding"] == "gzip"));
}

fn fields_and_severities(host: &FluentBit) {
    let (node, store) = (Node::new(), Store::start(Trouble::None));
    let mut want = node.records();
    let mut process = node.ship(host, "opentelemetry", store.port, "");
    store.wait_for(entries_in(&want), &mut process);
    process.terminate();
    let mut got = store.contents().records.clone();
    assert!(lines_of(&got) == lines_of(&want));

    let numbers = json!({"": 0, "info": 9, "warning": 13, "error": 17, "fatal": 21});
    for record in &got {
        let severity = field(record, "severity").as_str().unwrap_or_default();
        assert_eq!(record["otlp"]["severity"], json!([severity, numbers[severity]]), "{record}");
        assert_eq!(record["otlp"]["resource"], json!({"service.name": "klog", "k8s.node.name": "cp-1"}));
        assert!(record["otlp"]["time"].as_u64() > Some(0), "{record}");
    }
    for severity in ["info", "warning", "error", "fatal"] {
        assert!(got.iter().any(|record| field(record, "severity") == severity), "no record is {severity}");
    }
    for records in [&mut got, &mut want] {
        records.sort_by_cached_key(|record| (record["log"].to_string(), record["klog"].to_string()));
    }
    got.iter().zip(&want).for_each(|(got, want)| assert_eq!(got["klog"], want["klog"]));
}
