//! klog's text: a header, and then printf text, a structured message, a request log or a trace.

use crate::classify::{Verdict, has_stack};
use crate::enrich::{Reading, pairs};
use crate::event::{Request, Trace};
use crate::merge::Entry;
use crate::parse::header::Header;
use crate::parse::{request, request_log, structured};
use crate::text::without_blank_lines;

/// Reads all but the time. Returns the entry's own date, if it is a trace.
#[inline]
pub fn read<'a>(reading: &mut Reading<'a>, header: &Header, text: &'a str, trace_id: Option<u64>) -> Option<i64> {
    reading.set_severity(header.severity);
    let event = &mut reading.event;
    let message = without_blank_lines(&text[header.length.into()..]);
    event.source = &text[header.file.into()..header.bracket.into()];
    event.file = &event.source[..(header.colon - header.file).into()];
    event.pid = Some(header.pid);
    event.line = Some(header.line);
    event.message = message;
    let mut date = None;
    if let Some(id) = trace_id {
        date = reading.trace(message, id, true);
    } else if let Some((message, mut pairs)) = structured::parse(message, reading.arena) {
        reading.event.message = message;
        reading.pairs(&mut pairs);
        reading.needs_text |= !pairs.leftover().is_empty();
    } else {
        read_printf(reading, message);
    }
    reading.classify();
    date
}

#[inline]
fn read_printf<'a>(reading: &mut Reading<'a>, message: &'a str) {
    if let Some(log) = request_log::parse(message) {
        let event = &mut reading.event;
        event.url = log.uri;
        event.request = Request::from_uri(log.method, log.uri, reading.arena);
        event.user_agent = log.user_agent;
        event.client = request::host(log.client);
        event.status = log.status.and_then(pairs::http_status);
        reading.needs_text = log.has_stack;
        reading.request_log_latency(Some(log.latency).filter(|_| !log.is_hijacked));
        reading.prose(log.output);
    } else if request_log::is_pairs(message) {
        reading.event.message = "";
        let mut pairs = structured::bare_pairs(message, reading.arena);
        reading.pairs(&mut pairs);
        reading.needs_text |= has_stack(pairs.leftover());
        reading.event.message = message;
    } else {
        reading.prose(message);
    }
}

/// Reads the lines of a trace whose header was never seen.
pub fn read_orphan<'a>(reading: &mut Reading<'a>, text: &'a str, id: u64) {
    reading.trace(text, id, false);
    reading.classify();
}

/// Reads more lines of an entry that has left. They get a class from their own words, and nothing else.
pub fn read_continuation<'a>(reading: &mut Reading<'a>, text: &'a str, entry: &Entry) {
    match entry.trace_id {
        Some(id) => _ = reading.trace(text, id, false),
        None if entry.starts_in_stack || entry.starts_mid_line => {}
        None => reading.prose(text),
    }
    let verdict = reading.verdict();
    reading.clear();
    reading.event.continued = true;
    reading.event.trace = entry.trace_id.map(|id| &*reading.arena.alloc(Trace { id: Some(id), ..Trace::default() }));
    if let Some(verdict) = verdict {
        reading.set_verdict(Verdict { dependency: "", ..verdict });
    }
}
