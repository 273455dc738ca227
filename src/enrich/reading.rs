//! An event while its entry is being read.

use super::calendar::Calendar;
use super::fingerprint::Fingerprints;
use super::{echo, limits};
use crate::classify::{Dependency, Evidence, UserRules, Verdict};
use crate::event::{Event, Request, Severity};
use crate::parse::timestamp::Clock;
use crate::signal;
use crate::text::{number, rcut, shorten};
use bumpalo::Bump;
use bumpalo::collections::Vec;
use jiff::civil::DateTime;

/// The files of the API server whose failures are all those of an aggregated API.
const AGGREGATOR_FILES: [&str; 4] =
    ["handler_proxy.go", "available_controller.go", "remote_available_controller.go", "handler_discovery.go"];

/// What is known about the writer of a line that has no header. An empty string is unknown.
#[derive(Clone, Copy, Debug, Default)]
pub struct Writer<'a> {
    /// A program of the control plane.
    pub program: &'static str,
    /// The journal's name for it, whichever program that is.
    pub unit: &'a str,
    /// Its entries have shown it to be such a program, and the line before was one of them.
    pub follows_own_entry: bool,
}

impl Writer<'_> {
    pub fn is_control_plane(&self) -> bool {
        !self.program.is_empty()
    }
}

/// The event so far, and what a format needs to fill it in.
pub struct Reading<'a> {
    pub event: Event<'a>,
    pub evidence: Evidence<'a>,
    /// The text says more than the fields do: a stack, or something that fitted no grammar.
    pub needs_text: bool,
    /// The place of the event's class in [`UserRules::classes`].
    pub class_index: Option<usize>,
    /// Holds text that has to be rewritten, for as long as the event lives.
    pub arena: &'a Bump,
    pub calendar: &'a mut Calendar,
    pub clock: &'a mut Clock,
    pub writer: Writer<'a>,
    /// The entry's own stamp, if that has a date but no zone.
    pub local_time: Option<DateTime>,
    /// The seconds east of UTC that the entry's own stamp was written with, if it is not in UTC.
    pub utc_offset: Option<i32>,
    rules: &'a UserRules,
    pub(super) kv: Vec<'a, (&'a str, &'a str)>,
    /// The object that the pairs name, for when no request says better.
    pub(super) object: Option<&'a Request<'a>>,
}

impl<'a> Reading<'a> {
    #[inline]
    pub fn new(arena: &'a Bump, rules: &'a UserRules, calendar: &'a mut Calendar, clock: &'a mut Clock) -> Self {
        Self {
            event: Event::default(),
            evidence: Evidence::default(),
            needs_text: false,
            class_index: None,
            arena,
            calendar,
            clock,
            writer: Writer::default(),
            local_time: None,
            utc_offset: None,
            rules,
            kv: Vec::new_in(arena),
            object: None,
        }
    }

    /// Forgets all that was read.
    pub fn clear(&mut self) {
        self.event = Event::default();
        self.evidence = Evidence::default();
        self.needs_text = false;
        self.class_index = None;
        self.local_time = None;
        self.utc_offset = None;
        self.object = None;
        self.kv.clear();
    }

    /// Takes the time from a stamp in RFC 3339. Returns whether it is one.
    #[inline]
    pub fn set_zoned_time(&mut self, stamp: &str) -> bool {
        let Some(instant) = self.clock.rfc3339(stamp.as_bytes()) else { return false };
        self.event.time = Some(instant.time());
        self.utc_offset = Some(instant.offset).filter(|offset| *offset != 0);
        true
    }

