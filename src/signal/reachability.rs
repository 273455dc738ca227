//! etcd or the API server cannot be reached at all.

use super::predicates::{failed, has, is_etcd_server};
use crate::event::LogFormat;

signals! {
    "etcd-refused" => EtcdUnavailable;
        phrases ["connection refused", "actively refused it", "etcd cluster is unavailable"]
        when |e| e.dependency == "etcd" && !is_etcd_server(e) && !has(e, "addrConn.")
            && (e.format == LogFormat::Etcd || matches!(e.error_class, "connection_refused" | "unavailable"));
        matches [
            klog!("E", "status.go:71", "rpc error: code = Unavailable desc = dial tcp 192.0.2.1:2379: connect: connection refused"),
            etcd!("warn", "v3/retry_interceptor.go:62", "retrying of unary invoker failed",
                r#""error":"rpc error: code = DeadlineExceeded desc = dial tcp 192.0.2.1:2379: connect: connection refused""#),
        ]
        misses [
            // One endpoint or peer of several.
            klog!("W", "logging.go:59", r#"[core] grpc: addrConn.createTransport failed to connect to {Addr: "192.0.2.1:2379"}. "#,
                "Err: dial tcp 192.0.2.1:2379: connect: connection refused"),
            etcd!("warn", "rafthttp/probing_status.go:68", "prober detected unhealthy status",
                r#""error":"dial tcp 192.0.2.2:2380: connect: connection refused""#),
            // A workload can be an etcd too.
            klog!("I", "prober.go:120", r#""Probe failed" pod="shop/my-etcd-0" output="dial tcp 192.0.2.19:2379: connect: connection refused""#),
        ]

    "apiserver-refused" => ApiserverDown;
        when |e| failed(e, "connection_refused", "apiserver");
        matches [klog!("E", "leaderelection.go:332", r#"error retrieving resource lock kube-system/a: Get "#,
            r#""https://192.0.2.1:6443/apis/coordination.k8s.io/v1/leases/a": dial tcp 192.0.2.1:6443: connect: connection refused"#)]
        // It may be up and waiting for etcd.
        misses [klog!("E", "leaderelection.go:332", r#"error retrieving resource lock kube-system/a: Get "#,
            r#""https://192.0.2.1:6443/apis/coordination.k8s.io/v1/leases/a": context deadline exceeded"#)]
    // The connection was never made, so the API server's own speed has no part in it.
    "apiserver-unreachable" => ApiserverDown;
        phrases ["dial tcp"]
        when |e| e.dependency == "apiserver" && matches!(e.error_class, "unavailable" | "timeout" | "connection_closed");
        matches [
            klog!("E", "reflector.go:188", "Failed to list *api.Node: Get http://192.0.2.10:8080/api/v1/nodes: ",
                "dial tcp 192.0.2.10:8080: getsockopt: no route to host"),
            klog!("E", "reflector.go:188", r#"Get "https://192.0.2.10:6443/api/v1/nodes": dial tcp 192.0.2.10:6443: i/o timeout"#),
        ]
        misses [
            klog!("E", "reflector.go:188", r#"Get "https://192.0.2.10:6443/api/v1/nodes": net/http: TLS handshake timeout"#),
            klog!("E", "pod_workers.go:190", r#"failed to setup network for sandbox "1f": plugin type="calico" failed (add): "#,
                r#"Get "https://10.96.0.1:443/api/v1/namespaces/a/pods/b": dial tcp 10.96.0.1:443: i/o timeout"#),
        ]
}
