//! Counts over time, by key. When there are too many buckets, they become twice as wide.

use foldhash::HashMap;
use klog_filter::facts::Span;
use std::collections::hash_map::Entry;
use std::hash::Hash;

/// The entries of one key in one bucket.
#[derive(Clone, Debug)]
pub struct Cell {
    /// Exact, however wide the bucket is.
    pub span: Span,
    pub count: u64,
    pub max_ms: f64,
    /// The slowest entry, or else the first.
    pub quote: Option<String>,
}

impl Cell {
    fn merge(&mut self, span: Span, count: u64, max_ms: f64, quote: impl FnOnce() -> Option<String>) {
        if max_ms > self.max_ms || max_ms == self.max_ms && span.from < self.span.from {
            (self.max_ms, self.quote) = (max_ms, quote());
        }
        (self.span, self.count) = (self.span.join(span), self.count + count);
    }
}

pub struct Buckets<K> {
    keys: HashMap<K, u32>,
    cells: HashMap<(u32, i64), Cell>,
    width_ms: i64,
    capacity: usize,
}

impl<K: Hash + Ord> Buckets<K> {
    pub fn new(width_ms: i64, capacity: usize) -> Self {
        Self { keys: HashMap::default(), cells: HashMap::default(), width_ms, capacity }
    }

    /// The second key is a more general one, for when there are too many like the first.
    pub fn add(
        &mut self,
        [key, general]: [K; 2],
        span: Span,
        count: u64,
        latency: f64,
        quote: impl FnOnce() -> Option<String>,
    ) {
        let number = self.number(key, self.capacity / 8).or_else(|| self.number(general, self.capacity / 4));
        let Some(number) = number else { return };
        match self.cells.entry((number, span.to.div_euclid(self.width_ms))) {
            Entry::Occupied(cell) => cell.into_mut().merge(span, count, latency, quote),
            Entry::Vacant(place) => _ = place.insert(Cell { span, count, max_ms: latency, quote: quote() }),
        }
        if self.cells.len() >= self.capacity {
            while self.cells.len() > self.capacity * 3 / 4 {
                self.widen();
            }
        }
    }

    fn number(&mut self, key: K, max_keys: usize) -> Option<u32> {
        let next = self.keys.len();
        if next < max_keys { Some(*self.keys.entry(key).or_insert(next as u32)) } else { self.keys.get(&key).copied() }
    }

    fn widen(&mut self) {
        self.width_ms *= 2;
        for ((number, bucket), cell) in std::mem::take(&mut self.cells) {
            match self.cells.entry((number, bucket.div_euclid(2))) {
                Entry::Occupied(other) => other.into_mut().merge(cell.span, cell.count, cell.max_ms, || cell.quote),
                Entry::Vacant(place) => _ = place.insert(cell),
            }
        }
    }

    /// Each key with its cells, in the order of keys and of time.
    pub fn series(&self) -> Vec<(&K, Vec<&Cell>)> {
        let mut cells = vec![Vec::new(); self.keys.len()];
        self.cells.iter().for_each(|((number, _), cell)| cells[*number as usize].push(cell));
        cells.iter_mut().for_each(|cells| cells.sort_unstable_by_key(|cell| cell.span.to));
        let mut series: Vec<_> =
            self.keys.iter().map(|(key, number)| (key, std::mem::take(&mut cells[*number as usize]))).collect();
        series.sort_unstable_by_key(|(key, _)| *key);
        series
    }
}
