//! The state of one `lua` transform. Events gather into a chunk, which goes through the engine as Fluent Bit's do.

use super::batch::{Batch, MAX_IDLE_BYTES};
use super::event;
use super::stack::Value;
use crate::config::Config;
use crate::ffi::clock::set_wall_clock;
use crate::ffi::guard::{guard, last_panic, printable};
use crate::line::Source;
use crate::record::{Engine, Outcome};
use crate::redact::WITHHELD;
use std::io::Write;
use std::time::Instant;

/// Where Vector's sources put the text and what tells writers apart. A chunk can end anywhere in an entry, and the
/// timer is always there, so everything that could go on is held.
const DEFAULTS: [(&str, &str); 3] =
    [("key", "message"), ("stream_keys", "host,file,stream,_SYSTEMD_UNIT,_PID"), ("hold", "all")];

/// A chunk is full at this many events, or bytes.
const CHUNK_EVENTS: usize = 100;
const CHUNK_BYTES: usize = 256 << 10;

pub struct Transform {
    engine: Engine,
    pub redacts: bool,
    started: Instant,
    chunk: Vec<u8>,
    events: usize,
    /// When the chunk's last event came.
    last_ms: u64,
    records: Vec<u8>,
    batch: Batch,
    /// The last batch that was taken. It lives here so that Lua can fail to copy it and leave nothing behind.
    ready: [Vec<u8>; 3],
    panics_reported: u64,
}

impl Transform {
    pub fn new(options: &[(String, String)]) -> Result<Self, String> {
        let options = options.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let config = Config::from_pairs(DEFAULTS.into_iter().chain(options)).map_err(|error| error.to_string())?;
        if config.state_file().is_some() {
            return Err("state_file is only for Fluent Bit: in Vector, held lines leave at shutdown".into());
        }
        Ok(Self {
            redacts: config.redacts,
            engine: Engine::new(config),
            started: Instant::now(),
            chunk: Vec::new(),
            events: 0,
            last_ms: 0,
            records: Vec::new(),
            batch: Batch::default(),
            ready: Default::default(),
            panics_reported: 0,
        })
    }

    /// Takes a log event. Returns false if the caller has to send it on itself, after the batch.
    ///
    /// That happens only with `redact` off: what the engine has not seen may hold a secret.
    pub fn push(&mut self, log: Value) -> bool {
        let start = self.chunk.len();
        let mut is_taken = guard(|| event::encode(log, self.redacts, &mut self.chunk)).flatten().is_some();
        if !is_taken {
            self.chunk.truncate(start);
            is_taken = self.redacts && event::encode(Value::String(WITHHELD), false, &mut self.chunk).is_some();
        }
        self.events += 1;
        self.last_ms = self.now();
        if !is_taken || self.events >= CHUNK_EVENTS || self.chunk.len() >= CHUNK_BYTES {
            self.process();
        }
        is_taken
    }

    /// Sends off what has come, and the entries that have waited too long, or all of them at the end.
    pub fn flush(&mut self, is_end: bool) {
        self.process();
        set_wall_clock(&mut self.engine);
        let now = self.now();
        let deliver = |_: Source, records: &[u8]| {
            self.batch.add(records);
            true
        };
        if is_end {
            self.engine.drain(now, deliver)
        } else {
            self.engine.expire(now, deliver)
        }
        self.report_panics();
        for buffer in [&mut self.chunk, &mut self.records].into_iter().chain(&mut self.ready) {
            buffer.clear();
            buffer.shrink_to(MAX_IDLE_BYTES);
        }
    }

    /// The JSON of the records that are ready, if there are any.
    pub fn take_batch(&mut self) -> &[Vec<u8>; 3] {
        self.batch.take(&mut self.ready);
        &self.ready
    }

    fn process(&mut self) {
        if !self.chunk.is_empty() {
            self.records.clear();
            self.batch.add(
                match self.engine.process(Source::default(), &self.chunk, self.last_ms, &mut self.records) {
                    Outcome::Unchanged => &self.chunk,
                    Outcome::Rewritten => &self.records,
                },
            );
        }
        self.chunk.clear();
        self.events = 0;
    }

    fn now(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }

    /// A module cannot reach Vector's log, so this goes to standard error, as that does.
    fn report_panics(&mut self) {
        let panics = self.engine.stats().panics;
        if std::mem::replace(&mut self.panics_reported, panics) < panics {
            let last = printable(&last_panic());
            let note = "the text was passed on without fields, or withheld";
            let _ = writeln!(std::io::stderr(), "klog: bugs caught: {panics}; {note}: {}", last.to_string_lossy());
        }
    }
}
