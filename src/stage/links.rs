//! Gives a timeout's line the audit id of its request.
//!
//! `timeout.go` prints the method, the path and how long ago the request timed out. The request's trace, or its
//! `wrap.go` line, has the id and is printed within that time. If several requests fit, the line gets none.

use super::per_stream::PerStream;
use super::traits::{Context, Flow, Parsed, Stage};
use crate::event::{Event, Time, TraceKind};
use crate::merge::StreamId;
use crate::parse::duration;
use crate::text::{split, until};
use std::collections::VecDeque;
use xxhash_rust::xxh3::xxh3_64;

const MAX_REQUESTS: usize = 64;
/// Room for a UUID. A client can choose a longer id, which is not linked.
const MAX_ID: usize = 39;
/// How long before the timeout itself the request's other entry can have been printed.
const SLACK_MS: f64 = 20.0;

#[derive(Clone, Debug)]
struct Logged {
    request: u64,
    time: Time,
    id: [u8; MAX_ID],
    id_length: u8,
}

/// The last requests of one stream that were logged with their ids.
#[derive(Debug, Default)]
struct Recent(VecDeque<Logged>);

#[derive(Debug, Default)]
pub struct Links(PerStream<Recent>);

impl Stage for Links {
    #[inline]
    fn event<'a>(&mut self, Parsed { event, .. }: &mut Parsed<'a, '_>, cx: &Context<'a>) -> Flow {
        let Some(stream) = cx.writer.stream.filter(|_| cx.config.needs.audit_id && !event.url.is_empty()) else {
            return Flow::Forward;
        };
        if event.audit_id.is_empty() && event.file == "timeout.go" {
            event.audit_id = self.0.get(stream).only_match(event).map_or("", |id| cx.arena.alloc_str(id));
        } else if event.file == "wrap.go" || event.trace.is_some_and(|trace| trace.kind == Some(TraceKind::Request)) {
            self.0.get(stream).add(event);
        }
        Flow::Forward
    }

    fn forget(&mut self, stream: StreamId) {
        self.0.forget(stream);
    }
}

impl Recent {
    fn add(&mut self, event: &Event) {
        let length = event.audit_id.len();
        let Some(time) = event.time.filter(|_| length > 0) else { return };
        let mut seen = Logged { request: request(event), time, id: [0; MAX_ID], id_length: 0 };
        if length <= MAX_ID {
            seen.id[..length].copy_from_slice(event.audit_id.as_bytes());
            seen.id_length = length as u8;
        }
        if self.0.len() == MAX_REQUESTS {
            self.0.pop_front();
        }
        self.0.push_back(seen);
    }

    fn only_match(&self, timeout: &Event) -> Option<&str> {
        let request = request(timeout);
        let end = timeout.time?;
        let start = Time(end.0.saturating_sub(((elapsed_ms(timeout)? + SLACK_MS) * 1e3) as i64));
        // A request that has been forgotten might have fitted too.
        if self.0.len() == MAX_REQUESTS && self.0.front()?.time >= start {
            return None;
        }
        let fitting = self.0.iter().filter(|seen| seen.request == request && (start..=end).contains(&seen.time));
        let mut ids = fitting.map(|seen| &seen.id[..seen.id_length.into()]);
        let first = ids.next()?;
        ids.all(|id| id == first).then(|| str::from_utf8(first).ok())?
    }
}

/// A hash of the verb and the path.
fn request(event: &Event) -> u64 {
    xxh3_64(until(event.url, b'?').as_bytes()) ^ xxh3_64(event.request.verb.as_bytes())
}

fn elapsed_ms(timeout: &Event) -> Option<f64> {
    let pair = timeout.kv.iter().find(|(key, _)| *key == "timeElapsed").map(|(_, value)| *value);
    duration::millis(pair.or_else(|| Some(until(split(timeout.message, "time-elapsed: ")?.1, b',')))?)
}
