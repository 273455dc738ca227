//! Finds many phrases in one pass, in either case.
//!
//! A phrase can only begin where a word does, so only those places are tried: vector instructions find them, and a
//! table of the phrases' first bytes rules out nearly all. An Aho-Corasick automaton, which has to visit every byte
//! in turn, finds the same and is the reference in the tests.

use crate::scan::{Block, STRIDE, WIDTH};
use std::ops::Range;

/// A phrase is looked up by this many bytes from its first word on, or by `SHORT_KEY` if it has fewer.
const LONG_KEY: usize = 8;
const SHORT_KEY: usize = 3;
/// This many bytes from there on are compared at once, before the whole phrase is.
const PROBE: usize = 16;
/// Makes letters lower case. It also confuses some punctuation, which the full comparison sorts out.
const FOLD: u128 = u128::from_ne_bytes([0x20; PROBE]);
const LONG_BITS: u32 = 14;
const SHORT_BITS: u32 = 11;
const PROBE_BITS: u32 = 11;
const TABLE: usize = (1 << LONG_BITS) + (1 << SHORT_BITS) + (1 << PROBE_BITS);

/// A stride, and room to read a probe at its last byte.
type Window = [u8; STRIDE + PROBE];

struct Phrase<T> {
    /// Its first bytes, folded, and which of them it has.
    probe: u128,
    probe_mask: u128,
    text: &'static [u8],
    /// How many bytes come before its first word.
    lead: usize,
    meaning: T,
}

pub struct Phrases<T> {
    /// The phrases that share a hash. The first group is empty.
    groups: Vec<Vec<Phrase<T>>>,
    /// For each hash of a long key, of a short one, and of a whole probe, its group. Many phrases start alike, as with
    /// `failed to`, so a phrase of at least a probe's length is grouped by the hash of its whole probe.
    table: Box<[u16; TABLE]>,
}

