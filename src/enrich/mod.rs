//! Turns the text of one entry into facts. It is a function of that text, apart from the year.

mod attribution;
mod calendar;
mod facts;
pub mod limits;
mod ordinary;
mod pairs;
mod trace;

pub use calendar::Calendar;
use facts::without_blank_lines;
pub use facts::{Basics, Facts, Kind, Lead, Shares, TraceFacts, TraceKind};
pub use ordinary::Ordinary;
pub use trace::step_spans;

use crate::classify::{self, Class, Dependency, Evidence, UserRules};
use crate::parse::header::{Header, Severity};
use crate::parse::request::{self, Request};
use crate::parse::{json, line, request_log, structured};
use crate::text::{lossy, number, rcut, shorten, split};
use bumpalo::Bump;

/// The files of the API server whose failures are all those of an aggregated API.
const AGGREGATOR_FILES: [&str; 4] =
    ["handler_proxy.go", "available_controller.go", "remote_available_controller.go", "handler_discovery.go"];

/// How an entry's text begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    Header(Header),
    Json,
    Crash,
    /// With a trace's later lines, whose header was never seen.
    Orphan,
    /// With more lines of an entry that has left.
    #[default]
    Continuation,
}

/// One entry, or one part of it.
pub struct Text<'a> {
    pub start: Start,
    pub bytes: &'a [u8],
    pub prefix: &'a [u8],
    pub trace_id: Option<u64>,
    /// For a continuation: it starts inside a stack or a line, so its words may be frames or a client's.
    pub is_blind: bool,
    /// When it was read, in Unix seconds.
    pub seconds: i64,
}

/// The work on one entry.
pub struct Reading<'a> {
    pub facts: Facts<'a>,
    arena: &'a Bump,
    rules: &'a UserRules,
    evidence: Evidence<'a>,

    /// The object that the pairs name, for when no request says better.
    object: Option<Request<'a>>,
}

impl<'a> Reading<'a> {
    #[inline]
    pub fn new(arena: &'a Bump, rules: &'a UserRules) -> Self {
        Self { facts: Facts::new(arena), arena, rules, evidence: Evidence::default(), object: None }
    }

    /// Fills in the facts. `anchor` is the last date that the stream itself gave. `None` if JSON is not an entry.
    #[inline]
    pub fn read(&mut self, entry: &Text<'a>, calendar: &mut Calendar, anchor: &mut Option<i64>) -> Option<()> {
        let whole = lossy(entry.bytes, self.arena);
        let text = if entry.start == Start::Json { whole } else { self.capped(whole) };
        match entry.start {
            Start::Header(header) => {
                *anchor = self.header_entry(&header, text, entry.trace_id).or(*anchor);
                self.facts.basics.time = calendar.place(&header.stamp, anchor, entry.seconds);
            }
            Start::Json => self.json_entry(text)?,
            Start::Crash => self.crash(text),
            Start::Orphan => _ = self.trace(text, entry.trace_id.unwrap_or_default(), false),
            Start::Continuation => self.continuation(text, entry),
        }
        if !entry.prefix.is_empty() {
            self.facts.prefix = lossy(entry.prefix, self.arena);
        }
        if !matches!(entry.start, Start::Crash | Start::Continuation) {
            self.conclude();
        }
        Some(())
    }

