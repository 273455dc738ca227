//! Phrases that give no class but say something else about a failure: who was called, and for what.

use super::class::Dependency;
use super::mask::Mask;
use crate::parse::request::Method;
use crate::scan;
use crate::text::{split, until};

#[derive(Clone, Copy, Debug)]
pub enum Clue {
    /// The entry reports a failure, so everyday words count.
    Failure,
    Calls(Dependency),
    /// The well-known port of a dependency.
    Port(Dependency),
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
    ("webhook authorizer", Clue::Calls(Dependency::Webhook)),
    ("webhook authenticator", Clue::Calls(Dependency::Webhook)),
    ("audit plugin 'webhook'", Clue::Calls(Dependency::Webhook)),
    (":2379", Clue::Port(Dependency::Etcd)),
    (":10250", Clue::Port(Dependency::Kubelet)),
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
