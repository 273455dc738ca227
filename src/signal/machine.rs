//! What a node runs out of, and the failures of its kubelet and container runtime.

use super::predicates::{has, has_any, is_etcd_server, pair};
use crate::event::{Event, LogFormat};

/// Whether the kubelet evicts pods because the node is short of one of these.
fn evicts_for(event: &Event, resources: &[&str]) -> bool {
    let is_named = |resource: &&str| pair(event, "resourceName") == *resource || event.message.ends_with(resource);
    event.file == "eviction_manager.go" && resources.iter().any(is_named)
}

signals! {
    "slow-sync" => EtcdDisk;
        when |e| e.format == LogFormat::Etcd && e.error_class == "slow_disk";
        matches [
            etcd!("warn", "wal/wal.go:805", "slow fdatasync", r#""took":"1.377s","expected-duration":"1s""#),
            "2026-05-11 05:40:09.272000 W | wal: sync duration of 1.2s, expected less than 1s",
            journal!("etcd", "sync duration of 1.2s, expected less than 1s"),
        ]
        // It blames the disk, but a frozen process prints it too.
        misses [etcd!("warn", "etcdserver/raft.go:416",
            "leader failed to send out heartbeat on time; took too long, leader is overloaded likely from slow disk")]

    "disk-full" => DiskFull;
        phrases ["no space left on device", "disk quota exceeded", "database or disk is full"]
        // The kernel gives the same errors for its limits on cgroups and keys. A pod's volume is not the node's disk.
        when |e| matches!(e.error_class, "no_space" | "image_pull" | "panic" | "corrupt")
            && !has_any(e, &["inotify", "/sys/fs/cgroup", "session key", "MountVolume"]);
        matches [
            etcd!("fatal", "backend/batch_tx.go:280", "failed to commit tx",
                r#""error":"write /var/lib/etcd/member/snap/db: no space left on device""#),
            "2026-05-11 05:40:09.272000 C | etcdserver: open wal error: fileutil: no space left on device",
            klog!("E", "metrics.go:110", "Error in audit plugin 'log': write /var/log/audit.log: no space left on device"),
            logrus!("k3s", "error", "error in txn: database or disk is full"),
        ]
        misses [
            klog!("E", "watcher.go:154", "inotify_add_watch /sys/fs/cgroup/memory/kubepods: no space left on device"),
            klog!("E", "pod_workers.go:190", "mkdir /sys/fs/cgroup/memory/kubepods/pod1: no space left on device"),
            klog!("I", "prober.go:107", r#""Probe failed" pod="shop/db" output="write /data: no space left on device""#),
            klog!("E", "controller.go:1", r#"configmaps "no space left on device" not found"#),
        ]
    "quota" => EtcdSpace;
        when |e| e.error_class == "no_space" && e.dependency == "etcd" && !has(e, " on device")
            || is_etcd_server(e) && e.message.starts_with("serving /health false") && pair(e, "alarm").contains("NOSPACE");
        matches [
            klog!("E", "leaderelection.go:369", "Failed to update lock: etcdserver: mvcc: database space exceeded"),
            etcd!("warn", "etcdserver/apply.go:738", "alarm raised", r#""alarm":"NOSPACE","from":"b71f75320dc06a6c""#),
            etcd!("warn", "etcdhttp/health.go:190", "serving /health false due to an alarm", r#""alarm":"memberID:1 alarm:NOSPACE ""#),
        ]
        misses [
            klog!("E", "metrics.go:110", "write /var/log/audit.log: no space left on device"),
            etcd!("warn", "etcdserver/apply.go:760", "alarm disarmed", r#""alarm":"NOSPACE","from":"b71f75320dc06a6c""#),
        ]

    "oom-kill" => Exhausted;
        when |e| match e.format {
            LogFormat::Kernel => e.component != "kernel",
            LogFormat::Systemd => pair(e, "result") == "oom-kill",
            _ => false,
        };
        matches [
            "May 11 05:40:09 cp-1 kernel: Out of memory: Killed process 6402 (kube-apiserver) total-vm:612400kB",
            journal!("systemd", "k3s.service: Failed with result 'oom-kill'."),
        ]
        // A workload has reached its own limit.
        misses ["May 11 05:40:09 cp-1 kernel: Memory cgroup out of memory: Killed process 6402 (java) total-vm:612400kB"]
    "ran-out" => Exhausted;
        phrases ["too many open files", "cannot allocate memory", "out of memory", "failed to create new OS thread",
            "pthread_create failed", "newosproc", "thread exhaustion", "fork/exec", "inotify_add_watch", "inotify_init",
            "file descriptors are used", "file descriptor limit", "System OOM encountered"]
        when |e| matches!(e.error_class, "exhausted" | "panic") && e.format != LogFormat::Kernel
            // A container's own limits.
            && !has_any(e, &["OCI runtime", "/sys/fs/cgroup/memory/kubepods/pod"]);
        matches [
            klog!("I", "logs.go:49", "http: Accept error: accept tcp [::]:6443: accept4: too many open files; retrying in 1s"),
            klog!("E", "kubelet.go:1370", r#""Failed to start cAdvisor" err="inotify_add_watch /sys/fs/cgroup: no space left on device""#),
            etcd!("warn", "etcdserver/metrics.go:220", "80% of file descriptors are used", r#""used":900,"limit":1024"#),
            crash!("fatal error: runtime: out of memory", "runtime.throw"),
        ]
        misses [
            klog!("W", "watcher.go:93", "inotify_add_watch /sys/fs/cgroup/cpu/a: no such file or directory"),
            command_failed!("listen tcp 192.0.2.1:6443: bind: cannot assign requested address"),
            klog!("E", "pod_workers.go:190", "OCI runtime create failed: cannot allocate memory"),
        ]

    "disk-pressure" => DiskFull;
        phrases ["must evict pod(s) to reclaim"]
        when |e| evicts_for(e, &["ephemeral-storage", "inodes"]);
        matches [klog!("I", "eviction_manager.go:387", r#""Eviction manager: must evict pod(s) to reclaim" resourceName="ephemeral-storage""#)]
        // Removing unused images may be enough.
        misses [klog!("I", "eviction_manager.go:376", r#""Eviction manager: attempting to reclaim" resourceName="ephemeral-storage""#)]
    "memory-pressure" => Exhausted;
        phrases ["must evict pod(s) to reclaim"]
        when |e| evicts_for(e, &["memory", "pids"]);
        matches [klog!("I", "eviction_manager.go:346", "eviction manager: must evict pod(s) to reclaim memory")]
        misses [klog!("I", "eviction_manager.go:376", r#""Eviction manager: attempting to reclaim" resourceName="memory""#)]

    "runtime-gone" => RuntimeDown;
        phrases ["container runtime is down", "Cannot connect to the Docker daemon", "dial unix"]
        when |e| e.dependency == "container_runtime" && !matches!(e.error_class, "canceled" | "forbidden")
            // At every start, cAdvisor tries the socket of each runtime, and k3s waits for its own.
            && !has_any(e, &["container factory", "addrConn.", "Waiting for "]);
        matches [
            klog!("E", "kubelet.go:2400", r#""Skipping pod synchronization" err="container runtime is down""#),
            command_failed!("failed to run Kubelet: validate service connection: rpc error: code = Unavailable desc = ",
                "dial unix /run/containerd/containerd.sock: connect: no such file or directory"),
        ]
        // Every kubelet says so as it starts.
        misses [
            klog!("E", "kubelet.go:2400", r#""Skipping pod synchronization" err="container runtime status check may not have completed yet""#),
            klog!("I", "factory.go:219", "Registration of the crio container factory failed: ",
                "dial unix /var/run/crio/crio.sock: connect: no such file or directory"),
            logrus!("k3s", "info", "Waiting for containerd startup: rpc error: code = Unavailable desc = ",
                "dial unix /run/k3s/containerd/containerd.sock: connect: connection refused"),
        ]
    "pleg" => PlegUnhealthy;
        phrases ["pleg was last seen active"]
        when |e| e.dependency == "container_runtime";
        matches [klog!("E", "kubelet.go:2400",
            r#""Skipping pod synchronization" err="PLEG is not healthy: pleg was last seen active 3m5s ago; threshold is 3m0s""#)]
        // Every kubelet says so as it starts.
        misses [klog!("E", "kubelet.go:2400",
            r#""Skipping pod synchronization" err="PLEG is not healthy: pleg has yet to be successful""#)]
}
