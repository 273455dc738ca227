//! Logs whose counts are known, because they are written here. Times are seconds from the start of 11 May 2026.

use serde_json::json;
use std::path::Path;
use tempfile::TempDir;

pub const DAY: i64 = 86_400;
pub const NODES: [&str; 3] = ["cp-1", "cp-2", "cp-3"];
/// In the week, etcd's quota is used up for `OUTAGE_SECONDS` from this time.
pub const OUTAGE: i64 = 3 * DAY + 7 * 3600 + 125;
pub const OUTAGE_SECONDS: i64 = 40;
/// In the week, each node's API server fails to call a webhook this often.
pub const WEBHOOK_SECONDS: usize = 30;

fn timestamp(ms: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(1_778_457_600_000 + ms).unwrap()
}

/// The address of the view from one time to another.
pub fn between(from: i64, to: i64) -> String {
    format!("from={}&to={}", timestamp(from * 1000), timestamp(to * 1000))
}

/// A klog line as the container runtime writes it.
pub fn entry(second: i64, severity: char, source: &str, message: &str) -> String {
    let time = timestamp(second * 1000);
    format!("{time:.9} stderr F {severity}{}.000000       1 {source}] {message}\n", time.strftime("%m%d %H:%M:%S"))
}

/// An audit event of a request that ends at that time.
pub fn audit(second: i64, took_ms: i64, user: &str, status: u16) -> String {
    let event = json!({
        "kind": "Event", "apiVersion": "audit.k8s.io/v1", "level": "Metadata", "auditID": format!("{user}-{second}"),
        "stage": "ResponseComplete", "requestURI": format!("/api/v1/namespaces/shop/configmaps/c{second}"), "verb": "update",
        "user": {"username": user}, "responseStatus": {"code": status},
        "objectRef": {"resource": "configmaps", "namespace": "shop", "name": format!("c{second}"), "apiVersion": "v1"},
        "requestReceivedTimestamp": format!("{:.6}", timestamp(second * 1000 - took_ms)),
        "stageTimestamp": format!("{:.6}", timestamp(second * 1000)),
    });
    format!("{event}\n")
}

/// The trace of a request that ends at that time. Its only step is its first `storage_ms`, in etcd.
pub fn trace(second: i64, took_ms: i64, storage_ms: i64, agent: &str) -> String {
    let clock = |before_ms: i64| timestamp(second * 1000 - before_ms).strftime("%H:%M:%S%.3f");
    let (start, stored) = (clock(took_ms), clock(took_ms - storage_ms));
    let request = format!(r#""Update" url:/api/v1/nodes/n{second},user-agent:{agent},verb:PUT"#);
    let head = format!("Trace[{second}]: {request} (11-May-2026 {start}) (total time: {took_ms}ms):");
    let rest = [
        format!(r#"["GuaranteedUpdate etcd3" key:/minions/n {storage_ms}ms ({start})"#),
        format!(r#" ---"Txn call completed" {storage_ms}ms ({stored})]"#),
        format!("[{took_ms}ms] [{took_ms}ms] END"),
    ];
    let rest = rest.map(|line| format!("{:.9} stderr F Trace[{second}]: {line}\n", timestamp(second * 1000)));
    entry(second, 'I', "trace.go:236", &head) + &rest.concat()
}

pub fn no_space(second: i64) -> String {
    entry(second, 'E', "status.go:71", "apiserver received an error: etcdserver: mvcc: database space exceeded")
}

/// A word for each number. Digits would not change a fingerprint.
pub fn word(number: i64) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'm')).collect()
}

/// Writes a node's API server log where the kubelet does.
pub fn write_api_server(folder: &Path, node: &str, text: &str) {
    let container =
        folder.join(format!("{node}/var/log/pods/kube-system_kube-apiserver-{node}_0a1b2c3d/kube-apiserver"));
    std::fs::create_dir_all(&container).unwrap();
    std::fs::write(container.join("0.log"), text).unwrap();
}

/// Three API servers with a webhook that always fails open. In the outage, each logs one more error a second.
pub fn week() -> TempDir {
    let failure = r#"Failed calling webhook, failing open mesh.example.com: failed calling webhook "mesh.example.com": connection refused"#;
    let chronic = (0..7 * DAY).step_by(WEBHOOK_SECONDS).map(|at| (at, entry(at, 'W', "dispatcher.go:210", failure)));
    let mut lines: Vec<_> = chronic.chain((OUTAGE..OUTAGE + OUTAGE_SECONDS).map(|at| (at, no_space(at)))).collect();
    lines.sort();
    let text: String = lines.into_iter().map(|(_, line)| line).collect();
    let folder = tempfile::tempdir().unwrap();
    NODES.iter().for_each(|node| write_api_server(folder.path(), node, &text));
    folder
}
