//! The logrus lines of k3s, RKE2, k0s, kine, dqlite and the container runtimes.
//!
//! ```text
//! time="2026-05-11T05:40:09Z" level=fatal msg="starting kubernetes: preparing server: …" error="…"
//! FATA[2026-05-11T05:40:09.272Z] starting kubernetes: preparing server: …         on a terminal
//! ```
//!
//! Only the lines that tell of a failure, a start or a stop are entries. The rest pass through.

use crate::classify::Dependency;
use crate::enrich::Reading;
use crate::event::Severity;
use crate::parse::{duration, structured};
use crate::text::{cut, split, until};

/// The programs that run others in their own process, or under it. `etcd` is kine or dqlite here.
const SUPERVISORS: [&str; 5] = ["k3s", "rke2", "k0s", "kubelite", "etcd"];
const RUNTIMES: [&str; 3] = ["containerd", "dockerd", "crio"];

/// How the lines start that tell of a start or a stop, and the program that writes each.
const MILESTONES: [(&str, &str); 10] = [
    ("Starting k3s ", "k3s"),
    ("k3s is up and running", "k3s"),
    ("Starting rke2 ", "rke2"),
    ("rke2 is up and running", "rke2"),
    ("starting containerd", "containerd"),
    ("containerd successfully booted", "containerd"),
    ("Kube API server is now running", ""),
    ("Shutdown request received", ""),
    ("Kine available at ", ""),
    ("Kine listening on ", ""),
];

/// Words that only these programs write, for when nothing is known of the writer.
const OWN_WORDS: [&str; 14] = [
    "/var/lib/rancher/",
    "starting kubernetes: ",
    "preparing server: ",
    "apiserver exited: ",
    "kubelet exited: ",
    "controller-manager exited: ",
    "scheduler exited: ",
    "leaderelection lost for ",
    "Failed to test data store connection",
    "Failed to test etcd connection",
    "failed to get CA certs",
    "Slow SQL",
    "error while range on /registry/",
    "raft_start()",
];

/// How kine and dqlite start their errors.
const DATASTORE_ERRORS: [&str; 5] =
    ["error while range on ", "error in txn", "error in put", "Compact failed", "Failed to list latest changes"];

pub fn is_marked(line: &[u8]) -> bool {
    line.starts_with(b"time=") || line.starts_with(b"level=") || terminal_level(line).is_some()
}

/// The level that a line on a terminal starts with, as in `ERRO[0012] `.
fn terminal_level(line: &[u8]) -> Option<&'static str> {
    let (level, [b'[', b'0'..=b'9', ..]) = line.split_first_chunk::<4>()? else { return None };
    Some(match level {
        b"INFO" => "info",
        b"WARN" => "warning",
        b"ERRO" => "error",
        b"FATA" | b"PANI" => "fatal",
        _ => return None,
    })
}

#[derive(Default)]
struct Parts<'a> {
    time: &'a str,
    level: &'a str,
    message: &'a str,
    error: &'a str,
}

pub fn read<'a>(reading: &mut Reading<'a>, line: &'a str) -> Option<()> {
    is_marked(line.as_bytes()).then_some(())?;
    let parts = split_line(reading, line)?;
    let message = parts.message.trim_ascii_end();
    let milestone = MILESTONES.iter().find(|(start, _)| message.starts_with(start));
    if let Some((_, program)) = milestone.filter(|(_, program)| !program.is_empty()) {
        reading.event.component = program;
    }
    let is_runtime = RUNTIMES.contains(&reading.writer.program);
    let is_ours = is_runtime
        || SUPERVISORS.contains(&reading.writer.program)
        || !reading.event.component.is_empty()
        || OWN_WORDS.iter().any(|word| message.contains(word));
    let severity = match parts.level {
        "info" if is_runtime && milestone.is_none() => return None,
        "info" => Severity::Info,
        "warning" | "warn" => Severity::Warning,
        "error" => Severity::Error,
        "fatal" | "panic" => Severity::Fatal,
        _ => return None,
    };
    is_ours.then_some(())?;
    reading.set_severity(severity);
    reading.event.message = message;
    // A command line has words such as `timeout` in it.
    if milestone.is_none() && !message.starts_with("Running ") || severity > Severity::Info {
        read_failure(reading, message, parts.error);
    }
    if severity == Severity::Info && milestone.is_none() && reading.event.error_class.is_empty() {
        return None;
    }
    reading.set_zoned_time(parts.time);
    reading.local_time = parts.time.parse().ok().filter(|_| reading.event.time.is_none());
    Some(())
}

fn split_line<'a>(reading: &mut Reading<'a>, line: &'a str) -> Option<Parts<'a>> {
    if let Some(level) = terminal_level(line.as_bytes()) {
        let (time, message) = split(&line[5..], "] ")?;
        return Some(Parts { time, level, message, error: "" });
    }
    let mut parts = Parts::default();
    let mut pairs = structured::bare_pairs(line, reading.arena);
    for (key, value) in &mut pairs {
        match key {
            "time" if parts.time.is_empty() => parts.time = value,
            "level" if parts.level.is_empty() => parts.level = value,
            "msg" if parts.message.is_empty() => parts.message = value,
            "error" | "err" if parts.error.is_empty() => parts.error = value,
            _ => reading.add_pair(key, value),
        }
    }
    reading.needs_text |= !pairs.leftover().is_empty();
    Some(parts).filter(|parts| !parts.message.is_empty())
}

fn read_failure<'a>(reading: &mut Reading<'a>, message: &'a str, error: &'a str) {
    if message.starts_with("Slow SQL") {
        // The statement's arguments follow, which are keys that clients chose.
        let total = split(message, "(total time: ").and_then(|(_, rest)| cut(rest, b')')).map(|(total, _)| total);
        reading.event.latency_ms = total.or_else(|| reading.pair("duration")).and_then(duration::millis);
        reading.evidence.calls(Dependency::Etcd);
        reading.prose(until(message, b':'));
    } else {
        if DATASTORE_ERRORS.iter().any(|start| message.starts_with(start)) {
            reading.evidence.calls(Dependency::Etcd);
        }
        reading.prose(message);
        reading.error_value(error);
    }
    reading.classify();
}
