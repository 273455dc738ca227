//! What the three forms of etcd's log share in reading a message.

use crate::classify::{Class, Dependency};
use crate::enrich::Reading;
use crate::text::hex_run;

/// Classifies an entry whose message, error and latency have been set.
pub fn classify<'a>(reading: &mut Reading<'a>, error: &'a str) {
    let message = reading.event.message;
    reading.prose(message);
    reading.error_value(error);
    reading.evidence.call = None;
    // A bare `EOF` on a listener is a probe of its port, not a failed handshake.
    if message.starts_with("rejected connection") && error == "EOF" {
        reading.set_verdict(Class::ConnectionClosed.into());
    } else if error.starts_with("rpc error: code = DeadlineExceeded ") {
        // What follows the code is the last state of any one endpoint. The call itself timed out.
        reading.set_verdict(Class::Timeout.into());
    } else {
        reading.classify();
    }
    let event = &mut reading.event;
    if event.latency_ms.is_some() || !event.error_class.is_empty() && event.dependency.is_empty() {
        event.dependency = Dependency::Etcd.name();
    }
}

/// The id of the member that a line of raft's starts with, which is always the one that logs.
pub fn raft_member(message: &str) -> &str {
    let text = message.strip_prefix("raft.node: ").unwrap_or(message);
    leading_id(text)
}

/// The member's id that starts `text`: 64 bits in hexadecimal, without leading zeros.
pub fn leading_id(text: &str) -> &str {
    let length = hex_run(text);
    if (12..=16).contains(&length) && text[length..].starts_with(' ') { &text[..length] } else { "" }
}
