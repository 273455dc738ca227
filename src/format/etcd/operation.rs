//! From etcd's account of an operation to the Kubernetes request behind it.
//!
//! Requests are printed as protobuf text, whose spacing differs by version, so only the fields that matter are sought.

use crate::event::{Event, Request};
use crate::parse::{quote, resources};
use crate::text::{leading_number, split, until};

/// Reads `key:"/registry/pods/" range_end:"/registry/pods0"`, or a transaction on a key.
pub fn read_request<'a>(event: &mut Event<'a>, text: &'a str) {
    let Some((_, key)) = split(text, "key:\"") else { return };
    let Some((key, rest)) = quote::closing(key.as_bytes()).map(|end| key.split_at(end)) else { return };
    let has = |field| split(rest, field).is_some();
    let is_range = has("range_end:\"");
    let is_nested = !text.starts_with("key:");
    let verb = match () {
        () if is_nested && has("request_delete_range") => "delete",
        // A patch looks the same.
        () if is_nested && has("request_put") => {
            if count_after(rest, "mod_revision:") == Some(0) {
                "create"
            } else {
                "update"
            }
        }
        // The API server's own counting and sizing of objects, and what is no read.
        () if is_nested || has("count_only:true") || has("keys_only:true") => "",
        () if is_range => "list",
        () => "get",
    };
    set_object(event, verb, key, is_range);
    event.request_bytes = event.request_bytes.or_else(|| count_after(rest, "value_size:"));
}

/// Reads `range_response_count:46 size:36011393`.
pub fn read_response(event: &mut Event, text: &str) {
    event.response_count = count_after(text, "response_count:");
    event.response_bytes = count_after(text, "size:");
}

/// Reads a trace's `{range_begin:/registry/pods/; range_end:/registry/pods0; response_count:46; }`.
pub fn read_detail<'a>(event: &mut Event<'a>, operation: &str, text: &'a str) {
    let value = |name| split(text, name).map(|(_, rest)| until(rest, b';'));
    if let Some(key) = value("range_begin:").or_else(|| value("key:")) {
        let is_range = value("range_end:").is_some_and(|end| !end.is_empty());
        let verb = match operation {
            "range" | "range_streaming" => {
                if is_range {
                    "list"
                } else {
                    "get"
                }
            }
            "delete_range" => "delete",
            _ => "",
        };
        set_object(event, verb, key, is_range);
    }
    event.response_count = count_after(text, "response_count:");
    event.request_bytes = count_after(text, "req_size:");
}

fn set_object<'a>(event: &mut Event<'a>, verb: &'a str, key: &'a str, is_range: bool) {
    // Another client's keys are no Kubernetes objects.
    if !key.starts_with("/registry/") && !key.starts_with("/kubernetes.io/") {
        return;
    }
    // A list's later pages start after the last object of the one before.
    let page = ["\\000", "\\x00", "\0"].iter().find_map(|end| key.strip_suffix(end)).filter(|_| is_range);
    if let Some(request) = resources::of_storage_key(page.unwrap_or(key), is_range && page.is_none()) {
        let (namespace, name) = if page.is_some() { ("", "") } else { (request.namespace, request.name) };
        event.request = Request { verb, namespace, name, ..request };
    }
}

fn count_after(text: &str, name: &str) -> Option<u64> {
    Some(leading_number(split(text, name)?.1.as_bytes())?.0)
}
