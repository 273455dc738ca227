//! The entries that only repeat a failure which another entry reports.
//!
//! A request that times out prints one `timeout.go` line. Around it come the handler's own error, and the server's
//! failures to write them to a connection that the timeout has taken over.

use crate::event::Event;

/// Whether the entry is one of those. Its own text is enough to tell, so no record has to wait.
pub fn is_echo(event: &Event) -> bool {
    let says = |phrase: &str| event.message.contains(phrase) || event.error.contains(phrase);
    match event.file {
        "writers.go" | "status.go" => event.error_class == "handler_timeout" || says("unable to write a fallback"),
        "finisher.go" => says("post-timeout activity") && event.error_class != "panic",
        _ => false,
    }
}
