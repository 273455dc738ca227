//! Sources, and the records that wait to be delivered to one because they left during a call for another.

use std::collections::HashMap;

/// Where a chunk came from. Entries are only ever returned to their own source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source<'a> {
    /// Any number that tells the host's inputs apart.
    pub input: u64,
    /// The chunk's tag.
    pub tag: &'a [u8],
}

impl<'a> Source<'a> {
    /// The length makes the encoding of one source no prefix of another's.
    pub(super) fn encode(self, key: &mut Vec<u8>) {
        key.extend_from_slice(&self.input.to_le_bytes());
        key.extend_from_slice(&(self.tag.len() as u64).to_le_bytes());
        key.extend_from_slice(self.tag);
    }

    pub(super) fn decode(key: &'a [u8]) -> Self {
        let (input, rest) = key.split_first_chunk().expect("the key was made by `encode`");
        Self { input: u64::from_le_bytes(*input), tag: &rest[8..] }
    }
}

/// Records by encoded source.
#[derive(Debug, Default)]
pub struct Outbox {
    batches: HashMap<Vec<u8>, (u64, Vec<u8>)>,
    next: u64,
    bytes: usize,
}

impl Outbox {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn add(&mut self, source: &[u8], records: &[u8]) {
        if !records.is_empty() {
            self.next += 1;
            self.bytes += records.len();
            self.batches.entry(source.to_vec()).or_insert((self.next, Vec::new())).1.extend_from_slice(records);
        }
    }

    #[inline]
    pub fn take(&mut self, source: &[u8]) -> Option<Vec<u8>> {
        let (_, records) = (self.bytes > 0).then(|| self.batches.remove(source))??;
        self.bytes -= records.len();
        Some(records)
    }

    pub fn has(&self, source: &[u8]) -> bool {
        self.batches.contains_key(source)
    }

    /// Offers every batch, oldest first, and keeps those that are refused.
    pub fn offer(&mut self, deliver: &mut impl FnMut(Source, &[u8]) -> bool) {
        let mut sources: Vec<_> = self.batches.iter().map(|(source, (age, _))| (*age, source.clone())).collect();
        sources.sort_unstable();
        for (_, source) in sources {
            if deliver(Source::decode(&source), &self.batches[&source].1) {
                self.take(&source);
            }
        }
    }
}
