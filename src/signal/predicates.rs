//! The questions that several rows ask of an entry.

use crate::event::{Bottleneck, Event, LogFormat, Severity};

/// The Kubernetes objective for a request on one object is a second, so a longer wait is a fault.
pub const STALL_MS: f64 = 1000.0;

#[inline]
pub fn is_stalled(event: &Event) -> bool {
    event.latency_ms.is_some_and(|latency| latency >= STALL_MS)
}

/// Whether the entry is a failure of this class, in a call to this dependency.
#[inline]
pub fn failed(event: &Event, class: &str, dependency: &str) -> bool {
    event.error_class == class && event.dependency == dependency
}

/// Whether the error or the message has `text`. A client can put any text there, so test the class first.
pub fn has(event: &Event, text: &str) -> bool {
    event.error.contains(text) || event.message.contains(text)
}

pub fn has_any(event: &Event, texts: &[&str]) -> bool {
    texts.iter().any(|text| has(event, text))
}

/// The value of a pair. Empty if there is none.
pub fn pair<'a>(event: &Event<'a>, name: &str) -> &'a str {
    event.kv.iter().find(|(key, _)| *key == name).map_or("", |(_, value)| value)
}

/// Whether the entry is from etcd's own log, and not from its client.
#[inline]
pub fn is_etcd_server(event: &Event) -> bool {
    event.format == LogFormat::Etcd && !event.is_etcd_client()
}

/// Whether the entry is from a container runtime's own log.
pub fn is_runtime(event: &Event) -> bool {
    matches!(event.component, "containerd" | "dockerd" | "crio")
}

/// Whether the entry reports a failure that is not merely its caller going away, or a policy's refusal.
#[inline]
pub fn is_fault(event: &Event) -> bool {
    !matches!(event.error_class, "" | "canceled" | "admission_denied")
}

/// Whether the request spent a second or more, and more than anywhere else, in this part.
#[inline]
pub fn waited_for(event: &Event, part: Bottleneck) -> bool {
    let Some(trace) = event.trace else { return false };
    trace.shares.is_some_and(|shares| shares.bottleneck == part) && spent_in(event, part) >= STALL_MS
}

fn spent_in(event: &Event, part: Bottleneck) -> f64 {
    let Some((trace, shares)) = event.trace.and_then(|trace| Some((trace, trace.shares?))) else { return 0.0 };
    let annotated = |name| crate::parse::duration::millis(pair(event, name)).unwrap_or(0.0);
    match part {
        Bottleneck::Storage => shares.storage_ms,
        Bottleneck::Webhook => shares.webhook_ms,
        Bottleneck::Queue => annotated("apf_queue_wait"),
        Bottleneck::Authentication => annotated("authentication"),
        Bottleneck::Authorization => annotated("authorization"),
        _ => trace.slowest_step.map_or(0.0, |(_, duration)| duration),
    }
}

/// Whether the process ends after this entry, because of the failure that it reports.
///
/// A lost lease is not included: from the entry alone it cannot be told from an orderly stop.
#[inline]
pub fn is_last_words(event: &Event) -> bool {
    event.severity == Some(Severity::Fatal) || event.severity > Some(Severity::Info) && gives_up_starting(event)
}

/// Whether it is an entry, at any level, that a program logs just before it exits without having started.
pub fn gives_up_starting(event: &Event) -> bool {
    let message = event.message;
    match event.format {
        LogFormat::Klog => matches!(
            message,
            "command failed"
                // The controller manager.
                | "Error building controller context"
                | "Error starting controllers"
                // The kubelet.
                | "Failed to construct kubelet dependencies"
                | "Failed to initialize internal modules"
                | "Failed to listen and serve"
                | "Failed to load kubelet config file"
                | "Failed to parse kubelet flag"
                | "Failed to run kubelet"
                | "Failed to set feature gates from initial flags-based config"
                | "Failed to start ContainerManager"
                | "Failed to start cAdvisor"
                | "Failed to validate kubelet configuration"
                | "Failed to validate kubelet flags"
        ),
        LogFormat::Etcd => {
            matches!(message, "failed to verify flags" | "failed to start" | "discovery failed")
                || message.starts_with("error verifying flags")
                || message.starts_with("etcd on unsupported platform")
                || message.starts_with("Refusing to run etcd")
        }
        // k3s, with the error of one of its parts after it.
        LogFormat::Logrus => message.starts_with("Shutdown request received: "),
        _ => false,
    }
}
