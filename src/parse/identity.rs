//! The node and the program that a prefix or a banner names.
//!
//! ```text
//! May 11 05:40:09 cp-1 kubelet[700]:                 a journal or syslog
//! [pod/kube-apiserver-cp-1/kube-apiserver]           kubectl logs --prefix
//! kube-apiserver-cp-1 kube-apiserver                 stern
//! 192.0.2.21:                                        talosctl
//! ```

use crate::component::{STATIC_PODS, program_of_unit};
use crate::text::{cut, split, until};
use std::net::IpAddr;

/// Whose line it is. An empty string is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Identity<'a> {
    pub node: &'a str,
    /// A program of the control plane.
    pub program: &'static str,
    /// The journal's name for the writer, whichever program that is.
    pub unit: &'a str,
}

impl<'a> Identity<'a> {
    pub fn of_prefix(prefix: &'a str) -> Self {
        Self::of_journal(prefix).or_else(|| Self::of_pod(prefix)).unwrap_or_else(|| {
            let address = until(prefix, b' ').strip_suffix(':').filter(|address| address.parse::<IpAddr>().is_ok());
            Self { node: address.unwrap_or_default(), ..Self::default() }
        })
    }

    /// A unit is a word with a colon after it. It has a process id, or comes after a time and a host.
    fn of_journal(prefix: &'a str) -> Option<Self> {
        let mut before_last = "";
        let mut last = "";
        for word in prefix.split_ascii_whitespace() {
            if let Some(name) = word.strip_suffix(':').filter(|name| name.starts_with(char::is_alphabetic)) {
                let (unit, has_pid) = match cut(name, b'[') {
                    Some((unit, pid)) => (unit, pid.starts_with(|first: char| first.is_ascii_digit())),
                    None => (name, false),
                };
                let has_host = is_host(last);
                if has_pid || has_host && is_time(before_last) {
                    let node = if has_host && !last.starts_with("localhost") { last } else { "" };
                    return Some(Self { node, program: program_of_unit(unit), unit });
                }
            }
            before_last = last;
            last = word;
        }
        None
    }

    /// The name of a static pod is that of its container, a hyphen, and that of its node.
    fn of_pod(prefix: &'a str) -> Option<Self> {
        let words = || prefix.split([' ', '/', '[', ']', ':', '"', ',', '|']);
        let program = *STATIC_PODS.iter().find(|program| words().any(|word| word == **program))?;
        let node = words().find_map(|word| node_of_pod(word, program));
        Some(Self { node: node.unwrap_or_default(), program, unit: "" })
    }
}

fn is_time(word: &str) -> bool {
    let is_zone = (3..=5).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_uppercase());
    is_zone || word.starts_with(|first: char| first.is_ascii_digit()) && word.contains([':', '.'])
}

fn is_host(word: &str) -> bool {
    let has_name_bytes = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_'));
    let is_address = || word.bytes().filter(|byte| *byte == b'.').count() == 3;
    has_name_bytes && (word.bytes().any(|byte| byte.is_ascii_alphabetic()) && !is_time(word) || is_address())
}

/// The node of a pod of `program`, unless its name is that of a StatefulSet's or a Deployment's pod.
fn node_of_pod<'a>(pod: &'a str, program: &str) -> Option<&'a str> {
    let node = pod.strip_prefix(program)?.strip_prefix('-')?;
    let suffix = node.rsplit('-').next()?;
    let is_ordinal = node.bytes().all(|byte| byte.is_ascii_digit());
    // Kubernetes draws a generated suffix from these.
    let is_generated = suffix.len() == 5
        && node.matches('-').count() <= 1
        && suffix.bytes().all(|byte| b"bcdfghjklmnpqrstvwxz2456789".contains(&byte));
    (!is_ordinal && !is_generated).then_some(node)
}

/// The node in `START logs for container kube-apiserver of pod kube-system/kube-apiserver-cp-2`.
pub fn node_of_banner(title: &[u8]) -> &[u8] {
    let title = str::from_utf8(title).ok().filter(|title| title.starts_with("START "));
    let pod = title.and_then(|title| split(title, " of pod kube-system/")).map_or("", |(_, pod)| pod);
    STATIC_PODS.iter().find_map(|program| node_of_pod(pod, program)).unwrap_or_default().as_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_names_its_node_and_its_program_or_neither() {
        for (prefix, node, program) in [
            ("May 11 05:40:09 cp-1 kubelet[700]:", "cp-1", "kubelet"),
            ("May 11 05:40:09 cp-1 etcd:", "cp-1", "etcd"),
            ("Mon 2026-05-11 05:40:09 UTC cp-1.example.com rke2-server.service[7]:", "cp-1.example.com", "rke2"),
            ("2026-05-11T05:40:09+00:00 pi microk8s.daemon-k8s-dqlite[7]:", "pi", "etcd"),
            ("May 11 05:40:09 cp-1 sshd[9]:", "cp-1", ""),
            ("May 11 05:40:09 localhost k3s[9]:", "", "k3s"),
            ("May 11 05:40:09 kubelet[9]:", "", "kubelet"),
            ("[  812.345678] k3s[400]:", "", "k3s"),
            ("cp-oak kube-apiserver[7100]:", "cp-oak", "kube-apiserver"),
            ("[pod/kube-scheduler-cp-2/kube-scheduler] 2026-05-11T05:40:09Z", "cp-2", "kube-scheduler"),
            ("kube-system etcd-cp-3 etcd", "cp-3", "etcd"),
            ("[pod/etcd-0/etcd]", "", "etcd"),
            ("[pod/kube-apiserver-7d9f8b6c5-x2x4z/kube-apiserver]", "", "kube-apiserver"),
            ("2026-05-11T05:40:09.000000+00:00 kube-apiserver-0f1e2d3c", "", ""),
            ("192.0.2.21:", "192.0.2.21", ""),
            ("apiserver.log:812:", "", ""),
        ] {
            let identity = Identity::of_prefix(prefix);
            assert_eq!((identity.node, identity.program), (node, program), "{prefix}");
        }
    }
}
