//! OpenSearch from conda-forge, with the shipped index template.

use crate::answers::{self, Rows};
use crate::store::{self, Store};
use crate::support::fluent_bit::FluentBit;
use crate::support::node::{can_send_api_keys, shipped};
use crate::support::process::{Process, free_port, output};
use crate::support::*;
use crate::{command, fleet, samples};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::process::Command;

const TEMPLATE: &str = "plugin-conf/opensearch/index-template.json";

struct OpenSearch {
    port: u16,
    _server: Process,
}

impl OpenSearch {
    fn start() -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let mut command = Command::new(project("tests/opensearch.sh"));
        let mut server = Process::start(command.arg(port.to_string()).arg(folder.path()), folder);
        server.wait_for("start-up", |_| {
            http::request("GET", port, "/_cluster/health", "").filter(|(status, _)| *status == 200)
        });
        Self { port, _server: server }
    }

    fn put(&self, path: &str, body: &str) {
        http::json("PUT", self.port, path, body);
    }

    fn post_to(&self, index: &str, records: &[Value]) {
        let body: String = records.iter().map(|record| format!("{{\"create\":{{}}}}\n{record}\n")).collect();
        let reply = http::json("POST", self.port, &format!("/{index}/_bulk?refresh=true"), &body);
        assert_eq!(reply["errors"], false, "{reply}");
    }

    fn count(&self, indices: &str, query: &str) -> usize {
        http::request("POST", self.port, "/klog-*/_refresh", "");
        let body = json!({"query": {"query_string": {"query": query}}}).to_string();
        let (_, reply) = http::request("POST", self.port, &format!("/{indices}/_count"), &body).unwrap();
        json_lines(&reply)[0]["count"].as_u64().unwrap_or(0) as usize
    }

    /// Asks every question of the cookbook of `indices`, which hold `records`.
    fn check_cookbook(&self, indices: &str, records: &[Value]) {
        for recipe in cookbook::recipes() {
            let body = recipe.search.replace("AUDIT_ID", answers::busiest_audit_id(records));
            let reply = http::json("POST", self.port, &format!("/{indices}/_search"), &body);
            assert_eq!(reply["_shards"]["failed"], 0, "{}: {}", recipe.title, reply["_shards"]);
            answers::check(&recipe.title, rows(&reply), records);
        }
    }
}

impl Store for OpenSearch {
    fn name(&self) -> &'static str {
        "opensearch"
    }

    fn port(&self) -> u16 {
        self.port
    }

    fn post(&self, records: &[Value]) {
        let stamped = |record: &Value| {
            let mut stamped = record.clone();
            stamped["@timestamp"] = field(record, "time").as_str().or(record["time"].as_str()).into();
            stamped
        };
        self.post_to("klog-posted", &records.iter().map(stamped).collect::<Vec<_>>());
    }

    fn records(&self) -> Vec<Value> {
        http::request("POST", self.port, "/klog-*/_refresh", "");
        let (_, reply) = http::request("POST", self.port, "/klog-*/_search", r#"{"size": 10000}"#).unwrap();
        let reply: Value = reply.parse().unwrap();
        reply["hits"]["hits"].as_array().into_iter().flatten().map(|hit| hit["_source"].clone()).collect()
    }
}

pub fn run(host: Option<FluentBit>) {
    let (store, clusters) = (OpenSearch::start(), fleet::clusters());
    store.put("/_index_template/klog", &read(TEMPLATE));
    store::fill(&store, &clusters, host.as_ref());
    store.post(&samples::incidents());

    let records = store.records();
    store.check_cookbook("klog-*", &records);
    let unhandled = records.iter().filter(|record| field(record, "kv.logger") == "UnhandledError").count();
    assert_eq!(store.count("klog-*", "klog.kv.logger:UnhandledError"), unhandled);
    let settings = http::json("GET", store.port, "/klog-posted/_settings/index.codec?flat_settings", "");
    assert_eq!(settings["klog-posted"]["settings"]["index.codec"], "best_compression");

    command::check_clusters(&store, &clusters);
    command::check_filters(&store, &clusters);
    command::check_released(&store, &clusters);
    upgrade(&store, &records);
    command::check_paging(&store);
    without_the_template(&store, &clusters);
    odd_records(&store);
    if let Some(host) = host {
        refused_items(&store, &host, "elasticsearch/fluent-bit.yaml", 2020);
        if can_send_api_keys(&host) {
            refused_items(&store, &host, "elasticsearch/api-key.yaml", 2021);
        }
    }
}

