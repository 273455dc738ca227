//! The log of etcd 3.4 and earlier: `2026-05-11 05:40:09.272000 W | wal: text`, and `raft2026/05/11 05:40:09 INFO: text`.

use super::message::{classify, leading_id, raft_member};
use super::{operation, packages};
use crate::enrich::Reading;
use crate::event::{LogFormat, Severity};
use crate::format::row::Format;
use crate::parse::request::host;
use crate::parse::{duration, quote};
use crate::text::{cut, rsplit, split, starts_like, until};
use jiff::civil::DateTime;

pub const FORMAT: Format = Format { family: LogFormat::Etcd, may_start, read };

const TIME: &[u8; 27] = b"0000-00-00 00:00:00.000000 ";
const RAFT_TIME: &[u8; 24] = b"raft0000/00/00 00:00:00 ";

fn may_start(line: &[u8]) -> bool {
    starts_like(line, TIME) && line[TIME.len()..].get(1..4) == Some(b" | ") || starts_like(line, RAFT_TIME)
}

fn read<'a>(reading: &mut Reading<'a>, line: &'a str) -> Option<()> {
    let (local, level, package, message) = if line.starts_with("raft") {
        let (time, rest) = line.split_at(RAFT_TIME.len());
        let (level, message) = split(rest, ": ")?;
        (DateTime::strptime("raft%Y/%m/%d %H:%M:%S ", time).ok()?, level, "raft", message)
    } else {
        let (time, rest) = line.split_at(TIME.len());
        let (level, rest) = split(rest, " | ")?;
        let (package, message) = split(rest, ": ").filter(|(package, _)| packages::is_package(package))?;
        (time.trim_end().parse().ok()?, level, package, message)
    };
    reading.set_severity(match level {
        "T" | "D" | "I" | "N" | "DEBUG" | "INFO" => Severity::Info,
        "W" | "WARN" => Severity::Warning,
        "E" | "ERROR" => Severity::Error,
        "C" | "FATAL" | "PANIC" => Severity::Fatal,
        _ => return None,
    });
    reading.local_time = Some(local);
    reading.add_clean_pair("logger", package);
    read_message(reading, message, package == "raft");
    Some(())
}

/// Reads what follows the header.
pub fn read_message<'a>(reading: &mut Reading<'a>, message: &'a str, may_be_raft: bool) {
    let message = reading.capped(message);
    let event = &mut reading.event;
    event.member = match message.strip_prefix("re").unwrap_or(message).strip_prefix("starting member ") {
        Some(rest) => leading_id(rest),
        None if may_be_raft => raft_member(message),
        None => "",
    };
    if let Some(rest) = message.strip_prefix("rejected connection from \"") {
        event.client = host(until(rest, b'"'));
    }
    let mut error = "";
    event.message = message;
    if let Some(rest) = message.strip_prefix("sync duration of ") {
        event.latency_ms = duration::millis(until(rest, b','));
    } else if let Some(failure) = read_operation(reading, message) {
        // The message has a key in it, which a client chose, so only the error is classified.
        error = failure;
        reading.event.message = "";
    } else if let Some((_, rest)) = split(message, "(error ") {
        error = quote::quoted(rest, reading.arena).map_or("", |(error, _)| error);
    }
    classify(reading, error);
    reading.event.message = message;
}

/// Reads `request "…" with result "…" took too long (1.2s) to execute`, or `failed to apply request "…" with response
/// "…" took (3µs) to execute, err is …`. Returns the operation's error.
fn read_operation<'a>(reading: &mut Reading<'a>, message: &'a str) -> Option<&'a str> {
    let quoted = |text: &'a str| quote::quoted(&text[cut(text, b'"')?.0.len()..], reading.arena);
    let event = &mut reading.event;
    if message.starts_with("failed to apply request \"") {
        let (request, rest) = quoted(message)?;
        operation::read_request(event, request);
        return Some(split(rest, ") to execute, err is ")?.1);
    }
    let (before, took) = rsplit(message.strip_suffix(") to execute")?, " took too long (")?;
    event.latency_ms = Some(duration::millis(took)?);
    let Some((request, rest)) = quoted(before) else { return Some("") };
    operation::read_request(event, request);
    let result = quoted(rest).map_or("", |(result, _)| result);
    Some(result.strip_prefix("error:").unwrap_or_else(|| {
        operation::read_response(event, result);
        ""
    }))
}
