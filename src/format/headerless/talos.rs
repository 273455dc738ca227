//! What Talos says about etcd and the kubelet, which it runs in place of systemd.
//!
//! ```text
//! [talos] service[etcd](Running): Health check failed: context deadline exceeded
//! [talos] retrying error: etcdserver: can only promote a learner member which is in sync with leader
//! ```

use crate::enrich::Reading;
use crate::event::Severity;
use crate::text::split;

const MARK: &str = "[talos] ";

pub fn is_marked(line: &[u8]) -> bool {
    line.starts_with(MARK.as_bytes())
}

pub fn read<'a>(reading: &mut Reading<'a>, line: &'a str) -> Option<()> {
    let message = line.strip_prefix(MARK)?;
    let error = match message.strip_prefix("retrying error: ") {
        Some(error) => error,
        None => read_service(reading, message)?,
    };
    reading.set_severity(if error.is_empty() { Severity::Info } else { Severity::Error });
    reading.event.message = message;
    reading.error_value(error);
    reading.classify();
    Some(())
}

/// Reads `service[etcd](Running): text`, and returns the error in it, if any.
fn read_service<'a>(reading: &mut Reading<'a>, message: &'a str) -> Option<&'a str> {
    let (service, rest) = split(message.strip_prefix("service[")?, "](")?;
    let (phase, text) = split(rest, "): ")?;
    reading.event.component = match service {
        "etcd" | "kubelet" => service,
        "cri" => "containerd",
        _ => return None,
    };
    let (state, error) = match phase {
        "Running" if text.starts_with("Started task ") => ("started", ""),
        "Running" => ("", text.strip_prefix("Health check failed: ")?),
        "Stopping" if text.starts_with("Sending SIGTERM") => ("stopping", ""),
        "Finished" => ("stopped", ""),
        "Failed" => ("failed", text),
        "Waiting" if text.starts_with("Error running ") => ("exited", text),
        "Waiting" if text.contains(" exited without error") => ("exited", ""),
        _ => return None,
    };
    reading.add_clean_pair("state", state);
    Some(error)
}
