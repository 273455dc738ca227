//! OpenSearch from conda-forge, with the shipped index template.

use crate::answers::{self, Rows};
use crate::support::fluent_bit::FluentBit;
use crate::support::node::Node;
use crate::support::process::{Process, free_port};
use crate::support::*;
use serde_json::{Value, json};
use std::process::Command;

pub fn run(host: Option<FluentBit>) {
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    let mut server =
        Process::start(Command::new(project("tests/opensearch.sh")).arg(port.to_string()).arg(folder.path()), folder);
    server.wait_for("start-up", |_| {
        http::request("GET", port, "/_cluster/health", "").filter(|(status, _)| *status == 200)
    });
    http::json("PUT", port, "/_index_template/klog", &read("plugin-conf/opensearch/index-template.json"));

    let node = Node::new();
    let post = |records: &[Value]| {
        let body: String = records.iter().map(|record| format!("{{\"create\":{{}}}}\n{record}\n")).collect();
        let reply = http::json("POST", port, "/klog-test/_bulk?refresh=true", &body);
        assert_eq!(reply["errors"], false, "{reply}");
    };
    let count = |query: Value| {
        http::request("POST", port, "/klog-*/_refresh", "");
        let (_, reply) = http::request("POST", port, "/klog-*/_count", &json!({"query": query}).to_string()).unwrap();
        json_lines(&reply)[0]["count"].as_u64().unwrap_or(0) as usize
    };
    crate::ship(&node, host, ("opensearch", port), post, || count(json!({"match_all": {}})));

    let records = node.records();
    for recipe in cookbook::recipes() {
        let body = recipe.search.replace("AUDIT_ID", answers::busiest_audit_id(&records));
        answers::check(&recipe.title, rows(&http::json("POST", port, "/klog-*/_search", &body)), &records);
    }
    let unhandled = records.iter().filter(|record| field(record, "kv.logger") == "UnhandledError").count();
    assert_eq!(count(json!({"term": {"klog.kv.logger": "UnhandledError"}})), unhandled);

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
    post(&crate::support::run(&[], &lines.join("\n")));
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
    let row = |bucket: &Value| {
        let key = bucket["key"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(name, _)| *name != "minute")
            .map(|(name, value)| (name.as_str(), value));
        let value = [&bucket["value"]["value"], &bucket["value"]["values"]["99.0"], &bucket["doc_count"]]
            .into_iter()
            .find_map(Value::as_f64);
        (answers::group(key), value.unwrap())
    };
    buckets.iter().map(row).collect()
}
