//! The fields of a structured entry, in text or JSON: which pairs get a field of their own.

use super::{Reading, limits};
use crate::classify::{has_stack, is_served_by_kubernetes};
use crate::event::Kind;
use crate::parse::request::{self, Method, Request};
use crate::parse::resources::Resource;
use crate::parse::{duration, json};
use crate::text::{cut, leading_number};
use bumpalo::collections::Vec;

/// Pairs past this many are not read, which bounds the memory that one line can take.
pub const MAX_READ: usize = 1024;

impl<'a> Reading<'a> {
    pub fn pairs(&mut self, pairs: impl Iterator<Item = (&'a str, &'a str)>) {
        let arena = self.arena;
        let read = pairs.take(MAX_READ).map(|(key, value)| (key, json::reference(value, arena).unwrap_or(value)));
        let mut pairs = Vec::with_capacity_in(16, arena);
        read.for_each(|pair| pairs.push(pair));
        if pairs.is_empty() {
            return self.prose(self.event.message);
        }
        self.event.truncated |= pairs.len() == MAX_READ;
        let is_request_log = matches!(self.event.message, "HTTP" | "") && value_of(&pairs, "URI").is_some();
        let method = self.request_pairs(&pairs, is_request_log);
        if !is_request_log {
            self.prose(self.event.message);
        }
        self.kv.reserve(pairs.len().min(limits::MAX_PAIRS));
        let mut error = "";
        for &(key, value) in &pairs {
            match key {
                "err" | "error" if error.is_empty() => error = value,
                "URI" | "uri" | "url" | "URL" | "path" if std::ptr::eq(value, self.event.url) => {}
                "verb" | "method" if method.is_some() => {}
                "audit-ID" | "auditID" | "audit-id" if self.event.audit_id.is_empty() => self.event.audit_id = value,
                "userAgent" | "UserAgent" if self.event.user_agent.is_empty() => self.event.user_agent = value,
                "srcIP" if self.event.client.is_empty() => self.event.client = request::host(value),
                "latency" if self.event.latency_ms.is_some() => {}
                "resp" if is_request_log && self.event.status.is_some() => {}
                _ => self.other_pair(key, value),
            }
        }
        // The error is the innermost account, so it is read last.
        self.error_value(error);
        if self.event.request.resource.is_empty() && self.event.url.is_empty() {
            self.object = object(&pairs).map(|object| &*arena.alloc(object));
        }
    }

    /// Reads the pairs that describe an HTTP request, and returns its method.
    fn request_pairs(&mut self, pairs: &[(&'a str, &'a str)], is_request_log: bool) -> Option<Method> {
        let mut method = None;
        let mut url = None;
        for &(key, value) in pairs {
            match key {
                "verb" | "method" => method = method.or(Method::parse(value)),
                "URI" | "uri" | "url" | "URL" | "path" => url = url.or(Some((key, value))),
                _ => {}
            }
        }
        let (key, url) = url?;
        let uri = request::request_uri(url)
            .filter(|uri| key == "URI" || uri.starts_with("/api/") || uri.starts_with("/apis/"))
            .filter(|uri| uri.len() == url.len() || is_served_by_kubernetes(uri))?;
        let request =
            if key == "path" { Request::from_path(method, uri) } else { Request::from_uri(method, uri, self.arena) };
        self.event.url = uri;
        self.event.request = request;
        self.evidence.is_client |= uri.len() < url.len() && !request.resource.is_empty();
        let status = value_of(pairs, if is_request_log { "resp" } else { "status" });
        self.event.status =
            status.and_then(|text| leading_number(text.as_bytes())).and_then(|(status, _)| http_status(status));
        if is_request_log {
            let is_hijacked = self.event.status.is_none() && value_of(pairs, "hijacked") == Some("true");
            self.request_log_latency(value_of(pairs, "latency").and_then(duration::millis).filter(|_| !is_hijacked));
        }
        method
    }

    /// The latency of a watch or a session is its lifetime, which says nothing about speed.
    pub fn request_log_latency(&mut self, latency: Option<f64>) {
        self.event.kind = Kind::RequestLog;
        let is_lifetime = self.event.request.is_long_running(self.event.url);
        self.event.latency_ms = latency.filter(|latency| *latency >= 0.0 && !is_lifetime);
    }

    fn other_pair(&mut self, key: &'a str, value: &'a str) {
        match key {
            // Values that can give an account of a failure. Any other may be a client's choice.
            "message" | "msg" | "reason" | "result" | "cause" | "panic" | "addedInfo" | "output" | "errs"
            | "errors" | "groups" | "err" | "error" => self.prose(value),
            _ if key.ends_with("Err") || key.ends_with("Error") => self.prose(value),
            _ if key.ends_with("tack") || key.ends_with("tacktrace") => self.needs_text |= has_stack(value),
            _ => {}
        }
        self.add_pair(key, value);
    }
}

/// Some versions log status 0 for a request that was never answered.
pub fn http_status(status: u64) -> Option<u64> {
    (100..600).contains(&status).then_some(status)
}

fn value_of<'a>(pairs: &[(&str, &'a str)], name: &str) -> Option<&'a str> {
    pairs.iter().find(|(key, _)| *key == name).map(|(_, value)| *value)
}

/// The object that an entry is about: `pod="ns/name"`, or `kind="Pod" object="ns/name"`. A namespaced one is more
/// likely the subject than the node it is on.
fn object<'a>(pairs: &[(&'a str, &'a str)]) -> Option<Request<'a>> {
    let mut found = None;
    for &(key, value) in pairs {
        let (kind, reference) = match key {
            "kind" => (value, value_of(pairs, "object").or(value_of(pairs, "key")).unwrap_or("")),
            "namespace" => continue,
            _ => (key, value),
        };
        match Resource::of_kind(kind).and_then(|resource| resource.object(reference)) {
            Some(request) if !request.namespace.is_empty() => return Some(request),
            request => found = found.or(request),
        }
    }
    let namespace = || value_of(pairs, "namespace").filter(|name| cut(name, b' ').is_none());
    found.or_else(|| Some(Request { namespace: namespace()?, ..Request::default() }))
}
