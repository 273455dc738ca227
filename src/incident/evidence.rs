//! The bounded store of evidence. Events go in one at a time, in any order.

use super::series::{Cell, Key, Series, hash, name};
use crate::event::{Event, Kind, Time};
use crate::facts::{self, Lifecycle, Link, Millis, Sign, Span, Symptom};
use crate::text::is_equal;
use serde::{Deserialize, Deserializer, Serialize};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const VERSION: u32 = 1;
/// The most and the fewest buckets in each tier of a series' timeline.
const MAX_CAPACITY: usize = 8192;
const MIN_CAPACITY: usize = 2;
/// The budget allows one series, one writer and one link for this many bytes.
const BYTES_PER_SERIES: usize = 8192;
const MINUTE_MS: i64 = 60_000;
/// The component of the writers that found no room.
const OTHERS: &str = "(others)";

/// A program on a node, and the time that its log covers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Writer {
    pub cluster: String,
    pub node: String,
    pub component: String,
    /// What tells it from others where its node or its component is unknown: its file, without any rotation suffix.
    pub log: String,
    pub entries: u64,
    /// Some of them are audit events.
    pub has_audit: bool,
    /// From its first entry to its last.
    pub span: Option<Span>,
    /// The same for the entries that the analysis needs one by one.
    needed: Option<Span>,
}

impl Writer {
    /// The time that its log is known to cover, also when its ordinary entries were only counted by the minute.
    pub fn coverage(&self) -> Option<Span> {
        let minute = |time: i64| time.div_euclid(MINUTE_MS) * MINUTE_MS;
        let whole_minutes = self.span.map(|span| Span { from: minute(span.from) + MINUTE_MS, to: minute(span.to) });
        whole_minutes.filter(|span| span.from <= span.to).map(|span| span.joined(self.needed)).or(self.needed)
    }

    #[inline]
    fn has_names(&self, names: [&str; 4]) -> bool {
        let own = [&self.cluster, &self.node, &self.component, &self.log];
        own.into_iter().zip(names).all(|(own, name)| is_equal(own.as_bytes(), name.as_bytes()))
    }
}

/// What the logs have shown, as counts by log time for each cluster, node, component and symptom.
///
/// It stays within a budget of bytes. Past that, the oldest counts of the longest series are merged into wider
/// buckets. Past one series for every 8 KiB, the least frequent series lose their names and are counted together.
/// Only in that last case can the order of the events change the content.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    budget: usize,
    /// The most buckets in each tier of a series' timeline.
    capacity: usize,
    series_bytes: usize,
    changes: u64,
    /// The entries that lost their names, or were dropped.
    left_out: u64,
    /// The time of the latest of them.
    evicted_until: Option<i64>,
    pub(super) writers: BTreeMap<u64, Writer>,
    pub(super) series: BTreeMap<u64, Series>,
    /// Each with the id of the writer that stated it.
    pub(super) links: BTreeMap<u64, (u64, Link<String>)>,
    #[serde(skip)]
    last_writer: u64,
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        other => Err(serde::de::Error::custom(format!("evidence of version {other}; this release reads {VERSION}"))),
    }
}

impl Default for Evidence {
    /// With a budget of 4 MiB.
    fn default() -> Self {
        Self::new(4 << 20)
    }
}

impl Evidence {
    /// An empty store that keeps about `budget` bytes at most. A budget under 512 KiB counts as that.
    pub fn new(budget: usize) -> Self {
        facts::prepare();
        Self {
            version: VERSION,
            budget: budget.max(512 << 10),
            capacity: MAX_CAPACITY,
            series_bytes: 0,
            changes: 0,
            left_out: 0,
            evicted_until: None,
            writers: BTreeMap::new(),
            series: BTreeMap::new(),
            links: BTreeMap::new(),
            last_writer: 0,
        }
    }

    /// Takes in an event.
    #[inline]
    pub fn add(&mut self, event: &Event) {
        self.take(event, None, true);
    }

    /// Takes in an event. If it has no time of its own, it counts as logged at `time`.
    #[inline]
    pub fn add_at(&mut self, event: &Event, time: impl Into<Option<Time>>) {
        self.take(event, time.into(), true);
    }

    /// Takes in an event that a filter did not select. It can explain an incident, but is not enough to report one.
    pub fn add_unselected(&mut self, event: &Event, time: impl Into<Option<Time>>) {
        self.take(event, time.into(), false);
    }

    /// Takes from an event only what it says about which address and which etcd member is which node.
    pub fn add_names(&mut self, event: &Event) {
        facts::links(event, &mut |link| {
            if let Some((writer, _)) = self.writer_of(event) {
                self.add_link(writer, link);
            }
        });
    }

