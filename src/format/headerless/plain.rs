//! What a Go program writes straight to its standard error: the error that it exits with, and its HTTP server's errors.
//!
//! ```text
//! Error: unknown flag: --insecure-port
//! failed to create listener: failed to listen on 0.0.0.0:10259: bind: address already in use
//! 2026/05/11 05:40:09 http: Accept error: accept tcp [::]:6443: accept4: too many open files; retrying in 1s
//! ```

use crate::classify::Class;
use crate::enrich::Reading;
use crate::event::Severity;
use crate::parse::request::host;
use crate::text::{split, starts_like};
use jiff::civil::DateTime;

/// How the errors of Go's `flag` package and of `pflag` start.
const FLAG_ERRORS: [&str; 8] = [
    "unknown flag: ",
    "unknown shorthand flag: ",
    "flag provided but not defined: ",
    "flag needs an argument: ",
    "bad flag syntax: ",
    "invalid argument \"",
    "invalid value \"",
    "invalid boolean value \"",
];

/// How the other errors start that the Kubernetes programs exit with, where they print no `Error: ` before them.
const OTHER_ERRORS: [&str; 24] = [
    "containerd: failed to ",
    "containerd: invalid ",
    "Incorrect Usage: ",
    "Invalid ",
    "failed to ",
    "unable to ",
    "Unable to find suitable ",
    "invalid ",
    "cannot ",
    "could not ",
    "couldn't ",
    "error creating ",
    "error loading ",
    "error reading ",
    "error building ",
    "error initializing ",
    "error in initializing ",
    "error while ",
    "exec /",
    "open /",
    "stat /",
    "listen tcp ",
    "no kind \"",
    "tls: ",
];

/// Words that show an error to be a control plane's, when nothing is known of its writer.
const CONTROL_PLANE_WORDS: [&str; 21] = [
    "/etc/kubernetes/",
    "/srv/kubernetes/",
    "/var/lib/minikube/",
    "/var/lib/rancher/",
    "bin/kube-",
    "bin/etcd",
    "AdvertiseAddress",
    "audit policy",
    "/var/lib/kubelet/",
    "/var/lib/etcd",
    "/var/run/kubernetes",
    "run Kubelet",
    "failed to create listener",
    "feature gate",
    "admission-plugins",
    "encryption provider",
    "--etcd-",
    "service-account-",
    "request-header-client-ca-file",
    "tcp [::]:6443",
    "freepages: ",
];

/// What Go's runtime prints before it aborts, when the system refuses it a thread.
const NO_THREAD: &str = "runtime/cgo: pthread_create failed";
const HTTP_ERRORS: [&str; 2] = ["http: Accept error: ", "http: TLS handshake error from "];
/// What Go's `log` package puts before a line.
const LOG_TIME: &[u8; 20] = b"0000/00/00 00:00:00 ";

fn starts_with_any(line: &[u8], starts: &[&str]) -> bool {
    starts.iter().any(|start| line.starts_with(start.as_bytes()))
}

/// Whether a line is one that no other entry has in it.
pub fn is_marked(line: &[u8]) -> bool {
    match line.first() {
        Some(b'E') => line.starts_with(b"Error: "),
        Some(b'r') => line.starts_with(NO_THREAD.as_bytes()),
        Some(b'h') => starts_with_any(line, &HTTP_ERRORS),
        Some(b'0'..=b'9') => starts_like(line, LOG_TIME) && starts_with_any(&line[LOG_TIME.len()..], &HTTP_ERRORS),
        _ => false,
    }
}

/// Whether a line starts as an error does. It may also be a later line of another entry.
pub fn sounds_like_error(line: &[u8]) -> bool {
    line.starts_with(b"error: ") || starts_with_any(line, &FLAG_ERRORS) || starts_with_any(line, &OTHER_ERRORS)
}

pub fn read<'a>(reading: &mut Reading<'a>, line: &'a str) -> Option<()> {
    let (stamp, text) = line.split_at(if starts_like(line.as_bytes(), LOG_TIME) { LOG_TIME.len() } else { 0 });
    if starts_with_any(text.as_bytes(), &HTTP_ERRORS) {
        return read_http_error(reading, stamp, text);
    }
    // A crash comes here if no stack follows it.
    let is_crash = line.starts_with("panic: ") || line.starts_with("fatal error: ");
    if !(is_crash || is_marked(line.as_bytes()) || sounds_like_error(line.as_bytes())) {
        return None;
    }
    let error = line.strip_prefix("Error: ").or_else(|| line.strip_prefix("error: ")).unwrap_or(line);
    let follows_entries = reading.writer.follows_own_entry && !line.starts_with("fatal error: ");
    // Go's errors start in lower case. Those of other languages and tools often do not.
    let is_like_go = !error.starts_with(char::is_uppercase) || !reading.writer.unit.is_empty();
    // `error: ` is how kubectl starts its errors too, and those name the same files.
    let names_itself = !line.starts_with("error: ")
        && (names_control_plane(error) || starts_with_any(error.as_bytes(), &FLAG_ERRORS) && error.contains('-'));
    let names_itself = names_itself || line.starts_with(NO_THREAD);
    let is_known = reading.writer.is_control_plane();
    if !(is_known && (is_like_go || follows_entries) || follows_entries && is_like_go || names_itself) {
        return None;
    }
    reading.set_severity(Severity::Fatal);
    reading.event.message = line;
    reading.error_value(error);
    reading.classify();
    if is_crash {
        reading.set_verdict(Class::Panic.into());
    }
    Some(())
}

fn names_control_plane(text: &str) -> bool {
    CONTROL_PLANE_WORDS.iter().any(|word| text.contains(word))
}

fn read_http_error<'a>(reading: &mut Reading<'a>, stamp: &str, text: &'a str) -> Option<()> {
    if !(reading.writer.is_control_plane() || reading.writer.follows_own_entry || names_control_plane(text)) {
        return None;
    }
    reading.set_severity(Severity::Warning);
    reading.event.message = text;
    reading.local_time = DateTime::strptime("%Y/%m/%d %H:%M:%S ", stamp).ok();
    if let Some((address, _)) = text.strip_prefix(HTTP_ERRORS[1]).and_then(|rest| split(rest, ": ")) {
        reading.event.client = host(address);
    }
    reading.prose(text);
    reading.classify();
    Some(())
}