    fn capped(&mut self, text: &'a str) -> &'a str {
        self.facts.truncated |= text.len() > limits::MAX_PARSED;
        shorten(text, limits::MAX_PARSED)
    }

    /// Returns the entry's own date, if it is a trace.
    #[inline]
    fn header_entry(&mut self, header: &Header, text: &'a str, trace_id: Option<u64>) -> Option<i64> {
        self.facts.basics = Basics::of(header, text);
        self.evidence.is_error = matches!(header.severity, Severity::Error | Severity::Fatal);
        let message = self.facts.basics.message;
        if let Some(id) = trace_id {
            return self.trace(message, id, true);
        }
        match structured::parse(message, self.arena) {
            Some((message, mut pairs)) => {
                self.facts.basics.message = message;
                self.pairs(&mut pairs);
                self.facts.needs_text |= !pairs.leftover().is_empty();
            }
            None => self.printf(message),
        }
        None
    }

    fn json_entry(&mut self, text: &'a str) -> Option<()> {
        let entry = json::parse(text, self.arena)?;
        let message = without_blank_lines(self.capped(entry.message));
        self.evidence.is_error = entry.is_error;
        let facts = &mut self.facts;
        facts.basics.severity = Some(if entry.is_error { Severity::Error } else { Severity::Info });
        facts.basics.time = Some(entry.micros);
        facts.basics.source = rcut(entry.caller, b'/').map_or(entry.caller, |(_, base)| base);
        (facts.basics.file, facts.basics.line) = match rcut(facts.basics.source, b':') {
            Some((file, line)) => (file, number(line.as_bytes())),
            None => (facts.basics.source, None),
        };
        let members = entry.members.into_bump_slice();
        if let Some(id) = crate::parse::trace::starts(message.as_bytes()) {
            self.trace(message, id, true);
            for &(key, value) in members {
                limits::add_pair(&mut self.facts, key, json::string(value, self.arena).unwrap_or(value), self.arena);
            }
        } else {
            self.facts.basics.message = message;
            self.json_pairs(members);
        }
        Some(())
    }

    #[inline]
    fn printf(&mut self, message: &'a str) {
        if let Some(log) = request_log::parse(message) {
            let facts = &mut self.facts;
            (facts.url, facts.request) = (log.uri, Request::from_uri(log.method, log.uri, self.arena));
            (facts.user_agent, facts.client) = (log.user_agent, request::host(log.client));
            (facts.status, facts.needs_text) = (log.status.and_then(pairs::http_status), log.has_stack);
            self.request_log_latency(Some(log.latency));
            self.prose(log.output);
        } else if request_log::is_pairs(message) {
            self.facts.basics.message = "";
            let mut pairs = structured::bare_pairs(message, self.arena);
            self.pairs(&mut pairs);
            self.facts.needs_text |= classify::has_stack(pairs.leftover());
        } else {
            self.prose(message);
        }
        self.facts.basics.message = message;
    }

    fn crash(&mut self, text: &'a str) {
        let facts = &mut self.facts;
        (facts.basics.kind, facts.basics.severity, facts.needs_text) = (Kind::Crash, Some(Severity::Fatal), true);
        facts.basics.message = split(text, "\ngoroutine ").map_or(text, |(message, _)| message).trim_ascii_end();
        facts.verdict = Some(if line::is_signal(text.as_bytes()) { Class::Other } else { Class::Panic }.into());
    }

    /// A later part gets a class from its own lines and nothing else.
    fn continuation(&mut self, text: &'a str, entry: &Text) {
        if let Some(id) = entry.trace_id {
            self.trace(text, id, false);
            self.facts = Facts::new(self.arena);
            self.facts.trace = Some(self.arena.alloc(TraceFacts { id, ..TraceFacts::default() }));
        } else if !entry.is_blind {
            self.prose(text);
        }
        self.facts.truncated = false;
        self.facts.verdict = self.evidence.verdict(None, self.rules);
        self.facts.verdict.iter_mut().for_each(|verdict| verdict.dependency = "");
    }

    /// Takes in the server's own words.
    #[inline]
    fn prose(&mut self, text: &'a str) {
        self.evidence.read(text, self.rules, self.arena);
    }

    fn error_value(&mut self, error: &'a str) {
        if !matches!(error, "" | "<nil>" | "null") {
            (self.facts.error, self.evidence.is_error) = (error, true);
            self.prose(error);
        }
    }

    #[inline]
    fn conclude(&mut self) {
        let Self { facts, evidence, .. } = self;

        if facts.basics.severity != Some(Severity::Info) && AGGREGATOR_FILES.contains(&facts.basics.file) {
            evidence.calls(Dependency::AggregatedApi);
        }
        facts.verdict = evidence.verdict(facts.status, self.rules);
        facts.needs_text |= evidence.has_stack;
        facts.fail_open = evidence.fail_open;
        if !evidence.webhook.is_empty() {
            facts.webhook = evidence.webhook;
        }
        if !facts.url.is_empty() || !facts.request.resource.is_empty() {
            return;
        }
        if let Some(call) = evidence.call {
            (facts.url, facts.request) = (call.uri, Request::from_uri(Some(call.method), call.uri, self.arena));
            if facts.audit_id.is_empty() {
                facts.audit_id = call.audit_id;
            }
        } else if let Some(object) = self.object {
            facts.request = object;
        }
    }
}