    /// The value of a pair that has been added.
    pub fn pair(&self, name: &str) -> Option<&'a str> {
        self.kv.iter().find(|(key, _)| *key == name).map(|(_, value)| *value)
    }

    /// As much of `text` as is read for fields.
    #[inline]
    pub fn capped(&mut self, text: &'a str) -> &'a str {
        if text.len() <= limits::MAX_PARSED {
            return text;
        }
        self.event.truncated = true;
        shorten(text, limits::MAX_PARSED)
    }

    pub fn set_severity(&mut self, severity: Severity) {
        self.event.severity = Some(severity);
        self.evidence.is_error = severity >= Severity::Error;
    }

    /// Takes the source, the file and the line from `folder/file.go:12`.
    pub fn set_caller(&mut self, caller: &'a str) {
        let event = &mut self.event;
        event.source = rcut(caller, b'/').map_or(caller, |(_, base)| base);
        (event.file, event.line) = match rcut(event.source, b':') {
            Some((file, line)) => (file, number(line.as_bytes())),
            None => (event.source, None),
        };
    }

    /// Takes in the server's own words, which may tell of a failure.
    #[inline]
    pub fn prose(&mut self, text: &'a str) {
        self.evidence.read(text, self.rules, self.arena);
    }

    /// Takes in the value of an error, which may be Go's or JSON's word for none.
    pub fn error_value(&mut self, error: &'a str) {
        if !matches!(error, "" | "<nil>" | "null") {
            self.event.error = error;
            self.evidence.is_error = true;
            self.prose(error);
        }
    }

    /// The class that the evidence gives.
    #[inline]
    pub fn verdict(&self) -> Option<Verdict<'a>> {
        self.evidence.verdict(self.event.status, self.rules)
    }

    pub fn set_verdict(&mut self, Verdict { class, index, dependency }: Verdict<'a>) {
        self.event.error_class = class;
        self.class_index = Some(index);
        if !dependency.is_empty() {
            self.event.dependency = dependency;
        }
    }

    /// Draws the class, the webhook and the request from the evidence, once all the entry's text has been read.
    #[inline]
    pub fn classify(&mut self) {
        if self.event.severity != Some(Severity::Info) && AGGREGATOR_FILES.contains(&self.event.file) {
            self.evidence.calls(Dependency::AggregatedApi);
        }
        if self.event.status >= Some(502) && self.event.request.api_group.ends_with("metrics.k8s.io") {
            self.evidence.is_extension = true;
        }
        // Through a proxy subresource, the service that could not be reached is a node's or a workload's.
        if self.evidence.dependency == Some(Dependency::AggregatedApi) && self.event.request.subresource == "proxy" {
            self.evidence.dependency = (self.event.request.resource == "nodes").then_some(Dependency::Kubelet);
        }
        if let Some(verdict) = self.verdict() {
            self.set_verdict(verdict);
        }
        let Self { event, evidence, .. } = self;
        self.needs_text |= evidence.has_stack;
        event.fail_open = evidence.fail_open;
        if !evidence.webhook.is_empty() {
            event.webhook = evidence.webhook;
        }
        if !event.url.is_empty() || !event.request.resource.is_empty() {
            return;
        }
        if let Some(call) = &evidence.call {
            event.url = call.uri;
            event.request = Request::from_uri(Some(call.method), call.uri, self.arena);
            if event.audit_id.is_empty() {
                event.audit_id = call.audit_id;
            }
        } else if let Some(object) = self.object {
            event.request = *object;
        }
    }

    /// Adds the fields that follow from the others. Without `fingerprints`, nothing needs one.
    #[inline]
    pub fn finish(&mut self, fingerprints: Option<&mut Fingerprints>) {
        let event = &mut self.event;
        if !self.kv.is_empty() {
            event.kv = std::mem::replace(&mut self.kv, Vec::new_in(self.arena)).into_bump_slice();
        }
        if event.continued {
            return;
        }
        event.signal = signal::of(event);
        if event.severity > Some(Severity::Info) || !event.error_class.is_empty() {
            event.echo = echo::is_echo(event);
            event.fingerprint = fingerprints.map(|fingerprints| fingerprints.of(event));
        }
    }
}
