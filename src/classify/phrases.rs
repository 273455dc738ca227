//! Finds many phrases in one pass, in either case.
//!
//! A phrase can only begin where a word does, so only those places are tried: vector instructions find them, and a
//! table of the phrases' first bytes rules out nearly all. An Aho-Corasick automaton, which has to visit every byte
//! in turn, finds the same and is the reference in the tests.

use crate::scan::{self, Block, STRIDE};
use std::cell::Cell;
use std::ops::Range;

/// A phrase is looked up by this many bytes from its first word on, or by `SHORT_KEY` if it has fewer.
const LONG_KEY: usize = 8;
const SHORT_KEY: usize = 3;
const SHORT_MASK: u64 = (1 << (8 * SHORT_KEY)) - 1;
/// Makes letters lower case. It also confuses some punctuation, which the full comparison sorts out.
const FOLD: u64 = u64::from_ne_bytes([0x20; 8]);
const TABLE_BITS: u32 = 15;

struct Phrase<T> {
    key: u64,
    text: &'static [u8],
    /// How many bytes come before its first word.
    lead: usize,
    meaning: T,
    /// In the first phrase with a hash, how many have it.
    run: usize,
}

pub struct Phrases<T> {
    /// In order of their keys' hashes.
    phrases: Vec<Phrase<T>>,
    /// For each hash, one more than the index of its first phrase; zero if it has none.
    first: Box<[u16; 1 << TABLE_BITS]>,
}

impl<T: Copy> Phrases<T> {
    pub fn new(phrases: impl Iterator<Item = (&'static str, T)>) -> Self {
        let phrase = |(text, meaning): (&'static str, T)| {
            let text = text.as_bytes();
            let lead = crate::text::run(text, |byte| !byte.is_ascii_alphanumeric());
            assert!(text.len() - lead >= SHORT_KEY);
            let key = key_at(text, lead) & if text.len() - lead < LONG_KEY { SHORT_MASK } else { u64::MAX };
            Phrase { key, text, lead, meaning, run: 1 }
        };
        let mut phrases: Vec<_> = phrases.map(phrase).collect();
        phrases.sort_by_key(|phrase| hash(phrase.key));
        for same in phrases.chunk_by_mut(|a, b| hash(a.key) == hash(b.key)) {
            same[0].run = same.len();
        }
        let mut first = vec![0; 1 << TABLE_BITS];
        phrases.iter().enumerate().rev().for_each(|(index, phrase)| first[hash(phrase.key)] = index as u16 + 1);
        Self { phrases, first: first.try_into().expect("it was made with this length") }
    }

    /// Calls `found` with each phrase whose first word starts a word of `text`, in order, until it returns false.
    /// Returns whether it never did.
    #[inline]
    pub fn search(&self, text: &[u8], found: impl FnMut(Range<usize>, T) -> bool) -> bool {
        self.search_blocks(text, |_| {}, found)
    }

    /// Whether `text` is ASCII and has none of the phrases. One pass tells both.
    #[inline]
    pub fn is_ascii_without_any(&self, text: &[u8]) -> bool {
        let beyond = Cell::new(0);
        self.search_blocks(text, |block| beyond.set(beyond.get() | block.beyond_ascii()), |_, _| false)
            && beyond.get() == 0
    }

    #[inline(always)]
    fn search_blocks(&self, text: &[u8], see: impl Fn(Block), mut found: impl FnMut(Range<usize>, T) -> bool) -> bool {
        let (mut start, mut carry) = (0, 0);
        while start < text.len() {
            let in_word = scan::stride_bits(
                text,
                start,
                #[inline(always)]
                |block| {
                    see(block);
                    block.alphanumeric() | block.equals(b'-') | block.equals(b'_')
                },
            );
            let mut starts = in_word & !(in_word << 1 | carry);
            while starts != 0 {
                let at = start + starts.trailing_zeros() as usize;
                let key = key_at(text, at);
                let candidates = [self.first[hash(key)], self.first[hash(key & SHORT_MASK)]];
                if candidates[0] | candidates[1] != 0 && !self.try_at(text, at, key, &mut found) {
                    return false;
                }
                starts &= starts - 1;
            }
            (start, carry) = (start + STRIDE, in_word >> (STRIDE - 1));
        }
        true
    }

    #[inline(never)]
    fn try_at(&self, text: &[u8], at: usize, key: u64, found: &mut impl FnMut(Range<usize>, T) -> bool) -> bool {
        for key in [key, key & SHORT_MASK] {
            let Some(first) = self.first[hash(key)].checked_sub(1) else { continue };
            for phrase in &self.phrases[first.into()..][..self.phrases[usize::from(first)].run] {
                let Some(start) = at.checked_sub(phrase.lead).filter(|_| phrase.key == key) else { continue };
                let range = start..start + phrase.text.len();
                if text.get(range.clone()).is_some_and(|text| is_same(text, phrase.text))
                    && !found(range, phrase.meaning)
                {
                    return false;
                }
            }
        }
        true
    }
}

/// Candidates share their first bytes, so they are told apart soonest by their ends.
#[inline(always)]
fn is_same(text: &[u8], phrase: &[u8]) -> bool {
    let last = phrase.len() - 1;
    (text[0] ^ phrase[0] | text[last] ^ phrase[last]) & !0x20 == 0
        && (crate::text::is_equal(text, phrase) || text.eq_ignore_ascii_case(phrase))
}

#[inline(always)]
fn key_at(text: &[u8], at: usize) -> u64 {
    FOLD | match (text[at..].first_chunk(), text.last_chunk()) {
        (Some(bytes), _) => u64::from_le_bytes(*bytes),
        (None, Some(last)) => u64::from_le_bytes(*last) >> (8 * (at + LONG_KEY - text.len())),
        (None, None) => text[at..].iter().rev().fold(0, |key, byte| key << 8 | u64::from(*byte)),
    }
}

#[inline(always)]
fn hash(key: u64) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - TABLE_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::classify::{RULES, clues::CLUES, is_word_byte};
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
