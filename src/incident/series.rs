//! The entries of one process that show one symptom: their counts over time, and some of their lines.

use super::timeline::{Combine, Timeline};
use crate::event::{Cause, Event};
use crate::facts::{self, Outcome, Sign, Span, Symptom, Target, shorten_middle};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The most characters that are kept of a name. It is the length of the longest DNS name.
pub const MAX_NAME: usize = 253;
/// What a series, a cell and a quote are charged, in bytes. A table can be half empty, and a quote is cut to fit.
const SERIES_BYTES: usize = 1200;
const CELL_BYTES: usize = 112;
const QUOTE_BYTES: usize = 1200;
/// A series keeps one quote for this many cells.
const CELLS_PER_QUOTE: usize = 16;

/// A [`Symptom`] that owns its text, and the process that showed it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    pub writer: u64,
    pub sign: Sign,
    #[serde(with = "by_name")]
    pub cause: Option<Cause>,
    pub subject: String,
    pub target: Option<Target>,
    pub peer: String,
    pub member: String,
    pub outcome: Outcome,
    pub fingerprint: u64,
}

impl Key {
    pub fn new(writer: u64, symptom: &Symptom) -> Self {
        let Symptom { sign, cause, target, outcome, fingerprint, .. } = *symptom;
        let [subject, peer, member] = [&*symptom.subject, symptom.peer, symptom.member].map(name);
        Self { writer, sign, cause, subject, target, peer, member, outcome, fingerprint }
    }

    /// The key that counts this one's entries when there are too many series: the same, without any names.
    pub fn general(&self) -> Self {
        let Self { writer, sign, cause, target, outcome, .. } = *self;
        Self { writer, sign, cause, target, outcome, ..Self::default() }
    }

    pub fn is_general(&self) -> bool {
        self.fingerprint == 0 && [&self.subject, &self.peer, &self.member].iter().all(|name| name.is_empty())
    }

    pub fn id(&self) -> u64 {
        let Self { sign, cause, target, outcome, fingerprint, .. } = *self;
        let (subject, peer, member) = (self.subject.as_str().into(), &self.peer, &self.member);
        Self::id_of(self.writer, &Symptom { sign, cause, subject, target, peer, member, outcome, fingerprint })
    }

    /// The id that [`Key::new`] would have, found without copying any text.
    pub fn id_of(writer: u64, symptom: &Symptom) -> u64 {
        let [subject, peer, member] =
            [&*symptom.subject, symptom.peer, symptom.member].map(|text| shorten_middle(text, MAX_NAME));
        let mut codes = [0; 64];
        // An enum is written as the name of its variant, which fits and stays the same from release to release.
        let _ = rmp_serde::encode::write(&mut &mut codes[..], &(symptom.sign, symptom.target, symptom.outcome));
        let cause = symptom.cause.map_or("", Cause::name);
        let seed = xxh3_64_with_seed(&codes, writer ^ symptom.fingerprint.rotate_left(17));
        hash(seed, &[cause, &subject, &peer, &member])
    }
}

pub fn name(text: &str) -> String {
    shorten_middle(text, MAX_NAME).into_owned()
}

pub fn hash(seed: u64, texts: &[&str]) -> u64 {
    texts.iter().fold(seed, |seed, text| xxh3_64_with_seed(text.as_bytes(), seed))
}

mod by_name {
    use crate::event::Cause;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(cause: &Option<Cause>, serializer: S) -> Result<S::Ok, S::Error> {
        cause.map(Cause::name).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Cause>, D::Error> {
        Ok(Option::<String>::deserialize(deserializer)?.and_then(|name| Cause::from_name(&name)))
    }
}

/// The entries of a series in one bucket of time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// Exact, however wide the bucket is. It starts when the earliest of their requests did.
    pub span: Span,
    pub count: u64,
    /// The longest of their latencies, and the sum.
    pub max_ms: u64,
    pub total_ms: u64,
    /// One of them passed the report's filters.
    pub is_selected: bool,
}

impl Combine for Cell {
    const SHIFT: u32 = 10;

    fn combine(&mut self, other: Self) {
        self.span = self.span.join(other.span);
        self.count = self.count.saturating_add(other.count);
        self.max_ms = self.max_ms.max(other.max_ms);
        self.total_ms = self.total_ms.saturating_add(other.total_ms);
        self.is_selected |= other.is_selected;
    }
}

/// A line that is kept as evidence. Of a bucket's lines it is the slowest, or else the first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    pub time: i64,
    pub latency_ms: u64,
    pub path: String,
    pub text: String,
    /// Where the message and the error are in `text`.
    words: (usize, usize),
}

impl Quote {
    fn new(event: &Event, time: i64, latency_ms: u64) -> Self {
        let line = facts::line(event);
        let path = shorten_middle(event.path, 4 * MAX_NAME).into_owned();
        Self { time, latency_ms, path, text: line.text.as_str().into(), words: (line.words.start, line.words.end) }
    }

    pub fn words(&self) -> &str {
        self.text.get(self.words.0..self.words.1).unwrap_or(&self.text)
    }

    /// The better of two quotes has the lower rank.
    pub fn rank(&self) -> (Reverse<u64>, i64, &str, &str) {
        (Reverse(self.latency_ms), self.time, &self.text, &self.path)
    }
}

impl Combine for Quote {
    const SHIFT: u32 = 13;

    fn combine(&mut self, other: Self) {
        if other.rank() < self.rank() {
            *self = other;
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub key: Key,
    pub cells: Timeline<Cell>,
    pub quotes: Timeline<Quote>,
}

fn quote_capacity(capacity: usize) -> usize {
    (capacity / CELLS_PER_QUOTE).max(2)
}

impl Series {
    pub fn new(key: Key) -> Self {
        Self { key, cells: Timeline::default(), quotes: Timeline::default() }
    }

    /// `time` is when the event was logged.
    pub fn add(&mut self, event: &Event, time: i64, cell: Cell, capacity: usize) {
        self.cells.add(time, cell, capacity);
        let may_be_better = |kept: &Quote| (Reverse(cell.max_ms), time) <= (Reverse(kept.latency_ms), kept.time);
        if self.quotes.get(time).is_none_or(may_be_better) {
            self.quotes.add(time, Quote::new(event, time, cell.max_ms), quote_capacity(capacity));
        }
    }

    pub fn merge(&mut self, other: Self, capacity: usize) {
        self.cells.merge(other.cells, capacity);
        self.quotes.merge(other.quotes, quote_capacity(capacity));
    }

    pub fn trim(&mut self, capacity: usize) {
        self.cells.trim(capacity);
        self.quotes.trim(quote_capacity(capacity));
    }

    pub fn bytes(&self, capacity: usize) -> usize {
        SERIES_BYTES
            + self.cells.charged(capacity) * CELL_BYTES
            + self.quotes.charged(quote_capacity(capacity)) * QUOTE_BYTES
    }

    pub fn entries(&self) -> u64 {
        self.cells.values().fold(0, |sum, cell| sum.saturating_add(cell.count))
    }

    pub fn last_time(&self) -> i64 {
        self.cells.values().next_back().map_or(i64::MIN, |cell| cell.span.to)
    }
}
