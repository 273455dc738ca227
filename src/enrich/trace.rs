//! The fields of a trace.

use super::Reading;
use super::attribution::{self, kind_of};
use crate::classify::Dependency;
use crate::event::{Kind, Step, Trace, TraceKind};
use crate::parse::request::{self, Method, Request};
use crate::parse::trace::{self, Head};
use crate::parse::{resources, trace_fields};
use crate::text::{cut, rcut, split};

impl<'a> Reading<'a> {
    /// Reads a trace from its first mark on, and returns its start date.
    pub fn trace(&mut self, text: &'a str, id: u64, has_head: bool) -> Option<i64> {
        let trace = trace::parse(text, id, has_head, self.arena);
        let steps = trace.items.into_bump_slice_mut();
        let mut found = Trace { id: Some(id), slowest_step: slowest(steps), ..Trace::default() };
        self.event.kind = Kind::Trace;
        self.event.latency_ms = trace.total;
        self.needs_text |= trace.has_leftover;
        if let Some(head) = &trace.head {
            let kind = kind_of(head.name);
            self.event.message = head.name;
            found.name = head.name;
            found.kind = Some(kind);
            found.shares =
                trace.total.map(|total| attribution::shares(head.name, head.start, total, steps, self.arena));
            match kind {
                TraceKind::Request => self.request_fields(head),
                _ => self.other_fields(head, kind),
            }
        }
        // A `WatchList` trace ends when the first objects have been sent, so its total is a latency.
        if found.kind == Some(TraceKind::Request)
            && trace.total.is_some()
            && self.event.request.is_long_running(self.event.url)
            && found.name != "WatchList"
        {
            let lifetime = self.event.latency_ms.take().unwrap_or_default();
            self.add_clean_pair("latency", bumpalo::format!(in self.arena, "{}ms", lifetime).into_bump_str());
            found.shares = None;
        }
        self.failed_steps(steps, found.kind);
        self.slowest_webhook(steps);
        found.steps = steps;
        self.event.trace = Some(self.arena.alloc(found));
        trace.head?.date
    }

    fn request_fields(&mut self, head: &Head<'a>) {
        let (operation, path) = cut(head.name, b' ').unwrap_or((head.name, ""));
        let mut method = Method::parse(operation);
        let mut named = Request::default();
        if let Some(usual) = trace_fields::Usual::of(head.fields) {
            self.kv = bumpalo::collections::Vec::with_capacity_in(4, self.arena);
            usual.for_each(|key, value| self.request_field(key, value, &mut method, &mut named));
        } else {
            let Some(fields) = trace_fields::of_request(head.fields, self.arena) else {
                self.needs_text = true;
                return;
            };
            self.event.url = path;
            fields.into_iter().for_each(|(key, value)| self.request_field(key, value, &mut method, &mut named));
        }
        let request = Request::from_path(method, self.event.url);
        self.event.request = match (request.resource, request.name) {
            ("", _) if !named.resource.is_empty() => {
                let is_collection = operation == "List" || operation == "Delete" && named.name.is_empty();
                Request { verb: method.map_or("", |method| method.verb_on(is_collection)), ..named }
            }
            // A list of one name has it in the query, which traces leave out.
            (_, "") => Request { name: named.name, ..request },
            _ => request,
        };
    }

    #[inline]
    fn request_field(&mut self, key: &'a str, value: &'a str, method: &mut Option<Method>, named: &mut Request<'a>) {
        match key {
            "verb" if value == "WATCH" => *method = Some(Method::Watch),
            "verb" if Method::parse(value).is_some() => {}
            "resource" => named.resource = value,
            "subresource" => named.subresource = value,
            "api-group" => named.api_group = value,
            "api-version" => named.api_version = value,
            "namespace" => named.namespace = value,
            "name" => named.name = value,
            "accept" | "protocol" | "scope" => self.add_clean_pair(key, value),
            _ => self.common_field(key, value),
        }
    }

