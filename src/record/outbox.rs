//! Encoded records that wait to be delivered: a host refused them, or they left during a call for another source.

use crate::line::Source;
use foldhash::HashMap;

/// The records of one source.
#[derive(Debug)]
pub struct Waiting {
    /// It rises with each new batch.
    pub number: u64,
    pub records: Vec<u8>,
    /// The host has refused it in the round of deliveries that is going on.
    is_refused: bool,
}

/// Records by encoded source.
#[derive(Debug, Default)]
pub struct Outbox {
    batches: HashMap<Vec<u8>, Waiting>,
    batches_made: u64,
    bytes: usize,
}

impl Outbox {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn add(&mut self, source: Source, records: &[u8]) {
        if !records.is_empty() {
            self.batches_made += 1;
            self.bytes += records.len();
            let new = Waiting { number: self.batches_made, records: Vec::new(), is_refused: false };
            self.batches.entry(source.encoded()).or_insert(new).records.extend_from_slice(records);
        }
    }

    #[inline]
    pub fn take(&mut self, source: Source) -> Option<Vec<u8>> {
        if self.bytes == 0 {
            return None;
        }
        let records = self.batches.remove(&source.encoded())?.records;
        self.bytes -= records.len();
        Some(records)
    }

    /// Each encoded source with its records, oldest first.
    pub fn batches(&self) -> Vec<(&[u8], &Waiting)> {
        let mut batches: Vec<_> = self.batches.iter().map(|(source, waiting)| (&source[..], waiting)).collect();
        batches.sort_unstable_by_key(|(_, waiting)| waiting.number);
        batches
    }

    /// Starts a round of deliveries, in which each source is refused at most once.
    pub fn start_round(&mut self) {
        self.batches.values_mut().for_each(|waiting| waiting.is_refused = false);
    }

    /// Offers every batch, oldest first, and keeps those that are refused.
    pub fn offer(&mut self, deliver: &mut impl FnMut(Source, &[u8]) -> bool) {
        let mut batches: Vec<_> = self.batches.iter_mut().filter(|(_, waiting)| !waiting.is_refused).collect();
        batches.sort_unstable_by_key(|(_, waiting)| waiting.number);
        for (source, waiting) in batches {
            waiting.is_refused = !deliver(Source::of_key(source), &waiting.records);
        }
        self.batches.retain(|_, waiting| waiting.is_refused);
        self.bytes = self.batches.values().map(|waiting| waiting.records.len()).sum();
    }
}
