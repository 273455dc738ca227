//! Kubernetes' objectives for the latency of API calls.
//!
//! They are those of SIG Scalability (`sig-scalability/slos/api_call_latency.md` in `kubernetes/community`). The 99th
//! percentile is to be at most 1 s for a write or a read of one object, and at most 30 s for a list. Time in webhooks
//! and in priority-and-fairness queues does not count. Custom, aggregated and virtual resources have no objective.

use klog_filter::Event;
use klog_filter::event::Request;

const ONE_OBJECT_MS: f64 = 1000.0;
const LIST_MS: f64 = 30_000.0;

/// The groups that kube-apiserver itself stores. Some custom resources also end in `k8s.io`, so that is no test.
const BUILT_IN_GROUPS: &[&str] = &[
    "",
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "apps",
    "autoscaling",
    "batch",
    "certificates.k8s.io",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "events.k8s.io",
    "extensions",
    "flowcontrol.apiserver.k8s.io",
    "internal.apiserver.k8s.io",
    "networking.k8s.io",
    "node.k8s.io",
    "policy",
    "rbac.authorization.k8s.io",
    "resource.k8s.io",
    "scheduling.k8s.io",
    "storage.k8s.io",
    "storagemigration.k8s.io",
];

/// `resource` for one object, or else `namespace` or `cluster`.
pub fn scope(request: &Request) -> &'static str {
    let is_collection = matches!(request.verb, "list" | "watch" | "deletecollection") && request.name.is_empty();
    match (is_collection, request.namespace) {
        (false, _) => "resource",
        (true, "") => "cluster",
        (true, _) => "namespace",
    }
}

pub fn objective_ms(request: &Request) -> Option<f64> {
    // These are answered by something other than the store.
    let is_virtual = request.resource == "componentstatuses"
        || matches!(request.subresource, "log" | "proxy" | "exec" | "attach" | "portforward");
    match (request.verb, scope(request)) {
        _ if is_virtual || !BUILT_IN_GROUPS.contains(&request.api_group) => None,
        ("get" | "list" | "create" | "update" | "patch" | "delete", "resource") => Some(ONE_OBJECT_MS),
        ("list", _) => Some(LIST_MS),
        _ => None,
    }
}

/// A request's latency without the time that its annotations put in webhooks and in a queue.
pub fn processing_ms(event: &Event, latency_ms: f64) -> f64 {
    let in_webhooks = event.trace.and_then(|trace| trace.shares).map_or(0.0, |shares| shares.webhook_ms);
    let queue_wait = event.kv.iter().find(|(key, _)| *key == "apf_queue_wait");
    // jiff reads Go's durations, such as `1m2.5s` and `800µs`.
    let in_queue = queue_wait.and_then(|(_, wait)| wait.parse::<jiff::SignedDuration>().ok());
    (latency_ms - in_webhooks - in_queue.map_or(0.0, |wait| wait.as_millis_f64())).max(0.0)
}
