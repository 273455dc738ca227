//! `report` and `clients` on a real store: the same evidence among 200,000 routine records, and among ten times as many.
//!
//! It starts OpenSearch, and the Loki that `LOKI` names. `BENCH_RECORDS` and `BENCH_ROUNDS` set the effort.

mod common;
#[path = "../tests/support/http.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod http;
#[path = "../tests/support/process.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod process;

use common::{Runs, setting};
use jiff::{SignedDuration, Timestamp};
use process::{Process, free_port, output};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::time::Instant;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
const BATCH: usize = 5000;
/// The hour of the logs in `examples/node`, over which the routine records are spread too.
const HOUR: [&str; 2] = ["2026-12-25T19:00:00Z", "2026-12-25T20:00:00Z"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    OpenSearch,
    Loki,
}

fn main() {
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let mut opensearch = Command::new(format!("{PROJECT}/tests/opensearch.sh"));
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    opensearch.arg(port.to_string()).arg(folder.path());
    measure(Kind::OpenSearch, Process::start(&mut opensearch, folder), port);

    let Some(binary) = std::env::var_os("LOKI").filter(|path| !path.is_empty()) else {
        return eprintln!("LOKI names no Loki, so it is not measured.");
    };
    let mut loki = Command::new(std::fs::canonicalize(binary).unwrap());
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    loki.arg(format!("-config.file={PROJECT}/tests/sinks/loki.yaml")).current_dir(folder.path());
    loki.arg(format!("-server.http-listen-port={port}")).arg(format!("-server.grpc-listen-port={}", free_port()));
    // Only the limits on writing are raised.
    loki.args(["-validation.reject-old-samples=false", "-distributor.ingestion-rate-limit-mb=1000"]);
    loki.args(["-distributor.ingestion-burst-size-mb=1000", "-ingester.per-stream-rate-limit=1GB"]);
    loki.arg("-ingester.per-stream-rate-limit-burst=1GB");
    measure(Kind::Loki, Process::start(&mut loki, folder), port);
}

fn measure(kind: Kind, mut server: Process, port: u16) {
    let (records, rounds) = (setting("BENCH_RECORDS", 200_000), setting("BENCH_ROUNDS", 3));
    let health = if kind == Kind::Loki { "/ready" } else { "/_cluster/health" };
    server.wait_for("start-up", |_| http::request("GET", port, health, "").filter(|(status, _)| *status == 200));
    if kind == Kind::OpenSearch {
        let template =
            std::fs::read_to_string(format!("{PROJECT}/plugin-conf/opensearch/index-template.json")).unwrap();
        http::json("PUT", port, "/_index_template/klog", &template);
    }
    fill(kind, port, "klog-small", &mut evidence().into_iter().chain(routine(records)));
    fill(kind, port, "klog-more", &mut routine(9 * records));

    let cases = [("report", 1), ("report", 10), ("clients", 1), ("clients", 10), ("show", 1)];
    let mut results = vec![(Runs::default(), Vec::new()); cases.len()];
    for _ in 0..rounds {
        for ((name, size), (runs, seconds)) in cases.iter().zip(&mut results) {
            let start = Instant::now();
            runs.add(name, command(kind, port, name, *size > 1).stdout(Stdio::null()).spawn().unwrap());
            seconds.push(start.elapsed().as_secs_f64());
        }
    }
    let incidents = |is_large| {
        let report: Value = output(&mut command(kind, port, "report", is_large)).parse().unwrap();
        report["incidents"].as_array().unwrap().iter().map(|incident| incident["cause"].clone()).collect::<Vec<_>>()
    };
    let found = incidents(false);
    assert!(!found.is_empty() && found == incidents(true), "the routine records changed the incidents");

    let title = if kind == Kind::Loki { "Loki" } else { "OpenSearch" };
    println!("\n{title}, {rounds} interleaved rounds: median (least to most). `show` fetches every record.");
    println!("  {:<18}{:>8}{}", "", "wall s", Runs::headings());
    for ((name, size), (runs, seconds)) in cases.iter().zip(&results) {
        let mut seconds = seconds.clone();
        seconds.sort_by(f64::total_cmp);
        println!("  {name:<8}{:>10}{:>8.2}{}", size * records, seconds[rounds / 2], runs.columns(&results[0].0));
    }
}

