//! Everything that is known about one entry. An empty string is an unknown value.

use crate::classify::Verdict;
use crate::parse::header::{Header, Severity};
use crate::parse::request::Request;
use crate::parse::trace::Item;
use bumpalo::Bump;
use bumpalo::collections::Vec;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Log,
    Trace,
    RequestLog,
    Crash,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraceKind {
    Request,
    Storage,
    Webhook,
    Other,
}

/// Where a trace's time went, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shares {
    pub storage: f64,
    pub webhook: f64,
    pub response: f64,
}

/// The fields that every entry with a header has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Basics<'a> {
    pub kind: Kind,
    pub severity: Option<Severity>,
    /// Microseconds since the Unix epoch.
    pub time: Option<i64>,
    pub pid: Option<u64>,
    pub file: &'a str,
    pub line: Option<u64>,
    pub source: &'a str,
    pub message: &'a str,
}

impl<'a> Basics<'a> {
    /// All but the time, with all that follows the header as the message.
    #[inline(always)]
    pub fn of(header: &Header, text: &'a str) -> Self {
        let source = &text[header.file.into()..header.bracket.into()];
        Self {
            kind: Kind::Log,
            severity: Some(header.severity),
            time: None,
            pid: Some(header.pid),
            file: &source[..(header.colon - header.file).into()],
            line: Some(header.line),
            source,
            message: without_blank_lines(&text[header.length.into()..]),
        }
    }
}

#[inline(always)]
pub fn without_blank_lines(mut text: &str) -> &str {
    while text.as_bytes().last() == Some(&b'\n') {
        text = &text[..text.len() - 1];
    }
    text
}

pub struct Facts<'a> {
    pub basics: Basics<'a>,
    pub prefix: &'a str,
    pub latency_ms: Option<f64>,
    pub request: Request<'a>,
    pub url: &'a str,
    pub audit_id: &'a str,
    pub client: &'a str,
    pub user_agent: &'a str,
    pub status: Option<u64>,
    pub error: &'a str,
    pub verdict: Option<Verdict<'a>>,
    pub webhook: &'a str,
    pub fail_open: Option<bool>,
    pub kv: Vec<'a, (&'a str, &'a str)>,
    pub trace: Option<&'a mut TraceFacts<'a>>,
    pub incomplete: bool,
    pub continued: bool,
    pub truncated: bool,
    /// The text says more than the fields do: a stack, or something that fitted no grammar.
    pub needs_text: bool,
}

#[derive(Default)]
pub struct TraceFacts<'a> {
    pub id: u64,
    pub name: &'a str,
    pub kind: Option<TraceKind>,
    pub steps: &'a mut [Item<'a>],
    pub slowest_step: Option<(&'a str, f64)>,
    pub shares: Option<Shares>,
    /// How many its text has.
    pub newlines: usize,
}

impl<'a> Facts<'a> {
    #[inline]
    pub fn new(arena: &'a Bump) -> Self {
        Self {
            basics: Basics::default(),
            prefix: "",
            latency_ms: None,
            request: Request::default(),
            url: "",
            audit_id: "",
            client: "",
            user_agent: "",
            status: None,
            error: "",
            verdict: None,
            webhook: "",
            fail_open: None,
            kv: Vec::new_in(arena),
            trace: None,
            incomplete: false,
            continued: false,
            truncated: false,
            needs_text: false,
        }
    }
}

/// What the later parts of an entry repeat of its first.
#[derive(Clone, Debug, Default)]
pub struct Lead {
    /// Without their strings.
    basics: Basics<'static>,
    source: String,
    file_length: usize,
}

impl Lead {
    pub fn remember(&mut self, basics: &Basics) {
        self.source.clear();
        self.source.push_str(basics.source);
        let Basics { kind, severity, time, pid, line, .. } = *basics;
        (self.basics, self.file_length) =
            (Basics { kind, severity, time, pid, line, ..Basics::default() }, basics.file.len());
    }

    pub fn repeat<'a>(&self, arena: &'a Bump) -> Basics<'a> {
        let source = &*arena.alloc_str(&self.source);
        Basics { source, file: source.get(..self.file_length).unwrap_or_default(), ..self.basics }
    }
}
