//! etcd's members as they see each other: their connections, their clocks and their leader.

use super::predicates::{failed, has, is_etcd_server, is_fault};
use crate::event::{Event, LogFormat};
use crate::text::hex_run;

/// What etcd's raft said, after the id of the member that it speaks of.
fn raft<'a>(event: &Event<'a>) -> &'a str {
    if event.format != LogFormat::Etcd {
        return "";
    }
    let text = event.message.strip_prefix("raft.node: ").unwrap_or(event.message);
    let length = hex_run(text);
    text[length..].strip_prefix(' ').filter(|_| length > 0).unwrap_or_default()
}

/// Whether raft says that a member has become the leader, or has lost or changed its leader.
pub fn is_leader_change(event: &Event) -> bool {
    let text = raft(event);
    ["became leader at term ", "lost leader ", "changed leader from "].iter().any(|start| text.starts_with(start))
}

signals! {
    "clock-drift" => ClockSkew;
        when |e| e.error_class == "clock_skew";
        matches [
            etcd!("warn", "rafthttp/probing_status.go:82", "prober found high clock drift", r#""clock-drift":"2s""#),
            "2026-05-11 05:40:09.272000 W | rafthttp: the clock difference against peer b70e5d1398ac46f2 is too high [1.38s > 1s]",
        ]
        misses [etcd!("warn", "rafthttp/probing_status.go:68", "prober detected unhealthy status")]

    "peer-unreachable" => EtcdNetwork;
        phrases ["prober detected unhealthy status", "health check for peer", "lost TCP streaming connection",
            "message send to peer failed", "failed to reach the peer URL", "failed to reach the peerURL",
            "failed to get version", "cannot get the version of member", "failed to get cluster response",
            "could not get cluster response from", "cannot fetch cluster info from peer urls", "on stream",
            "failed to publish local member", "publish error"]
        // A member that is stopping cancels its own connections.
        when |e| is_etcd_server(e) && is_fault(e) && !has(e, "server stopped");
        matches [
            etcd!("warn", "rafthttp/probing_status.go:68", "prober detected unhealthy status",
                r#""error":"dial tcp 192.0.2.2:2380: connect: connection refused""#),
            etcd!("warn", "etcdserver/cluster_util.go:158", "failed to get version",
                r#""error":"Get \"https://192.0.2.2:2380/version\": dial tcp 192.0.2.2:2380: i/o timeout""#),
            "2026-05-11 05:40:09.272000 E | rafthttp: failed to dial b70e5d1398ac46f2 on stream Message (dial tcp 192.0.2.2:2380: i/o timeout)",
        ]
        misses [
            etcd!("warn", "rafthttp/stream.go:421", "lost TCP streaming connection with remote peer", r#""error":"context canceled""#),
            etcd!("warn", "rafthttp/probing_status.go:68", "prober detected unhealthy status",
                r#""error":"x509: certificate has expired or is not yet valid""#),
        ]
    // These two are one member's view. The others may well have a quorum without it.
    "stepped-down" => EtcdNetwork;
        phrases ["stepped down to follower since quorum is not active"]
        when is_etcd_server;
        matches [etcd!("warn", "etcdserver/zap_raft.go:85", "cc4a03f3 stepped down to follower since quorum is not active")]
        misses [etcd!("info", "etcdserver/zap_raft.go:77", "cc4a03f3 became follower at term 3")]
    "no-leader" => EtcdNetwork;
        phrases ["etcdserver: no leader"]
        when |e| failed(e, "unavailable", "etcd");
        matches [klog!("E", "watcher.go:335", "watch chan error: etcdserver: no leader")]
        misses [
            klog!("E", "controller.go:1", r#"configmaps "etcdserver: no leader" not found"#),
            // Every election drops a few.
            etcd!("info", "etcdserver/zap_raft.go:77", "cc4a03f3 no leader at term 3; dropping index reading msg"),
        ]

    "new-leader" => EtcdElection;
        phrases ["became leader at term"]
        when |e| raft(e).strip_prefix("became leader at term ").is_some_and(|term| term != "2");
        matches [
            etcd!("info", "etcdserver/zap_raft.go:77", "cc4a03f3 became leader at term 3"),
            "raft2026/05/11 05:40:09 INFO: cc4a03f3 became leader at term 14",
        ]
        // A new cluster's first leader, and a restarted member that learns who leads.
        misses [
            etcd!("info", "etcdserver/zap_raft.go:77", "cc4a03f3 became leader at term 2"),
            etcd!("info", "etcdserver/zap_raft.go:77", "raft.node: b71f7532 elected leader cc4a03f3 at term 3"),
        ]
    "leader-gone" => EtcdElection;
        phrases ["lost leader", "changed leader from"]
        when is_leader_change;
        matches [
            etcd!("info", "etcdserver/zap_raft.go:77", "raft.node: cc4a03f3 lost leader b71f7532 at term 2"),
            etcd!("info", "etcdserver/zap_raft.go:77", "raft.node: b71f7532 changed leader from b71f7532 to cc4a03f3 at term 3"),
        ]
        misses [klog!("E", "server.go:242", r#""Leaderelection lost""#)]
    "leader-changed" => EtcdElection;
        phrases ["etcdserver: leader changed", "previous leader failure"]
        when |e| e.dependency == "etcd" && !e.error_class.is_empty();
        matches [klog!("E", "leaderelection.go:332", "error retrieving resource lock kube-system/a: etcdserver: leader changed")]
        misses [klog!("E", "controller.go:1", r#"configmaps "etcdserver: leader changed" not found"#)]
}