/// Adds indices that each earlier release began. One gets the new mappings before new records, and one does not.
fn upgrade(store: &OpenSearch, current: &[Value]) {
    let template: Value = serde_json::from_str(&read(TEMPLATE)).unwrap();
    let of_0_2: Vec<_> = current
        .iter()
        .filter(|record| field(record, "cluster") == "1.34" && !store::is_incident(record))
        .cloned()
        .collect();
    let releases = [
        ("1", "tests/fixtures/release/index-template.json", json_lines(&read("tests/fixtures/release/records.jsonl"))),
        ("2", "tests/sinks/index-template-2.json", of_0_2.into_iter().map(samples::as_released).collect()),
    ];
    for (version, old_template, old) in releases {
        let [upgraded, late] = ["upgraded", "late"].map(|name| format!("klog-{version}-{name}"));
        store.put("/_index_template/klog", &read(old_template));
        store.post_to(&upgraded, &old);
        store.post_to(&late, &old);
        store.put("/_index_template/klog", &read(TEMPLATE));
        store.put(&format!("/{upgraded}/_mapping"), &template["template"]["mappings"].to_string());
        store.post_to(&upgraded, current);
        store.post_to(&late, current);

        let path = format!("/klog-posted,{upgraded}/_field_caps?fields=klog.*");
        for (name, types) in http::json("GET", store.port, &path, "")["fields"].as_object().unwrap() {
            assert_eq!(types.as_object().unwrap().len(), 1, "{name} has two types: {types}");
        }
        store.check_cookbook(&format!("{upgraded},{late}"), &[&old, current, &old, current].concat());
        http::json("DELETE", store.port, &format!("/{upgraded},{late}"), "");
    }
}

/// There the fields are text, which the store cannot group by.
fn without_the_template(store: &OpenSearch, clusters: &[fleet::Cluster]) {
    let cluster = clusters.iter().find(|cluster| cluster.name == "client_load").unwrap();
    store.post_to("untemplated", &cluster.parsed());
    let clients = |source: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_klog-filter"));
        output(command.args(["clients", "--json"]).args(source)).parse::<Value>().unwrap()["clients"][0]["requests"]
            .as_u64()
    };
    let got = clients(&["--opensearch", &format!("http://127.0.0.1:{}", store.port), "--index", "untemplated"]);
    assert!(got.is_some() && got == clients(&[cluster.path().to_str().unwrap()]), "{got:?}");
}

fn odd_records(store: &OpenSearch) {
    // What breaks an index without the template: values that change their look, very many keys, and long values.
    let pairs = |n: usize| (0..60).map(|k| format!(" k{n}_{k}=1")).collect::<String>();
    let messages =
        ["a=\"2026-01-01\"".into(), "a=\"never\"".into(), format!("err=\"{0}\" b=\"{0}\"", "µ".repeat(9000))];
    let lines: Vec<_> = messages
        .into_iter()
        .map(|pair| format!(" {pair}"))
        .chain((0..30).map(pairs))
        .map(|pairs| klog('I', &format!("\"m\"{pairs}")))
        .collect();
    store.post_to("klog-odd", &crate::support::run(&[], &lines.join("\n")));
}

/// A batch for two days' indices, one of which answers 429 for a while, as it does when its disk is full.
fn refused_items(store: &OpenSearch, host: &FluentBit, file: &str, year: u16) {
    let (folder, [indices, blocked]) =
        (tempfile::tempdir().unwrap(), ["*", "01.02"].map(|day| format!("klog-{year}.{day}")));
    let block = |is_on: bool| json!({"settings": {"index.blocks.read_only_allow_delete": is_on}}).to_string();
    store.put(&format!("/{blocked}"), &block(true));
    let events = read("tests/fixtures/node-1.34/audit.log");
    let log = folder.path().join("audit.log");
    std::fs::write(&log, [1, 2].map(|day| events.replace("2026-12-25T", &format!("{year}-01-0{day}T"))).concat())
        .unwrap();
    let mut command = shipped(host, file, folder.path(), store.port);
    let mut process = Process::start(command.env("KLOG_AUDIT", log).env("STORE_API_KEY", "aWQ6a2V5"), folder);
    process.wait_for("a refusal", |process| process.stderr().contains("failed to flush chunk").then_some(()));
    assert_eq!(store.count(&indices, "*"), events.lines().count());
    store.put(&format!("/{blocked}/_settings"), &block(false));
    process.wait_for("the end of the retries", |process| process.stderr().contains("succeeded at retry").then_some(()));
    assert_eq!(store.count(&indices, "*"), 2 * events.lines().count());
}

fn rows(reply: &Value) -> Rows {
    let Some(buckets) = reply["aggregations"]["rows"]["buckets"].as_array() else {
        let hit = |hit: &Value| match &hit["_source"] {
            whole if field(whole, "kind").is_string() => (Default::default(), 1.0),
            chosen => (
                answers::group(["verb", "url"].into_iter().map(|name| (name, field(chosen, name)))),
                field(chosen, "latency_ms").as_f64().unwrap(),
            ),
        };
        return reply["hits"]["hits"].as_array().unwrap().iter().map(hit).collect();
    };
    buckets.iter().map(row).collect()
}

fn row(bucket: &Value) -> (BTreeMap<String, String>, f64) {
    let mut fields = match &bucket["key"] {
        Value::Object(key) => key.clone(),
        Value::Array(key) => ["verb", "resource"].map(String::from).into_iter().zip(key.clone()).collect(),
        key => [("fingerprint".into(), key.clone())].into_iter().collect(),
    };
    fields.remove("minute");
    let record = &bucket["record"]["hits"]["hits"][0]["_source"];
    for map in [&record["klog"], field(record, "incident")] {
        fields.extend(map.as_object().cloned().unwrap_or_default());
    }
    let values = [&bucket["value"]["value"], &bucket["value"]["values"]["99.0"], field(record, "incident.revision")];
    let value = values.into_iter().find_map(Value::as_f64).unwrap();
    (answers::group(fields.iter().map(|(name, value)| (name.as_str(), value))), value)
}
