//! What one file's path says about the program that wrote it, its node, and the collection that it is part of.
//!
//! ```text
//! pods/NAMESPACE_POD_UID/CONTAINER/0.log                             the kubelet
//! containers/POD_NAMESPACE_CONTAINER-ID.log                          its links
//! namespaces/NAMESPACE/pods/POD/CONTAINER/CONTAINER/logs/current.log a must-gather
//! audit_logs/kube-apiserver/NODE-audit.log                           its audit logs
//! nodes/NODE/FILE                                                    its nodes' journals
//! NAMESPACE/POD/logs.txt                                             kubectl cluster-info dump
//! cluster-resources/pods/logs/NAMESPACE/POD/CONTAINER.log            a Troubleshoot support bundle
//! podlogs/kube-system-POD                                            Rancher's log collector
//! NODE/service-logs/FILE, NODE/kubernetes-logs/NAMESPACE/FILE        talosctl support
//! ```

use super::rotation::Part;
use klog_filter::{Origin, component_in};
use regex::Regex;
use std::sync::LazyLock;

/// The programs that run as static pods. Such a pod is named for its program and its node.
pub const CONTROL_PLANE: [&str; 4] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd"];

/// What a folder with a known layout holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Node,
    Cluster,
}

/// An empty string is unknown.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place<'a> {
    pub component: &'a str,
    pub node: &'a str,
    /// It is the log of a pod that is no static pod of the control plane, whatever its container is called.
    pub is_workload: bool,
    /// It has the name of one of the kubelet's links.
    pub is_link_name: bool,
    /// The layout, and how many of the path's last parts belong to it.
    pub layout: Option<(Scope, usize)>,
}

impl<'a> Place<'a> {
    pub fn of(path: &'a str) -> Self {
        let parts: Vec<_> = path.rsplit(['/', ':']).take(8).collect();
        let named = |node, layout| Self { component: component_in_names(&parts), node, layout, ..Self::default() };
        if let Some(place) = Self::of_kubelet(&parts).or_else(|| Self::of_link(&parts)) {
            return place;
        }
        match parts[..] {
            [_, "logs", container, again, pod, ref rest @ ..] if container == again => {
                Self::of_pod(rest.get(1).unwrap_or(&"kube-system"), pod, container, (Scope::Cluster, 8))
            }
            [file, pod, namespace, "logs", "pods", "cluster-resources", ..] => {
                let container = file.trim_end_matches(".log").trim_end_matches("-previous");
                Self::of_pod(namespace, pod, container, (Scope::Cluster, 6))
            }
            ["logs.txt", pod, ref rest @ ..] if !pod.is_empty() => {
                Self::of_pod(rest.first().unwrap_or(&"kube-system"), pod, program_of(pod), (Scope::Cluster, 3))
            }
            [file, "podlogs", ..] if file.starts_with("kube-system-") => {
                let pod = file["kube-system-".len()..].trim_end_matches("-previous");
                Self::of_pod("kube-system", pod, program_of(pod), (Scope::Node, 3))
            }
            [file, server, "audit_logs", ..] => {
                let node = file.split_once("-audit").map_or("", |(node, _)| node);
                Self { component: server, ..named(node, Some((Scope::Cluster, 3))) }
            }
            [_, node, "nodes", ..] => named(node, Some((Scope::Cluster, 3))),
            [_, "service-logs", node, ..] => named(node, Some((Scope::Node, 2))),
            [_, _, "kubernetes-logs", node, ..] => named(node, Some((Scope::Node, 3))),
            _ => named("", None),
        }
    }

    /// `parts` is the path from its end.
    fn of_kubelet(parts: &[&'a str]) -> Option<Self> {
        let [file, container, pod_folder, ..] = *parts else { return None };
        let [namespace, pod, _] = three_names(pod_folder).filter(|_| file.starts_with(|c: char| c.is_ascii_digit()))?;
        let length = if parts.get(3) == Some(&"pods") { 4 } else { 3 };
        Some(Self::of_pod(namespace, pod, container, (Scope::Node, length)))
    }

    fn of_link(parts: &[&'a str]) -> Option<Self> {
        let [pod, namespace, rest] = three_names(parts[0])?;
        let (container, _) = rest.rsplit_once('-').filter(|(_, id)| id.len() > 32)?;
        let length = if parts.get(1) == Some(&"containers") { 2 } else { 1 };
        Some(Self { is_link_name: true, ..Self::of_pod(namespace, pod, container, (Scope::Node, length)) })
    }

    fn of_pod(namespace: &str, pod: &'a str, container: &'a str, layout: (Scope, usize)) -> Self {
        let is_system = namespace == "kube-system" || namespace.starts_with("openshift-");
        let node = node_of_static_pod(pod).filter(|_| is_system);
        Self {
            component: container,
            node: node.unwrap_or_default(),
            is_workload: node.is_none(),
            is_link_name: false,
            layout: Some(layout),
        }
    }
}

fn three_names(name: &str) -> Option<[&str; 3]> {
    name.split('_').collect::<Vec<_>>().try_into().ok()
}

/// The program that the file's name or its folder's speaks of.
fn component_in_names(parts: &[&str]) -> &'static str {
    parts.iter().take(2).map(|part| component_in(part)).find(|name| !name.is_empty()).unwrap_or_default()
}

/// The program that a pod is named for. A node's name can have another's in it.
pub fn program_of(pod: &str) -> &'static str {
    let name = pod.strip_prefix("openshift-").unwrap_or(pod);
    CONTROL_PLANE.into_iter().find(|program| name.starts_with(program)).unwrap_or_else(|| component_in(pod))
}

