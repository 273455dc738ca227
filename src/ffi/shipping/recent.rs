//! Finds the records that are the same as an earlier one in their time and their content. OpenSearch's generated ids and
//! Loki both take two such records for one.

use foldhash::HashMap;
use std::collections::VecDeque;
use xxhash_rust::xxh3::xxh3_64;

/// A record is compared with at least this many before it.
pub const RECENT_RECORDS: usize = 7000;

/// How often each of the latest records has come, by a hash of its time and content.
#[derive(Default)]
pub struct Recent {
    newer: HashMap<u64, u64>,
    older: HashMap<u64, u64>,
    /// A record that is later than all before it is no repeat. It waits here until another has to be looked up.
    uncounted: VecDeque<u64>,
    latest: u64,
}

impl Recent {
    /// Returns how often the record has come before.
    pub fn count(&mut self, time: u64, content: &[u8]) -> u64 {
        let hash = xxh3_64(content) ^ time.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        if time > self.latest {
            self.latest = time;
            if self.uncounted.len() == RECENT_RECORDS {
                self.uncounted.pop_front();
            }
            self.uncounted.push_back(hash);
            return 0;
        }
        while let Some(earlier) = self.uncounted.pop_front() {
            self.add(earlier);
        }
        self.add(hash)
    }

    fn add(&mut self, hash: u64) -> u64 {
        if self.newer.len() >= RECENT_RECORDS {
            std::mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
        }
        let count = self.newer.entry(hash).or_insert_with(|| self.older.get(&hash).copied().unwrap_or(0));
        *count += 1;
        *count - 1
    }
}
