//! The kinds of objects that are known to hold no secret. Every other kind may, and so may any custom resource.

use crate::redact::bytes::{find, find_all, head, is_one_of, member, tail};
use crate::text::run;

/// Each API group, and its kinds that hold no secret.
const HARMLESS: &[(&str, &[&str])] = &[
    (
        "",
        &[
            "Binding",
            "DeleteOptions",
            "Endpoints",
            "LimitRange",
            "Namespace",
            "Node",
            "PersistentVolumeClaim",
            "ResourceQuota",
            "Service",
            "ServiceAccount",
            "Status",
        ],
    ),
    ("meta.k8s.io", &["DeleteOptions"]),
    ("rbac.authorization.k8s.io", &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"]),
    ("authentication.k8s.io", &["SelfSubjectReview"]),
    (
        "authorization.k8s.io",
        &["LocalSubjectAccessReview", "SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview"],
    ),
    (
        "admissionregistration.k8s.io",
        &[
            "MutatingWebhookConfiguration",
            "ValidatingAdmissionPolicy",
            "ValidatingAdmissionPolicyBinding",
            "ValidatingWebhookConfiguration",
        ],
    ),
    ("apiregistration.k8s.io", &["APIService"]),
    ("autoscaling", &["HorizontalPodAutoscaler", "Scale"]),
    ("certificates.k8s.io", &["CertificateSigningRequest"]),
    ("coordination.k8s.io", &["Lease"]),
    ("discovery.k8s.io", &["EndpointSlice"]),
    ("flowcontrol.apiserver.k8s.io", &["FlowSchema", "PriorityLevelConfiguration"]),
    ("networking.k8s.io", &["IngressClass", "NetworkPolicy"]),
    ("node.k8s.io", &["RuntimeClass"]),
    ("policy", &["Eviction", "PodDisruptionBudget"]),
    ("scheduling.k8s.io", &["PriorityClass"]),
    ("storage.k8s.io", &["CSIDriver", "CSINode"]),
];

/// The harmless kinds of a group.
fn kinds(group: &[u8]) -> impl Iterator<Item = &'static str> {
    let groups = HARMLESS.iter().filter(move |(name, _)| group == name.as_bytes());
    groups.flat_map(|(_, kinds)| kinds.iter().copied())
}

/// The members of the object that starts `text`, up to the first that is an object itself.
fn first_members(text: &[u8]) -> &[u8] {
    let text = head(text, 1024);
    let members = text.get(run(text, |byte| byte != b'{') + 1..).unwrap_or_default();
    &members[..run(members, |byte| byte != b'{' && byte != b'}')]
}

/// Whether the object that starts `text` says that it is of a harmless kind. `None` if it does not say.
pub fn is_harmless_object(text: &[u8]) -> Option<bool> {
    let members = first_members(text);
    let kind = member(members, "kind")?;
    let kind = kind.strip_suffix(b"List").unwrap_or(kind);
    let version = member(members, "apiVersion")?;
    let group = &version[..memchr::memchr(b'/', version).unwrap_or(0)];
    Some(kinds(group).any(|known| known.as_bytes() == kind))
}

/// The API group in the `requestURI` of the event whose `objectRef` is at `text[at]`. It is empty for the core group.
fn group_in_url(text: &[u8], at: usize) -> &[u8] {
    let before = tail(&text[..at], 4096);
    let in_order = find_all(before, "\"requestURI").last().map(|start| &before[start..]);
    // A host that has parsed the event may have sorted its keys. The search ends at the next event.
    let sorted = || {
        let after = &text[at + 1..];
        let after = &after[..find(after, "\"objectRef").unwrap_or(after.len())];
        find(after, "\"requestURI").map(|start| &after[start..])
    };
    let url = in_order.or_else(sorted).and_then(|pair| member(pair, "requestURI"));
    let path = url.and_then(|url| url.strip_prefix(b"/apis/")).unwrap_or_default();
    &path[..run(path, |byte| byte != b'/')]
}

/// Whether the `objectRef` at `text[at]` is to a harmless resource.
pub fn is_harmless_reference(text: &[u8], at: usize) -> bool {
    let members = first_members(&text[at..]);
    match member(members, "subresource").unwrap_or_default() {
        b"scale" | b"binding" | b"eviction" => return true,
        subresource if !is_one_of(subresource, &["", "status", "finalize", "approval"]) => return false,
        _ => {}
    }
    let resource = member(members, "resource").unwrap_or_default();
    let is_plural = |kind: &str| {
        let stem = kind.strip_suffix('y').map_or_else(|| kind.to_owned(), |stem| format!("{stem}i"));
        ["", "s", "es"].iter().any(|ending| resource.eq_ignore_ascii_case(format!("{stem}{ending}").as_bytes()))
    };
    kinds(member(members, "apiGroup").unwrap_or_else(|| group_in_url(text, at))).any(is_plural)
}
