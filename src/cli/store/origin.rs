//! The cluster, node and component of a stored record. Records before version 3 have them in other places.

use super::search::Document;
use klog_filter::{Origin, component_in};
use serde_json::Value;

/// A static pod is named for its program and its node.
const STATIC_PODS: [&str; 4] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd"];

pub fn of(document: &Document) -> Origin {
    let field = |key: &str, inner: &str| text(document.body.get(key)?.get(inner));
    let key = |key: &str| text(document.body.get(key));
    let label = |name: &str| text(document.labels.get(name));
    let program = |name| Some(component_in(name)).filter(|name| !name.is_empty());

    // Loki's streams are selected by this label, so it decides.
    let cluster = label("cluster").or(field("klog", "cluster"));
    let node = (field("klog", "node").or(key("node")).or(label("node")))
        .or_else(|| node_of_pod(field("kubernetes", "pod_name")?))
        .or(key("_HOSTNAME"));
    let component = field("klog", "component")
        .or((field("klog", "kind") == Some("audit")).then_some("kube-apiserver"))
        .or(field("kubernetes", "container_name"))
        .or_else(|| program(key("_SYSTEMD_UNIT").or(label("component"))?));

    let mut origin = Origin::default();
    origin.cluster = cluster.unwrap_or_default().into();
    origin.node = node.unwrap_or_default().into();
    origin.component = component.unwrap_or_default().into();
    origin
}

fn text(value: Option<&Value>) -> Option<&str> {
    value?.as_str().filter(|text| !text.is_empty())
}

fn node_of_pod(pod: &str) -> Option<&str> {
    let pod = pod.strip_prefix("openshift-").unwrap_or(pod);
    STATIC_PODS.iter().find_map(|program| pod.strip_prefix(program)?.strip_prefix('-'))
}
