//! The replacements to make in one text.

use std::cmp::Reverse;
use std::ops::Range;

/// What stands where a value was.
pub const MARK: &[u8] = b"REDACTED";

#[derive(Debug, Default)]
pub struct Edits(Vec<(Range<usize>, Vec<u8>)>);

impl Edits {
    /// Replaces `range` of `text`, unless it is empty or reads so already.
    pub fn add(&mut self, text: &[u8], range: Range<usize>, with: &[u8]) {
        if !range.is_empty() && text[range.clone()] != *with {
            self.0.push((range, with.to_vec()));
        }
    }

    /// The edited text, without its first `skipped` bytes. `None` if that is unchanged.
    pub fn apply(mut self, text: &[u8], skipped: usize) -> Option<Vec<u8>> {
        self.0.retain(|(range, _)| range.end > skipped);
        if self.0.is_empty() {
            return None;
        }
        self.0.sort_unstable_by_key(|(range, _)| (range.start, Reverse(range.end)));
        let mut out = Vec::with_capacity(text.len());
        let mut copied = skipped;
        for (range, with) in &self.0 {
            if range.start >= copied {
                out.extend_from_slice(&text[copied..range.start]);
                out.extend_from_slice(with);
            } else if out.is_empty() {
                out.extend_from_slice(MARK);
            }
            copied = copied.max(range.end);
        }
        out.extend_from_slice(&text[copied..]);
        Some(out)
    }
}
