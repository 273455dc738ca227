//! Phrases that give no class but say something else about a failure: who was called, and for what.

use super::class::Dependency;
use super::mask::Mask;
use crate::parse::request::Method;
use crate::parse::resources::Resource;
use crate::scan;
use crate::text::{leading_number, shorten, split, until};

#[derive(Clone, Copy, Debug)]
pub enum Clue {
    /// The entry reports a failure, so everyday words count.
    Failure,
    Calls(Dependency),
    /// The well-known port of a dependency.
    Port(Dependency),
    /// The path of a socket may follow.
    Socket,
    /// It is about an API that another server may provide.
    Extension,
    /// It is about a container's probe, whose URL is the application's own.
    Probe,
    Inotify,
    /// A call to authenticate or authorize follows, to a webhook or to the API server.
    AuthWebhook,
    /// An HTTP status may follow.
    Status,
    /// A webhook's name follows, perhaps in escaped quotes.
    Webhook,
    /// A webhook's bare name follows.
    FailurePolicy {
        is_open: bool,
    },
    /// This may be the start of a Go stack.
    Stack,
}

pub static CLUES: &[(&str, Clue)] = &[
    ("failed", Clue::Failure),
    ("unable to", Clue::Failure),
    ("error", Clue::Failure),
    ("etcdserver:", Clue::Calls(Dependency::Etcd)),
    ("EtcdError", Clue::Calls(Dependency::Etcd)),
    ("from etcd", Clue::Calls(Dependency::Etcd)),
    ("etcd failed", Clue::Calls(Dependency::Etcd)),
    ("etcd: endpoint", Clue::Calls(Dependency::Etcd)),
    ("watch chan error", Clue::Calls(Dependency::Etcd)),
    ("error dialing backend", Clue::Calls(Dependency::Kubelet)),
    ("OpenAPI spec for", Clue::Calls(Dependency::AggregatedApi)),
    ("updating APIService", Clue::Calls(Dependency::AggregatedApi)),
    ("conversion webhook for", Clue::Calls(Dependency::Webhook)),
    ("webhook authorizer", Clue::AuthWebhook),
    ("webhook authenticator", Clue::AuthWebhook),
    ("audit plugin 'webhook'", Clue::Calls(Dependency::Webhook)),
    (":2379", Clue::Port(Dependency::Etcd)),
    (":12379", Clue::Port(Dependency::Etcd)),
    (":10250", Clue::Port(Dependency::Kubelet)),
    ("dial unix", Clue::Socket),
    ("createTransport failed to connect to", Clue::Socket),
    ("runtime service failed", Clue::Calls(Dependency::ContainerRuntime)),
    ("image service failed", Clue::Calls(Dependency::ContainerRuntime)),
    ("response from daemon", Clue::Calls(Dependency::ContainerRuntime)),
    ("GenericPLEG:", Clue::Calls(Dependency::ContainerRuntime)),
    ("runtime sanity check", Clue::Calls(Dependency::ContainerRuntime)),
    ("metrics.k8s.io", Clue::Extension),
    ("complete list of server APIs", Clue::Extension),
    ("discover some groups", Clue::Extension),
    ("resource list for", Clue::Extension),
    ("fetch metrics from", Clue::Extension),
    ("probe failed", Clue::Probe),
    ("probe errored", Clue::Probe),
    ("probe for", Clue::Probe),
    ("lifecycle hook", Clue::Probe),
    ("inotify_add_watch", Clue::Inotify),
    ("statuscode:", Clue::Status),
    ("status code", Clue::Status),
    ("when calling webhook ", Clue::Webhook),
    ("webhook \"", Clue::Webhook),
    ("webhook \\", Clue::Webhook),
    ("webhook, failing open", Clue::FailurePolicy { is_open: true }),
    ("webhook, failing closed", Clue::FailurePolicy { is_open: false }),
    ("goroutine ", Clue::Stack),
];

/// The longest host name, with a scheme and a port.
const MAX_AUTHORITY: usize = 280;

/// A request that a message mentions.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub method: Method,
    /// The path and the query.
    pub uri: &'a str,
    /// The URL had a host, so this process was the client.
    pub is_outgoing: bool,
    pub audit_id: &'a str,
}

/// The first request that `text` mentions: one with an API path, or with any path after `URI=`.
pub fn first_call<'a>(text: &'a str, mask: impl FnOnce() -> Mask<'a>) -> Option<Call<'a>> {
    let mask = std::cell::LazyCell::new(mask);
    let is_path =
        |at: &usize| text[..*at].ends_with("URI=\"") || text[*at..].strip_prefix("/api").is_some_and(ends_api_prefix);
    scan::all(text.as_bytes(), |block| block.equals(b'/')).filter(is_path).find_map(|at| call(text, at, &mask))
}

