//! etcd's errors as its clients see them, its own log in zap's and capnslog's words, and its stand-ins.

rules! {
    "etcd-timeout" => Timeout, Cause, Etcd;
        phrases ["etcdserver: request timed out", "timed out, possibly due to connection lost"]
        matches [
            "etcdserver: request timed out, possibly due to previous leader failure",
            "etcdserver: request timed out, possibly due to connection lost",
        ]
        misses ["etcdserver: request is too large"]
    "etcd-unavailable" => Unavailable, Cause, Etcd;
        phrases ["etcdserver: leader changed", "etcdserver: no leader", "etcdserver: not leader",
            "etcdserver: server stopped", "etcdserver: unhealthy cluster", "etcdserver: not capable",
            "etcd cluster is unavailable", "etcd client connection not yet established"]
        matches ["rpc error: code = Unavailable desc = etcdserver: leader changed", "etcdserver: no leader"]
        misses ["etcdserver: request timed out, possibly due to previous leader failure"]
    "etcd-space" => NoSpace, Cause, Etcd;
        phrases ["database space exceeded", "etcdserver: no space", "alarm NOSPACE raised", "exceeded backend quota"]
        matches ["rpc error: code = ResourceExhausted desc = etcdserver: mvcc: database space exceeded"]
        misses ["database space reclaimed"]
    "etcd-revision" => StaleVersion, Cause, Etcd;
        phrases ["required revision has been compacted", "required revision is a future revision"]
        matches ["etcdserver: mvcc: required revision has been compacted"]
        misses ["etcd: compacted rev (1200), endpoints ([https://127.0.0.1:2379])"]
    "etcd-overloaded" => Throttled, Cause, Etcd;
        phrases ["etcdserver: too many requests"]
        matches ["etcdserver: too many requests"]
        misses ["etcdserver: too many operations in txn request"]
    "etcd-too-large" => Invalid, Cause, Etcd;
        phrases ["etcdserver: request is too large", "etcdserver: too many operations"]
        matches ["etcdserver: request is too large"]
        misses ["etcdserver: too many requests"]
    "etcd-lease" => NotFound, Cause, Etcd;
        phrases ["etcdserver: requested lease not found"]
        matches ["etcdserver: requested lease not found"]
        misses ["etcdserver: lease renewed"]
    "etcd-slow-disk" => SlowDisk, Cause, Etcd;
        phrases ["slow fdatasync", "sync duration of"]
        matches ["slow fdatasync", "sync duration of 2.1s, expected less than 1s"]
        misses ["leader failed to send out heartbeat on time; took too long, leader is overloaded likely from slow disk"]
    "etcd-behind" => Overloaded, Cause, Etcd;
        phrases ["send out heartbeat on time", "server is likely overloaded", "sending buffer is full",
            "receiving buffer is full", "A tick missed to fire", "keepalive response queue is full"]
        matches [
            "failed to send out heartbeat on time (exceeded the 100ms timeout for 1.2s, to 8e9e05c52164694d)",
            "dropped internal Raft message since sending buffer is full (overloaded network)",
        ]
        misses ["apply request took too long", "waiting for ReadIndex response took too long, retrying"]
    "etcd-clock" => ClockSkew, Cause, Etcd;
        phrases ["prober found high clock drift", "clock difference against peer"]
        matches ["the clock difference against peer 8e9e05c52164694d is too high [2.1s > 1s]"]
        misses ["prober detected unhealthy status"]
    "etcd-quorum" => Unavailable, Cause, Etcd;
        phrases ["since quorum is not active", "no leader at term", "false; no leader", "error; no leader",
            "not enough started members", "not enough healthy members", "breaks active quorum",
            "not supported for learner"]
        matches [
            "8e9e05c52164694d stepped down to follower since quorum is not active",
            "8e9e05c52164694d no leader at term 4; dropping index reading msg",
            "serving /health false; no leader",
        ]
        misses ["raft.node: 8e9e05c52164694d lost leader 91bc3c398fb3c146 at term 4", "8e9e05c52164694d became leader at term 5"]
    "etcd-peer" => Unavailable, Wrapper, Etcd;
        phrases ["message send to peer failed", "prober detected unhealthy status", "health check for peer",
            "failed to reach the peer URL", "failed to reach the peerURL", "failed to find local node",
            "serving /health false"]
        matches ["peer 8e9e05c52164694d became inactive (message send to peer failed)"]
        misses ["health check for peer 8e9e05c52164694d could not connect: dial tcp 192.0.2.2:2380: i/o timeout"]
    "etcd-alarm" => NoSpace, Wrapper, Etcd;
        phrases ["alarm raised"]
        matches ["alarm raised"]
        misses ["alarm disarmed"]
    "etcd-corrupt" => Corrupt, Origin, Etcd;
        phrases ["etcdserver: corrupt cluster", "alarm CORRUPT raised", "found different hash values",
            "compaction hash mismatch", "found data inconsistency with peers", "mismatched hashes",
            "corrupted snapshot file", "crc mismatch", "Was the raft log corrupted", "failed to recover v3 backend",
            "recovering backend from snapshot error", "then hashes must match", "found hash mismatch",
            "snap file is corrupt"]
        matches [
            "rpc error: code = DataLoss desc = etcdserver: corrupt cluster",
            "alarm CORRUPT raised by peer 8e9e05c52164694d",
            "tocommit(90) is out of range [lastIndex(0)]. Was the raft log corrupted, truncated, or lost?",
        ]
        misses ["starting initial corruption check", "initial corruption checking passed; no corruption"]
    "etcd-member" => NotFound, Cause, Etcd;
        phrases ["etcdserver: member not found", "failed to find remote peer", "failed to find member",
            "permanently removed from the cluster", "message from removed member",
            "not a member of the etcd cluster"]
        matches ["failed to find member 8e9e05c52164694d in cluster cdf818194e3a8c32"]
        misses ["removed member 8e9e05c52164694d from cluster cdf818194e3a8c32"]
    "etcd-mismatch" => Invalid, Cause, Etcd;
        phrases ["cluster ID mismatch", "has already been bootstrapped"]
        matches ["request sent was ignored by remote peer due to cluster ID mismatch"]
        misses ["set cluster ID cdf818194e3a8c32"]
    "sql-datastore" => Unavailable, Cause, Etcd;
        phrases ["sql: database is closed", "database is locked", "driver: bad connection",
            "no available dqlite leader", "failed to create dqlite connection", "sql: connection is already closed",
            "checkpoint in progress"]
        matches ["rpc error: code = Unknown desc = query (try: 0): sql: database is closed"]
        misses ["database tables and indexes are up to date"]
}
