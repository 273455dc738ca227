//! The engine's stages one by one, for the benchmarks and the fuzz targets. This is not a stable API.
//!
//! Each returns whether its stage recognised the input.

use crate::classify::{Evidence, UserRules};
use crate::envelope::{container, pasted, prefix};
use crate::parse::{header::Header, json, structured, timestamp::Clock, trace, trace_fields};
use bumpalo::Bump;

/// Holds the arena that the stages share.
#[derive(Default)]
pub struct Stages {
    arena: Bump,
    clock: Clock,
    rules: UserRules,
}

impl Stages {
    /// Parses a header.
    pub fn header(&mut self, line: &[u8]) -> bool {
        Header::parse(line).is_some()
    }

    /// Takes off a container runtime's envelope, or else colour codes and a prefix.
    pub fn envelope(&mut self, line: &[u8]) -> bool {
        self.arena.reset();
        container::cri(line, &mut self.clock).is_some()
            || container::docker(line, &mut self.clock, &self.arena).is_some()
            || prefix::readings(pasted::clean(line, &mut Vec::new())).count() > 0
    }

    /// Parses a structured message and all its pairs.
    pub fn structured(&mut self, message: &str) -> bool {
        self.arena.reset();
        structured::parse(message, &self.arena).map(|(_, pairs)| pairs.count()).is_some()
    }

    /// Parses a line of the JSON format.
    pub fn json(&mut self, line: &str) -> bool {
        self.arena.reset();
        json::parse(line, &self.arena).is_some()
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
