//! The engine's parts one by one, for the benchmarks and the fuzz targets. This is not a stable API.
//!
//! Each returns whether its part recognised the input.

use crate::classify::{Evidence, UserRules};
use crate::envelope::{container, pasted, prefix};
use crate::parse::{header::Header, structured, timestamp::Clock, trace, trace_fields};
use crate::{event::LogFormat, format::Formats, line::Unwrapped};
use bumpalo::Bump;

/// Holds the arena that the parts share.
#[derive(Default)]
pub struct Probes {
    arena: Bump,
    clock: Clock,
    rules: UserRules,
    prefixes: prefix::Prefixes,
}

impl Probes {
    /// Parses a header.
    pub fn header(&mut self, line: &[u8]) -> bool {
        Header::parse(line).is_some()
    }

    /// Takes off a container runtime's envelope, or else colour codes and a prefix.
    pub fn envelope(&mut self, line: &[u8]) -> bool {
        self.arena.reset();
        let mut line = Unwrapped::new(line, Default::default());
        container::cri(&mut line, &mut self.clock).is_some()
            || container::docker(&mut line, &mut self.clock, &self.arena).is_some()
            || {
                self.prefixes.read(pasted::clean(line.text, &self.arena), all_formats(), &mut self.clock);
                self.prefixes.has_entry
            }
    }

    /// Parses a structured message and all its pairs.
    pub fn structured(&mut self, message: &str) -> bool {
        self.arena.reset();
        structured::parse(message, &self.arena).map(|(_, pairs)| pairs.count()).is_some()
    }

    /// Reads a line in any of the formats that have an entry a line.
    pub fn json(&mut self, line: &str) -> bool {
        all_formats().is_entry(line.as_bytes())
    }

    /// Parses a trace and its fields.
    pub fn trace(&mut self, message: &str) -> bool {
        self.arena.reset();
        let head = trace::starts(message.as_bytes()).and_then(|id| trace::parse(message, id, true, &self.arena).head);
        head.is_some_and(|head| {
            trace_fields::Usual::of(head.fields).is_some()
                || trace_fields::of_request(head.fields, &self.arena).is_some()
        })
    }

    /// Looks for an error class.
    pub fn classify(&mut self, message: &str) -> bool {
        self.arena.reset();
        let mut evidence = Evidence::default();
        evidence.read(message, &self.rules, &self.arena);
        evidence.verdict(None, &self.rules).is_some()
    }
}

fn all_formats() -> Formats {
    LogFormat::ALL.iter().copied().collect()
}
