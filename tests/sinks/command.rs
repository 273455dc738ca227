//! `report`, `show` and `clients` give from a store what they give from the files.

use crate::fleet::{Cluster, yesterday};
use crate::samples::{self, AT_ONE_INSTANT, CLIENTS, ODD_NAME};
use crate::store::{Store, entries};
use crate::support::json_lines;
use crate::support::process::output;
use serde_json::{Value, json};
use std::process::Command;

const INCIDENT_KEYS: [&str; 8] =
    ["cause", "culprit", "nodes", "from", "to", "impact", "slow_requests", "failed_requests"];

fn run(arguments: &[&str]) -> String {
    output(Command::new(env!("CARGO_BIN_EXE_klog-filter")).args(arguments).arg("--json"))
}

/// Loki takes a while to find that the 30 days before the logs are empty, so there is always a `--since`.
fn of_store(store: &dyn Store, arguments: &[&str]) -> String {
    let source = [format!("--{}", store.name()), format!("http://127.0.0.1:{}", store.port())];
    let day = yesterday().to_string();
    let since = ["--since", &day];
    let since = if arguments.contains(&"--since") { &[][..] } else { &since };
    run(&[arguments, since, &[&source[0], &source[1]]].concat())
}

/// The output from the store, and from the files.
fn both(store: &dyn Store, cluster: &Cluster, arguments: &[&str]) -> [String; 2] {
    let files = cluster.path().to_str().unwrap();
    [of_store(store, &[arguments, &["--cluster", &cluster.name]].concat()), run(&[arguments, &[files]].concat())]
}

/// Some keys of each row of a list in the output, sorted.
fn rows(output: &str, list: &str, keys: &[&str]) -> Vec<String> {
    let output: Value = serde_json::from_str(output).unwrap();
    let row = |row: &Value| json!(keys.iter().map(|key| &row[key]).collect::<Vec<_>>()).to_string();
    let mut rows: Vec<_> = output[list].as_array().unwrap().iter().map(row).collect();
    rows.sort();
    rows
}

fn client_rows(output: &str) -> [Vec<String>; 2] {
    let deprecated = ["user", "requests", "api_group", "api_version", "resource", "removed_in"];
    [rows(output, "clients", &["user", "user_agent", "requests"]), rows(output, "deprecated", &deprecated)]
}

/// The store holds these clusters, and no other evidence.
pub fn check_clusters(store: &dyn Store, clusters: &[Cluster]) {
    let mut all = Vec::new();
    for cluster in clusters {
        let reports = both(store, cluster, &["report"]);
        let [got, want] = reports.each_ref().map(|report| rows(report, "incidents", &INCIDENT_KEYS));
        assert_eq!(got, want, "{}", cluster.name);
        all.extend(want);
        let [got, want] =
            reports.map(|report| serde_json::from_str::<Value>(&report).unwrap()["entries"].as_u64().unwrap());
        assert_eq!(got, want, "the entries of {}", cluster.name);
    }
    // The excerpts are from the same minutes, so mixing them would change their incidents.
    all.sort();
    assert!(all.len() >= 8, "{all:#?}");
    assert_eq!(rows(&of_store(store, &["report"]), "incidents", &INCIDENT_KEYS), all);
}

pub fn check_filters(store: &dyn Store, clusters: &[Cluster]) {
    let cluster = clusters.iter().find(|cluster| cluster.name == "1.34").unwrap();
    let mut times: Vec<_> =
        cluster.parsed().iter().filter_map(|record| record["klog"]["time"].as_str().map(String::from)).collect();
    times.sort();
    let (since, until) = (&times[times.len() / 4], &times[times.len() * 3 / 4]);
    let filters = [
        &[][..],
        &["--since", since, "--until", until],
        &["--where", "verb=list"],
        &["--where", "latency_ms>=100"],
        &["--where", "user!~system:", "--where", "kind=audit"],
        &["--node", "cp-1"],
    ];
    for filter in filters {
        let [got, want] = both(store, cluster, &[&["show"], filter].concat()).map(|shown| entries(&json_lines(&shown)));
        assert!(got == want && got > 0, "{filter:?}: {got}, not {want}");
        let [got, want] =
            both(store, cluster, &[&["clients", "--top", "999"], filter].concat()).map(|rows| client_rows(&rows));
        assert!(got == want && !got[0].is_empty(), "{filter:?}: {got:#?}, not {want:#?}");
    }
}

/// Adds more lines at one timestamp, and more clients, than fit in a reply.
pub fn check_paging(store: &dyn Store) {
    let logs = vec![("kube-apiserver".into(), samples::one_instant()), ("audit".into(), samples::many_clients())];
    store.post(&Cluster::new(ODD_NAME, logs).parsed());
    let shown = json_lines(&of_store(store, &["show", "--cluster", ODD_NAME, "--where", "severity=error"]));
    let texts: std::collections::BTreeSet<_> = shown.iter().map(|record| record["log"].to_string()).collect();
    assert_eq!([shown.len(), texts.len()], [AT_ONE_INSTANT; 2]);

    let clients =
        of_store(store, &["clients", "--cluster", ODD_NAME, "--top", "9999", "--since", &yesterday().to_string()]);
    let mut want: Vec<_> = (0..CLIENTS).map(|n| json!([format!("{ODD_NAME}{n}"), 2]).to_string()).collect();
    want.sort();
    assert_eq!(rows(&clients, "clients", &["user", "requests"]), want);
}

/// Adds records as version 0.2.0 stored them. They are the only ones without a cluster.
pub fn check_released(store: &dyn Store, clusters: &[Cluster]) {
    let named = |name: &str| clusters.iter().find(|cluster| cluster.name == name).unwrap();
    let (fault, deprecated) = (named("etcd_disk"), named("deprecated"));
    let records = [fault, deprecated].into_iter().flat_map(Cluster::parsed).map(samples::as_released);
    store.post(&records.collect::<Vec<_>>());
    let without_cluster = |output: String, list: &str| {
        let mut output: Value = serde_json::from_str(&output).unwrap();
        output[list].as_array_mut().unwrap().retain(|row| row["cluster"].as_str().unwrap_or_default().is_empty());
        output.to_string()
    };
    let got = rows(&without_cluster(of_store(store, &["report"]), "incidents"), "incidents", &INCIDENT_KEYS);
    assert_eq!(got, rows(&run(&["report", fault.path().to_str().unwrap()]), "incidents", &INCIDENT_KEYS));
    let clients =
        without_cluster(of_store(store, &["clients", "--where", "resource=cronjobs", "--top", "9999"]), "deprecated");
    assert_eq!(client_rows(&clients)[1], client_rows(&run(&["clients", deprecated.path().to_str().unwrap()]))[1]);
}
