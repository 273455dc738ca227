//! The fields of a structured entry, in text or JSON: which pairs get a field of their own.

use super::facts::Kind;
use super::{Reading, limits};
use crate::classify::has_stack;
use crate::parse::request::{self, Method, Request};
use crate::parse::resources::Resource;
use crate::parse::{duration, json};
use crate::text::{cut, leading_number};
use bumpalo::collections::Vec;

/// Pairs past this many are not read, which bounds the memory that one line can take.
const MAX_READ: usize = 1024;

impl<'a> Reading<'a> {
    pub(super) fn pairs(&mut self, pairs: impl Iterator<Item = (&'a str, &'a str)>) {
        let arena = self.arena;
        let read = pairs.take(MAX_READ).map(|(key, value)| (key, json::reference(value, arena).unwrap_or(value)));
        let mut pairs = Vec::with_capacity_in(16, arena);
        read.for_each(|pair| pairs.push(pair));
        if pairs.is_empty() {
            return self.prose(self.facts.basics.message);
        }
        self.facts.truncated |= pairs.len() == MAX_READ;
        let is_request_log = matches!(self.facts.basics.message, "HTTP" | "") && value_of(&pairs, "URI").is_some();
        let method = self.request_pairs(&pairs, is_request_log);
        if !is_request_log {
            self.prose(self.facts.basics.message);
        }
        self.facts.kv.reserve(pairs.len().min(limits::MAX_PAIRS));
        let mut error = "";
        for &(key, value) in &pairs {
            match key {
                "err" | "error" if error.is_empty() => error = value,
                "URI" | "uri" | "url" | "URL" | "path" if std::ptr::eq(value, self.facts.url) => {}
                "verb" | "method" if method.is_some() => {}
                "audit-ID" | "auditID" | "audit-id" if self.facts.audit_id.is_empty() => self.facts.audit_id = value,
                "userAgent" | "UserAgent" if self.facts.user_agent.is_empty() => self.facts.user_agent = value,
                "srcIP" if self.facts.client.is_empty() => self.facts.client = request::host(value),
                "latency" if self.facts.latency_ms.is_some() => {}
                "resp" if is_request_log && self.facts.status.is_some() => {}
                _ => self.other_pair(key, value),
            }
        }
        // The error is the innermost account, so it is read last.
        self.error_value(error);
        if self.facts.request.resource.is_empty() && self.facts.url.is_empty() {
            self.object = object(&pairs);
        }
    }

    /// Reads the pairs that describe an HTTP request, and returns its method.
    fn request_pairs(&mut self, pairs: &[(&'a str, &'a str)], is_request_log: bool) -> Option<Method> {
        let (mut method, mut url) = (None, None);
        for &(key, value) in pairs {
            match key {
                "verb" | "method" => method = method.or(Method::parse(value)),
                "URI" | "uri" | "url" | "URL" | "path" => url = url.or(Some((key, value))),
                _ => {}
            }
        }
        let (key, url) = url?;
        let uri = request::request_uri(url)
            .filter(|uri| key == "URI" || uri.starts_with("/api/") || uri.starts_with("/apis/"))?;
        let request =
            if key == "path" { Request::from_path(method, uri) } else { Request::from_uri(method, uri, self.arena) };
        (self.facts.url, self.facts.request) = (uri, request);
        let status = value_of(pairs, if is_request_log { "resp" } else { "status" });
        self.facts.status =
            status.and_then(|text| leading_number(text.as_bytes())).and_then(|(status, _)| http_status(status));
        if is_request_log {
            self.request_log_latency(value_of(pairs, "latency").and_then(duration::millis));
        }
        method
    }

    /// A watch's latency is its lifetime, which says nothing about speed.
    pub(super) fn request_log_latency(&mut self, latency: Option<f64>) {
        self.facts.basics.kind = Kind::RequestLog;
        self.facts.latency_ms = latency.filter(|latency| *latency >= 0.0 && self.facts.request.verb != "watch");
    }

    fn other_pair(&mut self, key: &'a str, value: &'a str) {
        match key {
            // Values that can give an account of a failure. Any other may be a client's choice.
            "message" | "msg" | "reason" | "result" | "cause" | "panic" | "addedInfo" | "output" | "errs"
            | "errors" | "err" | "error" => self.prose(value),
            _ if key.ends_with("Err") || key.ends_with("Error") => self.prose(value),
            _ if key.ends_with("tack") || key.ends_with("tacktrace") => self.facts.needs_text |= has_stack(value),
            _ => {}
        }
        limits::add_pair(&mut self.facts, key, value, self.arena);
    }

    pub(super) fn json_pairs(&mut self, members: &[json::Member<'a>]) {
        let arena = self.arena;
        self.pairs(members.iter().map(|&(key, value)| (key, json::string(value, arena).unwrap_or(value))));
    }
}

/// Some versions log status 0 for a request that was never answered.
pub(super) fn http_status(status: u64) -> Option<u64> {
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
