//! The parts of a message that a client chose, where a phrase proves nothing: quoted names, and paths.

use crate::scan;
use bumpalo::Bump;
use bumpalo::collections::Vec;
use memchr::memchr2_iter;
use std::ops::Range;

/// A quote after one of these words is the server's own account of a failure.
const REPORTING_WORDS: [&str; 10] =
    ["error", "err", "message", "with", "reason", "response", "result", "status", "because", "got"];

/// How messages introduce a name or a user agent, other than with a word and a space.
const NAMING_KEYS: [&str; 8] = ["Name:", "name:", "name\":", "name\\\":", "Name=", "name=", "gent=", "gent:"];

pub struct Mask<'a> {
    spans: Vec<'a, Range<usize>>,
}

impl<'a> Mask<'a> {
    pub fn of(text: &str, arena: &'a Bump) -> Self {
        let mut spans = Vec::with_capacity_in(4, arena);
        spans.extend(chosen_spans(text));
        Self { spans }
    }

    /// Where the masked span that holds `at` starts.
    pub fn start_of(&self, at: usize) -> Option<usize> {
        let span = self.spans.get(self.spans.partition_point(|span| span.end <= at))?;
        (span.start <= at).then_some(span.start)
    }
}

/// The spans of `text` that a client chose, in order.
#[inline]
pub fn chosen_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let at = scan::first(bytes, from, |block| block.equals(b'"') | block.equals(b'/'))?;
            if bytes[at] == b'/' {
                let end = scan::first(bytes, at, |block| block.within(0, b' ') | block.equals(b'"'));
                from = end.unwrap_or(bytes.len());
                // The colon after a path starts the next clause.
                return Some(at..from - usize::from(bytes[from - 1] == b':'));
            }
            let end = chosen_end(text, at);
            from = (end.unwrap_or(at) + 1).min(bytes.len());
            if let Some(end) = end {
                return Some(at..end);
            }
        }
    })
}

/// If the quote at `open` starts a name or a URL: where its closing quote is, or its line ends.
fn chosen_end(text: &str, open: usize) -> Option<usize> {
    let before = text[..open].trim_end_matches('\\');
    let content = &text[open + 1..];
    let is_chosen = content.starts_with('/')
        || content.starts_with("https://")
        || content.starts_with("http://")
        || NAMING_KEYS.iter().any(|key| before.ends_with(key))
        || before.strip_suffix(' ').is_some_and(ends_in_noun);
    // Each level of quoting doubles the backslashes and adds one, so a name cannot hold its own closing quote.
    let depth = open - before.len();
    let closes = |at: &usize| {
        let backslashes = at - content[..*at].trim_end_matches('\\').len();
        content.as_bytes()[*at] == b'\n' || backslashes % (2 * depth + 2) == depth
    };
    is_chosen.then(|| open + 1 + memchr2_iter(b'"', b'\n', content.as_bytes()).find(closes).unwrap_or(content.len()))
}

fn ends_in_noun(text: &str) -> bool {
    let word = &text[text.len() - text.bytes().rev().take(16).take_while(u8::is_ascii_alphanumeric).count()..];
    !word.is_empty() && !REPORTING_WORDS.iter().any(|reporting| word.eq_ignore_ascii_case(reporting))
}
