//! Tells etcd's lines from those of other programs with the same logger, by the package that wrote them.

use crate::text::{cut, rcut, until};

/// Whether zap's `folder/file.go:12` is a file of etcd 3.4 to 3.7.
///
/// Many programs have a folder such as `storage`, so in those the file has to be one of etcd's too.
pub fn is_caller(caller: &str) -> bool {
    let Some((path, source)) = rcut(caller, b'/') else { return false };
    let folder = rcut(path, b'/').map_or(path, |(_, last)| last);
    let files: &[&str] = match until(folder, b'@') {
        "etcdserver" | "traceutil" | "v3rpc" | "mvcc" | "rafthttp" | "etcdmain" | "embed" | "etcdhttp"
        | "membership" | "v3alarm" | "v3compactor" | "v2discovery" | "v3discovery" | "v2auth" | "v2http"
        | "v2stats" | "clientv3" | "grpcproxy" | "tcpproxy" | "httpproxy" | "etcdutl" | "zapgrpc" => return true,
        "api" => &["capability"],
        "apply" => &["apply", "backend", "uber_applier"],
        "auth" => &["jwt", "range_perm_cache", "simple_token", "store"],
        "backend" => &["backend", "batch_tx", "verify"],
        "bbolt" => &["db", "tx"],
        "featuregate" => &["feature_gate"],
        "fileutil" => &["fileutil", "purge"],
        "flags" => &["flag", "ignored"],
        "lease" => &["lessor"],
        "netutil" => &["netutil"],
        "osutil" => &["interrupt_unix"],
        "raft" => &["log", "log_unstable", "logger", "node", "raft", "status", "storage"],
        "read" => &["read"],
        "schedule" => &["schedule"],
        "schema" => &["actions", "alarm", "auth_roles", "auth_users", "confstate", "membership", "migration", "schema"],
        "snap" => &["db", "snapshotter"],
        "snapshot" => &["v3_snapshot"],
        "storage" => &["backend", "quota", "util"],
        "transport" => &["listener"],
        "txn" => &["range", "txn", "util"],
        "v3" => {
            &["client", "lease", "maintenance", "retry_interceptor", "watch", "raft", "node", "log", "log_unstable"]
        }
        "verify" => &["verify"],
        "version" => &["downgrade", "monitor"],
        "wal" => &["file_pipeline", "repair", "util", "wal"],
        _ => return false,
    };
    files.contains(&until(source, b'.'))
}

/// Whether capnslog's name for a package is one of etcd's.
pub fn is_package(name: &str) -> bool {
    match cut(name, b'/') {
        Some((top, _)) => matches!(top, "etcdserver" | "mvcc" | "pkg" | "proxy"),
        None => matches!(
            name,
            "alarm"
                | "auth"
                | "compactor"
                | "discovery"
                | "embed"
                | "etcdmain"
                | "etcdserver"
                | "grpcproxy"
                | "lease"
                | "mvcc"
                | "raft"
                | "rafthttp"
                | "snap"
                | "snapshot"
                | "wal"
        ),
    }
}
