//! Storage answers, but too late.

use super::predicates::{failed, has, is_etcd_server, is_stalled, pair, waited_for};
use crate::event::{Bottleneck, Event};

/// Whether etcd's operation reads or rewrites many keys, and so can be slow on a healthy store.
fn is_bulk_operation(event: &Event) -> bool {
    let texts = [pair(event, "request"), event.message];
    texts.iter().any(|text| ["range_end:", "compaction:"].iter().any(|field| text.contains(field)))
}

/// The storage layer's own traces have no verb, but a name such as `List(recursive=true) etcd3` or `cacher list`.
fn is_on_collection(event: &Event) -> bool {
    let is_list = |name: &str| {
        name.starts_with("List") && !name.starts_with("List(recursive=false)") || name.starts_with("cacher")
    };
    matches!(event.request.verb, "list" | "deletecollection" | "watch")
        || event.trace.is_some_and(|trace| is_list(trace.name))
}

signals! {
    "etcd-timeout" => EtcdSlow;
        when |e| failed(e, "timeout", "etcd") && !e.message.starts_with("rejected connection") && !has(e, "dial tcp")
            || failed(e, "throttled", "etcd");
        matches [
            klog!("E", "status.go:71", "etcdserver: request timed out"),
            // etcd says so when it has fallen behind in applying what it has committed.
            klog!("E", "status.go:71", "etcdserver: too many requests"),
        ]
        misses [
            klog!("E", "status.go:71", "context deadline exceeded"),
            klog!("W", "logging.go:59", "[core] grpc: addrConn.createTransport failed to connect to {}. Err: dial tcp 192.0.2.1:2379: i/o timeout"),
            etcd!("warn", "embed/config_logging.go:170", "rejected connection on client endpoint",
                r#""error":"read tcp 192.0.2.1:2379->192.0.2.9:5000: i/o timeout""#),
        ]
    "storage-wait" => EtcdSlow;
        when |e| is_stalled(e) && !is_on_collection(e)
            && (waited_for(e, Bottleneck::Storage) || is_etcd_server(e) && has(e, "took too long") && !is_bulk_operation(e));
        matches [
            etcd!("warn", "etcdserver/util.go:170", "apply request took too long",
                r#""took":"3.9s","prefix":"read-only range ","request":"key:\"/registry/leases/shop/a\" ""#),
            audit!(r#"{"code":200}"#, r#"{"apiserver.latency.k8s.io/etcd":"2.9s"}"#),
        ]
        misses [
            etcd!("warn", "etcdserver/util.go:170", "apply request took too long",
                r#""took":"120ms","prefix":"read-only range ","request":"key:\"/registry/leases/shop/a\" ""#),
            etcd!("warn", "etcdserver/util.go:170", "apply request took too long",
                r#""took":"2.1s","request":"key:\"/registry/pods/\" range_end:\"/registry/pods0\" count_only:true ""#),
            etcd!("warn", "etcdserver/util.go:170", "apply request took too long", r#""took":"2.1s","request":"compaction:<revision:100 > ""#),
            audit!("dana", "list", "/api/v1/pods", r#"{"resource":"pods"}"#, r#"{"code":200}"#, r#"{"apiserver.latency.k8s.io/etcd":"2.9s"}"#),
            audit!(r#"{"code":200}"#, r#"{"apiserver.latency.k8s.io/decode-response-object":"2.9s"}"#),
        ]
}
