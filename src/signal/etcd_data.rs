//! Stored data that is damaged or belongs elsewhere, and the databases that stand in for etcd.

use super::predicates::{has, has_any, is_etcd_server, is_fault, is_last_words, is_runtime, pair};
use crate::event::{Event, Kind, LogFormat};

/// Whether etcd wrote the entry, or may have: k3s runs it in its own process. Container runtimes use bbolt too.
fn may_be_etcd(event: &Event) -> bool {
    is_etcd_server(event) || is_last_words(event) && !is_runtime(event)
}

signals! {
    "corrupt" => EtcdData;
        when |e| e.error_class == "corrupt" && e.dependency == "etcd"
            || is_etcd_server(e) && e.message.starts_with("serving /health false") && pair(e, "alarm").contains("CORRUPT");
        matches [
            klog!("E", "leaderelection.go:484", "Failed to update lock: etcdserver: corrupt cluster"),
            etcd!("warn", "etcdserver/apply.go:738", "alarm raised", r#""alarm":"CORRUPT","from":"b71f75320dc06a6c""#),
            etcd!("warn", "etcdserver/corrupt.go:260", "same compact revision then hashes must match"),
            etcd!("warn", "etcdhttp/health.go:190", "serving /health false due to an alarm", r#""alarm":"memberID:1 alarm:CORRUPT ""#),
            etcd!("panic", "etcdserver/zap_raft.go:101",
                "tocommit(90) is out of range [lastIndex(0)]. Was the raft log corrupted, truncated, or lost?"),
        ]
        misses [
            etcd!("info", "etcdserver/corrupt.go:177", "initial corruption checking passed; no corruption"),
            klog!("E", "cpu_manager.go:224", "could not restore state from checkpoint: checkpoint is corrupted"),
        ]
    "damaged-files" => EtcdData;
        phrases [
            // The write-ahead log and the snapshots.
            "cannot be repaired", "crc mismatch", "wal: file not found", "wal: snapshot not found", "wal: snapshot mismatch",
            "wal: slice bounds out of range", "wal: conflicting metadata", "max entry size limit exceeded",
            "snapshot file doesn't exist", "failed to find database snapshot file", "failed to recover v3 backend",
            "recovering backend from snapshot error", "does not match with snapshot", "is older than snapshot index",
            "of the backend is missing", "Was the raft log corrupted", "state.commit",
            // bbolt.
            "failed to get all reachable pages", "invalid page type", "invalid freelist page", "already freed",
            "above high water mark", "Page expected to be", "has unexpected type/flags", "invalid database", "checksum error",
            "file size too small",
            // The keys in it.
            "range cannot find rev", "failed to find revision pair", "unexpected smaller revision",
            "failed to unmarshal mvccpb", "cannot unmarshal event", "cannot use none as id",
        ]
        when |e| may_be_etcd(e) && !matches!(e.error_class, "forbidden" | "disk_failure");
        matches [
            crash!("panic: freepages: failed to get all reachable pages (page 73: out of bounds: 5120)", "go.etcd.io/bbolt.(*DB).freepages"),
            crash!("panic: assertion failed: Page expected to be: 36312, but self identifies as 0", "go.etcd.io/bbolt._assert"),
            etcd!("fatal", "etcdserver/storage.go:96", "failed to read WAL, cannot be repaired", r#""error":"unexpected EOF""#),
            etcd!("panic", "backend/backend.go:189", "failed to open database", r#""error":"invalid database""#),
            "2026-05-11 05:40:09.272000 C | etcdserver: open wal error: wal: file not found",
        ]
        misses [
            etcd!("panic", "backend/backend.go:189", "failed to open database", r#""error":"open /var/lib/etcd/db: permission denied""#),
            crash!("panic: invalid freelist page: 0, page type is unknown<00>\n",
                "go.etcd.io/bbolt.(*freelist).read()\n\t/go/freelist.go:267\ngithub.com/containerd/containerd/services/server.New"),
        ]
    "unreadable-state" => EtcdData;
        phrases ["proto: wrong wireType", "proto: illegal", "unmarshal should never fail", "failed to update; member unknown",
            "error updating attributes of unknown member", "unexpected removal of unknown", "too many learner members"]
        when |e| is_etcd_server(e) && is_last_words(e);
        matches [
            etcd!("fatal", "etcdmain/etcd.go:204", "discovery failed", r#""error":"proto: wrong wireType = 0 for field Data""#),
            // From 3.5 to 3.6, if a learner's promotion was not stored.
            etcd!("fatal", "etcdmain/etcd.go:204", "discovery failed", r#""error":"membership: too many learner members in cluster""#),
        ]
        misses [etcd!("warn", "rafthttp/http.go:129", "failed to unmarshal Raft message", r#""error":"proto: illegal wireType 7""#)]
    "bbolt-crash" => EtcdData;
        when |e| e.kind == Kind::Crash && pair(e, "function").contains("bolt.") && !is_runtime(e)
            && has_any(e, &["fatal error: fault", "SIGBUS", "out of range"]);
        matches [crash!("panic: runtime error: index out of range [3] with length 0", "go.etcd.io/bbolt.(*Cursor).search")]
        misses [crash!("panic: runtime error: index out of range [3] with length 0", "k8s.io/kubernetes/pkg/scheduler.run")]
    "wrong-member" => EtcdData;
        phrases ["has already been bootstrapped", "cluster ID mismatch", "permanently removed from the cluster",
            "data-dir used by this member must be removed", "streaming request ignored", "ignored streaming request",
            "not a member of the etcd cluster", "tombstone file has been detected"]
        when |e| !matches!(e.format, LogFormat::Klog | LogFormat::Audit) || is_last_words(e);
        matches [
            etcd!("fatal", "etcdmain/etcd.go:204", "discovery failed", r#""error":"member 2779c8a54c92a398 has already been bootstrapped""#),
            "2026-05-11 05:40:09.272000 E | rafthttp: request cluster ID mismatch (got 31d7c0aa94e2 want 9f03b6e1d4c8a755)",
            journal!("etcd", "the data-dir used by this member must be removed."),
            logrus!("rke2", "info", "Failed to test data store connection: this server is a not a member of the etcd cluster."),
        ]
        // A member that is being added is unknown to the others for a moment.
        misses [etcd!("warn", "rafthttp/http.go:413", "failed to find remote peer in cluster")]
    "other-version" => EtcdData;
        phrases ["cluster cannot be downgraded", "invalid downgrade; server version", "illegal v2store content",
            "disallowed custom content in v2store", "Failed to validate schema"]
        when may_be_etcd;
        matches [etcd!("fatal", "membership/downgrade.go:71", "invalid downgrade; server version is lower than determined cluster version")]
        // During an upgrade.
        misses [etcd!("warn", "etcdserver/cluster_util.go:171", "leader found higher-versioned member")]

    "database" => Datastore;
        phrases ["Slow SQL", "database is locked", "sql: database is closed", "sql: connection is already closed",
            "driver: bad connection", "database disk image is malformed", "no available dqlite leader",
            "failed to create dqlite connection", "raft_start", "Failed to ping database connection", "building kine",
            "Error 1040", "too many clients already", "the database system is"]
        when |e| is_fault(e) && !is_runtime(e);
        matches [
            klog!("E", "controller.go:159", "failed to update node lease, error: database is locked"),
            logrus!("k3s", "info", "Slow SQL (started: 2026-05-11 05:40:07 +0000 UTC) (total time: 1.33s): SELECT 1"),
            logrus!("microk8s.daemon-k8s-dqlite", "fatal", "Failed to start server: start node: raft_start(): io: load closed segment"),
            logrus!("k3s", "fatal", "starting kubernetes: preparing server: creating storage endpoint: building kine: ",
                "dial tcp 192.0.2.9:3306: connect: connection refused"),
        ]
        misses [klog!("E", "controller.go:1", r#"configmaps "database is locked" not found"#)]
    "database-call" => Datastore;
        phrases ["error while range on", "error in txn", "dial unix", ":3306", ":5432"]
        when |e| matches!(e.error_class, "timeout" | "connection_refused" | "connection_closed" | "unavailable" | "dns")
            && !is_etcd_server(e)
            && if has(e, "dial unix") { has(e, "kine.sock") } else { e.dependency == "etcd" || has(e, "code = Unknown desc = dial tcp") };
        matches [
            logrus!("microk8s.daemon-k8s-dqlite", "error", "error while range on /registry/health : query (try: 0): context deadline exceeded"),
            klog!("E", "status.go:71", "rpc error: code = Unknown desc = dial tcp 192.0.2.9:3306: connect: connection refused"),
            klog!("W", "logging.go:59", "[core] grpc: addrConn.createTransport failed to connect to {}. Err: ",
                "dial unix /var/snap/microk8s/kine.sock:12379: connect: connection refused"),
        ]
        // The caller went away.
        misses [logrus!("microk8s.daemon-k8s-dqlite", "error", "error in txn: query (try: 0): context canceled")]
}
