//! Tells which of several groups of phrases a text has, by the same rules as for an error's class.

use super::mask::chosen_spans;
use super::phrases::{Phrases, is_whole};

/// Phrases, each with the bits of the groups that it belongs to.
pub struct PhraseSet(Phrases<u64>);

impl PhraseSet {
    pub fn new(phrases: impl Iterator<Item = (&'static str, u64)>) -> Self {
        Self(Phrases::new(phrases))
    }

    /// The bits of all the phrases that `text` has as whole words, outside the parts that a client chose.
    #[inline]
    pub fn find(&self, text: &str) -> u64 {
        let mut groups = 0;
        let mut chosen = chosen_spans(text).peekable();
        self.0.search(text.as_bytes(), |found, bits| {
            if groups & bits != bits && is_whole(text, &found) {
                while chosen.next_if(|span| span.end <= found.start).is_some() {}
                if chosen.peek().is_none_or(|span| span.start > found.start) {
                    groups |= bits;
                }
            }
            true
        });
        groups
    }
}
