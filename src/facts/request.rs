//! Requests to the API server: which entries tell of one, and whether it was slow or failed.

use crate::event::{Event, Kind, TraceKind};
use serde::{Deserialize, Serialize};

/// A request that takes this long is slow. The API server traces and annotates requests from here on.
pub const SLOW_MS: f64 = 500.0;

/// The kinds of entry that tell of a request. Each comes at most once for a request, and a request can have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Source {
    /// The trace of a whole request.
    Trace,
    /// The audit event that ends it.
    Audit,
    /// The API server's line for a request that it has served.
    RequestLog,
    /// The `timeout.go` line of a request that timed out.
    Timeout,
    /// The `wrap.go` line of a request that was aborted.
    Abort,
    /// An error that does not say which request it failed.
    Anonymous,
}

impl Source {
    #[inline]
    fn of(event: &Event) -> Option<Self> {
        match (event.kind, event.file) {
            _ if event.continued => None,
            (Kind::Audit, _) => ends_request(event).then_some(Self::Audit),
            (Kind::RequestLog, _) => Some(Self::RequestLog),
            (Kind::Trace, _) => event.trace.filter(|trace| trace.kind == Some(TraceKind::Request)).map(|_| Self::Trace),
            _ if event.echo || event.error_class.is_empty() => None,
            (_, "timeout.go") => Some(Self::Timeout),
            (_, "wrap.go") => Some(Self::Abort),
            // A caller that hangs up is no failure of the server's.
            (_, "status.go") if !matches!(event.error_class, "canceled" | "connection_closed") => Some(Self::Anonymous),
            (_, "dispatcher.go") if event.fail_open == Some(false) => Some(Self::Anonymous),
            (_, "authentication.go") if event.message.starts_with("Unable to authenticate") => Some(Self::Anonymous),
            _ => None,
        }
    }
}

/// What one entry says of a request.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RequestFact {
    /// The kind of entry.
    pub source: Source,
    /// How long the request took. A watch, a session and a health check have no latency.
    pub latency_ms: Option<f64>,
    /// It got status 401, 429 or 5xx, timed out, or met a webhook that failed closed.
    pub has_failed: bool,
    /// How many requests the event stands for.
    pub count: u64,
}

impl RequestFact {
    /// Whether it took [`SLOW_MS`] or more.
    pub fn is_slow(&self) -> bool {
        self.latency_ms.is_some_and(|latency| latency >= SLOW_MS)
    }
}

/// The request that the event ends, if it ends one.
#[inline]
pub fn request(event: &Event) -> Option<RequestFact> {
    let source = Source::of(event)?;
    let is_from_client = !is_health_check(event);
    let is_stream = event.status == Some(101) || event.request.verb == "watch" && source != Source::Trace;
    Some(RequestFact {
        source,
        latency_ms: event.latency_ms.filter(|_| is_from_client && !is_stream),
        has_failed: is_from_client && shows_failure(event, source),
        count: event.repeats.unwrap_or(1),
    })
}

fn shows_failure(event: &Event, source: Source) -> bool {
    match source {
        Source::Audit | Source::RequestLog if event.status.is_some() => {
            is_failure_status(event.status) && !waits_for_budget(event)
        }
        Source::Audit | Source::RequestLog | Source::Trace => {
            let is_answer = matches!(
                event.error_class,
                "" | "not_found" | "conflict" | "already_exists" | "invalid" | "forbidden" | "admission_denied"
            );
            event.fail_open.map_or(!is_answer, |is_open| !is_open)
        }
        Source::Timeout | Source::Abort | Source::Anonymous => true,
    }
}

/// An eviction is refused with 429 for as long as a disruption budget does not allow it.
fn waits_for_budget(event: &Event) -> bool {
    event.status == Some(429) && event.request.subresource == "eviction"
}

/// Whether the event ends a slow request.
pub fn is_slow(event: &Event) -> bool {
    request(event).is_some_and(|request| request.is_slow())
}

/// Whether the event ends a request that failed.
pub fn has_failed(event: &Event) -> bool {
    request(event).is_some_and(|request| request.has_failed)
}

/// The server's own failures, its refusals under load, and bad credentials. Other refusals are the API at work.
pub fn is_failure_status(status: Option<u64>) -> bool {
    matches!(status, Some(401 | 429 | 500..))
}

/// Whether an audit event is the last of its request. A request that fails to authenticate has no `ResponseComplete`.
#[inline]
pub fn ends_request(event: &Event) -> bool {
    match event.stage {
        "RequestReceived" => false,
        "ResponseStarted" => event.status == Some(401),
        _ => true,
    }
}

/// Whether the request is for `/healthz`, `/livez` or `/readyz`, or for one of their checks.
#[inline]
pub fn is_health_check(event: &Event) -> bool {
    let is_for =
        |path: &str| event.url.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?']));
    event.request.resource.is_empty() && ["/healthz", "/livez", "/readyz"].into_iter().any(is_for)
}

/// Whether the entry counts as one error. An audited refusal, such as `not found`, is the API at work.
pub fn is_failure(event: &Event) -> bool {
    let is_notable =
        || has_failed(event) || ends_request(event) && (event.status == Some(403) || event.signal.is_some());
    !event.error_class.is_empty() && !event.echo && !event.continued && (event.kind != Kind::Audit || is_notable())
}

/// Whether an audit event is routine: a read, a lease's renewal or a health check that succeeded in under
/// [`SLOW_MS`], or a stage that does not end its request.
///
/// Any other write, a read of secrets, a session and an impersonation are never routine, at any stage.
pub fn is_routine(event: &Event) -> bool {
    let request = &event.request;
    let is_session = matches!(request.subresource, "exec" | "attach" | "portforward" | "proxy");
    let is_sensitive = request.resource == "secrets" || is_session || !event.impersonated_user.is_empty();
    let is_renewal = request.resource == "leases" && matches!(request.verb, "update" | "patch");
    let is_read = matches!(request.verb, "get" | "list" | "watch" | "head");
    let has_succeeded = match event.status {
        Some(status) => (200..400).contains(&status),
        None => !ends_request(event),
    };
    let is_quick = event.latency_ms.is_none_or(|latency| latency < SLOW_MS);
    event.kind == Kind::Audit
        && (is_read || is_renewal)
        && !is_sensitive
        && has_succeeded
        && is_quick
        && event.fail_open.is_none()
}

/// Who authenticated, or else the program that called.
pub fn client<'a>(event: &Event<'a>) -> &'a str {
    if event.user.is_empty() { event.user_agent.split(' ').next().unwrap_or_default() } else { event.user }
}

/// The verb and the resource, such as `update pods/status`.
pub fn operation(event: &Event) -> String {
    match (event.request.verb, event.request.resource, event.request.subresource) {
        (verb, "", _) => [verb, " (no resource)"].concat(),
        (verb, resource, "") => [verb, " ", resource].concat(),
        (verb, resource, subresource) => [verb, " ", resource, "/", subresource].concat(),
    }
}
