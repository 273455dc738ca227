//! The event: everything that is known about one entry.

use super::names::{Cause, Kind, LogFormat, Severity};
use super::time::Time;
use super::trace::Trace;

/// Everything that is known about one entry.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Event<'a> {
    /// What sort of entry it is.
    pub kind: Kind,
    /// Which program's log format it came in.
    pub format: LogFormat,
    /// Absent on a trace's lines that came without their header.
    pub severity: Option<Severity>,
    /// When it was logged.
    pub time: Option<Time>,
    /// The process id in klog's header.
    pub pid: Option<u64>,
    /// The base name of the source file that logged it.
    pub file: &'a str,
    /// The line in that file.
    pub line: Option<u64>,
    /// `file:line`.
    pub source: &'a str,
    /// The text after the header, a structured entry's message, or a trace's name.
    pub message: &'a str,
    /// What a journal or a log viewer had put before the first line.
    pub prefix: &'a str,
    /// The cluster that it comes from.
    pub cluster: &'a str,
    /// The program that logged it, where a banner, a wrapper or the file's place says so.
    pub component: &'a str,
    /// The node that it ran on, where the file's place says so.
    pub node: &'a str,
    /// The file that it was read from, where the command found that file in a folder or an archive.
    pub path: &'a str,

    /// How long the request or the operation took.
    pub latency_ms: Option<f64>,
    /// What was asked for, in the audit log's terms.
    pub request: Request<'a>,
    /// The path, with the query where it was logged.
    pub url: &'a str,
    /// The id that the API server gave the request, or that the client chose.
    pub audit_id: &'a str,
    /// The caller's address, without a port.
    pub client: &'a str,
    /// The caller's user agent.
    pub user_agent: &'a str,
    /// The HTTP status.
    pub status: Option<u64>,
    /// Who authenticated.
    pub user: &'a str,
    /// Whom `user` acted as.
    pub impersonated_user: &'a str,
    /// An audit event's stage, such as `ResponseComplete`.
    pub stage: &'a str,
    /// The request was for an API version that is deprecated.
    pub deprecated: bool,
    /// The Kubernetes release that no longer serves that API version, such as `1.32`.
    pub removed_in: &'a str,
    /// The id of the etcd member that logged it.
    pub member: &'a str,
    /// The size of a request to etcd.
    pub request_bytes: Option<u64>,
    /// The size of etcd's answer.
    pub response_bytes: Option<u64>,
    /// The number of keys in etcd's answer.
    pub response_count: Option<u64>,

    /// The error's own text.
    pub error: &'a str,
    /// The innermost cause: one of the built-in classes, or one from the user's rules.
    pub error_class: &'a str,
    /// What was being called.
    pub dependency: &'a str,
    /// The webhook that failed, or else the slowest one.
    pub webhook: &'a str,
    /// Whether the request went on without that webhook.
    pub fail_open: Option<bool>,
    /// The cause of which this entry is direct evidence.
    pub signal: Option<Cause>,
    /// Equal for entries that differ only in names, addresses, ids, numbers and times.
    pub fingerprint: Option<u64>,
    /// It repeats a failure that another entry reports.
    pub echo: bool,
    /// On a collapsed event: how many entries it stands for, itself included.
    pub repeats: Option<u64>,
    /// On a collapsed event: when the last of them was logged.
    pub last_time: Option<Time>,

    /// The pairs that have no field of their own.
    pub kv: &'a [(&'a str, &'a str)],
    /// The steps, and where the time went.
    pub trace: Option<&'a Trace<'a>>,

    /// On an incident's record: the keys that `docs/fields.md` lists.
    pub incident: Option<&'a serde_json::Value>,

    /// An expected end never came.
    pub incomplete: bool,
    /// These are more lines of an entry that has already left.
    pub continued: bool,
    /// Fields were cut to fit the limits.
    pub truncated: bool,
    /// A secret was removed from the text.
    pub redacted: bool,

    /// A bit for each row of the table of fields that is not to be written.
    pub(crate) unwritten: u64,
}

impl Event<'_> {
    /// Whether it is a line of etcd's client library, in another program's log.
    pub fn is_etcd_client(&self) -> bool {
        self.format == LogFormat::Etcd && self.kv.contains(&("logger", "etcd-client"))
    }
}

/// A request to the API server, as its audit log would describe it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request<'a> {
    /// `update`, not `PUT`.
    pub verb: &'a str,
    /// The plural, as in a URL.
    pub resource: &'a str,
    /// Such as `status`.
    pub subresource: &'a str,
    /// Empty for the core group.
    pub api_group: &'a str,
    /// Such as `v1`.
    pub api_version: &'a str,
    /// The object's namespace.
    pub namespace: &'a str,
    /// The object's name.
    pub name: &'a str,
}

/// The fields of a record that is no entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Labels<'a> {
    /// The cluster that it comes from.
    pub cluster: &'a str,
    /// The program that wrote it.
    pub component: &'a str,
    /// The node that it ran on.
    pub node: &'a str,
    /// A secret was removed from it.
    pub redacted: bool,
}