/// `cp-1` for `kube-apiserver-cp-1`.
pub fn node_of_static_pod(pod: &str) -> Option<&str> {
    // What a Deployment or a StatefulSet adds to a name, and OpenShift's helpers beside the static pods.
    static NO_NODE: LazyLock<Regex> = LazyLock::new(|| {
        let random = "[bcdfghjklmnpqrstvwxz24-9]";
        let pattern = format!(r"(?:^|-){random}{{8,10}}-{random}{{5}}$|^\d*$|^(?:guard|operator|quorum-guard)-");
        Regex::new(&pattern).expect("it is valid")
    });
    let pod = pod.strip_prefix("openshift-").unwrap_or(pod);
    let kops = ["etcd-manager-main", "etcd-manager-events"];
    let node = kops.iter().chain(&CONTROL_PLANE).find_map(|program| pod.strip_prefix(program)?.strip_prefix('-'))?;
    (!NO_NODE.is_match(node)).then_some(node)
}

/// What the path alone says.
pub fn origin(path: &str) -> Origin {
    let place = Place::of(path);
    let mut origin = Origin::default();
    origin.component = place.component.into();
    origin.node = place.node.into();
    origin.path = path.into();
    origin
}

/// Whether a file is named as logs are, so that it is read even if its start has no entry.
pub fn is_named_as_log(path: &str) -> bool {
    let part = Part::of(path);
    let name = part.log().1.rsplit(':').next().unwrap_or_default();
    name.ends_with(".log") || name.contains(".log.") || name.starts_with("syslog") || name.starts_with("messages")
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_layout_names_the_component_and_the_node() {
        let link = format!("/var/log/containers/etcd-cp-1_kube-system_etcd-{}.log", "a".repeat(64));
        let gathered = |namespace: &str, pod: &str, container: &str| {
            format!("namespaces/{namespace}/pods/{pod}/{container}/{container}/logs/previous.log")
        };
        for (path, want) in [
            (
                "/var/log/pods/kube-system_kube-apiserver-cp-1_b2/kube-apiserver/1.log.20260511-054009.gz",
                ("kube-apiserver", "cp-1"),
            ),
            ("a.tar:var/log/pods/kube-system_coredns-5d-x_b2/coredns/0.log", ("coredns", "")),
            ("pods/shop_etcd-cache_b2/etcd/0.log", ("etcd", "")),
            ("pods/kube-system_kube-apiserver-7c9f8b6d54-x2v9k_b2/kube-apiserver/0.log", ("kube-apiserver", "")),
            (&link, ("etcd", "cp-1")),
            (
                &gathered("openshift-kube-scheduler", "openshift-kube-scheduler-m0", "kube-scheduler"),
                ("kube-scheduler", "m0"),
            ),
            (&gathered("openshift-etcd", "etcd-guard-m0", "guard"), ("guard", "")),
            ("audit_logs/kube-apiserver/m0-audit-2026-05-11T05-40-09.272.log.gz", ("kube-apiserver", "m0")),
            ("audit_logs/oauth-apiserver/m0-audit.log", ("oauth-apiserver", "m0")),
            ("dump/kube-system/kube-controller-manager-etcd-1/logs.txt", ("kube-controller-manager", "etcd-1")),
            ("dump/kube-system/kube-proxy-x7/logs.txt", ("kube-proxy", "")),
            ("b/cluster-resources/pods/logs/kube-system/etcd-cp-2/etcd-previous.log", ("etcd", "cp-2")),
            ("cp-3-2026/rke2/podlogs/kube-system-kube-apiserver-cp-3-previous", ("kube-apiserver", "cp-3")),
            ("support.zip:192.0.2.21/service-logs/etcd.log", ("etcd", "192.0.2.21")),
            ("/home/etcd/a/b/notes.log", ("", "")),
            ("apiserver-002.log", ("kube-apiserver", "")),
        ] {
            let origin = super::origin(path);
            assert_eq!((origin.component.as_str(), origin.node.as_str()), want, "{path}");
        }
    }
}
