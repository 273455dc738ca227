//! Tables that cannot grow past a size.

use crate::cli::report::seen::MAX_NAME;
use crate::cli::terminal::fit;
use foldhash::HashMap;
use std::cmp::Reverse;
use std::hash::Hash;

/// The name of whatever found no room under its own.
pub const OTHERS: &str = "(others)";

/// Counts by key. When it is full, the less frequent half is evicted.
pub struct Table<K, V> {
    rows: HashMap<K, (u64, V)>,
    capacity: usize,
    /// The counts of the evicted rows.
    pub left_out: u64,
}

impl<K: Hash + Ord, V: Default> Table<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { rows: HashMap::default(), capacity, left_out: 0 }
    }

    pub fn add(&mut self, key: K, count: u64) -> &mut V {
        if self.rows.len() >= self.capacity && !self.rows.contains_key(&key) {
            let mut rows: Vec<_> = self.rows.drain().collect();
            rows.select_nth_unstable_by(self.capacity / 2, |a, b| (b.1.0, &a.0).cmp(&(a.1.0, &b.0)));
            self.left_out += rows.drain(self.capacity / 2..).map(|(_, (count, _))| count).sum::<u64>();
            self.rows.extend(rows);
        }
        let row = self.rows.entry(key).or_default();
        row.0 += count;
        &mut row.1
    }

    /// Each key with its count and its value, the most frequent first.
    pub fn ranked(&self) -> Vec<(&K, u64, &V)> {
        let mut rows: Vec<_> = self.rows.iter().map(|(key, (count, value))| (key, *count, value)).collect();
        rows.sort_unstable_by_key(|(key, count, _)| (Reverse(*count), *key));
        rows
    }
}

/// Numbers for names. 0 is the empty name, and all that find no room share one number.
pub struct Names {
    numbers: HashMap<Box<str>, u16>,
    names: Vec<Box<str>>,
    /// How often a name found no room.
    pub left_out: u64,
}

impl Default for Names {
    fn default() -> Self {
        Self { numbers: HashMap::default(), names: vec!["".into(), OTHERS.into()], left_out: 0 }
    }
}

impl Names {
    const MAX: usize = 4096;
    /// The number of [`OTHERS`].
    pub const OTHERS: u16 = 1;

    #[inline]
    pub fn number(&mut self, name: &str) -> u16 {
        match name.len() {
            0 => 0,
            1..=MAX_NAME => self.numbers.get(name).copied().unwrap_or_else(|| self.add(name)),
            _ => {
                let short = fit(name, MAX_NAME);
                self.numbers.get(short.as_str()).copied().unwrap_or_else(|| self.add(&short))
            }
        }
    }

    fn add(&mut self, name: &str) -> u16 {
        if self.names.len() == Self::MAX {
            self.left_out += 1;
            return Self::OTHERS;
        }
        self.numbers.insert(name.into(), self.names.len() as u16);
        self.names.push(name.into());
        self.names.len() as u16 - 1
    }

    pub fn name(&self, number: u16) -> &str {
        &self.names[usize::from(number)]
    }
}