    #[inline]
    fn take(&mut self, event: &Event, fallback: Option<Time>, is_selected: bool) {
        if event.continued {
            return;
        }
        let span = facts::span(event).or(fallback.map(|time| Span::at(Millis::from(time).0)));
        let Some((id, writer)) = self.writer_of(event) else { return };
        writer.entries = writer.entries.saturating_add(facts::count(event));
        writer.has_audit |= event.kind == Kind::Audit;
        writer.span = span.map(|span| span.joined(writer.span)).or(writer.span);
        if !facts::is_needed(event) {
            return;
        }
        writer.needed = span.map(|span| span.joined(writer.needed)).or(writer.needed);
        let is_shared = writer.component == OTHERS;
        facts::links(event, &mut |link| self.add_link(id, link));
        facts::symptoms(event, &mut |symptom| {
            // The starts of several processes would look like restarts of one.
            if !(is_shared && symptom.sign == Sign::Life(Lifecycle::Start)) {
                self.add_symptom(id, &symptom, event, span.unwrap_or(Span::at(Millis::UNKNOWN.0)), is_selected);
            }
        });
    }

    #[inline]
    fn writer_of(&mut self, event: &Event) -> Option<(u64, &mut Writer)> {
        let process = facts::process(event);
        let log = if event.node.is_empty() || event.component.is_empty() { log_of(event.path) } else { "" };
        let names = [process.cluster, process.node, process.component, log];
        if self.writers.get(&self.last_writer).is_none_or(|writer| !writer.has_names(names)) {
            self.last_writer = self.find_writer(names)?;
        }
        self.writers.get_mut(&self.last_writer).map(|writer| (self.last_writer, writer))
    }

    fn find_writer(&mut self, names: [&str; 4]) -> Option<u64> {
        let id = hash(0, &names);
        if !self.writers.contains_key(&id) {
            let is_shared = names[2] == OTHERS;
            if self.writers.len() >= self.max_series() * if is_shared { 2 } else { 1 } {
                self.left_out += u64::from(!is_shared);
                return if is_shared { None } else { self.find_writer([names[0], "", OTHERS, ""]) };
            }
            let [cluster, node, component, log] = names.map(name);
            self.writers.insert(id, Writer { cluster, node, component, log, ..Writer::default() });
        }
        Some(id)
    }

    fn add_link(&mut self, writer: u64, link: Link<&str>) {
        let id = match link {
            Link::OwnId(id) => hash(writer, &["id", id]),
            Link::OwnName(name) => hash(writer, &["name", name]),
            Link::OwnAddress(address) => hash(writer, &["address", address]),
            Link::IdAddress(id, address) => hash(writer, &["id", id, address]),
            Link::NameAddress(name, address) => hash(writer, &["name", name, address]),
            Link::Voters(count) => hash(writer ^ count as u64, &["voters"]),
        };
        self.links.entry(id).or_insert_with(|| (writer, link.map(name)));
        if self.links.len() > self.max_series() {
            self.links.pop_last();
        }
    }

    fn add_symptom(&mut self, writer: u64, symptom: &Symptom, event: &Event, logged: Span, is_selected: bool) {
        let latency = event.latency_ms.filter(|latency| *latency >= facts::SLOW_MS).unwrap_or(0.0).min(1e12);
        let count = facts::count(event);
        let span =
            if logged.from == Millis::UNKNOWN.0 { logged } else { Span::before(logged.from, latency).join(logged) };
        let max_ms = latency as u64;
        let cell = Cell { span, count, max_ms, total_ms: max_ms.saturating_mul(count), is_selected };
        let id = Key::id_of(writer, symptom);
        self.change_series(
            id,
            || Key::new(writer, symptom),
            |series, capacity| series.add(event, logged.from, cell, capacity),
        );
        self.keep_within_budget();
    }

    fn change_series(&mut self, id: u64, key: impl FnOnce() -> Key, change: impl FnOnce(&mut Series, usize)) {
        let series = self.series.entry(id).or_insert_with(|| {
            let series = Series::new(key());
            self.series_bytes += series.bytes(self.capacity);
            series
        });
        self.series_bytes -= series.bytes(self.capacity);
        change(series, self.capacity);
        self.series_bytes += series.bytes(self.capacity);
        self.changes += 1;
    }

    /// Takes in all that `other` has. The result is the same as if its events had been added here.
    pub fn merge(&mut self, other: &Self) {
        if other.capacity < self.capacity {
            self.set_capacity(other.capacity);
        }
        for (id, more) in &other.writers {
            if self.writers.len() >= 2 * self.max_series() && !self.writers.contains_key(id) {
                self.left_out += more.entries;
                continue;
            }
            let writer = self.writers.entry(*id).or_insert_with(|| Writer { entries: 0, ..more.clone() });
            writer.entries = writer.entries.saturating_add(more.entries);
            writer.has_audit |= more.has_audit;
            writer.span = more.span.map(|span| span.joined(writer.span)).or(writer.span);
            writer.needed = more.needed.map(|span| span.joined(writer.needed)).or(writer.needed);
        }
        self.links.extend(other.links.iter().map(|(id, link)| (*id, link.clone())));
        while self.links.len() > self.max_series() {
            self.links.pop_last();
        }
        for (id, more) in &other.series {
            self.change_series(*id, || more.key.clone(), |series, capacity| series.merge(more.clone(), capacity));
            self.keep_within_budget();
        }
        self.left_out += other.left_out;
        self.evicted_until = self.evicted_until.max(other.evicted_until);
    }

