//! What stays in text that was copied from a terminal or a web page: colour codes, no-break spaces and backticks.

use crate::scan;
use crate::text::run;
use bumpalo::Bump;
use bumpalo::collections::Vec;

const ESCAPE: u8 = 0x1b;
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
/// A line has a header or a trace's mark this far, where klog writes no no-break space.
const HEAD: usize = 32;

/// `text` without `ESC[…m`, `ESC[K` and Markdown's backticks around an entry, and with plain spaces if it starts with others.
#[inline]
pub fn clean<'a>(mut text: &'a [u8], arena: &'a Bump) -> &'a [u8] {
    if let [b'`', inner @ .., b'`'] = text
        && crate::parse::header::clock(inner).is_some()
    {
        text = inner;
    }
    let head = &text[..text.len().min(HEAD)];
    let has_odd_spaces = !head.is_ascii() && head.windows(2).any(|pair| pair == NO_BREAK_SPACE);
    if !has_odd_spaces && scan::find(text, ESCAPE).is_none() {
        return text;
    }
    let mut cleaned = Vec::with_capacity_in(text.len(), arena);
    while let [byte, rest @ ..] = text {
        text = if let Some(length) = code_length(text) {
            &text[length..]
        } else if let Some(rest) = text.strip_prefix(NO_BREAK_SPACE).filter(|_| has_odd_spaces) {
            cleaned.push(b' ');
            rest
        } else {
            cleaned.push(*byte);
            rest
        };
    }
    cleaned.into_bump_slice()
}

fn code_length(text: &[u8]) -> Option<usize> {
    let parameters = text.strip_prefix(&[ESCAPE, b'['])?;
    let length = run(parameters, |byte| byte.is_ascii_digit() || byte == b';');
    matches!(parameters.get(length)?, b'm' | b'K').then_some(length + 3)
}
