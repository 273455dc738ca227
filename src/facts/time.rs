//! When an event happened, and how many entries it stands for.

use crate::event::{Event, Time};
use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};

/// Unix milliseconds. It serializes as RFC 3339, or as null if it is [`Millis::UNKNOWN`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Millis(pub i64);

impl Millis {
    /// The time of an entry that has none, such as a line of `dmesg`.
    pub const UNKNOWN: Self = Self(0);

    /// The time in UTC, in a `strftime` pattern.
    pub fn format(self, pattern: &str) -> String {
        Timestamp::from_millisecond(self.0).unwrap_or_default().strftime(pattern).to_string()
    }
}

impl From<Time> for Millis {
    fn from(time: Time) -> Self {
        Self(time.0.div_euclid(1000))
    }
}

impl Serialize for Millis {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if *self == Self::UNKNOWN {
            serializer.serialize_none()
        } else {
            serializer.serialize_str(&self.format("%Y-%m-%dT%H:%M:%S%.3fZ"))
        }
    }
}

/// A period in Unix milliseconds. It includes both its ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    /// Its first millisecond.
    pub from: i64,
    /// Its last millisecond.
    pub to: i64,
}

impl Span {
    /// One instant.
    pub fn at(time: i64) -> Self {
        Self { from: time, to: time }
    }

    /// The time that something took before it ended at `to`.
    pub fn before(to: i64, latency_ms: f64) -> Self {
        Self { from: to - latency_ms.min(1e12) as i64, to }
    }

    /// The shortest period that includes both.
    pub fn join(self, other: Self) -> Self {
        Self { from: self.from.min(other.from), to: self.to.max(other.to) }
    }

    /// The same as [`Span::join`], with a period that may be absent.
    pub fn joined(self, other: Option<Self>) -> Self {
        other.map_or(self, |other| self.join(other))
    }

    /// This period, starting `before` milliseconds earlier and ending `after` later.
    pub fn widened(self, before: i64, after: i64) -> Self {
        Self { from: self.from - before, to: self.to + after }
    }

    /// Whether `time` is in it.
    pub fn contains(self, time: i64) -> bool {
        (self.from..=self.to).contains(&time)
    }

    /// Whether all of `other` is in it.
    pub fn covers(self, other: Self) -> bool {
        self.from <= other.from && other.to <= self.to
    }

    /// Whether the two have an instant in common.
    pub fn overlaps(self, other: Self) -> bool {
        self.from <= other.to && other.from <= self.to
    }

    /// In milliseconds.
    pub fn length(self) -> i64 {
        self.to - self.from
    }
}

/// How many entries the event stands for: more than one if it was collapsed.
#[inline]
pub fn count(event: &Event) -> u64 {
    event.repeats.unwrap_or(1)
}

/// From when the event's first entry was logged to when its last one was.
#[inline]
pub fn span(event: &Event) -> Option<Span> {
    let at = |time: Time| Span::at(Millis::from(time).0);
    event.time.map(|time| at(time).joined(event.last_time.map(at)))
}
