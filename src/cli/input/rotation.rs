//! The names that rotation gives to the parts of a log, and the order of those parts.
//!
//! ```text
//! syslog.1, syslog.2.gz                        logrotate and Docker: the highest number is the oldest
//! kube-apiserver.log-20260511                  logrotate's dateext
//! 0.log.20260511-054009.gz                     the kubelet
//! audit-2026-05-11T05-40-09.272.log            the API server's audit log, etcd and RKE2
//! ```

use regex::Regex;
use std::cmp::Reverse;
use std::sync::LazyLock;

/// A file's place in its log. The order is by log, and within a log from the oldest part to the current one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    folder: String,
    /// The kubelet names a container's logs by its count of restarts, and 10 comes after 9.
    restart: Option<u32>,
    /// The name of the current part.
    name: String,
    is_current: bool,
    number: Reverse<Option<u32>>,
    date: String,
}

impl Part {
    pub fn of(path: &str) -> Self {
        static ROTATED: LazyLock<[Regex; 4]> = LazyLock::new(|| {
            [
                r"^(?<name>.*[^\d.])\.(?<number>\d{1,4})$",
                r"^(?<name>.+?)[-._](?<date>(?:19|20)\d\d-?[01]\d-?[0-3]\d[-\d_.T:]*)$",
                r"^(?<name>.+?)-(?<date>\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3})(?<extension>\.\w+)$",
                r"^(?<name>.+\.log)\.(?<date>old|bak|[\d.-]+\.tmp)$",
            ]
            .map(|pattern| Regex::new(pattern).expect("it is valid"))
        });
        let (folder, file) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let unpacked = [".gz", ".zst"].iter().find_map(|extension| file.strip_suffix(extension)).unwrap_or(file);
        let found = ROTATED.iter().find_map(|pattern| pattern.captures(unpacked));
        let part = |name| found.as_ref().and_then(|found| found.name(name)).map_or("", |part| part.as_str());
        let name = if found.is_some() { [part("name"), part("extension")].concat() } else { unpacked.to_owned() };
        Self {
            folder: folder.into(),
            restart: name.split('.').next().and_then(|number| number.parse().ok()),
            name,
            is_current: found.is_none() && unpacked == file,
            number: Reverse(part("number").parse().ok()),
            date: part("date").into(),
        }
    }

    /// Equal for the parts of one log.
    pub fn log(&self) -> (&str, &str) {
        (&self.folder, &self.name)
    }

    /// Whether it is the part that is written to, and not a rotated or compressed one.
    pub fn is_current(&self) -> bool {
        self.is_current
    }
}

#[cfg(test)]
mod tests {
    use super::Part;

    #[test]
    fn the_parts_of_a_log_sort_from_the_oldest() {
        for names in [
            &["syslog.10.gz", "syslog.2.gz", "syslog.1", "syslog"][..],
            &["kube-apiserver.log-20260510.gz", "kube-apiserver.log-20260511", "kube-apiserver.log"],
            &["messages-2026-05-10", "messages-2026-05-11", "messages"],
            &["0.log.20260511-054009.gz", "0.log.20260511-064009", "0.log"],
            &["audit-2026-05-11T05-40-09.272.log.gz", "audit-2026-05-11T06-00-00.000.log", "audit.log"],
        ] {
            let parts: Vec<_> = names.iter().map(|name| Part::of(&format!("var/log/{name}"))).collect();
            assert!(parts.windows(2).all(|pair| pair[0] < pair[1] && pair[0].log() == pair[1].log()), "{parts:#?}");
        }
    }

    #[test]
    fn restarts_and_numbered_hosts_are_logs_of_their_own() {
        for [first, second] in [["9.log", "10.log"], ["api-192.0.2.1", "api-192.0.2.2"], ["etcd-1.log", "etcd-2.log"]] {
            assert!(Part::of(first) < Part::of(second) && Part::of(first).log() != Part::of(second).log(), "{first}");
        }
    }
}
