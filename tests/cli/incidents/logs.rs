//! Invented logs of a control plane with three nodes, and what the report says of them.

use crate::*;

pub const API_SERVER: &str = "kube-apiserver";
pub const SCHEDULER: &str = "kube-scheduler";
pub const ETCD: &str = "etcd";
pub const AUDIT: &str = "audit";
/// The ids of the members on cp-1, cp-2 and cp-3, whose addresses are 192.0.2.1 to 192.0.2.3.
pub const IDS: [&str; 4] = ["", "1111aaaa1111aaaa", "2222bbbb2222bbbb", "3333cccc3333cccc"];
/// Each log covers twenty minutes, and the faults begin after five.
pub const T: u64 = 300_000;
const END: u64 = 1_200_000;

pub fn etcd(ms: u64, level: &str, caller: &str, message: &str, rest: &str) -> String {
    format!(r#"{{"level":"{level}","ts":"2026-05-11T{}000Z","caller":"{caller}","msg":"{message}"{rest}}}"#, clock(ms))
        + "\n"
}

pub fn raft(ms: u64, message: &str) -> String {
    etcd(ms, "info", "etcdserver/zap_raft.go:77", message, r#","logger":"raft""#)
}

pub fn etcd_start(ms: u64, node: usize) -> String {
    let own = format!(r#","name":"cp-{node}","initial-advertise-peer-urls":["https://192.0.2.{node}:2380"]"#);
    let added = |peer: usize| {
        let rest =
            format!(r#","added-peer-id":"{}","added-peer-peer-urls":["https://192.0.2.{peer}:2380"]"#, IDS[peer]);
        etcd(ms + 100, "info", "membership/cluster.go:421", "added member", &rest)
    };
    etcd(ms, "info", "embed/etcd.go:323", "starting an etcd server", &own)
        + &raft(ms + 50, &format!("{} switched to configuration voters=(1 2 3)", IDS[node]))
        + &[1, 2, 3].map(added).concat()
        + &etcd(ms + 900, "info", "embed/serve.go:124", "ready to serve client requests", "")
}

pub fn api_start(ms: u64) -> String {
    entry(ms, 'I', "server.go:150", "Version: v1.34.3")
        + &entry(ms + 3000, 'I', "secure_serving.go:211", "Serving securely on [::]:6443")
}

pub fn api_stop(ms: u64) -> String {
    entry(ms, 'I', "controller.go:128", "Shutting down kubernetes service endpoint reconciler")
}

pub fn scheduler_start(ms: u64) -> String {
    entry(ms, 'I', "server.go:175", r#""Starting Kubernetes Scheduler" version="v1.34.3""#)
}

pub fn lease_lost(ms: u64) -> String {
    entry(ms, 'E', "server.go:242", r#""Leaderelection lost""#)
}

/// The scheduler's failure to read its lease from the API server on this node.
pub fn lease_error(ms: u64, node: usize, error: &str) -> String {
    let url =
        format!("https://192.0.2.{node}:6443/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler");
    entry(
        ms,
        'E',
        "leaderelection.go:448",
        &format!(r#"error retrieving resource lock kube-system/kube-scheduler: Get "{url}": {error}"#),
    )
}

pub fn refused(ms: u64, node: usize) -> String {
    lease_error(ms, node, &format!("dial tcp 192.0.2.{node}:6443: connect: connection refused"))
}

/// The API server's failure to connect to the member on its own node.
pub fn no_etcd(ms: u64, error: &str) -> String {
    let text = format!(
        r#"[core] grpc: addrConn.createTransport failed to connect to {{Addr: "127.0.0.1:2379", }}. Err: connection error: desc = "{error}""#
    );
    entry(ms, 'W', "logging.go:55", &text)
}

pub fn failing(ms: u64, webhook: &str, how: &str, error: &str) -> String {
    let call = format!(r#"failed calling webhook "{webhook}": Post "https://a.svc:443/": {error}"#);
    entry(ms, 'W', "dispatcher.go:225", &format!("Failed calling webhook, failing {how} {webhook}: {call}"))
}

/// `count` things, `step` milliseconds apart.
pub fn every(from: u64, step: u64, count: u64, make: impl Fn(u64) -> String) -> String {
    (0..count).map(|n| make(from + n * step)).collect()
}

/// These logs, by node and program, each after its process's first start and before an ordinary last line.
pub fn files(logs: &[(usize, &str, String)]) -> Vec<(String, String)> {
    let file = |(node, program, text): &(usize, &str, String)| {
        let ordinary = |ms| entry(ms, 'I', "demo.go:1", "all is well");
        let (first, last) = match *program {
            ETCD => (etcd_start(1, *node), etcd(END, "info", "mvcc/index.go:214", "compact tree index", "")),
            AUDIT => [1, END].map(|ms| audit(ms, 1, "get", "ada", 200, json!({}))).into(),
            API_SERVER => (api_start(1), every(END, 1, 200, ordinary)),
            _ => (scheduler_start(1), every(END, 1, 200, ordinary)),
        };
        let path = match *program {
            AUDIT => format!("cp-{node}/kubernetes/audit.log"),
            _ => format!("cp-{node}/pods/kube-system_{program}-cp-{node}_a/{program}/0.log"),
        };
        (path, first + text + &last)
    };
    logs.iter().map(file).collect()
}

pub fn write(files: &[(String, String)]) -> tempfile::TempDir {
    folder(&files.iter().map(|(path, text)| (path.as_str(), text)).collect::<Vec<_>>())
}

pub fn report(logs: &[(usize, &str, String)]) -> Value {
    document(on_path(&["report", "--json"], write(&files(logs))))
}

/// The report on text that someone pasted.
pub fn pasted(text: impl AsRef<[u8]>) -> Value {
    document(on_file(&["report", "--json"], text))
}

/// Each cause, with its culprit and its nodes: `etcd_disk cp-2 @cp-2`.
pub fn causes(list: &Value) -> Vec<String> {
    let name = |row: &Value| {
        let names = [&row["cause"], &row["culprit"]].into_iter().filter_map(Value::as_str).map(String::from);
        let nodes = row["nodes"].as_array().into_iter().flatten().map(|node| format!("@{}", node.as_str().unwrap()));
        names.chain(nodes).collect::<Vec<_>>().join(" ")
    };
    list.as_array().unwrap().iter().map(name).collect()
}

pub fn incidents(logs: &[(usize, &str, String)]) -> Vec<String> {
    causes(&report(logs)["incidents"])
}

/// The one incident of a report, which has to be of this cause, culprit and nodes.
#[track_caller]
pub fn only(report: Value, want: &str) -> Value {
    assert_eq!(causes(&report["incidents"]), [want], "{:#}", report["incidents"]);
    report["incidents"][0].clone()
}

#[track_caller]
pub fn assert_has(text: &Value, part: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(part)), "{text}");
}
