//! Built-in resources, and the other names that logs give them: kinds, Go types and storage keys.

use super::request::Request;
use crate::scan;
use crate::text::{cut, rcut};

#[derive(Debug)]
pub struct Resource {
    /// In lower case.
    kind: &'static str,
    pub plural: &'static str,
    pub group: &'static str,
    pub is_namespaced: bool,
}

const fn namespaced(kind: &'static str, plural: &'static str, group: &'static str) -> Resource {
    Resource { kind, plural, group, is_namespaced: true }
}

const fn cluster(kind: &'static str, plural: &'static str, group: &'static str) -> Resource {
    Resource { kind, plural, group, is_namespaced: false }
}

const ADMISSION: &str = "admissionregistration.k8s.io";
const FLOW_CONTROL: &str = "flowcontrol.apiserver.k8s.io";
const NETWORKING: &str = "networking.k8s.io";
const RBAC: &str = "rbac.authorization.k8s.io";
const RESOURCE: &str = "resource.k8s.io";
const STORAGE: &str = "storage.k8s.io";

/// Kinds, and the abbreviations that components use as keys, in alphabetical order.
static RESOURCES: &[Resource] = &[
    cluster("apiservice", "apiservices", "apiregistration.k8s.io"),
    cluster("certificatesigningrequest", "certificatesigningrequests", "certificates.k8s.io"),
    cluster("clusterrole", "clusterroles", RBAC),
    cluster("clusterrolebinding", "clusterrolebindings", RBAC),
    namespaced("configmap", "configmaps", ""),
    namespaced("controllerrevision", "controllerrevisions", "apps"),
    namespaced("cronjob", "cronjobs", "batch"),
    cluster("csidriver", "csidrivers", STORAGE),
    cluster("csinode", "csinodes", STORAGE),
    namespaced("csistoragecapacity", "csistoragecapacities", STORAGE),
    cluster("csr", "certificatesigningrequests", "certificates.k8s.io"),
    cluster("customresourcedefinition", "customresourcedefinitions", "apiextensions.k8s.io"),
    namespaced("daemonset", "daemonsets", "apps"),
    namespaced("deployment", "deployments", "apps"),
    cluster("deviceclass", "deviceclasses", RESOURCE),
    namespaced("endpoints", "endpoints", ""),
    namespaced("endpointslice", "endpointslices", "discovery.k8s.io"),
    namespaced("event", "events", ""),
    cluster("flowschema", "flowschemas", FLOW_CONTROL),
    namespaced("horizontalpodautoscaler", "horizontalpodautoscalers", "autoscaling"),
    namespaced("hpa", "horizontalpodautoscalers", "autoscaling"),
    namespaced("ingress", "ingresses", NETWORKING),
    cluster("ingressclass", "ingressclasses", NETWORKING),
    cluster("ipaddress", "ipaddresses", NETWORKING),
    namespaced("job", "jobs", "batch"),
    namespaced("lease", "leases", "coordination.k8s.io"),
    namespaced("limitrange", "limitranges", ""),
    cluster("mutatingwebhookconfiguration", "mutatingwebhookconfigurations", ADMISSION),
    cluster("namespace", "namespaces", ""),
    namespaced("networkpolicy", "networkpolicies", NETWORKING),
    cluster("node", "nodes", ""),
    cluster("persistentvolume", "persistentvolumes", ""),
    namespaced("persistentvolumeclaim", "persistentvolumeclaims", ""),
    namespaced("pod", "pods", ""),
    namespaced("poddisruptionbudget", "poddisruptionbudgets", "policy"),
    cluster("podsecuritypolicy", "podsecuritypolicies", "policy"),
    namespaced("podtemplate", "podtemplates", ""),
    cluster("priorityclass", "priorityclasses", "scheduling.k8s.io"),
    cluster("prioritylevelconfiguration", "prioritylevelconfigurations", FLOW_CONTROL),
    cluster("pv", "persistentvolumes", ""),
    namespaced("pvc", "persistentvolumeclaims", ""),
    namespaced("replicaset", "replicasets", "apps"),
    namespaced("replicationcontroller", "replicationcontrollers", ""),
    namespaced("resourceclaim", "resourceclaims", RESOURCE),
    namespaced("resourceclaimtemplate", "resourceclaimtemplates", RESOURCE),
    namespaced("resourcequota", "resourcequotas", ""),
    cluster("resourceslice", "resourceslices", RESOURCE),
    namespaced("role", "roles", RBAC),
    namespaced("rolebinding", "rolebindings", RBAC),
    cluster("runtimeclass", "runtimeclasses", "node.k8s.io"),
    namespaced("secret", "secrets", ""),
    namespaced("service", "services", ""),
    namespaced("serviceaccount", "serviceaccounts", ""),
    cluster("servicecidr", "servicecidrs", NETWORKING),
    namespaced("statefulset", "statefulsets", "apps"),
    cluster("storageclass", "storageclasses", STORAGE),
    cluster("validatingadmissionpolicy", "validatingadmissionpolicies", ADMISSION),
    cluster("validatingadmissionpolicybinding", "validatingadmissionpolicybindings", ADMISSION),
    cluster("validatingwebhookconfiguration", "validatingwebhookconfigurations", ADMISSION),
    cluster("volumeattachment", "volumeattachments", STORAGE),
    cluster("volumeattributesclass", "volumeattributesclasses", STORAGE),
];

