//! The log of etcd 3.5 and later, as JSON or in zap's console form.

use super::message::{classify, raft_member};
use super::{operation, packages};
use crate::classify::Class;
use crate::enrich::{Reading, limits::MAX_STEPS, trace::slowest};
use crate::event::{Kind, LogFormat, Severity, Step, Time, Trace, TraceKind};
use crate::format::{klog_json, row::Format};
use crate::parse::duration;
use crate::parse::json::{self, Cursor};
use crate::parse::request::host;
use crate::text::{cut, number, rsplit, split, starts_like};
use bumpalo::collections::Vec;

pub const JSON: Format = Format { family: LogFormat::Etcd, may_start: may_start_json, read: read_json };
pub const CONSOLE: Format = Format { family: LogFormat::Etcd, may_start: may_start_console, read: read_console };

/// The logger of etcd's client library.
const CLIENT: &str = "etcd-client";

/// etcd writes the level first. A tool that sorts the keys puts it after the caller.
fn may_start_json(line: &[u8]) -> bool {
    match line {
        [b'{', b'"', b'l', b'e', b'v', b'e', b'l', b'"', ..] => true,
        [b'{', b'"', b't' | b'k', ..] => false,
        [b'{', ..] => klog_json::has_caller(line),
        _ => false,
    }
}

fn may_start_console(line: &[u8]) -> bool {
    starts_like(line, b"0000-00-00T00:00:00")
        && line.iter().take(40).find(|byte| byte.is_ascii_whitespace()) == Some(&b'\t')
}

/// The parts of an entry that are not pairs.
struct Parts<'a> {
    level: &'a str,
    logger: &'a str,
    caller: &'a str,
    message: Option<&'a str>,
    error: &'a str,
    took: &'a str,
    /// A trace's id and operation, which up to 3.6 are in the message.
    trace_id: &'a str,
    operation: &'a str,
    detail: &'a str,
    steps: Vec<'a, Step<'a>>,
    is_corrupt: bool,
}

impl<'a> Parts<'a> {
    fn new(reading: &Reading<'a>) -> Self {
        let [level, logger, caller, error, took, trace_id, operation, detail] = [""; 8];
        let steps = Vec::new_in(reading.arena);
        Self {
            level,
            logger,
            caller,
            message: None,
            error,
            took,
            trace_id,
            operation,
            detail,
            steps,
            is_corrupt: false,
        }
    }
}

fn read_json<'a>(reading: &mut Reading<'a>, line: &'a str) -> Option<()> {
    let mut parts = Parts::new(reading);
    json::object(line, reading.arena, |key, value| {
        match key {
            "level" if parts.level.is_empty() => parts.level = value.string()?,
            "ts" if reading.event.time.is_none() => read_time(reading, value.text()?)?,
            "logger" if parts.logger.is_empty() => parts.logger = value.string()?,
            "caller" if parts.caller.is_empty() => parts.caller = value.string()?,
            "msg" if parts.message.is_none() => parts.message = Some(value.string()?),
            _ => read_pair(reading, &mut parts, key, value)?,
        }
        Some(())
    })?;
    finish(reading, parts)
}

fn read_console<'a>(reading: &mut Reading<'a>, line: &'a str) -> Option<()> {
    let mut parts = Parts::new(reading);
    let (stamp, rest) = cut(line, b'\t')?;
    let (level, mut rest) = cut(rest, b'\t')?;
    read_time(reading, stamp)?;
    parts.level = level;
    (parts.caller, rest) = cut(rest, b'\t')?;
    if split(parts.caller, ".go:").is_none() {
        parts.logger = parts.caller;
        (parts.caller, rest) = cut(rest, b'\t')?;
    }
    let (message, pairs) = split(rest, "\t{").map_or((rest, "{}"), |(message, _)| (message, &rest[message.len()..]));
    parts.message = Some(message);
    json::object(pairs, reading.arena, |key, value| read_pair(reading, &mut parts, key, value))?;
    finish(reading, parts)
}

/// RFC 3339, or the seconds that some of etcd's tools write.
fn read_time(reading: &mut Reading, text: &str) -> Option<()> {
    if !reading.set_zoned_time(text) {
        let seconds = text.parse::<f64>().ok().filter(|seconds| (1e8..1e11).contains(seconds))?;
        reading.event.time = Some(Time((seconds * 1e6).round() as i64));
    }
    Some(())
}