impl<T: Copy> Phrases<T> {
    pub fn new(phrases: impl Iterator<Item = (&'static str, T)>) -> Self {
        let table = vec![0; TABLE].try_into().expect("it was made with this length");
        let mut all = Self { groups: vec![Vec::new()], table };
        for (text, meaning) in phrases {
            let text = text.as_bytes();
            let lead = crate::text::run(text, |byte| !byte.is_ascii_alphanumeric());
            let length = PROBE.min(text.len() - lead);
            assert!(length >= SHORT_KEY);
            let mut start = [0; PROBE];
            start[..length].copy_from_slice(&text[lead..][..length]);
            let probe = u128::from_le_bytes(start) | FOLD;
            let by_key = all.group_at(hashes(probe as u64)[usize::from(length < LONG_KEY)]);
            let group = if length == PROBE { all.group_at(probe_hash(probe)) } else { by_key };
            let probe_mask = u128::MAX >> (8 * (PROBE - length));
            all.groups[group].push(Phrase { probe, probe_mask, text, lead, meaning });
        }
        all
    }

    fn group_at(&mut self, hash: usize) -> usize {
        if self.table[hash] == 0 {
            self.table[hash] = self.groups.len().try_into().expect("there are fewer keys than places in the table");
            self.groups.push(Vec::new());
        }
        self.table[hash].into()
    }

    /// Calls `found` with each phrase whose first word starts a word of `text`, in order, until it returns false.
    #[inline]
    pub fn search(&self, text: &[u8], mut found: impl FnMut(Range<usize>, T) -> bool) {
        let mut start = 0;
        let mut carry = 0;
        let mut padded: Window;
        while start < text.len() {
            let rest = &text[start..];
            let window = match rest.first_chunk() {
                Some(window) => window,
                None => {
                    padded = [0; STRIDE + PROBE];
                    padded[..rest.len()].copy_from_slice(rest);
                    &padded
                }
            };
            let mut in_word = 0;
            for (index, block) in window[..STRIDE].as_chunks().0.iter().map(Block::new).enumerate() {
                in_word |= u64::from(block.word_bytes()) << (index * WIDTH);
            }
            let mut starts = in_word & !(in_word << 1 | carry);
            while starts != 0 {
                let at = starts.trailing_zeros() as usize;
                let probe = probe_at(window, at);
                let groups = hashes(probe as u64).map(|hash| self.table[hash]);
                if groups[0] | groups[1] != 0 && !self.try_at(text, start + at, probe, groups, &mut found) {
                    return;
                }
                starts &= starts - 1;
            }
            start += STRIDE;
            carry = in_word >> (STRIDE - 1);
        }
    }

    #[inline(never)]
    fn try_at(
        &self,
        text: &[u8],
        at: usize,
        probe: u128,
        groups: [u16; 2],
        found: &mut impl FnMut(Range<usize>, T) -> bool,
    ) -> bool {
        for group in [self.table[probe_hash(probe)], groups[0], groups[1]].into_iter().filter(|group| *group != 0) {
            for phrase in &self.groups[usize::from(group)] {
                if (probe ^ phrase.probe) & phrase.probe_mask == 0
                    && let Some(range) = phrase.range(text, at)
                    && !found(range, phrase.meaning)
                {
                    return false;
                }
            }
        }
        true
    }
}

impl<T> Phrase<T> {
    /// Where it is in `text`, if its first word is at `at`.
    #[inline(never)]
    fn range(&self, text: &[u8], at: usize) -> Option<Range<usize>> {
        let start = at.checked_sub(self.lead)?;
        let there = text.get(start..start + self.text.len())?;
        (crate::text::is_equal(there, self.text) || there.eq_ignore_ascii_case(self.text))
            .then_some(start..start + self.text.len())
    }
}

/// Whether a phrase that was found ends with a whole word.
pub fn is_whole(text: &str, found: &Range<usize>) -> bool {
    !text.as_bytes()[found.end - 1].is_ascii_alphanumeric() || ends_word(&text[found.end..])
}

/// Whether a word is over where `after` starts. A word before `=` is a key.
pub fn ends_word(after: &str) -> bool {
    !after.bytes().next().is_some_and(|byte| is_word_byte(byte) || byte == b'=')
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

#[inline]
fn probe_at(window: &Window, at: usize) -> u128 {
    FOLD | window[at % STRIDE..].first_chunk().map_or(0, |bytes| u128::from_le_bytes(*bytes))
}

/// The places in the table of a long key and of its start. The low bytes of a product depend only on the low bytes
/// of its factors, so one multiplication gives both.
#[inline]
fn hashes(key: u64) -> [usize; 2] {
    let product = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let short = (product >> (8 * SHORT_KEY as u32 - SHORT_BITS)) % (1 << SHORT_BITS);
    [(product >> (64 - LONG_BITS)) as usize, (1 << LONG_BITS) + short as usize]
}

fn probe_hash(probe: u128) -> usize {
    let product = (probe as u64 ^ (probe >> 63) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    TABLE - 1 - (product >> (64 - PROBE_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::classify::{clues::CLUES, rules::RULES};
    use proptest::prelude::*;
    use std::sync::LazyLock;

    static ALL: LazyLock<Vec<&str>> = LazyLock::new(|| {
        RULES.iter().flat_map(|rule| rule.phrases).chain(CLUES.iter().map(|(text, _)| text)).copied().collect()
    });

    fn piece() -> impl Strategy<Value = String> {
        let phrase = || prop::sample::select(&ALL[..]);
        prop_oneof![phrase().prop_map(String::from), phrase().prop_map(str::to_uppercase), "[ a_:/\"µ-]{0,9}"]
    }

    proptest! {
        #[test]
        fn finds_what_aho_corasick_finds_at_the_starts_of_words(pieces in prop::collection::vec(piece(), 0..20)) {
            static OURS: LazyLock<Phrases<usize>> = LazyLock::new(|| Phrases::new(ALL.iter().copied().zip(0..)));
            static REFERENCE: LazyLock<aho_corasick::AhoCorasick> =
                LazyLock::new(|| aho_corasick::AhoCorasick::builder().ascii_case_insensitive(true).build(&*ALL).unwrap());
            let text = pieces.concat().into_bytes();
            let starts_word = |&(start, _): &(usize, usize)| {
                start == 0 || !text[start].is_ascii_alphanumeric() || !is_word_byte(text[start - 1])
            };
            let mut want: Vec<_> =
                REFERENCE.find_overlapping_iter(&text).map(|m| (m.start(), m.pattern().as_usize())).filter(starts_word).collect();
            let mut got = Vec::new();
            OURS.search(&text, |range, index| {
                got.push((range.start, index));
                true
            });
            want.sort_unstable();
            got.sort_unstable();
            prop_assert_eq!(got, want);
        }
    }
}