    /// Drops the evidence from before `time`, so that what is newer has the whole budget.
    pub fn forget_before(&mut self, time: Millis) {
        self.series.retain(|_, series| {
            series.cells.retain(|cell| cell.span.to >= time.0);
            series.quotes.retain(|quote| quote.time >= time.0);
            series.entries() > 0
        });
        let later = |span: Span| (span.to >= time.0).then_some(Span { from: span.from.max(time.0), to: span.to });
        for writer in self.writers.values_mut() {
            writer.span = writer.span.and_then(later);
            writer.needed = writer.needed.and_then(later);
        }
        self.evicted_until = self.evicted_until.max(Some(time.0 - 1));
        self.set_capacity(MAX_CAPACITY);
        self.keep_within_budget();
        self.changes += 1;
    }

    fn max_series(&self) -> usize {
        self.budget / BYTES_PER_SERIES
    }

    fn keep_within_budget(&mut self) {
        if self.series.len() > self.max_series() {
            self.generalize_least_frequent();
        }
        while self.series_bytes > self.budget && self.capacity > MIN_CAPACITY {
            self.set_capacity(self.capacity / 2);
        }
        while self.series_bytes > self.budget {
            self.evict_oldest(self.series.len().div_ceil(8));
        }
    }

    fn set_capacity(&mut self, capacity: usize) {
        self.capacity = capacity;
        self.series.values_mut().for_each(|series| series.trim(capacity));
        self.series_bytes = self.series.values().map(|series| series.bytes(capacity)).sum();
    }

    /// Counts the least frequent series under their general keys. The newest are kept, since they may yet grow.
    fn generalize_least_frequent(&mut self) {
        let quarter = self.max_series() / 4;
        let named = self.series.iter().filter(|(_, series)| !series.key.is_general());
        let mut named: Vec<_> = named.map(|(id, series)| (series.entries(), series.last_time(), *id)).collect();
        named.sort_unstable_by_key(|(_, last_time, id)| (Reverse(*last_time), *id));
        let mut older = named.split_off(quarter.min(named.len()));
        older.sort_unstable();
        for (entries, _, id) in older.into_iter().take(quarter) {
            let Some(series) = self.series.remove(&id) else { continue };
            self.series_bytes -= series.bytes(self.capacity);
            self.left_out += entries;
            self.evicted_until = self.evicted_until.max(Some(series.last_time()));
            let key = series.key.general();
            self.change_series(key.id(), || key, |general, capacity| general.merge(series, capacity));
        }
        self.evict_oldest(self.series.len().saturating_sub(self.max_series() - quarter / 2));
    }

    fn evict_oldest(&mut self, count: usize) {
        let mut ages: Vec<_> = self.series.iter().map(|(id, series)| (series.last_time(), *id)).collect();
        ages.sort_unstable();
        for series in ages.iter().take(count).filter_map(|(_, id)| self.series.remove(id)) {
            self.series_bytes -= series.bytes(self.capacity);
            self.left_out += series.entries();
            self.evicted_until = self.evicted_until.max(Some(series.last_time()));
        }
    }

    /// About how many bytes its series take.
    pub fn bytes(&self) -> usize {
        self.series_bytes
    }

    /// A number that rises whenever a symptom is added.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// The time of the latest entry.
    pub fn latest(&self) -> Option<Millis> {
        self.writers.values().filter_map(|writer| writer.span).map(|span| Millis(span.to)).max()
    }

    /// Since when nothing has been evicted, or merged into buckets of over an hour. `None` if nothing has at all.
    ///
    /// An incident before this time can change or vanish for that reason alone.
    pub fn complete_since(&self) -> Option<Millis> {
        let coarse = self.series.values().filter_map(|series| series.cells.newest_coarse()).map(|cell| cell.span.to);
        coarse.max().max(self.evicted_until).map(|time| Millis(time + 1))
    }

    /// How many entries lost their names, or were dropped, for lack of room.
    pub fn left_out(&self) -> u64 {
        self.left_out
    }
}

/// The part of a path that the files of one log share. The kubelet numbers them within a container's folder.
pub fn log_of(path: &str) -> &str {
    let start = path.rfind('/').map_or(0, |slash| slash + 1);
    let stem = path[start..].split('.').next().unwrap_or_default();
    let is_numbered = stem.bytes().all(|byte| byte.is_ascii_digit()) || matches!(stem, "current" | "previous");
    &path[..if is_numbered { start } else { start + stem.len() }]
}
