//! The Loki that `LOKI` names.

use crate::store::{self, Store};
use crate::support::fluent_bit::FluentBit;
use crate::support::process::{Process, free_port};
use crate::support::{cookbook, field, http, project};
use crate::{answers, command, dashboard, fleet, logql, samples};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::process::Command;

struct Loki {
    port: u16,
    _server: Process,
}

impl Loki {
    fn start(binary: &str) -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let mut command = Command::new(std::fs::canonicalize(binary).unwrap());
        command.arg("-config.file").arg(project("tests/sinks/loki.yaml")).current_dir(folder.path());
        command
            .arg(format!("-server.http-listen-port={port}"))
            .arg(format!("-server.grpc-listen-port={}", free_port()));
        let mut server = Process::start(&mut command, folder);
        server.wait_for("start-up", |_| http::request("GET", port, "/ready", "").filter(|(status, _)| *status == 200));
        Self { port, _server: server }
    }
}

impl Store for Loki {
    fn name(&self) -> &'static str {
        "loki"
    }

    fn port(&self) -> u16 {
        self.port
    }

    fn post(&self, records: &[Value]) {
        for batch in records.chunks(1000) {
            let mut streams = BTreeMap::<_, Vec<_>>::new();
            for record in batch {
                let time = field(record, "time").as_str().or(record["time"].as_str()).unwrap();
                let kind = field(record, "kind").as_str().filter(|kind| ["audit", "incident"].contains(kind));
                let labels = json!({
                    "job": "klog", "cluster": field(record, "cluster").as_str().unwrap_or_default(), "node": fleet::NODE,
                    "component": kind.or(field(record, "component").as_str()).unwrap_or_default(), "hour": time[..13],
                });
                let nanos = time.parse::<jiff::Timestamp>().unwrap().as_nanosecond().to_string();
                streams.entry(labels.to_string()).or_default().push(json!([nanos, record.to_string()]));
            }
            let stream =
                |(labels, values): (String, _)| json!({"stream": labels.parse::<Value>().unwrap(), "values": values});
            let body = json!({"streams": streams.into_iter().map(stream).collect::<Vec<_>>()}).to_string();
            let (status, reply) = http::request("POST", self.port, "/loki/api/v1/push", &body).unwrap();
            assert_eq!(status, 204, "{reply}");
        }
    }

    fn records(&self) -> Vec<Value> {
        let streams = logql::results(self.port, r#"{job="klog"}"#, true);
        let lines = streams.iter().flat_map(|stream| stream["values"].as_array().unwrap());
        let records: Vec<_> = lines.map(|line| line[1].as_str().unwrap().parse().unwrap()).collect();
        assert!(records.len() < 5000, "the records do not fit in one reply");
        records
    }
}

pub fn run(binary: &str, host: Option<FluentBit>) {
    let (loki, clusters) = (Loki::start(binary), fleet::clusters());
    store::fill(&loki, &clusters, host.as_ref());
    loki.post(&samples::incidents());

    let records = loki.records();
    for recipe in cookbook::recipes() {
        let query = recipe.logql.replace("AUDIT_ID", answers::busiest_audit_id(&records));
        answers::check(&recipe.title, logql::rows(loki.port, &query), &records);
    }
    if host.is_some() {
        let traces = records.iter().filter(|record| field(record, "kind") == "trace").count();
        let at_level_info = r#"{job="klog"} | detected_level="info" | json | klog_kind="trace""#;
        assert_eq!(logql::rows(loki.port, at_level_info).len(), traces);
    }
    dashboard::check_panels(loki.port, &records);
    dashboard::check_runbook(loki.port);

    command::check_clusters(&loki, &clusters);
    command::check_filters(&loki, &clusters);
    command::check_released(&loki, &clusters);
    command::check_paging(&loki);
}