fn command(kind: Kind, port: u16, name: &str, is_large: bool) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_klog-filter"));
    command.args([name, "--json", "--since", HOUR[0], "--until", HOUR[1]]);
    let url = format!("http://127.0.0.1:{port}");
    match (kind, is_large) {
        (Kind::OpenSearch, _) => {
            command.args(["--opensearch", &url, "--index", if is_large { "klog-*" } else { "klog-small" }])
        }
        (Kind::Loki, true) => command.args(["--loki", &url, "--selector", r#"{job=~"klog-.*"}"#]),
        (Kind::Loki, false) => command.args(["--loki", &url, "--selector", r#"{job="klog-small"}"#]),
    };
    command
}

struct Record {
    time: Timestamp,
    node: String,
    json: String,
}

fn evidence() -> Vec<Record> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_klog-filter"));
    let parsed = output(command.args(["parse", "--cluster", "bench"]).arg(format!("{PROJECT}/examples/node")));
    let record = |line: &str| {
        let mut record: Value = line.parse().unwrap();
        let time = record["klog"]["time"].as_str().or(record["time"].as_str()).unwrap().parse::<Timestamp>().unwrap();
        record["@timestamp"] = time.to_string().into();
        Record { time, node: record["klog"]["node"].as_str().unwrap_or_default().into(), json: record.to_string() }
    };
    parsed.lines().map(record).collect()
}

/// Fast, successful requests by 20 clients to three nodes. They have no text, which makes them quick to store.
fn routine(count: usize) -> impl Iterator<Item = Record> {
    let start: Timestamp = HOUR[0].parse().unwrap();
    let operations = [("update", "leases"), ("get", "nodes"), ("get", "configmaps"), ("list", "pods")];
    (0..count).map(move |n| {
        let time = start + SignedDuration::from_micros((3_600_000_000 / count * n) as i64);
        let (verb, resource) = operations[n / 60 % operations.len()];
        let node = format!("cp-{}", 1 + n % 3);
        let json = format!(
            concat!(
                r#"{{"klog":{{"kind":"audit","time":"{:.6}","cluster":"bench","node":"{}","stage":"ResponseComplete","#,
                r#""latency_ms":{}.5,"verb":"{}","resource":"{}","user":"client-{}"}}}}"#
            ),
            time,
            node,
            n % 17,
            verb,
            resource,
            n / 3 % 20
        );
        Record { time, node, json }
    })
}

/// `name` is the index, or the label `job`.
fn fill(kind: Kind, port: u16, name: &str, records: &mut dyn Iterator<Item = Record>) {
    while let batch @ [_, ..] = &records.take(BATCH).collect::<Vec<_>>()[..] {
        if kind == Kind::OpenSearch {
            let body: String = batch.iter().flat_map(|record| ["{\"create\":{}}\n", &record.json, "\n"]).collect();
            assert_eq!(http::json("POST", port, &format!("/{name}/_bulk?filter_path=errors"), &body)["errors"], false);
            continue;
        }
        let mut by_node = BTreeMap::<_, Vec<_>>::new();
        for record in batch {
            by_node
                .entry(&record.node)
                .or_default()
                .push([record.time.as_nanosecond().to_string(), record.json.clone()]);
        }
        let stream =
            |(node, values)| json!({"stream": {"job": name, "cluster": "bench", "node": node}, "values": values});
        let body = json!({"streams": by_node.into_iter().map(stream).collect::<Vec<_>>()}).to_string();
        let (status, reply) = http::request("POST", port, "/loki/api/v1/push", &body).unwrap();
        assert_eq!(status, 204, "{reply}");
    }
    if kind == Kind::OpenSearch {
        // Otherwise later rounds would be answered from the cache.
        http::json("PUT", port, &format!("/{name}/_settings"), r#"{"index.requests.cache.enable": false}"#);
        http::json("POST", port, &format!("/{name}/_refresh"), "");
    }
}
