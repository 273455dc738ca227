//! What the later parts of an entry repeat from its first, so that a query finds them together.

use crate::event::{Event, Kind, LogFormat, Severity, Time};
use bumpalo::Bump;

#[derive(Clone, Debug, Default)]
pub struct Lead {
    kind: Kind,
    format: LogFormat,
    severity: Option<Severity>,
    time: Option<Time>,
    pid: Option<u64>,
    line: Option<u64>,
    source: String,
    file_length: usize,
}

impl Lead {
    pub fn remember(&mut self, event: &Event) {
        self.kind = event.kind;
        self.format = event.format;
        self.severity = event.severity;
        self.time = event.time;
        self.pid = event.pid;
        self.line = event.line;
        self.file_length = event.file.len();
        event.source.clone_into(&mut self.source);
    }

    pub fn repeat<'a>(&self, event: &mut Event<'a>, arena: &'a Bump) {
        event.kind = self.kind;
        event.format = self.format;
        event.severity = self.severity;
        event.time = self.time;
        event.pid = self.pid;
        event.line = self.line;
        event.source = arena.alloc_str(&self.source);
        event.file = event.source.get(..self.file_length).unwrap_or_default();
    }
}
