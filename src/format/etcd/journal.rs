//! etcd 3.4 and earlier under systemd. There capnslog writes to the journal, and leaves out its time, level and package.
//!
//! ```text
//! May 11 05:40:09 cp-1 etcd[611]: the member has been permanently removed from the cluster
//! ```
//!
//! So the level has to come from the words. They are those of etcd 3.3 and 3.4.

use super::capnslog::read_message;
use super::message::raft_member;
use crate::enrich::Reading;
use crate::event::Severity;

/// How the messages start after which etcd exits.
const FATAL: [&str; 33] = [
    "--advertise-client-urls ",
    "--initial-advertise-peer-urls ",
    "--initial-cluster ",
    "WAL error (",
    "cannot access data directory",
    "cannot access member directory",
    "cannot commit tx",
    "cannot fetch cluster info",
    "cannot listen on TLS",
    "cannot open database",
    "cannot write to ",
    "cluster cannot be downgraded",
    "conflicting environment variable",
    "couldn't find local name",
    "create snapshot directory error",
    "create wal error",
    "database file (",
    "error listing data dir",
    "error setting up initial cluster",
    "error validating peerURLs",
    "failed to purge ",
    "failed to raft save",
    "failed to save Raft",
    "failed to save state",
    "listen tcp ",
    "open /",
    "open wal error",
    "raft save state",
    "read wal error",
    "recovering backend from snapshot error",
    "save snapshot error",
    "tocommit(",
    "unexpected error setting up",
];

const ERRORS: [&str; 7] = [
    "error verifying flags",
    "etcd on unsupported platform",
    "publish error",
    "request cluster ID mismatch",
    "request sent was ignored",
    "streaming request ignored",
    "the member has been permanently removed",
];

const WARNINGS: [&str; 12] = [
    "alarm NOSPACE raised",
    "alarm CORRUPT raised",
    "cannot get the version of member",
    "failed to dial ",
    "failed to reach the peerURL",
    "failed to send out heartbeat",
    "health check for peer",
    "lost the TCP streaming connection",
    "rejected connection from",
    "sync duration of",
    "the clock difference against peer",
    "the data-dir used by this member",
];

const NOTICES: [&str; 5] = [
    "etcd Version: ",
    "read-only range request",
    "ready to serve client requests",
    "received terminated signal",
    "restarting member ",
];

/// The level of a message that is known to be etcd's.
fn known_level(line: &[u8]) -> Option<Severity> {
    let starts = |list: &[&str]| list.iter().any(|start| line.starts_with(start.as_bytes()));
    Some(match () {
        () if starts(&FATAL) || line.starts_with(b"member ") && line.ends_with(b" bootstrapped") => Severity::Fatal,
        () if starts(&ERRORS) => Severity::Error,
        () if starts(&WARNINGS) => Severity::Warning,
        () if starts(&NOTICES) => Severity::Info,
        () => return None,
    })
}

/// Whether a line has the words of one of etcd's messages.
pub fn sounds_like_etcd(line: &[u8]) -> bool {
    known_level(line).is_some() || str::from_utf8(line).is_ok_and(|line| !raft_member(line).is_empty())
}

pub fn read<'a>(reading: &mut Reading<'a>, line: &'a str) -> Option<()> {
    // Beside its log, etcd prints its usage, gRPC's lines and Go's errors.
    let is_message = || {
        let is_other = ["flag ", "invalid ", "panic: ", "fatal error: ", "http: ", "Error: ", "time=", "usage: "];
        line.starts_with(|first: char| first.is_ascii_alphanumeric())
            && !line.ends_with(':')
            && !is_other.iter().any(|start| line.starts_with(start))
    };
    let is_unit = reading.writer.unit.starts_with("etcd");
    if reading.writer.program != "etcd" || !(sounds_like_etcd(line.as_bytes()) || is_unit && is_message()) {
        return None;
    }
    reading.set_severity(known_level(line.as_bytes()).unwrap_or(Severity::Info));
    read_message(reading, line, true);
    let event = &mut reading.event;
    if event.latency_ms.is_some() {
        event.severity = Some(Severity::Warning);
    }
    Some(())
}