impl Resource {
    /// By kind, in any case. Every key and every word of a failure is tried here, so a table rules most out first.
    #[inline]
    pub fn of_kind(kind: &str) -> Option<&'static Self> {
        /// For each first letter, a bit for each length that a kind has.
        static LENGTHS: [u64; 32] = {
            let mut lengths = [0; 32];
            let mut index = 0;
            while index < RESOURCES.len() {
                let kind = RESOURCES[index].kind.as_bytes();
                lengths[kind[0] as usize % 32] |= 1 << kind.len();
                index += 1;
            }
            lengths
        };
        let lengths = LENGTHS[usize::from(*kind.as_bytes().first()?) % 32];
        (lengths >> (kind.len() % 64) & 1 == 1).then(|| Self::search(kind))?
    }

    #[inline(never)]
    fn search(kind: &str) -> Option<&'static Self> {
        let first = kind.as_bytes()[0].to_ascii_lowercase();
        let from_letter = &RESOURCES[RESOURCES.partition_point(|known| known.kind.as_bytes()[0] < first)..];
        let mut with_letter = from_letter.iter().take_while(|known| known.kind.as_bytes()[0] == first);
        with_letter.find(|known| known.kind.eq_ignore_ascii_case(kind))
    }

    /// Whether a word is a built-in kind or its plural.
    pub fn is_named(word: &str) -> bool {
        let is_kind = |kind: &str| Self::of_kind(kind).is_some();
        is_kind(word)
            || word.strip_suffix('s').is_some_and(|stem| is_kind(stem) || stem.strip_suffix('e').is_some_and(is_kind))
            || word.ends_with("ies") && Self::of_plural(word).is_some()
    }

    pub fn of_plural(plural: &str) -> Option<&'static Self> {
        RESOURCES.iter().find(|resource| resource.plural == plural)
    }

    /// The request fields for `namespace/name`, or for `name` if the resource has no namespaces.
    pub fn object<'a>(&self, reference: &'a str) -> Option<Request<'a>> {
        let (namespace, name) = if self.is_namespaced { cut(reference, b'/')? } else { ("", reference) };
        let is_odd = |block: scan::Block| !(block.word_bytes() | block.equals(b'.') | block.equals(b':'));
        let is_name = |text: &str| scan::first(text.as_bytes(), 0, is_odd).is_none();
        (!name.is_empty() && is_name(namespace) && is_name(name)).then(|| Request {
            resource: self.plural,
            api_group: self.group,
            namespace,
            name,
            ..Request::default()
        })
    }
}

/// The resource that a storage trace's `type` names: `*core.Pod`, `pods` or `leases.coordination.k8s.io`.
pub fn of_storage_type(name: &str) -> Option<Request<'_>> {
    let (resource, api_group) = match name.strip_prefix('*') {
        Some(go_type) => Resource::of_kind(rcut(go_type, b'.')?.1).map(|known| (known.plural, known.group))?,
        None => cut(name, b'.').unwrap_or((name, "")),
    };
    resource.bytes().all(|byte| !byte.is_ascii_uppercase()).then(|| Request {
        resource,
        api_group,
        ..Request::default()
    })
}

/// The object under an etcd key, or with `is_prefix` the objects. The API server's own bookkeeping is no resource.
pub fn of_storage_key(key: &str, is_prefix: bool) -> Option<Request<'_>> {
    let key = key.trim_matches('/');
    let mut parts = key.strip_prefix("registry/").or(key.strip_prefix("kubernetes.io/")).unwrap_or(key).split('/');
    let (api_group, resource) = match parts.next()? {
        "" | "masterleases" | "peerserverleases" | "ranges" | "health" | "compact_rev_key" => return None,
        "minions" => ("", "nodes"),
        "controllers" => ("", "replicationcontrollers"),
        "ingress" => (NETWORKING, "ingresses"),
        "podsecuritypolicy" => ("policy", "podsecuritypolicies"),
        "services" => ("", if parts.next() == Some("endpoints") { "endpoints" } else { "services" }),
        group if group.contains('.') => (group, parts.next()?),
        plural => (Resource::of_plural(plural).map_or("", |known| known.group), plural),
    };
    let (namespace, name) = match (parts.next().unwrap_or(""), parts.next()) {
        (namespace, Some(name)) => (namespace, name),
        (name, None) if resource == "namespaces" => (name, name),
        (namespace, None) if is_prefix => (namespace, ""),
        (name, None) => ("", name),
    };
    Some(Request { resource, api_group, namespace, name, ..Request::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_is_found_in_either_case() {
        for known in RESOURCES {
            assert_eq!(Resource::of_kind(&known.kind.to_uppercase()).map(|found| found.plural), Some(known.plural));
        }
    }

    #[test]
    fn storage_keys_name_their_resource() {
        for (key, is_prefix, want) in [
            ("/minions/n", false, "|nodes||n"),
            ("/registry/pods/shop/", true, "|pods|shop|"),
            ("/services/specs/shop/web", false, "|services|shop|web"),
            ("/services/endpoints/shop/web", false, "|endpoints|shop|web"),
            ("/leases/kube-system/l", false, "coordination.k8s.io|leases|kube-system|l"),
            ("/example.com/widgets/shop/w", false, "example.com|widgets|shop|w"),
            ("/example.com/gadgets/g", false, "example.com|gadgets||g"),
            ("/namespaces/shop", false, "|namespaces|shop|shop"),
        ] {
            let r = of_storage_key(key, is_prefix).unwrap();
            assert_eq!([r.api_group, r.resource, r.namespace, r.name].join("|"), want);
        }
        assert_eq!(of_storage_key("/masterleases/192.0.2.1", false), None);
    }
}