fn read_pair<'a>(reading: &mut Reading<'a>, parts: &mut Parts<'a>, key: &'a str, value: &mut Cursor<'a>) -> Option<()> {
    if key == "steps" && value.peek() == Some(b'[') {
        return value.array(|step| {
            let text = step.text()?;
            parts.steps.extend((parts.steps.len() <= MAX_STEPS).then(|| read_step(text)));
            Some(())
        });
    }
    let text = value.text()?;
    let event = &mut reading.event;
    // A count that does not apply is written as -1.
    let count = || number(text.as_bytes());
    match key {
        "error" if parts.error.is_empty() => parts.error = text,
        "took" | "duration" | "time spent" if parts.took.is_empty() => parts.took = text,
        "local-member-id" => event.member = text,
        "remote" | "remote-addr" => event.client = host(text),
        "request size" => event.request_bytes = count(),
        "response size" => event.response_bytes = count(),
        "response count" => event.response_count = count(),
        "response" => operation::read_response(event, text),
        "trace_id" => parts.trace_id = text,
        "operation" => parts.operation = text,
        "step_count" => {}
        _ => {
            match key {
                "request" | "request content" => operation::read_request(event, text),
                "detail" => parts.detail = text,
                "alarm" => parts.is_corrupt = text == "CORRUPT",
                _ => {}
            }
            reading.add_pair(key, text);
        }
    }
    Some(())
}

/// Reads `trace[7] 'name' {fields} (duration: 1.2s)`. From 3.7 it starts at the quote.
fn read_step(text: &str) -> Step<'_> {
    let (rest, took) = rsplit(text, "(duration: ").unwrap_or((text, ""));
    let (name, fields) = cut(rest, b'\'').and_then(|(_, quoted)| cut(quoted, b'\'')).unwrap_or((rest, ""));
    let duration_ms = took.strip_suffix(')').and_then(duration::millis);
    Step { name: name.trim_ascii(), fields: fields.trim_ascii(), duration_ms, ..Step::default() }
}

fn finish<'a>(reading: &mut Reading<'a>, mut parts: Parts<'a>) -> Option<()> {
    if parts.logger != CLIENT && !packages::is_caller(parts.caller) {
        return None;
    }
    reading.set_severity(match parts.level {
        "debug" | "info" => Severity::Info,
        "warn" => Severity::Warning,
        "error" | "dpanic" => Severity::Error,
        "panic" | "fatal" => Severity::Fatal,
        _ => return None,
    });
    reading.set_caller(parts.caller);
    let message = reading.capped(parts.message?);
    reading.event.message = message;
    if let Some((id, operation)) = message.strip_prefix("trace[").and_then(|rest| split(rest, "] ")) {
        parts.trace_id = id;
        parts.operation = operation;
    }
    let is_trace = !parts.trace_id.is_empty() && message.starts_with("trace");
    // Other durations, such as a compaction's, are no sign of slowness.
    let is_slow = is_trace || matches!(message, "apply request took too long" | "request stats" | "slow fdatasync");
    reading.event.latency_ms = duration::millis(parts.took).filter(|took| is_slow && *took >= 0.0);
    if reading.event.latency_ms.is_none() {
        reading.add_clean_pair("took", parts.took);
    }
    // Before 3.5 the client's logger had no name.
    let is_client = parts.logger.is_empty() && reading.event.file == "retry_interceptor.go";
    reading.add_clean_pair("logger", if is_client { CLIENT } else { parts.logger });
    if parts.logger == "raft" || parts.caller.starts_with("raft/") {
        reading.event.member = raft_member(message);
    }
    let error = reading.capped(parts.error);
    let is_corrupt = parts.is_corrupt;
    if is_trace {
        read_trace(reading, parts);
    } else {
        reading.add_clean_pair("operation", parts.operation);
        reading.needs_text |= !parts.steps.is_empty() || !parts.trace_id.is_empty();
    }
    classify(reading, error);
    if is_corrupt && message == "alarm raised" {
        reading.set_verdict(Class::Corrupt.into());
    }
    Some(())
}

fn read_trace<'a>(reading: &mut Reading<'a>, parts: Parts<'a>) {
    let event = &mut reading.event;
    let steps = parts.steps.into_bump_slice_mut();
    // Steps are printed in order, though the short ones are left out.
    let mut end = 0.0;
    for step in steps.iter_mut() {
        let start = end;
        end += step.duration_ms.unwrap_or(0.0).max(0.0);
        step.span = Some((start, end));
    }
    event.kind = Kind::Trace;
    event.message = parts.operation;
    operation::read_detail(event, parts.operation, parts.detail);
    let id = number(parts.trace_id.as_bytes());
    let kind = Some(TraceKind::Storage);
    let trace = Trace { id, name: parts.operation, kind, shares: None, slowest_step: slowest(steps), steps };
    event.trace = Some(reading.arena.alloc(trace));
}