    fn other_fields(&mut self, head: &Head<'a>, kind: TraceKind) {
        let fields = trace_fields::of_other(head.fields, self.arena);
        let field = |name: &str| fields.iter().find(|(key, _)| *key == name).map(|(_, value)| *value);
        let request = match kind {
            TraceKind::Storage => storage_request(head.name, field),
            TraceKind::Webhook => field("resource").and_then(|text| webhook_request(text, field("subresource"))),
            _ => field("url").map(|path| Request::from_path(field("method").and_then(Method::parse), path)),
        };
        self.event.request = request.unwrap_or_default();
        for &(key, value) in &fields {
            match key {
                "resource" | "subresource" | "group" if request.is_some() => {}
                "webhook" if kind == TraceKind::Webhook => self.event.webhook = value,
                "err" | "error" => self.error_value(value),
                _ => self.common_field(key, value),
            }
        }
    }

    #[inline]
    fn common_field(&mut self, key: &'a str, value: &'a str) {
        match key {
            "url" => self.event.url = value,
            "audit-id" => self.event.audit_id = value,
            "client" => self.event.client = if value == "<nil>" { "" } else { request::host(value) },
            "user-agent" => self.event.user_agent = value,
            _ => self.add_pair(key, value),
        }
    }

    /// The first step to fail is the innermost, so it is read last.
    fn failed_steps(&mut self, steps: &[Step<'a>], kind: Option<TraceKind>) {
        for step in steps.iter().rev().filter(|step| !step.error.is_empty() || step.name.ends_with(" failed")) {
            self.evidence.is_error = true;
            self.error_value(step.error);
            if attribution::is_etcd_call(step.name) {
                self.evidence.calls(Dependency::Etcd);
            } else if kind == Some(TraceKind::Webhook) {
                self.evidence.calls(Dependency::Webhook);
            }
        }
    }

    fn slowest_webhook(&mut self, steps: &[Step<'a>]) {
        let calls =
            steps.iter().enumerate().filter(|(_, step)| step.is_nested && kind_of(step.name) == TraceKind::Webhook);
        // A nested duration runs until printing, so a call's own step is the better measure where there is one.
        let own_time = |&(index, call): &(usize, &Step)| {
            steps.get(index + 1).filter(|next| next.depth > call.depth).unwrap_or(call).duration_ms.unwrap_or(0.0)
                as u64
        };
        if let Some((_, call)) = calls.max_by_key(own_time) {
            let fields = trace_fields::of_other(call.fields, self.arena);
            self.event.webhook = fields.iter().find(|(key, _)| *key == "webhook").map_or("", |(_, name)| name);
        }
    }
}

/// The first of the longest items that have no children.
pub fn slowest<'a>(steps: &[Step<'a>]) -> Option<(&'a str, f64)> {
    let is_leaf = |index: usize| steps.get(index + 1).is_none_or(|next| next.depth <= steps[index].depth);
    let leaves = (0..steps.len()).rev().filter(|&index| is_leaf(index));
    leaves.filter_map(|index| Some((steps[index].name, steps[index].duration_ms?))).max_by(|a, b| a.1.total_cmp(&b.1))
}

fn storage_request<'a>(name: &'a str, field: impl Fn(&str) -> Option<&'a str>) -> Option<Request<'a>> {
    // Before traces had fields, the key or the type was the end of the name.
    let in_name = || rcut(name, b' ').map(|(_, last)| last);
    if let Some(key) = field("key").or_else(|| in_name().filter(|last| last.starts_with('/'))) {
        let is_prefix =
            (name.starts_with("List") || name.ends_with("List")) && split(name, "recursive=false").is_none();
        return resources::of_storage_key(key, is_prefix);
    }
    resources::of_storage_type(field("resource").or(field("type")).or(in_name().filter(|last| last.starts_with('*')))?)
}

/// `apps/v1, Resource=deployments`
fn webhook_request<'a>(text: &'a str, subresource: Option<&'a str>) -> Option<Request<'a>> {
    let (group_version, resource) = split(text, ", Resource=")?;
    let (api_group, api_version) = cut(group_version, b'/')?;
    Some(Request { resource, api_group, api_version, subresource: subresource.unwrap_or(""), ..Request::default() })
}