/// The request whose path starts at `at`, if a method introduces it: `Get "https://host/api/…"`, `GET:https://…`,
/// `PUT "/api/…"` or `method=GET URI="/…"`.
fn call<'a>(text: &'a str, at: usize, mask: &Mask) -> Option<Call<'a>> {
    let url = url_start(text, at).unwrap_or(at);
    let (before, is_quoted) = text[..url].strip_suffix('"').map_or((&text[..url], false), |before| (before, true));
    let before = before.strip_suffix('\\').unwrap_or(before);
    let before = before.strip_suffix("URI=").unwrap_or(before).strip_suffix([' ', ':'])?;
    let word = before.len() - before.bytes().rev().take(8).take_while(u8::is_ascii_alphabetic).count();
    let method = Method::parse(&before[word..]).filter(|_| mask.start_of(word).is_none())?;
    let end = if is_quoted { b'"' } else { b' ' };
    let ends = |block: scan::Block| block.equals(b'"') | block.equals(b'\\') | block.equals(b'\n') | block.equals(end);
    let length = scan::first(&text.as_bytes()[at..], 0, ends).unwrap_or(text.len() - at);
    let (uri, rest) = text[at..].split_at(length);
    if url < at && !is_served_by_kubernetes(uri) {
        return None;
    }
    let audit_id = rest.strip_prefix("\" audit-ID=\"").map_or("", |id| until(id, b'"'));
    Some(Call {
        method,
        uri: if is_quoted { uri } else { uri.trim_end_matches([':', ',']) },
        is_outgoing: url < at,
        audit_id,
    })
}

/// Whether `/api` and then `rest` has `api` or `apis` as its first part.
fn ends_api_prefix(rest: &str) -> bool {
    let rest = rest.as_bytes();
    matches!(rest.strip_prefix(b"s").unwrap_or(rest), [] | [b'/' | b'?' | b'"' | b'\\' | b' ' | b':', ..])
}

/// Whether a URI can be the API server's. Many applications have an `/api` too, but there it has only the core group.
pub fn is_served_by_kubernetes(uri: &str) -> bool {
    let Some(rest) = until(uri, b'?').trim_end_matches([':', ',']).strip_prefix("/api/") else { return true };
    match rest.strip_prefix("v1/") {
        Some(rest) => {
            let first = until(rest, b'/');
            matches!(first, "" | "watch" | "bindings" | "componentstatuses") || Resource::of_plural(first).is_some()
        }
        None => matches!(rest, "" | "v1"),
    }
}

/// Whether the call that `text` tells of is a review by the API server. The kubelet and the controllers have theirs
/// made there, with the code that the API server uses for its webhooks.
pub fn asks_api_server(text: &str) -> bool {
    ["authorization.k8s.io", "authentication.k8s.io"].iter().any(|group| split(text, group).is_some())
}

/// Who listens on the first socket that is named near the start of `text`.
pub fn socket_owner(text: &str) -> Option<Dependency> {
    let (path, _) = split(shorten(text, MAX_AUTHORITY), ".sock")?;
    match path.rsplit(['/', ' ', '"', '{']).next()? {
        "kine" | "etcd" => Some(Dependency::Etcd),
        "containerd" | "crio" | "docker" | "dockershim" | "cri-dockerd" => Some(Dependency::ContainerRuntime),
        _ => None,
    }
}

/// The HTTP status that starts `text`, after any colon or space.
pub fn status(text: &str) -> Option<u64> {
    let (status, _) = leading_number(text.trim_start_matches([':', ' ']).as_bytes())?;
    (400..600).contains(&status).then_some(status)
}

/// Whether the port at `at` belongs to an address that the server wrote, rather than to a path or a name.
pub fn is_dialled(text: &str, at: usize, mask: &Mask) -> bool {
    match url_start(text, at) {
        Some(url) => mask.start_of(at).is_none_or(|start| start + 1 >= url),
        None => mask.start_of(at).is_none(),
    }
}

/// Where the URL starts, if only a scheme and a host come before `at`.
fn url_start(text: &str, at: usize) -> Option<usize> {
    let is_host = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b':' | b'[' | b']' | b'_');
    let before = &text[..at - text[..at].bytes().rev().take(MAX_AUTHORITY).take_while(is_host).count()];
    before.strip_suffix("https://").or_else(|| before.strip_suffix("http://")).map(str::len)
}

/// The webhook's name that starts `text`.
pub fn webhook_name(text: &str) -> &str {
    let end = scan::first(text.as_bytes(), 0, |block| !(block.word_bytes() | block.equals(b'.')));
    &text[..end.unwrap_or(text.len())]
}

/// Whether `text` holds a Go stack.
pub fn has_stack(mut text: &str) -> bool {
    while let Some((before, after)) = split(text, "goroutine ") {
        if crate::parse::line::starts_stack(&text.as_bytes()[before.len()..]) {
            return true;
        }
        text = after;
    }
    false
}
